//! Checks Databricks clusters and jobs against compute policies, and prices them, offline.
#![allow(dead_code)]

mod pricing;
mod schedule;

use std::ffi::OsString;
use std::process::ExitCode;

/// Runs the command line with `args`, the program's name first.
pub fn run(_args: impl IntoIterator<Item = OsString>) -> ExitCode {
    ExitCode::from(2)
}
