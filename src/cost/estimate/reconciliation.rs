//! The billed usage in dollars, split into what the estimates are about and the rest.

use std::cmp::Reverse;

use rust_decimal::Decimal;
use rustc_hash::FxHashMap;

use super::resource::Estimate;
use crate::cost::compute::billed_price;
use crate::cost::inputs::{BillEntry, Inputs, Notes, per_month};
use crate::history::Charge;
use crate::model::{Resource, ResourceId};
use crate::pricing::Market;

/// The billed usage, with every DBU in exactly one line. Amounts are for a month, and do not include VMs.
#[derive(Debug, Clone)]
pub struct Reconciliation {
    /// How many days the billed usage covers.
    pub days: i64,
    /// What was billed to the resources that have estimates, largest first.
    pub attributed: Vec<BilledLine>,
    pub unattributed: Vec<BilledLine>,
    /// Where most of the bill was bought, and where the estimates assume, if those differ.
    pub other_market: Option<(Market, Market)>,
}

#[derive(Debug, Clone)]
pub struct BilledLine {
    pub what: String,
    /// The resource that it is attributed to.
    pub resource: Option<ResourceId>,
    pub dbus_per_month: Decimal,
    /// `None` for a SKU with no price, which `what` then names.
    pub per_month: Option<Decimal>,
}

impl Reconciliation {
    /// `None` without billed usage.
    pub fn new(inputs: Inputs, estimates: &[Estimate]) -> Option<Self> {
        let bill = inputs.settings.measured.bill.as_ref()?;
        let reported = estimates.iter().map(|estimate| inputs.resource(estimate.id));
        let by_key: FxHashMap<_, _> = reported.clone().map(|resource| (resource.resource_key(), resource)).collect();
        let usual =
            reported.clone().next().map_or_else(|| inputs.settings.general_market(None), |one| inputs.market(one));
        let (mut lines, mut markets) = (Vec::new(), FxHashMap::<(Market, Market), Decimal>::default());
        for entry in bill {
            let resource = entry.resources.iter().find_map(|key| by_key.get(key).copied());
            let assumed = resource.map_or_else(|| usual.clone(), |resource| inputs.market(resource));
            lines.extend(lines_of(entry, resource, &assumed, inputs));
            for charge in entry.charges.iter().filter(|_| resource.is_some()) {
                let bought = charge.market(&assumed).unwrap_or_else(|| assumed.clone());
                *markets.entry((bought, assumed.clone())).or_default() += charge.dbus;
            }
        }
        // A retraction can cancel a charge.
        lines.retain(|line| !line.dbus_per_month.is_zero());
        lines.sort_by_cached_key(|line| (Reverse((line.per_month, line.dbus_per_month)), line.what.clone()));
        let (attributed, unattributed) = lines.into_iter().partition(|line| line.resource.is_some());
        let others = markets.into_iter().filter(|((bought, assumed), _)| bought != assumed);
        let other_market =
            others.max_by_key(|((bought, _), dbus)| (*dbus, bought.region.clone())).map(|(pair, _)| pair);
        Some(Self { days: bill.iter().map(|entry| entry.days).max()?, attributed, unattributed, other_market })
    }

    pub fn lines(&self) -> impl Iterator<Item = &BilledLine> {
        self.attributed.iter().chain(&self.unattributed)
    }

    pub fn billed_per_month(&self) -> Decimal {
        self.attributed_per_month() + self.unattributed_per_month()
    }

    pub fn attributed_per_month(&self) -> Decimal {
        BilledLine::sum(&self.attributed)
    }

    pub fn unattributed_per_month(&self) -> Decimal {
        BilledLine::sum(&self.unattributed)
    }

    /// Whether every SKU has a price.
    pub fn is_complete(&self) -> bool {
        self.lines().all(|line| line.per_month.is_some())
    }
}

impl BilledLine {
    /// The dollars of those that have a price.
    pub fn sum<'a>(lines: impl IntoIterator<Item = &'a Self>) -> Decimal {
        lines.into_iter().filter_map(|line| line.per_month).fold(Decimal::ZERO, Decimal::saturating_add)
    }
}

/// One line for all that has a price, and one for each SKU that has none.
fn lines_of(entry: &BillEntry, resource: Option<&Resource>, usual: &Market, inputs: Inputs) -> Vec<BilledLine> {
    let monthly = |amount: Decimal| per_month(amount / Decimal::from(entry.days), inputs.settings.year());
    let line = |what, dbus, dollars: Option<Decimal>| BilledLine {
        what,
        resource: resource.map(|resource| resource.id),
        dbus_per_month: monthly(dbus),
        per_month: dollars.map(monthly),
    };
    let (mut lines, mut dbus, mut dollars) = (Vec::new(), Decimal::ZERO, Decimal::ZERO);
    for charge in &entry.charges {
        match amount(charge, usual, inputs) {
            Some(amount) => (dbus, dollars) = (dbus + charge.dbus, dollars.saturating_add(amount)),
            None if entry.what == charge.sku_name => lines.push(line(entry.what.clone(), charge.dbus, None)),
            None => lines.push(line(format!("{}, {}", entry.what, charge.sku_name), charge.dbus, None)),
        }
    }
    lines.push(line(entry.what.clone(), dbus, Some(dollars)));
    lines
}

/// The dollars of a charge, if its SKU has a price.
pub(super) fn amount(charge: &Charge, usual: &Market, inputs: Inputs) -> Option<Decimal> {
    let price = billed_price(charge, usual, inputs.settings, &mut Notes::default()).ok()?;
    Some(charge.dbus.saturating_mul(price.dollars))
}
