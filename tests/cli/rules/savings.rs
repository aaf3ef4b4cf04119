//! The rules that save money: their amounts, and the near misses on which they stay silent.

use crate::support::Project;

const PRICES: &str = "\
[prices]
dbu = {jobs = 0.15, all-purpose = 0.55}
node_types.'i3.xlarge' = {dbu_per_hour = 1, on_demand = 0.30, spot = 0.12}
[usage]
duration = '1h'
";
const SHAPE: &str = "spark_version: 17.3.x-scala2.13, node_type_id: i3.xlarge, num_workers: 3, aws_attributes: {availability: ON_DEMAND}";
const DAILY: &str = "timeout_seconds: 7200, schedule: {quartz_cron_expression: '0 0 2 * * ?', timezone_id: UTC}";
const NOTEBOOK: &str = "notebook_task: {notebook_path: /n}";

fn project(specs: &[String]) -> Project {
    let project = Project::new(&[("bricklint.toml", PRICES)]);
    specs.iter().enumerate().for_each(|(index, spec)| project.write(&format!("{index}.yml"), format!("{{{spec}}}")));
    project
}

/// Each finding's rule, with its notes.
fn amounts(specs: &[String]) -> String {
    let report = project(specs).json(&["check", "--as-of", "2027-01-01"]);
    let line = |finding: &serde_json::Value| format!("{} {}\n", finding["rule"].as_str().unwrap(), finding["notes"]);
    report["findings"].as_array().unwrap().iter().map(line).collect()
}

fn job(settings: &str, task: &str) -> String {
    format!("name: j, {settings}, tasks: [{{task_key: t, {NOTEBOOK}, {task}}}]")
}

#[test]
fn a_job_on_all_purpose_is_priced_both_ways() {
    let on_team = job(DAILY, "existing_cluster_id: T");
    let team = |minutes: u32| format!("cluster_id: T, cluster_name: team, {SHAPE}, autotermination_minutes: {minutes}");
    insta::assert_snapshot!(amounts(&[on_team.clone(), team(60)]), @r#"job-on-all-purpose ["about $209.88 a month; $57.79 on a job cluster (30.4 runs a month, assuming 1h a task)","moving it saves $152.08 a month, assuming that nothing else uses cluster \"team\""]"#);
    insta::assert_snapshot!(amounts(&[on_team.clone(), team(0)]), @r#"
    job-on-all-purpose ["about $2,482 a month; $57.79 on a job cluster (30.4 runs a month, assuming 1h a task)","moving it adds $57.79 a month to the whole bill"]
    no-autotermination ["staying up costs about $2,482 a month","stopping when idle saves $2,272 a month, assuming that nothing else uses cluster \"team\""]
    "#);
    insta::assert_snapshot!(amounts(&[on_team]), @r#"job-on-all-purpose ["a DBU costs 3.7 times as much there as on a job cluster"]"#);
}

#[test]
fn waste_comes_with_its_amount() {
    let second = format!("{{task_key: u, depends_on: [{{task_key: t}}], {NOTEBOOK}, new_cluster: {{{SHAPE}}}}}]");
    let chain = format!("{}, {second}", job(DAILY, &format!("new_cluster: {{{SHAPE}}}")).trim_end_matches(']'));
    let pool = "instance_pool_name: p, node_type_id: i3.xlarge, min_idle_instances: 2, aws_attributes: {availability: ON_DEMAND}";
    let stream = job("continuous: {}", &format!("new_cluster: {{{SHAPE}}}"));
    insta::assert_snapshot!(amounts(&[chain, pool.to_owned(), stream]), @r#"
    cluster-per-task ["sharing one saves $3.04 a month, assuming that tasks that share a cluster do not slow each other (30.4 runs a month, assuming 1h a task)"]
    idle-pool ["idling in this pool costs about $438.00 a month"]
    always-on ["it costs about $1,314 a month"]
    "#);
}

#[test]
fn near_misses_are_silent() {
    let own = |extra: &str| format!("new_cluster: {{spark_version: 17.3.x-scala2.13, {extra}}}");
    let plain = own("node_type_id: i3.xlarge, num_workers: 2");
    let cron = |expression: &str, status: &str| {
        format!("schedule: {{quartz_cron_expression: '{expression}', timezone_id: UTC, pause_status: {status}}}")
    };
    let side_by_side = format!("{}, {{task_key: u, {NOTEBOOK}, {plain}}}]", job(DAILY, &plain).trim_end_matches(']'));
    let single_node = "node_type_id: i3.xlarge, num_workers: 0, custom_tags: {ResourceClass: SingleNode}, \
        spark_conf: {spark.databricks.cluster.profile: singleNode, spark.master: 'local[*]'}";
    let specs = [
        job(&cron("0 0 2 * * ?", "PAUSED"), &plain),
        job(&cron("0 0 2 * * ?", "UNPAUSED"), &format!("timeout_seconds: 60, {plain}")),
        job(&cron("0 0/1 2 * * ?", "PAUSED"), &plain),
        job(DAILY, &format!("max_retries: -1, {plain}")),
        job(DAILY, &own("node_type_id: i3.xlarge, num_workers: 2, aws_attributes: {availability: SPOT_WITH_FALLBACK}")),
        job(DAILY, &own("node_type_id: g5.xlarge, num_workers: 1, kind: CLASSIC_PREVIEW, use_ml_runtime: true")),
        job(DAILY, &own("node_type_id: zz9.xlarge, num_workers: 1, spark_env_vars: {TOKEN: '{{secrets/a/b}}'}")),
        job(DAILY, &own(single_node)),
        job(DAILY, &format!("libraries: [{{whl: 'dbfs:/mnt/a.whl'}}, {{jar: 'dbfs:/Volumes/a/b/c.jar'}}], {plain}")),
        job(&format!("{DAILY}, performance_target: PERFORMANCE_OPTIMIZED"), "max_retries: 2"),
        side_by_side,
    ];
    let project = project(&specs);
    assert_eq!(project.json(&["check"])["summary"]["resources"], specs.len());
    assert_eq!(project.findings(&[]), [""; 0]);
}

#[test]
fn one_cause_gives_one_finding() {
    let unattended = "schedule: {quartz_cron_expression: '0 0 2 * * ?', timezone_id: UTC}";
    let runaway = DAILY.replace("0 0 2", "0 * 2");
    let cluster = format!("new_cluster: {{{SHAPE}}}");
    for (spec, rule) in [
        (job(unattended, &format!("max_retries: -1, {cluster}")), "unbounded-retries"),
        (job(&runaway, &cluster), "runaway-schedule"),
    ] {
        let found = amounts(&[spec]);
        assert!(found.starts_with(rule) && found.lines().count() == 1, "{found}");
    }
    let team = format!("cluster_id: T, cluster_name: team, {SHAPE}, autotermination_minutes: 30");
    for compute in [cluster.as_str(), "existing_cluster_id: T"] {
        let found = amounts(&[job(DAILY, &format!("libraries: [{{egg: /Volumes/a/b.egg}}], {compute}")), team.clone()]);
        let rules = found.lines().filter(|line| !line.starts_with("job-on-all-purpose"));
        assert_eq!(Vec::from_iter(rules), ["dbfs-artifact []"]);
    }
    let never = format!("cluster_name: a, policy_id: P, {SHAPE}, autotermination_minutes: 0");
    let policy = "policy_id: P, name: p, definition: {autotermination_minutes: {type: range, minValue: 10}}";
    assert_eq!(amounts(&[never, policy.to_owned()]), "policy-violation []\n");
}
