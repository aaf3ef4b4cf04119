//! The time that an export covers.

use serde::{Deserialize, Serialize};

use crate::schedule::DAY;

/// The times of the first and last row, in Unix seconds, and how many rows there are.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Period {
    pub first: i64,
    last: i64,
    rows: u64,
}

impl Period {
    pub fn at(time: i64) -> Self {
        Self { first: time, last: time, rows: 1 }
    }

    pub fn with_row_at(self, time: i64) -> Self {
        Self { first: self.first.min(time), last: self.last.max(time), rows: self.rows + 1 }
    }

    /// Joins on a period that starts no earlier. Where the two overlap, they are taken to have the same rows.
    fn followed_by(self, other: Self) -> Self {
        let new_rows = if other.first > self.last {
            other.rows
        } else {
            let after = other.last.max(self.last).abs_diff(self.last);
            other.rows.saturating_sub(1).saturating_mul(after) / other.last.abs_diff(other.first).max(1)
        };
        let rows = self.rows.saturating_add(new_rows).max(other.rows);
        Self { first: self.first, last: self.last.max(other.last), rows }
    }

    /// The days from the first row to the last, plus the average gap between two rows.
    fn days(self) -> i64 {
        let length = self.last.saturating_sub(self.first).clamp(0, i64::MAX / 4);
        let gap = length.unsigned_abs().checked_div(self.rows.saturating_sub(1)).unwrap_or(0).cast_signed();
        let dates = self.last.div_euclid(DAY) - self.first.div_euclid(DAY) + 1;
        ((length + gap + DAY / 2) / DAY).max(dates).max(1)
    }

    /// The days that any of these covers. Exports of January and March leave out February.
    pub fn days_of_all(mut periods: Vec<Self>) -> Option<i64> {
        periods.sort_unstable();
        let mut joined: Vec<Self> = Vec::new();
        for period in periods {
            match joined.last_mut() {
                Some(last) if period.first.saturating_sub(last.last) <= 7 * DAY => *last = last.followed_by(period),
                _ => joined.push(period),
            }
        }
        joined.into_iter().map(Self::days).reduce(i64::saturating_add)
    }
}
