//! `Pulumi.yaml` and the stack files beside it. Each stack is a target.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::config::PULUMI_PROJECTS;
use crate::model::{Finding, Map, Node, Provenance, Unknown, Value};
use crate::read::{Context, Reading, out_of_reach};
use crate::source::{FileId, SourceFile, Span, paths};
use crate::syntax;

/// The advice for a config value that is not known.
pub const SET_IN_A_STACK: &str = "set it in a stack file, or check the output of `pulumi preview --json`";

/// A Pulumi project: its `Pulumi.yaml` and its stacks.
pub struct Project {
    pub file: Arc<SourceFile>,
    /// What `Pulumi.yaml` holds; null if it does not parse.
    pub root: Node,
    /// Its stacks. A project without stack files has one stack with no name.
    stacks: Vec<Stack>,
    stack_files: Vec<FileId>,
    findings: Vec<Finding>,
}

/// One stack and its config. The default is a stack of which nothing is known, for a program outside any project.
#[derive(Default)]
pub struct Stack {
    pub name: Option<String>,
    /// The project's name.
    pub project: Option<String>,
    /// Its config values, by `namespace:key`.
    config: Map,
    /// Whether a key that `config` lacks is certainly not set.
    is_complete: bool,
}

impl Project {
    /// The project in this folder, or in the nearest one above it within the repository.
    pub fn around(context: &Context<'_>, folder: &Path) -> Option<Self> {
        let is_near = |above: &&Path| *above == folder || above.starts_with(&context.settings.root);
        let candidates = |above: &Path| PULUMI_PROJECTS.iter().map(|name| above.join(name)).collect::<Vec<_>>();
        let mut paths = folder.ancestors().take_while(is_near).flat_map(candidates);
        let file = context.sources.load(&paths.find(|path| context.sources.is_file(path))?).ok()?;
        let mut findings = Vec::new();
        let root = parse(&file, &mut findings).unwrap_or_else(|| Node::new(Value::Null, file.start()));
        let mut project = Self { file, root, stacks: Vec::new(), stack_files: Vec::new(), findings };
        project.load_stacks(context);
        Some(project)
    }

    pub fn folder(&self) -> &Path {
        self.file.folder()
    }

    /// The stacks to read the program for.
    pub fn wanted_stacks<'a>(&'a self, context: &'a Context<'_>) -> impl Iterator<Item = &'a Stack> {
        self.stacks.iter().filter(|stack| stack.name.as_deref().is_none_or(|name| context.settings.wants_target(name)))
    }

    /// Adds the project's files, its targets and the faults of its files to a reading of its program.
    pub fn add_to(&self, reading: &mut Reading) {
        reading.files.extend(std::iter::once(self.file.id).chain(self.stack_files.iter().copied()));
        reading.targets.extend(self.stacks.iter().filter_map(|stack| stack.name.clone()));
        reading.findings.extend(self.findings.iter().cloned());
    }

    fn load_stacks(&mut self, context: &Context<'_>) {
        let project = self.root.get("name").and_then(Node::to_text);
        let folder = match self.root.get("stackConfigDir").and_then(Node::as_str) {
            Some(below) => paths::normalize(&self.folder().join(below)),
            None => self.folder().to_owned(),
        };
        if let Some(written) = self.root.get("stackConfigDir").filter(|_| !context.sources.is_within_reach(&folder)) {
            self.findings.push(out_of_reach(written.span(), "the folder of stacks"));
        }
        let files: Vec<PathBuf> = context.sources.list(&folder);
        for (path, name) in files.iter().filter_map(|path| Some((path, stack_name(path)?))) {
            let Ok(file) = context.sources.load(path) else { continue };
            self.stack_files.push(file.id);
            let mut stack = Stack { name: Some(name.to_owned()), project: project.clone(), ..Stack::default() };
            if let Some(root) = parse(&file, &mut self.findings) {
                // An environment can set any key that the stack does not, and overrides the project's defaults.
                stack.is_complete = !root.has("environment") && !self.root.is_null();
                if stack.is_complete {
                    stack.set_project_defaults(context, &self.root);
                }
                root.get("config")
                    .into_iter()
                    .flat_map(Node::fields)
                    .for_each(|(key, node)| stack.set(context, key, node));
            }
            self.stacks.push(stack);
        }
        if self.stacks.is_empty() {
            let mut stack = Stack { project, ..Stack::default() };
            stack.set_project_defaults(context, &self.root);
            self.stacks.push(stack);
        }
    }
}

impl Stack {
    pub(super) fn named(name: &str) -> Self {
        Self { name: Some(name.to_owned()), ..Self::default() }
    }

    /// A config value as read at `used_at`; `None` where it is certainly not set. The namespace defaults to the
    /// project.
    ///
    /// It has the type that the file gives it, which is often text for a number or a boolean.
    pub fn config(&self, namespace: Option<&str>, key: &str, used_at: Span) -> Option<Node> {
        let full_key = namespace.map_or_else(|| self.qualify(key), |namespace| format!("{namespace}:{key}"));
        match self.config.get(&full_key) {
            Some(node) => {
                // A secret stands where it is used, so that nothing quotes the place where it is written.
                let mut node = node.clone().through(used_at);
                node.visit_mut(&mut |inner| {
                    if inner.is_unknown() {
                        *inner = inner.clone().placed_at(used_at, Provenance::Computed);
                    }
                });
                Some(node)
            }
            None if self.is_complete => None,
            None => Some(Node::with(
                Unknown::hinted(format!("config {key}"), SET_IN_A_STACK),
                used_at,
                Provenance::Computed,
            )),
        }
    }

    fn set_project_defaults(&mut self, context: &Context<'_>, project: &Node) {
        for (key, declared) in
            ["configuration", "config"].iter().filter_map(|key| project.get(key)).flat_map(Node::fields)
        {
            let value = declared.get("value").or_else(|| declared.get("default"));
            let Some(value) = value.or(declared.as_map().is_none().then_some(declared)) else { continue };
            if declared.field("secret").flag().known() == Some(true) {
                context.sources.mark_secret(value.span());
                self.set(context, key, &Node::unknown(format!("the secret {key}"), value.span()));
            } else {
                self.set(context, key, value);
            }
        }
    }

    fn set(&mut self, context: &Context<'_>, key: &str, value: &Node) {
        let mut value = value.clone();
        value.visit_mut(&mut |node| {
            if let Some(ciphertext) = node.get("secure") {
                context.sources.mark_secret(ciphertext.span());
                *node = Node::unknown(format!("the secret {key}"), node.span());
            }
        });
        if !value.is_null() {
            self.config.insert(&self.qualify(key), value.span(), value);
        }
    }

    fn qualify(&self, key: &str) -> String {
        match &self.project {
            Some(project) if !key.contains(':') => format!("{project}:{key}"),
            _ => key.to_owned(),
        }
    }
}

/// Whether a file is named as a project's or a stack's.
pub fn is_settings_file(path: &Path) -> bool {
    paths::file_name(path).starts_with("Pulumi.") && paths::has_extension(path, &["yaml", "yml"])
}

/// The stack that a file such as `Pulumi.prod.yaml` configures.
fn stack_name(path: &Path) -> Option<&str> {
    let rest = paths::file_name(path).strip_prefix("Pulumi.")?;
    rest.strip_suffix(".yaml").or_else(|| rest.strip_suffix(".yml")).filter(|name| !name.ends_with(".deploy"))
}

fn parse(file: &SourceFile, findings: &mut Vec<Finding>) -> Option<Node> {
    syntax::parse_yaml(file).map(|document| document.root).map_err(|error| findings.push(*error)).ok()
}
