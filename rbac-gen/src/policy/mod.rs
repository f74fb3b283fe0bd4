//! Places needs into roles.

use crate::{diagnostic::Diagnostic, permission::Need, project::Identity, trace::Trace};
use rbac_syntax::Namespace;

/// A Role or a ClusterRole.
#[derive(Clone, Debug)]
pub(crate) struct Role {
    pub name: String,
    /// `None` for a ClusterRole.
    pub namespace: Option<Namespace>,
    /// Every need placed here, before merging: a permission appears once for each origin.
    pub needs: Vec<Need>,
}

#[derive(Default)]
pub(crate) struct Policy {
    pub roles: Vec<Role>,
    /// Needs that `never` dropped.
    pub dropped: Vec<Need>,
    pub diagnostics: Vec<Diagnostic>,
}

pub(crate) fn place(_needs: Vec<Need>, _trace: &Trace, _identity: &Identity) -> Policy {
    Policy::default()
}
