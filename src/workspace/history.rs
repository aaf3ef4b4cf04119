//! The history that a project is priced with: the files that the flags name, or else the config's, or else the
//! snapshots'.

use std::path::PathBuf;
use std::sync::Arc;

use super::Workspace;
use super::prices::once;
use crate::analysis::Analysis;
use crate::config::Settings;
use crate::cost::Measured;
use crate::error::Fatal;
use crate::history::History;
use crate::model::{Bindings, Inventory, Kind};
use crate::source::Sources;

impl Workspace {
    /// An analysis that uses the history to tell which resource each bare id names.
    pub fn analysis_of(&self, sources: Sources, mut settings: Settings, inventory: Inventory) -> Analysis {
        settings.bindings = Arc::new(self.bindings(&sources, &settings, &inventory));
        Analysis::with_inventory(sources, settings, inventory)
    }

    /// The usage that the history measures. `None` where there is no history, or nothing that could use one.
    pub(super) fn measured(&self, analysis: &Analysis) -> Result<Option<Measured>, Fatal> {
        let Analysis { sources, settings, inventory, .. } = analysis;
        let files = self.history_files(settings);
        if files.is_empty() {
            return self
                .in_snapshots(sources, inventory)
                .map(|histories| (!histories.is_empty()).then(|| Measured::of_snapshots(&histories, inventory)));
        }
        let history = self.history(files)?;
        let measured = Measured::new(&history, inventory);
        // The config's history is for the whole repository, and a bill is of use even if it matches nothing.
        let sees_all = !self.prices.history.is_empty() || (settings.covers_repository() && !settings.changed);
        if measured.matched.is_empty() && sees_all && history.products().next().is_none() {
            self.warn(match history.subjects() {
                [] => "the history holds no runs",
                subjects if subjects.iter().all(|subject| subject.is_measured() && !subject.is_active()) => {
                    "the node timeline matches no cluster by itself; pass the task timeline or billed usage with it"
                }
                subjects if subjects.iter().all(|subject| subject.names.is_empty()) => {
                    "no id in the history matches a resource here; export a job_name column too, to match by name"
                }
                _ => "no id or name in the history matches a resource here",
            });
        }
        Ok(Some(measured))
    }

    /// What the bare ids in jobs stand for. A history may be large, so it is read only if some id names nothing in the
    /// repository. A fault in it is reported later, by whatever prices with it.
    fn bindings(&self, sources: &Sources, settings: &Settings, inventory: &Inventory) -> Bindings {
        let (files, usage) = (self.history_files(settings), [&self.prices.usage, &settings.config.usage.0]);
        let has_history = !files.is_empty() || inventory.snapshots.iter().any(|one| !one.history.is_empty());
        if !has_history && usage.iter().all(|usage| !usage.names_a_resource()) {
            return Bindings::default();
        }
        let mut loose = inventory.loose_ids();
        if loose.is_empty() {
            return Bindings::default();
        }
        let (histories, measured) = match (files, self.history(files)) {
            ([_, ..], Ok(history)) => (vec![history.clone()], Measured::new(&history, inventory)),
            ([_, ..], Err(_)) => Default::default(),
            ([], _) => {
                let histories = self.in_snapshots(sources, inventory).unwrap_or_default();
                let measured = Measured::of_snapshots(&histories, inventory);
                (histories.into_iter().map(|(_, history)| history).collect(), measured)
            }
        };
        let mut named = Vec::new();
        for found in &measured.matched {
            let resource = &inventory[found.id];
            let is_wanted = found.workspace_ids.iter().any(|id| loose.contains(&(resource.kind, id.clone())));
            if is_wanted && resource.facts.snapshot.is_none() {
                named.extend(found.workspace_ids.iter().map(|id| (resource.resource_key(), id.clone())));
            }
        }
        let billed = histories.iter().flat_map(|history| history.subjects()).filter(|one| !one.charges().is_empty());
        let billed: Vec<(Kind, String)> = billed.filter_map(|one| loose.take(&(one.kind, one.id.clone()?))).collect();
        loose.retain(|(kind, id)| usage.iter().any(|usage| usage.has_table(*kind, id)));
        loose.extend(billed);
        Bindings { named, priced: loose }
    }

    /// The history files. Those of `--history` replace the config's, since two bills that overlap would be summed.
    fn history_files<'a>(&'a self, settings: &'a Settings) -> &'a [PathBuf] {
        if self.prices.history.is_empty() { &settings.exports.history } else { &self.prices.history }
    }

    fn history(&self, files: &[PathBuf]) -> Result<Arc<History>, Fatal> {
        for file in files {
            self.inputs.add(file.as_path());
        }
        let history = once(&self.exports.histories, files.to_vec(), || History::read(files).map(Arc::new))?;
        for warning in &history.warnings {
            self.warn(warning);
        }
        Ok(history)
    }

    /// The histories that the snapshots hold, each with the position of its snapshot.
    fn in_snapshots(&self, sources: &Sources, inventory: &Inventory) -> Result<Vec<(usize, Arc<History>)>, Fatal> {
        let mut histories = Vec::new();
        if inventory.selected().all(|resource| resource.kind == Kind::Policy) {
            return Ok(histories);
        }
        for (position, snapshot) in inventory.snapshots.iter().enumerate().filter(|(_, one)| !one.history.is_empty()) {
            let files: Vec<PathBuf> = snapshot.history.iter().map(|file| sources.display(file).into()).collect();
            let anew =
                |cause| Fatal(format!("{cause}\nRun `bricklint sync` again, or pass --no-snapshot to ignore it."));
            histories.push((position, self.history(&files).map_err(anew)?));
        }
        Ok(histories)
    }
}
