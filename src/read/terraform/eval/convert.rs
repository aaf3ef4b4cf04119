//! Converting a variable's value to its declared type.

use super::{Evaluator, Scope};
use crate::read::terraform::functions::unify;
use crate::read::terraform::gap::{Fault, Outcome};
use crate::read::terraform::syntax::{Expr, Form};
use crate::read::terraform::value::{Data, Fields, Typing, Val};

impl Evaluator<'_> {
    /// Converts a value to a declared type, keeping its place in the source. An unknown member of a collection stays
    /// unknown, and the other members are still converted.
    pub(super) fn convert(&mut self, val: &Val, declared: &Expr) -> Outcome<Val> {
        let val =
            &if matches!(declared.form, Form::Call(_)) { self.module_as_object(val.clone()) } else { val.clone() };
        if val.is_null() || val.known().is_err() {
            return Ok(val.clone());
        }
        let (name, inner) = match &declared.form {
            Form::Call(call) => (call.name.as_str(), call.arguments.first()),
            _ => (declared.word().unwrap_or_default(), None),
        };
        let data: Data = match (name, inner) {
            ("string", _) => return val.to_string_type(),
            ("number", _) => return Ok(val.replaced(val.number()?)),
            ("bool", _) => return Ok(val.replaced(val.flag()?)),
            ("list", Some(item)) => self.convert_all(val.items()?, item)?.into(),
            ("set", Some(item)) => {
                Data::set(self.convert_all(val.items()?, item)?).unwrap_or_else(|fault| fault.into_gap().into())
            }
            ("map", Some(item)) => {
                let (keys, values): (Vec<_>, Vec<_>) = val.fields()?.into_iter().unzip();
                keys.into_iter().zip(self.convert_all(values, item)?).collect::<Fields>().into()
            }
            ("tuple", Some(Expr { form: Form::List(types), .. })) => {
                let items = Some(val.items()?).filter(|items| items.len() == types.len()).ok_or(Fault::Error)?;
                items.iter().zip(types).map(|(item, of)| self.convert(item, of)).collect::<Outcome<Vec<_>>>()?.into()
            }
            ("object", Some(Expr { form: Form::Object(attributes), .. })) => {
                self.convert_object(val, attributes)?.into()
            }
            _ => return Ok(val.clone()),
        };
        let typing = if matches!(name, "tuple" | "object") { Typing::PerMember } else { Typing::Uniform };
        // Its members now record the references that led to it.
        Ok(Val { trail: Vec::new(), typing, ..val.replaced(data) })
    }

    fn convert_all(&mut self, items: Vec<Val>, declared: &Expr) -> Outcome<Vec<Val>> {
        if declared.word() == Some("any") {
            return Ok(unify(items).into_iter().map(|item| item.typed(Typing::Untracked)).collect());
        }
        items.iter().map(|item| self.convert(item, declared)).collect()
    }

    fn convert_object(&mut self, val: &Val, attributes: &[(Expr, Expr)]) -> Outcome<Fields> {
        self.spend(attributes.len(), val.span)?;
        let mut given = val.fields()?;
        let mut fields = Fields::new();
        for (name, declared) in attributes {
            let name = name.word().ok_or(Fault::Error)?;
            let (member, declared) = match &declared.form {
                Form::Call(call) if call.name == "optional" => {
                    let default = || match call.arguments.get(1) {
                        Some(default) => self.value(default, &Scope::default()),
                        None => Val::computed(Data::Null, declared.span),
                    };
                    let member = given.remove(name).filter(|member| !member.is_null()).unwrap_or_else(default);
                    (member, call.arguments.first().ok_or(Fault::Error)?)
                }
                _ => (given.remove(name).ok_or(Fault::Error)?, declared),
            };
            fields.insert(name.into(), self.convert(&member, declared)?);
        }
        Ok(fields)
    }
}
