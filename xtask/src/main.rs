//! The project's development commands.

fn main() {}
