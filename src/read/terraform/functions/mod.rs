//! Terraform's built-in functions. One that is not here gives an unknown.

mod collection;
mod encoding;
mod file;
mod format;
mod number;
mod pattern;
mod text;

use std::sync::Arc;

pub use collection::unify;

use super::eval::{Evaluator, Scope};
use super::gap::{Fault, Gap, Outcome};
use super::syntax::Call;
use super::value::{Data, MOST_VALUES, Typing, Val};
use crate::source::Span;

/// Calls one of a group of functions by name. It gives `None` for a name that is not in its group.
type Family = fn(&str, &Arguments) -> Outcome<Option<Val>>;

const FAMILIES: &[Family] = &[collection::call, text::call, number::call, encoding::call];

/// Functions that do not walk their arguments, however large.
const CHEAP: &[&str] = &["length", "element", "coalesce", "jsonencode"];

pub fn call(evaluator: &mut Evaluator<'_>, call: &Call, scope: &Scope, span: Span) -> Outcome<Val> {
    let name = call.name.strip_prefix("core::").unwrap_or(&call.name);
    match name {
        "try" => {
            return call.arguments.iter().find_map(|choice| evaluator.attempt(choice, scope).ok()).ok_or(Fault::Error);
        }
        "can" => return can(evaluator, call, scope).map(|can| Val::computed(can, span)),
        _ => {}
    }
    let mut values = evaluator.eval_all(&call.arguments, scope)?;
    if call.expands {
        let last = values.pop().ok_or(Fault::Error)?;
        values.extend(last.items()?);
    }
    if name == "lookup" {
        return lookup(evaluator, &Arguments { values, span });
    }
    let arguments = Arguments { values: values.into_iter().map(|val| evaluator.module_as_object(val)).collect(), span };
    if !CHEAP.contains(&name) {
        evaluator.spend(arguments.values.iter().map(Val::weight).sum::<usize>() / 8, span)?;
    }
    let val = match name {
        "sensitive" => evaluator.conceal(arguments.get(0)?.clone(), arguments.result(Gap::sensitive())),
        "nonsensitive" => arguments.get(0)?.clone(),
        "jsondecode" => encoding::decode_json(evaluator.context.sources, &arguments)?,
        "yamldecode" => encoding::decode_yaml(evaluator.context.sources, &arguments)?,
        "regex" | "regexall" => arguments.result(pattern::search(evaluator, name, &arguments)?),
        "replace" => arguments.result(pattern::replace(evaluator, &arguments)?),
        _ => match FAMILIES.iter().find_map(|family| family(name, &arguments).transpose()) {
            Some(outcome) => outcome?,
            None => file::call(evaluator, name, &arguments)?,
        },
    };
    evaluator.spend(if CHEAP.contains(&name) { 1 } else { val.weight() / 2 }, span)?;
    Ok(val.typed(Typing::Untracked))
}

fn can(evaluator: &mut Evaluator<'_>, call: &Call, scope: &Scope) -> Outcome<bool> {
    match evaluator.attempt(call.arguments.first().ok_or(Fault::Error)?, scope) {
        Ok(val) if matches!(val.data, Data::Unknown(_)) && !val.is_id() => Err(val.type_fault()),
        outcome => Ok(outcome.is_ok()),
    }
}

fn lookup(evaluator: &mut Evaluator<'_>, arguments: &Arguments) -> Outcome<Val> {
    let map = arguments.get(0)?;
    if !matches!(map.data, Data::Object(_) | Data::Instance(_)) {
        return Err(map.type_fault());
    }
    match evaluator.attribute(map, &arguments.text(1)?, arguments.span) {
        Err(Fault::Error) => arguments.get(2).cloned(),
        found => found,
    }
}

/// The evaluated arguments of a call, and its place.
struct Arguments {
    values: Vec<Val>,
    span: Span,
}

impl Arguments {
    fn get(&self, index: usize) -> Outcome<&Val> {
        self.values.get(index).ok_or(Fault::Error)
    }

    fn text(&self, index: usize) -> Outcome<Arc<str>> {
        self.get(index)?.text()
    }

    fn items(&self, index: usize) -> Outcome<Vec<Val>> {
        self.get(index)?.items()
    }

    fn texts(&self, index: usize) -> Outcome<Vec<Arc<str>>> {
        self.items(index)?.iter().map(Val::text).collect()
    }

    fn result(&self, data: impl Into<Data>) -> Val {
        Val::computed(data, self.span)
    }

    fn list<T: Into<Data>>(&self, items: impl IntoIterator<Item = T>) -> Data {
        items.into_iter().take(MOST_VALUES).map(|item| self.result(item)).collect::<Vec<_>>().into()
    }
}
