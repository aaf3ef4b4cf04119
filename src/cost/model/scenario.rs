//! A group of linked resources with some things changed, and `recompute`, the one way in which anything is priced.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::group::{Group, Results};
use crate::analysis::Analysis;
use crate::cost::compute::{Pool, PoolId, PricedCompute, PricedService, SharedCompute};
use crate::cost::inputs::{Inputs, Settings};
use crate::cost::plan::{Plan, PlanId};
use crate::cost::simulate::{Run, YearlyUsage};
use crate::graph::Relation;
use crate::model::{Kind, Resource, ResourceId};

/// The depth of plans that call each other in a circle, and of those that call them.
const IN_A_CIRCLE: usize = Plan::WORKFLOW_DEPTH - 1;

#[derive(Clone)]
pub struct Scenario<'a> {
    pub analysis: &'a Analysis,
    pub settings: Arc<Settings>,
    pub written: Arc<Group>,
    /// What has been worked out again since.
    pub changed: Results,
}

impl Scenario<'_> {
    pub fn inputs(&self) -> Inputs<'_> {
        let edited = Some([&self.changed.edited, &self.written.results.edited]);
        Inputs { edited, ..Inputs::new(self.analysis, &self.settings) }
    }

    /// A resource with any edits that were made to its spec.
    pub fn resource(&self, id: ResourceId) -> &Resource {
        self.inputs().resource(id)
    }

    pub fn usage(&self, id: impl Into<PlanId>) -> &Arc<YearlyUsage> {
        let id = id.into();
        self.changed.usages.get(&id).unwrap_or_else(|| &self.written.results.usages[&id])
    }

    /// `None` for what has no runs, and while the group is first priced.
    pub fn find_usage(&self, id: PlanId) -> Option<&Arc<YearlyUsage>> {
        self.changed.usages.get(&id).or_else(|| self.written.results.usages.get(&id))
    }

    pub fn shared(&self, id: ResourceId) -> &Arc<SharedCompute> {
        self.changed.shared.get(&id).unwrap_or_else(|| &self.written.results.shared[&id])
    }

    pub fn pool(&self, id: PoolId) -> &Arc<Pool> {
        self.changed.pools.get(&id).unwrap_or_else(|| &self.written.results.pools[&id])
    }

    pub fn service(&self, id: ResourceId) -> &Arc<PricedService> {
        self.changed.services.get(&id).unwrap_or_else(|| &self.written.results.services[&id])
    }

    pub fn computes(&self, plan: &Plan) -> Vec<Arc<PricedCompute>> {
        plan.computes(|id| self.shared(id).compute.clone())
    }

    /// Reads these resources again under the scenario's settings, and works out all that follows from them.
    pub fn recompute(&mut self, dirty: impl IntoIterator<Item = ResourceId>) {
        let edited = Some([&self.changed.edited, &self.written.results.edited]);
        let inputs = Inputs { edited, ..Inputs::new(self.analysis, &self.settings) };
        let mut plans = BTreeMap::new();
        for resource in dirty.into_iter().map(|id| inputs.resource(id)) {
            match resource.kind {
                Kind::Job | Kind::Pipeline => {
                    plans.insert(resource.id, Plan::read(inputs, resource));
                }
                Kind::Cluster | Kind::Warehouse => {
                    self.changed.shared.insert(resource.id, Arc::new(SharedCompute::read(inputs, resource)));
                    self.changed.bills.insert(resource.id, Arc::default());
                }
                Kind::Pool => {
                    self.changed.pools.insert(PoolId::Written(resource.id), Arc::new(Pool::read(inputs, resource)));
                }
                Kind::Service(service) => {
                    self.changed.services.insert(resource.id, Arc::new(PricedService::read(inputs, service, resource)));
                }
                Kind::Policy => {}
            }
        }
        self.order_calls(&mut plans);
        let plan_of = |job| plans.get(&job).unwrap_or_else(|| &self.usage(job).plan);
        let first_jobs: BTreeSet<ResourceId> = plans.keys().filter_map(|job| inputs.graph.workflow_of(*job)).collect();
        let workflow = |first| Some((PlanId::Workflow(first), Plan::of_workflow(inputs, first, plan_of)?));
        let workflows: Vec<_> = first_jobs.into_iter().filter_map(workflow).collect();
        self.simulate(plans.into_iter().map(|(id, plan)| (id.into(), plan)).chain(workflows));
    }

    /// The results of a whole group of resources as they are written, under the scenario's settings.
    pub(super) fn price_afresh(&self, members: &[ResourceId]) -> Results {
        let mut blank = Self { written: Arc::default(), changed: Results::default(), ..self.clone() };
        blank.recompute(members.iter().copied());
        blank.changed
    }

    /// Makes the changes so far the base for later ones, which keeps each of a long series of edits quick to price.
    pub fn settle(&mut self) {
        let all = self.written.results.clone().overlaid(std::mem::take(&mut self.changed));
        self.written = Arc::new(Group::new(all));
    }

    /// The same scenario with other plans, such as no spec can describe.
    pub fn with_plans<Id: Into<PlanId>>(&self, plans: impl IntoIterator<Item = (Id, Plan)>) -> Self {
        let mut next = self.clone();
        next.simulate(plans.into_iter().map(|(id, plan)| (id.into(), plan)));
        next
    }

    /// How long the expected run of a plan would take.
    pub fn seconds_of(&self, plan: &Plan) -> i64 {
        self.run_of(plan).seconds().expected
    }

    /// How a run of a plan would go.
    pub fn run_of(&self, plan: &Plan) -> Run {
        Run::new(&plan.steps, self.computes(plan), &|callee| self.usage(callee).run.clone())
    }

    /// Makes each plan deeper than those that it calls, and drops the calls that would never end.
    fn order_calls(&self, plans: &mut BTreeMap<ResourceId, Plan>) {
        let mut callers = FxHashMap::<ResourceId, Vec<ResourceId>>::default();
        let mut calls_left = FxHashMap::<ResourceId, usize>::default();
        for (id, plan) in plans.iter() {
            for callee in plan.callees().filter(|callee| plans.contains_key(callee)) {
                callers.entry(callee).or_default().push(*id);
                *calls_left.entry(*id).or_default() += 1;
            }
        }
        let mut depths = FxHashMap::<ResourceId, usize>::default();
        let depth_of = |depths: &FxHashMap<_, _>, id| match depths.get(&id) {
            Some(depth) => *depth,
            None if plans.contains_key(&id) => IN_A_CIRCLE,
            None => self.usage(id).plan.depth,
        };
        let mut ready: Vec<ResourceId> = plans.keys().copied().filter(|id| !calls_left.contains_key(id)).collect();
        while let Some(id) = ready.pop() {
            let deepest = plans[&id].callees().map(|callee| depth_of(&depths, callee)).max();
            depths.insert(id, deepest.map_or(0, |depth| IN_A_CIRCLE.min(depth + 1)));
            for caller in callers.get(&id).into_iter().flatten() {
                let left = calls_left.entry(*caller).or_default();
                *left -= 1;
                if *left == 0 {
                    ready.push(*caller);
                }
            }
        }
        let callees = plans.values().flat_map(Plan::callees);
        let endless: BTreeSet<ResourceId> = callees.filter(|id| depth_of(&depths, *id) == IN_A_CIRCLE).collect();
        for (id, plan) in plans {
            plan.depth = depths.get(id).copied().unwrap_or(IN_A_CIRCLE);
            plan.drop_calls_to(&endless);
        }
    }

    /// Works out the runs of these plans, and those of their callers and callees where they change. The length of a run
    /// needs its callees' first, and a count of runs needs its callers'.
    fn simulate(&mut self, plans: impl Iterator<Item = (PlanId, Plan)>) {
        let plans: FxHashMap<PlanId, Arc<Plan>> = plans.map(|(id, plan)| (id, Arc::new(plan))).collect();
        let plan_in = |scenario: &Self, id| plans.get(&id).unwrap_or_else(|| &scenario.usage(id).plan).clone();

        let mut runs = FxHashMap::<PlanId, Arc<Run>>::default();
        let mut to_time: BTreeSet<_> = plans.iter().map(|(id, plan)| (plan.depth, *id)).collect();
        let mut to_count = BTreeSet::new();
        while let Some((depth, id)) = to_time.pop_first() {
            let plan = plan_in(self, id);
            let callee =
                |callee: ResourceId| runs.get(&callee.into()).unwrap_or_else(|| &self.usage(callee).run).clone();
            let run = Run::new(&plan.steps, self.computes(&plan), &callee);
            if let Some(before) = self.find_usage(id) {
                let callers = self.possible_callers(id);
                if !callers.is_empty() && run.differs_for_callers(&before.run) {
                    let callers = callers.into_iter().map(|caller| (plan_in(self, caller).depth, caller));
                    to_time.extend(callers.filter(|(deeper, _)| *deeper > depth));
                }
            }
            runs.insert(id, Arc::new(run));
            to_count.insert((depth, id));
        }

        let year = self.settings.as_of.year();
        while let Some((_, id)) = to_count.pop_last() {
            let (plan, before) = (plan_in(self, id), self.find_usage(id));
            let with_usage = |caller| Some((caller, &**self.find_usage(caller)?));
            let callers: Vec<_> = self.possible_callers(id).into_iter().filter_map(with_usage).collect();
            let run = runs.remove(&id).unwrap_or_else(|| self.usage(id).run.clone());
            let after = YearlyUsage::new(id, plan.clone(), run, &self.computes(&plan), &callers, year);
            if let Some(before) = before {
                let callees = before.run.calls.keys().chain(after.run.calls.keys()).copied();
                let moved = callees.filter(|callee| self.is_moved(*callee, before, &after));
                to_count.extend(moved.map(|callee| (plan_in(self, callee.into()).depth, callee.into())));
            }
            self.set_usage(id, after);
        }
    }

    /// The jobs that name it, and the workflows that hold it or them.
    fn possible_callers(&self, id: PlanId) -> BTreeSet<PlanId> {
        let (graph, PlanId::Resource(id)) = (&self.analysis.graph, id) else { return BTreeSet::new() };
        let jobs = self.links_to(id).filter(|link| link.relation == Relation::Calls).map(|link| link.from);
        let workflows = jobs.clone().chain([id]).filter_map(|job| graph.workflow_of(job));
        jobs.map(PlanId::Resource).chain(workflows.map(PlanId::Workflow)).collect()
    }

    /// Whether a change in its caller makes any difference to a callee.
    fn is_moved(&self, callee: ResourceId, before: &YearlyUsage, after: &YearlyUsage) -> bool {
        let (calls_before, calls_after) = (before.run.calls.get(&callee), after.run.calls.get(&callee));
        let times = |calls: Option<&Vec<(i64, i64)>>| calls.into_iter().flatten().map(|(_, times)| times).sum::<i64>();
        let is_paced_by_length = after.streams.is_empty() && before.run.seconds() != after.run.seconds();
        let is_retimed = || calls_before != calls_after || before.streams != after.streams;
        (&before.runs, before.is_untimed) != (&after.runs, after.is_untimed)
            || is_paced_by_length
            || times(calls_before) != times(calls_after)
            || (self.usage(callee).depends_on_start_times() && is_retimed())
    }
}
