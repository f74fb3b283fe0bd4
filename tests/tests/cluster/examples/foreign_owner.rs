use super::{Example, Failure};
use crate::{
    rbac::RBAC_V1,
    trial::{Bench, Trial},
};
use anyhow::Result;
use rbac_tests::object;
use serde_json::json;

const EXAMPLE: Example = Example::named("foreign-owner");

#[tokio::test]
async fn is_fixed() -> Result<()> {
    let failure = Failure {
        step: "makes the Role",
        error: "cannot set blockOwnerDeletion if an ownerReference refers to a resource \
                you can't set finalizers on",
        advice: &["update clusters.db.example.org/finalizers"],
    };
    EXAMPLE.is_fixed(failure, scenario).await
}

#[tokio::test]
async fn is_minimal() -> Result<()> {
    EXAMPLE.is_minimal(scenario).await
}

#[tokio::test]
async fn must_hold_the_rules_that_it_grants() -> Result<()> {
    let Some(plane) = EXAMPLE.start_plane().await? else {
        return Ok(());
    };
    let rbac = EXAMPLE.committed_rbac()?.without("get secrets")?;
    let error = "is attempting to grant RBAC permissions not currently held";
    let bench = Bench::new(&plane, EXAMPLE.name)?;
    let outcome = bench.fails(&rbac, &scenario, error).await?;
    EXAMPLE.explains(&outcome, error, &["get secrets"])
}

/// This also shows that the search for spare permissions can find one.
#[tokio::test]
async fn by_default_only_the_deletes_for_old_servers_are_spare() -> Result<()> {
    let Some(plane) = EXAMPLE.start_plane().await? else {
        return Ok(());
    };
    let bench = Bench::new(&plane, EXAMPLE.name)?;
    // Before Kubernetes 1.11, creating an object with an owner took `delete` on it.
    let for_old_servers = [
        "delete rolebindings.rbac.authorization.k8s.io",
        "delete roles.rbac.authorization.k8s.io",
    ];
    let spare = bench.spare(&EXAMPLE.committed_rbac()?, &scenario).await?;
    assert_eq!(spare, for_old_servers);
    Ok(())
}

async fn scenario(trial: &mut Trial<'_>) -> Result<()> {
    let namespace = trial.id.clone();
    let spec = json!({ "spec": { "backupSecret": "store-keys" } });
    let cluster = object(
        "db.example.org/v1",
        "Cluster",
        &format!("{namespace}/orders"),
        spec,
    );
    let cluster = trial.create(&cluster).await?;
    trial.start(&[&namespace, "orders"])?;

    let child = |kind| {
        object(
            RBAC_V1,
            kind,
            &format!("{namespace}/orders-backup"),
            json!({}),
        )
    };
    trial
        .expect_owned("makes the Role", &child("Role"), &cluster)
        .await?;
    trial
        .expect_owned("binds it", &child("RoleBinding"), &cluster)
        .await?;
    trial.expect_success().await?;

    trial.plane.settle().await?;
    let reads_keys = json!({
        "user": format!("system:serviceaccount:{namespace}:orders"),
        "resourceAttributes": {
            "namespace": namespace, "verb": "get", "resource": "secrets", "name": "store-keys",
        },
    });
    assert!(trial.plane.allows(reads_keys).await?);
    Ok(())
}
