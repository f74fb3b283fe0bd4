//! Evaluates `cfg` and `cfg_attr` for a Linux release build.

use super::{Program, name::last_name};
use crate::project::{Crate, CrateId};
use std::collections::BTreeSet;
use syn::{Meta, Token, punctuated::Punctuated};

/// The `cfg` options that cannot be known, such as a build script's.
#[derive(Clone, Default)]
pub(crate) struct Assumed {
    /// Those taken as set in this pass.
    pub set: BTreeSet<String>,
    /// All that were consulted.
    pub met: BTreeSet<String>,
    consulted: usize,
    only_adds: bool,
}

impl Assumed {
    pub fn setting(set: BTreeSet<String>) -> Self {
        Self {
            set,
            ..Self::default()
        }
    }
}

/// Options that only tools and tests set.
const NEVER_SET: &[&str] = &[
    "false",
    "test",
    "debug_assertions",
    "windows",
    "doc",
    "docsrs",
    "doctest",
    "miri",
    "clippy",
    "rustfmt",
    "coverage",
    "coverage_nightly",
    "tarpaulin",
    "tarpaulin_include",
    "fuzzing",
    "loom",
    "kani",
    "proc_macro",
];

/// Attributes that change nothing that the tracer sees.
const INERT: &[&str] = &[
    "doc",
    "allow",
    "warn",
    "deny",
    "forbid",
    "expect",
    "feature",
    "inline",
    "must_use",
    "deprecated",
    "serde",
    "schemars",
    "cold",
    "track_caller",
    "non_exhaustive",
    "repr",
    "coverage",
];

pub(super) fn nested(meta: &Meta) -> Vec<Meta> {
    let parser = Punctuated::<Meta, Token![,]>::parse_terminated;
    let list = meta
        .require_list()
        .and_then(|list| list.parse_args_with(parser));
    list.map(|metas| metas.into_iter().collect())
        .unwrap_or_default()
}

pub(super) fn string_value(meta: &Meta) -> Option<String> {
    string(&meta.require_name_value().ok()?.value)
}

fn string(expr: &syn::Expr) -> Option<String> {
    match expr {
        syn::Expr::Lit(syn::ExprLit {
            lit: syn::Lit::Str(text),
            ..
        }) => Some(text.value()),
        syn::Expr::Group(group) => string(&group.expr),
        _ => None,
    }
}

pub(super) fn named<'a>(attrs: &'a [Meta], name: &'a str) -> impl Iterator<Item = &'a Meta> {
    attrs
        .iter()
        .filter(move |meta| last_name(meta.path()) == name)
}

/// Splits tokens at their top-level commas.
pub(super) fn comma_separated(tokens: proc_macro2::TokenStream) -> Vec<proc_macro2::TokenStream> {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let parts = tokens
        .split(|token| matches!(token, proc_macro2::TokenTree::Punct(p) if p.as_char() == ','));
    parts
        .filter(|part| !part.is_empty())
        .map(|part| part.iter().cloned().collect())
        .collect()
}

impl Program {
    /// The attributes in force, or `None` when `cfg` removes what they sit on.
    pub(super) fn attributes(
        &mut self,
        krate: CrateId,
        attrs: &[syn::Attribute],
    ) -> Option<Vec<Meta>> {
        let mut active = Vec::new();
        attrs
            .iter()
            .all(|attr| self.add_attribute(krate, &attr.meta, &mut active))
            .then_some(active)
    }

    /// The same, and whether an unknown option had a say. Code that `only_adds`, and so stands in
    /// for nothing else, is kept if it may be compiled, which saves a pass.
    pub(super) fn attributes_of_code(
        &mut self,
        krate: CrateId,
        attrs: &[syn::Attribute],
        only_adds: impl FnOnce() -> bool,
    ) -> Option<(Vec<Meta>, bool)> {
        let consulted = self.assumed.consulted;
        let has = |key| attrs.iter().any(|attr| attr.path().is_ident(key));
        self.assumed.only_adds = has("cfg") && !has("cfg_attr") && only_adds();
        let active = self.attributes(krate, attrs);
        self.assumed.only_adds = false;
        Some((active?, consulted != self.assumed.consulted))
    }

    fn add_attribute(&mut self, krate: CrateId, meta: &Meta, active: &mut Vec<Meta>) -> bool {
        match meta {
            _ if is_inert(meta) => true,
            Meta::List(list) if list.path.is_ident("cfg") => self.holds(krate, list.tokens.clone()),
            Meta::List(list) if list.path.is_ident("cfg_attr") => {
                let mut parts = comma_separated(list.tokens.clone()).into_iter();
                let condition = parts.next().unwrap_or_default();
                let inner: Vec<Meta> = parts.filter_map(|part| syn::parse2(part).ok()).collect();
                inner.iter().all(is_inert)
                    || !self.holds(krate, condition)
                    || inner
                        .iter()
                        .all(|meta| self.add_attribute(krate, meta, active))
            }
            // `#[test]`, `#[tokio::test]` and the like.
            _ if matches!(last_name(meta.path()), "test" | "bench" | "rstest") => false,
            _ => {
                active.push(meta.clone());
                true
            }
        }
    }

    pub(super) fn holds(&mut self, krate: CrateId, condition: proc_macro2::TokenStream) -> bool {
        self.evaluate(krate, condition).unwrap_or(true)
    }

    /// `None` if it depends on an unknown option, and only adds code.
    fn evaluate(&mut self, krate: CrateId, condition: proc_macro2::TokenStream) -> Option<bool> {
        let condition = comma_separated(condition)
            .into_iter()
            .next()
            .unwrap_or_default();
        let (key, value) = match syn::parse2::<Meta>(condition.clone()) {
            Ok(Meta::List(list)) if matches!(last_name(&list.path), "all" | "any" | "not") => {
                let (operator, mut is_known) = (last_name(&list.path), true);
                let decisive = operator == "any";
                for operand in comma_separated(list.tokens) {
                    match self.evaluate(krate, operand) {
                        Some(value) if value == decisive => return Some(operator != "all"),
                        value => is_known &= value.is_some(),
                    }
                }
                return is_known.then_some(operator == "all");
            }
            Ok(meta @ Meta::NameValue(_)) => {
                (last_name(meta.path()).to_owned(), string_value(&meta))
            }
            _ => (condition.to_string(), None),
        };
        self.known_option(krate, &key, value.as_deref())
            .or_else(|| {
                self.assumed.consulted += 1;
                let option = value.map_or(key.clone(), |value| format!("{key} = {value:?}"));
                (!self.assumed.only_adds).then(|| {
                    self.assumed.met.insert(option.clone());
                    self.assumed.set.contains(&option)
                })
            })
    }

    fn known_option(&self, krate: CrateId, key: &str, value: Option<&str>) -> Option<bool> {
        Some(match (key, value) {
            ("true" | "unix", None) => true,
            (_, None) if NEVER_SET.contains(&key) => false,
            ("feature", Some(feature)) if krate == self.model_crate() => {
                self.kubes().any(|kube| kube.features.contains(feature))
            }
            ("feature", Some(feature)) => self.build.crates.get(krate)?.features.contains(feature),
            ("target_os", Some(os)) => os == "linux",
            ("target_family", Some(family)) => family == "unix",
            ("target_vendor", Some(vendor)) => vendor == "unknown",
            ("target_env", Some(env)) if !matches!(env, "gnu" | "musl") => false,
            ("target_arch", Some(arch)) if arch.starts_with("wasm") => false,
            ("kube_since", Some(version)) if krate == self.model_crate() => {
                self.kube_is_since(version)
            }
            _ => return None,
        })
    }

    fn kube_is_since(&self, version: &str) -> bool {
        let mut numbers = version.split('.').map(|number| number.parse().unwrap_or(0));
        let since = (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0), 0);
        self.kubes()
            .map(|kube| kube.version)
            .max()
            .is_none_or(|version| version >= since)
    }

    fn kubes(&self) -> impl Iterator<Item = &Crate> {
        self.build
            .crates
            .iter()
            .filter(|krate| matches!(&*krate.package, "kube" | "kube-client" | "kube-runtime"))
    }
}

fn is_inert(meta: &Meta) -> bool {
    meta.path()
        .get_ident()
        .is_some_and(|ident| INERT.iter().any(|inert| ident == inert))
}
