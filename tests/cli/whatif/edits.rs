//! The page's edit, applied to the files, gives the page's figures.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;
use serde_json::{Value as Json, json};

use crate::support::page::{NIGHTLY, REPORT, Server, between, cluster, figure, job, shop, text_of};
use crate::support::{Project, Run, isolated};

const COST: [&str; 3] = ["cost", "--as-of", "2027-01-01"];
const DEV: &str = "resource=job.nightly&target=dev";

fn patch(server: &Server, query: &str) -> String {
    let edits = server.get(&format!("/edit?{query}")).body;
    assert!(!edits.contains("id=\"mismatch\"") && !edits.contains("id=\"no-edit\""), "{query}: {}", text_of(&edits));
    text_of(between(&edits, "id=\"edit\">", "</pre>"))
}

fn errors(project: &Project) -> usize {
    project.json(&["check"])["findings"].as_array().unwrap().iter().filter(|one| one["severity"] == "error").count()
}

/// Applies a scenario's patch as a user would. Checks that its figures then hold, and that no error is new.
fn apply(project: &Project, query: &str) -> String {
    let server = Server::start(project.path(), &[]);
    let (page, patch, errors_before) = (server.view(query), patch(&server, query), errors(project));
    assert!(!page.contains("problems"), "{query}");
    let outside = Project::new(&[("edit.patch", &patch)]);
    let mut git = isolated(std::process::Command::new("git"), project.path());
    let applied = Run::of(git.args(["apply", "--allow-empty"]).arg(outside.path().join("edit.patch")));
    assert_eq!(applied.code, 0, "{query}\n{patch}\n{}", applied.stderr);
    let identity: Vec<&str> =
        query.split('&').filter(|pair| pair.starts_with("resource=") || pair.starts_with("target=")).collect();
    let read_again = server.get(&format!("/?{}", identity.join("&"))).body;
    for name in ["per_month", "per_run", "per_hour"] {
        assert_eq!(figure(&read_again, name), figure(&page, name), "{name} of {query}\n{patch}");
    }
    assert!(errors(project) <= errors_before, "{query}\n{patch}");
    patch.replace("\n \n", "\n\n")
}

fn total(project: &Project, target: &str) -> Json {
    let report = project.json(&COST);
    report["totals"].as_array().unwrap().iter().find(|total| total["target"] == target).unwrap()["per_month"].clone()
}

fn scenario() -> impl Strategy<Value = String> {
    let some_of = |controls: &'static [&'static [&'static str]]| {
        let each: Vec<_> = controls.iter().map(|values| select(*values)).collect();
        each.prop_flat_map(|values| subsequence(values, 1..=4))
    };
    let nightly = some_of(&[
        &["node.main=m5d.xlarge", "node.main=r5d.xlarge", "driver.main=m5d.xlarge"],
        &["max.main=6", "min.main=1&max.main=9", "size.main=fixed&workers.main=3", "size.main=single"],
        &["spot.main=on-demand", "spot.main=spot"],
        &["photon.main=on", "photon.main=on&speedup=2"],
        &["scale=on", "busy=80"],
        &["minutes.orders=1h30m", "minutes.stock=7.5"],
        &["schedule=0+0+*+*+*+%3F", "schedule=0+0+2+%3F+*+MON", "runs=12"],
        &["region=eu-west-1", "tier=enterprise", "dbu_discount=17.5&vm_discount=30"],
    ]);
    let report = some_of(&[
        &["stop.shared.team=20", "workers.shared.team=1", "size.shared.team=autoscale"],
        &["node.shared.team=m5d.xlarge", "spot.shared.team=fallback"],
        &["minutes.build=40", "scale=on"],
        &["schedule=0+0+0/6+*+*+%3F", "dbu_discount=10"],
    ]);
    let of = |start: &'static str| move |changes: Vec<&str>| format!("{start}&{}", changes.join("&"));
    prop_oneof![nightly.clone().prop_map(of(NIGHTLY)), nightly.prop_map(of(DEV)), report.prop_map(of(REPORT))]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 16, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 0, ..ProptestConfig::default() })]

    #[test]
    fn the_edit_of_any_scenario_gives_its_figures_and_leaves_the_other_target_alone(query in scenario()) {
        let project = shop();
        project.write("databricks.yml", project.read("databricks.yml").replace("max_workers: 24", "max_workers: 8"));
        let other = if query.contains("target=dev") { "prod" } else { "dev" };
        let before = total(&project, other);
        apply(&project, &query);
        if !["region", "tier", "discount"].iter().any(|price| query.contains(price)) {
            prop_assert_eq!(total(&project, other), before, "{}", query);
        }
    }
}

#[test]
fn a_speed_up_is_written_as_run_times_and_a_second_round_replaces_them() {
    let project = shop();
    insta::assert_snapshot!(apply(&project, &format!("{NIGHTLY}&max.main=8&photon.main=on&speedup=2&region=eu-west-1")), @r#"
    --- a/bricklint.toml
    +++ b/bricklint.toml
    @@ -2,6 +2,7 @@
     cloud = "aws"
     # A fixed date keeps the example's output the same.
     as_of = 2027-01-01
    +region = "eu-west-1"

     [usage.jobs.nightly]
     tasks.orders.duration = "50m"
    @@ -13,3 +14,9 @@

     [usage.jobs.forecast]
     duration = "3h"
    +
    +[usage.targets.prod.jobs.nightly]
    +photon_speedup = 2
    +tasks.margins.duration = "12m30s"
    +tasks.orders.duration = "25m"
    +tasks.stock.duration = "10m"
    --- a/databricks.yml
    +++ b/databricks.yml
    @@ -25,4 +25,11 @@
         workspace:
           root_path: /Workspace/Shop/${bundle.target}
         variables:
    -      max_workers: 24
    +      max_workers: 8
    +    resources:
    +      jobs:
    +        nightly:
    +          job_clusters:
    +            - job_cluster_key: main
    +              new_cluster:
    +                runtime_engine: PHOTON
    "#);
    apply(&project, &format!("{NIGHTLY}&minutes.orders=5&max.main=4&scale=on&region=us-west-2"));
    assert_eq!(project.read("bricklint.toml").matches("region").count(), 1);
}

#[test]
fn a_schedule_for_dev_goes_into_dev() {
    let project = shop();
    let prod = total(&project, "prod");
    insta::assert_snapshot!(apply(&project, &format!("{DEV}&schedule=0+0+*+*+*+%3F")), @r#"
    --- a/databricks.yml
    +++ b/databricks.yml
    @@ -19,6 +19,12 @@
       dev:
         mode: development
         default: true
    +    resources:
    +      jobs:
    +        nightly:
    +          schedule:
    +            quartz_cron_expression: 0 0 * * * ?
    +            pause_status: UNPAUSED

       prod:
         mode: production
    "#);
    assert_eq!(total(&project, "prod"), prod);
}

#[test]
fn photon_and_single_node_are_written_as_each_kind_of_cluster_takes_them() {
    let mut photon = cluster(2);
    photon["spark_version"] = json!("17.3.x-photon-scala2.13");
    let pipeline = |clusters: Json| {
        let mut spec = json!({"name": "p", "continuous": true, "photon": true, "catalog": "c", "schema": "s", "libraries": [{"notebook": {"path": "/a"}}]});
        if !clusters.is_null() {
            spec["clusters"] = clusters;
        }
        spec.to_string()
    };
    let own = json!([{"label": "default", "node_type_id": "i3.xlarge", "num_workers": 2}]);
    let cases = [
        (job("j", photon), "resource=job.j&photon.task.work=off", "\"17.3.x-scala2.13\""),
        (job("j", cluster(2)), "resource=job.j&size.task.work=single", "\"ResourceClass\":\"SingleNode\""),
        (pipeline(own.clone()), "resource=pipeline.p&size.default=single", "\"num_workers\":0}"),
        (pipeline(own), "resource=pipeline.p&photon.default=off", "\"photon\":false"),
        (
            pipeline(Json::Null),
            "resource=pipeline.p&node.default=i3.xlarge&workers.default=3",
            "\"clusters\":[{\"label\":\"default\"",
        ),
    ];
    for (spec, query, written) in cases {
        let project = Project::new(&[("a.json", &spec)]);
        apply(&project, query);
        assert!(project.read("a.json").contains(written), "{query}: {}", project.read("a.json"));
        assert_eq!(errors(&project), 0, "{query}");
    }
}

#[test]
fn a_single_node_that_gets_workers_stops_being_one() {
    let project = Project::new(&[("a.json", &job("j", cluster(2)))]);
    apply(&project, "resource=job.j&size.task.work=single");
    apply(&project, "resource=job.j&size.task.work=fixed&workers.task.work=2");
    assert_eq!(project.read("a.json"), job("j", cluster(2)));
}

#[test]
fn a_warehouse_a_pool_and_a_service_have_controls_of_their_own() {
    let bundle = "\
bundle: {name: b}
resources:
  sql_warehouses:
    bi: {name: bi, cluster_size: Small, auto_stop_mins: 30, max_num_clusters: 1, warehouse_type: PRO}
  instance_pools:
    warm: {instance_pool_name: warm, node_type_id: i3.xlarge, min_idle_instances: 2}
  model_serving_endpoints:
    ranker:
      name: ranker
      config:
        served_entities:
          - {entity_name: a.b.c, entity_version: '1', workload_size: Small, scale_to_zero_enabled: false}
";
    let project = Project::new(&[("databricks.yml", bundle)]);
    for (resource, changes) in [
        ("warehouse.bi", "cluster_size=Large&auto_stop_mins=10&max_num_clusters=3&hours=100"),
        ("pool.warm", "min_idle_instances=5&idle_instance_autotermination_minutes=15"),
        ("serving_endpoint.ranker", "workload_size=Medium&scale_to_zero_enabled=on&hours=50"),
    ] {
        let (server, address) = (Server::start(project.path(), &[]), format!("resource={resource}&target=default"));
        let query = format!("{address}&{changes}");
        assert_ne!(figure(&server.view(&query), "per_month"), figure(&server.view(&address), "per_month"), "{query}");
        #[cfg(unix)]
        server.agreed(&query);
        apply(&project, &query);
    }
}

#[test]
fn an_edit_that_breaks_a_policy_is_not_offered() {
    let edits = Server::shop(&[]).get(&format!("/edit?{DEV}&max.main=11")).body;
    assert!(
        text_of(&edits).contains("because the edit would cause a new error: autoscale.max_workers is 11"),
        "{edits}"
    );
    assert!(!edits.contains("<pre"));
}

#[test]
fn it_says_so_where_a_flag_would_override_the_edit() {
    let server = Server::shop(&["--dbu-discount", "50%"]);
    assert!(server.get(&format!("/edit?{NIGHTLY}&dbu_discount=10")).body.contains("id=\"mismatch\""));
}

#[test]
fn pulumi_is_shown_in_its_own_names() {
    let program = "name: p\nruntime: yaml\nresources:\n  c:\n    type: databricks:Cluster\n    properties:\n      sparkVersion: 17.3.x-scala2.13\n      nodeTypeId: i3.xlarge\n      numWorkers: 2\n";
    let project = Project::new(&[("Pulumi.yaml", program)]);
    let server = Server::start(project.path(), &[]);
    let address = text_of(between(&server.view(""), "<td class=\"words\"><a href=\"?", "\""));
    let edits = server.get(&format!("/edit?{address}&workers.shared.c=4")).body;
    assert_eq!(
        text_of(between(&edits, "id=\"by-hand\">", "</pre>")),
        "# Pulumi.yaml:9, cluster c\n- numWorkers: 2\n+ numWorkers: 4\n"
    );
}
