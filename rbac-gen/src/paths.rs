//! Names and compares paths.

use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

/// The output path that stands for standard output.
pub(crate) const STANDARD_OUTPUT: &str = "-";

/// `path` relative to `base` if it lies inside, with `/` on every platform.
pub(crate) fn display(path: &Path, base: &Path) -> String {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match (component, plain.components().next_back()) {
            (Component::ParentDir, Some(Component::Normal(_))) => drop(plain.pop()),
            _ => plain.push(component),
        }
    }
    let shown = plain.strip_prefix(base).unwrap_or(&plain);
    shown.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

/// Whether two paths lead to one existing file or folder.
pub(crate) fn are_same(a: &Path, b: &Path) -> bool {
    a.canonicalize()
        .is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}
