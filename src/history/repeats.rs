//! Rows that are in two exports, because the exports overlap or one is a copy of the other.

use std::collections::BTreeMap;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::series::hash;
use crate::schedule::DAY;
use crate::text::count;

/// Compares the rows of all the exports of one table.
#[derive(Default)]
pub(super) struct Repeats {
    has_several_files: bool,
    files: Vec<File>,
    /// The first file that had each row, by the row's hash.
    rows: FxHashMap<u64, usize>,
    /// The first file that had a row for each resource and day, by their hash.
    days: FxHashMap<u64, usize>,
    /// By the earlier file and the later one.
    overlaps: BTreeMap<(usize, usize), Overlap>,
}

struct File {
    name: String,
    /// Whether its rows have ids, by which the reader has already left out the repeats.
    has_ids: bool,
}

#[derive(Default)]
struct Overlap {
    identical_rows: usize,
    /// Rows for a resource and day that the earlier file has too, with other figures.
    other_rows: usize,
}

impl Repeats {
    /// With a single file there is nothing to compare, so no row is remembered.
    pub fn among(files: usize) -> Self {
        Self { has_several_files: files > 1, ..Self::default() }
    }

    pub fn start_file(&mut self, name: &str, has_ids: bool) {
        self.files.push(File { name: name.into(), has_ids });
    }

    /// Whether an earlier file has this very row. Identical rows within one file are not repeats, since an export may
    /// lack the columns that tell them apart.
    pub fn is_repeat(&mut self, resource: impl Hash, time: i64, figures: impl Hash) -> bool {
        if !self.has_several_files {
            return false;
        }
        let file = self.files.len() - 1;
        let may_overlap = |other: usize| other != file && !(self.files[other].has_ids && self.files[file].has_ids);
        let with_row = *self.rows.entry(hash((&resource, time, figures))).or_insert(file);
        if may_overlap(with_row) {
            self.overlaps.entry((with_row, file)).or_default().identical_rows += 1;
            return true;
        }
        let with_day = *self.days.entry(hash((&resource, time.div_euclid(DAY)))).or_insert(file);
        if may_overlap(with_day) {
            self.overlaps.entry((with_day, file)).or_default().other_rows += 1;
        }
        false
    }

    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        for (&(earlier, later), overlap) in &self.overlaps {
            let (earlier, later) = (&self.files[earlier].name, &self.files[later].name);
            if overlap.identical_rows > 0 {
                let rows = count(overlap.identical_rows, "row");
                warnings.push(format!("{later} repeats {rows} of {earlier}; each is counted once"));
            }
            if overlap.other_rows > 0 {
                warnings.push(format!(
                    "{later} has {} for the same resource and day as a different row of {earlier}; both are counted, so \
                     make sure that the two exports do not cover the same hours",
                    count(overlap.other_rows, "row")
                ));
            }
        }
        warnings
    }
}
