//! What a marker with verbs or usages grants.

use super::{Context, rules, scopes::parent};
use crate::{
    diagnostic::{Code, Diagnostic},
    permission::{Cause, Need, Origin, Permission, Reach},
    project::{OwnerReferences, Scope},
    trace::Marker,
};
use rbac_syntax::{Resource, Usage};

pub(super) fn needs(
    marker: &Marker,
    context: &Context,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<Need> {
    let mut needs = Vec::new();
    for (permission, cause) in permissions(marker) {
        let mut need = placed(permission, cause, marker, context);
        diagnostics.extend(check_namespace(&mut need, marker, context));
        for need in named(need, marker) {
            diagnostics.extend(check_name(&need, marker, context));
            needs.push(need);
        }
    }
    needs.extend(ownership(marker, context));
    needs
}

/// The `owner-reference` rule for the children and owners that a marker names.
pub(super) fn ownership(marker: &Marker, context: &Context) -> Vec<Need> {
    let says = &marker.says;
    let only_creates = says.grants()
        && !permissions(marker)
            .iter()
            .any(|(it, _)| matches!(it.verb.as_str(), "update" | "patch" | "*"));
    let needs_delete = match context.identity.owner_references {
        OwnerReferences::Off => return Vec::new(),
        OwnerReferences::Exact => !only_creates,
        OwnerReferences::Full => true,
    };
    let need = |permission| placed(permission, Cause::OwnerReference, marker, context);
    let children = says.targets.iter().map(|child| parent(&child.resource));

    let mut needs = Vec::new();
    for owner in &says.owners {
        let mut need = need(rules::finalizers_of(&owner.resource));
        let in_namespace = context.scopes.namespaced(&owner.resource);
        if !in_namespace.unwrap_or(need.namespace.is_some())
            || children
                .clone()
                .any(|it| context.scopes.is_cluster_scoped(&it))
        {
            (need.reach, need.namespace) = (Reach::Cluster, None);
        }
        needs.push(need);
    }
    for child in children.filter(|_| needs_delete && !says.owners.is_empty()) {
        let mut need = need(Permission::on("delete", child));
        need.namespace.take_if(|_| need.reach == Reach::Cluster);
        needs.extend(named(need, marker));
    }
    needs
}

fn permissions(marker: &Marker) -> Vec<(Permission, Cause)> {
    let says = &marker.says;
    let mut verbs: Vec<_> = says
        .verbs
        .iter()
        .map(|it| (it.as_str(), Cause::Marker))
        .collect();
    let mut permissions = Vec::new();
    for url in &says.urls {
        let on_url = |&(verb, cause)| (Permission::on_url(verb, url), cause);
        permissions.extend(verbs.iter().map(on_url));
    }
    for usage in &says.usages {
        match usage {
            Usage::Cache => verbs.extend([("list", Cause::Informer), ("watch", Cause::Informer)]),
            Usage::Apply => {
                verbs.extend([("patch", Cause::Marker), ("create", Cause::ServerSideApply)]);
            }
            Usage::Finalizer => verbs.push(("patch", Cause::Finalizer)),
            Usage::Recorder => permissions.extend(recorder().map(|it| (it, Cause::Recorder))),
            Usage::LeaderElection(lease) => {
                permissions.extend(leader_election(lease.as_ref()).map(|it| (it, Cause::Marker)));
            }
        }
    }
    for target in &says.targets {
        let resource = match &says.subresource {
            Some(subresource) => target.resource.sub(subresource),
            None => target.resource.clone(),
        };
        // Applying to a subresource creates nothing.
        let applies = |cause| cause != Cause::ServerSideApply || resource.subresource.is_none();
        for &(verb, cause) in verbs.iter().filter(|(_, cause)| applies(*cause)) {
            permissions.push((Permission::on(verb, resource.clone()), cause));
        }
    }
    permissions
}

fn recorder() -> [Permission; 2] {
    ["create", "patch"].map(|verb| Permission::on(verb, Resource::new("events.k8s.io", "events")))
}

fn leader_election(lease: Option<&String>) -> [Permission; 4] {
    ["create", "get", "patch", "update"].map(|verb| {
        let permission = Permission::on(verb, Resource::new("coordination.k8s.io", "leases"));
        match lease {
            Some(name) if verb != "create" => permission.named(name),
            _ => permission,
        }
    })
}

/// The need for a permission, where the marker's options put it.
fn placed(permission: Permission, cause: Cause, marker: &Marker, context: &Context) -> Need {
    let says = &marker.says;
    let reach = match permission.resource() {
        Some(resource) if !context.scopes.is_cluster_scoped(resource) => Reach::Install,
        _ => Reach::Cluster,
    };
    let elects = says
        .usages
        .iter()
        .any(|it| matches!(it, Usage::LeaderElection(_)));
    let reason = match (&says.reason, marker.position) {
        (Some(reason), _) => reason,
        (None, _) if elects && says.targets.is_empty() => "leader election",
        (None, Some(_)) => "marker",
        (None, None) => "kubebuilder marker",
    };
    let origin = Origin {
        site: marker.site.clone(),
        cause,
        reason: reason.to_owned(),
    };
    Need {
        namespace: says.namespace.clone(),
        role: says.role.clone(),
        when: says.when.clone(),
        ..Need::new(permission, reach, origin)
    }
}

fn named(need: Need, marker: &Marker) -> Vec<Need> {
    if need.permission.name().is_some() {
        return vec![need];
    }
    let permissions = need.permission.clone().for_each_name(&marker.says.names);
    let with = |permission| Need {
        permission,
        ..need.clone()
    };
    permissions.into_iter().map(with).collect()
}

/// Takes a permission out of a Role that could not grant it, and says so.
fn check_namespace(need: &mut Need, marker: &Marker, context: &Context) -> Option<Diagnostic> {
    let location = marker.site.location.clone();
    let resource = need.permission.resource();
    if need.namespace.is_none() {
        let resource = resource.filter(|it| context.scopes.namespaced(it).is_none())?;
        let message = format!(
            "`{}` goes in a Role, but may be cluster-scoped",
            parent(resource)
        );
        let help = "if it is namespaced, add `namespace` to the marker; if not, name it by its \
                    Rust type, or give its scope in the `resources` setting";
        return (context.identity.scope == Scope::Namespaced).then(|| {
            Diagnostic::new(Code::NamespaceUnknown, message)
                .at(location)
                .help(help)
        });
    }
    if need.reach != Reach::Cluster || works_in_role(&need.permission) {
        return None;
    }
    let what = resource.map_or("a URL".to_owned(), |it| {
        format!("cluster-scoped `{}`", parent(it))
    });
    // A pasted comment keeps the roles that controller-gen gives it, if the server accepts them.
    let outcome = if marker.position.is_none() && resource.is_some() {
        "it stays in the Role, as with controller-gen, and has no effect there"
    } else {
        need.namespace = None;
        "it is granted in the ClusterRole instead"
    };
    let diagnostic = Diagnostic::new(
        Code::IneffectiveNamespace,
        format!("a Role cannot grant {what}"),
    );
    Some(
        diagnostic
            .at(location)
            .note(outcome)
            .help("give it a marker without `namespace`"),
    )
}

/// The server looks for these in a namespace's Roles, though their kinds are cluster-scoped.
fn works_in_role(permission: &Permission) -> bool {
    let plural = permission.resource().map(|it| it.plural.as_str());
    matches!(
        (permission.verb.as_str(), plural),
        ("bind", Some("clusterroles"))
            | ("get" | "update" | "patch" | "delete", Some("namespaces"))
    )
}

fn check_name(need: &Need, marker: &Marker, context: &Context) -> Option<Diagnostic> {
    let (resource, name) = (need.permission.resource()?, need.permission.name()?);
    let selects_by_name = || {
        context.trace.requests.iter().any(|request| {
            request.verb == need.permission.verb
                && request
                    .kind
                    .as_ref()
                    .is_ok_and(|kind| kind.resource == *resource)
                && (request.name.unknown || request.name.known.contains(name))
        })
    };
    let (what, why) = match need.permission.verb.as_str() {
        _ if name.contains('*') && resource.plural != "signers" => (
            name,
            "a name is matched letter by letter, so `*` is no wildcard in it",
        ),
        verb @ "create" if resource.subresource.is_none() && !need.is_inferred() => (
            verb,
            "a POST has no name yet; only an apply or a PUT that creates has one",
        ),
        verb @ "deletecollection" => (verb, "a collection has no name"),
        verb @ ("list" | "watch") if !selects_by_name() => (
            verb,
            "the request must have the field selector `metadata.name=..`",
        ),
        _ => return None,
    };
    let message = format!("the server may never match `{what}` on `{resource}` by name");
    let diagnostic = Diagnostic::new(Code::IneffectiveName, message);
    let help = "grant it in a marker of its own, without `names`";
    Some(
        diagnostic
            .at(marker.site.location.clone())
            .note(why)
            .help(help),
    )
}
