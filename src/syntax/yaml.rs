//! YAML, with anchors and merge keys as the Databricks CLI treats them.

use std::borrow::Cow;

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError, StrInput, Tag};
use rustc_hash::FxHashMap;

use super::{Document, Extent, SyntaxError, map_of, scalar, syntax_error, too_deep, uncapitalise};
use crate::model::{Entry, Finding, Map, Node, Value};
use crate::source::{SourceFile, Span};

/// The weight that aliases may add to one file. Nested aliases grow exponentially.
const ALIAS_BUDGET: usize = 1_000_000;
/// Aliases can also stack values deeper than the parser lets them be written.
const DEEPEST: usize = 500;
/// The parser's own limit.
const DEEPEST_WRITTEN: usize = 255;
const ALIAS_BOMB: &str = "aliases make this file too large to read";

/// The first document of a file, which is all that the CLI reads.
pub fn parse_yaml(file: &SourceFile) -> Result<Document, SyntaxError> {
    first_document(Loader::new(file))
}

/// As Python tools read it: `yes` and `no` are booleans, a mapping may have several `<<`, and in a list of merges the
/// earlier wins.
pub fn parse_as_pyyaml(file: &SourceFile) -> Result<Document, SyntaxError> {
    first_document(Loader { is_pyyaml: true, ..Loader::new(file) })
}

fn first_document(mut loader: Loader<'_>) -> Result<Document, SyntaxError> {
    let start = loader.file.start();
    let empty =
        || Document { root: Node::new(Value::Null, start), warnings: Vec::new(), keys_that_are_not_text: Vec::new() };
    Ok(loader.document()?.unwrap_or_else(empty))
}

pub fn parse_yaml_documents(file: &SourceFile) -> Result<Vec<Document>, SyntaxError> {
    let mut loader = Loader::new(file);
    std::iter::from_fn(|| loader.document().transpose()).collect()
}

pub fn is_alias_bomb(error: &Finding) -> bool {
    error.message == ALIAS_BOMB
}

struct Loader<'a> {
    file: &'a SourceFile,
    parser: Parser<'a, StrInput<'a>>,
    anchors: FxHashMap<usize, Node>,
    budget: usize,
    /// The entries of the mappings that are open, so that each mapping is allocated once, at its size.
    entries: Vec<Entry>,
    warnings: Vec<Finding>,
    odd_keys: Vec<Span>,
    is_pyyaml: bool,
}

impl<'a> Loader<'a> {
    fn new(file: &'a SourceFile) -> Self {
        let parser = Parser::new_from_str_with_options(&file.text, granit_parser::options! { emit_comments: false });
        Self {
            file,
            parser,
            anchors: FxHashMap::default(),
            budget: ALIAS_BUDGET,
            entries: Vec::new(),
            warnings: Vec::new(),
            odd_keys: Vec::new(),
            is_pyyaml: false,
        }
    }

    fn document(&mut self) -> Result<Option<Document>, SyntaxError> {
        loop {
            match self.next()? {
                (Event::StreamEnd { .. }, _) => return Ok(None),
                (Event::DocumentStart { .. }, _) => break,
                _ => {}
            }
        }
        let (event, span) = self.next()?;
        let root = self.node(event, span)?;
        self.next()?;
        let (warnings, keys_that_are_not_text) =
            (std::mem::take(&mut self.warnings), std::mem::take(&mut self.odd_keys));
        Ok(Some(Document { root, warnings, keys_that_are_not_text }))
    }

    fn next(&mut self) -> Result<(Event<'a>, Span), SyntaxError> {
        match self.parser.next() {
            Some(Ok((event, span))) => Ok((event, self.file.span(span.byte_range().unwrap_or_default()))),
            Some(Err(error)) => Err(self.explain(&error)),
            None => {
                Err(syntax_error(self.file.span(self.file.text.len()..usize::MAX), "not valid YAML: it ends too soon"))
            }
        }
    }

    fn explain(&self, error: &ScanError) -> SyntaxError {
        let at = error.marker().byte_offset().unwrap_or_default().min(self.file.text.trim_end().len());
        let message = match error.kind() {
            ErrorKind::RecursionLimitExceeded => format!("cannot read this YAML: {}", too_deep(DEEPEST_WRITTEN)),
            _ => format!("not valid YAML: {}", uncapitalise(&error.info())),
        };
        let finding = syntax_error(self.file.span(at..at + 1), message);
        let line = &self.file.text[self.file.line_range(self.file.line_index(at))];
        let in_flow = line.find("${").is_some_and(|reference| line[..reference].contains(['{', '[']));
        let unquoted = || in_flow.then(|| "inside { } or [ ], a ${...} reference needs quotes".to_owned());
        Box::new(finding.help_if(super::likely_cause(&self.file.text, at).or_else(unquoted)))
    }

    fn node(&mut self, event: Event<'a>, span: Span) -> Result<Node, SyntaxError> {
        let (mut node, anchor) = match event {
            Event::Alias { anchor_id, .. } => return self.alias(anchor_id, span),
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let as_text = match core_tag(tag.as_deref(), span)? {
                    Some(name) => name == "str",
                    None => !matches!(style, ScalarStyle::Plain { .. }),
                };
                let flag = (self.is_pyyaml && value.len() > 1).then(|| scalar::yaml_1_1_boolean(&value)).flatten();
                let plain = || flag.map_or_else(|| scalar::plain(&value), Value::Bool);
                (Node::new(if as_text { (*value).into() } else { plain() }, span), anchor_id)
            }
            Event::SequenceStart { anchor_id, tag, .. } => {
                core_tag(tag.as_deref(), span)?;
                (self.sequence(span)?, anchor_id)
            }
            Event::MappingStart { anchor_id, tag, .. } => {
                core_tag(tag.as_deref(), span)?;
                (self.mapping(span)?, anchor_id)
            }
            _ => return Err(syntax_error(span, "not valid YAML: a value is missing")),
        };
        if anchor != 0 {
            self.anchors.insert(anchor, node.clone());
            node.origin.anchored = true;
        }
        Ok(node)
    }

    fn alias(&mut self, anchor: usize, span: Span) -> Result<Node, SyntaxError> {
        let node =
            self.anchors.get(&anchor).ok_or_else(|| syntax_error(span, "this alias lies inside its own anchor"))?;
        let extent = Extent::of(node);
        match self.budget.checked_sub(extent.weight).filter(|_| extent.depth <= DEEPEST) {
            Some(left) => self.budget = left,
            None => return Err(syntax_error(span, ALIAS_BOMB)),
        }
        Ok(node.clone().through(span))
    }

    fn sequence(&mut self, mut extent: Span) -> Result<Node, SyntaxError> {
        if self.file.slice(extent) != "[" {
            extent.start = self.first_dash(extent.start as usize) as u32;
        }
        let mut items = Vec::new();
        loop {
            let (event, span) = self.next()?;
            if matches!(event, Event::SequenceEnd { .. }) {
                items.shrink_to_fit();
                return Ok(Node::new(items, self.closed(extent, span)));
            }
            let item = self.node(event, span)?;
            extent.end = extent.end.max(item.origin.use_site().end);
            items.push(item);
        }
    }

    /// The parser starts a list that is not indented under its key after the first dash, and any other at it.
    fn first_dash(&self, start: usize) -> usize {
        let dash_of = |index: usize| {
            let line = self.file.line_range(index);
            let content = self.file.text[line.clone()].trim_start();
            content.starts_with('-').then(|| line.end - content.len())
        };
        if self.file.text[start..].starts_with('-') {
            return start;
        }
        (0..=self.file.line_index(start)).rev().find_map(dash_of).unwrap_or(start)
    }

    fn mapping(&mut self, mut extent: Span) -> Result<Node, SyntaxError> {
        let first = self.entries.len();
        let mut merged: Option<Map> = None;
        loop {
            let (event, key_span) = self.next()?;
            if matches!(event, Event::MappingEnd { .. }) {
                let own = map_of(self.entries.drain(first..).collect(), &mut self.warnings);
                let mut map = merged.unwrap_or_default();
                if map.is_empty() {
                    map = own;
                } else {
                    overlay(&mut map, &own);
                }
                return Ok(Node::new(map, self.closed(extent, key_span)));
            }
            let key = self.key(event, key_span)?;
            let (event, span) = self.next()?;
            let mut node = self.node(event, span)?;
            if node.is_null() && self.file.slice(span).is_empty() {
                node.origin.span = key_span;
            }
            extent.end = extent.end.max(node.origin.use_site().end);
            match key {
                Some(key) => self.entries.push(Entry::new(&key, key_span, node)),
                None if self.is_pyyaml => {
                    for source in if node.is_list() { node.items() } else { std::slice::from_ref(&node) }.iter().rev() {
                        let source = source.as_map().ok_or_else(|| syntax_error(key_span, "`<<` takes mappings"))?;
                        overlay(merged.get_or_insert_default(), source);
                    }
                }
                None if merged.is_some() => {
                    return Err(Box::new(
                        syntax_error(key_span, "a mapping may have only one `<<`").help("write `<<: [*a, *b]`"),
                    ));
                }
                None => merged = Some(merge_sources(&node, key_span)?),
            }
        }
    }

    /// A key's text, or `None` for the merge key.
    fn key(&mut self, event: Event<'a>, span: Span) -> Result<Option<Cow<'a, str>>, SyntaxError> {
        let (key, written) = (self.node(event, span)?, self.file.slice(span));
        match (&key.value, written) {
            (_, "<<") => Ok(None),
            (Value::Text(text), _) if **text == *written => Ok(Some(written.into())),
            (Value::Text(text), _) => Ok(Some(text.to_string().into())),
            (Value::Map(_) | Value::List(_), _) => {
                let error = syntax_error(key.span(), "not valid YAML: a key must be text");
                Err(Box::new(error.help("a value that starts with {{ needs quotes")))
            }
            (value, written) => {
                self.odd_keys.extend((*value != Value::Null).then_some(span));
                Ok(Some(written.into()))
            }
        }
    }

    /// A flow collection ends at its bracket; a block one at its last value, before any comments that follow.
    fn closed(&self, extent: Span, end: Span) -> Span {
        if matches!(self.file.slice(end), "]" | "}") { Span { end: end.end, ..extent } } else { extent }
    }
}

/// What `<<` brings in. Of several mappings the later wins, as in the CLI and unlike the YAML specification.
fn merge_sources(value: &Node, key_span: Span) -> Result<Map, SyntaxError> {
    let is_alias = value.origin.via().next().is_some();
    let sources = if value.is_list() { value.items() } else { std::slice::from_ref(value) };
    let mut merged = Map::default();
    for source in sources {
        let map = source.as_map().filter(|_| is_alias || value.is_list());
        overlay(
            &mut merged,
            map.ok_or_else(|| syntax_error(key_span, "`<<` takes an alias of a mapping, or a list of them"))?,
        );
    }
    Ok(merged)
}

fn overlay(base: &mut Map, top: &Map) {
    for (key, entry) in top.entries() {
        base.insert(key, entry.key_span, entry.node.clone());
    }
}

/// The name of a standard tag. Any other tag is an error.
fn core_tag(tag: Option<&Tag>, span: Span) -> Result<Option<&str>, SyntaxError> {
    let Some(tag) = tag else { return Ok(None) };
    match tag.core_suffix() {
        Some(name @ ("str" | "int" | "float" | "bool" | "null" | "map" | "seq")) => Ok(Some(name)),
        _ => Err(syntax_error(span, format!("the YAML tag `{tag}` is not supported"))),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(text: &str) -> Result<serde_json::Value, String> {
        parse_yaml(&SourceFile::of("a.yml", text))
            .map(|document| document.root.to_json())
            .map_err(|error| error.message)
    }

    #[test]
    fn own_keys_beat_merged_ones_and_later_merges_beat_earlier() {
        let value = read("a: &a {x: 1, y: 1}\nb: &b {x: 2, z: 2}\nc:\n  z: 3\n  <<: [*a, *b]").unwrap();
        assert_eq!(value["c"], json!({"x": 2, "y": 1, "z": 3}));
    }

    #[test]
    fn what_the_cli_refuses_is_refused() {
        for text in ["a: &a [*a]", "a: !Ref x", "a: {<<: {b: 1}}", "a: {{job.id}}", "a: &a {}\nb: {<<: *a, <<: *a}"] {
            assert!(read(text).is_err(), "{text}");
        }
    }

    #[test]
    fn an_alias_bomb_is_an_error_not_a_hang() {
        let levels = (1..30).map(|n| format!("l{n}: &l{n} [*l{m}, *l{m}, *l{m}]\n", m = n - 1));
        let text: String = std::iter::once("l0: &l0 x\n".to_owned()).chain(levels).collect();
        assert!(read(&text).unwrap_err().contains("too large"));
    }

    #[test]
    fn a_list_starts_at_its_dash_however_it_is_indented() {
        for list in ["- b: 1", "  - b: 1", "- [1]", "- # a-z\n  b: 1"] {
            let file = SourceFile::of("a.yml", &format!("a:\n{list}\n"));
            assert_eq!(file.slice(parse_yaml(&file).unwrap().root.get("a").unwrap().span()), list.trim_start());
        }
    }

    #[test]
    fn a_block_ends_at_its_last_value() {
        let file = SourceFile::of("a.yml", "a:\n  b: 1\n  c: [2]\n# after\nd: 3\n");
        let root = parse_yaml(&file).unwrap().root;
        assert_eq!(file.slice(root.get("a").unwrap().span()), "b: 1\n  c: [2]");
    }
}
