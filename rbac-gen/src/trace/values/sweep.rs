//! Runs whatever no call reached, and whatever may be called from where values are not followed.

use super::{
    Context, Frame, Interpreter,
    value::{Atom, Value},
};
use crate::{
    diagnostic::{Code, Diagnostic},
    source::{Author, Set},
    trace::reach::InstanceId,
};
use std::collections::VecDeque;

#[derive(Default)]
pub(super) struct Sweep {
    /// Functions and closures that exist as values, and those that have been called.
    made: VecDeque<(Atom, Context)>,
    pub called: Set<Atom>,
    escaped: Set<Value>,
    /// Calls to make once the stack is empty.
    pub postponed: VecDeque<(Postponed, Context)>,
}

pub(super) enum Postponed {
    Value(Atom),
    Instance(InstanceId, Vec<Value>),
}

impl Interpreter<'_> {
    pub(super) fn run_everything(&mut self) {
        let mut next = 0;
        loop {
            let (job, context) = if let Some(job) = self.sweep.postponed.pop_front() {
                job
            } else if let Some((atom, context)) = self.sweep.made.pop_front() {
                if self.sweep.called.contains(&atom) {
                    continue;
                }
                (Postponed::Value(atom), context)
            } else if next < self.reached.instances.len() {
                next += 1;
                if self.runs.has_run(next - 1) || self.author_of(next - 1) == Author::Model {
                    continue;
                }
                (
                    Postponed::Instance(next - 1, Vec::new()),
                    Context {
                        caller: self.nearest_user_point(next - 1),
                        ..Context::default()
                    },
                )
            } else {
                break;
            };
            self.context = context;
            self.frame = Frame {
                instance: usize::MAX,
                ..Frame::default()
            };
            let result = match job {
                Postponed::Value(atom) => self.call_with(&atom.into(), &Value::unknown().into()),
                // Nothing calls a conversion behind our back: if one was missed, a body shows it.
                Postponed::Instance(instance, args) => {
                    Some(self.run_instance(instance, args).result)
                        .filter(|_| !self.is_conversion(instance))
                        .unwrap_or_default()
                }
            };
            self.escape(&result);
        }
        if self.is_exhausted() {
            let program = &mut self.types.program;
            let location = self
                .reached
                .instances
                .first()
                .map(|entry| program.locate(program[entry.function].syntax.ident.span()));
            let problem = Diagnostic::new(
                Code::Limit,
                "cannot follow the values in this program: it takes too many steps",
            );
            program.diagnostics.push(Diagnostic {
                location,
                ..problem
            });
        }
    }

    fn is_conversion(&mut self, instance: InstanceId) -> bool {
        let owner = self.types.program[self.reached.instances[instance].function].owner;
        owner
            .and_then(|owner| self.types.program.header(owner).trait_id)
            .is_some_and(|id| self.types.is_conversion(id))
    }

    pub(super) fn may_be_called_later(&mut self, value: &Value) {
        if self.author_of(self.frame.instance) != Author::Model {
            let callable = value
                .atoms()
                .iter()
                .filter(|atom| matches!(atom, Atom::Function(_) | Atom::Closure(_)));
            self.sweep
                .made
                .extend(callable.map(|atom| (atom.clone(), self.context.clone())));
        }
    }

    /// Notes that a value goes where it is not followed, so that it may come back as unknown.
    pub(super) fn escape(&mut self, value: &Value) {
        if value.is_precious() {
            self.owners_escape(value);
            self.functions_escape(value);
        }
    }

    fn functions_escape(&mut self, value: &Value) {
        if !value.is_precious() || !self.sweep.escaped.insert(value.clone()) {
            return;
        }
        for atom in value.atoms() {
            match atom {
                Atom::Function(_) | Atom::Closure(_) => self
                    .sweep
                    .postponed
                    .push_back((Postponed::Value(atom.clone()), self.context.clone())),
                _ => atom
                    .children()
                    .for_each(|inner| self.functions_escape(inner)),
            }
        }
    }
}
