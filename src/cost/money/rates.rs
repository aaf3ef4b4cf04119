//! What an hour of some compute costs, line by line. Every dollar of an estimate is multiplied out here.

use std::sync::Arc;

use jiff::civil::Date;
use rust_decimal::Decimal;

use super::amount::{Case, Cases, Cost};

/// The seconds in an hour.
pub const HOUR: Decimal = Decimal::from_parts(3600, 0, 0, false, 0);

/// The hourly prices of some compute, when it is busy and when it is idle.
#[derive(Debug, Clone, PartialEq)]
pub struct Rates {
    busy: Cases<Hourly>,
    idle: Cases<Hourly>,
    /// The lines of the expected case.
    busy_charges: Vec<Charge>,
    idle_charges: Vec<Charge>,
}

/// One line of an hourly price: `count` things that each use `rate` units an hour.
#[derive(Debug, Clone, PartialEq)]
pub struct Charge {
    /// "driver", "workers".
    pub part: &'static str,
    /// "i3.xlarge on demand", "jobs".
    pub item: Arc<str>,
    pub count: Decimal,
    pub rate: Decimal,
    pub unit: Unit,
    pub price: Price,
}

/// Dollars for a unit, after any discount.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Price {
    pub dollars: Decimal,
    pub as_of: Option<Date>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Dbu,
    VmHour,
    GpuHour,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Starting,
    Busy,
    Idle,
}

/// How many seconds some compute spends starting, busy and idle.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Uptime {
    pub starting: Decimal,
    pub busy: Decimal,
    pub idle: Decimal,
}

/// One line of a bill: `count × rate × hours = quantity`, and `quantity × price = amount`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Component {
    /// The cluster or task.
    pub subject: String,
    /// "driver", "workers", or nothing.
    pub part: &'static str,
    /// The SKU, or the node type and how it is bought.
    pub item: Arc<str>,
    pub phase: Phase,
    pub count: Decimal,
    pub rate: Decimal,
    pub hours: Decimal,
    pub quantity: Decimal,
    pub unit: Unit,
    pub price: Decimal,
    pub price_as_of: Option<Date>,
    pub amount: Decimal,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
struct Hourly {
    dbus: Decimal,
    dbu_cost: Decimal,
    vm_cost: Decimal,
    vms: Decimal,
}

impl Rates {
    /// The rates of something that costs the same whether it is busy or idle.
    pub fn flat(charges: Cases<Vec<Charge>>) -> Self {
        let hourly = charges.as_ref().map(|charges| Hourly::of(charges));
        Self { busy: hourly, idle: hourly, busy_charges: charges.expected.clone(), idle_charges: charges.expected }
    }

    /// The rates of something that grows while it is busy, and otherwise has the size of the low case. Only the high
    /// case may have other prices.
    pub fn sized(sizes: Cases<Decimal>, charges: impl Fn(Decimal, Case) -> Vec<Charge>) -> Self {
        let idle_charges = charges(sizes.low, Case::Expected);
        let (least, least_at_worst) = (Hourly::of(&idle_charges), Hourly::of(&charges(sizes.low, Case::High)));
        let idle = Cases { low: least, expected: least, high: least_at_worst };
        if sizes.low == sizes.high {
            return Self { busy: idle, idle, busy_charges: idle_charges.clone(), idle_charges };
        }
        let busy_charges = charges(sizes.expected, Case::Expected);
        let busy = Cases {
            low: least,
            expected: Hourly::of(&busy_charges),
            high: Hourly::of(&charges(sizes.high, Case::High)),
        };
        Self { busy, idle, busy_charges, idle_charges }
    }

    /// The cost of one busy hour.
    pub fn per_hour(&self) -> Cost {
        self.bill(&Cases::same(Uptime::busy(HOUR)))
    }

    /// The DBUs of a busy hour.
    pub fn busy_dbus(&self, case: Case) -> Decimal {
        self.busy.get(case).dbus
    }

    /// The cost of this much uptime. Starting is billed for VMs only, and idling for VMs and DBUs.
    pub fn bill(&self, uptime: &Cases<Uptime>) -> Cost {
        // Dividing is the slow part, so nothing is divided that need not be.
        let per_hour = |spent: Decimal| if spent.is_zero() { spent } else { spent / HOUR };
        let spent = |hourly: Decimal, seconds: Decimal| per_hour(hourly.saturating_mul(seconds));
        let (busy, idle, expected) = (self.busy.expected, self.idle.expected, uptime.expected);
        let (idle_dbu_cost, idle_vm_cost) = (spent(idle.dbu_cost, expected.idle), spent(idle.vm_cost, expected.idle));
        let startup = spent(idle.vm_cost, expected.starting);
        // Each term is at most a 3600th of the largest Decimal, so these sums cannot overflow.
        let dbu_cost = spent(busy.dbu_cost, expected.busy) + idle_dbu_cost;
        let vm_cost = spent(busy.vm_cost, expected.busy) + idle_vm_cost + startup;
        let dbus = spent(busy.dbus, expected.busy) + spent(idle.dbus, expected.idle);
        let vm_hours =
            spent(busy.vms, expected.busy) + spent(idle.vms, expected.idle.saturating_add(expected.starting));
        let total = dbu_cost + vm_cost;
        let [low, high] =
            [Case::Low, Case::High].map(|case| match (self.busy.get(case), self.idle.get(case), uptime.get(case)) {
                same if same == (&busy, &idle, &expected) => total,
                (busy, idle, uptime) => {
                    let parts =
                        [(busy.total(), uptime.busy), (idle.total(), uptime.idle), (idle.vm_cost, uptime.starting)];
                    let parts = parts.map(|(hourly, seconds)| hourly.saturating_mul(seconds));
                    per_hour(parts.into_iter().fold(Decimal::ZERO, Decimal::saturating_add))
                }
            });
        Cost { dbus, dbu_cost, vm_cost, low, total, high, idle_dbu_cost, idle_vm_cost, startup, vm_hours }
    }

    /// The lines of the expected bill for `uptime`.
    pub fn components(&self, subject: &str, uptime: Uptime) -> Vec<Component> {
        let starting = self.idle_charges.iter().filter(|charge| charge.unit == Unit::VmHour);
        (starting.map(|charge| (charge, Phase::Starting, uptime.starting)))
            .chain(self.busy_charges.iter().map(|charge| (charge, Phase::Busy, uptime.busy)))
            .chain(self.idle_charges.iter().map(|charge| (charge, Phase::Idle, uptime.idle)))
            .filter(|(_, _, seconds)| !seconds.is_zero())
            .map(|(charge, phase, seconds)| charge.component(subject, phase, seconds / HOUR))
            .collect()
    }
}

impl Hourly {
    fn total(&self) -> Decimal {
        self.dbu_cost.saturating_add(self.vm_cost)
    }

    fn of(charges: &[Charge]) -> Self {
        let mut hourly = Self::default();
        for charge in charges {
            let units = charge.count.saturating_mul(charge.rate);
            let cost = if charge.unit == Unit::VmHour { &mut hourly.vm_cost } else { &mut hourly.dbu_cost };
            *cost = cost.saturating_add(units.saturating_mul(charge.price.dollars));
            if charge.unit == Unit::Dbu {
                hourly.dbus = hourly.dbus.saturating_add(units);
            } else if charge.unit == Unit::VmHour {
                hourly.vms = hourly.vms.saturating_add(units);
            }
        }
        hourly
    }
}

impl Charge {
    /// One thing that uses `rate` DBUs an hour.
    pub fn dbus(item: &str, rate: Decimal, price: Price) -> Self {
        Self { part: "", item: item.into(), count: Decimal::ONE, rate, unit: Unit::Dbu, price }
    }

    fn component(&self, subject: &str, phase: Phase, hours: Decimal) -> Component {
        let quantity = self.count.saturating_mul(self.rate).saturating_mul(hours);
        Component {
            subject: subject.into(),
            part: self.part,
            item: self.item.clone(),
            phase,
            count: self.count,
            rate: self.rate,
            hours,
            quantity,
            unit: self.unit,
            price: self.price.dollars,
            price_as_of: self.price.as_of,
            amount: quantity.saturating_mul(self.price.dollars),
        }
    }
}

impl Component {
    /// "main, workers".
    pub fn name(&self) -> String {
        if self.part.is_empty() { self.subject.clone() } else { format!("{}, {}", self.subject, self.part) }
    }
}

impl Uptime {
    pub fn busy(seconds: impl Into<Decimal>) -> Self {
        Self { busy: seconds.into(), ..Self::default() }
    }

    pub fn idle(seconds: impl Into<Decimal>) -> Self {
        Self { idle: seconds.into(), ..Self::default() }
    }

    pub fn times(self, factor: Decimal) -> Self {
        Self {
            starting: self.starting.saturating_mul(factor),
            busy: self.busy.saturating_mul(factor),
            idle: self.idle.saturating_mul(factor),
        }
    }

    pub fn total(self) -> Decimal {
        self.starting.saturating_add(self.busy).saturating_add(self.idle)
    }
}

impl Unit {
    pub fn name(self) -> &'static str {
        match self {
            Self::Dbu => "DBU",
            Self::VmHour => "VM-hour",
            Self::GpuHour => "GPU-hour",
        }
    }
}

impl Phase {
    pub fn name(self) -> &'static str {
        match self {
            Self::Starting => "starting",
            Self::Busy => "busy",
            Self::Idle => "idle",
        }
    }
}
