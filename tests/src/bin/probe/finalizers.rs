//! A finalizer in a tenant's namespace.

use anyhow::Result;
use k8s_openapi::api::{core::v1::ConfigMap, rbac::v1::RoleBinding};
use kube::{
    Api, Client, ResourceExt,
    api::{Patch, PatchParams},
    runtime::{self, controller::Action},
};
use rbac_derive::rbac;
use serde_json::json;
use std::{convert::Infallible, sync::Arc};

const TENANT: &str = "acme";

/// Adds a finalizer to a ConfigMap, or releases it if the ConfigMap is being deleted.
pub async fn finalizer(client: Client) -> Result<()> {
    let maps = Api::<ConfigMap>::namespaced(client, TENANT);
    let held = Arc::new(maps.get("held").await?);
    let nothing = async |_| Ok::<_, Infallible>(Action::await_change());
    runtime::finalizer(&maps, "example.com/probe", held, nothing).await?;
    Ok(())
}

pub async fn guarded_finalizer(client: Client) -> Result<()> {
    finalizer(client.clone()).await?;
    Ok(release_guard(client, TENANT).await?)
}

// docs/finalizers.md shows this function, and a test keeps the two the same.
#[rbac(RoleBinding, names("my-operator"))]
async fn release_guard(client: Client, namespace: &str) -> kube::Result<()> {
    let bindings = Api::<RoleBinding>::namespaced(client, namespace);
    let binding = bindings.get("my-operator").await?;
    if binding.metadata.deletion_timestamp.is_none() {
        return Ok(());
    }
    let mut others = binding.finalizers().to_vec();
    others.retain(|name| name != "example.com/guard");
    let patch = Patch::Merge(json!({
        "metadata": { "finalizers": others, "resourceVersion": binding.resource_version() },
    }));
    let params = PatchParams::default();
    bindings.patch("my-operator", &params, &patch).await?;
    Ok(())
}
