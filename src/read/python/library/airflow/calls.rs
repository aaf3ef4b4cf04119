//! Recognising the calls, decorators and methods with which code builds a DAG.

use super::{Role, add_dag, add_step, enter, exit, graph, identity, order, reach, request, schedule};
use crate::model::{Finding, rule};
use crate::read::python::eval::{Call, Data, Dict, Machine, Value};
use crate::read::python::library::{Handle, split_last};
use crate::read::python::packages;
use crate::source::Span;

const EXPANDED: &str = "it is expanded when the DAG runs";

/// `@dag`, `@task` or `@task_group`, before and after it is put on a function.
#[derive(Clone)]
pub(super) struct Decorator<'a> {
    makes: Makes,
    arguments: Dict<'a>,
    function: Option<Value<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Makes {
    Dag,
    Task(Role),
    Group,
}

impl Makes {
    fn id_argument(self) -> &'static str {
        match self {
            Self::Dag => "dag_id",
            Self::Task(_) => "task_id",
            Self::Group => "group_id",
        }
    }
}

/// The result of a call that builds a DAG, a task or a group. `None` for any other call.
pub fn call<'a>(machine: &mut Machine<'a>, callee: &Value<'a>, call: &Call<'a>) -> Option<Value<'a>> {
    let (path, span) = (callee.path(), call.span);
    let names_a_task = call.named.get("task_id").is_some();
    match &callee.data {
        Data::Handle(Handle::Decorator(decorator)) => {
            let decorator = machine.libraries.airflow.decorators[*decorator].clone();
            return Some(apply(machine, decorator, call));
        }
        Data::Class(class) if is_operator_subclass(&class.foreign_bases) => {
            let message =
                "a subclass of a Databricks operator may change any part of the request, so this was not checked";
            let note = Finding::note(rule::NOT_ANALYSED, span, message);
            machine.outcome.findings.push(note.help("build the operator in a function instead, which is followed"));
            return Some(add_step(machine, Role::Other, call.bind(&[]), span));
        }
        Data::Class(class) if names_a_task && class.foreign_bases.iter().any(|base| base.starts_with("airflow")) => {
            return Some(add_step(machine, reach::role_of(&class.foreign_bases.join(" ")), call.bind(&[]), span));
        }
        Data::Unknown(_) => {}
        _ => return None,
    }
    if let Some(role) = role_of(path.strip_suffix(".partial").unwrap_or(path)) {
        let positional: &[&str] = match role {
            Role::Workflow => &["databricks_conn_id"],
            Role::Notebook => &["notebook_path", "source"],
            Role::Task => &["task_config"],
            _ => &[],
        };
        return Some(add_step(machine, role, call.bind(positional), span));
    }
    let core = packages::is_within(path, "airflow").then(|| core_call(machine, path, call)).flatten();
    core.or_else(|| {
        (names_a_task && !machine.libraries.airflow.dags.is_empty())
            .then(|| add_step(machine, reach::role_of(split_last(path).1), call.bind(&[]), span))
    })
}

fn core_call<'a>(machine: &mut Machine<'a>, path: &str, call: &Call<'a>) -> Option<Value<'a>> {
    let (module, name) = split_last(path);
    let makes = match name {
        "DAG" => return Some(add_dag(machine, call.bind(&["dag_id", "description"]), call.span)),
        "TaskGroup" => {
            return Some(add_step(machine, Role::Group, call.bind(&["group_id", "prefix_group_id"]), call.span));
        }
        "Label" => return Some(add_step(machine, Role::Other, Dict::default(), call.span)),
        "chain" | "chain_linear" | "cross_downstream" => {
            graph::chain(machine, name, call);
            return Some(Value::computed(Data::None, call.span));
        }
        "dag" => Makes::Dag,
        "task_group" => Makes::Group,
        _ if name == "task" || module.ends_with(".task") => Makes::Task(reach::role_of(name)),
        _ => return schedule::timetable(machine, name, call),
    };
    Some(apply(machine, Decorator { makes, arguments: Dict::default(), function: None }, call))
}

fn role_of(path: &str) -> Option<Role> {
    let name = split_last(path).1.strip_prefix("Databricks").filter(|_| packages::is_airflow_provider(path))?;
    Some(match name.trim_end_matches("Async") {
        "SubmitRunOperator" | "SubmitRunDeferrableOperator" => Role::SubmitRun,
        "CreateJobsOperator" => Role::CreateJobs,
        "RunNowOperator" | "RunNowDeferrableOperator" => Role::RunNow,
        "NotebookOperator" => Role::Notebook,
        "TaskOperator" => Role::Task,
        "WorkflowTaskGroup" => Role::Workflow,
        _ => return None,
    })
}

/// Whether a class with these bases is an operator that sends a spec, which it may change in any way.
pub fn is_operator_subclass(bases: &[String]) -> bool {
    bases.iter().any(|base| role_of(base).is_some_and(|role| role != Role::RunNow))
}

/// Calls a decorator: with its settings, with its function, or as that function.
fn apply<'a>(machine: &mut Machine<'a>, mut decorator: Decorator<'a>, call: &Call<'a>) -> Value<'a> {
    let span = call.span;
    let Some(function) = decorator.function.clone() else {
        decorator.function = call.at(0).filter(|first| matches!(first.data, Data::Function(..))).cloned();
        decorator.arguments.add(if decorator.function.is_some() {
            call.named.clone()
        } else {
            call.bind(&[decorator.makes.id_argument()])
        });
        return keep(machine, decorator, span);
    };
    let Decorator { makes, mut arguments, .. } = decorator;
    if let Data::Function(function, _) = &function.data
        && arguments.get(makes.id_argument()).is_none()
    {
        arguments.set(makes.id_argument(), Value::text(function.name, function.span));
    }
    let (made, inner_call) = match makes {
        Makes::Task(role) => {
            let task = add_step(machine, role, arguments, span);
            call.values().for_each(|input| graph::feed(machine, input, &task));
            return task;
        }
        // Its parameters become the DAG's, which each run may set.
        Makes::Dag => (add_dag(machine, arguments, function.span()), Call::unknown(span)),
        Makes::Group => {
            arguments.set(identity::ADDS_SUFFIX, Value::computed(Data::Bool(true), span));
            (add_step(machine, Role::Group, arguments, span), call.clone())
        }
    };
    enter(machine, &made);
    let result = machine.call(&function, inner_call);
    exit(machine, &made);
    if makes == Makes::Group && !result.is_none() { result } else { made }
}

fn keep<'a>(machine: &mut Machine<'a>, decorator: Decorator<'a>, span: Span) -> Value<'a> {
    let decorators = &mut machine.libraries.airflow.decorators;
    decorators.push(decorator);
    Handle::Decorator(decorators.len() - 1).at(span)
}

/// The dict that holds an operator's attributes.
pub fn arguments_of<'a>(machine: &Machine<'a>, operator: &Value<'a>) -> Option<Value<'a>> {
    Some(machine.libraries.airflow.steps[operator.as_handle()?.step()?].arguments.clone())
}

pub fn attribute<'a>(machine: &mut Machine<'a>, owner: Handle, name: &str, span: Span) -> Option<Value<'a>> {
    if let (Handle::Step(step), "json") = (owner, name) {
        request::gather_into_json(machine, step);
    }
    let state = &machine.libraries.airflow;
    match (owner, name) {
        (Handle::Dag(dag), "dag_id") => Some(Value::text(state.dags[dag].id.as_deref()?, span)),
        (Handle::Step(step), "task_id" | "group_id") => Some(Value::text(state.steps[step].id.as_deref()?, span)),
        (Handle::Step(_), "output") => Some(owner.at(span)),
        (Handle::Step(step), _) => Some(machine.dict(&state.steps[step].arguments)?.get(name)?.clone().through(span)),
        _ => None,
    }
}

pub fn method<'a>(machine: &mut Machine<'a>, owner: &Value<'a>, name: &str, call: &Call<'a>) -> Option<Value<'a>> {
    match (owner.as_handle()?, name) {
        (Handle::Step(_), "set_downstream") => order(machine, owner, call.values().next()?),
        (Handle::Step(_), "set_upstream") => order(machine, call.values().next()?, owner),
        (Handle::Step(step), "expand" | "expand_kwargs") => {
            let step = &mut machine.libraries.airflow.steps[step];
            step.fans_out = true;
            let arguments = step.arguments.clone();
            let arguments = machine.dict_mut(&arguments)?;
            arguments.open |= name == "expand_kwargs" || call.named.open;
            for (key, input) in call.named.entries.values().filter(|_| name == "expand") {
                arguments.insert(key.clone(), Value::hinted(input.origin.use_site(), EXPANDED));
            }
            call.values().for_each(|input| graph::feed(machine, input, owner));
        }
        (Handle::Step(_), "as_setup" | "as_teardown") => {}
        (Handle::Decorator(decorator), "override" | "partial") => {
            let mut decorator = machine.libraries.airflow.decorators[decorator].clone();
            decorator.arguments.add(call.named.clone());
            return Some(keep(machine, decorator, call.span));
        }
        (Handle::Decorator(_), "expand" | "expand_kwargs") => {
            let made = machine.call_repeatedly(owner, Call::unknown(call.span));
            call.values().for_each(|input| graph::feed(machine, input, &made));
            return Some(made);
        }
        _ => return None,
    }
    Some(owner.clone())
}
