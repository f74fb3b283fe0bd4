//! The floor that the benchmark compares with: one `cargo metadata`, then one parse of each file
//! that the arguments name. It is a package of its own so that syn is built bare, without spans.

use std::{
    env,
    error::Error,
    fs,
    hint::black_box,
    process::{Command, ExitCode},
};

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    let metadata = cargo.args(["metadata", "--format-version=1"]).output()?;
    if !metadata.status.success() {
        eprintln!("{}", String::from_utf8_lossy(&metadata.stderr));
        return Ok(ExitCode::FAILURE);
    }
    for path in env::args_os().skip(1) {
        black_box(syn::parse_file(&fs::read_to_string(path)?)?);
    }
    Ok(ExitCode::SUCCESS)
}
