//! What blocks a saving: a policy, one that was not read, a house rule, a budget, or an exception.

use serde_json::{Value as Json, json};

use super::{amount, ids, list, new_value, of_lever, plan};
use crate::support::Project;
use crate::support::jobs::{DAILY, cluster, job, on_team, project, task, team, with};

fn policy(definition: Json) -> Json {
    json!({"policy_id": "P1", "name": "etl", "definition": definition})
}

fn governed_job() -> Json {
    job("etl", DAILY, json!([task("t", json!({"new_cluster": with(cluster(), json!({"policy_id": "P1"}))}))]))
}

fn under(definition: Json) -> Project {
    project("", &[policy(definition), governed_job()])
}

#[test]
fn a_saving_that_the_policy_blocks_is_listed_with_the_rule_and_the_amount() {
    let fixed = json!({"aws_attributes.availability": {"type": "fixed", "value": "ON_DEMAND"},
                       "node_type_id": {"type": "fixed", "value": "i3.xlarge"},
                       "driver_node_type_id": {"type": "fixed", "value": "i3.xlarge"}});
    for config in ["", "[rules]\npolicy-violation = \"off\"", "[[ignore]]\nrule = \"policy-violation\""] {
        let plan = plan(&project(config, &[policy(fixed.clone()), governed_job()]), &[]);
        assert_eq!(ids(&plan), [""; 0]);
        let blocked = of_lever(&plan, "blocked", "spot-workers").unwrap();
        assert_eq!((&blocked["rule"], &blocked["file"]), (&json!("policy-violation"), &json!("r0.json")));
        assert!(blocked["reason"].as_str().unwrap().contains("aws_attributes.availability"), "{blocked}");
        assert_eq!(blocked["saving_per_month"], "17.7938");
    }
}

#[test]
fn the_best_allowed_type_is_taken_and_what_the_list_costs_beyond_it_is_blocked() {
    let listed = json!({"type": "allowlist", "values": ["i3.xlarge", "r5d.xlarge"], "isOptional": true});
    let on_demand = json!({"type": "fixed", "value": "ON_DEMAND"});
    let rules =
        json!({"node_type_id": listed, "driver_node_type_id": listed, "aws_attributes.availability": on_demand});
    let plan = plan(&under(rules), &[]);
    assert_eq!(new_value(&plan["steps"][0], "node_type_id").unwrap(), "r5d.xlarge");
    assert!(amount(&of_lever(&plan, "blocked", "node-type").unwrap()["saving_per_month"]) > 0.into());
}

#[test]
fn a_policy_that_was_not_read_allows_nothing() {
    let plan = plan(&project("", &[governed_job()]), &[]);
    assert_eq!(ids(&plan), [""; 0]);
    let rules: Vec<&Json> = list(&plan, "blocked").iter().map(|blocked| &blocked["rule"]).collect();
    assert_eq!(rules, ["unknown-policy"; 2]);
}

#[test]
fn a_policy_for_all_purpose_clusters_blocks_the_move_and_sets_the_idle_time() {
    let rules = json!({"cluster_type": {"type": "fixed", "value": "all-purpose"},
                       "autotermination_minutes": {"type": "range", "minValue": 90, "maxValue": 300}});
    let specs = [policy(rules), with(team(240), json!({"policy_id": "P1"})), on_team("etl", DAILY)];
    let plan = plan(&project("", &specs), &["--risk", "low"]);
    assert_eq!(new_value(&plan["steps"][0], "autotermination_minutes").unwrap(), 90);
    assert!(of_lever(&plan, "blocked", "job-cluster").unwrap()["reason"].to_string().contains("cluster_type"));
}

#[test]
fn an_exception_keeps_what_it_excuses() {
    let config = "[[ignore]]\nrule = \"job-on-all-purpose\"\nresource = \"etl\"";
    let plan = plan(&project(config, &[team(60), on_team("etl", DAILY)]), &["--risk", "low"]);
    assert_eq!(ids(&plan), [""; 0]);
    assert_eq!(plan["blocked"][0]["rule"], "job-on-all-purpose");
}

#[test]
fn a_step_may_not_push_one_job_over_its_budget() {
    // Together they save by leaving, but a run of `a` would then pay for a cluster of its own, and for its start.
    let short = |name| with(on_team(name, DAILY), json!({"timeout_seconds": 7200}));
    let specs = [team(10), short("a"), short("b")];
    let steps = |config: &str| {
        plan(&project(config, &specs), &["--risk", "low", "--startup", "0s", "--usage", "jobs.a.startup=10m"])
    };
    assert_eq!(ids(&steps("")), ["cluster.team/job-cluster"]);
    let capped = steps("[budgets.jobs.a]\nper_run = 1.99");
    assert_eq!(ids(&capped), [""; 0]);
    assert_eq!(capped["blocked"][0]["rule"], "over-budget");
}

#[test]
fn a_house_rule_narrows_the_search_and_is_named_for_what_it_blocks() {
    let config = r#"
[[house_rules]]
id = "intel-only"
on = "cluster"
require = "cluster.node_type_id in ['i3.xlarge', 'r5d.xlarge'] && !has(cluster.driver_node_type_id)"
message = "only these types are approved"
"#;
    let specs = [job("etl", DAILY, json!([task("t", json!({"new_cluster": cluster()}))]))];
    let plan = plan(&project(config, &specs), &[]);
    assert_eq!(new_value(of_lever(&plan, "steps", "node-type").unwrap(), "node_type_id").unwrap(), "r5d.xlarge");
    assert_eq!(of_lever(&plan, "blocked", "node-type").unwrap()["rule"], "intel-only");
}

/// The plan for a daily job whose cluster has the policy `P1`, and draws from a pool of i3en.xlarge.
fn pooled_under(definition: Option<Json>) -> Json {
    let pool = json!({"instance_pool_name": "shared", "node_type_id": "i3en.xlarge", "aws_attributes": {"availability": "ON_DEMAND"}});
    let pooled = json!({"spark_version": "17.3.x-scala2.13", "num_workers": 2, "policy_id": "P1",
                        "instance_pool_id": "${resources.instance_pools.shared.id}"});
    let jobs = json!({"etl": job("etl", DAILY, json!([task("t", json!({"new_cluster": pooled}))]))});
    let bundle = json!({"bundle": {"name": "b"}, "resources": {"instance_pools": {"shared": pool}, "jobs": jobs}});
    let project = Project::new(&[("databricks.yml", &bundle.to_string())]);
    if let Some(definition) = definition {
        project.write("policy.json", policy(definition).to_string());
    }
    plan(&project, &[])
}

#[test]
fn a_pool_gets_the_best_type_that_its_clusters_may_use_and_a_cheaper_one_is_blocked() {
    let listed = json!({"type": "allowlist", "values": ["i3en.xlarge", "r6id.xlarge"], "isOptional": true});
    let limited = pooled_under(Some(json!({"node_type_id": listed})));
    assert_eq!(new_value(&limited["steps"][0], "node_type_id").unwrap(), "r6id.xlarge");
    let blocked = of_lever(&limited, "blocked", "node-type").unwrap();
    assert_eq!(
        [&blocked["resource"], &blocked["rule"], &blocked["file"]],
        ["pool.shared", "policy-violation", "policy.json"]
    );
    assert!(amount(&blocked["saving_per_month"]) > 0.into());

    let unread = pooled_under(None);
    assert_eq!((ids(&unread), &unread["blocked"][0]["rule"]), (Vec::new(), &json!("unknown-policy")));
}

#[test]
fn a_type_that_may_not_be_written_can_still_come_from_the_pool_or_the_workers() {
    let forbidden = json!({"type": "forbidden"});
    let pooled = pooled_under(Some(json!({"node_type_id": forbidden, "driver_node_type_id": forbidden})));
    assert_eq!(ids(&pooled), ["default/pool.shared/node-type"]);

    let listed = json!({"type": "allowlist", "values": ["i3.xlarge", "r5d.xlarge"]});
    let plan = plan(&under(json!({"node_type_id": listed, "driver_node_type_id": forbidden})), &[]);
    let step = of_lever(&plan, "steps", "node-type").unwrap();
    assert_eq!(step["changes"], json!([{"attribute": "node_type_id", "from": "i3.xlarge", "to": "r5d.xlarge"}]));
}
