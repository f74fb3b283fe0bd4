//! Unknown verbs and keys.

use rbac_derive::rbac;

struct Pod;

#[rbac(Pod, lsit)]
#[rbac(Pod, replace)]
#[rbac(Pod, delete_collection)]
#[rbac(Pod, use)]
#[rbac(pods, get)]
#[rbac(Pod, get, namespce = "a")]
#[rbac(Pod, get, colour = "red")]
#[rbac(Pod, get, Names("a"))]
#[rbac(Pod, get = "a")]
#[rbac(names("a"), only(gte))]
#[rbac(names("a"), only(cache))]
fn run() {}

fn main() {
    run();
}
