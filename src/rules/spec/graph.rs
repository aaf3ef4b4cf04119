//! How a job's tasks depend on each other.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::job;
use super::report::Report;
use crate::model::{Node, Task};

pub(super) fn check(report: &mut Report<'_, '_>) {
    let tasks: Vec<Task<'_>> = report.resource.tasks().collect();
    let positions: FxHashMap<Cow<'_, str>, usize> = tasks
        .iter()
        .enumerate()
        .filter_map(|(position, task)| Some((task.spec.get("task_key")?.as_text()?, position)))
        .collect();
    let mut edges: Vec<Vec<(usize, &Node)>> = vec![Vec::new(); tasks.len()];
    for (position, task) in tasks.iter().enumerate() {
        for dependency in task.spec.items_of("depends_on") {
            let Some(key) = dependency.get("task_key") else { continue };
            match key.as_text().and_then(|key| positions.get(&key)) {
                Some(upstream) => {
                    edges[position].push((*upstream, key));
                    check_outcome(report, dependency, &tasks[*upstream]);
                }
                None => job::check_defined(report, key, "tasks", "task_key"),
            }
        }
    }
    if let Some((ring, closing)) = find_cycle(&edges) {
        let keys: Vec<&str> = ring.iter().chain(ring.first()).filter_map(|position| tasks[*position].key()).collect();
        report.refuse(
            closing,
            format!("tasks depend on each other in a cycle: {}", crate::text::shorten(&keys.join(" → "), 200)),
        );
    }
}

fn check_outcome(report: &mut Report<'_, '_>, dependency: &Node, upstream: &Task<'_>) {
    let Some((node, outcome)) = dependency.get("outcome").and_then(|node| Some((node, node.to_text()?))) else {
        return;
    };
    if upstream.kind().is_some() && upstream.spec.field("condition_task").is_absent() {
        report.refuse(
            node,
            format!("an outcome needs a condition_task to depend on, and {} is not one", upstream.describe()),
        );
    } else if !["true", "false"].contains(&outcome.to_lowercase().as_str()) {
        report.refuse(node, format!("an outcome is \"true\" or \"false\", not {}", node.quote("")));
    }
}

/// The tasks of one cycle, each depending on the next, and the dependency that closes it.
fn find_cycle<'a>(edges: &[Vec<(usize, &'a Node)>]) -> Option<(Vec<usize>, &'a Node)> {
    let (mut on_path, mut followed) = (vec![false; edges.len()], vec![0; edges.len()]);
    for start in 0..edges.len() {
        let mut path = vec![start];
        while let Some(&task) = path.last() {
            on_path[task] = true;
            let Some(&(next, key)) = edges[task].get(followed[task]) else {
                on_path[task] = false;
                path.pop();
                continue;
            };
            followed[task] += 1;
            if on_path[next] {
                return Some((path.into_iter().skip_while(|task| *task != next).collect(), key));
            }
            path.push(next);
        }
    }
    None
}
