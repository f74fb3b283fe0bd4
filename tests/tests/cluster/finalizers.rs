//! Deleting a namespace in which a finalizer is held: what deadlocks, and what does not.
//!
//! `finalizer-access` is tested with the `tenant-finalizer` example.

use crate::{
    generate,
    rbac::{RBAC_V1, Rbac, create_namespace, namespace},
    trial::{Bench, Trial},
};
use anyhow::{Context, Result};
use rbac_tests::{ControlPlane, documents, object, wait_until};
use serde_json::{Value, json};

pub const TENANT: &str = "acme";
const MANUAL: &str = include_str!("../../../docs/finalizers.md");

#[tokio::test]
async fn a_role_binding_deadlocks_as_the_warning_says() -> Result<()> {
    let Some(plane) = ControlPlane::start_with_controllers().await? else {
        return Ok(());
    };
    let run = generate::for_probe("finalizer", &["--scope=namespaced"])?;
    assert!(run.reports("namespace-deadlock"), "{}", run.stderr());
    let scenario = async |trial: &mut Trial<'_>| {
        hold_finalizer(trial).await?;
        delete_tenant(trial.plane).await?;
        trial.start(&["finalizer"])?;
        trial.expect_success().await
    };
    let error = r#"cannot get resource "configmaps" in API group "" in the namespace "acme""#;
    Bench::new(&plane, "probe")?
        .fails(&run.rbac()?, &scenario, error)
        .await?;
    Ok(())
}

#[tokio::test]
async fn an_account_in_the_namespace_deadlocks_even_with_a_cluster_role() -> Result<()> {
    let Some(plane) = ControlPlane::start_with_controllers().await? else {
        return Ok(());
    };
    let outside = generate::for_probe("finalizer", &[])?;
    assert!(
        !outside.reports("own-namespace-finalizer"),
        "{}",
        outside.stderr()
    );
    let inside = generate::for_probe("finalizer", &["--namespace", TENANT])?;
    assert!(
        inside.reports("own-namespace-finalizer"),
        "{}",
        inside.stderr()
    );

    let scenario = async |trial: &mut Trial<'_>| {
        // The administrator sets it, because the server would remember a token that it had seen.
        create_namespace(trial.plane, TENANT).await?;
        let mut held = held();
        held["metadata"]["finalizers"] = json!(["example.com/probe"]);
        trial.create(&held).await?;
        delete_tenant(trial.plane).await?;
        trial.start(&["finalizer"])?;
        trial.expect_success().await?;
        wait_until_tenant_is_gone(trial.plane).await
    };
    let mut bench = Bench::new(&plane, "probe")?;
    bench.passes(&outside.rbac()?, &scenario).await?;
    let outcome = bench.run(&inside.rbac()?, &scenario).await?;
    assert!(outcome.stuck_at.is_some(), "{outcome:#?}");
    assert!(outcome.log.contains("Unauthorized"), "{outcome:#?}");
    Ok(())
}

#[tokio::test]
async fn the_manuals_guarded_role_binding_needs_no_cluster_wide_grant() -> Result<()> {
    let probe = include_str!("../../src/bin/probe/finalizers.rs");
    assert!(
        probe.contains(code_block("rust")?),
        "the manual's code has drifted"
    );
    let Some(plane) = ControlPlane::start_with_controllers().await? else {
        return Ok(());
    };
    let account = ["--name=my-operator", "--service-account=my-operator"];
    let Rbac { mut objects } = generate::for_probe("guarded_finalizer", &account)?.rbac()?;
    objects.retain(|it| it["kind"] != "ClusterRoleBinding");
    objects.extend(documents(code_block("yaml")?)?);

    let scenario = async |trial: &mut Trial<'_>| {
        let plane = trial.plane;
        hold_finalizer(trial).await?;
        delete_tenant(plane).await?;
        let binding = object(RBAC_V1, "RoleBinding", "acme/my-operator", json!({}));
        let binding = plane.get(&binding).await?;
        assert!(binding["metadata"]["deletionTimestamp"].is_string());
        trial.start(&["guarded_finalizer"])?;
        trial.expect_success().await?;
        wait_until_tenant_is_gone(plane).await
    };
    Bench::new(&plane, "probe")?
        .passes(&Rbac { objects }, &scenario)
        .await
}

/// Deletes the tenant's namespace, and waits until only finalizers keep it, and RBAC knows so.
pub async fn delete_tenant(plane: &ControlPlane) -> Result<()> {
    plane.delete(&namespace(TENANT)).await?;
    wait_until_tenant_is_stuck(plane).await?;
    plane.settle().await
}

/// Waits until the namespace controller has deleted all that it can, and finalizers are left.
pub async fn wait_until_tenant_is_stuck(plane: &ControlPlane) -> Result<()> {
    wait_until("only finalizers hold the namespace", async || {
        let tenant = namespace(TENANT);
        plane
            .has_condition(&tenant, "NamespaceFinalizersRemaining", "True")
            .await
    })
    .await
}

pub async fn wait_until_tenant_is_gone(plane: &ControlPlane) -> Result<()> {
    wait_until("the namespace is gone", async || {
        Ok(!plane.exists(&namespace(TENANT)).await?)
    })
    .await
}

/// Has the probe put its finalizer on an object in the tenant's namespace.
pub async fn hold_finalizer(trial: &mut Trial<'_>) -> Result<()> {
    create_namespace(trial.plane, TENANT).await?;
    trial.create(&held()).await?;
    trial.start(&["finalizer"])?;
    trial.expect_success().await?;
    assert!(trial.plane.get(&held()).await?["metadata"]["finalizers"].is_array());
    Ok(())
}

pub fn held() -> Value {
    object("v1", "ConfigMap", &format!("{TENANT}/held"), json!({}))
}

fn code_block(language: &str) -> Result<&'static str> {
    let block = MANUAL.split_once(&format!("```{language}\n"));
    let block = block.and_then(|(_, rest)| rest.split_once("```"));
    Ok(block.context("the manual has no such block")?.0)
}
