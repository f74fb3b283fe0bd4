//! The crates that make up one binary.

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
    /// Finds a crate's source. It is asked only for the few crates that the tracer reads.
    pub fn source(&self, _id: CrateId) -> Result<CrateSource, String> {
        todo!()
    }

    /// A build whose sources are known already, without cargo.
    #[cfg(test)]
    pub fn from_parts(_name: &str, _crates: Vec<(Crate, Option<CrateSource>)>) -> Self {
        todo!()
    }
}
