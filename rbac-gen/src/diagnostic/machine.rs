//! Renders a diagnostic as one line, for programs.

use super::{Diagnostic, Level};
use crate::{location::Location, paths};
use serde_json::json;
use std::path::Path;

/// A JSON object.
pub(crate) fn json(diagnostic: &Diagnostic) -> String {
    let start = diagnostic.location.as_ref();
    let end = start.map(end_of);
    let object = json!({
        "level": level(diagnostic),
        "code": diagnostic.code.name(),
        "message": diagnostic.message,
        "file": start.map(|it| &it.file.name),
        "line": start.map(Location::line),
        "column": start.map(Location::column),
        "end_line": end.as_ref().map(Location::line),
        "end_column": end.as_ref().map(Location::column),
        "label": diagnostic.label,
        "notes": diagnostic.notes,
        "help": diagnostic.help,
        "rendered": diagnostic.render(false),
    });
    object.to_string()
}

/// A GitHub Actions workflow command. GitHub names files from the root of the `repository`.
pub(crate) fn github(diagnostic: &Diagnostic, repository: Option<&Path>) -> String {
    let mut properties = String::new();
    if let Some(location) = &diagnostic.location {
        let file = match repository.filter(|root| location.file.path.starts_with(root)) {
            Some(root) => paths::display(&location.file.path, root),
            None => location.file.name.clone(),
        };
        let file = escape(&file).replace(':', "%3A").replace(',', "%2C");
        properties = format!(
            "file={file},line={},col={},",
            location.line(),
            location.column()
        );
    }
    let mut lines = vec![diagnostic.message.clone()];
    lines.extend(diagnostic.label.clone());
    lines.extend(diagnostic.notes.iter().map(|note| format!("note: {note}")));
    lines.extend(diagnostic.help.iter().map(|help| format!("help: {help}")));
    lines.extend(diagnostic.verbatim.clone());
    let (level, code) = (level(diagnostic), diagnostic.code.name());
    format!(
        "::{level} {properties}title={code}::{}",
        escape(lines.join("\n").trim_end())
    )
}

fn level(diagnostic: &Diagnostic) -> &'static str {
    match diagnostic.level {
        Level::Error => "error",
        Level::Warning => "warning",
    }
}

fn end_of(location: &Location) -> Location {
    let end = location.range.end;
    Location {
        file: location.file.clone(),
        range: end..end,
    }
}

/// A command ends with its line, so escaping line breaks keeps the user's text from starting one.
fn escape(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}
