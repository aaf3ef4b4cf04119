//! Estimates with as much detail as a report shows.

use std::ops::Deref;

use rayon::prelude::*;

use crate::analysis::Analysis;
use crate::cost::estimate::{Change, Estimate, Grounds, Reconciliation, Report};
use crate::cost::model::{CostModel, Scenario};
use crate::model::Resource;

/// How much of an estimate is worked out besides its figures.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// Its own cost, what that assumes and what it leaves out. The grounds, typical ranges and disks that a total
    /// sums are left empty.
    OwnCost,
    /// The lines of its bill, and the timeline of a run.
    Workings,
    /// These alternatives, and no workings.
    Alternatives(&'static [Change]),
    /// The alternatives of whole workflows, and none for a single resource.
    Workflows,
    /// Workings, every alternative, and the break-evens.
    Full,
    /// All of that, and the job on each kind of compute at every pace.
    SideBySide,
}

impl Detail {
    pub const FIGURES: Self = Self::Alternatives(&[]);
    pub const OVERVIEW: Self = Self::Alternatives(&Change::ALL);
}

impl<A: Deref<Target = Analysis> + Sync> CostModel<A> {
    /// One resource's estimate. `None` for a policy.
    pub fn estimate(&self, resource: &Resource, detail: Detail) -> Option<Estimate> {
        self.passing_scenario(resource.id).detailed_estimate(resource, detail)
    }

    /// Every selected resource, the totals and, where alternatives are wanted, those of the workflows.
    pub fn report(&self, detail: Detail) -> Report {
        let Analysis { inventory, graph, .. } = self.analysis();
        let selected = inventory.resources().par_iter().filter(|resource| self.analysis().is_priced(resource));
        let estimates: Vec<Estimate> = selected.filter_map(|resource| self.estimate(resource, detail)).collect();
        let is_wanted = |first: &&Resource| {
            ![Detail::Workings, Detail::FIGURES].contains(&detail)
                && (graph.jobs_of_workflow(first.id).any(|job| inventory[job].selected)
                    || (first.selected && first.facts.task_scheduler.is_some()))
        };
        let first_jobs = inventory.resources().par_iter().filter(is_wanted);
        let workflows = first_jobs.filter_map(|first| self.scenario(first.id).workflow_estimate(first)).collect();
        let reconciliation = Reconciliation::new(self.inputs(), &estimates);
        Report { reconciliation, ..Report::new(estimates, workflows) }
    }
}

impl Scenario<'_> {
    pub fn detailed_estimate(&self, resource: &Resource, detail: Detail) -> Option<Estimate> {
        let parts = self.parts(resource.id.into());
        let mut estimate = self.estimate(resource, &parts)?;
        if detail != Detail::OwnCost {
            estimate.grounds = Grounds::of(&estimate, &parts);
            self.add_typical_and_disks(&mut estimate, resource, &parts);
        }
        match detail {
            Detail::OwnCost | Detail::Workflows => {}
            Detail::Workings => self.add_workings(&mut estimate, &parts),
            Detail::Alternatives(changes) => self.add_alternatives(&mut estimate, resource, changes),
            Detail::Full | Detail::SideBySide => {
                self.add_workings(&mut estimate, &parts);
                self.add_alternatives(&mut estimate, resource, &Change::ALL);
                estimate.break_even = self.break_even(&estimate, &parts);
            }
        }
        if detail == Detail::SideBySide {
            estimate.comparison = self.comparison(&estimate, resource);
        }
        Some(estimate)
    }
}
