//! An installer that points an APIService at its own Service, and waits until the API is available.
//!
//! The marker confines all three of its verbs to that one APIService.

use k8s_openapi::kube_aggregator::pkg::apis::apiregistration::v1::APIService;
use kube::{
    Api, Client,
    api::{Patch, PatchParams},
    runtime::wait::await_condition,
};
use rbac_derive::rbac;
use serde_json::json;
use std::time::Duration;

const API: &str = "v1.metrics.example.com";

#[rbac]
#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let client = Client::try_default().await?;
    let backend = json!({ "namespace": client.default_namespace(), "name": "metrics" });
    let patch = Patch::Merge(json!({ "spec": { "service": backend } }));

    #[rbac(names("v1.metrics.example.com"))]
    let services = Api::<APIService>::all(client);

    // The bundle's objects arrive in any order, so the APIService may not be there yet.
    while let Err(error) = services.patch(API, &PatchParams::default(), &patch).await {
        eprintln!("cannot register {API} yet: {error}");
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
    await_condition(services, API, is_available).await?;
    println!("{API} is available");
    Ok(())
}

fn is_available(service: Option<&APIService>) -> bool {
    let conditions = service.and_then(|it| it.status.as_ref()?.conditions.as_ref());
    let mut conditions = conditions.into_iter().flatten();
    conditions.any(|it| it.type_ == "Available" && it.status == "True")
}
