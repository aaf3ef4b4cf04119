//! `bricklint.toml` and the shared flags, resolved once into [`Settings`].

mod baseline;
pub mod budgets;
mod cancellation;
mod exports;
mod file;
mod house_rules;
mod ids;
mod lint;
mod locate;
mod pattern;
pub mod prices;
pub mod quantity;
mod reach;
mod right_sizing;
pub mod snapshot;
pub mod usage;
pub mod variables;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::civil::Date;

pub use baseline::{Baseline, BaselineEntry};
pub use cancellation::Cancellation;
pub use exports::ExportFiles;
pub use file::{Config, FORMAT_VERSION, reword};
pub use lint::{Ignore, Levels, Limits};
pub use locate::{nearest, repository};
pub use pattern::Patterns;
pub use reach::{BUNDLE_ROOTS, PULUMI_PROJECTS};
pub use right_sizing::RightSizing;

use crate::error::Fatal;
use crate::model::Bindings;
use crate::pricing::{Catalogue, Cloud};
use crate::source::{SourceFile, Sources};

pub const FILE_NAME: &str = "bricklint.toml";

/// The JSON Schema of the config, for editors.
pub const SCHEMA: &str = include_str!("../../rules/schemas/config.json");

/// What the command line says about the input. Paths are as typed.
#[derive(Debug, Clone, Default)]
pub struct Options {
    pub paths: Vec<PathBuf>,
    pub policies: Vec<PathBuf>,
    pub targets: Vec<String>,
    pub vars: Vec<(String, String)>,
    pub var_files: Vec<PathBuf>,
    pub cloud: Option<Cloud>,
    pub as_of: Option<Date>,
    pub config: Option<PathBuf>,
    pub changed: bool,
    pub no_snapshot: bool,
    /// The only rules to run, if any are given.
    pub select: Vec<String>,
    pub ignore: Vec<String>,
    pub budget: Option<quantity::Dollars>,
    pub env: BTreeMap<String, String>,
}

/// Everything that a run was told. Paths are absolute.
#[derive(Debug, Clone)]
pub struct Settings {
    /// The repository: where references are looked for, and what the config's paths start from.
    pub root: PathBuf,
    pub paths: Vec<PathBuf>,
    /// Files and folders given by `--policy`.
    pub policies: Vec<PathBuf>,
    /// Empty means every target.
    pub targets: Vec<String>,
    pub vars: Vec<(String, String)>,
    pub var_files: Vec<PathBuf>,
    /// From the flag, else the config. Without it each resource tells its own.
    pub cloud: Option<Cloud>,
    pub as_of: Date,
    /// The paths come from a hook, so a named file is treated as one that a search found.
    pub changed: bool,
    /// The environment variables that deploy tools read: `BUNDLE_VAR_*`, `TF_VAR_*`, and two `DATABRICKS_*`.
    pub env: BTreeMap<String, String>,
    pub config: Config,
    pub config_file: Option<Arc<SourceFile>>,
    pub config_is_named: bool,
    /// The folders of the snapshots that `sync` wrote: the repository's, and those that the paths name.
    pub snapshots: Vec<PathBuf>,
    /// The one catalogue that policies and costs both ask.
    pub catalogue: Arc<Catalogue>,
    pub exports: ExportFiles,
    /// Set once the history has been read.
    pub bindings: Arc<Bindings>,
    /// Set by a command that wants one.
    pub baseline: Option<Baseline>,
    /// From `--budget`.
    pub budget: Option<quantity::Dollars>,
    /// From `--select` and `--ignore`.
    pub select: Vec<String>,
    pub ignore: Vec<String>,
    /// This is one side of a comparison, and a target may be on the other alone.
    pub targets_may_be_absent: bool,
    /// Variables with an empty default that are read as unknown, to see which errors rest on their being empty.
    pub set_elsewhere: Vec<String>,
    /// Where part of a project is read again, the only files that a search finds, sorted.
    pub only_files: Option<Arc<[PathBuf]>>,
    /// If there are any, only the findings in these files are wanted, so a reader may leave out jobs that are declared elsewhere.
    pub focus: Vec<PathBuf>,
    /// Once this is set, the rules skip what is left, and whoever set it throws their findings away.
    pub cancellation: Cancellation,
}

impl Settings {
    /// Finds and reads the config, and applies the flags to it. This also confines `sources` to what the run may read.
    pub fn resolve(sources: &Sources, options: &Options) -> Result<Self, Fatal> {
        let existing = |paths: &[PathBuf], what: &str| -> Result<Vec<PathBuf>, Fatal> {
            let check = |path: &PathBuf| {
                let absolute = sources.absolute(path);
                let missing = || Fatal(format!("{what}{} does not exist", path.display()));
                sources.tree().kind(&absolute).map(|_| absolute).ok_or_else(missing)
            };
            paths.iter().map(check).collect()
        };
        let mut paths = if options.changed {
            // A deleted file is a change too.
            options.paths.iter().map(|path| sources.absolute(path)).collect()
        } else {
            existing(&options.paths, "")?
        };
        if !options.changed {
            for path in &paths {
                sources.inputs.add(path.as_path());
            }
        }
        if paths.is_empty() {
            paths.push(sources.cwd().to_owned());
        }
        let named_config = existing(options.config.as_slice(), "the config ")?.pop();
        let (root, found_config) = locate::repository(sources, &paths);
        sources.confine(Arc::new(reach::sandbox(sources, &root, options, &[])));
        let config_file = named_config.or(found_config).map(|path| load(sources, &path)).transpose()?;
        let config = config_file.as_deref().map(Config::parse).transpose()?.unwrap_or_default();
        let var_files = existing(&options.var_files, "the variable file ")?;
        let policies = existing(&options.policies, "the policy ")?;
        if config_file
            .iter()
            .map(|file| file.path.to_path_buf())
            .chain(var_files.iter().filter(|_| options.changed).cloned())
            .any(|path| paths.contains(&path))
            || (options.changed && paths.iter().any(|path| snapshot::home_around(path).is_some()))
        {
            // A change to the config, to a snapshot, or to variables that every project is given, bears on everything.
            paths.retain(|path| !options.changed && snapshot::home_around(path).is_some());
            paths.insert(0, root.clone());
        }
        let own_home = (!options.no_snapshot).then(|| root.join(snapshot::HOME));
        let named_homes = paths.iter().chain(&policies).filter_map(|path| snapshot::home_around(path));
        let homes = crate::text::distinct(own_home.as_deref().into_iter().chain(named_homes));
        let snapshots = homes.into_iter().flat_map(|home| snapshot::folders_in(sources, home)).collect();
        let settings = Self {
            root,
            paths,
            policies,
            targets: options.targets.clone(),
            vars: options.vars.clone(),
            var_files,
            cloud: options.cloud.or(config.cloud),
            as_of: options.as_of.or(config.as_of).unwrap_or_else(today),
            changed: options.changed,
            env: options.env.clone(),
            catalogue: Arc::new(Catalogue::new(config.prices.overrides())),
            config,
            config_file,
            config_is_named: options.config.is_some(),
            snapshots,
            exports: ExportFiles::default(),
            bindings: Arc::default(),
            baseline: None,
            budget: options.budget,
            select: options.select.clone(),
            ignore: options.ignore.clone(),
            targets_may_be_absent: false,
            set_elsewhere: Vec::new(),
            only_files: None,
            focus: Vec::new(),
            cancellation: Cancellation::default(),
        };
        // Only a config that the user named may point outside the repository. One that was found may be anyone's.
        if options.config.is_some() {
            let baseline = settings.config.baseline.iter().map(|path| settings.config_path(path));
            let exports = settings.config.history.iter().chain(&settings.config.price_files);
            let exports = exports.map(|path| settings.config_path(path));
            let trusted: Vec<PathBuf> = settings.policy_paths().into_iter().chain(baseline).chain(exports).collect();
            sources.confine(Arc::new(reach::sandbox(sources, &settings.root, options, &trusted)));
        }
        let exports = ExportFiles::of(&settings, sources)?;
        let is_export =
            |path: &PathBuf| exports.history.iter().chain(&exports.prices).any(|file| sources.absolute(file) == *path);
        // New exports bear on every budget.
        let paths = if options.changed && settings.paths.iter().any(is_export) {
            vec![settings.root.clone()]
        } else {
            settings.paths.clone()
        };
        Ok(Self { exports, paths, ..settings })
    }

    /// Whether the paths include the whole repository.
    pub fn covers_repository(&self) -> bool {
        self.paths.iter().any(|path| self.root.starts_with(path))
    }

    /// Whether a path is a snapshot, a file of one, or the folder that holds them.
    pub fn is_in_snapshot(&self, path: &Path) -> bool {
        self.snapshots.iter().any(|folder| path.starts_with(folder) || folder.parent() == Some(path))
    }

    /// The paths that ask for a workspace itself. One above the snapshots, such as `.`, does not.
    fn audited_paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.paths.iter().filter(|path| self.is_in_snapshot(path))
    }

    /// Whether this file of a snapshot is to be reported on.
    pub fn audits(&self, file: &Path) -> bool {
        self.audited_paths().any(|path| file.starts_with(path))
    }

    pub fn audits_some_of(&self, snapshot: &Path) -> bool {
        self.audited_paths().any(|path| path.starts_with(snapshot) || snapshot.starts_with(path))
    }

    /// Whether a file belongs to a snapshot that this run does not report on.
    pub fn passes_over(&self, file: &Path) -> bool {
        snapshot::home_around(file).is_some() && !self.audits(file)
    }

    pub fn wants_target(&self, name: &str) -> bool {
        self.targets.is_empty() || self.targets.iter().any(|target| target == name)
    }

    /// Whether the user named this very file, so that a failure to read it must be reported.
    pub fn is_named(&self, path: &Path) -> bool {
        // Paths are normalised, and a shell may name thousands, so their bytes are compared.
        let among = |paths: &[PathBuf]| paths.iter().any(|named| named.as_os_str() == path.as_os_str());
        (!self.changed && among(&self.paths)) || among(&self.policies)
    }

    /// Whether the config leaves this file out. Naming a file overrides that.
    pub fn is_excluded(&self, path: &Path) -> bool {
        self.matches(&self.config.exclude, path) && !self.is_named(path) && !self.audits(path)
    }

    /// Whether patterns from the config match a file.
    pub fn matches(&self, patterns: &Patterns, path: &Path) -> bool {
        // A config that is kept elsewhere speaks of the repository.
        let relative = || path.strip_prefix(self.config_folder()).or_else(|_| path.strip_prefix(&self.root));
        !patterns.is_empty() && relative().is_ok_and(|relative| patterns.matches(relative))
    }

    /// A file's path as the config's patterns see it, with `/`.
    pub fn relative_to_config(&self, path: &Path) -> String {
        crate::source::paths::relative(
            if path.starts_with(self.config_folder()) { self.config_folder() } else { &self.root },
            path,
        )
    }

    /// A path written in the config, made absolute.
    pub fn config_path(&self, path: &Path) -> PathBuf {
        crate::source::paths::normalize(&self.config_folder().join(path))
    }

    /// The files and folders that hold the policies which flags and the config attach to clusters.
    pub fn policy_paths(&self) -> Vec<PathBuf> {
        let policies = &self.config.policies;
        let configured = policies.map.values().chain(policies.default.iter().map(|default| &default.file));
        self.policies.iter().cloned().chain(configured.map(|path| self.config_path(path))).collect()
    }

    fn config_folder(&self) -> &Path {
        self.config_file.as_ref().map_or(&self.root, |file| file.folder())
    }
}

/// A mistake at a place in the config.
pub fn fault_at(file: &SourceFile, range: std::ops::Range<usize>, reason: &str) -> Fatal {
    let at = file.locate(file.span(range));
    Fatal(format!("{}:{}:{}: {reason}", at.file, at.line, at.column))
}

fn load(sources: &Sources, path: &Path) -> Result<Arc<SourceFile>, Fatal> {
    sources.load(path).map_err(|error| Fatal(format!("cannot read {}: {error}", sources.display(path))))
}

/// Today's date in UTC, so that machines in different places agree.
fn today() -> Date {
    jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).date()
}
