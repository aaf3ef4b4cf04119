//! A count of what a check looked at.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::analysis::Analysis;
use crate::model::Kind;
use crate::policy::Governance;
use crate::text;

/// How many files, resources and clusters a check looked at. Each counts once, however many targets hold it.
#[derive(Debug, Default)]
pub struct Coverage {
    pub files: usize,
    pub resources: Vec<(Kind, usize)>,
    pub targets: usize,
    pub policies_used: usize,
    pub clusters_checked: usize,
    pub clusters_without_policy: usize,
    pub clusters_with_unknown_policy: usize,
    pub clusters_with_ambiguous_policy: usize,
}

impl Coverage {
    pub(super) fn of(analysis: &Analysis) -> Self {
        let Analysis { inventory, policies, .. } = analysis;
        let (mut resources, mut targets, mut used) =
            (IndexSet::<_, FxBuildHasher>::default(), FxHashSet::default(), FxHashSet::default());
        let [mut checked, mut without, mut unknown, mut ambiguous] = [(); 4].map(|()| FxHashSet::default());
        for resource in inventory.selected() {
            // A Terraform module is read with no target too.
            let place = (resource.target.is_none() || resource.facts.of_variable_file).then_some(resource.span);
            let (identity, _) = resources.insert_full((resource.kind, &resource.project, &resource.key, place));
            targets.extend(text::named_target(resource.target.as_deref()));
            for cluster in resource.clusters() {
                let governance = policies.governing(inventory, &cluster);
                used.extend(
                    governance
                        .policies()
                        .iter()
                        .map(|policy| policy.resource(inventory))
                        .map(|policy| (policy.span, &policy.key)),
                );
                let tally = match governance {
                    Governance::Known(_) | Governance::Default(_) => &mut checked,
                    Governance::None => &mut without,
                    Governance::Unknown(id) if inventory.candidates(resource, Kind::Policy, id).len() > 1 => {
                        &mut ambiguous
                    }
                    Governance::Unknown(_) => &mut unknown,
                };
                tally.insert((identity, cluster.role));
            }
        }
        let of_kind = |kind: Kind| (kind, resources.iter().filter(|(own, ..)| *own == kind).count());
        Self {
            files: inventory.checked_files().collect::<FxHashSet<_>>().len(),
            resources: Kind::ALL.into_iter().map(of_kind).filter(|(_, count)| *count > 0).collect(),
            targets: targets.len(),
            policies_used: used.len(),
            clusters_checked: checked.len(),
            clusters_without_policy: without.len(),
            clusters_with_unknown_policy: unknown.len(),
            clusters_with_ambiguous_policy: ambiguous.len(),
        }
    }
}
