//! Arithmetic, comparison and truth. `None` is an answer that cannot be known.

use std::cmp::Ordering;

use ruff_python_ast::{self as ast, CmpOp, Operator, UnaryOp};

use super::{Data, List, MOST_ITEMS, MOST_NESTING, MOST_TEXT, Machine, Value};
use crate::model::parse_number;
use crate::read::python::library;
use crate::source::Span;

impl<'a> Machine<'a> {
    pub fn truth(&self, value: &Value<'a>) -> Option<bool> {
        match &value.data {
            Data::None => Some(false),
            Data::Bool(_) | Data::Int(_) | Data::Float(_) => value.as_number().map(|number| !number.is_zero()),
            Data::Seconds(seconds) => Some(*seconds != 0),
            Data::Text(text) => Some(!text.is_empty()),
            Data::List(_) => {
                let List { items, open } = self.list(value)?;
                (!items.is_empty() || !open).then_some(!items.is_empty())
            }
            Data::Dict(_) => {
                let dict = self.dict(value)?;
                let has_entry = dict.class.is_some() || dict.values().any(|entry| !entry.may_be_absent());
                (has_entry || (dict.entries.is_empty() && !dict.open)).then_some(has_entry)
            }
            Data::Unknown(_) | Data::Method(..) => None,
            _ => Some(true),
        }
    }

    pub(super) fn unary(&mut self, operator: UnaryOp, operand: &Value<'a>, span: Span) -> Value<'a> {
        let data = match (operator, &operand.data) {
            (UnaryOp::Not, _) => self.truth(operand).map(|truth| Data::Bool(!truth)),
            (UnaryOp::USub, Data::Int(number)) => number.checked_neg().map(Data::Int),
            (UnaryOp::USub, Data::Float(number)) => Some(Data::Float(-*number)),
            (UnaryOp::UAdd, Data::Int(_) | Data::Float(_)) => Some(operand.data.clone()),
            _ => None,
        };
        data.map_or_else(|| Value::unknown_from(span, [operand]), |data| Value::computed(data, span))
    }

    /// Evaluates an augmented assignment. `+=` on a list and `|=` on a dict change the object itself.
    pub(super) fn in_place(
        &mut self,
        operator: Operator,
        target: Value<'a>,
        operand: &Value<'a>,
        span: Span,
    ) -> Value<'a> {
        match (operator, &target.data) {
            (Operator::Add, Data::List(_)) => self.extend_list(&target, operand),
            (Operator::BitOr, Data::Dict(_)) => {
                let entries = self.entries(operand);
                self.update_dict(&target, entries);
            }
            _ => return self.binary(operator, &target, operand, span),
        }
        target
    }

    pub(super) fn binary(&mut self, operator: Operator, left: &Value<'a>, right: &Value<'a>, span: Span) -> Value<'a> {
        let result = match (operator, &left.data, &right.data) {
            (_, Data::Int(_) | Data::Float(_) | Data::Bool(_), Data::Int(_) | Data::Float(_) | Data::Bool(_)) => {
                arithmetic(operator, left, right).map(|data| Value::computed(data, span))
            }
            (Operator::RShift | Operator::LShift, ..) => {
                let (first, then) = if operator == Operator::RShift { (left, right) } else { (right, left) };
                library::order(self, first, then);
                Some(right.clone()).filter(|right| right.as_number().is_none())
            }
            (Operator::Add, Data::Text(start), Data::Text(end)) => Some(self.new_text(format!("{start}{end}"), span)),
            (Operator::Add, Data::List(_), _) | (Operator::Add, _, Data::List(_)) => {
                let mut list = self.iterate(left);
                list.extend(self.iterate(right));
                Some(self.new_list(list, span))
            }
            (Operator::Add, ..) if [left, right].iter().any(|side| side.as_str().is_some() || side.has_outline()) => {
                Some(Value::unknown_text(span, [left, right], ""))
            }
            (Operator::BitOr, Data::Dict(_), _) | (Operator::BitOr, _, Data::Dict(_)) => {
                let mut dict = self.entries(left);
                dict.update(self.entries(right));
                Some(self.new_dict(dict, span))
            }
            (Operator::Mod, Data::Text(template), _) => {
                self.percent_format(template, right, span).or_else(|| self.percent_outline(template, right, span))
            }
            (Operator::Mult, _, Data::Int(times)) => self.repeated(left, *times, span),
            (Operator::Mult, Data::Int(times), _) => self.repeated(right, *times, span),
            (Operator::Add, Data::Seconds(a), Data::Seconds(b)) => {
                a.checked_add(*b).map(|sum| Value::computed(Data::Seconds(sum), span))
            }
            (Operator::Add | Operator::Sub, Data::InZone(zone, _), Data::Seconds(_)) => {
                Some(Value::computed(Data::InZone(zone.clone(), None), span))
            }
            _ => None,
        };
        result.unwrap_or_else(|| Value::unknown_from(span, [left, right]))
    }

    fn repeated(&mut self, value: &Value<'a>, times: i64, span: Span) -> Option<Value<'a>> {
        let count = usize::try_from(times).unwrap_or(0);
        match &value.data {
            Data::Seconds(seconds) => Some(Value::computed(Data::Seconds(seconds.checked_mul(times)?), span)),
            Data::Text(text) if text.len().checked_mul(count)? <= MOST_TEXT => {
                Some(self.new_text(text.repeat(count), span))
            }
            _ => {
                let items = self.list(value)?.whole()?;
                let length = items.len().checked_mul(count).filter(|length| *length <= MOST_ITEMS)?;
                let list = List::of(items.iter().cycle().take(length).cloned().collect());
                Some(self.new_list(list, span))
            }
        }
    }

    pub(super) fn comparison(&mut self, comparison: &'a ast::ExprCompare, span: Span) -> Value<'a> {
        let operands = std::iter::once(&*comparison.left).chain(&comparison.comparators);
        let values: Vec<Value<'a>> = operands.map(|operand| self.evaluate(operand)).collect();
        let pairs = comparison.ops.iter().zip(values.windows(2));
        match all(pairs.map(|(operator, pair)| self.compare(*operator, &pair[0], &pair[1]))) {
            Some(holds) => Value::computed(Data::Bool(holds), span),
            None => Value::unknown_from(span, &values),
        }
    }

    fn compare(&mut self, operator: CmpOp, left: &Value<'a>, right: &Value<'a>) -> Option<bool> {
        match operator {
            CmpOp::Eq | CmpOp::Is => self.equals(left, right),
            CmpOp::NotEq | CmpOp::IsNot => self.equals(left, right).map(|equal| !equal),
            CmpOp::In => self.contains(right, left),
            CmpOp::NotIn => self.contains(right, left).map(|found| !found),
            CmpOp::Lt => order(left, right).map(Ordering::is_lt),
            CmpOp::LtE => order(left, right).map(Ordering::is_le),
            CmpOp::Gt => order(left, right).map(Ordering::is_gt),
            CmpOp::GtE => order(left, right).map(Ordering::is_ge),
        }
    }

    fn contains(&mut self, collection: &Value<'a>, item: &Value<'a>) -> Option<bool> {
        if let Some(text) = collection.as_str() {
            return Some(text.contains(item.as_str()?));
        }
        if let Some(dict) = self.dict(collection) {
            return match dict.entries.get(&item.as_key()?) {
                Some((_, value)) => (!value.may_be_absent()).then_some(true),
                None => (!dict.open).then_some(false),
            };
        }
        let list = self.iterate(collection);
        any(list.items.iter().map(|other| self.equals(item, other))).filter(|found| *found || !list.open)
    }

    pub(super) fn equals(&mut self, left: &Value<'a>, right: &Value<'a>) -> Option<bool> {
        self.equals_within(left, right, MOST_NESTING)
    }

    fn equals_within(&mut self, left: &Value<'a>, right: &Value<'a>, depth: usize) -> Option<bool> {
        if left.is_unknown() || right.is_unknown() || self.is_exhausted() {
            return None;
        }
        if left.is_none() || right.is_none() {
            return Some(left.is_none() && right.is_none());
        }
        let is_plain = |value: &Value<'a>| {
            value.as_number().is_some() || matches!(value.data, Data::Text(_) | Data::List(_) | Data::Dict(_))
        };
        let pairs: Vec<(Value<'a>, Value<'a>)> = match (&left.data, &right.data) {
            _ if let Some(order) = order(left, right) => return Some(order.is_eq()),
            (Data::Instance(_, a), Data::Instance(_, b)) if a == b => return Some(true),
            (Data::Instance(..), Data::Instance(..)) => vec![(self.enum_value(left)?, self.enum_value(right)?)],
            (Data::List(_), Data::List(_)) => {
                let (ours, theirs) = (self.list(left)?.whole()?, self.list(right)?.whole()?);
                if ours.len() != theirs.len() {
                    return Some(false);
                }
                ours.iter().cloned().zip(theirs.iter().cloned()).collect()
            }
            (Data::Dict(_), Data::Dict(_)) => {
                let (ours, theirs) = (self.dict(left)?, self.dict(right)?);
                let shared = ours
                    .entries
                    .iter()
                    .filter_map(|(key, (_, own))| Some((own.clone(), theirs.entries.get(key)?.1.clone())));
                let pairs: Vec<_> = shared.collect();
                if ours.open || theirs.open || pairs.len() != ours.entries.len().max(theirs.entries.len()) {
                    return (!ours.open && !theirs.open).then_some(false);
                }
                pairs
            }
            _ => return (is_plain(left) && is_plain(right)).then_some(false),
        };
        self.charge(pairs.len());
        let depth = depth.checked_sub(1)?;
        all(pairs.iter().map(|(own, other)| self.equals_within(own, other, depth)))
    }
}

pub(super) fn order(left: &Value<'_>, right: &Value<'_>) -> Option<Ordering> {
    match (&left.data, &right.data) {
        (Data::Text(a), Data::Text(b)) => Some(a.cmp(b)),
        (Data::Seconds(a), Data::Seconds(b)) => Some(a.cmp(b)),
        _ => Some(left.as_number()?.cmp(&right.as_number()?)),
    }
}

pub(super) fn any(answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut result = Some(false);
    for answer in answers {
        match answer {
            Some(true) => return answer,
            Some(false) => {}
            None => result = None,
        }
    }
    result
}

pub(super) fn all(answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    any(answers.map(|answer| answer.map(|holds| !holds))).map(|fails| !fails)
}

fn arithmetic<'a>(operator: Operator, left: &Value<'a>, right: &Value<'a>) -> Option<Data<'a>> {
    if let (Some(a), Some(b)) = (left.as_int(), right.as_int())
        && operator != Operator::Div
    {
        return integer_arithmetic(operator, a, b).map(Data::Int);
    }
    // Python's floats are binary, and their rounding shows: `math.ceil(50 * 1.1)` is 56.
    let float = |value: &Value<'a>| value.as_number()?.to_string().parse::<f64>().ok();
    let (a, b) = (float(left)?, float(right)?);
    let remainder = if a % b != 0.0 && (a < 0.0) != (b < 0.0) { a % b + b } else { a % b };
    let result = match operator {
        Operator::Add => a + b,
        Operator::Sub => a - b,
        Operator::Mult => a * b,
        Operator::Div => a / b,
        Operator::FloorDiv => ((a - remainder) / b).round(),
        Operator::Mod => remainder,
        _ => return None,
    };
    parse_number(&result.to_string()).map(Data::Float)
}

fn integer_arithmetic(operator: Operator, a: i64, b: i64) -> Option<i64> {
    // Python rounds a quotient down, where Rust rounds it towards zero.
    let quotient = || Some(a.checked_div(b)? - i64::from(a % b != 0 && (a < 0) != (b < 0)));
    match operator {
        Operator::Add => a.checked_add(b),
        Operator::Sub => a.checked_sub(b),
        Operator::Mult => a.checked_mul(b),
        Operator::FloorDiv => quotient(),
        Operator::Mod => a.checked_sub(quotient()?.checked_mul(b)?),
        Operator::Pow => a.checked_pow(b.try_into().ok()?),
        Operator::LShift => a.checked_mul(2_i64.checked_pow(b.try_into().ok()?)?),
        Operator::RShift => a.checked_shr(b.try_into().ok()?),
        Operator::BitOr => Some(a | b),
        Operator::BitAnd => Some(a & b),
        Operator::BitXor => Some(a ^ b),
        Operator::Div | Operator::MatMult => None,
    }
}
