//! What starts the runs of a job, a pipeline or a workflow.

use std::sync::Arc;

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;

use super::timetable::Timetable;
use crate::config::quantity::Amount;
use crate::cost::inputs::{Assumed, Notes, Reason, Scope, Source, Sourced, Unpriced};
use crate::model::{self, Kind, Node, Recurrence};
use crate::schedule::{Cron, DAY, Window, Zone, period_unit};

/// How many runs of one workflow an orchestrator keeps going at once, unless told otherwise.
const CONCURRENT_WORKFLOW_RUNS: usize = 16;
const MOST_CONCURRENT_RUNS: i64 = 1000;

/// What starts a plan's runs, and how many may run at once.
#[derive(Debug, Clone)]
pub struct Trigger {
    pub starts: Starts,
    /// What would start runs if nothing were paused, where something is.
    pub unpaused: Option<Starts>,
    /// The runs in a month, if nothing else tells.
    pub fallback: Option<Sourced<Amount>>,
    pub concurrent_runs: usize,
    pub queues: bool,
}

#[derive(Debug, Clone)]
pub enum Starts {
    /// Why its runs cannot be counted from its own spec.
    Uncounted(Unpriced),
    /// Schedules start its runs. If the list is empty, it is paused.
    Timetables(Arc<[Timetable]>),
    /// It has this many runs a month. They are evenly spaced, and none is skipped.
    Given(Decimal),
    Continuous,
}

/// One entry of `triggers`, or its equivalent.
#[derive(Clone)]
enum Cause {
    Timetable(Timetable),
    Continuous,
    Event,
    Unknown(Unpriced),
}

impl Trigger {
    /// Reads the trigger of a job or a pipeline.
    pub fn read(scope: &Scope, measured: Option<Amount>, notes: &mut Notes) -> Self {
        let spec = &scope.resource.spec;
        let causes = causes(scope, notes);
        let has_paused = causes.iter().any(|(_, is_paused)| *is_paused);
        let live = causes.iter().filter(|(_, is_paused)| !is_paused).map(|(cause, _)| cause);
        let mut starts_notes = Notes::default();
        let mut trigger = Self {
            starts: if causes.is_empty() { no_schedule(scope) } else { starts(live, &mut starts_notes) },
            unpaused: has_paused.then(|| starts(causes.iter().map(|(cause, _)| cause), &mut Notes::default())),
            fallback: scope.get_or_measured(|table| table.runs_per_month, measured),
            concurrent_runs: 1,
            queues: true,
        };
        let is_scheduled = !matches!(trigger.starts, Starts::Uncounted(_));
        // A `--runs-per-month` for all jobs does not apply to a continuous one.
        let has_runs = is_scheduled && !matches!(trigger.starts, Starts::Continuous);
        let flag = trigger.fallback.filter(|runs| runs.source == Source::Flag && has_runs);
        if let Some(runs) =
            scope.get_keyed(|table| table.runs_per_month).or(flag).filter(|_| given_schedule(scope).is_none())
        {
            return Self {
                starts: Starts::Given(notes.assume(Assumed::RunsPerMonth, runs).0),
                unpaused: None,
                ..trigger
            };
        }
        if trigger.fallback.is_none() || is_scheduled {
            notes.extend(&starts_notes);
        }
        let usual = if scope.resource.facts.task_scheduler.is_some() { MOST_CONCURRENT_RUNS } else { 1 };
        let limit = spec.field("max_concurrent_runs").integer().or(usual).unwrap_or_else(|| {
            notes.assume_unknown(None, "max_concurrent_runs", "1");
            1
        });
        trigger.concurrent_runs = limit.clamp(0, MOST_CONCURRENT_RUNS).unsigned_abs() as usize;
        trigger.queues = scope.resource.kind == Kind::Job
            && spec.field("queue.enabled").flag().or(true).unwrap_or_else(|| {
                notes.assume_unknown(None, "queue", "on");
                true
            });
        trigger
    }

    /// The trigger of an outside scheduler's workflow.
    pub fn of_workflow(recurrence: &Recurrence, runs: Option<Sourced<Amount>>) -> Self {
        let timetable = |timetable| Starts::Timetables(Arc::from([timetable]));
        let starts = match recurrence {
            _ if let Some(runs) = runs.filter(|runs| runs.source == Source::Flag) => Starts::Given(runs.value.0),
            Recurrence::Manual => uncounted(Reason::WorkflowHasNoSchedule),
            Recurrence::Unknown(reason) => uncounted(Reason::Scheduler(reason.clone())),
            Recurrence::BackToBack => Starts::Continuous,
            Recurrence::Every { seconds } => timetable(every(i64::try_from(*seconds).unwrap_or(i64::MAX))),
            Recurrence::UnixCron { expression, zone } => match Cron::unix(expression) {
                Ok(cron) => timetable(Timetable::Cron(cron, Zone::suggest(zone).unwrap_or_else(|| zone.clone()))),
                Err(error) => uncounted(Reason::InvalidWorkflowSchedule(error.to_string())),
            },
        };
        Self { starts, unpaused: None, fallback: runs, concurrent_runs: CONCURRENT_WORKFLOW_RUNS, queues: true }
    }
}

impl Starts {
    pub fn is_paused(&self) -> bool {
        matches!(self, Self::Timetables(timetables) if timetables.is_empty())
    }
}

/// The timetable of a given number of runs a month.
pub fn evenly_spaced(runs_per_month: Decimal, year: Window) -> Arc<[Timetable]> {
    const PRECISION: i64 = 100;
    let fires = (runs_per_month * Decimal::from(12 * PRECISION)).round().to_i64().unwrap_or(0);
    (fires > 0).then_some(Timetable::Evenly { seconds: year.seconds() * PRECISION, fires }).into_iter().collect()
}

fn every(seconds: i64) -> Timetable {
    Timetable::Evenly { seconds: seconds.clamp(1, 400 * DAY), fires: 1 }
}

fn uncounted(reason: Reason) -> Starts {
    Starts::Uncounted(Unpriced::because(reason).about("runs").set(Assumed::RunsPerMonth))
}

fn no_schedule(scope: &Scope) -> Starts {
    uncounted(if scope.resource.facts.one_time { Reason::OneTimeRun } else { Reason::NoSchedule })
}

/// The union of `causes`. What is unknown, and an event beside a timetable, is noted as unpriced.
fn starts<'a>(causes: impl Iterator<Item = &'a Cause>, notes: &mut Notes) -> Starts {
    let (mut timetables, mut others) = (Vec::new(), Vec::new());
    for cause in causes {
        match cause {
            Cause::Continuous => return Starts::Continuous,
            Cause::Timetable(Timetable::Repeating(more))
                if let Some(Timetable::Repeating(all)) = timetables.last_mut() =>
            {
                all.extend_from_slice(more);
            }
            Cause::Timetable(timetable) => timetables.push(timetable.clone()),
            Cause::Event => others.push((Unpriced::because(Reason::StartedByEvents), false)),
            Cause::Unknown(unpriced) => others.push((unpriced.clone(), true)),
        }
    }
    let others = others
        .into_iter()
        .map(|(unpriced, is_unknown)| (unpriced.about("runs").set(Assumed::RunsPerMonth), is_unknown));
    let mut first = None;
    for (unpriced, is_unknown) in others {
        if is_unknown || !timetables.is_empty() {
            notes.unpriced.push(unpriced.clone());
        }
        first.get_or_insert(unpriced);
    }
    first.filter(|_| timetables.is_empty()).map_or_else(|| Starts::Timetables(timetables.into()), Starts::Uncounted)
}

/// The `schedule` setting, unless `runs_per_month` is set as strongly or an outside scheduler starts the runs.
fn given_schedule<'a>(scope: &Scope<'a>) -> Option<Sourced<&'a str>> {
    if scope.resource.facts.orchestration.is_some() {
        return None;
    }
    let given = scope.get(|table| table.runs_per_month.map(|_| None).or(table.schedule.as_deref().map(Some)))?;
    Some(given.source.gives(given.value?))
}

/// Each thing that starts runs, and whether it is paused.
fn causes(scope: &Scope, notes: &mut Notes) -> Vec<(Cause, bool)> {
    let spec = &scope.resource.spec;
    if let Some(expression) = given_schedule(scope) {
        let zone = spec.at("schedule.timezone_id");
        let cause = quartz(notes.assume(Assumed::Schedule, expression), zone, notes);
        return vec![(cause.unwrap_or_else(Cause::Unknown), false)];
    }
    let with_pause = |trigger: model::Trigger| {
        (cause_of(spec, trigger, notes).unwrap_or_else(Cause::Unknown), trigger.is_paused == Some(true))
    };
    scope.resource.triggers().map(with_pause).collect()
}

fn cause_of(spec: &Node, trigger: model::Trigger, notes: &mut Notes) -> Result<Cause, Unpriced> {
    let unknown = |inside: &str| Unpriced::unknown(spec, &(trigger.path() + inside));
    match trigger.starts {
        model::Starts::Unknown if spec.field(&trigger.path()).is_absent() => {
            Err(Unpriced::because(Reason::UnreadTrigger))
        }
        model::Starts::Unknown => Err(unknown("")),
        _ if trigger.is_paused.is_none() => Err(unknown(".pause_status")),
        model::Starts::Continuously => Ok(Cause::Continuous),
        model::Starts::Repeatedly(repetition) => Ok(Cause::Timetable(Timetable::Repeating(vec![repetition.clone()]))),
        model::Starts::OnEvent => Ok(Cause::Event),
        model::Starts::Cron { schedule, key } => {
            let block = trigger.node.fields().find(|(_, block)| std::ptr::eq(*block, schedule));
            let missing = || unknown(&block.map_or_else(|| format!(".{key}"), |(name, _)| format!(".{name}.{key}")));
            quartz(schedule.field(key).str().known().ok_or_else(missing)?, schedule.get("timezone_id"), notes)
        }
        model::Starts::Periodic(period) => {
            let count = period.field("interval").integer().known().filter(|count| *count > 0);
            let count = count.ok_or_else(|| unknown(".periodic.interval"))?;
            let seconds = period.field("unit").str().known().and_then(period_unit);
            let seconds = seconds.ok_or_else(|| unknown(".periodic.unit"))?;
            Ok(Cause::Timetable(every(count.saturating_mul(seconds))))
        }
    }
}

fn quartz(expression: &str, zone: Option<&Node>, notes: &mut Notes) -> Result<Cause, Unpriced> {
    let cron = Cron::quartz(expression).map_err(|error| {
        Unpriced::because(Reason::InvalidSchedule { error: error.to_string(), in_quartz: error.suggestion })
    })?;
    let zone = zone.and_then(Node::as_str).filter(|id| Zone::java(id).is_some());
    let zone = zone.unwrap_or_else(|| notes.assume(Assumed::Field("timezone_id"), Source::Default.gives("UTC")));
    Ok(Cause::Timetable(Timetable::Cron(cron, zone.into())))
}
