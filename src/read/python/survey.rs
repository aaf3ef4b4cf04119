//! Which files are worth running. It goes by their text alone, so that unrelated Python is never parsed.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::library::rest;
use super::{modules, packages};
use crate::read::{Context, unread};
use crate::source::paths;

/// A file to run as a script.
pub struct Entry {
    pub path: PathBuf,
    pub uses_pulumi: bool,
}

/// What a search of a file's text shows, without parsing it.
#[derive(Default)]
pub struct TextScan {
    /// Its imports as dotted paths, with a relative import's dots in front. `from a import b` gives `a` and `a.b`.
    pub imports: Vec<String>,
    pub holds_spec_call: bool,
    pub calls_rest_api: bool,
    pub names_endpoint: bool,
    pub is_test: bool,
}

/// The files among `asked`, and among those that import them, that may declare something. Importers come first.
pub fn entries(context: &Context<'_>, asked: &[PathBuf]) -> Vec<Entry> {
    let in_repository = context.repository_files().iter().filter(|path| is_python(path));
    let mut paths: Vec<&PathBuf> = in_repository.chain(asked).collect();
    paths.sort();
    paths.dedup();
    let text_of = |path: &Path, look: &mut dyn FnMut(&str)| {
        drop(context.sources.load_if(path, |text| {
            look(text);
            unread::shows_in_code(path, text)
        }));
    };
    let sends_specs = |path: &&PathBuf| {
        let mut found = false;
        text_of(path, &mut |text| {
            found =
                rest::starts_an_address(text) || (text.contains("databricks") && TextScan::of(path, text).sends_specs())
        });
        found
    };
    if !paths.par_iter().any(sends_specs) {
        return Vec::new();
    }
    let scan = |path: &&PathBuf| {
        let mut scan = TextScan::default();
        text_of(path, &mut |text| scan = TextScan::of(path, text));
        scan
    };
    let scans: Vec<TextScan> = paths.par_iter().map(scan).collect();
    let importers = importers(&paths, &scans);
    let spread =
        |holds: &dyn Fn(usize) -> bool| with_importers((0..paths.len()).filter(|file| holds(*file)), &importers);

    let asked: FxHashSet<&PathBuf> = asked.iter().collect();
    let concerned = spread(&|file| asked.contains(paths[file]));
    let with_client = spread(&|file| scans[file].sends_specs() || scans[file].calls_rest_api);
    let with_address = spread(&|file| scans[file].calls_rest_api);
    let declaring = spread(&|file| {
        (with_client.contains(&file) && scans[file].holds_spec_call)
            || (with_address.contains(&file) && scans[file].names_endpoint)
    });
    let pulumi = spread(&|file| scans[file].imports.iter().any(|path| packages::is_within(path, packages::PULUMI)));
    let is_wanted =
        |file: &usize| concerned.contains(file) && (!scans[*file].is_test || context.settings.is_named(paths[*file]));
    let mut files: Vec<usize> = declaring.into_iter().filter(is_wanted).collect();
    files.sort_by_key(|file| (!importers[*file].is_empty(), *file));
    files.into_iter().map(|file| Entry { path: paths[file].clone(), uses_pulumi: pulumi.contains(&file) }).collect()
}

pub fn is_python(path: &Path) -> bool {
    paths::has_extension(path, &["py"])
}

impl TextScan {
    pub fn of(path: &Path, text: &str) -> Self {
        let name = paths::file_name(path);
        let is_named_as_test = name.starts_with("test_") || name.ends_with("_test.py");
        let is_test = name == "conftest.py" || (is_named_as_test && text.contains("def test"));
        Self {
            imports: imports(text),
            holds_spec_call: packages::may_hold_spec_call(text),
            calls_rest_api: rest::starts_an_address(text),
            names_endpoint: rest::ends_an_address(text),
            is_test,
        }
    }

    pub fn sends_specs(&self) -> bool {
        self.imports.iter().any(|path| packages::sends_specs(path))
    }
}

fn imports(text: &str) -> Vec<String> {
    // A backslash continues a statement on the next line.
    let text = text.replace("\\\n", " ").replace("\\\r\n", " ");
    let mut found = Vec::new();
    for (at, keyword) in text.match_indices("import") {
        let after = &text[at + keyword.len()..];
        if !after.starts_with([' ', '\t', '(', '*']) {
            continue;
        }
        let before = text[..at].rsplit(['\n', '\r', ';', ':']).next().unwrap_or_default();
        let after = after.trim_start_matches([' ', '\t']);
        let list = || match after.strip_prefix('(') {
            Some(enclosed) => enclosed.split(')').next(),
            None => after.split(['\n', '\r', ';']).next(),
        };
        let names = || {
            let lines = list().unwrap_or_default().lines().filter_map(|line| line.split('#').next());
            lines.flat_map(|line| line.split(',')).filter_map(|item| item.split_whitespace().next())
        };
        match before.split_whitespace().take(3).collect::<Vec<_>>()[..] {
            [] => found.extend(names().map(str::to_owned)),
            ["from", module] => {
                let separator = if module.ends_with('.') { "" } else { "." };
                found.push(module.to_owned());
                found.extend(names().map(|name| format!("{module}{separator}{name}")));
            }
            _ => {}
        }
    }
    found
}

/// For each file, the files that import it.
fn importers(paths: &[&PathBuf], scans: &[TextScan]) -> Vec<Vec<usize>> {
    let modules: Vec<PathBuf> = paths.iter().map(|path| modules::without_file_name(path)).collect();
    let mut by_name: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    for (file, module) in modules.iter().enumerate() {
        by_name.entry(paths::file_name(module)).or_default().push(file);
    }
    let imported_by = |(importer, scan): (usize, &TextScan)| -> Vec<usize> {
        let mut files = Vec::new();
        for import in &scan.imports {
            let dotted = import.trim_start_matches('.');
            let Some(candidates) = by_name.get(dotted.rsplit('.').next().unwrap_or_default()) else { continue };
            if !packages::is_library(import) {
                files.extend(
                    candidates.iter().filter(|file| modules::may_name(paths[importer], dotted, &modules[**file])),
                );
            }
        }
        files
    };
    let imported: Vec<Vec<usize>> = scans.par_iter().enumerate().map(imported_by).collect();
    let mut importers = vec![Vec::new(); paths.len()];
    for (importer, files) in imported.into_iter().enumerate() {
        files.into_iter().filter(|file| *file != importer).for_each(|file| importers[file].push(importer));
    }
    importers
}

fn with_importers(files: impl Iterator<Item = usize>, importers: &[Vec<usize>]) -> FxHashSet<usize> {
    let (mut pending, mut found): (Vec<usize>, _) = (files.collect(), FxHashSet::default());
    while let Some(file) = pending.pop() {
        if found.insert(file) {
            pending.extend(&importers[file]);
        }
    }
    found
}

#[cfg(test)]
mod tests {
    #[test]
    fn finds_imports_in_every_layout() {
        let text = "import a.b as c, d\nif x: from . import e\n\
                    from f import (  # why, so\n  g as h,\n  i,\n)\n# we import j\n";
        assert_eq!(super::imports(text), ["a.b", "d", ".", ".e", "f", "f.g", "f.i"]);
    }
}
