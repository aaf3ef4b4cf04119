//! Literals, operators, conditionals, loops and templates.

use std::collections::BTreeMap;
use std::sync::Arc;

use rust_decimal::Decimal;

use super::{Evaluator, Scope};
use crate::model::Provenance;
use crate::read::terraform::functions;
use crate::read::terraform::gap::{Fault, Outcome, decide};
use crate::read::terraform::syntax::{BinaryOperator, Expr, For, Form, Loop, Part, UnaryOperator};
use crate::read::terraform::value::{Data, Fields, LONGEST_TEXT, Typing, Val};
use crate::source::Span;

impl Evaluator<'_> {
    pub(super) fn eval_form(&mut self, expr: &Expr, scope: &Scope) -> Outcome<Val> {
        let span = expr.span;
        let written = |data: Data| Ok(Val::new(data, span, Provenance::Written).typed(Typing::PerMember));
        let computed = |data: Data| Val::computed(data, span);
        // A literal is read even when the budget is spent.
        if !matches!(expr.form, Form::Null | Form::Bool(_) | Form::Number(_) | Form::Text(_)) {
            self.spend(1, span)?;
        }
        match &expr.form {
            Form::Null => written(Data::Null),
            Form::Bool(flag) => written(Data::Bool(*flag)),
            Form::Number(number) => written(Data::Number(*number)),
            Form::Text(text) => written(Data::Text(text.clone())),
            Form::Opaque => Err(Fault::unsupported()),
            Form::List(items) => written(self.eval_all(items, scope)?.into()),
            Form::Object(pairs) => written(self.object(pairs, scope, span)?.into()),
            Form::Template(parts) => self.template(parts, scope, span),
            Form::Name(_) => self.traversal(expr, &[], scope, span),
            Form::Traversal(start, steps) => self.traversal(start, steps, scope, span),
            Form::Call(call) => functions::call(self, call, scope, span),
            Form::Unary(UnaryOperator::Neg, operand) => Ok(computed((-self.eval(operand, scope)?.number()?).into())),
            Form::Unary(UnaryOperator::Not, operand) => Ok(computed((!self.eval(operand, scope)?.flag()?).into())),
            Form::Binary(operator, operands) => self.binary(*operator, operands, scope).map(computed),
            Form::Conditional(parts) => self.conditional(parts, scope),
            Form::For(comprehension) => {
                Ok(computed(self.comprehension(comprehension, scope, span)?).typed(Typing::PerMember))
            }
        }
    }

    pub fn eval_all(&mut self, exprs: &[Expr], scope: &Scope) -> Outcome<Vec<Val>> {
        exprs.iter().map(|expr| self.spend(1, expr.span).and_then(|()| self.eval(expr, scope))).collect()
    }

    fn object(&mut self, pairs: &[(Expr, Expr)], scope: &Scope, span: Span) -> Outcome<Fields> {
        self.spend(pairs.len(), span)?;
        let mut fields = Fields::new();
        for (key, value) in pairs {
            let name = self.eval(key, scope)?.text()?;
            fields.insert(name, Val { key_span: Some(key.span), ..self.eval(value, scope)? });
        }
        Ok(fields)
    }

    fn binary(&mut self, operator: BinaryOperator, [left, right]: &[Expr; 2], scope: &Scope) -> Outcome<Data> {
        use BinaryOperator as Op;
        let (left, right) = (self.eval(left, scope)?, self.eval(right, scope));
        if matches!(operator, Op::And | Op::Or) {
            return decide(operator == Op::Or, [left.flag(), right.and_then(|right| right.flag())]).map(Data::from);
        }
        let right = right?;
        if matches!(operator, Op::Eq | Op::NotEq) {
            self.spend(left.weight().min(right.weight()), left.span)?;
            return Ok((left.equals(&right)? == (operator == Op::Eq)).into());
        }
        let (left, right) = (left.number()?, right.number()?);
        let number = match operator {
            Op::Plus => left.checked_add(right),
            Op::Minus => left.checked_sub(right),
            Op::Mul => left.checked_mul(right),
            Op::Div => left.checked_div(right),
            Op::Mod => left.checked_rem(right),
            Op::Less => return Ok((left < right).into()),
            Op::LessEq => return Ok((left <= right).into()),
            Op::Greater => return Ok((left > right).into()),
            _ => return Ok((left >= right).into()),
        };
        number.map(without_rounding_error).map(Data::from).ok_or_else(Fault::unsupported)
    }

    fn conditional(&mut self, [condition, yes, no]: &[Expr; 3], scope: &Scope) -> Outcome<Val> {
        let (chosen, other) = if self.eval(condition, scope)?.flag()? { (yes, no) } else { (no, yes) };
        let val = self.eval(chosen, scope)?;
        // Both results must have one type, so a number becomes a string if the other result is a string.
        let is_convertible = matches!(val.data, Data::Number(_) | Data::Bool(_));
        if is_convertible && self.eval(other, scope).is_ok_and(|other| matches!(other.data, Data::Text(_))) {
            return val.to_string_type();
        }
        Ok(val.typed(Typing::Untracked))
    }

    /// The scope of each iteration of a loop.
    fn iterations(&mut self, over: &Loop, scope: &Scope) -> Outcome<Vec<Scope>> {
        let collection = self.eval(&over.collection, scope)?;
        let pairs = self.module_as_object(collection).pairs()?;
        self.spend(pairs.len(), over.collection.span)?;
        let bind = |(key, value): (Val, Val)| match &over.key {
            Some(name) => scope.with(name, key).with(&over.value, value),
            None => scope.with(&over.value, value),
        };
        Ok(pairs.into_iter().map(bind).collect())
    }

    fn comprehension(&mut self, comprehension: &For, scope: &Scope, span: Span) -> Outcome<Data> {
        let mut items = Vec::new();
        let mut groups: BTreeMap<Arc<str>, Vec<Val>> = BTreeMap::new();
        for iteration in self.iterations(&comprehension.over, scope)? {
            if let Some(condition) = &comprehension.condition
                && !self.eval(condition, &iteration)?.flag()?
            {
                continue;
            }
            let val = self.eval(&comprehension.value, &iteration)?;
            match &comprehension.key {
                Some(key) => groups.entry(self.eval(key, &iteration)?.text()?).or_default().push(val),
                None => items.push(val),
            }
        }
        if comprehension.key.is_none() {
            return Ok(items.into());
        }
        let field = |(key, mut group): (Arc<str>, Vec<Val>)| match group.len() {
            _ if comprehension.groups => Ok((key, Val::computed(group, span))),
            1 => Ok((key, group.remove(0))),
            _ => Err(Fault::Error),
        };
        Ok(groups.into_iter().map(field).collect::<Outcome<Fields>>()?.into())
    }

    fn template(&mut self, parts: &[Part], scope: &Scope, span: Span) -> Outcome<Val> {
        if let [Part::Value(only)] = parts {
            return self.eval(only, scope);
        }
        let mut text = String::new();
        self.render(parts, scope, &mut text)?;
        let val = Val::computed(text, span);
        self.spend(val.weight(), span).map(|()| val)
    }

    fn render(&mut self, parts: &[Part], scope: &Scope, text: &mut String) -> Outcome<()> {
        for part in parts {
            match part {
                Part::Literal(literal) => text.push_str(literal),
                Part::Value(expr) => text.push_str(&self.eval(expr, scope)?.text()?),
                Part::If(condition, then, otherwise) => {
                    let branch = if self.eval(condition, scope)?.flag()? { then } else { otherwise };
                    self.render(branch, scope, text)?;
                }
                Part::For(over, body) => {
                    self.iterations(over, scope)?
                        .iter()
                        .try_for_each(|iteration| self.render(body, iteration, text))?;
                }
            }
            if text.len() > LONGEST_TEXT {
                return Err(Fault::too_large());
            }
        }
        Ok(())
    }
}

/// Rounds a number that misses a whole number only in its last digits. Terraform keeps far more digits than a
/// `Decimal`, so for Terraform `ceil(6 * (2 / 3))` is 4.
fn without_rounding_error(number: Decimal) -> Decimal {
    let rounded = number.round_dp(20);
    if rounded.is_integer() && !rounded.is_zero() { rounded } else { number }
}
