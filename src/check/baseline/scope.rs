//! What a run was able to check. A baseline entry with no finding counts as fixed only if the run could have found it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::analysis::Analysis;
use crate::check::{Registry, is_about_a_gap};
use crate::config::BaselineEntry;
use crate::model::{Finding, Resource, Severity, rule};
use crate::source::{SourceFile, formats, paths};
use crate::syntax;

pub(in crate::check) struct Scope<'a> {
    analysis: &'a Analysis,
    registry: Registry,
    /// The files that were checked.
    files: FxHashSet<PathBuf>,
    /// The resources, each with an attribute or as a whole, and the budgets that were not checked.
    unchecked: FxHashSet<[Option<String>; 3]>,
    /// The files and projects that were not read in full, each with whether that is for an error.
    unread: Vec<(PathBuf, bool)>,
    has_variable_files: bool,
}

impl<'a> Scope<'a> {
    /// The scope of a run. `findings` are all that the rules gave, including those that are ignored or in the baseline.
    pub fn new(analysis: &'a Analysis, findings: &[Finding]) -> Self {
        let Analysis { sources, settings, inventory, .. } = analysis;
        let config = settings.config_file.iter().filter(|_| settings.covers_repository()).map(|file| file.id);
        let files = inventory.checked_files().chain(config);
        let unchecked = findings.iter().filter(|finding| is_about_a_gap(finding)).map(|finding| {
            let attribute = finding.attribute.clone().filter(|_| finding.rule != rule::UNKNOWN_POLICY);
            [finding.resource.clone(), finding.target.clone(), attribute]
        });
        let unread = analysis.gaps().into_iter().map(|gap| {
            let (file, is_error) = (sources.file(gap.span.file), gap.severity == Severity::Error);
            let project = gap.project.map(|project| sources.absolute(project.as_ref()));
            // A note on a file that is not there stands for all that a sparse checkout lacks.
            let is_absent = sources.tree().kind(&file.path).is_none();
            let place = if is_absent {
                &settings.root
            } else if is_error {
                file.folder()
            } else {
                &file.path
            };
            (project.unwrap_or_else(|| place.to_owned()), is_error)
        });
        Self {
            analysis,
            registry: Registry::new(&settings.config),
            files: files.map(|file| sources.file(file).path.to_path_buf()).collect(),
            unchecked: unchecked.collect(),
            unread: unread.collect(),
            has_variable_files: inventory.resources().iter().any(|resource| resource.facts.of_variable_file),
        }
    }

    pub fn includes(&self, entry: &BaselineEntry) -> bool {
        let settings = &self.analysis.settings;
        let path = paths::normalize(&settings.root.join(&entry.file));
        // A finding that a house rule was not checked has that rule's id for its attribute.
        let is_off = |name: &String| self.registry.find(name).is_ok_and(|rule| !self.registry.is_on(rule.id));
        let is_off = is_off(&entry.rule) || entry.attribute.as_ref().is_some_and(is_off);
        let lacks_its_flag = entry.attribute.as_deref() == Some("--budget") && settings.budget.is_none();
        let is_unchecked = [entry.attribute.clone(), Some(entry.rule.clone()), None].into_iter().any(|attribute| {
            let is_of_something = entry.resource.is_some() || attribute.is_some();
            is_of_something && self.unchecked.contains(&[entry.resource.clone(), entry.target.clone(), attribute])
        });
        !(is_off || lacks_its_flag || is_unchecked || settings.passes_over(&path))
            && self.includes_target(entry)
            && self.includes_file(&path)
            && self.includes_resource(entry, &path)
    }

    fn includes_target(&self, entry: &BaselineEntry) -> bool {
        let Analysis { settings, inventory, .. } = self.analysis;
        let Some(target) = &entry.target else { return settings.targets.is_empty() || !self.has_variable_files };
        // `--var-file` puts aside the targets that are variable files.
        let is_read = || inventory.resources().iter().any(|resource| resource.target.as_ref() == Some(target));
        settings.wants_target(target) && (settings.var_files.is_empty() || is_read())
    }

    fn includes_file(&self, path: &Path) -> bool {
        let Analysis { sources, settings, .. } = self.analysis;
        if self.files.contains(path) {
            return !self.unread.iter().any(|(place, is_error)| *is_error && path.starts_with(place));
        }
        if !settings.covers_repository() || self.unread.iter().any(|(place, _)| path.starts_with(place)) {
            return false;
        }
        // It is gone, or holds no spec any more. A variable file may only have been left off the command line.
        let is_broken =
            |file: Arc<SourceFile>| paths::has_extension(path, formats::DOCUMENTS) && syntax::parse(&file).is_err();
        !sources.is_file(path)
            || !(settings.is_excluded(path)
                || self.analysis.has_unreadable_input()
                || paths::file_name(path).contains(".tfvars")
                || sources.load(path).is_ok_and(is_broken))
    }

    fn includes_resource(&self, entry: &BaselineEntry, path: &Path) -> bool {
        let Analysis { settings, inventory, .. } = self.analysis;
        let Some(address) = &entry.resource else { return true };
        let namesakes: Vec<&Resource> =
            inventory.addressed(address).filter(|resource| resource.target == entry.target).collect();
        if namesakes.is_empty() {
            let may_be_unread = self.unread.iter().any(|(place, is_error)| *is_error || path.starts_with(place));
            // In part of a repository, a shared file may serve a resource that was not asked for.
            let is_its_own =
                || !self.analysis.sources.is_file(path) || paths::has_extension(path, &["json", "yml", "yaml"]);
            return !may_be_unread && (settings.covers_repository() || is_its_own());
        }
        namesakes.iter().any(|resource| resource.selected)
            && !namesakes.iter().any(|resource| self.hides(resource, entry))
    }

    /// Whether the finding may only be out of sight: its value is unknown now, or its policy is missing or damaged.
    fn hides(&self, resource: &Resource, entry: &BaselineEntry) -> bool {
        let Analysis { inventory, policies, .. } = self.analysis;
        let clusters = resource.clusters();
        let is_unknown = |attribute: &String| {
            let mut specs = clusters.iter().map(|cluster| cluster.spec).chain([&resource.spec]);
            specs.any(|spec| spec.field(attribute).is_unknown())
        };
        let has_sound_policy = |cluster| {
            policies.governing(inventory, cluster).policies().iter().any(|policy| policy.lost_rules.is_empty())
        };
        let lacks_its_policy = || !clusters.is_empty() && !clusters.iter().any(has_sound_policy);
        entry.attribute.as_ref().is_some_and(is_unknown)
            || (entry.rule == rule::POLICY_VIOLATION.0 && lacks_its_policy())
    }
}
