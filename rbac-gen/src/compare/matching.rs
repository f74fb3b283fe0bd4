//! Whether a permission that is held somewhere allows a request, as the API server judges it.

pub(crate) use super::account::Account;
use super::manifest::EVERYONE;
use crate::{
    permission::{Need, Permission},
    pipeline::Analysis,
    policy::Role,
};
use rbac_syntax::{Namespace, Resource};
use std::fmt;

/// Where a permission is held, or asked for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Place {
    Cluster,
    /// The install namespace, when nothing says which that is.
    Install,
    Namespace(String),
}

impl Place {
    /// The namespace given, or else the install namespace.
    pub fn namespace(name: Option<&str>, install: Option<&str>) -> Self {
        (name.or(install)).map_or(Self::Install, |name| Self::Namespace(name.to_owned()))
    }

    /// Where a generated role holds.
    pub fn of(role: &Role, install: Option<&str>) -> Self {
        match &role.namespace {
            None => Self::Cluster,
            Some(Namespace::Install) => Self::namespace(None, install),
            Some(Namespace::Named(name)) => Self::Namespace(name.clone()),
        }
    }

    pub fn contains(&self, other: &Self) -> bool {
        *self == Self::Cluster || self == other
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cluster => f.write_str("cluster-wide"),
            Self::Install => f.write_str("in the install namespace"),
            Self::Namespace(name) => write!(f, "in namespace {name}"),
        }
    }
}

/// A resource from the two fields of a rule, such as `apps` and `deployments/scale`.
pub(crate) fn resource(group: &str, text: &str) -> Resource {
    match text.split_once('/') {
        Some((plural, subresource)) => Resource::new(group, plural).sub(subresource),
        None => Resource::new(group, text),
    }
}

pub(super) fn is(resource: &Resource, group: &str, plural: &str) -> bool {
    resource.group == group && resource.plural == plural
}

/// Whether `held` allows `wanted`, wherever the two are.
pub(crate) fn allows(held: &Permission, wanted: &Permission) -> bool {
    // For a signer the server also tries the name `DOMAIN/*`.
    let signer_domain = (wanted.resource())
        .filter(|resource| is(resource, "certificates.k8s.io", "signers"))
        .and_then(|_| wanted.name()?.split_once('/'));
    held.covers(wanted)
        || signer_domain
            .is_some_and(|(domain, _)| held.covers(&wanted.clone().named(format!("{domain}/*"))))
}

/// Whether what is held `at` one place counts for `wanted`, which is asked for at `place`.
pub(super) fn reaches(at: &Place, wanted: &Permission, place: &Place) -> bool {
    // A request for one Namespace object is authorized inside that namespace.
    let own_namespace = wanted.resource().is_some_and(|r| is(r, "", "namespaces"))
        && !matches!(wanted.verb.as_str(), "list" | "watch")
        && matches!(at, Place::Namespace(name) if wanted.name() == Some(name));
    at.contains(place) || own_namespace
}

/// Whether every ServiceAccount has it without a role.
pub(crate) fn is_default(wanted: &Permission) -> bool {
    EVERYONE.iter().any(|held| allows(held, wanted))
}

/// Each need, with the generated role that holds it.
pub(crate) fn needs(analysis: &Analysis) -> impl Iterator<Item = (&Role, &Need)> {
    (analysis.roles.iter()).flat_map(|role| role.needs.iter().map(move |need| (role, need)))
}

/// Whether the generated roles allow `wanted` at `place`.
pub(crate) fn is_generated(
    analysis: &Analysis,
    install: Option<&str>,
    wanted: &Permission,
    place: &Place,
) -> bool {
    needs(analysis).any(|(role, need)| {
        allows(&need.permission, wanted) && reaches(&Place::of(role, install), wanted, place)
    })
}

/// The same permission on every object of its resource.
pub(crate) fn unnamed(permission: &Permission) -> Permission {
    match permission.resource() {
        Some(resource) => Permission::on(&permission.verb, resource.clone()),
        None => permission.clone(),
    }
}
