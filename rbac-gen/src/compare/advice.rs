//! How to make the generated roles allow a request that they lack.

use super::{
    dead::Catalog,
    matching::{self, Place, allows, unnamed},
};
use crate::{permission::Permission, pipeline::Analysis, project::Scope};

/// `place` is where the request was made, if that is known.
pub(crate) fn to_grant(
    analysis: &Analysis,
    install: Option<&str>,
    wanted: &Permission,
    place: Option<&Place>,
) -> String {
    if (analysis.dropped.iter()).any(|need| allows(&need.permission, wanted)) {
        return "the `never` setting drops it: take it off that list".to_owned();
    }
    let mut held = matching::needs(analysis).map(|(role, need)| (role, &need.permission));
    let (why, by_name) = match held.find(|(_, held)| allows(&unnamed(held), wanted)) {
        Some((role, held)) if allows(held, wanted) => {
            let why = format!("it is granted only {}; ", Place::of(role, install));
            (why, held.name().is_some())
        }
        Some(_) => ("it is granted only for other names; ".to_owned(), true),
        // An object's name is one of many. A role's or a signer's is the point of the permission.
        None => {
            let verbs = ["bind", "approve", "sign", "attest"];
            (String::new(), verbs.contains(&wanted.verb.as_str()))
        }
    };
    let arguments = match by_name {
        true => wanted.marker_arguments(),
        false => unnamed(wanted).marker_arguments(),
    };

    // With the namespaced scope, a marker on a namespaced kind lands in the install namespace.
    let is_confined = analysis.identity.scope == Scope::Namespaced
        && (wanted.resource()).is_some_and(|it| !Catalog::new(analysis).is_cluster_scoped(it));
    match place.filter(|_| is_confined) {
        Some(Place::Namespace(name)) if install != Some(name) => {
            format!("{why}add the marker #[rbac({arguments}, namespace = {name:?})]")
        }
        Some(Place::Cluster) => {
            format!("{why}set `scope = \"cluster\"`, and add the marker #[rbac({arguments})]")
        }
        _ => format!("{why}add the marker #[rbac({arguments})]"),
    }
}
