//! Run times that follow a changed cluster. They do so only where the user says by how much.

use std::sync::Arc;

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;

use super::measured_durations::MeasuredDurations;
use super::planner::Planner;
use super::steps::Plan;
use crate::config::quantity::Seconds;
use crate::config::usage::Scaling;
use crate::cost::compute::{PricedCluster, PricedCompute, SharedCompute};
use crate::cost::inputs::{Assumed, Inputs, Notes, Scope, Settings, Source, Sourced};
use crate::model::Resource;
use crate::pricing::NodeType;

impl Plan {
    /// Scales the durations, which were given for the clusters as written, to the clusters after `--set`.
    pub fn at_speed(mut self, inputs: Inputs, resource: &Resource) -> Self {
        if inputs.settings.sets.is_empty() {
            return self;
        }
        let scope = inputs.settings.scope(resource);
        let is_asked_for = |key: &str| {
            let task = scope.task(Some(key));
            scaling(&task).is_some() || task.get(|table| table.photon_speedup).is_some()
        };
        if !self.steps.iter().any(|step| is_asked_for(&step.key)) {
            return self;
        }
        let unset = Inputs { settings: &Settings { sets: Vec::new(), ..inputs.settings.clone() }, ..inputs };
        let shared_under = |inputs| move |id| SharedCompute::read(inputs, Inputs::resource(&inputs, id)).compute;
        let (planner, _) = Planner::plan(unset, resource, MeasuredDurations::default());
        let written: Vec<_> = planner.compute_refs.iter().map(|own| own.compute(shared_under(unset))).collect();
        let changed = self.computes(shared_under(inputs));
        let notes = Arc::make_mut(&mut self.notes);
        for step in Arc::make_mut(&mut self.steps) {
            let Some(&compute_index) = step.runs_on.first() else { continue };
            let [before, after] = [&written, &changed].map(|computes| cluster_at(computes, compute_index));
            let Some((before, after)) = before.zip(after) else { continue };
            let task = scope.task(Some(&step.key));
            let factor = by_cores(&task, before, after, notes).saturating_mul(by_photon(&task, before, after, notes));
            step.seconds = step.seconds.map(|seconds| {
                let scaled = factor.saturating_mul(seconds.into()).round().to_i64();
                scaled.map_or(Seconds::LONGEST, |scaled| scaled.clamp(seconds.min(1), Seconds::LONGEST))
            });
        }
        self
    }
}

fn cluster_at(computes: &[Arc<PricedCompute>], compute_index: usize) -> Option<&PricedCluster> {
    computes.get(compute_index)?.cluster.as_deref()
}

pub fn scaling(scope: &Scope) -> Option<Sourced<Scaling>> {
    scope.get(|table| table.scales_with).filter(|scaling| scaling.value == Scaling::Cores)
}

fn by_cores(scope: &Scope, before: &PricedCluster, after: &PricedCluster, notes: &mut Notes) -> Decimal {
    let Some(scaling) = scaling(scope) else { return Decimal::ONE };
    match before.cores().zip(after.cores()).and_then(|(before, after)| before.checked_div(after)) {
        Some(factor) => {
            notes.assume(Assumed::ScalesWith, scaling);
            factor
        }
        None => {
            notes
                .assume(Assumed::ScalesWith, Source::Default.gives("nothing where a node type's cores are not listed"));
            Decimal::ONE
        }
    }
}

fn by_photon(scope: &Scope, before: &PricedCluster, after: &PricedCluster, notes: &mut Notes) -> Decimal {
    let Some(speedup) = scope.get(|table| table.photon_speedup).filter(|_| before.photon != after.photon) else {
        return Decimal::ONE;
    };
    let speedup = notes.assume(Assumed::PhotonSpeedup, speedup).0;
    if after.photon { Decimal::ONE.checked_div(speedup).unwrap_or(Decimal::ONE) } else { speedup }
}

impl PricedCluster {
    /// The cores that do the work in the expected case: the workers', or the driver's where it is alone.
    pub fn cores(&self) -> Option<Decimal> {
        let workers = self.workers.expected;
        let (node, count) = if workers.is_zero() { (&self.driver, Decimal::ONE) } else { (&self.worker, workers) };
        Some(NodeType::find(&node.node_type)?.cores? * count)
    }
}
