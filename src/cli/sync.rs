//! `bricklint sync`.

use std::path::PathBuf;
use std::time::Duration;

use indicatif::ProgressBar;

use super::Outcome;
use super::input::InputArgs;
use super::output::{self, warn};
use crate::config::snapshot::{HOME, Part};
use crate::config::{Options, Settings};
use crate::error::Fatal;
use crate::sync::{Databricks, Request, Synced, Tally, USUAL_RUN_DAYS, UsageRequest, sync};
use crate::text::{count, printable};

#[derive(clap::Args)]
pub struct Args {
    /// The profile of the Databricks CLI to use [default: the CLI's own choice]
    #[arg(short, long)]
    profile: Option<String>,
    /// Also save the workspace's jobs, now and in later syncs
    #[arg(long)]
    jobs: bool,
    /// Also save the runs of the last DAYS days, now and in later syncs [default: 30]
    #[arg(long, value_name = "DAYS", value_parser = clap::value_parser!(u16).range(2..=60))]
    runs: Option<Option<u16>>,
    /// Also save the bill, run times and node utilisation of the last DAYS days. The queries start a SQL warehouse,
    /// which is billed [default: 30]
    #[arg(long, value_name = "DAYS", requires = "warehouse", value_parser = clap::value_parser!(u16).range(2..=90))]
    usage: Option<Option<u16>>,
    /// The id of the SQL warehouse that runs the queries of --usage
    #[arg(long, value_name = "ID", requires = "usage", value_parser = warehouse_id)]
    warehouse: Option<String>,
    /// Leave this part out of the snapshot (repeatable)
    #[arg(long, value_enum, value_name = "PART", value_delimiter = ',')]
    skip: Vec<Part>,
    /// The snapshot's folder in .bricklint [default: the folder that already holds this workspace, or else a name made
    /// from its host]
    #[arg(long, value_parser = folder_name)]
    name: Option<String>,
    /// The Databricks CLI to run
    #[arg(long, value_name = "PROGRAM", default_value = "databricks")]
    cli: PathBuf,
}

pub fn run(args: &Args) -> Result<Outcome, Fatal> {
    let sources = InputArgs::default().workspace()?.sources();
    let home = Settings::resolve(&sources, &Options::default())?.root.join(HOME);
    let spinner = ProgressBar::new_spinner().with_message("Asking the Databricks CLI");
    let announce = |warehouse: &str| {
        spinner.suspend(|| {
            output::tell(&format!(
                "Querying the system tables on warehouse {warehouse}. This starts it if it is stopped, and it is billed \
                 until it stops again. Ctrl-C cancels.\n"
            ));
        });
    };
    let usage = args.usage.zip(args.warehouse.as_deref()).map(|(days, warehouse)| UsageRequest {
        warehouse,
        days: days.unwrap_or(USUAL_RUN_DAYS),
        announce: &announce,
    });
    let request = Request {
        usage,
        name: args.name.as_deref(),
        jobs: args.jobs,
        run_days: args.runs.map(|days| days.unwrap_or(USUAL_RUN_DAYS)),
        skip: &args.skip,
    };
    spinner.enable_steady_tick(Duration::from_millis(100));
    let said = std::cell::RefCell::new(Vec::new());
    let cli = Databricks {
        program: &args.cli,
        profile: args.profile.as_deref(),
        warn: &|line| said.borrow_mut().push(line.to_owned()),
        progress: &|what, number| spinner.set_message(format!("Fetching {what}: {number}")),
    };
    let synced = sync(&sources, &home, &cli, &request);
    spinner.finish_and_clear();
    // Each call of the CLI may repeat one warning.
    for line in crate::text::distinct(said.take()) {
        warn(&format!("databricks: {line}"));
    }
    let synced = synced?;
    output::tell(&summary(&synced, &printable(&sources.display(&synced.folder))));
    Ok(Outcome::Passed)
}

fn summary(synced: &Synced, folder: &str) -> String {
    let host = printable(&synced.host);
    let outcome = if synced.is_changed {
        format!("Wrote {folder} from {host}.")
    } else {
        format!("{folder} is up to date with {host}.")
    };
    let mut lines = vec![outcome];
    let width = synced.parts.iter().map(|tally| tally.count.to_string().len()).max().unwrap_or(0);
    for tally in &synced.parts {
        let changes = if synced.is_new { String::new() } else { changes(tally) };
        lines.push(format!("  {:<10} {:>width$}{changes}", tally.part.as_str(), tally.count));
    }
    if let Some(usage) = &synced.usage {
        let days = usage.billed_days.map_or("no billed usage".to_owned(), |days| count(days, "billed day"));
        lines.push(format!("  {:<10} {:>width$}  ({days})", Part::Usage.as_str(), usage.resources));
        lines.extend(usage.left_out.iter().map(|(what, cause)| format!("Left out {what}: {}", printable(cause))));
    } else if synced.keeps_usage {
        lines.push("Kept the usage as it was; --usage refreshes it.".to_owned());
    }
    if synced.secrets > 0 {
        lines.push(format!("Left out {} that looked like a secret.", count(synced.secrets, "value")));
    }
    if synced.is_new {
        lines.push(format!(
            "Review it and commit it: other commands now resolve ids from it.\n\
             `bricklint check {folder}` audits the workspace itself, and `bricklint cost {folder}` prices it."
        ));
    }
    lines.join("\n") + "\n"
}

fn changes(tally: &Tally) -> String {
    let all = [(tally.added, "new"), (tally.changed, "changed"), (tally.removed, "gone")];
    let some: Vec<String> =
        all.iter().filter(|(number, _)| *number > 0).map(|(number, word)| format!("{number} {word}")).collect();
    if some.is_empty() { String::new() } else { format!("  ({})", some.join(", ")) }
}

fn warehouse_id(id: &str) -> Result<String, &'static str> {
    // People copy the HTTP path, which ends in the id.
    let id = id.trim().trim_start_matches("/sql/1.0/warehouses/");
    let is_sound = !id.is_empty() && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    is_sound.then(|| id.to_owned()).ok_or("expected a warehouse's id, as `databricks warehouses list` shows it")
}

fn folder_name(name: &str) -> Result<String, &'static str> {
    let is_plain = name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
    let is_sound = is_plain && name.starts_with(char::is_alphanumeric);
    is_sound.then(|| name.to_owned()).ok_or("expected a name of letters, digits, `-`, `_` and `.`, such as prod")
}
