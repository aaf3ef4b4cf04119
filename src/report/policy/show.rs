//! A policy's rules in plain words, and the most that a cluster under it can cost.

use serde_json::{Value as Json, json};

use super::ceiling::{cluster, figures, holes};
use crate::ceiling::{Ceiling, Peak};
use crate::model::Resource;
use crate::policy::{Description, Policy};
use crate::report;
use crate::report::document::{Block, Document};
use crate::source::Sources;
use crate::text;
use crate::words::{dollars, exact};

pub struct Shown<'a> {
    pub resource: &'a Resource,
    pub policy: &'a Policy,
    pub ceiling: Ceiling,
}

pub fn document(sources: &Sources, policies: &[Shown<'_>]) -> Document {
    let mut document = Document::default();
    for Shown { resource, policy, ceiling } in policies {
        let target = resource.target.as_ref().map(|target| format!(", target {target}")).unwrap_or_default();
        let file = sources.file(resource.span.file).name.clone();
        let place = if file == policy.name { String::new() } else { format!(" ({file}{target})") };
        document.push(Block::Heading(format!("Policy \"{}\"{place}", policy.name)));
        let rules = policy.describe();
        if rules.is_empty() && !policy.is_partly_unknown() {
            document.push(Block::Paragraph("It has no rules.".to_owned()));
        }
        let row = |rule: Description| {
            [rule.attribute, rule.meaning, if rule.is_inherited { "family" } else { "" }.to_owned()]
        };
        document.table(["Attribute", "Rule", "From"], 3, rules.into_iter().map(row));
        if policy.is_partly_unknown() {
            document.push(Block::Paragraph("It may have other rules, which cannot be known offline.".to_owned()));
        }
        bound(&mut document, policy, ceiling);
    }
    document
}

fn bound(document: &mut Document, policy: &Policy, ceiling: &Ceiling) {
    let open = |hourly: bool| ceiling.holes.iter().filter(move |hole| hole.hourly == hourly);
    holes(document, "The policy does not limit what one cluster costs an hour", open(true));
    let mut facts: Vec<String> = ceiling.unknown.iter().map(|reason| format!("Not known: {reason}.")).collect();
    if let Some(peak) = &ceiling.dearest {
        facts.push(format!("The most expensive is {}.{}", cluster(&peak.design), unsettled(peak)));
    }
    if let Some(peak) = &ceiling.busiest {
        facts.push(format!("The most DBUs are those of {}.{}", cluster(&peak.design), unsettled(peak)));
    }
    if let Some((peak, most)) = ceiling.if_photon_is_not_counted.as_ref().and_then(|peak| Some((peak, peak.dollars?))) {
        facts.push(format!(
            "Whether dbus_per_hour counts Photon's multiplier is not documented. If it does not, {} passes too, at {} and {} DBUs.",
            cluster(&peak.design),
            dollars(most),
            exact(peak.dbus)
        ));
    }
    if ceiling.draws_on_catalogue && ceiling.dbus.is_some() {
        facts.push("The policy does not list its node types, so only those in the catalogue are counted.".to_owned());
    }
    if policy.names_alternates() && ceiling.dbus.is_some() {
        facts.push("Its alternate node types are not counted, and may cost more.".to_owned());
    }
    let heading = match ceiling.dbus {
        Some(_) => format!("One cluster costs at most {}", figures(ceiling)),
        None => "The most that one cluster can cost is not known".to_owned(),
    };
    document.section(&heading, facts);
    holes(document, "Other costs that the policy does not limit", open(false));
    if let Some(peak) = &ceiling.dearest {
        let assumed =
            peak.assumptions.iter().map(|own| format!("{} {} ({})", own.name, own.value, own.source.describe()));
        let assumed = assumed.collect::<Vec<_>>().join("; ");
        document.push(Block::Aside(format!("USD, without disks, network or tax. Assumes {assumed}.")));
    }
}

fn unsettled(peak: &Peak) -> String {
    match peak.example.unsettled.as_slice() {
        [] => String::new(),
        paths => format!(" It must also satisfy the rule for {}.", text::join(paths, "and")),
    }
}

pub fn json(sources: &Sources, policies: &[Shown<'_>]) -> String {
    let entry = |Shown { resource, policy, ceiling }: &Shown<'_>| {
        let rule = |mut rule: Description| {
            if let Some(fields) = rule.native.as_object_mut() {
                fields
                    .extend([("meaning".into(), json!(rule.meaning)), ("inherited".into(), json!(rule.is_inherited))]);
            }
            (rule.attribute, rule.native)
        };
        let at = sources.locate(resource.span);
        let mut entry = json!({
            "key": resource.key, "name": policy.name, "project": resource.project, "target": resource.target,
            "file": at.file, "line": at.line, "rules": policy.describe().into_iter().map(rule).collect::<Json>(),
            "rules_complete": !policy.is_partly_unknown(),
        });
        report::extend(&mut entry, super::ceiling::json(ceiling));
        entry
    };
    report::json_document(json!({"currency": "USD", "policies": policies.iter().map(entry).collect::<Json>()}))
}

/// A policy's rules as the JSON definition that Databricks accepts.
pub fn definition(policy: &Policy) -> String {
    native(&policy.describe().into_iter().map(|rule| (rule.attribute, rule.native)).collect())
}

/// A definition with a line for each rule, which is how people keep them.
pub fn native(definition: &Json) -> String {
    fn inline(value: &Json) -> String {
        match value {
            Json::Array(items) => format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", ")),
            Json::Object(fields) => format!("{{{}}}", fields.iter().map(field).collect::<Vec<_>>().join(", ")),
            scalar => scalar.to_string(),
        }
    }
    fn field((name, value): (&String, &Json)) -> String {
        format!("{}: {}", json!(name), inline(value))
    }
    let lines: Vec<String> =
        definition.as_object().into_iter().flatten().map(|rule| format!("\n  {}", field(rule))).collect();
    crate::report::escape::escape_json(format!("{{{}\n}}\n", lines.join(",")))
}
