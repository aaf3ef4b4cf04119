//! The one error that stops a run. Faults in the files being checked are findings instead.

use std::fmt;

/// Why bricklint could not run (exit code 2), in words that name the cause.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fatal(pub String);

impl fmt::Display for Fatal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Fatal {}
