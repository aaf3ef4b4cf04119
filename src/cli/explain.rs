//! `bricklint explain`.

use super::input::InputArgs;
use super::{Outcome, output};
use crate::check::Registry;
use crate::error::Fatal;
use crate::report;

#[derive(clap::Args)]
pub struct Args {
    /// The rule's name; without one, all rules are listed
    rule: Option<String>,
    /// The report's format
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Take house rules from this config instead of the nearest bricklint.toml
    #[arg(long, value_name = "FILE")]
    config: Option<std::path::PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn run(args: &Args) -> Result<Outcome, Fatal> {
    let workspace = InputArgs { config: args.config.clone(), ..InputArgs::default() }.workspace()?;
    let config = workspace.settings(&workspace.sources(), &workspace.options).map(|settings| settings.config);
    // The built-in pages may be what helps to mend the config.
    let config = config.inspect_err(|fault| workspace.warn(&format!("house rules are left out: {fault}")));
    let registry = Registry::new(&config.unwrap_or_default());
    let rule = args.rule.as_deref().map(|name| registry.find(name)).transpose().map_err(Fatal)?;
    output::print(&match (args.format, rule) {
        (Format::Text, Some(rule)) => report::rules::page(rule),
        (Format::Text, None) => report::rules::list(&registry.rules),
        (Format::Json, _) => report::rules::json(rule.map_or(&registry.rules, std::slice::from_ref)),
    })?;
    Ok(Outcome::Passed)
}
