use super::{Example, Failure};
use crate::{rbac::RBAC_V1, trial::Trial};
use anyhow::Result;
use rbac_tests::object;
use serde_json::json;

const EXAMPLE: Example = Example {
    has_crd: false,
    ..Example::named("role-cache")
};

#[tokio::test]
async fn is_fixed() -> Result<()> {
    let failure = Failure {
        step: "sees a new binding",
        error: r#"cannot watch resource "clusterrolebindings""#,
        advice: &["watch clusterrolebindings.rbac.authorization.k8s.io"],
    };
    EXAMPLE.is_fixed(failure, scenario).await
}

#[tokio::test]
async fn is_minimal() -> Result<()> {
    EXAMPLE.is_minimal(scenario).await
}

async fn scenario(trial: &mut Trial<'_>) -> Result<()> {
    let rules = json!([{ "apiGroups": [""], "resources": ["secrets"], "verbs": ["get"] }]);
    let role = object(RBAC_V1, "ClusterRole", "auditor", json!({ "rules": rules }));
    let binding = |user| {
        let fields = json!({
            "roleRef": { "kind": "ClusterRole", "name": "auditor" },
            "subjects": [{ "kind": "User", "name": user }],
        });
        object(RBAC_V1, "ClusterRoleBinding", user, fields)
    };
    trial.create(&role).await?;
    trial.create(&binding("first")).await?;
    trial.start(&[])?;
    trial
        .expect_output("fills its cache", "User first may read")
        .await?;

    trial.create(&binding("second")).await?;
    trial
        .expect_output("sees a new binding", "User second may read")
        .await?;

    trial.plane.patch(&role, json!({ "rules": [] })).await?;
    trial
        .expect_output("sees a role change", "User first may no longer read")
        .await
}
