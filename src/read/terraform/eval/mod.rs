//! Evaluating one root module, lazily and within a budget.

mod convert;
mod export;
mod expression;
mod instance;
mod reference;
mod variable;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::rc::Rc;

pub use instance::{DEEPEST_CALL, Frame, Instance};
use rustc_hash::FxHashMap;

use super::gap::{Fault, Gap, Outcome};
use super::module::{Library, Module};
use super::syntax::Expr;
use super::targets::Target;
use super::value::{Data, Fields, Val};
use crate::model::{BlankVariable, Finding};
use crate::read::Context;
use crate::source::{FileId, Span};

const STEPS: usize = 2_000_000;
/// A large configuration may take more steps, in proportion to its text.
const STEPS_PER_BYTE: usize = 2;
const DEEPEST: usize = 600;
/// Passing a long string on copies nothing, but it is charged for because the receiver may read all of it.
const WEIGHT_OF_TEXT_PER_STEP: usize = 16;
/// The charge for the work that went into a value which then proved too large.
const STEPS_PER_OVERSIZED_VALUE: usize = 100_000;

pub const ROOT: usize = 0;

pub struct Evaluator<'a> {
    pub context: &'a Context<'a>,
    library: &'a Library,
    pub target: Option<&'a Target>,
    /// One for the root and one for each instance of a local module.
    pub frames: Vec<Frame<'a>>,
    pub instances: Vec<Instance<'a>>,
    root_variables: FxHashMap<&'a str, Val>,
    /// The values that have been evaluated, by frame or instance and by declaration. `None` marks one in progress.
    memo: FxHashMap<(usize, Span), Option<Val>>,
    steps_left: usize,
    depth: usize,
    /// Whether the current expression is inside `try` or `can`.
    catching: bool,
    /// The first limit that was reached, and where.
    pub gave_up: Option<(Limit, Span)>,
    /// The variable files and data files that were read.
    pub files: Vec<FileId>,
    /// Every path whose content or existence a function asked for.
    pub consulted: BTreeSet<PathBuf>,
    pub findings: Vec<Finding>,
    pub blank_variables: Vec<BlankVariable>,
}

#[derive(Clone, Copy)]
pub enum Limit {
    Steps,
    Depth,
    Size,
}

/// The names that an expression can see.
#[derive(Clone, Default)]
pub struct Scope {
    /// `None` outside any module: in a variable file, a default or a template file.
    pub frame: Option<usize>,
    bindings: Option<Rc<Binding>>,
}

struct Binding {
    name: Box<str>,
    val: Val,
    outer: Option<Rc<Binding>>,
}

impl<'a> Evaluator<'a> {
    pub fn new(
        context: &'a Context<'a>,
        library: &'a Library,
        root: &'a Module,
        text_size: usize,
        target: Option<&'a Target>,
    ) -> Self {
        let mut evaluator = Self {
            context,
            library,
            target,
            frames: vec![Frame { module: root, call: None }],
            instances: Vec::new(),
            root_variables: FxHashMap::default(),
            memo: FxHashMap::default(),
            steps_left: STEPS + STEPS_PER_BYTE * text_size,
            depth: 0,
            catching: false,
            gave_up: None,
            files: Vec::new(),
            consulted: BTreeSet::new(),
            findings: Vec::new(),
            blank_variables: Vec::new(),
        };
        evaluator.load_root_variables();
        evaluator
    }

    /// The value of an expression, which is unknown if the expression is in error.
    pub fn value(&mut self, expr: &Expr, scope: &Scope) -> Val {
        self.eval(expr, scope).unwrap_or_else(|fault| Val::computed(fault.into_gap(), expr.span))
    }

    /// The value of an expression, which may be an unknown value. It fails only with [`Fault::Error`].
    pub fn eval(&mut self, expr: &Expr, scope: &Scope) -> Outcome<Val> {
        self.depth += 1;
        let outcome =
            if self.depth > DEEPEST { Err(self.give_up(Limit::Depth, expr.span)) } else { self.eval_form(expr, scope) };
        self.depth -= 1;
        match outcome.and_then(|val| self.charge_for_text(val, expr)) {
            Err(Fault::Unknown(gap)) | Ok(Val { data: Data::Unknown(gap), .. }) if gap.is_too_large => {
                self.give_up(Limit::Size, expr.span);
                self.steps_left = self.steps_left.saturating_sub(STEPS_PER_OVERSIZED_VALUE);
                Ok(Val::computed(Gap::past_a_limit(), expr.span))
            }
            Err(Fault::Unknown(gap)) => Ok(Val::computed(gap, expr.span)),
            other => other,
        }
    }

    fn charge_for_text(&mut self, val: Val, expr: &Expr) -> Outcome<Val> {
        match val.weight() / WEIGHT_OF_TEXT_PER_STEP {
            steps @ 1.. if matches!(val.data, Data::Text(_) | Data::Json(_)) => {
                self.spend(steps, expr.span).map(|()| val)
            }
            _ => Ok(val),
        }
    }

    /// Evaluates an expression whose errors will be caught.
    pub fn attempt(&mut self, expr: &Expr, scope: &Scope) -> Outcome<Val> {
        let was_catching = std::mem::replace(&mut self.catching, true);
        let outcome = self.eval(expr, scope);
        self.catching = was_catching;
        outcome
    }

    /// Takes steps from the budget, and fails once it is spent.
    pub fn spend(&mut self, steps: usize, at: Span) -> Outcome<()> {
        self.steps_left = self.steps_left.saturating_sub(steps);
        if self.steps_left == 0 { Err(self.give_up(Limit::Steps, at)) } else { Ok(()) }
    }

    fn give_up(&mut self, limit: Limit, at: Span) -> Fault {
        self.gave_up.get_or_insert((limit, at));
        Fault::Unknown(Gap::past_a_limit())
    }

    /// Evaluates what is declared at `declaration` once for its `owner`. What depends on itself is unknown.
    fn once(&mut self, owner: usize, declaration: Span, evaluate: impl FnOnce(&mut Self) -> Val) -> Val {
        if let Some(seen) = self.memo.get(&(owner, declaration)) {
            return seen.clone().unwrap_or_else(|| Val::computed(Gap::hinting("it depends on itself"), declaration));
        }
        self.memo.insert((owner, declaration), None);
        let was_catching = std::mem::take(&mut self.catching);
        let val = evaluate(self);
        self.catching = was_catching;
        self.memo.insert((owner, declaration), Some(val.clone()));
        val
    }
}

impl Scope {
    pub fn of(frame: usize) -> Self {
        Self { frame: Some(frame), bindings: None }
    }

    pub fn with(&self, name: &str, val: Val) -> Self {
        let binding = Binding { name: name.into(), val, outer: self.bindings.clone() };
        Self { frame: self.frame, bindings: Some(Rc::new(binding)) }
    }

    /// This scope with `name.key` and `name.value` added, as for `each` or the iterator of a `dynamic` block.
    pub fn with_pair(&self, name: &str, key: Val, value: Val) -> Self {
        let span = value.span;
        self.with(name, Val::computed(Fields::from([("key".into(), key), ("value".into(), value)]), span))
    }

    fn get(&self, name: &str) -> Option<&Val> {
        let mut bindings = std::iter::successors(self.bindings.as_deref(), |binding| binding.outer.as_deref());
        bindings.find(|binding| &*binding.name == name).map(|binding| &binding.val)
    }
}
