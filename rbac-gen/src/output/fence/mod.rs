//! Fences: the part of a hand-made file between `# rbac-gen:begin [ROLE]` and `# rbac-gen:end`.

mod assign;
mod parse;

use super::{
    Destination, header, rules,
    text::{Dialect, indent},
};
use crate::{
    diagnostic::Diagnostic, location::File, pipeline::Analysis, policy::Role, project::Format,
};
use parse::Fence;
pub(super) use parse::is_fenced;

/// The new text of each destination that has fences.
pub(super) fn fill(
    analysis: &Analysis,
    destinations: &[Destination],
) -> Result<Vec<Option<String>>, Vec<Diagnostic>> {
    let mut errors = Vec::new();
    let mut files = Vec::new();
    for destination in destinations {
        let fences = destination.existing.as_ref().map(parse::fences).transpose();
        let mut fences = fences.unwrap_or_else(|error| {
            errors.push(error);
            None
        });
        fences.take_if(|fences| fences.is_empty());
        files.push(fences.map(|it| assign::ours(it, analysis, destination.shared, &mut errors)));
    }
    if errors.is_empty() && files.iter().any(Option::is_some) {
        let all: Vec<_> = files.iter().flatten().flatten().collect();
        let mut roles = assign::roles(&all, analysis)?.into_iter();
        let filled = destinations
            .iter()
            .zip(&files)
            .map(|(destination, fences)| {
                let filling = fences.as_ref()?.iter().zip(&mut roles);
                Some(splice(destination.existing.as_ref()?, filling, analysis))
            });
        return Ok(filled.collect());
    }
    if errors.is_empty() {
        Ok(vec![None; destinations.len()])
    } else {
        Err(errors)
    }
}

fn splice<'a>(
    file: &File,
    filling: impl Iterator<Item = (&'a Fence, Option<&'a Role>)>,
    analysis: &Analysis,
) -> String {
    let dialect = dialect(file, analysis);
    let (mut text, mut copied) = (String::new(), 0);
    for (fence, role) in filling {
        let rules = role.map(|role| rules::render(&role.rules(), dialect));
        let inside = header::incomplete(analysis) + &rules.unwrap_or_default();
        text += &file.text[copied..fence.inside.start];
        text += &indent(&inside, &fence.margin, fence.line_ending);
        copied = fence.inside.end;
    }
    text + &file.text[copied..]
}

fn dialect(file: &File, analysis: &Analysis) -> Dialect {
    let has_action = |line: &str| line.contains("{{") && !line.trim_start().starts_with('#');
    let is_template = analysis.identity.format == Format::Helm
        || file.name.split('/').any(|folder| folder == "templates")
        || file.text.lines().any(has_action);
    if is_template {
        Dialect::Template
    } else {
        Dialect::Plain
    }
}
