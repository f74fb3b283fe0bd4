use super::{Example, Failure};
use crate::{
    finalizers::{TENANT, delete_tenant, wait_until_tenant_is_gone, wait_until_tenant_is_stuck},
    trial::{Bench, Trial},
};
use anyhow::Result;
use rbac_tests::object;
use serde_json::{Value, json};
use std::fs;
use tempfile::TempDir;

const EXAMPLE: Example = Example {
    deletes_namespaces: true,
    ..Example::named("tenant-finalizer")
};

#[tokio::test]
async fn is_fixed() -> Result<()> {
    let failure = Failure {
        step: "releases a share in a deleted namespace",
        error: r#"cannot patch resource "shares" in API group "example.com" in the namespace "acme""#,
        advice: &["patch shares.example.com", "finalizer-access"],
    };
    EXAMPLE.is_fixed(failure, scenario).await
}

#[tokio::test]
async fn is_minimal() -> Result<()> {
    EXAMPLE.is_minimal(scenario).await
}

/// With no watch open and no clean-up begun, every call on the way needs the ClusterRole.
#[tokio::test]
async fn finalizer_access_is_enough_after_a_restart() -> Result<()> {
    let Some(plane) = EXAMPLE.start_plane().await? else {
        return Ok(());
    };
    let rbac = EXAMPLE.committed_rbac()?;
    let cluster_wide = rbac
        .permissions()
        .into_iter()
        .filter(|it| !it.ends_with(" in acme"));
    let for_finalizing = [
        "list shares.example.com",
        "patch shares.example.com",
        "patch shares.example.com/status",
        "watch shares.example.com",
    ];
    assert_eq!(Vec::from_iter(cluster_wide), for_finalizing);

    let restarted = async |trial: &mut Trial<'_>| {
        let folder = TempDir::new()?;
        let args = [TENANT, &folder.path().to_string_lossy()];
        let (share, mount) = share("reports");
        let stored = trial.create(&share).await?;
        trial.start(&args)?;
        trial
            .expect_owned("provides a share", &mount, &stored)
            .await?;
        trial.stop();
        delete_tenant(trial.plane).await?;
        trial.start(&args)?;
        trial
            .expect_object("releases it", &share, Value::is_null)
            .await?;
        wait_until_tenant_is_gone(trial.plane).await
    };
    Bench::new(&plane, EXAMPLE.name)?
        .passes(&rbac, &restarted)
        .await
}

async fn scenario(trial: &mut Trial<'_>) -> Result<()> {
    let plane = trial.plane;
    let folder = TempDir::new()?;
    let (reports, mount) = share("reports");
    trial.delete_afterwards(&mount);
    let stored = trial.create(&reports).await?;
    trial.start(&[TENANT, &folder.path().to_string_lossy()])?;
    trial
        .expect_owned("provides a share", &mount, &stored)
        .await?;

    let (drafts, mount) = share("drafts");
    trial.create(&mount).await?;
    let stored = trial.create(&drafts).await?;
    trial
        .expect_owned("adopts a ConfigMap", &mount, &stored)
        .await?;
    plane.delete(&drafts).await?;
    trial
        .expect_object("releases a share", &drafts, Value::is_null)
        .await?;

    // A file in the share holds the clean-up back, so that it surely outlasts the RoleBinding.
    let file = folder.path().join("reports/in-use");
    fs::write(&file, "")?;
    plane.delete(&reports).await?;
    let draining = |share: &Value| share["status"]["draining"] == true;
    trial
        .expect_object("drains a share", &reports, draining)
        .await?;
    delete_tenant(plane).await?;
    fs::remove_file(file)?;

    let step = "releases a share in a deleted namespace";
    let released = trial.expect_object(step, &reports, Value::is_null).await;
    match released {
        Ok(()) => wait_until_tenant_is_gone(plane).await,
        Err(_) => wait_until_tenant_is_stuck(plane).await.and(released),
    }
}

/// A share, and its ConfigMap.
fn share(name: &str) -> (Value, Value) {
    let name = format!("{TENANT}/{name}");
    (
        object("example.com/v1", "Share", &name, json!({ "spec": {} })),
        object("v1", "ConfigMap", &name, json!({})),
    )
}
