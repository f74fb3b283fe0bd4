use crate::common::apply;
use futures::StreamExt;
use k8s_openapi::api::{
    apps::v1::{Deployment, DeploymentSpec},
    core::v1::{ConfigMap, Container, EnvVar, PodSpec, PodTemplateSpec, Secret},
};
use kube::{
    Api, Client, CustomResource, Resource, ResourceExt,
    api::{ObjectMeta, Patch, PatchParams},
    runtime::{Controller, controller::Action, watcher::Config},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::{collections::BTreeMap, sync::Arc, time::Duration};

/// What the user asks for.
#[derive(CustomResource, Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[kube(group = "example.com", version = "v1", kind = "Sample", namespaced)]
#[kube(status = "Status")]
pub struct Spec {
    /// The image to run.
    image: String,
    /// How many pods to run.
    replicas: Option<i32>,
    /// The secret that holds the password.
    secret: Option<String>,
    /// Written to the configuration file.
    options: BTreeMap<String, String>,
}

/// What the controller saw last.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
pub struct Status {
    phase: Phase,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, JsonSchema)]
enum Phase {
    #[default]
    Waiting,
    Starting,
    Ready,
}

struct Context {
    client: Client,
}

pub async fn run(client: Client) {
    let context = Arc::new(Context {
        client: client.clone(),
    });
    Controller::new(Api::<Sample>::all(client.clone()), Config::default())
        .owns(Api::<Deployment>::all(client), Config::default())
        .run(reconcile, retry, context)
        .for_each(|result| async move {
            if let Err(error) = result {
                eprintln!("cannot reconcile: {error}");
            }
        })
        .await;
}

async fn reconcile(object: Arc<Sample>, context: Arc<Context>) -> kube::Result<Action> {
    let client = &context.client;
    let namespace = object.namespace().unwrap_or_default();
    let phase = if object.has_secret(client, &namespace).await? {
        apply(client, &namespace, &object.configuration()).await?;
        let deployment = apply(client, &namespace, &object.deployment()).await?;
        match deployment.status.and_then(|status| status.ready_replicas) {
            Some(ready) if ready >= object.spec.replicas.unwrap_or(1) => Phase::Ready,
            _ => Phase::Starting,
        }
    } else {
        Phase::Waiting
    };
    let api: Api<Sample> = Api::namespaced(client.clone(), &namespace);
    let status = Patch::Merge(json!({ "status": { "phase": phase } }));
    api.patch_status(&object.name_any(), &PatchParams::default(), &status)
        .await?;
    Ok(Action::requeue(Duration::from_secs(300)))
}

fn retry(_: Arc<Sample>, _: &kube::Error, _: Arc<Context>) -> Action {
    Action::requeue(Duration::from_secs(5))
}

impl Sample {
    async fn has_secret(&self, client: &Client, namespace: &str) -> kube::Result<bool> {
        let Some(name) = &self.spec.secret else {
            return Ok(true);
        };
        let secrets = Api::<Secret>::namespaced(client.clone(), namespace);
        let data = secrets.get_opt(name).await?.and_then(|secret| secret.data);
        Ok(data.is_some_and(|data| data.get("password").is_some()))
    }

    fn child(&self) -> ObjectMeta {
        ObjectMeta {
            name: Some(self.name_any()),
            labels: Some(self.labels().clone()),
            owner_references: Some(self.controller_owner_ref(&()).into_iter().collect()),
            ..ObjectMeta::default()
        }
    }

    fn configuration(&self) -> ConfigMap {
        let mut text = String::new();
        for (key, value) in &self.spec.options {
            if !key.starts_with('_') {
                text += &format!("{key} = {}\n", value.trim());
            }
        }
        ConfigMap {
            metadata: self.child(),
            data: Some(BTreeMap::from([("options".to_owned(), text)])),
            ..ConfigMap::default()
        }
    }

    fn deployment(&self) -> Deployment {
        let variables = self.spec.options.iter().map(|(key, value)| EnvVar {
            name: key.to_uppercase(),
            value: Some(value.clone()),
            ..EnvVar::default()
        });
        let container = Container {
            name: "main".into(),
            image: Some(self.spec.image.clone()),
            env: Some(variables.collect()),
            ..Container::default()
        };
        Deployment {
            metadata: self.child(),
            spec: DeploymentSpec {
                replicas: self.spec.replicas,
                template: PodTemplateSpec {
                    metadata: None,
                    spec: Some(PodSpec {
                        containers: vec![container],
                        ..PodSpec::default()
                    }),
                },
                ..DeploymentSpec::default()
            },
            status: None,
        }
    }
}
