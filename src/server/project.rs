//! One repository, or one folder with a config of its own, as the editor has it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use gen_lsp_types::Diagnostic;

use super::diagnostics;
use super::snapshot::{Head, Snapshot};
use crate::check::{self, Registry};
use crate::config;
use crate::model::rule;
use crate::workspace::Workspace;

/// How long typing must stop before the whole project is checked.
const PAUSE: Duration = Duration::from_millis(100);

pub struct Project {
    root: PathBuf,
    workspace: Workspace,
    head: Arc<Head>,
    current: Option<Arc<Snapshot>>,
    /// When to check all of it. `None` once that has been started.
    pub check_due: Option<Instant>,
}

/// What checking an edited file by itself gave.
pub enum Verdict {
    Found(Vec<Diagnostic>),
    DoesNotParse(Vec<Diagnostic>),
    /// Only the check of the whole project can tell.
    Pending,
}

impl Project {
    pub fn new(root: PathBuf, template: &Workspace) -> Self {
        let workspace = template.following(&root);
        Self { root, workspace, head: Arc::default(), current: None, check_due: Some(Instant::now()) }
    }

    /// Gives a file this text, or with `None` that on the disk.
    pub fn replace(&mut self, path: &Path, text: Option<&str>) {
        self.workspace.replace(path, text.map(Vec::from));
        self.outdate();
    }

    /// Drops what was read, so that every file is read from the disk again.
    pub fn forget(&mut self) {
        self.workspace.forget();
        self.outdate();
    }

    pub fn snapshot(&mut self) -> Arc<Snapshot> {
        let new = || Arc::new(Snapshot::new(self.root.clone(), self.workspace.clone(), self.head.clone()));
        self.current.get_or_insert_with(new).clone()
    }

    /// Keeps what a snapshot has read. It must not have been cancelled.
    pub fn adopt(&mut self, snapshot: &Snapshot) {
        if let Ok(read) = snapshot.read() {
            self.workspace = read.workspace.clone();
        }
    }

    /// Checks what is written in these files, and nothing else.
    pub fn check_files(&mut self, files: &[PathBuf]) -> Vec<Verdict> {
        let analysis = match self.workspace.analyse_around(files) {
            Ok(analysis) => analysis,
            Err(fatal) => {
                let config = self.root.join(config::FILE_NAME);
                let (at, diagnostic) = diagnostics::of_fatal(&self.workspace.sources(), &fatal, config);
                let is_at_fault = |file: &PathBuf| *file == at && fatal.place().is_some();
                let verdict = |file| {
                    if is_at_fault(file) { Verdict::DoesNotParse(vec![diagnostic.clone()]) } else { Verdict::Pending }
                };
                return files.iter().map(verdict).collect();
            }
        };
        let syntax_errors = analysis.inventory.findings.iter().filter(|finding| finding.rule == rule::SYNTAX_ERROR);
        let broken: BTreeSet<PathBuf> =
            syntax_errors.map(|error| analysis.sources.file(error.span.file).path.to_path_buf()).collect();
        // A price may rest on any other file.
        let needs_the_rest = Registry::new(&analysis.settings.config).needs_prices(&analysis);
        if needs_the_rest {
            self.check_due = Some(Instant::now());
        }
        let mut found = None;
        let mut found_in = |file: &PathBuf| {
            let check = || check::check(&analysis, &self.workspace.list_prices(&analysis.settings)).findings;
            let found = found.get_or_insert_with(|| diagnostics::by_file(&analysis.sources, &check()));
            found.remove(file).unwrap_or_default()
        };
        let verdict = |file| {
            if broken.contains(file) {
                Verdict::DoesNotParse(found_in(file))
            } else if needs_the_rest {
                Verdict::Pending
            } else {
                Verdict::Found(found_in(file))
            }
        };
        files.iter().map(verdict).collect()
    }

    fn outdate(&mut self) {
        if let Some(snapshot) = self.current.take() {
            snapshot.cancellation.cancel();
        }
        self.check_due = Some(Instant::now() + PAUSE);
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        self.outdate();
    }
}
