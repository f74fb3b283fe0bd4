//! Warnings about roles that are correct, yet risky or likely to fall short.

use super::{Role, held::Held};
use crate::{
    diagnostic::{Code, Diagnostic},
    permission::{Cause, Need, Reach},
    project::Identity,
    trace::{Request, Trace},
};
use rbac_syntax::Namespace;
use std::collections::BTreeSet;

/// Resources whose deletion destroys data.
const PRECIOUS: [(&str, &str); 5] = [
    ("", "namespaces"),
    ("", "persistentvolumeclaims"),
    ("", "persistentvolumes"),
    ("", "secrets"),
    ("apiextensions.k8s.io", "customresourcedefinitions"),
];

pub(super) fn check(roles: &[Role], trace: &Trace, identity: &Identity) -> Vec<Diagnostic> {
    let needs: Vec<_> = roles.iter().flat_map(|role| &role.needs).collect();
    let (cluster_roles, roles): (Vec<_>, Vec<_>) =
        roles.iter().partition(|it| it.namespace.is_none());
    let cluster_wide = cluster_roles.iter().flat_map(|role| &role.needs);
    let cluster_wide: Held = cluster_wide.map(|need| &need.permission).collect();
    let bound_locally: Vec<_> = roles
        .iter()
        .flat_map(|role| &role.needs)
        .filter(|need| !cluster_wide.covers(&need.permission))
        .collect();
    let finalizers = once_each(needs.iter().copied().filter(|need| holds_finalizer(need)));

    let mut diagnostics = dangerous_deletes(&needs);
    diagnostics.extend(unknown_namespaces(&bound_locally, trace, identity));
    for finalizer in finalizers {
        diagnostics.extend(deadlock(finalizer, &bound_locally));
        diagnostics.extend(own_namespace(finalizer, &needs, identity));
    }
    diagnostics
}

fn holds_finalizer(need: &Need) -> bool {
    need.origin.cause == Cause::Finalizer && need.reach != Reach::Cluster
}

/// The first need for each resource and namespace.
fn once_each<'a>(needs: impl Iterator<Item = &'a Need>) -> Vec<&'a Need> {
    let mut seen = BTreeSet::new();
    needs
        .filter(|it| seen.insert((it.permission.resource(), &it.namespace)))
        .collect()
}

fn at(need: &Need, code: Code, message: String) -> Diagnostic {
    Diagnostic::new(code, message).at(need.origin.site.location.clone())
}

fn dangerous_deletes(needs: &[&Need]) -> Vec<Diagnostic> {
    let asked_for = needs.iter().filter(|need| !need.is_inferred());
    let asked_for: Held = asked_for.map(|need| &need.permission).collect();
    let dangerous = needs.iter().copied().filter(|Need { permission, .. }| {
        let precious = permission.resource().is_some_and(|it| {
            it.subresource.is_none() && PRECIOUS.contains(&(&it.group, &it.plural))
        });
        permission.verb == "delete" && precious && !asked_for.covers(permission)
    });
    let warn = |need: &Need| {
        let (permission, cause) = (&need.permission, need.origin.cause);
        let message = format!("`{permission}` is granted, though no call deletes them");
        at(need, Code::DangerousDelete, message)
            .label(format!("inferred by the `{}` rule", cause.name()))
            .note(cause.explanation())
            .help(format!(
                "if your clusters do not ask for it, set `never = [\"{permission}\"]`"
            ))
    };
    once_each(dangerous).into_iter().map(warn).collect()
}

fn unknown_namespaces(
    bound_locally: &[&Need],
    trace: &Trace,
    identity: &Identity,
) -> Vec<Diagnostic> {
    let sees_other_namespaces = |request: &&Request| match (request.verb, &request.reach) {
        ("watch", Reach::Cluster) => true,
        ("watch", Reach::Named(name)) => identity.namespace.as_ref().is_some_and(|it| it != name),
        ("list", Reach::Cluster) => request.kind.as_ref().is_ok_and(|kind| {
            kind.namespaced == Some(true) || kind.resource.plural == "namespaces"
        }),
        _ => false,
    };
    let wide = trace.requests.iter().filter(sees_other_namespaces);
    let Some(wide) = wide.min_by_key(|request| (request.verb != "watch", &request.site)) else {
        return Vec::new();
    };
    let mut sites = BTreeSet::new();
    let mut roaming = bound_locally.to_vec();
    roaming.sort_by_key(|need| need.is_inferred());
    roaming.retain(|need| {
        let roams = need.reach == Reach::Runtime && need.namespace.is_none();
        roams && sites.insert(&need.origin.site.location)
    });
    let warn = |need: &Need| {
        let message = format!(
            "`{}` is granted in one namespace, but may be sent to any",
            need.permission
        );
        at(need, Code::NamespaceUnknown, message)
            .label("its namespace is known only at run time")
            .note(format!(
                "the {} at {} sees objects of other namespaces",
                wide.verb, wide.site.location
            ))
            .help(
                "watch one namespace, or set `scope = \"cluster\"`; if the request does stay at \
                 home, say so with `#[rbac(namespace)]`",
            )
    };
    roaming.into_iter().map(warn).collect()
}

fn deadlock(finalizer: &Need, bound_locally: &[&Need]) -> Option<Diagnostic> {
    let beside_object = |need: &&&Need| {
        need.finalizing
            && need.namespace == finalizer.namespace
            && (need.reach == Reach::Runtime || need.reach == finalizer.reach)
    };
    let lost = bound_locally.iter().filter(beside_object);
    let lost = lost.min_by_key(|need| need.permission != finalizer.permission)?;
    let resource = finalizer.permission.resource()?;
    let message = format!("the finalizer on `{resource}` depends on a RoleBinding");
    Some(
        at(finalizer, Code::NamespaceDeadlock, message)
            .label(format!("releasing it takes `{}`", lost.permission))
            .note(
                "deleting the namespace deletes the binding too, so the finalizer is never \
                 removed and the namespace stays Terminating",
            )
            .help("set `finalizer-access = \"cluster\"` to keep what finalizing needs in a ClusterRole"),
    )
}

fn own_namespace(finalizer: &Need, needs: &[&Need], identity: &Identity) -> Option<Diagnostic> {
    let at_home = |need: &Need| match (&need.namespace, &need.reach) {
        (Some(Namespace::Install), _) => true,
        (Some(Namespace::Named(name)), _) | (None, Reach::Named(name)) => {
            identity.namespace.as_ref() == Some(name)
        }
        // A marker's reach is only its place under `scope = "namespaced"`.
        (None, reach) => *reach == Reach::Install && need.origin.site.call != "marker",
    };
    let resource = finalizer.permission.resource()?;
    let mut watches = needs
        .iter()
        .filter(|it| it.permission.verb == "watch" && it.permission.resource() == Some(resource))
        .peekable();
    let sees_only_home = watches.peek().is_some() && watches.all(|watch| at_home(watch));
    let message = format!("the finalizer on `{resource}` is held in the operator's own namespace");
    (at_home(finalizer) || sees_only_home && finalizer.namespace.is_none()).then(|| {
        at(finalizer, Code::OwnNamespaceDeadlock, message)
            .note(
                "deleting that namespace deletes the operator and its ServiceAccount, so nobody \
                 is left to remove the finalizer; no role can fix that",
            )
            .help("delete the objects before the namespace, or run the operator in another one")
    })
}
