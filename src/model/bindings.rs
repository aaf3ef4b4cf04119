//! What the bare ids in jobs stand for, where the repository itself does not say.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::{Facts, IdField, Inventory, Kind, Map, Node, Resource, ResourceKey, Task};

/// What the history and the usage settings say that bare ids stand for. It is valid for any reading of the same
/// project.
#[derive(Debug, Clone, Default)]
pub struct Bindings {
    /// The resource that each of these ids names.
    pub named: Vec<(ResourceKey, String)>,
    /// The ids of what was not read, and has a bill or settings to be priced from.
    pub priced: BTreeSet<(Kind, String)>,
}

/// Why a resource stands in a deployment that does not define it. Only the cost model sees such a one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Proxy {
    /// Only its id is known.
    Unread,
    /// Someone else's job or pipeline, copied from a snapshot because jobs here start it.
    Called,
}

impl Inventory {
    /// The literal ids in tasks that name nothing of the repository.
    pub fn loose_ids(&self) -> BTreeSet<(Kind, String)> {
        let jobs = self.resources().iter().filter(|resource| !resource.is_foreign());
        let links = jobs.flat_map(|job| links_of(job).map(move |(kind, id)| (job, kind, id)));
        let is_loose = |(job, kind, id): &(&Resource, Kind, &Node)| {
            self.referent(job, *kind, id).is_none_or(|found| found.is_foreign() && is_started(*kind))
        };
        links.filter(is_loose).filter_map(|(_, kind, id)| Some((kind, id.to_text()?))).collect()
    }

    /// Binds the ids, and adds a proxy for each that is still loose and can be priced.
    pub fn apply(&mut self, bindings: &Bindings) {
        let named = bindings.named.iter().filter_map(|(key, id)| Some((self.with_key(key)?.id, id.clone())));
        self.bind(named.collect::<Vec<_>>());
        if bindings.priced.is_empty() && self.snapshots.is_empty() {
            return;
        }
        let (mut proxies, mut seen) = (Vec::new(), FxHashSet::default());
        for job in self.resources().iter().filter(|job| !job.is_foreign() && job.facts.proxy.is_none()) {
            for (kind, id) in links_of(job) {
                let Some(text) = id.to_text().filter(|_| self.proxy(job, kind, id).is_none()) else { continue };
                let proxy = match self.referent(job, kind, id) {
                    Some(theirs) if theirs.is_foreign() && is_started(kind) => called(theirs),
                    None if bindings.priced.contains(&(kind, text.clone())) => unread(kind, id, &text),
                    Some(_) | None => continue,
                };
                if seen.insert((kind, text, &job.project, &job.target)) {
                    let facts = Box::new(Facts { host: job.facts.host.clone(), ..*proxy.facts });
                    let (project, target) = (job.project.clone(), job.target.clone());
                    proxies.push(Resource { project, target, facts, selected: false, ..proxy });
                }
            }
        }
        self.add_proxies(proxies);
    }
}

fn is_started(kind: Kind) -> bool {
    [Kind::Job, Kind::Pipeline].contains(&kind)
}

fn links_of(job: &Resource) -> impl Iterator<Item = (Kind, &Node)> {
    let fields = |task: &Task| [task.all_purpose_cluster(), task.warehouse(), task.callee()].into_iter().flatten();
    job.tasks_and_nested()
        .flat_map(move |task| fields(&task).filter_map(move |IdField { kind, path }| Some((kind, task.spec.at(path)?))))
}

fn unread(kind: Kind, id: &Node, text: &str) -> Resource {
    let facts = Box::new(Facts { id: Some(text.to_owned()), proxy: Some(Proxy::Unread), ..Facts::default() });
    Resource { facts, ..Resource::new(kind, text, "", id.span(), id.replaced(Map::default())) }
}

/// A copy of someone else's job or pipeline without its triggers, since its owner pays for the runs that those start.
fn called(theirs: &Resource) -> Resource {
    let mut copy = theirs.clone();
    if let Some(fields) = copy.spec.as_map_mut() {
        fields.retain(|field, _| field != "triggers" && !super::TRIGGER_FIELDS.contains(&field));
    }
    Resource { facts: Box::new(Facts { snapshot: None, proxy: Some(Proxy::Called), ..*copy.facts }), ..copy }
}
