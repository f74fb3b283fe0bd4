//! Places needs into roles.

mod finalizers;
mod held;
mod lints;
mod merge;
mod names;
mod never;
mod roles;
#[cfg(test)]
mod tests;

use crate::{diagnostic::Diagnostic, permission::Need, project::Identity, trace::Trace};
pub(crate) use merge::{Grant, Rule, merge};
pub(crate) use names::is_template;
use rbac_syntax::Namespace;
pub(crate) use roles::arrange;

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

pub(crate) fn place(needs: Vec<Need>, trace: &Trace, identity: &Identity) -> Policy {
    let mut diagnostics = names::check(trace, identity);
    let (needs, dropped) = never::apply(needs, identity, &mut diagnostics);
    let roles = arrange(needs, identity.scope, identity);
    diagnostics.extend(lints::check(&roles, trace, identity));
    diagnostics.sort();
    diagnostics.dedup();
    Policy {
        roles,
        dropped,
        diagnostics,
    }
}

impl Role {
    /// `Role` or `ClusterRole`.
    pub fn kind(&self) -> &'static str {
        if self.namespace.is_some() {
            "Role"
        } else {
            "ClusterRole"
        }
    }

    /// Its needs, merged.
    pub fn rules(&self) -> Vec<Rule> {
        merge(self.needs.iter().map(Grant::from))
    }
}
