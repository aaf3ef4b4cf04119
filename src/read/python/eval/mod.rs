//! Works out what a Python program would pass to the libraries that we know, without running any of it.
//!
//! Whatever comes from outside the project's text is unknown. Where a condition is unknown both sides are followed,
//! each on its own copy of the heap, and what then differs is unknown too.

mod branch;
mod builtins;
mod call;
mod class;
mod collections;
mod export;
mod expression;
mod heap;
mod import;
mod operator;
mod outline;
mod reflection;
mod statement;
mod strings;
mod unreached;
mod value;

use std::mem;
use std::rc::Rc;

use ruff_text_size::Ranged;
use rustc_hash::FxHashSet;

pub use branch::Mark;
use heap::{Heap, Id, Object, Scope};
pub use outline::HOLE;
use unreached::Defined;
use value::Function;
pub use value::{Call, Data, Dict, List, Value};

use super::library::{self, Libraries};
use super::modules::{Modules, Parsed};
use crate::model::{Finding, Resource, rule};
use crate::source::Span;

/// The most steps for a module's top level. The functions that nothing called get as many again, between them.
const MOST_STEPS: usize = 1_000_000;
/// The most levels of expressions, statements and calls together.
const MOST_DEPTH: usize = 1_200;
const MOST_ITEMS: usize = 10_000;
const MOST_TEXT: usize = 100_000;
/// How far into nested lists and dicts a copy, a comparison or a spec goes. A dict can hold itself.
const MOST_NESTING: usize = 32;

/// The state of following one program.
pub struct Machine<'a> {
    pub files: &'a Modules<'a>,
    pub libraries: Libraries<'a>,
    pub outcome: Outcome,
    /// The faults of imported modules that do not parse.
    pub unreadable: Vec<&'a Finding>,
    heap: Heap<'a>,
    objects: usize,
    modules: Vec<import::Module<'a>>,
    frame: Frame<'a>,
    /// The functions being called, each with the value of `forks` when it began.
    active: Vec<(Span, usize)>,
    /// The entry file's functions, in the order their definitions ran.
    defined: Vec<Defined<'a>>,
    steps: usize,
    depth: usize,
    exported: usize,
    /// How many unknown conditions have been met.
    forks: usize,
    /// How many loops of unknown length are running.
    repeating: usize,
    /// Whether the functions that nothing called are being run.
    pub is_unreached: bool,
    /// Where a limit was first exceeded.
    gave_up_at: Option<Span>,
}

/// The result of running a module's top level, or one function that nothing had called.
#[derive(Default)]
pub struct Outcome {
    /// The function that was run, or `None` for the top level.
    pub root: Option<Span>,
    /// The functions that were called on the way.
    pub reached: FxHashSet<Span>,
    pub resources: Vec<Resource>,
    /// Further versions of resources that are already declared, each with the span and key of the first.
    pub restated: Vec<Resource>,
    pub findings: Vec<Finding>,
}

/// One call, or one module's top level.
struct Frame<'a> {
    scope: Id,
    module: usize,
    /// In a method: the function, and what it is bound to.
    method: Option<(Rc<Function<'a>>, Value<'a>)>,
    /// Names declared `global` or `nonlocal`, with the scope that holds each.
    outer_names: Vec<(&'a str, Id)>,
    exits: Exits<'a>,
    /// The last expression that stood as a statement.
    unused_result: Option<Span>,
    is_generator: bool,
    is_class_body: bool,
}

/// The paths that have left the statements being run, each with its heap.
#[derive(Default)]
struct Exits<'a> {
    returns: Vec<(Heap<'a>, Value<'a>)>,
    raises: Vec<Heap<'a>>,
    breaks: Vec<Heap<'a>>,
    continues: Vec<Heap<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    Next,
    /// Every path has gone to [`Exits`], and taken its heap along.
    Left,
}

impl<'a> Machine<'a> {
    pub fn new(files: &'a Modules<'a>, libraries: Libraries<'a>) -> Self {
        Self {
            files,
            libraries,
            outcome: Outcome::default(),
            unreadable: Vec::new(),
            heap: Heap::default(),
            objects: 0,
            modules: Vec::new(),
            frame: Frame::new(Id(0), 0),
            active: Vec::new(),
            defined: Vec::new(),
            steps: 0,
            depth: 0,
            exported: 0,
            forks: 0,
            repeating: 0,
            is_unreached: false,
            gave_up_at: None,
        }
    }

    /// Runs a file as a script, then each of its functions that this did not reach.
    pub fn run(mut self, entry: &'a Parsed) -> Vec<Outcome> {
        self.run_module(entry, "__main__");
        let top_level = self.conclude();
        (self.steps, self.is_unreached) = (0, true);
        let mut outcomes = self.run_unreached(entry, &top_level.reached);
        outcomes.insert(0, top_level);
        outcomes
    }

    /// Takes what has been declared since the previous call.
    pub fn conclude(&mut self) -> Outcome {
        library::conclude(self);
        if let Some(span) = self.gave_up_at.take() {
            let message = "this code does too much to follow, so some of what it declares was not checked";
            self.outcome.findings.push(Finding::note(rule::NOT_ANALYSED, span, message));
            let Outcome { resources, restated, .. } = &mut self.outcome;
            resources.iter_mut().chain(restated).for_each(|resource| resource.facts.partial = true);
        }
        mem::take(&mut self.outcome)
    }

    /// Whether the code being run may run any number of times.
    pub fn is_repeating(&self) -> bool {
        self.repeating > 0
    }

    /// The file whose code is being run.
    pub fn current_file(&self) -> Option<&'a Parsed> {
        self.modules.get(self.frame.module)?.parsed
    }

    pub fn charge(&mut self, steps: usize) {
        self.steps = self.steps.saturating_add(steps);
    }

    pub fn list(&self, value: &Value<'a>) -> Option<&List<'a>> {
        self.heap.list(value)
    }

    pub fn dict(&self, value: &Value<'a>) -> Option<&Dict<'a>> {
        self.heap.dict(value)
    }

    pub fn new_list(&mut self, list: List<'a>, span: Span) -> Value<'a> {
        let list = if list.items.len() > MOST_ITEMS { List::unknown() } else { list };
        Value::computed(Data::List(self.allocate(Object::List(list))), span)
    }

    pub fn new_dict(&mut self, dict: Dict<'a>, span: Span) -> Value<'a> {
        Value::computed(Data::Dict(self.allocate(Object::Dict(dict))), span)
    }

    pub fn dict_mut(&mut self, value: &Value<'a>) -> Option<&mut Dict<'a>> {
        let Data::Dict(id) = value.data else { return None };
        if let Object::Dict(dict) = self.object_mut(id)? { Some(dict) } else { None }
    }

    fn list_mut(&mut self, value: &Value<'a>) -> Option<&mut List<'a>> {
        let Data::List(id) = value.data else { return None };
        let Object::List(list) = self.object_mut(id)? else { return None };
        if list.items.len() > MOST_ITEMS {
            *list = List::unknown();
        }
        Some(list)
    }

    fn new_text(&mut self, text: String, span: Span) -> Value<'a> {
        self.charge(text.len() / 64);
        if text.len() > MOST_TEXT { Value::unknown(span) } else { Value::text(text, span) }
    }

    fn new_scope(&mut self, parent: Option<Id>) -> Id {
        self.allocate(Object::Scope(Scope { parent, ..Scope::default() }))
    }

    fn set_name(&mut self, scope: Id, name: &'a str, value: Value<'a>) {
        if let Some(Object::Scope(scope)) = self.object_mut(scope) {
            scope.names.insert(name, value);
        }
    }

    fn allocate(&mut self, object: Object<'a>) -> Id {
        self.charge(1 + object.size());
        let id = Id(self.objects);
        self.objects += 1;
        self.heap.put(id, object);
        id
    }

    fn object_mut(&mut self, id: Id) -> Option<&mut Object<'a>> {
        let (object, copied) = self.heap.get_mut(id)?;
        self.steps += copied / 8;
        Some(object)
    }

    fn span(&self, node: &impl Ranged) -> Span {
        let range = node.range();
        Span { file: self.modules[self.frame.module].file, start: range.start().into(), end: range.end().into() }
    }

    pub fn is_exhausted(&self) -> bool {
        self.steps > MOST_STEPS
    }

    /// Does `work` one level deeper and charges a step, unless that exceeds a limit.
    fn step<T>(&mut self, span: Span, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.steps += 1;
        if self.is_exhausted() || self.depth >= MOST_DEPTH {
            self.gave_up_at.get_or_insert(span);
            return None;
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        Some(result)
    }
}

impl Frame<'_> {
    fn new(scope: Id, module: usize) -> Self {
        Self {
            scope,
            module,
            method: None,
            outer_names: Vec::new(),
            exits: Exits::default(),
            unused_result: None,
            is_generator: false,
            is_class_body: false,
        }
    }
}
