//! What a policy says: its resource compiled to rules, with what is wrong with it.

mod contradictions;
pub(super) mod counts;
mod describe;
mod family;
pub(super) mod parse;
pub(super) mod path;
mod pattern;
mod respell;
pub(super) mod rule;
pub(super) mod size;
pub(super) mod value;

use rustc_hash::{FxHashMap, FxHashSet};

pub use describe::Description;
use rule::Rule;

use crate::model::rule::{INVALID_POLICY, UNKNOWN_POLICY};
use crate::model::{ClusterType, Finding, Inventory, Map, Node, Resource, ResourceId, Severity};
use crate::source::Span;
use crate::text;

const OVERRIDES: &str = "policy_family_definition_overrides";
/// The limits that the API puts on a policy.
const MOST_LIBRARIES: usize = 500;
const LONGEST_NAME: usize = 100;

/// A compute policy, compiled to rules.
#[derive(Debug)]
pub struct Policy {
    pub id: ResourceId,
    pub name: String,
    /// What is wrong with the policy itself.
    pub faults: Vec<Finding>,
    /// The places of the rules that are not enforced as their author meant, because of a mistake in them.
    pub lost_rules: Vec<Span>,
    /// The types of cluster that certainly cannot satisfy the policy.
    stopped: Vec<ClusterType>,
    pub(in crate::policy) rules: Vec<Rule>,
    /// Each rule's position, by its path.
    positions: FxHashMap<String, usize>,
    /// The positions of the rules that fill in a value, in the order in which they do so.
    pub(in crate::policy) filling: Vec<usize>,
    /// The unknown value, if there is one, that hides some or all of its rules.
    pub(in crate::policy) unknown_part: Option<Node>,
    /// Whether it has a family whose rules for node types differ by cloud, and so are not in the built-in table.
    pub(in crate::policy) inherits_node_type: bool,
}

impl Policy {
    pub(in crate::policy) fn compile(resource: &Resource) -> Self {
        let name = resource.name().unwrap_or(&resource.key).to_owned();
        let mut policy = Self {
            id: resource.id,
            name,
            faults: Vec::new(),
            lost_rules: Vec::new(),
            stopped: Vec::new(),
            rules: Vec::new(),
            positions: FxHashMap::default(),
            filling: Vec::new(),
            unknown_part: None,
            inherits_node_type: false,
        };
        let spec = &resource.spec;
        match (spec.get("definition"), spec.get("policy_family_id")) {
            (Some(definition), _) => policy.add_rules("definition", definition),
            (None, Some(family)) => {
                policy.inherit(family, resource.facts.family.as_deref());
                if let Some(overrides) = spec.get(OVERRIDES) {
                    policy.add_rules(OVERRIDES, overrides);
                }
            }
            (None, None) => policy.unknown_part = spec.field("definition").is_unknown().then(|| spec.clone()),
        }
        policy.positions =
            policy.rules.iter().enumerate().map(|(at, rule)| (rule.path.as_str().to_owned(), at)).collect();
        policy.filling = filling_order(&policy.rules);
        policy.faults.extend(refusals(resource));
        let (contradictions, stopped) = contradictions::find(&policy);
        policy.faults.extend(contradictions);
        policy.stopped = stopped;
        policy.faults = std::mem::take(&mut policy.faults).into_iter().map(|finding| finding.about(resource)).collect();
        policy
    }

    /// The policy's resource. `inventory` is the one that it was compiled from, or a copy.
    pub fn resource<'a>(&self, inventory: &'a Inventory) -> &'a Resource {
        &inventory[self.id]
    }

    pub(in crate::policy) fn rule(&self, path: &str) -> Option<&Rule> {
        self.positions.get(path).map(|position| &self.rules[*position])
    }

    /// Whether its rule for one attribute refuses a value, whatever the rest of the cluster is.
    pub fn refuses(&self, path: &str, text: &str) -> bool {
        self.rule(path).is_some_and(|rule| value::test(rule, &Node::new(text, rule.span)).is_failure())
    }

    /// Whether its rule for the workers' or the driver's node type keeps a cluster from running on this type. A
    /// `forbidden` rule does not, since the type may come from a pool, and a driver takes the workers' type.
    pub fn refuses_node_type(&self, path: &str, name: &str) -> bool {
        self.refuses(path, name) && !self.rule(path).is_some_and(Rule::is_forbidden)
    }

    pub(in crate::policy) fn allows_type(&self, cluster_type: ClusterType) -> bool {
        !self.refuses("cluster_type", cluster_type.as_str())
    }

    /// The types of cluster that it allows, and that no contradiction stops.
    pub fn usable_types(&self) -> impl Iterator<Item = ClusterType> {
        self.types().filter(|cluster_type| !self.stopped.contains(cluster_type))
    }

    pub(in crate::policy) fn types(&self) -> impl Iterator<Item = ClusterType> {
        ClusterType::ALL.into_iter().filter(|cluster_type| self.allows_type(*cluster_type))
    }

    /// The rule for a path, unless the policy's family gave it.
    pub(in crate::policy) fn own_rule(&self, path: &str) -> Option<&Rule> {
        self.rule(path).filter(|rule| !rule.is_inherited)
    }

    fn inherit(&mut self, id: &Node, in_workspace: Option<&Node>) {
        if let Some(rules) = in_workspace.and_then(family::rules_in) {
            self.rules = rules;
            return;
        }
        let name = id.as_str().unwrap_or_default();
        self.inherits_node_type = true;
        if let Some(rules) = family::rules(name, id.span()) {
            self.rules = rules;
            return;
        }
        self.unknown_part = Some(id.clone());
        let severity = if id.is_unknown() { Severity::Note } else { Severity::Warning };
        let message =
            format!("bricklint does not know the policy family {}, so only the overrides are checked", id.quote(""));
        let help = text::did_you_mean(name, family::ids())
            .unwrap_or_else(|| "`bricklint sync` fetches the workspace's own families".to_owned());
        self.faults.push(Finding::new(UNKNOWN_POLICY, severity, id.span(), message).help(help));
    }

    /// Adds the rules of a definition. Each replaces the whole of any earlier rule for its path.
    fn add_rules(&mut self, field: &str, definition: &Node) {
        if definition.is_unknown() || definition.as_map().is_some_and(|map| map.is_open()) {
            // Unknown overrides may replace any rule of the family.
            self.rules.clear();
            self.unknown_part = Some(definition.clone());
        } else if definition.as_map().is_none() {
            let message =
                format!("a policy's definition must be an object of paths and rules, not {}", definition.sort());
            self.faults.push(Finding::error(INVALID_POLICY, definition.span(), message));
        }
        let mut taken: FxHashSet<String> = self.rules.iter().map(|rule| rule.path.as_str().to_owned()).collect();
        for (path, entry) in definition.as_map().into_iter().flat_map(Map::entries) {
            let (rules, finding) = parse::parse(path, entry.key_span, &entry.node);
            if finding.is_some() && parse::loses_a_limit(&entry.node, &rules) {
                self.lost_rules.push(entry.key_span);
            }
            if taken.contains(path) || rules.iter().any(|new| taken.contains(new.path.as_str())) {
                self.rules.retain(|old| old.path.as_str() != path && rules.iter().all(|new| new.path != old.path));
            }
            taken.extend(rules.iter().map(|rule| rule.path.as_str().to_owned()));
            self.rules.extend(rules);
            self.faults.extend(finding.map(|finding| respell::advise(finding, field, path, &entry.node)));
        }
    }
}

/// The positions of the rules that can fill something in, in the order that they do.
fn filling_order(rules: &[Rule]) -> Vec<usize> {
    let fills = |rule: &Rule| rule.path.is_plain() && (rule.fixed_value().is_some() || rule.default.is_some());
    let mut positions: Vec<usize> = (0..rules.len()).filter(|position| fills(&rules[*position])).collect();
    // Pools come first, since they decide what else is filled in. Of the two forms of size, the one that is asked for
    // more firmly comes first.
    positions.sort_by_key(|position| {
        let rule = &rules[*position];
        let is_pool = rule.path.as_str().ends_with("instance_pool_id");
        (!is_pool, std::cmp::Reverse(size::insistence(rule)), !rule.path.is_autoscale())
    });
    positions
}

/// What the API refuses in the request that creates a policy.
fn refusals(policy: &Resource) -> Vec<Finding> {
    let spec = &policy.spec;
    let mut findings = Vec::new();
    let mut refuse = |field: &str, message: String| {
        findings
            .extend(spec.get(field).map(|node| Finding::error(INVALID_POLICY, node.span(), message).attribute(field)));
    };
    if let Some(id) = spec.field("policy_family_id").str().known().filter(|_| !policy.facts.fetched) {
        // A family's own description has both as well.
        let is_the_family = family::name(id)
            .map_or(spec.has("description"), |name| policy.name() == Some(name) && spec.has("description"));
        if spec.get("definition").is_some_and(|definition| !definition.is_unknown()) && !is_the_family {
            refuse("policy_family_id", "a policy has a `definition` or a `policy_family_id`, not both".to_owned());
        }
    }
    if spec.field("max_clusters_per_user").integer().known().is_some_and(|most| most < 1) {
        refuse(
            "max_clusters_per_user",
            "max_clusters_per_user must be at least 1; leave it out for no limit".to_owned(),
        );
    }
    if spec.field("name").str().known().is_some_and(|name| !(1..=LONGEST_NAME).contains(&name.chars().count())) {
        refuse("name", format!("a policy's name must have 1 to {LONGEST_NAME} characters"));
    }
    if spec.items_of("libraries").len() > MOST_LIBRARIES {
        refuse("libraries", format!("a policy may have at most {MOST_LIBRARIES} libraries"));
    }
    findings
}
