use std::fs;
use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::*;
use crate::config::Options;
use crate::model::{Action, Node};
use crate::source::Disk;
use crate::workspace::Workspace;

const BUNDLE: &str = "\
bundle: {name: b}
variables:
  most: {default: 4}
resources:
  jobs:
    etl:
      job_clusters:
        - job_cluster_key: main
          new_cluster:
            spark_version: 17.3.x-scala2.13
            node_type_id: i3.xlarge # has disks
            autoscale:
              min_workers: 2
              max_workers: ${var.most}
      tasks:
        - {task_key: t, job_cluster_key: main, notebook_task: {notebook_path: /t}}
targets:
  dev:
  prod:
    default: true
";
const CLUSTER: &str = "job_clusters.0.new_cluster";

struct Project {
    _folder: tempfile::TempDir,
    analysis: Analysis,
}

impl Project {
    fn new(files: &[(&str, &str)], targets: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in files {
            fs::write(folder.path().join(name), text).unwrap();
        }
        let options = Options { targets: targets.iter().map(|name| (*name).into()).collect(), ..Options::default() };
        let analysis = Workspace::new(Arc::new(Disk), folder.path().to_owned(), options, |_| ()).analyse().unwrap();
        Self { _folder: folder, analysis }
    }

    /// `who` is `key` or `target/key`. Null removes an entry, and a list is appended.
    fn step(&self, who: &str, changes: &[(&str, Json)]) -> Step {
        let (target, key) = who.split_once('/').map_or((None, who), |(target, key)| (Some(target), key));
        let mut resources = self.analysis.inventory.resources().iter();
        let resource =
            resources.find(|one| one.key == key && target.is_none_or(|_| one.target.as_deref() == target)).unwrap();
        let change = |(path, value): &(&str, Json)| {
            let node = Node::from_json(value, Node::made("", &resource.spec).span());
            let action = match value {
                Json::Null => Action::Replace(Vec::new()),
                Json::Array(_) => Action::Append(node.items().to_vec()),
                _ => Action::Set(node.value),
            };
            (resource.id, Change::new(path.replace('~', CLUSTER).split('.'), action))
        };
        Step { changes: changes.iter().map(change).collect(), settings: Vec::new() }
    }

    /// What became of each step that was not applied, then the lines that differ.
    fn write(&self, steps: &[Step]) -> String {
        let written = write(&self.analysis, &cost::Settings::new(&self.analysis.settings), steps);
        let mut text = String::new();
        for outcome in &written.outcomes {
            match outcome {
                Outcome::Applied => {}
                Outcome::Refused(reason) => text += &format!("refused: {reason}\n"),
                Outcome::ByHand(edits) => {
                    for edit in edits {
                        text += &format!(
                            "line {}\n{}\n",
                            self.analysis.sources.locate(edit.at).line,
                            edit.lines.join("\n")
                        );
                    }
                }
            }
        }
        for file in &written.files {
            text += &similar::TextDiff::from_lines(&file.old.text, &file.new.text)
                .unified_diff()
                .context_radius(0)
                .to_string();
        }
        text
    }
}

fn bundle(text: &str) -> Project {
    Project::new(&[("databricks.yml", text)], &[])
}

fn settings(pairs: &[(&str, &str)]) -> Step {
    Step { settings: pairs.iter().map(|(key, value)| Setting::new(key, value).unwrap()).collect(), ..Step::default() }
}

#[test]
fn what_every_target_wants_is_edited_in_place() {
    let project = bundle(BUNDLE);
    let changes = [("~.node_type_id", json!("m5d.xlarge")), ("~.autoscale.max_workers", json!(8))];
    insta::assert_snapshot!(project.write(&[project.step("dev/etl", &changes), project.step("prod/etl", &changes)]), @r#"
    @@ -3 +3 @@
    -  most: {default: 4}
    +  most: {default: 8}
    @@ -11 +11 @@
    -            node_type_id: i3.xlarge # has disks
    +            node_type_id: m5d.xlarge # has disks
    "#);
}

#[test]
fn a_change_for_one_target_goes_into_it_even_if_no_other_was_read() {
    let project = Project::new(&[("databricks.yml", BUNDLE)], &["prod"]);
    let node = project.step("prod/etl", &[("~.node_type_id", json!("m5d.xlarge"))]);
    let size =
        project.step("prod/etl", &[("~.autoscale.max_workers", json!(8)), ("~.autoscale.min_workers", json!(1))]);
    insta::assert_snapshot!(project.write(&[node, size]), @r#"
    @@ -20,0 +21,11 @@
    +    variables:
    +      most: 8
    +    resources:
    +      jobs:
    +        etl:
    +          job_clusters:
    +            - job_cluster_key: main
    +              new_cluster:
    +                node_type_id: m5d.xlarge
    +                autoscale:
    +                  min_workers: 1
    "#);
}

#[test]
fn an_entry_that_one_target_loses_moves_into_the_others() {
    let project = bundle(BUNDLE);
    let fixed = project.step("prod/etl", &[("~.autoscale", json!(null)), ("~.num_workers", json!(3))]);
    insta::assert_snapshot!(project.write(&[fixed]), @r#"
    @@ -12,3 +11,0 @@
    -            autoscale:
    -              min_workers: 2
    -              max_workers: ${var.most}
    @@ -18,0 +16,9 @@
    +    resources:
    +      jobs:
    +        etl:
    +          job_clusters:
    +            - job_cluster_key: main
    +              new_cluster:
    +                autoscale:
    +                  min_workers: 2
    +                  max_workers: ${var.most}
    @@ -20,0 +27,7 @@
    +    resources:
    +      jobs:
    +        etl:
    +          job_clusters:
    +            - job_cluster_key: main
    +              new_cluster:
    +                num_workers: 3
    "#);
}

#[test]
fn an_override_that_is_there_is_added_to() {
    let own = "    resources:\n      jobs:\n        etl:\n          job_clusters:\n          - job_cluster_key: main\n            new_cluster: {node_type_id: i3.2xlarge}\n";
    let project = bundle(&format!("{BUNDLE}{own}"));
    let changes = [("~.node_type_id", json!("m5d.xlarge")), ("~.aws_attributes.availability", json!("SPOT"))];
    insta::assert_snapshot!(project.write(&[project.step("prod/etl", &changes)]), @r#"
    @@ -26 +26 @@
    -            new_cluster: {node_type_id: i3.2xlarge}
    +            new_cluster: {node_type_id: m5d.xlarge, aws_attributes: {availability: SPOT}}
    "#);
}

#[test]
fn a_shared_cluster_changes_for_one_job_alone_or_not_at_all() {
    let job = |cluster| {
        format!(
            "{{job_clusters: [{{job_cluster_key: c, new_cluster: {cluster}}}], tasks: [{{task_key: t, job_cluster_key: c, notebook_task: {{notebook_path: /t}}}}]}}"
        )
    };
    let text = format!(
        "bundle: {{name: b}}\nvariables:\n  small:\n    type: complex\n    default: &small {{spark_version: 17.3.x-scala2.13, node_type_id: i3.xlarge, num_workers: 2}}\nresources:\n  jobs:\n    a: {}\n    b: {}\n    c: {}\n",
        job("'${var.small}'"),
        job("'${var.small}'"),
        job("{<<: *small}"),
    );
    let project = bundle(&text);
    let more = |who| project.step(who, &[("~.num_workers", json!(3))]);
    let written = project.write(&[more("a"), more("c")]);
    assert!(written.starts_with("refused: the edit would also change job b\n@@ -10 +10 @@"), "{written}");
    assert!(written.contains("new_cluster: {<<: *small, num_workers: 3}"), "{written}");
}

#[test]
fn a_variable_that_holds_a_cluster_is_written_out_for_the_target() {
    let text = "bundle: {name: b}\nvariables:\n  small:\n    type: complex\n    default: {spark_version: 17.3.x-scala2.13, node_type_id: i3.xlarge, num_workers: 2}\nresources:\n  jobs:\n    a:\n      job_clusters: [{job_cluster_key: c, new_cluster: '${var.small}'}]\n      tasks: [{task_key: t, job_cluster_key: c, notebook_task: {notebook_path: /t}}]\ntargets:\n  dev: {default: true}\n  prod:\n    git: {branch: main}\n";
    let project = bundle(text);
    insta::assert_snapshot!(project.write(&[project.step("prod/a", &[("~.num_workers", json!(3))])]), @r#"
    @@ -14,0 +15,5 @@
    +    variables:
    +      small:
    +        spark_version: 17.3.x-scala2.13
    +        node_type_id: i3.xlarge
    +        num_workers: 3
    "#);
}

#[test]
fn steps_on_one_resource_compose_and_fall_with_the_one_that_they_build_on() {
    let job = "{\n  \"name\": \"a\",\n  \"tasks\": [\n    {\n      \"task_key\": \"t\",\n      \"existing_cluster_id\": \"C\",\n      \"notebook_task\": {\"notebook_path\": \"/t\"}\n    }\n  ]\n}\n";
    let project = Project::new(&[("a.json", job)], &[]);
    let steps = |workers: i64| {
        let cluster = json!({"spark_version": "17.3.x-scala2.13", "node_type_id": "i3.xlarge", "num_workers": workers});
        let moved = [
            ("tasks.0.existing_cluster_id", json!(null)),
            ("tasks.0.job_cluster_key", json!("own")),
            ("job_clusters", json!([{"job_cluster_key": "own", "new_cluster": cluster}])),
        ];
        let smaller = project.step("a", &[("~.node_type_id", json!("m5d.large"))]);
        [project.step("a", &moved), smaller, project.step("a", &[("timeout_seconds", json!(60))])]
    };
    insta::assert_snapshot!(project.write(&steps(2)), @r#"
    @@ -6 +6 @@
    -      "existing_cluster_id": "C",
    +      "job_cluster_key": "own",
    @@ -9 +9,12 @@
    -  ]
    +  ],
    +  "job_clusters": [
    +    {
    +      "job_cluster_key": "own",
    +      "new_cluster": {
    +        "spark_version": "17.3.x-scala2.13",
    +        "node_type_id": "m5d.large",
    +        "num_workers": 2
    +      }
    +    }
    +  ],
    +  "timeout_seconds": 60
    "#);
    insta::assert_snapshot!(project.write(&steps(-1)), @r#"
    refused: the edit would cause a new error: num_workers cannot be negative
    refused: it builds on an earlier change that cannot be made
    @@ -9 +9,2 @@
    -  ]
    +  ],
    +  "timeout_seconds": 60
    "#);
}

#[test]
fn settings_join_the_tables_that_are_there_and_keep_comments() {
    let config = "[usage.jobs.etl]\r\nduration = \"1h\" # a guess\r\ntasks.t.duration = \"5m\"\r\n";
    let project = Project::new(&[("databricks.yml", BUNDLE), ("bricklint.toml", config)], &[]);
    let good = [
        ("usage.jobs.etl.duration", "2h"),
        ("usage.jobs.etl.tasks.u.duration", "1m"),
        ("region", "eu-west-1"),
        ("prices.dbu_discount", "0.2"),
    ];
    let text = project.write(&[settings(&good), settings(&[("usage.jobs.etl.duration", "soon")])]);
    assert!(text.contains("+duration = \"2h\" # a guess\r\n"));
    insta::assert_snapshot!(text.replace('\r', ""), @r#"
    refused: the config would not be valid: `soon` is not a duration such as 45s, 20m or 1h30m
    @@ -0,0 +1 @@
    +region = "eu-west-1"
    @@ -2 +3 @@
    -duration = "1h" # a guess
    +duration = "2h" # a guess
    @@ -3,0 +5,4 @@
    +tasks.u.duration = "1m"
    +
    +[prices]
    +dbu_discount = 0.2
    "#);
}

#[test]
fn a_config_is_made_where_there_is_none() {
    let project = bundle(BUNDLE);
    let step = settings(&[("usage.targets.prod.jobs.\"a b\".tasks.t.duration", "2h")]);
    let written = write(&project.analysis, &cost::Settings::new(&project.analysis.settings), &[step]);
    crate::fix::save(&written.files).unwrap();
    insta::assert_snapshot!(fs::read_to_string(project.analysis.settings.root.join("bricklint.toml")).unwrap(), @r#"
    version = 1

    [usage.targets.prod.jobs."a b"]
    tasks.t.duration = "2h"
    "#);
}

#[test]
fn code_is_shown_in_its_own_names_and_left_alone() {
    let terraform = "variable \"n\" { default = 2 }\nresource \"databricks_cluster\" \"c\" {\n  spark_version = \"17.3.x-scala2.13\"\n  num_workers = var.n\n}\n";
    let pulumi = "name: p\nruntime: yaml\nresources:\n  c:\n    type: databricks:Cluster\n    properties:\n      sparkVersion: 17.3.x-scala2.13\n      numWorkers: 2\n";
    let sdk = "from databricks.sdk import WorkspaceClient\nWorkspaceClient().clusters.create(\n  cluster_name='c', spark_version='17.3.x-scala2.13',\n  num_workers=2,\n)\n";
    let changes = [
        ("num_workers", json!(null)),
        ("autoscale", json!({"min_workers": 1, "max_workers": 4})),
        ("aws_attributes.availability", json!("SPOT")),
    ];
    let shown = [("main.tf", terraform), ("Pulumi.yaml", pulumi), ("c.py", sdk)].map(|file| {
        let project = Project::new(&[file], &[]);
        project.write(&[project.step(&project.analysis.inventory.resources()[0].key, &changes)])
    });
    insta::assert_snapshot!(shown.join("\n"), @r#"
    line 4
    - num_workers = var.n
    + autoscale {
    +   min_workers = 1
    +   max_workers = 4
    + }
    + aws_attributes {
    +   availability = "SPOT"
    + }

    line 8
    - numWorkers: 2
    + autoscale:
    +   minWorkers: 1
    +   maxWorkers: 4
    + awsAttributes:
    +   availability: "SPOT"

    line 4
    - num_workers=2,
    + autoscale=AutoScale(
    +   min_workers=1,
    +   max_workers=4,
    + ),
    + aws_attributes=AwsAttributes(
    +   availability=AwsAvailability.SPOT,
    + ),
    "#);
}
