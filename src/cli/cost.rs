//! `bricklint cost`.

use super::Outcome;
use super::cost_args::CostArgs;
use super::input::{InputArgs, assignment};
use super::report_args::{Format, ReportArgs};
use crate::analysis::Analysis;
use crate::cost::{CostModel, Detail, Edit, Report, Sweep, TagGroup};
use crate::error::Fatal;
use crate::model::Resource;
use crate::report::cost::Length;
use crate::report::document::Document;
use crate::report::{self, cost as draw};
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    report: ReportArgs,
    /// Show the arithmetic for one resource, such as etl or cluster.shared
    #[arg(long, value_name = "NAME")]
    explain: Option<String>,
    /// Add up the costs for each value of a tag, such as tag:team
    #[arg(long, value_name = "tag:KEY", value_parser = tag_key, conflicts_with = "explain")]
    group_by: Option<String>,
    /// Compare the cost at several values of an attribute or a usage setting, such as num_workers=2,4,8
    #[arg(long, value_name = "PATH=A,B,C", value_parser = assignment, conflicts_with_all = ["explain", "group_by"])]
    sweep: Option<(String, String)>,
    #[command(flatten)]
    cost: CostArgs,
}

/// What is shown of a report.
enum View<'a> {
    Overview,
    Explanation,
    Groups(&'a str, Vec<TagGroup>),
    Sweep(Sweep),
}

pub fn run(args: &Args) -> Result<Outcome, Fatal> {
    let (format, length) = (args.report.format(), args.report.length());
    let mut workspace = args.input.priced(args.cost.options()?)?;
    let analysis = workspace.analyse()?;
    let model = CostModel::new(&analysis, workspace.cost_settings(&analysis)?);
    let report = match &args.explain {
        Some(name) => {
            let estimates =
                named(&analysis, name)?.into_iter().filter_map(|one| model.estimate(one, Detail::SideBySide));
            Report::new(estimates.collect(), Vec::new())
        }
        None if matches!(format, Format::Json | Format::Html) => model.report(Detail::Full),
        None => model.report(Detail::OVERVIEW),
    };
    let view = match (&args.explain, &args.group_by, &args.sweep) {
        (Some(_), ..) => View::Explanation,
        (_, Some(key), _) => View::Groups(key, model.groups(&report.estimates, key)),
        (.., Some((path, values))) => View::Sweep(sweep(&model, path, values)?),
        _ => View::Overview,
    };
    args.report.output.open(&workspace.inputs)?.write(&match format {
        Format::Text => document(&view, &model, &report, length).to_terminal(),
        Format::Markdown => document(&view, &model, &report, length).to_markdown(),
        Format::Json => json(&view, &model, &report),
        Format::Csv => csv(&view, &analysis, &report),
        Format::Html => html(&view, &model, &report),
    })?;
    let outcome = args.report.conclude(&model, &report);
    super::leave_for_exit((view, report));
    super::leave_for_exit(model);
    super::leave_for_exit(analysis);
    Ok(outcome)
}

fn document(view: &View, model: &CostModel<&Analysis>, report: &Report, length: Length) -> Document {
    match view {
        View::Explanation => draw::explain(&report.estimates, &model.analysis().sources),
        View::Groups(key, groups) if !groups.is_empty() => {
            draw::compare::groups(key, groups, report, model.settings(), length)
        }
        View::Sweep(sweep) if !report.totals.is_empty() => draw::compare::sweep(sweep, model.settings(), length),
        _ => draw::overview(report, model.settings(), length),
    }
}

fn json(view: &View, model: &CostModel<&Analysis>, report: &Report) -> String {
    let (analysis, measured) = (model.analysis(), &model.settings().measured);
    let mut body = draw::json::report(report, &analysis.sources);
    if measured.is_given {
        body["history"] = draw::json::history(measured, &analysis.inventory);
    }
    if let Some(reconciliation) = &report.reconciliation {
        body["reconciliation"] = draw::reconciliation::json(reconciliation, &analysis.inventory);
    }
    match view {
        View::Groups(key, groups) => body["groups"] = draw::json::groups(key, groups, &analysis.inventory),
        View::Sweep(sweep) => body["sweep"] = draw::json::sweep(sweep),
        View::Overview | View::Explanation => {}
    }
    report::json_document(body)
}

fn csv(view: &View, analysis: &Analysis, report: &Report) -> String {
    match view {
        View::Groups(key, groups) => draw::csv::groups(key, groups),
        View::Sweep(sweep) => draw::csv::sweep(sweep, &analysis.sources),
        View::Overview | View::Explanation => draw::csv::estimates(report, &analysis.sources),
    }
}

fn html(view: &View, model: &CostModel<&Analysis>, report: &Report) -> String {
    match view {
        View::Overview => report::html::report(model, report),
        View::Explanation => report::html::explain(model, &report.estimates),
        View::Groups(..) | View::Sweep(_) => report::html::document(model, &document(view, model, report, Length::All)),
    }
}

fn sweep(model: &CostModel<&Analysis>, path: &str, values: &str) -> Result<Sweep, Fatal> {
    let priced = |value: &str| {
        let edit = Edit::new(path, value).map_err(|cause| Fatal(format!("--sweep: {cause}")))?;
        let edited = CostModel::new(model.analysis(), model.settings().clone().edited([&edit]));
        Ok((value.to_owned(), edited.report(Detail::FIGURES)))
    };
    let values: Vec<_> =
        values.split(',').map(str::trim).filter(|value| !value.is_empty()).map(priced).collect::<Result<_, _>>()?;
    if values.is_empty() {
        return Err(Fatal("--sweep needs values, such as num_workers=2,4,8".into()));
    }
    Ok(Sweep { path: path.into(), as_written: model.report(Detail::FIGURES), values })
}

fn tag_key(text: &str) -> Result<String, &'static str> {
    text.strip_prefix("tag:")
        .filter(|key| !key.is_empty())
        .map(String::from)
        .ok_or("expected tag:KEY, such as tag:team")
}

/// The resources that `name` is the address, key or name of: one for each target.
fn named<'a>(analysis: &'a Analysis, name: &str) -> Result<Vec<&'a Resource>, Fatal> {
    let priced = || analysis.priced_resources();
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
