//! Follows the program from its entry points to the requests that it can send.
//!
//! `types` infers each function once, `reach` finds the instances that can run, `values` carries
//! namespaces, kinds and owners through them, and `net` reports whatever they let slip.

mod merge;
mod net;
mod reach;
mod request;
#[cfg(test)]
mod tests;
mod types;
mod values;

use crate::{
    diagnostic::{Code, Diagnostic},
    project::{Build, Identity},
    source::{Assumed, FunctionId, Program, Sources},
};
use reach::Reached;
pub(crate) use request::*;
use std::collections::BTreeSet;
use types::Types;

/// What to trace besides the build itself.
pub(crate) struct Options<'a> {
    /// Its `entries`, `markers` and `resources` are used.
    pub identity: &'a Identity,
    /// Whether to fill [`Trace::excused`], which costs a second pass.
    pub excused: bool,
}

/// Every combination of this many unknown `cfg` options is traced.
const MAX_UNKNOWN_OPTIONS: usize = 6;

/// Traces the binaries of one identity.
pub(crate) fn trace(
    sources: &mut Sources,
    builds: &[Build],
    options: &Options,
) -> Result<Trace, Diagnostic> {
    let mut whole = Trace::default();
    let mut found = BTreeSet::new();
    for build in builds {
        // A `cfg` that cannot be known is taken as both true and false.
        let (mut pending, mut tried) = (vec![BTreeSet::new()], BTreeSet::new());
        let mut unknown = BTreeSet::new();
        while let Some(set) = pending.pop() {
            if !tried.insert(set.clone()) {
                continue;
            }
            let mut types = Types::new(
                Program::load(sources, build, Assumed::setting(set.clone())),
                options.identity.resources.clone(),
            );
            whole.merge(configuration(&mut types, options, &mut found)?);
            let met = types.program.assumed.met;
            unknown.extend(met.iter().cloned());
            if unknown.len() <= MAX_UNKNOWN_OPTIONS || set.is_empty() {
                pending.extend(met.into_iter().map(|option| &set | &[option].into()));
            }
        }
        if unknown.len() > MAX_UNKNOWN_OPTIONS {
            let problem = Diagnostic::new(
                Code::Limit,
                format!(
                    "`{}` depends on more than {MAX_UNKNOWN_OPTIONS} `cfg` options that cannot be known",
                    build.name
                ),
            );
            whole.diagnostics.push(problem.note(format!(
                "each was tried alone, but not in combination: {}",
                Vec::from_iter(unknown).join(", ")
            )));
        }
    }
    match options
        .identity
        .entries
        .iter()
        .find(|entry| !found.contains(*entry))
    {
        Some(entry) => Err(Diagnostic::new(
            Code::UnknownEntry,
            format!("there is no function `{entry}` to start from"),
        )
        .help("give its path, such as `run` or `my_library::controller::run`")),
        None => Ok(whole.finished(options.identity)),
    }
}

/// Traces one binary under one set of `cfg` options, noting which entry points it has.
fn configuration(
    types: &mut Types,
    options: &Options,
    found: &mut BTreeSet<String>,
) -> Result<Trace, Diagnostic> {
    let failure = |types: &Types| {
        types
            .program
            .diagnostics
            .iter()
            .find(|problem| problem.code.is_failure())
            .cloned()
            .map_or(Ok(()), Err)
    };
    failure(types)?;
    let main = types.program.main();
    let entries = match &options.identity.entries[..] {
        [] => vec![main.ok_or_else(|| {
            Diagnostic::new(
                Code::UnknownEntry,
                format!("`{}` has no function `main`", types.program.build.name),
            )
            .help("name a function to start from with `--entry`")
        })?],
        named => named_entries(&mut types.program, named, found)?,
    };
    let mut trace = from_entries(types, &entries, options.identity, false);
    trace.idle_markers = net::all_markers(types);
    failure(types)?;
    trace.diagnostics = std::mem::take(&mut types.program.diagnostics);
    if options.excused {
        let everything = from_entries(
            types,
            &Vec::from_iter(entries.into_iter().chain(main)),
            options.identity,
            true,
        );
        trace.types.extend(everything.types);
        trace.excused = everything.requests;
    }
    Ok(trace)
}

fn named_entries(
    program: &mut Program,
    named: &[String],
    found: &mut BTreeSet<String>,
) -> Result<Vec<FunctionId>, Diagnostic> {
    let mut entries = Vec::new();
    for path in named {
        let functions = program.entry_points(path);
        if functions.len() > 1 {
            let paths: Vec<_> = functions
                .iter()
                .map(|id| {
                    format!(
                        "`{}::{}`",
                        program[program[*id].module].path,
                        program.label(*id)
                    )
                })
                .collect();
            return Err(Diagnostic::new(
                Code::BadSetting,
                format!("the entry `{path}` is ambiguous"),
            )
            .help(format!("choose among {}", paths.join(", "))));
        }
        found.extend(functions.iter().map(|_| path.clone()));
        entries.extend(functions);
    }
    Ok(entries)
}

fn from_entries(
    types: &mut Types,
    entries: &[FunctionId],
    identity: &Identity,
    unfiltered: bool,
) -> Trace {
    let mut reached = Reached::new(unfiltered);
    entries
        .iter()
        .for_each(|entry| reached.add_root(types, *entry));
    let mut next_root = 0;
    reached.complete(types);
    while let Some(&root) = types.program.roots.get(next_root) {
        next_root += 1;
        // A generic function is compiled only if it is named, and then it has been reached.
        if !reached.is_reached(root) && types.program.signature(root).generics.is_empty() {
            reached.add_root(types, root);
            reached.complete(types);
        }
    }
    let (mut trace, evaluated) = values::interpret(types, &mut reached, identity);
    net::check(types, &reached, &evaluated, &mut trace);
    trace
}
