//! Turns analyses into the new text of each output, and checks or writes it.

mod replace;

use crate::{
    diagnostic::{Code, Diagnostic},
    location::{File, Location},
    output::{self, Destination},
    paths::{self, STANDARD_OUTPUT},
    pipeline::Run,
    project::{Format, Identity},
};
use similar::TextDiff;
use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

/// What one destination is to hold.
#[derive(Default)]
pub(crate) struct Update {
    /// `None` for standard output.
    pub path: Option<PathBuf>,
    /// How messages name it.
    pub name: String,
    pub new: String,
    old: Option<Arc<File>>,
    /// Whether each identity edits its own part of it. Otherwise their texts follow each other.
    in_place: bool,
    /// How many identities of this run write to it, and how many of the settings' would.
    writers: usize,
    claims: usize,
}

/// Renders every identity. `force` lets a file that is not ours be replaced.
pub(crate) fn prepare(run: &Run, force: bool) -> Result<Vec<Update>, Vec<Diagnostic>> {
    let mut updates = Vec::new();
    let shares = run
        .analyses
        .iter()
        .map(|it| share(&mut updates, &it.identity, run, force));
    let shares = shares.collect::<Result<Vec<_>, _>>()?;
    let mut errors: Vec<_> = updates.iter().filter_map(Update::left_out).collect();
    for (analysis, indices) in run.analyses.iter().zip(shares) {
        let destinations: Vec<_> = indices
            .iter()
            .map(|&index| updates[index].destination())
            .collect();
        match output::render(analysis, &destinations, force) {
            Ok(texts) => indices
                .iter()
                .zip(texts)
                .for_each(|(&index, text)| updates[index].add(&text, analysis.identity.format)),
            Err(more) => errors.extend(more),
        }
    }
    if errors.is_empty() {
        Ok(updates)
    } else {
        Err(errors)
    }
}

/// Opens an identity's destinations, unless another has, and returns their indices in `updates`.
fn share(
    updates: &mut Vec<Update>,
    identity: &Identity,
    run: &Run,
    force: bool,
) -> Result<Vec<usize>, Diagnostic> {
    let standard = [PathBuf::from(STANDARD_OUTPUT)];
    let outputs = Some(&identity.outputs[..]).filter(|it| !it.is_empty());
    let mut indices = Vec::new();
    for path in outputs.unwrap_or(&standard) {
        let update = Update::open(path, identity.format, run, force)?;
        let index = updates
            .iter()
            .position(|it| it.path == update.path)
            .unwrap_or(updates.len());
        updates.extend((index == updates.len()).then_some(update));
        if !indices.contains(&index) {
            updates[index].writers += 1;
            indices.push(index);
        }
    }
    Ok(indices)
}

/// An error for each file that is out of date. `fix` says how to update it.
pub(crate) fn check(updates: &[Update], fix: &str) -> Vec<Diagnostic> {
    if updates.iter().any(|update| update.path.is_none()) {
        let error = Diagnostic::new(Code::BadSetting, "there is no file to check");
        return error
            .help("name one with the `output` setting, or with `-o`")
            .into();
    }
    let changed = updates.iter().filter(|update| update.changes());
    changed.map(|update| update.stale().help(fix)).collect()
}

/// Replaces the files that change: all of them, or none.
pub(crate) fn write(updates: &[Update]) -> Result<(), Diagnostic> {
    let changed: Vec<_> = updates.iter().filter(|update| update.changes()).collect();
    let files: Vec<_> = changed
        .iter()
        .filter_map(|it| Some((it.path.as_deref()?, it.new.as_str())))
        .collect();
    replace::all(&files).map_err(|(path, error)| {
        let update = changed.iter().find(|it| it.path.as_deref() == Some(path));
        let name = update.map_or(path.to_string_lossy(), |it| it.name.as_str().into());
        Diagnostic::new(Code::Io, format!("cannot write `{name}`: {error}"))
    })
}

impl Update {
    fn open(path: &Path, format: Format, run: &Run, force: bool) -> Result<Self, Diagnostic> {
        if path == Path::new(STANDARD_OUTPUT) {
            return Ok(Self {
                name: "standard output".into(),
                ..Self::default()
            });
        }
        let name = paths::display(path, &run.root);
        let unreadable =
            |error| Diagnostic::new(Code::Io, format!("cannot read `{name}`: {error}"));
        let path = replace::resolve(path).map_err(unreadable)?;
        let text = match replace::read(&path)
            .map_err(unreadable)?
            .map(String::from_utf8)
        {
            Some(Err(_)) if !force => {
                let error =
                    Diagnostic::new(Code::ForeignFile, format!("`{name}` is not UTF-8 text"));
                return Err(error.help("choose another output, or replace it with `--force`"));
            }
            text => text.and_then(Result::ok),
        };
        let is_same = |other: &&PathBuf| replace::resolve(other).is_ok_and(|other| other == path);
        Ok(Self {
            claims: run.claimed.iter().filter(is_same).count(),
            in_place: text
                .as_ref()
                .is_some_and(|text| output::is_edited_in_place(text, format)),
            old: text.map(|text| {
                Arc::new(File {
                    path: path.clone(),
                    name: name.clone(),
                    text,
                })
            }),
            path: Some(path),
            name,
            ..Self::default()
        })
    }

    /// Refuses to write a file anew for only some of the identities whose roles it holds.
    fn left_out(&self) -> Option<Diagnostic> {
        (!self.in_place && self.writers < self.claims).then(|| {
            let message = format!(
                "`{}` also holds the roles of identities that are not selected",
                self.name
            );
            Diagnostic::new(Code::BadSetting, message)
                .help("select them all, or give each its own `output`")
        })
    }

    fn destination(&self) -> Destination {
        let existing = match &self.old {
            Some(old) if self.in_place && !self.new.is_empty() => Some(Arc::new(File {
                path: old.path.clone(),
                name: old.name.clone(),
                text: self.new.clone(),
            })),
            old => old.clone(),
        };
        Destination {
            name: self.name.clone(),
            existing,
            shared: self.writers.max(self.claims) > 1,
        }
    }

    fn add(&mut self, text: &str, format: Format) {
        if self.in_place {
            self.new.clear();
        } else if format == Format::Olm && !self.new.is_empty() {
            // Unlike manifests, these are bare keys, which would collide in one document.
            self.new += "---\n";
        }
        self.new += text;
    }

    /// Whether the file must be written. Line endings do not count, since git may convert them.
    pub fn changes(&self) -> bool {
        self.old
            .as_ref()
            .is_none_or(|old| unix_lines(&old.text) != unix_lines(&self.new))
    }

    fn stale(&self) -> Diagnostic {
        let Some(file) = &self.old else {
            return Diagnostic::new(Code::StaleFile, format!("`{}` does not exist", self.name))
                .verbatim(self.diff(""));
        };
        let same = file.text.split_inclusive('\n').zip(self.new.lines());
        let same = same.take_while(|(old, new)| old.trim_end_matches(['\r', '\n']) == *new);
        let start = same.map(|(old, _)| old.len()).sum();
        let length = file.text[start..].lines().next().map_or(0, str::len);
        Diagnostic::new(Code::StaleFile, format!("`{}` is out of date", self.name))
            .at(Location {
                file: file.clone(),
                range: start..start + length,
            })
            .label("the first difference")
            .verbatim(self.diff(&file.text))
    }

    fn diff(&self, old: &str) -> String {
        let (old, new) = (unix_lines(old), unix_lines(&self.new));
        let diff = TextDiff::configure()
            .timeout(Duration::from_secs(2))
            .diff_lines(&old, &new);
        let (before, after) = (format!("a/{}", self.name), format!("b/{}", self.name));
        diff.unified_diff().header(&before, &after).to_string()
    }
}

fn unix_lines(text: &str) -> String {
    text.replace("\r\n", "\n")
}
