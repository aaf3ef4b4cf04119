//! The instants at which a schedule fires.

use crate::model::Repetition;
use crate::schedule::{Cron, Fires, Window, Zone, repetition};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Timetable {
    /// A cron expression, and the Java id of its time zone.
    Cron(Cron, String),
    /// `fires` times in `seconds`, from the year's first instant.
    Evenly { seconds: i64, fires: i64 },
    /// The triggers of an outside scheduler, whose fires add up.
    Repeating(Vec<Repetition>),
}

impl Timetable {
    /// Its time zone. `None` if it has none, or has an id that Java does not know and so reads as GMT.
    pub fn zone(&self) -> Option<Zone> {
        match self {
            Self::Cron(_, id) => Zone::java(id),
            Self::Evenly { .. } => None,
            Self::Repeating(all) => Zone::java(&all.first()?.zone),
        }
    }

    pub fn fires(&self, window: Window) -> Fires {
        match self {
            Self::Cron(cron, _) => cron.fires(&self.zone().unwrap_or(Zone::UTC), window),
            Self::Evenly { seconds, fires } => Fires::evenly(window, *seconds, *fires),
            Self::Repeating(all) => repetition::fires(all, window),
        }
    }
}
