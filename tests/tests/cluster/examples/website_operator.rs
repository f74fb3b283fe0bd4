use super::Example;
use crate::{
    generate::INSTALL,
    trial::{Bench, Trial},
};
use anyhow::Result;
use k8s_openapi::api::events::v1::Event;
use kube::Api;
use rbac_tests::object;
use serde_json::{Value, json};

pub const EXAMPLE: Example = Example::named("website-operator");

#[tokio::test]
async fn works_with_its_committed_role() -> Result<()> {
    let Some(plane) = EXAMPLE.start_plane().await? else {
        return Ok(());
    };
    let mut bench = Bench::new(&plane, EXAMPLE.name)?;
    bench.passes(&EXAMPLE.committed_rbac()?, &scenario).await
}

#[tokio::test]
async fn is_minimal() -> Result<()> {
    EXAMPLE.is_minimal(scenario).await
}

pub async fn scenario(trial: &mut Trial<'_>) -> Result<()> {
    let plane = trial.plane;
    let routes = object("v1", "ConfigMap", &format!("{INSTALL}/routes"), json!({}));
    trial.create(&routes).await?;
    let shop = Site::new(&trial.id, "shop");
    let stored = trial.create(&shop.site).await?;
    trial.start(&[])?;

    trial
        .expect_owned("makes a Deployment", &shop.deployment, &stored)
        .await?;
    trial
        .expect_owned("makes a Service", &shop.service, &stored)
        .await?;
    let has_route = |routes: &Value| routes["data"]["shop.example.com"].is_string();
    trial
        .expect_object("adds the route", &routes, has_route)
        .await?;
    let observed = |site: &Value| site["status"]["observedGeneration"] == 1;
    trial
        .expect_object("reports status", &shop.site, observed)
        .await?;
    expect_event(trial, "publishes an event", |_| true).await?;

    // Three times, since a reconciliation that was due anyway would also restore it, watch or not.
    for _ in 0..3 {
        plane.delete(&shop.deployment).await?;
        trial
            .expect_owned("restores the Deployment", &shop.deployment, &stored)
            .await?;
    }
    for _ in 0..3 {
        plane.delete(&shop.service).await?;
        trial
            .expect_owned("restores the Service", &shop.service, &stored)
            .await?;
    }

    plane
        .patch(&shop.site, json!({ "spec": { "replicas": 2 } }))
        .await?;
    let scaled = |deployment: &Value| deployment["spec"]["replicas"] == 2;
    trial
        .expect_object("scales", &shop.deployment, scaled)
        .await?;
    expect_event(trial, "repeats the event", |it| it.series.is_some()).await?;

    // A site whose Deployment and Service were made by hand, before the operator came.
    let blog = Site::new(&trial.id, "blog");
    trial.create(&blog.deployment).await?;
    trial.create(&blog.service).await?;
    let stored = trial.create(&blog.site).await?;
    trial
        .expect_owned("adopts a Deployment", &blog.deployment, &stored)
        .await?;
    trial
        .expect_owned("adopts a Service", &blog.service, &stored)
        .await?;

    plane.delete(&shop.site).await?;
    trial
        .expect_object("releases the site", &shop.site, Value::is_null)
        .await?;
    assert!(!has_route(&plane.get(&routes).await?));
    Ok(())
}

async fn expect_event(
    trial: &mut Trial<'_>,
    step: &'static str,
    check: fn(&Event) -> bool,
) -> Result<()> {
    let events = Api::<Event>::namespaced(trial.plane.client(), &trial.id);
    let published = async |_: &mut Trial| Ok(events.list(&<_>::default()).await?.iter().any(check));
    trial.expect(step, published).await
}

struct Site {
    site: Value,
    deployment: Value,
    service: Value,
}

impl Site {
    fn new(namespace: &str, name: &str) -> Self {
        let path = format!("{namespace}/{name}");
        let labels = json!({ "example.com/website": name });
        let site = json!({ "host": format!("{name}.example.com"), "image": "web", "replicas": 1 });
        let deployment = json!({
            "selector": { "matchLabels": labels },
            "template": {
                "metadata": { "labels": labels },
                "spec": { "containers": [{ "name": "server", "image": "web" }] },
            },
        });
        let service = json!({ "ports": [{ "port": 80 }] });
        Self {
            site: object("example.com/v1", "Website", &path, json!({ "spec": site })),
            deployment: object(
                "apps/v1",
                "Deployment",
                &path,
                json!({ "spec": deployment }),
            ),
            service: object("v1", "Service", &path, json!({ "spec": service })),
        }
    }
}
