//! databricks-bundles: the resources that a bundle's `python.resources` loaders give.

use std::path::Path;

use super::{Handle, Libraries, split_last};
use crate::model::{Finding, Kind, Map, Node, parse_number};
use crate::read::Context;
use crate::read::pulumi::Stack;
use crate::read::python::eval::{Call, Data, Dict, Machine, Value};
use crate::read::python::modules::{self, Modules};
use crate::read::python::packages;
use crate::source::Span;

/// One entry of `python.resources`, for one target.
pub struct Loader<'a> {
    /// `module:function`.
    pub entry: &'a Node,
    /// The bundle's root file, beside which modules are found.
    pub root_file: &'a Path,
    pub target: &'a str,
    /// The variables whose values are written in full.
    pub variables: &'a Map,
}

/// A resource as a loader gives it, with its references still in it.
pub struct Loaded {
    pub kind: Kind,
    pub key: String,
    pub span: Span,
    pub spec: Node,
}

#[derive(Default)]
pub struct State<'a> {
    loader: Option<&'a Loader<'a>>,
    /// What each `Resources` holds.
    collections: Vec<Vec<Member<'a>>>,
}

#[derive(Clone)]
struct Member<'a> {
    kind: Kind,
    key: Value<'a>,
    spec: Value<'a>,
    span: Span,
}

/// The resources that a loader is seen to give. It may give more when it really runs.
pub fn load(context: &Context<'_>, loader: &Loader<'_>, findings: &mut Vec<Finding>) -> Vec<Loaded> {
    let (files, stack) = (Modules::new(context), Stack::default());
    let mut libraries = Libraries::new(String::new(), &stack);
    libraries.bundle.loader = Some(loader);
    let mut machine = Machine::new(&files, libraries);
    let members = run(&mut machine, loader).unwrap_or_default();
    let mut loaded = Vec::new();
    for Member { kind, key, spec, span } in members {
        let key = key.as_str().map_or_else(|| super::stem(&machine, span), str::to_owned);
        loaded.push(Loaded { kind, key, span, spec: machine.export(&spec) });
    }
    findings.extend(machine.conclude().findings);
    findings.extend(machine.unreadable.into_iter().cloned());
    loaded
}

fn run<'a>(machine: &mut Machine<'a>, loader: &Loader<'_>) -> Option<Vec<Member<'a>>> {
    let span = loader.entry.span();
    let (module, function) = loader.entry.as_str()?.split_once(':')?;
    let chain = machine.files.resolve(loader.root_file, 0, module);
    let modules: Vec<Value<'a>> = chain.iter().map(|path| machine.load(path, span)).collect();
    let function = machine.attribute(modules.last()?, function, span);
    let result = machine.call(&function, Call::of(span, vec![Handle::Bundle.at(span)]));
    let collections = &machine.libraries.bundle.collections;
    Some(collections.get(collection_of(&result)?)?.clone())
}

pub fn call<'a>(machine: &mut Machine<'a>, path: &str, call: &Call<'a>) -> Option<Value<'a>> {
    let (module, name) = split_last(path);
    if !packages::is_within(module, packages::BUNDLES) {
        return None;
    }
    let modules = match name {
        "variables" => return Some(Handle::Variables.at(call.span)),
        "Resources" => Vec::new(),
        "load_resources_from_module" => vec![call.argument(0, "module")?.clone()],
        "load_resources_from_modules" => machine.iterate(call.argument(0, "modules")?).items,
        "load_resources_from_package_module" => {
            let package = machine.module_path(call.argument(0, "package_module")?)?;
            load_package(machine, &modules::without_file_name(&package), call.span)
        }
        "load_resources_from_current_package_module" => {
            load_package(machine, machine.current_file()?.file.folder(), call.span)
        }
        _ => return None,
    };
    let mut members = Vec::new();
    for (name, value) in modules.iter().flat_map(|module| machine.globals(module)).collect::<Vec<_>>() {
        if let Some(kind) = kind_of(machine, &value) {
            members.push(Member { kind, key: Value::text(name, value.span()), span: value.span(), spec: value });
        }
    }
    let collections = &mut machine.libraries.bundle.collections;
    collections.push(members);
    Some(Handle::Resources(collections.len() - 1).at(call.span))
}

pub fn attribute<'a>(machine: &Machine<'a>, owner: Handle, name: &str, span: Span) -> Option<Value<'a>> {
    match (owner, name) {
        (Handle::Variables, _) => Some(Value::text(format!("${{var.{name}}}"), span)),
        (_, "target") => Some(Value::text(machine.libraries.bundle.loader?.target, span)),
        _ => None,
    }
}

pub fn method<'a>(machine: &mut Machine<'a>, owner: &Value<'a>, name: &str, call: &Call<'a>) -> Option<Value<'a>> {
    let Some(collection) = collection_of(owner) else {
        return name.starts_with("resolve_variable").then(|| resolve_variable(machine, call.values().next()?))?;
    };
    let members = if name == "add_resources" {
        machine.libraries.bundle.collections[collection_of(call.values().next()?)?].clone()
    } else {
        let key = call.argument(0, "resource_name")?.clone();
        let spec = call.argument(1, name.strip_prefix("add_")?)?.clone();
        let named = Kind::find(|row| row.bundle.python.is_some_and(|(_, method)| method == name));
        vec![Member { kind: named.or_else(|| kind_of(machine, &spec))?, key, spec, span: call.span }]
    };
    machine.charge(50 * members.len());
    machine.libraries.bundle.collections[collection].extend(members);
    Some(Value::computed(Data::None, call.span))
}

fn resolve_variable<'a>(machine: &mut Machine<'a>, variable: &Value<'a>) -> Option<Value<'a>> {
    let Some(name) = variable.as_str().and_then(|text| text.strip_prefix("${var.")?.strip_suffix('}')) else {
        return Some(variable.clone());
    };
    let node = machine.libraries.bundle.loader?.variables.get(name)?;
    // The variable's annotation may turn such text into a number or a boolean.
    let is_ambiguous = node.as_str().is_some_and(|text| parse_number(text).is_some() || node.as_bool().is_some());
    (!is_ambiguous).then(|| machine.import_node(node).through(variable.origin.use_site()))
}

fn load_package<'a>(machine: &mut Machine<'a>, folder: &Path, span: Span) -> Vec<Value<'a>> {
    machine.files.within(folder).iter().map(|path| machine.load(path, span)).collect()
}

fn kind_of<'a>(machine: &Machine<'a>, value: &Value<'a>) -> Option<Kind> {
    let Dict { class, .. } = machine.dict(value)?;
    Kind::find(|row| row.bundle.python.is_some_and(|(name, _)| Some(name) == class.as_deref()))
}

fn collection_of(value: &Value<'_>) -> Option<usize> {
    if let Handle::Resources(collection) = value.as_handle()? { Some(collection) } else { None }
}
