//! Choosing a snapshot's folder, and replacing it whole.

use std::path::{Path, PathBuf};
use std::{fs, io};

use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use super::Tally;
use super::fetch::id_of;
use crate::config::snapshot::{self, FORMAT, MANIFEST, Manifest, Part};
use crate::error::Fatal;
use crate::model::Snapshot;
use crate::source::{Sources, write_atomically};

/// The place for one workspace's snapshot.
pub(super) struct Slot {
    pub folder: PathBuf,
    /// Where the existing snapshot is: in `folder`, or set aside by a sync that was killed.
    current: PathBuf,
    /// The existing snapshot's manifest, if it can be read.
    pub manifest: Option<Manifest>,
}

impl Slot {
    /// The folder of this name, else the one that already has this workspace, else one named after its host.
    pub fn find(
        sources: &Sources,
        home: &Path,
        name: Option<&str>,
        host: &str,
        id: Option<&str>,
    ) -> Result<Self, Fatal> {
        let is_the_same = |old: &Manifest| {
            Snapshot::host_name(&old.host) == Snapshot::host_name(host)
                && old.workspace_id.as_deref().zip(id).is_none_or(|(old, new)| old == new)
        };
        let existing = snapshot::folders_in(sources, home);
        let (mut own, mut damaged) = (None, None);
        for folder in &existing {
            let name = Some(snapshot::name_of(folder));
            match manifest_in(sources, folder)? {
                Some(old) => own = own.or(name.filter(|_| is_the_same(&old))),
                None => {
                    damaged = damaged.or(name.filter(|_| manifest_mentions(sources, folder, &format!("\"{host}\""))))
                }
            }
        }
        let folder = home.join(name.or(own).or(damaged).map_or_else(|| name_for(host), str::to_owned));
        let shown = sources.display(&folder);
        let aside = snapshot::set_aside(&folder);
        let current = if existing.contains(&aside) { aside } else { folder.clone() };
        let manifest = manifest_in(sources, &current)?;
        let refusal = match (&manifest, own) {
            (Some(old), _) if !is_the_same(old) => format!("{shown} holds another workspace, at {}", old.host),
            (None, Some(own)) => {
                let own = sources.display(&home.join(own));
                return Err(Fatal(format!(
                    "{own} already holds this workspace; rename that folder, or leave out --name"
                )));
            }
            _ if folder.is_symlink() || home.is_symlink() => {
                return Err(Fatal(format!("{shown} is behind a link, which sync does not write through")));
            }
            (None, _) if !is_ours_or_empty(sources, &current) => format!("{shown} exists, and is not a snapshot"),
            _ => return Ok(Self { folder, current, manifest }),
        };
        Err(Fatal(format!("{refusal}\nNothing was written. Choose another folder with --name.")))
    }

    pub fn tally(&self, sources: &Sources, part: Part, items: &[Json]) -> Tally {
        let old = self.text_of(sources, part).and_then(|text| serde_json::from_str::<Vec<Json>>(&text).ok());
        let old = old.unwrap_or_default();
        let mut old: FxHashMap<_, _> = old.iter().map(|item| (id_of(part, item), item)).collect();
        let mut tally = Tally { part, count: items.len(), added: 0, changed: 0, removed: 0 };
        for item in items {
            match old.remove(&id_of(part, item)) {
                Some(before) => tally.changed += usize::from(before != item),
                None => tally.added += 1,
            }
        }
        Tally { removed: old.len(), ..tally }
    }

    /// The text of a part of the snapshot that is there now.
    pub fn text_of(&self, sources: &Sources, part: Part) -> Option<String> {
        sources.load(&part.file_in(&self.current)).ok().map(|file| file.text.to_string())
    }

    /// Writes the snapshot, and says whether anything changed. If nothing did, no file is touched.
    pub fn replace(&self, sources: &Sources, manifest: &Manifest, parts: &[(Part, String)]) -> Result<bool, Fatal> {
        let manifest = manifest.render();
        let parts = parts.iter().map(|(part, text)| (part.file_in(Path::new("")), text));
        let files: Vec<(PathBuf, &String)> = parts.chain([(MANIFEST.into(), &manifest)]).collect();
        // Git may have checked the files out with other line ends.
        let is_there = |(name, text): &(PathBuf, &String)| {
            sources.load(&self.folder.join(name)).is_ok_and(|file| file.text.lines().eq(text.lines()))
        };
        let is_changed = !files.iter().all(is_there);
        let written = self.settle().and_then(|()| if is_changed { self.swap_in(&files) } else { Ok(()) });
        written.map_err(|error| Fatal(format!("cannot write {}: {error}", sources.display(&self.folder))))?;
        Ok(is_changed)
    }

    fn swap_in(&self, files: &[(PathBuf, &String)]) -> io::Result<()> {
        let home = self.folder.parent().unwrap_or(&self.folder);
        fs::create_dir_all(home)?;
        let staging = tempfile::Builder::new().prefix(".new-").tempdir_in(home)?;
        // One level down, where it has the usual permissions and nothing takes it for a snapshot.
        let new = staging.path().join("snapshot");
        fs::create_dir(&new)?;
        files.iter().try_for_each(|(name, text)| write_atomically(&new.join(name), text.as_bytes()))?;
        if self.folder.exists() {
            fs::rename(&self.folder, snapshot::set_aside(&self.folder))?;
        }
        let moved = fs::rename(&new, &self.folder);
        moved.and(self.settle())
    }

    /// Finishes a swap, wherever it stopped: the old snapshot is restored if no new one arrived, and otherwise removed.
    /// Files that someone else put in it stay.
    fn settle(&self) -> io::Result<()> {
        let aside = snapshot::set_aside(&self.folder);
        if !aside.exists() {
            return Ok(());
        } else if !self.folder.exists() {
            return fs::rename(&aside, &self.folder);
        }
        // A file of the user's may have the name of a part that is newer than the old snapshot.
        let had = |part: &Part| self.manifest.as_ref().is_none_or(|old| old.parts.contains(part));
        let is_replaced = |part: &Part| part.file_in(&self.folder).exists();
        let own: Vec<Part> =
            Part::ALL.into_iter().filter(|part| !part.is_queried() || had(part) || is_replaced(part)).collect();
        for entry in fs::read_dir(&aside)? {
            let entry = entry?;
            let is_ours =
                |path: &Path| entry.file_name() == MANIFEST || own.iter().any(|part| part.file_in(&aside) == path);
            match entry.path() {
                path if is_ours(&path) => fs::remove_file(path)?,
                path => fs::rename(path, self.folder.join(entry.file_name()))?,
            }
        }
        fs::remove_dir(&aside)
    }
}

fn manifest_in(sources: &Sources, folder: &Path) -> Result<Option<Manifest>, Fatal> {
    let Ok(file) = sources.load(&folder.join(MANIFEST)) else { return Ok(None) };
    Ok(Manifest::parse(&file)?.ok())
}

/// A manifest that a merge has damaged still names its format and host, and syncing again is the way to mend it.
fn manifest_mentions(sources: &Sources, folder: &Path, words: &str) -> bool {
    sources.load(&folder.join(MANIFEST)).is_ok_and(|file| file.text.contains(words))
}

fn is_ours_or_empty(sources: &Sources, folder: &Path) -> bool {
    manifest_mentions(sources, folder, FORMAT)
        || !folder.exists()
        || fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none())
}

/// `dbc-a1b2` for `https://dbc-a1b2.cloud.databricks.com`. A profile's name would differ from one colleague to the next.
fn name_for(host: &str) -> String {
    let host = Snapshot::host_name(host);
    let name: String = host.chars().take_while(|c| c.is_ascii_alphanumeric() || *c == '-').collect();
    if name.is_empty() { "workspace".to_owned() } else { name }
}
