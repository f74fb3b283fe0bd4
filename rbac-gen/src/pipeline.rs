//! The pipeline: load, trace, infer, place.

use crate::{
    diagnostic::Diagnostic,
    permission::Need,
    policy::Role,
    project::{Build, Identity},
    trace::Trace,
};

/// All that is known about one identity. Every command starts from it.
pub(crate) struct Analysis {
    pub identity: Identity,
    pub builds: Vec<Build>,
    pub trace: Trace,
    /// Each with its origins, in [`Role::needs`].
    pub roles: Vec<Role>,
    /// Needs that `never` dropped.
    pub dropped: Vec<Need>,
    /// Of every stage, sorted, with `lints` applied.
    pub diagnostics: Vec<Diagnostic>,
}
