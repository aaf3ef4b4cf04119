//! Estimates for people and for programs.
//!
//! What people read is first a [`Document`], which is then laid out for the terminal or as Markdown.

pub mod compare;
pub mod csv;
pub(super) mod diff;
pub(super) mod document;
mod explain;
pub mod json;
mod markdown;
pub mod notes;
mod overview;
pub mod prices;
mod terminal;

pub use diff::Diff;
pub use document::Document;
pub use explain::explain;
pub use overview::{overview, workflows_and_history};
