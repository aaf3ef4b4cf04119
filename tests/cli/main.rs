//! Every test here runs the real binary on files in a scratch folder.

mod adoption;
mod bundle;
mod check;
mod conformance;
mod cost;
mod cost_history;
mod cost_reports;
mod fix;
mod fix_layouts;
mod fix_limits;
mod html;
mod mangled;
mod pulumi_yaml;
mod python;
mod python_libraries;
mod rule_pages;
mod savings;
mod support;
mod terraform;
mod terraform_plan;
mod whatif;
