//! Reads Rust source into the tracer's own representation.

use std::path::{Path, PathBuf};

/// The stack that the thread which owns [`Sources`] needs, since syntax is recursive.
pub(crate) const STACK_BYTES: usize = 1 << 30;

/// The files parsed so far, shared by every trace of a run. It is not `Send`.
pub(crate) struct Sources {}

impl Sources {
    /// Files are named relative to `workspace` in messages.
    pub fn new(_workspace: &Path) -> Self {
        Self {}
    }

    /// Parses a crate's files ahead of need, to use the time that cargo takes.
    pub fn preload(&mut self, _root: &Path) {}

    /// Every file that was read.
    pub fn paths(&self) -> Vec<PathBuf> {
        Vec::new()
    }
}
