//! The files that a run used, so that it writes no report over one.

use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashSet;

/// The list of files that a run used, which its clones share. A file that a search only looked at, such as an earlier
/// report, is not on it.
#[derive(Clone, Default)]
pub struct Inputs(Arc<Mutex<FxHashSet<Arc<Path>>>>);

impl Inputs {
    pub fn add(&self, path: impl Into<Arc<Path>>) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(path.into());
    }

    /// Whether a file on the disk is one of them, by whatever path or link.
    pub fn include(&self, path: &Path) -> bool {
        // Opening a pipe would wait, and the size rules out nearly all the rest.
        let size = |path: &Path| fs::metadata(path).ok().filter(fs::Metadata::is_file).map(|file| file.len());
        let Some(own) = size(path) else { return false };
        let inputs = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        inputs.iter().any(|input| size(input) == Some(own) && same_file::is_same_file(input, path).unwrap_or(false))
    }
}
