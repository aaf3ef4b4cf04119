//! All estimates of a project, and their totals.

use indexmap::IndexMap;
use rust_decimal::Decimal;

use super::grounds::Grounds;
use super::options::WorkflowEstimate;
use super::reconciliation::Reconciliation;
use super::resource::Estimate;
use crate::cost::money::{Cost, round};

/// The estimates of a project, and their totals.
#[derive(Debug, Clone, Default)]
pub struct Report {
    /// The estimates of the selected resources, in the inventory's order.
    pub estimates: Vec<Estimate>,
    pub totals: Vec<Total>,
    pub workflows: Vec<WorkflowEstimate>,
    /// The comparison with billed usage, if the history has any.
    pub reconciliation: Option<Reconciliation>,
}

/// The monthly cost of one project and target. Its clusters and warehouses add only what is not in a job's share.
#[derive(Debug, Clone)]
pub struct Total {
    pub project: String,
    pub target: Option<String>,
    /// `None` if nothing in it has a monthly figure.
    pub per_month: Option<Cost>,
    /// What `per_month` rests on.
    pub grounds: Grounds,
    /// False if `per_month` leaves something out.
    pub complete: bool,
    /// How many parts are unpriced, and resources have no monthly figure.
    pub gaps: usize,
    /// A range for unpriced parts, which is not in `per_month`.
    pub typical_per_month: Option<Cost>,
    /// What a month would typically gain if every serverless run with no duration took a minute.
    pub typical_per_minute: Option<Cost>,
    /// Default disks, which are not in `per_month`. `None` where no VM is priced.
    pub disks_per_month: Option<Decimal>,
}

impl Report {
    /// What some of a total's resources add to it.
    pub fn part_of(&self, total: &Total, is_counted: impl Fn(&Estimate) -> bool) -> Option<Cost> {
        let counted = self.estimates.iter().filter(|estimate| total.holds(estimate) && is_counted(estimate));
        Cost::sum_if_any(counted.filter_map(|estimate| estimate.in_total))
    }

    /// The sum of all totals.
    pub fn per_month(&self) -> Option<Cost> {
        Cost::sum_if_any(self.totals.iter().filter_map(|total| total.per_month))
    }

    pub fn is_complete(&self) -> bool {
        self.totals.iter().all(|total| total.complete)
    }

    pub fn new(estimates: Vec<Estimate>, workflows: Vec<WorkflowEstimate>) -> Self {
        let mut groups = IndexMap::<_, Vec<&Estimate>>::new();
        for estimate in &estimates {
            groups.entry((&estimate.project, &estimate.target)).or_default().push(estimate);
        }
        let totals =
            groups.into_iter().map(|((project, target), members)| Total::of(project, target, &members)).collect();
        Self { estimates, totals, workflows, reconciliation: None }
    }
}

impl Total {
    pub fn holds(&self, estimate: &Estimate) -> bool {
        estimate.project == self.project && estimate.target == self.target
    }

    /// Whether the real cost cannot be below `per_month`: no default is behind it, and no case is lower.
    /// A floor of zero says nothing, and does not count.
    pub fn is_floor(&self) -> bool {
        let is_lowest = |cost: Cost| !round(cost.total, 2).is_zero() && round(cost.low, 2) == round(cost.total, 2);
        self.grounds.assumed().is_zero() && self.per_month.is_some_and(is_lowest)
    }

    pub fn of(project: &str, target: &Option<String>, estimates: &[&Estimate]) -> Self {
        let running = estimates.iter().filter(|estimate| !estimate.never_runs());
        let gaps = running.map(|estimate| estimate.unpriced.len() + usize::from(estimate.in_total.is_none())).sum();
        let typicals = || estimates.iter().filter_map(|estimate| estimate.typical.as_ref());
        Self {
            project: project.into(),
            target: target.clone(),
            per_month: Cost::sum_if_any(estimates.iter().filter_map(|estimate| estimate.in_total)).map(Cost::ordered),
            grounds: estimates.iter().fold(Grounds::default(), |sum, estimate| sum + estimate.grounds),
            complete: gaps == 0,
            gaps,
            typical_per_month: Cost::sum_if_any(typicals().filter_map(|typical| typical.in_total)),
            typical_per_minute: Cost::sum_if_any(typicals().filter_map(|typical| typical.per_minute)),
            disks_per_month: estimates.iter().filter_map(|own| own.disks_per_month).reduce(Decimal::saturating_add),
        }
    }
}
