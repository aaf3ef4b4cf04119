//! House rules on one resource: what each is given, and the findings that its verdicts become.

use rust_decimal::Decimal;

use crate::cost::Estimate;
use crate::house::{self, Fact, Gap, HouseRule, Input, On, Part, Read, Verdict};
use crate::lint::{EffectiveCluster, RuleContext};
use crate::model::{Field, Finding, Kind, Node, NodeRole, Provenance, Resource, Severity, rule};
use crate::source::Span;
use crate::{schema, text, words};

/// How many of the values that a rule read are shown, besides the one that decided it.
const MOST_READS_SHOWN: usize = 2;

/// One thing that a rule is tried on.
enum Subject<'a> {
    Resource,
    Task(crate::model::Task<'a>),
    /// With its spec as its policy and its pools fill it in.
    Cluster(&'a EffectiveCluster<'a>, Node),
    /// An unknown value that may hold tasks or clusters.
    Hidden(&'a Node),
}

/// The findings of these rules, each with its rule. `estimate` is called only if a verdict may depend on the price.
pub fn check<'a, 'b>(
    rules: &[&'a HouseRule],
    context: &RuleContext<'_>,
    estimate: &dyn Fn() -> Option<&'b Estimate>,
) -> Vec<(&'a HouseRule, Finding)> {
    let (resource, settings) = (context.resource, &context.analysis.settings);
    let file = settings.relative_to_config(&context.analysis.sources.file(resource.span.file).path);
    let target = text::named_target(resource.target.as_deref()).unwrap_or_default();
    let mode = match (resource.facts.development, resource.facts.production) {
        (true, _) => "development",
        (_, true) => "production",
        _ => "",
    };
    let whole = Part { node: &resource.spec, shape: schema::shape(resource.kind), may_grow: resource.facts.partial };
    let job = (resource.kind == Kind::Job).then_some(whole);
    let scheduled = if job.is_some() { house::is_scheduled(resource) } else { Some(false) };
    let mut findings = Vec::new();
    let has_rules = |on: &On| rules.iter().any(|rule| rule.on == *on);
    for on in [On::Cluster, On::Task, On::Resource(resource.kind)].into_iter().filter(has_rules) {
        let shape = on.shape();
        for subject in subjects(on, context) {
            let (node, may_grow) = match &subject {
                Subject::Resource => (whole.node, whole.may_grow),
                Subject::Task(task) => (task.spec, resource.facts.unsettled),
                Subject::Cluster(cluster, spec) => {
                    (spec, cluster.effective.policy_is_unknown || resource.facts.unsettled)
                }
                Subject::Hidden(node) => (*node, true),
            };
            let fact = |fact: Fact| match &subject {
                _ if fact.is_money() => price(estimate()?, fact),
                Subject::Cluster(cluster, _) => {
                    fact.of_node_type(cluster.effective.node_type(NodeRole::Worker).value.known()?)
                }
                Subject::Resource | Subject::Task(_) | Subject::Hidden(_) => None,
            };
            let input =
                Input { spec: Part { node, shape, may_grow }, job, scheduled, target, mode, file: &file, fact: &fact };
            for rule in rules.iter().filter(|rule| rule.on == on) {
                findings.extend(finding(rule, rule.judge(&input), &subject, resource).map(|finding| (*rule, finding)));
            }
        }
    }
    findings
}

fn subjects<'a>(on: On, context: &'a RuleContext<'_>) -> Vec<Subject<'a>> {
    let resource = context.resource;
    let hidden = |lists: &'static [&str]| {
        let lists = lists.iter().filter_map(|list| resource.spec.get(list));
        lists
            .flat_map(|list| std::iter::once(list).chain(list.items()))
            .filter(|node| node.is_unknown())
            .map(Subject::Hidden)
    };
    match on {
        On::Resource(_) => vec![Subject::Resource],
        On::Task => {
            let known = resource.tasks_and_nested().filter(|task| !task.spec.is_unknown());
            known.map(Subject::Task).chain(hidden(&["tasks"])).collect()
        }
        On::Cluster => {
            let known = context.clusters.iter().map(|cluster| Subject::Cluster(cluster, with_types_of_pools(cluster)));
            known.chain(hidden(&["tasks", "job_clusters", "clusters"])).collect()
        }
    }
}

fn with_types_of_pools(cluster: &EffectiveCluster<'_>) -> Node {
    let mut spec = cluster.spec().clone();
    for (role, field) in [(NodeRole::Worker, "node_type_id"), (NodeRole::Driver, "driver_node_type_id")] {
        let Some((_, pool)) = role.pool_id(cluster.spec()) else { continue };
        let node = match cluster.effective.node_type(role).value {
            Field::Known(name) => pool.replaced(name),
            Field::Absent | Field::Unknown => Node::unknown("the node type of its pool", pool.span()),
        };
        spec.set(field, node);
    }
    spec
}

/// The value of `cost.monthly` or `cost.per_run`. `None` unless the resource is priced in full.
fn price(estimate: &Estimate, fact: Fact) -> Option<Decimal> {
    let cost = match fact {
        Fact::Monthly => estimate.figures.per_month.filter(|_| estimate.doubt_about_month().is_none()),
        Fact::PerRun => estimate.figures.per_run.filter(|_| estimate.is_complete()),
        Fact::Cores | Fact::MemoryGb | Fact::Gpus => None,
    };
    Some(cost?.total)
}

fn finding(rule: &HouseRule, verdict: Verdict<'_>, subject: &Subject<'_>, resource: &Resource) -> Option<Finding> {
    if matches!(verdict, Verdict::Pass) {
        return None;
    }
    let (span, name) = match subject {
        Subject::Resource => (resource.span, resource.describe()),
        Subject::Task(task) => (
            task.spec.get("task_key").unwrap_or(task.spec).span(),
            format!("{}, {}", resource.describe(), task.describe()),
        ),
        Subject::Cluster(cluster, _) => (cluster.written.span, cluster.written.describe()),
        Subject::Hidden(node) => (node.span(), resource.describe()),
    };
    let finding = match verdict {
        Verdict::Pass => return None,
        Verdict::Fail { decisive, others, facts } => {
            let finding =
                Finding::new(rule.id, rule.severity, span, &rule.message).label(&name).help_if(rule.help.clone());
            let mut finding = match decisive.or_else(|| node_type_behind(&facts, subject)) {
                Some(read) => point_at(finding, read, &name),
                None => finding,
            };
            let written = others
                .iter()
                .filter(|read| read.node.is_scalar() && read.node.origin.provenance == Provenance::Written);
            let places: Vec<Span> =
                text::distinct(written.map(|read| read.node.span()).filter(|span| *span != finding.span));
            for place in places.into_iter().take(MOST_READS_SHOWN) {
                finding = finding.related(place, "the rule also reads this");
            }
            let note = |(fact, value): (Fact, Decimal)| {
                format!("{fact} is {}", if fact.is_money() { words::dollars(value) } else { words::number(value) })
            };
            Finding { notes: text::distinct(facts.into_iter().map(note)), ..finding }
        }
        Verdict::Unchecked(gap) => {
            let message = format!("house rule {} was not checked, because {gap}", rule.id);
            let finding = Finding::note(rule::UNCHECKED_VALUE, span, message).label(&name).attribute(rule.id.0);
            match gap {
                Gap::Value(node, _) => point_at(finding, Read { node, key: None }, &name)
                    .help_if(node.as_unknown().and_then(|unknown| unknown.hint.clone())),
                Gap::Fact(fact) if fact.is_money() => {
                    finding.help(format!("`bricklint cost --explain {}` shows what has no price", resource.address()))
                }
                Gap::Fact(_) | Gap::Unseen(_) | Gap::Schedule => finding,
            }
        }
        Verdict::Broken(reason) => {
            let message = format!("house rule {} cannot be evaluated, because {reason}", rule.id);
            Finding::new(rule::BROKEN_HOUSE_RULE, Severity::Warning, span, message)
                .attribute(rule.id.0)
                .label(&name)
                .help("the mistake is in the house rule, not in this file; tell whoever maintains the rules")
        }
    };
    Some(finding.related(rule.span, "the house rule"))
}

/// The node type, if the rule read `node.*`. Where it read nothing from the spec, that is what decided it.
fn node_type_behind<'a>(facts: &[(Fact, Decimal)], subject: &'a Subject<'_>) -> Option<Read<'a>> {
    let Subject::Cluster(_, spec) = subject else { return None };
    let node = spec.get("node_type_id").filter(|_| facts.iter().any(|(fact, _)| !fact.is_money()))?;
    Some(Read { node, key: None })
}

/// Points a finding at a value. For a list or a map it points at the key, and for what a policy fills in, at the
/// cluster.
fn point_at(finding: Finding, Read { node, key }: Read<'_>, user: &str) -> Finding {
    let is_in_place = node.origin.via().next().is_none() && node.origin.provenance == Provenance::Written;
    match key.filter(|_| is_in_place && (node.is_list() || node.as_map().is_some())) {
        _ if node.origin.provenance == Provenance::Policy => finding.related(node.span(), "filled in by the policy"),
        Some(span) => Finding { span, ..finding },
        None => finding.at_value(node, user),
    }
}
