//! How messages name files.

use std::path::{Component, Path};

/// The output path that stands for standard output.
pub(crate) const STANDARD_OUTPUT: &str = "-";

/// `path` relative to `base` if it lies inside, with `/` on every platform.
pub(crate) fn display(path: &Path, base: &Path) -> String {
    let mut plain = std::path::PathBuf::new();
    for component in path.components() {
        match (component, plain.components().next_back()) {
            (Component::ParentDir, Some(Component::Normal(_))) => drop(plain.pop()),
            _ => plain.push(component),
        }
    }
    let shown = plain.strip_prefix(base).unwrap_or(&plain);
    shown
        .to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}
