//! What kube sends, as tables.
