//! The pieces of text that `diff` and `explain` share.

use super::matching::{self, Place, allows};
use crate::{
    location::Location,
    permission::{Cause, Origin, Permission},
    pipeline::Analysis,
    project::Scope,
};
use clap::builder::styling::{AnsiColor, Style};
use std::fmt::{self, Write};

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const GREEN: Style = AnsiColor::Green.on_default().bold();
pub(crate) const RED: Style = AnsiColor::Red.on_default().bold();
pub(crate) const YELLOW: Style = AnsiColor::Yellow.on_default().bold();

/// Text from outside, with whatever would steer a terminal spelt out.
pub(crate) fn printable(text: &str) -> String {
    let mut clean = String::with_capacity(text.len());
    for c in text.chars() {
        match c.is_control() {
            true => clean.extend(c.escape_default()),
            false => clean.push(c),
        }
    }
    clean
}

/// `1 rule`, `2 rules`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `file:line`.
pub(crate) fn line(location: &Location) -> String {
    format!("{}:{}", location.file.name, location.line())
}

/// Warns that an answer is only as complete as the analysis.
pub(crate) fn caveat(analysis: &Analysis) -> Option<String> {
    let diagnostics = analysis.diagnostics.iter();
    let unresolved = diagnostics.filter(|d| d.code.is_unresolved()).count();
    (unresolved > 0).then(|| {
        let places = count(unresolved, "place");
        format!("the code is unresolved in {places}, so it may need more than is known here")
    })
}

/// How to make the generated roles allow a request that they lack.
pub(crate) fn advice(
    analysis: &Analysis,
    install: Option<&str>,
    wanted: &Permission,
    place: &Place,
) -> String {
    if (analysis.dropped.iter()).any(|need| allows(&need.permission, wanted)) {
        return "the `never` setting drops it: take it off that list".to_owned();
    }
    // An object's name is one of many. Only a role's or a signer's is worth confining to.
    let mut granted = match wanted.verb.as_str() {
        "bind" | "approve" | "sign" | "attest" => wanted.clone(),
        _ => matching::unnamed(wanted),
    };
    let mut held = matching::needs(analysis).map(|(role, need)| (role, &need.permission));
    let near = held.find(|(_, held)| allows(&matching::unnamed(held), wanted));
    let why = match near {
        Some((role, held)) if allows(held, wanted) => {
            format!("it is granted only {}; ", Place::of(role, install))
        }
        Some((role, _)) if Place::of(role, install).contains(place) && wanted.name().is_some() => {
            granted = wanted.clone();
            "it is granted only for other names; ".to_owned()
        }
        _ => String::new(),
    };
    let arguments = granted.marker_arguments();
    // With the namespaced scope, a marker that names no namespace lands in the install namespace.
    let confined = analysis.identity.scope == Scope::Namespaced;
    match place {
        Place::Namespace(name) if confined && install != Some(name) => {
            format!("{why}add the marker #[rbac({arguments}, namespace = {name:?})]")
        }
        _ => format!("{why}add the marker #[rbac({arguments})]"),
    }
}

/// One origin for each site and cause, in source order.
pub(crate) fn distinct<'a>(origins: impl Iterator<Item = &'a Origin>) -> Vec<Origin> {
    let key = |origin: &Origin| (origin.site.location.clone(), origin.cause);
    let mut origins: Vec<_> = origins.cloned().collect();
    origins.sort_by_key(|origin| (key(origin), origin.site.path.len()));
    origins.dedup_by_key(|origin| key(origin));
    origins
}

/// What asked for a permission, such as `Controller::new, rule informer`.
pub(crate) fn cause(origin: &Origin) -> String {
    match origin.cause {
        Cause::Call | Cause::Marker => origin.site.call.clone(),
        rule => format!("{}, rule {}", origin.site.call, rule.name()),
    }
}

/// Writes a place with a label, and under it the source line.
pub(crate) fn excerpt(out: &mut impl Write, location: &Location, label: &str) -> fmt::Result {
    const WIDTH: usize = 100;
    let text = &location.file.text;
    let before = text.get(..location.range.start).unwrap_or_default();
    let start = before.rfind('\n').map_or(0, |newline| newline + 1);
    let source = text[start..].lines().next().unwrap_or_default().trim();
    let mut shown: String = source.chars().take(WIDTH).collect();
    if shown.len() < source.len() {
        shown.push_str("...");
    }
    writeln!(out, "    {location}  {label}")?;
    writeln!(
        out,
        "      {DIM}|{DIM:#} {}",
        printable(&shown.replace('\t', " "))
    )
}
