//! The custom resource.

use kube::CustomResource;
use rbac_derive::Rbac;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A web server, reachable under a host name.
#[derive(CustomResource, Rbac, Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[kube(group = "example.com", version = "v1", kind = "Website", namespaced)]
#[kube(status = "WebsiteStatus")]
// Optional, since it repeats what the calls say. Its `reason` ends up in the role, for reviewers.
#[rbac(cache, finalizer, reason = "the operator's own resource")]
pub struct WebsiteSpec {
    pub host: String,
    pub image: String,
    pub replicas: i32,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WebsiteStatus {
    pub observed_generation: Option<i64>,
    pub ready_replicas: Option<i32>,
}
