//! The whole numbers that a rule allows.

use std::ops::RangeInclusive;

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;

use super::rule::{Constraint, Rule};
use super::value::{Verdict, test};
use crate::model::Node;

/// The last count that a pattern is tried on. A pattern that matches a count with this many digits is taken to have no
/// upper limit.
const LAST_TRIED: i64 = 99_999;

/// A set of whole numbers from 0 up, as ranges.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Counts(Vec<RangeInclusive<i64>>);

impl Counts {
    /// The counts that a rule allows. No rule, or one that is not known, allows all.
    pub fn of(rule: Option<&Rule>) -> Self {
        let Some(rule) = rule.filter(|rule| rule.is_known()) else { return Self(vec![0..=i64::MAX]) };
        let listed = || rule.values().iter().filter_map(Node::as_integer).filter(|count| *count >= 0);
        let whole =
            |bound: Decimal| bound.to_i64().unwrap_or(if bound.is_sign_negative() { i64::MIN } else { i64::MAX });
        let mut ranges = match &rule.constraint {
            Constraint::Forbidden => Vec::new(),
            Constraint::Fixed(_) | Constraint::Allowlist(_) => listed().map(|count| count..=count).collect(),
            Constraint::Range { .. } => {
                let (min, max) = rule.bounds();
                vec![min.map_or(0, |min| whole(min.ceil()).max(0))..=max.map_or(i64::MAX, |max| whole(max.floor()))]
            }
            Constraint::Blocklist(_) => {
                let mut blocked: Vec<i64> = listed().filter(|count| *count < i64::MAX).collect();
                blocked.sort_unstable();
                let starts = [0].into_iter().chain(blocked.iter().map(|count| count + 1));
                starts.zip(blocked.iter().map(|count| count - 1).chain([i64::MAX])).map(|(a, b)| a..=b).collect()
            }
            Constraint::Regex(..) => {
                let passes = |count: &i64| test(rule, &Node::new(*count, rule.span)) == Verdict::Pass;
                let with_end = |count| count..=if count > LAST_TRIED / 10 { i64::MAX } else { count };
                (0..=LAST_TRIED).filter(passes).map(with_end).collect()
            }
            Constraint::Unlimited | Constraint::Unknown(_) => vec![0..=i64::MAX],
        };
        ranges.retain(|range| !range.is_empty());
        Self(ranges)
    }

    pub fn least_from(&self, least: i64) -> Option<i64> {
        self.0.iter().filter(|range| *range.end() >= least).map(|range| least.max(*range.start())).min()
    }

    pub fn most_to(&self, most: i64) -> Option<i64> {
        self.0.iter().filter(|range| *range.start() <= most).map(|range| most.min(*range.end())).max()
    }

    pub fn most(&self) -> Option<i64> {
        self.most_to(i64::MAX)
    }

    pub fn contains(&self, count: i64) -> bool {
        self.most_to(count) == Some(count)
    }

    pub fn is_endless(&self) -> bool {
        self.contains(i64::MAX)
    }

    pub fn within(&self, least: i64, most: i64) -> Self {
        let cut = self.0.iter().map(|range| least.max(*range.start())..=most.min(*range.end()));
        Self(cut.filter(|range| !range.is_empty()).collect())
    }

    pub fn or(&self, other: &Self) -> Self {
        Self([&self.0[..], &other.0[..]].concat())
    }
}
