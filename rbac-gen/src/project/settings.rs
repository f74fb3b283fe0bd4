//! Reads `[package.metadata.rbac]` and `[workspace.metadata.rbac]`.

use super::{Format, Identity, OwnerReferences, Scope};
use crate::{
    diagnostic::{Code, Diagnostic, Level},
    location::{File, Location},
    paths,
    trace::Kind,
};
use std::{
    collections::BTreeMap,
    fs,
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
};
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

const KEYS: [&str; 20] = [
    "name",
    "bin",
    "entry",
    "features",
    "no-default-features",
    "format",
    "output",
    "header-file",
    "labels",
    "annotations",
    "service-account",
    "namespace",
    "scope",
    "owner-references",
    "finalizer-access",
    "markers",
    "never",
    "resources",
    "lints",
    "identities",
];

/// The keys of one table, over those that it inherits.
#[derive(Clone, Debug, Default)]
pub(super) struct Settings {
    /// Its name is empty until a setting, a flag or the binary gives one.
    pub identity: Identity,
    pub bins: Vec<Name>,
    pub features: Vec<Name>,
    pub no_default_features: bool,
    pub header_file: Option<PathBuf>,
}

/// A name that is checked later, with its place if a setting gave it.
#[derive(Clone, Debug)]
pub(super) struct Name {
    pub text: String,
    pub location: Option<Location>,
}

impl From<&str> for Name {
    fn from(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            location: None,
        }
    }
}

/// An `rbac` table.
#[derive(Clone, Debug, Default)]
pub(super) struct Table {
    pub base: Settings,
    pub identities: Vec<Settings>,
}

/// Reads `[SECTION.metadata.rbac]`, if the manifest has it, and reports every mistake there.
pub(super) fn read(
    manifest: &Path,
    workspace: &Path,
    section: &str,
    inherited: &Settings,
) -> Result<Option<Table>, Vec<Diagnostic>> {
    let name = paths::display(manifest, workspace);
    let text = fs::read_to_string(manifest)
        .map_err(|error| Diagnostic::new(Code::Io, format!("cannot read `{name}`: {error}")))?;
    parse(
        &Arc::new(File {
            path: manifest.to_owned(),
            name,
            text,
        }),
        section,
        inherited,
    )
}

fn parse(
    file: &Arc<File>,
    section: &str,
    inherited: &Settings,
) -> Result<Option<Table>, Vec<Diagnostic>> {
    let mut reader = Reader {
        file,
        errors: Vec::new(),
    };
    let document = DeValue::Table(match DeTable::parse(&file.text) {
        Ok(document) => document.into_inner(),
        Err(error) => {
            return Err(reader
                .error(error.span().unwrap_or_default(), error.message())
                .into());
        }
    });
    let metadata = document
        .get(section)
        .and_then(|it| it.get_ref().get("metadata"));
    let Some(rbac) = metadata.and_then(|it| it.get_ref().get("rbac")) else {
        return Ok(None);
    };
    let base = reader.settings(rbac, inherited);
    let identities = rbac
        .get_ref()
        .get("identities")
        .map(|list| reader.identities(list, &base));
    let table = Table {
        base,
        identities: identities.unwrap_or_default(),
    };
    if reader.errors.is_empty() {
        Ok(Some(table))
    } else {
        Err(reader.errors)
    }
}

type Value<'a> = Spanned<DeValue<'a>>;
/// A key, its place and its value.
type Entry<'a> = (&'a str, Range<usize>, &'a Value<'a>);

struct Reader<'a> {
    file: &'a Arc<File>,
    errors: Vec<Diagnostic>,
}

impl Reader<'_> {
    fn identities(&mut self, list: &Value, base: &Settings) -> Vec<Settings> {
        let Some(tables) = list.get_ref().as_array() else {
            let help = "give each one a header with double brackets: `[[package.metadata.rbac.identities]]`";
            self.errors
                .push(self.mistyped(list, "a list of tables").help(help));
            return Vec::new();
        };
        let nested = tables
            .iter()
            .filter_map(|table| table.get_ref().get("identities"));
        for nested in nested {
            self.errors
                .push(self.error(nested.span(), "an identity cannot hold `identities`"));
        }
        tables
            .iter()
            .map(|table| self.settings(table, base))
            .collect()
    }

    fn settings(&mut self, table: &Value, inherited: &Settings) -> Settings {
        let mut settings = inherited.clone();
        match entries(table) {
            Some(entries) => {
                for entry in entries {
                    let outcome = self.set(&mut settings, entry);
                    self.errors.extend(outcome.err());
                }
            }
            None => self.errors.push(self.mistyped(table, "a table")),
        }
        settings
    }

    /// A key replaces the inherited value, except that tables are merged entry by entry.
    fn set(&self, settings: &mut Settings, (key, place, value): Entry) -> Result<(), Diagnostic> {
        let identity = &mut settings.identity;
        match key {
            "name" => identity.name = self.name(value)?,
            "bin" => settings.bins = self.list(value, Self::located)?,
            "entry" => identity.entries = self.list(value, Self::name)?,
            "features" => settings.features = self.list(value, Self::located)?,
            "no-default-features" => settings.no_default_features = self.boolean(value)?,
            "format" => {
                let formats = [
                    ("yaml", Format::Yaml),
                    ("helm", Format::Helm),
                    ("olm", Format::Olm),
                    ("json", Format::Json),
                ];
                identity.format = self.choice(value, &formats)?;
            }
            "output" => identity.outputs = self.list(value, Self::path)?,
            "header-file" => {
                let path = self.path(value)?;
                identity.header = Some(self.text_of(&path, value)?);
                settings.header_file = Some(path);
            }
            "labels" => identity.labels.extend(self.strings(value)?),
            "annotations" => identity.annotations.extend(self.strings(value)?),
            "service-account" => identity.service_account = Some(self.name(value)?),
            "namespace" => identity.namespace = Some(self.name(value)?),
            "scope" => {
                identity.scope = self.choice(
                    value,
                    &[
                        ("cluster", Scope::Cluster),
                        ("namespaced", Scope::Namespaced),
                    ],
                )?
            }
            "owner-references" => {
                use OwnerReferences::{Exact, Full, Off};
                identity.owner_references =
                    self.choice(value, &[("full", Full), ("exact", Exact), ("off", Off)])?;
            }
            "finalizer-access" => {
                identity.cluster_finalizers = self.choice(value, &[("cluster", true)])?
            }
            "markers" => {
                identity.markers =
                    self.list(value, |this, it| Ok((this.string(it)?, this.at(it.span()))))?
            }
            "resources" => {
                for (suffix, place, value) in self.table(value)? {
                    identity
                        .resources
                        .retain(|(inherited, ..)| inherited != suffix);
                    identity
                        .resources
                        .push((suffix.to_owned(), self.kind(value)?, self.at(place)));
                }
            }
            "lints" => {
                let levels = [
                    ("allow", None),
                    ("warn", Some(Level::Warning)),
                    ("deny", Some(Level::Error)),
                ];
                for (name, place, value) in self.table(value)? {
                    identity
                        .lints
                        .insert(self.lint(name, place)?, self.choice(value, &levels)?);
                }
            }
            "identities" => {}
            _ => {
                return Err(self
                    .error(place, format!("unknown setting `{key}`"))
                    .suggest(key, KEYS));
            }
        }
        Ok(())
    }

    fn kind(&self, table: &Value) -> Result<Kind, Diagnostic> {
        const EXAMPLE: &str =
            "write it as `{ resource = \"zones.example.com\", namespaced = true }`";
        let (mut resource, mut namespaced) = (None::<rbac_syntax::Resource>, None);
        for (key, place, value) in self.table(table).map_err(|error| error.help(EXAMPLE))? {
            match key {
                "resource" => resource = Some(self.parsed(value)?),
                "namespaced" => namespaced = Some(self.boolean(value)?),
                _ => {
                    return Err(self
                        .error(place, format!("unknown key `{key}`"))
                        .suggest(key, ["resource", "namespaced"]));
                }
            }
        }
        match resource {
            Some(resource) if resource.subresource.is_none() => Ok(Kind {
                resource,
                namespaced,
            }),
            Some(_) => Err(self
                .error(
                    table.span(),
                    "a type stands for a resource, not a subresource",
                )
                .help(EXAMPLE)),
            None => Err(self
                .error(table.span(), "`resource` is missing")
                .help(EXAMPLE)),
        }
    }

    fn lint(&self, name: &str, place: Range<usize>) -> Result<Code, Diagnostic> {
        let lints = Code::ALL
            .iter()
            .filter(|code| code.level() == Level::Warning);
        match Code::ALL.iter().find(|code| code.name() == name) {
            Some(&code) if code.level() == Level::Warning => Ok(code),
            Some(_) => Err(self
                .error(
                    place,
                    format!("`{name}` is an error, and `lints` changes only warnings"),
                )
                .help(format!("`rbac-gen explain {name}` says how to settle it"))),
            None => Err(self
                .error(place, format!("unknown lint `{name}`"))
                .suggest(name, lints.map(|code| code.name()))),
        }
    }

    fn choice<T: Copy>(&self, value: &Value, choices: &[(&str, T)]) -> Result<T, Diagnostic> {
        let names = || choices.iter().map(|(name, _)| *name);
        let text = self
            .string(value)
            .map_err(|error| error.suggest("", names()))?;
        let found = choices.iter().find(|(name, _)| *name == text);
        let unknown = || {
            self.error(value.span(), format!("unknown value `{text}`"))
                .suggest(&text, names())
        };
        found.map(|(_, choice)| *choice).ok_or_else(unknown)
    }

    /// One item, or a list of them.
    fn list<T>(
        &self,
        value: &Value,
        item: impl Fn(&Self, &Value) -> Result<T, Diagnostic>,
    ) -> Result<Vec<T>, Diagnostic> {
        match value.get_ref().as_array() {
            Some(items) => items.iter().map(|it| item(self, it)).collect(),
            None => Ok(vec![item(self, value)?]),
        }
    }

    fn strings(&self, table: &Value) -> Result<BTreeMap<String, String>, Diagnostic> {
        let entry = |(key, _, value): Entry| match self.string(value) {
            Ok(text) => Ok((key.to_owned(), text)),
            Err(error) if value.get_ref().is_table() => {
                Err(error.help("put a key with dots in quotes"))
            }
            Err(error) => Err(error.help("put the value in quotes")),
        };
        self.table(table)?.into_iter().map(entry).collect()
    }

    fn table<'v>(&self, value: &'v Value) -> Result<Vec<Entry<'v>>, Diagnostic> {
        entries(value).ok_or_else(|| self.mistyped(value, "a table"))
    }

    fn text_of(&self, path: &Path, value: &Value) -> Result<String, Diagnostic> {
        let text = fs::read_to_string(path).map_err(|error| {
            self.error(
                value.span(),
                format!("cannot read `{}`: {error}", path.display()),
            )
        })?;
        Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
    }

    fn path(&self, value: &Value) -> Result<PathBuf, Diagnostic> {
        Ok(match self.name(value)?.as_str() {
            paths::STANDARD_OUTPUT => paths::STANDARD_OUTPUT.into(),
            // One manifest serves every platform, so both separators work everywhere.
            path => self.file.path.with_file_name(path.replace('\\', "/")),
        })
    }

    fn parsed<T: std::str::FromStr<Err = String>>(&self, value: &Value) -> Result<T, Diagnostic> {
        self.string(value)?
            .parse()
            .map_err(|why: String| self.error(value.span(), why))
    }

    fn located(&self, value: &Value) -> Result<Name, Diagnostic> {
        Ok(Name {
            text: self.name(value)?,
            location: Some(self.at(value.span())),
        })
    }

    fn name(&self, value: &Value) -> Result<String, Diagnostic> {
        let text = Some(self.string(value)?).filter(|text| !text.is_empty());
        text.ok_or_else(|| self.error(value.span(), "this cannot be empty"))
    }

    fn string(&self, value: &Value) -> Result<String, Diagnostic> {
        let text = value.get_ref().as_str().map(String::from);
        text.ok_or_else(|| self.mistyped(value, "a string"))
    }

    fn boolean(&self, value: &Value) -> Result<bool, Diagnostic> {
        value
            .get_ref()
            .as_bool()
            .ok_or_else(|| self.mistyped(value, "`true` or `false`"))
    }

    fn mistyped(&self, value: &Value, expected: &str) -> Diagnostic {
        self.error(
            value.span(),
            format!("expected {expected}, found {}", value.get_ref().type_str()),
        )
    }

    fn error(&self, range: Range<usize>, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Code::BadSetting, message).at(self.at(range))
    }

    fn at(&self, range: Range<usize>) -> Location {
        Location {
            file: self.file.clone(),
            range,
        }
    }
}

fn entries<'v>(value: &'v Value) -> Option<Vec<Entry<'v>>> {
    let entries = value.get_ref().as_table()?.iter();
    Some(
        entries
            .map(|(key, value)| (key.get_ref().as_ref(), key.span(), value))
            .collect(),
    )
}
