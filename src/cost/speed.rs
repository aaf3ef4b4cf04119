//! Run times that follow a changed cluster. They do so only where the user says by how much.

use std::sync::Arc;

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;

use super::input::Input;
use super::notes::{Notes, Source, Sourced};
use super::plan::Plan;
use super::project::Host;
use super::settings::{Scope, Settings};
use super::shape::Shape;
use super::venue::Venue;
use crate::config::quantity::Seconds;
use crate::config::usage::Scaling;
use crate::model::Resource;
use crate::pricing::NodeType;

impl Plan {
    /// Durations are those on the clusters as written. This moves them to the clusters as `--set` leaves them.
    pub(super) fn at_speed(mut self, input: Input, resource: &Resource) -> Self {
        if input.settings.sets.is_empty() {
            return self;
        }
        let scope = input.settings.scope(resource);
        let is_asked_for = |key: &str| {
            let task = scope.task(Some(key));
            scaling(&task).is_some() || task.get(|table| table.photon_speedup).is_some()
        };
        if !self.steps.iter().any(|step| is_asked_for(&step.key)) {
            return self;
        }
        let unset = Input { settings: &Settings { sets: Vec::new(), ..input.settings.clone() }, ..input };
        let written = Self::read(unset, resource).venues(|host| Host::read(unset, host).venue);
        let changed = self.venues(|host| Host::read(input, host).venue);
        let notes = Arc::make_mut(&mut self.notes);
        for step in Arc::make_mut(&mut self.steps) {
            let Some(&place) = step.places.first() else { continue };
            let [before, after] = [&written, &changed].map(|venues| shape_at(venues, place));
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

fn shape_at(venues: &[Arc<Venue>], place: usize) -> Option<&Shape> {
    venues.get(place)?.shape.as_deref()
}

pub(super) fn scaling(scope: &Scope) -> Option<Sourced<Scaling>> {
    scope.get(|table| table.scales_with).filter(|scaling| scaling.value == Scaling::Cores)
}

fn by_cores(scope: &Scope, before: &Shape, after: &Shape, notes: &mut Notes) -> Decimal {
    let Some(scaling) = scaling(scope) else { return Decimal::ONE };
    match before.cores().zip(after.cores()).and_then(|(before, after)| before.checked_div(after)) {
        Some(factor) => {
            notes.assume("scales_with", scaling);
            factor
        }
        None => {
            notes.assume("scales_with", Source::Default.gives("nothing where a node type's cores are not listed"));
            Decimal::ONE
        }
    }
}

fn by_photon(scope: &Scope, before: &Shape, after: &Shape, notes: &mut Notes) -> Decimal {
    let Some(speedup) = scope.get(|table| table.photon_speedup).filter(|_| before.photon != after.photon) else {
        return Decimal::ONE;
    };
    let speedup = notes.assume("photon_speedup", speedup).0;
    if after.photon { Decimal::ONE.checked_div(speedup).unwrap_or(Decimal::ONE) } else { speedup }
}

impl Shape {
    /// The cores that do the work in the expected case: the workers', or the driver's where it is alone.
    pub(super) fn cores(&self) -> Option<Decimal> {
        let (node, count) = match self.workers.expected.is_zero() {
            true => (&self.driver, Decimal::ONE),
            false => (&self.worker, self.workers.expected),
        };
        Some(NodeType::find(&node.node_type)?.cores? * count)
    }
}
