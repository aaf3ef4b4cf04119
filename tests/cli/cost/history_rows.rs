//! Rows of a run history that are easy to misread, and settings that make no sense.

use serde_json::{Value as Json, json};

use crate::support::exports::at;
use crate::support::jobs::{DAILY, on_own_cluster, project, value};

const RUNS: &str = "job_id,job_name,run_id,period_start_time,period_end_time,result_state";

/// The minutes of a run and the runs of a month, of a job with no schedule.
fn measured(export: &str) -> [Json; 2] {
    let project = project("", &[on_own_cluster("etl", "")]);
    project.write("export", export);
    let report = project.json(&["cost", "--history", "export", "--startup", "0"]);
    ["run_minutes", "runs_per_month"].map(|field| value(&report, "job.etl", field).clone())
}

/// For each of ten days, these rows: a run's number that day, its minutes after midnight, and its result.
fn ten_days(rows: &[(u32, u32, u32, &str)]) -> String {
    let mut text = format!("{RUNS}\n");
    for day in 1..=10 {
        for (run, from, to, result) in rows {
            text += &format!("7,etl,{run}0{day},{},{},{result}\n", at(day, *from), at(day, *to));
        }
    }
    text
}

#[test]
fn a_run_that_never_began_is_no_run() {
    let good = (1, 120, 140, "SUCCEEDED");
    assert_eq!(
        measured(&ten_days(&[good, (2, 122, 122, "CANCELLED"), (3, 123, 123, "SUCCEEDED")])),
        ["20.0000", "30.4167"]
    );
    assert_eq!(measured(&ten_days(&[good, (2, 122, 123, "CANCELLED")])), ["20.0000", "60.8333"]);
}

#[test]
fn a_repaired_run_counts_once_and_gives_no_duration() {
    let repaired = |run| [(run, 200, 230, "FAILED"), (run, 300, 320, "SUCCEEDED")];
    let rows = [&[(1, 120, 140, "SUCCEEDED")][..], &repaired(2), &repaired(3)].concat();
    assert_eq!(measured(&ten_days(&rows)), ["20.0000", "91.2500"]);
}

#[test]
fn only_a_known_success_gives_a_duration() {
    let odd = |run| (run, 200 + run, 201 + run, "A_NEW_STATE");
    assert_eq!(measured(&ten_days(&[(1, 120, 140, "SUCCEEDED"), odd(2), odd(3)]))[0], "20.0000");

    let run = |id: i64, minutes: i64, more: Json| {
        let start = 1_793_671_260_000 + id * 86_400_000;
        let run = json!({"job_id": 7, "run_id": id, "run_name": "etl", "start_time": start, "end_time": start + minutes * 60_000});
        crate::support::jobs::with(run, more)
    };
    let code = |code: &str| json!({"status": {"termination_details": {"code": code}}});
    for others in [code("RESOURCE_NOT_FOUND"), json!({"state": {"life_cycle_state": "TERMINATED"}})] {
        let runs = json!([run(1, 60, code("SUCCESS")), run(2, 1, others.clone()), run(3, 1, others)]);
        assert_eq!(measured(&runs.to_string())[0], "60.0000");
    }
    assert_eq!(measured(&json!([run(1, 7, json!({}))]).to_string())[0], "7.0000");
}

#[test]
fn the_tail_of_a_run_from_before_the_export_is_left_out() {
    let night = |day| {
        format!(
            "7,etl,{day},{},{},\n7,etl,{day},{},{},SUCCEEDED\n",
            at(day, 1380),
            at(day, 1440),
            at(day, 1440),
            at(day, 1450)
        )
    };
    let tail = format!("7,etl,99,{},{},SUCCEEDED\n", at(1, 0), at(1, 10));
    assert_eq!(measured(&format!("{RUNS}\n{tail}{}", night(1)))[0], "70.0000");
    assert_eq!(measured(&ten_days(&[(1, 0, 10, "SUCCEEDED")])), ["10.0000", "30.4167"]);
}

#[test]
fn a_row_that_is_there_twice_counts_once() {
    let row = (1, 120, 140, "SUCCEEDED");
    assert_eq!(measured(&ten_days(&[row, row])), ["20.0000", "30.4167"]);
}

#[test]
fn runs_that_are_in_two_exports_count_once_and_months_between_exports_not_at_all() {
    let weekly = |days: [u32; 3]| {
        let rows = days.map(|day| format!("7,etl,{day},{},{},SUCCEEDED\n", at(day, 125), at(day, 140)));
        format!("{RUNS}\n{}", rows.concat())
    };
    let project = project("", &[on_own_cluster("etl", "")]);
    project.write("a.csv", weekly([1, 8, 15]));
    let in_june = weekly([1, 8, 15]).replace("2026-11", "2026-06").replace("etl,", "etl,6");
    for other in [weekly([1, 8, 15]), weekly([8, 15, 22]), in_june] {
        project.write("b.csv", &other);
        let report = project.json(&["cost", "--history", "a.csv", "--history", "b.csv"]);
        assert_eq!(value(&report, "job.etl", "runs_per_month"), "4.3452", "{other}");
    }
}

#[test]
fn a_billed_row_that_is_in_two_exports_counts_once() {
    let project = project("", &[on_own_cluster("etl", DAILY)]);
    // Each row is its last cell, a day and its DBUs. A day of 20 DBUs is $91.25 a month.
    let billed = |last_column: &str, files: [&[(&str, u32, u32)]; 2]| {
        for (name, rows) in ["a.csv", "b.csv"].into_iter().zip(files) {
            let rows =
                rows.iter().map(|(id, day, dbus)| format!("PREMIUM_JOBS_COMPUTE,7,etl,{},{dbus},{id}\n", at(*day, 0)));
            let header = format!("sku_name,job_id,job_name,usage_date,usage_quantity,{last_column}\n");
            project.write(name, header + &rows.collect::<String>());
        }
        let run = project.run(&["cost", "--history", "a.csv", "--history", "b.csv", "--format", "json"]);
        (run.json()["reconciliation"]["billed_per_month"].as_str().unwrap().to_owned(), run.stderr)
    };
    let first = [("r1", 1, 10), ("r2", 1, 10), ("r3", 2, 20)];
    let (month, said) = billed("note", [&first, &[("r3", 2, 20), ("r4", 3, 20)]]);
    assert_eq!([month, said], ["91.2500", "warning: b.csv repeats 1 row of a.csv; each is counted once\n"]);
    let (month, said) = billed("note", [&first, &[("r4", 3, 20)]]);
    assert_eq!([month, said], ["91.2500", ""]);

    let more_of_a_day = [("r3", 2, 20), ("r4", 2, 20)];
    let (month, said) = billed("record_id", [&first, &more_of_a_day]);
    assert_eq!([month, said], ["136.8750", ""]);
    let (month, said) = billed("note", [&first, &[("r4", 2, 40)]]);
    assert!(month == "182.5000" && said.contains("b.csv has 1 row for the same resource and day"), "{month} {said}");
}

#[test]
fn grouped_minutes_that_are_in_two_exports_count_once() {
    let project = project("", &[on_own_cluster("etl", DAILY)]);
    let header = "cluster_id,job_name,start_time,driver,minutes,cpu_user_percent,cpu_system_percent,mem_used_percent";
    for name in ["a.csv", "b.csv"] {
        project.write(name, format!("{header}\nc-1,etl,{},true,10,5,1,50\n", at(1, 120)));
    }
    let report = project.json(&["cost", "--history", "a.csv", "--history", "b.csv"]);
    assert_eq!(report["history"]["matched"][0]["clusters"][0]["driver"]["minutes"], 10);
}

#[test]
fn a_fraction_of_a_second_is_no_thousands_separator() {
    let header = "job_id,job_name,run_id,period_start_time,period_end_time,execution_duration_seconds";
    let export = format!("{header}\n7,etl,1,{},{},239.812\n", at(1, 120), at(1, 125));
    for export in [export.clone(), export.replace(',', "\t"), export.replace(',', ";").replace('.', ",")] {
        assert_eq!(measured(&export)[0], "4.0000");
    }
}

#[test]
fn a_zero_duration_and_a_schedule_that_is_no_cron_are_reported() {
    let project = project("", &[on_own_cluster("etl", DAILY)]);
    assert!(project.run(&["cost", "--duration", "0"]).stderr.contains("warning: a duration is set to 0"));
    assert!(
        project.run(&["cost", "--usage", "jobs.etl.tasks.t.duration=0s"]).stderr.contains("a duration is set to 0")
    );
    assert_eq!(project.run(&["cost", "--duration", "1s", "--startup", "0"]).stderr, "");
    let run = project.run(&["cost", "--usage", "schedule=banana"]);
    assert!(run.code == 2 && run.stderr.contains("not a Quartz cron expression"), "{}", run.transcript());
}
