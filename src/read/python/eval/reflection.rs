//! Setting attributes and globals by a name that is itself a value: `setattr`, `__dict__`, `vars()` and `globals()`.

use ruff_python_ast::Expr;

use super::{Call, Data, Dict, Id, Machine, Value};
use crate::source::Span;

const SET_BY_NAME: &str = "it may be set under a name that is decided when the code runs";

impl<'a> Machine<'a> {
    /// `setattr(owner, name, value)`.
    pub(super) fn set_named(&mut self, owner: &Value<'a>, name: &Value<'a>, value: Value<'a>) {
        match name.as_str() {
            Some(text) => self.set_attribute(owner, self.files.keep_name(text), name.span(), value),
            None => self.forget_attributes(owner, name.span()),
        }
    }

    /// `namespace[key] = value`, if `namespace` stands for some object's attributes.
    pub(super) fn set_in_namespace(&mut self, namespace: &'a Expr, key: &Value<'a>, value: &Value<'a>) {
        // `globals()[dag_id] = dag` publishes a DAG, and replaces no setting.
        if let Some(owner) = self.owner_of(namespace).filter(|_| key.as_str().is_some() || is_setting(value)) {
            self.set_named(&owner, key, value.clone());
        }
    }

    /// `namespace.update(…)`, if `callee` is that.
    pub(super) fn update_namespace(&mut self, callee: &'a Expr, call: &Call<'a>) {
        let update = callee.as_attribute_expr().filter(|method| &method.attr == "update");
        let Some(owner) = update.and_then(|update| self.owner_of(&update.value)) else { return };
        let mut given = call.at(0).map(|first| self.entries(first)).unwrap_or_default();
        given.add(call.named.clone());
        if given.open {
            self.forget_attributes(&owner, call.span);
        }
        given.entries.into_values().for_each(|(name, value)| self.set_named(&owner, &name, value));
    }

    /// Makes the public settings of a scope unknown. Its functions, classes and imports stay.
    pub(super) fn forget_values(&mut self, scope: Id, cause: Span, hint: &'static str) {
        for name in self.settings_in(scope).into_iter().filter(|name| !name.starts_with('_')) {
            self.set_name(scope, name, Value::hinted(cause, hint));
        }
    }

    fn forget_attributes(&mut self, owner: &Value<'a>, cause: Span) {
        let scopes = match &owner.data {
            Data::Instance(class, scope) => [&class.lineage[..], &[*scope]].concat(),
            Data::Class(class) => class.lineage.clone(),
            Data::Module(module) => return self.forget_values(self.modules[*module].scope, cause, SET_BY_NAME),
            _ => return self.update_dict(owner, Dict::unknown()),
        };
        for scope in scopes {
            for name in self.settings_in(scope) {
                self.set_attribute(owner, name, cause, Value::hinted(cause, SET_BY_NAME));
            }
        }
    }

    fn settings_in(&mut self, scope: Id) -> Vec<&'a str> {
        let names = self.heap.scope(scope).into_iter().flat_map(|scope| &scope.names);
        let settings: Vec<&str> =
            names.filter(|(_, value)| is_setting(value) && !value.is_unknown()).map(|(name, _)| *name).collect();
        self.charge(settings.len());
        settings
    }

    /// The object whose attributes `x.__dict__`, `vars(x)` or `globals()` holds.
    fn owner_of(&mut self, namespace: &'a Expr) -> Option<Value<'a>> {
        let owner = match namespace {
            Expr::Attribute(attribute) if &attribute.attr == "__dict__" => &*attribute.value,
            Expr::Call(call) => match call.func.as_name_expr()?.id.as_str() {
                "globals" => return Some(Value::computed(Data::Module(self.frame.module), self.span(namespace))),
                "vars" => call.arguments.args.first()?,
                _ => return None,
            },
            _ => return None,
        };
        owner.is_name_expr().then(|| self.evaluate(owner))
    }
}

/// Whether a value is data, as opposed to code or an object of a library.
fn is_setting(value: &Value<'_>) -> bool {
    !matches!(value.data, Data::Function(..) | Data::Partial(..) | Data::Class(_) | Data::Module(_) | Data::Handle(_))
}
