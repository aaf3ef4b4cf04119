//! What `cost` and `prices` print.

use serde_json::json;

use crate::support::Project;
use crate::support::jobs::{DAILY, HOUR_EACH, cluster, job, on_own_cluster, on_team, project, task, team, with};

fn mixed() -> Project {
    let serverless = job("features", DAILY, json!([task("t", json!({}))]));
    project(
        "",
        &[team(60), on_team("report", DAILY), on_own_cluster("etl", DAILY), on_own_cluster("adhoc", ""), serverless],
    )
}

fn cost(project: &Project, args: &[&str]) -> String {
    project.run(&[&HOUR_EACH[..], args].concat()).transcript()
}

#[test]
fn the_default_report() {
    insta::assert_snapshot!(cost(&mixed(), &[]), @r#"
    exit 0
    Total: at least $267.67 a month
    - Set: $267.67, from your specs and settings.
    - Unknown: all or part of the month for 2 of 5 resources.
    - Typical, and not in the total: $53-373 a month for 1 resource. This comes from published small
      serverless runs (5 to 35 DBUs an hour).
    - Default disks add about $7.59 a month, which is not in the total.

    Next step: run `bricklint sync --usage --warehouse ID` to fill in 2 resources.

    Job       Runs  DBUs  Per month  Job cluster  All-purpose   Saving
    ──────────────────────────────────────────────────────────────────
    report    30.4   243    $209.88       $57.79               $152.08
    etl       30.4   122     $57.79                   $209.88
    adhoc        ?        $1.90/run                 $6.90/run
    features  30.4         unpriced

    Shared compute  Hours  Per hour  Per month  Beyond its jobs
    ───────────────────────────────────────────────────────────
    cluster team     63.4     $3.40    $209.88            $0.00

    Savings
    - $152.08 a month on job report: run it on a job cluster, assuming that nothing else uses cluster
      "team".
    - `bricklint optimize` searches for every saving that the policies allow, node types included.

    Unpriced
    - runs of job adhoc: it has no schedule. To price it: pass --runs-per-month or --history, or set
      runs_per_month under [usage].
    - task t of job features: serverless use is not in the spec. To price it: set dbus_per_hour under
      [usage] in bricklint.toml; --history with billing usage would measure it.

    Assumptions
    - From flags: duration 1h.
    - From the config: prices [prices].
    - From the specs: cloud aws.
    - By default: region us-east-1; tier premium; startup 5m; idle 1h.

    USD, without disks, network or tax. A month is 1/12 of 2027. --explain NAME shows the calculation.
    "#);
}

#[test]
fn explain_shows_arithmetic_that_adds_up() {
    insta::assert_snapshot!(cost(&mixed(), &["--explain", "report"]), @r#"
    exit 0
    job report (r1.json:1)

    A run takes 1h
    Task  Runs on                           Ready  Starts  Ends
    ───────────────────────────────────────────────────────────
    t     all-purpose team (3 × i3.xlarge)     0s      0s    1h

    The bill for a run
                                    Count   Hours        Quantity  Price   Amount
    ─────────────────────────────────────────────────────────────────────────────
    team, starting
    · driver: i3.xlarge on demand       1  0.0833  0.0833 VM-hour  $0.30  $0.0250
    · workers: i3.xlarge on demand      3  0.0833    0.25 VM-hour  $0.30  $0.0750
    team, busy
    · driver: all-purpose           1 × 1       1           1 DBU  $0.55  $0.5500
    · workers: all-purpose          3 × 1       1           3 DBU  $0.55  $1.6500
    · driver: i3.xlarge on demand       1       1       1 VM-hour  $0.30  $0.3000
    · workers: i3.xlarge on demand      3       1       3 VM-hour  $0.30  $0.9000
    team, idle
    · driver: all-purpose           1 × 1       1           1 DBU  $0.55  $0.5500
    · workers: all-purpose          3 × 1       1           3 DBU  $0.55  $1.6500
    · driver: i3.xlarge on demand       1       1       1 VM-hour  $0.30  $0.3000
    · workers: i3.xlarge on demand      3       1       3 VM-hour  $0.30  $0.9000
    Total                                                                 $6.9000

    It is charged 100% of the hours of cluster team, in proportion to the time that its tasks spend
    there. Count × hours = quantity, and quantity × price = amount. A count of DBUs is nodes × DBUs an
    hour.

    A month
    - 30.4167 runs × $6.9000 = $209.88
    - That is 243.3333 DBUs for $133.83, and $76.04 for VMs.

    Alternatives
                                    Per run  Per month  Change in totals
    ────────────────────────────────────────────────────────────────────
    run it on a job cluster, assuming that nothing else uses cluster "team"
                                      $1.90     $57.79          -$152.08

    On other compute
                 Per run  Per month
    ───────────────────────────────
    Job cluster    $1.90     $57.79
    All-purpose    $6.90    $209.88
    Pool           $3.10     $94.29

    Break-even
    - Serverless is cheaper if a run uses under 19.7 DBUs.
    - Photon pays for itself if it is over 1.65 times as fast.

    Beside these figures
    - Its default disks add about $4.99 a month.

    Assumptions
    Setting   Value      Source
    ──────────────────────────────────
    cloud     aws        from the spec
    region    us-east-1  default
    tier      premium    default
    prices    [prices]   config
    startup   5m         default
    duration  1h         flag
    "#);
}

#[test]
fn a_sweep_has_a_column_for_each_value() {
    let report = cost(&project("", &[on_own_cluster("etl", DAILY)]), &["--sweep", "num_workers=1,7"]);
    insta::assert_snapshot!(report.split("\n\n").next().unwrap(), @r"
    exit 0
    A month by num_workers
            as written        1        7
    ────────────────────────────────────
    etl         $57.79   $28.90  $115.58
    Total       $57.79   $28.90  $115.58
    Change              -$28.90  +$57.79
    ");
    let by_setting = project("", &[on_own_cluster("etl", DAILY)]).json(&["cost", "--sweep", "duration=1h,2h"]);
    assert_eq!(by_setting["sweep"]["values"][1]["estimates"][0]["per_run"]["total"], "3.7000");
}

#[test]
fn groups_go_by_the_jobs_tag_then_its_clusters() {
    let tagged = |team: &str| json!({"new_cluster": with(cluster(), json!({"custom_tags": {"team": team}}))});
    let split = job("split", DAILY, json!([task("a", tagged("data")), task("b", tagged("ml"))]));
    let whole = with(job("whole", DAILY, json!([task("a", tagged("ml"))])), json!({"tags": {"team": "data"}}));
    let project = project("", &[split, whole, on_own_cluster("plain", DAILY)]);
    insta::assert_snapshot!(cost(&project, &["--group-by", "tag:team", "--format", "csv"]), @r#"
    exit 0
    tag,value,resources,complete,dbus,dbu_cost,vm_cost,low,per_month,high,percent
    "team","data",2,true,243.3333,36.5000,79.0833,115.5833,115.5833,115.5833,50.0000
    "team","ml",1,true,121.6667,18.2500,39.5417,57.7917,57.7917,57.7917,25.0000
    "team","(no tag)",1,true,121.6667,18.2500,39.5417,57.7917,57.7917,57.7917,25.0000
    "#);
}

#[test]
fn strict_fails_on_anything_unpriced() {
    assert_eq!(mixed().run(&["cost", "--strict"]).code, 1);
    assert_eq!(project("", &[]).run(&["cost", "--strict"]).code, 1);
    assert_eq!(project("", &[on_own_cluster("etl", DAILY)]).run(&["cost", "--strict"]).code, 0);
}

#[test]
fn a_long_name_still_fits_100_columns() {
    let name = "nightly_reconciliation_".repeat(4);
    let project = project("", &[team(60), on_team(&name, DAILY)]);
    for args in [&[][..], &["--explain", &name], &["--sweep", "num_workers=1,2,3,4,5000"]] {
        let report = cost(&project, args);
        assert!(report.lines().all(|line| line.chars().count() <= 100), "{report}");
    }
}

#[test]
fn a_name_stays_text_in_every_format() {
    let project = project("", &[on_own_cluster("</script><b>=1+1|\u{1b}[31m", DAILY), on_own_cluster("=1+1", DAILY)]);
    assert!(cost(&project, &["--color", "never"]).contains(r"|\u{1b}[31m"));
    assert!(cost(&project, &["--format", "markdown"]).contains(r"| \</script\>\<b\>=1+1\|"));
    let csv = project.run(&["cost", "--format", "csv"]).stdout;
    let names: Vec<String> =
        csv::Reader::from_reader(csv.as_bytes()).records().map(|row| row.unwrap()[1].into()).collect();
    assert_eq!(names, [r"</script><b>=1+1|\u{1b}[31m", "'=1+1"]);
}

#[test]
fn old_and_stand_in_prices_say_so() {
    let on = |node_type: &str| {
        let spec = with(cluster(), json!({"node_type_id": node_type}));
        project("", &[job("j", DAILY, json!([task("t", json!({"new_cluster": spec}))]))])
    };
    assert!(cost(&on("m-fleet.xlarge"), &[]).contains("Stand-in prices: m-fleet.xlarge is priced as m5.xlarge."));
    assert!(cost(&on("m5.xlarge"), &["--region", "eu-west-1"]).contains("m5.xlarge on demand dates from 2025-04-04"));
}

#[test]
fn prices_shows_a_node_type_with_its_dates() {
    let project = Project::new(&[]);
    let node = &project.json(&["prices", "standard_ds3_v2"])["node_types"][0];
    assert_eq!([&node["region"], &node["on_demand"]["value"], &node["job_per_hour"]], ["eastus", "0.293", "0.5180"]);
    assert_eq!(node["on_demand"]["as_of"], "2026-10-19");
    assert_eq!(project.json(&["prices", "--cloud", "azure"])["dbus"][0]["price"]["value"], "0.30");
    let run = project.run(&["prices", "i3.xlrge"]);
    assert!(run.code == 2 && run.stderr.contains("did you mean `i3.xlarge`?"));
}
