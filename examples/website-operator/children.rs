//! The objects that a website owns.

use crate::website::Website;
use k8s_openapi::{
    api::{
        apps::v1::{Deployment, DeploymentSpec},
        core::v1::{Container, PodSpec, PodTemplateSpec, Service, ServicePort, ServiceSpec},
    },
    apimachinery::pkg::apis::meta::v1::LabelSelector,
};
use kube::{Resource, ResourceExt, api::ObjectMeta};
use std::collections::BTreeMap;

/// Holds the website's name, on all that belongs to it.
pub const LABEL: &str = "example.com/website";

pub fn deployment(site: &Website) -> Deployment {
    let pod = PodTemplateSpec {
        metadata: Some(ObjectMeta {
            labels: Some(labels(site)),
            ..Default::default()
        }),
        spec: Some(PodSpec {
            containers: vec![Container {
                name: "server".into(),
                image: Some(site.spec.image.clone()),
                ..Default::default()
            }],
            ..Default::default()
        }),
    };
    Deployment {
        metadata: owned_by(site),
        spec: DeploymentSpec {
            replicas: Some(site.spec.replicas),
            selector: LabelSelector {
                match_labels: Some(labels(site)),
                ..Default::default()
            },
            template: pod,
            ..Default::default()
        },
        ..Default::default()
    }
}

pub fn service(site: &Website) -> Service {
    Service {
        metadata: owned_by(site),
        spec: Some(ServiceSpec {
            selector: Some(labels(site)),
            ports: Some(vec![ServicePort {
                port: 80,
                ..Default::default()
            }]),
            ..Default::default()
        }),
        ..Default::default()
    }
}

fn owned_by(site: &Website) -> ObjectMeta {
    ObjectMeta {
        name: Some(site.name_any()),
        labels: Some(labels(site)),
        owner_references: site.controller_owner_ref(&()).map(|owner| vec![owner]),
        ..Default::default()
    }
}

fn labels(site: &Website) -> BTreeMap<String, String> {
    BTreeMap::from([(LABEL.into(), site.name_any())])
}
