//! What is reported to the user.

mod code;

use crate::location::Location;
pub(crate) use code::Code;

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
}
