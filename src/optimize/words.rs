//! Steps, their assumptions and their obstacles in English.

use std::fmt;

use super::serverless::{Feature, ServerlessUse};
use super::step::{Assumes, AttributeChange, Lever, Obstacle, RunTime, Step, StepCluster};
use crate::model::{Inventory, Kind, NodeRole, Resource, RuleId, Value, rule};
use crate::source::Span;
use crate::text;
use crate::words::number;

impl Step {
    /// Gives the step its id and its description.
    pub(super) fn name(&mut self, inventory: &Inventory) {
        let resource = &inventory[self.resource];
        let (project, address) =
            (Some(resource.project.as_str()).filter(|project| *project != "."), resource.address());
        let part = self.part.as_ref().map(StepCluster::key);
        let parts = [project, resource.target.as_deref(), Some(&address), part, Some(self.lever.name())];
        self.id = Vec::from_iter(parts.into_iter().flatten()).join("/");
        self.description = self.describe(resource, inventory);
    }

    fn describe(&self, resource: &Resource, inventory: &Inventory) -> String {
        let owner = resource.describe();
        let cluster = match &self.part {
            Some(StepCluster::Cluster(key)) if resource.kind == Kind::Job => format!("cluster {key} of {owner}"),
            Some(StepCluster::Task(key)) => format!("task {key} of {owner}"),
            Some(StepCluster::TaskAndOthers(key)) => {
                format!("task {key} of {owner}, and the tasks that share its settings,")
            }
            _ => owner.clone(),
        };
        let value = |attribute: &str| self.changes.iter().find(|change| change.attribute == attribute);
        let first = self.changes.first().map(|change| plain(&change.to)).unwrap_or_default();
        match self.lever {
            Lever::PauseInDevelopment => format!("Pause {owner} in development"),
            Lever::JobCluster => match &self.part {
                Some(left) => format!("Move {owner} from all-purpose cluster {} to a job cluster", left.key()),
                None => {
                    let jobs: Vec<String> = self.edited().map(|job| inventory[job].key.clone()).collect();
                    let names = text::join(&text::first_few(jobs.iter().cloned(), 4), "and");
                    format!(
                        "Move {} ({names}) from all-purpose {owner} to job clusters",
                        text::count(jobs.len(), "job")
                    )
                }
            },
            Lever::SharedJobCluster => format!("Let the tasks of {owner} share a job cluster"),
            Lever::AutoTermination => format!("Terminate {owner} after {first} idle minutes"),
            Lever::WarehouseAutoStop => format!("Stop {owner} after {first} idle minutes"),
            Lever::IdlePool => format!("Keep no idle machines in {owner}"),
            Lever::SpotWorkers => {
                format!("Run the workers of {cluster} on spot machines, with a fallback to on demand")
            }
            Lever::NodeType => match (value("node_type_id"), value("driver_node_type_id")) {
                (Some(workers), Some(driver)) if workers.to != driver.to => {
                    format!("Run {cluster} on {}, with its driver on {}", plain(&workers.to), plain(&driver.to))
                }
                (None, Some(_)) => format!("Run the driver of {cluster} on {first}"),
                _ if resource.kind == Kind::Pool => format!("Change the node type of {owner} to {first}"),
                _ => format!("Run {cluster} on {first}"),
            },
            Lever::ServerlessStandardMode => format!("Run {owner} in the standard serverless mode"),
            Lever::ScaleToZero => format!("Let {owner} scale to zero when it is idle"),
            Lever::RightSize => format!("Shrink {cluster} to what it was measured to use"),
        }
    }
}

fn plain(value: &Value) -> String {
    match value {
        Value::Text(text) => text.to_string(),
        Value::Number(number) => number.decimal().normalize().to_string(),
        Value::Bool(flag) => flag.to_string(),
        Value::Null => "not set".into(),
        Value::List(_) | Value::Map(_) | Value::Unknown(_) | Value::Ref(_) => "…".into(),
    }
}

/// As in "node_type_id: i3.xlarge → r5d.xlarge".
impl fmt::Display for AttributeChange {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {} → {}", self.attribute, plain(&self.from), plain(&self.to))
    }
}

/// Each completes "It assumes that ...".
impl fmt::Display for Assumes {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Model(premise) => premise.fmt(f),
            Self::ClusterStops(key) => write!(f, "cluster {key} stops, since no scheduled job uses it any more"),
            Self::AutoscalesAsTheJobDoes(was) => {
                write!(f, "the job cluster autoscales by the job's utilization, where the old cluster's was {was}")
            }
            Self::OnlyJobsUseWarehouse => f.write_str("nothing else keeps the warehouse up"),
            Self::RestartIsAcceptable => f.write_str("its users can wait for it to start again"),
            Self::ColdStartIsAcceptable => f.write_str("its clusters can wait a few minutes for machines"),
            Self::SlowStartIsAcceptable => f.write_str("a run can wait 4 to 6 minutes to start"),
            Self::ScheduleIsNotNeeded => f.write_str("developers start their own copies by hand"),
            Self::NoSlowerOnOtherNodes => f.write_str("the work is no slower on the new node type"),
            Self::LibrariesRunOnArm => f.write_str("the libraries that it installs run on Arm"),
            Self::FitsOnSmallerDisks => f.write_str("its shuffles and its disk cache fit on smaller local disks"),
            Self::PoolCanBeReplaced => f.write_str("the pool can be replaced, since nothing else uses it or its id"),
            Self::WorkersMayBeLost => f.write_str("the work can survive the loss of a worker"),
            Self::SpotPricesLast => f.write_str("spot prices stay near those listed"),
            Self::DoubtfulPrice(said) => write!(f, "the price is right, although {said}"),
            Self::UseStaysAsMeasured { role, runs, cpu, memory } => {
                let nodes = if *role == NodeRole::Driver { "driver stays" } else { "workers stay" };
                let (cpu, memory) = (number(*cpu), number(*memory));
                write!(f, "the {nodes} within {cpu}% CPU and {memory}% memory, as in {runs} measured runs")
            }
            Self::NoSlowerWhenSmaller => f.write_str("run time does not grow on the smaller cluster"),
        }
    }
}

impl RunTime {
    pub fn name(self) -> &'static str {
        match self {
            Self::Default => "default",
            Self::Set => "set",
            Self::Measured => "measured",
        }
    }
}

impl fmt::Display for RunTime {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Default => "run time is the default, and was not measured",
            Self::Set => "run time is as you set it",
            Self::Measured => "run time was measured",
        })
    }
}

impl Obstacle {
    pub fn rule(&self) -> RuleId {
        match self {
            Self::Finding(finding) => finding.rule,
            Self::UnreadPolicy(_) => rule::UNKNOWN_POLICY,
            Self::Exception(rule, _) => *rule,
        }
    }

    /// Where the policy's rule, the exception or the finding is written.
    pub fn span(&self) -> Span {
        match self {
            Self::Finding(finding) if finding.rule == rule::POLICY_VIOLATION => {
                finding.related.last().map_or(finding.span, |rule| rule.span)
            }
            Self::Finding(finding) | Self::UnreadPolicy(finding) => finding.span,
            Self::Exception(_, span) => *span,
        }
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Finding(finding) => f.write_str(&finding.message),
            Self::UnreadPolicy(finding) => {
                f.write_str(&finding.message)?;
                finding.help.iter().try_for_each(|help| write!(f, "; {help}"))
            }
            Self::Exception(rule, _) => write!(f, "{rule} is ignored here, so the setting is taken to be deliberate"),
        }
    }
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::InitScripts => "init scripts",
            Self::Container => "a container",
            Self::Gpus => "GPU nodes",
            Self::MlRuntime => "an ML runtime",
            Self::InstanceProfile => "an instance profile",
            Self::EnvironmentVariables => "environment variables",
            Self::SparkSubmit => "a spark-submit task",
            Self::JvmOrRLibraries => "JAR, Maven or CRAN libraries",
            Self::ContinuousJob => "continuous running",
            Self::ManagedIngestion => "managed ingestion",
        })
    }
}

impl ServerlessUse {
    /// Where the figure comes from, and its two ends.
    pub fn parts(self) -> (&'static str, [rust_decimal::Decimal; 2]) {
        match self {
            Self::Billed(dbus) => ("billed", [dbus; 2]),
            Self::Set(dbus) => ("set", [dbus; 2]),
            Self::Typical(low, high) => ("typical", [low, high]),
        }
    }
}

/// As in "5-35, typical".
impl fmt::Display for ServerlessUse {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (source, ends) = self.parts();
        write!(f, "{}, {source}", text::distinct(ends.map(number)).join("-"))
    }
}
