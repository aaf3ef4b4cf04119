//! Turning a rule off removes no other rule's finding.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use super::generated::{CONFIG, Files, list, set};
use crate::support::assert_none;

/// A generated project with faults planted in it, some of which two rules report, and one gives way to the other.
fn with_faults(seed: u8) -> Files {
    let mut files = Files::generate(seed);
    for (address, path, value) in [
        ("job.plain", "timeout_seconds", Json::Null),
        ("job.plain", "tasks.0.max_retries", json!(-1)),
        ("job.keyed", "schedule.quartz_cron_expression", json!("0 * 2 ? * MON")),
        ("job.governed", "tasks.0.new_cluster.spark_version", Json::Null),
        ("job.governed", "tasks.0.new_cluster.aws_attributes.first_on_demand", json!(0)),
        ("policy.small", "definition.spark_version", json!({"type": "unlimited"})),
        ("cluster.team", "policy_id", json!("P1")),
        ("cluster.team", "autotermination_minutes", json!(0)),
    ] {
        set(files.spec(address), path, value);
    }
    let definition = &mut files.spec("policy.small")["definition"];
    definition["aws_attributes.first_on_demand"] = json!({"type": "range", "minValue": 1, "isOptional": true});
    definition["autotermination_minutes"] = json!({"type": "range", "minValue": 10, "isOptional": true});
    files
}

/// Each planted fault: the resource, the rule that is reported, and the rule that gives way to it.
const OVERLAPS: [(&str, &str, &str); 5] = [
    ("job.plain", "unbounded-retries", "no-timeout"),
    ("job.keyed", "runaway-schedule", "start-up-dominates"),
    ("job.governed", "policy-violation", "invalid-spec"),
    ("job.governed", "policy-violation", "spot-driver"),
    ("cluster.team", "policy-violation", "no-autotermination"),
];

fn findings(files: &Files, off: &[&str]) -> Vec<Json> {
    let levels = off.iter().map(|rule| (*rule, "off")).collect();
    list(&files.with(CONFIG, "rules", levels).project().json(&["check"])["findings"]).to_vec()
}

#[test]
fn every_other_finding_stays_as_it_was() {
    let files = with_faults(0);
    let all = findings(&files, &[]);
    let rules: BTreeSet<&str> = all.iter().map(|finding| finding["rule"].as_str().unwrap()).collect();
    assert!(rules.len() >= 10, "{rules:?}");
    let mut faults = Vec::new();
    for rule in rules {
        let left = findings(&files, &[rule]);
        let wrong = all.iter().filter(|finding| left.contains(finding) == (finding["rule"] == rule));
        faults.extend(wrong.map(|finding| format!("with {rule} off, this is not as it should be: {finding}")));
    }
    assert_none(faults);
}

#[test]
fn a_finding_gives_way_only_to_one_that_is_reported() {
    let files = with_faults(1);
    let all = findings(&files, &[]);
    let mut faults = Vec::new();
    for (resource, reported, giving_way) in OVERLAPS {
        let has = |findings: &[Json], rule: &str| {
            findings.iter().any(|finding| finding["rule"] == rule && finding["resource"] == resource)
        };
        assert!(has(&all, reported), "{resource} has no {reported}");
        assert!(!has(&all, giving_way), "{resource} has {giving_way} beside {reported}");
        if !has(&findings(&files, &[reported]), giving_way) {
            faults.push(format!("with {reported} off, {resource} has no {giving_way}"));
        }
    }
    assert_none(faults);
}
