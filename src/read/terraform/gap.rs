//! Why an expression has no value: it cannot be known offline, or it is in error.

use std::rc::Rc;

use crate::model::{Lookup, NodeQuery};

/// The advice for everything that Terraform would know and bricklint does not.
pub const CHECK_A_PLAN: &str = "check a plan instead: `terraform show -json PLAN | bricklint check -`";
pub const SENSITIVE: &str = "it is marked sensitive, so it is not read";

pub type Outcome<T> = Result<T, Fault>;

/// The reason why an expression has no value. `try` and `can` catch an error, but never an unknown.
#[derive(Debug, Clone)]
pub enum Fault {
    Error,
    Unknown(Rc<Gap>),
}

/// The description of an unknown value, and the advice that goes with it.
#[derive(Debug, Default)]
pub struct Gap {
    /// Its name in reports, if that should not be the text of its expression.
    pub name: Option<String>,
    pub hint: Option<Rc<str>>,
    pub lookup: Option<Lookup>,
    pub node_query: Option<NodeQuery>,
    /// Whether it replaces a value that exceeded the limit on size, which the evaluator has yet to report.
    pub is_too_large: bool,
}

impl Gap {
    pub fn hinting(hint: &str) -> Rc<Self> {
        Rc::new(Self { hint: Some(hint.into()), ..Self::default() })
    }

    /// Something that Terraform can work out and bricklint does not.
    pub fn unsupported() -> Rc<Self> {
        Self::hinting(CHECK_A_PLAN)
    }

    pub fn after_apply() -> Rc<Self> {
        Self::hinting("check a plan instead, once the resource that it comes from exists")
    }

    pub fn too_large() -> Rc<Self> {
        Rc::new(Self { is_too_large: true, hint: Self::past_a_limit().hint.clone(), ..Self::default() })
    }

    pub fn past_a_limit() -> Rc<Self> {
        Self::hinting("it is too large to evaluate here; check a plan instead")
    }

    pub fn in_error() -> Rc<Self> {
        Self::hinting("it does not evaluate with these inputs; `terraform plan` will say why")
    }

    pub fn sensitive() -> Rc<Self> {
        Self::hinting(SENSITIVE)
    }

    /// The gap in a value that is computed from this one.
    pub fn derived(&self) -> Rc<Self> {
        Rc::new(Self { hint: self.hint.clone(), ..Self::default() })
    }
}

impl Fault {
    pub fn unsupported() -> Self {
        Self::Unknown(Gap::unsupported())
    }

    pub fn too_large() -> Self {
        Self::Unknown(Gap::too_large())
    }

    /// The unknown that stands for this fault when nothing catches it.
    pub fn into_gap(self) -> Rc<Gap> {
        match self {
            Self::Error => Gap::in_error(),
            Self::Unknown(gap) => gap,
        }
    }
}

/// Whether any operand is true (`deciding` is true) or all are (it is false). An operand that equals `deciding` gives
/// the answer whatever the unknown ones turn out to be. Since Terraform 1.12, those after it may even be in error.
pub fn decide(deciding: bool, operands: impl IntoIterator<Item = Outcome<bool>>) -> Outcome<bool> {
    let mut answer = Ok(!deciding);
    for operand in operands {
        match operand {
            Ok(flag) if flag == deciding => return Ok(deciding),
            Ok(_) => {}
            Err(Fault::Error) => return answer.and(Err(Fault::Error)),
            unknown => answer = answer.and(unknown),
        }
    }
    answer
}
