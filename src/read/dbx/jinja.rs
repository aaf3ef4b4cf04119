//! Parsing a file that dbx first renders with Jinja. Each expression is masked by filler of its own length, so that
//! every place in the file stays where it is, and a value that holds one is unknown.

use std::ops::Range;

use crate::model::{Finding, Node, Provenance, Unknown, rule};
use crate::read::api;
use crate::source::{SourceFile, Span};
use crate::syntax::{self, Document};

const RENDER_IT: &str = "render it and check the result: `… | bricklint check -`";

pub fn parse(file: &SourceFile, is_json: bool) -> Result<Document, Box<Finding>> {
    if let Some(conflict) = syntax::conflict_error(file) {
        return Err(Box::new(conflict));
    }
    let (text, expressions) = mask(file, is_json)?;
    let masked = file.with_text(&text);
    let parsed = if is_json { syntax::parse_json(&masked) } else { syntax::parse_as_pyyaml(&masked) };
    let mut document = parsed.map_err(|error| {
        if expressions.is_empty() {
            return error;
        }
        let message =
            format!("this dbx template does not parse as it stands, so it was not checked: {}", error.message);
        Box::new(Finding::note(rule::NOT_ANALYSED, error.span, message).help(RENDER_IT))
    })?;
    if expressions.is_empty() {
        return Ok(document);
    }
    let is_masked = |span: Span| {
        let next = expressions.partition_point(|expression| expression.end <= span.start as usize);
        expressions.get(next).is_some_and(|expression| expression.start < span.end as usize)
    };
    let mut key = None;
    document.root.visit_mut(&mut |node| {
        key = key.or_else(|| node.as_map()?.entries().map(|(_, entry)| entry.key_span).find(|key| is_masked(*key)));
        if node.is_scalar() && is_masked(node.span()) {
            *node = unknown(file, node);
        }
    });
    key.map_or(Ok(document), |key| Err(Box::new(makes_structure(key))))
}

pub fn makes_structure(span: Span) -> Finding {
    let message = "Jinja builds part of this dbx deployment file, so that was not checked";
    Finding::note(rule::NOT_ANALYSED, span, message).help(RENDER_IT)
}

fn unknown(file: &SourceFile, node: &Node) -> Node {
    let written = file.slice(node.span());
    let written =
        ['"', '\''].iter().find_map(|mark| written.strip_prefix(*mark)?.strip_suffix(*mark)).unwrap_or(written);
    // A filter or a second argument may hold a secret's fallback.
    let source = if written.contains(['|', ',']) { "a Jinja expression" } else { written };
    let hint = "Jinja fills it in; render the file and check the result";
    let mut node = node.replaced(Unknown::of_expression(source, Some(hint)));
    node.origin.provenance = Provenance::Computed;
    node
}

/// The text without Jinja, and where its expressions were.
fn mask(file: &SourceFile, is_json: bool) -> Result<(String, Vec<Range<usize>>), Box<Finding>> {
    let (mut masked, mut expressions) = (String::with_capacity(file.text.len()), Vec::new());
    let (mut rest, mut strings) = (file.text.as_str(), Strings::default());
    while let Some(at) = rest.find('{') {
        let (before, from) = rest.split_at(at);
        let close = match from.get(..2) {
            Some("{{") if !api::is_service_reference(&from[2..]) => Some("}}"),
            Some("{%") => Some("%}"),
            Some("{#") => Some("#}"),
            _ => None,
        };
        strings.pass(before);
        masked.push_str(before);
        let Some(close) = close else {
            let length = if from.starts_with("{{") { 2 } else { 1 };
            masked.push_str(&from[..length]);
            rest = &from[length..];
            continue;
        };
        let Some(length) = from[2..].find(close).map(|inside| inside + 4) else {
            rest = from;
            break;
        };
        let (tag, range) = (&from[..length], masked.len()..masked.len() + length);
        let statement = tag[2..].trim_start_matches(['-', '+', ' ']).split([' ', '%', '-']).next();
        let is_comment = !is_json && is_yaml_comment(&masked);
        match (close, statement) {
            ("}}", _) | ("%}", Some("raw" | "endraw")) => {
                let needs_quotes = is_json && !strings.is_inside;
                masked += &if needs_quotes { format!("\"{}\"", "x".repeat(length - 2)) } else { "x".repeat(length) };
                expressions.extend((!is_comment).then_some(range));
            }
            ("#}", _) | ("%}", Some("set" | "import" | "from")) => {
                masked.extend(tag.bytes().map(|byte| if matches!(byte, b'\n' | b'\r') { byte as char } else { ' ' }));
            }
            _ => return Err(Box::new(makes_structure(file.span(range)))),
        }
        rest = &from[length..];
    }
    Ok((masked + rest, expressions))
}

/// Whether the text ends in a line that is only a comment.
fn is_yaml_comment(text: &str) -> bool {
    const LONGEST_LINE: usize = 1000;
    let near = &text[text.floor_char_boundary(text.len().saturating_sub(LONGEST_LINE))..];
    near.rsplit(['\n', '\r']).next().is_some_and(|line| line.trim_start().starts_with('#'))
}

/// Where JSON's strings start and end.
#[derive(Default)]
struct Strings {
    is_inside: bool,
    is_escaped: bool,
}

impl Strings {
    fn pass(&mut self, text: &str) {
        for byte in text.bytes() {
            self.is_inside ^= byte == b'"' && !self.is_escaped;
            self.is_escaped = byte == b'\\' && !self.is_escaped;
        }
    }
}
