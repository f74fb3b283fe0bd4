//! Locals, and the writes that reach them through fields and references.

use super::{
    Frame, Interpreter,
    value::{Atom, Value},
};
use crate::source::{Expr, ExprId, LocalId, Name, field_name};

pub(super) struct Local {
    pub value: Value,
    /// The frame's depth where it was declared: a write at that same depth is certain to happen.
    pub depth: usize,
    /// What it was bound from, and so may be a reference into.
    origin: Option<Place>,
}

/// A local, or a field inside one.
#[derive(Clone)]
pub(super) struct Place {
    pub local: LocalId,
    path: Vec<Name>,
    /// False if it is only one of the things that the value stands for, such as a list's element.
    is_exact: bool,
}

impl Place {
    pub fn of(local: LocalId) -> Self {
        Self {
            local,
            path: Vec::new(),
            is_exact: true,
        }
    }

    pub fn field(mut self, name: Name) -> Self {
        self.path.push(name);
        self
    }

    pub fn inexact(self) -> Self {
        Self {
            is_exact: false,
            ..self
        }
    }

    pub fn ends_with(&self, name: &str) -> bool {
        self.path.last() == Some(&name)
    }
}

/// Methods that return a reference into their receiver, or into what it holds.
const BORROWING: &[&str] = &[
    "unwrap",
    "expect",
    "ok_or",
    "ok_or_else",
    "context",
    "with_context",
    "get_or_insert",
    "get_or_insert_with",
    "get_or_insert_default",
    "or_insert",
    "or_insert_with",
    "or_default",
    "into_iter",
    "next",
    "find",
    "filter",
    "flatten",
];

fn written(value: &Value, path: &[Name], new: &Value, replaces: bool) -> Value {
    let Some((name, deeper)) = path.split_first() else {
        return if replaces {
            new.clone()
        } else {
            value.join(new.clone())
        };
    };
    value.clone().or_unknown().flat_map(|atom| {
        let mut record = atom.to_record();
        let old = record
            .written(name)
            .cloned()
            .unwrap_or_else(|| match record.rest.atoms() {
                [] => Atom::Default.into(),
                [only] if !only.is_absent() && deeper.is_empty() => Atom::Kept.into(),
                _ => record.rest.clone(),
            });
        record.set(name, written(&old, deeper, new, replaces));
        record.into()
    })
}

impl Frame {
    /// Writes to a place and to all that it may point into. Returns false if the write may also
    /// show up somewhere that is not followed.
    pub(super) fn store(&mut self, place: &Place, value: &Value, replaces: bool) -> bool {
        let (mut place, mut replaces) = (place.clone(), replaces);
        loop {
            let Some(local) = self.locals.get_mut(&place.local) else {
                return false;
            };
            let is_shared = local.value.any(|atom| *atom == Atom::Shared)
                || local
                    .value
                    .records()
                    .any(|it| it.rest.any(|atom| *atom == Atom::Shared));
            local.value = written(&local.value, &place.path, value, replaces);
            // An origin is always older than its local, so this ends.
            match local
                .origin
                .clone()
                .filter(|origin| origin.local < place.local)
            {
                Some(origin) => {
                    place = Place {
                        path: [origin.path, place.path].concat(),
                        ..origin
                    }
                }
                None => return !is_shared && (self.body.locals[place.local] || local.depth == 0),
            }
            replaces = false;
        }
    }
}

impl Interpreter<'_> {
    pub(super) fn declare(&mut self, local: LocalId, value: Value, origin: Option<Place>) {
        self.frame.locals.insert(
            local,
            Local {
                value,
                depth: self.frame.depth,
                origin,
            },
        );
    }

    /// The place that an expression names or borrows.
    pub(super) fn place(&self, expr: ExprId) -> Option<Place> {
        let exprs = &self.frame.body.exprs;
        let key = |expr: ExprId| {
            if let Expr::Text(key) = &exprs[expr] {
                Some(key.clone())
            } else {
                None
            }
        };
        match &exprs[expr] {
            Expr::Local(local) => Some(Place::of(*local)),
            Expr::Field(base, name) => Some(self.place(*base)?.field(name)),
            Expr::BorrowMut(inner) | Expr::Try(inner) | Expr::Marked(_, inner) => {
                self.place(*inner)
            }
            Expr::Index(base, index) => self.keyed_place(*base, key(*index).as_deref()),
            Expr::Method { name, args, .. } => match (*name, &args[..]) {
                ("get_mut" | "entry", [base, index]) => {
                    self.keyed_place(*base, key(*index).as_deref())
                }
                ("pointer_mut", [base, pointer]) => Some(
                    key(*pointer)?
                        .split('/')
                        .skip(1)
                        .fold(self.place(*base)?, |place, key| {
                            place.field(field_name(key))
                        }),
                ),
                ("meta_mut" | "metadata_mut", [base]) => Some(self.place(*base)?.field("metadata")),
                (
                    "owner_references_mut" | "finalizers_mut" | "labels_mut" | "annotations_mut",
                    [base],
                ) => Some(
                    self.place(*base)?
                        .field("metadata")
                        .field(name.trim_end_matches("_mut")),
                ),
                ("get_mut", [base])
                    if self.frame.typed.types[*base]
                        .adt()
                        .is_some_and(|adt| self.types.is_kube_handle(adt)) =>
                {
                    Some(self.place(*base)?.field("object"))
                }
                ("borrow_mut", _) => None,
                (name, [base, ..])
                    if BORROWING.contains(&name)
                        || name.ends_with("_mut") && self.is_library(expr) =>
                {
                    Some(self.place(*base)?.inexact())
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// An entry of a JSON object is a field. An element of anything else is the container itself.
    pub(super) fn keyed_place(&self, container: ExprId, key: Option<&str>) -> Option<Place> {
        let place = self.place(container)?;
        Some(match key.filter(|key| self.is_json_key(container, key)) {
            Some(key) => place.field(field_name(key)),
            None => place.inexact(),
        })
    }

    pub(super) fn is_json_key(&self, container: ExprId, key: &str) -> bool {
        self.frame.typed.types[container].adt() == Some(self.types.program.known.json)
            || matches!(key, "metadata" | "ownerReferences" | "finalizers")
    }

    pub(super) fn assign(&mut self, target: ExprId, value: Value) {
        let body = self.frame.body.clone();
        match &body.exprs[target] {
            Expr::Tuple(targets) => {
                return targets.iter().enumerate().for_each(|(index, target)| {
                    self.assign(*target, value.field(crate::source::position_name(index)))
                });
            }
            Expr::Field(_, name) => self.note_fields(target, [*name].into_iter()),
            _ => {}
        }
        self.eval(target);
        let place = self.place(target);
        let value = self.as_owners(target, place.as_ref(), value);
        let is_certain = |place: &Place| {
            place.is_exact
                && self
                    .frame
                    .locals
                    .get(&place.local)
                    .is_some_and(|local| local.depth == self.frame.depth)
        };
        match place {
            // Giving a plain local its value borrows nothing.
            Some(place) if place.path.is_empty() && !body.locals[place.local] => {
                drop(self.frame.store(&place, &value, is_certain(&place)))
            }
            Some(place) if is_certain(&place) => self.overwrite(Some(place), value),
            place => self.add_to(place, value),
        }
    }

    pub(super) fn add_to(&mut self, place: Option<Place>, value: Value) {
        self.write(place, value, false);
    }

    pub(super) fn overwrite(&mut self, place: Option<Place>, value: Value) {
        self.write(place, value, true);
    }

    fn write(&mut self, place: Option<Place>, value: Value, replaces: bool) {
        if !place.is_some_and(|place| self.frame.store(&place, &value, replaces)) {
            self.escape(&value);
        }
    }
}
