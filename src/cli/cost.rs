//! `bricklint cost`.

use super::Outcome;
use super::cost_args::{CostArgs, warn};
use super::input::InputArgs;
use super::output::{self, OutputArgs};
use crate::analysis::Analysis;
use crate::cost::{Costing, Report};
use crate::error::Fatal;
use crate::model::{Kind, Resource};
use crate::report::{self, cost as draw};
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    output: OutputArgs,
    /// Show the arithmetic for one resource, such as etl or cluster.shared
    #[arg(long, value_name = "NAME")]
    explain: Option<String>,
    /// Also fail when anything is unpriced, or nothing is found
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    cost: CostArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn run(args: &Args) -> Result<Outcome, Fatal> {
    let analysis = args.input.analyse()?;
    let costing = Costing::new(&analysis, args.cost.settings(&analysis)?);
    let report = match &args.explain {
        Some(name) => costing.report_on(&named(&analysis, name)?),
        None => costing.report(),
    };
    args.output.write(&render(args, &costing, &report))?;
    let gaps = analysis.gaps();
    output::tell(&report::terminal::findings(&analysis.sources, &gaps));
    let unmatched = costing.settings().unmatched(&analysis);
    unmatched.iter().for_each(|warning| warn(warning));
    let is_whole = !report.totals.is_empty() && report.totals.iter().all(|total| total.complete);
    let is_clean = is_whole && gaps.is_empty() && unmatched.is_empty();
    Ok(Outcome::failed_if(analysis.has_unreadable_input() || (args.strict && !is_clean)))
}

fn render(args: &Args, costing: &Costing<&Analysis>, report: &Report) -> String {
    let sources = &costing.analysis().sources;
    let document = || match args.explain {
        Some(_) => draw::explain(&report.estimates, sources),
        None => draw::overview(report, costing.settings()),
    };
    match args.format {
        Format::Text => document().to_terminal(),
        Format::Json => report::json_document(draw::json::report(report, sources)),
    }
}

/// The resources that `name` is the address, key or name of: one for each target.
fn named<'a>(analysis: &'a Analysis, name: &str) -> Result<Vec<&'a Resource>, Fatal> {
    let priced = || analysis.inventory.selected().filter(|resource| resource.kind != Kind::Policy);
    let is_named =
        |resource: &&Resource| resource.address() == name || resource.key == name || resource.name() == Some(name);
    let found: Vec<&Resource> = priced().filter(is_named).collect();
    if !found.is_empty() {
        return Ok(found);
    }
    let addresses: Vec<String> = priced().map(Resource::address).collect();
    let advice = text::did_you_mean(name, priced().map(|resource| &resource.key).chain(&addresses).map(String::as_str));
    Err(Fatal(format!(
        "--explain: nothing is called {name}; {}",
        advice.unwrap_or_else(|| "`bricklint cost` lists the names".into())
    )))
}
