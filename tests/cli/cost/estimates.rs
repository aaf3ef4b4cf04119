//! The cost model, beyond the conformance cases. Prices are round, so that each figure can be checked by hand.

use serde_json::{Value as Json, json};

use crate::support::Project;
use crate::support::jobs::{DAILY, HOUR_EACH, cluster, job, on_own_cluster, on_team, project, task, team, value, with};

fn after(keys: &[&str]) -> Json {
    json!({"new_cluster": cluster(), "depends_on": keys.iter().map(|key| json!({"task_key": key})).collect::<Json>()})
}

#[test]
fn disabled_tasks_and_failure_handlers_do_not_run() {
    let tasks = json!([
        task("a", after(&[])),
        task("off", with(after(&["a"]), json!({"disabled": true}))),
        task("after_off", after(&["off"])),
        task("on_failure", with(after(&["a"]), json!({"run_if": "ALL_FAILED"}))),
        task("after_failure", after(&["on_failure"])),
        task("clean_up", with(after(&["off"]), json!({"run_if": "ALL_DONE"}))),
    ]);
    let report = project("", &[job("j", DAILY, tasks)]).json(&HOUR_EACH);
    assert_eq!(value(&report, "job.j", "per_run.total"), "3.8000");
    assert_eq!(value(&report, "job.j", "run_minutes"), "130.0000");
}

#[test]
fn a_task_after_both_outcomes_of_a_condition_always_runs() {
    let condition = json!({"task_key": "if", "condition_task": {"op": "EQUAL_TO", "left": "a", "right": "b"}});
    let lowest_cost = |outcomes: &[&str]| {
        let depends_on: Json = outcomes.iter().map(|outcome| json!({"task_key": "if", "outcome": outcome})).collect();
        let tasks = json!([condition, task("a", json!({"new_cluster": cluster(), "depends_on": depends_on}))]);
        value(&project("", &[job("j", DAILY, tasks)]).json(&HOUR_EACH), "job.j", "per_run.low").clone()
    };
    assert_eq!([lowest_cost(&["true"]), lowest_cost(&["true", "false"])], ["0.0000", "1.9000"]);
}

#[test]
fn a_called_job_gets_the_runs_and_its_caller_the_wait() {
    let call = json!({"task_key": "call", "run_job_task": {"job_id": 7}});
    let callee = json!({"job_id": 7, "settings": on_own_cluster("callee", "")});
    let report =
        project("", &[job("caller", DAILY, json!([call, task("b", after(&["call"]))])), callee]).json(&HOUR_EACH);
    assert_eq!(value(&report, "job.caller", "run_minutes"), "130.0000");
    assert_eq!(value(&report, "job.caller", "per_run.total"), "1.9000");
    assert_eq!(value(&report, "job.callee", "runs_per_month"), "30.4167");
    assert_eq!(report["totals"][0]["per_month"]["total"], "115.5833");
}

#[test]
fn circles_are_unpriced() {
    let calling = |id: i64, other: i64| json!({"job_id": id, "settings": job(&format!("j{id}"), DAILY, json!([{"task_key": "t", "run_job_task": {"job_id": other}}]))});
    let knot = job("knot", DAILY, json!([task("a", after(&["b"])), task("b", after(&["a"]))]));
    let report = project("", &[calling(1, 2), calling(2, 1), knot]).json(&HOUR_EACH);
    for resource in ["job.j1", "job.j2", "job.knot"] {
        assert_eq!(value(&report, resource, "per_run"), &Json::Null);
        assert!(value(&report, resource, "unpriced.0.reason").as_str().unwrap().contains("circle"));
    }
}

#[test]
fn a_for_each_needs_its_count_and_starts_a_cluster_for_each_input() {
    let each = json!({"inputs": "{{tasks.a.values.list}}", "concurrency": 2, "task": task("one", after(&[]))});
    let project = project("", &[job("j", DAILY, json!([{"task_key": "each", "for_each_task": each}]))]);
    assert_eq!(value(&project.json(&HOUR_EACH), "job.j", "unpriced.0.setting"), "iterations");
    let report = project.json(&[&HOUR_EACH[..], &["--usage", "jobs.j.tasks.each.iterations=5"]].concat());
    assert_eq!(value(&report, "job.j", "per_run.total"), "9.5000");
    assert_eq!(value(&report, "job.j", "run_minutes"), "195.0000");
}

#[test]
fn a_pool_bills_what_is_handed_back_until_it_is_reused() {
    let pool = json!({"instance_pool_id": "p1", "instance_pool_name": "warm", "node_type_id": "i3.xlarge",
                      "idle_instance_autotermination_minutes": 60, "aws_attributes": {"availability": "ON_DEMAND"}});
    let pooled =
        json!({"new_cluster": {"spark_version": "17.3.x-scala2.13", "instance_pool_id": "p1", "num_workers": 3}});
    let at = |name, cron| job(name, cron, json!([task("t", pooled.clone())]));
    // The VMs idle from 03:05 to 03:35, and for an hour from 04:40: 1.5 h x 1.20 a day.
    let report = project("", &[pool, at("a", DAILY), at("b", "0 35 3 * * ?")]).json(&HOUR_EACH);
    assert_eq!(value(&report, "pool.warm", "per_month.total"), "54.7500");
}

#[test]
fn a_warehouse_is_billed_with_its_idle_tail() {
    let warehouse = json!({"id": "w1", "name": "bi", "cluster_size": "2X-Small", "enable_serverless_compute": true,
                           "auto_stop_mins": 30, "max_num_clusters": 1});
    let query = |name, id| {
        job(name, DAILY, json!([{"task_key": "q", "sql_task": {"warehouse_id": id, "query": {"query_id": "q"}}}]))
    };
    let config = "[usage.jobs.sized]\nsize = '2X-Small'";
    let report =
        project(config, &[warehouse, query("known", "w1"), query("sized", "w2"), query("lost", "w3")]).json(&HOUR_EACH);
    assert_eq!(value(&report, "job.known", "per_run.total"), "4.2000");
    assert_eq!(value(&report, "job.sized", "per_run.total"), "2.8000");
    assert_eq!(value(&report, "job.lost", "unpriced.0.setting"), "size");
}

#[test]
fn hours_are_a_floor_that_is_no_jobs_share() {
    let report =
        project("[usage.clusters.team]\nhours_per_month = 100", &[team(60), on_team("j", DAILY)]).json(&HOUR_EACH);
    assert_eq!(value(&report, "job.j", "per_month.total"), "209.8750");
    assert_eq!(value(&report, "cluster.team", "in_total.total"), "130.1250");
    assert_eq!(report["totals"][0]["per_month"]["total"], "340.0000");
    assert_eq!(value(&report, "job.j", "alternatives.job_cluster.change_per_month"), "57.7917");
}

#[test]
fn an_alternative_equals_pricing_the_changed_project() {
    let others = [team(30), on_team("b", "0 20 */3 * * ?"), on_team("c", "0 0 1 ? * MON")];
    let total = |report: &Json| report["totals"][0]["per_month"]["total"].as_str().unwrap().parse::<f64>().unwrap();
    let before = project("", &[&others[..], &[on_team("a", "0 0 */2 * * ?")]].concat()).json(&HOUR_EACH);
    let after = project("", &[&others[..], &[on_own_cluster("a", "0 0 */2 * * ?")]].concat()).json(&HOUR_EACH);
    let change = value(&before, "job.a", "alternatives.job_cluster.change_per_month").as_str().unwrap();
    assert!((change.parse::<f64>().unwrap() - (total(&after) - total(&before))).abs() < 0.001, "{change}");
}

#[test]
fn all_purpose_pays_for_short_runs_that_come_often() {
    // A minute's run is 0.13 on a job cluster. A day awake is 81.60, more than the 240 runs that fit in it.
    let project = project("", &[on_own_cluster("j", DAILY)]);
    let runs = |args: &[&str]| {
        value(
            &project.json(&[&["cost", "--duration", "1m"], args].concat()),
            "job.j",
            "break_even.all_purpose_runs_per_day",
        )
        .clone()
    };
    assert_eq!(runs(&[]), Json::Null);
    // With free DBUs, 240 runs keep either kind up all day, and fewer leave all-purpose idle: still never cheaper.
    assert_eq!(runs(&["--dbu-discount", "100%"]), Json::Null);
    // Ten tasks that each start a cluster are 1.30 a run, so 63 runs cost more than a day awake.
    let tasks: Json = (0..10).map(|index| task(&format!("t{index}"), after(&[]))).collect();
    project.write("r0.json", job("j", DAILY, tasks).to_string());
    assert_eq!(runs(&[]), 63);
}

#[test]
fn narrower_settings_win_and_strangers_are_reported() {
    let bundle = json!({"bundle": {"name": "b"}, "targets": {"dev": {}, "prod": {}},
                        "resources": {"jobs": {"etl": on_own_cluster("etl", DAILY)}}});
    let config = "[usage]\nduration = '1m'\nruns_per_month = 1\njobs.etl.duration = '2m'\n\
                  targets.prod.jobs.etl.duration = '3m'\njobs.elt.duration = '4m'";
    let project = project(config, &[]);
    project.write("databricks.yml", bundle.to_string());
    let minutes = |args: &[&str]| value(&project.json(&[&["cost"], args].concat()), "job.etl", "run_minutes").clone();
    assert_eq!(
        [minutes(&["-t", "dev"]), minutes(&["-t", "prod"]), minutes(&["--duration", "9m"])],
        ["7.0000", "8.0000", "14.0000"]
    );
    assert_eq!(value(&project.json(&["cost"]), "job.etl", "runs_per_month"), "30.4167");
    let run = project.run(&["cost", "--strict"]);
    assert_eq!((run.code, run.stderr.as_str()), (1, "warning: [usage.jobs.elt] matches no job; did you mean `etl`?\n"));
}

#[test]
fn autoscale_set_by_flag_displaces_a_fixed_size() {
    let report =
        project("", &[on_own_cluster("j", "")]).json(&[&HOUR_EACH[..], &["--set", "autoscale.max_workers=7"]].concat());
    assert_eq!(
        ["low", "total", "high"].map(|case| value(&report, "job.j", "per_run")[case].clone()),
        ["1.9000", "2.8000", "3.7000"]
    );
}

#[test]
fn an_unknown_value_passes_on_its_hint() {
    let project = Project::new(&[(
        "main.tf",
        "data \"databricks_node_type\" \"small\" {}\nresource \"databricks_cluster\" \"c\" {\n  spark_version = \"17.3.x-scala2.13\"\n  \
         node_type_id = data.databricks_node_type.small.id\n  num_workers = 1\n}\n",
    )]);
    let report = project.json(&["cost"]);
    assert_eq!(value(&report, "cluster.c", "per_hour"), &Json::Null);
    assert!(value(&report, "cluster.c", "unpriced.0.hint").as_str().unwrap().contains("plan"));
}

#[test]
fn a_workflow_is_priced_whole_in_each_layout() {
    let dag = format!(
        "from airflow import DAG\nfrom airflow.providers.databricks.operators.databricks import DatabricksSubmitRunOperator as Run\n\
         with DAG('d', schedule='@daily'):\n    Run(task_id='a', json={task}) >> Run(task_id='b', json={task})\n",
        task = json!({"new_cluster": cluster(), "notebook_task": {"notebook_path": "/t"}})
    );
    let project = project("", &[]);
    project.write("dag.py", dag);
    let report = project.json(&HOUR_EACH);
    assert_eq!(value(&report, "job.b", "per_month.total"), "57.7917");
    let layouts = &report["workflows"][0]["alternatives"];
    let per_run = ["cluster_per_task", "shared_job_cluster", "all_purpose", "all_purpose_always_on"]
        .map(|name| &layouts[name]["per_run"]["total"]);
    assert_eq!(per_run, ["3.8000", "3.7000", "10.3000", "81.6000"]);
    assert_eq!(layouts["shared_job_cluster"]["change_per_month"], "-3.0417");

    // The catalogue has no price for a DBU there.
    project.write("bricklint.toml", "region = 'us-gov-west-1'");
    let unpriced = &project.json(&HOUR_EACH)["workflows"][0];
    assert_eq!(json!([unpriced["workflow"], unpriced["per_run"], unpriced["per_month"]]), json!(["d", null, null]));
}

#[test]
fn absurd_sizes_do_not_overflow() {
    let huge = with(cluster(), json!({"num_workers": 100_000, "runtime_engine": "PHOTON"}));
    let each = json!({"inputs": "{{x}}", "task": task("one", json!({"new_cluster": huge}))});
    let config = "[usage]\niterations = 300000\nruns_per_month = 300000\nduration = '366d'\nstartup = '366d'";
    let project = project(config, &[job("j", "", json!([{"task_key": "each", "for_each_task": each}]))]);
    project.write("big.csv", "sku,usd_per_dbu,photon_multiplier\njobs,300000,300000\n");
    let run = project.run(&["cost", "--prices", "big.csv", "--usage", "runs_per_month=30"]);
    assert_eq!((run.code, run.stderr.as_str()), (0, ""));
}

#[test]
fn bad_flags_name_the_cause() {
    let project = project("", &[on_own_cluster("etl", DAILY)]);
    for (args, cause) in [
        (["--duration", "30"], "not a duration such as"),
        (["--set", "num_workers=many"], "takes a whole number"),
        (["--usage", "duraton=1h"], "did you mean `duration`?"),
        (["--explain", "elt"], "did you mean `etl`?"),
        (["--sweep", "num_wokers=1,2"], "did you mean `num_workers`?"),
        (["--group-by", "team"], "expected tag:KEY"),
        (["--history", "missing.csv"], "cannot read missing.csv"),
    ] {
        let run = project.run(&[&["cost"], &args[..]].concat());
        assert!(run.code == 2 && run.stderr.contains(cause), "{args:?}: {}", run.transcript());
    }
}
