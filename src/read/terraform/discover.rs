//! Finding the root modules that some files belong to. Text is searched first, so that only the modules that concern
//! Databricks are parsed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::module::{Library, Module, is_module_file, is_variable_file, local_source};
use crate::read::Context;

type Folders = BTreeSet<PathBuf>;
type Edges = BTreeMap<PathBuf, Vec<PathBuf>>;

pub struct Discovery {
    pub library: Library,
    /// For each root module: its folder, then the folders of all the modules that it calls.
    pub roots: Vec<Vec<PathBuf>>,
}

/// What a search of a folder's text shows.
#[derive(Default)]
struct Scan {
    files: Vec<PathBuf>,
    mentions_databricks: bool,
    /// Every folder that it calls, and perhaps more, since a `source` in a comment counts too.
    may_call: Vec<PathBuf>,
}

pub fn discover(context: &Context<'_>, files: &[PathBuf]) -> Discovery {
    let asked: Folders = files.iter().filter_map(|path| module_folder(context, path)).collect();
    if asked.is_empty() {
        return Discovery { library: Library::default(), roots: Vec::new() };
    }
    let in_repository = context.repository_files().iter().filter(|path| is_module_file(path));
    let known = in_repository.filter_map(|path| path.parent().map(Path::to_owned)).chain(asked.iter().cloned());
    let scans = scan_all(context, known.collect());

    let may_call: Edges = scans.iter().map(|(folder, scan)| (folder.clone(), scan.may_call.clone())).collect();
    let may_be_called_by = reversed(&may_call);
    let mentioning = scans.iter().filter(|(_, scan)| scan.mentions_databricks).map(|(folder, _)| folder);
    let concerned = reachable(mentioning, &may_be_called_by);
    let candidates: Folders = reachable(&asked, &may_be_called_by).intersection(&concerned).cloned().collect();

    let load = |folder: PathBuf| {
        let mut module = Module::load(context, &folder, &scans.get(&folder)?.files);
        module.concerns_databricks = concerned.contains(&folder);
        (!module.files.is_empty()).then_some((folder, module))
    };
    let library: Library = reachable(&candidates, &may_call).into_par_iter().filter_map(load).collect();
    let callees = |(folder, module): (&PathBuf, &Module)| {
        let parsed = module.blocks_of("module").filter_map(|call| module.callee(call)).collect();
        (folder.clone(), if module.errors.is_empty() { parsed } else { may_call[folder].clone() })
    };
    let mut roots = roots(&candidates, &library.iter().map(callees).collect());
    roots.retain(|folders| library.contains_key(&folders[0]) && folders.iter().any(|folder| asked.contains(folder)));
    Discovery { library, roots }
}

/// The folder of the module that a file is part of. Variable files are often kept in a folder below it.
pub fn module_folder(context: &Context<'_>, path: &Path) -> Option<PathBuf> {
    let folder = path.parent()?;
    if !is_variable_file(path) {
        return is_module_file(path).then(|| folder.to_owned());
    }
    let mut near = folder.ancestors().take_while(|above| *above == folder || above.starts_with(&context.settings.root));
    near.find(|above| context.sources.list(above).iter().any(|path| is_module_file(path))).map(Path::to_owned)
}

/// Scans these folders, and those that they may call.
fn scan_all(context: &Context<'_>, mut pending: Folders) -> BTreeMap<PathBuf, Scan> {
    // Symbolic links can give one folder many paths, and endless ones if a link leads to a parent folder.
    const MOST_PATHS_TO_A_FOLDER: usize = 100;
    let mut paths_to: BTreeMap<PathBuf, usize> = BTreeMap::new();
    let mut scans = BTreeMap::new();
    while !pending.is_empty() {
        let found: Vec<_> = pending.into_par_iter().map(|folder| (scan(context, &folder), folder)).collect();
        pending = found.iter().flat_map(|(scan, _)| scan.may_call.iter().cloned()).collect();
        scans.extend(found.into_iter().map(|(scan, folder)| (folder, scan)));
        pending.retain(|folder| !scans.contains_key(folder));
        pending.retain(|folder| {
            let paths = paths_to.entry(context.sources.real_path(folder)).or_default();
            *paths += 1;
            *paths <= MOST_PATHS_TO_A_FOLDER
        });
    }
    scans
}

fn scan(context: &Context<'_>, folder: &Path) -> Scan {
    let mut files = context.sources.list(folder);
    files.retain(|path| is_module_file(path) && context.sources.is_file(path));
    let mut scan = Scan::default();
    for path in &files {
        let search = |text: &str| {
            scan.may_call.extend(sources_in(text).filter_map(|source| local_source(folder, source)));
            scan.mentions_databricks |= mentions_databricks(text);
            scan.mentions_databricks
        };
        // A file that cannot be read is reported if its module is loaded.
        context.sources.load_if(path, search).ok();
    }
    Scan { files, ..scan }
}

pub fn mentions_databricks(text: &str) -> bool {
    text.contains("databricks") || text.contains("Databricks")
}

/// The strings that are assigned to `source`, in either syntax.
fn sources_in(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices("source").filter_map(|(at, word)| {
        let rest = &text[at + word.len()..];
        let value = rest.strip_prefix('"').unwrap_or(rest).trim_start().strip_prefix(['=', ':'])?;
        value.trim_start().strip_prefix('"')?.split('"').next()
    })
}

/// The root modules, each with the modules that it calls. A module is a root unless another calls it. Where modules
/// only call each other, the first is taken as the root.
fn roots(candidates: &Folders, calls: &Edges) -> Vec<Vec<PathBuf>> {
    let callers = reversed(calls);
    let (uncalled, called): (Vec<&PathBuf>, Vec<&PathBuf>) =
        candidates.iter().partition(|folder| !callers.contains_key(*folder));
    let mut covered = Folders::new();
    let mut roots = Vec::new();
    for root in uncalled.into_iter().chain(called) {
        if !covered.contains(root) {
            let members = reachable([root], calls);
            roots.push([root].into_iter().chain(members.iter().filter(|member| *member != root)).cloned().collect());
            covered.extend(members);
        }
    }
    roots
}

/// The starting folders and all that lie along the edges from them.
fn reachable<'a>(starts: impl IntoIterator<Item = &'a PathBuf>, edges: &'a Edges) -> Folders {
    let mut pending: Vec<&PathBuf> = starts.into_iter().collect();
    let mut seen = Folders::new();
    while let Some(folder) = pending.pop() {
        if seen.insert(folder.clone()) {
            pending.extend(edges.get(folder).into_iter().flatten());
        }
    }
    seen
}

fn reversed(edges: &Edges) -> Edges {
    let mut reversed = Edges::new();
    for (from, targets) in edges {
        for to in targets {
            reversed.entry(to.clone()).or_default().push(from.clone());
        }
    }
    reversed
}
