//! JSON that is held in a string, such as a policy's `definition`: edited as JSON, and written back in the string's quoting.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use super::document::Document;
use super::draft::{indent, quote_of};
use super::edit::Operation;
use crate::model::Node;
use crate::source::Span;

pub(super) struct Embedded {
    /// The string's value, as a file of its own.
    pub inner: Rc<Document>,
    string: Span,
    /// For each byte of the value that is not a blank, the source of its character, escapes included.
    sources: Vec<Option<Range<usize>>>,
}

impl Embedded {
    pub fn new(outer: &Document, string: &Node) -> Option<Self> {
        let value = string.as_str()?;
        let inner = Document::parse_json(Arc::new(outer.file.with_text(value)))?;
        Some(Self {
            inner: Rc::new(inner),
            string: string.span(),
            sources: align(value, outer.file.slice(string.span()))?,
        })
    }

    /// Turns an operation on the JSON into one on the file that holds it.
    pub fn lift(&self, outer: &Document, operation: Operation) -> Option<Operation> {
        let Operation::Rewrite(span, text) = operation else { return None };
        let source = |at: u32| self.sources.get(at as usize)?.clone();
        let offset = self.string.start as usize;
        let range = offset + source(span.start)?.start..offset + source(span.end.checked_sub(1)?)?.end;
        let text = match quote_of(outer.file.slice(self.string)) {
            Some('"') => {
                let quoted = serde_json::Value::from(text).to_string();
                quoted[1..quoted.len() - 1].to_owned()
            }
            Some(_) => self.on_lines(outer, &text.replace('\'', "''"), span, range.start),
            None => self.on_lines(outer, &text, span, range.start),
        };
        Some(Operation::Rewrite(outer.file.span(range), text))
    }

    /// Indents the later lines of some text as the file indents the JSON. YAML strips that indentation from the
    /// string's value.
    fn on_lines(&self, outer: &Document, text: &str, inner: Span, at: usize) -> String {
        let margin = outer.margin(at);
        let margin = margin.strip_suffix(self.inner.margin(inner.start as usize)).unwrap_or(margin);
        indent(text, margin).replace('\n', outer.line_end(at))
    }
}

/// For each byte of a string's value, where its character is in the source. Blanks have no place, since YAML folds and
/// strips them. Every other character is in both, in the same order.
fn align(value: &str, source: &str) -> Option<Vec<Option<Range<usize>>>> {
    let quote = quote_of(source);
    let has_header = source.starts_with(['|', '>']);
    let mut at = if has_header { source.find(['\n', '\r'])? } else { usize::from(quote.is_some()) };
    let mut sources = Vec::with_capacity(value.len());
    for wanted in value.chars() {
        let mut found = None;
        while found.is_none() && !wanted.is_whitespace() {
            let (c, length) = next_character(source.get(at..)?, quote)?;
            found = (!c.is_whitespace()).then_some(at..at + length);
            at += length;
            if found.is_some() && c != wanted {
                return None;
            }
        }
        sources.extend(std::iter::repeat_n(found, wanted.len_utf8()));
    }
    Some(sources)
}

/// The character that `source` starts with inside such quotes, and how many bytes spell it.
fn next_character(source: &str, quote: Option<char>) -> Option<(char, usize)> {
    let mut chars = source.chars();
    match (quote, chars.next()?, chars.next()) {
        (Some('\''), '\'', Some('\'')) => Some(('\'', 2)),
        (Some('"'), '\\', Some('u')) => [6, 12].into_iter().find_map(|length| {
            let text: String = serde_json::from_str(&format!("\"{}\"", source.get(..length)?)).ok()?;
            Some((text.chars().next()?, length))
        }),
        (Some('"'), '\\', Some('n' | 'r' | 't')) => Some((' ', 2)),
        (Some('"'), '\\', Some(c)) => Some((c, 1 + c.len_utf8())),
        (_, c, _) => Some((c, c.len_utf8())),
    }
}
