//! `bricklint optimize`.

use super::Outcome;
use super::cost_args::CostArgs;
use super::fix::refuse_standard_input;
use super::input::InputArgs;
use super::output;
use super::report_args::{Format, ReportArgs};
use crate::analysis::Analysis;
use crate::config::quantity::Increase;
use crate::cost::CostModel;
use crate::error::Fatal;
use crate::optimize::{self, Plan, Risk, Step};
use crate::report::plan::{self as draw, PlanReport};
use crate::{fix, report, text};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    report: ReportArgs,
    /// Include only the steps of this risk or lower
    #[arg(long, value_enum, default_value = "medium")]
    risk: Risk,
    /// Take the least risky steps first, and stop once they save this much a month, such as 500 or 30%
    #[arg(long, value_name = "AMOUNT|PERCENT")]
    goal: Option<Increase>,
    /// Include only this step, and any that it depends on. Give a step's id, a kind of saving such as job-cluster, or a
    /// resource such as job.etl (repeatable)
    #[arg(long, value_name = "ID")]
    only: Vec<String>,
    /// Show the edits as a patch instead of a report, and write nothing
    #[arg(long, conflicts_with_all = ["format", "apply"])]
    diff: bool,
    /// Make the edits in JSON and YAML files
    #[arg(long, conflicts_with = "stdin_filename")]
    apply: bool,
    #[command(flatten)]
    cost: CostArgs,
}

pub fn run(args: &Args) -> Result<Outcome, Fatal> {
    let (format, length) = (args.report.format(), args.report.length());
    let mut workspace = args.input.priced(args.cost.options()?)?;
    let analysis = workspace.analyse()?;
    if args.diff || args.apply {
        refuse_standard_input(&analysis)?;
    }
    let model = CostModel::new(&analysis, workspace.cost_settings(&analysis)?);
    let mut plan = optimize::plan(&model, args.risk);
    if !args.only.is_empty() {
        plan = chosen(&model, &plan, &args.only)?;
    }
    if let Some(goal) = args.goal {
        plan = plan.towards(&model, goal);
    }
    let written = optimize::write(&model, &plan.steps);
    let serverless = optimize::compare_serverless(&model, &plan.today);
    let report =
        PlanReport { analysis: &analysis, plan: &plan, outcomes: &written.outcomes, serverless: &serverless, length };
    let output = args.report.output.open(&workspace.inputs)?;
    output.write(&match format {
        _ if args.diff => report::patch::patch(&written.files, &analysis.sources, &written.sources),
        Format::Text => draw::document(report).to_terminal(),
        Format::Markdown => draw::document(report).to_markdown(),
        Format::Json => draw::json(report),
        Format::Csv => draw::csv(report),
        Format::Html => report::html::plan(&model, report),
    })?;
    if args.apply {
        fix::save(&written.files)?;
        output::tell(&draw::applied(report, written.files.len()));
    } else if args.diff {
        output::tell(&draw::previewed(report));
    }
    let outcome = args.report.conclude(&model, &plan.today);
    super::leave_for_exit((plan, written, serverless));
    super::leave_for_exit(model);
    super::leave_for_exit(analysis);
    Ok(outcome)
}

/// The plan of the steps that `--only` names.
fn chosen(model: &CostModel<&Analysis>, plan: &Plan, names: &[String]) -> Result<Plan, Fatal> {
    let is_named = |step: &Step, name: &str| {
        step.id == name || step.lever.name() == name || model.analysis().inventory[step.resource].address() == name
    };
    if let Some(name) = names.iter().find(|name| !plan.steps.iter().any(|step| is_named(step, name))) {
        let advice = match plan.blocked.iter().find(|blocked| is_named(&blocked.step, name)) {
            Some(blocked) => format!("it is blocked by {}: {}", blocked.reason.rule(), blocked.reason),
            None => text::did_you_mean(name, plan.steps.iter().map(|step| step.id.as_str()))
                .unwrap_or_else(|| "`bricklint optimize` with the same --risk lists the ids".into()),
        };
        return Err(Fatal(format!("--only: the plan has no step {name}; {advice}")));
    }
    Ok(plan.only(model, |step| names.iter().any(|name| is_named(step, name))))
}
