//! The JSON of `databricks jobs list-runs`: a list of runs, pages of the REST API, or one run after another.

use std::fmt;
use std::io::BufReader;

use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value as Json;

use super::collector::{Collector, Identity};
use super::outcome::Outcome;
use super::series::{RunKey, Slice};
use super::{Export, cell};
use crate::config::quantity::Seconds;
use crate::error::Fatal;
use crate::text::{json_fault, shorten};

/// A job's run or a task's. Times are in milliseconds.
#[derive(Deserialize, Default)]
#[serde(default)]
struct Run {
    job_id: Json,
    run_id: Json,
    run_name: Option<String>,
    run_type: Option<String>,
    task_key: Option<String>,
    start_time: Number,
    end_time: Number,
    setup_duration: Number,
    execution_duration: Number,
    run_duration: Number,
    queue_duration: Number,
    state: Json,
    status: Json,
    cluster_instance: Json,
    repair_history: Json,
    tasks: Option<Vec<Run>>,
}

/// A whole number, perhaps written as text. Absent and 0 both mean "not given".
#[derive(Deserialize, Default, Clone, Copy)]
#[serde(try_from = "Json")]
struct Number(i64);

pub(super) fn read(export: Export, collector: &mut Collector) -> Result<(), Fatal> {
    let (name, file) = (export.name.clone(), collector.next_file());
    let mut input = serde_json::Deserializer::from_reader(BufReader::new(export.into_reader()));
    while input.end().is_err() {
        Runs(collector, file)
            .deserialize(&mut input)
            .map_err(|error| Fatal(format!("{name}:{}: {}", error.line(), json_fault(&error))))?;
    }
    Ok(())
}

/// Adds each run as it is read, so that no list is held.
struct Runs<'a>(&'a mut Collector, usize);

impl<'de> DeserializeSeed<'de> for Runs<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        input.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Runs<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("runs, as `databricks jobs list-runs -o json` prints them")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(Runs(self.0, self.1))?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let mut fields = serde_json::Map::new();
        while let Some(key) = entries.next_key::<String>()? {
            match key.as_str() {
                "runs" => entries.next_value_seed(Runs(self.0, self.1))?,
                "has_more" | "next_page_token" | "prev_page_token" => drop(entries.next_value::<de::IgnoredAny>()?),
                _ => drop(fields.insert(key, entries.next_value()?)),
            }
        }
        if fields.is_empty() {
            return Ok(());
        }
        if !fields.contains_key("run_id") {
            return Err(de::Error::custom(
                "this has no run_id, so it is not the output of `databricks jobs list-runs`",
            ));
        }
        let run = Run::deserialize(Json::Object(fields)).map_err(de::Error::custom)?;
        if run.start_time.0.checked_ilog10() == Some(9) {
            return Err(de::Error::custom("start_time is in seconds; the API gives milliseconds"));
        }
        run.add_to(self.0, self.1);
        Ok(())
    }
}

impl Run {
    fn add_to(&self, collector: &mut Collector, file: usize) {
        if self.start_time.0 > 0 {
            collector.cover(self.start_time.0 / 1000);
        }
        let (job_id, run_id) = (cell::of_json(&self.job_id), cell::of_json(&self.run_id).unwrap_or_default());
        let identity = Identity::of_run(job_id.as_deref(), self.run_name.as_deref(), self.run_type.as_deref());
        let Some(job) = collector.position(&identity) else { return };
        let whole = self.slice();
        // A job of several tasks has 0 for its own start-up.
        let whole = Slice { setup: whole.setup.filter(|_| whole.execution.is_some()), ..whole };
        collector.tallies[job].runs.add(RunKey::of_job(&run_id), file, whole);
        for task in self.tasks.iter().flatten() {
            let Some(key) = &task.task_key else { continue };
            let (tally, slice) = (&mut collector.tallies[job], task.slice());
            let own_id = cell::of_json(&task.run_id).unwrap_or_else(|| run_id.clone());
            tally.task(key).add(RunKey::of_task(Some(&run_id), &own_id), file, slice);
            tally.runs_of_tasks.extend_run(RunKey::of_job(&run_id), file, slice);
            if let Some(cluster_id) = task.cluster_instance["cluster_id"].as_str() {
                collector.link(cluster_id, job, &run_id, Some(key));
            }
        }
    }

    fn slice(&self) -> Slice {
        let elapsed = if self.start_time.0 > 0 { (self.end_time.0 - self.start_time.0).max(0) } else { 0 };
        let parts = self.setup_duration.0 + self.execution_duration.0;
        let gross = [self.run_duration.0, elapsed].into_iter().find(|milliseconds| *milliseconds > 0);
        let seconds = |milliseconds: i64| ((milliseconds + 500) / 1000).clamp(0, Seconds::LONGEST);
        let has_time = gross.is_some() || self.execution_duration.0 > 0;
        Slice {
            start: self.start_time.0 / 1000,
            seconds: seconds(gross.map_or(parts, |gross| gross - self.queue_duration.0)),
            setup: (parts > 0).then(|| seconds(self.setup_duration.0)),
            execution: (self.execution_duration.0 > 0).then(|| seconds(self.execution_duration.0)),
            result: self.outcome().filter(|outcome| has_time || matches!(outcome, Outcome::Skipped | Outcome::Failed)),
            is_empty: !has_time && self.end_time.0 > 0,
        }
    }

    fn outcome(&self) -> Option<Outcome> {
        let life_cycle = self.state["life_cycle_state"].as_str().map(Outcome::of_state);
        let code = self.status["termination_details"]["code"].as_str().map(Outcome::of_code);
        let result = self.state["result_state"].as_str().map(Outcome::of_state).or(code);
        let is_repaired = self.repair_history.as_array().is_some_and(|attempts| attempts.len() > 1);
        match (result, life_cycle) {
            (_, Some(Outcome::Skipped)) => life_cycle,
            (Some(Outcome::Succeeded), _) if is_repaired => Some(Outcome::Repaired),
            (None, _) => life_cycle.or(Some(Outcome::Ended)).filter(|_| self.end_time.0 > 0),
            (Some(_), _) => result,
        }
    }
}

impl TryFrom<Json> for Number {
    type Error = String;

    fn try_from(value: Json) -> Result<Self, String> {
        const YEAR_10000: i64 = 253_402_300_800_000;
        let number = cell::of_json(&value).map_or(value.is_null().then_some(0), |text| text.parse().ok());
        let number = number.filter(|number| (0..YEAR_10000).contains(number));
        number.map(Self).ok_or_else(|| format!("{} is not a number of milliseconds", shorten(&value.to_string(), 40)))
    }
}
