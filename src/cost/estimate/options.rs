//! What an estimate says of other ways to run the same work. `what_if` works these out.

use rust_decimal::Decimal;

use crate::config::quantity::{Amount, Seconds};
use crate::config::usage::PoolStock;
use crate::cost::model::Figures;
use crate::cost::money::Cost;

/// Another way to run a job, which is priced as an alternative.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Change {
    /// Each all-purpose cluster that the job uses becomes a shared job cluster of the same shape.
    JobCluster,
    /// Each distinct job cluster becomes an all-purpose cluster of the job's own, which stops after `idle`.
    AllPurpose,
    /// Tasks with equal `new_cluster` specs share one.
    SharedJobCluster,
    /// All-purpose clusters that wait longer than `idle`, or never stop, stop after `idle`.
    AutoTermination,
    Unpaused,
}

#[derive(Debug, Clone)]
pub struct Alternative {
    pub change: Change,
    /// The resource's own figures after the change.
    pub figures: Figures,
    /// The change in the whole bill. Moving one job off a cluster that stays up anyway raises it.
    pub change_per_month: Option<Decimal>,
    /// False if the job already runs this way.
    pub changes_something: bool,
    pub rests_on: Vec<Premise>,
}

/// The break-even points of options that cannot be priced directly.
#[derive(Debug, Clone, Copy, Default)]
pub struct BreakEven {
    /// Serverless is cheaper if a run uses fewer DBUs than this.
    pub serverless_dbus_per_run: Option<Decimal>,
    /// Photon is cheaper if it makes a run this many times faster.
    pub photon_speedup: Option<Decimal>,
    /// All-purpose is cheaper from this many evenly spaced runs a day.
    pub all_purpose_runs_per_day: Option<i64>,
}

/// Something that must be true for a saving to be real.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Premise {
    NoSlowerWhenShared,
    /// No person, and no job that was not read, uses an all-purpose cluster.
    NothingElseUses {
        cluster: String,
        has_uncounted_users: bool,
    },
    /// The job can run less often. Both numbers are runs a month.
    FewerRuns {
        before: Decimal,
        after: Decimal,
    },
}

/// One job priced on each kind of compute.
#[derive(Debug, Clone, Default)]
pub struct Comparison {
    /// Empty for a job that has no priced cluster.
    pub options: Vec<Priced>,
    /// Serverless is cheaper if each task uses fewer DBUs an hour than this.
    pub serverless_dbus_per_hour: Option<Decimal>,
    /// The evenly spaced runs a day at which each option's `curve` is priced. No two runs overlap.
    pub runs_a_day: Vec<i64>,
    pub runs_a_day_now: Option<Decimal>,
    /// The compared all-purpose cluster and pool idle for longer than the year.
    pub never_stops: bool,
}

/// What a job costs on one kind of compute.
#[derive(Debug, Clone)]
pub struct Priced {
    pub choice: Choice,
    /// Whether the job runs this way today.
    pub is_current: bool,
    pub per_run: Option<Cost>,
    pub per_month: Option<Cost>,
    /// The change in the whole bill, not only in this job's cost.
    pub change_per_month: Option<Decimal>,
    /// A month's total for each of `Comparison::runs_a_day`.
    pub curve: Vec<Decimal>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    /// The job's present compute, where that is none of the other choices.
    Current,
    JobCluster,
    AllPurpose,
    /// Job clusters that draw on pools of the job's own, whose idle VMs are counted in.
    Pool {
        stock: PoolStock,
        timeout: Seconds,
    },
    Serverless {
        dbus_per_hour: Amount,
    },
}

#[derive(Debug, Clone)]
pub struct WorkflowEstimate {
    pub name: String,
    pub project: String,
    pub target: Option<String>,
    /// The addresses of its jobs.
    pub jobs: Vec<String>,
    /// How many tasks run on a cluster.
    pub tasks: usize,
    pub complete: bool,
    pub as_written: Figures,
    /// The cluster that is shared: the most expensive of the tasks' own.
    pub cluster: String,
    pub options: Vec<WorkflowOption>,
}

#[derive(Debug, Clone)]
pub struct WorkflowOption {
    pub layout: Layout,
    pub figures: Figures,
    pub change_per_month: Option<Decimal>,
    pub rests_on: Vec<Premise>,
}

/// A way to put a workflow's tasks on clusters.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    ClusterPerTask,
    SharedJobCluster,
    /// One all-purpose cluster that stays awake between tasks, and stops after `idle`.
    AllPurpose,
    /// One all-purpose cluster that never stops.
    AlwaysOn,
}

impl Change {
    pub const ALL: [Self; 5] =
        [Self::JobCluster, Self::AllPurpose, Self::SharedJobCluster, Self::AutoTermination, Self::Unpaused];

    pub fn name(self) -> &'static str {
        match self {
            Self::JobCluster => "job_cluster",
            Self::AllPurpose => "all_purpose",
            Self::SharedJobCluster => "shared_job_cluster",
            Self::AutoTermination => "auto_termination",
            Self::Unpaused => "unpaused",
        }
    }
}

impl Choice {
    pub fn name(self) -> &'static str {
        match self {
            Self::Current => "current",
            Self::JobCluster => "job_cluster",
            Self::AllPurpose => "all_purpose",
            Self::Pool { .. } => "pool",
            Self::Serverless { .. } => "serverless",
        }
    }
}

impl Layout {
    pub fn name(self) -> &'static str {
        match self {
            Self::ClusterPerTask => "cluster_per_task",
            Self::SharedJobCluster => "shared_job_cluster",
            Self::AllPurpose => "all_purpose",
            Self::AlwaysOn => "all_purpose_always_on",
        }
    }
}
