//! The units of a whole repository, kept so that an edit has only those around it read again.

use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::gather::{Gatherer, assemble};
use super::{Context, Reading};
use crate::config::Settings;
use crate::error::Fatal;
use crate::model::{Inventory, Kind};
use crate::source::{FileId, Sources};

#[derive(Clone)]
pub struct Units {
    pub(super) sources: Arc<Sources>,
    pub(super) settings: Settings,
    pub(super) repository: Arc<[PathBuf]>,
    pub(super) readings: Vec<Arc<Reading>>,
    /// Attached policies that lie outside the repository.
    pub(super) given: Vec<Reading>,
}

impl Units {
    /// Reads the units that hold the `changed` files again, from the tree of `now`. `None` where everything must be read:
    /// a file has come or gone, or it is one that no unit answers for, such as the config.
    pub fn update(mut self, now: &Sources, changed: &[PathBuf]) -> Option<Self> {
        if changed.is_empty() {
            return Some(self);
        }
        let held: FxHashSet<FileId> = self.readings.iter().flat_map(|reading| &reading.files).copied().collect();
        let is_plain = |path: &PathBuf| {
            self.repository.binary_search(path).is_ok()
                && now.is_file(path)
                && !crate::source::paths::file_name(path).starts_with('.')
                && !self.settings.var_files.contains(path)
                && !self.settings.is_in_snapshot(path)
                && self.sources.loaded(path).is_none_or(|file| held.contains(&file.id))
        };
        if !changed.iter().all(is_plain) {
            return None;
        }
        let sources = Arc::new(self.sources.following(now, changed).ok()?);
        let mut paths = changed.to_vec();
        let mut new: Vec<Reading> = Vec::new();
        // Units that share a file, before the edit or after it, are read together.
        for round in 0.. {
            let mut files: FxHashSet<FileId> = paths.iter().filter_map(|path| Some(sources.loaded(path)?.id)).collect();
            files.extend(new.iter().flat_map(|reading| &reading.files));
            let shares_one = |reading: &mut Arc<Reading>| reading.files.iter().any(|file| files.contains(file));
            let sharing: Vec<Arc<Reading>> = self.readings.extract_if(.., shares_one).collect();
            if sharing.is_empty() && round > 0 {
                break;
            }
            paths.extend(
                sharing.iter().flat_map(|reading| &reading.files).map(|id| sources.file(*id).path.to_path_buf()),
            );
            let settings = self.for_changes_to(paths.clone());
            let context = Context {
                sources: &sources,
                settings: &settings,
                repository: self.repository.clone().into(),
                templates: Default::default(),
            };
            new = Gatherer::new(&context).read(&paths);
        }
        let path_of = |reading: &Reading| sources.file(reading.files[0]);
        for reading in new {
            let at = self.readings.partition_point(|other| path_of(other).path < path_of(&reading).path);
            self.readings.insert(at, reading.into());
        }
        Some(Self { sources, ..self })
    }

    /// A copy whose updates may leave out what has no bearing on the findings in these files.
    pub fn focused_on(&self, files: &[PathBuf]) -> Self {
        let mut copy = self.clone();
        copy.settings.focus = files.to_vec();
        copy
    }

    pub fn inventory(&self) -> Result<(Sources, Settings, Inventory), Fatal> {
        self.join(
            self.settings.clone(),
            self.readings.iter().map(|reading| Reading::clone(reading)).collect(),
            Vec::new(),
        )
    }

    /// Only what the findings in these files rest on, with the resources that draw on the files selected.
    pub fn inventory_around(&self, paths: &[PathBuf]) -> Result<(Sources, Settings, Inventory), Fatal> {
        let files: Vec<FileId> = paths.iter().filter_map(|path| Some(self.sources.loaded(path)?.id)).collect();
        let (mut asked, mut others) = (Vec::new(), Vec::new());
        for reading in &self.readings {
            if reading.files.iter().any(|file| files.contains(file)) {
                asked.push(Reading::clone(reading));
            } else if reading.resources.iter().any(|resource| resource.kind != Kind::Job) {
                // What another unit's findings rest on is its policy, pool or cluster, and never a job.
                others.push(Reading::clone(reading));
            }
        }
        for reading in &mut asked {
            let resources = reading.resources.par_iter_mut();
            resources.for_each(|resource| resource.selected &= resource.draws_on(|file| files.contains(&file)));
        }
        self.join(self.for_changes_to(paths.to_vec()), asked, others)
    }

    fn join(
        &self,
        settings: Settings,
        asked: Vec<Reading>,
        rest: Vec<Reading>,
    ) -> Result<(Sources, Settings, Inventory), Fatal> {
        let sources = self.sources.edited([]);
        let context = Context {
            sources: &sources,
            settings: &settings,
            repository: self.repository.clone().into(),
            templates: Default::default(),
        };
        let inventory = assemble(&context, asked, self.given.iter().cloned().chain(rest).collect(), self.given.len())?;
        Ok((sources, settings, inventory))
    }

    fn for_changes_to(&self, paths: Vec<PathBuf>) -> Settings {
        Settings { paths, changed: true, ..self.settings.clone() }
    }
}
