//! When a DAG runs.

use jiff::civil::Date;

use super::{Dag, Step};
use crate::model::{Finding, Recurrence, rule};
use crate::read::python::eval::{Call, Data, Machine, Value};
use crate::read::python::library::classes;
use crate::schedule::unix_preset;

const MOST_CONCURRENT_RUNS: usize = 1000;

/// The value of a timetable that only wraps a cron expression or an interval.
pub fn timetable<'a>(machine: &mut Machine<'a>, class: &str, call: &Call<'a>) -> Option<Value<'a>> {
    match class {
        "CronTriggerTimetable" | "CronDataIntervalTimetable" => {
            Some(classes::object(machine, class, call.bind(&["cron", "timezone"]), call.span))
        }
        "DeltaTriggerTimetable" | "DeltaDataIntervalTimetable" => call.argument(0, "delta").cloned(),
        _ => None,
    }
}

pub fn recurrence<'a>(machine: &Machine<'a>, dag: &Dag<'a>) -> Recurrence {
    let unknown = |reason: &str| Recurrence::Unknown(reason.to_owned());
    if dag.is_unreached {
        return unknown("nothing in the project calls the function that makes the DAG");
    }
    let Some(schedule) = ["schedule", "schedule_interval", "timetable"].iter().find_map(|name| dag.arguments.get(name))
    else {
        return match (dag.arguments.open, dag.is_version_3) {
            (true, _) => unknown("the DAG's arguments are decided when it is loaded"),
            (false, true) => Recurrence::Manual,
            (false, false) => {
                unknown("the DAG has no `schedule`, which means daily in Airflow 2 and never in Airflow 3")
            }
        };
    };
    let start = dag.arguments.given("start_date").or_else(|| dag.default_args.get("start_date"));
    let (schedule, zone) = match machine.dict(schedule) {
        Some(timetable) => (timetable.get("cron").unwrap_or(schedule), timetable.get("timezone")),
        None => (schedule, start.filter(|start| start.as_str().is_none())),
    };
    let zone = match zone.map(|zone| &zone.data) {
        Some(Data::InZone(zone, _) | Data::Text(zone)) if !zone.eq_ignore_ascii_case("utc") => zone.to_string(),
        _ => "UTC".to_owned(),
    };
    match &schedule.data {
        Data::None => Recurrence::Manual,
        Data::Seconds(seconds) if *seconds > 0 => Recurrence::Every { seconds: seconds.unsigned_abs() },
        Data::Text(text) => match text.trim() {
            "@once" => Recurrence::Manual,
            "@continuous" => Recurrence::BackToBack,
            text => Recurrence::UnixCron { expression: unix_preset(text).unwrap_or(text).to_owned(), zone },
        },
        Data::List(_) => unknown("the DAG runs when its assets are updated"),
        _ => unknown("the DAG's schedule is not written as a cron expression or an interval"),
    }
}

pub fn concurrent_runs(dag: &Dag<'_>) -> Option<usize> {
    let most = usize::try_from(dag.arguments.get("max_active_runs")?.as_int()?).ok()?;
    (most > 0).then_some(most.min(MOST_CONCURRENT_RUNS))
}

/// Whether the `end_date` of a task, or of its DAG, has passed.
pub fn has_ended<'a>(machine: &Machine<'a>, step: &Step<'a>, dag: Option<&Dag<'a>>) -> Option<bool> {
    let holders = [machine.dict(&step.arguments), Some(&step.default_args), dag.map(|dag| &dag.arguments)];
    let [own, inherited, of_dag] = holders.map(|holder| holder?.get("end_date"));
    let has_passed = |end: &Value<'a>| match &end.data {
        Data::None => Some(false),
        Data::InZone(_, day) => Some((*day)? < machine.files.today()),
        Data::Text(text) => Some(text.get(..10)?.parse::<Date>().ok()? < machine.files.today()),
        _ => None,
    };
    match [own.or(inherited), of_dag].map(|end| end.map_or(Some(false), has_passed)) {
        [Some(true), _] | [_, Some(true)] => Some(true),
        [task, dag] => task.and(dag),
    }
}

pub fn retired_argument(dag: &Dag<'_>) -> Option<Finding> {
    let (key, _) = dag.arguments.entry("schedule_interval").filter(|_| dag.is_version_3)?;
    let message = "this file imports from Airflow 3, which does not load a DAG that has `schedule_interval`";
    Some(Finding::warning(rule::INVALID_SCHEDULE, key.span(), message).help("write `schedule`"))
}
