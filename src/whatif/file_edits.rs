//! The user's edits as a patch to the project's files, made and checked by the fix engine.

use askama::Template;

use super::controls::{self, ResourceControls};
use super::project::Project;
use super::query::Query;
use super::user_edits::UserEdits;
use crate::config::usage::UsageTable;
use crate::config::{self, Config};
use crate::cost::{self, Adjustable, CostModel, Detail, Edit, Selector, WhatIf};
use crate::fix::{self, Outcome, Setting, Step, Written};
use crate::model::{Action, Change, Kind, Resource, ResourceId};
use crate::report::{patch, place};
use crate::words;

#[derive(Template, Default)]
#[template(path = "file_edits.html", config = "src/report/html/askama.toml")]
pub struct FileEdits {
    /// Why there is no patch.
    refusal: Option<String>,
    /// The lines of a unified diff.
    patch: Vec<String>,
    /// What to change in code: each place, and then its lines.
    by_hand: Vec<String>,
    /// Set where the edited files would not give the page's figures.
    mismatch: Option<String>,
    pub has_buttons: bool,
}

impl FileEdits {
    /// The overview changes only prices.
    pub fn of_project(project: &Project, query: &Query) -> Self {
        let (_, edits) = controls::of_project(project, query);
        let step = Step { settings: settings(project, &edits.edits), ..Step::default() };
        Self::new(project, &fix::write(project.analysis(), project.model().settings(), &[step]))
    }

    pub fn of_resource(project: &Project, resource: &Resource, query: &Query) -> Option<Self> {
        let ResourceControls { edits, adjustable, .. } = controls::of_resource(project, resource, query);
        let (model, selector) = (project.model(), Selector::of(resource, &project.analysis().inventory));
        let what_if = model.what_if(resource, &edits.edits)?;
        let mut changes = spec_changes(resource, &adjustable, &edits);
        let mut usage = edits.edits.clone();
        if let Some(expression) = take_schedule(resource, &adjustable, &mut usage) {
            changes.extend(schedule_changes(resource, &expression).into_iter().map(|change| (resource.id, change)));
        }
        // A speed-up applies only while a cluster differs from its file, so the run times that it gives are written.
        let unscaled = model.adjustable(resource, &edits.settings).durations;
        for ((key, scaled), _) in
            what_if.durations(resource).iter().zip(&unscaled).filter(|(scaled, unscaled)| scaled != unscaled)
        {
            usage.extend(Edit::usage(&format!("{}.duration", selector.task(key.as_deref())), &scaled.to_string()));
        }
        let steps =
            [Step { changes, ..Step::default() }, Step { settings: settings(project, &usage), ..Step::default() }];
        let written = fix::write(project.analysis(), &edits.settings, &steps);
        let mut shown = Self::new(project, &written);
        if shown.refusal.is_none() {
            shown.mismatch = mismatch(project, resource, &steps[0], &written, &what_if);
        }
        Some(shown)
    }

    fn new(project: &Project, written: &Written) -> Self {
        let (sources, mut by_hand) = (&project.analysis().sources, Vec::new());
        for outcome in &written.outcomes {
            match outcome {
                Outcome::Applied => {}
                // Half of the edits would give other figures than the page's.
                Outcome::Refused(reason) => return Self { refusal: Some(reason.to_string()), ..Self::default() },
                Outcome::ByHand(edits) => {
                    for edit in edits {
                        by_hand.push(format!("# {}, {}", place(sources, edit.at), edit.subject));
                        by_hand.extend_from_slice(&edit.lines);
                    }
                }
            }
        }
        let patch = anstream::adapter::strip_str(&patch::patch(&written.files, sources, &written.sources)).to_string();
        Self { patch: patch.split_terminator('\n').map(String::from).collect(), by_hand, ..Self::default() }
    }

    fn class(line: &str) -> &'static str {
        match line.chars().next() {
            _ if line.starts_with("--- ") || line.starts_with("+++ ") => "path",
            Some('+') => "added",
            Some('-') => "removed",
            Some('#' | '@') => "comment",
            _ => "",
        }
    }
}

/// The changes that write each `--set` into the resource, or into the cluster that it runs on.
fn spec_changes(resource: &Resource, adjustable: &Adjustable, edits: &UserEdits) -> Vec<(ResourceId, Change)> {
    let of_clusters = adjustable
        .clusters
        .iter()
        .flat_map(|cluster| cluster.changes(&edits.settings).into_iter().map(|change| (cluster.owner.id, change)));
    let own = edits.settings.sets.iter().flat_map(|set| set.changes_to(resource)).map(|change| (resource.id, change));
    of_clusters.chain(own).collect()
}

/// A job's schedule goes into its spec. It stays a setting too where the config would override the spec.
fn take_schedule(resource: &Resource, adjustable: &Adjustable, edits: &mut Vec<Edit>) -> Option<String> {
    if resource.kind != Kind::Job || resource.facts.one_time || resource.facts.dialect.is_some() {
        return None;
    }
    let (at, expression) = edits.iter().enumerate().find_map(|(at, edit)| match edit {
        Edit::Usage { key, value, .. } if key.ends_with(".schedule") => Some((at, value.clone())),
        _ => None,
    })?;
    if adjustable.schedule.is_none() && adjustable.runs_per_month.is_none() {
        edits.remove(at);
    }
    Some(expression)
}

/// The page's schedule is never paused, and takes the place of every other trigger.
fn schedule_changes(job: &Resource, expression: &str) -> Vec<Change> {
    let set = |key: &str, value: &str| Change::new(["schedule", key], Action::Set(value.into()));
    let others = ["trigger", "triggers", "continuous"].into_iter().filter(|key| job.spec.has(key));
    let mut changes: Vec<Change> = others.map(|key| Change::new([key], Action::Replace(Vec::new()))).collect();
    changes.push(set("quartz_cron_expression", expression));
    if job.spec.field("schedule.timezone_id").is_absent() {
        changes.push(set("timezone_id", "UTC"));
    }
    if !job.spec.has("schedule") || job.spec.field("schedule.pause_status").str().or("UNPAUSED") != Some("UNPAUSED") {
        changes.push(set("pause_status", "UNPAUSED"));
    }
    changes
}

/// The keys of the config that keep these edits.
fn settings(project: &Project, edits: &[Edit]) -> Vec<Setting> {
    let mut settings = Vec::new();
    for edit in edits {
        match edit {
            Edit::Usage { key, value, .. } if key.contains('.') => {
                settings.extend(Setting::new(&format!("usage.{key}"), value))
            }
            Edit::Usage { key, value, .. } => {
                let mut paths = vec![vec![key.clone()]];
                overriding(&project.analysis().settings.config.usage, vec!["usage".into()], key, &mut paths);
                settings.extend(paths.into_iter().map(|path| Setting { path, value: value.clone() }));
            }
            Edit::DbuDiscount(share) => settings.extend(Setting::new("prices.dbu_discount", &share.to_string())),
            Edit::VmDiscount(share) => settings.extend(Setting::new("prices.vm_discount", &share.to_string())),
            Edit::Attribute(_) | Edit::Spec { .. } => {}
        }
    }
    settings
}

/// Adds the path of each `region` or `tier` in a table of `[usage]`, since it would override the general one.
fn overriding(table: &UsageTable, path: Vec<String>, key: &str, paths: &mut Vec<Vec<String>>) {
    let of_kinds = table.resources.iter().filter_map(|(kind, tables)| Some((kind.row().usage_table?, tables)));
    for (group, tables) in [("projects", &table.projects), ("targets", &table.targets)].into_iter().chain(of_kinds) {
        for (name, inner) in tables {
            overriding(inner, [&path[..], &[group.into(), name.clone()]].concat(), key, paths);
        }
    }
    if (key == "region" && table.region.is_some()) || (key == "tier" && table.tier.is_some()) {
        paths.push([path, vec![key.into()]].concat());
    }
}

/// A warning if the edited files would not give the page's figures, under the server's flags other than `--set`.
fn mismatch(project: &Project, resource: &Resource, specs: &Step, written: &Written, page: &WhatIf) -> Option<String> {
    let (analysis, now) = (project.analysis(), project.model().settings());
    let config = match written.files.iter().find(|file| file.old.path.extension().is_some_and(|end| end == "toml")) {
        Some(file) => Config::parse(&file.new).ok()?,
        None => analysis.settings.config.clone(),
    };
    let from_files = cost::Settings::new(&config::Settings { config, ..analysis.settings.clone() });
    let flag = |discount: Option<cost::Sourced<_>>| discount.filter(|discount| discount.source == cost::Source::Flag);
    let settings = cost::Settings {
        usage: from_files.usage,
        dbu_discount: flag(now.dbu_discount).or(from_files.dbu_discount),
        vm_discount: flag(now.vm_discount).or(from_files.vm_discount),
        sets: Vec::new(),
        ..now.clone()
    };
    let model = CostModel::new(analysis.clone(), settings);
    let edits = specs
        .changes
        .iter()
        .map(|(resource, change)| Edit::Spec { resource: *resource, changes: vec![change.clone()] });
    let scenario = model.scenario(resource.id).edited(&Vec::from_iter(edits));
    let edited = scenario.detailed_estimate(scenario.resource(resource.id), Detail::FIGURES)?;
    let differing = edited.totals().into_iter().zip(page.estimate.totals()).zip(["a month", "a run", "an hour"]);
    let ((amount, _), basis) = differing.into_iter().find(|((edited, shown), _)| edited != shown)?;
    let amount = amount.map_or_else(|| "no figure".into(), words::dollars);
    Some(format!(
        "With these edits, the files give {amount} for {basis}, which is not the figure above. \
         A flag of this server, a setting in the config or a policy overrides part of them."
    ))
}
