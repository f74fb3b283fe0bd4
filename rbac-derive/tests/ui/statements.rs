//! Mistakes inside a function.

use rbac_derive::rbac;

#[rbac]
fn run() -> Vec<u8> {
    #[rbac("pods", lsit)]
    let one = 1;
    vec![{
        #[rbac(get)]
        one
    }]
}

fn main() {
    run();
}
