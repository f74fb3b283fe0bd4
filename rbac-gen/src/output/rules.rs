//! The items of a `rules:` list, in controller-gen's layout.

use super::text::{Dialect, comment, scalar};
use crate::policy::{Rule, is_template};
use std::collections::{BTreeMap, BTreeSet};

/// Rules that grant `permissions`, to paste under `rules:`.
#[cfg(feature = "cli")]
pub(crate) fn rules_yaml(
    permissions: impl IntoIterator<Item = crate::permission::Permission>,
) -> String {
    let grants = permissions.into_iter().map(Into::into);
    render(&crate::policy::merge(grants), Dialect::Plain)
}

pub(super) fn render(rules: &[Rule], dialect: Dialect) -> String {
    let mut text = String::new();
    for run in rules.chunk_by(|a, b| a.when == b.when) {
        let items = run
            .iter()
            .map(|rule| reasons(rule, dialect) + &item(rule, dialect));
        match &run[0].when {
            Some(when) if dialect == Dialect::Template => {
                text.extend([
                    "{{- if ",
                    when,
                    " }}\n",
                    &String::from_iter(items),
                    "{{- end }}\n",
                ]);
            }
            _ => text.extend(items),
        }
    }
    text
}

/// One line for each set of verbs that have the same reasons.
fn reasons(rule: &Rule, dialect: Dialect) -> String {
    let mut verbs_by_reason: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (reason, verb) in &rule.reasons {
        verbs_by_reason.entry(reason).or_default().push(verb);
    }
    let mut reasons_by_verbs: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (reason, verbs) in verbs_by_reason {
        reasons_by_verbs.entry(verbs).or_default().push(reason);
    }
    let mut text: String = reasons_by_verbs
        .iter()
        .map(|(verbs, reasons)| comment(&format!("{}: {}", verbs.join(", "), reasons.join("; "))))
        .collect();
    if let (Some(when), Dialect::Plain) = (&rule.when, dialect) {
        text += &comment(&format!("always granted here, but needed only when {when}"));
    }
    if dialect == Dialect::Plain && rule.names.iter().any(|name| is_template(name)) {
        text += &comment("only a Helm template fills in these names");
    }
    text
}

fn item(rule: &Rule, dialect: Dialect) -> String {
    let mut text = String::new();
    for (key, values) in fields(rule) {
        let lead = if text.is_empty() { '-' } else { ' ' };
        text += &format!("{lead} {key}:\n");
        for value in values {
            let value = if key == "resourceNames" {
                dialect.fillable(value)
            } else {
                scalar(value)
            };
            text += &format!("  - {value}\n");
        }
    }
    text
}

/// The lists that a rule has, under their keys in a manifest.
pub(super) fn fields(rule: &Rule) -> impl Iterator<Item = (&'static str, &BTreeSet<String>)> {
    let fields = [
        ("apiGroups", &rule.groups),
        ("nonResourceURLs", &rule.urls),
        ("resourceNames", &rule.names),
        ("resources", &rule.resources),
        ("verbs", &rule.verbs),
    ];
    fields.into_iter().filter(|(_, values)| !values.is_empty())
}

/// A rule as the API server takes it.
pub(super) fn value(rule: &Rule) -> serde_json::Value {
    let list = |values: &BTreeSet<String>| serde_json::Value::from_iter(values.iter().cloned());
    fields(rule)
        .map(|(key, values)| (key, list(values)))
        .collect()
}
