//! Compares classic and serverless compute for every job and pipeline. This is advice and not a step, since no spec
//! tells how many DBUs a serverless run would use.

use std::cmp::Reverse;
use std::ops::Deref;

use rayon::prelude::*;
use rust_decimal::Decimal;

use crate::analysis::Analysis;
use crate::cost::{CostModel, Estimate, Pace, PricedCluster, Report, ServerlessOrClassic, Source};
use crate::model::{Field, Kind, Node, Resource, ResourceId};
use crate::pricing::{NodeType, PerformanceMode};
use crate::runtime::VersionKey;
use crate::text;

/// One job or pipeline on classic and on serverless compute.
#[derive(Debug, Clone)]
pub struct Comparison {
    pub resource: ResourceId,
    pub figures: ServerlessOrClassic,
    /// What it would use on serverless compute. `None` for continuous work, which has no typical use.
    pub dbus_per_hour: Option<ServerlessUse>,
    /// The features in its spec that the other kind of compute does not support.
    pub ruled_out_by: Vec<Feature>,
}

/// The DBUs that serverless work uses in an hour of run time.
#[derive(Debug, Clone, Copy)]
pub enum ServerlessUse {
    Billed(Decimal),
    Set(Decimal),
    /// The range of published small runs.
    Typical(Decimal, Decimal),
}

/// Something in a spec that only one kind of compute supports.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Feature {
    InitScripts,
    Container,
    Gpus,
    MlRuntime,
    InstanceProfile,
    EnvironmentVariables,
    SparkSubmit,
    JvmOrRLibraries,
    ContinuousJob,
    ManagedIngestion,
}

/// Compares each job and pipeline as it is written today, the most expensive first.
pub fn compare_serverless<A: Deref<Target = Analysis> + Sync>(model: &CostModel<A>, today: &Report) -> Vec<Comparison> {
    let mut running: Vec<&Estimate> = today.estimates.iter().filter(|estimate| estimate.pace != Pace::Paused).collect();
    running.sort_by_key(|estimate| {
        Reverse([estimate.figures.per_month, estimate.figures.per_run].map(|cost| cost.map(|cost| cost.total)))
    });
    let compare = |estimate: &Estimate| {
        let resource =
            Some(&model.analysis().inventory[estimate.id]).filter(|resource| resource.facts.proxy.is_none())?;
        let figures = model.scenario(resource.id).serverless_or_classic(resource.id)?;
        let dbus_per_hour = match figures.dbus_per_hour {
            Some(known) if known.source == Source::History => Some(ServerlessUse::Billed(known.value)),
            Some(known) => Some(ServerlessUse::Set(known.value)),
            None if estimate.pace == Pace::Continuous => None,
            None => {
                PerformanceMode::of(resource).typical_dbus().map(|[low, _, high]| ServerlessUse::Typical(low, high))
            }
        };
        Some(Comparison {
            resource: resource.id,
            ruled_out_by: ruled_out_by(resource, &figures),
            figures,
            dbus_per_hour,
        })
    };
    running.into_par_iter().filter_map(compare).collect()
}

fn ruled_out_by(resource: &Resource, figures: &ServerlessOrClassic) -> Vec<Feature> {
    if figures.is_serverless {
        return Vec::from_iter(resource.spec.has("ingestion_definition").then_some(Feature::ManagedIngestion));
    }
    let of_tasks = resource.tasks_and_nested().flat_map(|task| {
        let submits = (task.kind() == Some("spark_submit_task")).then_some(Feature::SparkSubmit);
        submits.into_iter().chain(of_libraries(task.spec))
    });
    let continuous = (resource.kind == Kind::Job && resource.is_continuous()).then_some(Feature::ContinuousJob);
    text::distinct(figures.clusters.iter().flat_map(|cluster| of_cluster(cluster)).chain(of_tasks).chain(continuous))
}

fn of_cluster(cluster: &PricedCluster) -> impl Iterator<Item = Feature> + use<> {
    let spec = &cluster.config.spec;
    let has = |path| spec.at(path).is_some_and(|node| node.size() > 1 || node.is_scalar() || node.is_unknown());
    let has_gpus = |name: &str| NodeType::find(name).is_some_and(|node_type| node_type.gpus != Some(Decimal::ZERO));
    let is_ml = spec.field("spark_version").str().known().and_then(VersionKey::parse).is_some_and(|key| key.has("ml"));
    // The cluster form fills this one in by itself.
    let has_variables =
        spec.get("spark_env_vars").is_some_and(|all| all.fields().any(|(name, _)| name != "PYSPARK_PYTHON"));
    let features = [
        (has("init_scripts"), Feature::InitScripts),
        (has("docker_image"), Feature::Container),
        (has_gpus(&cluster.worker.node_type) || has_gpus(&cluster.driver.node_type), Feature::Gpus),
        (is_ml || spec.field("use_ml_runtime").flag() == Field::Known(true), Feature::MlRuntime),
        (has("aws_attributes.instance_profile_arn"), Feature::InstanceProfile),
        (has_variables, Feature::EnvironmentVariables),
    ];
    features.into_iter().filter(|(is_there, _)| *is_there).map(|(_, feature)| feature).chain(of_libraries(spec))
}

fn of_libraries(holder: &Node) -> Option<Feature> {
    let is_not_python = |library: &Node| ["jar", "maven", "cran"].iter().any(|kind| library.has(kind));
    holder.items_of("libraries").iter().any(is_not_python).then_some(Feature::JvmOrRLibraries)
}
