//! What a change to a policy does: to its rules, its bound, and the clusters under it.

use serde_json::{Value as Json, json};

use super::ceiling::{self, figures};
use crate::cost::round;
use crate::impact::{Effect, Impact, Outcome, Revised, Trial};
use crate::model::Finding;
use crate::policy::{Description, RuleChange};
use crate::report::cost::json::decimal;
use crate::report::cost::notes;
use crate::report::document::{Block, Document};
use crate::report::{self, annotation, markdown};
use crate::text::{self, count, printable};
use crate::words::{self, signed_dollars};

pub struct Report<'a> {
    pub trial: &'a Trial,
    pub impact: &'a Impact<'a>,
    /// The findings that people see.
    pub shown: &'a [Finding],
}

impl Report<'_> {
    pub fn to_terminal(&self) -> String {
        let findings = report::terminal::findings(&self.trial.after.sources, self.shown);
        format!("{findings}{}\n{}\n", self.document().to_terminal(), printable(&self.summary()))
    }

    pub fn to_markdown(&self) -> String {
        let findings = markdown::findings(&annotation::annotations(&self.trial.after, self.shown));
        let parts = [format!("{}\n", markdown::escape(&self.summary())), self.document().to_markdown(), findings];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
    }

    pub fn to_json(&self) -> String {
        let change = |change: &RuleChange| {
            let [before, after] = [&change.before, &change.after].map(|rule| rule.as_ref().map(|rule| &rule.native));
            json!({"attribute": change.attribute, "direction": change.direction.name(), "before": before, "after": after})
        };
        let revised = |Revised { policies: [old, new], changes, ceilings }: &Revised<'_>| {
            let [before, after] = ceilings.each_ref().map(ceiling::json);
            let changes: Json = changes.iter().map(change).collect();
            json!({"old": old.name, "new": new.name, "rules": changes, "before": before, "after": after})
        };
        let effect = |effect: &Effect<'_>| {
            let resource = effect.resource;
            json!({
                "resource": resource.address(), "project": resource.project, "target": resource.target,
                "outcome": effect.outcome.name(), "attributes": effect.attributes, "differences": effect.differences,
                "change_per_month": decimal(effect.change_per_month),
            })
        };
        report::json_document(json!({
            "findings": report::json::findings(&self.trial.after.sources, &self.impact.findings),
            "currency": "USD", "policies": self.impact.revisions.iter().map(revised).collect::<Json>(),
            "added": self.trial.added, "removed": self.trial.removed,
            "resources": self.impact.governed.iter().map(effect).collect::<Json>(),
        }))
    }

    fn document(&self) -> Document {
        let mut document = Document::default();
        for Revised { policies: [old, new], changes, ceilings: [before, after] } in &self.impact.revisions {
            if changes.is_empty() && old.compares_in_full(new) && self.impact.revisions.len() > 1 {
                continue;
            }
            let names = text::distinct([&old.name, &new.name].map(|name| format!("\"{name}\"")));
            let target = self.trial.before.resource_of(old).target.as_ref();
            let target = target.map(|target| format!(" (target {target})")).unwrap_or_default();
            document.push(Block::Heading(format!("Policy {}{target}", names.join(" → "))));
            let meaning = |rule: &Option<Description>| rule.as_ref().map_or("no rule", |rule| &rule.meaning).to_owned();
            let row = |own: &RuleChange| {
                [own.direction.name().to_owned(), own.attribute.clone(), meaning(&own.before), meaning(&own.after)]
            };
            document.table(["Change", "Attribute", "Before", "After"], 4, changes.iter().map(row));
            if !old.compares_in_full(new) {
                document.push(Block::Paragraph("Some rules cannot be known offline, and were not compared.".into()));
            } else if changes.is_empty() {
                document.push(Block::Paragraph("No rule changes.".to_owned()));
            }
            let bound = match (figures(before), figures(after)) {
                (before, after) if before == after => format!("{after}, as before"),
                (before, after) => format!("{before} → {after}"),
            };
            document.push(Block::Summary(format!("The most that one cluster can cost: {bound}.")));
            let opened = after.holes.iter().filter(|hole| !old.is_partly_unknown() && !hole.is_among(&before.holes));
            ceiling::holes(&mut document, "Newly unbounded", opened);
        }
        if document.blocks.is_empty() {
            document.push(Block::Paragraph("No rule changes.".to_owned()));
        }
        document.section("Only in the new file", self.trial.added.clone());
        document.section("Only in the old file, so their clusters were not checked", self.trial.removed.clone());
        self.effects(&mut document);
        document
    }

    fn effects(&self, document: &mut Document) {
        let is_changed = |effect: &&Effect<'_>| {
            !effect.attributes.is_empty() || !effect.differences.is_empty() || effect.outcome < Outcome::StillFails
        };
        let row = |effect: &Effect<'_>| {
            let resource = effect.resource;
            let causes = if effect.attributes.is_empty() { &effect.differences } else { &effect.attributes };
            let change = match effect.change_per_month {
                Some(change) if round(change, 2).is_zero() => String::new(),
                Some(change) => signed_dollars(change),
                None if effect.outcome == Outcome::RunsDifferently => "?".to_owned(),
                None => String::new(),
            };
            let place = words::deployment(&resource.project, resource.target.as_deref());
            [resource.describe(), place, effect.outcome.name().to_owned(), causes.join("; "), change]
        };
        let rows = self.impact.governed.iter().filter(is_changed).map(row);
        document.table(["Resource", "In", "Outcome", "Cause", "Per month"], 4, rows);
        let assumptions = notes::assumptions(&Vec::from_iter(&self.impact.repriced));
        if !assumptions.is_empty() {
            document.push(Block::Aside(format!("US dollars a month. {}", assumptions.join(" "))));
        }
    }

    /// "Of 3 resources, 2 would start to fail and 1 would run differently."
    fn summary(&self) -> String {
        let governed = &self.impact.governed;
        if governed.is_empty() {
            return "No cluster that was read is under the old policy.".to_owned();
        }
        let tally = |effects: &[Effect<'_>]| {
            let verb = match effects[0].outcome {
                Outcome::StartsToFail => "would start to fail",
                Outcome::RunsDifferently => "would run differently",
                Outcome::MayFail => "may fail",
                Outcome::StopsFailing => "would stop failing",
                Outcome::StillFails => "would still fail",
                Outcome::Unaffected => "would be unaffected",
            };
            format!("{} {verb}", effects.len())
        };
        let tallies: Vec<String> = governed.chunk_by(|a, b| a.outcome == b.outcome).map(tally).collect();
        let per_target = if governed.iter().any(|effect| effect.resource.target.is_some()) {
            ", counted in each target"
        } else {
            ""
        };
        let hidden =
            if self.shown.len() < self.impact.findings.len() { " --notes lists what was not checked." } else { "" };
        format!("Of {}{per_target}, {}.{hidden}", count(governed.len(), "resource"), text::join(&tallies, "and"))
    }
}
