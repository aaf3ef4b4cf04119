//! Times a release build beside conftest and `cat`, and prints the tables of `docs/speed.md`: `cargo bench --bench speed`.

mod corpus;
#[path = "../cli/support/editor.rs"]
mod editor;
mod measure;
mod server;
mod shapes;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use serde_json::Value as Json;

use corpus::Corpus;
use measure::{Figures, Job, race};

const CHECK: &str = "check --policy policy.json";
const COST: &str = "cost --policy policy.json";
const OPTIMIZE: &str = "optimize --policy policy.json";
const BUNDLE: Corpus = Corpus { targets: 3, ..Corpus::of(1000) };

fn main() -> ExitCode {
    if Command::new("conftest").arg("--version").output().is_err() {
        eprintln!("conftest is not on PATH. conda-forge has it; docs/speed.md says how to install it.");
        return ExitCode::from(2);
    }
    let tables: [(&str, fn()); 6] = [
        ("conftest", beside_conftest),
        ("house-rules", house_rules),
        ("growth", growth),
        ("shapes", shapes),
        ("hook", hook),
        ("server", typing),
    ];
    let asked: Vec<String> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    for (name, print) in tables {
        if asked == [name] {
            print();
        } else if asked.is_empty() || asked.iter().any(|asked| asked == name) {
            // A child's peak memory is never below its parent's, so no table may inherit what the last one used.
            assert!(Command::new(std::env::current_exe().unwrap()).arg(name).status().unwrap().success());
        }
    }
    ExitCode::SUCCESS
}

fn beside_conftest() {
    let [thousand, many] = [1000, 10_000].map(|jobs| prepared(&format!("jobs-{jobs}"), Corpus::of(jobs)));
    let bundle = prepared("bundle", BUNDLE);
    let one_file = "jobs/job_00010.json";
    assert_eq!([ours_found(&many, one_file), theirs_found(&many, one_file)], [[1, 0]; 2]);
    for (folder, jobs) in [(&thousand, 1000), (&many, 10_000)] {
        assert_eq!([ours_found(folder, "jobs"), theirs_found(folder, "jobs")], [Corpus::of(jobs).faults(); 2]);
    }
    assert_eq!(ours_found(&bundle, "."), BUNDLE.faults().map(|faults| faults * BUNDLE.targets));

    println!("| Work | bricklint | conftest | Times faster | `cat` |\n|---|--:|--:|--:|--:|");
    let row = |work: &str, [ours, theirs, floor]: [Figures; 3]| {
        let lead = theirs.milliseconds / ours.milliseconds;
        println!("| {work} | {ours} | {theirs} | {lead:.1} | {:.0} ms |", floor.milliseconds);
    };
    let check = |folder: &Path, path: &str| bricklint(&format!("{CHECK} {path}"), folder);
    let cat_one = Job::new("cat", one_file, &many);
    row("`check`, one job file", race([check(&many, one_file), conftest(one_file, &many), cat_one], 41));
    let cost = bricklint(&format!("{COST} jobs"), &many);
    let [ours, theirs, floor, cost] =
        race([check(&many, "jobs"), conftest("jobs", &many), cat(&many, "jobs"), cost], 7);
    row("`check`, 10,000 job files", [ours, theirs, floor]);
    println!("| `cost`, the same: {:.1} times `check` | {cost} | | | |", cost.milliseconds / ours.milliseconds);
    let [ours, plan] = race([check(&thousand, "jobs"), bricklint(&format!("{OPTIMIZE} jobs"), &thousand)], 11);
    let times = plan.milliseconds / ours.milliseconds;
    println!("| `optimize`, 1,000 job files: {times:.1} times their `check` | {plan} | | | |");
    let jobs = [check(&bundle, "."), conftest("jobs", &thousand), cat(&bundle, "resources")];
    row("`check`, a bundle of 1,000 jobs in 3 targets", race(jobs, 11));
}

/// The manual's ten rules, one of which has every job priced.
fn house_rules() {
    let folder = prepared("house-rules", Corpus::of(10_000));
    let blocks =
        include_str!("../../docs/ten-house-rules.md").split("```").filter_map(|block| block.strip_prefix("toml\n"));
    std::fs::write(folder.join("house.toml"), blocks.collect::<String>()).unwrap();
    let [without, with] =
        ["bricklint.toml", "house.toml"].map(|config| bricklint(&format!("{CHECK} jobs --config {config}"), &folder));
    assert!(with.output().contains("[expensive-job-has-owner]"));
    let [without, with] = race([without, with], 7);
    println!("\n| Work | No house rules | Ten house rules | Times as long |\n|---|--:|--:|--:|");
    println!("| `check`, 10,000 job files | {without} | {with} | {:.1} |", with.milliseconds / without.milliseconds);
}

fn growth() {
    type Scaled = fn(usize) -> Corpus;
    let tenfold: [(&str, Scaled); 4] = [
        ("Jobs, 1,000 to 10,000", |times| Corpus::of(1000 * times)),
        ("Tasks in each of 100 jobs, 100 to 1,000", |times| Corpus { tasks: Some(100 * times), ..Corpus::of(100) }),
        ("Targets of 500 jobs, 4 to 40", |times| Corpus { targets: 4 * times, ..Corpus::of(500) }),
        ("Policy rules for 1,000 jobs, 300 to 3,000", |times| Corpus { rules: 300 * times, ..Corpus::of(1000) }),
    ];
    println!("\n| Ten times the | `check` time | memory | `cost` time | memory |\n|---|--:|--:|--:|--:|");
    for (number, (what, corpus)) in tenfold.into_iter().enumerate() {
        let folders = [1, 10].map(|times| prepared(&format!("growth-{number}-{times}"), corpus(times)));
        let factors = [CHECK, COST].map(|command| {
            let [small, large] = race(folders.each_ref().map(|folder| bricklint(command, folder)), 5);
            format!("×{:.1} | ×{:.1}", large.milliseconds / small.milliseconds, large.mebibytes / small.mebibytes)
        });
        println!("| {what} | {} |", factors.join(" | "));
    }
}

fn shapes() {
    type Shape = fn(&Path, usize);
    let shapes: [(&str, Shape, usize, &str); 7] = [
        ("A chain of 3 and 30 hourly jobs on one cluster", shapes::chain, 3, "check"),
        ("The same", shapes::chain, 3, "cost --format json"),
        ("The same", shapes::chain, 3, "cost --format html"),
        ("A diamond 4 and 40 jobs deep", shapes::diamond, 4, "cost --format html"),
        (
            "1,000 and 10,000 fixable findings in one file",
            shapes::fixable_findings,
            1000,
            "check --diff --unsafe-fixes",
        ),
        ("300 and 3,000 `[[ignore]]` entries", shapes::ignored_files, 300, "check"),
        ("20,000 and 200,000 runs of history", shapes::history, 20_000, "diff --base HEAD"),
    ];
    println!("\n| Shape | Command | Small | Ten times as large |\n|---|---|--:|--:|");
    for (number, (what, write, size, command)) in shapes.into_iter().enumerate() {
        let jobs = [1, 10].map(|times| {
            let folder = emptied(&format!("shape-{number}-{times}"));
            write(&folder, size * times);
            bricklint(&format!("{command} --policy policy.json"), &folder)
        });
        let [small, large] = race(jobs, 3).map(|figures| figures.milliseconds);
        println!("| {what} | `{command}` | {small:.0} ms | {large:.0} ms |");
    }
}

fn hook() {
    let folder = emptied("large-repository");
    corpus::write_large_repository(&folder, 50_000);
    let hook = |file: &str| bricklint(&format!("check --changed {file}"), &folder);
    assert!(hook("jobs/job_00010.json").output().contains("policy-violation"));
    let files = ["jobs/job_00010.json", "services/s0/m0/f0.json", "services/s0/m0/f2.py"];
    let [job, data, code] = race(files.map(hook), 11);
    println!("\n| The one changed file | Hook |\n|---|--:|");
    println!(
        "| A job, whose policy is found by its id | {job} |\n| Unrelated JSON | {data} |\n| Unrelated Python | {code} |"
    );
}

fn typing() {
    let (many, bundle) = (prepared("jobs-10000", Corpus::of(10_000)), prepared("bundle", BUNDLE));
    server::latency([
        ("One of 10,000 job files", &many, "jobs/job_00010.json"),
        ("A bundle of 1,000 jobs in 3 targets", &bundle, "resources/job_00010.yml"),
    ]);
    server::memory(&prepared("small-bundle", Corpus { jobs: 10, ..BUNDLE }), "resources/job_00010.yml");
}

fn bricklint(args: &str, folder: &Path) -> Job {
    Job::new(env!("CARGO_BIN_EXE_bricklint"), &format!("{args} --as-of 2027-01-01"), folder)
}

fn conftest(args: &str, folder: &Path) -> Job {
    Job::new("conftest", &format!("test --no-color --combine --policy policy.rego {args}"), folder)
}

fn cat(folder: &Path, specs: &str) -> Job {
    let names =
        std::fs::read_dir(folder.join(specs)).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    Job::new("cat", &names.collect::<Vec<_>>().join(" "), &folder.join(specs))
}

/// Policy violations, and tasks on all-purpose clusters.
fn ours_found(folder: &Path, path: &str) -> [usize; 2] {
    let report = bricklint(&format!("{CHECK} {path} --format json"), folder).output();
    ["policy-violation", "job-on-all-purpose"].map(|rule| report.matches(&format!("\"rule\": \"{rule}\"")).count())
}

fn theirs_found(folder: &Path, path: &str) -> [usize; 2] {
    let report: Json = serde_json::from_str(&conftest(&format!("--output json {path}"), folder).output()).unwrap();
    ["failures", "warnings"].map(|kind| report[0][kind].as_array().map_or(0, Vec::len))
}

/// It stays afterwards, for the browser's benchmark and for profiling.
fn prepared(name: &str, corpus: Corpus) -> PathBuf {
    let folder = emptied(name);
    corpus.write(&folder);
    std::fs::write(folder.join("policy.rego"), include_str!("policy.rego")).unwrap();
    folder
}

fn emptied(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    if folder.exists() {
        std::fs::remove_dir_all(&folder).unwrap();
    }
    folder
}
