//! `bricklint check`.

use super::Outcome;
use super::baseline::BaselineArgs;
use super::check_format::Format;
use super::cost_args::CostArgs;
use super::fix::FixArgs;
use super::gate::Gate;
use super::input::InputArgs;
use super::output::OutputArgs;
use crate::analysis::Analysis;
use crate::check::{Registry, check, check_priced};
use crate::config::quantity::Dollars;
use crate::cost::CostModel;
use crate::cost::Detail;
use crate::error::Fatal;
use crate::model::Finding;
use crate::workspace::Workspace;
use crate::{fix, report};

/// The largest project in which the text report tries the fixes, which reads it again several times. In a larger one,
/// the report only points to `--diff`.
const MOST_RESOURCES_TO_TRY_FIXES: usize = 500;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// The report's format
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    gate: Gate,
    /// Run only these rules, and list their notes too (repeatable, or separated by commas)
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    select: Vec<String>,
    /// Do not run these rules (repeatable, or separated by commas)
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Count the findings by rule instead of listing them, in text or JSON
    #[arg(long, conflicts_with_all = ["diff", "with_cost"])]
    statistics: bool,
    /// Show every finding in full; otherwise a long report shortens the repeats of a rule
    #[arg(long)]
    all: bool,
    /// Exit 0 whatever is found
    #[arg(long, conflicts_with = "strict")]
    exit_zero: bool,
    /// Add the cost report after the findings, in text or Markdown
    #[arg(long = "cost", conflicts_with = "diff")]
    with_cost: bool,
    #[command(flatten)]
    baseline: BaselineArgs,
    #[command(flatten)]
    fix: FixArgs,
    /// Fail when any target of a project costs more than this many dollars a month
    #[arg(long, value_name = "AMOUNT", help_heading = "Prices and usage")]
    budget: Option<Dollars>,
    #[command(flatten)]
    cost: CostArgs,
}

pub fn run(args: &Args) -> Result<Outcome, Fatal> {
    if args.with_cost && ![Format::Text, Format::Concise, Format::Markdown].contains(&args.format) {
        return Err(Fatal("--cost goes with text or Markdown; for other formats, run `bricklint cost`".to_owned()));
    }
    if args.statistics && ![Format::Text, Format::Concise, Format::Json].contains(&args.format) {
        return Err(Fatal("--statistics goes with text or JSON".to_owned()));
    }
    let mut workspace = args.input.priced(args.cost.options()?)?;
    (workspace.options.budget, workspace.baseline) = (args.budget, args.baseline.in_force());
    (workspace.options.select, workspace.options.ignore) = (args.select.clone(), args.ignore.clone());
    if args.input.changed {
        workspace.follow_the_commit();
    }
    // Reports that are lines on standard output can follow each other. Any other is one run, with one config.
    let is_lines =
        [Format::Text, Format::Concise, Format::Github].contains(&args.format) && args.output.output.is_none();
    let parts = if args.input.changed && is_lines && !args.baseline.writes() {
        workspace.split_by_config()
    } else {
        vec![workspace]
    };
    let outcomes = parts.into_iter().map(|part| check_one(args, part)).collect::<Result<Vec<_>, _>>()?;
    Ok(Outcome::failed_if(outcomes.contains(&Outcome::Failed)))
}

fn check_one(args: &Args, mut workspace: Workspace) -> Result<Outcome, Fatal> {
    let gate = args.gate.listing(&args.select);
    let mut analysis = workspace.analyse()?;
    analysis.select_dependents();
    if let Some(outcome) = args.baseline.write(&workspace, &analysis)? {
        return Ok(outcome);
    }
    // Nothing may fail once a file has been fixed.
    let prices = if args.with_cost || args.fix.fix || args.fix.diff {
        workspace.cost_settings(&analysis)?
    } else {
        workspace.cost_settings_for_a_check(&analysis)?
    };
    let output = args.output.open(&workspace.inputs)?;
    let check = if args.fix.diff {
        args.fix.show(&analysis, &prices, &output)?
    } else {
        let remaining = args.fix.fix.then(|| args.fix.apply(&mut analysis, &prices)).transpose()?;
        let model = args.with_cost.then(|| CostModel::new(&analysis, prices.clone()));
        let mut check = match (remaining, &model) {
            (Some(remaining), _) => remaining,
            (None, Some(model)) => check_priced(model, Vec::new()),
            (None, None) => check(&analysis, &prices),
        };
        let is_listed = |finding: &Finding| args.statistics || args.format == Format::Json || gate.shows(finding);
        // Trying a fix reads the project again, which is too much for a note that is only counted.
        for finding in check.findings.iter_mut().filter(|finding| !is_listed(finding)) {
            finding.remedy = None;
        }
        let is_brief = [Format::Text, Format::Concise].contains(&args.format) && !args.all && !args.statistics;
        if is_brief && !args.fix.fix && analysis.inventory.selected().count() > MOST_RESOURCES_TO_TRY_FIXES {
            check.has_untried_fixes = check.findings.iter().any(|finding| finding.remedy.is_some());
        } else {
            fix::offer(&analysis, &prices, &mut check.findings);
        }
        let registry = Registry::new(&analysis.settings.config);
        let drawn =
            (args.format == Format::Text).then(|| report::listing::in_full(&gate.shown(&check.findings), args.all));
        let shows_amounts = |finding: &Finding| match &drawn {
            _ if args.statistics || args.format == Format::Concise => false,
            Some(drawn) => drawn.contains(&(finding.rule, finding.span)),
            None => is_listed(finding),
        };
        let mut asking =
            check.findings.iter_mut().filter(|one| registry.has_amounts(one) && shows_amounts(one)).peekable();
        if let Some(model) = &model {
            registry.attach_amounts(model, asking);
        } else if asking.peek().is_some() {
            registry.attach_amounts(&CostModel::new(&analysis, workspace.cost_settings(&analysis)?), asking);
        }
        let costs = model.filter(|_| !check.found_nothing()).map(|model| cost_report(&model, args.format));
        let report = if args.statistics {
            args.format.statistics(&check)
        } else {
            args.format.render(&analysis, &check, &gate, args.all)
        };
        args.format.write(&output, &(report + &costs.unwrap_or_default()))?;
        check
    };
    // A hook is often given only files that are none of our business.
    let nothing_where_expected = args.gate.strict && check.found_nothing() && !args.input.changed;
    let failed = nothing_where_expected || args.gate.fails_any(&check.findings);
    super::leave_for_exit((analysis, check));
    Ok(Outcome::failed_if(failed && !args.exit_zero))
}

fn cost_report(model: &CostModel<&Analysis>, format: Format) -> String {
    let document =
        report::cost::overview(&model.report(Detail::OVERVIEW), model.settings(), report::cost::Length::Brief);
    format!("\n{}", if format == Format::Markdown { document.to_markdown() } else { document.to_terminal() })
}
