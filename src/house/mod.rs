//! House rules: a team's own requirements, written in CEL and decided over a spec that may hold unknowns.
//!
//! The `cel` crate parses them and supplies the functions of plain values. Its evaluator takes an unknown for absent
//! and has no limit on steps, so selection, logic and loops are evaluated here.

mod collections;
mod evaluate;
mod example;
mod expression;
mod functions;
#[cfg(any(test, fuzzing))]
pub mod soundness;
mod value;

use rust_decimal::Decimal;

pub use evaluate::Read;
pub use example::Example;
pub use expression::{Expression, Mistake};
pub use value::{Gap, Part};

use crate::model::{Kind, Recurrence, Resource, RuleId, Severity, Starts};
use crate::schema::{self, Shape};
use crate::source::Span;
use evaluate::Evaluator;
use value::Stop;

/// One of a team's own rules, from `[[house_rules]]` in the config.
#[derive(Debug)]
pub struct HouseRule {
    pub id: RuleId,
    pub on: On,
    pub when: Option<Expression>,
    pub require: Expression,
    pub message: String,
    pub help: Option<String>,
    pub severity: Severity,
    pub examples: Vec<Example>,
    /// Where the config gives its id.
    pub id_span: Span,
    /// Where the config gives its requirement.
    pub span: Span,
}

/// What a rule is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum On {
    /// Every cluster as it will run: all-purpose, or of a job or a pipeline.
    Cluster,
    Task,
    Resource(Kind),
}

/// A number that bricklint works out, and that no spec holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fact {
    Monthly,
    PerRun,
    Cores,
    MemoryGb,
    Gpus,
}

/// The values of the names that an expression sees.
pub struct Input<'a> {
    pub spec: Part<'a>,
    /// The job that a task or a cluster is part of.
    pub job: Option<Part<'a>>,
    pub target: &'a str,
    pub mode: &'a str,
    pub file: &'a str,
    /// Whether the job runs on a schedule, its own or an orchestrator's. `None` where that is unknown.
    pub scheduled: Option<bool>,
    /// Gives the value of a fact, or `None` if it is unknown. It is called only if the verdict may depend on it.
    pub fact: &'a dyn Fn(Fact) -> Option<Decimal>,
}

#[derive(Debug)]
pub enum Verdict<'a> {
    Pass,
    Fail {
        /// The last value that the requirement found, which is usually the one to change.
        decisive: Option<Read<'a>>,
        /// What else was read on the way.
        others: Vec<Read<'a>>,
        facts: Vec<(Fact, Decimal)>,
    },
    Unchecked(Gap<'a>),
    /// The rule could not be evaluated, for this reason.
    Broken(String),
}

impl HouseRule {
    /// Decides `!(when) || (require)`, so an unknown `when` does not matter once `require` holds.
    pub fn judge<'a>(&'a self, input: &'a Input<'a>) -> Verdict<'a> {
        let (mut condition, mut requirement) = (Evaluator::new(self.on, input), Evaluator::new(self.on, input));
        let mut is_exempt =
            || self.when.as_ref().map_or(Ok(false), |when| condition.decide(when).map(|applies| !applies));
        let mut is_met = || requirement.decide(&self.require);
        // Pricing takes far longer than anything else, so the side that needs it goes last.
        let outcome = if self.when.as_ref().is_some_and(|when| when.needs_prices) {
            value::either(true, is_met(), is_exempt)
        } else {
            value::either(true, is_exempt(), is_met)
        };
        match outcome {
            Ok(true) => Verdict::Pass,
            Ok(false) => {
                // A task or a cluster that is compared with its job is the one to change.
                let reads = &mut requirement.reads;
                let own = reads.iter().rposition(|read| input.spec.holds(read.node));
                let decisive = own.map(|at| reads.remove(at)).or_else(|| reads.pop());
                let facts = [condition.facts, requirement.facts].concat();
                Verdict::Fail { decisive, others: [requirement.reads, condition.reads].concat(), facts }
            }
            Err(Stop::Unknown(gap)) => Verdict::Unchecked(gap),
            Err(Stop::Fault(reason)) => Verdict::Broken(reason),
        }
    }

    pub fn needs_prices(&self) -> bool {
        self.when.iter().chain([&self.require]).any(|expression| expression.needs_prices)
    }
}

impl On {
    pub fn all() -> impl Iterator<Item = Self> {
        let others = Kind::ALL.into_iter().filter(|kind| *kind != Kind::Cluster).map(Self::Resource);
        [Self::Cluster, Self::Task].into_iter().chain(others)
    }

    /// What the config calls it, and the name under which an expression sees its spec.
    pub fn word(self) -> &'static str {
        match self {
            Self::Cluster => "cluster",
            Self::Task => "task",
            Self::Resource(kind) => kind.as_str(),
        }
    }

    pub fn shape(self) -> &'static Shape {
        match self {
            Self::Cluster => schema::shape(Kind::Cluster),
            Self::Task => schema::shape(Kind::Job).field_or_any("tasks").item(),
            Self::Resource(kind) => schema::shape(kind),
        }
    }

    /// Every name that an expression sees.
    pub fn names(self) -> Vec<&'static str> {
        let others: &[&str] = match self {
            Self::Cluster => &["job", "scheduled", "node"],
            Self::Task => &["job", "scheduled"],
            Self::Resource(Kind::Job) => &["scheduled"],
            Self::Resource(_) => &[],
        };
        [&[self.word(), "target", "mode", "file", "cost"], others].concat()
    }
}

/// Whether a job runs on a schedule, its own or an orchestrator's, paused or not. `None` where that is unknown.
pub fn is_scheduled(job: &Resource) -> Option<bool> {
    let own = job.triggers().map(|trigger| match trigger.starts {
        Starts::Cron { .. } | Starts::Periodic(_) | Starts::Repeatedly(_) => Some(true),
        Starts::Continuously | Starts::OnEvent => Some(false),
        Starts::Unknown => None,
    });
    let of_workflow = job.facts.orchestration.iter().map(|scheduler| match scheduler.recurrence {
        Recurrence::UnixCron { .. } | Recurrence::Every { .. } => Some(true),
        Recurrence::Manual | Recurrence::BackToBack => Some(false),
        Recurrence::Unknown(_) => None,
    });
    let answers = Vec::from_iter(own.chain(of_workflow));
    if answers.contains(&Some(true)) {
        return Some(true);
    }
    let may_have_one = answers.contains(&None) || job.facts.partial || job.spec.field("schedule").is_unknown();
    (!may_have_one).then_some(false)
}

/// The shape of a field. The clusters of jobs and pipelines have a few that an all-purpose one lacks.
fn field_of(holder: &'static Shape, name: &str) -> Option<&'static Shape> {
    const OTHER_CLUSTERS: [(Kind, &str); 2] =
        [(Kind::Job, "job_clusters.0.new_cluster"), (Kind::Pipeline, "clusters.0")];
    let others = OTHER_CLUSTERS.into_iter().filter(|_| std::ptr::eq(holder, On::Cluster.shape()));
    let mut others = others.map(|(kind, path)| path.split('.').fold(schema::shape(kind), Shape::field_or_any));
    holder.field(name).or_else(|| others.find_map(|other| other.field(name)))
}

impl Fact {
    pub const ALL: [Self; 5] = [Self::Monthly, Self::PerRun, Self::Cores, Self::MemoryGb, Self::Gpus];

    /// The two words of its name, as in `cost.monthly`.
    pub fn name(self) -> (&'static str, &'static str) {
        match self {
            Self::Monthly => ("cost", "monthly"),
            Self::PerRun => ("cost", "per_run"),
            Self::Cores => ("node", "cores"),
            Self::MemoryGb => ("node", "memory_gb"),
            Self::Gpus => ("node", "gpus"),
        }
    }

    pub fn named(group: &str, field: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|fact| fact.name() == (group, field))
    }

    pub fn is_money(self) -> bool {
        matches!(self, Self::Monthly | Self::PerRun)
    }

    /// Its value for a node type, from the catalogue.
    pub fn of_node_type(self, name: &str) -> Option<Decimal> {
        let listed = crate::pricing::NodeType::find(name)?;
        match self {
            Self::Cores => listed.cores,
            Self::MemoryGb => listed.memory_gb,
            Self::Gpus => listed.gpus,
            Self::Monthly | Self::PerRun => None,
        }
    }
}

impl std::fmt::Display for Fact {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}.{}", self.name().0, self.name().1)
    }
}
