use super::{Example, Failure};
use crate::trial::Trial;
use anyhow::Result;
use rbac_tests::{object, wait_until};
use serde_json::{Value, json};

const EXAMPLE: Example = Example {
    generated: "bundle/manifests/metrics.clusterserviceversion.yaml",
    has_crd: false,
    ..Example::named("apiservice")
};

#[tokio::test]
async fn is_fixed() -> Result<()> {
    let failure = Failure {
        step: "registers its Service",
        error: r#"cannot patch resource "apiservices" in API group "apiregistration.k8s.io""#,
        advice: &["patch apiservices.apiregistration.k8s.io"],
    };
    EXAMPLE.is_fixed(failure, scenario).await
}

#[tokio::test]
async fn is_minimal() -> Result<()> {
    EXAMPLE.is_minimal(scenario).await
}

async fn scenario(trial: &mut Trial<'_>) -> Result<()> {
    let plane = trial.plane;
    let spec = json!({ "spec": {
        "group": "metrics.example.com",
        "version": "v1",
        "groupPriorityMinimum": 100,
        "versionPriority": 1,
        "service": { "namespace": "default", "name": "placeholder" },
    }});
    let api = object(
        "apiregistration.k8s.io/v1",
        "APIService",
        "v1.metrics.example.com",
        spec,
    );
    trial.create(&api).await?;
    wait_until("the API is unavailable", async || {
        plane.has_condition(&api, "Available", "False").await
    })
    .await?;

    trial.start(&[])?;
    let registered = |api: &Value| api["spec"]["service"]["name"] == "metrics";
    trial
        .expect_object("registers its Service", &api, registered)
        .await?;
    trial.expect_list().await?;
    // No pod can serve the API here, but the server calls one without a Service available.
    plane
        .patch(&api, json!({ "spec": { "service": null } }))
        .await?;
    trial.expect_success().await
}
