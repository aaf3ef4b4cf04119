//! Folders of files: the disk, or the disk with some files replaced.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

/// Larger files are data, not specs, and spans are 32 bits wide.
pub(super) const LARGEST_FILE: u64 = 256 << 20;

/// Folders that tools fill with other people's code. Git usually ignores them, but a copy has no `.gitignore`.
const DOWNLOADED: &[&str] = &["node_modules", "site-packages", "__pycache__"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EntryKind {
    File,
    Folder,
}

/// Read-only access to files by absolute, normalised path.
pub trait Tree: Send + Sync {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    fn kind(&self, path: &Path) -> Option<EntryKind>;

    /// Everything directly in a folder, ignored or not, sorted.
    fn list(&self, folder: &Path) -> Vec<PathBuf>;

    /// The files under a folder, less ignored ones and tools' own folders, sorted.
    fn walk(&self, folder: &Path) -> Vec<PathBuf>;
}

pub struct Disk;

impl Tree for Disk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        use io::Read;
        let mut bytes = Vec::new();
        let file = fs::File::open(path)?;
        let size = file.metadata()?.len();
        if size <= LARGEST_FILE {
            bytes.reserve(size as usize);
            file.take(LARGEST_FILE + 1).read_to_end(&mut bytes)?;
        }
        if size.max(bytes.len() as u64) > LARGEST_FILE {
            return Err(too_large());
        }
        Ok(bytes)
    }

    fn kind(&self, path: &Path) -> Option<EntryKind> {
        let metadata = fs::metadata(path).ok()?;
        Some(if metadata.is_dir() { EntryKind::Folder } else { EntryKind::File })
    }

    fn list(&self, folder: &Path) -> Vec<PathBuf> {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut paths: Vec<PathBuf> = entries.filter(|path| path.is_file() || path.is_dir()).collect();
        paths.sort();
        paths
    }

    fn walk(&self, folder: &Path) -> Vec<PathBuf> {
        let walk = ignore::WalkBuilder::new(folder)
            .hidden(false)
            .require_git(false)
            .filter_entry(|entry| entry.depth() == 0 || !is_passed_over(entry))
            .build();
        let is_file = |entry: &ignore::DirEntry| {
            entry.file_type().is_some_and(|kind| kind.is_file() || (kind.is_symlink() && entry.path().is_file()))
        };
        let mut paths: Vec<PathBuf> = walk.flatten().filter(is_file).map(ignore::DirEntry::into_path).collect();
        paths.sort();
        paths
    }
}

pub(super) fn too_large() -> io::Error {
    io::Error::new(io::ErrorKind::FileTooLarge, "it is larger than 256 MiB")
}

fn is_passed_over(entry: &ignore::DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_dir()) && is_tool_folder(&entry.file_name().to_string_lossy())
}

/// Whether a folder of this name holds a tool's state or downloads, which no search enters.
pub fn is_tool_folder(name: &str) -> bool {
    const STATE: &[&str] = &[
        ".git",
        ".hg",
        ".ipynb_checkpoints",
        ".databricks",
        ".terraform",
        ".terragrunt-cache",
        ".venv",
        ".tox",
        ".nox",
    ];
    STATE.contains(&name) || DOWNLOADED.contains(&name) || (name.starts_with('.') && name.ends_with("_cache"))
}

/// Another tree with some files added or replaced in memory: standard input, or an edit that is being tried.
pub struct Overlay {
    pub base: Arc<dyn Tree>,
    pub files: BTreeMap<PathBuf, Vec<u8>>,
}

impl Tree for Overlay {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.files.get(path).map_or_else(|| self.base.read(path), |bytes| Ok(bytes.clone()))
    }

    fn kind(&self, path: &Path) -> Option<EntryKind> {
        if self.files.contains_key(path) { Some(EntryKind::File) } else { self.base.kind(path) }
    }

    fn list(&self, folder: &Path) -> Vec<PathBuf> {
        self.base.list(folder)
    }

    fn walk(&self, folder: &Path) -> Vec<PathBuf> {
        self.base.walk(folder)
    }
}
