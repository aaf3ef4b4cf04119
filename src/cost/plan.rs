//! A job or pipeline reduced to what its price depends on. Alternatives are changed copies of this.

use std::sync::Arc;

use super::amount::Cases;
use super::notes::{Notes, Sourced};
use super::trigger::Trigger;
use super::venue::Venue;
use crate::config::quantity::Seconds;

#[derive(Debug, Clone)]
pub(super) struct Plan {
    pub steps: Arc<[Step]>,
    pub places: Vec<Place>,
    pub trigger: Trigger,
    /// The settings for clusters that an alternative makes.
    pub startup: Option<Sourced<Seconds>>,
    pub idle: Sourced<Seconds>,
    /// The workflow that starts it, by its number among the plans.
    pub workflow: Option<usize>,
    /// False to leave out the runs that others start.
    pub is_called: bool,
    pub notes: Arc<Notes>,
}

/// A task.
#[derive(Debug, Clone)]
pub(super) struct Step {
    pub key: String,
    pub after: Vec<Dependency>,
    pub run_if: RunIf,
    pub is_condition: bool,
    /// Of one iteration. Unused if it calls another plan.
    pub seconds: Cases<i64>,
    /// How many times it is done: a for-each's inputs, else 1. `None` if that is unknown.
    pub iterations: Option<i64>,
    pub concurrency: i64,
    /// Indexes of `Plan::places`. A dbt task has two.
    pub places: Vec<usize>,
    /// The job or pipeline that it runs.
    pub calls: Option<usize>,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Dependency {
    pub step: usize,
    /// The branch of a condition.
    pub outcome: Option<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum RunIf {
    AllRan,
    AnyRan,
    AllDone,
    OnFailure,
    Disabled,
}

#[derive(Debug, Clone)]
pub(super) enum Place {
    Own(Arc<Venue>),
    /// An all-purpose cluster or a warehouse that others may use too, by its position in the inventory.
    Host(usize),
}

impl Place {
    pub fn host(&self) -> Option<usize> {
        match self {
            Self::Host(host) => Some(*host),
            Self::Own(_) => None,
        }
    }

    pub fn venue(&self, host: impl Fn(usize) -> Arc<Venue>) -> Arc<Venue> {
        match self {
            Self::Own(venue) => venue.clone(),
            Self::Host(id) => host(*id),
        }
    }

    /// Gives its index in `places`, where a host is listed once.
    pub fn add_to(self, places: &mut Vec<Place>) -> usize {
        let known = match self {
            Self::Host(host) => places.iter().position(|place| matches!(place, Self::Host(known) if *known == host)),
            Self::Own(_) => None,
        };
        known.unwrap_or_else(|| {
            places.push(self);
            places.len() - 1
        })
    }
}

impl Step {
    pub fn new(key: &str) -> Self {
        Self {
            key: key.into(),
            after: Vec::new(),
            run_if: RunIf::AllRan,
            is_condition: false,
            seconds: Cases::same(0),
            iterations: Some(1),
            concurrency: 1,
            places: Vec::new(),
            calls: None,
        }
    }

    /// How many iterations run at once.
    pub fn width(&self) -> i64 {
        self.concurrency.min(self.iterations.unwrap_or(0))
    }

    pub fn waves(&self) -> i64 {
        (self.iterations.unwrap_or(0) + self.concurrency - 1) / self.concurrency
    }
}

impl Plan {
    /// What each place is.
    pub fn venues(&self, host: impl Fn(usize) -> Arc<Venue>) -> Vec<Arc<Venue>> {
        self.places.iter().map(|place| place.venue(&host)).collect()
    }

    pub fn own_places(&self) -> impl Iterator<Item = (usize, &Arc<Venue>)> {
        self.places.iter().enumerate().filter_map(|(index, place)| match place {
            Place::Own(venue) => Some((index, venue)),
            Place::Host(_) => None,
        })
    }

    pub fn callees(&self) -> impl Iterator<Item = usize> {
        self.steps.iter().filter_map(|step| step.calls)
    }

    pub fn hosts(&self) -> impl Iterator<Item = usize> {
        self.places.iter().filter_map(Place::host)
    }
}
