//! Estimates for people and for programs.

pub(super) mod cells;
pub mod compare;
pub mod csv;
mod diff;
mod explain;
mod gaps;
pub mod json;
mod length;
mod next_step;
pub mod notes;
mod opening;
mod overview;
pub mod prices;
pub mod reconciliation;

pub use diff::Diff;
pub use explain::explain;
pub use length::Length;
pub(super) use opening::Deployment;
pub use overview::{overview, workflows_and_history};
