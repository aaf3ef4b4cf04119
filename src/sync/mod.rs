//! Taking a snapshot of a workspace through the user's own Databricks CLI, which alone holds credentials.

mod databricks;
mod fetch;
mod statement;
mod store;
mod tidy;
mod usage;
mod withhold;

use std::path::{Path, PathBuf};

use serde_json::Value as Json;

pub use databricks::Databricks;
use store::Slot;
pub use usage::{UsageRequest, UsageTally};
use withhold::Withholder;

use crate::config::snapshot::{Manifest, Part};
use crate::error::Fatal;
use crate::source::Sources;

pub const USUAL_RUN_DAYS: u16 = 30;

/// What the user asked for. If the snapshot already has jobs or runs, they are refreshed without asking.
pub struct Request<'a> {
    pub name: Option<&'a str>,
    pub jobs: bool,
    pub run_days: Option<u16>,
    /// Without it, the usage that the snapshot has is kept as it is, so that no warehouse is started unasked.
    pub usage: Option<UsageRequest<'a>>,
    pub skip: &'a [Part],
}

pub struct Synced {
    pub host: String,
    pub folder: PathBuf,
    pub parts: Vec<Tally>,
    pub usage: Option<UsageTally>,
    /// The snapshot has usage from an earlier sync.
    pub keeps_usage: bool,
    /// How many values were left out for looking like credentials.
    pub secrets: usize,
    pub is_new: bool,
    pub is_changed: bool,
}

/// How many items a part has, and how it differs from the snapshot before.
pub struct Tally {
    pub part: Part,
    pub count: usize,
    pub added: usize,
    pub changed: usize,
    pub removed: usize,
}

/// Takes a snapshot. Nothing is written until every part has been fetched.
pub fn sync(sources: &Sources, home: &Path, cli: &Databricks<'_>, request: &Request<'_>) -> Result<Synced, Fatal> {
    cli.check_version()?;
    let (host, workspace_id) = cli.workspace()?;
    let slot = Slot::find(sources, home, request.name, &host, workspace_id.as_deref())?;
    let mut manifest = request.manifest(host, workspace_id, slot.manifest.as_ref());

    let mut withholder = Withholder::default();
    let (mut files, mut parts) = (Vec::new(), Vec::new());
    for &part in manifest.parts.iter().filter(|part| !part.is_queried()) {
        let mut items = fetch::items(cli, part, manifest.run_days).map_err(|cause| {
            let skip = format!("If you lack permission to list {0}, pass `--skip {0}`.", part.as_str());
            Fatal(format!("{cause}\nNothing was written. {skip}"))
        })?;
        items.values_mut().for_each(|item| withholder.apply(part, item));
        let items: Vec<Json> = items.into_values().collect();
        parts.push(slot.tally(sources, part, &items));
        files.push((part, render(part, &items)));
    }
    let mut usage = None;
    if let Some(wanted) = request.usage.as_ref().filter(|_| manifest.parts.contains(&Part::Usage)) {
        let taken =
            usage::take(cli, wanted, &manifest).map_err(|cause| Fatal(format!("{cause}\nNothing was written.")))?;
        files.extend(taken.files);
        usage = Some(taken.tally);
    } else {
        let kept = manifest.parts.iter().filter(|part| part.is_queried());
        files.extend(kept.filter_map(|part| Some((*part, slot.text_of(sources, *part)?))));
    }
    manifest.parts.retain(|part| files.iter().any(|(written, _)| written == part));
    let keeps_usage = usage.is_none() && manifest.parts.contains(&Part::Usage);
    let (is_new, folder) = (slot.manifest.is_none(), slot.folder.clone());
    let is_changed = slot.replace(sources, &manifest, &files)?;
    Ok(Synced {
        host: manifest.host,
        folder,
        parts,
        usage,
        keeps_usage,
        secrets: withholder.secrets,
        is_new,
        is_changed,
    })
}

impl Request<'_> {
    fn manifest(&self, host: String, workspace_id: Option<String>, old: Option<&Manifest>) -> Manifest {
        let had = |part| old.is_some_and(|old| old.parts.contains(&part));
        let is_wanted = |part: &Part| match part {
            _ if self.skip.contains(part) => false,
            Part::Jobs => self.jobs || had(Part::Jobs),
            Part::Runs => self.run_days.is_some() || had(Part::Runs),
            Part::Prices if self.skip.contains(&Part::Usage) => false,
            Part::Usage | Part::Prices => self.usage.is_some() || had(*part),
            Part::Policies | Part::Families | Part::Clusters | Part::Pools | Part::Warehouses | Part::Pipelines => true,
        };
        let run_days = self.run_days.or(old.and_then(|old| old.run_days)).unwrap_or(USUAL_RUN_DAYS);
        Manifest {
            host,
            // Older releases of the CLI do not tell it.
            workspace_id: workspace_id.or_else(|| old?.workspace_id.clone()),
            parts: Part::ALL.into_iter().filter(is_wanted).collect(),
            run_days: is_wanted(&Part::Runs).then_some(run_days),
        }
    }
}

/// A part's file, with one value on each line so that diffs read well. Runs are many and never change, so each gets one line.
fn render(part: Part, items: &[Json]) -> String {
    if part != Part::Runs || items.is_empty() {
        return format!("{:#}\n", Json::from(items));
    }
    let lines: Vec<String> = items.iter().map(Json::to_string).collect();
    format!("[\n{}\n]\n", lines.join(",\n"))
}
