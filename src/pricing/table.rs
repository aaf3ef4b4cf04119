//! The embedded CSV files, searched in place: parsing the largest would take longer than a whole run.

use std::thread::LocalKey;

use jiff::civil::Date;
use rust_decimal::Decimal;

use super::Quote;
use crate::memo::{Memo, remember};

pub(super) static ACCELERATORS: Table = Table(include_str!("../../pricing/accelerators.csv"));
pub(super) static DBU_PRICES: Table = Table(include_str!("../../pricing/dbu_prices.csv"));
pub(super) static DISKS: Table = Table(include_str!("../../pricing/disks.csv"));
pub(super) static MULTIPLIERS: Table = Table(include_str!("../../pricing/multipliers.csv"));
pub(super) static NODE_TYPES: Table = Table(include_str!("../../pricing/node_types.csv"));
pub(super) static SELECTED_NODE_TYPES: Table = Table(include_str!("../../pricing/selected_node_types.csv"));
pub(super) static SERVERLESS_RATES: Table = Table(include_str!("../../pricing/serverless_rates.csv"));
pub(super) static SERVICE_RATES: Table = Table(include_str!("../../pricing/service_rates.csv"));
pub(super) static VM_PRICES: Table = Table(include_str!("../../pricing/vm_prices.csv"));
pub(super) static WAREHOUSES: Table = Table(include_str!("../../pricing/warehouses.csv"));

/// ASCII text with a header and no quotes, sorted by its lower-cased lines.
pub(super) struct Table(&'static str);

#[derive(Clone, Copy)]
pub(super) struct Row(&'static str);

/// What was read from a table, by the key of its row.
pub(super) type Found<T> = Memo<String, Option<T>>;

/// The capacity of each such memo: more than a cloud has node types.
pub(super) const MOST_REMEMBERED: usize = 5000;

impl Table {
    /// The first row whose first cells are `key`, in any case.
    pub fn row(&self, key: &[&str]) -> Option<Row> {
        self.rows(key).next()
    }

    /// What `read` makes of the row with this key. A project asks for the same few again and again, so each thread
    /// remembers them in `memo`, which must serve only this table and this `read`.
    pub fn read<T: Clone>(
        &self,
        memo: &'static LocalKey<Found<T>>,
        key: &[&str],
        read: impl FnOnce(Row) -> Option<T>,
    ) -> Option<T> {
        remember(memo, key.join("\n").as_str(), || read(self.row(key)?))
    }

    /// The rows whose first cells are `key`, in any case.
    pub fn rows(&self, key: &[&str]) -> impl Iterator<Item = Row> + use<> {
        let is_key = key.iter().all(|cell| !cell.contains(','));
        let prefix: String = key.iter().map(|cell| cell.to_ascii_lowercase() + ",").collect();
        let body = self.0.split_once('\n').map_or("", |(_, body)| body);
        let from = first_line_from(body, &prefix);
        let has_prefix =
            move |line: &&str| line.get(..prefix.len()).is_some_and(|head| head.eq_ignore_ascii_case(&prefix));
        body[from..].lines().take_while(move |line| is_key && has_prefix(line)).map(Row)
    }
}

/// The offset of the first line that does not sort before `prefix`.
fn first_line_from(body: &str, prefix: &str) -> usize {
    let (mut low, mut high) = (0, body.len());
    while low < high {
        let start = body[..low.midpoint(high)].rfind('\n').map_or(0, |newline| newline + 1);
        let end = body[start..].find('\n').map_or(body.len(), |length| start + length + 1);
        if body[start..end].bytes().map(|byte| byte.to_ascii_lowercase()).lt(prefix.bytes()) {
            low = end;
        } else {
            high = start;
        }
    }
    low
}

impl Row {
    pub fn text(self, column: usize) -> &'static str {
        crate::text::separated(self.0, b',').nth(column).unwrap_or_default()
    }

    pub fn number(self, column: usize) -> Option<Decimal> {
        self.text(column).parse().ok()
    }

    pub fn date(self, column: usize) -> Option<Date> {
        self.text(column).parse().ok()
    }

    pub fn quote(self, value_column: usize, date_column: usize) -> Option<Quote> {
        Some(Quote::built_in(self.number(value_column)?, self.date(date_column)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each table, with how many columns make its key and which hold amounts.
    static TABLES: [(&Table, usize, &[usize]); 10] = [
        (&ACCELERATORS, 3, &[4, 5]),
        (&DBU_PRICES, 4, &[4]),
        (&DISKS, 3, &[3, 4]),
        (&MULTIPLIERS, 2, &[2]),
        (&NODE_TYPES, 2, &[2, 3, 5]),
        (&SELECTED_NODE_TYPES, 1, &[]),
        (&SERVERLESS_RATES, 1, &[1, 2, 3]),
        (&SERVICE_RATES, 4, &[4]),
        (&VM_PRICES, 3, &[3, 4]),
        (&WAREHOUSES, 2, &[2, 5]),
    ];

    #[test]
    fn every_row_is_found_by_its_key_and_no_other_is() {
        for (table, key_columns, _) in TABLES {
            assert!(table.0.is_ascii() && !table.0.contains('"'));
            for line in table.0.lines().skip(1) {
                let key: Vec<&str> = line.split(',').take(key_columns).collect();
                assert_eq!(table.rows(&key).map(|row| row.0).collect::<Vec<_>>(), [line]);
            }
        }
    }

    #[test]
    fn every_cell_is_empty_or_well_formed() {
        for (table, _, amounts) in TABLES {
            let header: Vec<&str> = table.0.lines().next().unwrap().split(',').collect();
            let date = header.iter().position(|name| *name == "as_of");
            for row in table.rows(&[]) {
                assert_eq!(row.0.split(',').count(), header.len(), "{}", row.0);
                for &column in amounts.iter().filter(|&&column| !row.text(column).is_empty()) {
                    assert!(row.number(column).is_some_and(|amount| amount > Decimal::ZERO), "{}", row.0);
                }
                assert!(date.is_none_or(|at| row.text(at).is_empty() || row.date(at).is_some()), "{}", row.0);
            }
        }
    }
}
