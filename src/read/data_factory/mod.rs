//! Azure Data Factory and Synapse, as they are kept in git. A pipeline with Databricks activities is a job.

mod activities;
mod dialect;
mod expression;
mod job;
mod linked_service;
mod parameters;
mod repository;
mod trigger;
mod unread;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;
pub(super) use linked_service::{LinkedService, TERRAFORM_TYPE};
use parameters::Evaluator;
use repository::Repository;
use rustc_hash::FxHashSet;

use super::{Context, Reading};
use crate::model::Node;
use crate::source::FileId;

/// A file with one of these may concern Databricks, or start a pipeline that does.
pub(super) const TELLTALES: [&str; 4] = ["Databricks", "PipelineReference", "globalParameters", "api/2."];

pub(super) const READ_FROM_GIT: &str =
    "bricklint reads the `linkedService`, `pipeline` and `trigger` folders that a factory keeps in git";

/// The Terraform resources that hold a part of a factory as JSON, which is not read there.
pub(super) const UNREAD_IN_TERRAFORM: [&str; 3] =
    ["azurerm_data_factory_pipeline", "azurerm_data_factory_linked_custom_service", "azurerm_synapse_linked_service"];

/// Whether text has, in quotes, the type of a Databricks activity or linked service.
pub(super) fn names_databricks_type(text: &str) -> bool {
    let activities = activities::ON_DATABRICKS.iter().map(|activity| activity.kind);
    activities.chain(["AzureDatabricks"]).any(|kind| text.contains(&format!("\"{kind}\"")))
}

/// Whether a document is one of a factory's files, which are read together.
pub(super) fn is_part(root: &Node) -> bool {
    root.get("properties").is_some_and(|properties| properties.has("activities") || properties.has("typeProperties"))
}

/// One factory, and the linked services that its activities name.
#[derive(Default)]
struct Factory {
    reading: Reading,
    files: IndexSet<FileId>,
    /// Files that it draws on, and that another factory may draw on too.
    shared_files: IndexSet<FileId>,
    services: FxHashSet<usize>,
}

/// Reads each factory that one of the files belongs to. The reader of documents has kept every file with a telltale in
/// memory, so a repository without a factory has no file read twice.
pub(super) fn read(context: &Context<'_>, files: &[PathBuf]) -> Vec<Reading> {
    let mut asked: Vec<_> = files.iter().filter_map(|path| context.sources.loaded(path)).collect();
    asked.retain(|file| repository::may_be_part(file) && TELLTALES.iter().any(|word| file.text.contains(word)));
    if asked.is_empty() {
        return Vec::new();
    }
    let repository = Repository::read(context, asked.iter().map(|file| file.path.to_path_buf()));
    let asked: FxHashSet<FileId> = asked.iter().map(|file| file.id).collect();
    let notes = repository.faults.iter().cloned().chain(unread::arm_templates(&repository)).map(Reading::of_finding);
    let mut readings: Vec<Reading> =
        factories(context, &repository).into_iter().map(|factory| factory.reading).collect();
    readings.extend(notes);
    readings.retain(|reading| reading.files.iter().any(|file| asked.contains(file)));
    readings
}

/// Completes the readings of Terraform modules that declare linked services: the factories that name one are read too,
/// and one that nothing names is a job cluster on its own.
pub(super) fn link(context: &Context<'_>, readings: &mut Vec<Reading>) {
    if readings.iter().all(|reading| reading.linked_services.is_empty()) {
        return;
    }
    let repository = Repository::read(context, []);
    let mut factories = factories(context, &repository);
    let identity = |service: &LinkedService| (service.project.clone(), service.key.clone(), service.target.clone());
    let named_by = |factory: &Factory| {
        factory.services.iter().map(|index| identity(&repository.services[*index])).collect::<Vec<_>>()
    };
    let named: FxHashSet<_> = factories.iter().flat_map(named_by).collect();
    let mut declared = FxHashSet::default();
    for reading in readings.iter_mut() {
        for service in std::mem::take(&mut reading.linked_services) {
            if !named.contains(&identity(&service)) {
                reading.resources.extend(service.as_job(&Evaluator::new(&repository)));
            }
            declared.insert(identity(&service));
        }
    }
    factories.retain(|factory| named_by(factory).iter().any(|service| declared.contains(service)));
    readings.extend(factories.into_iter().map(|factory| factory.reading));
}

fn factories(context: &Context<'_>, repository: &Repository) -> Vec<Factory> {
    let evaluator = Evaluator::new(repository);
    let mut factories: BTreeMap<&Path, Factory> = BTreeMap::new();
    for (index, pipeline) in repository.pipelines.iter().enumerate().filter(|(index, _)| repository.is_job(*index)) {
        let factory = factories.entry(&pipeline.folder).or_default();
        let job = job::read(&evaluator, index, context.sources.display(&pipeline.folder), context.settings.as_of);
        factory.files.insert(pipeline.root.span().file);
        factory.reading.findings.extend(pipeline.warnings.iter().cloned().chain(job.findings));
        factory.reading.resources.extend(job.resource);
        let triggers = repository.triggers_of(index).map(|(trigger, _)| trigger);
        let globals = repository.globals.iter().filter(|globals| globals.folder == pipeline.folder);
        factory.shared_files.extend(triggers.chain(globals).map(|part| part.root.span().file));
        factory.shared_files.extend(job.services.iter().filter_map(|index| repository.services[*index].file));
        factory.services.extend(job.services);
    }
    for pipeline in &repository.pipelines {
        if let Some(note) = unread::web_request(pipeline) {
            let factory = factories.entry(&pipeline.folder).or_default();
            factory.files.insert(note.span.file);
            factory.reading.findings.push(note);
        }
    }
    let named: FxHashSet<usize> = factories.values().flat_map(|factory| factory.services.clone()).collect();
    for (index, service) in repository.services.iter().enumerate().filter(|(_, service)| service.file.is_some()) {
        let alone = if named.contains(&index) { None } else { service.as_job(&evaluator) };
        if alone.is_some() || factories.contains_key(service.folder.as_path()) {
            let factory = factories.entry(&service.folder).or_default();
            factory.files.extend(service.file);
            factory.reading.resources.extend(alone);
            factory.reading.findings.extend(service.warnings.iter().cloned());
        }
    }
    for factory in factories.values_mut() {
        factory.reading.files = factory.files.union(&factory.shared_files).copied().collect();
    }
    factories.into_values().collect()
}
