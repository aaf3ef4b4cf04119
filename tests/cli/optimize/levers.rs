//! The levers of low risk, spot workers and the serverless ones, with savings worked out by hand.

use serde_json::{Value as Json, json};

use super::{amount, ids, list, new_value, of_lever, plan};
use crate::support::Project;
use crate::support::jobs::{DAILY, cluster, job, on_own_cluster, on_team, project, task, team, with};

const LOW: [&str; 2] = ["--risk", "low"];

fn warehouse(minutes: i64) -> Json {
    json!({"id": "w1", "name": "bi", "cluster_size": "2X-Small", "enable_serverless_compute": true, "auto_stop_mins": minutes})
}

fn query() -> Json {
    job("report", DAILY, json!([{"task_key": "q", "sql_task": {"warehouse_id": "w1", "query": {"query_id": "1"}}}]))
}

#[test]
fn a_cluster_that_its_last_job_leaves_is_taken_to_stop_and_gets_no_further_step() {
    let plan = plan(&project("", &[team(120), on_team("etl", DAILY)]), &[]);
    let step = of_lever(&plan, "steps", "job-cluster").unwrap();
    assert!(step["rests_on"].to_string().contains("cluster team stops"), "{step}");
    assert!(ids(&plan).iter().all(|id| id.starts_with("job.etl/")), "{:?}", ids(&plan));
    // Three hours at 3.40 become one at 1.80.
    assert_eq!(step["saving_per_run"], "8.4000");
}

#[test]
fn a_cluster_that_never_stops_must_stop_before_its_job_leaves() {
    let plan = plan(&project("", &[team(0), on_team("etl", DAILY)]), &LOW);
    assert_eq!(ids(&plan), ["cluster.team/auto-termination", "job.etl/team/job-cluster"]);
    assert_eq!(plan["steps"][1]["needs"], json!(["cluster.team/auto-termination"]));
}

#[test]
fn jobs_that_keep_a_cluster_up_for_each_other_leave_in_one_step() {
    let project = project("", &[team(60), on_team("a", DAILY), on_team("b", DAILY)]);
    let plan = plan(&project, &LOW);
    assert_eq!(ids(&plan), ["cluster.team/job-cluster"]);
    // A day of 6.90 becomes two runs of 1.90.
    assert_eq!(plan["steps"][0]["saving_per_month"], "94.2917");
}

#[test]
fn a_job_stays_on_a_cluster_that_people_keep_up_anyway() {
    let config = "[usage.clusters.team]\nhours_per_month = 300";
    assert_eq!(ids(&plan(&project(config, &[team(60), on_team("etl", DAILY)]), &LOW)), [""; 0]);
}

#[test]
fn tasks_in_a_row_share_a_cluster_and_tasks_side_by_side_do_not() {
    let second = |more| task("b", with(json!({"new_cluster": cluster()}), more));
    let tasks = |more| job("etl", DAILY, json!([task("a", json!({"new_cluster": cluster()})), second(more)]));
    let in_a_row = plan(&project("", &[tasks(json!({"depends_on": [{"task_key": "a"}]}))]), &LOW);
    assert_eq!(ids(&in_a_row), ["job.etl/shared-job-cluster"]);
    assert_eq!(in_a_row["steps"][0]["saving_per_run"], "0.1000");
    assert_eq!(ids(&plan(&project("", &[tasks(json!({}))]), &LOW)), [""; 0]);
}

#[test]
fn a_warehouse_stops_after_ten_minutes() {
    let found = plan(&project("", &[warehouse(70), query()]), &LOW);
    assert_eq!(ids(&found), ["warehouse.bi/warehouse-auto-stop"]);
    // An idle hour at 2.80, on each of 365 days.
    assert_eq!(found["steps"][0]["saving_per_month"], "85.1667");
    assert_eq!(ids(&plan(&project("", &[warehouse(10), query()]), &LOW)), [""; 0]);
}

#[test]
fn what_a_step_leaves_unpriced_is_no_saving_and_comes_last() {
    let plan = plan(&project("", &[warehouse(0), on_own_cluster("etl", DAILY)]), &[]);
    let last = list(&plan, "steps").last().unwrap();
    assert_eq!((&last["lever"], &last["saving_per_month"]), (&json!("warehouse-auto-stop"), &Json::Null));
    assert!(amount(&plan["totals"][0]["after"]["total"]) > 2044.into(), "the warehouse is still in the total");
}

#[test]
fn a_pool_keeps_no_idle_machines() {
    let pool = json!({"instance_pool_name": "warm", "node_type_id": "i3.xlarge", "min_idle_instances": 2,
                      "aws_attributes": {"availability": "ON_DEMAND"}});
    let plan = plan(&project("", &[pool]), &[]);
    assert_eq!(ids(&plan), ["pool.warm/idle-pool"]);
    assert_eq!(plan["steps"][0]["saving_per_month"], "438.0000");
}

#[test]
fn spot_workers_have_a_fallback_and_an_on_demand_driver() {
    let plan = plan(&project("", &[on_own_cluster("etl", DAILY)]), &["--only", "spot-workers"]);
    let step = &plan["steps"][0];
    assert_eq!(new_value(step, "aws_attributes.availability").unwrap(), "SPOT_WITH_FALLBACK");
    assert_eq!(new_value(step, "aws_attributes.first_on_demand").unwrap(), 1);
    // Three workers save 0.18 an hour each, for 65 minutes.
    assert_eq!(step["saving_per_run"], "0.5850");
    let alone =
        job("etl", DAILY, json!([task("t", json!({"new_cluster": with(cluster(), json!({"num_workers": 0}))}))]));
    assert!(of_lever(&super::plan(&project("", &[alone]), &[]), "steps", "spot-workers").is_none());
}

#[test]
fn a_step_names_all_of_its_stand_in_prices_in_one_assumption() {
    let fleets = json!({"node_type_id": "rd-fleet.8xlarge", "driver_node_type_id": "rd-fleet.4xlarge"});
    let etl = job("etl", DAILY, json!([task("t", json!({"new_cluster": with(cluster(), fleets)}))]));
    let assumptions = plan(&project("", &[etl]), &["--only", "spot-workers"])["steps"][0]["rests_on"].to_string();
    assert_eq!(assumptions.matches("the price is right").count(), 1, "{assumptions}");
    assert!(assumptions.contains("r5d.8xlarge") && assumptions.contains("r5d.4xlarge"), "{assumptions}");
}

#[test]
fn a_job_with_no_schedule_saves_by_the_run_and_a_paused_one_gets_no_step() {
    let mut paused = on_own_cluster("paused", DAILY);
    paused["schedule"]["pause_status"] = json!("PAUSED");
    let plan = plan(&project("", &[on_own_cluster("manual", ""), paused]), &[]);
    assert!(!ids(&plan).is_empty());
    for step in list(&plan, "steps") {
        assert_eq!((&step["resource"], &step["saving_per_month"]), (&json!("job.manual"), &Json::Null));
        assert!(amount(&step["saving_per_run"]) > 0.into());
    }
}

#[test]
fn a_move_that_would_skip_runs_is_no_saving() {
    // On its own cluster a run takes 65 minutes, so every other one finds the last still going.
    let hourly = with(on_team("etl", "0 0 * * * ?"), json!({"queue": {"enabled": false}}));
    let project = project("", &[team(10), hourly]);
    let levers = |duration| ids(&project.json(&["optimize", "--risk=low", "--duration", duration])).len();
    assert_eq!((levers("58m"), levers("50m")), (0, 1));
}

#[test]
fn a_live_schedule_is_paused_in_the_development_target_alone() {
    let bundle = "bundle: {name: b}
targets:
  dev: {mode: development, default: true}
  prod: {}
resources:
  jobs:
    etl:
      name: etl
      schedule:
        quartz_cron_expression: 0 0 2 * * ?
        timezone_id: UTC
        pause_status: UNPAUSED
      tasks:
        - task_key: t
          notebook_task: {notebook_path: /t}
          new_cluster: {spark_version: 17.3.x-scala2.13, node_type_id: i3.xlarge, num_workers: 2}
";
    let project = Project::new(&[("databricks.yml", bundle)]);
    assert_eq!(ids(&plan(&project, &["--risk=low", "--apply"])), ["dev/job.etl/pause-in-development"]);
    let paused: Vec<_> = list(&project.json(&["cost"]), "estimates").iter().map(|one| one["paused"].clone()).collect();
    assert_eq!(paused, [true, false]);
}

#[test]
fn the_standard_mode_is_offered_without_an_amount_unless_a_mode_is_chosen() {
    let serverless = job("lite", DAILY, json!([task("t", json!({}))]));
    let found = plan(&project("[usage]\ndbus_per_hour = 10", std::slice::from_ref(&serverless)), &[]);
    assert_eq!(ids(&found), ["job.lite/serverless-standard-mode"]);
    assert_eq!(found["steps"][0]["saving_per_month"], Json::Null);
    let chosen = with(serverless, json!({"performance_target": "PERFORMANCE_OPTIMIZED"}));
    assert_eq!(ids(&plan(&project("", &[chosen]), &[])), [""; 0]);
}

#[test]
fn scale_to_zero_has_an_amount_only_where_the_hours_are_known() {
    let bundle = "bundle: {name: b}
resources:
  model_serving_endpoints:
    ranker:
      name: ranker
      config:
        served_entities:
          - entity_name: main.models.ranker
            entity_version: '1'
            workload_size: Small
            scale_to_zero_enabled: false
";
    let project = Project::new(&[("databricks.yml", bundle), ("bricklint.toml", "as_of = 2027-01-01")]);
    let unknown = plan(&project, &[]);
    assert_eq!(ids(&unknown), ["default/serving_endpoint.ranker/scale-to-zero"]);
    assert_eq!(unknown["steps"][0]["saving_per_month"], Json::Null);
    assert_eq!(unknown["totals"][0]["after"], unknown["totals"][0]["before"]);
    // 530 hours of 4 DBUs at 0.07.
    let known = plan(&project, &["--usage", "serving_endpoints.ranker.hours_per_month=200", "--apply"]);
    assert_eq!(known["steps"][0]["saving_per_month"], "148.4000");
    assert!(project.read("databricks.yml").contains("scale_to_zero_enabled: true"));
}

#[test]
fn classic_and_serverless_are_compared_in_both_directions() {
    let scripts = with(cluster(), json!({"init_scripts": [{"volumes": {"destination": "/Volumes/a/b/c/init.sh"}}]}));
    let specs = [
        job("classic", DAILY, json!([task("t", json!({"new_cluster": scripts}))])),
        job("lite", DAILY, json!([task("t", json!({}))])),
    ];
    let plan = plan(&project("[usage.jobs.lite]\ndbus_per_hour = 2", &specs), &[]);
    let [classic, lite] = list(&plan, "serverless") else { panic!("{plan}") };
    // A run of an hour costs 1.90, and a serverless DBU 0.35.
    assert_eq!(
        (&classic["break_even_dbus_per_hour"], &classic["ruled_out_by"]),
        (&json!("5.4286"), &json!(["init scripts"]))
    );
    assert_eq!(classic["dbus_per_hour"], json!({"source": "typical", "low": "5.0000", "high": "35.0000"}));
    assert_eq!((&lite["runs_on"], &lite["classic"]), (&json!("serverless"), &json!("2 × m5d.xlarge")));
    assert_eq!(lite["dbus_per_hour"], json!({"source": "set", "low": "2.0000", "high": "2.0000"}));
}
