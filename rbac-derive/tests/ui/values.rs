//! Arguments of the wrong shape.

use rbac_derive::rbac;

struct Pod;

#[rbac(Pod get)]
#[rbac(42, get)]
#[rbac(Pod, get, reason)]
#[rbac(Pod, get, reason = 1)]
#[rbac(Pod, get, reason = "")]
#[rbac(Pod, get, names)]
#[rbac(Pod, get, names(tls))]
#[rbac(Pod, get, names("*"))]
#[rbac(Pod, get, namespace = "Kube_System")]
#[rbac(Pod, get, subresource = "/status")]
#[rbac(Pod, create, owner)]
#[rbac(Pod, create, owner = "pods/status")]
#[rbac(Pod, verbs = "get,list")]
#[rbac(urls("metrics"), get)]
#[rbac(names("a"), only())]
fn run() {}

fn main() {
    run();
}
