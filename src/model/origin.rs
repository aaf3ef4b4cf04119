//! Where a value was written, and how it got into a spec.

use std::sync::Arc;

use crate::source::Span;

#[derive(Debug, Clone)]
pub struct Origin {
    /// Where a finding about the value lands: the literal, or the expression that computed it.
    pub span: Span,
    pub provenance: Provenance,
    /// The value carries a YAML anchor, so it may be there only to be used elsewhere.
    pub anchored: bool,
    via: Option<Arc<Hop>>,
}

/// A reference that a value passed through on its way into a spec.
#[derive(Debug)]
struct Hop {
    span: Span,
    earlier: Option<Arc<Hop>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Provenance {
    /// The span holds this very value.
    Written,
    /// The span holds an expression that gave it.
    Computed,
    /// It came from a flag or the environment; the span is where it is used.
    External,
    /// The deploy tool sends it when nothing is written; the span is the enclosing block.
    ToolDefault,
    /// A policy filled it in; the span is in the policy.
    Policy,
}

impl Origin {
    pub fn new(span: Span, provenance: Provenance) -> Self {
        Self { span, provenance, anchored: false, via: None }
    }

    /// The references passed on the way, from the use in the spec back towards the literal.
    pub fn via(&self) -> impl Iterator<Item = Span> + '_ {
        std::iter::successors(self.via.as_deref(), |hop| hop.earlier.as_deref()).map(|hop| hop.span)
    }

    /// Where the value enters the spec: the last reference passed, else its own place.
    pub fn use_site(&self) -> Span {
        self.via().next().unwrap_or(self.span)
    }

    /// Records one more reference on the way.
    pub fn pass(&mut self, span: Span) {
        // A longer trail tells a reader nothing more, and dropping it would recurse.
        const LONGEST_TRAIL: usize = 16;
        let earlier = match self.via.take() {
            Some(last) if std::iter::successors(Some(&last), |hop| hop.earlier.as_ref()).count() >= LONGEST_TRAIL => {
                last.earlier.clone()
            }
            other => other,
        };
        self.via = Some(Arc::new(Hop { span, earlier }));
    }
}
