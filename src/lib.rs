//! Checks Databricks clusters and jobs against compute policies, and prices them, offline.
//!
//! The library exists for the binary: its interface is the command line. `docs/architecture.md` maps the modules.

mod analysis;
mod budget;
mod ceiling;
mod check;
mod cli;
mod comparison;
mod config;
mod constraints;
mod cost;
mod diff;
mod error;
mod fingerprint;
mod fix;
#[cfg(any(fuzzing, test))]
pub mod fuzz;
mod graph;
mod history;
mod house;
mod impact;
mod lint;
mod memo;
mod model;
mod optimize;
mod policy;
mod pricing;
mod read;
mod report;
mod rules;
mod runtime;
mod schedule;
mod schema;
mod server;
mod source;
mod sync;
mod syntax;
mod text;
mod whatif;
mod words;
mod workspace;

use std::ffi::OsString;
use std::process::ExitCode;

/// Runs the command line with `args`, the program's name first.
pub fn run(args: impl IntoIterator<Item = OsString>) -> ExitCode {
    cli::run(args)
}
