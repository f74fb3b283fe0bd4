//! Permissions, and why each is needed.

use crate::trace::Site;
use rbac_syntax::{Namespace, Resource};
use std::fmt;

/// One verb on one thing: the unit that roles are made of.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Permission {
    pub object: Object,
    pub verb: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Object {
    /// Every object of a resource, or the one named.
    Resource {
        resource: Resource,
        name: Option<String>,
    },
    /// A non-resource URL.
    Url(String),
}

/// A permission, where it must hold, and why.
#[derive(Clone, Debug)]
pub(crate) struct Need {
    pub permission: Permission,
    /// Where the server checks it, as far as the code says.
    pub reach: Reach,
    /// The namespace that a marker confines it to.
    pub namespace: Option<Namespace>,
    /// The role that a marker puts it in.
    pub role: Option<String>,
    /// The Helm condition that a marker puts on it.
    pub when: Option<String>,
    /// Whether releasing a finalizer depends on it.
    pub finalizing: bool,
    pub origin: Origin,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Reach {
    /// A cluster-scoped kind, a URL, or a request across all namespaces.
    Cluster,
    /// The client's default namespace, which in a pod is its own.
    Install,
    /// A namespace that the code fixes.
    Named(String),
    /// A namespace known only at run time.
    Runtime,
}

#[derive(Clone, Debug)]
pub(crate) struct Origin {
    /// The call or the marker.
    pub site: Site,
    pub cause: Cause,
    /// A short phrase for the comment above the rule. It holds no line number.
    pub reason: String,
}

/// What asked for a permission: a call, a marker, or an inference rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Cause {
    Call,
    Marker,
    Informer,
    OwnerReference,
    ServerSideApply,
    CreateOnUpdate,
    Finalizer,
    Recorder,
    Websocket,
    Delegation,
    Signer,
}

impl Cause {
    pub fn name(self) -> &'static str {
        match self {
            Cause::Call => "call",
            Cause::Marker => "marker",
            Cause::Informer => "informer",
            Cause::OwnerReference => "owner-reference",
            Cause::ServerSideApply => "server-side-apply",
            Cause::CreateOnUpdate => "create-on-update",
            Cause::Finalizer => "finalizer",
            Cause::Recorder => "recorder",
            Cause::Websocket => "websocket",
            Cause::Delegation => "delegation",
            Cause::Signer => "signer",
        }
    }
}

impl fmt::Display for Permission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.object {
            Object::Resource {
                resource,
                name: None,
            } => write!(f, "{} {resource}", self.verb),
            Object::Resource {
                resource,
                name: Some(name),
            } => write!(f, "{} {resource} {name}", self.verb),
            Object::Url(url) => write!(f, "{} {url}", self.verb),
        }
    }
}
