//! An operator to measure on.

use crate::shell::{Run, cargo};
use anyhow::{Context, Result, bail};
use serde::Deserialize;
use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

pub struct Subject {
    pub name: String,
    pub directory: PathBuf,
    pub package: String,
    pub binary: String,
    /// The root of the package's library, where an operator's code usually is, or else the binary's.
    pub root: PathBuf,
    /// The Rust files under the roots of the binary and of the workspace's libraries that it uses.
    pub files: BTreeSet<PathBuf>,
    pub lines: usize,
}

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    targets: Vec<Target>,
    dependencies: Vec<Dependency>,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
    src_path: PathBuf,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
    /// `None` for a normal dependency.
    kind: Option<String>,
}

impl Subject {
    /// Reads `PATH` or `PATH#BINARY`.
    pub fn load(argument: &str) -> Result<Self> {
        let (path, wanted) = argument.rsplit_once('#').unwrap_or((argument, ""));
        let directory = fs::canonicalize(path).with_context(|| format!("cannot open {path}"))?;
        let metadata = cargo(&directory)
            .args(["metadata", "--no-deps", "--format-version=1"])
            .read()?;
        let Metadata { packages } = serde_json::from_str(&metadata)?;

        let binaries = || {
            packages
                .iter()
                .flat_map(|package| package.targets("bin").map(move |it| (package, it)))
        };
        let matching: Vec<_> = binaries()
            .filter(|(_, it)| wanted.is_empty() || it.name == wanted)
            .collect();
        let [(package, binary)] = matching[..] else {
            let names: Vec<_> = binaries().map(|(_, it)| it.name.as_str()).collect();
            bail!("write {path}#BINARY, with one of: {}", names.join(", "));
        };

        let libraries = package
            .with_dependencies(&packages)
            .into_iter()
            .flat_map(|it| it.targets("lib"));
        let roots: Vec<_> = libraries.chain([binary]).map(|it| &it.src_path).collect();
        let mut files = BTreeSet::new();
        for folder in roots.iter().filter_map(|root| root.parent()) {
            rust_files(folder, &mut files)?;
        }
        let lines = files
            .iter()
            .map(|file| Ok(fs::read_to_string(file)?.lines().count()));
        Ok(Self {
            name: format!(
                "{} ({})",
                directory.file_name().unwrap_or_default().display(),
                binary.name
            ),
            package: package.name.clone(),
            binary: binary.name.clone(),
            root: package
                .targets("lib")
                .next()
                .unwrap_or(binary)
                .src_path
                .clone(),
            lines: lines.sum::<Result<_>>()?,
            directory,
            files,
        })
    }
}

impl Package {
    fn targets(&self, kind: &str) -> impl Iterator<Item = &Target> {
        self.targets
            .iter()
            .filter(move |target| target.kind.iter().any(|it| it == kind))
    }

    /// Itself, and the members that it depends on at any depth.
    fn with_dependencies<'a>(&'a self, members: &'a [Package]) -> Vec<&'a Package> {
        let normal = self
            .dependencies
            .iter()
            .filter(|it| it.kind.is_none() && it.name != self.name);
        let direct = normal.filter_map(|it| members.iter().find(|member| member.name == it.name));
        direct
            .flat_map(|it| it.with_dependencies(members))
            .chain([self])
            .collect()
    }
}

fn rust_files(folder: &Path, files: &mut BTreeSet<PathBuf>) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() && !path.ends_with("target") {
            rust_files(&path, files)?;
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.insert(path);
        }
    }
    Ok(())
}
