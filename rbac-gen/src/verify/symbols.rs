//! Reads a binary's symbol table.

use crate::diagnostic::{Code, Diagnostic};
use object::{Object, ObjectSymbol};
use std::{fs, path::Path};

/// The demangled symbols that mention kube-client.
pub(super) fn of_kube_client(binary: &Path) -> Result<Vec<String>, Diagnostic> {
    let unreadable = |why: &dyn std::fmt::Display| {
        let message = format!("cannot read the symbols of `{}`: {why}", binary.display());
        Diagnostic::new(Code::Io, message)
    };
    let bytes = fs::read(binary).map_err(|error| unreadable(&error))?;
    let file = object::File::parse(bytes.as_slice()).map_err(|error| unreadable(&error))?;
    let rust: Vec<_> = file
        .symbols()
        .filter_map(|symbol| symbol.name().ok())
        // Mach-O adds an underscore.
        .filter(|name| name.starts_with("_R") || name.starts_with("__R"))
        .collect();
    // With no symbols every role would pass.
    if rust.is_empty() {
        return Err(unreadable(&"it has none").help(
            "remove any flag that strips it, such as `-C link-arg=-s`; \
             MSVC keeps symbols elsewhere, so on Windows verify under WSL",
        ));
    }
    Ok(rust
        .into_iter()
        .filter(|name| name.contains("kube_client"))
        .map(|name| format!("{:#}", rustc_demangle::demangle(name)))
        .collect())
}
