//! Results as text: a file for each format. Nothing here decides anything or does arithmetic on money.

pub mod annotation;
pub mod cost;
pub mod document;
pub mod escape;
mod excerpt;
pub mod fixes;
pub mod github;
pub mod gitlab;
pub mod html;
pub mod json;
pub mod junit;
pub mod listing;
pub mod markdown;
pub mod merge;
pub mod patch;
pub mod plan;
pub mod policy;
pub mod resolve;
pub mod rules;
pub mod sarif;
pub mod starter_config;
pub mod summary;
pub mod terminal;

use serde_json::{Value as Json, json};

use crate::source::{Sources, Span};

/// The version of every JSON report. Within one version, fields are only ever added.
const SCHEMA_VERSION: u32 = 1;

/// A JSON report: the version, then the fields of `body`.
pub fn json_document(body: Json) -> String {
    let mut document = json!({"schema_version": SCHEMA_VERSION});
    extend(&mut document, body);
    escape::json_text(&document)
}

/// A file and a line, such as "resources/etl.yml:3".
pub fn place(sources: &Sources, span: Span) -> String {
    let at = sources.locate(span);
    format!("{}:{}", at.file, at.line)
}

fn extend(object: &mut Json, more: Json) {
    if let (Json::Object(object), Json::Object(more)) = (object, more) {
        object.extend(more);
    }
}
