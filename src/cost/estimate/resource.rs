//! One resource's figures, with all that they rest on and leave out.

use rust_decimal::Decimal;

use super::actuals::Billed;
use super::failed_runs::FailedRuns;
use super::gantt::Timeline;
use super::grounds::Grounds;
use super::options::{Alternative, BreakEven, Change, Comparison};
use super::typical::Typical;
use crate::cost::compute::{ComputeKind, PoolId, PricedCompute};
use crate::cost::inputs::{Assumed, Assumption, Notes, Reason, Unpriced, ignored_values, per_month};
use crate::cost::model::{BillPart, Figures, Scenario};
use crate::cost::money::{Component, Cost, HOUR, Uptime};
use crate::cost::simulate::{MONTHS, Runs};
use crate::model::{Kind, Resource, ResourceId};
use crate::source::Span;
use crate::text::distinct;

/// What one resource costs, with what that assumes and what it leaves out.
#[derive(Debug, Clone)]
pub struct Estimate {
    pub id: ResourceId,
    pub kind: Kind,
    pub key: String,
    pub project: String,
    pub target: Option<String>,
    pub span: Span,
    /// What it runs on, each sort once.
    pub compute: Vec<ComputeKind>,
    pub pace: Pace,
    pub fires_per_month: Option<Decimal>,
    /// Its costs. If some part is unpriced they cover the rest, and if nothing is priced they are `None`.
    pub figures: Figures,
    /// Clusters, warehouses, pools and services have this in place of `per_run`.
    pub per_hour: Option<Cost>,
    /// How long a cluster, warehouse or service is up.
    pub hours_per_month: Option<Decimal>,
    /// What it adds to its total: `per_month`, less what is in jobs' estimates.
    pub in_total: Option<Cost>,
    /// What `in_total` rests on.
    pub grounds: Grounds,
    /// A range for the parts that are unpriced. It is in no other figure.
    pub typical: Option<Typical>,
    /// The default disks of the VMs in `in_total`. They are in no other figure.
    pub disks_per_month: Option<Decimal>,
    /// Why there is no `per_month`, where the rest has a price.
    pub no_month: Option<Unpriced>,
    /// The lines of the expected bill for one `basis`.
    pub components: Vec<Component>,
    pub basis: Basis,
    /// The job's share of each all-purpose cluster and warehouse, by its name.
    pub shares: Vec<(String, Decimal)>,
    pub timeline: Option<Timeline>,
    pub alternatives: Vec<Alternative>,
    pub break_even: BreakEven,
    /// Filled in only for a resource that is looked at by itself.
    pub comparison: Comparison,
    /// Its billed DBUs, if the history has billed usage.
    pub billed: Option<Billed>,
    /// Its failed runs, if the history has any.
    pub failed_runs: Option<FailedRuns>,
    pub assumptions: Vec<Assumption>,
    pub unpriced: Vec<Unpriced>,
}

/// How a job or a pipeline runs over a month.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    /// See `runs_per_month`.
    Runs,
    Paused,
    Continuous,
    /// Its runs cannot be counted, or it is not something that runs.
    Unknown,
}

/// The period that the lines of a bill are for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Basis {
    Run,
    Hour,
    Month,
}

impl Estimate {
    /// `kind.key`.
    pub fn address(&self) -> String {
        format!("{}.{}", self.kind, self.key)
    }

    pub fn is_complete(&self) -> bool {
        self.unpriced.is_empty()
    }

    /// Whether it has a monthly figure that leaves nothing out. What never runs costs nothing, priced or not.
    pub fn has_whole_month(&self) -> bool {
        self.in_total.is_some() && self.doubt_about_month().is_none()
    }

    /// Why the month's figure is missing or leaves something out. What never runs costs nothing, priced or not.
    pub fn doubt_about_month(&self) -> Option<&Unpriced> {
        self.unpriced.first().or(self.no_month.as_ref()).filter(|_| !self.never_runs())
    }

    pub fn never_runs(&self) -> bool {
        self.figures.runs_per_month.is_some_and(|runs| runs.is_zero())
    }

    pub fn alternative(&self, change: Change) -> Option<&Alternative> {
        self.alternatives.iter().find(|alternative| alternative.change == change)
    }

    /// The alternative that lowers the totals most, if any lowers them by a cent. Terminating a cluster sooner is left
    /// to that cluster's estimate, so that it is not counted once for each of its jobs.
    pub fn best_saving(&self) -> Option<(&Alternative, Decimal)> {
        let own = self
            .alternatives
            .iter()
            .filter(|other| (other.change == Change::AutoTermination) == (self.kind == Kind::Cluster));
        let savings = own.filter_map(|other| Some((other, -other.change_per_month?)));
        savings.filter(|(_, saving)| *saving >= Decimal::new(1, 2)).min_by_key(|(_, saving)| -*saving)
    }

    pub(super) fn empty(resource: &Resource, mut notes: Notes) -> Self {
        notes.unpriced.extend(ignored_values(resource));
        if resource.facts.uncounted {
            notes.unpriced.push(Unpriced::because(Reason::UnknownCount).about("other instances"));
        }
        Self {
            id: resource.id,
            kind: resource.kind,
            key: resource.key.clone(),
            project: resource.project.clone(),
            target: resource.target.clone(),
            span: resource.span,
            compute: Vec::new(),
            pace: Pace::Unknown,
            fires_per_month: None,
            figures: Figures::default(),
            per_hour: None,
            hours_per_month: None,
            in_total: None,
            grounds: Grounds::default(),
            typical: None,
            disks_per_month: None,
            no_month: None,
            components: Vec::new(),
            basis: Basis::Month,
            shares: Vec::new(),
            timeline: None,
            alternatives: Vec::new(),
            break_even: BreakEven::default(),
            comparison: Comparison::default(),
            billed: None,
            failed_runs: None,
            assumptions: distinct(notes.assumptions),
            unpriced: distinct(notes.unpriced),
        }
    }
}

fn uncounted_user(what: &str) -> Unpriced {
    Unpriced::because(Reason::UncountedUser).about(what)
}

impl Scenario<'_> {
    /// A resource's figures and assumptions, from the `parts` of its bill. `None` for a policy.
    pub fn estimate(&self, resource: &Resource, parts: &[BillPart]) -> Option<Estimate> {
        let estimate = match resource.kind {
            Kind::Job | Kind::Pipeline => Some(self.runs_estimate(resource, parts)),
            Kind::Cluster | Kind::Warehouse => Some(self.shared_estimate(resource)),
            Kind::Pool => Some(self.pool_estimate(resource)),
            Kind::Service(_) => Some(self.service_estimate(resource)),
            Kind::Policy => None,
        };
        let Some(billing) = self.inputs().pricing_bill(resource) else { return estimate };
        // It is modelled as up all month at the bill's mean rate, which says nothing of when it really is.
        let runs_per_month =
            billing.runs.map(|runs| per_month(runs / Decimal::from(billing.days), self.settings.year()));
        let mut estimate = estimate?;
        estimate.assumptions.retain(|assumption| assumption.name != Assumed::HoursPerMonth);
        (estimate.per_hour, estimate.hours_per_month, estimate.billed) = (None, None, None);
        estimate.pace = if runs_per_month.is_some() { Pace::Runs } else { Pace::Unknown };
        estimate.figures.runs_per_month = runs_per_month;
        Some(estimate)
    }

    fn runs_estimate(&self, resource: &Resource, parts: &[BillPart]) -> Estimate {
        let (id, usage) = (resource.id, self.usage(resource.id));
        let (figures, mut notes) = (self.sum_parts(id.into(), parts), Notes::default());
        for part in parts {
            notes.extend(&part.compute.notes);
        }
        notes.extend(&usage.plan.notes);
        for shared_id in parts.iter().filter_map(|part| part.shared_id) {
            notes.unpriced.extend(ignored_values(self.inputs().resource(shared_id)));
        }
        if let Some(runs) = usage.assumed {
            notes.assume(Assumed::RunsPerMonth, runs);
        }
        if usage.run.is_stuck {
            notes.unpriced.push(Unpriced::because(Reason::CircleOfTasks).about("some tasks"));
        }
        if matches!(usage.runs, Runs::Counted { .. })
            && usage.assumed.is_none()
            && self.has_uncounted_users(resource.id)
        {
            notes.unpriced.push(uncounted_user("other runs"));
        }
        if usage.runs == Runs::Continuous {
            notes.assumptions.retain(|assumption| !matches!(assumption.name, Assumed::Duration | Assumed::Startup));
        }
        let (pace, fires, no_month) = match &usage.runs {
            Runs::Unknown(why) => (Pace::Unknown, None, Some(why.clone())),
            Runs::Continuous => (Pace::Continuous, None, None),
            Runs::Counted { fires, runs } => {
                let is_paused = runs.is_zero() && usage.plan.trigger.starts.is_paused();
                (if is_paused { Pace::Paused } else { Pace::Runs }, Some(fires / MONTHS), None)
            }
        };

        let mut compute: Vec<ComputeKind> = parts.iter().map(|part| part.compute.kind).collect();
        compute.sort_unstable();
        compute.dedup();
        Estimate {
            compute,
            pace,
            fires_per_month: fires,
            figures,
            in_total: figures.per_month,
            no_month,
            basis: if pace == Pace::Continuous { Basis::Month } else { Basis::Run },
            shares: parts.iter().filter_map(|part| Some((part.compute.what.clone(), part.share?))).collect(),
            billed: self.billed_to_runs(resource, parts),
            failed_runs: FailedRuns::of(self.inputs(), resource, &figures),
            ..Estimate::empty(resource, notes)
        }
    }

    /// Adds the lines of a job's bill, and the timeline of its run.
    pub fn add_workings(&self, estimate: &mut Estimate, parts: &[BillPart]) {
        let Some(usage) = self.find_usage(estimate.id.into()) else { return };
        let components = parts.iter().filter_map(|part| {
            Some(part.compute.rates.as_ref()?.components(&part.compute.name, part.per_run.or(part.per_month)?.expected))
        });
        estimate.timeline =
            (estimate.pace != Pace::Continuous).then(|| Timeline::new(usage, &self.computes(&usage.plan)));
        estimate.components = components.flatten().collect();
    }

    fn shared_estimate(&self, resource: &Resource) -> Estimate {
        let (shared, bill) = (self.shared(resource.id), self.shared_bill(resource.id));
        let mut notes = shared.compute.notes.clone();
        if let Some(hours) = shared.floor.filter(|_| shared.compute.rates.is_some()) {
            notes.assume(Assumed::HoursPerMonth, hours);
        }
        let estimate = Estimate {
            compute: vec![shared.compute.kind],
            billed: self.billed(resource, None, bill.per_month),
            ..Estimate::empty(resource, notes)
        };
        let Some(rates) = &shared.compute.rates else { return estimate };
        let hour = Uptime::busy(HOUR);
        let (basis, uptime) = if bill.per_month.is_some() { (Basis::Month, bill.billed) } else { (Basis::Hour, hour) };
        let why = || Unpriced::because(Reason::NoScheduledUser).about("hours").set(Assumed::HoursPerMonth);
        Estimate {
            figures: Figures { per_month: bill.per_month, ..Figures::default() },
            per_hour: Some(rates.per_hour()),
            hours_per_month: bill.per_month.map(|_| bill.billed.total() / HOUR),
            in_total: bill.per_month.map(|_| bill.unshared),
            no_month: bill.per_month.is_none().then(why),
            components: rates.components(&shared.compute.name, uptime),
            basis,
            ..estimate
        }
    }

    fn pool_estimate(&self, resource: &Resource) -> Estimate {
        let id = PoolId::Written(resource.id);
        let pool = self.pool(id);
        let PricedCompute { rates, notes, name, .. } = &pool.compute;
        let mut notes = notes.clone();
        if pool.timeout > 0 && self.has_uncounted_users(resource.id) {
            notes.unpriced.push(uncounted_user("VMs handed back"));
        }
        let estimate = Estimate { compute: vec![ComputeKind::Pool], ..Estimate::empty(resource, notes) };
        let Some(rates) = rates else { return estimate };
        let clusters = self.written.results.shared.keys().filter(|shared| self.shared(**shared).compute.draws_on(id));
        let by_clusters = clusters.flat_map(|cluster| self.shared_bill(*cluster).handed_back.clone());
        let (kept, by_jobs) = self.pool_idle(id);
        let handed_back =
            by_jobs + by_clusters.filter(|(pool, _)| *pool == id).map(|(_, seconds)| seconds).sum::<Decimal>();
        let per_month = pool.idle_cost(kept + handed_back);
        let lines = [("kept idle", kept), ("handed back", handed_back)]
            .map(|(part, seconds)| rates.components(&format!("{name}, {part}"), Uptime::idle(seconds)));
        Estimate {
            figures: Figures { per_month, ..Figures::default() },
            per_hour: pool.idle_cost(HOUR * pool.min_idle),
            in_total: per_month,
            components: lines.concat(),
            ..estimate
        }
    }
}
