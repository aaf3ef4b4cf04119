//! `cost --format html`.

use rust_decimal::Decimal;
use serde_json::{Value as Json, json};

use crate::support::page::{HOSTILE, amount, between, cluster, figure, first_value, job};
use crate::support::{Project, Run, command, jobs, repository};

fn shop(args: &[&str]) -> Run {
    Run::of(command(&repository("fixtures/shop")).args(["cost", "--as-of", "2027-01-01"]).args(args))
}

#[test]
fn has_the_figures_of_the_json_report_and_the_three_charts() {
    let (html, json) = (shop(&["--format", "html"]).stdout, shop(&["--format", "json"]).json());
    for total in json["totals"].as_array().unwrap() {
        let card = between(&html, &format!("data-total=\"target {}\"", total["target"].as_str().unwrap()), "</p>");
        assert_eq!(first_value(card), total["per_month"]["total"]);
    }
    for estimate in json["estimates"].as_array().unwrap() {
        assert!(html.contains(&format!("<data value={}>", estimate["per_month"]["total"])), "{}", estimate["resource"]);
    }
    for chart in ["data-option=\"pool\"", "<polyline class=\"all_purpose\"", "class=\"gantt\""] {
        assert!(html.contains(chart), "{chart}");
    }
}

#[test]
fn refers_to_nothing_outside_itself() {
    let html = shop(&["--format", "html"]).stdout;
    for anchor in html.split("href=\"").skip(1).map(|rest| rest.split('"').next().unwrap()) {
        assert!(html.contains(&format!("id=\"{}\"", anchor.strip_prefix('#').unwrap())), "{anchor}");
    }
    assert!(!["src=", "url(", "@import", "http:", "https:"].iter().any(|reference| html.contains(reference)));
}

#[test]
fn a_name_stays_text_in_every_view() {
    let spec =
        job(HOSTILE, cluster(2)).replace("\"tasks\"", &format!("\"tags\": {{\"team\": \"{HOSTILE}\"}}, \"tasks\""));
    let project = Project::new(&[("job.json", &spec)]);
    for view in [&[][..], &["--explain", HOSTILE], &["--group-by", "tag:team"], &["--sweep", "num_workers=1,2"]] {
        let html = project.run(&[&["cost", "--format", "html"], view].concat()).stdout;
        assert!(html.contains("&#60;/script&#62;&#60;b&#62;=1+1") && !html.contains(HOSTILE), "{view:?}");
    }
}

#[test]
fn what_is_unknown_has_words_and_no_bar() {
    let project = Project::new(&[("job.json", &job("etl", Json::Null)), ("broken.json", "{\"task_key\": ")]);
    let html = project.run(&["cost", "--format", "html", "job.json", "broken.json"]).stdout;
    assert!(html.contains("serverless use is not in the spec") && html.contains("broken.json:1: "));
    assert!(!html.contains("$0.00") && !html.contains("class=\"bar\""));
}

#[test]
fn marks_the_break_even_where_there_is_one() {
    // Each task starts a cluster of its own, where one all-purpose cluster would serve all.
    let mut spec: Json = serde_json::from_str(&job("etl", cluster(2))).unwrap();
    let task = |key: u8| json!({"task_key": key.to_string(), "notebook_task": {"notebook_path": "/a"}, "new_cluster": cluster(2)});
    spec["tasks"] = (0..5).map(task).collect();
    let project = Project::new(&[("job.json", &spec.to_string())]);
    let cost = ["cost", "--duration", "2m"];
    let runs = &project.json(&cost)["estimates"][0]["break_even"]["all_purpose_runs_per_day"];
    let html = project.run(&[&cost[..], &["--format", "html"]].concat()).stdout;
    assert!(html.contains(&format!("Break-even: {} a day", runs.as_i64().unwrap())));
}

#[test]
fn the_assumptions_follow_the_totals_and_the_chapters_add_up_to_them() {
    let html = shop(&["--format", "html", "-t", "prod"]).stdout;
    assert!(between(&html, "class=\"totals\"", "Largest savings").contains("By default: "));
    let counted = |chapter: &str| {
        Some(figure(chapter, "in_total")).filter(Json::is_string).unwrap_or_else(|| figure(chapter, "per_month"))
    };
    let sum: Decimal = html.split("class=\"chapter ").skip(1).map(|chapter| amount(&counted(chapter))).sum();
    for total in [between(&html, "data-total=", "</p>"), between(&html, "id=\"sums\"", "</table>")] {
        assert!((amount(&first_value(total)) - sum).abs() < Decimal::new(1, 3));
    }
}

#[test]
fn a_file_that_ends_in_html_needs_no_format() {
    let project = Project::new(&[("job.json", &job("etl", cluster(2)))]);
    for command in ["cost", "optimize"] {
        let is_html = |args: &[&str]| {
            project.run(&[&[command, "-o"], args].concat());
            project.read(args[0]).starts_with("<!doctype html>")
        };
        assert!(is_html(&["x.html"]) && !is_html(&["x.txt"]) && !is_html(&["x.html", "--format", "json"]), "{command}");
    }
}

#[test]
fn no_change_or_sum_of_unpriced_work_is_shown_as_zero() {
    let mut paused = jobs::on_own_cluster("idle", jobs::DAILY);
    paused["schedule"]["pause_status"] = json!("PAUSED");
    let project = jobs::project("", &[paused, jobs::job("etl", jobs::DAILY, json!([jobs::task("t", json!({}))]))]);
    let sweep = project.run(&["cost", "--sweep", "num_workers=1"]).stdout;
    assert!(sweep.lines().any(|line| line.starts_with("Change") && line.ends_with(" ?")), "{sweep}");

    project.write("usage.csv", "sku_name,usage_date,usage_quantity,job_id\nPREMIUM_NEW,2026-11-01,5,7\n");
    let page = project.run(&["cost", "--history", "usage.csv", "--format", "html"]).stdout;
    for start in ["aria-label=\"The bill\"", "id=\"sums\""] {
        let section = between(&page, start, "</section>");
        assert!(section.contains("unpriced") && !section.contains("$0.00"), "{section}");
    }
}
