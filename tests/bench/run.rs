//! Times the whole program on generated projects: `cargo bench`.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value as Json, json};

const JOBS: usize = 1000;
const RUNS: usize = 21;

fn main() {
    // They stay, for the browser's benchmark to use.
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let (specs, bundle) = (folder.join("specs"), folder.join("bundle"));
    write_projects(&specs, &bundle);
    let cases: [(&str, &Path, &[&str]); 5] = [
        ("check, one job", &specs, &["check", "jobs/1.json", "--policy", "policy.json"]),
        ("check, 1,000 job files", &specs, &["check", "--policy", "policy.json"]),
        ("check, a bundle of 1,000 jobs in 3 targets", &bundle, &["check", "--policy", "../specs/policy.json"]),
        ("cost, 1,000 job files", &specs, &["cost"]),
        ("cost, a bundle of 1,000 jobs in 3 targets", &bundle, &["cost"]),
    ];
    for (name, folder, args) in cases {
        let mut times: Vec<Duration> = (0..RUNS).map(|_| time(folder, args)).collect();
        times.sort();
        println!("{name:44} {:>7.1} ms", times[RUNS / 2].as_secs_f64() * 1000.0);
    }
}

fn time(folder: &Path, args: &[&str]) -> Duration {
    let mut command = Command::new(env!("CARGO_BIN_EXE_bricklint"));
    let start = Instant::now();
    let status = command.args(args).current_dir(folder).stdout(Stdio::null()).status().unwrap();
    assert!(matches!(status.code(), Some(0 | 1)), "{args:?} did not run");
    start.elapsed()
}

fn write_projects(specs: &Path, bundle: &Path) {
    let write = |path: std::path::PathBuf, value: &Json| {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, format!("{value:#}")).unwrap();
    };
    let policy = json!({
        "spark_version": {"type": "regex", "pattern": r"1[5-7]\.[0-9]+\.x-scala2\.1[23]"},
        "node_type_id": {"type": "allowlist", "values": ["i3.xlarge", "m5d.xlarge"]},
        "autoscale.max_workers": {"type": "range", "maxValue": 20},
        "aws_attributes.first_on_demand": {"type": "fixed", "value": 1},
        "custom_tags.cost_center": {"type": "regex", "pattern": "CC-[0-9]{4}"},
        "docker_image.url": {"type": "forbidden"},
    });
    write(specs.join("policy.json"), &policy);
    let root = json!({
        "bundle": {"name": "bench"},
        "include": ["resources/*.yml"],
        "variables": {"least": {"default": 1}},
        "targets": {"dev": {"mode": "development"}, "test": {}, "prod": {"variables": {"least": 2}}},
    });
    write(bundle.join("databricks.yml"), &root);
    // A config marks a repository's root, so that nothing around these is read.
    [specs, bundle].iter().for_each(|root| fs::write(root.join("bricklint.toml"), "").unwrap());
    for number in 1..=JOBS {
        write(specs.join(format!("jobs/{number}.json")), &job(number, json!(2)));
        let resources = json!({"resources": {"jobs": {format!("job_{number}"): job(number, json!("${var.least}"))}}});
        write(bundle.join(format!("resources/{number}.yml")), &resources);
    }
}

/// Four tasks in a row on a shared cluster. Every tenth job breaks the policy; every twentieth uses an all-purpose cluster.
fn job(number: usize, min_workers: Json) -> Json {
    let task = |step: usize| {
        let mut task = json!({"task_key": format!("step_{step}"), "notebook_task": {"notebook_path": "/Shared/step"}});
        task["depends_on"] =
            (step.saturating_sub(1)..step).map(|before| json!({"task_key": format!("step_{before}")})).collect();
        if step == 0 && number.is_multiple_of(20) {
            task["existing_cluster_id"] = json!("0101-120000-abcd1234");
        } else {
            task["job_cluster_key"] = json!("main");
        }
        task
    };
    json!({
        "name": format!("job {number}"),
        "timeout_seconds": 14400,
        "schedule": {"quartz_cron_expression": format!("0 {} {} * * ?", number % 60, number % 24), "timezone_id": "Europe/Paris"},
        "job_clusters": [{"job_cluster_key": "main", "new_cluster": {
            "spark_version": "17.3.x-scala2.13",
            "node_type_id": "i3.xlarge",
            "autoscale": {"min_workers": min_workers, "max_workers": if number.is_multiple_of(10) { 40 } else { 8 }},
            "custom_tags": {"cost_center": format!("CC-{number:04}")},
        }}],
        "tasks": (0..4).map(task).collect::<Json>(),
    })
}
