//! Terraform source.

use serde_json::{Value as Json, json};

use crate::support::python::{plain, resources};
use crate::support::{Project, Run, command, repository};

const SHAPE: &str = "spark_version = \"17.3.x-scala2.13\"\nnode_type_id = \"m5d.large\"";

fn cluster(name: &str, arguments: &str) -> String {
    format!("resource \"databricks_cluster\" \"{name}\" {{\n{arguments}\n{SHAPE}\n}}\n")
}

/// A policy is the one place where a spec can hold any value.
fn holding(expression: &str) -> String {
    format!("resource \"databricks_cluster_policy\" \"p\" {{\ndefinition = jsonencode({{ v = {expression} }})\n}}\n")
}

fn held(project: &Project, args: &[&str]) -> Json {
    let report = project.json(&[&["resolve"], args].concat());
    let resources = report["resources"].as_array().unwrap();
    resources.iter().find(|resource| resource["key"] == "p").unwrap()["spec"]["definition"]["v"].clone()
}

fn value_of(declarations: &str, expression: &str) -> Json {
    held(&Project::new(&[("main.tf", &format!("{declarations}\n{}", holding(expression)))]), &[])
}

fn keys(project: &Project, paths: &[&str]) -> Vec<String> {
    let report = project.json(&[&["resolve"], paths].concat());
    let key = |found: &Json| format!("{} {}", found["project"].as_str().unwrap(), found["key"].as_str().unwrap());
    report["resources"].as_array().unwrap().iter().map(key).collect()
}

#[test]
fn expressions_give_what_terraform_gives() {
    let rows: Vec<(&str, &str)> =
        include_str!("terraform_expressions.tsv").lines().skip(1).map(|row| row.split_once('\t').unwrap()).collect();
    let items: Vec<String> = rows.iter().map(|(expression, _)| format!("try({expression}, \"!error\")")).collect();
    let values = value_of("", &format!("[{}]", items.join(",\n")));
    for (index, (expression, expected)) in rows.iter().enumerate() {
        assert_eq!(values[index], serde_json::from_str::<Json>(expected).unwrap(), "{expression}");
    }
}

#[test]
fn a_known_operand_decides_a_condition_beside_an_unknown_one() {
    let decided = "[false && var.u, var.u && false, var.u || true, alltrue([var.u, false]), anytrue([var.u, true])]";
    assert_eq!(value_of("variable \"u\" {}", decided), json!([false, false, true, false, true]));
    let open = "[true && var.u, var.u || false, alltrue([var.u, true]), anytrue([false, var.u])]";
    assert_eq!(plain(&value_of("variable \"u\" {}", open)), json!(["?", "?", "?", "?"]));
}

#[test]
fn a_set_of_files_too_deep_to_list_is_unknown() {
    for (levels, expected) in [(16, json!(1)), (17, json!("?"))] {
        let source = holding("length(fileset(path.module, \"**/*.txt\"))");
        let project = Project::new(&[("main.tf", &source), (&format!("{}a.txt", "d/".repeat(levels)), "")]);
        assert_eq!(plain(&held(&project, &[])), expected);
    }
}

/// The expected value is that of `terraform console` 1.11.4.
#[test]
fn types_line_breaks_and_heredocs_give_what_terraform_gives() {
    let expected = json!([
        {"note": null, "pair": ["1", 2], "size": {"max": 4, "min": 1}, "tags": {"a": "1", "b": "x"}, "zones": ["a", "b"]},
        {"bi": "small", "ml": "big # not a comment"},
        {"bi": "", "ml": "{ \"ml\"\n  has 8\n"},
        "a\n    - bi\n    - ml\n    bc    d\n",
        "\n  x\n\n",
        5,
        9,
    ]);
    let source = include_str!("terraform_layout.tf");
    assert_eq!(value_of(source, "local.all"), expected);
    assert_eq!(value_of(&format!("\u{feff}{}", source.replace('\n', "\r\n")), "local.broken_lines"), expected[1]);
}

#[test]
fn the_example_is_reported_on_the_lines_that_set_the_values() {
    let run = Run::of(command(&repository("fixtures/terraform")).args(["check", ".", "--format", "json"]));
    let report = run.json();
    let finding =
        |rule: &str| report["findings"].as_array().unwrap().iter().find(|found| found["rule"] == rule).unwrap();
    let violation = finding("policy-violation");
    assert_eq!((&violation["file"], &violation["line"]), (&json!("terraform.tfvars"), &json!(3)));
    assert_eq!(violation["related"][0]["file"], "modules/team-cluster/main.tf");
    assert!(finding("unchecked-value")["help"].as_str().unwrap().contains("check a plan instead"));
    assert_eq!((run.code, &report["summary"]["errors"]), (1, &json!(1)));
}

#[test]
fn a_file_stands_for_the_roots_that_use_it() {
    let call = "module \"m\" { source = \"../modules/resource\" }\nmodule \"n\" { source = \"../modules/names\" }\n";
    let project = Project::new(&[
        ("dev/main.tf", call),
        ("dev/vars/big.tfvars", "size = 9\n"),
        ("prod/main.tf", call),
        ("other/main.tf", &format!("# source = \"../modules/resource\"\n{}", cluster("own", ""))),
        ("modules/resource/main.tf", &cluster("this", "")),
        ("modules/names/main.tf", "output \"prefix\" { value = \"a\" }\n"),
    ]);
    let both = ["dev module.m.this", "prod module.m.this"];
    assert_eq!(keys(&project, &["modules/resource/main.tf"]), both);
    assert_eq!(keys(&project, &["modules/names"]), both);
    assert_eq!(keys(&project, &["dev/vars/big.tfvars"]), ["dev module.m.this"]);
    assert_eq!(keys(&project, &["other/main.tf"]), ["other own"]);
}

#[test]
fn variable_files_and_flags_apply_in_order() {
    let variables = "variable \"a\" {}\nvariable \"b\" {}\nvariable \"c\" { type = list(number) }\nvariable \"d\" {}\n";
    let project = Project::new(&[
        ("main.tf", &format!("{variables}{}", holding("[var.a, var.b, var.c, var.d]"))),
        ("z.auto.tfvars.json", r#"{"a": "${auto}", "b": "auto"}"#),
        ("prod.tfvars", "b = \"file\"\nc = [0]\n"),
    ]);
    let values = held(&project, &["--var", "c=[1, \"2\"]", "--var", "d=[1]", "--var-file", "prod.tfvars"]);
    assert_eq!(values, json!(["${auto}", "file", [1, 2], "[1]"]));
}

#[test]
fn null_is_passed_on_unless_the_variable_forbids_it() {
    let module = "variable \"a\" { default = 1 }\nvariable \"b\" {\ndefault = 2\nnullable = false\n}\n\
                  output \"both\" { value = [var.a, var.b] }\n";
    let root = format!("module \"m\" {{\nsource = \"./m\"\na = null\nb = null\n}}\n{}", holding("module.m.both"));
    assert_eq!(held(&Project::new(&[("main.tf", &root), ("m/main.tf", module)]), &[]), json!([null, 2]));
}

#[test]
fn an_id_survives_whatever_passes_it_whole() {
    let declarations = format!("variable \"n\" {{}}\n{}{}", cluster("a", "count = 1"), cluster("b", "count = var.n"));
    let passing = [
        "one(databricks_cluster.a[*].id)",
        "join(\"\", databricks_cluster.a.*.id)",
        "element(concat(databricks_cluster.a.*.id, [\"\"]), 0)",
        "coalesce(databricks_cluster.a[0].cluster_id, \"x\")",
        "try(databricks_cluster.a[1].id, databricks_cluster.a[0].id)",
        "databricks_cluster.a[0].id != null ? databricks_cluster.a[0].id : null",
    ];
    let values = value_of(&declarations, &format!("[{}]", passing.join(", ")));
    assert_eq!(values, json!(vec![json!({"$ref": "cluster.a[0]"}); passing.len()]));

    let others =
        "[\"x${databricks_cluster.a[0].id}\", try(databricks_cluster.b[0].id, null), databricks_cluster.b[0].id]";
    let values = value_of(&declarations, others);
    assert!(values[0]["$unknown"].is_string() && values[1]["$unknown"].is_string(), "{values}");
    assert_eq!(values[2], json!({"$ref": "cluster.b"}));
}

#[test]
fn the_json_syntax_has_dynamic_blocks() {
    let task = json!({"for_each": "${var.steps}", "content": {"task_key": "${task.value}", "notebook_task": {}}});
    let source = json!({
        "variable": {"steps": {"type": "set(string)", "default": ["b", "a"]}},
        "resource": {"databricks_job": {"j": {"task": {"task_key": "first"}, "dynamic": {"task": task}}}},
    });
    let report = Project::new(&[("main.tf.json", &source.to_string())]).json(&["resolve"]);
    let tasks = report["resources"][0]["spec"]["tasks"].as_array().unwrap();
    assert_eq!(tasks.iter().map(|task| &task["task_key"]).collect::<Vec<_>>(), ["first", "a", "b"]);
}

#[test]
fn data_files_are_part_of_the_module() {
    let source = r#"
        resource "databricks_cluster_policy" "p" { definition = file("rules.json") }
        resource "databricks_cluster" "c" {
          for_each      = { for name in fileset(path.module, "teams/*.yml") : basename(name) => yamldecode(file(name)) }
          policy_id     = databricks_cluster_policy.p.id
          spark_version = each.value.spark_version
          node_type_id  = each.value.node_type_id
          num_workers   = each.value.num_workers
        }"#;
    let project = Project::new(&[
        ("main.tf", source),
        ("rules.json", r#"{"num_workers": {"type": "range", "maxValue": 2}}"#),
        ("teams/bi.yml", "spark_version: 17.3.x-scala2.13\nnode_type_id: m5d.large\nnum_workers: 3\n"),
    ]);
    assert_eq!(keys(&project, &[]), [". p", ". c[\"bi.yml\"]"]);
    let findings = project.findings(&[]);
    assert!(findings.iter().any(|found| found.starts_with("error policy-violation teams/bi.yml:3 ")), "{findings:?}");
}

#[test]
fn files_outside_the_project_are_not_read() {
    let project = Project::new(&[
        ("outside.txt", "private"),
        ("repo/bricklint.toml", ""),
        ("repo/main.tf", &holding("try(file(\"../outside.txt\"), \"fallback\")")),
    ]);
    let report = Run::of(command(&project.path().join("repo")).args(["resolve", "--format", "json"])).json();
    assert_eq!(report["resources"][0]["spec"]["definition"]["v"], json!({"$unknown": "file(\"../outside.txt\")"}));
}

#[test]
fn a_terraform_file_can_be_the_policy() {
    let policy = "resource \"databricks_cluster_policy\" \"p\" {\nname = \"Small\"\n\
                  definition = jsonencode({ num_workers = { type = \"range\", maxValue = 2 } })\n}\n";
    let spec = r#"{"spark_version": "17.3.x-scala2.13", "node_type_id": "m5d.large", "num_workers": 3}"#;
    let findings =
        Project::new(&[("infra/p.tf", policy), ("c.json", spec)]).findings(&["c.json", "--policy", "infra/p.tf"]);
    assert!(findings.iter().any(|found| found.starts_with("error policy-violation c.json:1 ")), "{findings:?}");
}

#[test]
fn sensitive_values_are_never_shown() {
    let variables = "variable \"a\" { sensitive = true }\nvariable \"n\" {}\n";
    let arguments =
        "num_workers = var.n\ncustom_tags = { a = var.a, b = \"x${sensitive(\"marmalade\")}\", Creator = 1 }";
    let project = Project::new(&[
        ("main.tf", &format!("{variables}{}", cluster("c", arguments))),
        ("terraform.tfvars.json", r#"{"a": "swordfish", "n": -1}"#),
    ]);
    let printed = project.run(&["check"]).transcript() + &project.run(&["resolve", "--format", "json"]).transcript();
    assert!(printed.contains(r#""n": -1"#) && printed.contains("Creator = 1"), "{printed}");
    assert!(!printed.contains("swordfish") && !printed.contains("marmalade"), "{printed}");
}

#[test]
fn only_what_concerns_databricks_is_reported_as_not_followed() {
    let source = "module \"vpc\" { source = \"terraform-aws-modules/vpc/aws\" }\n\
                  module \"jobs\" { source = \"acme/jobs/databricks\" }\n";
    let project = Project::new(&[("a/main.tf", source), ("b/main.tf", "resource \"aws_vpc\" \"broken\" {\n")]);
    let note = "note not-analysed a/main.tf:2 module \"jobs\" was not read: its source is not in this repository";
    assert_eq!(project.findings(&[]), [note]);
    assert!(project.findings(&["b/main.tf"])[0].starts_with("error syntax-error b/main.tf:"));
    assert_eq!(project.findings(&["--changed", "b/main.tf"]), [""; 0]);
}

#[test]
fn a_variable_file_that_does_not_parse_leaves_no_default_standing() {
    let source = format!("variable \"a\" {{ default = 1 }}\n{}", holding("var.a"));
    let project = Project::new(&[("main.tf", &source), ("terraform.tfvars", "a = = 2\n")]);
    assert_eq!(held(&project, &[]), json!({"$unknown": "var.a"}));
    assert_eq!(project.run(&["resolve"]).code, 1);
}

#[test]
fn the_provider_refuses_more_than_the_api_and_each_fault_is_told_once() {
    let source = format!(
        "{}resource \"databricks_pipeline\" \"p\" {{\nname = \"p\"\nstorage = \"/a\"\ncatalog = \"c\"\n}}\n\
         resource \"databricks_instance_pool\" \"p\" {{\ninstance_pool_name = \"p\"\nnode_type_id = \"m5d.large\"\n}}\n",
        cluster("c", "runtime_engine = \"photon\"\ninstance_pool_id = \"p-1\"\nnum_workers = 1")
    );
    let mut findings = Project::new(&[("main.tf", &source)]).findings(&[]);
    findings.retain(|finding| finding.contains("-spec "));
    let expected = [
        "error invalid-spec main.tf:2 the provider refuses this: runtime_engine is \"photon\", not PHOTON or STANDARD",
        "error invalid-spec main.tf:6 the provider refuses this: node_type_id cannot be given with instance_pool_id",
        "warning suspicious-spec main.tf:8 the pipeline has no libraries, so it has nothing to run",
        "error invalid-spec main.tf:10 the provider refuses this: storage cannot be given with catalog",
        "warning suspicious-spec main.tf:11 a pipeline in Unity Catalog needs a schema to publish to",
        "error invalid-spec main.tf:13 the provider refuses this: the resource has no idle_instance_autotermination_minutes",
    ];
    assert_eq!(findings, expected);
}

#[test]
fn an_allow_list_decides_what_a_job_cluster_sends() {
    let source = r#"
        resource "databricks_job" "j" {
          task {
            task_key = "t"
            new_cluster {
              policy_id                   = "ABC"
              apply_policy_default_values = true
              __apply_policy_default_values_allow_list = ["autoscale.max_workers"]
              spark_version = "17.3.x-scala2.13"
              autoscale {
                min_workers = 1
                max_workers = 3
              }
            }
          }
        }"#;
    let spec = &Project::new(&[("main.tf", source)]).json(&["resolve"])["resources"][0]["spec"];
    let sent = json!({"policy_id": "ABC", "apply_policy_default_values": true, "autoscale": {"max_workers": 3}});
    assert_eq!((&spec["tasks"][0]["new_cluster"], &spec["queue"]), (&sent, &json!({"enabled": false})));
}

#[test]
fn an_unknown_count_leaves_the_cost_incomplete() {
    let is_complete = |count: &str| {
        let arguments = format!("count = {count}\nautotermination_minutes = 0");
        let project = Project::new(&[("main.tf", &format!("variable \"n\" {{}}\n{}", cluster("c", &arguments)))]);
        project.json(&["cost"])["totals"][0]["complete"].clone()
    };
    assert_eq!([is_complete("2"), is_complete("var.n")], [true, false]);
}

#[test]
fn runaway_values_are_unknown() {
    let chain = |first: &str, next: &str, length: usize| {
        let step = |n: usize| format!("v{} = {}\n", n + 1, next.replace('@', &format!("local.v{n}")));
        format!("locals {{\nv0 = {first}\n{}last = local.v{length}\n}}", (0..length).map(step).collect::<String>())
    };
    let runaways = [
        chain("local.last", "@", 2),
        chain("1", "@ + 1", 2000),
        chain("\"ab\"", "\"${@}${@}\"", 60),
        chain("[1]", "concat(@, @)", 60),
        chain("2", "@ * @", 20),
        chain("range(1000)", "[for a in @ : length([for b in @ : length([for c in @ : 1])])]", 1),
        chain("templatefile(\"self.tftpl\", {})", "@", 1),
    ];
    for locals in runaways {
        let source = format!("{locals}\n{}", holding("local.last"));
        let project = Project::new(&[("main.tf", &source), ("self.tftpl", "x${templatefile(\"self.tftpl\", {})}")]);
        assert!(project.run(&["resolve", "--format", "json"]).stdout.contains("$unknown"), "{}", &locals[..40]);
    }
}

#[test]
fn modules_that_call_each_other_are_read_once() {
    let project = Project::new(&[
        ("a/main.tf", &format!("module \"b\" {{ source = \"../b\" }}\n{}", cluster("one", ""))),
        ("b/main.tf", &format!("module \"a\" {{ source = \"../a\" }}\n{}", cluster("two", ""))),
    ]);
    assert_eq!(keys(&project, &[]), ["a module.b.two", "a one"]);
}

fn job_with(arguments: &str) -> Project {
    Project::new(&[("main.tf", &format!("resource \"databricks_job\" \"j\" {{\n{arguments}\n}}\n"))])
}

fn first_spec(project: &Project) -> Json {
    plain(&resources(project, &[])[0]["spec"])
}

#[test]
fn the_provider_infers_a_git_provider_from_the_url() {
    let cases = [
        ("\"https://GitHub.com/a/b\"", json!("gitHub")),
        ("\"https://org@dev.azure.com/a/b\"", json!("azureDevOpsServices")),
        ("\"https://git-codecommit.eu-west-1.amazonaws.com/v1/repos/b\"", json!("awsCodeCommit")),
        ("data.x.y.url", json!("?")),
        ("\"https://git.example.com/github.com\"", Json::Null),
    ];
    for (url, expected) in cases {
        let project = job_with(&format!("git_source {{\nurl = {url}\nbranch = \"main\"\n}}"));
        assert_eq!(first_spec(&project)["git_source"]["git_provider"], expected, "{url}");
        let is_refused = project.findings(&[]).iter().any(|line| line.contains("git_provider"));
        assert_eq!(is_refused, expected.is_null(), "{url}");
    }
}

#[test]
fn an_empty_operand_is_sent_and_an_overruled_zero_is_not() {
    let spec = first_spec(&job_with(
        "max_concurrent_runs = 0
task {
  task_key = \"a\"
  condition_task {
    left = \"\"
    op = \"EQUAL_TO\"
    right = \"\"
  }
}
job_cluster {
  new_cluster {
    gcp_attributes { first_on_demand = 0 }
    aws_attributes { first_on_demand = 0 }
  }
}",
    ));
    assert_eq!(spec["tasks"][0]["condition_task"], json!({"left": "", "op": "EQUAL_TO", "right": ""}));
    assert_eq!(spec["max_concurrent_runs"], 1);
    assert_eq!(
        spec["job_clusters"][0]["new_cluster"],
        json!({"aws_attributes": {"first_on_demand": 0}, "num_workers": 0})
    );
}

/// The known values are those of `terraform console` 1.11.4, which gives false for the unknown ones.
#[test]
fn collections_of_different_types_are_not_equal() {
    let variable = |(name, of, default)| format!("variable \"{name}\" {{\ntype = {of}\ndefault = {default}\n}}\n");
    let variables = [
        ("empty", "list(string)", "[]"),
        ("one", "list(string)", "[\"a\"]"),
        ("tags", "map(string)", "{}"),
        ("job", "object({ libs = list(string) })", "{ libs = [] }"),
        ("loose", "any", "[]"),
    ];
    let cases = [
        ("var.empty == []", json!(false)),
        ("var.one != [\"a\"]", json!(true)),
        ("var.tags == {}", json!(false)),
        ("var.job == { libs = [] }", json!(false)),
        ("var.job.libs == []", json!(false)),
        ("var.loose == []", json!(true)),
        ("var.one == var.one", json!(true)),
        ("[for x in var.empty : x] == []", json!(true)),
        ("toset([\"a\"]) == toset([\"a\"])", json!(true)),
        ("(true ? [] : [\"a\"]) == []", json!("?")),
        ("concat(var.one) == [\"a\"]", json!("?")),
        ("var.empty == tolist([])", json!("?")),
    ];
    for (expression, expected) in cases {
        assert_eq!(plain(&value_of(&variables.map(variable).concat(), expression)), expected, "{expression}");
    }
}

#[test]
fn a_tofu_file_is_read_in_the_place_of_its_namesake() {
    let project = Project::new(&[
        ("a.tf", &cluster("shadowed", "")),
        ("a.tofu", &cluster("a", "num_workers = 1")),
        ("b.tf", &cluster("b", "")),
        ("c.tofu.json", r#"{"resource": {"databricks_cluster": {"c": {"spark_version": "17.3.x-scala2.13"}}}}"#),
        ("_override.tofu", "resource \"databricks_cluster\" \"a\" { num_workers = 2 }"),
    ]);
    assert_eq!(keys(&project, &[]), [". a", ". b", ". c"]);
    assert_eq!(first_spec(&project)["num_workers"], 2);
}
