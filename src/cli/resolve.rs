//! `bricklint resolve`.

use super::Outcome;
use super::input::InputArgs;
use super::output::{self, OutputArgs};
use crate::error::Fatal;
use crate::report;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// The report's format
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    output: OutputArgs,
    /// Also fail when nothing is found, or part of the input is not analysed
    #[arg(long)]
    strict: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn run(args: &Args) -> Result<Outcome, Fatal> {
    let analysis = args.input.workspace()?.analyse()?;
    args.output.open(&analysis.sources.inputs)?.write(&match args.format {
        Format::Text => report::resolve::text(&analysis),
        Format::Json => report::resolve::json(&analysis),
    })?;
    let gaps = analysis.gaps();
    output::tell_findings(&analysis.sources, &gaps);
    let found_nothing = analysis.inventory.selected().next().is_none();
    Ok(Outcome::failed_if(analysis.has_unreadable_input() || (args.strict && (found_nothing || !gaps.is_empty()))))
}
