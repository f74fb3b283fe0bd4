//! Finds the functions that can run, once for each set of generic arguments.

use super::types::{Callee, Typed, Types};
use crate::{
    diagnostic::{Code, Diagnostic},
    source::{Author, Body, ExprId, FunctionId, Head, ImplId, Map, Name, Owner, Set, TraitId, Ty},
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

    /// A type is live with its arguments and its fields, which a derive may build.
    fn make_live(&mut self, types: &mut Types, ty: &Ty, at: Point) {
        let mut pending = vec![(ty.clone(), 0)];
        while let Some((ty, depth)) = pending.pop() {
            if ty.head().is_none() || ty.is_huge() || !self.live_set.insert(ty.clone()) {
                continue;
            }
            pending.extend(ty.args().iter().map(|arg| (arg.clone(), depth)));
            // A generic type may hold ever larger instances of itself.
            const MAX_GENERIC_FIELDS: usize = 8;
            if let Some(adt) = ty
                .adt()
                .filter(|adt| types.is_read(*adt) && depth < MAX_GENERIC_FIELDS)
            {
                let depth = depth + usize::from(!ty.args().is_empty());
                pending.extend(
                    types
                        .program
                        .field_types(adt)
                        .iter()
                        .map(|field| (types.concrete(field, ty.args()), depth)),
                );
            }
            if !matches!(ty.head(), Some(Head::Derived | Head::Dyn(_))) {
                self.live.push((ty, at));
            }
        }
    }

    fn dispatch(
        &mut self,
        types: &mut Types,
        at: Point,
        function: FunctionId,
        args: Vec<Ty>,
        targets: &mut Targets,
    ) {
        let Some(Owner::Trait(id)) = types.program[function].owner else {
            return self.call(types, at, function, args, targets);
        };
        let is_model = types.program.author(types.program[id].module) == Author::Model;
        let (receiver, before) = (args[0].clone(), targets.instances.len());
        let object = match receiver.head() {
            Some(Head::Dyn(object)) if types.dyn_implements(&receiver, id) => Some(object),
            _ => None,
        };
        if types.is_conversion(id) {
            self.convert(types, at, function, &args, targets);
            // Without both types, a conversion of the standard library's may be the one meant.
            targets.library |= targets.instances.len() == before
                || args
                    .iter()
                    .any(|arg| matches!(arg, Ty::Unknown | Ty::Of(Head::Derived, _)));
            return;
        }
        if object.is_none() && receiver != Ty::Unknown {
            let hints = if receiver.head() == Some(Head::Derived) {
                receiver.args()
            } else {
                &[]
            };
            let mut found = false;
            for hint in hints {
                found |= self.implementations(
                    types,
                    at,
                    function,
                    &[std::slice::from_ref(hint), &args[1..]].concat(),
                    targets,
                );
            }
            if found || self.implementations(types, at, function, &args, targets) {
                return;
            }
        }
        if is_model
            || object.is_none()
                && receiver != Ty::Unknown
                && types.program[function].syntax.body.is_some()
        {
            return self.call(types, at, function, args, targets);
        }
        targets.library |= object.is_none();
        self.open_calls.push(OpenCall {
            at,
            function,
            args,
            object,
            tried: 0,
        });
    }

    /// Adds what a trait's function is for `Self = args[0]`, and says whether any impl applies.
    fn implementations(
        &mut self,
        types: &mut Types,
        at: Point,
        function: FunctionId,
        args: &[Ty],
        targets: &mut Targets,
    ) -> bool {
        let Some(Owner::Trait(id)) = types.program[function].owner else {
            return false;
        };
        let (name, inherited) = (
            types.program[function].name,
            types.program.signature(function).inherited,
        );
        let found = types.select(id, &args[0], &args[1..inherited]);
        for (implementation, impl_args) in &found {
            match function_in(types, *implementation, name) {
                Some(own) => self.call(
                    types,
                    at,
                    own,
                    [impl_args, &args[inherited..]].concat(),
                    targets,
                ),
                None => {
                    let header = types.program.header(Owner::Impl(*implementation));
                    let mut args = args.to_vec();
                    for (arg, written) in args
                        .iter_mut()
                        .zip([&header.self_ty].into_iter().chain(&header.trait_args))
                    {
                        if matches!(arg, Ty::Unknown | Ty::Of(Head::Derived, _)) {
                            *arg = types.concrete(written, impl_args);
                        }
                    }
                    self.call(types, at, function, args, targets);
                }
            }
        }
        !found.is_empty()
    }

    /// `into` is the other type's `from`.
    fn convert(
        &mut self,
        types: &mut Types,
        at: Point,
        function: FunctionId,
        args: &[Ty],
        targets: &mut Targets,
    ) {
        let known = types.program.known;
        let reversed = match types.program[function].name {
            "into" => types.trait_function(known.from, "from"),
            "try_into" => types.trait_function(known.try_from, "try_from"),
            _ => None,
        };
        if args
            .iter()
            .any(|arg| !matches!(arg, Ty::Unknown | Ty::Of(Head::Derived, _)))
        {
            self.implementations(types, at, function, args, targets);
            if let (Some(from), [source, target]) = (reversed, args) {
                self.implementations(types, at, from, &[target.clone(), source.clone()], targets);
            }
        }
    }

    fn call(
        &mut self,
        types: &mut Types,
        at: Point,
        function: FunctionId,
        mut args: Vec<Ty>,
        targets: &mut Targets,
    ) {
        let declared = &types.program[function];
        let is_empty = declared
            .syntax
            .body
            .as_ref()
            .is_none_or(|body| body.stmts.is_empty());
        let is_model = types.program.author(declared.module) == Author::Model;
        if declared.syntax.body.is_none()
            || is_model
                && is_empty
                && declared
                    .attribute("sends")
                    .or(declared.attribute("intrinsic"))
                    .is_none()
        {
            targets.library = true;
            return;
        }
        args.resize(
            types.program.signature(function).generics.len(),
            Ty::Unknown,
        );
        let instance = self.add(types, function, args, Some(at));
        if !targets.instances.contains(&instance) {
            targets.instances.push(instance);
        }
    }

    fn extend_open_calls(&mut self, types: &mut Types) {
        for index in 0..self.open_calls.len() {
            let OpenCall {
                at,
                function,
                object,
                ..
            } = self.open_calls[index];
            let mut args = self.open_calls[index].args.clone();
            args.resize(
                types.program.signature(function).generics.len(),
                Ty::Unknown,
            );
            let tried = std::mem::replace(&mut self.open_calls[index].tried, self.live.len());
            let mut targets = self.targets.remove(&at).unwrap_or_default();
            for ty in self.live[tried..]
                .iter()
                .map(|(ty, _)| ty.clone())
                .collect::<Vec<_>>()
            {
                let owner = types.program[function].owner;
                match owner {
                    Some(Owner::Trait(_))
                        if object
                            .is_none_or(|object| !types.select(object, &ty, &[]).is_empty()) =>
                    {
                        args[0] = ty;
                        self.implementations(types, at, function, &args, &mut targets);
                    }
                    Some(Owner::Impl(id)) => {
                        if let Some(args) = types.match_impl(id, &ty, &[]) {
                            self.call(types, at, function, args, &mut targets);
                        }
                    }
                    _ => {}
                }
            }
            self.targets.insert(at, targets);
        }
    }

    /// Code that is not read can call any of its traits' functions on a live type.
    fn add_foreign_impls(&mut self, types: &mut Types) {
        let mut by_head: Map<Option<Head>, Vec<usize>> = Map::default();
        for (index, (ty, _)) in self.live.iter().enumerate() {
            by_head.entry(ty.head()).or_default().push(index);
            by_head.entry(None).or_default().push(index);
        }
        for id in types.program.impls() {
            let header = types.program.header(Owner::Impl(id));
            let is_read =
                |id: TraitId| types.program.author(types.program[id].module) != Author::Model;
            if header.is_inherent
                || header.trait_id.is_some_and(is_read)
                || types.program.author(types.program[id].module) == Author::Model
            {
                continue;
            }
            let is_dead = |ty: &Ty| {
                ty.adt().is_some_and(|adt| types.is_read(adt)) && !by_head.contains_key(&ty.head())
            };
            if header
                .trait_args
                .iter()
                .any(|arg| arg.any(&mut { is_dead }))
            {
                continue;
            }
            let tried = self.tried.insert(id, self.live.len()).unwrap_or(0);
            let head = header
                .self_ty
                .head()
                .filter(|head| !matches!(head, Head::Foreign(_) | Head::Missing(_)));
            for &index in by_head
                .get(&head)
                .into_iter()
                .flatten()
                .filter(|index| **index >= tried)
            {
                let (ty, at) = self.live[index].clone();
                let Some(args) = types.match_impl(id, &ty, &[]) else {
                    continue;
                };
                for function in types.program[id].functions.clone() {
                    // A call that we did resolve has told us more about its types.
                    if !(self.is_reached(function) && args.contains(&Ty::Unknown)) {
                        self.call(types, at, function, args.clone(), &mut Targets::default());
                    }
                }
            }
        }
    }
}

pub(super) fn function_in(types: &Types, id: ImplId, name: Name) -> Option<FunctionId> {
    types.program[id]
        .functions
        .iter()
        .copied()
        .find(|function| types.program[*function].name == name)
}
