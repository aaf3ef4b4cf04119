//! One step of a plan: what it changes, what it saves and what it assumes.

use rust_decimal::Decimal;

use crate::cost::{Edit, Premise};
use crate::model::{
    Action, Change, Cluster, ClusterRole, Finding, Node, NodeRole, Resource, ResourceId, RuleId, Value,
};
use crate::source::Span;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Risk {
    /// The same machines do the same work
    Low,
    /// As much capacity, on other machines or terms
    Medium,
    /// Run time may change
    High,
}

/// A way to save.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Lever {
    PauseInDevelopment,
    JobCluster,
    SharedJobCluster,
    AutoTermination,
    WarehouseAutoStop,
    IdlePool,
    SpotWorkers,
    NodeType,
    ServerlessStandardMode,
    ScaleToZero,
    RightSize,
}

/// One change that lowers the bill.
#[derive(Debug, Clone)]
pub struct Step {
    /// What `--only` calls it: `prod/job.nightly/main/node-type`.
    pub id: String,
    /// Its place among the steps in the order in which they were found.
    pub number: usize,
    /// The numbers of the steps that must be taken before it.
    pub needs: Vec<usize>,
    pub lever: Lever,
    pub resource: ResourceId,
    pub part: Option<StepCluster>,
    /// Where its first change is to be made.
    pub at: Span,
    /// The changes to specs, in order. Each path refers to the spec after the steps which this one needs.
    pub edits: Vec<(ResourceId, Change)>,
    /// The edits as reports show them.
    pub changes: Vec<AttributeChange>,
    pub saving: Saving,
    /// What the step and its saving assume.
    pub rests_on: Vec<Assumes>,
    /// Where the run times behind its saving come from. `None` if the saving does not depend on a run time.
    pub run_time: Option<RunTime>,
    pub description: String,
}

/// The cluster within its resource that a step is about.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum StepCluster {
    /// A job cluster's key, or a pipeline cluster's label.
    Cluster(String),
    /// The key of a task that has a cluster of its own.
    Task(String),
    /// The key of a task whose cluster settings other tasks share, so that they change with it.
    TaskAndOthers(String),
    /// The key of the all-purpose cluster that a job leaves.
    AllPurpose(String),
}

/// An attribute's value before and after a step.
#[derive(Debug, Clone, PartialEq)]
pub struct AttributeChange {
    /// The dotted path within the cluster, the task or the resource.
    pub attribute: String,
    /// The old value, which is null if the attribute is not set.
    pub from: Value,
    pub to: Value,
}

/// What a step saves.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Saving {
    /// The fall in the sum of all monthly totals. `None` if it cannot be priced.
    pub per_month: Option<Decimal>,
    pub per_run: Option<Decimal>,
    /// The saving if run time grows in proportion to the cores that the step takes away. It is for a month if there is
    /// a monthly figure, and otherwise for a run.
    pub if_slower: Option<Decimal>,
    /// The resource had a monthly figure and has none after the step, so the plan's total keeps the old one.
    pub loses_price: bool,
}

/// Where a run time comes from, the least reliable source first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum RunTime {
    Default,
    Set,
    Measured,
}

/// Something that must be true for a step to be harmless, or for its saving to be real.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Assumes {
    Model(Premise),
    /// No job uses this all-purpose cluster any more.
    ClusterStops(String),
    /// The job cluster autoscales by the job's `utilization`, and not by this one of the all-purpose cluster.
    AutoscalesAsTheJobDoes(String),
    OnlyJobsUseWarehouse,
    RestartIsAcceptable,
    ColdStartIsAcceptable,
    SlowStartIsAcceptable,
    ScheduleIsNotNeeded,
    NoSlowerOnOtherNodes,
    LibrariesRunOnArm,
    FitsOnSmallerDisks,
    PoolCanBeReplaced,
    WorkersMayBeLost,
    SpotPricesLast,
    /// A price is right although it is old or stands in for another, as these words of the estimate say.
    DoubtfulPrice(String),
    /// The nodes stay within the CPU and memory use, in percent, that was measured.
    UseStaysAsMeasured {
        role: NodeRole,
        runs: u64,
        cpu: Decimal,
        memory: Decimal,
    },
    NoSlowerWhenSmaller,
}

/// A saving that is not allowed.
#[derive(Debug, Clone)]
pub struct Blocked {
    /// The step, priced after all of the plan's steps.
    pub step: Step,
    pub reason: Obstacle,
}

/// Why a step is not allowed.
#[derive(Debug, Clone)]
pub enum Obstacle {
    /// The step would cause this error or warning, or set a value that could not be checked.
    Finding(Box<Finding>),
    /// The cluster has a policy that was not read, as this finding says.
    UnreadPolicy(Box<Finding>),
    /// The step would fix a finding of this rule that the team has chosen to ignore.
    Exception(RuleId, Span),
}

impl Risk {
    pub fn name(self) -> &'static str {
        match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
        }
    }
}

impl Lever {
    pub fn name(self) -> &'static str {
        match self {
            Self::PauseInDevelopment => "pause-in-development",
            Self::JobCluster => "job-cluster",
            Self::SharedJobCluster => "shared-job-cluster",
            Self::AutoTermination => "auto-termination",
            Self::WarehouseAutoStop => "warehouse-auto-stop",
            Self::IdlePool => "idle-pool",
            Self::SpotWorkers => "spot-workers",
            Self::NodeType => "node-type",
            Self::ServerlessStandardMode => "serverless-standard-mode",
            Self::ScaleToZero => "scale-to-zero",
            Self::RightSize => "right-size",
        }
    }

    pub fn risk(self) -> Risk {
        match self {
            Self::PauseInDevelopment
            | Self::JobCluster
            | Self::SharedJobCluster
            | Self::AutoTermination
            | Self::WarehouseAutoStop
            | Self::IdlePool => Risk::Low,
            Self::SpotWorkers | Self::NodeType | Self::ServerlessStandardMode | Self::ScaleToZero => Risk::Medium,
            Self::RightSize => Risk::High,
        }
    }

    /// Whether it moves tasks to other clusters, and so changes the paths in a job's spec.
    pub(super) fn moves_tasks(self) -> bool {
        matches!(self, Self::JobCluster | Self::SharedJobCluster)
    }
}

impl Step {
    /// A step on a resource that changes nothing yet.
    pub(super) fn new(lever: Lever, resource: &Resource) -> Self {
        Self {
            id: String::new(),
            number: 0,
            needs: Vec::new(),
            lever,
            resource: resource.id,
            part: None,
            at: resource.span,
            edits: Vec::new(),
            changes: Vec::new(),
            saving: Saving::default(),
            rests_on: Vec::new(),
            run_time: None,
            description: String::new(),
        }
    }

    /// A step that sets attributes of one cluster. `running` is the cluster's spec with the values that its policy
    /// fills in.
    pub(super) fn in_cluster(
        lever: Lever,
        cluster: &Cluster,
        running: &Node,
        values: &[(&str, Value)],
    ) -> Option<Self> {
        let part = match cluster.role {
            ClusterRole::Shared(Some(key)) | ClusterRole::Pipeline(Some(key)) => Some(StepCluster::Cluster(key.into())),
            ClusterRole::Task(Some(key)) => Some(StepCluster::Task(key.into())),
            _ => None,
        };
        let mut step = Self { part, at: cluster.span, ..Self::new(lever, cluster.owner) };
        let holder = cluster.owner.path_to(cluster.spec)?;
        for (attribute, value) in values {
            step = step.set(&holder, cluster.spec, attribute, value.clone());
            if let Some((change, filled)) = step.changes.last_mut().zip(running.at(attribute)) {
                change.from = filled.value.clone();
            }
            for other in sharing_the_setting(cluster, attribute) {
                // What one task was measured to use says nothing of the others.
                if lever == Lever::RightSize {
                    return None;
                }
                let path = cluster.owner.path_to(other)?.into_iter().chain(attribute.split('.').map(String::from));
                step.edits.push((step.resource, Change::new(path, Action::Set(value.clone()))));
                step.part = step.part.map(|part| StepCluster::TaskAndOthers(part.key().to_owned()));
            }
        }
        Some(step)
    }

    /// Also sets an attribute of `spec`, which lies at the path `holder` in the resource.
    pub(super) fn set(mut self, holder: &[String], spec: &Node, attribute: &str, value: impl Into<Value>) -> Self {
        let (value, old) = (value.into(), spec.field(attribute).known());
        if let Some(old) = old.filter(|_| self.edits.is_empty()) {
            self.at = old.origin.use_site();
        }
        let from = old.map_or(Value::Null, |old| old.value.clone());
        self.changes.push(AttributeChange { attribute: attribute.into(), from, to: value.clone() });
        let path = holder.iter().map(String::as_str).chain(attribute.split('.'));
        self.edits.push((self.resource, Change::new(path, Action::Set(value))));
        self
    }

    /// Also removes an attribute of the resource's own spec.
    pub(super) fn unset(mut self, spec: &Node, attribute: &str) -> Self {
        self = self.set(&[], spec, attribute, Value::Null);
        if let Some((_, change)) = self.edits.last_mut() {
            change.action = Action::Replace(Vec::new());
        }
        self
    }

    pub(super) fn assuming(mut self, assumes: impl IntoIterator<Item = Assumes>) -> Self {
        self.rests_on.extend(assumes);
        self
    }

    /// The step as the cost model takes it: one edit for each resource.
    pub fn as_edits(&self) -> Vec<Edit> {
        let edit = |edits: &[(ResourceId, Change)]| Edit::Spec {
            resource: edits[0].0,
            changes: edits.iter().map(|(_, change)| change.clone()).collect(),
        };
        self.edits.chunk_by(|one, next| one.0 == next.0).map(edit).collect()
    }

    /// The resources whose specs it changes.
    pub fn edited(&self) -> impl Iterator<Item = ResourceId> {
        self.edits.chunk_by(|one, next| one.0 == next.0).map(|edits| edits[0].0)
    }

    /// The cluster of a resource whose attributes it sets, if it is such a step.
    pub(super) fn cluster_in<'r>(&self, resource: &'r Resource) -> Option<Cluster<'r>> {
        let (_, first) = self.edits.first().filter(|_| !self.lever.moves_tasks())?;
        let holds_it =
            |cluster: &Cluster| resource.path_to(cluster.spec).is_some_and(|own| first.path.starts_with(&own));
        resource.clusters().into_iter().find(holds_it)
    }

    /// What distinguishes a step from the other steps of a plan.
    pub(super) fn subject(&self) -> (ResourceId, Option<StepCluster>, Lever) {
        (self.resource, self.part.clone(), self.lever)
    }

    /// Merges a later step on the same cluster into this one. The later values replace the earlier.
    pub(super) fn absorb(&mut self, later: Self) {
        self.edits.retain(|(_, own)| later.edits.iter().all(|(_, change)| change.path != own.path));
        self.edits.extend(later.edits);
        for change in later.changes {
            match self.changes.iter_mut().find(|own| own.attribute == change.attribute) {
                Some(own) => own.to = change.to,
                None => self.changes.push(change),
            }
        }
        self.rests_on = crate::text::distinct(self.rests_on.drain(..).chain(later.rests_on));
    }
}

impl StepCluster {
    pub fn key(&self) -> &str {
        let (Self::Cluster(key) | Self::Task(key) | Self::TaskAndOthers(key) | Self::AllPurpose(key)) = self;
        key
    }
}

/// The job's other clusters that take an attribute from the same place, where a scheduler gives many tasks one setting.
fn sharing_the_setting<'a>(cluster: &Cluster<'a>, attribute: &str) -> Vec<&'a Node> {
    if cluster.owner.facts.task_scheduler.is_none() {
        return Vec::new();
    }
    let place = |spec: &Node| (spec.span(), spec.at(attribute).map(Node::span));
    let others = cluster.owner.clusters().into_iter().map(|other| other.spec);
    others.filter(|other| !std::ptr::eq(*other, cluster.spec) && place(other) == place(cluster.spec)).collect()
}
