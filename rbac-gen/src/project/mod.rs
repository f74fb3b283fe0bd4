//! Asks cargo about the project, and reads its settings.

mod build;
mod identity;

pub(crate) use build::*;
pub(crate) use identity::*;
