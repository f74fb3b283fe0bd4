//! The kinds built into Kubernetes.

/// A kind that k8s-openapi defines.
#[derive(Debug, PartialEq, Eq)]
pub struct Builtin {
    /// Its module in k8s-openapi without the version, such as `api::apps`.
    pub module: &'static str,
    /// The API group, empty for core.
    pub group: &'static str,
    /// The kind, which is also the type's name.
    pub kind: &'static str,
    /// The plural in URLs and rules.
    pub plural: &'static str,
    /// Whether its objects live in a namespace.
    pub namespaced: bool,
}

/// Every built-in kind.
pub static BUILTINS: &[Builtin] = &[];
