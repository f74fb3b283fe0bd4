//! The spelling `RESOURCE[.GROUP][/SUBRESOURCE]`.

use std::{fmt, str::FromStr};

/// What an RBAC rule names: a plural in a group, or one of its subresources.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Resource {
    /// The API group, empty for core.
    pub group: String,
    /// The plural, such as `pods`.
    pub plural: String,
    /// The subresource, such as `status`.
    pub subresource: Option<String>,
}

impl Resource {
    /// The main resource `plural` in `group`.
    pub fn new(group: impl Into<String>, plural: impl Into<String>) -> Self {
        Self {
            group: group.into(),
            plural: plural.into(),
            subresource: None,
        }
    }

    /// The subresource `name` of the same plural.
    pub fn sub(&self, name: impl Into<String>) -> Self {
        Self {
            subresource: Some(name.into()),
            ..self.clone()
        }
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.plural)?;
        if !self.group.is_empty() {
            write!(f, ".{}", self.group)?;
        }
        self.subresource
            .iter()
            .try_for_each(|sub| write!(f, "/{sub}"))
    }
}

impl FromStr for Resource {
    type Err = String;

    fn from_str(_text: &str) -> Result<Self, String> {
        todo!()
    }
}
