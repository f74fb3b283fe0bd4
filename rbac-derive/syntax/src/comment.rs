//! `// +kubebuilder:rbac:..` comments.

use crate::Marker;
use std::ops::Range;

/// One marker comment.
pub struct Comment {
    /// Its bytes in the file.
    pub range: Range<usize>,
    /// What it says, or why it cannot be read.
    pub marker: Result<Marker, String>,
    /// Doubts that do not stop generation, such as a resource that a built-in group lacks.
    pub warnings: Vec<String>,
}

/// The marker comments in a Rust file. Text inside string literals is not a comment.
pub fn find(_source: &str) -> Vec<Comment> {
    Vec::new()
}
