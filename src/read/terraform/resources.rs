//! Walking a root module's instances, and turning the Databricks ones into resources.

use rustc_hash::FxHashSet;

use super::discover::mentions_databricks;
use super::eval::{DEEPEST_CALL, Evaluator, Instance, Limit, ROOT, Scope};
use super::gap::CHECK_A_PLAN;
use super::syntax::Block;
use super::value::{Data, Val};
use crate::model::{Finding, Kind, Node, Resource, Variable, rule};
use crate::read::data_factory::{LinkedService, TERRAFORM_TYPE, UNREAD_IN_TERRAFORM, names_databricks_type};
use crate::read::provider::{self, Arguments};
use crate::read::{Reading, api, request};
use crate::source::Span;
use crate::syntax::conflict_error;

/// What a root module gives with one set of variables.
pub struct Collected {
    reading: Reading,
    /// What to say if no set of variables makes it give a resource.
    if_empty: Option<Finding>,
}

/// Adds the results for each set of variables to one reading, without repeating the notes that they share.
pub fn join(all: Vec<Collected>, reading: &mut Reading) {
    let mut if_empty = None;
    let mut said = FxHashSet::default();
    for Collected { reading: own, if_empty: note } in all {
        let is_new =
            |finding: &Finding| finding.resource.is_some() || said.insert((finding.span, finding.message.clone()));
        reading.findings.extend(own.findings.into_iter().filter(is_new));
        reading.files.extend(own.files);
        reading.consulted.extend(own.consulted);
        reading.resources.extend(own.resources);
        reading.blank_variables.extend(own.blank_variables);
        reading.linked_services.extend(own.linked_services);
        reading.scope.files.extend(own.scope.files);
        reading.scope.variables.extend(own.scope.variables);
        if_empty = if_empty.or(note);
    }
    reading.findings.extend(if_empty.filter(|_| reading.resources.is_empty()));
}

pub fn collect(evaluator: Evaluator<'_>) -> Collected {
    let project = evaluator.context.sources.display(&evaluator.frames[ROOT].module.folder);
    let mut reading = Reading::default();
    let mut collector =
        Collector { evaluator, project, reading: &mut reading, noted: FxHashSet::default(), first_block: None };
    collector.walk(ROOT);
    let if_empty = collector.first_block.map(|span| {
        let message = "with these variables the module makes no Databricks compute, so none was checked";
        let note = Finding::note(rule::NOT_ANALYSED, span, message);
        Finding {
            project: Some(collector.project.clone()),
            ..note.help("pass the values that you deploy with, by --var-file or --var")
        }
    });
    if let Some((limit, span)) = collector.evaluator.gave_up {
        let limit = match limit {
            Limit::Steps => "steps",
            Limit::Depth => "depth",
            Limit::Size => "the size of a value",
        };
        let message = format!("evaluation reached its limit on {limit} here, so some values are unknown or missing");
        collector.note(span, &message, CHECK_A_PLAN);
    }
    collector.reading.blank_variables.append(&mut collector.evaluator.blank_variables);
    collector.record_variables();
    let evaluator = collector.evaluator;
    reading.linked_services.iter_mut().for_each(|service| service.place_among(&reading.resources));
    reading.files.extend(evaluator.files);
    // A function that fails on a file gives an unknown, which would hide the cause.
    let loaded = evaluator.consulted.iter().filter_map(|path| evaluator.context.sources.loaded(path));
    reading.findings.extend(loaded.filter_map(|file| conflict_error(&file)));
    reading.consulted.extend(evaluator.consulted);
    reading.findings.extend(evaluator.findings);
    Collected { reading, if_empty }
}

struct Collector<'a, 'r> {
    evaluator: Evaluator<'a>,
    project: String,
    reading: &'r mut Reading,
    noted: FxHashSet<Span>,
    /// The first resource block of a kind that is read, whether or not it has instances.
    first_block: Option<Span>,
}

impl<'a> Collector<'a, '_> {
    fn walk(&mut self, frame: usize) {
        self.evaluator.conceal_variables(frame);
        for block in &self.evaluator.frames[frame].module.blocks {
            match (block.kind.as_str(), provider::kind_of(block.label(0))) {
                ("resource", Some(kind)) => {
                    self.first_block.get_or_insert(block.header);
                    for one in self.evaluator.instances_of(frame, block) {
                        self.resource(kind, one);
                    }
                }
                ("resource", None) if block.label(0) == TERRAFORM_TYPE => {
                    for one in self.evaluator.instances_of(frame, block) {
                        self.linked_service(one);
                    }
                }
                ("resource", None) if UNREAD_IN_TERRAFORM.contains(&block.label(0)) => self.note_factory_json(block),
                ("module", _) => self.module(frame, block),
                _ => {}
            }
        }
    }

    fn record_variables(&mut self) {
        let (root, target) = (self.evaluator.frames[ROOT].module, self.evaluator.target);
        self.reading.scope.files = [&root.files[..], &self.evaluator.files].concat();
        for block in root.blocks_of("variable") {
            let (name, target) = (block.label(0).to_owned(), target.map(|target| target.name.clone()));
            let value = self.evaluator.variable(ROOT, block);
            let variable = Variable { name, declared_at: block.header, target, value: self.evaluator.export(&value) };
            self.reading.scope.variables.push(variable);
        }
    }

    fn module(&mut self, frame: usize, call: &'a Block) {
        for instance in self.evaluator.instances_of(frame, call) {
            match self.evaluator.instances[instance].callee {
                Some(callee) if self.evaluator.frames[callee].module.concerns_databricks => self.walk(callee),
                Some(_) => {}
                None => return self.note_unread_module(frame, call),
            }
        }
    }

    fn note_unread_module(&mut self, frame: usize, call: &Block) {
        let sources = self.evaluator.context.sources;
        let says_databricks =
            |name| call.body.value(name).is_some_and(|expr| mentions_databricks(&sources.slice(expr.span)));
        let callee = self.evaluator.frames[frame].module.callee(call);
        let is_ours = says_databricks("source") || says_databricks("providers") || mentions_databricks(call.label(0));
        if !is_ours && callee.as_ref().is_none_or(|folder| sources.is_within_reach(folder)) {
            return;
        }
        let why = match callee {
            None => "its source is not in this repository",
            Some(folder) if !sources.is_within_reach(&folder) => "its source leads outside the repository",
            Some(folder) if sources.is_folder(&folder) => {
                &format!("it has no Terraform files, calls itself, or is over {DEEPEST_CALL} calls deep")
            }
            Some(_) => "its folder does not exist",
        };
        self.note(call.header, &format!("module \"{}\" was not read: {why}", call.label(0)), CHECK_A_PLAN);
    }

    fn resource(&mut self, kind: Kind, instance: usize) {
        let Instance { block, scope, key, uncounted, .. } = self.evaluator.instances[instance].clone();
        // Literals cost no steps, so a repeated block is charged by its size.
        let is_repeated = key != block.label(1);
        if is_repeated && self.evaluator.spend(block.body.size(), block.header).is_err() {
            return;
        }
        let spec = self.evaluator.export_resource(block, &scope);
        let mut resource = Resource::new(kind, key, &self.project, block.header, spec);
        if let Some(target) = self.evaluator.target {
            resource.target = Some(target.name.clone());
            resource.facts.of_variable_file = true;
            // A pipeline often fills in a variable file before it deploys.
            api::make_placeholders_unknown(&mut resource.spec);
        }
        resource.facts.host = scope.frame.and_then(|frame| self.host(frame, block));
        resource.facts.uncounted = uncounted.is_some();
        if let Some(Val { data: Data::Unknown(gap), span, .. }) = uncounted {
            let message = "the instances of this block cannot be listed, so it was read as one";
            self.note(span, message, gap.hint.as_deref().unwrap_or(CHECK_A_PLAN));
        }
        self.reading.findings.extend(provider::refuse_plural_blocks(&resource));
        self.reading.findings.extend(request::refuse_schema_id(&resource, is_schema_id));
        provider::apply(&mut resource, Arguments::Written, self.evaluator.context.sources, &mut self.reading.findings);
        self.reading.resources.push(resource);
    }

    fn note_factory_json(&mut self, block: &Block) {
        let sources = self.evaluator.context.sources;
        if block.body.attributes.iter().any(|attribute| names_databricks_type(&sources.slice(attribute.value.span))) {
            let message = "the factory's Databricks compute in this resource's JSON was not checked";
            self.note(block.header, message, "keep that part of the factory in a JSON file of its own");
        }
    }

    fn linked_service(&mut self, instance: usize) {
        let Instance { block, scope, key, .. } = self.evaluator.instances[instance].clone();
        if self.evaluator.spend(block.body.size(), block.header).is_ok() {
            let arguments = self.evaluator.export_resource(block, &scope);
            let folder = self.evaluator.frames[ROOT].module.folder.clone();
            let mut service = LinkedService::from_terraform(key, folder, self.project.clone(), &arguments);
            service.target = self.evaluator.target.map(|target| target.name.clone());
            self.reading.linked_services.push(service);
        }
    }

    /// The `host` of the root module's Databricks provider, if the resource can use no other provider.
    fn host(&mut self, frame: usize, resource: &Block) -> Option<String> {
        let is_databricks = |block: &&Block| block.label(0) == "databricks";
        let providers = |frame: usize| self.evaluator.frames[frame].module.blocks_of("provider").filter(is_databricks);
        let [only] = providers(ROOT).collect::<Vec<_>>()[..] else { return None };
        if resource.body.value("provider").is_some() || (frame != ROOT && providers(frame).next().is_some()) {
            return None;
        }
        self.evaluator.value(only.body.value("host")?, &Scope::of(ROOT)).text().ok().map(|host| host.to_string())
    }

    fn note(&mut self, span: Span, message: &str, help: &str) {
        if self.noted.insert(span) {
            let mut note = Finding::note(rule::NOT_ANALYSED, span, message).help(help);
            note.project = Some(self.project.clone());
            self.reading.findings.push(note);
        }
    }
}

fn is_schema_id(node: &Node) -> bool {
    let address =
        node.as_unknown().and_then(|id| id.source.trim_start_matches("data.").strip_prefix("databricks_schema."));
    address.is_some_and(|address| address.ends_with(".id") && !address.contains(' '))
}
