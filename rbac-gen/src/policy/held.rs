//! A set of permissions that can be asked what it covers.

use crate::permission::Permission;
use std::collections::BTreeSet;

/// Only wildcards are searched one by one, so that a large role stays cheap to ask.
#[derive(Default)]
pub(super) struct Held {
    exact: BTreeSet<Permission>,
    wildcards: BTreeSet<Permission>,
}

impl Held {
    pub fn insert(&mut self, permission: Permission) {
        if permission.has_wildcard() {
            self.wildcards.insert(permission.clone());
        }
        self.exact.insert(permission);
    }

    pub fn covers(&self, permission: &Permission) -> bool {
        self.exact.contains(permission) || self.exceeds(permission)
    }

    /// Whether it holds something that covers `permission`, and more.
    pub fn exceeds(&self, permission: &Permission) -> bool {
        let unnamed = permission.name().and(permission.resource());
        let unnamed = unnamed.map(|resource| Permission::on(&permission.verb, resource.clone()));
        let wider = |held: &Permission| held.covers(permission) && !permission.covers(held);
        unnamed.is_some_and(|it| self.exact.contains(&it)) || self.wildcards.iter().any(wider)
    }
}

impl<'a> FromIterator<&'a Permission> for Held {
    fn from_iter<I: IntoIterator<Item = &'a Permission>>(permissions: I) -> Self {
        let mut held = Self::default();
        permissions
            .into_iter()
            .for_each(|it| held.insert(it.clone()));
        held
    }
}
