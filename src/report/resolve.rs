//! What was read, for people and as JSON.

use std::fmt::Write;

use serde_json::{Value as Json, json};

use super::terminal::{BOLD, DIM};
use crate::analysis::Analysis;
use crate::model::{Node, Reference, Resource};
use crate::text::{self, printable};

pub fn json(analysis: &Analysis) -> String {
    let entry = |resource: &Resource| {
        let at = analysis.sources.locate(resource.span);
        json!({
            "kind": resource.kind, "key": resource.key, "project": resource.project, "target": resource.target,
            "file": at.file, "line": at.line, "spec": spec(analysis, resource),
        })
    };
    super::json_document(json!({"resources": analysis.inventory.selected().map(entry).collect::<Json>()}))
}

pub fn text(analysis: &Analysis) -> String {
    let mut out = String::new();
    for resource in analysis.inventory.selected() {
        let at = analysis.sources.locate(resource.span);
        let target = resource.target.as_ref().map(|target| format!(" in {target}")).unwrap_or_default();
        let title = resource.address() + &target;
        let _ = writeln!(out, "{BOLD}{}{BOLD:#}  {DIM}{}:{}{DIM:#}", printable(&title), printable(&at.file), at.line);
        outline(&mut out, &spec(analysis, resource), 2);
        out.push('\n');
    }
    let (resources, files) = (analysis.inventory.selected().count(), analysis.inventory.files.len());
    let _ = writeln!(out, "Read {} from {}.", text::count(resources, "resource"), text::count(files, "file"));
    out
}

fn spec(analysis: &Analysis, resource: &Resource) -> Json {
    let mut spec = resource.spec.clone();
    spec.visit_mut(&mut |node: &mut Node| {
        let lookup =
            node.as_unknown().and_then(|unknown| unknown.lookup.as_ref()).filter(|lookup| lookup.shown_as_reference);
        if let Some(found) = lookup.and_then(|lookup| analysis.inventory.named(resource, lookup.kind, &lookup.name)) {
            node.value = Reference { kind: found.kind, key: found.key.clone() }.into();
        }
    });
    spec.to_json()
}

/// Writes a value laid out like YAML.
fn outline(out: &mut String, value: &Json, indent: usize) {
    match (value, inline(value)) {
        (Json::Object(fields), None) => {
            for (key, field) in fields {
                let _ = write!(out, "{:indent$}{}:", "", printable(key));
                match inline(field) {
                    Some(text) => drop(writeln!(out, " {text}")),
                    None => {
                        out.push('\n');
                        outline(out, field, indent + 2);
                    }
                }
            }
        }
        (Json::Array(items), None) => {
            for item in items {
                let start = out.len();
                outline(out, item, indent + 2);
                out.replace_range(start + indent..start + indent + 1, "-");
            }
        }
        (_, text) => drop(writeln!(out, "{:indent$}{}", "", text.unwrap_or_default())),
    }
}

/// A value that fits after its key.
fn inline(value: &Json) -> Option<String> {
    let marked = |key: &str| value.get(key).and_then(Json::as_str).map(printable);
    match value {
        _ if let Some(source) = marked("$unknown") => Some(format!("{DIM}unknown: {source}{DIM:#}")),
        _ if let Some(resource) = marked("$ref") => Some(format!("{DIM}the id of {resource}{DIM:#}")),
        Json::Object(fields) if !fields.is_empty() => None,
        Json::Array(items) if !items.is_empty() => None,
        Json::String(text) if !text.is_empty() => Some(printable(text).into_owned()),
        other => Some(other.to_string()),
    }
}
