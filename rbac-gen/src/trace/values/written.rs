//! Reads what a write sends: its owners, its finalizers, and the rules of a role.

use super::{
    Interpreter,
    kinds::groups_of,
    value::{Atom, Record, Value},
};
use crate::{
    diagnostic::{Code, Diagnostic},
    source::{Name, Ty},
    trace::{Body, Kind, Maybe, Owner, RoleRef, Rule},
};
use rbac_syntax::{Resource, kinds::guessed_plural};
use std::collections::BTreeSet;

fn each(value: &Value) -> impl Iterator<Item = Value> {
    value
        .atoms()
        .iter()
        .filter(|atom| !atom.is_absent())
        .map(|atom| Value::from(atom.clone()))
}

/// The object inside a `Patch`, and whether it may be applied.
fn unwrap_patch(patch: &Value) -> (Value, bool) {
    let variant = |atom: &Atom| {
        if let Atom::Record(record) = atom {
            record.variant
        } else {
            None
        }
    };
    let patch = patch.present().or_unknown();
    let object = patch.flat_map(|atom| {
        if variant(atom).is_some() {
            Value::from(atom.clone()).part("0")
        } else {
            atom.clone().into()
        }
    });
    (
        object.join(json_patch(&object)),
        patch.any(|atom| !matches!(variant(atom), Some("Merge" | "Strategic" | "Json"))),
    )
}

/// The operations of a JSON patch, as the partial objects that they write.
fn json_patch(operations: &Value) -> Value {
    let object = |path: &str, value: &Value| {
        let keys = path
            .split('/')
            .filter(|key| !key.is_empty() && *key != "-" && key.parse::<usize>().is_err());
        keys.rev().fold(value.clone(), |inner, key| {
            Record::new(Ty::Unknown, [(crate::source::field_name(key), inner)]).into()
        })
    };
    let written = |operation: &Record| {
        let value = operation
            .written("value")
            .cloned()
            .unwrap_or(Atom::Absent.into());
        let paths: Vec<_> = operation
            .written("path")
            .into_iter()
            .flat_map(Value::prefixes)
            .map(str::to_owned)
            .collect();
        // A path may be given as a list of its keys.
        let as_keys = ["ownerReferences", "finalizers"]
            .into_iter()
            .filter(|key| paths.iter().any(|path| path == key))
            .map(|key| format!("/metadata/{key}"));
        let paths: Vec<_> = paths.iter().cloned().chain(as_keys).collect();
        let removal = |path: &&String| {
            path.contains("ownerReferences")
                .then(|| object(path, &Atom::Kept.into()))
        };
        paths
            .iter()
            .map(|path| object(path, &value))
            .chain(paths.iter().filter_map(|path| removal(&path)))
            .collect::<Value>()
    };
    let is_test = |operation: &&Record| {
        operation
            .written("op")
            .is_some_and(|op| *op == Value::text("test"))
    };
    operations
        .records()
        .filter(|operation| !is_test(operation))
        .map(written)
        .collect()
}

/// The values given in so many words for a field of the metadata, each with whether the object
/// around it came from the server.
fn in_metadata(object: &Value, name: Name) -> Vec<(Value, bool)> {
    let is_stored = |record: &Record| record.rest.any(|atom| matches!(atom, Atom::Stored(_)));
    // A dynamic object's `data` is flattened into it.
    let metadata = object
        .part("metadata")
        .join(object.part("data").part("metadata"));
    metadata
        .records()
        .filter_map(|record| Some((record.written(name)?.clone(), is_stored(record))))
        .collect()
}

fn was_read(object: &Value) -> bool {
    let is_stored =
        |value: Value| !value.is_empty() && !value.any(|atom| !matches!(atom, Atom::Stored(_)));
    let has_version = |one: Value| {
        let version = one.part("metadata").part("resource_version");
        is_stored(version.filter(|atom| !matches!(atom, Atom::Default | Atom::Kept)))
            || version == Atom::Kept.into()
    };
    !object.any(|atom| *atom == Atom::Default)
        && each(object).count() > 0
        && each(object).all(has_version)
}

fn rules(object: &Value) -> Maybe<Rule> {
    let mut rules = Maybe {
        known: BTreeSet::new(),
        unknown: object
            .part("aggregation_rule")
            .any(|atom| !atom.is_absent()),
    };
    for rule in each(&object.part("rules")) {
        let [groups, resources, urls, verbs] =
            ["api_groups", "resources", "non_resource_urls", "verbs"]
                .map(|name| rule.part(name).texts());
        let names = Some(rule.part("resource_names").texts())
            .filter(|names| !names.unknown && !rule.part("resource_names").any(Atom::is_absent));
        rules.unknown |= [&groups, &resources, &urls, &verbs]
            .iter()
            .any(|texts| texts.unknown);
        if !verbs.known.is_empty()
            && (!groups.known.is_empty() && !resources.known.is_empty() || !urls.known.is_empty())
        {
            let names = names.unwrap_or_default().known;
            rules.known.insert(Rule {
                groups: groups.known,
                resources: resources.known,
                names,
                urls: urls.known,
                verbs: verbs.known,
            });
        }
    }
    rules
}

fn role(object: &Value) -> Maybe<RoleRef> {
    let mut roles = Maybe::default();
    for reference in each(&object.part("role_ref")) {
        let (kinds, names) = (
            reference.part("kind").texts(),
            reference.part("name").texts(),
        );
        roles.unknown |= kinds.unknown;
        for kind in &kinds.known {
            let names = names
                .known
                .iter()
                .cloned()
                .map(Some)
                .chain(names.unknown.then_some(None));
            roles.known.extend(names.map(|name| RoleRef {
                cluster: kind == "ClusterRole",
                name,
            }));
        }
    }
    roles
}

impl Interpreter<'_> {
    /// What a write of `kind` sends, and whether owners that were lost on the way may be in it.
    pub(super) fn written(
        &mut self,
        sent: &Value,
        verb: Name,
        kind: &Result<Kind, String>,
        markers: &[usize],
    ) -> (Body, bool) {
        let (object, may_apply) = if verb == "patch" {
            unwrap_patch(sent)
        } else {
            (sent.clone().or_unknown(), false)
        };
        let resource = kind.as_ref().ok().map(|kind| &kind.resource);
        let mut body = Body {
            may_apply,
            was_read: was_read(&object),
            name: object.part("metadata").part("name").texts(),
            ..Body::default()
        };
        body.sets_finalizers =
            in_metadata(&object, "finalizers")
                .iter()
                .any(|(value, is_stored)| {
                    *is_stored || verb == "patch" && !may_apply || each(value).count() > 0
                });
        if resource.is_some_and(|resource| resource.group == "rbac.authorization.k8s.io") {
            (body.rules, body.role) = (rules(&object), role(&object));
        }
        if resource.is_some_and(|resource| resource.plural == "certificatesigningrequests") {
            body.signer = object.part("spec").part("signer_name").texts();
        }

        let mut references = self.references_in(&object);
        for (value, is_stored) in in_metadata(&object, "owner_references") {
            // Only a merge patch, or a change to what was read, can take a reference away.
            let can_remove = is_stored
                || verb == "patch"
                    && !may_apply
                    && object.records().all(|record| !self.is_object(&record.ty));
            for atom in value.atoms() {
                match atom {
                    Atom::Absent => body.edits_owners |= can_remove,
                    Atom::Empty => body.edits_owners |= is_stored || verb == "patch" && !may_apply,
                    Atom::Default => {}
                    Atom::Kept => {
                        body.edits_owners |=
                            verb != "create" && (is_stored || !may_apply && verb == "patch")
                    }
                    Atom::Stored(from)
                        if verb != "create"
                            && resource.is_some_and(|resource| resource.to_string() == *from) =>
                    {
                        body.edits_owners = true
                    }
                    // A stored reference that is edited in place names no new owner.
                    Atom::Record(edited)
                        if edited.built.is_none()
                            && !edited.rest.is_empty()
                            && ["kind", "block_owner_deletion"]
                                .iter()
                                .all(|name| edited.written(name).is_none())
                            && verb != "create" =>
                    {
                        body.edits_owners = true
                    }
                    other => references = references.join(other.clone()),
                }
            }
        }
        body.owners = self.owners(&references, markers);
        // A value of another type stands in for a conversion that was not followed.
        let is_unconverted = verb != "patch"
            && object.records().any(|record| {
                record.ty.adt().is_some_and(|adt| self.types.is_read(adt))
                    && !self.types.may_be_resource(&record.ty)
            });
        let is_lost = is_unconverted
            || object.any(Atom::is_unknown)
            || object
                .part("metadata")
                .part("owner_references")
                .any(Atom::is_unknown)
                && body.owners.is_empty();
        (body, is_lost)
    }

    /// Whether it is a typed resource, which leaves an absent field out rather than sending `null`.
    fn is_object(&self, ty: &Ty) -> bool {
        ty.head().is_some() && ty.adt() != Some(self.types.program.known.json)
    }

    /// The typed owner references anywhere in an object, whatever serde calls the fields on the way.
    /// Those in its spec belong to a template, and need nothing.
    fn references_in(&mut self, object: &Value) -> Value {
        let (mut references, mut built) = (Vec::new(), Vec::new());
        let reference = self.types.program.known.owner_reference;
        object.visit("", &mut |field, record| {
            let is_template = matches!(field, "spec" | "status" | "items");
            if is_template {
                Value::from(record.clone()).visit("", &mut |_, inner| {
                    built.extend(inner.built);
                    true
                });
            } else if record.ty.adt() == Some(reference) {
                references.push(Value::from(record.clone()));
            }
            built.extend(record.built);
            !is_template
        });
        self.found.tied.extend(built);
        references.into_iter().collect()
    }

    fn owners(&mut self, references: &Value, markers: &[usize]) -> BTreeSet<Owner> {
        let mut owners = BTreeSet::new();
        for reference in each(references) {
            let blocks = reference.part("block_owner_deletion");
            let may_block = blocks.any(|atom| !atom.is_absent() && *atom != Atom::Bool(false));
            let (named_groups, kinds) = (
                groups_of(&reference.part("api_version")).texts(),
                reference.part("kind").texts(),
            );
            if kinds.unknown || kinds.known.is_empty() {
                let why = if reference.records().next().is_some() {
                    "its kind is known only at run time"
                } else {
                    "it is copied from elsewhere"
                };
                owners.insert(Owner {
                    kind: Err(why.to_owned()),
                    may_block,
                });
            }
            for kind in &kinds.known {
                let groups =
                    named_groups.known.iter().map(|group| Some(&**group)).chain(
                        (named_groups.unknown || named_groups.known.is_empty()).then_some(None),
                    );
                let groups: Vec<_> = groups.collect();
                // Branches that choose a version and a kind together would otherwise be crossed.
                let known: Vec<_> = groups
                    .iter()
                    .filter_map(|group| self.known_kind(*group, kind))
                    .map(|fixed| Ok(fixed.kind()))
                    .collect();
                let kinds = if known.is_empty() {
                    groups
                        .iter()
                        .map(|group| self.guessed_owner(*group, kind, &reference, markers))
                        .collect()
                } else {
                    known
                };
                owners.extend(kinds.into_iter().map(|kind| Owner { kind, may_block }));
            }
        }
        owners
    }

    /// An owner whose type is not in the program. Only its CRD knows the plural.
    fn guessed_owner(
        &mut self,
        group: Option<&str>,
        kind: &str,
        reference: &Value,
        markers: &[usize],
    ) -> Result<Kind, String> {
        let group =
            group.ok_or_else(|| format!("the group of `{kind}` is known only at run time"))?;
        if self.markers.any_names_an_owner(markers) {
            return Err(format!("the plural of `{kind}` is not in the source"));
        }
        let resource = Resource::new(group, guessed_plural(kind));
        if self.identity.owner_references != crate::project::OwnerReferences::Off {
            let built = reference.records().find_map(|record| record.built);
            let location = match built {
                Some(index) => self.found.built[index].site.location.clone(),
                None => self.site(None).location,
            };
            let warning = Diagnostic::new(
                Code::GuessedPlural,
                format!("the owner `{kind}` is taken to be `{resource}`"),
            )
            .at(location);
            let help = format!("confirm or correct it with `#[rbac(owner = \"{resource}\")]`");
            self.types.program.diagnostics.push(
                warning
                    .note("only its CustomResourceDefinition gives the plural")
                    .help(help),
            );
        }
        Ok(Kind {
            resource,
            namespaced: None,
        })
    }
}
