//! Where a value was written, and how it got into a spec.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use crate::source::Span;

/// A value's [`Written`] place, with the references that it passed through on its way into a spec.
#[derive(Debug, Clone)]
pub struct Origin(Route);

/// Every value has an origin and few pass a reference, so those few are boxed to keep the rest small.
#[derive(Debug, Clone)]
enum Route {
    Direct(Written),
    Via(Arc<Hop>),
}

#[derive(Debug, Clone, Copy)]
pub struct Written {
    /// Where a finding about the value lands: the literal, or the expression that computed it.
    pub span: Span,
    pub provenance: Provenance,
    /// The value carries a YAML anchor, so it may be there only to be used elsewhere.
    pub anchored: bool,
}

/// A value as it passed one reference.
#[derive(Debug, Clone)]
struct Hop {
    written: Written,
    reference: Span,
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
        Self(Route::Direct(Written { span, provenance, anchored: false }))
    }

    /// The references passed on the way, from the use in the spec back towards the literal.
    pub fn via(&self) -> impl Iterator<Item = Span> + '_ {
        std::iter::successors(self.last_hop(), |hop| hop.earlier.as_ref()).map(|hop| hop.reference)
    }

    /// Where the value enters the spec: the last reference passed, else its own place.
    pub fn use_site(&self) -> Span {
        self.via().next().unwrap_or(self.span)
    }

    /// Records one more reference on the way.
    pub fn pass(&mut self, reference: Span) {
        // A longer trail tells a reader nothing more, and dropping it would recurse.
        const LONGEST_TRAIL: usize = 16;
        let earlier = match self.last_hop() {
            Some(last) if self.via().count() >= LONGEST_TRAIL => last.earlier.clone(),
            last => last.cloned(),
        };
        self.0 = Route::Via(Arc::new(Hop { written: **self, reference, earlier }));
    }

    fn last_hop(&self) -> Option<&Arc<Hop>> {
        match &self.0 {
            Route::Direct(_) => None,
            Route::Via(hop) => Some(hop),
        }
    }
}

impl Deref for Origin {
    type Target = Written;

    fn deref(&self) -> &Written {
        match &self.0 {
            Route::Direct(written) => written,
            Route::Via(hop) => &hop.written,
        }
    }
}

impl DerefMut for Origin {
    fn deref_mut(&mut self) -> &mut Written {
        match &mut self.0 {
            Route::Direct(written) => written,
            Route::Via(hop) => &mut Arc::make_mut(hop).written,
        }
    }
}
