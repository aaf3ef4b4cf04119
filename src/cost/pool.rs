//! Pools, which bill for idle VMs and no DBUs. VMs in use are on their clusters' bills.

use rust_decimal::Decimal;

use super::amount::CASES;
use super::input::Input;
use super::machine::{Availability, Vm};
use super::notes::Unpriced;
use super::rates::Rates;

use super::venue::{Compute, Life, Venue, minutes_field};
use crate::config::quantity::Amount;
use crate::model::Resource;

const USUAL_TIMEOUT_MINUTES: i64 = 60;

#[derive(Debug, Clone)]
pub(super) struct Pool {
    /// Priced for one idle VM.
    pub venue: Venue,
    pub min_idle: Decimal,
    /// How many seconds a VM that is handed back waits to be used again.
    pub timeout: i64,
}

impl Pool {
    pub fn read(input: Input, resource: &Resource) -> Self {
        let (spec, settings) = (&resource.spec, input.settings);
        let (mut min_idle, mut timeout) = (Decimal::ZERO, 0);
        let venue = Venue::new("pool", &resource.key, Compute::Pool, Life::Task).priced(|notes| {
            let node_type = spec.field("node_type_id").str().known();
            let node_type = node_type.ok_or_else(|| Unpriced::unknown(spec, "node_type_id"))?;
            let count = spec.field("min_idle_instances").integer().or(0);
            let count = count.filter(|count| (0..=Amount::LARGEST).contains(count));
            min_idle = count.ok_or_else(|| Unpriced::unknown(spec, "min_idle_instances"))?.into();
            timeout = minutes_field(spec, "idle_instance_autotermination_minutes", USUAL_TIMEOUT_MINUTES)?;
            let market = settings.scope(resource).market(input.cloud(resource), notes);
            let vm = Vm::new(node_type, Availability::of_pool(spec, market.cloud, notes)?, &market, settings, notes)?;
            let charges = CASES.map(|case| vec![vm.charge("", Decimal::ONE, case)]);
            Ok(Rates::new(charges.clone(), charges))
        });
        Self { venue, min_idle, timeout }
    }
}
