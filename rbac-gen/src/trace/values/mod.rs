//! An abstract interpreter that carries values from the entry points to the requests.
//!
//! It runs every branch of every reached function, once for each distinct set of arguments, so what
//! one caller passes never leaks to another. Whatever it cannot follow is still run at the end, with
//! unknown arguments.

mod calls;
mod control;
mod eval;
mod findings;
mod frames;
mod intrinsics;
mod kinds;
mod library;
mod markers;
mod patterns;
mod places;
mod requests;
mod sites;
mod sweep;
mod value;
mod warnings;
mod written;

use super::{
    Trace,
    net::Suspicions,
    reach::{InstanceId, Point, Reached},
    types::{Typed, Types},
};
use crate::{
    project::Identity,
    source::{Body, ExprId, FunctionId, LocalId, Map, Name, Set},
};
use std::rc::Rc;
use value::Value;

pub(super) struct Interpreter<'a> {
    types: &'a mut Types,
    reached: &'a mut Reached,
    identity: &'a Identity,
    /// The frame that is running, and those that called it.
    frame: Frame,
    stack: Vec<Frame>,
    context: Context,
    runs: frames::Runs,
    sweep: sweep::Sweep,
    markers: markers::Markers,
    catalog: kinds::Catalog,
    suspicions: Suspicions,
    found: findings::Findings,
    /// The calls that were evaluated, for the net to check.
    evaluated: Set<(FunctionId, ExprId)>,
    paths: Map<InstanceId, std::sync::Arc<[String]>>,
}

#[derive(Default)]
struct Frame {
    id: usize,
    instance: InstanceId,
    body: Rc<Body>,
    typed: Rc<Typed>,
    locals: Map<LocalId, places::Local>,
    /// How many branches and loops surround what is running.
    depth: usize,
    returned: Value,
    /// Whether a `return` or a `?` has been passed.
    may_have_left: bool,
    breaks: Vec<(Name, Value)>,
    steps: usize,
}

/// What a request learns from the calls around it.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Context {
    /// Describing markers, innermost first.
    markers: Rc<[usize]>,
    phase: Phase,
    /// Outside the user's code: their nearest call.
    caller: Option<Point>,
    /// Inside the model: the function through which it was entered, and the name used.
    entry: Option<(FunctionId, Name)>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
enum Phase {
    #[default]
    Other,
    /// In the reconciler of this resource.
    Reconciling(Name),
    /// In one of the two arms of `finalizer()`.
    Applying,
    CleaningUp,
}

/// Runs the program, and returns what it found with the calls that it evaluated.
pub(super) fn interpret(
    types: &mut Types,
    reached: &mut Reached,
    identity: &Identity,
) -> (Trace, Set<(FunctionId, ExprId)>) {
    let (frame, stack, context, runs, sweep, markers, catalog, suspicions, found, evaluated, paths) =
        Default::default();
    let mut interpreter = Interpreter {
        types,
        reached,
        identity,
        frame,
        stack,
        context,
        runs,
        sweep,
        markers,
        catalog,
        suspicions,
        found,
        evaluated,
        paths,
    };
    interpreter.fill_catalog();
    interpreter.activate_standing_markers();
    interpreter.run_everything();
    let evaluated = std::mem::take(&mut interpreter.evaluated);
    (interpreter.finish(), evaluated)
}
