//! The controls of each view, which read an address as the user's edits.

pub mod cluster;
mod form;
mod job;
mod number;
mod prices;
mod standing_compute;

use clap::ValueEnum;

pub use form::{Form, Group, Input};

use super::project::Project;
use super::query::Query;
use super::user_edits::UserEdits;
use crate::cost::{Adjustable, AdjustableCluster, Selector};
use crate::model::{ClusterRole, Kind, Resource};
use crate::pricing::Cloud;
use cluster::ClusterControls;
use form::Control;
use job::JobControls;

/// The controls of one resource, and what they are set to.
pub struct ResourceControls<'a> {
    pub form: Form<'a>,
    pub edits: UserEdits,
    /// Before any change.
    pub adjustable: Adjustable<'a>,
    /// The cluster whose controls are shown.
    pub shown: usize,
}

/// The overview has only prices.
pub fn of_project<'a>(project: &Project, query: &'a Query) -> (Form<'a>, UserEdits) {
    let (mut form, mut edits) = (Form::new(query), project.no_edits());
    prices::add(&mut form, &mut edits, project.analysis(), project.markets());
    (form, edits)
}

pub fn of_resource<'a>(project: &'a Project, resource: &'a Resource, query: &'a Query) -> ResourceControls<'a> {
    let (model, selector) = (project.model(), &Selector::of(resource, &project.analysis().inventory));
    let (mut form, mut edits) = (Form::new(query), project.no_edits());
    let adjustable = model.adjustable(resource, model.settings());
    if project.calculator.is_some_and(|calculator| calculator.is_free) {
        cloud(&mut form, adjustable.market.cloud);
    }
    let is_shown = |own: &AdjustableCluster| Some(cluster::key(own).as_str()) == query.get("cluster");
    let shown = adjustable.clusters.iter().position(is_shown).unwrap_or(0);
    clusters(&mut form, &mut edits, &adjustable.clusters, shown);
    if matches!(resource.kind, Kind::Job | Kind::Pipeline) {
        JobControls { form: &mut form, edits: &mut edits, resource, selector, adjustable: &adjustable }.add();
    } else {
        standing_compute::add(&mut form, &mut edits, resource, selector, &adjustable);
    }
    prices::add(&mut form, &mut edits, project.analysis(), &[(resource.id, adjustable.market.clone())]);
    ResourceControls { form, edits, adjustable, shown }
}

fn cloud(form: &mut Form, cloud: Cloud) {
    form.group("Cloud", "");
    let clouds = Cloud::value_variants().iter().map(|cloud| (cloud.name().into(), cloud.name().into()));
    let (input, value, written) = (Input::Select(clouds.collect()), cloud.name().into(), Cloud::Aws.name().into());
    form.show(Control { input, value, written, ..Control::new("cloud", "Cloud").redraws() });
}

/// Every cluster's changes count, and one cluster's controls are shown.
fn clusters(form: &mut Form, edits: &mut UserEdits, clusters: &[AdjustableCluster], shown: usize) {
    form.accept_name("cluster");
    for (index, cluster) in clusters.iter().enumerate() {
        form.group("Cluster", cluster_note(cluster, clusters.len()));
        if clusters.len() > 1 && index == shown {
            let input = Input::Select(clusters.iter().map(|own| (cluster::key(own), cluster::title(own))).collect());
            let (value, written) = (cluster::key(cluster), cluster::key(&clusters[0]));
            form.show(Control { input, value, written, ..Control::new("cluster", "Change").redraws() });
        }
        ClusterControls { form, edits, cluster }.add();
        if index != shown {
            form.groups.pop();
        }
    }
}

fn cluster_note(cluster: &AdjustableCluster, among: usize) -> String {
    let notes = [
        (among == 1).then(|| format!("Changes {}.", cluster::title(cluster))),
        (cluster.role == ClusterRole::AllPurpose).then(|| "Other jobs on it keep their run times.".into()),
        cluster.running.has("instance_pool_id").then(|| "Its pool sets its node type and how VMs are bought.".into()),
    ];
    notes.into_iter().flatten().collect::<Vec<_>>().join(" ")
}
