//! `bricklint explain`.

use serde_json::{Value as Json, json};

use super::{Outcome, output};
use crate::error::Fatal;
use crate::report;
use crate::rules::{self, RULES, Rule};

#[derive(clap::Args)]
pub struct Args {
    /// The rule's name; without one, all rules are listed
    rule: Option<String>,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn run(args: &Args) -> Result<Outcome, Fatal> {
    let rule = args.rule.as_deref().map(rules::find).transpose().map_err(Fatal)?;
    output::print(&match (args.format, rule) {
        (Format::Text, Some(rule)) => report::rules::page(rule),
        (Format::Text, None) => report::rules::list(),
        (Format::Json, _) => {
            let entry = |rule: &Rule| json!({"rule": rule.id, "severity": rule.severity, "summary": rule.summary(), "page": rule.page});
            report::json_document(
                json!({"rules": rule.map_or(RULES, std::slice::from_ref).iter().map(entry).collect::<Json>()}),
            )
        }
    })?;
    Ok(Outcome::Passed)
}
