//! `policy show`, `policy impact`, `policy suggest` and the starter policies.

use serde_json::{Value as Json, json};

use crate::support::jobs::with;
use crate::support::{Project, repository};

/// A policy for jobs with no hole: up to four i3.xlarge workers, on demand, without Photon.
fn closed() -> Json {
    json!({
        "cluster_type": {"type": "fixed", "value": "job"},
        "runtime_engine": {"type": "fixed", "value": "STANDARD"},
        "node_type_id": {"type": "allowlist", "values": ["i3.xlarge"]},
        "driver_node_type_id": {"type": "allowlist", "values": ["i3.xlarge"]},
        "instance_pool_id": {"type": "forbidden"},
        "num_workers": {"type": "range", "maxValue": 4},
    })
}

fn changed(changes: Json) -> Json {
    let mut rules = with(closed(), changes);
    rules.as_object_mut().unwrap().retain(|_, rule| !rule.is_null());
    rules
}

fn show(rules: &Json) -> Json {
    Project::new(&[("p.json", &rules.to_string())]).json(&["policy", "show", "p.json"])["policies"][0].clone()
}

fn figures(policy: &Json) -> [Option<&str>; 2] {
    ["max_dbus_per_hour", "max_cost_per_hour"].map(|key| policy[key].as_str())
}

fn column(rows: &Json, keys: &[&str]) -> Vec<String> {
    let cell = |value: &Json| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    rows.as_array()
        .unwrap()
        .iter()
        .map(|row| keys.iter().map(|key| cell(&row[key])).collect::<Vec<_>>().join(" "))
        .collect()
}

fn job(name: &str, cluster: Json) -> String {
    let cluster = with(json!({"spark_version": "17.3.x-scala2.13", "node_type_id": "i3.xlarge"}), cluster);
    let task = json!({"task_key": "t", "notebook_task": {"notebook_path": "/n"}, "new_cluster": cluster});
    let schedule = json!({"quartz_cron_expression": "0 0 2 * * ?", "timezone_id": "UTC"});
    json!({"name": name, "timeout_seconds": 7200, "schedule": schedule, "tasks": [task]}).to_string()
}

#[test]
fn the_bound_is_the_driver_and_the_most_workers() {
    // 5 × (1 DBU × $0.15 + $0.312), and with Photon 2.9 DBUs each.
    assert_eq!(figures(&show(&closed())), [Some("5.0000"), Some("2.3100")]);
    assert_eq!(figures(&show(&changed(json!({"runtime_engine": null})))), [Some("14.5000"), Some("3.7350")]);
    assert_eq!(show(&closed())["unbounded_by"], json!([]));
}

#[test]
fn each_hole_is_named_and_check_reports_those_that_undo_a_limit() {
    let optional_cap = json!({"type": "range", "maxValue": 4, "isOptional": true});
    let interactive = json!({"type": "fixed", "value": "all-purpose"});
    let cases = [
        (json!({"driver_node_type_id": null}), "driver_node_type_id true", Some("node_type_id")),
        (json!({"num_workers": optional_cap}), "autoscale.max_workers true", Some("num_workers")),
        (
            json!({"num_workers": null, "autoscale.max_workers": optional_cap}),
            "num_workers true",
            Some("autoscale.max_workers"),
        ),
        (json!({"num_workers": null}), "num_workers true", None),
        (json!({"node_type_id": {"type": "regex", "pattern": "(?!p4d).*"}}), "node_type_id true", None),
        (json!({"node_type_id": {"type": "forbidden"}, "instance_pool_id": null}), "instance_pool_id true", None),
        (json!({"instance_pool_id": null}), "instance_pool_id false", None),
        (json!({"cluster_type": interactive}), "autotermination_minutes false", None),
        (
            json!({"cluster_type": interactive, "autotermination_minutes": {"type": "range", "minValue": 0, "maxValue": 60}}),
            "autotermination_minutes false",
            Some("autotermination_minutes"),
        ),
    ];
    for (changes, hole, undone) in cases {
        let rules = changed(changes);
        let shown = show(&rules);
        assert_eq!(column(&shown["unbounded_by"], &["attribute", "hourly"]), [hole], "{rules}");
        assert_eq!(figures(&shown).map(|figure| figure.is_none()), [hole.ends_with("true"); 2], "{rules}");
        let found = Project::new(&[("p.json", &rules.to_string())]).json(&["check"]);
        let expected: Vec<String> = undone.iter().map(|path| format!("suspicious-policy {path}")).collect();
        assert_eq!(column(&found["findings"], &["rule", "attribute"]), expected, "{rules}");
    }
}

#[test]
fn a_cap_on_dbus_closes_the_holes_and_photon_is_given_both_ways() {
    let rules = changed(
        json!({"num_workers": null, "runtime_engine": null, "dbus_per_hour": {"type": "range", "maxValue": 10}}),
    );
    let shown = show(&rules);
    assert_eq!(figures(&shown), [Some("10.0000"), Some("4.6200")]);
    assert_eq!(shown["if_photon_is_not_counted"]["dbus_per_hour"], "29.0000");
    assert_eq!(shown["unbounded_by"], json!([]));
}

#[test]
fn what_cannot_be_known_gives_no_figure_and_says_why() {
    let cases = [
        (
            json!({"node_type_id": {"type": "allowlist", "values": ["i3.xlarge", "zz1.large"]}}),
            "no DBU rate for zz1.large",
        ),
        (json!({"num_workers": {"type": "range", "maxValue": "${MOST}"}}), "num_workers is not known offline"),
        (json!({"num_workers": {"type": "regex", "pattern": r"\p{javaDigit}"}}), "num_workers is not known offline"),
        (json!({"instance_pool_id": {"type": "fixed", "value": "P"}}), "the pool \"P\" is not in the project"),
        (json!({"num_workers": {"type": "range", "minValue": 8, "maxValue": 2}}), "no cluster can satisfy it"),
    ];
    for (changes, reason) in cases {
        let shown = show(&changed(changes));
        assert_eq!(figures(&shown), [None; 2]);
        assert!(shown["unknown"][0].as_str().unwrap().contains(reason), "{shown:#}");
    }
}

#[test]
fn the_cluster_shown_meets_patterns_and_required_attributes() {
    let rules = changed(json!({
        "spark_version": {"type": "regex", "pattern": r"15\.4\..*"},
        "custom_tags.cost_center": {"type": "regex", "pattern": "CC-[0-9]{4}"},
        "custom_tags.owner": {"type": "regex", "pattern": "(?=z).+"},
    }));
    let dearest = &show(&rules)["dearest"];
    assert_eq!(dearest["spec"]["spark_version"], "15.4.x-scala2.12");
    assert_eq!(dearest["spec"]["custom_tags"], json!({"cost_center": "CC-1111"}));
    assert_eq!(dearest["unsettled"], json!(["custom_tags.owner"]));
}

#[test]
fn a_family_is_merged_with_its_overrides_and_a_secret_stays_hidden() {
    let overrides = json!({
        "autoscale.max_workers": {"type": "range", "maxValue": 6},
        "spark_env_vars.API_TOKEN": {"type": "fixed", "value": "s3cr3t-t0ken-value"},
    });
    let policy =
        json!({"name": "team", "policy_family_id": "shared-compute", "policy_family_definition_overrides": overrides});
    let project = Project::new(&[("p.json", &policy.to_string())]);
    let rules = &project.json(&["policy", "show", "p.json"])["policies"][0]["rules"];
    assert_eq!(
        rules["autoscale.max_workers"],
        json!({"type": "range", "maxValue": 6, "meaning": "at most 6; required", "inherited": false})
    );
    assert_eq!(rules["num_workers"]["inherited"], true);
    for format in ["text", "json", "markdown", "definition"] {
        let run = project.run(&["policy", "show", "p.json", "--format", format]);
        assert!(run.stdout.contains("API") && !run.transcript().contains("s3cr3t"), "{}", run.transcript());
    }
}

#[test]
fn impact_tells_what_starts_to_fail_and_what_runs_differently() {
    let policy = |rules: Json| json!({"policy_id": "A", "name": "etl", "definition": rules}).to_string();
    let new = changed(json!({
        "num_workers": {"type": "range", "maxValue": 3},
        "runtime_engine": {"type": "fixed", "value": "PHOTON"},
        "node_type_id": {"type": "allowlist", "values": ["i3.xlarge", "m5d.large"]},
    }));
    let project = Project::new(&[
        ("old.json", &policy(closed())),
        ("new.json", &policy(new)),
        ("jobs/a.json", &job("large", json!({"policy_id": "A", "num_workers": 4}))),
        ("jobs/b.json", &job("small", json!({"policy_id": "A", "num_workers": 1}))),
        ("jobs/c.json", &job("huge", json!({"policy_id": "A", "num_workers": 9}))),
        ("jobs/d.json", &job("other", json!({"policy_id": "B", "num_workers": 4}))),
        (
            "jobs/e.json",
            &job(
                "mended",
                json!({"policy_id": "A", "num_workers": 1, "node_type_id": "m5d.large", "driver_node_type_id": "i3.xlarge"}),
            ),
        ),
    ]);
    let args = ["policy", "impact", "old.json", "new.json", "--as-of", "2027-01-01"];
    let report = project.json(&args);
    assert_eq!(
        column(&report["findings"], &["rule", "resource", "attribute"]),
        ["policy-violation job.large num_workers"]
    );
    insta::assert_snapshot!(project.run(&args).transcript(), @r#"
    exit 1
    error[policy-violation]: num_workers is 4, but policy "etl" allows at most 3
      ┌─ jobs/a.json:1:283
      │
    1 │ …ype_id":"i3.xlarge","policy_id":"A","num_workers":4}}]}
      │                                                    ^
      │
      ┌─ new.json:1:360
      │
    1 │ …bidden"},"num_workers":{"type":"range","maxValue":3}}}
      │                                                    - the limit
      │
      = help: set it to 3

    Policy "etl"
    Change     Attribute       Before                 After
    ──────────────────────────────────────────────────────────────────────────────────────
    tightened  num_workers     at most 4; required    at most 3; required
    loosened   node_type_id    "i3.xlarge"; required  "i3.xlarge" or "m5d.large"; required
    changed    runtime_engine  always "STANDARD"      always "PHOTON"

    The most that one cluster can cost: $2.31 and 5 DBUs an hour → $2.99 and 11.6 DBUs an hour.

    Resource    Outcome           Cause                                 Per month
    ─────────────────────────────────────────────────────────────────────────────
    job large   starts to fail    num_workers
    job small   runs differently  runtime_engine "STANDARD" → "PHOTON"     +$8.67
    job mended  stops failing     node_type_id
    job huge    still fails       runtime_engine "STANDARD" → "PHOTON"

    US dollars a month. From the specs: cloud aws. From policies: runtime_engine PHOTON. By default:
    region us-east-1; tier premium; availability spot with fallback; startup 5m; duration 30m.

    Of 4 resources, 1 would start to fail, 1 would run differently, 1 would stop failing and 1 would still fail.
    "#);
    assert_eq!(project.run(&["policy", "impact", "old.json", "old.json"]).code, 0);
}

#[test]
fn a_bare_definition_governs_every_cluster_in_every_target() {
    let old = repository("fixtures/shop/policies/etl-jobs.json");
    let cap = |most: u32| json!({"autoscale.max_workers": {"type": "range", "maxValue": most, "isOptional": true}, "dbus_per_hour": {"type": "range", "maxValue": 99}});
    let project = Project::new(&[("old.json", &cap(30).to_string()), ("new.json", &cap(5).to_string())]);
    let shop = old.parent().unwrap().parent().unwrap().to_str().unwrap();
    let report = project.json(&["policy", "impact", "old.json", "new.json", shop]);
    assert_eq!(column(&report["findings"], &["resource", "target"]), ["job.nightly prod"]);
    assert_eq!(
        column(&report["resources"], &["outcome"]),
        ["starts to fail", "unaffected", "unaffected", "unaffected"]
    );
}

#[test]
fn a_change_to_a_rule_has_a_direction() {
    let range = |most: u32, optional: bool| json!({"type": "range", "maxValue": most, "isOptional": optional});
    let list = |kind: &str, values: &[&str]| json!({"type": kind, "values": values});
    let cases = [
        ("a", range(4, false), range(4, true), "loosened"),
        ("b", range(4, true), range(9, false), "changed"),
        ("c", list("allowlist", &["x", "y"]), json!({"type": "fixed", "value": "x"}), "tightened"),
        ("d", list("allowlist", &["x", "y"]), list("allowlist", &["y", "x"]), ""),
        ("e", list("blocklist", &["x"]), list("blocklist", &["x", "y"]), "tightened"),
        ("f", list("allowlist", &["x1"]), json!({"type": "regex", "pattern": "x.*"}), "loosened"),
        ("g", json!({"type": "regex", "pattern": "y.*"}), json!({"type": "regex", "pattern": "x.*"}), "changed"),
        ("h", json!({"type": "forbidden"}), Json::Null, "loosened"),
        (
            "i",
            json!({"type": "unlimited", "defaultValue": "x"}),
            json!({"type": "unlimited", "defaultValue": "y"}),
            "changed",
        ),
        ("j", Json::Null, json!({"type": "unlimited"}), "tightened"),
    ];
    let side = |pick: fn(&(&str, Json, Json, &str)) -> Json| {
        let rules = cases.iter().map(|case| (format!("custom_tags.{}", case.0), pick(case)));
        rules.filter(|(_, rule)| !rule.is_null()).collect::<Json>().to_string()
    };
    let project =
        Project::new(&[("old.json", &side(|case| case.1.clone())), ("new.json", &side(|case| case.2.clone()))]);
    let mut found = column(
        &project.json(&["policy", "impact", "old.json", "new.json"])["policies"][0]["rules"],
        &["attribute", "direction"],
    );
    found.sort();
    let expected =
        cases.iter().filter(|case| !case.3.is_empty()).map(|case| format!("custom_tags.{} {}", case.0, case.3));
    assert_eq!(found, expected.collect::<Vec<_>>());
}

#[test]
fn a_suggestion_leaves_out_what_is_unknown_and_says_so() {
    let project = Project::new(&[
        ("a.json", &job("a", json!({"num_workers": 6, "custom_tags": {"team": "x"}}))),
        (
            "b.json",
            &job(
                "b",
                json!({"num_workers": 2, "spark_version": "${RUNTIME}", "custom_tags": {"team": "y", "env": "z"}}),
            ),
        ),
    ]);
    insta::assert_snapshot!(project.run(&["policy", "suggest"]).transcript(), @r#"
    exit 0
    {
      "cluster_type": {"type": "fixed", "value": "job"},
      "node_type_id": {"type": "fixed", "value": "i3.xlarge"},
      "driver_node_type_id": {"type": "fixed", "value": "i3.xlarge"},
      "instance_pool_id": {"type": "forbidden"},
      "driver_instance_pool_id": {"type": "forbidden"},
      "docker_image.url": {"type": "forbidden"},
      "num_workers": {"type": "range", "minValue": 1, "maxValue": 6},
      "autoscale.max_workers": {"type": "forbidden"},
      "dbus_per_hour": {"type": "range", "maxValue": 7},
      "custom_tags.team": {"type": "unlimited"}
    }
    warning: no rule for spark_version: its value in job b, task t is not known offline
    warning: no rule for runtime_engine: its value in job b, task t is not known offline
    Based on 2 clusters.
    "#);
    assert_eq!(Project::new(&[]).run(&["policy", "suggest"]).code, 2);
}

#[test]
fn every_starter_is_sound_and_bounded() {
    let project = Project::new(&[]);
    let files = std::fs::read_dir(repository("rules/policies")).unwrap().map(|entry| entry.unwrap().path());
    let names: Vec<String> = files.map(|file| format!("builtin:{}", file.file_stem().unwrap().display())).collect();
    let args: Vec<&str> = ["policy", "show"].into_iter().chain(names.iter().map(String::as_str)).collect();
    let shown = project.json(&args)["policies"].clone();
    assert_eq!(shown.as_array().unwrap().len(), 12);
    for policy in shown.as_array().unwrap() {
        assert!(policy["max_cost_per_hour"].is_string() && policy["unbounded_by"] == json!([]), "{policy:#}");
        let (name, dearest) = (policy["key"].as_str().unwrap(), &policy["dearest"]);
        let spec = match dearest["cluster_type"].as_str() {
            Some("job") => job("a", dearest["spec"].clone()),
            _ => with(dearest["spec"].clone(), json!({"cluster_name": "a"})).to_string(),
        };
        project.write("a.json", spec);
        let mut findings = project.findings(&["--policy", name]);
        findings.retain(|finding| !finding.starts_with("note") || finding.contains("unchecked"));
        assert_eq!(findings, [""; 0], "{name}");
    }
}

#[test]
fn a_starter_can_be_named_by_flag_with_the_cloud_apart_or_in_the_config() {
    let project = Project::new(&[("jobs/a.json", &job("a", json!({"num_workers": 40})))]);
    let expected =
        ["error policy-violation jobs/a.json:1 num_workers is 40, but policy \"builtin:aws-jobs-only\" allows 0 to 16"];
    assert_eq!(project.findings(&["--policy", "builtin:jobs-only", "--cloud", "aws"]), expected);
    let unknown = project.run(&["check", "--policy", "builtin:jobs-only"]);
    assert!(
        unknown.code == 2 && unknown.stderr.contains("pass --cloud, or write builtin:aws-jobs-only"),
        "{}",
        unknown.transcript()
    );
    project.write("bricklint.toml", "[[policies.default]]\nfile = \"builtin:aws-jobs-only\"");
    assert_eq!(project.findings(&[]), expected);
}

fn shown_text(rules: &Json, flags: &[&str]) -> String {
    let run = Project::new(&[("p.json", &rules.to_string())]).run(&[&["policy", "show", "p.json"], flags].concat());
    run.stdout.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn the_bound_says_what_it_assumes_and_leaves_out() {
    let cap = json!({"dbus_per_hour": {"type": "range", "maxValue": 10}});
    let alternates = |types: &str| {
        changed(json!({"worker_node_type_flexibility.alternate_node_type_ids": {"type": "fixed", "value": types}}))
    };
    let huge = changed(json!({"num_workers": {"type": "range", "maxValue": 999_999}}));
    let cases: [(Json, &[&str], &str); 6] = [
        (cap.clone(), &[], "Assumes cloud aws (default); region"),
        (cap, &["--cloud", "gcp"], "Assumes cloud gcp (flag); region"),
        (closed(), &[], "Assumes cloud aws (from the spec); region"),
        (closed(), &["--cloud", "gcp"], "no cluster of priced node types satisfies it on gcp."),
        (alternates("i4i.xlarge"), &[], "Its alternate node types are not counted"),
        (huge, &[], "it allows 999999 workers, which is too many to price."),
    ];
    for (rules, flags, words) in cases {
        let text = shown_text(&rules, flags);
        assert!(text.contains(words), "{text}");
    }
    assert!(!shown_text(&alternates(""), &[]).contains("not counted"));
}

#[test]
fn a_definition_keeps_what_is_hidden_and_warns_of_placeholders() {
    let terraform = r#"
        resource "databricks_instance_pool" "warm" {
          instance_pool_name = "warm"
          node_type_id       = "i3.xlarge"
        }
        resource "databricks_cluster_policy" "pooled" {
          name = "pooled"
          definition = jsonencode({
            instance_pool_id        = { type = "fixed", value = databricks_instance_pool.warm.id }
            driver_instance_pool_id = { type = "forbidden" }
            num_workers             = { type = "fixed", value = 2, hidden = true }
          })
        }"#;
    let project = Project::new(&[("main.tf", terraform)]);
    let run = project.run(&["policy", "show", "--format", "definition"]);
    assert!(run.stdout.contains(r#""num_workers": {"type": "fixed", "value": 2, "hidden": true}"#), "{}", run.stdout);
    assert_eq!(
        run.stderr,
        "warning: complete the rule for instance_pool_id before use: a value is secret, or not known offline\n"
    );
    let text = project.run(&["policy", "show"]).stdout;
    assert!(text.contains("2 × i3.xlarge (pool \"warm\")"), "{text}");
}

#[test]
fn only_a_hole_that_was_closed_is_newly_unbounded() {
    let optional_cap = json!({"type": "range", "maxValue": 4, "isOptional": true});
    let (no_cap, half_a_cap) = (json!({"num_workers": null}), json!({"num_workers": optional_cap}));
    let free_driver = json!({"driver_node_type_id": null});
    let free_types = json!({"driver_node_type_id": null, "node_type_id": null});
    let cases = [
        (&no_cap, &half_a_cap, None),
        (&half_a_cap, &no_cap, Some("the number of workers has no cap")),
        (&free_types, &free_driver, None),
        (&free_driver, &free_types, Some("the workers may have any node type")),
    ];
    for (old, new, opened) in cases {
        let [old, new] = [old, new].map(|changes| changed(changes.clone()).to_string());
        let project = Project::new(&[("old.json", &old), ("new.json", &new)]);
        let text = project.run(&["policy", "impact", "old.json", "new.json"]).stdout;
        let rows = text.lines().skip_while(|line| *line != "Newly unbounded").skip(3);
        let holes = rows.take_while(|row| !row.is_empty()).filter_map(|row| row.split("  ").next());
        assert_eq!(Vec::from_iter(holes.filter(|hole| !hole.is_empty())), Vec::from_iter(opened), "{text}");
    }
}

#[test]
fn the_jobs_of_a_checkout_that_only_gives_the_old_policy_are_not_counted() {
    let bundle = |most: u32| {
        let policy = json!({"name": "etl", "definition": {"num_workers": {"type": "range", "maxValue": most}}});
        let job = job("load", json!({"num_workers": 4, "policy_id": "${resources.cluster_policies.etl.id}"}));
        let resources = json!({"cluster_policies": {"etl": policy}, "jobs": {"load": job.parse::<Json>().unwrap()}});
        json!({"bundle": {"name": "shop"}, "targets": {"prod": {}}, "resources": resources}).to_string()
    };
    let elsewhere = Project::new(&[("databricks.yml", &bundle(8))]);
    let old = elsewhere.path().join("databricks.yml");
    let project = Project::new(&[("databricks.yml", &bundle(2))]);
    let args = ["policy", "impact", old.to_str().unwrap(), "databricks.yml"];
    assert_eq!(column(&project.json(&args)["resources"], &["project", "outcome"]), [". starts to fail"]);
    assert!(project.run(&args).stdout.contains("Policy \"etl\" (target prod)"));
}

#[test]
fn spot_is_named_only_as_far_as_it_is_priced() {
    let spot = |first: Json| {
        let terms = json!({"type": "fixed", "value": "SPOT"});
        shown_text(
            &changed(json!({"aws_attributes.availability": terms, "aws_attributes.first_on_demand": first})),
            &[],
        )
    };
    let cases = [
        (Json::Null, "type, all on demand by first_on_demand."),
        (json!({"type": "fixed", "value": 2}), "type, spot after the first 2."),
        (json!({"type": "fixed", "value": 0}), "type, spot."),
    ];
    for (first, words) in cases {
        let text = spot(first);
        assert!(text.contains(words), "{text}");
    }
}

#[test]
fn a_rule_that_cannot_be_seen_is_not_called_gone() {
    let old = json!({"name": "etl", "definition": {"node_type_id": {"type": "fixed", "value": "i3.xlarge"}}});
    for family in ["job-cluster", "not-in-the-table"] {
        let new = json!({"name": "etl", "policy_family_id": family});
        let project = Project::new(&[("old.json", &old.to_string()), ("new.json", &new.to_string())]);
        let text = project.run(&["policy", "impact", "old.json", "new.json"]).stdout;
        assert!(!text.contains("loosened") && text.contains("were not compared"), "{text}");
    }
}
