//! Where `sync` keeps its snapshots, and the manifest that says what one holds.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::Fatal;
use crate::model::{Finding, Kind, rule};
use crate::source::{SourceFile, Sources, paths};
use crate::text::json_fault;

/// The folder, at the repository's root, that has a folder for each workspace.
pub const HOME: &str = ".bricklint";
pub const MANIFEST: &str = "snapshot.json";
pub const FORMAT: &str = "bricklint-snapshot";
/// Version 2 added pipelines, usage and prices.
const VERSION: u64 = 2;

/// Stands for what looks like a credential.
pub const SECRET: &str = "<secret>";
/// Stands for free text, which may hold one.
pub const WITHHELD: &str = "<withheld>";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    pub host: String,
    /// Tells apart the workspaces that share a host.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workspace_id: Option<String>,
    pub parts: Vec<Part>,
    /// How many days the runs go back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run_days: Option<u16>,
}

/// One file of the snapshot.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    Policies,
    Families,
    Clusters,
    Pools,
    Warehouses,
    Pipelines,
    Jobs,
    Runs,
    Usage,
    Prices,
}

impl Manifest {
    /// Reads a manifest. A damaged one gives a finding, and one from a newer release stops the run.
    pub fn parse(file: &SourceFile) -> Result<Result<Self, Box<Finding>>, Fatal> {
        #[derive(Deserialize)]
        struct Header {
            format: String,
            version: u64,
        }
        let damaged = |line: usize, cause: &str| {
            let span = file.span(file.line_range(line.saturating_sub(1)));
            Box::new(Finding::error(rule::SYNTAX_ERROR, span, format!("not a snapshot's manifest: {cause}")))
        };
        let misread = |error: serde_json::Error| damaged(error.line(), &json_fault(&error));
        match serde_json::from_str::<Header>(&file.text) {
            Err(error) => Ok(Err(misread(error))),
            Ok(header) if header.format != FORMAT => Ok(Err(damaged(1, &format!("its format is not {FORMAT}")))),
            Ok(Header { version, .. }) if version > VERSION => Err(Fatal(format!(
                "{} has snapshot version {version}, and this bricklint reads version {VERSION}; upgrade bricklint",
                file.name
            ))),
            Ok(_) => Ok(serde_json::from_str(&file.text).map_err(misread)),
        }
    }

    pub fn render(&self) -> String {
        #[derive(Serialize)]
        struct Document<'a> {
            format: &'a str,
            version: u64,
            #[serde(flatten)]
            manifest: &'a Manifest,
        }
        format!("{:#}\n", serde_json::json!(Document { format: FORMAT, version: VERSION, manifest: self }))
    }
}

impl Part {
    pub const ALL: [Self; 10] = [
        Self::Policies,
        Self::Families,
        Self::Clusters,
        Self::Pools,
        Self::Warehouses,
        Self::Pipelines,
        Self::Jobs,
        Self::Runs,
        Self::Usage,
        Self::Prices,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Policies => "policies",
            Self::Families => "families",
            Self::Clusters => "clusters",
            Self::Pools => "pools",
            Self::Warehouses => "warehouses",
            Self::Pipelines => "pipelines",
            Self::Jobs => "jobs",
            Self::Runs => "runs",
            Self::Usage => "usage",
            Self::Prices => "prices",
        }
    }

    pub fn file_in(self, folder: &Path) -> PathBuf {
        folder.join(self.as_str()).with_extension(if self == Self::Prices { "csv" } else { "json" })
    }

    /// Whether it comes from queries, which need a warehouse, and not from a listing.
    pub fn is_queried(self) -> bool {
        matches!(self, Self::Usage | Self::Prices)
    }

    /// The kind of resource that it lists, if it lists resources.
    pub fn kind(self) -> Option<Kind> {
        match self {
            Self::Policies => Some(Kind::Policy),
            Self::Clusters => Some(Kind::Cluster),
            Self::Pools => Some(Kind::Pool),
            Self::Warehouses => Some(Kind::Warehouse),
            Self::Jobs => Some(Kind::Job),
            Self::Pipelines => Some(Kind::Pipeline),
            Self::Families | Self::Runs | Self::Usage | Self::Prices => None,
        }
    }

    /// The field that identifies an item.
    pub fn id_field(self) -> &'static str {
        match self {
            Self::Families => "policy_family_id",
            Self::Runs => "run_id",
            // A task calls it `warehouse_id`, but the listing of warehouses does not.
            Self::Warehouses => "id",
            _ => self.kind().map_or("id", Kind::id_field),
        }
    }
}

/// The folders of the snapshots in a `.bricklint` folder, sorted.
pub fn folders_in(sources: &Sources, home: &Path) -> Vec<PathBuf> {
    if !sources.is_folder(home) {
        return Vec::new();
    }
    let is_current = |folder: &PathBuf| {
        let own = home.join(name_of(folder));
        !paths::file_name(folder).starts_with('.') || (*folder == set_aside(&own) && !sources.is_folder(&own))
    };
    let has_manifest = |folder: &PathBuf| sources.is_file(&folder.join(MANIFEST));
    sources.tree().list(home).into_iter().filter(is_current).filter(has_manifest).collect()
}

/// Where a snapshot waits while its successor moves in. If `sync` is killed just then, it is read from there.
pub fn set_aside(folder: &Path) -> PathBuf {
    folder.with_file_name(format!(".{}.old", paths::file_name(folder)))
}

/// The name of the snapshot in a folder, set aside or not.
pub fn name_of(folder: &Path) -> &str {
    let name = paths::file_name(folder);
    name.strip_prefix('.').and_then(|rest| rest.strip_suffix(".old")).unwrap_or(name)
}

/// The `.bricklint` folder that a path is, or lies in.
pub(super) fn home_around(path: &Path) -> Option<&Path> {
    path.ancestors().take(3).find(|folder| paths::file_name(folder) == HOME)
}
