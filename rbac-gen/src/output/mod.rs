//! Renders roles as text. Nothing here touches the disk.

use crate::{diagnostic::Diagnostic, location::File, pipeline::Analysis};
use std::sync::Arc;

/// A place where an identity's rules land.
pub(crate) struct Destination {
    /// How messages name it.
    pub name: String,
    /// What the file holds now. `None` for a new file and for standard output.
    pub existing: Option<Arc<File>>,
}

/// The new text of each destination, in order. `force` lets a file that is not ours be replaced.
pub(crate) fn render(
    _analysis: &Analysis,
    _destinations: &[Destination],
    _force: bool,
) -> Result<Vec<String>, Vec<Diagnostic>> {
    todo!()
}
