//! What cannot be counted is never priced as zero, and never claimed as a saving.

use serde_json::json;

use crate::support::jobs::{DAILY, HOUR_EACH, cluster, job, project, task, team, value, with};

#[test]
fn no_saving_is_claimed_where_the_new_bill_is_unknown() {
    let id = team(0)["cluster_id"].clone();
    let on_request = job("a", "", json!([task("t", json!({"existing_cluster_id": id}))]));
    let report = project("", &[team(0), on_request.clone()]).json(&HOUR_EACH);
    assert_eq!(value(&report, "cluster.team", "per_month.total"), "2482.0000");
    assert!(value(&report, "cluster.team", "alternatives.auto_termination.change_per_month").is_null());

    let daily = job("b", DAILY, json!([task("t", json!({"existing_cluster_id": id}))]));
    let report = project("", &[team(60), on_request, daily]).json(&HOUR_EACH);
    let premise = value(&report, "job.b", "alternatives.job_cluster.rests_on.0");
    assert_eq!(premise, "only the jobs with a known number of runs use cluster \"team\"");
}

#[test]
fn a_job_with_unknown_runs_leaves_what_it_uses_incomplete() {
    let pool = json!({"instance_pool_id": "P", "instance_pool_name": "p", "node_type_id": "i3.xlarge"});
    let pooled = json!({"spark_version": "17.3.x-scala2.13", "instance_pool_id": "P", "num_workers": 1});
    let callee =
        json!({"job_id": 7, "settings": job("b", DAILY, json!([task("t", json!({"new_cluster": cluster()}))]))});
    let tasks = json!([task("t", json!({"new_cluster": pooled})), {"task_key": "u", "run_job_task": {"job_id": 7}}]);
    for (config, is_complete) in [("", false), ("[usage.jobs.a]\nruns_per_month = 2", true)] {
        let report = project(config, &[pool.clone(), callee.clone(), job("a", "", tasks.clone())]).json(&HOUR_EACH);
        assert_eq!(["pool.p", "job.b"].map(|resource| value(&report, resource, "complete")), [is_complete; 2]);
    }
}

#[test]
fn a_number_of_runs_for_all_jobs_leaves_a_continuous_one_alone() {
    let stream = with(job("a", "", json!([task("t", json!({"new_cluster": cluster()}))])), json!({"continuous": {}}));
    let report = project("", &[stream]).json(&["cost", "--runs-per-month", "10"]);
    assert_eq!(value(&report, "job.a", "per_month.total"), "1314.0000");
}

#[test]
fn an_unknown_switch_is_a_stated_assumption() {
    let maybe = job("a", DAILY, json!([task("t", json!({"new_cluster": cluster(), "disabled": "${OFF}"}))]));
    let each =
        json!({"inputs": "[1, 2]", "concurrency": "${N}", "task": task("one", json!({"new_cluster": cluster()}))});
    let looping = job("b", DAILY, json!([{"task_key": "each", "for_each_task": each}]));
    let delay = "pipelines.clusterShutdown.delay";
    let pipeline = json!({"name": "p", "libraries": [{"notebook": {"path": "/p"}}], "clusters": [cluster()],
                          "development": "${DEV}", "configuration": {delay: "${DELAY}"}});
    let report = project("", &[maybe, looping, pipeline]).json(&HOUR_EACH);
    for (resource, field) in
        [("job.a", "disabled"), ("job.b", "concurrency"), ("pipeline.p", "development"), ("pipeline.p", delay)]
    {
        let assumptions = value(&report, resource, "assumptions").as_array().unwrap();
        assert!(assumptions.iter().any(|one| one["name"] == field), "{field}: {assumptions:?}");
    }
}

#[test]
fn a_paused_job_beside_an_unpriced_one_does_not_make_the_total_zero() {
    let serverless = |name| with(job(name, DAILY, json!([task("t", json!({}))])), json!({"tags": {"team": name}}));
    let mut paused = serverless("paused");
    paused["schedule"]["pause_status"] = json!("PAUSED");
    let project = project("", &[paused, serverless("live")]);
    for args in [&["cost"][..], &["cost", "--group-by", "tag:team"]] {
        assert!(project.run(args).stdout.contains("Total: unknown"), "{args:?}");
    }
    let groups = project.json(&["cost", "--group-by", "tag:team"])["groups"].clone();
    let is_complete = |group: &serde_json::Value| group["complete"] == (group["value"] == "paused");
    assert_eq!(groups.as_array().unwrap().iter().map(is_complete).collect::<Vec<_>>(), [true; 2]);
    let page = project.run(&["cost", "--format", "html"]).stdout;
    assert!(!page.contains("$0.00 + ?") && page.contains("1 resource not fully priced"));
}
