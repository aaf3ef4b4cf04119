//! How a run ended, from the words of the Jobs API and of the system tables.

/// How a run ended. A run whose rows have several results counts as the last of them in this list.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Outcome {
    /// It ended, and the export does not say how.
    Ended,
    /// It ended with a result that is not known here.
    Other,
    Skipped,
    /// It failed, timed out or was cancelled.
    Failed,
    Succeeded,
    /// It succeeded after a failure, so its time is that of several attempts.
    Repaired,
}

impl Outcome {
    /// From a `result_state` or a `life_cycle_state`.
    pub fn of_state(state: &str) -> Self {
        let state = state.to_ascii_uppercase();
        let has = |words: &[&str]| words.iter().any(|word| state.contains(word));
        if state.starts_with("SUCCE") || state == "COMPLETED" {
            Self::Succeeded
        } else if has(&["SKIP", "EXCLUDED", "UPSTREAM", "DISABLED", "BLOCKED", "CONCURRENT", "QUEUE_SIZE"]) {
            Self::Skipped
        } else if has(&["FAIL", "CANCEL", "ERROR", "TIME", "EVICTED"]) {
            Self::Failed
        } else if state == "TERMINATED" {
            Self::Ended
        } else {
            Self::Other
        }
    }

    /// From a termination code. There are many, and all that are not recognised here name a cause of failure.
    pub fn of_code(code: &str) -> Self {
        Some(Self::of_state(code)).filter(|outcome| *outcome != Self::Other).unwrap_or(Self::Failed)
    }
}
