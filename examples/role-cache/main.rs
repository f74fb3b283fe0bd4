//! Caches ClusterRoles and their bindings, and prints who may read Secrets whenever that changes.
//!
//! The markers on the cache's fields say what it takes to keep them filled. `build.rs` checks this
//! example's role, so it cannot be built with a role that is out of date.

use futures::{StreamExt, stream};
use k8s_openapi::api::rbac::v1::{ClusterRole, ClusterRoleBinding, PolicyRule};
use kube::{
    Api, Client,
    runtime::{
        WatchStreamExt,
        reflector::{self, ObjectRef, Store},
        watcher,
    },
};
use rbac_derive::Rbac;
use std::{collections::BTreeSet, pin::pin};

#[derive(Rbac)]
struct Cache {
    #[rbac(cache)]
    roles: Store<ClusterRole>,
    #[rbac(cache)]
    bindings: Store<ClusterRoleBinding>,
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let client = Client::try_default().await?;
    let (roles, role_writer) = reflector::store();
    let (bindings, binding_writer) = reflector::store();
    let cache = Cache { roles, bindings };

    let role_changes = watcher(Api::all(client.clone()), Default::default())
        .default_backoff()
        .reflect(role_writer)
        .map(|event| event.map(drop));
    let binding_changes = watcher(Api::all(client), Default::default())
        .default_backoff()
        .reflect(binding_writer)
        .map(|event| event.map(drop));

    let mut changes = pin!(stream::select(role_changes, binding_changes));
    let mut known = BTreeSet::new();
    while let Some(change) = changes.next().await {
        if let Err(error) = change {
            eprintln!("{error}");
            continue;
        }
        let readers = cache.secret_readers();
        for subject in readers.difference(&known) {
            println!("{subject} may read secrets");
        }
        for subject in known.difference(&readers) {
            println!("{subject} may no longer read secrets");
        }
        known = readers;
    }
    Ok(())
}

impl Cache {
    fn secret_readers(&self) -> BTreeSet<String> {
        let mut readers = BTreeSet::new();
        for binding in self.bindings.state() {
            let Some(role) = self.roles.get(&ObjectRef::new(&binding.role_ref.name)) else {
                continue;
            };
            if role.rules.iter().flatten().any(reads_secrets) {
                let subjects = binding.subjects.iter().flatten();
                readers.extend(subjects.map(|it| format!("{} {}", it.kind, it.name)));
            }
        }
        readers
    }
}

fn reads_secrets(rule: &PolicyRule) -> bool {
    let has = |list: &[String], word: &str| list.iter().any(|it| it == word || it == "*");
    let reads = |verb| has(&rule.verbs, verb);
    has(rule.api_groups.as_deref().unwrap_or_default(), "")
        && has(rule.resources.as_deref().unwrap_or_default(), "secrets")
        && ["get", "list", "watch"].into_iter().any(reads)
}
