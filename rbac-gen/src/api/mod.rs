//! The library's public face.

mod build_script;
mod generator;

use crate::diagnostic::Diagnostic;
pub use build_script::BuildScript;
pub use generator::{Generator, OutputFile, Report};
use std::fmt;

/// Why the roles were not written, or did not pass the check. No file has changed.
///
/// It prints as the command's messages do, with `Debug` too, so that `main` can return it.
pub struct Error {
    diagnostics: Vec<Diagnostic>,
}

impl Error {
    fn new(diagnostics: impl Into<Vec<Diagnostic>>) -> Self {
        Self {
            diagnostics: diagnostics.into(),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("rbac-gen failed\n")?;
        self.diagnostics
            .iter()
            .try_for_each(|it| write!(f, "\n{}", it.render(false)))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
