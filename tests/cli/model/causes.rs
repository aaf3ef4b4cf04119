//! Every change that moves a figure has a named cause in `diff`.

use serde_json::Value as Json;

use super::changes::{self, Change};
use super::generated::list;
use crate::support::assert_none;

/// The words of which a cause must hold one to have named the change.
fn names(change: &Change) -> Vec<&'static str> {
    match change.path.trim_end_matches(".value").rsplit('.').next().unwrap() {
        "jobs" => vec!["price"],
        "quartz_cron_expression" => vec!["quartz_cron_expression", "schedule"],
        attribute @ ("spark_version" | "runtime_engine") => vec![attribute, "photon"],
        attribute => vec![attribute],
    }
}

fn causes(row: &Json) -> Vec<String> {
    list(&row["causes"]).iter().map(|cause| cause.as_str().unwrap().to_lowercase()).collect()
}

#[test]
fn each_figure_that_moves_is_listed_with_what_moved_it() {
    let mut faults = Vec::new();
    for (files, changes) in changes::by_project() {
        let project = files.committed();
        let before = project.json(&["cost"]);
        for change in changes {
            change.applied_to(&files).write_to(&project);
            let (after, diff) = (project.json(&["cost"]), project.json(&["diff", "--base", "HEAD"]));
            let rows = list(&diff["changes"]);
            let mut fault = |text: String| faults.push(format!("{change}: {text}"));
            for (old, new) in list(&before["estimates"]).iter().zip(list(&after["estimates"])) {
                let has_moved = old["per_month"]["total"] != new["per_month"]["total"];
                if has_moved && !rows.iter().any(|row| row["resource"] == new["resource"]) {
                    fault(format!("{} moved and is not listed", new["resource"]));
                }
            }
            let all: Vec<String> = rows.iter().flat_map(causes).collect();
            let mut names = names(&change);
            // A job that only starts others has no row, so theirs may name the job instead.
            if !rows.iter().any(|row| row["resource"] == change.address) {
                names.extend(change.address.strip_prefix("job."));
            }
            if !all.iter().any(|cause| names.iter().any(|name| cause.contains(name))) {
                fault(format!("no cause names it: {all:?}"));
            }
            let is_wrong = |cause: &String| {
                let blames_prices = cause.contains("prices changed") && !change.path.starts_with("prices");
                blames_prices || cause.contains("its spec")
            };
            for row in rows.iter().filter(|row| causes(row).is_empty() || causes(row).iter().any(is_wrong)) {
                fault(format!("the causes of {} are {}", row["resource"], row["causes"]));
            }
        }
    }
    assert_none(faults);
}
