//! Folders of files: the disk, or the disk with some files replaced.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use super::Listing;
use super::sandbox::{self, Sandbox};

/// Larger files are data, not specs, and spans are 32 bits wide.
pub(super) const LARGEST_FILE: u64 = 256 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EntryKind {
    File,
    Folder,
}

/// Read-only access to files by absolute, normalised path.
pub trait Tree: Send + Sync {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// Like [`Self::read`], but of the disk only an ordinary file inside the sandbox.
    fn read_within(&self, path: &Path, sandbox: &Sandbox) -> io::Result<Vec<u8>>;

    /// The path with the links followed that this tree has and the disk may not.
    fn follow(&self, path: &Path) -> PathBuf {
        path.to_owned()
    }

    fn kind(&self, path: &Path) -> Option<EntryKind>;

    /// Everything directly in a folder, ignored or not, sorted.
    fn list(&self, folder: &Path) -> Vec<PathBuf>;

    /// Searches a folder, less tools' own folders and the files that git ignores and does not track.
    fn walk(&self, folder: &Path) -> Listing;
}

pub struct Disk;

impl Tree for Disk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let file = fs::File::open(path)?;
        let size = file.metadata()?.len();
        read_limited(file, size)
    }

    fn read_within(&self, path: &Path, sandbox: &Sandbox) -> io::Result<Vec<u8>> {
        let entry = fs::symlink_metadata(path);
        let is_link = entry.as_ref().is_ok_and(fs::Metadata::is_symlink);
        if !sandbox.admits_entry(path, is_link) {
            return Err(sandbox::outside());
        }
        let metadata = if is_link { fs::metadata(path)? } else { entry? };
        // Opening a pipe would wait for a writer.
        if !metadata.is_file() {
            return Err(io::Error::other("it is not an ordinary file"));
        }
        // Stopping at its size saves the call that would find its end.
        read_limited(fs::File::open(path)?.take(metadata.len()), metadata.len())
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

    fn walk(&self, folder: &Path) -> Listing {
        super::walk::walk(folder)
    }
}

/// All that `input` holds, unless that is too much. `size` is what it is expected to hold.
pub fn read_limited(input: impl Read, size: u64) -> io::Result<Vec<u8>> {
    if size > LARGEST_FILE {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(size as usize);
    input.take(LARGEST_FILE + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > LARGEST_FILE { Err(too_large()) } else { Ok(bytes) }
}

pub(super) fn too_large() -> io::Error {
    io::Error::new(io::ErrorKind::FileTooLarge, "it is larger than 256 MiB")
}

/// Another tree with some files added or replaced in memory: standard input, a buffer, or an edit on trial.
pub struct Overlay {
    pub base: Arc<dyn Tree>,
    pub files: BTreeMap<PathBuf, Vec<u8>>,
}

impl Overlay {
    /// `found`, and those of the files that only memory holds which `is_wanted` picks. Standard input is in no folder.
    fn with_new(&self, mut found: Vec<PathBuf>, is_wanted: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        let is_new =
            |path: &&PathBuf| is_wanted(path) && !path.ends_with(super::paths::STDIN) && self.base.kind(path).is_none();
        for path in self.files.keys().filter(is_new) {
            found.insert(found.partition_point(|other| other < path), path.clone());
        }
        found
    }
}

impl Tree for Overlay {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.files.get(path).map_or_else(|| self.base.read(path), |bytes| Ok(bytes.clone()))
    }

    fn read_within(&self, path: &Path, sandbox: &Sandbox) -> io::Result<Vec<u8>> {
        self.files.get(path).map_or_else(|| self.base.read_within(path, sandbox), |bytes| Ok(bytes.clone()))
    }

    fn follow(&self, path: &Path) -> PathBuf {
        self.base.follow(path)
    }

    fn kind(&self, path: &Path) -> Option<EntryKind> {
        if self.files.contains_key(path) { Some(EntryKind::File) } else { self.base.kind(path) }
    }

    fn list(&self, folder: &Path) -> Vec<PathBuf> {
        self.with_new(self.base.list(folder), |path| path.parent() == Some(folder))
    }

    fn walk(&self, folder: &Path) -> Listing {
        let listing = self.base.walk(folder);
        Listing { files: self.with_new(listing.files, |path| path.starts_with(folder)), ..listing }
    }
}
