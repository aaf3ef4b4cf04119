//! Money, and the three figures that every estimate has.

use std::iter::Sum;
use std::ops::{Add, Sub};

use rust_decimal::{Decimal, RoundingStrategy};

/// A value in each of an estimate's three cases: low, expected and high.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Cases<T> {
    pub low: T,
    pub expected: T,
    pub high: T,
}

/// A cost in dollars. `total` is the expected case, and every field but `low` and `high` describes that case.
///
/// Sums saturate, since input can ask for more than a `Decimal` holds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Cost {
    pub dbus: Decimal,
    pub dbu_cost: Decimal,
    pub vm_cost: Decimal,
    pub low: Decimal,
    pub total: Decimal,
    pub high: Decimal,
    /// The part of `dbu_cost` that is spent idle.
    pub idle_dbu_cost: Decimal,
    /// The part of `vm_cost` that is spent idle.
    pub idle_vm_cost: Decimal,
    /// The part of `vm_cost` that is spent starting.
    pub startup: Decimal,
    /// The hours of VMs that `vm_cost` pays for.
    pub vm_hours: Decimal,
}

/// Four parts that add up to a bill's `total`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Split {
    /// DBUs while busy.
    pub dbus: Decimal,
    /// VMs while busy.
    pub vms: Decimal,
    pub idle: Decimal,
    pub startup: Decimal,
}

/// Rounds an amount for display: halves go away from zero, and exactly `places` decimals are shown.
pub fn round(amount: Decimal, places: u32) -> Decimal {
    // Dividing by 12 or 60 can give 0.124999… for 0.125, which must still round up.
    let mut rounded = amount.round_dp(12).round_dp_with_strategy(places, RoundingStrategy::MidpointAwayFromZero);
    if rounded.is_zero() {
        rounded = Decimal::ZERO;
    }
    rounded.rescale(places);
    rounded
}

impl Cost {
    /// The sum of some costs. With none it is `None`, since to have no price is not to cost nothing.
    pub fn sum_if_any(costs: impl IntoIterator<Item = Self>) -> Option<Self> {
        costs.into_iter().reduce(Self::add)
    }

    pub fn split(&self) -> Split {
        Split {
            dbus: self.dbu_cost.saturating_sub(self.idle_dbu_cost),
            vms: self.vm_cost.saturating_sub(self.idle_vm_cost).saturating_sub(self.startup),
            idle: self.idle_dbu_cost.saturating_add(self.idle_vm_cost),
            startup: self.startup,
        }
    }

    pub fn times(self, factor: Decimal) -> Self {
        self.combine(self, |amount, _| amount.saturating_mul(factor))
    }

    fn combine(self, other: Self, with: impl Fn(Decimal, Decimal) -> Decimal) -> Self {
        Self {
            dbus: with(self.dbus, other.dbus),
            dbu_cost: with(self.dbu_cost, other.dbu_cost),
            vm_cost: with(self.vm_cost, other.vm_cost),
            low: with(self.low, other.low),
            total: with(self.total, other.total),
            high: with(self.high, other.high),
            idle_dbu_cost: with(self.idle_dbu_cost, other.idle_dbu_cost),
            idle_vm_cost: with(self.idle_vm_cost, other.idle_vm_cost),
            startup: with(self.startup, other.startup),
            vm_hours: with(self.vm_hours, other.vm_hours),
        }
    }

    /// Widens the range to include `total`. The low case can cost more, since a shorter run may leave a cluster idle
    /// for longer, or take a larger share of it.
    pub fn ordered(self) -> Self {
        Self { low: self.low.min(self.total), high: self.high.max(self.total), ..self }
    }
}

impl Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.combine(other, Decimal::saturating_add)
    }
}

impl Sub for Cost {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.combine(other, Decimal::saturating_sub)
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        Self::sum_if_any(costs).unwrap_or_default()
    }
}

impl<T> Cases<T> {
    pub fn same(value: T) -> Self
    where
        T: Clone,
    {
        Self { low: value.clone(), expected: value.clone(), high: value }
    }

    pub fn as_ref(&self) -> Cases<&T> {
        Cases { low: &self.low, expected: &self.expected, high: &self.high }
    }

    pub fn map<U>(self, mut convert: impl FnMut(T) -> U) -> Cases<U> {
        Cases { low: convert(self.low), expected: convert(self.expected), high: convert(self.high) }
    }

    pub fn zip<U>(self, other: Cases<U>) -> Cases<(T, U)> {
        Cases { low: (self.low, other.low), expected: (self.expected, other.expected), high: (self.high, other.high) }
    }

    /// Like `map`, without repeating the work for a case that equals the expected one.
    pub fn map_distinct<U: Clone>(&self, mut convert: impl FnMut(&T) -> U) -> Cases<U>
    where
        T: PartialEq,
    {
        let expected = convert(&self.expected);
        let mut other = |case: &T| if *case == self.expected { expected.clone() } else { convert(case) };
        Cases { low: other(&self.low), high: other(&self.high), expected }
    }

    pub fn get(&self, case: Case) -> &T {
        match case {
            Case::Low => &self.low,
            Case::Expected => &self.expected,
            Case::High => &self.high,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Case {
    Low,
    Expected,
    High,
}

pub const CASES: Cases<Case> = Cases { low: Case::Low, expected: Case::Expected, high: Case::High };

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounds_halves_up_and_shows_every_place() {
        for (amount, shown) in
            [("0.125", "0.13"), ("0.12499999999999999999", "0.13"), ("-0.001", "0.00"), ("2", "2.00")]
        {
            assert_eq!(round(amount.parse().unwrap(), 2).to_string(), shown);
        }
    }
}
