//! The project with a few things changed. Only what a change reaches is worked out again.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::plan::Plan;
use super::pool::Pool;
use super::project::{Host, Project};
use super::run::Run;
use super::settings::Settings;
use super::shared::HostBill;
use super::venue::Venue;
use super::work::{Work, Year};

/// The bills of the hosts as written, each worked out when it is first wanted.
pub(super) type HostBills = FxHashMap<usize, OnceLock<Arc<HostBill>>>;

#[derive(Clone)]
pub(super) struct World<'a> {
    pub project: &'a Project,
    pub settings: &'a Settings,
    pub bills: &'a HostBills,
    pub works: BTreeMap<usize, Arc<Work>>,
    pub hosts: BTreeMap<usize, Host>,
    pub pools: BTreeMap<usize, Arc<Pool>>,
    /// Callees and callers that the project as written does not join.
    new_calls: BTreeSet<(usize, usize)>,
}

impl<'a> World<'a> {
    pub fn unchanged(project: &'a Project, settings: &'a Settings, bills: &'a HostBills) -> Self {
        let (works, hosts, pools, new_calls) = Default::default();
        Self { project, settings, bills, works, hosts, pools, new_calls }
    }

    pub fn work(&self, id: usize) -> &Arc<Work> {
        self.works.get(&id).unwrap_or_else(|| &self.project.works[&id])
    }

    pub fn host(&self, id: usize) -> &Host {
        self.hosts.get(&id).unwrap_or_else(|| &self.project.hosts[&id])
    }

    pub fn pool(&self, id: usize) -> &Pool {
        self.pools.get(&id).unwrap_or_else(|| &self.project.pools[&id])
    }

    pub fn venues(&self, plan: &Plan) -> Vec<Arc<Venue>> {
        plan.venues(|host| self.host(host).venue.clone())
    }

    /// The same with other plans. Their callers and callees follow where their runs change.
    pub fn with_plans(&self, plans: impl IntoIterator<Item = (usize, Plan)>) -> Self {
        let mut next = self.clone();
        let plans: FxHashMap<usize, Arc<Plan>> = plans.into_iter().map(|(id, plan)| (id, Arc::new(plan))).collect();
        next.new_calls.extend(plans.iter().flat_map(|(id, plan)| plan.callees().map(|callee| (callee, *id))));
        let plan = |id: usize| plans.get(&id).unwrap_or_else(|| &self.work(id).plan);
        let by_depth = |id: usize| (self.project.depths[&id], id);

        let mut runs = FxHashMap::<usize, Arc<Run>>::default();
        let mut to_time: BTreeSet<_> = plans.keys().copied().map(by_depth).collect();
        while let Some((_, id)) = to_time.pop_first() {
            let callee = |callee| runs.get(&callee).unwrap_or_else(|| &self.work(callee).run).clone();
            let run = Run::new(&plan(id).steps, &self.venues(plan(id)), &callee);
            if run.seconds() != self.work(id).run.seconds() {
                to_time.extend(next.callers(id).into_iter().map(by_depth));
            }
            runs.insert(id, Arc::new(run));
        }

        let year = Year { number: self.settings.as_of.year(), calendar: &self.project.calendar };
        let mut to_count: BTreeSet<_> = runs.keys().copied().map(by_depth).collect();
        while let Some((_, id)) = to_count.pop_last() {
            let before = self.work(id);
            let callers: Vec<_> = next.callers(id).into_iter().map(|caller| (caller, &**next.work(caller))).collect();
            let run = runs.get(&id).unwrap_or(&before.run).clone();
            let after = Work::new(id, plan(id).clone(), run, &self.venues(plan(id)), &callers, year);
            let callees = before.run.calls.keys().chain(after.run.calls.keys()).copied();
            to_count.extend(callees.filter(|callee| self.is_moved(*callee, before, &after)).map(by_depth));
            next.works.insert(id, Arc::new(after));
        }
        next
    }

    /// How long the expected run of a plan would take.
    pub fn seconds_of(&self, plan: &Plan) -> i64 {
        Run::new(&plan.steps, &self.venues(plan), &|callee| self.work(callee).run.clone()).seconds().expected
    }

    fn callers(&self, id: usize) -> Vec<usize> {
        let written = self.project.callers.get(&id).map(Vec::as_slice).unwrap_or_default();
        let new = self.new_calls.range((id, 0)..=(id, usize::MAX)).map(|(_, caller)| *caller);
        written.iter().copied().chain(new.filter(|caller| written.binary_search(caller).is_err())).collect()
    }

    /// Whether a change in its caller makes any difference to a callee.
    fn is_moved(&self, callee: usize, before: &Work, after: &Work) -> bool {
        let (calls_before, calls_after) = (before.run.calls.get(&callee), after.run.calls.get(&callee));
        let times = |calls: Option<&Vec<(i64, i64)>>| calls.into_iter().flatten().map(|(_, times)| times).sum::<i64>();
        let is_paced_by_length = after.streams.is_empty() && before.run.seconds() != after.run.seconds();
        let is_retimed = || calls_before != calls_after || before.streams != after.streams;
        before.runs != after.runs
            || is_paced_by_length
            || times(calls_before) != times(calls_after)
            || (self.work(callee).minds_timing() && is_retimed())
    }
}
