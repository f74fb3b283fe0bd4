//! Strings that name no resource.

use rbac_derive::rbac;

struct Pod;

#[rbac("deployments", get)]
#[rbac("Pod", get)]
#[rbac("secrts", get)]
#[rbac("deployments.app", get)]
#[rbac("events.k8s.io", create)]
#[rbac("pods.core", get)]
#[rbac("pods/logs", get)]
#[rbac("pods/*", get)]
#[rbac("widgets", get)]
#[rbac("widgets.apps", get)]
#[rbac("Widgets.example.com", get)]
#[rbac(groups = "apps", resources = "deploymnts", verbs = "get")]
fn run() {}

fn main() {
    run();
}
