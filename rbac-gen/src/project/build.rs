//! The crates that make up one binary.

use super::{
    Binary,
    cargo::Invocation,
    graph::{Graph, Origin, Package},
    locate::Locator,
    manifest::{Dependency, Manifest},
};
use crate::paths;
use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

/// An index into [`Build::crates`].
pub(crate) type CrateId = usize;

/// One binary and its normal dependencies, as a Linux release build has them.
#[derive(Clone, Debug)]
pub(crate) struct Build {
    /// The binary's name.
    pub name: String,
    /// The binary comes first. Its package's library is a crate of its own, and a dependency of it.
    pub crates: Vec<Crate>,
    /// How to make cargo build it.
    pub invocation: Invocation,
    places: Places,
}

/// Where the crates' sources are.
#[derive(Clone, Debug)]
enum Places {
    Cargo(Box<Layout>),
    #[cfg(test)]
    Known(Vec<Option<CrateSource>>),
}

/// What finding a source takes. The crates are the graph's packages in order, after the binary.
#[derive(Clone, Debug)]
struct Layout {
    graph: Graph,
    locator: Locator,
    /// The root file of the first crate.
    main: PathBuf,
    /// The crate of the first package's library: 1 beside a binary, and 0 otherwise.
    offset: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Crate {
    /// The package's name, such as `kube-runtime`.
    pub package: String,
    /// Major, minor and patch.
    pub version: (u64, u64, u64),
    pub features: BTreeSet<String>,
    /// Whether it is the user's own: a workspace member or a path dependency.
    pub local: bool,
    /// Whether it depends on kube or k8s-openapi, at any depth. False for procedural macros.
    pub uses_kube: bool,
}

/// Where a crate's source is, and what its paths can name.
#[derive(Clone, Debug)]
pub(crate) struct CrateSource {
    /// The target's name with underscores, as symbols have it.
    pub name: String,
    /// `lib.rs`, `main.rs` or the like.
    pub root: PathBuf,
    pub manifest_dir: PathBuf,
    /// Direct dependencies by the name that the source uses, renames and `[lib] name` applied.
    pub dependencies: BTreeMap<String, CrateId>,
}

impl Build {
    pub(super) fn new(binary: &Binary, graph: Graph) -> Self {
        let describe = |(package, uses_kube): (&Package, bool)| Crate {
            package: package.name.clone(),
            version: (
                package.version.major,
                package.version.minor,
                package.version.patch,
            ),
            features: package.features.clone(),
            local: matches!(package.origin, Origin::Path(_)),
            uses_kube,
        };
        let mut crates: Vec<_> = graph
            .packages
            .iter()
            .zip(graph.uses_kube())
            .map(describe)
            .collect();
        let offset = usize::from(binary.library.is_some());
        if offset == 1 {
            crates.insert(0, crates[0].clone());
        }
        let layout = Layout {
            graph,
            locator: Locator::default(),
            main: binary.root.clone(),
            offset,
        };
        Self {
            name: binary.name.clone(),
            crates,
            invocation: binary.invocation.clone(),
            places: Places::Cargo(Box::new(layout)),
        }
    }

    /// A build whose sources are known already, without cargo.
    #[cfg(test)]
    pub fn from_parts(name: &str, crates: Vec<(Crate, Option<CrateSource>)>) -> Self {
        let (crates, sources) = crates.into_iter().unzip();
        Self {
            name: name.to_owned(),
            crates,
            invocation: Invocation::default(),
            places: Places::Known(sources),
        }
    }

    /// Finds a crate's source. It is asked only for the few crates that the tracer reads.
    pub fn source(&self, id: CrateId) -> Result<CrateSource, String> {
        match &self.places {
            Places::Cargo(layout) => layout.source(id, self),
            #[cfg(test)]
            Places::Known(sources) => {
                let missing = || format!("`{}` has no source", self.crates[id].package);
                sources[id].clone().ok_or_else(missing)
            }
        }
    }

    /// The manifests of the user's own crates.
    pub fn manifests(&self) -> Vec<PathBuf> {
        let manifest = |package: &Package| match &package.origin {
            Origin::Path(directory) => Some(directory.join("Cargo.toml")),
            _ => None,
        };
        match &self.places {
            Places::Cargo(layout) => layout.graph.packages.iter().filter_map(manifest).collect(),
            #[cfg(test)]
            Places::Known(_) => Vec::new(),
        }
    }
}

impl Layout {
    fn source(&self, id: CrateId, build: &Build) -> Result<CrateSource, String> {
        let package = &self.graph.packages[id.saturating_sub(self.offset)];
        let manifest_dir = self.locator.find(package, &build.invocation)?;
        let manifest = Manifest::read(&manifest_dir)?;
        let mut dependencies =
            self.name_dependencies(package, &manifest.dependencies(&manifest_dir));
        let library = package.library.clone().unwrap_or_default();
        let (name, root) = match id {
            0 => {
                dependencies.extend((self.offset == 1).then_some((library, 1)));
                (build.name.replace('-', "_"), self.main.clone())
            }
            _ => (library, manifest_dir.join(manifest.library())),
        };
        Ok(CrateSource {
            name,
            root,
            manifest_dir,
            dependencies,
        })
    }

    /// Pairs what cargo resolved with what the manifest declares, which alone knows the renames.
    fn name_dependencies(
        &self,
        package: &Package,
        declared: &[Dependency],
    ) -> BTreeMap<String, CrateId> {
        let mut named = BTreeMap::new();
        for &index in &package.dependencies {
            let resolved = &self.graph.packages[index];
            let candidates = || declared.iter().filter(|it| it.package == resolved.name);
            let best = candidates().map(|it| fit(it, resolved)).max();
            let declarations = candidates().filter(|it| Some(fit(it, resolved)) == best);
            let mut names: Vec<_> = declarations.map(|it| it.rename.as_ref()).collect();
            if names.is_empty() {
                names.push(None);
            }
            let names = names
                .into_iter()
                .filter_map(|rename| rename.or(resolved.library.as_ref()));
            named.extend(names.map(|name| (name.clone(), index + self.offset)));
        }
        named
    }
}

/// How well a declaration fits a package of its name, for when there are two. The origin counts
/// for less than the version, since `[patch]` changes it.
fn fit(declared: &Dependency, resolved: &Package) -> (bool, bool) {
    let version = declared
        .version
        .as_ref()
        .is_none_or(|it| it.matches(&resolved.version));
    let origin = match &resolved.origin {
        Origin::Path(directory) => declared
            .path
            .as_ref()
            .is_some_and(|it| paths::are_same(it, directory)),
        Origin::Git(_) => declared.is_git,
        Origin::CratesIo | Origin::OtherRegistry => declared.path.is_none() && !declared.is_git,
    };
    (version, origin)
}
