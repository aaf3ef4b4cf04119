//! The what-if page's list of cheaper node types for one cluster.

use std::ops::Deref;

use rust_decimal::Decimal;
use rustc_hash::FxHashSet;

use super::choices::{Choice, NodeSearch};
use crate::analysis::Analysis;
use crate::cost::{AdjustableCluster, AttributeOverride, CostModel, Edit, WhatIf, round};
use crate::model::{ClusterRole, NodeRole, Resource, Severity};
use crate::optimize::legality::Judge;
use crate::optimize::step::{Lever, Obstacle};
use crate::pricing::NodeType;

const MOST_OFFERED: usize = 6;

#[derive(Debug, Clone)]
pub struct CheaperNode {
    /// The type of the nodes that do the work.
    pub node_type: NodeType,
    /// The attributes to set for it, among which may be the driver's type.
    pub values: Vec<(&'static str, &'static str)>,
    /// The fall in the sum of all monthly totals, or in the cost of one run if there is no monthly figure.
    pub saving: Decimal,
    pub is_per_month: bool,
}

/// The node types that a plan could choose, in its order, with the page's edits made. A policy that was not read rules
/// none out. `None` where the cluster's nodes are its pool's, unlisted or unpriced.
pub fn cheaper_nodes<A: Deref<Target = Analysis> + Sync>(
    model: &CostModel<A>,
    what_if: &WhatIf,
    shown: &AdjustableCluster,
) -> Option<Vec<CheaperNode>> {
    let scenario = &what_if.scenario;
    let cluster = scenario.billed_clusters(shown.owner.id).into_iter().find(|own| own.written.role == shown.role)?;
    let choices = NodeSearch::default().choices(scenario, &cluster, [None; 2])?;

    let (judge, owner) = (Judge::new(model.analysis()), cluster.written.owner);
    let path = owner.path_to(cluster.written.spec)?;
    let mut as_set = Resource::clone(owner);
    *path.iter().try_fold(&mut as_set.spec, |node, key| node.child_mut(key))? = shown.edited(&scenario.settings);
    let today = judge.check(as_set);
    let is_legal = |choice: &Choice| {
        let Some(step) = choice.step(Lever::NodeType, &cluster) else { return false };
        let edited = judge.check(today.resource().changed(step.edits.iter().map(|(_, change)| change)));
        matches!(judge.obstacle(Lever::NodeType, &today, &edited), None | Some(Obstacle::UnreadPolicy(_)))
            && !breaks_a_rule_on_nodes(model.analysis(), edited.resource(), shown.role)
    };
    let is_alone = cluster.priced.workers.high.is_zero();
    let working = |choice: &Choice| if is_alone { choice.driver } else { choice.worker };
    let own =
        cluster.priced.config.node_type(if is_alone { NodeRole::Driver } else { NodeRole::Worker }).value.known()?;
    let mut listed = FxHashSet::from_iter(NodeType::find(own).map(|own| own.name));
    let mut cheaper = Vec::new();
    for choice in choices.iter().filter(|choice| choice.is_allowed) {
        if cheaper.len() < MOST_OFFERED && !listed.contains(working(choice).name) && is_legal(choice) {
            listed.insert(working(choice).name);
            cheaper.extend(priced(what_if, shown, working(choice), choice.values(&cluster)));
        }
    }
    Some(cheaper)
}

/// Whether a cluster breaks its policy's rule on node types or on DBUs. Such a type is not listed even if today's type
/// breaks the rule too.
fn breaks_a_rule_on_nodes(analysis: &Analysis, owner: &Resource, role: ClusterRole) -> bool {
    let is_on_nodes = |attribute: &str| ["node_type_id", "driver_node_type_id", "dbus_per_hour"].contains(&attribute);
    let cluster = owner.clusters().into_iter().find(|cluster| cluster.role == role);
    let findings = cluster.map(|cluster| analysis.policies.judge(&analysis.inventory, &cluster)).unwrap_or_default();
    findings.iter().any(|one| one.severity == Severity::Error && one.attribute.as_deref().is_some_and(is_on_nodes))
}

/// A node type with its saving, priced as the page's controls would price these values. `None` if it saves nothing.
fn priced(
    what_if: &WhatIf,
    shown: &AdjustableCluster,
    node_type: NodeType,
    values: Vec<(&'static str, &'static str)>,
) -> Option<CheaperNode> {
    let edit = |(path, name): &(&str, &str)| {
        Some(Edit::Attribute(AttributeOverride::new(path, name).ok()?.within(shown.selector.clone())))
    };
    let edits: Vec<Edit> = values.iter().map(edit).collect::<Option<_>>()?;
    let (after, figures) = (what_if.scenario.edited(&edits), &what_if.estimate.figures);
    let is_per_month = figures.per_month.is_some_and(|cost| !cost.total.is_zero());
    let saving = if is_per_month {
        -what_if.scenario.change_to(&after)
    } else {
        figures.per_run?.total.saturating_sub(after.figures(what_if.estimate.id.into()).per_run?.total)
    };
    (round(saving, 2) > Decimal::ZERO).then_some(CheaperNode { node_type, values, saving, is_per_month })
}
