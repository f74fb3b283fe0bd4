//! The roles with their origins, for other tools. `docs/output.md` describes the format.

use super::{header, rules};
use crate::{
    location::Location,
    permission::{Need, Object},
    pipeline::Analysis,
    policy,
};
use rbac_syntax::Namespace;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// Raised when a key goes or changes its meaning, but not when one is added.
const VERSION: u32 = 1;
const GENERATOR: &str = "rbac-gen";

pub(super) fn render(analysis: &Analysis) -> String {
    let identity = &analysis.identity;
    let unresolved = header::unresolved(analysis).map(|diagnostic| Unresolved {
        code: diagnostic.code.name(),
        message: &diagnostic.message,
        place: diagnostic.location.as_ref().map(Place::from),
    });
    let document = Document {
        generator: GENERATOR,
        version: VERSION,
        name: &identity.name,
        service_account: identity.service_account.as_deref(),
        namespace: identity.namespace.as_deref(),
        labels: &identity.labels,
        annotations: &identity.annotations,
        roles: analysis
            .roles
            .iter()
            .map(|it| role(it, identity.namespace.as_deref()))
            .collect(),
        dropped: permissions(&analysis.dropped),
        unresolved: unresolved.collect(),
    };
    serde_json::to_string_pretty(&document).expect("every key is a string") + "\n"
}

pub(super) fn is_generated(text: &str) -> bool {
    #[derive(Deserialize)]
    struct Signed {
        generator: String,
    }
    // Identities that share a file each add a document.
    let mut documents = serde_json::Deserializer::from_str(text).into_iter();
    documents.all(|it| it.is_ok_and(|it: Signed| it.generator == GENERATOR))
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Document<'a> {
    generator: &'static str,
    version: u32,
    name: &'a str,
    service_account: Option<&'a str>,
    namespace: Option<&'a str>,
    labels: &'a BTreeMap<String, String>,
    annotations: &'a BTreeMap<String, String>,
    roles: Vec<Role<'a>>,
    dropped: Vec<Permission<'a>>,
    unresolved: Vec<Unresolved<'a>>,
}

#[derive(Serialize)]
struct Role<'a> {
    kind: &'static str,
    name: &'a str,
    namespace: Option<&'a str>,
    rules: Vec<serde_json::Value>,
    permissions: Vec<Permission<'a>>,
}

#[derive(Serialize)]
struct Permission<'a> {
    permission: String,
    verb: &'a str,
    #[serde(flatten)]
    target: Target<'a>,
    when: Option<&'a str>,
    origins: BTreeSet<Origin<'a>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Target<'a> {
    Resource {
        group: &'a str,
        resource: &'a str,
        subresource: Option<&'a str>,
        name: Option<&'a str>,
    },
    Url {
        url: &'a str,
    },
}

#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord)]
struct Origin<'a> {
    #[serde(flatten)]
    place: Place<'a>,
    rule: &'static str,
    reason: &'a str,
    call: &'a str,
    path: &'a [String],
}

#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord)]
struct Place<'a> {
    file: &'a str,
    line: usize,
    column: usize,
}

#[derive(Serialize)]
struct Unresolved<'a> {
    code: &'static str,
    message: &'a str,
    #[serde(flatten)]
    place: Option<Place<'a>>,
}

fn role<'a>(role: &'a policy::Role, install: Option<&'a str>) -> Role<'a> {
    Role {
        kind: role.kind(),
        name: &role.name,
        namespace: role
            .namespace
            .as_ref()
            .and_then(|namespace| match namespace {
                Namespace::Install => install,
                Namespace::Named(name) => Some(name),
            }),
        rules: role.rules().iter().map(rules::value).collect(),
        permissions: permissions(&role.needs),
    }
}

fn permissions(needs: &[Need]) -> Vec<Permission<'_>> {
    let mut origins: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for Need {
        permission,
        when,
        origin,
        ..
    } in needs
    {
        origins
            .entry((permission, when))
            .or_default()
            .insert(Origin {
                place: Place::from(&origin.site.location),
                rule: origin.cause.name(),
                reason: &origin.reason,
                call: &origin.site.call,
                path: &origin.site.path,
            });
    }
    origins
        .into_iter()
        .map(|((permission, when), origins)| Permission {
            permission: permission.to_string(),
            verb: &permission.verb,
            target: Target::from(&permission.object),
            when: when.as_deref(),
            origins,
        })
        .collect()
}

impl<'a> From<&'a Object> for Target<'a> {
    fn from(object: &'a Object) -> Self {
        match object {
            Object::Resource { resource, name } => Target::Resource {
                group: &resource.group,
                resource: &resource.plural,
                subresource: resource.subresource.as_deref(),
                name: name.as_deref(),
            },
            Object::Url(url) => Target::Url { url },
        }
    }
}

impl<'a> From<&'a Location> for Place<'a> {
    fn from(location: &'a Location) -> Self {
        Self {
            file: &location.file.name,
            line: location.line(),
            column: location.column(),
        }
    }
}
