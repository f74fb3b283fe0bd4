//! Which resources live in a namespace.

use crate::{project::Identity, trace::Trace};
use rbac_syntax::{Resource, kinds::BUILTINS};
use std::collections::BTreeMap;

/// Cluster-wide resources that rules can name, though no kind stands behind them.
const VIRTUAL: [(&str, &str); 5] = [
    ("", "groups"),
    ("", "users"),
    ("authentication.k8s.io", "uids"),
    ("authentication.k8s.io", "userextras"),
    ("certificates.k8s.io", "signers"),
];

/// A resource named by a string has no scope of its own, but a type elsewhere may tell it.
pub(super) struct Scopes(BTreeMap<Resource, bool>);

impl Scopes {
    pub fn new(trace: &Trace, identity: &Identity) -> Self {
        let requested = trace.requests.iter().flat_map(|request| {
            let owners = request.body.owners.iter().map(|owner| &owner.kind);
            owners.chain([&request.kind]).flatten()
        });
        let marked = trace.markers.iter().flat_map(|marker| {
            let says = &marker.says;
            says.targets.iter().chain(&says.owners)
        });
        let declared = identity.resources.iter().map(|(_, kind, _)| kind);
        let seen = requested.chain(marked).chain(declared);

        let seen = seen.filter_map(|kind| Some((parent(&kind.resource), kind.namespaced?)));
        let builtin = BUILTINS
            .iter()
            .map(|kind| (Resource::new(kind.group, kind.plural), kind.namespaced));
        let unlisted = VIRTUAL.map(|(group, plural)| (Resource::new(group, plural), false));
        Self(seen.chain(builtin).chain(unlisted).collect())
    }

    /// `None` when nothing says.
    pub fn namespaced(&self, resource: &Resource) -> Option<bool> {
        self.0.get(&parent(resource)).copied()
    }

    pub fn is_cluster_scoped(&self, resource: &Resource) -> bool {
        self.namespaced(resource) == Some(false)
    }
}

/// The main resource that `resource` is, or is a subresource of.
pub(super) fn parent(resource: &Resource) -> Resource {
    Resource::new(&resource.group, &resource.plural)
}
