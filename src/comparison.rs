//! A project read twice: as a git revision had it, and as it is on the disk.

use std::hash::Hash;
use std::path::PathBuf;
use std::sync::Arc;

use rust_decimal::Decimal;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Analysis;
use crate::config::{Options, Settings};
use crate::error::Fatal;
use crate::fingerprint::{Identity, identities};
use crate::model::{Excess, Finding};
use crate::source::{Revision, Sources, Tree};
use crate::workspace::Workspace;

/// A project at a base revision and today. Each side is read under its own config, so that it gives what `check` and
/// `cost` would give there.
pub struct Comparison {
    pub base: Analysis,
    pub head: Analysis,
    pub commit: String,
}

impl Comparison {
    pub fn new(workspace: &Workspace, revision: &str) -> Result<Self, Fatal> {
        let (disk, options) = (&workspace.sources(), &workspace.options);
        let asked: Vec<PathBuf> = options.paths.iter().map(|path| disk.absolute(path)).collect();
        let today = workspace.with_prices(settings(workspace, disk)?)?;
        crate::check::validate_rule_names(&today)?;
        let open = || open(workspace, &today, revision);
        let tree: Arc<Revision> = Arc::new(open()?);
        if let Some(path) = asked.iter().find(|path| disk.tree().kind(path).is_none() && tree.kind(path).is_none()) {
            return Err(Fatal(format!("{} does not exist, here or in {revision}", disk.display(path))));
        }

        // Until the base is read, no target can be called misspelt.
        let mut head = read(disk.tree().clone(), workspace, &today, &[])?;
        let reached = reached_beyond_paths(&head);
        let read_base = |tree: Arc<Revision>| {
            let base = read(tree.clone(), workspace, &today, &reached);
            tree.ensure_nothing_was_missing().map(|()| base)
        };
        let mut base = match read_base(tree.clone())? {
            Ok(base) => base,
            // The change may be the one that fixes the config, so a broken config in the base must not stop it.
            Err(fault) => {
                let mut tree = open()?;
                tree.borrow(
                    &[today.policy_paths(), today.config_file.iter().map(|file| file.path.to_path_buf()).collect()]
                        .concat(),
                );
                let base = read_base(Arc::new(tree))?;
                let base = base.map_err(|Fatal(cause)| Fatal(format!("in {revision}: {cause}")))?;
                workspace.warn(&format!(
                    "{revision} is read with today's config and policies, since its own are unusable: {fault}"
                ));
                base
            }
        };
        let known: FxHashSet<&PathBuf> = reached.iter().collect();
        let reached_in_base = reached_beyond_paths(&base);
        if reached_in_base.iter().any(|path| !known.contains(path) && disk.is_file(path)) {
            head = read(disk.tree().clone(), workspace, &today, &reached_in_base)?;
        }
        check_targets(options, &base, &head)?;
        // Both sides are priced by today's runs, as by one --history.
        for snapshot in &mut base.inventory.snapshots {
            let today = head.inventory.snapshots.iter().find(|today| today.name == snapshot.name);
            snapshot.history = today.map(|today| today.history.clone()).unwrap_or_default();
        }
        head.encoding_warnings().iter().for_each(|warning| workspace.warn(warning));
        head.settings.baseline = workspace.load_baseline(&head.sources, &head.settings)?;
        // A baseline that was broken then accepted nothing.
        base.settings.baseline = workspace.load_baseline(&base.sources, &base.settings).unwrap_or_default();
        Ok(Self { base, head, commit: tree.commit.clone() })
    }

    /// The findings of `now` that are not among `before`. A finding stays the same on another line, or in a renamed
    /// file.
    pub fn new_findings(&self, before: &[Finding], now: &[Finding]) -> Vec<Finding> {
        let identify = |side: &Analysis, findings| identities(&side.sources, &side.settings.root, findings);
        let (old_identities, new_identities) = (identify(&self.base, before), identify(&self.head, now));
        let mut old: Vec<Entry<'_>> = old_identities.iter().zip(before).collect();
        let mut new: Vec<Entry<'_>> = new_identities.iter().zip(now).collect();
        // Among findings that are alike, the wording tells which is the new one.
        cancel(&mut old, &mut new, |identity, finding| (identity, finding.severity, &finding.message));
        cancel(&mut old, &mut new, |identity, finding| (identity, finding.severity, finding.excess));
        cancel(&mut old, &mut new, |identity, finding| (identity.in_any_file(), finding.severity, &finding.message));
        cancel_improved(&old, &mut new);
        new.into_iter().map(|(_, finding)| finding.clone()).collect()
    }
}

/// Reads the same project as `now`, as it was in a commit.
pub fn read_revision(workspace: &Workspace, now: &Analysis, commit: &str) -> Result<Analysis, Fatal> {
    let tree = Arc::new(open(workspace, &now.settings, commit)?);
    let analysis = read(tree.clone(), workspace, &now.settings, &[]);
    tree.ensure_nothing_was_missing().and(analysis)
}

fn open(workspace: &Workspace, today: &Settings, revision: &str) -> Result<Revision, Fatal> {
    let (disk, options) = (workspace.sources(), &workspace.options);
    let absolute = |paths: &[PathBuf]| paths.iter().map(|path| disk.absolute(path)).collect::<Vec<_>>();
    let mut tree = Revision::open(&today.root, revision, &absolute(&options.paths))?;
    // What a flag names need not be in git.
    let named = [&options.policies, &options.var_files, options.config.as_slice()];
    tree.borrow_if_absent(&absolute(&named.concat()));
    // The first snapshot changes what is known, not what is deployed.
    let snapshots = today.snapshots.iter().filter(|folder| !today.audits_some_of(folder));
    tree.borrow_if_absent(&snapshots.cloned().collect::<Vec<_>>());
    Ok(tree)
}

type Entry<'a> = (&'a Identity, &'a Finding);

/// Takes out of both lists the pairs that have the same key.
fn cancel<'a, K: Hash + Eq>(
    old: &mut Vec<Entry<'a>>,
    new: &mut Vec<Entry<'a>>,
    key: impl Fn(&'a Identity, &'a Finding) -> K,
) {
    let mut waiting = FxHashMap::<K, Vec<Entry<'a>>>::default();
    old.drain(..).for_each(|entry| waiting.entry(key(entry.0, entry.1)).or_default().push(entry));
    new.retain(|entry| waiting.get_mut(&key(entry.0, entry.1)).and_then(Vec::pop).is_none());
    old.extend(waiting.into_values().flatten());
}

/// Takes out each new finding that matches an old one and whose figure is no worse. Each old finding cancels one at
/// most.
fn cancel_improved(old: &[Entry<'_>], new: &mut Vec<Entry<'_>>) {
    let key = |(identity, finding): &Entry<'_>| (identity.in_any_file().with_value(String::new()), finding.severity);
    let mut amounts = FxHashMap::<_, Vec<Decimal>>::default();
    for entry in old {
        amounts.entry(key(entry)).or_default().extend(entry.1.excess.map(Excess::amount));
    }
    new.retain(|entry| {
        let (Some(excess), Some(before)) = (entry.1.excess, amounts.get_mut(&key(entry))) else { return true };
        let gain = |at: &usize| excess.improvement_on(before[*at]);
        let nearest = (0..before.len()).filter(|at| gain(at) >= Decimal::ZERO).min_by_key(gain);
        nearest.map(|at| before.swap_remove(at)).is_none()
    });
}

/// Settings for one side, on which some of the paths may not exist.
fn settings(workspace: &Workspace, sources: &Sources) -> Result<Settings, Fatal> {
    let options = &workspace.options;
    let exists = |path: &std::path::Path| sources.tree().kind(path).is_some();
    let asked: Vec<PathBuf> = options.paths.iter().map(|path| sources.absolute(path)).collect();
    let nearest = asked.iter().filter_map(|path| path.ancestors().find(|path| exists(path)).map(PathBuf::from));
    let mut settings = Settings::resolve(sources, &Options { paths: nearest.collect(), ..options.clone() })?;
    if !asked.iter().all(|path| exists(path)) {
        settings.paths = asked.into_iter().filter(|path| exists(path)).collect();
    }
    Ok(settings)
}

fn read(tree: Arc<dyn Tree>, workspace: &Workspace, today: &Settings, also: &[PathBuf]) -> Result<Analysis, Fatal> {
    let sources = Sources::new(tree, workspace.sources().cwd().to_owned()).listing_inputs_in(workspace.inputs.clone());
    // Both sides are priced by today's exports, which need not be in git.
    let mut settings = workspace.with_prices(Settings {
        exports: today.exports.clone(),
        root: today.root.clone(),
        as_of: today.as_of,
        targets_may_be_absent: true,
        ..settings(workspace, &sources)?
    })?;
    settings.paths.extend(also.iter().filter(|path| sources.is_file(path)).cloned());
    let inventory = crate::read::read(&sources, &settings)?;
    let mut analysis = workspace.analysis_of(sources, settings, inventory);
    for id in analysis.affected() {
        analysis.inventory.select(id);
    }
    Ok(analysis)
}

/// The files that one side checks beyond the paths asked for, since a path stands for its whole bundle or module, and a
/// policy for what it governs. If the path is new or deleted, the other side must still read those files, or they would
/// all seem added or removed.
fn reached_beyond_paths(side: &Analysis) -> Vec<PathBuf> {
    let files: FxHashSet<_> = side.inventory.checked_files().collect();
    let is_asked_for = |file: &PathBuf| side.settings.paths.iter().any(|path| file.starts_with(path));
    let mut reached: Vec<PathBuf> = files
        .into_iter()
        .map(|id| side.sources.file(id).path.to_path_buf())
        .filter(|file| !is_asked_for(file))
        .collect();
    reached.sort();
    reached
}

/// Fails if a target that was asked for is on neither side. Today's files are then read as `check` reads them, to get
/// its error message.
fn check_targets(options: &Options, base: &Analysis, head: &Analysis) -> Result<(), Fatal> {
    let resources = || base.inventory.selected().chain(head.inventory.selected());
    let unseen: Vec<String> = options
        .targets
        .iter()
        .filter(|name| resources().all(|found| found.target.as_ref() != Some(name)))
        .cloned()
        .collect();
    if unseen.is_empty() {
        return Ok(());
    }
    crate::read::read(
        &head.sources,
        &Settings { targets: unseen, targets_may_be_absent: false, ..head.settings.clone() },
    )
    .map(drop)
}
