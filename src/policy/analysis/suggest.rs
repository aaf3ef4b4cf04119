//! The tightest sensible policy that some clusters all pass.

use rust_decimal::Decimal;
use serde_json::{Value as Json, json};

use crate::model::{Cluster, ClusterType, Inventory, Kind, Map, Node, Provenance, Resource, Severity, rule, secret};
use crate::policy::checking::observe::{self, Observed};
use crate::policy::checking::{Case, Policies, dbus, fill, judge};
use crate::policy::definition::path::{DRIVER, DRIVER_POOL, IDLE, POOL, Path, WORKER, has_attribute};
use crate::policy::definition::{Policy, parse};
use crate::text::distinct;

/// The attributes for which the draft allows only the values in use.
const NAMED: &[&str] = &[
    "spark_version",
    "runtime_engine",
    "data_security_mode",
    WORKER,
    DRIVER,
    POOL,
    DRIVER_POOL,
    "aws_attributes.availability",
    "azure_attributes.availability",
    "gcp_attributes.availability",
    "aws_attributes.instance_profile_arn",
    "gcp_attributes.google_service_account",
    "docker_image.url",
];

/// The attributes that the draft forbids if no cluster uses them.
const FORBIDDEN_IF_UNUSED: &[&str] = &[POOL, DRIVER_POOL, "docker_image.url"];

const SIZES: &[&str] = &["num_workers", "autoscale.min_workers", "autoscale.max_workers"];
const SHORTEST_IDLE: i64 = 10;

/// A drafted policy, and what it could not cover.
pub struct Suggestion {
    /// The draft, as a Databricks policy definition.
    pub definition: Json,
    /// Each attribute that has no rule because of some cluster, and why.
    pub left_out: Vec<(String, String)>,
    /// What some cluster gets from the policy that it has today, and would lack under this one.
    pub no_longer_filled: Vec<String>,
}

/// A cluster as it is written, and as it runs under the policy that it has today.
struct Seen<'a> {
    cluster: &'a Cluster<'a>,
    running: Node,
}

struct Survey<'a> {
    policies: &'a Policies,
    inventory: &'a Inventory,
    clusters: Vec<Seen<'a>>,
    /// A policy with no rules, to observe clusters under.
    blank: Policy,
}

/// The rule for one attribute. It is `None` if no rule is needed, and an error says why there can be none.
type Proposal = Result<Option<Json>, String>;

impl Policies {
    /// Drafts a policy that these clusters pass. `None` if there is no cluster.
    pub fn suggest(&self, inventory: &Inventory, clusters: &[Cluster<'_>]) -> Option<Suggestion> {
        let first = clusters.first()?;
        let seen = clusters.iter().map(|cluster| Seen { cluster, running: self.effective(inventory, cluster).spec });
        let survey = Survey { policies: self, inventory, clusters: seen.collect(), blank: compile(&json!({}), first) };
        let types = clusters.iter().map(|cluster| json!(cluster.cluster_type().as_str())).collect();
        let mut proposals = vec![("cluster_type".to_owned(), Ok(Some(one_of(types, true))))];
        proposals.extend(NAMED.iter().map(|path| ((*path).to_owned(), survey.named(&Path::new(*path)))));
        proposals.extend(SIZES.iter().map(|path| ((*path).to_owned(), survey.size(path))));
        proposals.extend([("dbus_per_hour".to_owned(), survey.dbus()), (IDLE.to_owned(), survey.idle())]);
        proposals.extend(survey.common_tags());

        let (mut rules, mut left_out) = (serde_json::Map::new(), Vec::new());
        for (path, proposal) in proposals {
            match proposal {
                Ok(rule) => rules.extend(rule.map(|rule| (path, rule))),
                Err(reason) => left_out.push((path, reason)),
            }
        }
        // A rule that some cluster does not pass is dropped. One rule's default can affect another rule, so this is
        // repeated until every cluster passes.
        while let Some((path, reason)) = survey.objection(&compile(&Json::Object(rules.clone()), first)) {
            if rules.shift_remove(&path).is_none() {
                break;
            }
            left_out.push((path, reason));
        }
        let definition = Json::Object(rules);
        let no_longer_filled = survey.no_longer_filled(&compile(&definition, first));
        Some(Suggestion { definition, left_out, no_longer_filled })
    }
}

impl Survey<'_> {
    fn named(&self, path: &Path) -> Proposal {
        let (mut values, mut all_have_it, mut is_written) = (Vec::new(), true, false);
        let is_met_by = |seen: &&Seen| {
            let is_elsewhere =
                path.cloud().zip(self.case(seen, &self.blank).cloud).is_some_and(|(one, own)| one != own);
            has_attribute(seen.cluster.cluster_type(), path) && !is_elsewhere
        };
        let mut is_filled = false;
        for seen in self.clusters.iter().filter(is_met_by) {
            let has = |spec| !observe::written(spec, path).is_absent();
            is_written |= has(&seen.running);
            is_filled |= has(&seen.running) && !has(seen.cluster.spec);
            match observe::observe(self.case(seen, &self.blank), &seen.running, &Default::default(), path) {
                Observed::Present(value) | Observed::Implied(value, _) => values.push(known(&value, path, seen)?),
                _ => all_have_it = false,
            }
        }
        if !is_written && FORBIDDEN_IF_UNUSED.contains(&path.as_str()) {
            return Ok(Some(json!({"type": "forbidden"})));
        }
        // A rule that lists on demand would only keep people from cheaper VMs.
        let is_on_demand = |value: &Json| value.as_str().is_some_and(|terms| terms.starts_with("ON_DEMAND"));
        if values.is_empty() || values.iter().any(is_on_demand) {
            return Ok(None);
        }
        // Only a fixed rule can fill in what today's policy does, so a list must let those clusters leave it out.
        let may_be_left_out = is_filled && distinct(&values).len() > 1;
        Ok(Some(one_of(values, all_have_it && !may_be_left_out)))
    }

    /// A range up to the largest size in use, which also allows smaller clusters.
    fn size(&self, path: &str) -> Proposal {
        let (mut counts, mut all_write_it) = (Vec::new(), true);
        for seen in &self.clusters {
            let own = fill::filled(self.case(seen, &self.blank));
            all_write_it &= own.at(path).is_some();
            for spec in [&own, &seen.running] {
                if let Some(value) = observe::written(spec, &Path::new(path)).known() {
                    counts.push(value.as_integer().ok_or_else(|| not_known(seen))?);
                }
            }
        }
        let is_left_to_service = self.clusters.iter().any(|seen| {
            seen.cluster.cluster_type() == ClusterType::Pipeline
                && !seen.running.has("num_workers")
                && !seen.running.has("autoscale")
        });
        let has_a_size =
            self.clusters.iter().any(|seen| seen.running.has("num_workers") || seen.running.has("autoscale"));
        Ok(match counts.iter().min().zip(counts.iter().max()) {
            Some((least, most)) => {
                Some(optional(json!({"type": "range", "minValue": least.min(&1), "maxValue": most}), !all_write_it))
            }
            None if is_left_to_service || !has_a_size || path == "autoscale.min_workers" => None,
            None => Some(json!({"type": "forbidden"})),
        })
    }

    /// A cap on DBUs that the largest cluster passes, whether or not Databricks counts Photon.
    fn dbus(&self) -> Proposal {
        let mut most = Decimal::ZERO;
        for seen in &self.clusters {
            let case = self.case(seen, &self.blank);
            let config = case.config(seen.running.clone());
            let plain = dbus::without_photon(case, &config);
            let plain = plain.map_err(|reason| format!("in {}, {reason}", seen.cluster.describe()))?;
            most = most.max(plain.saturating_mul(dbus::photon_multiplier(case, &config).unwrap_or(Decimal::ONE)));
        }
        let most = Node::new(most.ceil(), self.clusters[0].cluster.span);
        Ok(Some(json!({"type": "range", "maxValue": most.to_json()})))
    }

    fn idle(&self) -> Proposal {
        let mut longest = None;
        let mut all_write_it = true;
        for seen in self.clusters.iter().filter(|seen| seen.cluster.cluster_type() == ClusterType::AllPurpose) {
            all_write_it &= seen.cluster.spec.has(IDLE);
            match seen.running.field(IDLE).integer().or(0).ok_or_else(|| not_known(seen))? {
                0 => return Err(format!("{} never stops", seen.cluster.describe())),
                minutes => longest = longest.max(Some(minutes)),
            }
        }
        let are_all_interactive =
            self.clusters.iter().all(|seen| seen.cluster.cluster_type() == ClusterType::AllPurpose);
        let are_alike = self.clusters.iter().all(|seen| seen.running.field(IDLE).integer().known() == longest);
        let Some(longest) = longest else { return Ok(None) };
        if !all_write_it && are_all_interactive && are_alike {
            return Ok(Some(json!({"type": "fixed", "value": longest})));
        }
        Ok(Some(json!({"type": "range", "minValue": SHORTEST_IDLE, "maxValue": longest})))
    }

    /// The rules for tags. A tag that every cluster writes is required, with any value. One that today's policies give
    /// to every cluster is still given.
    fn common_tags(&self) -> impl Iterator<Item = (String, Proposal)> {
        let first = &self.clusters[0];
        let proposal = move |(tag, value): (&str, &Node)| {
            let path = Path::new(format!("custom_tags.{tag}"));
            let is_written = |seen: &Seen| observe::written(seen.cluster.spec, &path).known().is_some();
            let is_given = |seen: &Seen| observe::written(&seen.running, &path).known().as_ref() == Some(value);
            if tag == "ResourceClass" || tag.contains('*') {
                return None;
            }
            let rule = if self.clusters.iter().all(is_written) {
                Ok(json!({"type": "unlimited"}))
            } else if self.clusters.iter().all(is_given) {
                known(value, &path, first).map(|value| one_of(vec![value], true))
            } else {
                return None;
            };
            Some((path.as_str().to_owned(), rule.map(Some)))
        };
        first.running.get("custom_tags").into_iter().flat_map(Node::fields).filter_map(proposal)
    }

    /// The path of a rule that is invalid, or that some cluster does not certainly pass, and the reason.
    fn objection(&self, policy: &Policy) -> Option<(String, String)> {
        let of_cluster = |seen: &Seen| {
            let finding = judge::judge(self.case(seen, policy)).into_iter().find(|found| found.attribute.is_some())?;
            let is_unknown = finding.rule == rule::UNCHECKED_VALUE;
            let reason =
                if is_unknown { not_known(seen) } else { format!("{} would break it", seen.cluster.describe()) };
            Some((finding.attribute?, reason))
        };
        let fault = policy
            .faults
            .iter()
            .find(|found| found.severity == Severity::Error || found.rule == rule::UNSATISFIABLE_POLICY);
        let fault =
            fault.and_then(|fault| Some((fault.attribute.clone()?, "no single rule fits every cluster".to_owned())));
        fault.or_else(|| self.clusters.iter().find_map(of_cluster))
    }

    fn no_longer_filled(&self, policy: &Policy) -> Vec<String> {
        let lost = |seen: &Seen| {
            let (mut values, then) = (Vec::new(), fill::as_it_runs(self.case(seen, policy)).spec);
            seen.running.fields().for_each(|(key, value)| parse::leaves(key, value, &mut values));
            let filled = values.into_iter().filter(|(_, value)| value.origin.provenance == Provenance::Policy);
            filled
                .map(|(path, _)| path)
                .filter(|path| observe::written(&then, &Path::new(path)).is_absent())
                .collect::<Vec<_>>()
        };
        distinct(self.clusters.iter().flat_map(lost))
    }

    fn case<'a>(&'a self, seen: &Seen<'a>, policy: &'a Policy) -> Case<'a> {
        self.policies.case(self.inventory, seen.cluster, policy)
    }
}

fn compile(definition: &Json, beside: &Cluster<'_>) -> Policy {
    let spec: Map = [("definition", Node::from_json(definition, beside.span))].into_iter().collect();
    Policy::compile(&Resource::new(Kind::Policy, "suggested", "", beside.span, Node::new(spec, beside.span)))
}

fn known(value: &Node, path: &Path, seen: &Seen) -> Result<Json, String> {
    let text = value.to_text().filter(|text| !secret::is_masked(path.as_str(), text));
    text.map(Json::from).ok_or_else(|| not_known(seen))
}

fn not_known(seen: &Seen) -> String {
    format!("its value in {} is not known offline", seen.cluster.describe())
}

fn one_of(values: Vec<Json>, is_required: bool) -> Json {
    let mut values = distinct(values);
    values.sort_by(|a, b| a.as_str().cmp(&b.as_str()));
    match values.as_slice() {
        [only] if is_required => json!({"type": "fixed", "value": only}),
        _ => optional(json!({"type": "allowlist", "values": values}), !is_required),
    }
}

fn optional(mut rule: Json, is_optional: bool) -> Json {
    if is_optional {
        rule["isOptional"] = json!(true);
    }
    rule
}
