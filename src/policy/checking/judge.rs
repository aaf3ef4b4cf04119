//! One cluster against every rule of one policy.

use std::cell::OnceCell;

use super::observe::{self, Observed};
use super::spellings::{self, Tested};
use super::{Case, dbus, fill, remedy};
use crate::model::{ClusterConfig, Finding, Node, Provenance, Severity, free_form, rule};
use crate::policy::definition::path::Path;
use crate::policy::definition::rule::{Constraint, Rule};
use crate::policy::definition::size;
use crate::policy::definition::value::{self, Verdict, hint};
use crate::text;

pub fn judge(case: Case<'_>) -> Vec<Finding> {
    let (cluster, policy) = (case.cluster, case.policy);
    let unchecked = |message: String, cause: &Node| {
        Finding::note(rule::UNCHECKED_VALUE, cluster.span, message).about(cluster.owner).help_if(hint(cause))
    };
    if cluster.spec.is_unknown() {
        let message = format!(
            "the cluster is {}, so it was not checked against policy \"{}\"",
            cluster.spec.quote(""),
            policy.name
        );
        return vec![unchecked(message, cluster.spec)];
    }
    let judge = Judge { case, spec: fill::filled(case), config: OnceCell::new() };
    let mut findings: Vec<Finding> =
        policy.rules.iter().filter(|rule| observe::applies(case, rule)).flat_map(|rule| judge.rule(rule)).collect();
    if let Some(hidden) = &policy.unknown_part {
        let message =
            format!("not every rule of policy \"{}\" can be known, so the cluster may break others", policy.name);
        findings.push(unchecked(message, hidden).related(hidden.span(), "not known offline"));
    }
    findings
}

struct Judge<'a> {
    case: Case<'a>,
    /// After filling.
    spec: Node,
    config: OnceCell<ClusterConfig>,
}

impl Judge<'_> {
    fn rule(&self, rule: &Rule) -> Vec<Finding> {
        let path = &rule.path;
        if path.is_wildcard() {
            return self.instances(rule).iter().filter_map(|path| self.attribute(rule, path)).collect();
        }
        let finding = match path.as_str() {
            "cluster_type" => {
                let own = Node::new(self.case.cluster.cluster_type().as_str(), self.case.cluster.span);
                self.virtual_attribute(rule, (value::test(rule, &own), Some(own)))
            }
            "dbus_per_hour" => self.dbus_per_hour(rule),
            _ if size::is_for_other_form(rule, &self.spec) => self.other_form(rule),
            _ if self.has_other_storage(path) => self.other_storage(rule),
            _ => self.attribute(rule, path),
        };
        finding.into_iter().collect()
    }

    /// The paths that a wildcard stands for in this cluster, less those with a rule of their own.
    fn instances(&self, rule: &Rule) -> Vec<Path> {
        let Some(holder) = self.spec.get(rule.path.first()) else { return Vec::new() };
        let with = |part: &str| Path::new(rule.path.as_str().replacen('*', part, 1));
        if holder.is_unknown() {
            return vec![rule.path.clone()];
        }
        let paths = holder
            .fields()
            .map(|(key, _)| with(key))
            .chain((0..holder.items().len()).map(|index| with(&index.to_string())));
        paths
            .filter(|path| {
                (*path == rule.path || self.case.policy.rule(path.as_str()).is_none()) && !self.has_other_storage(path)
            })
            .collect()
    }

    /// Whether the script at a path's index is kept in another kind of storage than the path names.
    fn has_other_storage(&self, path: &Path) -> bool {
        let Some((list, index, inside)) = path.list_item().filter(|(_, _, inside)| !inside.is_empty()) else {
            return false;
        };
        let item = self.spec.field(list).key(index);
        item.known().is_some() && item.key(inside.split('.').next().unwrap_or_default()).is_absent()
    }

    fn other_storage(&self, rule: &Rule) -> Option<Finding> {
        let (list, index, _) = rule.path.list_item().filter(|_| rule.is_required())?;
        let finding = self.violation(
            rule,
            &rule.path,
            "is not set, as that script is kept elsewhere",
            self.spec.field(list).key(index).known(),
        );
        Some(Finding { severity: Severity::Warning, ..finding })
    }

    fn attribute(&self, rule: &Rule, path: &Path) -> Option<Finding> {
        // `forbidden` looks only at what is written or filled.
        if rule.is_forbidden() && observe::written(&self.spec, path).is_absent() {
            return None;
        }
        let pool = observe::deciding_pool(&self.spec, path);
        // A workspace shows the pool's machines as the cluster's own.
        if rule.is_forbidden() && pool.is_some() && self.case.cluster.owner.facts.fetched {
            return None;
        }
        let is_filled_in =
            rule.fixed_value().is_some() && !path.is_plain() && observe::written(&self.spec, path).is_absent();
        match observe::observe(self.case, &self.spec, &self.config, path) {
            _ if is_filled_in => None,
            Observed::Present(value) => self.present(rule, path, &value),
            Observed::Exempt => None,
            _ if let Some(default) = fill::supplied(self.case, rule).filter(|_| !path.is_plain()) => {
                self.present(rule, path, &default)
            }
            Observed::Implied(value, whence) => self.implied(rule, path, &value, whence),
            Observed::ChosenElsewhere(reason) => {
                let is_pooled = pool.is_some() && path.as_str().ends_with("node_type_id");
                let passes = match rule.constraint {
                    Constraint::Unlimited => rule.optional || path.map_key().is_none(),
                    _ => !rule.is_required() && !is_pooled,
                };
                (!passes).then(|| self.unchecked(rule, path, None, &format!("it is not set, and {reason}"), None))
            }
            Observed::Absent => self.missing(rule, path),
        }
    }

    fn present(&self, rule: &Rule, path: &Path, value: &Node) -> Option<Finding> {
        let is_the_fixed_value = value.origin.provenance == Provenance::Policy && rule.fixed_value().is_some();
        let Tested { verdict, by_other_spelling } = spellings::test_spellings(self.case, &self.spec, rule, value);
        match verdict {
            _ if is_the_fixed_value => None,
            Verdict::Pass => None,
            Verdict::Unchecked(reason, hint) => Some(self.unchecked(rule, path, Some(value), &reason, hint)),
            Verdict::Fail if let Some(id) = self.undecided_pool(path) => Some(self.unchecked(
                rule,
                path,
                Some(value),
                "it is left out if instance_pool_id has a value, which is unknown",
                hint(id),
            )),
            Verdict::Fail => {
                let hides_value = free_form::is_setting(path.as_str())
                    && value.as_str().is_some_and(|text| rule.is_forbidden() || !free_form::is_simple(text));
                let state = match (hides_value, by_other_spelling) {
                    (true, _) if rule.is_forbidden() => "is set".to_owned(),
                    (true, _) if matches!(rule.constraint, Constraint::Blocklist(_)) => {
                        "has a blocked value".to_owned()
                    }
                    (true, _) => "has another value".to_owned(),
                    (false, true) => format!("is {}, which has another spelling", value.quote(path.as_str())),
                    (false, false) => format!("is {}", value.quote(path.as_str())),
                };
                let finding = self.violation(rule, path, &state, Some(value));
                // Where the policy filled the value in, the finding is at the cluster.
                let finding = Finding { hides_value: hides_value && finding.span == value.span(), ..finding };
                let finding = remedy::advise(finding, self.case, rule, path);
                // Beside `autoscale`, which of the two the server goes by is not known.
                let may_not_count = self.size_is_injected() || (self.spec.has("autoscale") && !rule.is_forbidden());
                let is_doubtful_size = path.as_str() == "num_workers" && may_not_count;
                Some(if by_other_spelling || is_doubtful_size {
                    Finding { severity: Severity::Warning, ..finding }
                } else {
                    finding
                })
            }
        }
    }

    fn implied(&self, rule: &Rule, path: &Path, value: &Node, whence: &str) -> Option<Finding> {
        let state = format!("is not set, so it is {} ({whence})", value.quote(path.as_str()));
        match value::test(rule, value) {
            Verdict::Pass => None,
            Verdict::Unchecked(reason, hint) => Some(self.unchecked(rule, path, Some(value), &reason, hint)),
            Verdict::Fail if rule.fixed_value().is_some() => None,
            Verdict::Fail if rule.is_required() => {
                let finding = self.violation(rule, path, &state, Some(value)).help_if(unused_default(rule));
                Some(remedy::advise(finding, self.case, rule, path))
            }
            Verdict::Fail => Some(self.unchecked(
                rule,
                path,
                None,
                &format!("it {state}, and an optional rule may or may not test that"),
                None,
            )),
        }
    }

    fn missing(&self, rule: &Rule, path: &Path) -> Option<Finding> {
        if let Constraint::Unknown(node) = &rule.constraint {
            return Some(self.unchecked(rule, path, None, &format!("its rule is {}", node.quote("")), hint(node)));
        }
        let is_second_size =
            path.is_autoscale() && !self.spec.has("autoscale") && size::both_required(self.case.policy).is_some();
        if !rule.is_required() || rule.fixed_value().is_some() || is_second_size {
            return None;
        }
        if path.as_str() == "data_security_mode" && !spellings::needs_access_mode(rule) {
            return Some(self.unchecked(rule, path, None, "it is not set, and the server chooses it", None));
        }
        let is_for_another =
            |other: &Rule| other.path.cloud().zip(path.cloud()).is_some_and(|(theirs, own)| theirs != own);
        if self.case.cloud.is_none() && self.case.policy.rules.iter().any(is_for_another) {
            let reason = "it is not set, and the cluster may be on another cloud";
            return Some(self.unchecked(rule, path, None, reason, Some("name the cloud with --cloud".to_owned())));
        }
        if self.case.cluster.owner.facts.unsettled {
            return Some(self.unchecked(
                rule,
                path,
                None,
                "it is not set here, and what could not be read may set it",
                None,
            ));
        }
        let finding = self
            .violation(rule, path, "is not set", None)
            .help(unused_default(rule).unwrap_or_else(|| format!("set {}", path.as_str())));
        Some(remedy::advise(finding, self.case, rule, path))
    }

    /// A rule about `num_workers` that meets an autoscaling cluster, or the other way round.
    fn other_form(&self, rule: &Rule) -> Option<Finding> {
        if !rule.is_required() || size::both_required(self.case.policy).is_some() {
            return None;
        }
        let (field, state, outcome) = if rule.path.is_autoscale() {
            (
                "num_workers",
                "is not set, as the cluster has a fixed size",
                "the policy fills it in, so the cluster gets both kinds of size",
            )
        } else {
            (
                "autoscale",
                "is not set, as the cluster autoscales",
                "the policy fills it in, and the cluster then runs at that size",
            )
        };
        let finding = self.violation(rule, &rule.path, state, None);
        let finding = self
            .spec
            .get(field)
            .into_iter()
            .fold(finding, |finding, size| finding.at_value(size, &self.case.cluster.describe()));
        Some(match fill::supplied(self.case, rule) {
            Some(_) => Finding { severity: Severity::Warning, ..finding }.with_note(outcome),
            None if self.size_is_injected() => Finding { severity: Severity::Warning, ..finding },
            None => finding.help(format!(
                "set {} in place of {field}: the policy allows only that kind of size",
                rule.path.as_str()
            )),
        })
    }

    /// The unknown id of a pool that would decide a written attribute, if it turns out to name one.
    fn undecided_pool(&self, path: &Path) -> Option<&Node> {
        observe::deciding_pool(&self.spec, path)
            .filter(|id| id.as_unknown().is_some_and(|unknown| unknown.lookup.is_none()))
    }

    /// Deploy tools send `num_workers: 0` where no size is written, and may stop doing so.
    fn size_is_injected(&self) -> bool {
        self.spec.get("num_workers").is_some_and(|workers| workers.origin.provenance == Provenance::ToolDefault)
    }

    fn dbus_per_hour(&self, rule: &Rule) -> Option<Finding> {
        let judged = dbus::judge(self.case, rule);
        if matches!(judged.0, Verdict::Unchecked(..))
            && let Some(figure) = dbus::failing_by_stand_ins(self.case, rule)
        {
            let finding = self.violation(rule, &rule.path, &format!("is about {}", figure.quote("")), Some(&figure));
            let note = "a fleet type has no published DBU rate, so this uses that of a type of the same size";
            return Some(Finding { severity: Severity::Warning, ..finding.with_note(note) });
        }
        self.virtual_attribute(rule, judged)
    }

    fn virtual_attribute(&self, rule: &Rule, (verdict, value): (Verdict, Option<Node>)) -> Option<Finding> {
        match (verdict, value) {
            (Verdict::Fail, Some(value)) => {
                let finding = self.violation(rule, &rule.path, &format!("is {}", value.quote("")), Some(&value));
                Some(finding.label(self.case.cluster.describe()))
            }
            (Verdict::Unchecked(reason, hint), _) => Some(self.unchecked(rule, &rule.path, None, &reason, hint)),
            _ => None,
        }
    }

    fn violation(&self, rule: &Rule, path: &Path, state: &str, value: Option<&Node>) -> Finding {
        let (cluster, path) = (self.case.cluster, path.as_str());
        let severity = if rule.only_warns { Severity::Warning } else { Severity::Error };
        let demand = match (value, &rule.constraint) {
            (None, Constraint::Unlimited | Constraint::Fixed(_) | Constraint::Regex(..)) | (Some(_), _) => {
                rule.demand()
            }
            (None, _) => format!("requires it and {}", rule.demand()),
        };
        let message = format!("{path} {state}, but policy \"{}\" {demand}", self.case.policy.name);
        let suggestion = match (&rule.constraint, value.and_then(Node::as_str)) {
            (Constraint::Allowlist(list), Some(written)) => {
                let same_but_for_case = |allowed: &&str| text::fold(allowed) == text::fold(written);
                list.items()
                    .iter()
                    .filter_map(Node::as_str)
                    .find(same_but_for_case)
                    .map(|allowed| format!("write it as \"{allowed}\""))
            }
            _ => None,
        };
        let finding =
            Finding::new(rule::POLICY_VIOLATION, severity, cluster.span, message).in_cluster(cluster, path, value);
        let is_limit = value.is_some() && matches!(rule.constraint, Constraint::Range { .. });
        Finding { excess: value.and_then(|value| rule.excess(value)), ..finding }
            .related(rule.limit_span(value), if is_limit { "the limit" } else { "the policy's rule" })
            .help_if(suggestion)
    }

    fn unchecked(&self, rule: &Rule, path: &Path, value: Option<&Node>, reason: &str, hint: Option<String>) -> Finding {
        let message =
            format!("{} was not checked against policy \"{}\": {reason}", path.as_str(), self.case.policy.name);
        let finding = Finding::note(rule::UNCHECKED_VALUE, self.case.cluster.span, message).in_cluster(
            self.case.cluster,
            path.as_str(),
            value,
        );
        finding.related(rule.span, "the policy's rule").help_if(hint)
    }
}

fn unused_default(rule: &Rule) -> Option<String> {
    let default = rule.default.as_ref()?;
    Some(format!(
        "set it, or set `apply_policy_default_values: true` to take the policy's default, {}",
        default.quote(rule.path.as_str())
    ))
}
