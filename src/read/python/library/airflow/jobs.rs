//! Which steps are jobs, and where each stands in its DAG.

use std::mem;

use rustc_hash::FxHashSet;

use super::reach::{self, Reach};
use super::request::Builder;
use super::{Role, Step, schedule};
use crate::model::{Kind, Orchestration, Recurrence, Resource, Submitted, TRIGGER_FIELDS};
use crate::read::python::eval::{Dict, Machine, Value};
use crate::read::python::library::{self, Handle};
use crate::source::Span;

/// Declares a job for each operator and workflow task group that has been built since the last time.
pub fn conclude(machine: &mut Machine<'_>) {
    let state = &mut machine.libraries.airflow;
    let first = mem::replace(&mut state.concluded, state.steps.len());
    if first == state.steps.len() {
        return;
    }
    let reaches = reach::reaches(machine);
    for index in first..machine.libraries.airflow.steps.len() {
        if job_of(machine, index) != Some(index) {
            continue;
        }
        let step = machine.libraries.airflow.steps[index].clone();
        let mut builder = Builder { machine, findings: Vec::new() };
        let spec = match step.role {
            Role::SubmitRun | Role::CreateJobs => builder.merged_request(&step),
            Role::Workflow => builder.workflow(index),
            _ => builder.single_run(&step),
        };
        let findings = builder.findings;
        let mut resource = library::resource(machine, Kind::Job, key(machine, index), step.span, spec);
        resource.facts.one_time = !matches!(step.role, Role::CreateJobs | Role::Workflow);
        resource.facts.orchestration =
            started_by(machine, index, &resource).map(|start| Box::new(orchestration(machine, start, &reaches)));
        machine.outcome.findings.extend(findings.into_iter().map(|finding| finding.about(&resource)));
        let dag = step.dag.map(|dag| &machine.libraries.airflow.dags[dag]);
        machine.outcome.findings.extend(dag.and_then(schedule::retired_argument));
        library::finish(machine, &mut resource);
        let first = step.restates.map(|first| machine.libraries.airflow.steps[first].span);
        library::record(machine, resource, first);
    }
}

/// The step that declares the job which this one is, or is a task of.
fn job_of(machine: &Machine<'_>, step: usize) -> Option<usize> {
    let state = &machine.libraries.airflow;
    match state.steps[step].role {
        Role::SubmitRun | Role::CreateJobs | Role::Workflow => Some(step),
        Role::Notebook | Role::Task => state.workflow_of(step).or(Some(step)),
        Role::RunNow | Role::Group | Role::Branch | Role::ShortCircuit | Role::Other => None,
    }
}

/// The step that declares the job which runs during this one. `CreateJobs` runs nothing; a `RunNow` may run its job.
fn job_run_by(machine: &Machine<'_>, step: usize) -> Option<usize> {
    let steps = &machine.libraries.airflow.steps;
    if steps[step].role != Role::RunNow {
        return job_of(machine, step).filter(|job| steps[*job].role != Role::CreateJobs);
    }
    let argument = |step: usize, name: &str| {
        let arguments = machine.dict(&steps[step].arguments)?;
        arguments.given(name).or_else(|| machine.dict(arguments.get("json")?)?.given(name))
    };
    let id = argument(step, "job_id");
    let name = argument(step, "job_name").and_then(Value::as_str);
    (0..step).filter(|other| steps[*other].role == Role::CreateJobs).find(|creator| {
        let pulls_its_id = |template: &str| {
            let own_id = steps[*creator].id.as_deref();
            template.contains("xcom_pull") && template.split(['\'', '"']).any(|word| Some(word) == own_id)
        };
        id.and_then(Value::as_handle) == Some(Handle::Step(*creator))
            || id.and_then(Value::as_str).is_some_and(pulls_its_id)
            || (name.is_some() && name == argument(*creator, "name").and_then(Value::as_str))
    })
}

/// The step whose place in the DAG decides when a job runs, unless the job has a schedule of its own.
fn started_by(machine: &Machine<'_>, job: usize, resource: &Resource) -> Option<usize> {
    let steps = &machine.libraries.airflow.steps;
    if steps[job].role != Role::CreateJobs {
        return Some(job);
    }
    let starts_itself = TRIGGER_FIELDS.iter().any(|field| resource.spec.has(field));
    (job..steps.len()).find(|step| !starts_itself && job_run_by(machine, *step) == Some(job))
}

fn orchestration(machine: &Machine<'_>, index: usize, reaches: &[Reach]) -> Orchestration {
    let state = &machine.libraries.airflow;
    let step = &state.steps[index];
    let dag = step.dag.map(|dag| &state.dags[dag]);
    let unnamed = || {
        let at = machine.files.sources.locate(dag.map_or(step.span, |dag| dag.span));
        format!("{}:{}", at.file, at.line)
    };
    let own_job = job_run_by(machine, index);
    let own_key = own_job.map(|job| key(machine, job));
    let tasks = [state.tasks_of(index), vec![index]].concat();
    // A job that waits for a failure is no part of the usual run.
    let reach = group_reach(machine, index, reaches);
    let is_usual = |job: &usize| Some(*job) != own_job && group_reach(machine, *job, reaches) != Reach::OnFailure;
    let upstream = match reach {
        Reach::OnFailure => Vec::new(),
        _ => state.nearest_before(&tasks, |earlier| job_run_by(machine, earlier).filter(is_usual)),
    };
    Orchestration {
        workflow: dag.and_then(|dag| dag.id.clone()).unwrap_or_else(unnamed),
        recurrence: dag.map_or_else(
            || Recurrence::Unknown("no DAG in the project is seen to hold this task".to_owned()),
            |dag| schedule::recurrence(machine, dag),
        ),
        upstream: upstream
            .into_iter()
            .map(|job| key(machine, job))
            .filter(|key| Some(key) != own_key.as_ref())
            .collect(),
        fans_out: step.fans_out,
        submitted: submitted(machine, index, reach),
        has_timeout: step.role == Role::SubmitRun && may_time_out(machine, step),
        concurrent_runs: dag.and_then(schedule::concurrent_runs),
    }
}

/// Whether a task may have an `execution_timeout`, after which Airflow kills it and the operator cancels its run.
fn may_time_out<'a>(machine: &Machine<'a>, step: &Step<'a>) -> bool {
    let says_so = |arguments: &Dict<'a>| arguments.open || arguments.given("execution_timeout").is_some();
    step.default_args.open || machine.dict(&step.arguments).is_none_or(says_so)
}

/// Which runs reach a step. A workflow task group starts its job if any of its tasks is to run.
fn group_reach(machine: &Machine<'_>, step: usize, reaches: &[Reach]) -> Reach {
    machine.libraries.airflow.tasks_of(step).into_iter().map(|task| reaches[task]).min().unwrap_or(Reach::EveryRun)
}

fn submitted(machine: &Machine<'_>, index: usize, reach: Reach) -> Submitted {
    let state = &machine.libraries.airflow;
    let step = &state.steps[index];
    let dag = step.dag.map(|dag| &state.dags[dag]);
    match (schedule::has_ended(machine, step, dag), reach) {
        (Some(true), _) => Submitted::Never("its `end_date` has passed"),
        (_, Reach::OnFailure) => Submitted::Never("it runs only after a failure"),
        (None, _) => Submitted::Sometimes("its `end_date` is not known offline, and may have passed"),
        (_, Reach::Undecided | Reach::ShortCircuited) => {
            Submitted::Sometimes("a branch or a trigger rule decides which runs of its DAG submit it")
        }
        _ if step.is_unreached && dag.is_some_and(|dag| !dag.is_unreached) => {
            Submitted::Sometimes("nothing in the project calls the function that makes this task")
        }
        _ => Submitted::Always,
    }
}

/// A job's key: its id, or else the file's name with a number. Keys must differ, since jobs name their upstream jobs by
/// key.
fn key(machine: &Machine<'_>, index: usize) -> String {
    let steps = &machine.libraries.airflow.steps;
    let index = steps[index].restates.unwrap_or(index);
    let step = &steps[index];
    if let Some(id) = &step.id {
        return id.clone();
    }
    let is_alike = |other: &usize| {
        steps[*other].id.is_none()
            && steps[*other].restates.is_none()
            && steps[*other].dag == step.dag
            && job_of(machine, *other) == Some(*other)
    };
    let calls = (0..index).filter(is_alike).map(|other| steps[other].span).take_while(|span| *span != step.span);
    match calls.collect::<FxHashSet<Span>>().len() {
        0 => library::stem(machine, step.span),
        earlier => format!("{}_{}", library::stem(machine, step.span), earlier + 1),
    }
}
