//! `check --fix`: what it leaves alone, and what it says.

use serde_json::{Value as Json, json};

use super::{AT_MOST_TEN, settle};
use crate::support::Project;

const UNSAFE: [&str; 3] = ["--unsafe-fixes", "--policy", "policy.json"];
const MISSPELT: &str = "{\"num_workers\": {\"type\": \"range\", \"max_value\": 4}}\n";

fn cluster(most: &str) -> String {
    format!(
        "{{spark_version: 15.4.x-scala2.12, node_type_id: i3.xlarge, autoscale: {{min_workers: 1, max_workers: {most}}}}}"
    )
}

/// A bundle whose one cluster has `most` workers, with `rest` after it.
fn bundle(most: &str, rest: &str) -> String {
    format!(
        "bundle: {{name: b}}\nvariables:\n  size: {{default: 24}}\nresources:\n  clusters:\n    big: {}\n{rest}",
        cluster(most)
    )
}

/// Makes sure that no fix is offered and none is made. Gives the violation's notes and help.
fn only_suggested(files: &[(&str, &str)], flags: &[&str]) -> String {
    let project = Project::new(files);
    let report = project.json(&[&["check"], flags].concat());
    assert_eq!(report["summary"]["fixable"], 0, "{report:#}");
    settle(&project, &[&["--unsafe-fixes"], flags].concat());
    for (name, text) in files {
        assert_eq!(project.read(name), *text);
    }
    let findings = report["findings"].as_array().unwrap();
    let finding = findings.iter().find(|finding| finding["severity"] == "error").unwrap();
    let words = finding["notes"].as_array().unwrap().iter().chain([&finding["help"]]);
    words.filter_map(Json::as_str).collect::<Vec<_>>().join(" / ")
}

fn under_policy(bundle: &str, flags: &[&str]) -> String {
    let files = [("databricks.yml", bundle), ("policy.json", AT_MOST_TEN)];
    only_suggested(&files, &[&["--policy", "policy.json"], flags].concat())
}

#[test]
fn a_variable_is_changed_where_every_use_needs_it() {
    let written = bundle("'${var.size}'", "targets: {dev: {}, prod: {}}\n");
    let project = Project::new(&[("databricks.yml", &written), ("policy.json", AT_MOST_TEN)]);
    settle(&project, &UNSAFE);
    assert_eq!(project.read("databricks.yml"), written.replace("default: 24", "default: 10"));
}

#[test]
fn a_shared_variable_or_anchor_is_only_suggested() {
    let pool = |size| {
        format!("  instance_pools:\n    p: {{instance_pool_name: p, node_type_id: i3.xlarge, max_capacity: {size}}}\n")
    };
    let reaches_the_pool = "cannot be fixed automatically: the edit would also change pool p / set it to 10";
    assert_eq!(under_policy(&bundle("'${var.size}'", &pool("'${var.size}'")), &[]), reaches_the_pool);
    assert_eq!(under_policy(&bundle("&most 24", &pool("*most")), &[]), reaches_the_pool);
}

#[test]
fn a_value_shared_with_a_resource_that_is_not_read_is_only_suggested() {
    let dashboard = |size| format!("  dashboards:\n    e: {{name: e, size: {size}}}\n");
    let reaches_it =
        "cannot be fixed automatically: the edit would also change the value at databricks.yml:8 / set it to 10";
    assert_eq!(under_policy(&bundle("'${var.size}'", &dashboard("'x${var.size}'")), &[]), reaches_it);
    assert_eq!(under_policy(&bundle("&most 24", &dashboard("*most")), &[]), reaches_it);
}

#[test]
fn targets_that_were_not_asked_for_still_count() {
    let targets = "targets: {dev: {}, prod: {}}\n";
    assert_eq!(
        under_policy(&bundle("'${var.size}'", targets), &["--target", "prod"]),
        "cannot be fixed automatically: the edit would also change cluster big in target dev / set it to 10"
    );

    // The cluster's own line is wrong in both.
    let project = Project::new(&[("databricks.yml", &bundle("24", targets)), ("policy.json", AT_MOST_TEN)]);
    settle(&project, &[&UNSAFE[..], &["--target", "prod"]].concat());
    assert_eq!(project.read("databricks.yml"), bundle("10", targets));
}

#[test]
fn a_variable_that_another_bundle_includes_is_only_suggested() {
    let root = format!(
        "bundle: {{name: b}}\ninclude: [../common.yml]\nresources: {{clusters: {{big: {}}}}}\n",
        cluster("'${var.size}'")
    );
    let files = [
        ("one/databricks.yml", root.as_str()),
        ("two/databricks.yml", root.as_str()),
        ("common.yml", "variables: {size: {default: 24}}\n"),
        ("policy.json", AT_MOST_TEN),
    ];
    assert!(only_suggested(&files, &["one", "--policy", "policy.json"]).contains("would also change cluster big"));
}

#[test]
fn a_value_from_a_flag_is_not_written() {
    assert_eq!(under_policy(&bundle("'${var.size}'", ""), &["--var", "size=24"]), "set it to 10");
}

#[test]
fn a_fix_that_brings_a_new_error_is_refused_and_the_others_are_not() {
    let policy = r#"{"autotermination_minutes": {"type": "range", "minValue": 1, "maxValue": 5},
        "autoscale.max_workers": {"type": "range", "maxValue": 10}}"#;
    let written = cluster("24").replace("{spark", "{autotermination_minutes: 30, spark");
    let project = Project::new(&[("cluster.yml", &written), ("policy.json", policy)]);
    settle(&project, &UNSAFE);
    assert_eq!(project.read("cluster.yml"), written.replace("24", "10"));
    assert!(project.run(&["check", "--policy", "policy.json"]).stdout.contains("would cause a new error"));
}

#[test]
fn code_gets_advice_instead() {
    let terraform = "resource \"databricks_cluster\" \"big\" {\n  spark_version = \"15.4.x-scala2.12\"\n  \
        node_type_id = \"i3.xlarge\"\n  autoscale {\n    min_workers = 1\n    max_workers = 24\n  }\n}\n";
    let as_json = json!({"resource": {"databricks_cluster": {"big": {"spark_version": "15.4.x-scala2.12",
        "node_type_id": "i3.xlarge", "autoscale": {"min_workers": 1, "max_workers": 24}}}}});
    let python = "from databricks.sdk import WorkspaceClient\nfrom databricks.sdk.service.compute import AutoScale\n\
        WorkspaceClient().clusters.create(node_type_id='i3.xlarge', spark_version='15.4.x-scala2.12', \
        autoscale=AutoScale(min_workers=1, max_workers=24))\n";
    for file in [("main.tf", terraform), ("main.tf.json", &as_json.to_string()), ("make.py", python)] {
        assert_eq!(only_suggested(&[file, ("policy.json", AT_MOST_TEN)], &["--policy", "policy.json"]), "set it to 10");
    }
}

#[test]
fn a_plan_is_not_edited_but_rules_that_code_loads_are() {
    let after = json!({"spark_version": "15.4.x-scala2.12", "node_type_id": "i3.xlarge",
        "autoscale": [{"min_workers": 1, "max_workers": 24}]});
    let plan = json!({"format_version": "1.2", "resource_changes": [{"address": "databricks_cluster.big", "mode": "managed",
        "type": "databricks_cluster", "name": "big", "change": {"actions": ["create"], "after": after}}]});
    let files = [("plan.json", &*plan.to_string()), ("policy.json", AT_MOST_TEN)];
    assert_eq!(only_suggested(&files, &["--policy", "policy.json"]), "set it to 10");

    let terraform =
        "resource \"databricks_cluster_policy\" \"p\" {\n  name = \"p\"\n  definition = file(\"rules.json\")\n}\n";
    let project = Project::new(&[("main.tf", terraform), ("rules.json", MISSPELT)]);
    settle(&project, &[]);
    assert_eq!(project.read("rules.json"), MISSPELT.replace("max_value", "maxValue"));
}

#[test]
fn a_cluster_that_a_target_overrides_is_not_copied() {
    let rest = "  jobs:\n    j:\n      tasks:\n        - {task_key: a, notebook_task: {notebook_path: /a}, \
        existing_cluster_id: '${resources.clusters.big.id}'}\n\
        targets: {dev: {}, prod: {resources: {clusters: {big: {node_type_id: m5d.large}}}}}\n";
    let project = Project::new(&[("databricks.yml", &bundle("4", rest))]);
    let run = project.run(&["check", "--fix", "--unsafe-fixes"]);
    assert!(run.stdout.contains("no single edit would make only that change to job j in target dev"), "{}", run.stdout);
    assert_eq!(project.read("databricks.yml"), bundle("4", rest));
}

#[test]
fn an_exceeded_budget_is_a_new_error() {
    let written = "{cluster_name: c, spark_version: 15.4.x-scala2.12, node_type_id: i3.xlarge, num_workers: 1}";
    let files = [("c.yml", written), ("policy.json", r#"{"num_workers": {"type": "range", "minValue": 50}}"#)];
    let words = only_suggested(&files, &["--policy", "policy.json", "--budget", "5000"]);
    assert!(words.contains("would cause a new error") && words.contains("budget"), "{words}");
}

#[test]
fn what_is_set_aside_is_not_fixed() {
    let policy = "num_workers: {type: range, max_value: 4}";
    let commented = format!("{policy} # bricklint: ignore[invalid-policy] later");
    let ways = [
        (commented.as_str(), ""),
        (policy, "[rules]\ninvalid-policy = \"off\""),
        (policy, "[[ignore]]\nrule = \"invalid-policy\"\nreason = \"later\""),
        (policy, "baseline = \"known.json\""),
    ];
    for (policy, config) in ways {
        let project = Project::new(&[("p.yml", policy), ("bricklint.toml", config)]);
        project.run(&["check", "--write-baseline", "known.json"]);
        let run = project.run(&["check", "--fix"]);
        assert_eq!((run.code, project.read("p.yml").as_str()), (0, policy), "{}", run.transcript());
    }
}

#[test]
fn an_ignored_error_is_not_copied_to_where_it_would_count() {
    let job = "  jobs:\n    j:\n      tasks:\n        - {task_key: a, notebook_task: {notebook_path: /a}, \
        existing_cluster_id: '${resources.clusters.big.id}'}\n";
    let config = "[[ignore]]\nrule = \"policy-violation\"\nresource = \"cluster.big\"\nreason = \"agreed\"";
    let written = bundle("24", job);
    let project =
        Project::new(&[("databricks.yml", &written), ("policy.json", AT_MOST_TEN), ("bricklint.toml", config)]);
    let run = project.run(&[&["check", "--fix"], &UNSAFE[..]].concat());
    assert!(run.stdout.contains("would cause a new error: autoscale.max_workers is 24"), "{}", run.transcript());
    assert_eq!((run.code, project.read("databricks.yml")), (0, written));
}

#[test]
fn an_ignored_error_is_not_moved_away_from_its_comment() {
    let task = |key: &str, rest: &str| {
        format!(
            "  - task_key: {key}\n    notebook_task: {{notebook_path: /a}}\n{rest}    \
             # bricklint: ignore[policy-violation] agreed\n    new_cluster: {}\n",
            cluster("24")
        )
    };
    let job = format!("name: j\ntasks:\n{}{}", task("a", ""), task("b", "    depends_on: [{task_key: a}]\n"));
    let project = Project::new(&[("job.yml", &job), ("policy.json", AT_MOST_TEN)]);
    let run = project.run(&[&["check", "--fix"], &UNSAFE[..]].concat());
    assert!(run.stdout.contains("would cause a new error: autoscale.max_workers is 24"), "{}", run.transcript());
    assert_eq!((run.code, project.read("job.yml")), (0, job));
}

#[test]
fn a_file_that_lost_something_in_decoding_is_left_alone() {
    let units =
        "\u{feff}# ".encode_utf16().chain([0xd800]).chain("\nnum_workers: {type: range, max: 4}".encode_utf16());
    let bytes: Vec<u8> = units.flat_map(u16::to_le_bytes).collect();
    let project = Project::new(&[]);
    project.write("p.yml", &bytes);
    let report = project.json(&["check", "--fix"]);
    assert_eq!((&report["summary"]["errors"], &report["summary"]["fixable"]), (&json!(1), &json!(0)));
    assert_eq!(std::fs::read(project.path().join("p.yml")).unwrap(), bytes);
}

#[test]
fn standard_input_is_not_offered_a_fix() {
    let project = Project::new(&[]);
    let report = project.run_with_input(&["check", "-"], MISSPELT).stdout;
    assert!(report.contains("help: write `maxValue`") && !report.contains("--fix"), "{report}");
    let run = project.run_with_input(&["check", "--fix", "-"], MISSPELT);
    assert_eq!(run.transcript(), "exit 2\nerror: standard input cannot be fixed; name the file instead\n");
}

#[test]
fn a_command_that_cannot_take_standard_input_refuses_a_name_for_it() {
    let project = Project::new(&[("cluster.yml", &cluster("24"))]);
    for (command, said) in [(&["optimize", "--apply"][..], "cannot be used with"), (&["server"], "takes no paths")] {
        let run = project.run(&[command, &["--stdin-filename", "cluster.yml"]].concat());
        assert!(run.code == 2 && run.transcript().contains(said), "{}", run.transcript());
    }
}

#[test]
fn reports_say_what_is_fixable_and_what_was_fixed() {
    let policy = AT_MOST_TEN.replace("maxValue", "max_value");
    let project = Project::new(&[("cluster.yml", &cluster("24")), ("policy.json", &policy)]);
    let check = |flags: &[&str]| project.run(&[&["check", "--policy", "policy.json"], flags].concat());

    let plain = check(&[]);
    assert!(plain.stdout.contains("help: `bricklint check --fix` writes `maxValue`\n"));
    assert!(plain.stdout.ends_with("1 finding is fixable with --fix, and 1 more with --fix --unsafe-fixes.\n"));
    let report = check(&["--format", "json"]).json();
    let findings = report["findings"].as_array().unwrap();
    let fixes: Vec<&Json> = findings.iter().map(|finding| &finding["fix"]).filter(|fix| !fix.is_null()).collect();
    assert_eq!(
        json!(fixes),
        json!([{"safety": "unsafe", "description": "sets it to 10"}, {"safety": "safe", "description": "writes `maxValue`"}])
    );

    let safe = check(&["--fix"]);
    assert_eq!((safe.code, project.read("cluster.yml")), (1, cluster("24")));
    assert!(safe.stdout.contains("Fixed 1 finding in policy.json: 1 invalid-policy.\nChecked "));
    assert!(safe.stdout.ends_with("1 finding is fixable with --fix --unsafe-fixes.\n"));

    let all = check(&["--fix", "--unsafe-fixes", "--format", "json"]);
    assert_eq!((all.code, &all.json()["fixed"][0]["rule"]), (0, &json!("policy-violation")));
}

#[test]
fn diff_shows_the_edits_without_secrets_and_writes_nothing() {
    let bundle = "\
variables:
  db_password:
    default: hunter2222
  size:
    default: 24
bundle: {name: b}
resources: {clusters: {big: {spark_env_vars: {API_TOKEN: swordfish},
  spark_version: 15.4.x-scala2.12, node_type_id: i3.xlarge, autoscale: {min_workers: 1, max_workers: '${var.size}'}}}}";
    let config = "[rules]\nplaintext-secret = \"off\"";
    let project = Project::new(&[("databricks.yml", bundle), ("policy.json", AT_MOST_TEN), ("bricklint.toml", config)]);
    insta::assert_snapshot!(project.run(&[&["check", "--diff"], &UNSAFE[..]].concat()).transcript(), @r"
    exit 1
    --- a/databricks.yml
    +++ b/databricks.yml
    @@ -2,7 +2,7 @@
       db_password:
         default: **********
       size:
    -    default: 24
    +    default: 10
     bundle: {name: b}
     resources: {clusters: {big: {spark_env_vars: {API_TOKEN: **********,
       spark_version: 15.4.x-scala2.12, node_type_id: i3.xlarge, autoscale: {min_workers: 1, max_workers: '${var.size}'}}}}
    \ No newline at end of file
    Would fix 1 finding in databricks.yml: 1 policy-violation. Nothing was written.
    ");
    let safe_only = project.run(&["check", "--diff", "--policy", "policy.json"]);
    assert_eq!(safe_only.transcript(), "exit 1\nNothing to fix. --unsafe-fixes would fix 1 more.\n");
    assert_eq!(project.read("databricks.yml"), bundle);
}

#[test]
fn many_job_files_are_fixed_in_parts_with_what_they_share() {
    let team = json!({"cluster_id": "C", "cluster_name": "team", "spark_version": "17.3.x-scala2.13", "node_type_id": "i3.xlarge", "num_workers": 40, "autotermination_minutes": 30});
    let cap = json!({"num_workers": {"type": "range", "maxValue": 10}});
    let project = Project::new(&[("team.json", &team.to_string()), ("policy.json", &cap.to_string())]);
    for number in 0..150 {
        let job = crate::support::git::daily_job(&format!("j{number}"), if number % 2 == 0 { 30 } else { 2 });
        project.write(&format!("jobs/{number}.yml"), job);
    }
    let summary =
        |args: &[&str]| project.json(&[&["check", "--policy", "policy.json"], args].concat())["summary"].clone();
    assert_eq!([&summary(&[])["errors"], &summary(&[])["fixable"]], [76, 76]);
    let fixed = summary(&["--fix", "--unsafe-fixes"]);
    assert_eq!([&fixed["errors"], &fixed["fixed"]], [0, 76]);
    for (number, workers) in [(0, 10), (98, 10), (99, 2)] {
        assert_eq!(
            project.read(&format!("jobs/{number}.yml")),
            crate::support::git::daily_job(&format!("j{number}"), workers)
        );
    }
}

#[test]
fn the_text_report_of_a_large_project_only_points_to_its_fixes() {
    let job = |number: usize| {
        let cluster = json!({"spark_version": "17.3.x-scala2.13", "node_type_id": "i3.xlarge", "num_workers": number});
        json!({"name": format!("j{number}"), "tasks": [{"task_key": "t", "notebook_task": {"notebook_path": "/a"}, "new_cluster": cluster}]})
    };
    let jobs =
        json!({"jobs": Vec::from_iter((1..=501).map(|number| json!({"job_id": number, "settings": job(number)})))});
    let cap = json!({"num_workers": {"type": "range", "maxValue": 500}});
    let project = Project::new(&[("jobs.json", &format!("{jobs:#}")), ("policy.json", &cap.to_string())]);
    let report = |flags: &[&str]| project.run(&[&["check", "--policy", "policy.json"], flags].concat()).stdout;
    let (brief, full) = (report(&[]), report(&["--all"]));
    assert!(brief.contains("may be fixable: --diff") && !brief.contains("--fix"), "{brief}");
    assert!(full.contains("1 finding is fixable with --fix --unsafe-fixes") && !full.contains("may be"), "{full}");
}
