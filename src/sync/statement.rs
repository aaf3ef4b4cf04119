//! One statement of the SQL Statement Execution API, from its submission to its last chunk.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value as Json, json};
use signal_hook::consts::{SIGINT, SIGTERM};

use super::databricks::{Databricks, complaint};
use super::fetch::plain_id;

const STATEMENTS: &str = "/api/2.0/sql/statements";
/// The pause between polls doubles from the first to the second.
const PAUSES: [Duration; 2] = [Duration::from_millis(100), Duration::from_secs(5)];
const MOST_MINUTES: u64 = 20;

/// A SQL warehouse, reached through the CLI.
pub(super) struct Warehouse<'a> {
    cli: &'a Databricks<'a>,
    id: &'a str,
    is_interrupted: Arc<AtomicBool>,
}

pub(super) struct Answer {
    pub columns: Vec<String>,
    /// Each a list of texts and nulls.
    pub rows: Vec<Json>,
}

pub(super) enum Fault {
    /// The result is over the 25 MiB that the API returns inline.
    TooLarge,
    /// The table is not there, or this user may not read it.
    Denied(String),
    Other(String),
}

impl<'a> Warehouse<'a> {
    /// From now on a first interruption cancels the statement, and only a second ends the program at once.
    pub fn new(cli: &'a Databricks<'a>, id: &'a str) -> Result<Self, String> {
        let is_interrupted = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register_conditional_default(signal, is_interrupted.clone())
                .and_then(|_| signal_hook::flag::register(signal, is_interrupted.clone()))
                .map_err(|error| format!("cannot watch for an interruption: {error}"))?;
        }
        Ok(Self { cli, id, is_interrupted })
    }

    /// Fails if the user has asked to stop.
    pub fn stop_if_interrupted(&self) -> Result<(), String> {
        if self.is_interrupted.load(Ordering::Relaxed) { Err("interrupted".to_owned()) } else { Ok(()) }
    }

    pub fn run(&self, statement: &str, parameters: &[Json]) -> Result<Answer, Fault> {
        self.stop_if_interrupted()?;
        // With no wait the statement's id comes at once, and so it can always be cancelled.
        let request = json!({
            "warehouse_id": self.id, "statement": statement, "parameters": parameters,
            "wait_timeout": "0s", "disposition": "INLINE", "format": "JSON_ARRAY",
        });
        let submitted = self.cli.get(&["api", "post", STATEMENTS, &format!("--json={request}")])?;
        let id = submitted["statement_id"].as_str().ok_or("`databricks api post` gave no statement_id".to_owned())?;
        let path = format!("{STATEMENTS}/{}", plain_id(id)?);
        let ended = self.wait(&path, submitted).map_err(|cause| self.cancel(&path, &cause))?;
        match state(&ended) {
            "SUCCEEDED" => self.fetch(&path, ended),
            "FAILED" => Err(failure(&ended["status"])),
            "CANCELED" => Err("the statement was cancelled in the workspace".to_owned().into()),
            "CLOSED" => Err("the statement was closed before its result was fetched".to_owned().into()),
            _ => Err(self.cancel(&path, "the statement is in a state that bricklint does not know").into()),
        }
    }

    fn wait(&self, path: &str, mut response: Json) -> Result<Json, String> {
        let (start, mut pause) = (Instant::now(), PAUSES[0]);
        while matches!(state(&response), "PENDING" | "RUNNING") {
            if start.elapsed().as_secs() > MOST_MINUTES * 60 {
                return Err(format!("the statement took over {MOST_MINUTES} minutes"));
            }
            let pausing = Instant::now();
            while pausing.elapsed() < pause {
                self.stop_if_interrupted()?;
                thread::sleep(PAUSES[0] / 4);
            }
            pause = (pause * 2).min(PAUSES[1]);
            response = self.get(path)?;
        }
        Ok(response)
    }

    /// Ctrl-C also stops the CLI, whose failure is then not the cause.
    fn get(&self, path: &str) -> Result<Json, String> {
        let response = self.cli.get(&["api", "get", path]);
        self.stop_if_interrupted().and(response)
    }

    /// Cancels a statement, which would otherwise keep running, and gives the message for the user.
    fn cancel(&self, path: &str, cause: &str) -> String {
        match self.cli.call(&["api", "post", &format!("{path}/cancel")]) {
            Ok(()) => format!("{cause}\nThe statement was cancelled."),
            Err(fault) => format!("{cause}\nThe statement may still be running, since {fault}"),
        }
    }

    fn fetch(&self, path: &str, mut response: Json) -> Result<Answer, Fault> {
        let (manifest, mut chunk) = (response["manifest"].take(), response["result"].take());
        if manifest["truncated"] == true {
            return Err(Fault::TooLarge);
        }
        let (mut rows, mut index) = (Vec::new(), 0);
        loop {
            if let Some(Json::Array(more)) = chunk.get_mut("data_array") {
                rows.append(more);
            }
            let Some(next) = next_chunk(&chunk).filter(|next| *next > index) else { break };
            (index, chunk) = (next, self.get(&format!("{path}/result/chunks/{next}"))?);
        }
        let columns = manifest["schema"]["columns"].as_array().into_iter().flatten();
        let columns: Vec<String> = columns.filter_map(|column| Some(column["name"].as_str()?.to_owned())).collect();
        let is_whole = manifest["total_row_count"].as_u64().is_none_or(|count| count == rows.len() as u64)
            && rows.iter().all(|row| row.as_array().is_some_and(|cells| cells.len() == columns.len()));
        is_whole
            .then_some(Answer { columns, rows })
            .ok_or("only part of the statement's result came back".to_owned().into())
    }
}

fn state(response: &Json) -> &str {
    response["status"]["state"].as_str().unwrap_or_default()
}

fn next_chunk(chunk: &Json) -> Option<u64> {
    let in_link = || chunk["next_chunk_internal_link"].as_str()?.split('?').next()?.rsplit('/').next()?.parse().ok();
    chunk["next_chunk_index"].as_u64().or_else(in_link)
}

/// Why a statement failed. The CLI exits with 0 in that case, so only the status tells.
fn failure(status: &Json) -> Fault {
    const DENIALS: [&str; 5] =
        ["INSUFFICIENT_PERMISSIONS", "PERMISSION_DENIED", "TABLE_OR_VIEW_NOT_FOUND", "42501", "42P01"];
    let [code, message, sql_state] =
        [&status["error"]["error_code"], &status["error"]["message"], &status["sql_state"]]
            .map(|text| text.as_str().unwrap_or_default());
    let said = format!("the statement failed: {}", complaint(format!("{code} {message}").trim()));
    if ["byte limit", "25 MiB", "26214400"].iter().any(|words| message.contains(words)) {
        Fault::TooLarge
    } else if DENIALS.iter().any(|word| *word == sql_state || said.contains(word)) {
        Fault::Denied(said)
    } else {
        Fault::Other(said)
    }
}

impl From<String> for Fault {
    fn from(cause: String) -> Self {
        Self::Other(cause)
    }
}
