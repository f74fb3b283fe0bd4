use super::{Example, Failure};
use crate::trial::Trial;
use anyhow::Result;
use rbac_tests::object;
use serde_json::json;

const EXAMPLE: Example = Example::named("owned-pods");

#[tokio::test]
async fn is_fixed() -> Result<()> {
    let failure = Failure {
        step: "adopts a pod",
        error: "cannot set an ownerRef on a resource you can't delete",
        advice: &["delete pods"],
    };
    EXAMPLE.is_fixed(failure, scenario).await
}

#[tokio::test]
async fn is_minimal() -> Result<()> {
    EXAMPLE.is_minimal(scenario).await
}

async fn scenario(trial: &mut Trial<'_>) -> Result<()> {
    let namespace = trial.id.clone();
    let workflow = |name| {
        let spec = json!({ "spec": { "steps": ["fetch", "compile", "test", "publish"] } });
        object(
            "example.com/v1",
            "Workflow",
            &format!("{namespace}/{name}"),
            spec,
        )
    };
    let pod = |name, step: u8| {
        let spec = json!({ "spec": { "containers": [{ "name": "step", "image": "fetch" }] } });
        object("v1", "Pod", &format!("{namespace}/{name}-{step}"), spec)
    };

    let build = trial.create(&workflow("build")).await?;
    trial.start(&[])?;
    for step in 0..4 {
        trial
            .expect_owned("starts each step", &pod("build", step), &build)
            .await?;
        // No kubelet runs, so this does its part.
        let succeeded = json!({ "status": { "phase": "Succeeded" } });
        trial.plane.patch(&pod("build", step), succeeded).await?;
    }

    trial.create(&pod("restored", 0)).await?;
    let restored = trial.create(&workflow("restored")).await?;
    trial
        .expect_owned("adopts a pod", &pod("restored", 0), &restored)
        .await
}
