//! Searching a folder as git would.
//!
//! The `ignore` crate's own walker opens an ignore file whatever it is, even a link to a device that never ends.

use std::fs::{self, FileType};
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::git;

/// The names of ignore files. The first overrides the second.
const IGNORE_FILES: [&str; 2] = [".ignore", ".gitignore"];

/// Folders that tools fill with other people's code. Git usually ignores them, but a copy has no `.gitignore`.
const DOWNLOADED: &[&str] = &["node_modules", "site-packages", "__pycache__"];

/// What a search of a folder finds.
#[derive(Default)]
pub struct Listing {
    /// Sorted. Links to files are among them.
    pub files: Vec<PathBuf>,
    /// The links to files and to folders. No link to a folder is entered.
    pub links: Vec<PathBuf>,
    /// The files that git tracks, and that a sparse checkout leaves out.
    pub not_checked_out: Vec<PathBuf>,
}

pub(super) fn walk(folder: &Path) -> Listing {
    let top = super::sandbox::checkout(&super::Disk, folder);
    let above = folder.ancestors().skip(1).take_while(|above| top.is_none_or(|top| above.starts_with(top)));
    let mut rules = vec![GitignoreBuilder::new(top.unwrap_or(folder)).build_global().0];
    for above in above.collect::<Vec<_>>().into_iter().rev() {
        rules.extend(rules_in(above, |_| true));
    }
    let mut search = Search { start: folder, rules, found: Listing::default(), ignored: Vec::new() };
    search.descend(folder);
    if let Some(top) = top {
        search.add_tracked(top, folder, 0);
    }
    search.found
}

struct Search<'a> {
    start: &'a Path,
    /// Later ones override earlier ones.
    rules: Vec<Gitignore>,
    found: Listing,
    /// The files and folders that were skipped as ignored, and that git has not been asked about.
    ignored: Vec<PathBuf>,
}

impl Search<'_> {
    fn descend(&mut self, folder: &Path) {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let mut entries: Vec<(_, FileType)> =
            entries.filter_map(|entry| Some((entry.file_name(), entry.file_type().ok()?))).collect();
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let has = |wanted: &str| entries.binary_search_by(|(name, _)| name.as_os_str().cmp(wanted.as_ref())).is_ok();
        let is_inner_checkout = folder != self.start && has(".git");
        // A linked work tree is another branch of the same files.
        if is_inner_checkout && own_git_folder(folder).join("commondir").exists() {
            return;
        }
        let (inherited, ignored_outside) = (self.rules.len(), self.ignored.len());
        self.rules.extend(rules_in(folder, has));
        for (name, kind) in entries {
            if !kind.is_file() && is_tool_folder(&name.to_string_lossy()) {
                continue;
            }
            let mut path = PathBuf::with_capacity(folder.as_os_str().len() + 1 + name.len());
            path.extend([folder, name.as_ref()]);
            let mut verdicts = self.rules.iter().rev().map(|rules| rules.matched(&path, kind.is_dir()));
            if verdicts.find(|one| !one.is_none()).is_some_and(|verdict| verdict.is_ignore()) {
                self.ignored.push(path);
            } else if kind.is_dir() {
                self.descend(&path);
            } else {
                self.add(path, kind);
            }
        }
        self.rules.truncate(inherited);
        if is_inner_checkout {
            self.add_tracked(folder, folder, ignored_outside);
        }
    }

    fn add(&mut self, path: PathBuf, kind: FileType) {
        if kind.is_symlink() && path.exists() {
            self.found.links.push(path.clone());
        }
        if kind.is_file() || (kind.is_symlink() && path.is_file()) {
            self.found.files.push(path);
        }
    }

    /// Asks git what it tracks among the ignored paths from `first` on, and what a sparse checkout lacks.
    fn add_tracked(&mut self, top: &Path, folder: &Path, first: usize) {
        let ignored = self.ignored.split_off(first);
        if own_git_folder(top).join("info/sparse-checkout").exists() {
            self.found.not_checked_out.extend(git::not_checked_out(folder));
        }
        let tracked = git::tracked_among(folder, &ignored);
        for path in &tracked {
            if let Ok(entry) = fs::symlink_metadata(path) {
                self.add(path.clone(), entry.file_type());
            }
        }
        if !tracked.is_empty() {
            self.found.files.sort();
        }
    }
}

/// The rules that a folder adds, the weakest first.
fn rules_in(folder: &Path, may_have: impl Fn(&str) -> bool) -> Vec<Gitignore> {
    let excludes = may_have(".git").then(|| shared_git_folder(folder).join("info/exclude"));
    let own = IGNORE_FILES.iter().rev().filter(|name| may_have(name)).map(|name| folder.join(name));
    excludes.into_iter().chain(own).filter_map(|path| ignore_rules(folder, &ordinary_text(&path)?)).collect()
}

/// The rules in the text of an ignore file of a folder.
pub fn ignore_rules(folder: &Path, text: &str) -> Option<Gitignore> {
    let mut builder = GitignoreBuilder::new(folder);
    for line in text.lines().filter(|line| line.len() <= super::LONGEST_GLOB) {
        // Git too passes over a pattern that it cannot read.
        let _ = builder.add_line(None, line);
    }
    builder.build().ok()
}

/// A checkout's git folder. In a linked work tree or a submodule, `.git` is a file that says where the folder is.
fn own_git_folder(top: &Path) -> PathBuf {
    let pointer = ordinary_text(&top.join(".git"));
    top.join(pointer.as_deref().and_then(|text| text.strip_prefix("gitdir: ")).unwrap_or(".git").trim_end())
}

fn shared_git_folder(top: &Path) -> PathBuf {
    let own = own_git_folder(top);
    own.join(ordinary_text(&own.join("commondir")).unwrap_or_default().trim_end())
}

/// The text of an ordinary file. Like git, this follows no link.
fn ordinary_text(path: &Path) -> Option<String> {
    let size = fs::symlink_metadata(path).ok().filter(fs::Metadata::is_file)?.len();
    Some(super::decode::decode(&super::read_limited(fs::File::open(path).ok()?, size).ok()?).0.into_owned())
}

/// Whether a relative path passes through a tool's folder.
pub fn is_in_tool_folder(inner: &Path) -> bool {
    inner.parent().into_iter().flatten().any(|name| is_tool_folder(&name.to_string_lossy()))
}

/// Whether a folder of this name holds a tool's state or downloads, which no search enters.
pub fn is_tool_folder(name: &str) -> bool {
    [".bricklint", ".databricks", ".terraform"].contains(&name) || is_cache_folder(name)
}

/// Whether it is a tool's folder from which nothing is ever read, such as a snapshot, variables or a module.
pub fn is_cache_folder(name: &str) -> bool {
    const STATE: &[&str] = &[".git", ".hg", ".ipynb_checkpoints", ".terragrunt-cache", ".venv", ".tox", ".nox"];
    STATE.contains(&name) || DOWNLOADED.contains(&name) || (name.starts_with('.') && name.ends_with("_cache"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_rule_wins_and_none_reaches_into_a_repository() {
        let home = tempfile::tempdir().unwrap();
        let files = [
            (".gitignore", "*"),
            ("repo/.git/info/exclude", "local.json"),
            ("repo/.gitignore", "\u{feff}*.gen.json\r\n/jobs/old/\r\n"),
            ("repo/jobs/.gitignore", "!kept.gen.json\n.*"),
            ("repo/jobs/.ignore", "draft.json"),
        ];
        let specs = ["a-b.json", "a/b.json", "draft.json", "kept.gen.json", "local.json", "old/c.json", "x.gen.json"];
        let specs = specs.map(|name| (format!("repo/jobs/{name}"), ""));
        for (name, text) in files.map(|(name, text)| (name.to_owned(), text)).into_iter().chain(specs) {
            fs::create_dir_all(home.path().join(&name).parent().unwrap()).unwrap();
            fs::write(home.path().join(name), text).unwrap();
        }
        let jobs = home.path().join("repo/jobs");
        assert_eq!(walk(&jobs).files, ["a/b.json", "a-b.json", "kept.gen.json"].map(|name| jobs.join(name)));
    }
}
