//! The flags that say what to read, shared by every command that reads specs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::civil::Date;

use crate::config::Options;
use crate::error::Fatal;
use crate::pricing::Cloud;
use crate::source::{Disk, paths, read_limited, starters};
use crate::workspace::{PriceOptions, Workspace};

#[derive(clap::Args, Debug, Clone, Default)]
pub struct InputArgs {
    /// Files and folders to read, or - for standard input [default: .]
    pub paths: Vec<PathBuf>,
    /// Read standard input in place of this file, together with the rest of its project
    #[arg(long, value_name = "PATH")]
    pub stdin_filename: Option<PathBuf>,
    /// Check every cluster against the policies in this file or folder, or against the starter policy builtin:NAME
    /// (repeatable)
    #[arg(long = "policy", value_name = "FILE|DIR")]
    pub policies: Vec<PathBuf>,
    /// Read only this bundle target, Terraform variable file or Pulumi stack (repeatable) [default: all]
    #[arg(short, long = "target", value_name = "TARGET")]
    pub targets: Vec<String>,
    /// Set a bundle or Terraform variable (repeatable)
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = assignment)]
    pub vars: Vec<(String, String)>,
    /// Read variables from a tfvars or JSON file (repeatable)
    #[arg(long = "var-file", value_name = "FILE")]
    pub var_files: Vec<PathBuf>,
    /// The workspace's cloud [default: worked out from each spec, or else aws]
    #[arg(long, value_enum)]
    pub cloud: Option<Cloud>,
    /// Check runtime support as of this date, and price the runs of its calendar year [default: today]
    #[arg(long, value_name = "YYYY-MM-DD")]
    pub as_of: Option<Date>,
    /// Use this config instead of the nearest bricklint.toml
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Treat the paths as a commit's changed or deleted files: skip excluded files, and those that are not Databricks specs
    #[arg(long)]
    pub changed: bool,
    /// Ignore the workspace snapshots that `bricklint sync` wrote
    #[arg(long)]
    pub no_snapshot: bool,
}

impl InputArgs {
    /// The project on the disk, with standard input if that was asked for.
    pub fn workspace(&self) -> Result<Workspace, Fatal> {
        self.paths.iter().chain(&self.policies).try_for_each(|path| validate_starter(&self.in_full(path)))?;
        let cwd = std::env::current_dir().map_err(|error| Fatal(format!("cannot find the current folder: {error}")))?;
        let mut workspace = Workspace::new(Arc::new(Disk), cwd, self.options(), super::output::warn);
        if self.reads_stdin() {
            let bytes = read_limited(std::io::stdin(), 0)
                .map_err(|error| Fatal(format!("cannot read standard input: {error}")))?;
            workspace.replace(&self.in_full("-".as_ref()), Some(bytes));
        }
        Ok(workspace)
    }

    pub fn reads_stdin(&self) -> bool {
        self.stdin_filename.is_some() || self.paths.iter().chain(&self.policies).any(|path| is_stdin(path))
    }

    pub fn priced(&self, prices: PriceOptions) -> Result<Workspace, Fatal> {
        let mut workspace = self.workspace()?;
        workspace.prices = prices;
        Ok(workspace)
    }

    /// `-` is standard input, and a starter that is named without its cloud has that of `--cloud`.
    fn in_full(&self, path: &Path) -> PathBuf {
        let on_cloud = starters::name_in(path).zip(self.cloud).map(|(name, cloud)| format!("{cloud}-{name}"));
        match on_cloud.filter(|name| starters::names().any(|known| known == name)) {
            Some(name) => format!("{}{name}", starters::PREFIX).into(),
            None if is_stdin(path) => self.stdin_filename.clone().unwrap_or_else(|| paths::STDIN.into()),
            None => path.to_owned(),
        }
    }

    fn options(&self) -> Options {
        let in_full = |paths: &[PathBuf]| paths.iter().map(|path| self.in_full(path)).collect();
        let is_for_a_deploy_tool = |name: &str| {
            name.starts_with("BUNDLE_VAR_")
                || name.starts_with("TF_VAR_")
                || ["DATABRICKS_CLUSTER_ID", "DATABRICKS_BUNDLE_ENGINE"].contains(&name)
        };
        let env =
            std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        Options {
            paths: if self.paths.is_empty() {
                Vec::from_iter(self.stdin_filename.clone())
            } else {
                in_full(&self.paths)
            },
            policies: in_full(&self.policies),
            targets: self.targets.clone(),
            vars: self.vars.clone(),
            var_files: self.var_files.clone(),
            cloud: self.cloud,
            as_of: self.as_of,
            config: self.config.clone(),
            changed: self.changed,
            no_snapshot: self.no_snapshot,
            env: env.filter(|(name, _)| is_for_a_deploy_tool(name)).collect(),
            ..Options::default()
        }
    }
}

fn validate_starter(path: &Path) -> Result<(), Fatal> {
    let Some(name) = starters::name_in(path).filter(|name| starters::names().all(|known| known != *name)) else {
        return Ok(());
    };
    if Cloud::ALL.iter().any(|cloud| starters::names().any(|known| known == format!("{cloud}-{name}"))) {
        return Err(Fatal(format!(
            "the starter policy `{name}` needs a cloud: pass --cloud, or write builtin:aws-{name}"
        )));
    }
    let known = crate::text::join(&starters::names().collect::<Vec<_>>(), "and");
    Err(Fatal(format!("there is no starter policy `{name}`; they are {known}")))
}

fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn assignment(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}
