//! The files of one folder as one module, with its override files applied.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::syntax::{self, Attribute, Block, Body};
use crate::model::{Finding, rule};
use crate::read::{Context, provider};
use crate::source::{FileId, paths};

/// Modules by folder.
pub type Library = FxHashMap<PathBuf, Module>;

#[derive(Default)]
pub struct Module {
    pub folder: PathBuf,
    pub files: Vec<FileId>,
    /// Every top-level block but `locals`, in written order.
    pub blocks: Vec<Block>,
    pub locals: FxHashMap<String, Attribute>,
    /// The errors of the files that do not parse.
    pub errors: Vec<Finding>,
    pub notes: Vec<Finding>,
    /// Whether it, or a module that it calls, has anything to do with Databricks.
    pub concerns_databricks: bool,
    by_address: FxHashMap<String, usize>,
}

impl Module {
    pub fn load(context: &Context<'_>, folder: &Path, files: &[PathBuf]) -> Self {
        let mut module = Self { folder: folder.to_owned(), ..Self::default() };
        let read = files.iter().filter(|path| !is_replaced_by_tofu(path, files));
        let (overrides, ordinary): (Vec<&PathBuf>, Vec<&PathBuf>) = read.partition(|path| is_override(path));
        for path in ordinary {
            let body = module.parse(context, path);
            for block in body.blocks {
                module.add(block);
            }
        }
        for path in overrides {
            let body = module.parse(context, path);
            for block in body.blocks {
                module.apply_override(block);
            }
        }
        module
    }

    /// The block with this kind and these labels.
    pub fn block(&self, kind: &str, labels: &[&str]) -> Option<&Block> {
        self.by_address.get(&format!("{kind}.{}", labels.join("."))).map(|index| &self.blocks[*index])
    }

    pub fn blocks_of(&self, kind: &'static str) -> impl Iterator<Item = &Block> {
        self.blocks.iter().filter(move |block| block.kind == kind)
    }

    /// Whether it has a resource block of a kind that is read, whether or not that has instances.
    pub fn declares_compute(&self) -> bool {
        let is_compute =
            |kind: &str| provider::kind_of(kind).is_some() || kind == crate::read::data_factory::TERRAFORM_TYPE;
        self.blocks_of("resource").any(|block| is_compute(block.label(0)))
    }

    /// The folder that a `module` block calls, if its source is local.
    pub fn callee(&self, call: &Block) -> Option<PathBuf> {
        local_source(&self.folder, call.body.value("source")?.word()?)
    }

    fn parse(&mut self, context: &Context<'_>, path: &Path) -> Body {
        let parsed =
            context.load(path).and_then(|file| Ok((file.id, syntax::parse_module_file(&file, context.sources)?)));
        let (id, body) = parsed.unwrap_or_else(|error| {
            let id = error.span.file;
            self.errors.push(*error);
            (id, Body::default())
        });
        self.files.push(id);
        body
    }

    fn add(&mut self, block: Block) {
        if block.kind == "locals" {
            return self.locals.extend(block.body.attributes.into_iter().map(|local| (local.name.clone(), local)));
        }
        match self.by_address.get(&address(&block)) {
            Some(first) if block.kind == "resource" && provider::kind_of(block.label(0)).is_some() => {
                let message = format!("`{}` is declared twice, and only the first was read", block.labels.join("."));
                let note = Finding::note(rule::NOT_ANALYSED, block.header, message);
                self.notes.push(note.related(self.blocks[*first].header, "first declared here"));
            }
            Some(_) if block.kind != "provider" => {}
            _ => {
                self.by_address.insert(address(&block), self.blocks.len());
                self.blocks.push(block);
            }
        }
    }

    /// Merges a block of an override file. An argument replaces the one of the same name, and a nested block replaces
    /// all blocks of its type.
    fn apply_override(&mut self, block: Block) {
        let Some(index) = self.by_address.get(&address(&block)) else { return self.add(block) };
        let (base, new) = (&mut self.blocks[*index].body, block.body);
        let is_replaced =
            |name: &str| new.attribute(name).is_some() || new.blocks.iter().any(|new| new.field() == name);
        base.attributes.retain(|attribute| !is_replaced(&attribute.name));
        base.blocks.retain(|nested| !is_replaced(nested.field()));
        base.attributes.extend(new.attributes);
        base.blocks.extend(new.blocks);
    }
}

/// The folder that a module source names, seen from `folder`, unless it is remote.
pub fn local_source(folder: &Path, source: &str) -> Option<PathBuf> {
    let source = source.replace('\\', "/");
    let is_local = source.starts_with("./") || source.starts_with("../") || source == "." || source == "..";
    is_local.then(|| paths::normalize(&folder.join(source)))
}

/// Whether Terraform or OpenTofu reads this file as code. Both skip hidden files.
pub fn is_module_file(path: &Path) -> bool {
    let name = paths::file_name(path);
    [".tf", ".tf.json", ".tofu", ".tofu.json"].iter().any(|ending| name.ends_with(ending)) && !name.starts_with('.')
}

/// Whether OpenTofu reads another file instead of this one, as it reads `main.tofu` instead of `main.tf`.
fn is_replaced_by_tofu(path: &Path, files: &[PathBuf]) -> bool {
    let name = paths::file_name(path);
    [(".tf", ".tofu"), (".tf.json", ".tofu.json")].iter().any(|(ending, preferred)| {
        name.strip_suffix(ending).is_some_and(|stem| files.contains(&path.with_file_name(format!("{stem}{preferred}"))))
    })
}

pub fn is_variable_file(path: &Path) -> bool {
    let name = paths::file_name(path);
    name.ends_with(".tfvars") || name.ends_with(".tfvars.json")
}

/// A variable file's rank in the order in which Terraform loads them automatically. `None` if it is not loaded so.
pub fn load_order(path: &Path) -> Option<usize> {
    match paths::file_name(path) {
        "terraform.tfvars" => Some(0),
        "terraform.tfvars.json" => Some(1),
        name => (name.ends_with(".auto.tfvars") || name.ends_with(".auto.tfvars.json")).then_some(2),
    }
}

fn is_override(path: &Path) -> bool {
    let stem = paths::file_name(path).trim_end_matches(".json").trim_end_matches(".tf").trim_end_matches(".tofu");
    stem == "override" || stem.ends_with("_override")
}

fn address(block: &Block) -> String {
    format!("{}.{}", block.kind, block.labels.join("."))
}
