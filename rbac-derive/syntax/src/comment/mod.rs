//! `// +kubebuilder:rbac:..` comments.

mod arguments;
mod scan;

use crate::{Marker, Namespace, Target, VERBS, kubebuilder, spelling};
use arguments::Arguments;
use std::ops::Range;

const PREFIX: &str = "+kubebuilder:rbac";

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
///
/// As in controller-gen, `+` must be the first thing after `//`, so a doc comment is no marker.
pub fn find(source: &str) -> Vec<Comment> {
    if !source.contains(PREFIX) {
        return Vec::new();
    }
    scan::line_comments(source)
        .into_iter()
        .filter_map(|range| {
            let text = source[range.clone()].strip_prefix("//")?.trim_start();
            let rest = text.strip_prefix(PREFIX)?;
            let is_other_marker = rest.starts_with(char::is_alphanumeric);
            (!is_other_marker).then(|| read(range, rest.strip_prefix(':').unwrap_or(rest)))
        })
        .collect()
}

fn read(range: Range<usize>, text: &str) -> Comment {
    let mut warnings = Vec::new();
    let marker = Arguments::parse(text).and_then(|arguments| marker(arguments, &mut warnings));
    Comment {
        range,
        marker,
        warnings,
    }
}

/// Refuses only what controller-gen refuses, or turns into a rule that the API server refuses.
fn marker(arguments: Arguments, warnings: &mut Vec<String>) -> Result<Marker, String> {
    if arguments.verbs.is_empty() {
        return Err("this marker has no verbs; add them, as in `verbs=get;list`".to_owned());
    }
    if arguments.resources.is_empty() && arguments.urls.is_empty() {
        return Err("this marker has no target; add `resources` or `urls`".to_owned());
    }
    if arguments.groups.is_empty() && !arguments.resources.is_empty() {
        return Err("`resources` needs `groups`; for the core group add `groups=core`".to_owned());
    }
    let mut targets = Vec::new();
    for resource in &arguments.resources {
        let resources = kubebuilder::in_groups(resource, &arguments.groups);
        warnings.extend(kubebuilder::mistake(&resources));
        targets.extend(resources.into_iter().map(Target::Named));
    }
    warnings.extend(
        arguments
            .verbs
            .iter()
            .filter_map(|verb| doubtful_verb(verb)),
    );
    Ok(Marker {
        targets,
        verbs: arguments.verbs,
        urls: arguments.urls,
        names: arguments.names,
        namespace: arguments.namespace.map(Namespace::Named),
        role: arguments.role,
        ..Marker::default()
    })
}

fn doubtful_verb(verb: &str) -> Option<String> {
    if verb.contains([';', ',', ' ']) {
        return Some(format!(
            "`{verb}` is read as one verb; separate verbs with `;`, outside any quotes"
        ));
    }
    let near = spelling::within(1, verb, VERBS.iter().copied())?;
    (near != verb).then(|| format!("unknown verb `{verb}`; did you mean `{near}`?"))
}
