//! A trigger for each inference rule.

use anyhow::{Context, Result, bail};
use futures::TryStreamExt;
use k8s_openapi::{
    api::{
        certificates::v1::CertificateSigningRequest,
        coordination::v1::Lease,
        core::v1::{ConfigMap, Node, Pod, ServiceAccount},
        rbac::v1::{PolicyRule, Role, RoleBinding, RoleRef},
    },
    apimachinery::pkg::apis::meta::v1::OwnerReference,
};
use kube::{
    Api, Client, Resource,
    api::{AttachParams, ObjectMeta, Patch, PatchParams, PostParams},
    runtime::{
        events::{Event, EventType, Recorder},
        watcher,
    },
};
use serde_json::json;
use std::pin::pin;

/// Ends at the first change after the initial list.
pub async fn informer(client: Client) -> Result<()> {
    let maps = Api::<ConfigMap>::default_namespaced(client);
    let mut events = pin!(watcher(maps, watcher::Config::default()));
    while !matches!(events.try_next().await?, Some(watcher::Event::Apply(_))) {}
    Ok(())
}

pub async fn adopt(client: Client) -> Result<()> {
    let maps = Api::<ConfigMap>::default_namespaced(client.clone());
    let owner = maps.get("owner").await?;
    let owner = OwnerReference {
        block_owner_deletion: Some(true),
        ..owner.controller_owner_ref(&()).context("no UID")?
    };
    let patch = Patch::Merge(json!({ "metadata": { "ownerReferences": [owner] } }));
    let accounts = Api::<ServiceAccount>::default_namespaced(client);
    accounts
        .patch("child", &PatchParams::default(), &patch)
        .await?;
    Ok(())
}

pub async fn orphan(client: Client) -> Result<()> {
    let patch = Patch::Merge(json!({ "metadata": { "ownerReferences": null } }));
    let accounts = Api::<ServiceAccount>::default_namespaced(client);
    accounts
        .patch("child", &PatchParams::default(), &patch)
        .await?;
    Ok(())
}

pub async fn create_child(client: Client) -> Result<()> {
    let maps = Api::<ConfigMap>::default_namespaced(client.clone());
    let owner = maps.get("owner").await?;
    let child = ServiceAccount {
        metadata: ObjectMeta {
            owner_references: owner.controller_owner_ref(&()).map(|it| vec![it]),
            ..named("child")
        },
        ..Default::default()
    };
    let accounts = Api::<ServiceAccount>::default_namespaced(client);
    accounts.create(&PostParams::default(), &child).await?;
    Ok(())
}

pub async fn server_side_apply(client: Client) -> Result<()> {
    let patch = Patch::Apply(settings());
    let maps = Api::<ConfigMap>::default_namespaced(client);
    maps.patch("settings", &PatchParams::apply("probe"), &patch)
        .await?;
    Ok(())
}

pub async fn create_on_update(client: Client) -> Result<()> {
    let lease = Lease {
        metadata: named("leader"),
        spec: None,
    };
    let leases = Api::<Lease>::default_namespaced(client);
    leases
        .replace("leader", &PostParams::default(), &lease)
        .await?;
    Ok(())
}

/// Publishes an event twice, since kube sends a repeat as a patch.
pub async fn recorder(client: Client) -> Result<()> {
    let node = Api::<Node>::all(client.clone()).get("worker").await?;
    let recorder = Recorder::new(client, "probe".into());
    let event = Event {
        type_: EventType::Normal,
        reason: "Probed".into(),
        note: None,
        action: "Probe".into(),
        secondary: None,
    };
    for _ in 0..2 {
        recorder.publish(&event, &node.object_ref(&())).await?;
    }
    Ok(())
}

pub async fn websocket(client: Client) -> Result<()> {
    let pods = Api::<Pod>::default_namespaced(client);
    let params = AttachParams::default();
    authorized(pods.exec("shell", ["true"], &params).await.err())?;
    authorized(pods.attach("shell", &params).await.err())?;
    authorized(pods.portforward("shell", &[80]).await.err())
}

/// The pod is on no node, so a request that passes authorization ends in a 400.
fn authorized(error: Option<kube::Error>) -> Result<()> {
    match error {
        Some(kube::Error::Api(status)) if status.code == 400 => Ok(()),
        other => bail!("expected a 400, got {other:?}"),
    }
}

pub async fn grant(client: Client) -> Result<()> {
    let role = Role {
        metadata: named("viewer"),
        rules: Some(vec![
            PolicyRule {
                api_groups: Some(vec!["".into()]),
                resources: Some(vec!["pods/log".into()]),
                verbs: vec!["get".into()],
                ..Default::default()
            },
            PolicyRule {
                api_groups: Some(vec!["apps".into()]),
                resources: Some(vec!["deployments".into()]),
                verbs: vec!["list".into()],
                ..Default::default()
            },
        ]),
    };
    let roles = Api::<Role>::default_namespaced(client);
    roles.create(&PostParams::default(), &role).await?;
    Ok(())
}

pub async fn bind(client: Client) -> Result<()> {
    let binding = RoleBinding {
        metadata: named("auditor"),
        role_ref: RoleRef {
            kind: "ClusterRole".into(),
            name: "auditor".into(),
            ..Default::default()
        },
        subjects: None,
    };
    let bindings = Api::<RoleBinding>::default_namespaced(client);
    bindings.create(&PostParams::default(), &binding).await?;
    Ok(())
}

/// Approves a request, and then reports as its signer that it could not be signed.
pub async fn signer(client: Client) -> Result<()> {
    let requests = Api::<CertificateSigningRequest>::all(client);
    let params = PatchParams::default();
    let spec = json!({ "signerName": "example.com/probe" });
    let approved = json!({ "type": "Approved", "status": "True" });
    let patch = Patch::Merge(json!({ "spec": spec, "status": { "conditions": [approved] } }));
    requests.patch_approval("client", &params, &patch).await?;

    let conditions = json!([approved, { "type": "Failed", "status": "True" }]);
    let patch = Patch::Merge(json!({ "spec": spec, "status": { "conditions": conditions } }));
    requests.patch_status("client", &params, &patch).await?;
    Ok(())
}

pub fn settings() -> ConfigMap {
    ConfigMap {
        metadata: named("settings"),
        ..Default::default()
    }
}

pub fn named(name: &str) -> ObjectMeta {
    ObjectMeta {
        name: Some(name.into()),
        ..Default::default()
    }
}
