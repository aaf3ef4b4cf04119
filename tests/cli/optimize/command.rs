//! The command: order, goals, choosing steps, writing, and the formats.

use serde_json::json;

use super::{amount, ids, list, of_lever, plan};
use crate::support::jobs::{DAILY, on_own_cluster, on_team, project, team};
use crate::support::{Project, files_under, repository};

/// A small saving of low risk, and larger ones of medium risk.
fn mixed() -> Project {
    project("", &[team(10), on_team("small", "0 0 2 1 * ?"), on_own_cluster("large", "0 0 0/2 * * ?")])
}

#[test]
fn the_largest_saving_comes_first_and_with_a_goal_the_least_risky() {
    let project = mixed();
    assert_eq!(ids(&plan(&project, &[]))[0], "job.large/t/spot-workers");
    let modest = plan(&project, &["--goal", "1"]);
    assert_eq!(ids(&modest), ["job.small/team/job-cluster"]);
    assert_eq!(modest["goal"], json!({"wanted_per_month": "1.0000", "reached": true}));
    assert_eq!(ids(&plan(&project, &["--goal", "10%"])), ["job.small/team/job-cluster", "job.large/t/spot-workers"]);
    let beyond = plan(&project, &["--goal", "99%"]);
    assert_eq!((ids(&beyond).len(), &beyond["goal"]["reached"]), (ids(&plan(&project, &[])).len(), &json!(false)));
}

#[test]
fn a_share_of_an_unknown_bill_has_no_amount_and_is_never_reached() {
    let mut paused = on_own_cluster("paused", DAILY);
    paused["schedule"]["pause_status"] = json!("PAUSED");
    for specs in [vec![on_own_cluster("manual", "")], vec![on_own_cluster("manual", ""), paused]] {
        let project = project("", &specs);
        assert_eq!(plan(&project, &["--goal", "30%"])["goal"], json!({"wanted_per_month": null, "reached": false}));
        assert!(project.run(&["optimize", "--goal", "30%"]).stdout.contains("monthly bill, which is not known"));
    }
}

#[test]
fn only_takes_a_step_with_those_that_it_needs_and_names_a_near_miss() {
    let project = mixed();
    let chosen = plan(&project, &["--only", "job.small/team/spot-workers", "--apply"]);
    assert_eq!(ids(&chosen), ["job.small/team/job-cluster", "job.small/team/spot-workers"]);
    assert!(!project.read("r2.json").contains("SPOT") && project.read("r1.json").contains("SPOT_WITH_FALLBACK"));
    let missed = project.run(&["optimize", "--only", "job.large/t/spot-worker"]);
    assert_eq!(missed.code, 2);
    assert!(missed.stderr.contains("job.large/t/spot-workers"), "{}", missed.stderr);
}

#[test]
fn diff_prints_a_patch_and_writes_nothing() {
    let project = mixed();
    let before = project.read("r2.json");
    let run = project.run(&["optimize", "--diff"]);
    assert!(run.stdout.contains("+++ b/r2.json") && run.stdout.contains("SPOT_WITH_FALLBACK"), "{}", run.transcript());
    assert_eq!((run.code, project.read("r2.json")), (0, before));
}

#[test]
fn a_step_in_terraform_is_shown_at_its_line_and_not_applied() {
    let module = r#"resource "databricks_sql_endpoint" "bi" {
  name           = "bi"
  cluster_size   = "Small"
  auto_stop_mins = 0
}
"#;
    let project = Project::new(&[("main.tf", module)]);
    let step = &plan(&project, &["--apply"])["steps"][0];
    assert_eq!((&step["can_apply"], &step["by_hand"][0]["line"]), (&json!(false), &json!(4)));
    assert!(step["by_hand"][0]["lines"].to_string().contains("auto_stop_mins = 10"), "{step}");
    assert_eq!(project.read("main.tf"), module);
}

#[test]
fn data_factory_gets_only_what_a_linked_service_can_set() {
    let plan = plan(&Project::new(&[]), &[repository("fixtures/data-factory").to_str().unwrap()]);
    assert!(of_lever(&plan, "steps", "node-type").is_some() && of_lever(&plan, "steps", "spot-workers").is_none());
    assert!(list(&plan, "steps").iter().all(|step| step["can_apply"] == false));
}

#[test]
fn one_file_of_a_project_gets_its_own_steps_and_the_whole_bills_saving() {
    let project = project("", &[team(60), on_team("etl", DAILY), on_own_cluster("other", DAILY)]);
    let (part, whole) = (plan(&project, &["r1.json", "--risk=low"]), plan(&project, &["--risk=low"]));
    assert_eq!(part["steps"], whole["steps"]);
    let total = &part["totals"][0];
    assert_eq!(
        amount(&total["before"]["total"]) - amount(&total["after"]["total"]),
        amount(&part["steps"][0]["saving_per_month"])
    );
}

#[test]
fn every_format_has_every_step_and_keeps_names_as_text() {
    let project = project("", &[on_own_cluster("<b>=x|y", DAILY)]);
    let steps = list(&plan(&project, &[]), "steps").len();
    let report = |format| project.run(&["optimize", "--format", format]).stdout;
    assert_eq!(report("text").matches("Id: job.<b>=x|y/t/").count(), steps);
    assert_eq!(report("markdown").matches("#### ").count(), steps + 1);
    assert_eq!(report("csv").lines().count(), 1 + steps);
    assert_eq!(report("html").matches("<rect x=").count(), 2 + steps);
    assert!(!report("html").contains("<b>=x") && !report("markdown").contains("<b>"));
}

#[test]
fn it_exits_as_cost_does_and_cost_points_to_it() {
    let project = project("", &[on_own_cluster("manual", "")]);
    assert_eq!([project.run(&["optimize"]).code, project.run(&["optimize", "--strict"]).code], [0, 1]);
    assert!(project.run(&["cost"]).stdout.contains("bricklint optimize"));
    project.write("databricks.yml", "bundle: [");
    assert_eq!(project.run(&["optimize"]).code, 1);
}

#[test]
fn a_step_for_production_is_written_into_that_target_and_development_stays_as_it_is() {
    let project = Project::new(&[]);
    for file in files_under("fixtures/shop") {
        project.write(file.trim_start_matches("fixtures/shop/"), std::fs::read(repository(&file)).unwrap());
    }
    let specs_in_dev = || {
        Vec::from_iter(
            list(&project.json(&["resolve", "-t", "dev"]), "resources").iter().map(|one| one["spec"].clone()),
        )
    };
    let (before, plan) = (specs_in_dev(), project.json(&["optimize", "--apply"]));
    assert_eq!(plan["steps"][0]["id"], "prod/job.report/team/job-cluster");
    assert!(list(&plan, "steps").iter().all(|step| step["can_apply"] == true), "{plan:#}");
    assert_eq!(specs_in_dev(), before);
    assert_eq!(project.json(&["cost"])["totals"][1]["per_month"], plan["totals"][1]["after"]);
}
