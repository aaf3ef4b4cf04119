//! Compute that outlives runs, and that several jobs may use.

use std::sync::Arc;

use super::priced::PricedCompute;
use crate::config::quantity::Amount;
use crate::cost::inputs::{Assumed, Inputs, Source, Sourced};
use crate::model::{Kind, Resource};

/// An all-purpose cluster or a warehouse.
pub struct SharedCompute {
    pub compute: Arc<PricedCompute>,
    /// The `hours_per_month` setting: it is up for at least that long.
    pub floor: Option<Sourced<Amount>>,
}

impl SharedCompute {
    pub fn read(inputs: Inputs, resource: &Resource) -> Self {
        if resource.facts.proxy.is_some() {
            return Self::unread(inputs, resource);
        }
        let mut compute = if resource.kind == Kind::Warehouse {
            PricedCompute::warehouse(inputs, resource)
        } else {
            PricedCompute::all_purpose(inputs, resource)
        };
        compute.is_foreign = resource.is_foreign();
        if compute.idles_for_others() {
            let whose = format!("left to the owner of {}", compute.what);
            compute.notes.assume(Assumed::IdleTime, Source::Default.gives(whose));
        }
        Self { compute: Arc::new(compute), floor: inputs.settings.scope(resource).get(|table| table.hours_per_month) }
    }
}
