//! A bundle's `python` section, which is read and never run.

use std::path::Path;

use super::variables::{self, Assigned};
use super::{Bundle, sections, target};
use crate::model::{Finding, Map, Node, rule};
use crate::read::python::{self, Loader};
use crate::read::{Context, Reading};
use crate::schema;

pub(super) fn note_gaps(bundle: &mut Bundle, reading: &mut Reading) {
    if let Some(loader) = listed(bundle, "resources").first() {
        let message = "this bundle's Python loaders are read and not run, so some resources may be missing";
        reading.findings.push(Finding::note(rule::NOT_ANALYSED, loader.span(), message));
        bundle.has_unseen_resources = true;
    }
    if let Some(mutator) = listed(bundle, "mutators").first() {
        let message = "Python mutators may change any resource of this bundle, and are not run";
        reading.findings.push(Finding::note(rule::NOT_ANALYSED, mutator.span(), message));
        bundle.has_mutators = true;
    }
}

/// Resolves a target, with what the loaders declare for it beside the resources in YAML.
pub(super) fn resolve(context: &Context<'_>, bundle: &Bundle, root_file: &Path, target: &str) -> Reading {
    let loaders = listed(bundle, "resources");
    if loaders.is_empty() {
        return target::resolve(context, bundle, target);
    }
    let variables = &written_variables(context, bundle, target);
    let (mut whole, mut findings, mut files) = (bundle.clone(), Vec::new(), Vec::new());
    for entry in loaders {
        for mut loaded in python::load(context, &Loader { entry, root_file, target, variables }, &mut findings) {
            let section = loaded.kind.row().bundle.sections[0];
            if whole.config.field("resources").key(section).is_absent() {
                whole.config.set_in(&["resources", section], entry.replaced(Map::default()));
            }
            let resources = whole.config.get_mut("resources").and_then(|all| all.get_mut(section)?.as_map_mut());
            // A module that imports another's job gives it a second time.
            let Some(resources) = resources.filter(|resources| resources.get(&loaded.key).is_none()) else { continue };
            loaded.spec.visit_mut(&mut |node| {
                if let Some(fields) = node.as_map_mut() {
                    fields.retain(|_, entry| !entry.node.is_null());
                }
                files.extend(Some(node.span().file).filter(|file| !files.contains(file)));
            });
            if sections::normalise_resource(&mut loaded.spec, &loaded.key, schema::shape(loaded.kind), &mut findings) {
                resources.insert(&loaded.key, loaded.span, loaded.spec);
            }
        }
    }
    findings.iter_mut().for_each(|finding| finding.target = Some(target.to_owned()));
    let mut reading = target::resolve(context, &whole, target);
    reading.findings.extend(findings);
    reading.files.extend(files);
    reading
}

fn listed<'a>(bundle: &'a Bundle, key: &str) -> &'a [Node] {
    let section = bundle.config.get("python").or_else(|| bundle.config.at("experimental.python"));
    section.map(|section| section.items_of(key)).unwrap_or_default()
}

/// The variables that code may compute with: those that hold no reference.
fn written_variables(context: &Context<'_>, bundle: &Bundle, target: &str) -> Map {
    let assigned = variables::assign(context, bundle, target, &mut Reading::default());
    let plain = |(name, assigned)| {
        let Assigned::Value(value) = assigned else { return None };
        let has_reference = value.any(&|node| node.as_str().is_some_and(|text| text.contains("${")));
        (!has_reference).then_some((name, value))
    };
    assigned.into_iter().filter_map(plain).collect()
}
