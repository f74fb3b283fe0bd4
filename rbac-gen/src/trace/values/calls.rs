//! Calls functions and closures, and at the end runs whatever no call reached.

use super::{
    Context, Frame, Interpreter,
    places::Place,
    value::{Atom, Closure, Value},
};
use crate::{
    diagnostic::{Code, Diagnostic},
    source::{Author, Expr, ExprId, Map, Name, Pat, Set},
    trace::reach::{InstanceId, Point},
};
use std::{collections::VecDeque, rc::Rc};

#[derive(Clone, Default)]
pub(super) struct Argument {
    pub value: Value,
    pub place: Option<Place>,
    /// Where it is written, if it is in the running frame.
    pub expr: Option<ExprId>,
}

impl From<Value> for Argument {
    fn from(value: Value) -> Self {
        Self {
            value,
            ..Self::default()
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Outcome {
    pub result: Value,
    /// The new values of the arguments that were changed through a reference.
    changed: Vec<(usize, Value)>,
    /// How many functions it is the outcome of.
    callees: usize,
}

#[derive(Default)]
pub(super) struct Calls {
    /// `None` while the call is running.
    outcomes: Map<(InstanceId, Vec<Value>, Context), Option<Outcome>>,
    usage: Map<InstanceId, Usage>,
    /// Functions and closures that exist as values, and those that have been called.
    made: VecDeque<(Atom, Context)>,
    called: Set<Atom>,
    escaped: Set<Value>,
    /// Calls to make once the stack is empty.
    postponed: VecDeque<(Postponed, Context)>,
    frames: usize,
    steps: usize,
}

enum Postponed {
    Value(Atom),
    Instance(InstanceId, Vec<Value>),
}

#[derive(Default)]
struct Usage {
    runs: usize,
    steps: usize,
    running: usize,
}

/// Past both of these, a function is run only once more, with unknown arguments.
const MAX_RUNS_EACH: usize = 64;
const MAX_STEPS_EACH: usize = 50_000;
const MAX_RECURSION: usize = 3;
const MAX_STACK: usize = 2_000;
/// For each reached instance, on average.
const STEPS_PER_INSTANCE: usize = 60_000;

impl Interpreter<'_> {
    pub(super) fn run_everything(&mut self) {
        let mut next = 0;
        loop {
            let (job, context) = if let Some(job) = self.calls.postponed.pop_front() {
                job
            } else if let Some((atom, context)) = self.calls.made.pop_front() {
                if self.calls.called.contains(&atom) {
                    continue;
                }
                (Postponed::Value(atom), context)
            } else if next < self.reached.instances.len() {
                next += 1;
                if self.calls.usage.contains_key(&(next - 1))
                    || self.author_of(next - 1) == Author::Model
                {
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

    pub(super) fn is_exhausted(&self) -> bool {
        self.calls.steps + self.frame.steps
            > STEPS_PER_INSTANCE * (self.reached.instances.len() + 50)
    }

    pub(super) fn may_be_called_later(&mut self, value: &Value) {
        if self.author_of(self.frame.instance) != Author::Model {
            let callable = value
                .atoms()
                .iter()
                .filter(|atom| matches!(atom, Atom::Function(_) | Atom::Closure(_)));
            self.calls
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
        if !value.is_precious() || !self.calls.escaped.insert(value.clone()) {
            return;
        }
        for atom in value.atoms() {
            match atom {
                Atom::Function(_) | Atom::Closure(_) => self
                    .calls
                    .postponed
                    .push_back((Postponed::Value(atom.clone()), self.context.clone())),
                _ => atom
                    .children()
                    .for_each(|inner| self.functions_escape(inner)),
            }
        }
    }

    pub(super) fn note_evaluated(&mut self, expr: ExprId) {
        self.evaluated
            .insert((self.reached.instances[self.frame.instance].function, expr));
    }

    pub(super) fn arguments(&mut self, exprs: &[ExprId]) -> Vec<Argument> {
        exprs
            .iter()
            .map(|&expr| Argument {
                value: self.eval(expr),
                place: self.place(expr),
                expr: Some(expr),
            })
            .collect()
    }

    pub(super) fn method(&mut self, id: ExprId, name: Name, args: &[ExprId]) -> Value {
        let args = self.arguments(args);
        self.note_evaluated(id);
        self.report_suspicion(id);
        let outcome = self.run_targets((self.frame.instance, id), name, &args);
        self.write_back(&args, outcome)
    }

    pub(super) fn call_expression(&mut self, id: ExprId, callee: ExprId, args: &[ExprId]) -> Value {
        let callee = match &self.frame.body.clone().exprs[callee] {
            Expr::Path(path, _) => self.path(callee, path),
            _ => self.eval(callee),
        };
        let args = self.arguments(args);
        self.report_suspicion(id);
        let outcome = self.call_value(&callee, &args, Some(id));
        self.write_back(&args, outcome)
    }

    fn write_back(&mut self, args: &[Argument], outcome: Outcome) -> Value {
        for (index, arg) in args.iter().enumerate() {
            let changed: Value = outcome
                .changed
                .iter()
                .filter(|(at, _)| *at == index)
                .map(|(_, value)| value.clone())
                .collect();
            if !changed.is_empty() && arg.place.is_some() {
                let changed = self.bounded(changed);
                match arg
                    .place
                    .as_ref()
                    .is_some_and(|place| self.is_certain(place))
                    && outcome.callees == 1
                {
                    true => self.overwrite(arg.place.clone(), changed),
                    false => self.add_changes(arg, changed),
                }
            }
        }
        outcome.result
    }

    /// Writes back a change that may not have happened. Field by field keeps the alternatives few.
    fn add_changes(&mut self, arg: &Argument, changed: Value) {
        match (&arg.place, arg.value.atoms(), changed.atoms()) {
            (Some(place), [before], [Atom::Record(after)])
                if before.to_record().variant == after.variant
                    && before.to_record().rest == after.rest =>
            {
                let before = before.to_record();
                for (name, value) in after
                    .fields
                    .iter()
                    .filter(|(name, value)| before.written(name) != Some(value))
                {
                    self.add_changes(
                        &Argument {
                            value: before.written(name).cloned().unwrap_or(before.rest.clone()),
                            place: Some(place.clone().field(name)),
                            expr: None,
                        },
                        value.clone(),
                    );
                }
            }
            _ => self.add_to(arg.place.clone(), changed),
        }
    }

    /// Calls a function value with `argument` for each of its parameters.
    pub(super) fn call_with(&mut self, callee: &Value, argument: &Argument) -> Value {
        callee.flat_map(|atom| {
            let args = vec![argument.clone(); self.arity(atom)];
            self.call_and_write_back(&atom.clone().into(), &args)
        })
    }

    pub(super) fn call_and_write_back(&mut self, callee: &Value, args: &[Argument]) -> Value {
        let mut outcome = self.call_value(callee, args, None);
        // The argument may be one row of several, so its new value only adds to the place.
        for (index, value) in std::mem::take(&mut outcome.changed) {
            if let Some(place) = args.get(index).and_then(|arg| arg.place.clone()) {
                self.add_to(Some(place), value);
            }
        }
        outcome.result
    }

    fn arity(&mut self, callable: &Atom) -> usize {
        let (instance, expr) = match callable {
            Atom::Function(point) => *point,
            Atom::Closure(closure) => (closure.instance, closure.expr),
            _ => return 1,
        };
        let typed = self.types.typed(self.reached.instances[instance].function);
        if typed.types[expr].head() == Some(crate::source::Head::Fn) {
            typed.types[expr].args().len() - 1
        } else {
            1
        }
    }

    fn call_value(&mut self, callee: &Value, args: &[Argument], at: Option<ExprId>) -> Outcome {
        let values = || args.iter().map(|arg| arg.value.clone());
        let mut all = Outcome::default();
        for atom in callee
            .clone()
            .or_unknown()
            .atoms()
            .iter()
            .filter(|atom| !atom.is_absent())
        {
            self.calls.called.insert(atom.clone());
            let outcome = match atom {
                Atom::Function(point) => {
                    let body = self
                        .types
                        .program
                        .body(self.reached.instances[point.0].function);
                    let name = if let Expr::Path(path, _) = &body.exprs[point.1] {
                        path.name()
                    } else {
                        ""
                    };
                    self.run_targets(*point, name, args)
                }
                Atom::Closure(closure) => self.run_closure(closure, values().collect(), at),
                Atom::Constructor(ty, variant) => {
                    Outcome::returning(self.construct(ty.clone(), *variant, values().collect()))
                }
                _ => {
                    let inputs: Value = values().collect();
                    self.escape(&inputs);
                    Outcome::returning(inputs.blurred())
                }
            };
            all.merge(outcome);
        }
        all
    }

    pub(super) fn is_library(&self, expr: ExprId) -> bool {
        self.reached
            .targets
            .get(&(self.frame.instance, expr))
            .is_none_or(|targets| targets.instances.is_empty())
    }

    pub(super) fn names_a_constant(&self, point: Point) -> bool {
        match self.frame.typed.callees.get(&point.1) {
            Some(crate::trace::types::Callee::Known(all)) => all
                .iter()
                .any(|(function, _)| self.types.program[*function].is_constant()),
            _ => false,
        }
    }

    /// Runs whatever the method call or the path at `point` may mean.
    pub(super) fn run_targets(&mut self, point: Point, name: Name, args: &[Argument]) -> Outcome {
        let targets = self
            .reached
            .targets
            .get(&point)
            .cloned()
            .unwrap_or_default();
        let mut all = Outcome::default();
        if targets.library || targets.instances.is_empty() {
            all = Outcome::returning(self.library(point, name, args));
        }
        for instance in targets.instances {
            let outer = self.context.clone();
            let from = self.author_of(point.0);
            self.context.caller = if from == Author::User {
                Some(point)
            } else {
                outer.caller.or_else(|| self.nearest_user_point(point.0))
            };
            if from != Author::Model {
                self.context.entry = Some((self.reached.instances[instance].function, name));
            }
            all.merge(
                self.run_instance(instance, args.iter().map(|arg| arg.value.clone()).collect()),
            );
            self.context = outer;
        }
        all
    }

    pub(super) fn run_instance(&mut self, instance: InstanceId, mut args: Vec<Value>) -> Outcome {
        let (function, author) = (
            self.reached.instances[instance].function,
            self.author_of(instance),
        );
        args.resize(
            self.types.program.signature(function).params.len(),
            Value::unknown(),
        );
        if self.types.program[function]
            .attribute("intrinsic")
            .is_some()
            && author == Author::Model
        {
            return Outcome::returning(self.intrinsic(instance, &args));
        }
        let mut context = self.context.clone();
        context.entry = context.entry.filter(|_| author == Author::Model);
        context.caller = context.caller.filter(|_| author != Author::User);

        let mut key = (instance, args, context);
        if !self.calls.outcomes.contains_key(&key)
            && author != Author::Model
            && self.is_overused(instance)
        {
            key.1
                .iter_mut()
                .for_each(|arg| self.escape(&std::mem::replace(arg, Value::unknown())));
            key.2.markers = Rc::default();
        }
        let unknown = Outcome::returning(Value::unknown());
        if let Some(outcome) = self.calls.outcomes.get(&key) {
            return outcome.clone().unwrap_or(unknown);
        }
        if self.stack.len() > MAX_STACK {
            key.1.iter().for_each(|arg| self.owners_escape(arg));
            self.calls
                .postponed
                .push_back((Postponed::Instance(instance, key.1), key.2));
            return unknown;
        }
        self.calls.outcomes.insert(key.clone(), None);
        let outer = std::mem::replace(&mut self.context, key.2.clone());
        let sent = if author == Author::Model {
            self.send(instance, &key.1)
        } else {
            None
        };
        let body = self.types.program.body(function);
        let (mut outcome, _) = self.in_frame(instance, &[], &body.params, &key.1, body.root);
        if outcome.result.is_empty() {
            outcome.result = sent.unwrap_or_else(Value::unknown);
        }
        self.context = outer;
        self.calls.outcomes.insert(key, Some(outcome.clone()));
        outcome
    }

    fn is_overused(&self, instance: InstanceId) -> bool {
        let is_spent = |usage: &Usage| {
            usage.running >= MAX_RECURSION
                || usage.runs > MAX_RUNS_EACH && usage.steps > MAX_STEPS_EACH
        };
        self.calls.usage.get(&instance).is_some_and(is_spent) || self.is_exhausted()
    }

    fn run_closure(
        &mut self,
        closure: &Rc<Closure>,
        mut args: Vec<Value>,
        at: Option<ExprId>,
    ) -> Outcome {
        let body = self
            .types
            .program
            .body(self.reached.instances[closure.instance].function);
        let Expr::Closure {
            params, body: root, ..
        } = &body.exprs[closure.expr]
        else {
            return Outcome::default();
        };
        if self.stack.len() > MAX_STACK * 2 || self.is_exhausted() {
            self.escape(&Value::tuple(args).join(Atom::Closure(closure.clone())));
            return Outcome::returning(Value::unknown());
        }
        args.resize(params.len(), Value::unknown());
        // It keeps the markers of where it was written, and gains those of where it is called.
        let called_under = self
            .context
            .markers
            .iter()
            .filter(|marker| !closure.context.markers.contains(marker));
        let markers = closure
            .context
            .markers
            .iter()
            .chain(called_under)
            .copied()
            .collect();
        let called_here = at
            .filter(|_| self.author_of(self.frame.instance) == Author::User)
            .map(|expr| (self.frame.instance, expr));
        let context = Context {
            markers,
            phase: self.context.phase,
            caller: closure.context.caller.or(called_here),
            entry: closure.context.entry,
        };
        let outer = std::mem::replace(&mut self.context, context);
        let (outcome, frame) =
            self.in_frame(closure.instance, &closure.captured, params, &args, *root);
        self.context = outer;

        for (local, before) in &closure.captured {
            let Some(after) = frame
                .locals
                .get(local)
                .map(|local| local.value.clone())
                .filter(|after| after != before)
            else {
                continue;
            };
            let owner = self
                .stack
                .iter_mut()
                .chain([&mut self.frame])
                .rev()
                .find(|frame| frame.id == closure.frame);
            if !owner.is_some_and(|owner| owner.store(&Place::of(*local), &after, false)) {
                self.escape(&after);
            }
        }
        outcome
    }

    fn in_frame(
        &mut self,
        instance: InstanceId,
        captured: &[(usize, Value)],
        params: &[Pat],
        args: &[Value],
        root: ExprId,
    ) -> (Outcome, Frame) {
        let function = self.reached.instances[instance].function;
        let (body, typed) = (
            self.types.program.body(function),
            self.types.typed(function),
        );
        self.calls.frames += 1;
        let is_whole = usize::from(root == body.root);
        self.calls.usage.entry(instance).or_default().running += is_whole;
        let frame = Frame {
            id: self.calls.frames,
            instance,
            body,
            typed,
            ..Frame::default()
        };
        self.stack.push(std::mem::replace(&mut self.frame, frame));

        captured
            .iter()
            .for_each(|(local, value)| self.declare(*local, value.clone(), None));
        params
            .iter()
            .zip(args)
            .for_each(|(pat, arg)| self.bind(pat, arg.clone(), None));
        self.frame
            .locals
            .values_mut()
            .for_each(|local| local.is_given = true);
        // A closure may never run, so its writes only add to what is there.
        self.frame.depth = 1 - is_whole;
        let result = self.eval(root);

        let frame = std::mem::replace(&mut self.frame, self.stack.pop().unwrap_or_default());
        let usage = self.calls.usage.entry(instance).or_default();
        (usage.runs, usage.steps, usage.running) = (
            usage.runs + is_whole,
            usage.steps + frame.steps,
            usage.running - is_whole,
        );
        self.calls.steps += frame.steps;
        let changed = params
            .iter()
            .zip(args)
            .enumerate()
            .filter_map(|(index, (pat, arg))| {
                let local = by_reference(pat).filter(|local| !frame.body.locals[*local])?;
                Some((
                    index,
                    frame
                        .locals
                        .get(&local)
                        .map(|local| local.value.clone())
                        .filter(|value| value != arg)?,
                ))
            });
        (
            Outcome {
                result: result.join(frame.returned.clone()),
                changed: changed.collect(),
                callees: 1,
            },
            frame,
        )
    }
}

fn by_reference(pat: &Pat) -> Option<usize> {
    match pat {
        Pat::Bind(local) => Some(*local),
        Pat::Typed(pat, _) => by_reference(pat),
        _ => None,
    }
}

impl Outcome {
    fn returning(result: Value) -> Self {
        Self {
            result,
            changed: Vec::new(),
            callees: 1,
        }
    }

    fn merge(&mut self, other: Outcome) {
        self.result = self.result.join(other.result);
        self.changed.extend(other.changed);
        self.callees += other.callees;
    }
}
