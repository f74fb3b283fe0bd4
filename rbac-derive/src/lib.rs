//! Compiler-checked RBAC markers for kube-rs operators.
