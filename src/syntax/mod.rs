//! JSON and YAML text to [`Node`]s.

mod error_hints;
mod extent;
mod json;
mod plain_json;
mod scalar;
mod yaml;

use crate::model::{Entry, Finding, Map, Node, rule};
use crate::source::{SourceFile, Span, paths};

pub use error_hints::{conflict_error, has_conflict_markers, likely_cause};
pub use extent::{BYTES_PER_VALUE, Extent};
pub use json::{parse_embedded_json, parse_json};
pub use scalar::{plain as plain_scalar, yaml_1_1_boolean};
pub use yaml::{is_alias_bomb, parse_as_pyyaml, parse_yaml, parse_yaml_documents};

/// A parsed file. An empty one is null.
#[derive(Debug, Clone)]
pub struct Document {
    pub root: Node,
    /// What was read although it should not be there: duplicate keys, and comments or trailing commas in JSON.
    pub warnings: Vec<Finding>,
    /// YAML keys such as `1` and `true`. They are read as their text, which not every tool does.
    pub keys_that_are_not_text: Vec<Span>,
}

/// A `syntax-error` finding.
pub type SyntaxError = Box<Finding>;

/// Parses a file as the language that its name says or, failing that, that its text starts like.
pub fn parse(file: &SourceFile) -> Result<Document, SyntaxError> {
    if is_json(file) { parse_json(file) } else { parse_yaml(file) }
}

pub fn is_json(file: &SourceFile) -> bool {
    let starts_like_json = || ["{", "[", "//", "/*"].iter().any(|start| file.text.trim_start().starts_with(start));
    paths::has_extension(&file.path, &["json", "jsonc"])
        || (!paths::has_extension(&file.path, &["yml", "yaml"]) && starts_like_json())
}

fn syntax_error(span: Span, message: impl Into<String>) -> SyntaxError {
    Box::new(Finding::error(rule::SYNTAX_ERROR, span, message))
}

/// What to say where a parser's own limit is passed.
fn too_deep(levels: usize) -> String {
    format!("it is nested more than {levels} levels deep")
}

/// The map of these entries, with a warning for each key that is written twice.
fn map_of(entries: Box<[Entry]>, warnings: &mut Vec<Finding>) -> Map {
    Map::of(entries, |lost, again| {
        let message = format!("`{}` is written twice, and only the last value counts", lost.key());
        let finding = Finding::warning(rule::SUSPICIOUS_SYNTAX, again, message);
        warnings.push(finding.attribute(lost.key()).related(lost.key_span, "this one is lost"));
    })
}

/// A parser's sentence, to go after a colon.
pub fn uncapitalise(sentence: &str) -> String {
    let mut chars = sentence.chars();
    chars.next().into_iter().flat_map(char::to_lowercase).chain(chars).collect()
}
