//! What is reported to the user.

mod code;
mod human;
#[cfg(feature = "cli")]
pub(crate) mod machine;

use crate::location::Location;
pub(crate) use code::Code;
use std::collections::BTreeSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    Error,
    Warning,
}

/// One finding, or one reason why the tool could not run.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Diagnostic {
    pub location: Option<Location>,
    pub level: Level,
    pub code: Code,
    pub message: String,
    /// A few words under the quoted source.
    pub label: Option<String>,
    pub notes: Vec<String>,
    pub help: Option<String>,
    /// Lines that are printed as they are, such as a diff or settings to paste.
    pub verbatim: Option<String>,
}

impl Diagnostic {
    /// A diagnostic at its code's default level.
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        let (level, message) = (code.level(), message.into());
        Self {
            location: None,
            level,
            code,
            message,
            label: None,
            notes: Vec::new(),
            help: None,
            verbatim: None,
        }
    }

    pub fn at(self, location: Location) -> Self {
        Self {
            location: Some(location),
            ..self
        }
    }

    pub fn label(self, label: impl Into<String>) -> Self {
        Self {
            label: Some(label.into()),
            ..self
        }
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }

    pub fn verbatim(self, lines: impl Into<String>) -> Self {
        Self {
            verbatim: Some(lines.into()),
            ..self
        }
    }

    /// Helps with an unknown name: the choice that is like it, or else all of them, if any.
    pub fn suggest<'a>(self, unknown: &str, choices: impl IntoIterator<Item = &'a str>) -> Self {
        let choices: BTreeSet<_> = choices.into_iter().collect();
        let unknown = unknown.to_lowercase().replace('_', "-");
        let likeness = choices
            .iter()
            .map(|it| (strsim::jaro_winkler(&unknown, it), it));
        match likeness.max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((likeness, choice)) if likeness > 0.8 => {
                self.help(format!("did you mean `{choice}`?"))
            }
            Some(_) => self.help(format!("choose from {}", quote_all(choices))),
            None => self,
        }
    }

    pub fn is_error(&self) -> bool {
        self.level == Level::Error
    }
}

impl From<Diagnostic> for Vec<Diagnostic> {
    fn from(diagnostic: Diagnostic) -> Self {
        vec![diagnostic]
    }
}

/// Names for a message: `` `a`, `b` and `c` ``.
pub(crate) fn quote_all<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let names: Vec<_> = names.into_iter().map(|name| format!("`{name}`")).collect();
    match &names[..] {
        [rest @ .., last] if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => names.concat(),
    }
}
