//! The project's own classes: plain ones, dataclasses and their like, and enums.

use std::cell::OnceCell;
use std::mem;
use std::rc::Rc;

use ruff_python_ast::{self as ast, Expr, Stmt};
use rustc_hash::FxHashMap;

use super::heap::{Object, Scope};
use super::value::{Binding, Class};
use super::{Call, Data, Dict, Frame, Id, Machine, Value};
use crate::source::Span;
use crate::text;

const MOST_BASES: usize = 32;
/// Where an enum's member keeps its value.
const MEMBER_VALUE: &str = "_value_";

impl<'a> Machine<'a> {
    pub(super) fn define_class(&mut self, definition: &'a ast::StmtClassDef) {
        let span = self.span(&definition.name);
        let outer = self.frame.scope;
        let scope = self.new_scope(Some(outer));
        let mut class =
            Class { lineage: vec![scope], foreign_bases: Vec::new(), fields: Vec::new(), member_keys: OnceCell::new() };
        for base in definition.bases() {
            let base = self.evaluate(base);
            if let Data::Class(base) = &base.data {
                class.lineage.extend(&base.lineage);
                class.foreign_bases.extend(base.foreign_bases.iter().cloned());
                class.fields.extend(&base.fields);
            } else {
                class.foreign_bases.push(base.path().to_owned());
            }
        }
        // As in Python, a base that several others share comes after all of them.
        class.lineage =
            text::distinct(class.lineage.iter().rev().copied()).into_iter().rev().take(MOST_BASES).collect();
        class.foreign_bases.truncate(MOST_BASES);
        class.fields =
            text::distinct(class.fields.iter().copied().chain(definition.body.iter().filter_map(field_name)));
        if let Some(Object::Scope(own)) = self.object_mut(scope) {
            own.classes = class.lineage[1..].to_vec();
        }
        let class = Rc::new(class);

        let earlier = self.defined.len();
        self.in_frame(Frame { is_class_body: true, ..Frame::new(scope, self.frame.module) }, span, |machine| {
            machine.block(&definition.body)
        });
        for method in self.defined.iter_mut().skip(earlier).filter(|defined| defined.function.class == Some(scope)) {
            method.class = Some(class.clone());
        }
        if class.derives_from("Enum") {
            self.make_members(&class, span);
        }
        let decorators = self.decorators(&definition.decorator_list);
        let value = self.decorated(Value::computed(Data::Class(class), span), &decorators);
        self.bind(&definition.name, value);
    }

    fn make_members(&mut self, class: &Rc<Class<'a>>, span: Span) {
        let names = self.heap.scope(class.lineage[0]).map(|scope| scope.names.clone()).unwrap_or_default();
        let mut keys = FxHashMap::default();
        for (name, value) in names.into_iter().filter(|(_, value)| !matches!(value.data, Data::Function(..))) {
            let scope = self.new_scope(None);
            keys.extend(value.as_key().map(|key| (scope, key)));
            self.set_name(scope, "name", Value::text(name, span));
            self.set_name(scope, "value", value.clone());
            self.set_name(scope, MEMBER_VALUE, value.clone());
            self.set_name(class.lineage[0], name, Value::computed(Data::Instance(class.clone(), scope), value.span()));
        }
        if ["builtins.str", "builtins.int", "StrEnum", "IntEnum"].iter().any(|base| class.derives_from(base)) {
            class.member_keys.get_or_init(|| keys);
        }
    }

    pub(super) fn enum_value(&self, member: &Value<'a>) -> Option<Value<'a>> {
        let Data::Instance(_, scope) = member.data else { return None };
        self.heap.name(scope, MEMBER_VALUE).cloned()
    }

    pub(super) fn instantiate(&mut self, class: &Rc<Class<'a>>, call: Call<'a>) -> Value<'a> {
        let span = call.span;
        if class.derives_from("TypedDict") {
            return self.new_dict(call.bind(&[]), span);
        }
        // Settings classes fill themselves from the environment.
        if class.derives_from("Enum") || class.derives_from("BaseSettings") {
            return Value::unknown(span);
        }
        let instance = self.blank_instance(class, span);
        if let Some(initialiser) = self.find(&class.lineage, &instance, "__init__", span) {
            self.call(&initialiser, call);
            return instance;
        }
        let given = call.bind(&class.fields);
        for field in &class.fields {
            let default = self.find(&class.lineage, &instance, field, span).filter(|_| !given.open);
            let value = given.get(field).cloned().or_else(|| default.map(|default| self.deep_copy(&default)));
            self.set_attribute(&instance, field, span, value.unwrap_or_else(|| Value::unknown(span)));
        }
        if let Some(hook) = self.find(&class.lineage, &instance, "__post_init__", span) {
            self.call(&hook, Call::of(span, Vec::new()));
        }
        instance
    }

    pub(super) fn blank_instance(&mut self, class: &Rc<Class<'a>>, span: Span) -> Value<'a> {
        let scope = self.allocate(Object::Scope(Scope { classes: class.lineage.clone(), ..Scope::default() }));
        Value::computed(Data::Instance(class.clone(), scope), span)
    }

    /// An instance that unseen code has made. An attribute that its constructor leaves empty is unknown, since other
    /// methods may have set it.
    pub(super) fn any_instance(&mut self, class: &Rc<Class<'a>>, span: Span) -> Value<'a> {
        // What the constructor declares is dropped here, since the constructor is also run separately.
        let outcome = mem::take(&mut self.outcome);
        let instance = self.instantiate(class, Call::unknown(span));
        self.conclude();
        self.outcome = outcome;
        let Data::Instance(_, scope) = instance.data else { return instance };
        let mut names = self.heap.scope(scope).map(|scope| scope.names.clone()).unwrap_or_default();
        names
            .values_mut()
            .filter(|value| self.truth(value) == Some(false))
            .for_each(|value| *value = Value::unknown(value.span()));
        if let Some(Object::Scope(scope)) = self.object_mut(scope) {
            scope.names = names;
        }
        instance
    }

    /// An attribute of an instance or a class.
    pub(super) fn member(&mut self, owner: &Value<'a>, name: &str, span: Span) -> Option<Value<'a>> {
        match &owner.data {
            Data::Instance(_, scope) if let Some(value) = self.heap.name(*scope, name) => Some(value.clone()),
            Data::Instance(..) if name == "__dict__" => self.fields_of(owner).map(|dict| self.new_dict(dict, span)),
            Data::Instance(class, _) | Data::Class(class) => self.find(&class.lineage, owner, name, span),
            _ => None,
        }
    }

    /// An instance's attributes, as `vars` gives them.
    pub(super) fn fields_of(&self, instance: &Value<'a>) -> Option<Dict<'a>> {
        let Data::Instance(_, scope) = instance.data else { return None };
        let mut dict = Dict::default();
        for (name, value) in &self.heap.scope(scope)?.names {
            dict.set(name, value.clone());
        }
        Some(dict)
    }

    /// What `super().name` means, if the expression is that.
    pub(super) fn inherited(&mut self, expression: &'a Expr) -> Option<Value<'a>> {
        let attribute = expression.as_attribute_expr()?;
        attribute.value.as_call_expr()?.func.as_name_expr().filter(|name| name.id == "super")?;
        let (method, receiver) = self.frame.method.clone()?;
        let (Data::Instance(class, _) | Data::Class(class)) = &receiver.data else { return None };
        let own = class.lineage.iter().position(|scope| Some(*scope) == method.class)?;
        self.find(&class.lineage[own + 1..], &receiver, &attribute.attr, self.span(expression))
    }

    /// Looks a name up in classes, and binds a method to `owner`.
    fn find(&mut self, lineage: &[Id], owner: &Value<'a>, name: &str, span: Span) -> Option<Value<'a>> {
        let value = lineage.iter().find_map(|scope| self.heap.name(*scope, name))?.clone();
        let Data::Function(function, None) = &value.data else { return Some(value) };
        let receiver = match (function.binding, &owner.data) {
            (Binding::Property, Data::Instance(..)) => {
                return Some(self.call_function(function, Some(owner), Call::of(span, Vec::new())));
            }
            (Binding::Instance, Data::Instance(..)) => owner.clone(),
            (Binding::Class, Data::Instance(class, _) | Data::Class(class)) => {
                Value::computed(Data::Class(class.clone()), span)
            }
            _ => return Some(value),
        };
        Some(Value::computed(Data::Function(function.clone(), Some(Rc::new(receiver))), span))
    }
}

impl Class<'_> {
    fn derives_from(&self, ending: &str) -> bool {
        self.foreign_bases.iter().any(|base| base.ends_with(ending))
    }
}

/// The field of a dataclass that a statement declares: any annotated name but a `ClassVar`.
fn field_name(statement: &Stmt) -> Option<&str> {
    let ast::StmtAnnAssign { target, annotation, .. } = statement.as_ann_assign_stmt()?;
    let is_class_var = match annotation.as_subscript_expr().map_or(&**annotation, |generic| &*generic.value) {
        Expr::Name(name) => name.id == "ClassVar",
        Expr::Attribute(attribute) => &attribute.attr == "ClassVar",
        _ => false,
    };
    Some(target.as_name_expr().filter(|_| !is_class_var)?.id.as_str())
}
