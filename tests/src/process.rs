//! Child processes that do not outlive their test.

use anyhow::{Context, Result};
use std::{
    fs,
    process::{Child, Command, ExitStatus, Stdio},
};
use tempfile::NamedTempFile;

/// A running program. Dropping it, as a panic does too, kills the program.
pub struct Process {
    child: Child,
    log: NamedTempFile,
}

impl Process {
    /// Starts `command`, with both of its output streams going to [`Process::log`].
    pub fn spawn(command: &mut Command) -> Result<Self> {
        let log = NamedTempFile::new()?;
        let child = command
            .stdin(Stdio::null())
            .stdout(log.as_file().try_clone()?)
            .stderr(log.as_file().try_clone()?)
            .spawn()
            .with_context(|| format!("cannot start {}", command.get_program().display()))?;
        Ok(Self { child, log })
    }

    /// How it ended, if it has.
    pub fn status(&mut self) -> Result<Option<ExitStatus>> {
        Ok(self.child.try_wait()?)
    }

    /// All that it has printed so far.
    pub fn log(&self) -> Result<String> {
        Ok(String::from_utf8_lossy(&fs::read(&self.log)?).into_owned())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // These fail only when the process has gone already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
