//! Every part of a factory that the repository holds, and how the parts find each other by name.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::activities::{self, is_on_databricks};
use super::linked_service::LinkedService;
use crate::model::{Finding, Map, Node, rule};
use crate::read::{Context, document, terraform};
use crate::source::{SourceFile, paths};
use crate::syntax;

/// The folders in which a factory keeps its parts, in lower case.
const FOLDERS: [&str; 4] = ["pipeline", "linkedservice", "trigger", "factory"];

/// One file of a factory, such as a pipeline or a trigger: `{"name", "properties"}`.
pub struct Part {
    pub name: String,
    /// The folder of its factory.
    pub folder: PathBuf,
    pub root: Node,
    pub properties: Node,
    pub warnings: Vec<Finding>,
}

#[derive(Default)]
pub struct Repository {
    pub pipelines: Vec<Part>,
    pub services: Vec<LinkedService>,
    triggers: Vec<Part>,
    /// The files that hold global parameters.
    pub globals: Vec<Part>,
    pub arm_templates: Vec<Node>,
    /// What to say of the parts that do not parse.
    pub faults: Vec<Finding>,
    pipeline_names: Names,
    service_names: Names,
    /// For each pipeline, the triggers that start it, each with its entry for that pipeline.
    started_by: Vec<Vec<(usize, Node)>>,
    /// For each pipeline, the pipelines that execute it, each with the activity.
    pub called_by: Vec<Vec<(usize, Node)>>,
    jobs: Vec<bool>,
}

/// Places in a list, by name in lower case, since Data Factory ignores case.
#[derive(Default)]
struct Names(FxHashMap<String, Vec<(usize, PathBuf)>>);

pub fn may_be_part(file: &SourceFile) -> bool {
    has_keys_of_a_part(&file.text) && syntax::is_json(file)
}

fn has_keys_of_a_part(text: &str) -> bool {
    text.contains("\"typeProperties\"") || text.contains("\"globalParameters\"")
}

impl Repository {
    /// Reads the parts in the repository, and those in `asked`, which a search of the repository may skip.
    pub fn read(context: &Context<'_>, asked: impl IntoIterator<Item = PathBuf>) -> Self {
        let found = context.repository_files().iter().filter(|path| paths::has_extension(path, &["json"]));
        let mut paths: Vec<PathBuf> = found.cloned().chain(asked).collect();
        paths.sort();
        paths.dedup();
        let parse = |path: &PathBuf| {
            let file = context.sources.load_if(path, has_keys_of_a_part).ok()??;
            Some((syntax::parse_json(&file), file))
        };
        let mut repository = Self::default();
        for (parsed, file) in paths.par_iter().filter_map(parse).collect::<Vec<_>>() {
            match parsed {
                Ok(parsed) => repository.add(context, Part::new(&file, parsed)),
                Err(error) => repository.faults.extend(unreadable(context, &file, *error)),
            }
        }
        repository.services.extend(terraform::linked_services(context));
        repository.connect();
        repository
    }

    fn add(&mut self, context: &Context<'_>, part: Part) {
        match part.properties.field("type").str().known() {
            _ if part.root.get("resources").is_some_and(Node::is_list) => self.arm_templates.push(part.root),
            Some("AzureDatabricks") => self.services.push(LinkedService::from_json(context.sources, part)),
            Some(_) if part.properties.has("pipelines") || part.properties.has("pipeline") => self.triggers.push(part),
            _ if part.properties.get("activities").is_some_and(Node::is_list) => self.pipelines.push(part),
            _ if part.properties.has("globalParameters") => self.globals.push(part),
            _ => {}
        }
    }

    fn connect(&mut self) {
        self.pipeline_names = Names::of(self.pipelines.iter().map(|part| (part.name.as_str(), &part.folder)));
        self.service_names = Names::of(self.services.iter().map(|service| (service.name.as_str(), &service.folder)));
        self.started_by = vec![Vec::new(); self.pipelines.len()];
        self.called_by = self.started_by.clone();
        for (index, trigger) in self.triggers.iter().enumerate() {
            for entry in trigger.properties.items_of("pipelines").iter().chain(trigger.properties.get("pipeline")) {
                if let Some(pipeline) = self.pipeline(&trigger.folder, entry.get("pipelineReference")) {
                    self.started_by[pipeline].push((index, entry.clone()));
                }
            }
        }
        let mut pending = Vec::new();
        for (index, pipeline) in self.pipelines.iter().enumerate() {
            for activity in activities::all(&pipeline.properties) {
                pending.extend(is_on_databricks(activity).then_some(index));
                if let Some(callee) = self.callee(&pipeline.folder, activity) {
                    self.called_by[callee].push((index, activity.clone()));
                }
            }
        }
        self.jobs = vec![false; self.pipelines.len()];
        while let Some(job) = pending.pop() {
            if !std::mem::replace(&mut self.jobs[job], true) {
                pending.extend(self.called_by[job].iter().map(|(caller, _)| *caller));
            }
        }
    }

    /// Whether a pipeline has a Databricks activity, or executes one that is a job.
    pub fn is_job(&self, pipeline: usize) -> bool {
        self.jobs[pipeline]
    }

    /// The pipeline that an activity of the factory in `folder` executes.
    pub fn callee(&self, folder: &Path, activity: &Node) -> Option<usize> {
        let executes = activities::kind(activity) == "ExecutePipeline";
        self.pipeline(folder, activity.at("typeProperties.pipeline").filter(|_| executes))
    }

    fn pipeline(&self, folder: &Path, reference: Option<&Node>) -> Option<usize> {
        self.pipeline_names.find(folder, reference?.get("referenceName")?.as_str()?)
    }

    pub fn service(&self, folder: &Path, name: &str) -> Option<usize> {
        self.service_names.find(folder, name)
    }

    pub fn has_pipeline(&self, name: &str) -> bool {
        self.pipeline_names.0.contains_key(&name.to_lowercase())
    }

    pub fn has_service(&self, name: &str) -> bool {
        self.service_names.0.contains_key(&name.to_lowercase())
    }

    pub fn triggers_of(&self, pipeline: usize) -> impl Iterator<Item = (&Part, &Node)> {
        self.started_by[pipeline].iter().map(|(trigger, entry)| (&self.triggers[*trigger], entry))
    }
}

impl Part {
    fn new(file: &SourceFile, parsed: syntax::Document) -> Self {
        let syntax::Document { root, warnings, .. } = parsed;
        let is_of_parts =
            |folder: &&Path| FOLDERS.contains(&paths::file_name(folder).to_lowercase().trim_end_matches('s'));
        let folder = file.folder().ancestors().take(2).find(is_of_parts).and_then(Path::parent);
        // The Azure CLI takes the properties alone, and Terraform takes a pipeline's activities alone.
        let properties = if root.is_list() {
            root.replaced(Map::from_iter([("activities", root.clone())]))
        } else {
            root.get("properties").unwrap_or(&root).clone()
        };
        Self {
            name: root.field("name").str().known().map_or_else(|| file.stem(), str::to_owned),
            folder: folder.unwrap_or(file.folder()).to_owned(),
            properties,
            root,
            warnings,
        }
    }
}

impl Names {
    fn of<'a>(names: impl Iterator<Item = (&'a str, &'a PathBuf)>) -> Self {
        let mut places = Self::default();
        for (index, (name, folder)) in names.enumerate() {
            places.0.entry(name.to_lowercase()).or_default().push((index, folder.clone()));
        }
        places
    }

    /// The part of this name in the same factory, or else the only one in the repository. Choosing among several would
    /// be a guess.
    fn find(&self, folder: &Path, name: &str) -> Option<usize> {
        let namesakes = self.0.get(&name.to_lowercase())?;
        let own = namesakes.iter().find(|(_, theirs)| theirs == folder);
        own.or(namesakes.first().filter(|_| namesakes.len() == 1)).map(|(index, _)| *index)
    }
}

fn unreadable(context: &Context<'_>, file: &SourceFile, error: Finding) -> Option<Finding> {
    if !super::names_databricks_type(&file.text) {
        let message = "this part of a factory does not parse, so any runs that it starts are not counted";
        let is_of_runs = file.text.contains("\"PipelineReference\"") && !file.text.contains("\"$schema\"");
        return is_of_runs.then(|| Finding::note(rule::NOT_ANALYSED, error.span, message));
    }
    // ARM takes more than JSON, such as strings of several lines.
    if file.text.contains("deploymentTemplate.json") {
        return Some(super::unread::arm_note(file.start()));
    }
    Some(document::error_unless_template(context, file, error))
}
