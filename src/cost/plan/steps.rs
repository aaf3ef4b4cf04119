//! A job or pipeline reduced to what its price depends on. Alternatives are changed copies of this.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::trigger::Trigger;
use crate::config::quantity::Seconds;
use crate::cost::compute::PricedCompute;
use crate::cost::inputs::{Notes, Reason, Sourced, Unpriced};
use crate::cost::money::Cases;
use crate::model::ResourceId;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PlanId {
    /// A job or a pipeline.
    Resource(ResourceId),
    /// An outside scheduler's workflow, by its first job.
    Workflow(ResourceId),
}

impl PlanId {
    pub fn resource(self) -> Option<ResourceId> {
        match self {
            Self::Resource(id) => Some(id),
            Self::Workflow(_) => None,
        }
    }
}

impl From<ResourceId> for PlanId {
    fn from(id: ResourceId) -> Self {
        Self::Resource(id)
    }
}

/// A job, pipeline or workflow as its tasks, the compute that they run on, and what starts its runs.
#[derive(Debug, Clone)]
pub struct Plan {
    pub steps: Arc<[Step]>,
    pub compute_refs: Vec<ComputeRef>,
    pub trigger: Trigger,
    /// The start-up time and the idle time of any cluster that an alternative creates.
    pub startup: Option<Sourced<Seconds>>,
    pub idle: Sourced<Seconds>,
    /// The workflow that starts it.
    pub workflow: Option<PlanId>,
    /// How many times each run of that workflow submits it, where that is known.
    pub submissions: Option<i64>,
    /// Its place in the order of calls: it is greater than that of any plan that it calls.
    pub depth: usize,
    pub is_pipeline: bool,
    /// False to leave out the runs that others start.
    pub is_called: bool,
    pub notes: Arc<Notes>,
}

/// One task of a plan.
#[derive(Debug, Clone)]
pub struct Step {
    pub key: String,
    /// The steps that it waits for, each once.
    pub after: Vec<Dependency>,
    pub run_if: RunIf,
    pub is_condition: bool,
    /// How long one iteration takes. It is not used if the task calls another plan.
    pub seconds: Cases<i64>,
    /// How many times it is done: a for-each's inputs, else 1. `None` if that is unknown.
    pub iterations: Option<i64>,
    pub concurrency: i64,
    /// Indexes of `Plan::compute_refs`. A dbt task has two.
    pub runs_on: Vec<usize>,
    /// The job or pipeline that it runs.
    pub calls: Option<ResourceId>,
    /// Whether it lasts as long as what it calls.
    pub waits: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Dependency {
    pub step: usize,
    /// The outcome that a condition must have for the waiting task to run. `None` if either will do.
    pub outcome: Option<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RunIf {
    AllRan,
    AnyRan,
    AllDone,
    OnFailure,
    Disabled,
}

#[derive(Debug, Clone)]
pub enum ComputeRef {
    Own(Arc<PricedCompute>),
    /// An all-purpose cluster or a warehouse that others may use too.
    Shared(ResourceId),
}

impl ComputeRef {
    pub fn shared_id(&self) -> Option<ResourceId> {
        match self {
            Self::Shared(shared_id) => Some(*shared_id),
            Self::Own(_) => None,
        }
    }

    pub fn compute(&self, shared: impl Fn(ResourceId) -> Arc<PricedCompute>) -> Arc<PricedCompute> {
        match self {
            Self::Own(compute) => compute.clone(),
            Self::Shared(id) => shared(*id),
        }
    }

    /// Adds it to `compute_refs`, and returns its index there. Shared compute is listed only once.
    pub fn add_to(self, compute_refs: &mut Vec<ComputeRef>) -> usize {
        let known = match self {
            Self::Shared(shared_id) => {
                compute_refs.iter().position(|own| matches!(own, Self::Shared(known) if *known == shared_id))
            }
            Self::Own(_) => None,
        };
        known.unwrap_or_else(|| {
            compute_refs.push(self);
            compute_refs.len() - 1
        })
    }
}

impl Step {
    pub fn new(key: &str) -> Self {
        Self {
            key: key.into(),
            after: Vec::new(),
            run_if: RunIf::AllRan,
            is_condition: false,
            seconds: Cases::same(0),
            iterations: Some(1),
            concurrency: 1,
            runs_on: Vec::new(),
            calls: None,
            waits: true,
        }
    }

    /// How many iterations run at once.
    pub fn width(&self) -> i64 {
        self.concurrency.min(self.iterations.unwrap_or(0))
    }

    /// How many batches its iterations run in, one after another.
    pub fn waves(&self) -> i64 {
        (self.iterations.unwrap_or(0) + self.concurrency - 1) / self.concurrency
    }
}

impl Plan {
    /// The priced compute behind each of `compute_refs`.
    pub fn computes(&self, shared: impl Fn(ResourceId) -> Arc<PricedCompute>) -> Vec<Arc<PricedCompute>> {
        self.compute_refs.iter().map(|own| own.compute(&shared)).collect()
    }

    pub fn own_computes(&self) -> impl Iterator<Item = (usize, &Arc<PricedCompute>)> {
        self.compute_refs.iter().enumerate().filter_map(|(index, own)| match own {
            ComputeRef::Own(compute) => Some((index, compute)),
            ComputeRef::Shared(_) => None,
        })
    }

    pub fn callees(&self) -> impl Iterator<Item = ResourceId> {
        self.steps.iter().filter_map(|step| step.calls)
    }

    /// Drops the calls that would never end, and says so.
    pub fn drop_calls_to(&mut self, endless: &BTreeSet<ResourceId>) {
        if !self.callees().any(|callee| endless.contains(&callee)) {
            return;
        }
        for step in Arc::make_mut(&mut self.steps) {
            if step.calls.take_if(|callee| endless.contains(callee)).is_some() {
                let unpriced = Unpriced::because(Reason::CircleOfJobs).about(format!("task {}", step.key));
                Arc::make_mut(&mut self.notes).unpriced.push(unpriced);
            }
        }
    }

    pub fn shared_ids(&self) -> impl Iterator<Item = ResourceId> {
        self.compute_refs.iter().filter_map(ComputeRef::shared_id)
    }
}
