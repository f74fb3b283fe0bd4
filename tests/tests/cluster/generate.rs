//! Runs the real `rbac-gen`.

use crate::rbac::Rbac;
use anyhow::{Result, ensure};
use rbac_tests::{binary, root};
use std::process::{Command, Output};

/// The install namespace of the examples and the probe.
pub const INSTALL: &str = "operators";

/// `rbac-gen ARGS`, for one of the examples.
pub fn for_example(name: &str, args: &[&str]) -> Result<Run> {
    let mut command = Command::new(binary("rbac-gen")?);
    command.current_dir(root().join("examples"));
    Ok(Run(command
        .args(args)
        .args(["--identity", name])
        .output()?))
}

/// `rbac-gen ARGS`, with a ServiceAccount and bindings, for one function of `src/bin/probe/`.
pub fn for_probe(entry: &str, args: &[&str]) -> Result<Run> {
    let mut command = Command::new(binary("rbac-gen")?);
    command.current_dir(root().join("tests"));
    command.args(["--bin", "probe", "--entry", entry]);
    for (flag, default) in [("--service-account", "probe"), ("--namespace", INSTALL)] {
        if !args.iter().any(|arg| arg.starts_with(flag)) {
            command.args([flag, default]);
        }
    }
    command.args(args);
    Ok(Run(command.output()?))
}

/// A finished run.
pub struct Run(Output);

impl Run {
    /// What it printed, if it succeeded.
    pub fn stdout(&self) -> Result<String> {
        ensure!(self.0.status.success(), "rbac-gen:\n{}", self.stderr());
        Ok(String::from_utf8(self.0.stdout.clone())?)
    }

    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&self.0.stderr).into_owned()
    }

    pub fn rbac(&self) -> Result<Rbac> {
        Rbac::parse(&self.stdout()?)
    }

    /// Whether it gave a diagnostic with this code.
    pub fn reports(&self, code: &str) -> bool {
        self.stderr().contains(&format!("[{code}]"))
    }
}
