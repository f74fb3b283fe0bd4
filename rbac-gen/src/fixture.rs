//! Runs the pipeline on a few lines of source, without cargo.

use crate::{
    diagnostic::{Code, Diagnostic},
    pipeline::{self, Analysis},
    project::{Build, Crate, CrateSource, Identity},
    source::{STACK_BYTES, Sources},
    trace,
};
use std::{collections::BTreeSet, fs, path::Path, thread};

/// Imports that most fixtures need. It is one line, which [`Fixture::with_prelude`] appends.
const PRELUDE: &str = "use k8s_openapi::api::{apps::v1::*, batch::v1::*, core::v1::*, rbac::v1::*}; \
    use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference; \
    use kube::{Api, Client, CustomResource, Resource, ResourceExt, Result, api::*, runtime::{Controller, watcher}}; \
    use serde_json::json; use std::{collections::*, sync::Arc};";

const EXTERNAL: &[&str] = &[
    "kube",
    "k8s-openapi",
    "anyhow",
    "async-trait",
    "foreign",
    "futures",
    "json-patch",
    "rbac-derive",
    "schemars",
    "serde",
    "serde_json",
    "tokio",
    "tracing",
];

/// A binary called `operator`.
///
/// A line `//- src/other.rs` starts another file. Files under `library/` make a crate of the user's
/// with that name, and those under `dependency/` a third party's. `foreign` is a crate without kube.
pub(crate) struct Fixture {
    source: String,
    pub identity: Identity,
    pub kube: (u64, u64, u64),
    pub features: Vec<&'static str>,
}

pub(crate) struct Outcome {
    pub analysis: Analysis,
    /// In the spelling of the command line, whatever role they are in.
    pub permissions: BTreeSet<String>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Fixture {
    pub fn new(source: &str) -> Self {
        let identity = Identity {
            name: "operator".to_owned(),
            ..Identity::default()
        };
        Self {
            source: source.to_owned(),
            identity,
            kube: (5, 3, 0),
            features: Vec::new(),
        }
    }

    /// The same, with common imports at the end of each file.
    pub fn with_prelude(source: &str) -> Self {
        Self::new(&format!(
            "{}\n{PRELUDE}",
            source.replace("\n//- ", &format!("\n{PRELUDE}\n//- "))
        ))
    }

    pub fn run(&self) -> Outcome {
        let folder = tempfile::tempdir().unwrap();
        for part in format!("src/main.rs\n{}", self.source).split("\n//- ") {
            let (path, text) = part.split_once('\n').unwrap_or((part, ""));
            let path = folder.path().join(path.trim());
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        let analysis = thread::scope(|scope| {
            let worker = thread::Builder::new().stack_size(STACK_BYTES);
            worker
                .spawn_scoped(scope, || self.analyse(folder.path()))
                .unwrap()
                .join()
                .unwrap()
        });
        let needs = analysis.roles.iter().flat_map(|role| &role.needs);
        Outcome {
            permissions: needs.map(|need| need.permission.to_string()).collect(),
            diagnostics: analysis.diagnostics.clone(),
            analysis,
        }
    }

    fn analyse(&self, folder: &Path) -> Analysis {
        let (identity, builds) = (self.identity.clone(), vec![self.build(folder)]);
        let traced = trace::trace(
            &mut Sources::new(folder),
            &builds,
            &trace::Options {
                identity: &identity,
                excused: false,
            },
        );
        let trace = traced.unwrap_or_else(|failure| trace::Trace {
            diagnostics: vec![failure],
            ..Default::default()
        });
        pipeline::place(identity, builds, trace)
    }

    fn build(&self, folder: &Path) -> Build {
        let own = [
            ("operator", "src/main.rs"),
            ("library", "library/lib.rs"),
            ("dependency", "dependency/lib.rs"),
        ];
        let own: Vec<_> = own
            .into_iter()
            .filter(|(_, root)| folder.join(root).exists())
            .collect();
        let packages: Vec<_> = own
            .iter()
            .map(|(package, _)| *package)
            .chain(EXTERNAL.iter().copied())
            .collect();
        let describe = |(id, package): (usize, &&str)| {
            let features = if *package == "kube" {
                &["unstable-client"][..]
            } else {
                &self.features
            };
            let krate = Crate {
                package: (*package).to_owned(),
                version: self.kube,
                features: features
                    .iter()
                    .map(|feature| (*feature).to_owned())
                    .collect(),
                local: matches!(*package, "operator" | "library"),
                uses_kube: id < own.len() || *package == "kube",
            };
            let dependencies = packages
                .iter()
                .enumerate()
                .skip(id + 1)
                .map(|(id, name)| (name.replace('-', "_"), id))
                .collect();
            let source = own.get(id).map(|(name, root)| CrateSource {
                name: (*name).to_owned(),
                root: folder.join(root),
                manifest_dir: folder.to_owned(),
                dependencies,
            });
            (krate, source)
        };
        Build::from_parts(
            "operator",
            packages.iter().enumerate().map(describe).collect(),
        )
    }
}

impl Outcome {
    /// Each diagnostic as `code:line`, sorted.
    pub fn findings(&self) -> Vec<String> {
        let line = |diagnostic: &Diagnostic| {
            diagnostic
                .location
                .as_ref()
                .map_or(0, |location| location.line())
        };
        let findings: BTreeSet<(Code, usize)> = self
            .diagnostics
            .iter()
            .map(|it| (it.code, line(it)))
            .collect();
        findings
            .into_iter()
            .map(|(code, line)| format!("{}:{line}", code.name()))
            .collect()
    }

    /// Asserts the permissions, given with commas between them, and that nothing is an error.
    #[track_caller]
    pub fn grants(&self, expected: &str) {
        let errors: Vec<_> = self.diagnostics.iter().filter(|it| it.is_error()).collect();
        assert!(errors.is_empty(), "{errors:#?}");
        let expected: BTreeSet<_> = expected
            .split(',')
            .map(str::trim)
            .filter(|it| !it.is_empty())
            .map(str::to_owned)
            .collect();
        assert_eq!(self.permissions, expected);
    }
}
