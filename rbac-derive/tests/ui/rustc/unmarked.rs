//! Markers on statements in a function that has none.

use rbac_derive::rbac;

fn count() -> u8 {
    #[rbac("pods", list)]
    let pods = 1;
    #[rbac("pods", get)]
    u8::max(pods, 2)
}

fn main() {
    count();
}
