//! Runs the steps of each `Workflow` one after the other, as pods that the workflow owns.
//!
//! The markers on the calls repeat what rbac-gen traces. They are optional, but they put each
//! reason beside the code, and from there into the role.

use futures::StreamExt;
use k8s_openapi::{
    api::core::v1::{Container, Pod, PodSpec},
    apimachinery::pkg::apis::meta::v1::OwnerReference,
};
use kube::{
    Api, Client, CustomResource, Resource, ResourceExt,
    api::{ObjectMeta, Patch, PatchParams, PostParams},
    runtime::{Controller, controller::Action},
};
use rbac_derive::rbac;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::{sync::Arc, time::Duration};

#[derive(CustomResource, Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[kube(group = "example.com", version = "v1", kind = "Workflow", namespaced)]
struct WorkflowSpec {
    /// The image to run for each step.
    steps: Vec<String>,
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let client = Client::try_default().await?;
    Controller::new(Api::<Workflow>::all(client.clone()), Default::default())
        .owns(Api::<Pod>::all(client.clone()), Default::default())
        .shutdown_on_signal()
        .run(reconcile, retry, Arc::new(client))
        .for_each(async |result| {
            if let Err(error) = result {
                eprintln!("{:#}", anyhow::Error::new(error));
            }
        })
        .await;
    Ok(())
}

#[rbac]
async fn reconcile(workflow: Arc<Workflow>, client: Arc<Client>) -> kube::Result<Action> {
    let namespace = workflow.namespace().expect("workflows are namespaced");
    let pods = Api::<Pod>::namespaced(Client::clone(&client), &namespace);
    for (index, image) in workflow.spec.steps.iter().enumerate() {
        let name = format!("{}-{index}", workflow.name_any());
        #[rbac(Pod, get, reason = "a step starts when the one before has succeeded")]
        let found = pods.get_opt(&name).await?;
        let Some(pod) = found else {
            let pod = step_pod(name, image, &workflow);
            #[rbac(Pod, create, reason = "each step runs in a pod")]
            pods.create(&PostParams::default(), &pod).await?;
            break;
        };
        if pod.owner_references().is_empty() {
            adopt(&pods, &name, &workflow).await?;
        }
        if pod.status.and_then(|status| status.phase).as_deref() != Some("Succeeded") {
            break;
        }
    }
    Ok(Action::await_change())
}

fn retry(_: Arc<Workflow>, _: &kube::Error, _: Arc<Client>) -> Action {
    Action::requeue(Duration::from_secs(1))
}

/// Takes over a pod that has lost its owner, as one restored from a backup has.
#[rbac(Pod, patch, reason = "adopts the pods of a restored workflow")]
async fn adopt(pods: &Api<Pod>, name: &str, workflow: &Workflow) -> kube::Result<Pod> {
    let patch = json!({ "metadata": { "ownerReferences": [owner(workflow)] } });
    pods.patch(name, &PatchParams::default(), &Patch::Merge(patch))
        .await
}

fn step_pod(name: String, image: &str, workflow: &Workflow) -> Pod {
    Pod {
        metadata: ObjectMeta {
            name: Some(name),
            owner_references: Some(vec![owner(workflow)]),
            ..Default::default()
        },
        spec: Some(PodSpec {
            containers: vec![Container {
                name: "step".into(),
                image: Some(image.into()),
                ..Default::default()
            }],
            restart_policy: Some("Never".into()),
            ..Default::default()
        }),
        ..Default::default()
    }
}

/// Blocking, so that a workflow deleted in the foreground stays until its pods have stopped.
fn owner(workflow: &Workflow) -> OwnerReference {
    let owner = workflow.controller_owner_ref(&());
    OwnerReference {
        block_owner_deletion: Some(true),
        ..owner.expect("a stored workflow has a name and a UID")
    }
}
