//! The `rbac-gen` command.

fn main() {}
