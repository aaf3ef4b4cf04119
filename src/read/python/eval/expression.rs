//! Evaluating expressions.

use std::mem;
use std::rc::Rc;

use ruff_python_ast::{self as ast, BoolOp, Expr, Number};

use super::{Data, Dict, Flow, List, Machine, Value};
use crate::model::{Provenance, parse_number};
use crate::read::python::library;
use crate::source::Span;

/// The longest dotted path that is kept. No recognised call has a longer one, and a loop could make one of any length.
const LONGEST_PATH: usize = 200;

impl<'a> Machine<'a> {
    pub(super) fn evaluate(&mut self, expression: &'a Expr) -> Value<'a> {
        let span = self.span(expression);
        self.step(span, |machine| machine.expression(expression, span)).unwrap_or_else(|| Value::unknown(span))
    }

    pub(super) fn test(&mut self, expression: &'a Expr) -> Option<bool> {
        let value = self.evaluate(expression);
        self.truth(&value)
    }

    fn expression(&mut self, expression: &'a Expr, span: Span) -> Value<'a> {
        match expression {
            Expr::NoneLiteral(_) => Value::written(Data::None, span),
            Expr::BooleanLiteral(flag) => Value::written(Data::Bool(flag.value), span),
            Expr::NumberLiteral(literal) => {
                number(&literal.value).map_or_else(|| Value::unknown(span), |data| Value::written(data, span))
            }
            Expr::StringLiteral(literal) => {
                self.charge(literal.value.len() / 64);
                Value::written(Data::Text(literal.value.to_str().into()), span)
            }
            Expr::FString(string) => self.f_string(string, span),
            Expr::Name(name) => self.name(&name.id, span),
            Expr::Attribute(attribute) => {
                let owner = self.evaluate(&attribute.value);
                self.attribute(&owner, &attribute.attr, span)
            }
            Expr::Subscript(subscript) => self.subscript(subscript, span),
            Expr::Call(call) => self.call_expression(call, span),
            Expr::List(ast::ExprList { elts, .. }) | Expr::Tuple(ast::ExprTuple { elts, .. }) => {
                let list = self.items(elts);
                as_written(self.new_list(list, span))
            }
            Expr::Set(set) => {
                let list = self.items(&set.elts);
                self.new_set(list, span)
            }
            Expr::Dict(dict) => self.dict_literal(dict, span),
            Expr::ListComp(ast::ExprListComp { elt, generators, .. })
            | Expr::Generator(ast::ExprGenerator { elt, generators, .. }) => {
                self.list_comprehension(elt, generators, span)
            }
            Expr::SetComp(comprehension) => {
                let list = self.list_comprehension(&comprehension.elt, &comprehension.generators, span);
                let items = self.iterate(&list);
                self.new_set(items, span)
            }
            Expr::DictComp(comprehension) => self.dict_comprehension(comprehension, span),
            Expr::BinOp(operation) => {
                let (left, right) = (self.evaluate(&operation.left), self.evaluate(&operation.right));
                self.binary(operation.op, &left, &right, span)
            }
            Expr::UnaryOp(operation) => {
                let operand = self.evaluate(&operation.operand);
                self.unary(operation.op, &operand, span)
            }
            Expr::Compare(comparison) => self.comparison(comparison, span),
            Expr::BoolOp(operation) => self.short_circuit(operation.op, &operation.values, span),
            Expr::If(choice) => self.choice(choice, span),
            Expr::Named(named) => {
                let value = self.evaluate(&named.value);
                self.assign(&named.target, value.clone());
                value
            }
            Expr::Lambda(lambda) => self.lambda(lambda, span),
            Expr::Await(awaited) => self.evaluate(&awaited.value),
            Expr::Yield(ast::ExprYield { value: Some(value), .. })
            | Expr::YieldFrom(ast::ExprYieldFrom { value, .. }) => {
                self.frame.is_generator = true;
                self.evaluate(value);
                Value::unknown(span)
            }
            _ => Value::unknown(span),
        }
    }

    fn name(&mut self, name: &str, span: Span) -> Value<'a> {
        if let Some(value) = self.scope_holding(name).and_then(|scope| self.heap.name(scope, name)) {
            return value.clone().through(span);
        }
        self.starred(self.frame.module, name, span)
            .unwrap_or_else(|| Value::opaque(span, None, format!("builtins.{name}")))
    }

    pub fn attribute(&mut self, owner: &Value<'a>, name: &str, span: Span) -> Value<'a> {
        if let Some(value) = library::attribute(self, owner, name, span) {
            return value;
        }
        let found = match &owner.data {
            Data::Module(module) => self.module_attribute(*module, name, span),
            Data::Instance(..) | Data::Class(_) => self.member(owner, name, span),
            Data::Dict(_) if let Some(value) = self.record_field(owner, name, span) => Some(value),
            // An enum member of a library stands as its value.
            Data::Text(_) if name == "value" => return owner.clone(),
            Data::Text(_) | Data::List(_) | Data::Dict(_) | Data::Seconds(_) | Data::Handle(_) => {
                return Value::computed(Data::Method(Rc::new(owner.clone()), name.into()), span);
            }
            _ if leaves_as_it_is(owner, name) => {
                return Value::computed(Data::Method(Rc::new(owner.clone()), name.into()), span);
            }
            _ => None,
        };
        found.map_or_else(|| extended(owner, &format!(".{name}"), span), |value| value.through(span))
    }

    /// A field of a library's object, which is `None` until it is set.
    fn record_field(&self, owner: &Value<'a>, name: &str, span: Span) -> Option<Value<'a>> {
        let record = self.dict(owner).filter(|dict| dict.class.is_some())?;
        let is_unset = !record.open && !super::collections::DICT_METHODS.contains(&name);
        record.get(name).cloned().or_else(|| is_unset.then(|| Value::computed(Data::None, span)))
    }

    pub(super) fn set_attribute(&mut self, owner: &Value<'a>, name: &'a str, name_span: Span, value: Value<'a>) {
        match &owner.data {
            Data::Instance(_, scope) => self.set_name(*scope, name, value),
            Data::Class(class) => self.set_name(class.lineage[0], name, value),
            Data::Module(module) => self.set_name(self.modules[*module].scope, name, value),
            _ => {
                let holder = library::arguments_of(self, owner).unwrap_or_else(|| owner.clone());
                self.set_item(&holder, Value::text(name, name_span), value);
            }
        }
    }

    fn subscript(&mut self, subscript: &'a ast::ExprSubscript, span: Span) -> Value<'a> {
        let owner = self.evaluate(&subscript.value);
        if let Expr::Slice(slice) = &*subscript.slice {
            let bounds =
                [&slice.lower, &slice.upper, &slice.step].map(|bound| bound.as_ref().map(|bound| self.evaluate(bound)));
            return self.slice(&owner, &bounds, span).unwrap_or_else(|| Value::unknown_from(span, [&owner]));
        }
        let key = self.evaluate(&subscript.slice);
        if let Some(value) = key.as_str().and_then(|name| library::item(self, &owner, name, span)) {
            return value;
        }
        match self.item(&owner, &key) {
            Some(value) => value.through(span),
            None => Value::opaque(span, library::hint(owner.path()).or(owner.hint()).or(key.hint()), String::new()),
        }
    }

    /// The items of a literal or the positional arguments of a call, with any `*` spread.
    pub(super) fn items(&mut self, expressions: &'a [Expr]) -> List<'a> {
        let mut list = List::default();
        for expression in expressions {
            if let Expr::Starred(starred) = expression {
                let spread = self.evaluate(&starred.value);
                list.extend(self.iterate(&spread));
            } else {
                list.items.push(self.evaluate(expression));
            }
        }
        list
    }

    fn dict_literal(&mut self, literal: &'a ast::ExprDict, span: Span) -> Value<'a> {
        let mut dict = Dict::default();
        for item in &literal.items {
            let key = item.key.as_ref().map(|key| self.evaluate(key));
            let value = self.evaluate(&item.value);
            match key {
                Some(key) => dict.insert(key, value),
                None => dict.update(self.entries(&value)),
            }
        }
        as_written(self.new_dict(dict, span))
    }

    fn list_comprehension(&mut self, item: &'a Expr, generators: &'a [ast::Comprehension], span: Span) -> Value<'a> {
        let result = self.new_list(List::default(), span);
        self.comprehend(generators, span, &mut |machine| {
            let item = machine.evaluate(item);
            if let Some(list) = machine.list_mut(&result) {
                list.items.push(item.clone());
            }
        });
        result
    }

    fn dict_comprehension(&mut self, comprehension: &'a ast::ExprDictComp, span: Span) -> Value<'a> {
        let result = self.new_dict(Dict::default(), span);
        self.comprehend(&comprehension.generators, span, &mut |machine| {
            let key = comprehension.key.as_ref().map_or_else(|| Value::unknown(span), |key| machine.evaluate(key));
            let value = machine.evaluate(&comprehension.value);
            machine.set_item(&result, key, value);
        });
        result
    }

    fn comprehend(&mut self, generators: &'a [ast::Comprehension], span: Span, emit: &mut dyn FnMut(&mut Self)) {
        let scope = self.new_scope(Some(self.frame.scope));
        let outer = mem::replace(&mut self.frame.scope, scope);
        self.generate(generators, span, emit);
        self.frame.scope = outer;
    }

    fn generate(&mut self, generators: &'a [ast::Comprehension], span: Span, emit: &mut dyn FnMut(&mut Self)) -> Flow {
        let Some((generator, rest)) = generators.split_first() else {
            emit(self);
            return Flow::Next;
        };
        let collection = self.evaluate(&generator.iter);
        self.each(&collection, span, &mut |machine, item| {
            machine.assign(&generator.target, item);
            match super::operator::all(generator.ifs.iter().map(|test| machine.test(test))) {
                Some(true) => machine.generate(rest, span, emit),
                Some(false) => Flow::Next,
                // An item of an unknown collection stands for any that passes.
                None if machine.is_repeating() => machine.generate(rest, span, emit),
                None => machine.either(span, |machine| machine.generate(rest, span, emit), |_| Flow::Next),
            }
        })
    }

    fn choice(&mut self, choice: &'a ast::ExprIf, span: Span) -> Value<'a> {
        match self.test(&choice.test) {
            Some(true) => self.evaluate(&choice.body),
            Some(false) => self.evaluate(&choice.orelse),
            None => {
                let (body, orelse) = (&*choice.body, &*choice.orelse);
                self.either_value(span, |machine| machine.evaluate(body), |machine| machine.evaluate(orelse))
                    .through(span)
            }
        }
    }

    fn short_circuit(&mut self, operator: BoolOp, operands: &'a [Expr], span: Span) -> Value<'a> {
        let [first, rest @ ..] = operands else { return Value::unknown(span) };
        let value = self.evaluate(first);
        let truth = self.truth(&value);
        if rest.is_empty() || truth == Some(operator == BoolOp::Or) {
            return value;
        }
        let go_on = |machine: &mut Self| {
            machine
                .step(span, |machine| machine.short_circuit(operator, rest, span))
                .unwrap_or_else(|| Value::unknown(span))
        };
        if truth.is_some() {
            return go_on(self);
        }
        self.either_value(span, |_| value, go_on).through(span)
    }
}

/// The unknown result of taking an attribute of `owner`, or of calling it.
pub(super) fn extended<'a>(owner: &Value<'a>, step: &str, span: Span) -> Value<'a> {
    let start = Some(owner.path()).filter(|path| path.len() < LONGEST_PATH).unwrap_or_default();
    Value::opaque(span, library::hint(start).or(owner.hint()), format!("{start}{step}"))
}

/// Whether a method leaves a URL or a request's body the same for our purposes, as `rstrip` and `encode` do.
fn leaves_as_it_is(owner: &Value<'_>, method: &str) -> bool {
    (owner.has_outline() && method.ends_with("strip")) || (matches!(owner.data, Data::Json(_)) && method == "encode")
}

fn as_written(mut value: Value<'_>) -> Value<'_> {
    value.origin.provenance = Provenance::Written;
    value
}

fn number<'a>(literal: &Number) -> Option<Data<'a>> {
    match literal {
        Number::Int(integer) => integer.as_i64().map(Data::Int),
        Number::Float(float) => parse_number(&float.to_string()).map(Data::Float),
        Number::Complex { .. } => None,
    }
}
