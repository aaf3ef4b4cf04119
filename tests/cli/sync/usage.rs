//! `sync --usage`, against the statements of `databricks.sh`.

use serde_json::{Value as Json, json};

use super::setup::{FOLDER, Setup};
use crate::support::exports::{JOBS, at, daily_usage};
use crate::support::jobs::{DAILY, cluster, job, task, value, with};
use crate::support::repository;

const USAGE: [&str; 3] = ["--usage", "--warehouse", "w1"];

/// The columns and rows of a CSV text, as the API gives them.
fn table(text: &str) -> (Json, Vec<Json>) {
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let columns = reader.headers().unwrap().iter().map(|name| json!({"name": name})).collect();
    let cell = |cell: &str| if cell.is_empty() { Json::Null } else { cell.into() };
    (columns, reader.records().map(|row| row.unwrap().iter().map(cell).collect()).collect())
}

/// Has the statement on a table succeed with these rows, in three chunks.
fn gives(setup: &Setup, name: &str, text: &str) {
    let (columns, rows) = table(text);
    let manifest = json!({"schema": {"columns": columns}, "total_row_count": rows.len()});
    let link = format!("/api/2.0/sql/statements/{name}/result/chunks/2?row_offset=1");
    let first = json!({"data_array": rows[..1], "next_chunk_index": 1});
    setup.answers(
        &format!("statement-{name}"),
        json!({"status": {"state": "SUCCEEDED"}, "manifest": manifest, "result": first}),
    );
    setup.answers(&format!("statement-{name}-1"), json!({"next_chunk_internal_link": link}));
    setup.answers(&format!("statement-{name}-2"), json!({"data_array": rows[1..]}));
}

fn failed(message: &str) -> Json {
    json!({"status": {"state": "FAILED", "error": {"error_code": "BAD_REQUEST", "message": message}}})
}

fn exports() -> [(&'static str, String); 4] {
    let metadata = json!({"job_id": "7", "job_name": "[dev ann] etl", "cluster_id": "c-1"});
    let usage = daily_usage(&[
        (JOBS, "2", metadata),
        ("PREMIUM_NEW", "1", json!({"notebook_path": "/Users/ann@example.com/n"})),
    ]);
    let mut tasks =
        "job_id,job_name,job_run_id,run_id,task_key,period_start_time,period_end_time,result_state\n".to_owned();
    for day in 1..=30 {
        let result = if day == 9 { "FAILED" } else { "SUCCEEDED" };
        tasks +=
            &format!("7,[dev ann] etl,{day},9{day},t,{},{},{result}\n", at(day, 121), at(day, 130 + day * day % 37));
    }
    let nodes = format!(
        "cluster_id,start_time,driver,minutes,cpu_user_percent,cpu_system_percent,mem_used_percent\n\
         c-1,{0},true,10,5,1,50\nc-1,{0},false,30,40,2,70\n",
        at(1, 121)
    );
    let prices = "sku_name,cloud,currency_code,price_end_time,pricing\nPREMIUM_NEW,AWS,USD,2026-01-01,9\n\
                  PREMIUM_NEW,AWS,USD,,2\nPREMIUM_UNUSED,AWS,USD,,3\n";
    [("usage", usage), ("job_task_run_timeline", tasks), ("node_timeline", nodes), ("list_prices", prices.to_owned())]
}

fn setup() -> Setup {
    let setup = Setup::new();
    let autoscaling = with(cluster(), json!({"num_workers": null, "autoscale": {"min_workers": 2, "max_workers": 12}}));
    setup
        .project
        .write("etl.json", job("etl", DAILY, json!([task("t", json!({"new_cluster": autoscaling}))])).to_string());
    for (name, text) in exports() {
        gives(&setup, name, &text);
    }
    setup
}

fn statements(setup: &Setup) -> Vec<Json> {
    setup.workspace.read("statements").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn saves_sums_that_price_as_the_exports_do_and_name_no_user() {
    let setup = setup();
    let said = setup.synced(&USAGE);
    assert!(said.starts_with("Querying the system tables on warehouse w1. This starts it"), "{said}");
    assert!(said.contains("usage      1  (30 billed days)"), "{said}");
    let saved = setup.project.read(&format!("{FOLDER}/usage.json"));
    assert!(saved.len() < 1200 && !saved.contains("ann"), "{saved}");
    assert_eq!(setup.project.read(&format!("{FOLDER}/prices.csv")), "sku_name,cloud,pricing\nPREMIUM_NEW,AWS,2\n");

    let mut by_flags = vec!["cost".to_owned()];
    for (name, text) in &exports()[..3] {
        setup.workspace.write(name, text);
        by_flags.push(format!("--history={}", setup.workspace.path().join(name).display()));
    }
    let by_flags = setup.project.json(&by_flags.iter().map(String::as_str).collect::<Vec<_>>());
    let report = setup.project.json(&["cost"]);
    assert_eq!(report["estimates"], by_flags["estimates"]);
    assert_eq!(value(&report, "job.etl", "failed_runs.failed"), 1);
    assert_eq!(report["reconciliation"]["billed_per_month"], "69.9583");
}

#[test]
fn a_saved_bill_is_not_mixed_with_one_of_another_length() {
    let setup = setup();
    setup.synced(&USAGE);
    setup.project.write("day.csv", format!("sku_name,usage_date,usage_quantity,job_id\n{JOBS},2026-11-01,20,8\n"));
    let saved = format!("--history={FOLDER}/usage.json");
    let run = setup.project.run(&["cost", "--history=day.csv", &saved, "--as-of=2027-01-01", "--format=json"]);
    assert!(run.stderr.contains("is left out: it covers 30 days"), "{}", run.stderr);
    assert_eq!(run.json()["reconciliation"]["billed_per_month"], "91.2500");
}

#[test]
fn a_later_sync_keeps_the_usage_and_wakes_nothing() {
    let setup = setup();
    setup.synced(&USAGE);
    let (files, asked) = (setup.files(), statements(&setup).len());
    assert!(setup.synced(&[]).contains("Kept the usage as it was"));
    assert_eq!((setup.files(), statements(&setup).len()), (files, asked));
    assert!(setup.synced(&USAGE).contains("is up to date"));
    setup.synced(&["--skip", "usage"]);
    assert!(setup.files().keys().all(|name| !name.contains("usage") && !name.contains("prices")));
    assert!(setup.refused(&["--usage"]).contains("--warehouse"));
}

#[test]
fn the_queries_are_the_manuals_for_this_workspace_and_whole_days() {
    let setup = setup();
    setup.synced(&["--usage", "7", "--warehouse", "w1"]);
    let manual = std::fs::read_to_string(repository("docs/real-numbers.md")).unwrap();
    let filter = ":until AND workspace_id IN (SELECT workspace_id FROM system.compute.warehouses WHERE warehouse_id = :warehouse)";
    let requests = statements(&setup);
    assert_eq!(requests.len(), 5);
    for request in &requests {
        let sent = request["statement"].as_str().unwrap();
        let written = sent.replace(":since", "current_date() - INTERVAL 30 DAYS").replace(filter, "current_date()");
        assert!(manual.contains(written.trim_end()) && request["warehouse_id"] == "w1", "{request}");
    }
    let time = |at: usize| {
        requests[0]["parameters"][at]["value"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap().as_second()
    };
    assert_eq!((time(0) % 86_400, time(1) - time(0)), (0, 7 * 86_400));
}

#[test]
fn polls_until_the_statement_ends() {
    let setup = setup();
    let script = r#"if [ -e "$WORKSPACE/polled" ]; then cat "$WORKSPACE/statement-usage.json"
        else touch "$WORKSPACE/polled"; echo '{"status": {"state": "RUNNING"}}'; fi"#;
    setup.runs("statement-usage", script);
    assert!(setup.synced(&USAGE).contains("30 billed days"));
}

#[test]
fn a_statement_that_does_not_succeed_writes_nothing() {
    let setup = setup();
    setup.synced(&USAGE);
    let token = format!("dapi{}", "0a".repeat(16));
    let short = json!({"status": {"state": "SUCCEEDED"}, "manifest": {"total_row_count": 2}});
    for (answer, cause) in [
        (failed(&format!("no luck with {token}")), "the statement failed: BAD_REQUEST no luck with (secret)"),
        (json!({"status": {"state": "CANCELED"}}), "cancelled in the workspace"),
        (json!({"status": {"state": "CLOSED"}}), "closed before its result"),
        (short, "only part of the statement's result came"),
        (failed("Inline byte limit exceeded."), "one hour of it exceeds the API's limit of 25 MiB"),
    ] {
        setup.answers("statement-usage", answer);
        let said = setup.refused(&["--usage", "2", "--warehouse", "w1"]);
        assert!(said.contains(cause) && said.contains("Nothing was written"), "{said}");
    }
}

#[test]
fn only_the_bill_must_be_readable() {
    let setup = setup();
    let denied = failed("[INSUFFICIENT_PERMISSIONS] User does not have USE SCHEMA on Schema 'system.compute'.");
    setup.answers("statement-node_timeline", denied.clone());
    assert!(setup.synced(&USAGE).contains("Left out node utilisation: the statement failed"));
    setup.answers("statement-node_timeline", failed("The warehouse was stopped."));
    assert!(setup.refused(&USAGE).contains("cannot fetch node utilisation"));
    setup.answers("statement-usage", denied);
    assert!(setup.refused(&USAGE).contains("An admin can grant SELECT"));
}

#[test]
fn a_result_over_the_limit_is_taken_in_halves() {
    for too_large in [
        failed("Inline byte limit exceeded."),
        json!({"status": {"state": "SUCCEEDED"}, "manifest": {"truncated": true}}),
    ] {
        let setup = setup();
        setup.answers("too-large", too_large);
        let script = r#"if [ "$(wc -l <"$WORKSPACE/statements")" = 1 ]; then cat "$WORKSPACE/too-large.json"
            else cat "$WORKSPACE/statement-usage.json"; fi"#;
        setup.runs("statement-usage", script);
        setup.synced(&USAGE);
        let requests = statements(&setup);
        let [whole, first, second] =
            [0, 1, 2].map(|at| [0, 1].map(|end| requests[at]["parameters"][end]["value"].clone()));
        assert_eq!([&first[0], &first[1], &second[1]], [&whole[0], &second[0], &whole[1]]);
        // The stand-in gives all of its rows for each half.
        assert_eq!(setup.project.json(&["cost"])["reconciliation"]["billed_per_month"], "139.9167");
    }
}

#[test]
fn an_interruption_cancels_the_statement() {
    let setup = setup();
    setup.runs("statement-usage", r#"kill -INT $PPID; echo '{"status": {"state": "RUNNING"}}'"#);
    assert!(setup.refused(&USAGE).contains("interrupted\nThe statement was cancelled.\nNothing was written."));
    let calls = setup.workspace.read("calls");
    assert_eq!(calls.lines().last(), Some("api post /api/2.0/sql/statements/usage/cancel --output=json"));
}

#[test]
fn damaged_or_newer_usage_is_refused_by_name() {
    let setup = setup();
    setup.synced(&USAGE);
    let file = format!("{FOLDER}/usage.json");
    let saved = setup.project.read(&file);
    for (from, to, cause) in
        [("\"version\": 1", "\"version\": 2", "has usage version 2"), ("\"job\"", "job", "usage.json:4")]
    {
        setup.project.write(&file, saved.replace(from, to));
        let run = setup.project.run(&["cost"]);
        assert!(run.code == 2 && run.stderr.contains(cause), "{}", run.transcript());
    }
}
