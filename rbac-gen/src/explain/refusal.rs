//! Judges what the server refused against the generated roles.

use super::{
    forbidden::{Demand, Refusal},
    origins,
};
use crate::{
    compare::{
        advice,
        matching::{self, Account, Place, allows},
        text::{BOLD, GREEN, RED},
    },
    permission::{Cause, Need, Permission},
    pipeline::Analysis,
    project::{Identity, OwnerReferences},
};
use rbac_syntax::Resource;
use std::{
    collections::BTreeSet,
    fmt::{self, Write},
};

const DELETE: &str = "Changing an object's owner references takes `delete` on that object.";
const FINALIZERS: &str =
    "An owner reference with `blockOwnerDeletion` takes `update` on the owner's `/finalizers`.";

/// Whether a refusal names this identity's ServiceAccount.
pub(super) fn names(refusals: &[Refusal], identity: &Identity) -> bool {
    let ours = identity.service_account.as_ref().unwrap_or(&identity.name);
    refusals.iter().any(|refusal| {
        let Refusal::Demand(Demand { account, .. }) = refusal else {
            return false;
        };
        (account.as_ref()).is_some_and(|account| account.name.as_ref() == Some(ours))
    })
}

pub(super) fn write(out: &mut String, analysis: &Analysis, refusals: &[Refusal]) -> fmt::Result {
    let mut answers = Vec::new();
    // A log repeats one refusal for many objects and namespaces.
    let mut answered = BTreeSet::new();
    for refusal in refusals {
        let demands = match refusal {
            Refusal::Demand(demand) => vec![demand.clone()],
            Refusal::OwnerChange(child) => owner_change(analysis, child.as_ref()),
            Refusal::BlockingOwner(child) => blocking_owner(analysis, child.as_ref()),
            Refusal::Other(explanation) => {
                answers.push(format!("{explanation}\n"));
                continue;
            }
        };
        if demands.is_empty() {
            answers.push(unknown_owner(analysis, refusal));
        }
        for demand in demands {
            let held = is_held(analysis, &demand);
            if answered.insert((matching::unnamed(&demand.permission), held)) {
                answers.push(answer(analysis, &demand, held)?);
            }
        }
    }
    out.write_str(&answers.join("\n"))
}

/// The needs that the owner-reference rule added, whether or not `never` dropped them.
fn owner_needs<'a>(analysis: &'a Analysis, verb: &'a str) -> impl Iterator<Item = &'a Need> {
    let all = (matching::needs(analysis).map(|(_, need)| need)).chain(&analysis.dropped);
    all.filter(move |need| {
        need.origin.cause == Cause::OwnerReference && need.permission.verb == verb
    })
}

fn owner_change(analysis: &Analysis, child: Option<&Resource>) -> Vec<Demand> {
    let permissions: BTreeSet<_> = match child {
        Some(child) => BTreeSet::from([Permission::on("delete", child.clone())]),
        None => (owner_needs(analysis, "delete").map(|need| need.permission.clone())).collect(),
    };
    let demand = |permission| Demand::new(permission).because(DELETE);
    permissions.into_iter().map(demand).collect()
}

/// The message names only the child, so its owners come from the writes that were traced.
fn blocking_owner(analysis: &Analysis, child: Option<&Resource>) -> Vec<Demand> {
    let is_child = |resource: &Resource| child.is_none_or(|child| child == resource);
    let requests = analysis.trace.requests.iter();
    let writes = requests.filter(|r| r.kind.as_ref().is_ok_and(|kind| is_child(&kind.resource)));
    let traced = (writes.flat_map(|request| &request.body.owners))
        .filter(|owner| owner.may_block)
        .filter_map(|owner| owner.kind.as_ref().ok())
        .map(|owner| Permission::on("update", owner.resource.sub("finalizers")));
    let mut permissions: BTreeSet<_> = traced.collect();

    // An owner that a marker names shows only as a need, from the same place as the child's.
    let sites: BTreeSet<_> = matching::needs(analysis)
        .filter(|(_, need)| need.permission.resource().is_some_and(is_child))
        .map(|(_, need)| &need.origin.site)
        .collect();
    if permissions.is_empty() {
        let marked = owner_needs(analysis, "update").filter(|n| sites.contains(&n.origin.site));
        permissions.extend(marked.map(|need| need.permission.clone()));
    }
    let demand = |permission| Demand::new(permission).because(FINALIZERS);
    permissions.into_iter().map(demand).collect()
}

fn unknown_owner(analysis: &Analysis, refusal: &Refusal) -> String {
    let (rule, child) = match refusal {
        Refusal::BlockingOwner(child) => (FINALIZERS, child.as_ref()),
        _ => (DELETE, None),
    };
    let child = child.map_or("CHILDREN.GROUP".to_owned(), Resource::to_string);
    format!(
        "{rule}\nThe message names no owner, and none was found for `{child}`. Name it on the \
         write:\n  #[rbac(\"{child}\", owner = \"OWNERS.GROUP\")]\n{}",
        owner_setting(analysis).unwrap_or_default()
    )
}

fn owner_setting(analysis: &Analysis) -> Option<&'static str> {
    (analysis.identity.owner_references == OwnerReferences::Off).then_some(
        "This cluster enforces owner references: set `owner-references` to `full` or `exact`.\n",
    )
}

/// The install namespace: the refused account's, the setting, or else the request's.
fn install<'a>(analysis: &'a Analysis, demand: &'a Demand) -> Option<&'a str> {
    let account = demand.account.as_ref().and_then(|a| a.namespace.as_deref());
    let requested = match &demand.place {
        Some(Place::Namespace(name)) => Some(name.as_str()),
        _ => None,
    };
    (account.or(analysis.identity.namespace.as_deref())).or(requested)
}

fn is_held(analysis: &Analysis, demand: &Demand) -> bool {
    let wanted = &demand.permission;
    match &demand.place {
        Some(place) => matching::is_generated(analysis, install(analysis, demand), wanted, place),
        // These messages give no namespace, and the owner's name is not in them either.
        None => matching::needs(analysis).any(|(_, need)| serves(need, demand)),
    }
}

fn serves(need: &Need, demand: &Demand) -> bool {
    let by_name = demand.is_about_owners() && demand.permission.covers(&need.permission);
    by_name || allows(&need.permission, &demand.permission)
}

impl Demand {
    fn is_about_owners(&self) -> bool {
        matches!(self.why, Some(DELETE | FINALIZERS))
    }
}

fn answer(analysis: &Analysis, demand: &Demand, held: bool) -> Result<String, fmt::Error> {
    let mut out = String::new();
    let wanted = &demand.permission;
    let permission = matching::unnamed(wanted);
    write!(out, "The server asks for {BOLD}`{permission}`{BOLD:#}")?;
    if let Some(name) = wanted.name() {
        write!(out, " on `{name}`")?;
    }
    if let Some(place) = &demand.place {
        write!(out, " {place}")?;
    }
    writeln!(out, ".")?;
    if let Some(why) = demand.why {
        writeln!(out, "{why}")?;
    }

    if held {
        let account = demand.account.as_ref();
        let account = account.map_or("the ServiceAccount".to_owned(), Account::to_string);
        writeln!(
            out,
            "{GREEN}The generated roles have it.{GREEN:#} Apply them, and check that they are \
             bound to {account}."
        )?;
    } else if matching::is_default(wanted) {
        writeln!(
            out,
            "{RED}The generated roles lack it{RED:#}, as clusters grant it to every \
             ServiceAccount. For one that does not, add the marker {}",
            permission.marker()
        )?;
    } else {
        let place = demand.place.as_ref();
        let advice = advice::to_grant(analysis, install(analysis, demand), wanted, place);
        writeln!(out, "{RED}The generated roles lack it{RED:#}: {advice}")?;
        out.extend(owner_setting(analysis).filter(|_| demand.is_about_owners()));
    }
    out.extend(deadlock(analysis, demand));

    let mut reasons = String::new();
    if origins::write(&mut reasons, analysis, |need| serves(need, demand))? {
        write!(out, "\n{reasons}")?;
    }
    Ok(out)
}

/// A refusal on the way to releasing a finalizer may mean that the namespace is being deleted.
fn deadlock(analysis: &Analysis, demand: &Demand) -> Option<String> {
    let Some(Place::Namespace(namespace)) = &demand.place else {
        return None;
    };
    matching::needs(analysis).find(|(_, need)| need.finalizing && serves(need, demand))?;
    let fix = match analysis.identity.cluster_finalizers {
        true => "`finalizer-access = \"cluster\"` is set, and keeps",
        false => "Set `finalizer-access = \"cluster\"` to keep",
    };
    Some(format!(
        "Releasing a finalizer depends on it. If namespace {namespace} is being deleted, its \
         RoleBindings went first and it stays Terminating.\n{fix} the permission in a ClusterRole.\n"
    ))
}
