//! Defining and calling functions.

use std::cell::Cell;
use std::mem;
use std::rc::Rc;

use ruff_python_ast::{self as ast, Expr, Parameters};

use super::expression::extended;
use super::value::{Binding, Body, Function};
use super::{Call, Data, Defined, Dict, Flow, Frame, Id, List, Machine, Value};
use crate::read::python::{library, packages};
use crate::source::Span;

/// The most calls of one function inside each other, where an unknown condition decides whether the recursion ends.
const MOST_UNDECIDED_RECURSION: usize = 3;
/// The most calls of one function inside each other, where every condition is known.
const MOST_RECURSION: usize = 24;

const PARAMETER: &str = "it is a parameter, and no call in the project gives its value";

impl<'a> Machine<'a> {
    pub(super) fn define_function(&mut self, definition: &'a ast::StmtFunctionDef) {
        let decorators = self.decorators(&definition.decorator_list);
        let binding = decorators.iter().find_map(|decorator| match decorator.path() {
            "builtins.staticmethod" => Some(Binding::Static),
            "builtins.classmethod" => Some(Binding::Class),
            "builtins.property" | "functools.cached_property" => Some(Binding::Property),
            _ => None,
        });
        let (name, span) = (definition.name.as_str(), self.span(&definition.name));
        let body = Body::Block(&definition.body);
        let function =
            self.function(name, span, Some(&definition.parameters), body, binding.unwrap_or(Binding::Instance));
        let value = self.decorated(Value::computed(Data::Function(function.clone(), None), span), &decorators);
        self.remember(function, &value);
        let is_setter =
            |decorator: &ast::Decorator| matches!(&decorator.expression, Expr::Attribute(it) if &it.attr == "setter");
        if !definition.decorator_list.iter().any(is_setter) {
            self.bind(name, value);
        }
    }

    pub(super) fn decorators(&mut self, written: &'a [ast::Decorator]) -> Vec<Value<'a>> {
        written.iter().map(|decorator| self.evaluate(&decorator.expression)).collect()
    }

    /// Applies decorators. One from outside the project is taken to leave the function or class as it is, except that
    /// it may supply the arguments that a call omits.
    pub(super) fn decorated(&mut self, plain: Value<'a>, decorators: &[Value<'a>]) -> Value<'a> {
        decorators.iter().rev().fold(plain, |value, decorator| {
            let made = self.call(decorator, Call::of(value.span(), vec![value.clone()]));
            if !made.is_unknown() {
                return made;
            }
            if let Data::Function(function, _) = &value.data
                && !passes_arguments_on(decorator.path())
            {
                function.is_wrapped.set(true);
            }
            value
        })
    }

    pub(super) fn lambda(&mut self, lambda: &'a ast::ExprLambda, span: Span) -> Value<'a> {
        let function =
            self.function("", span, lambda.parameters.as_deref(), Body::Lambda(&lambda.body), Binding::Instance);
        let value = Value::computed(Data::Function(function.clone(), None), span);
        self.remember(function, &value);
        value
    }

    /// Keeps a function of the entry file, to be run at the end if nothing has called it.
    fn remember(&mut self, function: Rc<Function<'a>>, value: &Value<'a>) {
        if self.frame.module == 0 {
            self.defined.push(Defined { function, value: value.clone(), class: None });
        }
    }

    fn function(
        &mut self,
        name: &'a str,
        span: Span,
        parameters: Option<&'a Parameters>,
        body: Body<'a>,
        binding: Binding,
    ) -> Rc<Function<'a>> {
        let defaults = self.new_scope(None);
        for parameter in parameters.into_iter().flat_map(Parameters::iter_non_variadic_params) {
            if let Some(default) = &parameter.default {
                let value = self.evaluate(default);
                self.set_name(defaults, &parameter.parameter.name, value);
            }
        }
        // A method does not see the names in its class's body.
        let class = Some(self.frame.scope).filter(|_| self.frame.is_class_body);
        let scope = class.and_then(|class| self.heap.scope(class)?.parent).unwrap_or(self.frame.scope);
        let (module, is_wrapped) = (self.frame.module, Cell::new(false));
        Rc::new(Function { name, span, parameters, body, scope, class, defaults, module, binding, is_wrapped })
    }

    pub(super) fn call_expression(&mut self, expression: &'a ast::ExprCall, span: Span) -> Value<'a> {
        let inherited = self.inherited(&expression.func);
        let callee = inherited.unwrap_or_else(|| self.evaluate(&expression.func));
        let mut call = Call { span, positional: self.items(&expression.arguments.args), named: Dict::default() };
        for keyword in &expression.arguments.keywords {
            let value = self.evaluate(&keyword.value);
            match &keyword.arg {
                Some(name) => call.named.insert(Value::text(name.as_str(), self.span(name)), value),
                None => call.named.add(self.entries(&value)),
            }
        }
        self.update_namespace(&expression.func, &call);
        self.call(&callee, call)
    }

    pub fn call(&mut self, callee: &Value<'a>, call: Call<'a>) -> Value<'a> {
        let span = call.span;
        self.step(span, |machine| machine.dispatch(callee, call)).unwrap_or_else(|| Value::unknown(span))
    }

    /// Makes a call that stands for an unknown number of calls.
    pub fn call_repeatedly(&mut self, callee: &Value<'a>, call: Call<'a>) -> Value<'a> {
        self.repeating += 1;
        let result = self.call(callee, call);
        self.repeating -= 1;
        result
    }

    fn dispatch(&mut self, callee: &Value<'a>, mut call: Call<'a>) -> Value<'a> {
        let span = call.span;
        if let Some(value) = library::call(self, callee, &call) {
            return value;
        }
        let result = match &callee.data {
            Data::Function(function, receiver) => {
                return self.call_function(function, receiver.as_deref(), call).through(span);
            }
            Data::Class(class) => return self.instantiate(class, call),
            Data::Partial(arguments, keywords) => {
                let mut positional = self.iterate(&Value::computed(Data::List(*arguments), span));
                let mut named = self.entries(&Value::computed(Data::Dict(*keywords), span));
                let function =
                    if positional.items.is_empty() { Value::unknown(span) } else { positional.items.remove(0) };
                positional.extend(mem::take(&mut call.positional));
                named.add(mem::take(&mut call.named));
                return self.call(&function, Call { span, positional, named });
            }
            Data::Method(owner, name) => match &owner.data {
                Data::Text(text) => self.text_method(text, name, &call),
                Data::List(_) => self.list_method(owner, name, &call),
                Data::Dict(_) => self.dict_method(owner, name, &call),
                Data::Unknown(_) | Data::Json(_) => Some((**owner).clone()),
                Data::Seconds(seconds) if &**name == "total_seconds" => {
                    Some(Value::computed(Data::Float((*seconds).into()), span))
                }
                _ => None,
            },
            _ => self.builtin(callee.path(), &call),
        };
        result.unwrap_or_else(|| {
            if self.frame.unused_result == Some(span) && may_change_arguments(callee) {
                call.values()
                    .for_each(|argument| self.dict_mut(argument).into_iter().for_each(|dict| dict.open = true));
            }
            let result = extended(callee, "()", span);
            let hint = result.hint().or_else(|| call.values().find_map(Value::hint));
            Value::opaque(span, hint, result.path().to_owned())
        })
    }

    pub(super) fn call_function(
        &mut self,
        function: &Rc<Function<'a>>,
        receiver: Option<&Value<'a>>,
        mut call: Call<'a>,
    ) -> Value<'a> {
        let span = call.span;
        let mut earlier = self.active.iter().filter(|(active, _)| *active == function.span);
        let is_undecided = earlier.next().is_some_and(|(_, forks)| *forks != self.forks);
        if earlier.count() + 1 >= if is_undecided { MOST_UNDECIDED_RECURSION } else { MOST_RECURSION } {
            return Value::unknown(span);
        }
        self.outcome.reached.insert(function.span);
        call.named.open |= function.is_wrapped.get();
        call.positional.items.splice(0..0, receiver.cloned());
        let scope = self.new_scope(Some(function.scope));
        let method = receiver.map(|receiver| (function.clone(), receiver.clone()));
        self.active.push((function.span, self.forks));
        let result = self.in_frame(Frame { method, ..Frame::new(scope, function.module) }, span, |machine| {
            if let Some(parameters) = function.parameters {
                machine.bind_parameters(parameters, function.defaults, call);
            }
            match function.body {
                Body::Block(statements) => machine.block(statements),
                Body::Lambda(expression) => {
                    let value = machine.evaluate(expression);
                    machine.frame.exits.returns.push((mem::take(&mut machine.heap), value));
                    Flow::Left
                }
            }
        });
        self.active.pop();
        result
    }

    /// Runs a body, and joins every path by which it returns.
    pub(super) fn in_frame(&mut self, frame: Frame<'a>, span: Span, body: impl FnOnce(&mut Self) -> Flow) -> Value<'a> {
        let outer = mem::replace(&mut self.frame, frame);
        let flow = body(self);
        let Frame { mut exits, is_generator, .. } = mem::replace(&mut self.frame, outer);
        if flow == Flow::Next {
            exits.returns.push((mem::take(&mut self.heap), Value::computed(Data::None, span)));
        }
        let mut failures = exits.raises.into_iter().chain(exits.breaks).chain(exits.continues);
        let (heap, mut result) =
            exits.returns.pop().unwrap_or_else(|| (failures.next().unwrap_or_default(), Value::unknown(span)));
        self.heap = heap;
        for (heap, value) in &exits.returns {
            result = self.join_values(result, heap, value, span);
        }
        for heap in failures {
            self.heap.adopt(&heap);
        }
        if is_generator || self.is_exhausted() { Value::unknown(span) } else { result }
    }

    fn bind_parameters(&mut self, parameters: &'a Parameters, defaults: Id, call: Call<'a>) {
        let Call { positional, mut named, .. } = call;
        let mut given = positional.items.into_iter();
        let by_position = parameters.posonlyargs.len() + parameters.args.len();
        for (position, parameter) in parameters.iter_non_variadic_params().enumerate() {
            let name = &parameter.parameter.name;
            let is_positional = position < by_position;
            let may_be_given = named.open || (is_positional && positional.open);
            let value = (if is_positional { given.next() } else { None })
                .or_else(|| named.remove(name))
                .or_else(|| self.heap.name(defaults, name).filter(|_| !may_be_given).cloned());
            self.bind(name, value.unwrap_or_else(|| Value::hinted(self.span(name), PARAMETER)));
        }
        if let Some(rest) = &parameters.vararg {
            let list = self.new_list(List { items: given.collect(), open: positional.open }, self.span(&rest.name));
            self.bind(&rest.name, list);
        }
        if let Some(rest) = &parameters.kwarg {
            let dict = self.new_dict(named, self.span(&rest.name));
            self.bind(&rest.name, dict);
        }
    }
}

/// Whether a decorator is known to call its function with just the arguments that it is given.
fn passes_arguments_on(decorator: &str) -> bool {
    const BUILT_IN: &[&str] = &["builtins.staticmethod", "builtins.classmethod", "builtins.property"];
    const PACKAGES: &[&str] =
        &["abc", "contextlib", "functools", "typing", "backoff", "retry", "retrying", "tenacity", "databricks"];
    BUILT_IN.contains(&decorator) || PACKAGES.iter().any(|package| packages::is_within(decorator, package))
}

/// Whether a function from outside the project, whose result is not used, may add to a dict that it is given.
fn may_change_arguments(callee: &Value<'_>) -> bool {
    const ONLY_READING: &[&str] =
        &["print", "log", "info", "debug", "warn", "error", "dump", "write", "echo", "export", "valid", "assert"];
    let (path, name) = (callee.path(), callee.path().rsplit('.').next().unwrap_or_default());
    let is_imported = !path.is_empty() && !path.starts_with('.') && !path.starts_with("builtins.");
    is_imported && !packages::is_library(path) && !ONLY_READING.iter().any(|word| name.contains(word))
}
