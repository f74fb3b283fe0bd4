//! Markers that lack a part.

use rbac_derive::rbac;

struct Pod;

#[rbac(get, list)]
#[rbac(cache)]
#[rbac(verbs = "use")]
#[rbac(groups = "apps", verbs = "get")]
#[rbac(resources = "pods", verbs = "get")]
#[rbac(urls("/metrics"))]
#[rbac(Pod, covers)]
#[rbac(Pod, only(get))]
#[rbac(reason = "because")]
#[rbac()]
fn run() {}

fn main() {
    run();
}
