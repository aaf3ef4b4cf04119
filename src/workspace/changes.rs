//! What a hook's list of changed files stands for: deleted files too, and each file under its own config.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Workspace;
use crate::analysis::Analysis;
use crate::config::{self, Options};
use crate::error::Fatal;
use crate::source::{Revision, Sources, Tree, checkout, formats, paths, staged};

/// The extensions of the files that a bundle's tasks may run.
const TASK_FILES: &[&str] = &["py", "ipynb", "sql", "scala", "r", "whl", "jar", "sh"];

impl Workspace {
    /// Adds to a hook's paths the files that the commit deletes, and what is left of the projects that used them.
    /// With no paths, the staged files are the paths.
    pub fn follow_the_commit(&mut self) {
        let disk = self.sources();
        let mut asked: Vec<PathBuf> = self.options.paths.iter().map(|path| disk.absolute(path)).collect();
        let top = checkout(&**disk.tree(), disk.cwd()).filter(|top| asked.iter().all(|path| path.starts_with(top)));
        let staged = top.map(staged).unwrap_or_default();
        if asked.is_empty() {
            asked.extend(staged.iter().filter(|path| path.starts_with(disk.cwd())).cloned());
            if asked.is_empty() {
                return;
            }
            self.options.paths.clone_from(&asked);
        }
        let is_gone = |path: &&PathBuf| disk.tree().kind(path).is_none();
        let deleted = crate::text::distinct(asked.iter().chain(&staged).filter(is_gone).cloned());
        if deleted.is_empty() {
            return;
        }
        let top = top.unwrap_or(disk.cwd());
        // What a file was part of can be told only from a commit that has it. Otherwise it may have been anything.
        let users = self.users_in_last_commit(top, &deleted).unwrap_or_else(|_| vec![top.to_owned()]);
        let task_files = deleted.iter().filter(|path| paths::has_extension(path, TASK_FILES));
        let bundles = task_files.filter_map(|path| bundle_around(&disk, top, path));
        asked.extend(users.into_iter().filter(|path| !is_gone(&path)).chain(bundles).chain(deleted.iter().cloned()));
        self.options.paths = crate::text::distinct(asked);
    }

    fn users_in_last_commit(&self, top: &Path, deleted: &[PathBuf]) -> Result<Vec<PathBuf>, Fatal> {
        let is_spec =
            |path: &PathBuf| paths::has_extension(path, formats::SPECS) || paths::has_extension(path, &["toml"]);
        let revision = match Revision::open(top, "HEAD", &[]) {
            Err(_) if !deleted.iter().any(is_spec) => return Ok(Vec::new()),
            opened => Arc::new(opened?),
        };
        let (committed, unknown): (Vec<_>, Vec<_>) =
            deleted.iter().cloned().partition(|path| revision.kind(path).is_some());
        if unknown.iter().any(is_spec) {
            return Ok(vec![top.to_owned()]);
        }
        let sources = || Sources::new(revision.clone(), self.cwd.clone());
        let mut users = Vec::new();
        for paths in by_config(&sources(), &self.options, committed) {
            let sources = sources();
            let settings = self.settings(&sources, &Options { paths, ..self.options.clone() })?;
            let mut before = Analysis::with_settings(sources, settings)?;
            before.select_dependents();
            users.extend(before.inventory.checked_files().map(|file| before.sources.file(file).path.to_path_buf()));
        }
        Ok(users)
    }

    /// One workspace for each config that is the nearest to some of a hook's paths.
    pub fn split_by_config(self) -> Vec<Self> {
        let disk = self.sources();
        let groups =
            by_config(&disk, &self.options, self.options.paths.iter().map(|path| disk.absolute(path)).collect());
        if groups.len() < 2 {
            return vec![self];
        }
        groups
            .into_iter()
            .map(|paths| Self { options: Options { paths, ..self.options.clone() }, ..self.clone() })
            .collect()
    }
}

fn by_config(sources: &Sources, options: &Options, paths: Vec<PathBuf>) -> Vec<Vec<PathBuf>> {
    let mut configs = BTreeMap::<PathBuf, Option<PathBuf>>::new();
    let mut groups = BTreeMap::<Option<PathBuf>, Vec<PathBuf>>::new();
    for path in paths {
        let folder = path.parent().filter(|_| !sources.is_folder(&path)).unwrap_or(&path);
        let nearest = || options.config.clone().or_else(|| config::nearest(sources, folder));
        groups.entry(configs.entry(folder.to_owned()).or_insert_with(nearest).clone()).or_default().push(path);
    }
    groups.into_values().collect()
}

fn bundle_around(sources: &Sources, top: &Path, path: &Path) -> Option<PathBuf> {
    let folders = path.ancestors().skip(1).take_while(|folder| folder.starts_with(top));
    folders.flat_map(|folder| config::BUNDLE_ROOTS.map(|name| folder.join(name))).find(|root| sources.is_file(root))
}
