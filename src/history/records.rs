//! What a workspace recorded of each resource, summed up from any number of exports.

use std::collections::BTreeMap;

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use super::durations::{Durations, Times};
use super::failures::Failures;
use super::period::Period;
use super::saved;
use super::usage::{Charge, Charges};
use super::utilization::TaskClusterUse;
use crate::model::Kind;

#[derive(Debug, Clone, Default)]
pub struct History {
    pub(super) subjects: Vec<Subject>,
    /// What was billed to no resource, by product.
    pub(super) products: BTreeMap<String, Charges>,
    /// The days that the billed usage covers. `None` without any.
    pub(super) billed_days: Option<i64>,
    pub warnings: Vec<String>,
}

/// One job, pipeline, cluster, warehouse or service of the workspace.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Subject {
    #[serde(deserialize_with = "saved::kind")]
    pub kind: Kind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// A job may be renamed, and a run may be given a name of its own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub names: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) runs: Option<RunCount>,
    /// Of whole runs.
    #[serde(default, skip_serializing_if = "Durations::is_empty")]
    pub(super) durations: Durations,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) tasks: BTreeMap<String, Durations>,
    #[serde(default, skip_serializing_if = "Failures::is_empty")]
    pub(super) failures: Failures,
    #[serde(default, skip_serializing_if = "Charges::is_empty")]
    pub(super) charges: Charges,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) billed_runs: Option<u64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) clusters: Vec<TaskClusterUse>,
}

/// The runs that started, and the time that their exports cover.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct RunCount {
    pub count: u64,
    pub periods: Vec<Period>,
}

/// What was recorded of one resource, which may have been several subjects if it was created again with a new id.
#[derive(Debug, Clone, Default)]
pub struct Record {
    pub tasks: BTreeMap<String, Times>,
    /// Of whole runs.
    pub run: Option<Times>,
    pub runs: Decimal,
    pub runs_per_day: Option<Decimal>,
    pub failures: Failures,
    pub billing: Option<Billing>,
    pub clusters: Vec<TaskClusterUse>,
}

#[derive(Debug, Clone)]
pub struct Billing {
    pub days: i64,
    pub charges: Vec<Charge>,
    pub runs: Option<Decimal>,
}

impl History {
    pub fn subjects(&self) -> &[Subject] {
        &self.subjects
    }

    /// What was billed to no resource, such as serverless notebooks, by product.
    pub fn products(&self) -> impl Iterator<Item = (&str, &[Charge])> {
        self.products.iter().map(|(product, charges)| (product.as_str(), charges.all()))
    }

    /// All that was billed.
    pub fn charges(&self) -> impl Iterator<Item = &Charge> {
        self.subjects.iter().flat_map(Subject::charges).chain(self.products.values().flat_map(Charges::all))
    }

    /// The days that the billed usage covers. `None` without any.
    pub fn billed_days(&self) -> Option<i64> {
        self.billed_days
    }

    /// The combined figures of these positions in [`Self::subjects`].
    pub fn record(&self, subjects: &[usize]) -> Record {
        let all = || subjects.iter().map(|position| &self.subjects[*position]);
        let sum = |counts: &mut dyn Iterator<Item = u64>| counts.map(Decimal::from).reduce(|sum, count| sum + count);
        let billed_runs = sum(&mut all().filter_map(|subject| subject.billed_runs));
        let counts = || all().filter_map(|subject| subject.runs.as_ref());
        let (runs, days) = match sum(&mut counts().map(|runs| runs.count)) {
            Some(runs) => (runs, Period::days_of_all(counts().flat_map(|runs| &runs.periods).copied().collect())),
            None => (billed_runs.unwrap_or_default(), billed_runs.and(self.billed_days)),
        };
        let mut tasks = BTreeMap::<&String, Vec<&Durations>>::new();
        for (key, durations) in all().flat_map(|subject| &subject.tasks) {
            tasks.entry(key).or_default().push(durations);
        }
        let charges: Vec<Charge> = all().flat_map(Subject::charges).cloned().collect();
        let billed_days = self.billed_days.filter(|_| !charges.is_empty());
        Record {
            tasks: tasks.into_iter().filter_map(|(key, all)| Some((key.clone(), Times::of(&all)?))).collect(),
            run: Times::of(&all().map(|subject| &subject.durations).collect::<Vec<_>>()),
            runs,
            // One day says nothing of the others.
            runs_per_day: days.filter(|days| *days > 1).map(|days| runs / Decimal::from(days)),
            failures: all().fold(Failures::default(), |sum, subject| sum + subject.failures),
            billing: billed_days.map(|days| Billing { days, charges, runs: billed_runs }),
            clusters: all().flat_map(|subject| &subject.clusters).cloned().collect(),
        }
    }

    /// Adds what the saved history `name` has and this one lacks. Both are of one workspace, so nothing is summed.
    pub(super) fn fill_from(&mut self, name: &str, mut other: Self) {
        match (self.billed_days, other.billed_days) {
            (None, _) => (self.billed_days, self.products) = (other.billed_days, other.products),
            // All charges are divided by one number of days.
            (Some(days), Some(other_days)) if days != other_days => {
                self.warnings.push(format!(
                    "the billed usage in {name} is left out: it covers {other_days} days, and the other exports cover {days}"
                ));
                for subject in &mut other.subjects {
                    (subject.charges, subject.billed_runs) = (Charges::default(), None);
                }
            }
            (Some(_), _) => {}
        }
        let key = |subject: &Subject| (subject.kind, subject.id.clone().or_else(|| subject.names.first().cloned()));
        let positions: BTreeMap<_, usize> = self.subjects.iter().map(key).zip(0..).collect();
        for subject in other.subjects {
            match positions.get(&key(&subject)) {
                Some(position) => self.subjects[*position].fill_from(subject),
                None => self.subjects.push(subject),
            }
        }
    }
}

impl Subject {
    pub(super) fn new(kind: Kind, id: Option<&str>) -> Self {
        let (names, durations, tasks, failures, charges, clusters) = Default::default();
        let id = id.map(String::from);
        Self { kind, id, names, runs: None, durations, tasks, failures, charges, billed_runs: None, clusters }
    }

    pub fn charges(&self) -> &[Charge] {
        self.charges.all()
    }

    /// Whether it ran or was billed. Otherwise the exports only name it, or only measure its nodes.
    pub fn is_active(&self) -> bool {
        self.runs.is_some() || !self.tasks.is_empty() || !self.charges.is_empty()
    }

    /// Whether a node timeline has its nodes.
    pub fn is_measured(&self) -> bool {
        !self.clusters.is_empty()
    }

    fn fill_from(&mut self, other: Self) {
        self.names = crate::text::distinct(std::mem::take(&mut self.names).into_iter().chain(other.names));
        if self.runs.is_none() && self.tasks.is_empty() {
            (self.runs, self.durations, self.tasks, self.failures) =
                (other.runs, other.durations, other.tasks, other.failures);
        }
        if self.charges.is_empty() {
            (self.charges, self.billed_runs) = (other.charges, other.billed_runs);
        }
        if self.clusters.is_empty() {
            self.clusters = other.clusters;
        }
    }
}

impl Billing {
    /// The DBUs that an estimate is compared with. GPUs are priced by the hour, and their DBUs are not published.
    pub fn dbus(&self) -> Decimal {
        self.charges.iter().filter(|charge| !charge.is_for_gpus()).map(|charge| charge.dbus).sum()
    }

    pub fn serverless_dbus(&self) -> Decimal {
        self.charges.iter().filter(|charge| charge.is_serverless()).map(|charge| charge.dbus).sum()
    }
}
