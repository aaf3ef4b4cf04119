//! `bricklint prices`.

use std::path::PathBuf;

use super::Outcome;
use super::cost_args::MarketArgs;
use super::input::InputArgs;
use super::output::OutputArgs;
use crate::config::Options;
use crate::cost::{NodePrices, PriceList, Settings};
use crate::error::Fatal;
use crate::pricing::{Cloud, NodeType};
use crate::report::{self, cost::prices};

#[derive(clap::Args)]
pub struct Args {
    /// Show this node type, or all whose names contain this text [default: show the prices of DBUs]
    node_type: Option<String>,
    /// The cloud whose prices to show [default: the cloud of the node type or the region, or else aws]
    #[arg(long, value_enum)]
    cloud: Option<Cloud>,
    #[command(flatten)]
    market: MarketArgs,
    /// From an export of list prices, take those in effect on this date [default: today]
    #[arg(long, value_name = "YYYY-MM-DD")]
    as_of: Option<jiff::civil::Date>,
    /// Use this config instead of the nearest bricklint.toml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The report's format
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    output: OutputArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn run(args: &Args) -> Result<Outcome, Fatal> {
    let workspace = InputArgs::default().priced(args.market.options()?)?;
    let options = Options { cloud: args.cloud, as_of: args.as_of, config: args.config.clone(), ..Options::default() };
    let settings = workspace.list_prices(&workspace.settings(&workspace.sources(), &options)?);
    let (document, json) = match &args.node_type {
        Some(name) => {
            let nodes = node_types(&settings, name, args.cloud)?;
            (prices::node_types(&nodes), prices::node_types_json(&nodes))
        }
        None => {
            let list = PriceList::new(&settings.catalogue, settings.general_market(None));
            (prices::list(&list), prices::list_json(&list))
        }
    };
    args.output.open(&workspace.inputs)?.write(&match args.format {
        Format::Text => document.to_terminal(),
        Format::Json => report::json_document(json),
    })?;
    Ok(Outcome::Passed)
}

/// The type of this very name, else those whose names hold it, smallest first.
fn node_types(settings: &Settings, name: &str, cloud: Option<Cloud>) -> Result<Vec<NodePrices>, Fatal> {
    let prices =
        |name: &str| NodePrices::new(&settings.catalogue, settings.general_market(Cloud::of_node_type(name)), name);
    let exact = prices(name);
    if exact.listed.is_some() || exact.dbu_rate.is_some() || exact.on_demand.is_some() {
        return Ok(vec![exact]);
    }
    let part = name.to_ascii_lowercase();
    let listed = Cloud::ALL.into_iter().filter(|each| cloud.is_none_or(|cloud| cloud == *each)).flat_map(NodeType::all);
    let mut found: Vec<NodeType> = listed.filter(|listed| listed.name.to_ascii_lowercase().contains(&part)).collect();
    found.sort_by_key(|listed| (listed.cloud, listed.cores, listed.memory_gb));
    if found.is_empty() {
        let advice = NodeType::nearest(name).map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
        return Err(Fatal(format!("the catalogue has no node type {name}{advice}")));
    }
    Ok(found.iter().map(|listed| prices(listed.name)).collect())
}
