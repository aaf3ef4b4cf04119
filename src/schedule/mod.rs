//! When things fire: Quartz and Unix cron, in Java's time zones.
//!
//! A year of fires is never listed one by one. It is a [`Daily`]: a few patterns, and which one each day has.

pub mod cadence;
mod cron;
mod daily;
mod days;
mod quartz;
pub mod repetition;
mod unix;
mod zone;

pub use cron::Cron;
pub use daily::{DAY, Daily, Fires, Window};
pub use unix::{unix_preset, unix_to_quartz};
pub use zone::Zone;

/// The seconds in a unit of a periodic trigger.
pub fn period_unit(name: &str) -> Option<i64> {
    let units = [("MINUTES", 60), ("HOURS", 3600), ("DAYS", DAY), ("WEEKS", 7 * DAY)];
    units.into_iter().find(|(unit, _)| unit.eq_ignore_ascii_case(name)).map(|(_, seconds)| seconds)
}
