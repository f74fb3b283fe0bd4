//! Turns requests and markers into needs, by the API server's rules.

use crate::{
    diagnostic::Diagnostic, location::Location, permission::Need, project::Identity, trace::Trace,
};

#[derive(Default)]
pub(crate) struct Inferred {
    pub needs: Vec<Need>,
    /// Markers that count, but describe or cover nothing here.
    pub idle_markers: Vec<Location>,
    pub diagnostics: Vec<Diagnostic>,
}

pub(crate) fn infer(_trace: &Trace, _identity: &Identity) -> Inferred {
    Inferred::default()
}
