//! Finds the functions that can run, once for each set of generic arguments.

mod dispatch;
mod live;

use crate::trace::types::{Callee, Typed, Types};
use crate::{
    diagnostic::{Code, Diagnostic},
    source::{Author, Body, ExprId, FunctionId, ImplId, Map, Set, TraitId, Ty},
};
use std::rc::Rc;

/// An index into [`Reached::instances`].
pub(super) type InstanceId = usize;
/// An expression in an instance.
pub(super) type Point = (InstanceId, ExprId);

pub(super) struct Instance {
    pub function: FunctionId,
    pub args: Rc<[Ty]>,
    /// Where it was first named, or its type first used. `None` for an entry point.
    pub from: Option<Point>,
}

/// What a method call or a path may run.
#[derive(Default, Clone)]
pub(super) struct Targets {
    pub instances: Vec<InstanceId>,
    /// Whether it may be code that is not read instead.
    pub library: bool,
}

#[derive(Default)]
pub(super) struct Reached {
    pub instances: Vec<Instance>,
    pub targets: Map<Point, Targets>,
    /// The types that reached code uses, with where each was first met.
    pub live: Vec<(Ty, Point)>,
    ids: Map<(FunctionId, Rc<[Ty]>), InstanceId>,
    counts: Map<FunctionId, usize>,
    live_set: Set<Ty>,
    /// Instances before this one have been looked into.
    next: InstanceId,
    open_calls: Vec<OpenCall>,
    /// For each impl of a foreign trait, how many live types it has been tried on.
    tried: Map<ImplId, usize>,
    /// Whether `ignore` markers are passed over.
    unfiltered: bool,
}

/// A call that reaches whichever types turn out to be live.
struct OpenCall {
    at: Point,
    function: FunctionId,
    args: Vec<Ty>,
    /// The trait of a `dyn` receiver.
    object: Option<TraitId>,
    tried: usize,
}

const MAX_INSTANCES_EACH: usize = 2_000;

impl Reached {
    pub fn new(unfiltered: bool) -> Self {
        Self {
            unfiltered,
            ..Self::default()
        }
    }

    pub fn is_ignored(&self, body: &Body, expr: ExprId) -> bool {
        !self.unfiltered && body.is_ignored(expr)
    }

    pub fn is_reached(&self, function: FunctionId) -> bool {
        self.counts.contains_key(&function)
    }

    /// The shortest chain of calls from an entry point to an instance.
    pub fn path(&self, types: &Types, instance: InstanceId) -> std::sync::Arc<[String]> {
        let chain = std::iter::successors(Some(instance), |id| {
            self.instances[*id].from.map(|(caller, _)| caller)
        });
        let functions = chain.map(|id| self.instances[id].function);
        let read = functions.filter(|function| {
            types.program.author(types.program[*function].module) != Author::Model
        });
        let mut labels: Vec<_> = read.map(|function| types.program.label(function)).collect();
        labels.reverse();
        labels.into()
    }

    /// Adds a function that nothing calls, whose generic arguments are therefore not known.
    pub fn add_root(&mut self, types: &mut Types, function: FunctionId) {
        let args = vec![Ty::Unknown; types.program.signature(function).generics.len()];
        self.add(types, function, args, None);
    }

    pub fn add(
        &mut self,
        types: &mut Types,
        function: FunctionId,
        args: Vec<Ty>,
        from: Option<Point>,
    ) -> InstanceId {
        let mut key = (function, Rc::from(args));
        if let Some(id) = self.ids.get(&key) {
            return *id;
        }
        let count = self.counts.entry(function).or_default();
        *count += 1;
        let is_model = types.program.author(types.program[function].module) == Author::Model;
        if key.1.iter().any(Ty::is_huge) || *count > MAX_INSTANCES_EACH && !is_model {
            let program = &mut types.program;
            let cause = format!(
                "`{}` is called with ever more, or ever larger, types",
                program.label(function)
            );
            let problem = Diagnostic::new(
                Code::Limit,
                format!("cannot follow every instance: {cause}"),
            );
            let location = program.locate(program[function].syntax.ident.span());
            program
                .diagnostics
                .extend((!is_model).then(|| problem.at(location)));
            key.1 = vec![Ty::Unknown; key.1.len()].into();
        }
        *self.ids.entry(key).or_insert_with_key(|(_, args)| {
            self.instances.push(Instance {
                function,
                args: args.clone(),
                from,
            });
            self.instances.len() - 1
        })
    }

    /// Follows calls and live types until nothing is added.
    pub fn complete(&mut self, types: &mut Types) {
        loop {
            while self.next < self.instances.len() {
                self.next += 1;
                self.visit(types, self.next - 1);
            }
            self.extend_open_calls(types);
            if self.next == self.instances.len() {
                self.add_foreign_impls(types);
            }
            if self.next == self.instances.len() {
                return;
            }
        }
    }

    fn visit(&mut self, types: &mut Types, id: InstanceId) {
        let Instance { function, args, .. } = &self.instances[id];
        let (function, args) = (*function, args.clone());
        let (body, typed): (_, Rc<Typed>) = (types.program.body(function), types.typed(function));
        let is_model = types.program.author(types.program[function].module) == Author::Model;
        let mut met = Set::default();
        for (expr, ty) in typed.types.iter().enumerate() {
            if self.is_ignored(&body, expr) {
                continue;
            }
            if !is_model && met.insert(ty) {
                let ty = types.concrete(ty, &args);
                self.make_live(types, &ty, (id, expr));
            }
            let targets = match typed.callees.get(&expr) {
                None => continue,
                Some(Callee::Foreign) => Targets {
                    instances: Vec::new(),
                    library: true,
                },
                Some(Callee::Guessed(functions)) => {
                    let open = functions.iter().map(|function| OpenCall {
                        at: (id, expr),
                        function: *function,
                        args: Vec::new(),
                        object: None,
                        tried: 0,
                    });
                    self.open_calls.extend(open);
                    Targets {
                        instances: Vec::new(),
                        library: true,
                    }
                }
                Some(Callee::Known(functions)) => {
                    let mut targets = Targets::default();
                    for (function, generics) in functions {
                        let generics: Vec<_> = generics
                            .iter()
                            .map(|ty| types.concrete(ty, &args))
                            .collect();
                        generics
                            .iter()
                            .filter(|_| !is_model)
                            .for_each(|ty| self.make_live(types, ty, (id, expr)));
                        self.dispatch(types, (id, expr), *function, generics, &mut targets);
                    }
                    targets
                }
            };
            self.targets.insert((id, expr), targets);
        }
        if !is_model {
            for (_, ty) in &types.program.signature(function).params {
                let ty = types.concrete(ty, &args);
                self.make_live(types, &ty, (id, body.root));
            }
        }
    }
}
