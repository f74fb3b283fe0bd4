//! Requests whose namespace or name matters to the role.

use crate::rules::{named, settings};
use anyhow::{Context, Result};
use futures::TryStreamExt;
use k8s_openapi::{
    api::core::v1::{ConfigMap, Node},
    apimachinery::pkg::apis::meta::v1::OwnerReference,
};
use kube::{
    Api, Client, Resource, ResourceExt,
    api::{DeleteParams, ListParams, ObjectMeta, Patch, PatchParams, PostParams},
    runtime::{wait::await_condition, watcher},
};
use rbac_derive::rbac;
use serde_json::json;
use std::pin::pin;

/// Watches the whole cluster, and writes to whichever namespace an object is in.
pub async fn label_everywhere(client: Client) -> Result<()> {
    let new = watcher::Config::default().labels("probe=new");
    let mut events = pin!(watcher(Api::<ConfigMap>::all(client.clone()), new));
    let patch = Patch::Merge(json!({ "metadata": { "labels": { "probe": "seen" } } }));
    while let Some(event) = events.try_next().await? {
        match event {
            watcher::Event::InitApply(map) => {
                let namespace = map.namespace().context("no namespace")?;
                let maps = Api::<ConfigMap>::namespaced(client.clone(), &namespace);
                maps.patch(&map.name_any(), &PatchParams::default(), &patch)
                    .await?;
            }
            watcher::Event::InitDone => break,
            _ => {}
        }
    }
    Ok(())
}

pub async fn create_for_node(client: Client) -> Result<()> {
    let node = Api::<Node>::all(client.clone()).get("worker").await?;
    let owner = OwnerReference {
        block_owner_deletion: Some(true),
        ..node.controller_owner_ref(&()).context("no UID")?
    };
    let map = ConfigMap {
        metadata: ObjectMeta {
            owner_references: Some(vec![owner]),
            ..named("worker")
        },
        ..Default::default()
    };
    let maps = Api::<ConfigMap>::default_namespaced(client);
    maps.create(&PostParams::default(), &map).await?;
    Ok(())
}

/// Every request here has the name in its path, or in a field selector.
#[rbac(names("settings"))]
pub async fn by_name(client: Client) -> Result<()> {
    let maps = Api::<ConfigMap>::default_namespaced(client);
    let patch = Patch::Apply(settings());
    maps.patch("settings", &PatchParams::apply("probe"), &patch)
        .await?;
    let filled = |map: Option<&ConfigMap>| map.is_some_and(|map| map.data.is_some());
    await_condition(maps.clone(), "settings", filled).await?;
    maps.get("settings").await?;
    maps.delete("settings", &DeleteParams::default()).await?;
    Ok(())
}

#[rbac(names("settings"))]
pub async fn post_by_name(client: Client) -> Result<()> {
    let maps = Api::<ConfigMap>::default_namespaced(client);
    maps.create(&PostParams::default(), &settings()).await?;
    Ok(())
}

#[rbac(names("settings"))]
pub async fn list_by_name(client: Client) -> Result<()> {
    let maps = Api::<ConfigMap>::default_namespaced(client);
    maps.list(&ListParams::default().labels("name=settings"))
        .await?;
    Ok(())
}

#[rbac(names("settings"))]
pub async fn delete_collection_by_name(client: Client) -> Result<()> {
    let maps = Api::<ConfigMap>::default_namespaced(client);
    let selector = ListParams::default().fields("metadata.name=settings");
    maps.delete_collection(&DeleteParams::default(), &selector)
        .await?;
    Ok(())
}
