//! The dependency graph of one package, from `cargo tree`.
//!
//! `cargo metadata` will not do: it unifies features with dev-dependencies and sibling packages,
//! and offline it fails over a dev-dependency that was never downloaded.

use super::cargo::{self, Invocation};
use crate::diagnostic::{Code, Diagnostic};
use semver::Version;
use std::{
    collections::{BTreeSet, HashMap},
    path::{Path, PathBuf},
};

/// Operators run on Linux, so the role must not depend on the machine that writes it.
pub(super) const TARGET: &str = "x86_64-unknown-linux-gnu";

/// The packages that are linked, and the procedural macros that they name. The root comes first.
#[derive(Clone, Debug)]
pub(super) struct Graph {
    pub packages: Vec<Package>,
}

#[derive(Clone, Debug)]
pub(super) struct Package {
    pub name: String,
    pub version: Version,
    pub origin: Origin,
    /// The name of its library's crate.
    pub library: Option<String>,
    pub is_macro: bool,
    pub features: BTreeSet<String>,
    /// Indices into [`Graph::packages`].
    pub dependencies: BTreeSet<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    Path(PathBuf),
    /// With the first digits of the commit.
    Git(String),
    CratesIo,
    OtherRegistry,
}

impl Graph {
    pub fn query(invocation: &Invocation) -> Result<Self, Diagnostic> {
        let ask = |target: &str| {
            let mut command = invocation.command("tree");
            command.args(["--edges=normal", "--prefix=depth", "--target", target]);
            cargo::query(command.arg("--format=|{f}|{lib}|{p}"))
        };
        let fallback = invocation
            .cargo
            .fallback_target
            .as_deref()
            .filter(|it| *it != TARGET);
        let tree = ask(TARGET).or_else(|error| fallback.map_or(Err(error), ask))?;
        Self::parse(&tree).map_err(|line| {
            Diagnostic::new(
                Code::Cargo,
                format!("cannot read `{line}`, which `cargo tree` printed"),
            )
        })
    }

    fn parse(tree: &str) -> Result<Self, String> {
        let mut packages: Vec<Package> = Vec::new();
        let mut indices = HashMap::new();
        let mut ancestors: Vec<usize> = Vec::new();
        for line in tree.lines().filter(|line| !line.is_empty()) {
            let (depth, text) = line.split_once('|').ok_or(line)?;
            let text = text.trim_end_matches(" (*)");
            ancestors.truncate(depth.parse().map_err(|_| line)?);
            let index = *indices.entry(text).or_insert(packages.len());
            if index == packages.len() {
                packages.push(Package::parse(text).ok_or(line)?);
            }
            if let Some(&parent) = ancestors.last() {
                packages[parent].dependencies.insert(index);
            }
            ancestors.push(index);
        }
        if packages.is_empty() {
            return Err(tree.to_owned());
        }
        Ok(Self::linked(&packages))
    }

    /// Leaves out what only procedural macros depend on, which may be a second copy of a package
    /// with other features.
    fn linked(all: &[Package]) -> Self {
        let mut order = vec![0];
        let mut indices = HashMap::from([(0, 0)]);
        let mut packages = Vec::new();
        while let Some(&next) = order.get(packages.len()) {
            let mut package = all[next].clone();
            if package.is_macro && next != 0 {
                package.dependencies.clear();
            }
            let renumber = |&old: &usize| {
                *indices.entry(old).or_insert_with(|| {
                    order.push(old);
                    order.len() - 1
                })
            };
            package.dependencies = package.dependencies.iter().map(renumber).collect();
            packages.push(package);
        }
        Self { packages }
    }

    /// For each package, whether it is kube or k8s-openapi, or depends on one at any depth.
    pub fn uses_kube(&self) -> Vec<bool> {
        const KUBE: [&str; 5] = [
            "kube",
            "kube-client",
            "kube-core",
            "kube-runtime",
            "k8s-openapi",
        ];
        let mut uses: Vec<_> = self
            .packages
            .iter()
            .map(|it| KUBE.contains(&it.name.as_str()))
            .collect();
        let learns = |uses: &[bool], index: usize| {
            !uses[index] && self.packages[index].dependencies.iter().any(|&it| uses[it])
        };
        while let Some(index) = (0..uses.len()).find(|&index| learns(&uses, index)) {
            uses[index] = true;
        }
        uses
    }
}

impl Package {
    /// Reads `FEATURES|LIBRARY|NAME vVERSION [(proc-macro)] [(ORIGIN)]`.
    fn parse(text: &str) -> Option<Self> {
        let (features, rest) = text.split_once('|')?;
        let (library, rest) = rest.split_once('|')?;
        let (name, rest) = rest.split_once(" v")?;
        let (version, rest) = rest.split_once(' ').unwrap_or((rest, ""));
        let after_macro = rest.strip_prefix("(proc-macro)");
        let origin = match after_macro.unwrap_or(rest).trim_start() {
            "" => Origin::CratesIo,
            origin => Origin::parse(origin.strip_prefix('(')?.strip_suffix(')')?),
        };
        Some(Self {
            name: name.to_owned(),
            version: version.parse().ok()?,
            origin,
            library: (!library.is_empty()).then(|| library.replace('-', "_")),
            is_macro: after_macro.is_some(),
            features: features.split_terminator(',').map(String::from).collect(),
            dependencies: BTreeSet::new(),
        })
    }
}

impl Origin {
    fn parse(text: &str) -> Self {
        match text.rsplit_once('#') {
            _ if Path::new(text).is_absolute() => Self::Path(text.into()),
            Some((_, commit)) => Self::Git(commit.to_owned()),
            None => Self::OtherRegistry,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TREE: &str = "\
0|default||operator v0.1.0 (/work (old)/a|b#c)
1||derive|derive v1.0.0 (proc-macro) (https://example.com/derive?branch=main#0123abcd)
2|host|kube_core|kube-core v5.3.0
1|a,b|lease|lease-manager v0.2.0-rc.1+build (registry `corp`)
2||kube_core|kube-core v5.3.0
1||kube_core|kube-core v5.3.0 (*)
1||log|log v0.4.0
";

    #[test]
    #[cfg(unix)]
    fn reads_every_origin() {
        let graph = Graph::parse(TREE).unwrap();
        let origins: Vec<_> = graph.packages.into_iter().map(|it| it.origin).collect();
        let expected = [
            Origin::Path("/work (old)/a|b#c".into()),
            Origin::Git("0123abcd".into()),
            Origin::OtherRegistry,
            Origin::CratesIo,
            Origin::CratesIo,
        ];
        assert_eq!(origins, expected);
    }

    #[test]
    fn a_macro_brings_nothing_into_the_binary() {
        let graph = Graph::parse(TREE).unwrap();
        assert!(
            graph
                .packages
                .iter()
                .all(|it| !it.features.contains("host"))
        );
        assert_eq!(graph.uses_kube(), [true, false, true, true, false]);
    }
}
