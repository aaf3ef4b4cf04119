//! Functions of numbers.

use rust_decimal::Decimal;

use super::Arguments;
use crate::read::terraform::gap::{Fault, Outcome};
use crate::read::terraform::value::Val;

/// Terraform's own limit.
const LONGEST_RANGE: usize = 1024;
const HIGHEST_POWER: usize = 100;

pub(super) fn call(name: &str, arguments: &Arguments) -> Outcome<Option<Val>> {
    let first = || arguments.get(0)?.number();
    let number = match name {
        "abs" => first()?.abs(),
        "ceil" => first()?.ceil(),
        "floor" => first()?.floor(),
        "max" => numbers(&arguments.values)?.into_iter().max().ok_or(Fault::Error)?,
        "min" => numbers(&arguments.values)?.into_iter().min().ok_or(Fault::Error)?,
        "parseint" => parse_integer(&arguments.text(0)?, arguments.get(1)?.integer()?)?,
        "pow" => power(first()?, arguments.get(1)?.number()?).ok_or_else(Fault::unsupported)?,
        "range" => return Ok(Some(arguments.result(arguments.list(range(&numbers(&arguments.values)?)?)))),
        "signum" => (first()?.cmp(&Decimal::ZERO) as i8).into(),
        "sum" => {
            let terms = Some(numbers(&arguments.items(0)?)?).filter(|terms| !terms.is_empty()).ok_or(Fault::Error)?;
            terms.into_iter().try_fold(Decimal::ZERO, Decimal::checked_add).ok_or_else(Fault::unsupported)?
        }
        _ => return Ok(None),
    };
    Ok(Some(arguments.result(number)))
}

fn numbers(values: &[Val]) -> Outcome<Vec<Decimal>> {
    values.iter().map(Val::number).collect()
}

fn parse_integer(text: &str, base: i64) -> Outcome<Decimal> {
    use std::num::IntErrorKind::{NegOverflow, PosOverflow};
    let base = u32::try_from(base).ok().filter(|base| (2..=36).contains(base)).ok_or_else(Fault::unsupported)?;
    i64::from_str_radix(text, base).map(Decimal::from).map_err(|error| match error.kind() {
        PosOverflow | NegOverflow => Fault::unsupported(),
        _ => Fault::Error,
    })
}

/// Raises a number to a whole power. Any other exponent gives `None`, since the result would not be exact.
fn power(base: Decimal, exponent: Decimal) -> Option<Decimal> {
    let times =
        usize::try_from(exponent.abs()).ok().filter(|times| exponent.is_integer() && *times <= HIGHEST_POWER)?;
    let power = std::iter::repeat_n(base, times).try_fold(Decimal::ONE, Decimal::checked_mul)?;
    if exponent.is_sign_negative() { Decimal::ONE.checked_div(power) } else { Some(power) }
}

fn range(bounds: &[Decimal]) -> Outcome<Vec<Decimal>> {
    let towards = |start, end| if end < start { Decimal::NEGATIVE_ONE } else { Decimal::ONE };
    let (start, end, step) = match *bounds {
        [end] => (Decimal::ZERO, end, towards(Decimal::ZERO, end)),
        [start, end] => (start, end, towards(start, end)),
        [start, end, step] if !step.is_zero() && (start == end || (end < start) == step.is_sign_negative()) => {
            (start, end, step)
        }
        _ => return Err(Fault::Error),
    };
    let is_before_end = |number: &Decimal| if step.is_sign_negative() { *number > end } else { *number < end };
    let numbers = std::iter::successors(Some(start), |number| number.checked_add(step)).take_while(is_before_end);
    Some(numbers.take(LONGEST_RANGE + 1).collect::<Vec<_>>())
        .filter(|all| all.len() <= LONGEST_RANGE)
        .ok_or(Fault::Error)
}
