//! `bricklint sync`, against `databricks.sh`. What other commands make of a snapshot is in `snapshot.rs`.

use std::fs;

use serde_json::{Value as Json, json};

use super::setup::{FOLDER, HOST, Setup, cluster, job, policy, run};
use crate::support::{Run, repository};

#[test]
fn writes_a_snapshot_through_the_cli() {
    let setup = Setup::new();
    insta::assert_snapshot!(setup.synced(&["--profile", "my prod"]), @r"
    Wrote .bricklint/dbc-1 from https://dbc-1.cloud.databricks.com.
      policies   1
      families   0
      clusters   1
      pools      0
      warehouses 0
      pipelines  0
    Review it and commit it: other commands now resolve ids from it.
    `bricklint check .bricklint/dbc-1` audits the workspace itself, and `bricklint cost .bricklint/dbc-1` prices it.
    ");
    insta::assert_snapshot!(setup.workspace.read("calls"), @r"
    --version
    auth describe --output=json --profile=my prod
    cluster-policies list --output=json --profile=my prod
    policy-families list --output=json --profile=my prod
    clusters list --cluster-sources=UI,API --output=json --profile=my prod
    instance-pools list --output=json --profile=my prod
    warehouses list --output=json --profile=my prod
    pipelines list-pipelines --output=json --profile=my prod
    ");
    let parts = ["policies", "families", "clusters", "pools", "warehouses", "pipelines"];
    assert_eq!(
        setup.part("snapshot"),
        json!({"format": "bricklint-snapshot", "version": 2, "host": HOST, "parts": parts})
    );
    let rules = json!({"num_workers": {"maxValue": 4, "type": "range"}});
    assert_eq!(setup.part("policies"), json!([{"policy_id": "P1", "name": "small", "definition": rules}]));
}

#[test]
fn the_stand_in_refuses_a_flag_that_the_cli_lacks() {
    let setup = Setup::new();
    let mut stand_in = std::process::Command::new(repository("tests/cli/sync/databricks.sh"));
    let run =
        Run::of(stand_in.args(["instance-pools", "list", "--page-size=5"]).env("WORKSPACE", setup.workspace.path()));
    assert_eq!(run.transcript(), "exit 1\nError: unknown flag: --page-size\n");
}

#[test]
fn what_changes_by_itself_changes_no_byte() {
    let setup = Setup::new();
    let moment = |n: u64| {
        let status = json!({"state": n.to_string(), "num_workers": n, "start_time": n, "a_new_status": n, "executors": [{"node_id": n}]});
        let mut clusters = vec![cluster("C1", status), cluster("C2", json!({}))];
        let mut runs = vec![run(9), run(10)];
        clusters.rotate_left(n as usize % 2);
        runs.rotate_left(n as usize % 2);
        clusters.push(cluster(&format!("J{n}"), json!({"cluster_source": if n == 1 { "JOB" } else { "PIPELINE" }})));
        // As when an item moves from one page to the next.
        clusters.extend(vec![cluster("C2", json!({})); n as usize]);
        setup.answers("clusters-list", clusters.into());
        setup.answers("jobs-list-runs", runs.into());
        setup.answers(
            "instance-pools-list",
            json!([{"instance_pool_id": "L1", "instance_pool_name": "warm", "stats": {"idle_count": n}}]),
        );
        let channel = json!({"name": "CHANNEL_NAME_CURRENT", "dbsql_version": n.to_string()});
        setup.answers("warehouses-list", json!([{"id": "W1", "name": "bi", "num_clusters": n, "channel": channel}]));
        let mut job = job(7, (0..2).map(|task| (task + n as usize) % 2));
        job["trigger_state"] = json!({"table": {"last_seen": n}});
        setup.answers("jobs-list", json!([job]));
    };
    moment(1);
    setup.synced(&["--jobs", "--runs"]);
    let first = setup.files();
    moment(2);
    assert!(setup.synced(&[]).starts_with(".bricklint/dbc-1 is up to date"));
    assert_eq!(setup.files(), first);
    let ids = |part: &str, id: &str| {
        setup.part(part).as_array().unwrap().iter().map(|item| item[id].clone()).collect::<Json>()
    };
    assert_eq!((ids("clusters", "cluster_id"), ids("runs", "run_id")), (json!(["C1", "C2"]), json!([9, 10])));
}

#[test]
fn says_what_changed_and_keeps_other_files() {
    let setup = Setup::new();
    setup.synced(&["--jobs"]);
    setup.project.write(&format!("{FOLDER}/README.md"), "ours");
    setup.answers("cluster-policies-list", json!([policy("P1", json!({}))]));
    setup.answers("clusters-list", json!([cluster("C2", json!({}))]));
    let said = setup.synced(&["--skip", "jobs"]);
    assert!(said.contains("policies   1  (1 changed)") && said.contains("clusters   1  (1 new, 1 gone)"), "{said}");
    let files = setup.files();
    assert_eq!((files.len(), &*files[&format!("{FOLDER}/README.md")]), (8, "ours"));
    assert!(!files.contains_key(&format!("{FOLDER}/jobs.json")));
}

#[test]
fn no_secret_is_written_and_none_gives_a_verdict() {
    let setup = Setup::new();
    let fixed = |value: &str| json!({"type": "fixed", "value": value});
    let rules = json!({
        "spark_conf.db.password": fixed("opensesame1"),
        "spark_env_vars.API_TOKEN": {"type": "regex", "pattern": "opensesame.*"},
        "spark_env_vars.STAGE": fixed("prod"),
    });
    setup.answers("cluster-policies-list", json!([policy("P1", rules)]));
    let secrets = json!({
        "policy_id": "P1",
        "spark_conf": {"db.password": "opensesame1"},
        "spark_env_vars": {"API_TOKEN": "opensesame2", "CONN": "opensesame3", "STAGE": "test", "REF": "{{secrets/a/b}}"},
        "docker_image": {"url": "img", "basic_auth": {"username": "u", "password": "opensesame4"}},
    });
    setup.answers("clusters-list", json!([cluster("C1", secrets)]));
    let mut job = job(7, 0..1);
    job["settings"]["parameters"] = json!([{"name": "login", "default": "opensesame5"}]);
    job["settings"]["git_source"] =
        json!({"git_url": "https://ann:opensesame6@example.com/r", "git_provider": "gitHub", "git_branch": "main"});
    job["settings"]["tasks"][0]["notebook_task"]["base_parameters"] = json!({"p": "opensesame7"});
    setup.answers("jobs-list", json!([job]));
    let tags = json!({"custom_tags": [{"key": "password", "value": "opensesame8"}]});
    setup.answers("warehouses-list", json!([{"id": "W1", "name": "bi", "cluster_size": "Small", "tags": tags}]));
    setup.synced(&["--jobs"]);

    assert!(!format!("{:?}", setup.files()).contains("opensesame"), "{:#?}", setup.files());
    let variables = json!({"API_TOKEN": "<secret>", "CONN": "<withheld>", "REF": "{{secrets/a/b}}", "STAGE": "test"});
    assert_eq!(setup.part("clusters")[0]["spark_env_vars"], variables);
    let report = setup.project.json(&["check", ".bricklint", "--as-of", "2027-01-01"]);
    let attributes = |rule: &str| {
        let found = report["findings"].as_array().unwrap().iter().filter(|finding| finding["rule"] == rule);
        found.map(|finding| finding["attribute"].as_str().unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(
        (attributes("policy-violation"), &report["summary"]["errors"]),
        (vec!["spark_env_vars.STAGE"], &json!(1))
    );
    assert_eq!(attributes("unchecked-value"), ["spark_conf.db.password", "spark_env_vars.API_TOKEN"]);
    assert_eq!(attributes("plaintext-secret").len(), 3);
}

#[test]
fn fetches_the_rest_of_a_job_with_over_100_tasks() {
    let setup = Setup::new();
    let mut listed = job(7, 0..100);
    listed["has_more"] = true.into();
    setup.answers("jobs-list", json!([listed]));
    setup.answers("jobs-get-7", job(7, 0..130));
    let mut cut_run = run(1);
    (cut_run["has_more"], cut_run["tasks"]) = (true.into(), json!([]));
    setup.answers("jobs-list-runs", json!([cut_run]));
    setup.answers("jobs-get-run-1", run(1));
    setup.synced(&["--jobs", "--runs"]);
    assert_eq!(setup.part("jobs")[0]["settings"]["tasks"].as_array().unwrap().len(), 130);
    assert_eq!(setup.part("runs")[0]["tasks"][0]["task_key"], "t000");

    listed["next_page_token"] = "more".into();
    setup.answers("jobs-get-7", listed);
    assert!(setup.refused(&[]).contains("gives only part of job 7"));
}

#[test]
fn runs_are_of_whole_days_and_price_the_jobs() {
    let setup = Setup::new();
    setup.answers("jobs-list", json!([job(7, 0..1)]));
    setup.answers("jobs-list-runs", json!([run(1), run(2), run(3)]));
    setup.synced(&["--jobs", "--runs", "7"]);
    let calls = setup.workspace.read("calls");
    let time = |flag: &str| calls.split_once(flag).unwrap().1.split(' ').next().unwrap().parse::<i64>().unwrap();
    let (from, to) = (time("--start-time-from="), time("--start-time-to="));
    assert_eq!((from % 86_400_000, to + 1 - from), (0, 7 * 86_400_000));

    let cost = ["cost", ".bricklint", "--as-of", "2027-01-01"];
    let raw = setup.workspace.path().join("jobs-list-runs.json");
    let by_flag = setup.project.json(&[&cost[..], &["--history", raw.to_str().unwrap()]].concat());
    assert_eq!(by_flag["history"]["matched"].as_array().unwrap().len(), 1);
    assert_eq!(setup.project.json(&cost), by_flag);
}

#[test]
fn a_failure_leaves_the_old_snapshot_and_repeats_no_token() {
    let setup = Setup::new();
    setup.synced(&[]);
    setup.answers("cluster-policies-list", json!([]));
    let token = format!("dapi{}", "0a".repeat(16));
    setup.runs(
        "warehouses-list",
        &format!("printf '[\\n  {{\"id\": \"W1\"}},'; echo 'Error: {token} is not authorized' >&2; exit 1"),
    );
    insta::assert_snapshot!(setup.refused(&[]), @r"
    error: `databricks warehouses list` failed: (secret) is not authorized
    Nothing was written. If you lack permission to list warehouses, pass `--skip warehouses`.
    ");
    for script in [&*format!("echo '\"{token}\"'"), "echo '[{}]'", "echo '[] []'", "true", "kill -9 $$"] {
        setup.runs("warehouses-list", script);
        assert!(!setup.refused(&[]).contains(&token));
    }
    assert!(!setup.synced(&["--skip", "warehouses"]).contains("warehouses"));
}

#[test]
fn a_killed_sync_leaves_the_old_snapshot() {
    let setup = Setup::new();
    setup.synced(&[]);
    let (files, audit) = (setup.files(), setup.project.findings(&[".bricklint"]));
    setup.answers("clusters-list", json!([]));
    setup.runs("warehouses-list", "kill -9 $PPID");
    assert_eq!((setup.sync(&[]).code, setup.files()), (-1, files.clone()));

    // As if it were killed between moving the old folder out and the new one in.
    fs::rename(setup.project.path().join(FOLDER), setup.project.path().join(".bricklint/.dbc-1.old")).unwrap();
    assert_eq!(setup.project.findings(&[".bricklint"]).len(), audit.len());
    assert_eq!(setup.project.json(&["check", ".bricklint"])["summary"]["resources"], 2);
    setup.answers("clusters-list", json!([cluster("C1", json!({}))]));
    setup.runs("warehouses-list", "echo []");
    setup.synced(&[]);
    assert_eq!(setup.files(), files);
}

#[test]
fn a_warning_is_passed_on_once() {
    let setup = Setup::new();
    for call in ["warehouses-list", "instance-pools-list"] {
        setup.runs(call, "echo 'Warn: retrying with Bearer opensesame' >&2; echo []");
    }
    assert!(setup.synced(&[]).starts_with("warning: databricks: Warn: retrying with Bearer (secret)\nWrote"));
}

#[test]
fn overwrites_only_its_own_snapshot() {
    let setup = Setup::new();
    setup.project.write(".bricklint/mine/policies.json", "[]");
    assert!(setup.refused(&["--name", "mine"]).contains(".bricklint/mine exists, and is not a snapshot"));
    std::os::unix::fs::symlink("mine", setup.project.path().join(".bricklint/link")).unwrap();
    assert!(setup.refused(&["--name", "link"]).contains("behind a link"));
    assert!(setup.refused(&["--name", "../up"]).contains("expected a name"));
    setup.synced(&["--name", "prod"]);
    assert!(setup.synced(&[]).starts_with(".bricklint/prod is up to date"));
    assert!(setup.refused(&["--name", "live"]).contains(".bricklint/prod already holds this workspace"));

    let manifest = setup.project.read(".bricklint/prod/snapshot.json");
    setup.project.write(".bricklint/prod/snapshot.json", manifest.replace("\"version\": 2", "\"version\": 3"));
    assert!(setup.refused(&[]).contains("has snapshot version 3, and this bricklint reads version 2"));
    setup.project.write(".bricklint/prod/snapshot.json", format!("<<<<<<< HEAD\n{manifest}"));
    assert!(setup.synced(&[]).starts_with("Wrote .bricklint/prod"));
    assert_eq!(setup.project.read(".bricklint/prod/snapshot.json"), manifest);

    setup.is_at("https://dbc-2.cloud.databricks.com/?o=2");
    assert!(setup.refused(&["--name", "prod"]).contains("holds another workspace, at https://dbc-1."));
    assert!(setup.synced(&[]).starts_with("Wrote .bricklint/dbc-2 from https://dbc-2.cloud.databricks.com."));
}

#[test]
fn says_what_is_wrong_with_the_cli() {
    let setup = Setup::new();
    assert!(setup.refused(&["--cli", "./none"]).contains("sync needs the Databricks CLI, and `./none` was not found"));
    for (version, fault) in [
        ("Version 0.18.0", "is the legacy Python CLI"),
        ("Databricks CLI v0.226.1", "is release 0.226.1, and sync needs the Databricks CLI 0.227.0 or later"),
        ("something else", "does not answer --version"),
    ] {
        setup.workspace.write("version", version);
        assert!(setup.refused(&[]).contains(fault), "{version}");
    }
    setup.workspace.write("version", "Databricks CLI v0.227.0\n");
    let script = r#"if [ "$1" = json ]; then echo '{"status": "error", "error": {}, "details": {}}'
        else printf 'Unable to authenticate: no profile x\n-----\nCurrent configuration:\n'; fi"#;
    setup.runs("auth-describe", script);
    insta::assert_snapshot!(setup.refused(&[]), @r"
    error: the Databricks CLI has no workspace to call
    Unable to authenticate: no profile x
    Pass --profile, or log in with `databricks auth login`.
    ");
}
