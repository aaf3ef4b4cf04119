//! The functions of plain values: arithmetic, text and patterns.

use std::rc::Rc;
use std::sync::{Arc, LazyLock};

use cel::IdedExpr;
use cel::common::ast::{CallExpr, Expr, LiteralValue};
use regex::{Regex, RegexBuilder};

use super::evaluate::{Evaluator, steps_for};
use super::value::{Outcome, Stop, Value, fault};
use crate::memo::{Memo, remember};

/// The steps that compiling a pattern counts as. They count even if it was compiled before, so that no verdict depends
/// on what other threads have done.
const STEPS_FOR_A_PATTERN: usize = 10_000;

impl<'a> Evaluator<'a> {
    /// Arithmetic and the functions of text, which the library does. In arithmetic a whole number may meet a fraction.
    pub(super) fn library(&mut self, call: &CallExpr, values: &[Value<'a>]) -> Outcome<'a> {
        static LIBRARY: LazyLock<cel::Context<'static, 'static>> = LazyLock::new(|| {
            let mut functions = cel::Env::stdlib();
            functions.add_extension(cel::extensions::strings).expect("the library's own functions do not clash");
            cel::Context::with_env(Arc::new(functions))
        });
        let refusal = || {
            let sorts: Vec<&str> = values.iter().map(Value::sort).collect();
            Stop::Fault(format!(
                "`{}` failed on {}",
                call.func_name.trim_matches('_'),
                crate::text::join(&sorts, "and")
            ))
        };
        let has_fraction = values.iter().any(|value| matches!(value, Value::Scalar(cel::Value::Float(_))));
        let literal = |value: &Value<'a>| match value {
            Value::Scalar(cel::Value::Int(whole)) if has_fraction => Some(LiteralValue::Double((*whole as f64).into())),
            Value::Scalar(cel::Value::Int(whole)) => Some(LiteralValue::Int((*whole).into())),
            Value::Scalar(cel::Value::UInt(whole)) => Some(LiteralValue::UInt((*whole).into())),
            Value::Scalar(cel::Value::Float(number)) => Some(LiteralValue::Double((*number).into())),
            Value::Scalar(cel::Value::Bool(flag)) => Some(LiteralValue::Boolean((*flag).into())),
            other => Some(LiteralValue::String(other.as_str()?.to_owned().into())),
        };
        self.charge(values.iter().map(steps_for).sum())?;
        let args = values.iter().map(|value| Some(IdedExpr { id: 0, expr: Expr::Literal(literal(value)?) }));
        let mut args: Vec<IdedExpr> = args.collect::<Option<_>>().ok_or_else(refusal)?;
        let target = call.target.is_some().then(|| Box::new(args.remove(0)));
        let expr = Expr::Call(CallExpr { func_name: call.func_name.clone(), target, args });
        Ok(match LIBRARY.resolve(&IdedExpr { id: 0, expr }).map_err(|_| refusal())? {
            cel::Value::List(items) => {
                self.charge(items.len())?;
                Value::List(Rc::new(items.iter().cloned().map(Value::Scalar).collect()))
            }
            scalar => Value::Scalar(scalar),
        })
    }

    pub(super) fn matches(&mut self, text: &str, written: &str) -> Outcome<'a, bool> {
        if let Some(known) = self.patterns.iter().find(|known| known.as_str() == written) {
            return Ok(known.is_match(text));
        }
        self.charge(STEPS_FOR_A_PATTERN)?;
        // The reason would quote the pattern, which may come from a spec.
        let Ok(compiled) = pattern(written) else { return fault("it builds a pattern that is not valid") };
        let is_match = compiled.is_match(text);
        self.patterns.push(compiled);
        Ok(is_match)
    }
}

/// A compiled pattern. Compiling takes far longer than matching, so patterns are remembered.
pub(super) fn pattern(written: &str) -> Result<Rc<Regex>, String> {
    /// In bytes, once it is compiled.
    const LARGEST: usize = 1 << 20;
    thread_local!(static KNOWN: Memo<String, Result<Rc<Regex>, String>> = Memo::new(256));
    remember(&KNOWN, written, || {
        RegexBuilder::new(written).size_limit(LARGEST).build().map(Rc::new).map_err(|error| {
            let error = error.to_string();
            let reason = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            format!("the pattern is not valid: {reason}")
        })
    })
}
