//! Permissions, and why each is needed.

use crate::trace::Site;
use rbac_syntax::{Namespace, Resource};
use std::{fmt, str::FromStr};

/// One verb on one thing: the unit that roles are made of.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Permission {
    pub object: Object,
    pub verb: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Object {
    /// Every object of a resource, or the one named.
    Resource {
        resource: Resource,
        name: Option<String>,
    },
    /// A non-resource URL.
    Url(String),
}

/// A permission, where it must hold, and why.
#[derive(Clone, Debug)]
pub(crate) struct Need {
    pub permission: Permission,
    /// Where the server checks it, as far as the code says.
    pub reach: Reach,
    /// The namespace that a marker confines it to.
    pub namespace: Option<Namespace>,
    /// The role that a marker puts it in.
    pub role: Option<String>,
    /// The Helm condition that a marker puts on it.
    pub when: Option<String>,
    /// Whether releasing a finalizer depends on it.
    pub finalizing: bool,
    pub origin: Origin,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Reach {
    /// A cluster-scoped kind, a URL, or a request across all namespaces.
    Cluster,
    /// The client's default namespace, which in a pod is its own.
    Install,
    /// A namespace that the code fixes.
    Named(String),
    /// A namespace known only at run time.
    Runtime,
}

#[derive(Clone, Debug)]
pub(crate) struct Origin {
    /// The call or the marker.
    pub site: Site,
    pub cause: Cause,
    /// A short phrase for the comment above the rule. It holds no line number.
    pub reason: String,
}

/// What asked for a permission: a call, a marker, or an inference rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Cause {
    Call,
    Marker,
    Informer,
    OwnerReference,
    ServerSideApply,
    CreateOnUpdate,
    Finalizer,
    Recorder,
    Websocket,
    Delegation,
    Signer,
}

impl Permission {
    /// `verb` on every object of `resource`.
    pub fn on(verb: impl Into<String>, resource: Resource) -> Self {
        let name = None;
        Self {
            object: Object::Resource { resource, name },
            verb: verb.into(),
        }
    }

    /// `verb` on a non-resource URL.
    pub fn on_url(verb: impl Into<String>, url: impl Into<String>) -> Self {
        Self {
            object: Object::Url(url.into()),
            verb: verb.into(),
        }
    }

    /// The same permission on one object. A URL has no objects, and stays as it is.
    pub fn named(mut self, object: impl Into<String>) -> Self {
        if let Object::Resource { name, .. } = &mut self.object {
            *name = Some(object.into());
        }
        self
    }

    /// The same permission once for each name. As in a rule, no names mean every object.
    pub fn for_each_name<'a>(self, names: impl IntoIterator<Item = &'a String>) -> Vec<Self> {
        let names = names.into_iter();
        let named: Vec<_> = names.map(|name| self.clone().named(name)).collect();
        if named.is_empty() { vec![self] } else { named }
    }

    pub fn resource(&self) -> Option<&Resource> {
        match &self.object {
            Object::Resource { resource, .. } => Some(resource),
            Object::Url(_) => None,
        }
    }

    pub fn name(&self) -> Option<&str> {
        match &self.object {
            Object::Resource { name, .. } => name.as_deref(),
            Object::Url(_) => None,
        }
    }

    /// Whether the server allows `other` to someone who holds this.
    pub fn covers(&self, other: &Permission) -> bool {
        let object = match (&self.object, &other.object) {
            (Object::Url(held), Object::Url(url)) => {
                held == url || held.ends_with('*') && url.starts_with(held.trim_end_matches('*'))
            }
            (
                Object::Resource {
                    resource: held,
                    name,
                },
                Object::Resource { resource, .. },
            ) => {
                // `*` takes in subresources and `*/scale` is a pattern, but `pods/*` is none.
                let everything = held.plural == "*" && held.subresource.is_none();
                let same = matches(&held.plural, &resource.plural)
                    && held.subresource == resource.subresource;
                matches(&held.group, &resource.group)
                    && (everything || same)
                    && (name.is_none() || name.as_deref() == other.name())
            }
            _ => false,
        };
        object && matches(&self.verb, &other.verb)
    }

    /// Whether it stands for several verbs, groups, resources or URLs.
    pub fn has_wildcard(&self) -> bool {
        self.verb == "*"
            || match &self.object {
                Object::Resource { resource, .. } => {
                    resource.group == "*" || resource.plural == "*"
                }
                Object::Url(url) => url.ends_with('*'),
            }
    }

    /// The marker that grants it.
    pub fn marker(&self) -> String {
        format!("#[rbac({})]", self.marker_arguments())
    }

    /// The same marker as the `markers` setting takes it.
    pub fn marker_arguments(&self) -> String {
        let verb = match self.verb.as_str() {
            word @ ("get" | "list" | "watch" | "create" | "update" | "patch" | "delete"
            | "deletecollection" | "bind" | "escalate" | "impersonate" | "approve"
            | "sign" | "attest") => word.to_owned(),
            other => format!("verbs = {other:?}"),
        };
        match &self.object {
            Object::Resource { resource, name } => {
                let names = name.iter().map(|name| format!(", names({name:?})"));
                format!(
                    "{:?}, {verb}{}",
                    resource.to_string(),
                    String::from_iter(names)
                )
            }
            Object::Url(url) => format!("{verb}, urls({url:?})"),
        }
    }
}

fn matches(pattern: &str, value: &str) -> bool {
    pattern == "*" || pattern == value
}

impl Need {
    /// A need that no marker has placed.
    pub fn new(permission: Permission, reach: Reach, origin: Origin) -> Self {
        Self {
            permission,
            reach,
            namespace: None,
            role: None,
            when: None,
            finalizing: false,
            origin,
        }
    }

    /// Whether it only meets a second check of the server's, rather than being the verb of a
    /// request or of a marker.
    pub fn is_inferred(&self) -> bool {
        match self.origin.cause {
            Cause::Call | Cause::Marker | Cause::Informer | Cause::Finalizer | Cause::Recorder => {
                false
            }
            Cause::Websocket => self.permission.verb != "get",
            Cause::OwnerReference
            | Cause::ServerSideApply
            | Cause::CreateOnUpdate
            | Cause::Delegation
            | Cause::Signer => true,
        }
    }
}

impl Cause {
    /// Why the server asks for the permission, in one sentence.
    pub fn explanation(self) -> &'static str {
        match self {
            Cause::Call => "the call sends this verb",
            Cause::Marker => "a marker grants it",
            Cause::Informer => "a watcher lists the objects, then watches them for changes",
            Cause::OwnerReference => {
                "where owner references are enforced, as on OpenShift, setting one takes `delete` \
                 on the child, and a blocking one `update` on the owner's `/finalizers`"
            }
            Cause::ServerSideApply => "applying an object that does not exist creates it",
            Cause::CreateOnUpdate => "replacing an absent object of this kind creates it",
            Cause::Finalizer => "a finalizer is added and removed by writing the object itself",
            Cause::Recorder => "a recorder creates an event, and patches it when it repeats",
            Cause::Websocket => {
                "a WebSocket is opened with `get`, and Kubernetes 1.35 and later also ask for `create`"
            }
            Cause::Delegation => {
                "whoever writes a role or a binding must hold the rules that it grants, or may \
                 `bind` the role"
            }
            Cause::Signer => "approving or signing a request takes permission on its signer",
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Cause::Call => "call",
            Cause::Marker => "marker",
            Cause::Informer => "informer",
            Cause::OwnerReference => "owner-reference",
            Cause::ServerSideApply => "server-side-apply",
            Cause::CreateOnUpdate => "create-on-update",
            Cause::Finalizer => "finalizer",
            Cause::Recorder => "recorder",
            Cause::Websocket => "websocket",
            Cause::Delegation => "delegation",
            Cause::Signer => "signer",
        }
    }
}

impl fmt::Display for Permission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.object {
            Object::Resource {
                resource,
                name: None,
            } => write!(f, "{} {resource}", self.verb),
            Object::Resource {
                resource,
                name: Some(name),
            } => write!(f, "{} {resource} {name}", self.verb),
            Object::Url(url) => write!(f, "{} {url}", self.verb),
        }
    }
}

impl FromStr for Permission {
    type Err = String;

    /// Reads `VERB RESOURCE[.GROUP][/SUBRESOURCE] [NAME]` or `VERB /URL`.
    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_whitespace().collect::<Vec<_>>()[..] {
            [verb, url] if url.starts_with('/') => Ok(Self::on_url(checked_verb(verb)?, url)),
            [verb, resource] => Ok(Self::on(checked_verb(verb)?, resource.parse()?)),
            [verb, resource, name] => {
                Ok(Self::on(checked_verb(verb)?, resource.parse()?).named(name))
            }
            _ => Err(format!(
                "`{text}` is not a permission: write a verb and a resource, such as \
                 `patch deployments.apps/scale`"
            )),
        }
    }
}

/// Any authorizer may define verbs, so only their shape can be checked.
fn checked_verb(verb: &str) -> Result<&str, String> {
    let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_:".contains(c);
    if verb == "*" || verb.chars().all(plain) {
        Ok(verb)
    } else {
        Err(format!(
            "`{verb}` is not a verb: verbs are lower-case words, such as `get`"
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rbac_syntax::{Marker, Position};

    #[test]
    fn the_spelling_reads_back_and_its_marker_parses() {
        for text in [
            "list pods",
            "patch deployments.apps/scale web",
            "get /metrics",
            "use widgets.example.com",
            "* *",
        ] {
            let permission: Permission = text.parse().unwrap();
            assert_eq!(permission.to_string(), text);
            let marker = Marker::parse(
                permission.marker_arguments().parse().unwrap(),
                Position::Function,
            );
            assert_eq!(marker.unwrap().verbs, [permission.verb]);
        }
    }

    #[test]
    fn a_mistake_is_explained() {
        let error = |text: &str| text.parse::<Permission>().unwrap_err();
        assert!(error("pods").contains("write a verb and a resource"));
        assert!(error("GET pods").contains("lower-case"));
        assert!(error("get deployments").contains("deployments.apps"));
    }

    /// `FUZZ_ROUNDS` makes it run for longer.
    #[test]
    fn any_text_is_refused_or_reads_back() {
        const PIECES: [&str; 14] = [
            "get ",
            "pods",
            "jobs.batch",
            "a.b",
            ".",
            "/",
            "*",
            " ",
            "\t",
            "é",
            "-",
            "A",
            "\"",
            "\0",
        ];
        let rounds = std::env::var("FUZZ_ROUNDS").map_or(20_000, |it| it.parse().unwrap());
        let mut rng = fastrand::Rng::with_seed(1);
        let texts = (0..rounds).map(|_| {
            String::from_iter((0..rng.usize(..6)).map(|_| PIECES[rng.usize(..PIECES.len())]))
        });
        let parsed: Vec<Permission> = texts.filter_map(|text| text.parse().ok()).collect();
        assert!(parsed.len() > rounds / 200);
        for permission in parsed {
            assert_eq!(permission.to_string().parse(), Ok(permission));
        }
    }
}
