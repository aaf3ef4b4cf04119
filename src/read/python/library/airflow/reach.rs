//! Which runs of a DAG get to a task, by its trigger rule and the branches before it.

use super::{Role, Step};
use crate::read::python::eval::{Machine, Value};

/// Which runs of a DAG reach a task, ordered from the most runs to the fewest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    EveryRun,
    Undecided,
    /// Undecided because of a short circuit, which also applies to all later tasks, whatever their trigger rules.
    ShortCircuited,
    OnFailure,
}

/// The role of a task that is not Databricks', by the name of its class or decorator.
pub fn role_of(name: &str) -> Role {
    if name.contains("ShortCircuit") || name == "short_circuit" {
        Role::ShortCircuit
    } else if name.contains("Branch") || name.starts_with("branch") {
        Role::Branch
    } else {
        Role::Other
    }
}

/// Which runs reach each step.
pub fn reaches(machine: &Machine<'_>) -> Vec<Reach> {
    let steps = &machine.libraries.airflow.steps;
    let mut downstream = vec![Vec::new(); steps.len()];
    for (index, step) in steps.iter().enumerate() {
        for earlier in &step.upstream {
            downstream[*earlier].push(index);
        }
    }
    let mut reaches = vec![Reach::EveryRun; steps.len()];
    let mut pending: Vec<usize> = (0..steps.len()).rev().collect();
    // A step is only ever updated towards fewer runs, so this ends even where tasks wait for each other.
    while let Some(index) = pending.pop() {
        let reach = reach(machine, index, &reaches);
        if reach > reaches[index] {
            reaches[index] = reach;
            pending.extend(&downstream[index]);
        }
    }
    reaches
}

/// The name of a trigger rule, written as text or as a member of `TriggerRule`.
pub fn rule_name(rule: &Value<'_>) -> Option<String> {
    let member = || Some(rule.path().split_once(".TriggerRule.")?.1.trim_end_matches(".value"));
    rule.as_str().or_else(member).map(str::to_ascii_lowercase)
}

fn reach(machine: &Machine<'_>, index: usize, reaches: &[Reach]) -> Reach {
    let state = &machine.libraries.airflow;
    let step = &state.steps[index];
    let written = machine.dict(&step.arguments).and_then(|arguments| arguments.given("trigger_rule"));
    let rule = written.map_or(Some("all_success".to_owned()), rule_name);
    let needs_failure = matches!(rule.as_deref(), Some("one_failed" | "all_failed"));
    let before = || step.upstream.iter().map(|earlier| passed_downstream(&state.steps[*earlier], reaches[*earlier]));
    let (Some(best), Some(worst)) = (before().min(), before().max()) else {
        // Such a rule is written for upstream tasks, which we have then not seen.
        return if needs_failure && state.workflow_of(index).is_none() { Reach::Undecided } else { Reach::EveryRun };
    };
    let by_rule = match rule.as_deref() {
        _ if needs_failure => Reach::OnFailure,
        Some("all_success" | "none_skipped") => worst,
        Some("one_success" | "one_done" | "none_failed_min_one_success" | "none_failed_or_skipped") => best,
        Some("all_done" | "none_failed" | "always") => Reach::EveryRun,
        _ => Reach::Undecided,
    };
    if before().any(|reach| reach == Reach::ShortCircuited) {
        by_rule.max(Reach::ShortCircuited)
    } else if step.upstream.iter().any(|earlier| state.steps[*earlier].role == Role::Branch) {
        by_rule.max(Reach::Undecided)
    } else {
        by_rule
    }
}

/// Which runs get past a step, to the tasks that wait for it.
fn passed_downstream(step: &Step<'_>, reach: Reach) -> Reach {
    if step.role == Role::ShortCircuit { reach.max(Reach::ShortCircuited) } else { reach }
}
