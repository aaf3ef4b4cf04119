//! `diff --base`, on real git repositories. At the round prices a node costs $1 a run and $30.42 a month.

use insta::assert_snapshot;
use serde_json::{Value as Json, json};

use crate::support::git::{BUNDLE, POLICY, ROUND_PRICES, daily_job, serverless_job};
use crate::support::{Project, Run, command};

fn project(files: &[(&str, &str)]) -> Project {
    Project::committed(&[files, &[POLICY, ("bricklint.toml", ROUND_PRICES)]].concat())
}

fn diff(project: &Project, args: &[&str]) -> Run {
    project.run(&[&["diff", "--base", "main"], args].concat())
}

fn report(project: &Project, args: &[&str]) -> Json {
    diff(project, &[args, &["--format", "json"]].concat()).json()
}

/// `resource change causes` for each change.
fn changes(project: &Project, args: &[&str]) -> Vec<String> {
    let line = |change: &Json| {
        let causes: Vec<&str> = change["causes"].as_array().unwrap().iter().filter_map(Json::as_str).collect();
        let amount = change["change_per_month"].as_str().unwrap_or("?");
        format!("{} {amount} {}", change["resource"].as_str().unwrap(), causes.join("; "))
    };
    report(project, args)["changes"].as_array().unwrap().iter().map(line).collect()
}

/// `rule line` for each new finding.
fn new_findings(project: &Project, args: &[&str]) -> Vec<String> {
    let line = |finding: &Json| format!("{} {}", finding["rule"].as_str().unwrap(), finding["line"]);
    report(project, args)["findings"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn shows_the_change_its_cause_and_the_new_finding() {
    let project = project(&BUNDLE);
    assert_eq!(
        diff(&project, &[]).transcript(),
        "exit 0\nAgainst main: no change in the monthly cost; no new findings.\n"
    );
    project.replace("databricks.yml", "most: 8", "most: 24");
    let status = project.git(&["status", "--porcelain"]);
    assert_snapshot!(diff(&project, &[]).transcript(), @r#"
    exit 1
    target prod
    Resource  Cause                Before    After    Change
    ────────────────────────────────────────────────────────
    etl       max_workers 8 → 24  $182.50  $425.83  +$243.33

    Total: $182.50 → $425.83, +$243.33 a month (+133%).

    US dollars a month. From the config: prices [prices]; startup 0s; duration 1h. From the specs: cloud
    aws. By default: utilization 50%; region us-east-1; tier premium; availability spot with fallback.

    error[policy-violation]: autoscale.max_workers is 24, but policy "small" allows at most 10
       ┌─ databricks.yml:8:23
       │
     8 │     variables: {most: 24}
       │                       ^^ set here for target prod
       │
       ┌─ resources/etl.yml:15:28
       │
    15 │               max_workers: ${var.most}
       │                            ----------- used by job etl, task load
       │
       ┌─ policies/small.json:2:58
       │
     2 │   "autoscale.max_workers": {"type": "range", "maxValue": 10, "isOptional": true},
       │                                                          -- the limit
       │
       = help: `bricklint check --fix --unsafe-fixes` sets it to 10

    Against main: +$243.33 a month (+133%) in target prod; 1 new error.
    "#);
    assert_snapshot!(diff(&project, &["--format", "markdown"]).stdout, @r#"
    <!-- bricklint diff -->
    ### bricklint

    Against main: +$243.33 a month (+133%) in target prod; 1 new error.

    #### target prod

    | Resource | Cause | Before | After | Change |
    | --- | --- | ---: | ---: | ---: |
    | etl | max_workers 8 → 24 | $182.50 | $425.83 | +$243.33 |

    **Total: $182.50 → $425.83, +$243.33 a month (+133%).**

    <sub>US dollars a month. From the config: prices \[prices\]; startup 0s; duration 1h. From the specs: cloud aws. By default: utilization 50%; region us-east-1; tier premium; availability spot with fallback.</sub>

    #### New findings

    - **error** `policy-violation` at databricks.yml:8:23: autoscale.max_workers is 24, but policy "small" allows at most 10 (target prod)
      - resources/etl.yml:15: used by job etl, task load
      - policies/small.json:2: the limit
      - help: `bricklint check --fix --unsafe-fixes` sets it to 10
    "#);

    let report = report(&project, &[]);
    let (change, total) = (&report["changes"][0], &report["totals"][1]);
    for entry in [change, total] {
        let figures =
            json!([entry["target"], entry["before"]["total"], entry["after"]["total"], entry["change_per_month"]]);
        assert_eq!(figures, json!(["prod", "182.5000", "425.8333", "243.3333"]));
    }
    assert_eq!(project.git(&["status", "--porcelain"]), status);
}

#[test]
fn names_each_sort_of_cause() {
    let cases = [
        ("a.yml", "0 0 2 ", "0 0 2,14 ", r#"91.2500 quartz_cron_expression "0 0 2 * * ?" → "0 0 2,14 * * ?""#),
        ("a.yml", "UTC", "UTC, pause_status: PAUSED", "-91.2500 pause_status unset → PAUSED"),
        ("a.yml", "name: etl", "name: etl\ndescription: Free", ""),
        ("bricklint.toml", "1h", "2h", "91.2500 assumed duration 1h → 2h"),
        ("bricklint.toml", "jobs = 0.5", "jobs = 1.5", "91.2500 prices changed"),
        (
            POLICY.0,
            "\"num_workers\"",
            r#""driver_node_type_id": {"type": "fixed", "value": "nameless"}, "num_workers""#,
            "? driver_node_type_id unset → nameless",
        ),
    ];
    for (file, old, new, expected) in cases {
        let project = project(&[("a.yml", &daily_job("etl", 2))]);
        project.replace(file, old, new);
        assert_eq!(changes(&project, &[]).concat().trim_start_matches("job.etl "), expected);
    }
}

#[test]
fn prices_are_a_cause_only_where_the_resource_pays_them() {
    for (price, causes) in [
        ("dbu.sql-pro = 1", json!(["num_workers 2 → 4"])),
        ("dbu.jobs = 1", json!(["num_workers 2 → 4", "prices changed"])),
    ] {
        let project = Project::committed(&[("a.yml", &daily_job("etl", 2)), ("bricklint.toml", "")]);
        project.write("a.yml", daily_job("etl", 4));
        project.write("bricklint.toml", format!("[prices]\n{price}"));
        assert_eq!(report(&project, &[])["changes"][0]["causes"], causes);
    }
}

#[test]
fn a_shared_cluster_is_counted_once() {
    let cluster = r#"{"cluster_id": "0101-a", "cluster_name": "team", "spark_version": "17.3.x-scala2.13",
"node_type_id": "i3.xlarge", "num_workers": 2, "autotermination_minutes": 60}"#;
    let job = serverless_job("report") + "    existing_cluster_id: 0101-a\n";
    let project = project(&[("cluster.json", cluster), ("job.yml", &job)]);
    project.replace("cluster.json", "\"num_workers\": 2", "\"num_workers\": 5");
    assert_eq!(
        changes(&project, &[]),
        ["cluster.team 182.5000 num_workers 2 → 5", "job.report 182.5000 cluster team: num_workers 2 → 5"]
    );
    assert_eq!(report(&project, &[])["totals"][0]["change_per_month"], "182.5000");
}

#[test]
fn an_old_finding_is_not_new_on_another_line_or_in_another_file() {
    let project = project(&[("a.yml", &daily_job("etl", 40))]);
    project.git(&["mv", "a.yml", "b.yml"]);
    project.replace("b.yml", "name: etl", "# Moved.\nname: etl");
    assert_eq!(diff(&project, &[]).code, 0);
    assert!(changes(&project, &[]).is_empty());
    project.replace("b.yml", "40", "50");
    assert_eq!(new_findings(&project, &[]), ["policy-violation 8"]);
}

#[test]
fn of_findings_that_are_alike_the_added_one_is_new() {
    let task = |key: &str| {
        format!("  - {{task_key: {key}, notebook_task: {{notebook_path: /a}}, existing_cluster_id: 0101-a}}\n")
    };
    let project = project(&[("a.yml", &format!("name: etl\ntasks:\n{}", task("old")))]);
    project.replace("a.yml", "tasks:\n", &format!("tasks:\n{}", task("new")));
    assert_eq!(new_findings(&project, &[]), ["job-on-all-purpose 3"]);
}

#[test]
fn a_tightened_policy_or_budget_brings_findings() {
    let project = project(&[("a.yml", &daily_job("etl", 8))]);
    project.replace(POLICY.0, "10", "4");
    assert_eq!(new_findings(&project, &[POLICY.0]), ["policy-violation 7"]);
    project.write("bricklint.toml", format!("{ROUND_PRICES}[budgets]\nper_month = 5\n"));
    assert_eq!(new_findings(&project, &[]), ["policy-violation 7", "over-budget 13"]);
}

#[test]
fn a_path_may_be_new_or_gone() {
    let project = project(&[("old/a.yml", &daily_job("a", 2))]);
    project.git(&["rm", "-r", "old"]);
    project.write("new/b.yml", daily_job("b", 5));
    assert_eq!(changes(&project, &["old"]), ["job.a -91.2500 removed"]);
    assert_eq!(changes(&project, &["new/b.yml"]), ["job.b 182.5000 added"]);
    assert_eq!(report(&project, &["old", "new"])["totals"][0]["change_per_month"], "91.2500");
    assert_eq!(diff(&project, &["nowhere"]).transcript(), "exit 2\nerror: nowhere does not exist, here or in main\n");
}

#[test]
fn a_new_or_deleted_part_of_a_bundle_leaves_the_rest_unchanged() {
    let project = project(&BUNDLE);
    project.write("resources/more.yml", BUNDLE[1].1.replace("etl:", "more:"));
    assert_eq!(changes(&project, &["resources/more.yml", "-t", "prod"]), ["job.more 182.5000 added"]);
    project.commit();
    project.git(&["rm", "resources/more.yml"]);
    assert_eq!(changes(&project, &["resources/more.yml", "-t", "prod"]), ["job.more -182.5000 removed"]);
}

#[test]
fn a_target_need_be_on_one_side_only() {
    let project = project(&BUNDLE);
    project.replace("databricks.yml", "prod:", "live:");
    assert_eq!(changes(&project, &["-t", "live"]), ["job.etl 182.5000 added"]);
    assert_eq!(changes(&project, &["-t", "prod"]), ["job.etl -182.5000 removed"]);
    assert_eq!(
        diff(&project, &["-t", "liv"]).transcript(),
        "exit 2\nerror: there is no target `liv`; did you mean `live`?\n"
    );
}

#[test]
fn what_git_does_not_hold_is_the_same_on_both_sides() {
    let project =
        project(&[BUNDLE[0], BUNDLE[1], (".gitignore", ".databricks/\n"), ("forced.yml", &daily_job("forced", 2))]);
    project.write(".gitignore", ".databricks/\nforced.yml\n");
    project.write(".databricks/bundle/prod/variable-overrides.json", r#"{"most": 24}"#);
    project.write("untracked.json", r#"{"node_type_id": {"type": "fixed", "value": "m5d.large"}}"#);
    assert!(project.findings(&[]).iter().any(|finding| finding.contains("is 24")));
    assert!(changes(&project, &[]).is_empty());
    assert!(new_findings(&project, &["--policy", "untracked.json"]).is_empty());
}

#[cfg(unix)]
#[test]
fn links_are_followed_within_the_revision() {
    let project = project(&[BUNDLE[0], ("kept/etl.yml", BUNDLE[1].1)]);
    std::os::unix::fs::symlink("kept", project.path().join("resources")).unwrap();
    std::os::unix::fs::symlink("circle", project.path().join("circle")).unwrap();
    project.commit();
    project.replace("kept/etl.yml", "min_workers: 2", "min_workers: 4");
    assert_eq!(changes(&project, &["-t", "prod"]), ["job.etl 30.4167 min_workers 2 → 4"]);
}

#[test]
fn works_from_a_folder_inside_the_repository() {
    let project = project(&[("jobs é/a.yml", &daily_job("a", 2)), ("b.yml", &daily_job("b", 2))]);
    project.replace("jobs é/a.yml", "workers: 2", "workers: 5");
    project.replace("b.yml", "workers: 2", "workers: 5");
    let report = Run::of(command(&project.path().join("jobs é")).args(["diff", "--base=HEAD", "--format=json"])).json();
    assert_eq!(report["totals"][0]["change_per_month"], "91.2500");
}

#[test]
fn a_change_that_mends_the_base_is_not_held_against_it() {
    let project = project(&[("a.yml", &(daily_job("etl", 2) + "  - [\n"))]);
    project.write("bricklint.toml", "exclud = []\n");
    project.commit();
    project.write("bricklint.toml", ROUND_PRICES);
    project.write("a.yml", daily_job("etl", 2));
    assert_eq!(changes(&project, &[]), ["job.etl ? it could not be read before"]);
    let run = diff(&project, &["--max-increase", "0"]);
    assert!(
        run.code == 0 && run.stdout.contains("unchecked-budget") && run.stderr.contains("exclud"),
        "{}",
        run.transcript()
    );
}

#[test]
fn a_rise_is_limited_by_amount_or_percentage() {
    let project = project(&[("a.yml", &daily_job("etl", 3))]);
    project.replace("a.yml", "workers: 3", "workers: 4");
    for (limit, code) in [("30.42", 0), ("30.41", 1), ("25%", 0), ("24.9%", 1), ("lots", 2), ("1e40%", 2)] {
        assert_eq!(diff(&project, &["--max-increase", limit]).code, code, "{limit}");
    }
    project.replace("a.yml", "workers: 4", "workers: 1");
    assert_eq!(diff(&project, &["--max-increase", "0", "--strict"]).code, 0);
}

#[test]
fn a_rise_from_nothing_exceeds_any_percentage() {
    let project = project(&[]);
    project.write("a.yml", daily_job("etl", 2));
    assert_eq!(new_findings(&project, &["--max-increase", "1000%"]), ["over-budget 1"]);
}

#[test]
fn an_unpriced_change_never_passes_in_silence() {
    let project = project(&[("a.yml", &serverless_job("light")), ("b.yml", &serverless_job("moved"))]);
    assert!(new_findings(&project, &["--max-increase", "0"]).is_empty());
    project.replace("a.yml", "0 0 2 ", "0 0 * ");
    // What gains a price has not risen by that price.
    project.write("b.yml", daily_job("moved", 2));
    let report = report(&project, &["--max-increase", "0"]);
    assert_eq!(
        (&report["totals"][0]["change_per_month"], &report["totals"][0]["complete"]),
        (&Json::Null, &json!(false))
    );
    assert_eq!(new_findings(&project, &["--max-increase", "0"]), ["unchecked-budget 1"]);
    assert_eq!(diff(&project, &["--max-increase", "0"]).code, 0);
    assert_eq!(diff(&project, &["--strict"]).code, 1);
}

#[test]
fn names_stay_text_in_a_comment() {
    let project = project(&[]);
    project.write("a.yml", daily_job("'a | <img src=x> [b](c)'", 2));
    let comment = diff(&project, &["--format", "markdown"]).stdout;
    assert!(comment.contains(r"| a \| \<img src=x\> \[b\](c) | added |"), "{comment}");
}

#[test]
fn a_base_that_is_not_there_says_what_to_do() {
    let project = project(&BUNDLE);
    project.replace("databricks.yml", "most: 8", "most: 9");
    project.commit();
    project.git(&["branch", "release", "HEAD~"]);
    project.git(&["config", "uploadpack.allowFilter", "true"]);
    let origin = format!("file://{}", project.path().display());
    let [full, shallow, partial] = ["--no-tags", "--depth=1", "--filter=blob:none"].map(|how| {
        let clone = Project::new(&[]);
        clone.git(&["clone", how, &origin, "."]);
        clone
    });
    let cases = [
        (&full, "mian", "git fetch"),
        (&full, "release", "Did you mean origin/release?"),
        (&full, "HEAD~..HEAD", "not a range"),
        (&full, "--all", "no revision `--all`"),
        (&shallow, "HEAD~", "git fetch --unshallow"),
        (&partial, "HEAD~", "this clone lacks databricks.yml"),
        (&Project::new(&BUNDLE), "main", "needs git, and a git repository"),
    ];
    for (clone, base, words) in cases {
        let run = clone.run(&["diff", &format!("--base={base}")]);
        assert!(run.code == 2 && run.stdout.is_empty() && run.stderr.contains(words), "{base}: {}", run.transcript());
    }
    assert_eq!(shallow.run(&["diff", "--base=HEAD"]).code, 0);
}

#[test]
fn a_change_elsewhere_is_named_on_the_rows_that_it_moves() {
    let cluster = r#"{"cluster_id": "0101-a", "cluster_name": "team", "spark_version": "17.3.x-scala2.13",
"node_type_id": "i3.xlarge", "num_workers": 2, "autotermination_minutes": 60}"#;
    let on_team = |name| serverless_job(name) + "    existing_cluster_id: 0101-a\n";
    let project = project(&[("cluster.json", cluster), ("a.yml", &on_team("a")), ("b.yml", &on_team("b"))]);
    let causes_of_a = || {
        let rows = report(&project, &[])["changes"].as_array().unwrap().clone();
        rows.into_iter().find(|row| row["resource"] == "job.a").unwrap()["causes"].clone()
    };
    project.write("bricklint.toml", format!("{ROUND_PRICES}\n[usage.jobs.b]\nruns_per_month = 100"));
    assert_eq!(causes_of_a(), json!(["job b: assumed runs_per_month unset → 100"]));
    project.write("bricklint.toml", ROUND_PRICES);
    project.git(&["rm", "-q", "b.yml"]);
    assert_eq!(causes_of_a(), json!(["job b removed"]));
}

/// A pipe can be read only once.
#[cfg(unix)]
#[test]
fn both_revisions_share_one_reading_of_the_history() {
    let project = project(&[("etl.yml", &daily_job("etl", 1))]);
    project.write("etl.yml", daily_job("etl", 2));
    let runs =
        "job_id,job_name,run_id,period_start_time,period_end_time\n7,etl,1,2026-11-01T02:00:00Z,2026-11-01T05:00:00Z\n";
    let report =
        project.run_with_input(&["diff", "--base", "main", "--history", "/dev/stdin", "--format", "json"], runs).json();
    assert_eq!(
        ["per_run_before", "per_run_after"].map(|side| &report["changes"][0][side]["total"]),
        ["6.0000", "9.0000"]
    );
}
