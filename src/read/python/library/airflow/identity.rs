//! Which steps are one task, and which ids Airflow makes distinct.

use super::Step;
use crate::read::python::eval::Machine;

/// The argument of a task group that `@task_group` always sets.
pub const ADDS_SUFFIX: &str = "add_suffix_on_collision";

/// `id`, or the first of `id__1`, `id__2` and so on that the DAG does not have yet.
pub fn unused_id(machine: &mut Machine<'_>, id: String, dag: Option<usize>) -> String {
    let mut candidate = Some(id.clone());
    for number in 1.. {
        let state = &machine.libraries.airflow;
        let namesakes = state.by_id.get(&candidate).map_or(&[][..], Vec::as_slice);
        let holds_it = |step: &Step<'_>| step.dag == dag && machine.may_have_passed(step.mark);
        let is_taken = namesakes.iter().any(|step| holds_it(&state.steps[*step]));
        machine.charge(1 + namesakes.len() / 16);
        if !is_taken || machine.is_exhausted() {
            break;
        }
        candidate = Some(format!("{id}__{number}"));
    }
    candidate.unwrap_or(id)
}

/// Records a new step under its id, or as another version of an earlier one.
pub fn register(machine: &mut Machine<'_>, index: usize) {
    let state = &machine.libraries.airflow;
    let step = &state.steps[index];
    let namesakes = state.by_id.get(&step.id).map_or(&[][..], Vec::as_slice);
    let first = namesakes.iter().copied().find(|earlier| is_same(machine, &state.steps[*earlier], step));
    machine.charge(namesakes.len() / 64);
    let state = &mut machine.libraries.airflow;
    state.steps[index].restates = first;
    match first.map(|first| state.steps[first].mark) {
        Some(mark) => machine.pass(mark),
        None => state.by_id.entry(state.steps[index].id.clone()).or_default().push(index),
    }
}

/// Whether two steps with the same id, or with unknown ids, are the same task. A DAG cannot hold an id twice.
fn is_same(machine: &Machine<'_>, earlier: &Step<'_>, step: &Step<'_>) -> bool {
    let dag_id = |step: &Step<'_>| machine.libraries.airflow.dags[step.dag?].id.as_deref();
    if step.dag == earlier.dag && step.dag.is_some() && step.id.is_some() {
        return true;
    }
    let share_a_dag = step.dag == earlier.dag || (dag_id(step).is_some() && dag_id(step) == dag_id(earlier));
    share_a_dag && step.role == earlier.role && !machine.may_have_passed(earlier.mark)
}
