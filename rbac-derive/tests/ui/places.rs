//! Markers where they cannot stand.

use rbac_derive::{Rbac, rbac};

#[derive(Rbac)]
#[rbac(ignore = "never built")]
struct Context {
    #[rbac("pods", get, covers)]
    client: u8,
    #[rbac = "cache"]
    store: u8,
}

#[rbac("pods", get)]
const LIMIT: u8 = 1;

#[rbac("pods", get)]
mod steps {
    pub fn run() {}
}

trait Step {
    #[rbac("pods", get)]
    fn run(&self);
}

#[rbac]
fn read(#[rbac(names("tls"))] secrets: u8) {
    let _ = Some(secrets).map(|#[rbac(namespace)] secret| secret);
}

fn main() {
    let context = Context { client: LIMIT, store: 0 };
    read(context.client + context.store);
    steps::run();
    let _ = <dyn Step>::run;
}
