//! Evaluating an expression, so that no way of filling in its unknowns could give another answer.

use std::cmp::Ordering;
use std::rc::Rc;

use cel::IdedExpr;
use cel::common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, LiteralValue, SelectExpr, operators as op};
use regex::Regex;
use rust_decimal::Decimal;

use super::value::{Gap, Outcome, Stop, Value, either, fault};
use super::{Expression, Fact, Input, On};
use crate::model::{self, Node};
use crate::source::Span;

/// The most steps for one expression on one subject. An operation is a step,
/// and so is each item, or 8 bytes of text, that it handles.
const MOST_STEPS: usize = 1_000_000;
const BYTES_IN_A_STEP: usize = 8;

/// A value of the spec that an expression found.
#[derive(Debug, Clone, Copy)]
pub struct Read<'a> {
    pub node: &'a Node,
    /// Where its key is written, if it has one.
    pub key: Option<Span>,
}

pub(super) struct Evaluator<'a> {
    on: On,
    /// The text of the expression.
    source: &'a str,
    input: &'a Input<'a>,
    /// The variables of the loops that are under way. One that is unknown stops only what uses it.
    locals: Vec<(&'a str, Outcome<'a>)>,
    steps: usize,
    /// The regular expressions whose compiling has been counted in `steps`.
    pub(super) patterns: Vec<Rc<Regex>>,
    pub reads: Vec<Read<'a>>,
    pub facts: Vec<(Fact, Decimal)>,
}

impl<'a> Evaluator<'a> {
    pub fn new(on: On, input: &'a Input<'a>) -> Self {
        Self {
            on,
            source: "",
            input,
            locals: Vec::new(),
            steps: 0,
            patterns: Vec::new(),
            reads: Vec::new(),
            facts: Vec::new(),
        }
    }

    pub fn decide(&mut self, expression: &'a Expression) -> Outcome<'a, bool> {
        self.source = &expression.text;
        self.truth(&expression.root)
    }

    fn truth(&mut self, at: &'a IdedExpr) -> Outcome<'a, bool> {
        match self.value(at)? {
            Value::Scalar(cel::Value::Bool(flag)) => Ok(flag),
            other => fault(format!("it has {} where true or false is needed", other.sort())),
        }
    }

    fn value(&mut self, at: &'a IdedExpr) -> Outcome<'a> {
        self.charge(1)?;
        match &at.expr {
            Expr::Literal(LiteralValue::String(text)) => Ok(Value::Text(text.inner())),
            Expr::Literal(literal) => cel::Value::try_from(literal.to_val().as_ref())
                .map(Value::Scalar)
                .or_else(|_| fault("it has a literal that cannot be read")),
            Expr::Ident(name) => self.variable(name),
            Expr::Select(select) => self.select(select),
            Expr::Call(call) => self.call(call),
            Expr::Comprehension(each) => self.fold(each),
            Expr::List(list) => {
                Ok(Value::List(Rc::new(list.elements.iter().map(|item| self.value(item)).collect::<Outcome<'a, _>>()?)))
            }
            Expr::Map(map) => {
                let mut entries = Vec::new();
                for entry in &map.entries {
                    let EntryExpr::MapEntry(entry) = &entry.expr else { continue };
                    let Some(key) = self.value(&entry.key)?.as_str().map(str::to_owned) else {
                        return fault("it has a map whose keys are not text");
                    };
                    self.charge(key.len() / BYTES_IN_A_STEP)?;
                    entries.push((key, self.value(&entry.value)?));
                }
                Ok(Value::Map(Rc::new(entries)))
            }
            Expr::Struct(_) | Expr::Unspecified => fault("it builds a protobuf message"),
        }
    }

    fn variable(&mut self, name: &str) -> Outcome<'a> {
        if let Some((_, value)) = self.locals.iter().rfind(|(own, _)| *own == name) {
            return value.clone();
        }
        match name {
            _ if name == self.on.word() => self.input.spec.value(name),
            "job" => self.input.job.map_or(Ok(Value::Scalar(cel::Value::Null)), |job| job.value(name)),
            "scheduled" => self.input.scheduled.map(Value::of).ok_or(Stop::Unknown(Gap::Schedule)),
            "target" => Ok(Value::Text(self.input.target)),
            "mode" => Ok(Value::Text(self.input.mode)),
            "file" => Ok(Value::Text(self.input.file)),
            _ => fault(format!("it has no variable `{name}`")),
        }
    }

    fn select(&mut self, select: &'a SelectExpr) -> Outcome<'a> {
        if let Expr::Ident(group) = &select.operand.expr
            && let Some(fact) = Fact::named(group, &select.field)
            && self.locals.iter().all(|(own, _)| own != group)
        {
            let number = (self.input.fact)(fact).ok_or(Stop::Unknown(Gap::Fact(fact)))?;
            self.facts.push((fact, number));
            return Ok(Value::number(number, matches!(fact, Fact::Cores | Fact::Gpus)));
        }
        let holder = self.value(&select.operand)?;
        if !select.test {
            return self.step(&holder, &select.field, false);
        }
        match self.look_up(&holder, &select.field) {
            // The id of a resource is there, though what it will be is unknown. Any other unknown may turn out null.
            Err(Stop::Unknown(Gap::Value(node, _))) if is_an_id(node) => Ok(Value::of(true)),
            found => Ok(Value::of(found?.is_some())),
        }
    }

    /// `holder.key`, or `holder.?key`. Once a path is optional, the rest of it is.
    pub(super) fn step(&mut self, holder: &Value<'a>, key: &str, is_optional: bool) -> Outcome<'a> {
        match self.look_up(holder, key)? {
            found if is_optional || matches!(holder, Value::Optional(_)) => Ok(Value::Optional(found.map(Rc::new))),
            Some(value) => Ok(value),
            None if holder.is_list() => fault("it reads past the end of a list"),
            None => fault(format!(
                "it reads {}, which is not set here. Write `.?` and `.orValue(…)`, or test with `has` first",
                self.quoted(key)
            )),
        }
    }

    /// A key as a message may name it. It is shown only if the rule writes it, since one from a spec may be a secret.
    fn quoted(&self, key: &str) -> String {
        if self.source.contains(key) { format!("`{key}`") } else { "a key".to_owned() }
    }

    /// The value under a key or an index. `None` only if it is certain that there is none.
    fn look_up(&mut self, holder: &Value<'a>, key: &str) -> Outcome<'a, Option<Value<'a>>> {
        self.charge(key.len() / BYTES_IN_A_STEP)?;
        match holder {
            Value::Optional(None) | Value::Scalar(cel::Value::Null) => Ok(None),
            Value::Optional(Some(inner)) => self.look_up(inner, key),
            Value::Scalar(_) | Value::Text(_) => fault(format!("it looks inside {}", holder.sort())),
            Value::List(items) => Ok(key.parse().ok().and_then(|index: usize| items.get(index)).cloned()),
            Value::Map(entries) => {
                self.charge(entries.len())?;
                Ok(entries.iter().find(|(own, _)| own == key).map(|(_, value)| value.clone()))
            }
            Value::Spec(part) => {
                // An unknown block may stand for any number of them, so those after it have no certain index.
                if let Ok(index) = key.parse::<usize>()
                    && let Some(block) = part.node.items().iter().take(index).find(|item| part.is_unknown_block(item))
                {
                    return Err(Stop::Unknown(Gap::Value(block, String::new())));
                }
                let Some(node) = part.node.child(key) else { return part.whole(Some(key)).map(|()| None) };
                self.reads.push(Read { node, key: part.node.key_span(key) });
                part.child(key, node).value(key).map(Some)
            }
        }
    }

    fn call(&mut self, call: &'a CallExpr) -> Outcome<'a> {
        let name = call.func_name.as_str();
        let mut each = arguments(call);
        let Some(first) = each.next() else { return fault(format!("`{name}` has no arguments")) };
        match (name, each.next(), each.next()) {
            (op::LOGICAL_OR | op::LOGICAL_AND, Some(second), _) => {
                let left = self.truth(first);
                either(name == op::LOGICAL_OR, left, || self.truth(second)).map(Value::of)
            }
            (op::LOGICAL_NOT, ..) => Ok(Value::of(!self.truth(first)?)),
            (op::NOT_STRICTLY_FALSE, ..) => Ok(Value::of(self.truth(first).unwrap_or(true))),
            (op::CONDITIONAL, Some(then), Some(otherwise)) => {
                let chosen = if self.truth(first)? { then } else { otherwise };
                self.value(chosen)
            }
            ("orValue" | "or" | "hasValue" | "value", other, _) => match (self.value(first)?, other) {
                (Value::Optional(held), _) if name == "hasValue" => Ok(Value::of(held.is_some())),
                (whole @ Value::Optional(Some(_)), _) if name == "or" => Ok(whole),
                (Value::Optional(Some(held)), _) => Ok(Rc::unwrap_or_clone(held)),
                (Value::Optional(None), Some(other)) => self.value(other),
                (Value::Optional(None), None) => fault("it takes the `value()` of something that is not set"),
                (plain, _) => fault(format!("`{name}` follows {}, and needs a `.?` before it", plain.sort())),
            },
            ("size", ..) => {
                let of = self.value(first)?;
                self.size(&of).map(|size| Value::of(size as i64))
            }
            (op::OPT_SELECT | op::INDEX | op::OPT_INDEX, Some(key), _) => {
                let holder = self.value(first)?;
                let key = self.value(key)?;
                match &key {
                    _ if let Some(key) = key.as_str() => self.step(&holder, key, name != op::INDEX),
                    Value::Scalar(cel::Value::Int(index)) => self.step(&holder, &index.to_string(), name != op::INDEX),
                    other => fault(format!("it has {} for an index", other.sort())),
                }
            }
            (_, Some(second), None) => {
                // `map` and `filter` add to their result at each turn. Taking it out lets it grow in place.
                let left = match (&first.expr, self.locals.last_mut()) {
                    (Expr::Ident(own), Some((result, held))) if own == result && own.starts_with('@') => {
                        std::mem::replace(held, Ok(Value::Optional(None)))?
                    }
                    _ => self.value(first)?,
                };
                let right = self.value(second)?;
                self.binary(name, left, right, call)
            }
            _ => {
                let values = arguments(call).map(|argument| self.value(argument)).collect::<Outcome<'a, Vec<_>>>()?;
                self.library(call, &values)
            }
        }
    }

    fn binary(&mut self, name: &str, left: Value<'a>, right: Value<'a>, call: &CallExpr) -> Outcome<'a> {
        self.charge(steps_for(&left) + steps_for(&right))?;
        let holds: fn(Ordering) -> bool = match name {
            op::EQUALS | op::NOT_EQUALS => return Ok(Value::of(self.equals(&left, &right)? == (name == op::EQUALS))),
            op::IN => return self.contains(&right, &left).map(Value::of),
            op::ADD if left.is_list() && right.is_list() => {
                let mut items = match left {
                    Value::List(items) if Rc::strong_count(&items) == 1 => Rc::unwrap_or_clone(items),
                    other => self.known_items(&other)?,
                };
                items.extend(self.known_items(&right)?);
                return Ok(Value::List(Rc::new(items)));
            }
            "matches" if let Some((text, written)) = left.as_str().zip(right.as_str()) => {
                return self.matches(text, written).map(Value::of);
            }
            op::LESS => Ordering::is_lt,
            op::LESS_EQUALS => Ordering::is_le,
            op::GREATER => Ordering::is_gt,
            op::GREATER_EQUALS => Ordering::is_ge,
            _ => return self.library(call, &[left, right]),
        };
        match (&left, &right) {
            _ if let Some((ours, theirs)) = left.as_str().zip(right.as_str()) => Ok(Value::of(holds(ours.cmp(theirs)))),
            (Value::Scalar(ours), Value::Scalar(theirs)) if let Some(order) = ours.partial_cmp(theirs) => {
                Ok(Value::of(holds(order)))
            }
            _ => fault(format!("it compares {} with {}", left.sort(), right.sort())),
        }
    }

    /// `all`, `exists`, `exists_one`, `map` and `filter`, which the parser has turned into one kind of loop.
    fn fold(&mut self, each: &'a ComprehensionExpr) -> Outcome<'a> {
        let over = self.value(&each.iter_range)?;
        let (items, mut result) = (self.items(&over)?, self.value(&each.accu_init));
        let (reads, mut is_decided) = (self.reads.len(), false);
        for (item, read) in items {
            self.charge(1)?;
            self.reads.extend(read);
            self.locals.extend([(each.iter_var.as_str(), item), (each.accu_var.as_str(), result)]);
            result = self.value(&each.loop_step);
            self.locals.truncate(self.locals.len() - 2);
            is_decided = !self.with_result(each, result.clone(), |own| own.truth(&each.loop_cond))?;
            if is_decided {
                break;
            }
            // An item that decided nothing is not the one to show.
            self.reads.truncate(reads);
        }
        if let (Value::Spec(part), false) = (over, is_decided) {
            part.whole(None)?;
        }
        self.with_result(each, result, |own| own.value(&each.result))
    }

    fn with_result<T>(
        &mut self,
        each: &'a ComprehensionExpr,
        result: Outcome<'a>,
        run: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.locals.push((&each.accu_var, result));
        let outcome = run(self);
        self.locals.pop();
        outcome
    }

    pub(super) fn charge(&mut self, steps: usize) -> Outcome<'a, ()> {
        self.steps += steps;
        if self.steps > MOST_STEPS { fault(format!("it takes more than {MOST_STEPS} steps")) } else { Ok(()) }
    }
}

/// The arguments of a call, its receiver first.
pub(super) fn arguments(call: &CallExpr) -> impl Iterator<Item = &IdedExpr> {
    call.target.as_deref().into_iter().chain(&call.args)
}

pub(super) fn steps_for(value: &Value<'_>) -> usize {
    value.as_str().map_or(0, |text| text.len() / BYTES_IN_A_STEP)
}

fn is_an_id(node: &Node) -> bool {
    matches!(node.value, model::Value::Ref(_)) || node.as_unknown().is_some_and(|unknown| unknown.lookup.is_some())
}
