//! One target's resources.

use rayon::prelude::*;

use super::files::LocalFiles;
use super::links::Links;
use super::presets::Presets;
use super::rewrite::{self, Change};
use super::substitute::Substitution;
use super::workspace::{self, Scope};
use super::{Bundle, defaults, invalid, keyed, kind_of, merge, sections, validate, variables};
use crate::model::{Finding, Kind, Map, Node, Resource, Variable, rule};
use crate::read::{Context, Reading, api, provider, request};
use crate::schema::{self, Shape};

/// The sections that a target lays over the top level's.
const MERGED: &[&str] = &["bundle", "workspace", "artifacts", "resources", "sync", "permissions", "presets"];

pub(super) fn resolve(context: &Context<'_>, bundle: &Bundle, target: &str) -> Reading {
    let mut reading = Reading::default();
    let variables = variables::assign(context, bundle, target, &mut reading);
    let findings = &mut reading.findings;
    let mut config = with_target(bundle, target, findings);

    let scope = Scope::new(bundle, &config, target, variables);
    let mut substitution = Substitution::new(&scope);
    // A bad reference stops the CLI even in a variable that nothing uses.
    for (name, declared_at, value) in scope.variables() {
        let (name, target, value) = (name.to_owned(), Some(target.to_owned()), substitution.apply_untyped(value));
        reading.scope.variables.push(Variable { name, declared_at, target, value });
    }
    let written = config.remove("resources").unwrap_or_else(|| config.replaced(Map::default()));
    let config = substitution.apply_untyped(&config);
    let mut all = substitute_resources(bundle, &written, &mut substitution);
    findings.append(&mut substitution.findings);

    validate::settings(&config, findings);
    let engine = config.field("bundle.engine").str().known();
    let uses_provider =
        engine.or(context.settings.env.get("DATABRICKS_BUNDLE_ENGINE").map(String::as_str)) == Some("terraform");
    let presets = Presets::new(&config, context.settings.env.get("DATABRICKS_CLUSTER_ID"), findings);
    let mut resources = declared(bundle, &all, &context.sources.display(&bundle.folder), target, findings);
    validate::repeated_names(&resources, findings);
    let host = config.field("workspace.host").str().known();
    findings.par_extend(resources.par_iter_mut().flat_map_iter(|resource| {
        let mut own = Vec::new();
        let findings = &mut own;
        resource.facts.host = host.map(str::to_owned);
        keyed::merge_lists(resource.kind, &mut resource.spec, findings);
        validate::resource(resource, findings);
        defaults::fix_clusters(resource);
        presets.apply(resource, findings);
        defaults::drop_empty_strings(resource);
        defaults::fill(resource);
        if uses_provider {
            validate::for_terraform(resource, findings);
            provider::unsent_sizes(resource);
        }
        own
    }));
    for resource in &resources {
        if let Some(section) = resource.facts.bundle_section {
            all.set_in(&[section, &resource.key], resource.spec.clone());
        }
    }

    let links = Links { bundle, resources: &all, names_are_prefixed: presets.prefixes_names() };
    let (mut substitution, mut files) = (Substitution::new(&links), LocalFiles::new(context, &bundle.folder));
    for resource in &mut resources {
        link(&mut substitution, resource, findings);
        request::finish(resource, context.sources, findings);
        api::make_placeholders_unknown(&mut resource.spec);
        files.check(resource, findings);
    }
    for (_, others) in all.fields().filter(|(section, _)| kind_of(section).is_none()) {
        substitution.apply_untyped(others);
    }
    findings.append(&mut substitution.findings);
    findings.iter_mut().for_each(|finding| finding.target = Some(target.to_owned()));
    Reading { resources, ..reading }
}

/// The top level with a target laid over it, less the sections that are not substituted.
fn with_target(bundle: &Bundle, name: &str, findings: &mut Vec<Finding>) -> Node {
    let pick = |holder: &Node| -> Node {
        holder.replaced(
            holder
                .fields()
                .filter(|(key, _)| MERGED.contains(key))
                .map(|(key, node)| (key, node.clone()))
                .collect::<Map>(),
        )
    };
    let mut config = pick(&bundle.config);
    let target = bundle.config.get("targets").and_then(|targets| targets.get(name));
    if let Some(target) = target {
        merge::merge(&mut config, pick(target), findings);
        for field in ["mode", "cluster_id"] {
            if let Some(value) = target.get(field) {
                config.set_in(&["bundle", field], value.clone());
            }
        }
        if let Some(git) = target.get("git") {
            config.set_in(&["bundle", "git"], git.clone());
        }
    }
    if let Some(run_as) = target.and_then(|target| target.get("run_as")).or(bundle.config.get("run_as")) {
        config.set("run_as", run_as.clone());
    }
    config
}

fn substitute_resources(bundle: &Bundle, written: &Node, substitution: &mut Substitution<'_>) -> Node {
    let mut all = written.clone();
    for (section, entry) in all.as_map_mut().into_iter().flat_map(Map::entries_mut) {
        let kind = kind_of(section);
        let shape = kind.map_or(&Shape::Any, schema::shape);
        if entry.node.as_str().is_some() {
            entry.node = substitution.apply_untyped(&entry.node);
        }
        let Some(resources) = entry.node.as_map_mut() else { continue };
        resources.retain(|key, resource| {
            if !bundle.resolves(section, key) {
                return true;
            }
            let before = substitution.findings.len();
            let is_reference = resource.node.as_str().is_some();
            let trimmed = without_doubled_prefixes(&resource.node, &mut substitution.findings);
            // A resource that is one variable may hold the CLI's own fields, which are no part of its shape.
            let value =
                trimmed.and_then(|node| substitution.apply(&node, key, if is_reference { &Shape::Any } else { shape }));
            let kept = value.map(|node| resource.node = node).is_some()
                && (!is_reference
                    || sections::normalise_resource(&mut resource.node, key, shape, &mut substitution.findings));
            for finding in &mut substitution.findings[before..] {
                finding.resource = kind.map(|kind| format!("{kind}.{key}"));
            }
            kept
        });
    }
    all
}

fn without_doubled_prefixes(resource: &Node, findings: &mut Vec<Finding>) -> Option<Node> {
    rewrite::strings(resource, "", &Shape::Any, &mut |slot| {
        let Some(clean) = workspace::without_doubled_prefix(slot.text) else { return Change::Keep };
        let message = "this path already starts with /Workspace, so the CLI removes the one in front of it";
        findings.push(Finding::warning(rule::SUSPICIOUS_SPEC, slot.node.span(), message));
        Change::Replace(slot.node.replaced(clean))
    })
}

fn declared(bundle: &Bundle, all: &Node, project: &str, target: &str, findings: &mut Vec<Finding>) -> Vec<Resource> {
    let mut resources = Vec::new();
    let sections = |kind: Kind| kind.row().bundle.sections.iter().map(move |section| (kind, *section));
    for (kind, section) in Kind::ALL.into_iter().flat_map(sections) {
        let top_level = bundle.config.get("resources").and_then(|all| all.get(section));
        for (key, entry) in all.get(section).and_then(Node::as_map).into_iter().flat_map(Map::entries) {
            if !bundle.resolves(section, key) {
                continue;
            }
            // What a target says of it may be only an override of something that could not be read.
            let may_be_partial = (bundle.has_gaps || bundle.has_unseen_resources)
                && top_level.is_none_or(|all| all.key_span(key).is_none());
            if entry.node.is_null() {
                findings.extend((!may_be_partial).then(|| invalid(entry.key_span, format!("{kind} `{key}` is empty"))));
                continue;
            }
            let mut resource = Resource::new(kind, key, project, entry.key_span, entry.node.clone());
            resource.target = Some(target.to_owned());
            resource.facts.target_key = bundle.config.get("targets").and_then(|all| all.key_span(target));
            resource.facts.bundle_section = Some(section);
            resource.facts.tool_supplies_size = true;
            resource.facts.uploads_local_files = true;
            resource.facts.unsettled = may_be_partial || bundle.has_mutators;
            resource.facts.partial = resource.facts.unsettled;
            resources.push(resource);
        }
    }
    resources
}

/// Replaces the references to other resources.
fn link(substitution: &mut Substitution<'_>, resource: &mut Resource, findings: &mut Vec<Finding>) {
    if let Some(spec) = substitution.apply(&resource.spec, &resource.key, schema::shape(resource.kind)) {
        resource.spec = spec;
    }
    findings.extend(substitution.findings.drain(..).map(|finding| finding.about(resource)));
}
