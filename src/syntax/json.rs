//! JSON, as strict as the API but for comments and trailing commas, which are read with a warning.

use std::ops::Range;

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use jsonc_parser::errors::{ParseError, ParseErrorKind};
use jsonc_parser::{CollectOptions, ParseOptions};

use super::{Document, SyntaxError, map_of, plain_json, syntax_error};
use crate::model::{Entry, Finding, Node, Provenance, Value, parse_number, rule};
use crate::source::{SourceFile, Span};

/// The parser's own limit.
const DEEPEST: usize = 512;

pub fn parse_json(file: &SourceFile) -> Result<Document, SyntaxError> {
    match plain_json::parse(&file.text, |range| file.span(range)) {
        Some(root) => Ok(Document { root, warnings: Vec::new(), keys_that_are_not_text: Vec::new() }),
        None => parse(&file.text, &|range| file.span(range)),
    }
}

/// Parses the JSON held in a string value, such as a policy's `definition`.
///
/// `file` holds the string. Where the JSON stands in it as written (a block scalar, a heredoc, escaped quotes), each
/// value keeps its own place; otherwise all of them point at the string.
pub fn parse_embedded_json(string: &Node, file: &SourceFile) -> Result<Document, SyntaxError> {
    let text = string.as_str().unwrap_or_default();
    let span = string.span();
    let offsets = (string.origin.provenance == Provenance::Written).then(|| align(text, file.slice(span))).flatten();
    let mut document = parse(text, &|range| match &offsets {
        Some(offsets) if range.start < text.len() => {
            let (start, last) = (offsets[range.start], offsets[range.end.clamp(range.start + 1, text.len()) - 1]);
            file.span(span.start as usize + start..span.start as usize + last + 1)
        }
        _ => span,
    })?;
    let trail: Vec<Span> = string.origin.via().collect();
    document.root.visit_mut(&mut |node| {
        node.origin.provenance = Provenance::Computed;
        trail.iter().rev().for_each(|span| node.origin.pass(*span));
    });
    Ok(document)
}

/// The offset in `source` of each byte of `text`, if `source` is `text` with only quoting and layout added.
fn align(text: &str, source: &str) -> Option<Vec<usize>> {
    let source = source.as_bytes();
    let mut at = source.iter().position(|byte| text.trim_start().as_bytes().first() == Some(byte))?;
    let mut offsets = Vec::with_capacity(text.len());
    for byte in text.bytes() {
        if !byte.is_ascii_whitespace() {
            while *source.get(at)? != byte {
                at += match &source[at..] {
                    [b'\\', b'n' | b'r' | b't', ..] => 2,
                    [b'\\' | b'\'' | b' ' | b'\t' | b'\r' | b'\n', ..] => 1,
                    _ => return None,
                };
            }
        }
        offsets.push(at.min(source.len() - 1));
        at += usize::from(!byte.is_ascii_whitespace());
    }
    Some(offsets)
}

fn parse(text: &str, span: &dyn Fn(Range<usize>) -> Span) -> Result<Document, SyntaxError> {
    let mut options = ParseOptions {
        allow_comments: false,
        allow_loose_object_property_names: false,
        allow_trailing_commas: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    let place = |error: &ParseError| span(error.range().start..error.range().end);
    let mut warnings = Vec::new();
    let value = loop {
        let error = match jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options) {
            Ok(parsed) => break parsed.value,
            Err(error) => error,
        };
        let (allowed, what) = match error.kind() {
            ParseErrorKind::CommentsNotAllowed if !options.allow_comments => (&mut options.allow_comments, "a comment"),
            ParseErrorKind::TrailingCommasNotAllowed if !options.allow_trailing_commas => {
                (&mut options.allow_trailing_commas, "a trailing comma")
            }
            ParseErrorKind::NestingDepthExceeded => {
                return Err(syntax_error(
                    place(&error),
                    format!("cannot read this JSON: {}", super::too_deep(DEEPEST)),
                ));
            }
            kind => {
                let message = format!("not valid JSON: {}", super::uncapitalise(&kind.to_string()));
                let cause = super::likely_cause(text, error.range().start);
                return Err(Box::new(syntax_error(place(&error), message).help_if(cause)));
            }
        };
        *allowed = true;
        let message = format!("the API will not take JSON with {what}");
        warnings.push(Finding::warning(rule::SUSPICIOUS_SYNTAX, place(&error), message));
    };
    let root = match &value {
        Some(value) => convert(value, span, &mut warnings),
        None => Node::new(Value::Null, span(0..0)),
    };
    Ok(Document { root, warnings, keys_that_are_not_text: Vec::new() })
}

fn convert(value: &ast::Value<'_>, span: &dyn Fn(Range<usize>) -> Span, warnings: &mut Vec<Finding>) -> Node {
    let converted = match value {
        ast::Value::NullKeyword(_) => Value::Null,
        ast::Value::BooleanLit(flag) => flag.value.into(),
        ast::Value::StringLit(text) => (*text.value).into(),
        // A number too large for a decimal is no size or price; as text it still compares and prints.
        ast::Value::NumberLit(number) => parse_number(number.value).map_or_else(|| number.value.into(), Value::from),
        ast::Value::Array(array) => {
            array.elements.iter().map(|item| convert(item, span, warnings)).collect::<Vec<_>>().into()
        }
        ast::Value::Object(object) => {
            let entry = |property: &ast::ObjectProp<'_>| {
                let key_span = span(property.name.start()..property.name.end());
                Entry::new(property.name.as_str(), key_span, convert(&property.value, span, warnings))
            };
            map_of(object.properties.iter().map(entry).collect(), warnings).into()
        }
    };
    Node::new(converted, span(value.start()..value.end()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_commas_and_duplicates_are_read_with_warnings() {
        let document = parse_json(&SourceFile::of("a.json", "// hi\n{\"a\": 1, \"a\": 2,}")).unwrap();
        assert_eq!(document.root.to_json(), serde_json::json!({"a": 2}));
        assert_eq!(document.warnings.len(), 3);
    }

    #[test]
    fn the_short_way_agrees_with_the_full_parser_on_every_edit_of_a_document() {
        let whole = r#"{"a": [1, -0.50, true, null, {}], "é\n": "x\"\u00e9\\", "b": {"c": [[], 10]}}"#;
        let marks = ["", "\"", "\\", ",", ":", "0", "-", ".", "e", "a", "}", "[", " ", "\t", "\u{1}", "\u{a0}", "/"];
        let mut taken = 0;
        for ((at, old), mark) in whole.char_indices().flat_map(|place| marks.map(|mark| (place, mark))) {
            for end in [at, at + old.len_utf8()] {
                let file = SourceFile::of("a.json", &[&whole[..at], mark, &whole[end..]].concat());
                let Some(quick) = plain_json::parse(&file.text, |range| file.span(range)) else { continue };
                let full = parse(&file.text, &|range| file.span(range)).unwrap();
                assert_eq!((format!("{quick:?}"), 0), (format!("{:?}", full.root), full.warnings.len()));
                taken += 1;
            }
        }
        assert!(taken > 300);
    }

    #[test]
    fn other_liberties_are_errors() {
        for text in ["[1 2]", "{a: 1}", "{'a': 1}", "[0x1]", "{\"a\": ", &"[".repeat(10_000)] {
            assert!(parse_json(&SourceFile::of("a.json", text)).is_err(), "{text}");
        }
    }

    #[test]
    fn values_inside_a_string_keep_their_place() {
        let file = SourceFile::of("a.json", r#"{"definition": "{\n \"n\": {\"maxValue\": 40}}"}"#);
        let outer = parse_json(&file).unwrap().root;
        let inner = parse_embedded_json(outer.get("definition").unwrap(), &file).unwrap().root;
        assert_eq!(file.slice(inner.at("n.maxValue").unwrap().span()), "40");
    }
}
