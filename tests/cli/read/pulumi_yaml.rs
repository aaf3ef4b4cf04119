//! Pulumi YAML programs, and previews.

use serde_json::{Value as Json, json};

use crate::support::{Project, Run, command, repository};

/// A cluster whose tags are these lines.
fn tagged(sections: &str, tags: &str) -> String {
    let tags: String = tags.lines().map(|line| format!("        {}\n", line.trim())).collect();
    format!("{sections}\nresources:\n  c:\n    type: databricks:Cluster\n    properties:\n      customTags:\n{tags}")
}

fn tags(project: &Project) -> Json {
    project.json(&["resolve"])["resources"][0]["spec"]["custom_tags"].clone()
}

#[test]
fn the_example_breaks_its_policy_in_one_stack() {
    let check = |target: &str| {
        Run::of(
            command(&repository("fixtures/pulumi-yaml")).args(["check", ".", "--format", "json", "--target", target]),
        )
    };
    assert_eq!(check("dev").code, 0);
    let report = check("prod").json();
    let violation = report["findings"].as_array().unwrap().iter().find(|found| found["severity"] == "error").unwrap();
    assert_eq!((&violation["file"], &violation["line"]), (&json!("Pulumi.prod.yaml"), &json!(3)));
}

#[test]
fn references_and_functions_are_evaluated() {
    let variables = "variables:\n  parts: {fn::split: ['-', a-b]}\n  by: {x.y: [1, 2]}";
    let program = tagged(
        variables,
        r#"joined: {Fn::Join: ["+", "${parts}"]}
           chosen: {fn::select: [1, "${parts}"]}
           path: ${by["x.y"][1]}$${x}
           json: {fn::toJSON: {a: "${pulumi.project}"}}
           read: {fn::readFile: owner.txt}"#,
    );
    let project = Project::new(&[
        ("Pulumi.yaml", "name: lake\nruntime: {name: yaml}"),
        ("Main.yaml", &program),
        ("owner.txt", "bi"),
    ]);
    let expected = json!({"joined": "a+b", "chosen": "b", "path": "2${x}", "json": r#"{"a":"lake"}"#, "read": "bi"});
    assert_eq!(tags(&project), expected);
}

#[test]
fn secrets_and_what_an_environment_may_set_are_unknown() {
    let head = "name: lake\nruntime: yaml\nconfig:\n  size: {type: string, default: small}";
    let project = Project::new(&[
        ("Pulumi.yaml", &tagged(head, "a: ${size}\nb: ${key}\nc: {fn::secret: swordfish}\nd: ${team}")),
        ("Pulumi.dev.yaml", "environment: [shared]\nconfig:\n  lake:key: {secure: abc}\n  lake:team: bi\n"),
    ]);
    let tags = tags(&project);
    assert!(["a", "b", "c"].iter().all(|key| tags[key]["$unknown"].is_string()), "{tags}");
    assert_eq!(tags["d"], "bi");
    assert!(!tags.to_string().contains("swordfish"));
}

#[test]
fn properties_that_are_unknown_as_a_whole_get_a_note() {
    let program = "name: lake\nruntime: yaml\nvariables: {made: {fn::invoke: {function: f}}}\n\
                   resources:\n  etl: {type: 'databricks:Job', properties: '${made}'}\n";
    let note =
        "note not-analysed Pulumi.yaml:5 the properties of this job are not known offline, so it was not checked";
    assert_eq!(Project::new(&[("Pulumi.yaml", program)]).findings(&[]), [note]);
}

#[test]
fn the_hook_checks_the_program_that_reads_a_changed_file() {
    for function in ["fn::readFile", "Fn::ReadFile"] {
        let program = tagged("name: lake\nruntime: yaml", &format!("owner: {{{function}: owner.txt}}"));
        let project = Project::committed(&[("Pulumi.yaml", &program), ("owner.txt", "bi")]);
        assert!(project.run(&["check", "--changed", "owner.txt"]).stdout.contains("Pulumi.yaml:4"), "{function}");
    }
}

#[test]
fn runaway_variables_are_unknown() {
    for next in ["['${v@}', '${v@}']", "${v@}${v@}", "${last}"] {
        let steps: String = (0..60).map(|n| format!("  v{}: {}\n", n + 1, next.replace('@', &n.to_string()))).collect();
        let head = format!("name: lake\nruntime: yaml\nvariables:\n  v0: ab\n  last: ${{v60}}\n{steps}");
        let tags = tags(&Project::new(&[("Pulumi.yaml", &tagged(&head, "a: ${last}"))]));
        assert!(tags.to_string().contains("$unknown"), "{next}");
    }
}

#[test]
fn a_program_in_another_language_is_pointed_to_its_preview() {
    let project = Project::new(&[
        ("lake/Pulumi.yaml", "name: lake\nruntime: nodejs\n"),
        ("lake/package.json", r#"{"dependencies": {"@pulumi/databricks": "1"}}"#),
        ("web/Pulumi.yaml", "name: web\nruntime: nodejs\n"),
        ("web/package.json", r#"{"dependencies": {"@pulumi/aws": "7"}}"#),
    ]);
    let note =
        "note not-analysed lake/Pulumi.yaml:2 this Pulumi program uses Databricks, and nodejs programs are not read";
    assert_eq!(project.findings(&[]), [note]);
}

#[test]
fn a_preview_links_known_ids_and_says_what_it_leaves_out() {
    let step = |op: &str, class: &str, id: &str, inputs: Json| {
        let urn = format!("urn:pulumi:prod::lake::databricks:index/x:{class}::main");
        json!({"op": op, "urn": urn, "oldState": {"id": id}, "newState": {"urn": urn, "inputs": inputs}})
    };
    let steps = [
        step("same", "ClusterPolicy", "ABC", json!({"name": "p", "definition": "{}"})),
        step("update", "Cluster", "0101-a", json!({"policyId": "ABC"})),
    ];
    let project = Project::new(&[("p.json", &json!({"steps": steps, "changeSummary": {"same": 3}}).to_string())]);
    let report = project.json(&["resolve", "p.json"]);
    let cluster = report["resources"].as_array().unwrap().iter().find(|found| found["kind"] == "cluster").unwrap();
    assert_eq!((&cluster["target"], &cluster["spec"]["policy_id"]), (&json!("prod"), &json!({"$ref": "policy.main"})));
    let warning = "warning not-analysed p.json:1 this preview leaves out 2 unchanged resources".to_owned();
    assert!(project.findings(&["p.json"]).contains(&warning));
}
