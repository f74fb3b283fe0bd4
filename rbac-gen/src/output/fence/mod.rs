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
    let mut files = Vec::new();
    for destination in destinations {
        let file = destination
            .existing
            .as_ref()
            .filter(|file| is_fenced(&file.text));
        let ours = |file| assign::ours(parse::fences(file)?, analysis, destination.shared);
        files.push(file.zip(file.map(ours).transpose()?));
    }
    if files.iter().all(Option::is_none) {
        return Ok(vec![None; files.len()]);
    }
    let fences: Vec<_> = files
        .iter()
        .flatten()
        .flat_map(|(_, fences)| fences)
        .collect();
    let mut roles = assign::roles(&fences, analysis)?.into_iter();
    let filled = files.iter().map(|file| {
        let (file, fences) = file.as_ref()?;
        Some(splice(file, fences.iter().zip(&mut roles), analysis))
    });
    Ok(filled.collect())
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
