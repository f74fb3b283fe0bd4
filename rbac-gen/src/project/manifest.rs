//! What a package's manifest says about its library and the names of its dependencies.

use semver::{Version, VersionReq};
use serde::{Deserialize, de::DeserializeOwned};
use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

#[derive(Deserialize)]
pub(super) struct Manifest {
    package: Option<Package>,
    lib: Option<Library>,
    workspace: Option<Dependencies>,
    #[serde(default)]
    dependencies: BTreeMap<String, Entry>,
    #[serde(default)]
    target: BTreeMap<String, Dependencies>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    /// A string, or a table when it is inherited.
    version: Option<toml::Value>,
    /// The folder of its workspace, when that is not a parent.
    workspace: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Library {
    path: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Dependencies {
    #[serde(default)]
    dependencies: BTreeMap<String, Entry>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Entry {
    Version(String),
    Table {
        version: Option<String>,
        package: Option<String>,
        path: Option<PathBuf>,
        git: Option<String>,
        #[serde(default)]
        workspace: bool,
    },
}

/// A normal dependency, as its dependent declares it.
pub(super) struct Dependency {
    /// The name that the source uses, if `package = ..` gives it one.
    pub rename: Option<String>,
    pub package: String,
    pub version: Option<VersionReq>,
    pub path: Option<PathBuf>,
    pub is_git: bool,
}

impl Manifest {
    pub fn read(directory: &Path) -> Result<Self, String> {
        read_toml(&directory.join("Cargo.toml"))
    }

    /// Whether it may describe this package. An inherited version may be any.
    pub fn describes(&self, name: &str, version: &Version) -> bool {
        self.package.as_ref().is_some_and(|package| {
            let own = package.version.as_ref().and_then(toml::Value::as_str);
            package.name == name && own.is_none_or(|own| own == version.to_string())
        })
    }

    /// The library's root, relative to the manifest.
    pub fn library(&self) -> &Path {
        let path = self.lib.as_ref().and_then(|lib| lib.path.as_deref());
        path.unwrap_or(Path::new("src/lib.rs"))
    }

    /// Its dependencies for every platform, enabled or not. `directory` is the manifest's.
    pub fn dependencies(&self, directory: &Path) -> Vec<Dependency> {
        let platforms = self.target.values().flat_map(|it| &it.dependencies);
        let (inherited, own): (Vec<_>, Vec<_>) = (self.dependencies.iter().chain(platforms))
            .partition(|(_, entry)| {
                matches!(
                    entry,
                    Entry::Table {
                        workspace: true,
                        ..
                    }
                )
            });
        let mut found: Vec<_> = own
            .iter()
            .map(|(key, entry)| entry.read(key, directory))
            .collect();
        if !inherited.is_empty()
            && let Some((root, shared)) = self.workspace(directory)
        {
            let inherit = |key: &String| Some(shared.dependencies.get(key)?.read(key, &root));
            found.extend(inherited.iter().filter_map(|(key, _)| inherit(key)));
        }
        found
    }

    fn workspace(&self, directory: &Path) -> Option<(PathBuf, Dependencies)> {
        let named = self.package.as_ref().and_then(|it| it.workspace.as_ref());
        let start = named.map_or(directory.to_owned(), |path| directory.join(path));
        start
            .ancestors()
            .find_map(|root| Some((root.to_owned(), Self::read(root).ok()?.workspace?)))
    }
}

impl Entry {
    fn read(&self, key: &str, directory: &Path) -> Dependency {
        let (version, package, path, is_git) = match self {
            Self::Version(version) => (Some(version), None, None, false),
            Self::Table {
                version,
                package,
                path,
                git,
                ..
            } => (
                version.as_ref(),
                package.as_deref(),
                path.as_ref(),
                git.is_some(),
            ),
        };
        Dependency {
            rename: package.map(|_| key.replace('-', "_")),
            package: package.unwrap_or(key).to_owned(),
            version: version.and_then(|version| version.parse().ok()),
            path: path.map(|path| directory.join(path)),
            is_git,
        }
    }
}

pub(super) fn read_toml<T: DeserializeOwned>(path: &Path) -> Result<T, String> {
    let failed = |why: &dyn std::fmt::Display| format!("cannot read `{}`: {why}", path.display());
    let text = fs::read_to_string(path).map_err(|error| failed(&error))?;
    toml::from_str(&text).map_err(|error| failed(&error.message()))
}
