//! What must hold of any job, tried on seeded random ones. One run takes many jobs, so few runs are needed.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use rust_decimal::Decimal;
use serde_json::{Map, Value as Json, json};

use crate::support::jobs::{task, with};
use crate::support::page::{Server, between, text_of};
use crate::support::{Project, Run, command};

const JOBS: usize = 40;
const CONFIG: (&str, &str) = ("bricklint.toml", "as_of = 2027-01-01\n[[policies.default]]\nfile = 'policy.json'");
const POLICY: (&str, &str) = (
    "policy.json",
    r#"{"node_type_id": {"type": "blocklist", "values": ["r5.2xlarge"]},
        "num_workers": {"type": "range", "maxValue": 12, "isOptional": true},
        "autoscale.max_workers": {"type": "range", "maxValue": 20, "isOptional": true},
        "dbus_per_hour": {"type": "range", "maxValue": 30},
        "custom_tags.team": {"type": "regex", "pattern": "[a-z]+"}}"#,
);

fn clusters() -> impl Strategy<Value = Json> {
    let size = prop_oneof![
        (1..16).prop_map(|workers| json!({"num_workers": workers})),
        (1..8, 1..20)
            .prop_map(|(least, more)| json!({"autoscale": {"min_workers": least, "max_workers": least + more}})),
    ];
    let node = select(&["i3.xlarge", "m5d.large", "r5.2xlarge"]);
    let market = (select(&["ON_DEMAND", "SPOT", "SPOT_WITH_FALLBACK"]), 1..4);
    (size, node, market, select(&["STANDARD", "PHOTON"]), select(&["data", "data", "ML"])).prop_map(
        |(size, node, (availability, on_demand), engine, team)| {
            with(size, json!({
                "spark_version": "17.3.x-scala2.13", "node_type_id": node, "runtime_engine": engine, "custom_tags": {"team": team},
                "aws_attributes": {"availability": availability, "first_on_demand": on_demand},
            }))
        },
    )
}

/// Its own cluster, if it has one, and whether it waits for the task before it.
type LaterTask = (Option<Json>, bool);

fn jobs() -> Vec<Json> {
    let cron = select(&["0 0 2 * * ?", "0 0/20 * * * ?", "0 30 1 ? * MON-FRI", "0 0 6 L * ?"]);
    let tasks = prop::collection::vec((prop::option::of(clusters()), any::<bool>()), 0..4);
    let job = (cron, select(&["UTC", "Europe/London"]), 1..4, clusters(), tasks);
    let drawn = prop::collection::vec(job, JOBS).new_tree(&mut TestRunner::deterministic()).unwrap().current();
    let build = |(number, (cron, zone, at_once, shared, tasks)): (usize, (_, _, i32, Json, Vec<LaterTask>))| {
        let later = tasks.into_iter().enumerate().map(|(last, (own, waits))| {
            let compute = own.map_or(json!({"job_cluster_key": "main"}), |own| json!({"new_cluster": own}));
            let order = if waits { json!({"depends_on": [{"task_key": format!("t{last}")}]}) } else { json!({}) };
            task(&format!("t{}", last + 1), with(compute, order))
        });
        json!({
            "name": format!("job{number}"), "max_concurrent_runs": at_once, "queue": {"enabled": true},
            "schedule": {"quartz_cron_expression": cron, "timezone_id": zone},
            "job_clusters": [{"job_cluster_key": "main", "new_cluster": shared}],
            "tasks": std::iter::once(task("t0", json!({"job_cluster_key": "main"}))).chain(later).collect::<Json>(),
        })
    };
    drawn.into_iter().enumerate().map(build).collect()
}

fn name(job: &Json) -> &str {
    job["name"].as_str().unwrap()
}

fn as_json<'a>(jobs: impl IntoIterator<Item = &'a Json>) -> Project {
    let project = Project::new(&[CONFIG, POLICY]);
    jobs.into_iter().for_each(|job| project.write(&format!("{}.json", name(job)), format!("{job:#}")));
    project
}

fn as_bundle(jobs: &[Json]) -> Project {
    let jobs: Map<String, Json> = jobs.iter().map(|job| (name(job).to_owned(), job.clone())).collect();
    let bundle = json!({"bundle": {"name": "shop"}, "resources": {"jobs": jobs}});
    Project::new(&[CONFIG, POLICY, ("databricks.yml", &format!("{bundle:#}"))])
}

fn as_terraform(jobs: &[Json]) -> Project {
    let resources = jobs.iter().map(|job| block(&format!("resource \"databricks_job\" \"{}\"", name(job)), job));
    Project::new(&[CONFIG, POLICY, ("main.tf", &resources.collect::<String>())])
}

fn block(header: &str, fields: &Json) -> String {
    let field = |(key, value): (&String, &Json)| match value {
        Json::Array(items) => {
            let kind = if key == "depends_on" { key } else { key.trim_end_matches('s') };
            items.iter().map(|item| block(kind, item)).collect()
        }
        Json::Object(_) if key != "custom_tags" => block(key, value),
        _ => format!("{key} = {value}\n"),
    };
    format!("{header} {{\n{}}}\n", fields.as_object().unwrap().iter().map(field).collect::<String>())
}

/// By job: its findings and its estimate, less where they stand.
fn answers(project: &Project) -> BTreeMap<String, (Vec<String>, Json)> {
    let (check, cost) = (project.json(&["check"]), project.json(&["cost"]));
    let answer = |estimate: &Json| {
        let findings =
            check["findings"].as_array().unwrap().iter().filter(|found| found["resource"] == estimate["resource"]);
        let mut verdicts: Vec<String> = findings
            .map(|found| json!(["severity", "rule", "attribute", "message"].map(|key| &found[key])).to_string())
            .collect();
        verdicts.sort();
        let figures = ["runs_per_month", "run_minutes", "per_run", "per_month", "components", "alternatives"];
        (estimate["resource"].to_string(), (verdicts, figures.map(|key| estimate[key].clone()).into()))
    };
    cost["estimates"].as_array().unwrap().iter().map(answer).collect()
}

#[test]
fn a_job_gets_the_same_answers_in_every_format() {
    let jobs = jobs();
    let expected = answers(&as_json(&jobs));
    let broken =
        expected.values().filter(|(verdicts, _)| verdicts.iter().any(|found| found.contains("policy-violation")));
    assert!(expected.len() == JOBS && (1..JOBS).contains(&broken.count()));
    for (format, project) in [("bundle", as_bundle(&jobs)), ("Terraform", as_terraform(&jobs))] {
        let found = answers(&project);
        expected.iter().for_each(|(job, answer)| assert_eq!(found.get(job), Some(answer), "{job} in {format}"));
    }
}

fn amount(value: &Json) -> Decimal {
    value.as_str().unwrap_or_else(|| panic!("{value} is no amount")).parse().unwrap()
}

/// Each figure is rounded to four places by itself.
#[track_caller]
fn assert_adds_up(parts: impl IntoIterator<Item = Decimal>, total: &Json, within: &Json) {
    let parts: Vec<Decimal> = parts.into_iter().collect();
    let slack = Decimal::new(5, 5) * Decimal::from(parts.len() + 1);
    assert!((parts.iter().sum::<Decimal>() - amount(total)).abs() <= slack, "{parts:?} are not {total} in {within:#}");
}

#[test]
fn costs_lie_in_their_range_and_add_up() {
    let project = as_json(&jobs());
    for flags in
        [&[][..], &["--duration", "95m", "--utilization", "90%", "--dbu-discount", "17%"], &["--duration", "40s"]]
    {
        let report = project.json(&[&["cost"], flags].concat());
        let (estimates, total) = (report["estimates"].as_array().unwrap(), &report["totals"][0]["per_month"]);
        assert_eq!(estimates.len(), JOBS);
        let alternatives = estimates.iter().flat_map(|estimate| estimate["alternatives"].as_object().unwrap().values());
        let costs = estimates.iter().chain(alternatives).flat_map(|priced| [&priced["per_run"], &priced["per_month"]]);
        for cost in costs.filter(|cost| !cost.is_null()).chain([total]) {
            assert!(["low", "total", "high"].map(|case| amount(&cost[case])).is_sorted(), "{cost}");
            assert_adds_up(["dbu_cost", "vm_cost"].map(|part| amount(&cost[part])), &cost["total"], cost);
        }
        for estimate in estimates {
            let parts = estimate["components"].as_array().unwrap().iter().map(|part| amount(&part["amount"]));
            let whole = format!("per_{}", estimate["components_per"].as_str().unwrap());
            assert_adds_up(parts, &estimate[&whole]["total"], estimate);
        }
        for case in ["low", "total", "high"] {
            assert_adds_up(estimates.iter().map(|estimate| amount(&estimate["per_month"][case])), &total[case], total);
        }
    }
}

#[test]
fn output_depends_on_neither_threads_nor_the_order_of_files() {
    let jobs = &jobs()[..JOBS / 4];
    let (forwards, backwards) = (as_json(jobs), as_json(jobs.iter().rev()));
    let mut names: Vec<String> = jobs.iter().map(|job| format!("{}.json", name(job))).collect();
    for (name, source) in [("databricks.yml", as_bundle(jobs)), ("main.tf", as_terraform(jobs))] {
        for folder in ["a", "b"] {
            names.push(format!("{folder}/{name}"));
            [&forwards, &backwards]
                .iter()
                .for_each(|project| project.write(&format!("{folder}/{name}"), source.read(name)));
        }
    }
    let run = |project: &Project, threads: &str, args: &[&str], names: &[&String]| {
        Run::of(command(project.path()).env("RAYON_NUM_THREADS", threads).args(args).args(names)).transcript()
    };
    let (ordered, reversed) = (Vec::from_iter(&names), Vec::from_iter(names.iter().rev()));
    for args in [
        &["check", "--cost", "--notes"][..],
        &["check", "--format", "sarif"],
        &["cost", "--format", "json"],
        &["resolve"],
    ] {
        let searched = run(&forwards, "1", args, &[]);
        assert!(searched.contains("job0"), "{searched}");
        assert_eq!(searched, run(&backwards, "7", args, &[]), "{args:?}");
        assert_eq!(run(&forwards, "1", args, &ordered), run(&backwards, "3", args, &reversed), "{args:?}");
    }
}

#[test]
fn the_page_of_a_project_has_the_reports_figures_at_any_prices() {
    let once = jobs();
    let again = once.iter().map(|job| with(job.clone(), json!({"name": format!("again {}", name(job))})));
    let project = as_json(&once.iter().cloned().chain(again).collect::<Vec<_>>());
    project.write(CONFIG.0, format!("{}\n[usage.jobs.job3]\nregion = 'eu-west-2'\nutilization = '90%'", CONFIG.1));
    let server = Server::start(project.path(), &[]);
    let figures = |page: &str| {
        between(page, "<tbody", "</tbody>")
            .split("value=")
            .skip(1)
            .map(|rest| rest[..rest.find('>').unwrap()].to_owned())
            .collect::<Vec<_>>()
    };
    for (control, value) in
        [("dbu_discount", "35"), ("vm_discount", "10"), ("region", "ap-south-1"), ("tier", "enterprise")]
    {
        let page = figures(&server.view(&format!("{control}={value}&show=100")));
        let flag =
            format!("--{}={value}{}", control.replace('_', "-"), if control.ends_with("discount") { "%" } else { "" });
        assert_eq!(page, figures(&project.run(&["cost", "--format", "html", &flag]).stdout), "{flag}");
        assert!(page.len() >= 2 * JOBS && page != figures(&server.view("show=100")), "{flag}");
    }
}

/// The page works out the savings of only the rows that it shows, and the report those of every job.
#[test]
fn the_page_of_a_project_misses_no_saving() {
    let mut jobs = jobs();
    jobs.iter_mut().for_each(|job| job["max_concurrent_runs"] = json!(1));
    let project = as_json(&jobs);
    let savings = |page: &str| {
        let cells = between(page, "id=\"ranking\"", "</table>").split("<td class=\"number good\">").skip(1);
        cells.map(|cell| text_of(cell.split("</td>").next().unwrap())).collect::<Vec<_>>()
    };
    let mut with_a_move = 0;
    for price in ["0.02", "0.1", "0.16", "0.55"] {
        project.write(CONFIG.0, format!("{}\n[prices]\ndbu.all-purpose = {price}\n[usage]\nidle = '1m'", CONFIG.1));
        let page = savings(&Server::start(project.path(), &[]).view("dbu_discount=10"));
        assert_eq!(page, savings(&project.run(&["cost", "--format", "html", "--dbu-discount", "10%"]).stdout)[..25]);
        with_a_move += usize::from(page.iter().any(|saving| saving.contains('$')));
    }
    assert!(with_a_move >= 3);
}
