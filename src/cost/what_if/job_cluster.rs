//! The edits that put tasks on one shared job cluster. Fixes, alternatives and a savings plan all make these.

use crate::model::{Action, Change, Kind, Map, Node, Remedy, Resource, Safety, Task};
use crate::schema::{self, Shape};

/// What an all-purpose cluster has and a job cluster refuses or has no use for. It runs as the job does, so it names no
/// user.
const NOT_FOR_JOBS: &[&str] = &[
    "autotermination_minutes",
    "cluster_name",
    "cluster_id",
    "cluster_source",
    "clone_from",
    "idempotency_token",
    "libraries",
    "single_user_name",
    "workload_type",
];

/// The longest job cluster key that is made up here, which leaves room for a number after it.
const LONGEST_KEY: usize = 90;

/// Moves tasks from an all-purpose cluster to a job cluster of its shape.
pub fn instead_of(job: &Resource, tasks: &[Task<'_>], cluster: &Resource) -> Option<Remedy> {
    if job.facts.compute_overridden || job.facts.partial || cluster.facts.partial || cluster.spec.has("clone_from") {
        return None;
    }
    let shape = shape_for_a_job(job, cluster)?;
    let libraries = libraries(job, cluster)?;
    let mut changes = Vec::new();
    let entry = match tasks {
        // These forms of request have no `job_clusters`.
        [_] if job.facts.single_task || job.facts.one_time => ("new_cluster".to_owned(), shape),
        // Each task is submitted alone.
        _ if job.facts.task_scheduler.is_some() => ("new_cluster".to_owned(), shape),
        _ if job.facts.one_time => return None,
        _ => {
            let (entry, declaration) = declare(job, free_keys(job, &cluster.key).next()?, shape);
            changes.push(declaration);
            entry
        }
    };
    for task in tasks {
        let path = job.path_to(task.spec)?;
        let at = |key: &str| path.iter().cloned().chain([key.to_owned()]).collect::<Vec<_>>();
        changes.push(Change::new(at("existing_cluster_id"), Action::Replace(vec![entry.clone()])));
        let own = task.spec.items_of("libraries");
        let missing: Vec<Node> = libraries.iter().filter(|library| !own.contains(library)).cloned().collect();
        changes.extend((!missing.is_empty()).then(|| Change::new(at("libraries"), Action::Append(missing))));
    }
    let outcome = if tasks.len() == 1 { "moves it to a job cluster" } else { "moves them to a job cluster" };
    Some(Remedy::new(Safety::Unsafe, outcome, changes))
}

/// Declares each of these clusters once, for all the tasks that have it as their `new_cluster`.
pub fn shared<'a>(job: &Resource, repeated: impl Iterator<Item = &'a Node>) -> Option<Remedy> {
    if job.facts.one_time || job.facts.partial || job.facts.task_scheduler.is_some() {
        return None;
    }
    let (mut merged, mut changes, mut keys) = (Vec::new(), Vec::new(), free_keys(job, "shared"));
    for cluster in repeated {
        if merged.contains(&cluster) {
            continue;
        }
        merged.push(cluster);
        let may_share = job.tasks().filter(|task| task.kind() != Some("spark_submit_task"));
        let tasks: Vec<Task<'_>> = may_share.filter(|task| task.spec.get("new_cluster") == Some(cluster)).collect();
        // Where the others are aliases, the first as written holds the anchor.
        let first =
            tasks.iter().filter_map(|task| task.spec.get("new_cluster")).min_by_key(|one| one.origin.use_site().start);
        let (entry, declaration) = declare(job, keys.next()?, first?.clone());
        changes.push(declaration);
        for task in tasks {
            let path = job.path_to(task.spec)?.into_iter().chain(["new_cluster".to_owned()]);
            changes.push(Change::new(path, Action::Replace(vec![entry.clone()])));
        }
    }
    Some(Remedy::new(Safety::Unsafe, "puts the tasks with equal clusters on one job cluster", changes))
}

/// The entry by which a task names a new job cluster, and the change that declares it.
fn declare(job: &Resource, key: String, cluster: Node) -> ((String, Node), Change) {
    let key = Node::made(key, &job.spec);
    let declaration = Map::from_iter([("job_cluster_key", key.clone()), ("new_cluster", cluster)]);
    let change = Change::new(["job_clusters"], Action::Append(vec![Node::made(declaration, &job.spec)]));
    (("job_cluster_key".to_owned(), key), change)
}

/// `name`, `name_2` and so on, less those that the job has.
fn free_keys(job: &Resource, name: &str) -> impl Iterator<Item = String> {
    let allowed = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
    let stem: String = name.chars().take(LONGEST_KEY).map(allowed).collect();
    let is_taken = |key: &String| {
        job.spec.items_of("job_clusters").iter().any(|entry| entry.field("job_cluster_key").str().known() == Some(key))
    };
    let keys = std::iter::once(stem.clone()).chain((2..).map(move |number| format!("{stem}_{number}")));
    keys.filter(move |key| !is_taken(key))
}

fn shape_for_a_job(job: &Resource, cluster: &Resource) -> Option<Node> {
    // A workspace gives back what was asked for beside what it made of that.
    let spec = cluster.spec.get("spec").filter(|_| cluster.facts.fetched).unwrap_or(&cluster.spec);
    let mut shape = spec.as_map().filter(|map| !map.is_open())?.clone();
    let can_be_set = |key: &str| job.facts.dialect.is_none_or(|dialect| dialect.can_set(key));
    // Without Photon the cluster would look cheaper, and take an unknown time longer.
    if !can_be_set("runtime_engine") && spec.field("runtime_engine").str().or("") == Some("PHOTON") {
        return None;
    }
    shape.retain(|key, entry| {
        let is_a_setting = !matches!(schema::shape(Kind::Cluster).field(key), None | Some(Shape::Any));
        let is_for_the_pool = spec.has("instance_pool_id") && key.ends_with("node_type_id");
        let has_own_tags = key != "custom_tags" || drop_preset_tags(&mut entry.node, job);
        is_a_setting && can_be_set(key) && !NOT_FOR_JOBS.contains(&key) && !is_for_the_pool && has_own_tags
    });
    Some(Node::made(shape, spec))
}

/// Tags that one setting gives to both reach a job cluster through the job. Says whether any others are left.
fn drop_preset_tags(tags: &mut Node, job: &Resource) -> bool {
    let Some(map) = tags.as_map_mut() else { return true };
    map.retain(|key, entry| {
        let of_job = job.spec.get("tags").and_then(|tags| tags.get(key));
        of_job.is_none_or(|tag| tag.origin.use_site() != entry.node.origin.use_site())
    });
    !map.is_empty()
}

/// A cluster's libraries, to be copied to tasks. `None` if they are unknown, or if a relative path would name another
/// file once it is in the job's file.
fn libraries<'a>(job: &Resource, cluster: &'a Resource) -> Option<&'a [Node]> {
    let libraries = cluster.spec.items_of("libraries");
    let is_relative = |path: &str| !path.starts_with('/') && !path.contains(':');
    let has_relative_path = |library: &Node| library.fields().any(|(_, path)| path.as_str().is_some_and(is_relative));
    let would_break = cluster.span.file != job.span.file && libraries.iter().any(has_relative_path);
    (!cluster.spec.field("libraries").is_unknown() && !would_break).then_some(libraries)
}
