//! Every test here runs the real binary on files in a scratch folder.

mod conformance;
mod cost;
mod cost_history;
mod cost_reports;
mod pulumi_yaml;
mod python;
mod python_libraries;
mod rule_pages;
mod adoption;
mod bundle;
mod check;
mod mangled;
mod savings;
mod support;
mod terraform;
mod terraform_plan;
