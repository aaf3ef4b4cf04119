//! Data Factory's linked services, pipelines, parameters and triggers.

use serde_json::{Value as Json, json};

use crate::support::Project;
use crate::support::factory::{after, execute, notebook, part, pipeline, service, trigger, with};
use crate::support::python::{cost, keys, plain, resources};
use crate::support::specs::{Files, cluster, file, project};

fn factory(parts: &[Files]) -> Project {
    project(&parts.concat())
}

fn tasks(project: &Project) -> Json {
    let etl = resources(project, &[]).into_iter().find(|job| job["key"] == "etl").unwrap();
    plain(&etl["spec"]["tasks"])
}

fn estimate(project: &Project, key: &str) -> Json {
    let report = cost(project);
    report["estimates"].as_array().unwrap().iter().find(|one| one["resource"] == format!("job.{key}")).unwrap().clone()
}

fn finding(project: &Project, rule: &str) -> Json {
    let report = project.json(&["check", "--as-of", "2027-01-01"]);
    report["findings"].as_array().unwrap().iter().find(|one| one["rule"] == rule).cloned().unwrap_or_default()
}

fn daily() -> Files {
    trigger("daily", json!({"frequency": "Day"}), json!({}))
}

#[test]
fn a_linked_service_gives_each_activity_its_cluster() {
    let cases = [
        (json!({"newClusterNumOfWorker": 3}), "/num_workers", json!(3)),
        (json!({"newClusterNumOfWorker": " 2 : 8 "}), "/autoscale", json!({"min_workers": 2, "max_workers": 8})),
        (json!({"newClusterNumOfWorker": "#{workers}#"}), "/num_workers", json!("?")),
        (json!({"newClusterNumOfWorker": "@concat('1:', string(4))"}), "/autoscale/max_workers", json!(4)),
        (json!({"existingClusterId": ""}), "/num_workers", json!(2)),
        (json!({"instancePoolId": "pool"}), "/node_type_id", Json::Null),
        (json!({"newClusterInitScripts": []}), "/init_scripts", Json::Null),
        (json!({"newClusterInitScripts": ["/Volumes/a"]}), "/init_scripts/0/volumes/destination", json!("/Volumes/a")),
        (json!({"newClusterLogDestination": "dbfs:/a"}), "/cluster_log_conf/dbfs/destination", json!("dbfs:/a")),
        (json!({"newClusterSparkConf": {"a": true}}), "/spark_conf/a", json!("true")),
        (json!({"newClusterCustomTags": {"a": "@@b"}}), "/custom_tags/a", json!("@b")),
        (json!({"newClusterCustomTags": {"a": "kim@example.com"}}), "/custom_tags/a", json!("kim@example.com")),
        (json!({"newClusterCustomTags": {"a": "n-@{int('7')}"}}), "/custom_tags/a", json!("n-7")),
        (json!({"newClusterCustomTags": {"a": "n-@{utcnow()}"}}), "/custom_tags/a", json!("?")),
    ];
    for (settings, path, expected) in cases {
        let tasks = tasks(&factory(&[service(settings.clone()), pipeline("etl", &[notebook("Load")])]));
        assert_eq!(tasks[0]["new_cluster"].pointer(path).unwrap_or(&Json::Null), &expected, "{settings}");
    }
}

#[test]
fn a_linked_service_that_is_missing_is_unknown_and_never_serverless() {
    let project = factory(&[pipeline("etl", &[notebook("Load"), notebook("Clean")])]);
    assert_eq!(tasks(&project)[1]["new_cluster"], "?");
    let findings = project.findings(&[]);
    assert_eq!(
        findings.iter().filter(|one| one.contains("service \"Spark\" was not found")).count(),
        1,
        "{findings:?}"
    );
    assert_eq!(estimate(&project, "etl")["per_run"], Json::Null);
}

#[test]
fn a_dependency_that_cannot_be_met_is_reported() {
    let message = |load: Json, awaited: &str| {
        let activities = [load, after(notebook("Clean"), awaited, "Succeeded")];
        finding(&factory(&[service(json!({})), pipeline("etl", &activities)]), "not-analysed")["message"].clone()
    };
    let left_out = |name| format!("no activity \"{name}\" runs before this one, so the dependency on it was left out");
    assert_eq!(message(notebook("Load"), "Load"), Json::Null);
    assert_eq!(message(notebook("Load"), "Laod"), left_out("Laod"));
    assert_eq!(message(after(notebook("Load"), "Clean", "Succeeded"), "Load"), left_out("Clean"));
}

#[test]
fn a_cluster_id_that_is_left_blank_is_still_all_purpose() {
    let blank =
        part("linkedService", "Spark", json!({"type": "AzureDatabricks", "typeProperties": {"existingClusterId": ""}}));
    assert_eq!(tasks(&factory(&[blank, pipeline("etl", &[notebook("Load")])]))[0]["existing_cluster_id"], "?");
}

#[test]
fn a_bare_list_of_activities_is_a_pipeline() {
    let list = file("etl.json", json!([notebook("Load")]).to_string());
    assert_eq!(tasks(&factory(&[service(json!({})), list]))[0]["new_cluster"]["num_workers"], 2);
}

#[test]
fn each_factory_uses_its_own_linked_service() {
    let under =
        |folder: &str, files: Files| files.into_iter().map(|(name, text)| (format!("{folder}/{name}"), text)).collect();
    let sized = |folder, workers| under(folder, service(json!({"newClusterNumOfWorker": workers})));
    let etl = under("b", pipeline("etl", &[notebook("Load")]));
    let cluster =
        |services: &[Files]| tasks(&factory(&[services.concat(), Files::clone(&etl)]))[0]["new_cluster"].clone();
    assert_eq!(cluster(&[sized("a", "1"), sized("b", "5")])["num_workers"], 5);
    assert_eq!(cluster(&[sized("a", "1")])["num_workers"], 1);
    assert_eq!(cluster(&[sized("a", "1"), sized("c", "5")]), "?");
}

#[test]
fn a_parameter_is_known_where_every_trigger_agrees() {
    let workers = |passed: &[Json]| {
        let reference = json!({"referenceName": "Spark", "parameters": {"n": "@pipeline().parameters.size"}});
        let etl = json!({
            "activities": [with(notebook("Load"), json!({"linkedServiceName": reference}))],
            "parameters": {"size": {"type": "string", "defaultValue": "3"}}
        });
        let mut parts =
            vec![service(json!({"newClusterNumOfWorker": "@linkedService().n"})), part("pipeline", "etl", etl)];
        let named = passed.iter().zip(["a", "b"]);
        parts.extend(named.map(|(values, name)| trigger(name, json!({"frequency": "Day"}), values.clone())));
        tasks(&factory(&parts))[0]["new_cluster"]["num_workers"].clone()
    };
    assert_eq!(workers(&[]), 3);
    assert_eq!(workers(&[json!({"size": "9"})]), 9);
    assert_eq!(workers(&[json!({"size": "3"}), json!({})]), 3);
    assert_eq!(workers(&[json!({"size": "9"}), json!({})]), "?");
    assert_eq!(workers(&[json!({"size": "@trigger().outputs.size"})]), "?");
}

#[test]
fn a_global_parameter_is_known_where_the_files_that_define_it_agree() {
    let path = |values: &[Json]| {
        let load =
            with(notebook("Load"), json!({"typeProperties": {"notebookPath": "@pipeline().globalParameters.p"}}));
        let globals =
            values.iter().zip(["a", "b"]).map(|(all, name)| part("factory", name, json!({"globalParameters": all})));
        let parts: Vec<Files> = globals.chain([service(json!({})), pipeline("etl", &[load])]).collect();
        tasks(&factory(&parts))[0]["notebook_task"]["notebook_path"].clone()
    };
    assert_eq!(path(&[json!({"p": {"value": "/a"}}), json!({})]), "/a");
    assert_eq!(path(&[json!({"p": {"value": "/a"}}), json!({"p": {"value": "/b"}})]), "?");
}

#[test]
fn a_trigger_fires_as_its_recurrence_says() {
    let cases = [
        (json!({"frequency": "Minute", "interval": 30, "timeZone": "Eastern Standard Time"}), json!("1460.0000")),
        (json!({"frequency": "Hour", "interval": 2}), json!("365.0000")),
        (json!({"frequency": "Day", "schedule": {"minutes": [0]}}), json!("730.0000")),
        (json!({"frequency": "Day", "schedule": {"hours": [1, 5, 9], "minutes": [0, 30]}}), json!("182.5000")),
        (json!({"frequency": "Week", "interval": 2}), json!("2.1667")),
        (json!({"frequency": "Week", "schedule": {"weekDays": ["saturday", "Sunday"]}}), json!("8.6667")),
        (json!({"frequency": "Month", "schedule": {"monthDays": [1, -1]}}), json!("2.0000")),
        (json!({"frequency": "Month", "schedule": {"monthDays": [31]}}), json!("0.5833")),
        (
            json!({"frequency": "Month", "schedule": {"monthlyOccurrences": [{"day": "Friday", "occurrence": -1}]}}),
            json!("1.0000"),
        ),
        (json!({"frequency": "Month", "interval": 3}), json!("0.3333")),
        (json!({"frequency": "Month", "endTime": "2026-06-01T00:00:00Z"}), json!("0.0000")),
        (json!({"frequency": "Month", "endTime": "2027-06-01T00:00:00Z"}), json!("1.0000")),
        (json!({"frequency": "Fortnight"}), Json::Null),
        (json!({"frequency": "Month", "schedule": {"monthDays": [0]}}), Json::Null),
        (
            json!({"frequency": "Month", "schedule": {"monthlyOccurrences": [{"day": "Friday", "occurrence": 6}]}}),
            Json::Null,
        ),
        (json!({"frequency": "Hour", "interval": "#{hours}#"}), Json::Null),
    ];
    for (recurrence, fires) in cases {
        let parts =
            [service(json!({})), pipeline("etl", &[notebook("Load")]), trigger("t", recurrence.clone(), json!({}))];
        assert_eq!(estimate(&factory(&parts), "etl")["runs_per_month"], fires, "{recurrence}");
    }
}

#[test]
fn a_trigger_that_cannot_be_read_says_why() {
    let findings = |start: &str| {
        let daily = trigger("t", json!({"frequency": "Day", "startTime": start}), json!({}));
        factory(&[service(json!({})), pipeline("etl", &[notebook("A")]), daily]).findings(&[])
    };
    assert!(matches!(&findings("05/01/2026")[..], [one] if one.contains("its startTime is not a time")));
    assert_eq!(findings("2026-01-05T06:00:00-08:00"), [""; 0]);
}

#[test]
fn the_cloud_is_azure_unless_the_domain_is_of_another() {
    let refusal = |domain: &str| {
        let on_aws_machines = service(json!({"domain": domain, "newClusterNodeType": "i3.xlarge"}));
        finding(&factory(&[on_aws_machines, pipeline("etl", &[notebook("A")])]), "invalid-spec")["message"].clone()
    };
    assert!(refusal("").as_str().unwrap().contains("the workspace is on Azure"));
    assert_eq!(refusal("https://example.cloud.databricks.com"), Json::Null);
}

#[test]
fn only_the_activities_that_surely_run_are_priced() {
    let run = |second: Json| {
        let estimate = estimate(&factory(&[service(json!({})), pipeline("etl", &[notebook("A"), second])]), "etl");
        (estimate["run_minutes"].as_str().unwrap().to_owned(), estimate["complete"] == true)
    };
    let holding = |kind: &str, settings: Json| {
        after(json!({"name": "C", "type": kind, "typeProperties": settings}), "A", "Succeeded")
    };
    let cases = [
        (notebook("B"), "35.0000", true),
        (after(notebook("B"), "A", "Completed"), "70.0000", true),
        (after(notebook("B"), "A", "Failed"), "35.0000", true),
        (with(after(notebook("B"), "A", "Succeeded"), json!({"state": "Inactive"})), "35.0000", true),
        (
            holding("ForEach", json!({"items": [1, 2], "isSequential": true, "activities": [notebook("B")]})),
            "105.0000",
            true,
        ),
        (holding("Until", json!({"activities": [notebook("B")]})), "70.0000", false),
    ];
    for (second, minutes, is_complete) in cases {
        assert_eq!(run(second.clone()), (minutes.to_owned(), is_complete), "{second}");
    }
    assert!(!run(holding("IfCondition", json!({"ifTrueActivities": [notebook("B")]}))).1);
}

#[test]
fn a_pipeline_is_fired_by_its_callers_and_awaited_only_on_request() {
    for (settings, minutes) in [(json!({"waitOnCompletion": true}), "70.0000"), (json!({}), "35.0000")] {
        let etl = pipeline("etl", &[execute("child", settings), after(notebook("B"), "Run child", "Succeeded")]);
        let project = factory(&[service(json!({})), etl, pipeline("child", &[notebook("A")]), daily()]);
        assert_eq!(estimate(&project, "etl")["run_minutes"], minutes);
        assert_eq!(estimate(&project, "child")["runs_per_month"], "30.4167");
    }
}

#[test]
fn a_pipeline_of_several_activities_is_compared_on_each_layout() {
    let workflows = |activities: &[Json]| {
        cost(&factory(&[service(json!({})), pipeline("etl", activities), daily()]))["workflows"].clone()
    };
    let chain = workflows(&[notebook("A"), after(notebook("B"), "A", "Succeeded")]);
    let month =
        |layout: &str| chain[0]["alternatives"][layout]["per_month"]["total"].as_str().unwrap().parse::<f64>().unwrap();
    assert!(
        month("shared_job_cluster") < month("cluster_per_task") && month("cluster_per_task") < month("all_purpose")
    );
    assert_eq!(workflows(&[notebook("A")]), json!([]));
}

#[test]
fn advice_is_in_data_factorys_terms() {
    let cases = [
        (json!({"existingClusterId": "0101-a"}), "job-on-all-purpose", "`existingClusterId`"),
        (json!({}), "cluster-per-task", "Databricks Job activity"),
        (json!({"newClusterNumOfWorker": "0"}), "single-node-incomplete", "`newClusterSparkConf`"),
    ];
    for (settings, rule, advice) in cases {
        let etl = pipeline("etl", &[notebook("A"), after(notebook("B"), "A", "Succeeded")]);
        let found = finding(&factory(&[service(settings), etl, daily()]), rule);
        assert!(found["help"].as_str().unwrap().contains(advice), "{found}");
    }
    let sound = factory(&[service(json!({})), pipeline("etl", &[notebook("Load orders"), notebook("B")]), daily()]);
    assert_eq!(sound.findings(&[]), [""; 0]);
}

#[test]
fn a_plan_changes_a_linked_service_once_for_all_its_activities() {
    let etl = pipeline("etl", &[notebook("A"), after(notebook("B"), "A", "Succeeded")]);
    let project = factory(&[service(json!({})), etl, daily()]);
    let plan = project.json(&["optimize", "--risk", "high"]);
    assert_eq!(plan["steps"].as_array().unwrap().len(), 1, "{plan}");
    let edits = project.run(&["optimize", "--risk", "high", "--diff"]).transcript();
    assert_eq!(edits.matches("+ \"newClusterNodeType\"").count(), 1, "{edits}");
}

#[test]
fn a_move_from_an_all_purpose_cluster_keeps_only_what_a_linked_service_can_set() {
    let edits = |more: &str| {
        let team = cluster("2", &format!(r#", "cluster_id": "0101-a", "autotermination_minutes": 60{more}"#));
        let team = file("team.json", team.replace("i3.xlarge", "Standard_D4ds_v5"));
        let parts = [service(json!({"existingClusterId": "0101-a"})), pipeline("etl", &[notebook("A")]), daily(), team];
        factory(&parts).run(&["optimize", "--diff"]).transcript()
    };
    let moved = edits("");
    assert!(moved.contains("existingClusterId") && moved.contains(r#"+ "newClusterNumOfWorker": "2","#), "{moved}");
    assert!(!edits(r#", "runtime_engine": "PHOTON""#).contains("existingClusterId"));
}

#[test]
fn a_token_in_a_linked_service_is_never_shown() {
    let settings = json!({"existingClusterId": "0101-a", "accessToken": {"type": "SecureString", "value": "hunter2"}});
    let on_one_line = service(settings).into_iter().map(|(name, text)| (name, text.replace(['\n', ' '], ""))).collect();
    let shown = factory(&[on_one_line, pipeline("etl", &[notebook("A")])]).run(&["check"]).transcript();
    assert!(shown.contains("0101-a") && !shown.contains("hunter2"), "{shown}");
}

#[test]
fn a_part_that_does_not_parse_is_an_error_and_the_rest_is_read() {
    let broken = file("pipeline/b.json", pipeline("b", &[notebook("A")]).remove(0).1.replacen('[', "", 1));
    let stranger = file("pipeline/c.json", r#"{"properties": {"activities": [{"type": "Copy", "typeProperties": "#);
    let project = factory(&[service(json!({})), pipeline("etl", &[notebook("A")]), broken, stranger]);
    let findings = project.findings(&[]);
    assert!(matches!(&findings[..], [one] if one.starts_with("error syntax-error pipeline/b.json")), "{findings:?}");
    assert_eq!(keys(&project, &[]), ["etl"]);
}

#[test]
fn a_linked_service_in_terraform_is_checked_under_each_variable_file() {
    let module = r#"variable "most" { default = 2 }
resource "azurerm_data_factory_linked_service_azure_databricks" "spark" {
  name = "Spark"
  new_cluster_config {
    cluster_version       = "17.3.x-scala2.13"
    node_type             = "Standard_D4ds_v5"
    max_number_of_workers = var.most
  }
}"#;
    let parts = [file("main.tf", module), file("prod.tfvars", "most = 30"), pipeline("etl", &[notebook("A")])];
    let project = factory(&parts);
    assert_eq!(tasks(&project)[0]["new_cluster"]["autoscale"], json!({"min_workers": 1, "max_workers": 2}));
    let prod = resources(&project, &[]).into_iter().find(|job| job["target"] == "prod").unwrap();
    assert_eq!(prod["spec"]["job_clusters"][0]["new_cluster"]["autoscale"]["max_workers"], 30);
}

#[test]
fn a_web_activity_gets_a_note_only_if_it_sends_compute() {
    let findings = |endpoint: &str| {
        let body = json!({"tasks": [{"task_key": "a", "notebook_task": {"notebook_path": "/a"}}]});
        let settings = json!({"url": format!("https://example.com/api/2.1/{endpoint}"), "body": body});
        let web = json!({"name": "Send", "type": "WebActivity", "typeProperties": settings});
        let project = factory(&[service(json!({})), pipeline("etl", &[web, notebook("A")])]);
        assert_eq!(keys(&project, &[]), ["etl"]);
        project.findings(&[])
    };
    for endpoint in ["jobs/runs/submit", "instance-pools/create"] {
        assert!(matches!(&findings(endpoint)[..], [one] if one.contains("this Web activity")), "{endpoint}");
    }
    assert_eq!(findings("jobs/run-now"), [""; 0]);
}

#[test]
fn an_arm_template_gets_a_note_only_if_it_is_the_only_copy() {
    let exported = json!({"name": "[concat(parameters('f'), '/etl')]", "properties": {"activities": [notebook("A")]}});
    let template = file("arm.json", json!({"resources": [exported]}).to_string());
    let findings = project(&template).findings(&[]);
    assert!(
        matches!(&findings[..], [one] if one.starts_with("note not-analysed") && one.contains("ARM")),
        "{findings:?}"
    );
    assert_eq!(factory(&[template, service(json!({})), pipeline("etl", &[notebook("A")])]).findings(&[]), [""; 0]);
}
