//! Where bytes come from. Nothing else reads a file, so a git revision or an edited copy is just another [`Tree`].

mod decode;
mod file;
pub mod formats;
mod git;
mod inputs;
pub mod paths;
mod sandbox;
mod search;
pub mod starters;
pub mod stream;
mod tree;
mod walk;
mod write;

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

pub use decode::{Encoding, invalid_bytes_warning};
pub use file::{FileId, Location, SourceFile, Span};
pub use git::{Revision, commit_of, staged};
pub use inputs::Inputs;
pub use sandbox::{Sandbox, checkout, is_outside};
pub use tree::{Disk, EntryKind, Overlay, Tree, read_limited};
pub use walk::{Listing, ignore_rules, is_cache_folder, is_in_tool_folder, is_tool_folder};
pub use write::{Replacement, clear_draft, is_writable, write_atomically};

/// The longest glob, in bytes. The library that compiles globs recurses as deep as one is nested.
pub const LONGEST_GLOB: usize = 1_000;

/// Every file read in one run. Paths are absolute and normalised.
pub struct Sources {
    tree: Arc<dyn Tree>,
    cwd: PathBuf,
    table: RwLock<Table>,
    pub inputs: Inputs,
}

#[derive(Default, Clone)]
struct Table {
    files: Vec<Arc<SourceFile>>,
    /// Shared with edited copies until one of them reads another file.
    by_path: Arc<FxHashMap<Arc<Path>, FileId>>,
    /// The stand-ins for files that cannot be read.
    placeholders: FxHashMap<Arc<Path>, FileId>,
    /// Until there is one, anything may be read.
    sandbox: Option<Arc<Sandbox>>,
    /// The files that the sandbox kept from being read.
    refused: BTreeSet<PathBuf>,
    searched: Arc<search::Searched>,
    secrets: IndexSet<Span>,
    secret_variables: BTreeSet<String>,
}

impl Sources {
    pub fn new(tree: Arc<dyn Tree>, cwd: PathBuf) -> Self {
        Self { tree: Arc::new(starters::WithStarters(tree)), cwd, table: RwLock::default(), inputs: Inputs::default() }
    }

    /// The same, adding the files that it uses to this list.
    pub fn listing_inputs_in(self, inputs: Inputs) -> Self {
        Self { inputs, ..self }
    }

    /// From now on, reads nothing outside this sandbox.
    pub fn confine(&self, sandbox: Arc<Sandbox>) {
        self.table_mut().sandbox = Some(sandbox);
    }

    /// The same files in the same sandbox, none of them read yet.
    pub fn unread(&self) -> Self {
        let table = Table { sandbox: self.sandbox(), ..Table::default() };
        Self { tree: self.tree.clone(), cwd: self.cwd.clone(), table: RwLock::new(table), inputs: self.inputs.clone() }
    }

    /// A copy in which some files have other text. Files keep their ids, and none is read a second time.
    pub fn edited<'a>(&self, texts: impl IntoIterator<Item = (FileId, &'a str)>) -> Self {
        let mut table = self.table().clone();
        let mut overlay = Overlay { base: self.tree.clone(), files: Default::default() };
        let mut edited = FxHashSet::default();
        for (id, text) in texts {
            let file = &mut table.files[id.0 as usize];
            *file = Arc::new(file.with_text(text));
            overlay.files.insert(file.path.to_path_buf(), file.encoding.encode(text));
            edited.insert(id);
        }
        table.secrets.retain(|span| !edited.contains(&span.file));
        let tree = if overlay.files.is_empty() { overlay.base } else { Arc::new(overlay) };
        Self { tree, cwd: self.cwd.clone(), table: RwLock::new(table), inputs: self.inputs.clone() }
    }

    /// A copy that reads from the tree of `now`, in which only the `changed` files differ. Files keep their ids.
    pub fn following(&self, now: &Self, changed: &[PathBuf]) -> io::Result<Self> {
        let mut table = self.table().clone();
        let fresh = Self { tree: now.tree.clone(), ..self.unread() };
        for old in changed.iter().filter_map(|path| self.loaded(path)) {
            let new = fresh.load(&old.path)?;
            let new = SourceFile::new(old.id, old.path.clone(), old.name.clone(), new.text.clone(), new.encoding);
            table.files[old.id.0 as usize] = Arc::new(new);
            table.secrets.retain(|span| span.file != old.id);
        }
        Ok(Self { table: RwLock::new(table), ..fresh })
    }

    pub fn tree(&self) -> &Arc<dyn Tree> {
        &self.tree
    }

    pub fn cwd(&self) -> &Path {
        &self.cwd
    }

    /// A path as the user typed it, made absolute.
    pub fn absolute(&self, path: &Path) -> PathBuf {
        paths::normalize(&self.cwd.join(path))
    }

    /// A path as reports show it: relative to the current folder, with `/`.
    pub fn display(&self, path: &Path) -> String {
        starters::name_in(path).map_or_else(|| paths::relative(&self.cwd, path), |_| paths::file_name(path).to_owned())
    }

    pub fn is_file(&self, path: &Path) -> bool {
        self.tree.kind(path) == Some(EntryKind::File)
    }

    pub fn is_folder(&self, path: &Path) -> bool {
        self.tree.kind(path) == Some(EntryKind::Folder)
    }

    /// Whether a file that the repository names may be streamed from the disk, which skips the checks of loading.
    pub fn may_stream(&self, path: &Path) -> bool {
        self.is_within_reach(path) && !self.is_pipe_or_device(path)
    }

    /// Whether opening or reading a file might never end.
    pub fn is_pipe_or_device(&self, path: &Path) -> bool {
        std::fs::metadata(self.tree.follow(path)).is_ok_and(|entry| !entry.is_file() && !entry.is_dir())
    }

    /// Whether a file or folder may be read. Ask before looking at a path that a spec gives.
    pub fn is_within_reach(&self, path: &Path) -> bool {
        self.sandbox().is_none_or(|sandbox| sandbox.names(path) || sandbox.admits(&self.tree.follow(path)))
    }

    /// The path with every link in it followed, for telling whether two are the same.
    pub fn real_path(&self, path: &Path) -> PathBuf {
        let path = self.tree.follow(path);
        std::fs::canonicalize(&path).unwrap_or(path)
    }

    /// Everything directly in a folder, sorted; nothing for one that is out of reach.
    pub fn list(&self, folder: &Path) -> Vec<PathBuf> {
        if self.is_within_reach(folder) { self.tree.list(folder) } else { Vec::new() }
    }

    /// The files that were wanted, and were out of reach.
    pub fn refused(&self) -> BTreeSet<PathBuf> {
        self.table().refused.clone()
    }

    /// Lets a file that a flag names be read, wherever it is.
    pub fn allow(&self, path: PathBuf) {
        if let Some(sandbox) = self.sandbox() {
            self.confine(Arc::new(sandbox.with_file(path.clone())));
        }
    }

    /// Reads and decodes a file, once, as an input of the run.
    pub fn load(&self, path: &Path) -> io::Result<Arc<SourceFile>> {
        let file = self.load_if(path, |_| true)?.ok_or(io::ErrorKind::NotFound)?;
        self.inputs.add(file.path.clone());
        Ok(file)
    }

    /// Looks at a file that may turn out to be no input. One whose text is not `wanted` is not kept in memory.
    pub fn load_if(&self, path: &Path, wanted: impl FnOnce(&str) -> bool) -> io::Result<Option<Arc<SourceFile>>> {
        let path = paths::normalize(path);
        if let Some(file) = self.loaded(&path) {
            return Ok(wanted(&file.text).then_some(file));
        }
        let bytes = match self.sandbox().filter(|sandbox| !sandbox.names(&path)) {
            Some(sandbox) => self.tree.read_within(&path, &sandbox),
            None => self.tree.read(&path),
        };
        if bytes.as_ref().is_err_and(is_outside) {
            self.table_mut().refused.insert(path.clone());
        }
        let bytes = bytes?;
        let (text, encoding) = decode::decode(&bytes);
        Ok(wanted(&text)
            .then(|| self.add(path, text.into_owned(), encoding, |table| Arc::make_mut(&mut table.by_path))))
    }

    /// Stands in for a file that cannot be read, so that a finding can name it.
    pub fn placeholder(&self, path: &Path) -> Arc<SourceFile> {
        self.add(paths::normalize(path), String::new(), Encoding::default(), |table| &mut table.placeholders)
    }

    pub fn file(&self, id: FileId) -> Arc<SourceFile> {
        self.table().files[id.0 as usize].clone()
    }

    /// The text under a span.
    pub fn slice(&self, span: Span) -> String {
        self.file(span.file).slice(span).to_owned()
    }

    /// Where a span starts and ends, for people.
    pub fn locate(&self, span: Span) -> Location {
        self.file(span.file).locate(span)
    }

    /// Keeps this text out of every excerpt that a report shows.
    pub fn mark_secret(&self, span: Span) {
        self.table_mut().secrets.insert(span);
    }

    /// Keeps what `--var` gives this variable out of every command line that a report shows.
    pub fn mark_secret_variable(&self, name: &str) {
        self.table_mut().secret_variables.insert(name.into());
    }

    pub fn is_secret_variable(&self, name: &str) -> bool {
        self.table().secret_variables.contains(name)
    }

    pub fn secrets_in(&self, file: FileId) -> Vec<Span> {
        let table = self.table();
        table.secrets.iter().copied().filter(|span| span.file == file).collect()
    }

    /// Every file that has been read and kept, in no order.
    pub fn all_loaded(&self) -> Vec<Arc<SourceFile>> {
        let table = self.table();
        table.by_path.values().map(|id| table.files[id.0 as usize].clone()).collect()
    }

    /// The file, if it has been read and kept.
    pub fn loaded(&self, path: &Path) -> Option<Arc<SourceFile>> {
        let table = self.table();
        table.by_path.get(path).map(|id| table.files[id.0 as usize].clone())
    }

    fn table(&self) -> RwLockReadGuard<'_, Table> {
        self.table.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn table_mut(&self) -> RwLockWriteGuard<'_, Table> {
        self.table.write().unwrap_or_else(PoisonError::into_inner)
    }

    fn sandbox(&self) -> Option<Arc<Sandbox>> {
        self.table().sandbox.clone()
    }

    fn add(
        &self,
        path: PathBuf,
        text: String,
        encoding: Encoding,
        index: fn(&mut Table) -> &mut FxHashMap<Arc<Path>, FileId>,
    ) -> Arc<SourceFile> {
        let (name, path) = (self.display(&path), Arc::<Path>::from(path));
        let mut table = self.table_mut();
        if let Some(id) = index(&mut table).get(&path).copied() {
            return table.files[id.0 as usize].clone();
        }
        let id = FileId(table.files.len() as u32);
        let file = Arc::new(SourceFile::new(id, path.clone(), name, text, encoding));
        index(&mut table).insert(path, id);
        table.files.push(file.clone());
        file
    }
}

impl SourceFile {
    /// A file that belongs to no run.
    pub fn of(name: &str, text: &str) -> Self {
        Self::new(FileId(0), Path::new(name).into(), name.into(), text.into(), Encoding::default())
    }
}
