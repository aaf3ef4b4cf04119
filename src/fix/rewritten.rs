//! A file before and after its edits, and the lines in which the two differ.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use similar::algorithms::{Capture, DiffHook, Replace};
use similar::{Algorithm, DiffOp, DiffableStr, capture_diff};

use crate::source::SourceFile;

/// A file before and after its edits.
pub struct Rewritten {
    /// Empty for a file that is new.
    pub old: Arc<SourceFile>,
    pub new: Arc<SourceFile>,
}

impl Rewritten {
    /// The runs of lines that are equal, removed, added or replaced.
    ///
    /// A diff takes time in the square of the number of changes, so the files are compared piece by piece.
    pub fn line_diff(&self) -> Vec<DiffOp> {
        let (old, new) = (self.old.text.tokenize_lines(), self.new.text.tokenize_lines());
        // It joins the equal runs of neighbouring pieces.
        let mut joined = Replace::new(Capture::new());
        let mut start = (0, 0);
        for end in landmarks(&old, &new).into_iter().chain([(old.len(), new.len())]) {
            for run in capture_diff(Algorithm::Myers, &old, start.0..end.0, &new, start.1..end.1) {
                let Ok(()) = run.apply_to_hook(&mut joined);
            }
            start = end;
        }
        let Ok(()) = joined.finish();
        joined.into_inner().into_ops()
    }
}

/// The old and new positions of the lines that occur once in each file, and have kept their place among such lines.
fn landmarks(old: &[&str], new: &[&str]) -> Vec<(usize, usize)> {
    let mut counts = FxHashMap::<&str, [usize; 2]>::default();
    for (side, lines) in [old, new].into_iter().enumerate() {
        for line in lines {
            counts.entry(*line).or_default()[side] += 1;
        }
    }
    let unique = |lines: &[&str]| Vec::from_iter((0..lines.len()).filter(|at| counts[lines[*at]] == [1, 1]));
    unique(old).into_iter().zip(unique(new)).filter(|(before, after)| old[*before] == new[*after]).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use similar::DiffTag;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]
        #[test]
        fn the_runs_lead_from_the_old_lines_to_the_new(
            old in prop::collection::vec("[a-l]\n", 0..12),
            new in prop::collection::vec("[a-l]\n", 0..12),
        ) {
            let file = |lines: &[String]| Arc::new(SourceFile::of("a", &lines.concat()));
            let (mut before, mut after) = (Vec::new(), Vec::new());
            for run in (Rewritten { old: file(&old), new: file(&new) }).line_diff() {
                before.extend_from_slice(&old[run.old_range()]);
                let lines = if run.tag() == DiffTag::Equal { &old[run.old_range()] } else { &new[run.new_range()] };
                after.extend_from_slice(lines);
            }
            prop_assert_eq!((before, after), (old, new));
        }
    }
}
