//! Amounts, the three cases that every estimate has, and hourly rates.

mod amount;
mod axis;
mod rates;

pub use amount::{CASES, Case, Cases, Cost, Split, round};
pub use axis::Axis;
pub use rates::{Charge, Component, HOUR, Price, Rates, Unit, Uptime};
