//! The two attributes whose values have several spellings: the runtime and the access mode.

use super::Case;
use crate::model::{ACCESS_MODE_ALIASES, ClusterConfig, Field, Node};
use crate::policy::definition::rule::{Constraint, Rule};
use crate::policy::definition::value::{Verdict, test};
use crate::pricing::Architecture;
use crate::runtime::{self, VersionKey};

const AUTOMATIC_MODE: &str = "DATA_SECURITY_MODE_AUTO";

/// A verdict, and whether a failure is only under a spelling that the cluster does not write.
pub struct Tested {
    pub verdict: Verdict,
    pub by_other_spelling: bool,
}

pub fn test_spellings(case: Case<'_>, spec: &Node, rule: &Rule, value: &Node) -> Tested {
    let as_written = test(rule, value);
    let text = value.as_str().unwrap_or_default();
    let is_blocklist = matches!(rule.constraint, Constraint::Blocklist(_));
    let others = match rule.path.as_str() {
        _ if as_written == Verdict::Pass && !is_blocklist => {
            return Tested { verdict: as_written, by_other_spelling: false };
        }
        "spark_version" => effective_versions(&case.config(spec.clone()), text),
        "data_security_mode" => ACCESS_MODE_ALIASES
            .iter()
            .filter(|names| names.contains(&text))
            .flatten()
            .map(|name| (*name).to_owned())
            .collect(),
        _ => return Tested { verdict: as_written, by_other_spelling: false },
    };
    let mut others = others.into_iter().map(|other| test(rule, &value.replaced(other)));
    let verdict = match (&as_written, is_blocklist) {
        (Verdict::Pass, true) if others.any(|verdict| verdict.is_failure()) => {
            return Tested { verdict: Verdict::Fail, by_other_spelling: true };
        }
        (Verdict::Fail, false) if others.any(|verdict| verdict == Verdict::Pass) => Verdict::Pass,
        (Verdict::Fail, false) if !rule.is_forbidden() => depends_on_workspace(case, rule, text).unwrap_or(as_written),
        (Verdict::Pass, true) if automatic_values(rule).next().is_some() => {
            Verdict::unchecked("what `auto:` stands for depends on the workspace and the date")
        }
        _ => as_written,
    };
    Tested { verdict, by_other_spelling: false }
}

/// Whether an omitted access mode is certain to be refused.
pub fn needs_access_mode(rule: &Rule) -> bool {
    let admits_default = |list: &Node| {
        list.is_unknown()
            || list.items().iter().any(|mode| mode.as_str().is_none_or(|mode| mode == "NONE" || mode == AUTOMATIC_MODE))
    };
    matches!(&rule.constraint, Constraint::Allowlist(list) if !admits_default(list))
}

fn depends_on_workspace(case: Case<'_>, rule: &Rule, written: &str) -> Option<Verdict> {
    if written == AUTOMATIC_MODE {
        return Some(Verdict::unchecked("the server chooses the access mode"));
    }
    let key = VersionKey::parse(written);
    let is_that_release = |value: &str| {
        key.as_ref().is_some_and(|key| {
            runtime::automatic(value, case.policies.as_of) == Some(key.release)
                && key.has("ml") == value.ends_with("-ml")
        })
    };
    if automatic_values(rule).any(is_that_release) {
        return Some(Verdict::Pass);
    }
    let is_automatic = written.starts_with("auto:") || automatic_values(rule).next().is_some();
    is_automatic.then(|| Verdict::unchecked("what `auto:` stands for depends on the workspace and the date"))
}

fn automatic_values(rule: &Rule) -> impl Iterator<Item = &str> {
    rule.values().iter().filter_map(Node::as_str).filter(|value| value.starts_with("auto:"))
}

/// The keys that the server may turn the written one into, given the cluster's other settings.
fn effective_versions(config: &ClusterConfig, written: &str) -> Vec<String> {
    let spec = &config.spec;
    let Some(key) = VersionKey::parse(written) else { return Vec::new() };
    let may_be = |field: Field<bool>| field != Field::Known(false) && !field.is_absent();
    let on_arm = spec.has("instance_pool_id")
        || may_be(
            spec.field("node_type_id").str().and_then(|name| Some(Architecture::of(name) == Some(Architecture::Arm))),
        );
    let with_ml = may_be(spec.field("use_ml_runtime").flag()) && !key.has("ml");
    let with_photon = config.may_be_photon() && !key.has("photon");
    let mut keys = vec![key];
    for (applies, variants) in
        [(on_arm, &["aarch64"][..]), (with_ml, &["cpu-ml", "gpu-ml"]), (with_photon, &["photon"])]
    {
        if applies {
            keys.extend(keys.clone().iter().flat_map(|key| variants.iter().map(|variant| key.with(variant))));
        }
    }
    keys.iter().skip(1).map(ToString::to_string).collect()
}
