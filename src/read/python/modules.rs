//! The project's Python files: where an import leads, and each file's syntax tree, parsed once.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use elsa::sync::FrozenMap;
use jiff::civil::Date;
use ruff_python_ast::{ModModule, PySourceType, Stmt};

use super::survey::{TextScan, is_python};
use super::{packages, syntax};
use crate::model::{Finding, rule};
use crate::read::Context;
use crate::source::{SourceFile, Sources, formats, paths};
use crate::syntax::has_conflict_markers;

/// Folders that are put on the import path: by Airflow, and by the usual layout of a package.
const IMPORT_ROOTS: &[&str] = &["plugins", "src"];

pub struct Modules<'c> {
    pub sources: &'c Sources,
    context: &'c Context<'c>,
    parsed: FrozenMap<PathBuf, Box<Result<Parsed, Box<Finding>>>>,
    /// What [`Self::child`] found at each path. Every import asks about a dozen.
    children: FrozenMap<OsString, Box<Option<PathBuf>>>,
    /// What each import resolved to, by importer, level and dotted name.
    imports: FrozenMap<(OsString, u32, String), Vec<PathBuf>>,
    names: FrozenMap<String, String>,
}

pub struct Parsed {
    pub file: Arc<SourceFile>,
    pub holds_spec_call: bool,
    pub imports_client: bool,
    pub imports_airflow_3: bool,
    pub imports_dagster: bool,
    pub calls_rest_api: bool,
    tree: ModModule,
}

impl<'c> Modules<'c> {
    pub fn new(context: &'c Context<'c>) -> Self {
        Self {
            sources: context.sources,
            context,
            parsed: FrozenMap::new(),
            children: FrozenMap::new(),
            imports: FrozenMap::new(),
            names: FrozenMap::new(),
        }
    }

    /// A name that a program computes, kept as long as those that are written in it.
    pub fn keep_name(&self, name: &str) -> &str {
        self.names.get(name).unwrap_or_else(|| self.names.insert(name.to_owned(), name.to_owned()))
    }

    pub fn today(&self) -> Date {
        self.context.settings.as_of
    }

    pub fn parse(&self, path: &Path) -> Result<&Parsed, &Finding> {
        let parse = || Box::new(self.context.load(path).and_then(Parsed::of));
        let result = self.parsed.get(path).unwrap_or_else(|| self.parsed.insert(path.to_owned(), parse()));
        result.as_ref().map_err(Box::as_ref)
    }

    /// The files that were needed, and that the markers of a merge conflict kept from parsing.
    pub fn in_conflict(&self) -> Vec<PathBuf> {
        let has_markers = |path: &Path| self.sources.loaded(path).is_some_and(|file| has_conflict_markers(&file.text));
        self.parsed.keys_cloned().into_iter().filter(|path| self.parse(path).is_err() && has_markers(path)).collect()
    }

    /// The files or folders of `a`, `a.b` and `a.b.c`, as `importer` would find them; nothing if they are elsewhere.
    pub fn resolve(&self, importer: &Path, level: u32, dotted: &str) -> &[PathBuf] {
        let key = (importer.into(), level, dotted.to_owned());
        self.imports.get(&key).unwrap_or_else(|| self.imports.insert(key, self.search(importer, level, dotted)))
    }

    fn search(&self, importer: &Path, level: u32, dotted: &str) -> Vec<PathBuf> {
        if level > 0 {
            let Some(package) = importer.ancestors().nth(level as usize) else { return Vec::new() };
            return if dotted.is_empty() {
                vec![self.package(package)]
            } else {
                self.below(package, dotted).unwrap_or_default()
            };
        }
        if packages::is_library(dotted) {
            return Vec::new();
        }
        let folders = importer.ancestors().skip(1).enumerate();
        let in_project = folders.take_while(|(up, folder)| *up == 0 || folder.starts_with(&self.context.settings.root));
        let mut found =
            in_project.flat_map(|(_, folder)| import_roots(folder)).filter_map(|root| self.below(&root, dotted));
        found.find(|chain| chain.last().is_some_and(|module| module != importer)).unwrap_or_default()
    }

    /// The module or package of this name in a folder.
    pub fn child(&self, folder: &Path, name: &str) -> Option<PathBuf> {
        let path = folder.join(name);
        let look = || {
            let package = self.sources.is_folder(&path).then(|| self.package(&path));
            let file = Some(folder.join(format!("{name}.py"))).filter(|file| self.sources.is_file(file));
            if package.as_deref().is_some_and(is_python) { package } else { file.or(package) }
        };
        let look = || look().filter(|found| self.sources.is_within_reach(found));
        let found = self.children.get(path.as_os_str());
        found.unwrap_or_else(|| self.children.insert(path.clone().into(), Box::new(look()))).clone()
    }

    /// The modules under a package, at any depth, in order.
    pub fn within(&self, folder: &Path) -> Vec<PathBuf> {
        let mut files =
            if self.sources.is_within_reach(folder) { self.sources.tree().walk(folder).files } else { Vec::new() };
        files.retain(|path| is_python(path));
        files
    }

    fn below(&self, root: &Path, dotted: &str) -> Option<Vec<PathBuf>> {
        let mut folder = root.to_owned();
        let step = |name: &str| {
            let found = self.child(&folder, name);
            folder.push(name);
            found
        };
        dotted.split('.').map(step).collect()
    }

    fn package(&self, folder: &Path) -> PathBuf {
        Some(folder.join("__init__.py")).filter(|file| self.sources.is_file(file)).unwrap_or_else(|| folder.to_owned())
    }
}

impl Parsed {
    pub fn body(&self) -> &[Stmt] {
        &self.tree.body
    }

    fn of(file: Arc<SourceFile>) -> Result<Self, Box<Finding>> {
        // A notebook may hold bare `%pip` and `!ls` lines, and `pip` with no `%`. The stand-in keeps every place where
        // it is.
        let parsed = if is_notebook(&file) {
            syntax::parse(&file.text.replace("\npip install", "\n%ip install"), PySourceType::Ipynb)
        } else {
            syntax::parse(&file.text, PySourceType::Python)
        };
        let tree = parsed.map_err(|(range, fault)| {
            let span = file.span(range.into());
            Box::new(match fault {
                Some(fault) => Finding::error(rule::SYNTAX_ERROR, span, format!("not valid Python: {fault}"))
                    .help_if(crate::syntax::likely_cause(&file.text, span.start as usize)),
                None => Finding::note(
                    rule::NOT_ANALYSED,
                    span,
                    "this file is nested too deeply to follow, so it was not checked",
                ),
            })
        })?;
        let TextScan { imports, holds_spec_call, calls_rest_api, .. } = TextScan::of(&file.path, &file.text);
        let imports_client = imports.iter().any(|path| packages::is_client(path));
        let imports_airflow_3 = imports.iter().any(|path| packages::is_within(path, "airflow.sdk"));
        let imports_dagster = imports.iter().any(|path| path.starts_with("dagster"));
        Ok(Self { imports_dagster, calls_rest_api, file, holds_spec_call, imports_client, imports_airflow_3, tree })
    }
}

/// Whether a file is a Databricks notebook that was saved as source.
pub fn is_notebook(file: &SourceFile) -> bool {
    formats::notebook_header(&file.path).is_some_and(|header| file.text.starts_with(header))
}

/// A module's path as an import spells it: less `.py` and `/__init__.py`.
pub fn without_file_name(path: &Path) -> PathBuf {
    match path.parent() {
        Some(package) if paths::file_name(path) == "__init__.py" => package.to_owned(),
        _ => path.with_extension(""),
    }
}

/// Whether an import of `dotted` in `importer` could lead to `module`, going by the paths alone.
pub fn may_name(importer: &Path, dotted: &str, module: &Path) -> bool {
    let root = dotted
        .rsplit('.')
        .try_fold(module, |folder, name| folder.parent().filter(|_| paths::file_name(folder) == name));
    let Some(root) = root else { return false };
    let is_import_root = IMPORT_ROOTS.contains(&paths::file_name(root));
    importer.starts_with(root.parent().filter(|_| is_import_root).unwrap_or(root))
}

fn import_roots(folder: &Path) -> impl Iterator<Item = PathBuf> {
    std::iter::once(folder.to_owned()).chain(IMPORT_ROOTS.iter().map(|name| folder.join(name)))
}
