//! What the libraries' calls mean. The evaluator asks here first, and goes on by itself where the answer is `None`.

mod airflow;
pub mod bundles;
mod classes;
mod dagster;
mod declared;
mod pulumi;
pub mod rest;
mod sdk;
mod typed;

pub use airflow::{arguments_of, enter, exit, is_operator_subclass, order};

use declared::{Declared, Intent};

use super::eval::{Call, Data, Dict, Machine, Value};
use super::modules::Parsed;
use crate::model::{Field, Finding, Kind, Node, NodeQuery, Reference, Resource, rule};
use crate::read::pulumi::Stack;
use crate::read::python::packages;
use crate::read::{provider, request};
use crate::source::Span;

/// What the libraries keep during one run.
pub struct Libraries<'a> {
    /// The program's folder, as reports show it.
    project: String,
    stack: &'a Stack,
    airflow: airflow::State<'a>,
    bundle: bundles::State<'a>,
    created: Vec<Created<'a>>,
    declared: Declared,
    converted: typed::Converted,
    /// The namespace of each `pulumi.Config`; `None` is the project's.
    configs: Vec<Option<Value<'a>>>,
    /// The outline of each HTTP client's `base_url`.
    base_urls: Vec<String>,
}

/// An object of a library, by its place in [`Libraries`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Handle {
    Dag(usize),
    /// An Airflow task or task group, or a task's result.
    Step(usize),
    Decorator(usize),
    /// What a call that declares a resource gives back.
    Created(usize),
    Config(usize),
    HttpClient(usize),
    Bundle,
    Variables,
    Resources(usize),
}

struct Created<'a> {
    reference: Reference,
    /// A Pulumi resource's inputs, which its outputs of the same names repeat.
    inputs: Option<Dict<'a>>,
}

impl<'a> Libraries<'a> {
    pub fn new(project: String, stack: &'a Stack) -> Self {
        let (airflow, bundle, declared, converted) = Default::default();
        let (created, configs, base_urls) = Default::default();
        Self { project, stack, airflow, bundle, created, declared, converted, configs, base_urls }
    }

    fn create(&mut self, kind: Kind, key: String, inputs: Option<Dict<'a>>, span: Span) -> Value<'a> {
        self.created.push(Created { reference: Reference { kind, key }, inputs });
        Handle::Created(self.created.len() - 1).at(span)
    }
}

impl Handle {
    fn at<'a>(self, span: Span) -> Value<'a> {
        Value::computed(Data::Handle(self), span)
    }
}

pub fn call<'a>(machine: &mut Machine<'a>, callee: &Value<'a>, call: &Call<'a>) -> Option<Value<'a>> {
    if let Data::Method(owner, name) = &callee.data {
        return match owner.as_handle()? {
            Handle::Dag(_) | Handle::Step(_) | Handle::Decorator(_) => airflow::method(machine, owner, name, call),
            Handle::Created(_) if &**name == "get" => item(machine, owner, call.at(0)?.as_str()?, call.span),
            Handle::Created(_) => matches!(&**name, "result" | "json").then(|| (**owner).clone()),
            Handle::HttpClient(client) => rest::method(machine, client, name, call),
            Handle::Config(config) => pulumi::config(machine, config, name, call),
            Handle::Bundle | Handle::Variables | Handle::Resources(_) => bundles::method(machine, owner, name, call),
        };
    }
    airflow::call(machine, callee, call)
        .or_else(|| select_node_type(callee.path(), call))
        .or_else(|| pulumi::call(machine, callee.path(), call))
        .or_else(|| bundles::call(machine, callee.path(), call))
        .or_else(|| classes::call(machine, callee.path(), call))
        .or_else(|| sdk::call(machine, callee.path(), call))
        .or_else(|| dagster::call(machine, callee.path(), call))
        .or_else(|| rest::call(machine, callee.path(), call))
}

/// The SDK's `select_node_type`, and Pulumi's `get_node_type`.
fn select_node_type<'a>(path: &str, call: &Call<'a>) -> Option<Value<'a>> {
    let is_selector = ["select_node_type", "get_node_type", "get_node_type_output"].contains(&split_last(path).1);
    if !is_selector || !packages::sends_specs(path) || call.named.open || !call.positional.items.is_empty() {
        return None;
    }
    let filter = |name: &str| call.named.given(name).map_or(Field::Absent, Field::Known).and_then(Value::as_number);
    Some(Value::selected_node_type(call.span, hint(path), NodeQuery::read(filter)?))
}

pub fn attribute<'a>(machine: &mut Machine<'a>, owner: &Value<'a>, name: &str, span: Span) -> Option<Value<'a>> {
    match owner.as_handle() {
        None if name == "id" && owner.node_query().is_some() => Some(owner.clone()),
        None => classes::member(owner.path(), name, span),
        Some(Handle::Created(created)) => {
            let Created { reference, inputs } = &machine.libraries.created[created];
            let is_id = match inputs {
                Some(_) => provider::is_own_id(reference.kind, name),
                None => name == reference.kind.id_field(),
            };
            match inputs {
                _ if is_id => Some(Value::computed(Data::Ref(reference.clone()), span)),
                Some(inputs) => inputs.given(name).map(|input| input.clone().through(span)),
                None => (name == "response").then(|| owner.clone()),
            }
        }
        Some(handle @ (Handle::Bundle | Handle::Variables)) => bundles::attribute(machine, handle, name, span),
        Some(handle) => airflow::attribute(machine, handle, name, span),
    }
}

/// `owner["name"]`: an enum's member, or an id in the dict that an old client gives back.
pub fn item<'a>(machine: &mut Machine<'a>, owner: &Value<'a>, name: &str, span: Span) -> Option<Value<'a>> {
    match owner.as_handle() {
        Some(Handle::Step(_)) => Some(owner.clone()),
        _ => attribute(machine, owner, name, span),
    }
}

/// Declares the resources whose specs are final only once a module or a function has ended.
pub fn conclude(machine: &mut Machine<'_>) {
    airflow::conclude(machine);
}

/// Whether a word of source code may be part of a call that declares something.
pub fn is_spec_word(word: &str, file: &Parsed, calls_rest_api: bool) -> bool {
    word.starts_with("Databricks")
        || (calls_rest_api && rest::METHODS.contains(&word))
        || (file.imports_dagster && dagster::METHODS.contains(&word))
        || sdk::is_method(word)
        || packages::is_pulumi_class(word)
}

/// Why whatever comes from this path is unknown, where there is something useful to say.
pub fn hint(path: &str) -> Option<&'static str> {
    let has = |parts: &[&str]| parts.iter().any(|part| path.contains(part));
    Some(match path {
        "" => return None,
        _ if path.starts_with("os.environ") || path == "os.getenv" => {
            "the environment decides it, whatever the fallback; write the value in the code to have it checked"
        }
        _ if path.starts_with("airflow") && has(&[".Variable."]) => {
            "an Airflow Variable decides it, whatever the fallback; write the value in the code to have it checked"
        }
        _ if has(&[".select_spark_version", ".select_node_type"]) => {
            "the workspace chooses it; name one to have it checked"
        }
        _ if has(&["argparse.", "sys.argv", ".widgets."]) => "it is given when the script runs, whatever the default",
        _ if path.starts_with("pulumi") => "check the output of `pulumi preview --json`",
        _ if path == "builtins.open" || has(&[".read_text"]) => "it is read from a file; check that file by itself",
        _ => return None,
    })
}

/// The key of a resource that has no name that we know.
fn stem(machine: &Machine<'_>, span: Span) -> String {
    machine.files.sources.file(span.file).stem()
}

/// A resource of the program being run, whose request goes to the API as it is.
fn resource(machine: &Machine<'_>, kind: Kind, key: String, span: Span, spec: Node) -> Resource {
    Resource::new(kind, key, machine.libraries.project.clone(), span, spec)
}

/// Brings a request that goes to the API as it is into the model's shape.
fn finish(machine: &mut Machine<'_>, resource: &mut Resource) {
    if let Some(fields) = resource.spec.as_map_mut() {
        fields.retain(|_, entry| !entry.node.is_null());
    }
    request::finish(resource, machine.files.sources, &mut machine.outcome.findings);
}

/// Adds a resource to the outcome. `first` is the place of the call that has already declared it, if one has.
fn record(machine: &mut Machine<'_>, mut resource: Resource, first: Option<Span>) {
    machine.charge(50);
    if let Some(unknown) = resource.spec.as_unknown() {
        let message =
            format!("the whole request for this {} is made when the code runs, so it was not checked", resource.kind);
        let note = Finding::note(rule::NOT_ANALYSED, resource.spec.span(), message).help_if(unknown.hint.clone());
        machine.outcome.findings.push(note.about(&resource));
        resource.facts.partial = true;
    }
    match first {
        Some(span) => machine.outcome.restated.push(Resource { span, ..resource }),
        None => machine.outcome.resources.push(resource),
    }
}

/// The last part of a dotted path, and what comes before it.
fn split_last(path: &str) -> (&str, &str) {
    path.rsplit_once('.').unwrap_or(("", path))
}
