//! `bricklint policy`.

use std::path::PathBuf;

use super::Outcome;
use super::cost_args::{CostArgs, MarketArgs};
use super::gate::Gate;
use super::input::InputArgs;
use super::output::{self, OutputArgs, warn};
use crate::analysis::Analysis;
use crate::error::Fatal;
use crate::impact::Trial;
use crate::model::Severity;
use crate::policy::Policy;
use crate::report::policy::impact::Report;
use crate::report::policy::show::{self, Shown};
use crate::workspace::BaselineChoice;
use crate::{check, text};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Show a policy's rules in plain words, and the most that one cluster under it can cost an hour
    Show(ShowArgs),
    /// Show which rules a change to a policy tightens and loosens, and which jobs and clusters it affects
    Impact(Box<ImpactArgs>),
    /// Draft a strict policy definition that all of your current clusters pass
    Suggest(SuggestArgs),
}

#[derive(clap::Args)]
#[command(mut_arg("paths", |paths| paths.help("Files or folders that hold policies, or builtin:NAME [default: .]")))]
pub struct ShowArgs {
    #[command(flatten)]
    input: InputArgs,
    /// The report's format
    #[arg(long, value_enum, default_value = "text")]
    format: ShowFormat,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    market: MarketArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ShowFormat {
    Text,
    Json,
    Markdown,
    /// The rules as one Databricks policy definition, with the family and its overrides merged
    Definition,
}

#[derive(clap::Args)]
pub struct ImpactArgs {
    /// The file of the current policy
    old: PathBuf,
    /// The file of the proposed policy
    new: PathBuf,
    #[command(flatten)]
    input: InputArgs,
    /// The report's format
    #[arg(long, value_enum, default_value = "text")]
    format: super::diff::Format,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    gate: Gate,
    #[command(flatten)]
    cost: CostArgs,
}

#[derive(clap::Args)]
pub struct SuggestArgs {
    #[command(flatten)]
    input: InputArgs,
    /// Draft it from the clusters of this type only
    #[arg(long, value_enum, value_name = "TYPE")]
    cluster_type: Option<crate::model::ClusterType>,
    /// A definition is always JSON
    #[arg(long, value_parser = ["json"], default_value = "json")]
    format: String,
    #[command(flatten)]
    output: OutputArgs,
}

pub fn run(command: &Command) -> Result<Outcome, Fatal> {
    match command {
        Command::Show(args) => show(args),
        Command::Impact(args) => impact(args),
        Command::Suggest(args) => suggest(args),
    }
}

fn show(args: &ShowArgs) -> Result<Outcome, Fatal> {
    // As with `--policy`, a file that is named is taken for a policy, and must be readable.
    let mut input = args.input.clone();
    input.policies.extend(args.input.paths.iter().filter(|path| !path.is_dir()).cloned());
    if input.paths.is_empty() {
        input.paths.clone_from(&input.policies);
    }
    let mut workspace = input.priced(args.market.options()?)?;
    let analysis = workspace.analyse()?;
    let prices = workspace.list_prices(&analysis.settings);
    let is_asked_for = |policy: &&Policy| analysis.resource_of(policy).selected || analysis.policies.is_given(policy);
    let with_ceiling = |policy| Shown {
        resource: analysis.resource_of(policy),
        policy,
        ceiling: crate::ceiling::ceiling(&analysis, &prices, policy),
    };
    let policies: Vec<Shown> = analysis.policies.all().filter(is_asked_for).map(with_ceiling).collect();
    args.output.open(&workspace.inputs)?.write(&match (args.format, policies.as_slice()) {
        (_, []) => return Err(Fatal("found no policy here; name a file, or a starter as builtin:NAME".to_owned())),
        (ShowFormat::Text, _) => show::document(&analysis.sources, &policies).to_terminal(),
        (ShowFormat::Markdown, _) => show::document(&analysis.sources, &policies).to_markdown(),
        (ShowFormat::Json, _) => show::json(&analysis.sources, &policies),
        (ShowFormat::Definition, [only]) if !only.policy.is_partly_unknown() => definition(only.policy),
        (ShowFormat::Definition, [_]) => {
            return Err(Fatal(
                "cannot print the definition, since some of the policy's rules cannot be known offline".to_owned(),
            ));
        }
        (ShowFormat::Definition, all) => {
            let advice = "name one file, or one target with --target";
            return Err(Fatal(format!(
                "--format definition prints one policy, but {} were found; {advice}",
                all.len()
            )));
        }
    })?;
    // The holes are in the report already.
    let faults = policies.iter().flat_map(|shown| shown.policy.faults.clone());
    let faults = check::as_configured(&analysis, faults.collect());
    output::tell_findings(&analysis.sources, &faults);
    Ok(Outcome::failed_if(tell_gaps(&analysis) || faults.iter().any(|fault| fault.severity == Severity::Error)))
}

fn definition(policy: &Policy) -> String {
    for rule in policy.describe().iter().filter(|rule| rule.has_placeholder) {
        warn(&format!("complete the rule for {} before use: a value is secret, or not known offline", rule.attribute));
    }
    show::definition(policy)
}

fn impact(args: &ImpactArgs) -> Result<Outcome, Fatal> {
    let mut input = args.input.clone();
    input.policies.extend([args.old.clone(), args.new.clone()]);
    let mut workspace = input.priced(args.cost.options()?)?;
    workspace.baseline = BaselineChoice::Configured;
    let analysis = workspace.analyse()?;
    let prices = workspace.cost_settings(&analysis)?;
    let trial = Trial::new(analysis);
    if trial.policies().next().is_none() {
        let [old, new] = [&args.old, &args.new].map(|path| path.display());
        return Err(Fatal(format!("no policy in {old} has the id or the name of one in {new}")));
    }
    let impact = trial.impact(&prices);
    let report = Report { trial: &trial, impact: &impact, shown: &args.gate.shown(&impact.findings) };
    args.output.open(&workspace.inputs)?.write(&match args.format {
        super::diff::Format::Text => report.to_terminal(),
        super::diff::Format::Json => report.to_json(),
        super::diff::Format::Markdown => report.to_markdown(),
    })?;
    let is_in_doubt = impact.governed.is_empty() || !trial.after.gaps().is_empty();
    let fails = args.gate.fails_any(&impact.findings);
    Ok(Outcome::failed_if(tell_gaps(&trial.after) || fails || (args.gate.strict && is_in_doubt)))
}

fn suggest(args: &SuggestArgs) -> Result<Outcome, Fatal> {
    let analysis = args.input.workspace()?.analyse()?;
    let is_unreadable = tell_gaps(&analysis);
    let clusters = analysis.inventory.selected().flat_map(|resource| resource.clusters());
    let clusters = clusters.filter(|cluster| args.cluster_type.is_none_or(|wanted| wanted == cluster.cluster_type()));
    let (unknown, clusters): (Vec<_>, Vec<_>) = clusters.partition(|cluster| cluster.spec.as_map().is_none());
    let suggestion = analysis.policies.suggest(&analysis.inventory, &clusters);
    let suggestion = suggestion.ok_or_else(|| Fatal("found no cluster to draft a policy from".to_owned()))?;
    args.output.open(&analysis.sources.inputs)?.write(&show::native(&suggestion.definition))?;
    unknown
        .iter()
        .for_each(|cluster| warn(&format!("{} is not known offline, so it may not pass", cluster.describe())));
    for (path, reason) in &suggestion.left_out {
        warn(&format!("no rule for {path}: {reason}"));
    }
    if !suggestion.no_longer_filled.is_empty() {
        let paths = text::join(&suggestion.no_longer_filled, "and");
        warn(&format!("today's policies fill in {paths}, and this one does not"));
    }
    output::tell(&format!("Based on {}.\n", text::count(clusters.len(), "cluster")));
    Ok(Outcome::failed_if(is_unreadable))
}

/// Says what could not be read, and whether any of that is an error.
fn tell_gaps(analysis: &Analysis) -> bool {
    output::tell_findings(&analysis.sources, &analysis.gaps());
    analysis.has_unreadable_input()
}
