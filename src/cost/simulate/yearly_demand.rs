//! What all the runs of a plan ask of one cluster, warehouse or pool in a year.

use std::sync::OnceLock;

use super::calendar::{CALENDAR, Cadence};
use super::load::{self, Demand, Load, Overlap};
use crate::schedule::Zone;

/// Runs that start `offset` seconds after those of a cadence.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Stream {
    pub(super) cadence: Cadence,
    pub(super) offset: i64,
}

#[derive(Debug)]
pub struct YearlyDemand {
    /// `None` for a run that never ends.
    streams: Option<Vec<Stream>>,
    /// The demands of one run.
    demands: Vec<Demand>,
    overlap: Overlap,
    year: i16,
    load: OnceLock<Load>,
}

impl YearlyDemand {
    pub(super) fn new(streams: Option<Vec<Stream>>, demands: Vec<Demand>, overlap: Overlap, year: i16) -> Self {
        Self { streams, demands, overlap, year, load: OnceLock::new() }
    }

    /// The load over the year. It is worked out on first use, since a what-if changes many plans whose loads it never
    /// asks for.
    pub fn load(&self) -> &Load {
        self.load.get_or_init(|| load::merge(&self.parts(), self.overlap).expect("there is always a part"))
    }

    /// Loads that merge to [`Self::load`], at least one.
    pub fn parts(&self) -> Vec<Load> {
        let (Self { demands, overlap, .. }, year) = (self, Zone::UTC.year(self.year));
        let of_stream = |Stream { cadence, offset }: &Stream| {
            let later =
                demands.iter().map(|demand| Demand { from: demand.from + offset, to: demand.to + offset, ..*demand });
            CALENDAR.load(cadence, later.collect(), *overlap)
        };
        match &self.streams {
            None => vec![load::constant(overlap.limit(demands.iter().map(|demand| demand.level).sum()), year)],
            Some(streams) if streams.is_empty() => vec![load::constant(0, year)],
            Some(streams) => streams.iter().map(of_stream).collect(),
        }
    }
}

impl PartialEq for YearlyDemand {
    fn eq(&self, other: &Self) -> bool {
        (&self.streams, &self.demands, self.overlap, self.year)
            == (&other.streams, &other.demands, other.overlap, other.year)
    }
}

impl Eq for YearlyDemand {}
