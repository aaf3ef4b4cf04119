//! The queries of `sync --usage`. Their rows go through the readers of `--history`, and only the sums are kept.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufReader, Seek};
use std::ops::Range;

use jiff::Timestamp;
use serde_json::{Value as Json, json};

use super::statement::{Answer, Fault, Warehouse};
use super::{Databricks, fetch};
use crate::config::snapshot::{Manifest, Part};
use crate::history::{Export, History};

pub struct UsageRequest<'a> {
    pub warehouse: &'a str,
    pub days: u16,
    /// Called with the warehouse's id before any query can start it.
    pub announce: &'a dyn Fn(&str),
}

pub struct UsageTally {
    pub resources: usize,
    pub billed_days: Option<usize>,
    /// The tables that the user lacks permission to read, each with the workspace's message.
    pub left_out: Vec<(&'static str, String)>,
}

pub(super) struct Taken {
    pub files: Vec<(Part, String)>,
    pub tally: UsageTally,
}

/// What each query gives, and its text as the manual has it. Without the first there is nothing to save.
const QUERIES: [(&str, &str); 4] = [
    ("billed usage", include_str!("queries/usage.sql")),
    ("the job timeline", include_str!("queries/runs.sql")),
    ("the task timeline", include_str!("queries/tasks.sql")),
    ("node utilisation", include_str!("queries/nodes.sql")),
];
const PRICES: (&str, &str) = ("list prices", include_str!("queries/prices.sql"));

/// The shortest period that one query covers.
const HOUR: i64 = 3600;

pub(super) fn take(cli: &Databricks<'_>, request: &UsageRequest<'_>, manifest: &Manifest) -> Result<Taken, String> {
    (request.announce)(request.warehouse);
    let warehouse = Warehouse::new(cli, request.warehouse)?;
    // The system tables hold other workspaces too. Where the CLI does not tell this one's id, the warehouse does.
    let (workspace, parameter) = match &manifest.workspace_id {
        Some(id) => ("= :workspace", json!({"name": "workspace", "value": id})),
        None => (
            "IN (SELECT workspace_id FROM system.compute.warehouses WHERE warehouse_id = :warehouse)",
            json!({"name": "warehouse", "value": request.warehouse}),
        ),
    };
    let (mut exports, mut left_out) = (Vec::new(), Vec::new());
    for (position, (what, query)) in QUERIES.into_iter().enumerate() {
        let statement =
            query.replace("current_date() - INTERVAL 30 DAYS", ":since").replace("current_date()", ":until");
        let statement = statement.replace(":until", &format!(":until AND workspace_id {workspace}"));
        let progress = |rows| (cli.progress)(what, rows);
        match export(&warehouse, &statement, &parameter, fetch::window(request.days), &progress) {
            Ok(Some(file)) => {
                exports.push(Export::new(what.to_owned(), BufReader::new(file)).map_err(|fault| fault.0)?)
            }
            Ok(None) => {}
            Err(Fault::Denied(cause)) if position > 0 => left_out.push((what, cause)),
            Err(fault) => return Err(explain(what, fault)),
        }
    }
    let history = History::of_exports(exports).map_err(|fault| fault.0)?;
    let mut files = Vec::new();
    if manifest.parts.contains(&Part::Prices) {
        match warehouse.run(PRICES.1, &[]) {
            Ok(answer) => files.extend(prices_of(&history, &answer).map(|text| (Part::Prices, text))),
            Err(Fault::Denied(cause)) => left_out.push((PRICES.0, cause)),
            Err(fault) => return Err(explain(PRICES.0, fault)),
        }
    }
    warehouse.stop_if_interrupted()?;
    let billed_days = history.billed_days().and_then(|days| days.try_into().ok());
    let tally = UsageTally { resources: history.subjects().len(), billed_days, left_out };
    files.push((Part::Usage, history.render()));
    Ok(Taken { files, tally })
}

/// The rows of a statement as a temporary CSV file, or `None` if there are none. A period with too many rows for one
/// result is queried in halves.
fn export(
    warehouse: &Warehouse<'_>,
    statement: &str,
    parameter: &Json,
    window: Range<i64>,
    progress: &dyn Fn(usize),
) -> Result<Option<File>, Fault> {
    let unwritten = |error: &dyn std::fmt::Display| format!("cannot write a temporary file: {error}");
    let mut output = csv::Writer::from_writer(tempfile::tempfile().map_err(|error| unwritten(&error))?);
    let (mut from, mut length, mut rows) = (window.start, window.end - window.start, 0);
    while from < window.end {
        progress(rows);
        let until = (from + length).min(window.end);
        let answer = match warehouse.run(statement, &[time("since", from), time("until", until), parameter.clone()]) {
            Err(Fault::TooLarge) if until - from > HOUR => {
                length = ((until - from) / HOUR + 1) / 2 * HOUR;
                continue;
            }
            answer => answer?,
        };
        if rows == 0 && !answer.rows.is_empty() {
            output.write_record(&answer.columns).map_err(|error| unwritten(&error))?;
        }
        for row in &answer.rows {
            output.write_record(cells(row)).map_err(|error| unwritten(&error))?;
        }
        (from, rows) = (until, rows + answer.rows.len());
    }
    let mut file = output.into_inner().map_err(|error| unwritten(&error))?;
    file.rewind().map_err(|error| unwritten(&error))?;
    Ok((rows > 0).then_some(file))
}

/// Today's dollar prices of the SKUs that were billed, as `--prices` reads them. `None` if it has none.
fn prices_of(history: &History, answer: &Answer) -> Option<String> {
    const KEPT: [&str; 3] = ["sku_name", "cloud", "pricing"];
    let billed: BTreeSet<&str> = history.charges().map(|charge| charge.sku_name.as_str()).collect();
    let mut rows = BTreeSet::new();
    for row in &answer.rows {
        let cell =
            |name| cells(row).zip(&answer.columns).find(|(_, column)| *column == name).map_or("", |(cell, _)| cell);
        if cell("price_end_time").is_empty() && cell("currency_code") == "USD" && billed.contains(cell("sku_name")) {
            rows.insert(KEPT.map(cell));
        }
    }
    let mut output = csv::Writer::from_writer(Vec::new());
    for row in [&KEPT].into_iter().chain(&rows) {
        output.write_record(row).ok()?;
    }
    String::from_utf8(output.into_inner().ok()?).ok().filter(|_| !rows.is_empty())
}

fn cells(row: &Json) -> impl Iterator<Item = &str> {
    row.as_array().into_iter().flatten().map(|cell| cell.as_str().unwrap_or_default())
}

fn time(name: &str, seconds: i64) -> Json {
    json!({"name": name, "type": "TIMESTAMP", "value": Timestamp::from_second(seconds).unwrap_or_default().to_string()})
}

fn explain(what: &str, fault: Fault) -> String {
    let cause = match fault {
        Fault::TooLarge => {
            "one hour of it exceeds the API's limit of 25 MiB; export it yourself, and pass the file to --history"
                .to_owned()
        }
        Fault::Denied(cause) => format!("{cause}\nAn admin can grant SELECT on the system tables"),
        Fault::Other(cause) => cause,
    };
    format!("cannot fetch {what}: {cause}")
}
