//! Unknown types, wherever a marker can name one.

use rbac_derive::{Rbac, rbac};

struct Deployment;

macro_rules! first {
    ($value:expr) => {
        $value
    };
}

#[derive(Rbac)]
#[rbac(OnType, get)]
struct Context {
    #[rbac(owner = OnField)]
    client: u8,
}

#[rbac(OnImpl, get)]
impl Context {
    fn one(&self) {}
    fn two(&self) {}
}

#[rbac(Deploymnet, get)]
fn run() -> u8 {
    #[rbac(OnStatement, get)]
    let one = 1;
    #[cfg_attr(all(), rbac(InCfgAttr, get))]
    let two = first!(#[rbac(InMacro, get)] 2);
    #[rbac_derive::rbac(OnTail, get)]
    u8::max(one, two)
}

fn main() {
    let context = Context { client: run() };
    context.one();
    context.two();
}
