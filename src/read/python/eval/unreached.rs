//! Functions that the top level never calls. Those that may declare something are run as if called from outside.

use std::rc::Rc;

use ruff_text_size::{Ranged, TextRange};
use rustc_hash::{FxHashMap, FxHashSet};

use super::value::{Binding, Body, Class, Function};
use super::{Call, Data, Machine, Outcome, Value};
use crate::read::python::modules::Parsed;
use crate::read::python::{library, packages};
use crate::source::Span;

/// A function of the entry file.
pub(super) struct Defined<'a> {
    pub function: Rc<Function<'a>>,
    /// What its decorators made of it.
    pub value: Value<'a>,
    pub class: Option<Rc<Class<'a>>>,
}

impl<'a> Machine<'a> {
    pub(super) fn run_unreached(&mut self, entry: &'a Parsed, reached: &FxHashSet<Span>) -> Vec<Outcome> {
        let mut done: FxHashSet<Span> = self.declaring_nothing(entry).union(reached).copied().collect();
        let mut outcomes = Vec::new();
        // Callers tend to come after what they call, and give it better arguments than unknown ones.
        while let Some(defined) = self.defined.pop() {
            let root = defined.function.span;
            if !done.insert(root) {
                continue;
            }
            if self.is_exhausted() {
                self.gave_up_at = Some(root);
                outcomes.push(self.conclude());
                break;
            }
            let outcome = self.without_effects(|machine| {
                machine.call_from_outside(&defined);
                machine.conclude()
            });
            done.extend(&outcome.reached);
            outcomes.push(Outcome { root: Some(root), ..outcome });
        }
        outcomes
    }

    /// The functions that cannot declare a resource: their text names no recognised call, and no function that leads to
    /// one.
    fn declaring_nothing(&self, entry: &'a Parsed) -> FxHashSet<Span> {
        let others = || self.modules.iter().skip(1).filter_map(|module| module.parsed);
        let others_declare = others().any(|other| other.holds_spec_call || other.calls_rest_api);
        let calls_rest_api = entry.calls_rest_api || others().any(|other| other.calls_rest_api);
        let mut functions: FxHashMap<Span, &Function<'a>> =
            self.defined.iter().map(|it| (it.function.span, &*it.function)).collect();
        let mut users: FxHashMap<&str, Vec<Span>> = FxHashMap::default();
        let mut leading = Vec::new();
        for (span, function) in &functions {
            let text = &entry.file.text[body_range(function.body)];
            let words: FxHashSet<&str> = text.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
            for word in words {
                let global = self.heap.name(self.modules[0].scope, word);
                let leads = global.is_some_and(|global| self.may_declare(global, others_declare));
                if leads || library::is_spec_word(word, entry, calls_rest_api) || word == "import" {
                    leading.push(*span);
                }
                let is_class = global.is_some_and(|global| matches!(global.data, Data::Class(_)));
                users.entry(if is_class { "__init__" } else { word }).or_default().push(*span);
            }
        }
        while let Some(span) = leading.pop() {
            leading
                .extend(functions.remove(&span).and_then(|function| users.remove(function.name)).into_iter().flatten());
        }
        functions.into_keys().collect()
    }

    /// Whether using this global of the entry file may declare something that no function of that file does.
    fn may_declare(&self, global: &Value<'a>, others_declare: bool) -> bool {
        match &global.data {
            Data::Unknown(opaque) => packages::sends_specs(&opaque.path) && !packages::is_client(&opaque.path),
            Data::Function(function, _) if function.module == 0 => function.name.is_empty(),
            Data::Class(class) if library::is_operator_subclass(&class.foreign_bases) => true,
            Data::Function(..) | Data::Module(_) | Data::Class(_) | Data::Instance(..) => others_declare,
            Data::Partial(..) => true,
            _ => false,
        }
    }

    /// Calls a function as code that we have not seen might: with any arguments, on any instance.
    fn call_from_outside(&mut self, defined: &Defined<'a>) {
        let Defined { function, value, class } = defined;
        let call = Call::unknown(function.span);
        let Some(class) = class.as_ref().filter(|_| function.binding != Binding::Static) else {
            self.call(value, call.clone());
            // A decorator may have kept it for later.
            if !self.outcome.reached.contains(&function.span) {
                self.call_function(function, None, call);
            }
            return;
        };
        if library::is_operator_subclass(&class.foreign_bases) {
            return;
        }
        let receiver = match function.binding {
            Binding::Class => Value::computed(Data::Class(class.clone()), function.span),
            _ if function.name == "__init__" => self.blank_instance(class, function.span),
            _ => self.any_instance(class, function.span),
        };
        self.call_function(function, Some(&receiver), call);
    }
}

fn body_range(body: Body<'_>) -> TextRange {
    match body {
        Body::Block(statements) => statements.iter().map(Ranged::range).reduce(TextRange::cover).unwrap_or_default(),
        Body::Lambda(expression) => expression.range(),
    }
}
