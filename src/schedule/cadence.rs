//! How close together a job's scheduled runs are.

use super::{Cron, DAY, period_unit, repetition};
use crate::model::{Node, Resource, Starts};

/// The fewest seconds between two runs that an unpaused schedule or periodic trigger starts, and the value that says
/// so. For a cron expression, only runs on the same day are compared.
pub fn shortest_gap(job: &Resource) -> Option<(i64, &Node)> {
    let gaps = job.live_triggers().filter_map(|trigger| match trigger.starts {
        Starts::Cron { schedule, key } => cron_gap(schedule.get(key)?),
        Starts::Periodic(periodic) => periodic_gap(periodic),
        Starts::Repeatedly(own) => Some((repetition::shortest_gap(own)?, trigger.node)),
        Starts::Continuously | Starts::OnEvent | Starts::Unknown => None,
    });
    gaps.min_by_key(|(seconds, _)| *seconds)
}

fn cron_gap(expression: &Node) -> Option<(i64, &Node)> {
    let times = Cron::quartz(expression.as_str()?).ok()?.times_of_day();
    Some((times.windows(2).map(|pair| pair[1] - pair[0]).min().unwrap_or(DAY), expression))
}

fn periodic_gap(periodic: &Node) -> Option<(i64, &Node)> {
    let unit = period_unit(periodic.field("unit").str().known()?)?;
    let interval = periodic.get("interval")?;
    Some((interval.as_integer().filter(|count| *count > 0)?.checked_mul(unit)?, interval))
}
