//! What starts a job's runs.

use super::{Report, present};
use crate::model::Node;
use crate::text;

const EVENTS: [&str; 7] =
    ["schedule", "continuous", "periodic", "file_arrival", "table_update", "model", "job_completion"];

pub(super) fn check(report: &mut Report<'_, '_>) {
    let job = report.resource;
    let spec = &job.spec;
    let mut starters = present(spec, &["schedule", "trigger", "continuous", "triggers"]);
    // A workspace may show one trigger in both its old and its new form.
    starters.retain(|field| *field != "triggers" || (!spec.items_of(field).is_empty() && !job.facts.fetched));
    if let [.., _, last] = starters[..] {
        report.refuse_field(
            spec,
            last,
            format!("the job has {}, and may have only one of them", text::join(&starters, "and")),
        );
    }
    for schedule in job.schedules() {
        for field in ["quartz_cron_expression", "timezone_id"] {
            if report.lacks(schedule, field) {
                report.refuse(schedule, format!("the schedule has no {field}"));
            }
        }
    }
    for trigger in spec.items_of("triggers") {
        if present(trigger, &EVENTS).len() > 1 || EVENTS.iter().all(|field| report.lacks(trigger, field)) {
            report
                .refuse(trigger, format!("each entry of triggers needs exactly one of {}", text::join(&EVENTS, "and")));
        }
    }
    spec.items_of("triggers").iter().chain(spec.get("trigger")).for_each(|trigger| check_event(report, trigger));
}

fn check_event(report: &mut Report<'_, '_>, trigger: &Node) {
    trigger.get("periodic").into_iter().for_each(|periodic| report.bound(periodic, "interval", 1..=i64::MAX));
    for table in trigger.get("table_update").map(|update| update.items_of("table_names")).unwrap_or_default() {
        if table.as_str().is_some_and(|name| name.split('.').count() < 3) {
            report.warn(table, "a table is named in three parts: catalog.schema.table");
        }
    }
    for event in ["file_arrival", "table_update", "model"].iter().filter_map(|field| trigger.get(field)) {
        for wait in ["min_time_between_triggers_seconds", "wait_after_last_change_seconds"] {
            // Deploy tools do not send a zero.
            if event.field(wait).integer().known() != Some(0) {
                report.bound(event, wait, 60..=i64::MAX);
            }
        }
    }
}
