//! Runs programs.

use anyhow::{Context, Result, ensure};
use std::{env, path::Path, process::Command};

/// The workspace's folder.
pub fn root() -> &'static Path {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    package.parent().expect("xtask is inside the workspace")
}

/// A command that runs in `directory`, without the variables that describe xtask's own package.
/// Some build scripts watch those, and would run again.
pub fn command(program: impl AsRef<Path>, directory: &Path) -> Command {
    let mut command = Command::new(program.as_ref());
    command.current_dir(directory);
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            command.env_remove(&name);
        }
    }
    command
}

pub fn cargo(directory: &Path) -> Command {
    command(env::var_os("CARGO").unwrap_or("cargo".into()), directory)
}

pub trait Run {
    /// Runs it where the user can see it.
    fn run(&mut self) -> Result<()>;

    /// Runs it quietly, and returns its standard output.
    fn read(&mut self) -> Result<String>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        let status = self
            .status()
            .with_context(|| format!("cannot start {}", line(self)))?;
        ensure!(status.success(), "{} failed", line(self));
        Ok(())
    }

    fn read(&mut self) -> Result<String> {
        let output = self
            .output()
            .with_context(|| format!("cannot start {}", line(self)))?;
        let log = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "{} failed:\n{log}", line(self));
        Ok(String::from_utf8(output.stdout)?)
    }
}

fn line(command: &Command) -> String {
    let words = [command.get_program()]
        .into_iter()
        .chain(command.get_args());
    let words: Vec<_> = words.map(|word| word.to_string_lossy()).collect();
    format!("`{}`", words.join(" "))
}
