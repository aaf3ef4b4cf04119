//! Lists each part of a workspace, and fetches in full the items that a listing cuts short.

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::Value as Json;

use super::{Databricks, USUAL_RUN_DAYS, tidy};
use crate::config::snapshot::Part;
use crate::schedule::DAY;

/// Orders numbers by size, and other ids by their text.
pub(super) type Id = (Option<u64>, String);

/// A part's items, tidied. One that moved between pages while they were fetched is there once.
pub(super) fn items(cli: &Databricks<'_>, part: Part, run_days: Option<u16>) -> Result<BTreeMap<Id, Json>, String> {
    let Range { start, end } = window(run_days.unwrap_or(USUAL_RUN_DAYS));
    let window = [format!("--start-time-from={}", start * 1000), format!("--start-time-to={}", end * 1000 - 1)];
    let command: &[&str] = match part {
        Part::Policies => &["cluster-policies", "list"],
        Part::Families => &["policy-families", "list"],
        Part::Clusters => &["clusters", "list", "--cluster-sources=UI,API"],
        Part::Pools => &["instance-pools", "list"],
        Part::Warehouses => &["warehouses", "list"],
        Part::Pipelines => &["pipelines", "list-pipelines"],
        Part::Usage | Part::Prices => return Ok(BTreeMap::new()),
        Part::Jobs => &["jobs", "list", "--expand-tasks"],
        Part::Runs => &["jobs", "list-runs", "--completed-only", "--expand-tasks", &window[0], &window[1]],
    };
    let (mut items, mut cut_short, mut lacks_ids) = (BTreeMap::new(), Vec::new(), false);
    (cli.progress)(part.as_str(), 0);
    cli.list(command, |item| {
        match id_of(part, &item) {
            // The list of pipelines has none of their settings.
            Some(id) if part == Part::Pipelines || is_cut_short(&item) => cut_short.push(id),
            Some(id) => items.extend(tidy::item(part, item).map(|item| (id, item))),
            None => lacks_ids = true,
        }
        (cli.progress)(part.as_str(), items.len());
    })?;
    if lacks_ids {
        return Err(format!("`databricks {}` listed something without a {}", command[..2].join(" "), part.id_field()));
    }
    for id in cut_short {
        let whole = if part == Part::Pipelines { pipeline(cli, &id)? } else { whole(cli, part, &id)? };
        items.extend(tidy::item(part, whole).map(|item| (id, item)));
        (cli.progress)(part.as_str(), items.len());
    }
    Ok(items)
}

pub(super) fn id_of(part: Part, item: &Json) -> Option<Id> {
    match &item[part.id_field()] {
        Json::String(text) if !text.is_empty() => Some((None, text.clone())),
        Json::Number(number) => Some((Some(number.as_u64()?), number.to_string())),
        _ => None,
    }
}

/// A listing has the first 100 tasks of a job or run. Recent releases of the CLI fetch the rest by themselves.
fn is_cut_short(item: &Json) -> bool {
    item["has_more"] == true
}

fn pipeline(cli: &Databricks<'_>, id: &Id) -> Result<Json, String> {
    let pipeline = cli.get(&["pipelines", "get", plain_id(&id.1)?])?;
    if id_of(Part::Pipelines, &pipeline).as_ref() != Some(id) || !pipeline["spec"].is_object() {
        return Err(format!("`databricks pipelines get` did not give the settings of pipeline {}", id.1));
    }
    Ok(pipeline)
}

/// Checks that an id cannot be mistaken for a flag or a path when it is passed to the CLI.
pub(super) fn plain_id(id: &str) -> Result<&str, String> {
    let is_plain =
        id.starts_with(char::is_alphanumeric) && id.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    is_plain.then_some(id).ok_or_else(|| "the Databricks CLI gave an id that is not letters and digits".to_owned())
}

fn whole(cli: &Databricks<'_>, part: Part, id: &Id) -> Result<Json, String> {
    let (command, noun) = if part == Part::Runs { ("get-run", "run") } else { ("get", "job") };
    let number = id.0.ok_or_else(|| format!("the id of a {noun} is not a number"))?;
    let whole = cli.get(&["jobs", command, &number.to_string()])?;
    let has_more = whole["next_page_token"].as_str().is_some_and(|token| !token.is_empty());
    if has_more || id_of(part, &whole).as_ref() != Some(id) {
        return Err(format!("this release of the Databricks CLI gives only part of {noun} {number}; upgrade it"));
    }
    Ok(whole)
}

/// Whole days up to the last midnight in UTC, so that a day's syncs agree and no day is counted by half.
pub(super) fn window(days: u16) -> Range<i64> {
    let midnight = jiff::Timestamp::now().as_second().div_euclid(DAY) * DAY;
    midnight - i64::from(days) * DAY..midnight
}
