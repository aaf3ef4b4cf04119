//! A history, matched to the resources that were read.

use std::collections::BTreeSet;
use std::sync::Arc;

use rust_decimal::Decimal;
use rustc_hash::{FxHashMap, FxHashSet};

use super::matching::match_subjects;
use crate::history::{Billing, Charge, ClusterUse, History, Record, Subject};
use crate::model::{Cluster, ClusterRole, Inventory, Node, Resource, ResourceId, ResourceKey, Snapshot, Task};
use crate::schedule::{DAY, Window};
use crate::text;

/// What a history measured of each resource. It goes by resource key, so it also fits another revision of the project.
#[derive(Debug, Default)]
pub struct Measured {
    records: FxHashMap<ResourceKey, Record>,
    /// False where no history was given.
    pub is_given: bool,
    /// In the inventory's order.
    pub matched: Vec<Match>,
    /// What is in the history and matches no resource, such as `job nightly (481516234200)`.
    pub unmatched: Vec<String>,
    /// The billed usage, with each DBU in exactly one entry. `None` if no billed usage was given.
    pub bill: Option<Vec<BillEntry>>,
}

/// A resource that was found in the history.
#[derive(Debug, Clone)]
pub struct Match {
    pub id: ResourceId,
    /// What it matched, worded as in [`Measured::unmatched`].
    pub subjects: Vec<String>,
    /// The ids that the workspace knows those by.
    pub workspace_ids: Vec<String>,
    pub runs: Decimal,
}

/// What was billed to one subject or product.
#[derive(Debug, Clone)]
pub struct BillEntry {
    pub what: String,
    pub charges: Vec<Charge>,
    pub days: i64,
    /// The resources that the subject matched, if any.
    pub resources: Vec<ResourceKey>,
}

type Matches = Vec<(ResourceId, Vec<usize>)>;

impl Measured {
    pub fn new(history: &History, inventory: &Inventory) -> Self {
        let mut measured = Self { is_given: true, ..Self::default() };
        let matches = match_subjects(history.subjects(), inventory, &|_| true);
        measured.add(history, inventory, &matches);
        measured.list_unmatched(history, inventory, &matches);
        measured
    }

    /// The histories in snapshots, each with the position of its snapshot. They go to what is deployed there, and the
    /// rest are other people's, so they are not listed.
    pub fn of_snapshots(histories: &[(usize, Arc<History>)], inventory: &Inventory) -> Self {
        let mut all = Vec::new();
        let mut workspaces = FxHashMap::<ResourceId, usize>::default();
        for (snapshot, history) in histories {
            let is_there = |resource: &Resource| Snapshot::serving(&inventory.snapshots, resource).contains(snapshot);
            // A job may be read twice, from the repository and from the snapshot, and has its runs both times.
            let matches = [false, true].map(|in_snapshot| {
                let takes_part = |job: &Resource| job.facts.snapshot.is_some() == in_snapshot && is_there(job);
                match_subjects(history.subjects(), inventory, &takes_part)
            });
            let matches = matches.concat();
            for (id, _) in &matches {
                *workspaces.entry(*id).or_default() += 1;
            }
            all.push((*snapshot, history, matches));
        }
        let served: FxHashSet<usize> =
            inventory.selected().flat_map(|resource| Snapshot::serving(&inventory.snapshots, resource)).collect();
        let mut measured = Self { is_given: true, ..Self::default() };
        for (snapshot, history, mut matches) in all {
            // A job with runs in two workspaces, and nothing to tell which is its own, gets neither.
            matches.retain(|(id, _)| workspaces[id] == 1);
            // The bill of a workspace that nothing here is deployed to is no part of this one.
            if served.contains(&snapshot) || !matches.is_empty() {
                measured.add(history, inventory, &matches);
            }
        }
        measured.matched.sort_by_key(|found| found.id);
        measured
    }

    pub fn of(&self, resource: &Resource) -> Option<&Record> {
        self.is_given.then(|| self.records.get(&resource.resource_key()))?
    }

    /// What a resource was billed, if the history has billed usage for it.
    pub fn billing(&self, resource: &Resource) -> Option<&Billing> {
        self.of(resource)?.billing.as_ref()
    }

    /// How busy the nodes of a job's, a pipeline's or an all-purpose cluster were.
    pub fn cluster_use(&self, cluster: &Cluster) -> Option<ClusterUse> {
        let (owner, measured) = (cluster.owner, &self.of(cluster.owner)?.clusters);
        let is_on_it = |task: &Task| match cluster.role {
            ClusterRole::Shared(key) => key.is_some() && task.spec.get("job_cluster_key").and_then(Node::as_str) == key,
            ClusterRole::Task(key) => task.spec.has("new_cluster") && task.key() == key,
            ClusterRole::AllPurpose | ClusterRole::Pipeline(_) => false,
        };
        // The inputs of a for-each are recorded under its own key, or under that of the task in it.
        let tasks = owner.tasks_and_nested().filter(is_on_it);
        let keys = tasks.flat_map(|task| [task.key(), task.parent.and_then(|parent| parent.get("task_key")?.as_str())]);
        let keys: FxHashSet<&str> = keys.flatten().collect();
        let is_only_one = match cluster.role {
            ClusterRole::Pipeline(label) => label.is_none_or(|label| !label.eq_ignore_ascii_case("maintenance")),
            ClusterRole::AllPurpose | ClusterRole::Shared(_) | ClusterRole::Task(_) => owner.clusters().len() == 1,
        };
        // A measurement that names no task fits only a resource with one cluster. A job's only task matches any key.
        let is_its = |tasks: &BTreeSet<String>| {
            tasks.iter().any(|key| keys.contains(key.as_str()))
                || (is_only_one && (tasks.is_empty() || owner.tasks().count() == 1))
        };
        let mut all = measured.iter().filter(|one| is_its(&one.tasks)).map(|one| &one.used);
        let mut used = all.next()?.clone();
        for more in all {
            used.add(more);
        }
        Some(used)
    }

    fn add(&mut self, history: &History, inventory: &Inventory, matches: &Matches) {
        let subjects = history.subjects();
        let mut resources_of = vec![Vec::new(); subjects.len()];
        for (id, positions) in matches {
            let (key, record) = (inventory[*id].resource_key(), history.record(positions));
            let own = || positions.iter().map(|position| &subjects[*position]);
            let workspace_ids = own().filter_map(|subject| subject.id.clone()).collect();
            self.matched.push(Match {
                id: *id,
                subjects: own().map(describe).collect(),
                workspace_ids,
                runs: record.runs,
            });
            for position in positions {
                resources_of[*position].push(key.clone());
            }
            self.records.insert(key, record);
        }
        let Some(days) = history.billed_days() else { return };
        let billed = subjects.iter().zip(resources_of).filter(|(subject, _)| !subject.charges().is_empty());
        let of_subjects = billed.map(|(subject, resources)| (describe(subject), subject.charges(), resources));
        let of_products = history.products().map(|(product, charges)| (product.to_owned(), charges, Vec::new()));
        let entries = of_subjects.chain(of_products);
        let entries =
            entries.map(|(what, charges, resources)| BillEntry { what, charges: charges.into(), days, resources });
        self.bill.get_or_insert_default().extend(entries);
    }

    fn list_unmatched(&mut self, history: &History, inventory: &Inventory, matches: &Matches) {
        for found in &self.matched {
            let job = &inventory[found.id];
            let record = self.records.get(&job.resource_key()).filter(|_| job.facts.proxy.is_none());
            let strangers = record.into_iter().flat_map(|record| strange_tasks(record, job));
            self.unmatched.extend(strangers.map(|task| format!("task {task} of {}", found.subjects[0])));
        }
        let taken: FxHashSet<usize> = matches.iter().flat_map(|(_, subjects)| subjects).copied().collect();
        let others = history.subjects().iter().enumerate().filter(|(position, _)| !taken.contains(position));
        let (active, idle): (Vec<&Subject>, Vec<_>) = others.map(|(_, one)| one).partition(|one| one.is_active());
        self.unmatched.extend(active.into_iter().map(describe));
        self.unmatched.sort_unstable();
        self.unmatched.dedup();
        // A job cluster has a new id for each run, so there may be thousands.
        let measured = idle.iter().filter(|subject| subject.is_measured()).count();
        if measured > 0 {
            self.unmatched.push(format!("the nodes of {}", text::count(measured, "cluster")));
        }
    }
}

pub fn per_month(per_day: Decimal, year: Window) -> Decimal {
    per_day * Decimal::from(year.seconds() / DAY) / Decimal::from(12)
}

/// The recorded tasks that the job does not have. If each side has just one task, the two match whatever their keys.
fn strange_tasks<'a>(record: &'a Record, job: &'a Resource) -> impl Iterator<Item = &'a String> {
    let keys: FxHashSet<&str> = job.tasks_and_nested().filter_map(|task| task.key()).collect();
    let is_only_task = record.tasks.len() == 1 && job.tasks().count() == 1;
    record.tasks.keys().filter(move |key| !is_only_task && !keys.contains(key.as_str()))
}

fn describe(subject: &Subject) -> String {
    match (subject.names.first(), &subject.id) {
        (Some(name), Some(id)) => format!("{} {name} ({id})", subject.kind.noun()),
        (name, id) => format!("{} {}", subject.kind.noun(), name.or(id.as_ref()).map_or("", String::as_str)),
    }
}
