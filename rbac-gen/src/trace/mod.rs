//! Follows the program from its entry points to the requests that it can send.

mod request;

use crate::{
    diagnostic::Diagnostic,
    project::{Build, Identity},
    source::Sources,
};
pub(crate) use request::*;

/// What to trace besides the build itself.
pub(crate) struct Options<'a> {
    /// Its `entries`, `markers` and `resources` are used.
    pub identity: &'a Identity,
    /// Whether to fill [`Trace::excused`], which costs a second pass.
    pub excused: bool,
}

/// Traces the binaries of one identity.
pub(crate) fn trace(
    _sources: &mut Sources,
    _builds: &[Build],
    _options: &Options,
) -> Result<Trace, Diagnostic> {
    Ok(Trace::default())
}
