//! `bricklint diff`.

use super::Outcome;
use super::cost_args::CostArgs;
use super::gate::Gate;
use super::input::InputArgs;
use super::output::OutputArgs;
use crate::check::{Registry, check_priced};
use crate::comparison::Comparison;
use crate::config::quantity::{Increase, Percent};
use crate::cost::{CostModel, Detail};
use crate::diff::Revision;
use crate::error::Fatal;
use crate::report::cost::Diff;
use crate::workspace::BaselineChoice;
use crate::{fix, rules};

const STRICT_HELP: &str = "Also fail on new warnings, when anything could not be checked, when a change cannot be \
                           priced in full, and when no resource is found";

#[derive(clap::Args)]
#[command(mut_arg("strict", |strict| strict.help(STRICT_HELP)))]
pub struct Args {
    /// The git revision to compare the files on disk with, such as origin/main or HEAD
    #[arg(long, value_name = "REV")]
    base: String,
    /// Fail when a target's monthly cost rises by more than this, such as 200 or 10%
    #[arg(long, value_name = "AMOUNT|PERCENT")]
    max_increase: Option<Increase>,
    /// Fail when the monthly cost of any one resource rises by more than this, such as 50%. Without a monthly cost, its
    /// cost for a run or an hour is compared, or else its number of runs
    #[arg(long, value_name = "PERCENT")]
    max_increase_each: Option<Percent>,
    #[command(flatten)]
    input: InputArgs,
    /// The report's format
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    gate: Gate,
    #[command(flatten)]
    cost: CostArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    /// A pull request comment
    Markdown,
}

pub fn run(args: &Args) -> Result<Outcome, Fatal> {
    let mut workspace = args.input.priced(args.cost.options()?)?;
    workspace.baseline = BaselineChoice::Configured;
    let comparison = Comparison::new(&workspace, &args.base)?;
    let Comparison { base, head, commit, .. } = &comparison;
    let old = CostModel::new(base, workspace.cost_settings(base)?);
    let new = CostModel::new(head, workspace.cost_settings(head)?.billed_under(&base.inventory));
    let (old_costs, new_costs) = (old.report(Detail::Workings), new.report(Detail::Workings));
    let totals = crate::diff::diff(
        Revision { analysis: base, report: &old_costs },
        Revision { analysis: head, report: &new_costs },
    );
    let of_totals = args.max_increase.map(|allowed| rules::increase::check_totals(&totals, allowed));
    let of_each =
        args.max_increase_each.map(|allowed| rules::increase::check_each(&totals, allowed.0, &head.inventory));
    let increases = of_totals.into_iter().chain(of_each).flatten().collect();
    let (before, now) = (check_priced(&old, Vec::new()), check_priced(&new, increases));
    let mut findings = comparison.new_findings(&before.findings, &now.findings);
    Registry::new(&head.settings.config).attach_amounts(&new, &mut findings);
    fix::offer(head, new.settings(), &mut findings);

    let shown = args.gate.shown(&findings);
    let diff = Diff { base: &args.base, commit, head, totals: &totals, findings: &findings, shown: &shown };
    args.output.open(&workspace.inputs)?.write(&match args.format {
        Format::Text => diff.to_terminal(),
        Format::Json => diff.to_json(),
        Format::Markdown => diff.to_markdown(),
    })?;
    // The summary counts what could not be compared, and only a new part is among the findings.
    let mut old_gaps = head.gaps();
    old_gaps.retain(|gap| !shown.iter().any(|finding| finding.span == gap.span && finding.rule == gap.rule));
    super::output::tell_findings(&head.sources, &old_gaps);
    let found_nothing = before.found_nothing() && now.found_nothing() && !args.input.changed;
    let is_in_doubt = found_nothing || !head.gaps().is_empty() || totals.iter().any(|total| !total.is_complete());
    Ok(Outcome::failed_if((args.gate.strict && is_in_doubt) || args.gate.fails_any(&findings)))
}
