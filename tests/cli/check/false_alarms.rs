//! Ways of working that are common in public repositories, and must give neither a false alarm nor silence.

use serde_json::{Value as Json, json};

use crate::support::Project;
use crate::support::python::{cost, dag};

const NOTHING: [&str; 0] = [];

fn bundle_with_cluster(cluster: &str, rest: &str) -> Project {
    let bundle = format!(
        "bundle: {{name: b}}
resources:
  jobs:
    etl:
      job_clusters: [{{job_cluster_key: main, new_cluster: {{{cluster}}}}}]
      tasks:
        - task_key: load
          job_cluster_key: main
          python_wheel_task: {{package_name: etl, entry_point: __main__, parameters: ['<b>']}}
{rest}"
    );
    Project::new(&[("databricks.yml", &bundle)])
}

#[test]
fn a_placeholder_in_a_bundle_is_unknown_and_has_no_price() {
    for workers in ["{{WORKERS}}", "#{workers}#", "__WORKERS__", "$(workers)", "${var.n}"] {
        let cluster = format!("spark_version: '<the runtime>', node_type_id: i3.xlarge, num_workers: '{workers}'");
        let project = bundle_with_cluster(&cluster, "variables: {n: {default: '{{N}}'}}");
        assert_eq!(project.findings(&[]), NOTHING, "{workers}");
        assert_eq!(cost(&project)["estimates"][0].get("per_run"), Some(&Json::Null), "{workers}");
        let task = &project.json(&["resolve"])["resources"][0]["spec"]["tasks"][0]["python_wheel_task"];
        assert_eq!((&task["entry_point"], &task["parameters"]), (&json!("__main__"), &json!(["<b>"])));
    }
}

#[test]
fn a_word_in_a_bundle_is_still_no_number() {
    let project = bundle_with_cluster("spark_version: 17.3.x-scala2.13, node_type_id: i3.xlarge, num_workers: two", "");
    assert!(project.findings(&[]).iter().any(|finding| finding.contains("takes a whole number, not \"two\"")));
}

#[test]
fn a_missing_include_that_git_ignores_is_yet_to_be_generated() {
    let findings = |ignores: &[(&str, &str)]| {
        let bundle = ("etl/databricks.yml", "bundle: {name: b}\ninclude: [built/jobs.yml]");
        Project::new(&[&[bundle], ignores].concat()).findings(&[]).join("\n")
    };
    let (note, error) = ("note not-analysed etl/databricks.yml:2", "error invalid-bundle etl/databricks.yml:2");
    assert!(findings(&[(".gitignore", "built/")]).starts_with(note));
    assert!(findings(&[("etl/.gitignore", "/built/*.yml")]).starts_with(note));
    assert!(findings(&[(".gitignore", "/built/")]).starts_with(error));
    assert!(findings(&[(".gitignore", "*s.yml"), ("etl/.gitignore", "!jobs.yml\n!databricks.yml")]).starts_with(error));
}

#[test]
fn resources_written_without_their_type_do_not_clash() {
    let bundle = "bundle: {name: b}
resources:
  first: {name: a, tasks: []}
  second: {name: b, tasks: []}
  some_future_type: {third: {name: c}}
";
    let ignored = |(line, key)| {
        format!("warning unknown-field databricks.yml:{line} `{key}` is not a type of resource, so the CLI ignores it")
    };
    assert_eq!(Project::new(&[("databricks.yml", bundle)]).findings(&[]), [(3, "first"), (4, "second")].map(ignored));
}

#[test]
fn a_job_may_keep_its_clusters_under_another_tools_key() {
    let findings = |key: &str| {
        let task = json!({"task_key": "load", "job_cluster_key": "main", "notebook_task": {"notebook_path": "/n"}});
        let job = json!({"name": "etl", key: [{"name": "main", "node_type_id": "i3.xlarge"}], "tasks": [task]});
        Project::new(&[("job.json", &job.to_string())]).findings(&[])
    };
    assert_eq!(findings("machines"), ["warning unknown-field job.json:1 unknown field `machines`"]);
    assert!(findings("job_cluster").iter().any(|finding| finding.starts_with("error invalid-spec")));
}

#[test]
fn a_workflow_group_takes_an_empty_list_for_no_parameters() {
    let project = dag("with DAG('d', schedule=None):
    with DatabricksWorkflowTaskGroup(group_id='g', notebook_params=[]):
        DatabricksNotebookOperator(task_id='t', notebook_path='/n', source='WORKSPACE')");
    assert_eq!(project.findings(&[]), NOTHING);
}

#[test]
fn jobs_in_another_tools_file_are_noted_and_not_judged() {
    let task = json!({"new_cluster": {"spark_version": "17.3.x-scala2.13", "instance_pool_name": "warm"}, "notebook_task": {}});
    let record = json!({"run_id": 1, "tasks": [{"task_key": "load", "notebook_task": {}}]});
    let described = json!({"task_key": {"type": "string"}, "notebook_task": {"type": "object"}});
    let project = Project::new(&[
        ("deployment.json", &json!({"stages": {"live": {"flows": [task]}}}).to_string()),
        ("runs.json", &json!({"runs": [record]}).to_string()),
        ("schema.json", &json!({"definitions": {"task": {"properties": described}}}).to_string()),
    ]);
    assert_eq!(
        project.findings(&[]),
        [
            "note not-analysed deployment.json:1 this file holds jobs in a format that bricklint does not read, so they were not checked"
        ]
    );
}

#[test]
fn a_module_whose_defaults_make_nothing_says_so() {
    let module = r#"variable "teams" { default = [] }
resource "databricks_sql_endpoint" "team" {
  for_each       = toset(var.teams)
  name           = each.key
  cluster_size   = "Small"
  auto_stop_mins = 10
}
"#;
    let project = Project::new(&[("main.tf", module)]);
    assert_eq!(
        project.findings(&[]),
        [
            "note not-analysed main.tf:2 with these variables the module makes no Databricks compute, so none was checked"
        ]
    );
    project.write("live.tfvars", "teams = [\"bi\"]");
    assert_eq!(project.findings(&[]), NOTHING);
}

#[test]
fn a_wrapper_of_the_sdk_may_have_keywords_of_its_own() {
    let findings = |client: &str, keyword: &str| {
        let script = format!(
            "from databricks.sdk import WorkspaceClient
from platform_tools import Platform
{client}().clusters.create(cluster_name='a', spark_version='17.3.x-scala2.13', autotermination_minutes=20, {keyword})
"
        );
        Project::new(&[("make.py", &script)]).findings(&[]).join("\n")
    };
    let wrapped = findings("Platform", "t_shirt='small'");
    assert!(!wrapped.is_empty() && wrapped.lines().all(|finding| finding.starts_with("note")), "{wrapped}");
    assert!(findings("WorkspaceClient", "t_shirt='small'").contains("unknown field `t_shirt`"));
    assert!(findings("Platform", "num_worker=2").contains("unknown field `num_worker`"));
}

#[test]
fn airflow_can_supply_the_timeout() {
    let lacks_timeout = |of_dag: &str, of_task: &str| {
        let project = dag(&format!("with DAG('d', schedule='@daily', {of_dag}):\n    run('a', {of_task})"));
        project.findings(&[]).iter().any(|finding| finding.contains("no-timeout"))
    };
    assert!(lacks_timeout("", ""));
    assert!(lacks_timeout("", "execution_timeout=None"));
    assert!(!lacks_timeout("", "execution_timeout=timedelta(hours=1)"));
    assert!(!lacks_timeout("default_args={'execution_timeout': timedelta(hours=1)}", ""));
}

#[test]
fn a_field_that_the_api_and_a_policy_both_miss_is_one_finding() {
    let whole = json!({"spark_version": "17.3.x-scala2.13", "node_type_id": "i3.xlarge", "num_workers": 2});
    let findings = |left_out: &str, required: &str, config: &str| {
        let mut cluster = whole.clone();
        cluster.as_object_mut().unwrap().remove(left_out);
        let job = json!({"name": "etl", "new_cluster": cluster, "notebook_task": {"notebook_path": "/n"}});
        let policy = json!({required: {"type": "unlimited"}}).to_string();
        let project = Project::new(&[("job.json", &job.to_string()), ("p.json", &policy), ("bricklint.toml", config)]);
        let report = project.json(&["check", "--policy", "p.json", "--as-of", "2027-01-01"]);
        let errors = report["findings"].as_array().unwrap().iter().filter(|finding| finding["severity"] == "error");
        errors.map(|finding| finding["rule"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    for (left_out, required) in [
        ("spark_version", "spark_version"),
        ("node_type_id", "node_type_id"),
        ("node_type_id", "instance_pool_id"),
        ("num_workers", "num_workers"),
        ("num_workers", "autoscale.max_workers"),
    ] {
        assert_eq!(findings(left_out, required, ""), ["policy-violation"], "{left_out} and {required}");
    }
    assert_eq!(findings("spark_version", "custom_tags.team", "").len(), 2);
    assert_eq!(findings("spark_version", "spark_version", "[rules]\npolicy-violation = 'off'"), ["invalid-spec"]);
}

const TWO_TASKS_AND_A_CALLER: &str = "bundle: {name: b}
resources:
  clusters:
    team: {spark_version: 17.3.x-scala2.13, node_type_id: i3.xlarge, num_workers: 2}
  jobs:
    etl:
      tasks:
        - {task_key: a, existing_cluster_id: '${resources.clusters.team.id}', notebook_task: {notebook_path: /a}}
        - {task_key: b, existing_cluster_id: '${resources.clusters.team.id}', notebook_task: {notebook_path: /b}}
    caller:
      schedule: {quartz_cron_expression: '0 0 2 * * ?', timezone_id: UTC}
      tasks: [{task_key: go, run_job_task: {job_id: '${resources.jobs.etl.id}'}}]
";

#[test]
fn a_saving_that_several_findings_share_is_said_to_be_the_jobs() {
    let run = Project::new(&[("databricks.yml", TWO_TASKS_AND_A_CALLER)]).run(&["check", "--format", "json"]);
    assert_eq!(run.stdout.matches("moving the whole job saves").count(), 2, "{}", run.stdout);
}

#[test]
fn a_job_that_only_starts_others_is_not_shown_as_free() {
    let run = Project::new(&[("databricks.yml", TWO_TASKS_AND_A_CALLER)]).run(&["cost"]);
    let row = run.stdout.lines().find(|line| line.starts_with("caller")).unwrap();
    assert!(row.ends_with("none of its own"), "{}", run.stdout);
}

#[test]
fn a_schema_of_a_teams_own_gets_a_note_and_a_slip_is_still_reported() {
    let findings = |fields: &str| {
        let cluster = "cluster_name: c\nspark_version: 17.3.x-scala2.13\nnode_type_id: i3.xlarge\nnum_workers: 2";
        Project::new(&[("c.yml", &format!("{cluster}\nautotermination_minutes: 30\n{fields}"))]).findings(&[])
    };
    let own = findings("squad: data\nrollout: weekly");
    assert!(own.iter().all(|finding| finding.starts_with("note")), "{own:?}");
    assert!(own.iter().any(|finding| finding.starts_with("note not-analysed c.yml:6")), "{own:?}");
    assert_eq!(findings("squad: data"), ["warning unknown-field c.yml:6 unknown field `squad`"]);
    assert_eq!(findings("custom_tag: {}\nspark_confs: {}").len(), 2);
}
