//! The expected run, to be drawn: tasks on clusters, and what is paid for and not used.

use std::sync::Arc;

use super::run::Use;
use super::venue::{Compute, Life, Venue};
use super::work::Work;

/// Times are seconds from the start of the run.
#[derive(Debug, Clone, Default)]
pub struct Timeline {
    pub seconds: i64,
    pub lanes: Vec<Lane>,
    /// The tasks that run, in the order that they are ready.
    pub tasks: Vec<TaskSpan>,
}

/// A cluster, a warehouse or a serverless task, as one run from cold uses it.
#[derive(Debug, Clone)]
pub struct Lane {
    pub name: String,
    pub compute: Compute,
    /// "3 × i3.xlarge", for a cluster that could be read.
    pub shape: Option<String>,
    /// What outlives runs starts before its first task, so before 0, and waits after its last.
    pub periods: Vec<Period>,
    pub never_stops: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Period {
    pub activity: Activity,
    pub from: i64,
    pub to: i64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Activity {
    Starting,
    Working,
    /// Paid for, with no task.
    Waiting,
}

#[derive(Debug, Clone)]
pub struct TaskSpan {
    pub key: String,
    /// Indexes of `Timeline::lanes`. A condition, or a task that runs another job, has none.
    pub lanes: Vec<usize>,
    pub ready: i64,
    pub start: i64,
    pub end: i64,
    pub iterations: i64,
}

impl Timeline {
    pub(super) fn new(work: &Work, venues: &[Arc<Venue>]) -> Self {
        let course = &work.run.courses.expected;
        let used: Vec<usize> = (0..venues.len()).filter(|place| course.uses[*place].is_used()).collect();
        let tasks = course.slots.iter().map(|slot| {
            let step = &work.plan.steps[slot.step];
            let lanes = step.places.iter().filter_map(|place| used.binary_search(place).ok()).collect();
            let iterations = step.iterations.unwrap_or(0);
            TaskSpan { key: step.key.clone(), lanes, ready: slot.ready, start: slot.start, end: slot.end, iterations }
        });
        let lanes = used.iter().map(|place| Lane::new(&venues[*place], &course.uses[*place])).collect();
        Self { seconds: course.seconds, lanes, tasks: tasks.collect() }
    }
}

impl Lane {
    fn new(venue: &Venue, used: &Use) -> Self {
        let patience = match venue.life {
            Life::Task => Some(0),
            Life::Run => None,
            Life::Standing { stops_after } => stops_after,
        };
        let mut periods = Vec::new();
        let mut add =
            |activity, from: i64, to: i64| periods.extend((from < to).then_some(Period { activity, from, to }));
        let mut free_since: Option<i64> = None;
        for span in &used.busy {
            let stopped = free_since.zip(patience).map(|(since, wait)| since + wait).filter(|stop| *stop < span.from);
            if let Some(since) = free_since {
                add(Activity::Waiting, since, stopped.unwrap_or(span.from));
            }
            if free_since.is_none() || stopped.is_some() {
                add(Activity::Starting, span.from - venue.startup, span.from);
            }
            add(Activity::Working, span.from, span.to);
            free_since = Some(span.to);
        }
        if let Some((since, wait)) = free_since.zip(patience) {
            add(Activity::Waiting, since, since + wait);
        }
        Self {
            name: venue.name.clone(),
            compute: venue.compute,
            shape: venue.shape.as_ref().map(|shape| shape.describe()),
            periods,
            never_stops: venue.is_standing() && patience.is_none(),
        }
    }
}
