//! A JSON or YAML file as it is written: where each entry is, and how the text around it is laid out.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::model::Node;
use crate::source::{SourceFile, Span};
use crate::syntax;

pub(super) struct Document {
    pub file: Arc<SourceFile>,
    pub is_json: bool,
    /// One level of indentation.
    pub step: String,
    /// The indentation of a block list's dashes, from its key.
    pub dash_step: String,
    pub roots: Vec<Node>,
    /// Each entry of each map, by where its key starts.
    entries: FxHashMap<u32, WrittenEntry>,
    /// Each value and alias, with what holds it.
    values: FxHashMap<Span, (Node, Option<Parent>)>,
    /// The first and the last key that are written in each map.
    outer_keys: FxHashMap<Span, (Span, Span)>,
    /// Keys and single values, in order. No comment starts inside one.
    tokens: Vec<Span>,
}

/// An entry of a map, at the place where it is written and not where an alias copies it.
#[derive(Clone)]
pub(super) struct WrittenEntry {
    pub map: Span,
    pub key: String,
    pub key_span: Span,
    pub value: Node,
}

#[derive(Clone, Copy)]
struct Parent {
    span: Span,
    /// The key under which the map holds the value. `None` in a list.
    key_span: Option<Span>,
}

impl Document {
    pub fn parse(file: Arc<SourceFile>) -> Option<Self> {
        if syntax::is_json(&file) {
            return Self::parse_json(file);
        }
        let roots = syntax::parse_yaml_documents(&file).ok()?.into_iter().map(|document| document.root).collect();
        Some(Self::outline(file, roots))
    }

    pub fn parse_json(file: Arc<SourceFile>) -> Option<Self> {
        let root = syntax::parse_json(&file).ok()?.root;
        Some(Self { is_json: true, ..Self::outline(file, vec![root]) })
    }

    fn outline(file: Arc<SourceFile>, roots: Vec<Node>) -> Self {
        let mut document = Self {
            file,
            is_json: false,
            step: String::new(),
            dash_step: String::new(),
            roots: roots.clone(),
            entries: FxHashMap::default(),
            values: FxHashMap::default(),
            outer_keys: FxHashMap::default(),
            tokens: Vec::new(),
        };
        roots.iter().for_each(|root| document.index(root, None));
        document.tokens.sort_by_key(|token| token.start);
        let is_block_list = |value: &Node| value.is_list() && !document.is_flow(value.span());
        let dash_step = document.first_step(is_block_list);
        let of_first_key = || Some(document.margin(document.tokens.first()?.start as usize).to_owned());
        let step = document.first_step(|value| !is_block_list(value)).or_else(of_first_key);
        document.step = step.filter(|step| !step.is_empty()).unwrap_or_else(|| "  ".to_owned());
        document.dash_step = dash_step.unwrap_or_else(|| document.step.clone());
        document
    }

    fn index(&mut self, node: &Node, parent: Option<Parent>) {
        let span = node.origin.use_site();
        self.values.insert(span, (node.clone(), parent));
        if is_alias(node) {
            return;
        }
        if node.is_scalar() {
            self.tokens.push(span);
        }
        for item in node.items() {
            self.index(item, Some(Parent { span, key_span: None }));
        }
        let entries = own_entries(node);
        if let Some((first, last)) = entries.first().zip(entries.last()) {
            self.outer_keys.insert(span, (first.key_span, last.key_span));
        }
        for entry in entries {
            self.tokens.push(entry.key_span);
            self.index(&entry.value, Some(Parent { span, key_span: Some(entry.key_span) }));
            self.entries.insert(entry.key_span.start, entry);
        }
    }

    /// The indentation, from its key, of the first wanted value that has lines of its own.
    fn first_step(&self, wanted: impl Fn(&Node) -> bool) -> Option<String> {
        self.tokens.iter().filter_map(|token| self.entry(*token)).find_map(|entry| {
            let value = Some(&entry.value).filter(|value| wanted(value) && !is_alias(value))?;
            let first_key = value.as_map().and_then(|map| Some(map.entries().next()?.1.key_span));
            let inside = first_key.or_else(|| Some(value.items().first()?.origin.use_site()))?;
            let first = if self.is_flow(value.span()) { inside.start } else { value.span().start } as usize;
            let outer = self.indent_at(Some(entry.key_span.start as usize).filter(|at| self.starts_line(*at))?);
            self.starts_line(first).then(|| self.indent_at(first).strip_prefix(&outer).map(str::to_owned))?
        })
    }

    pub fn text(&self) -> &str {
        &self.file.text
    }

    pub fn entry(&self, key_span: Span) -> Option<&WrittenEntry> {
        self.entries.get(&key_span.start).filter(|entry| entry.key_span == key_span)
    }

    /// The first and the last key that are written in a map.
    pub fn outer_keys(&self, map: &Node) -> Option<(Span, Span)> {
        self.outer_keys.get(&map.span()).copied()
    }

    /// The value or alias that is written at exactly this span.
    pub fn value(&self, span: Span) -> Option<&Node> {
        self.values.get(&span).map(|(node, _)| node)
    }

    /// The map or list that holds the value at a span.
    pub fn parent(&self, span: Span) -> Option<Span> {
        Some(self.values.get(&span)?.1?.span)
    }

    /// The entry whose value is written at a span.
    pub fn entry_of(&self, span: Span) -> Option<&WrittenEntry> {
        self.entry(self.values.get(&span)?.1?.key_span?)
    }

    /// The string that a span lies in, or is.
    pub fn string_around(&self, span: Span) -> Option<&Node> {
        self.value(self.token_at(span.start as usize)?).filter(|node| node.as_str().is_some())
    }

    fn token_at(&self, at: usize) -> Option<Span> {
        let after = self.tokens.partition_point(|token| token.start as usize <= at);
        Some(self.tokens[after.checked_sub(1)?]).filter(|token| at < token.end as usize)
    }

    /// Whether the map or list at a span is written in brackets.
    pub fn is_flow(&self, span: Span) -> bool {
        self.file.slice(span).starts_with(['{', '['])
    }

    /// The text of an entry, from its key to the end of its value. A value in block style includes the comment on its
    /// last line.
    pub fn extent(&self, entry: &WrittenEntry) -> Range<usize> {
        let (start, value) = (entry.key_span.start as usize, entry.value.origin.use_site());
        let end = self.end_of(value);
        let is_block = !entry.value.is_scalar() && !is_alias(&entry.value) && !self.is_flow(value);
        start..if is_block && !self.is_flow(entry.map) { self.line(end).end } else { end }
    }

    /// Where the text under a span ends, without the blank lines that a block scalar's span includes.
    pub fn end_of(&self, span: Span) -> usize {
        span.start as usize + self.file.slice(span).trim_end().len()
    }

    /// The line that holds an offset, without its line end.
    pub fn line(&self, at: usize) -> Range<usize> {
        self.file.line_range(self.file.line_index(at))
    }

    pub fn starts_line(&self, at: usize) -> bool {
        self.text()[self.line(at).start..at].trim_end().is_empty()
    }

    /// Whether nothing but a comment follows an offset on its line.
    pub fn ends_line(&self, at: usize) -> bool {
        self.skip_gap(at) >= self.line(at).end
    }

    /// The blanks that bring another line to the column of an offset.
    pub fn indent_at(&self, at: usize) -> String {
        self.text()[self.line(at).start..at].chars().map(|c| if c == '\t' { c } else { ' ' }).collect()
    }

    /// The blanks that the line of an offset starts with.
    pub fn margin(&self, at: usize) -> &str {
        let line = &self.text()[self.line(at)];
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }

    /// The line end in use at an offset.
    pub fn line_end(&self, at: usize) -> &'static str {
        let after =
            |line: Range<usize>| ["\r\n", "\n", "\r"].into_iter().find(|end| self.text()[line.end..].starts_with(end));
        after(self.line(at)).or_else(|| after(self.line(0))).unwrap_or("\n")
    }

    /// The first offset from `at` on that is neither blank nor in a comment.
    pub fn skip_gap(&self, mut at: usize) -> usize {
        loop {
            at = self.text().len() - self.text()[at..].trim_start().len();
            match self.comment_at(at) {
                Some(comment) => at += comment.len(),
                None => return at,
            }
        }
    }

    pub fn comments(&self, range: Range<usize>) -> Vec<&str> {
        let (mut comments, mut at) = (Vec::new(), range.start);
        while at < range.end {
            at = match (self.token_at(at), self.comment_at(at)) {
                (Some(token), _) => token.end as usize,
                (None, Some(comment)) => at + comments.push_mut(comment).len(),
                (None, None) => self.text().ceil_char_boundary(at + 1),
            };
        }
        comments
    }

    fn comment_at(&self, at: usize) -> Option<&str> {
        let rest = &self.text()[at..];
        if self.is_json && rest.starts_with("/*") {
            return Some(&rest[..rest[2..].find("*/")? + 4]);
        }
        let starts_one = if self.is_json {
            rest.starts_with("//")
        } else {
            rest.starts_with('#') && self.text()[..at].chars().next_back().is_none_or(char::is_whitespace)
        };
        starts_one.then(|| &self.text()[at..self.line(at).end])
    }
}

/// The entries that are written in a map, in order: not those that `<<` brings in.
pub(super) fn own_entries(map: &Node) -> Vec<WrittenEntry> {
    let all = map.as_map().into_iter().flat_map(|map| map.entries());
    let mut entries: Vec<WrittenEntry> = all
        .filter(|(_, entry)| map.span().contains(entry.key_span))
        .map(|(key, entry)| WrittenEntry {
            map: map.span(),
            key: key.to_owned(),
            key_span: entry.key_span,
            value: entry.node.clone(),
        })
        .collect();
    entries.sort_by_key(|entry| entry.key_span.start);
    entries
}

/// Whether a parsed value is a YAML alias. Until a file is resolved, no other value has come through a reference.
pub(super) fn is_alias(node: &Node) -> bool {
    node.origin.via().next().is_some()
}
