//! Which tasks wait for which.

use rustc_hash::FxHashSet;

use super::{Role, State};
use crate::read::python::eval::{Call, Machine, Value};
use crate::read::python::library::Handle;

/// How deep in an argument another task's result is looked for.
const DEEPEST_INPUT: usize = 4;

/// Records `first >> then`, where each is a task, a group or a list of them.
pub fn order<'a>(machine: &mut Machine<'a>, first: &Value<'a>, then: &Value<'a>) {
    let (first, then) = (steps_in(machine, first, 1), steps_in(machine, then, 1));
    link(machine, &first, &then);
}

/// Makes a task wait for each task whose result is in `input`.
pub fn feed<'a>(machine: &mut Machine<'a>, input: &Value<'a>, task: &Value<'a>) {
    let mut sources = steps_in(machine, input, DEEPEST_INPUT);
    sources.retain(|source| !matches!(machine.libraries.airflow.steps[*source].role, Role::Group | Role::Workflow));
    let task = steps_in(machine, task, 0);
    link(machine, &sources, &task);
}

pub fn chain<'a>(machine: &mut Machine<'a>, function: &str, call: &Call<'a>) {
    let links: Vec<&Value<'a>> = call.values().collect();
    for pair in links.windows(2) {
        match (machine.list(pair[0]).cloned(), machine.list(pair[1]).cloned()) {
            // `chain` pairs two lists off, where the others join each task to all of the next.
            (Some(first), Some(then)) if function == "chain" => {
                first.items.iter().zip(&then.items).for_each(|(first, then)| order(machine, first, then));
            }
            _ => order(machine, pair[0], pair[1]),
        }
    }
}

fn steps_in<'a>(machine: &mut Machine<'a>, value: &Value<'a>, depth: usize) -> Vec<usize> {
    if depth == 0 || value.as_handle().is_some() || machine.is_exhausted() {
        return value.as_handle().and_then(Handle::step).into_iter().collect();
    }
    let inner: Vec<Value<'a>> = match (machine.list(value), machine.dict(value)) {
        (Some(list), _) => list.items.clone(),
        (_, Some(dict)) => dict.values().cloned().collect(),
        _ => Vec::new(),
    };
    machine.charge(inner.len());
    inner.iter().flat_map(|item| steps_in(machine, item, depth - 1)).collect()
}

/// Makes the steps of `then` wait for those of `first`. As in Airflow, a group stands for its current first or last
/// tasks.
fn link(machine: &mut Machine<'_>, first: &[usize], then: &[usize]) {
    if first.is_empty() || machine.is_exhausted() {
        return;
    }
    let state = &machine.libraries.airflow;
    let last: Vec<usize> = first.iter().flat_map(|step| state.last_of(*step)).collect();
    let next: Vec<usize> = then.iter().flat_map(|step| state.first_of(*step)).collect();
    let looked_at: usize = first.iter().chain(then).map(|step| state.tasks_of(*step).len()).sum();
    machine.charge(looked_at + last.len() * next.len());
    if machine.is_exhausted() {
        return;
    }
    for step in next {
        machine.libraries.airflow.steps[step].upstream.extend(last.iter().filter(|earlier| **earlier != step));
    }
}

impl State<'_> {
    /// The tasks in a group at any depth; the step itself if it holds none.
    pub(super) fn tasks_of(&self, step: usize) -> Vec<usize> {
        let (mut pending, mut tasks) = (vec![step], Vec::new());
        while let Some(step) = pending.pop() {
            match &self.steps[step].members[..] {
                [] => tasks.push(step),
                members => pending.extend(members.iter().rev()),
            }
        }
        tasks
    }

    /// The nearest steps before these that `wanted` accepts, looking through those that it does not.
    pub(super) fn nearest_before(&self, steps: &[usize], wanted: impl Fn(usize) -> Option<usize>) -> Vec<usize> {
        let mut seen: FxHashSet<usize> = steps.iter().copied().collect();
        let (mut pending, mut found) = (steps.to_vec(), Vec::new());
        while let Some(step) = pending.pop() {
            for earlier in self.steps[step].upstream.iter().filter(|earlier| seen.insert(**earlier)) {
                match wanted(*earlier) {
                    Some(accepted) => found.push(accepted),
                    None => pending.push(*earlier),
                }
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    fn first_of(&self, step: usize) -> Vec<usize> {
        let tasks = self.tasks_of(step);
        let inside: FxHashSet<&usize> = tasks.iter().collect();
        tasks
            .iter()
            .copied()
            .filter(|task| !self.steps[*task].upstream.iter().any(|earlier| inside.contains(earlier)))
            .collect()
    }

    fn last_of(&self, step: usize) -> Vec<usize> {
        let mut tasks = self.tasks_of(step);
        let followed: FxHashSet<&usize> = tasks.iter().flat_map(|task| &self.steps[*task].upstream).collect();
        tasks.retain(|task| !followed.contains(task));
        tasks
    }
}
