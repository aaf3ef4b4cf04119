//! Airflow: DAGs, task groups and operators, as they are built. An operator holds on to the dicts that it is given,
//! so its request is only read when the module has ended.

mod calls;
mod graph;
mod identity;
mod jobs;
mod reach;
mod request;
mod schedule;
mod workflow;

pub use calls::{arguments_of, attribute, call, is_operator_subclass, method};
pub use graph::order;
pub use jobs::conclude;

use rustc_hash::FxHashMap;

use self::calls::Decorator;
use super::Handle;
use crate::read::python::eval::{Dict, Machine, Mark, Value};
use crate::source::Span;

#[derive(Default)]
pub struct State<'a> {
    dags: Vec<Dag<'a>>,
    steps: Vec<Step<'a>>,
    decorators: Vec<Decorator<'a>>,
    /// The steps that have each id, less those that restate another.
    by_id: FxHashMap<Option<String>, Vec<usize>>,
    /// The DAGs and groups whose `with` blocks are being run.
    entered: Vec<Handle>,
    /// How many `with` blocks of objects that we do not know are being run.
    entered_unknown: usize,
    /// How many steps have already been turned into jobs.
    concluded: usize,
}

struct Dag<'a> {
    id: Option<String>,
    arguments: Dict<'a>,
    default_args: Dict<'a>,
    span: Span,
    is_version_3: bool,
    /// Whether it is built by a function that nothing calls.
    is_unreached: bool,
}

/// A task or a task group.
#[derive(Clone)]
struct Step<'a> {
    role: Role,
    /// Its id, with the ids of its groups in front.
    id: Option<String>,
    /// The dict of its arguments.
    arguments: Value<'a>,
    /// The `default_args` that apply to it, and that a group passes on to its members.
    default_args: Dict<'a>,
    dag: Option<usize>,
    group: Option<usize>,
    members: Vec<usize>,
    upstream: Vec<usize>,
    fans_out: bool,
    /// Whether it may be in a workflow task group that we did not see.
    may_be_in_unseen_group: bool,
    /// Whether it is built by a function that nothing calls.
    is_unreached: bool,
    /// The earlier step that is the same task, as on the other side of an `if`.
    restates: Option<usize>,
    mark: Mark,
    span: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    SubmitRun,
    CreateJobs,
    RunNow,
    Notebook,
    Task,
    Workflow,
    Group,
    /// Chooses which of the tasks after it run.
    Branch,
    /// May skip all that comes after it.
    ShortCircuit,
    /// Any other task that has nothing to do with Databricks, and may stand between two that do.
    Other,
}

fn add_dag<'a>(machine: &mut Machine<'a>, arguments: Dict<'a>, span: Span) -> Value<'a> {
    let dag = Dag {
        id: arguments.get("dag_id").and_then(Value::as_str).map(str::to_owned),
        default_args: arguments.given("default_args").map(|defaults| machine.entries(defaults)).unwrap_or_default(),
        is_version_3: machine.current_file().is_some_and(|file| file.imports_airflow_3),
        is_unreached: machine.is_unreached,
        arguments,
        span,
    };
    let dags = &mut machine.libraries.airflow.dags;
    dags.push(dag);
    Handle::Dag(dags.len() - 1).at(span)
}

fn add_step<'a>(machine: &mut Machine<'a>, role: Role, mut arguments: Dict<'a>, span: Span) -> Value<'a> {
    machine.charge(50);
    let own_defaults = arguments.given("default_args").map(|defaults| machine.entries(defaults)).unwrap_or_default();
    let state = &machine.libraries.airflow;
    let (dag, group) = state.place_of(&arguments);
    let mut default_args = dag.map(|dag| state.dags[dag].default_args.clone()).unwrap_or_default();
    default_args.add(group.map(|group| state.steps[group].default_args.clone()).unwrap_or_default());
    default_args.add(own_defaults);

    let is_group = matches!(role, Role::Group | Role::Workflow);
    let label = arguments.get(if is_group { "group_id" } else { "task_id" }).and_then(Value::as_str);
    let mut id = label.and_then(|label| Some(prefix(machine, group)? + label));
    let group_is_unseen = group.map_or(arguments.given("task_group").is_some(), |group| {
        state.steps[group].may_be_in_unseen_group || state.steps[group].role == Role::Other
    });
    let may_be_in_unseen_group = dag.is_none() || group_is_unseen || state.entered_unknown > 0;
    if arguments.get(identity::ADDS_SUFFIX).is_some_and(|flag| machine.truth(flag) == Some(true)) {
        id = id.map(|id| identity::unused_id(machine, id, dag));
    }
    let inputs: Vec<Value<'a>> = arguments.values().cloned().collect();
    for (key, entry) in default_args.entries.iter().filter(|_| !is_group) {
        arguments.entries.entry(key.clone()).or_insert_with(|| entry.clone());
    }
    let arguments = machine.new_dict(arguments, span);
    let fans_out = machine.is_repeating() || group.is_some_and(|group| machine.libraries.airflow.steps[group].fans_out);
    let (mark, is_unreached) = (machine.mark(), machine.is_unreached);

    let steps = &mut machine.libraries.airflow.steps;
    let step = steps.len();
    steps.push(Step {
        role,
        id,
        arguments,
        default_args,
        dag,
        group,
        members: Vec::new(),
        upstream: Vec::new(),
        fans_out,
        may_be_in_unseen_group,
        is_unreached,
        restates: None,
        mark,
        span,
    });
    if let Some(group) = group {
        steps[group].members.push(step);
    }
    identity::register(machine, step);
    let step = Handle::Step(step).at(span);
    for input in &inputs {
        graph::feed(machine, input, &step);
    }
    step
}

/// What a group puts in front of its members' ids.
fn prefix(machine: &Machine<'_>, group: Option<usize>) -> Option<String> {
    let Some(group) = group.map(|group| &machine.libraries.airflow.steps[group]) else { return Some(String::new()) };
    match machine.dict(&group.arguments)?.get("prefix_group_id").map_or(Some(true), |flag| machine.truth(flag))? {
        true => Some(format!("{}.", group.id.as_ref()?)),
        false => Some(String::new()),
    }
}

impl<'a> State<'a> {
    /// The DAG and group of a new step: those that it names, else those whose blocks it is in.
    fn place_of(&self, arguments: &Dict<'a>) -> (Option<usize>, Option<usize>) {
        let candidates = |names: &[&str]| match names.iter().find_map(|name| arguments.given(name)) {
            Some(given) => given.as_handle().into_iter().collect(),
            None => self.entered.clone(),
        };
        let group = candidates(&["task_group", "parent_group"]).into_iter().rev().find_map(Handle::step);
        let dag = candidates(&["dag"])
            .into_iter()
            .rev()
            .find_map(|handle| if let Handle::Dag(dag) = handle { Some(dag) } else { None });
        (dag.or_else(|| self.steps[group?].dag), group)
    }

    /// The workflow task group that a step is in, at any depth.
    fn workflow_of(&self, step: usize) -> Option<usize> {
        std::iter::successors(self.steps[step].group, |group| self.steps[*group].group)
            .find(|group| self.steps[*group].role == Role::Workflow)
    }
}

impl Handle {
    fn step(self) -> Option<usize> {
        if let Self::Step(step) = self { Some(step) } else { None }
    }
}

pub fn enter(machine: &mut Machine<'_>, manager: &Value<'_>) {
    let state = &mut machine.libraries.airflow;
    state.entered.extend(manager.as_handle());
    state.entered_unknown += usize::from(manager.is_unknown());
}

pub fn exit(machine: &mut Machine<'_>, manager: &Value<'_>) {
    let state = &mut machine.libraries.airflow;
    state.entered_unknown -= usize::from(manager.is_unknown());
    if manager.as_handle().is_some() {
        state.entered.pop();
    }
}
