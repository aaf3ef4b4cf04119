//! Operations on a document, turned into edits of its text. Every byte outside an edit stays as it is.

use std::ops::Range;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::document::{Document, WrittenEntry, own_entries};
use super::draft::{Draft, Layout, Style, indent};
use crate::model::Node;
use crate::source::Span;

/// One change to the text of a document.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Operation {
    /// New text for a span.
    Rewrite(Span, String),
    /// Removes an entry from a map, and leaves these comments of the entry in its place.
    Remove {
        map: Span,
        entry: Span,
        comments: Vec<String>,
    },
    Insert {
        map: Span,
        key: String,
        value: Draft,
    },
    Append {
        list: Span,
        item: Draft,
    },
}

struct Edit {
    range: Range<usize>,
    text: String,
}

/// All the removals from one map or list, and all the additions to it. They are made together, since commas depend on
/// all of them.
#[derive(Default)]
struct Rework<'a> {
    /// The comments that each removed entry leaves behind, by where its key starts.
    removed: FxHashMap<u32, &'a [String]>,
    entries: IndexMap<&'a str, Draft>,
    items: Vec<&'a Draft>,
}

/// An entry of a map or an item of a list, as it is written.
struct Member<'a> {
    range: Range<usize>,
    /// If it is removed, the comments that it leaves behind.
    leaves: Option<&'a [String]>,
}

impl Operation {
    /// The text that the operation replaces, or the map or list that it adds to.
    pub fn span(&self) -> Span {
        match self {
            Self::Rewrite(span, _)
            | Self::Remove { entry: span, .. }
            | Self::Insert { map: span, .. }
            | Self::Append { list: span, .. } => *span,
        }
    }

    pub fn adds(&self) -> bool {
        matches!(self, Self::Insert { .. } | Self::Append { .. })
    }
}

/// The document's text after operations that are distinct and do not overlap.
pub(super) fn apply(document: &Document, operations: &[&Operation]) -> Option<String> {
    let mut edits = Vec::new();
    let mut reworks: IndexMap<Span, Rework<'_>> = IndexMap::new();
    for operation in operations {
        match operation {
            Operation::Rewrite(span, text) => edits.push(Edit { range: span.range(), text: text.clone() }),
            Operation::Remove { map, entry, comments } => {
                reworks.entry(*map).or_default().removed.insert(entry.start, comments);
            }
            Operation::Insert { map, key, value } => {
                let entry = reworks.entry(*map).or_default().entries.entry(key);
                entry.and_modify(|known| known.merge(value)).or_insert_with(|| value.clone());
            }
            Operation::Append { list, item } => reworks.entry(*list).or_default().items.push(item),
        }
    }
    // Blocks that end on the same line are added to from the inside out.
    reworks.sort_by_key(|span, _| span.end - span.start);
    for (span, rework) in &reworks {
        edits.extend(rework.edits(document, document.value(*span)?));
    }
    edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
    let (mut text, mut done) = (String::new(), 0);
    for edit in edits {
        // Neighbouring removals may both take the blanks between them.
        text.extend([document.text().get(done..edit.range.start.max(done))?, &edit.text]);
        done = done.max(edit.range.end);
    }
    Some(text + document.text().get(done..)?)
}

/// The text that takes the place of an entry: other entries, laid out as it was, after the comments that were in it.
pub(super) fn replacement(
    document: &Document,
    old: &WrittenEntry,
    entries: &[(String, Draft)],
    comments: &[String],
) -> Option<String> {
    let outer = Style::of(document, document.value(old.map)?);
    let start = old.key_span.start as usize;
    let mut inner = outer;
    inner.layout = Layout::Inline;
    let entry = |(key, value): &(String, Draft)| match value {
        Draft::Map(_) if old.value.as_map().is_some() && old.value.origin.via().next().is_none() => {
            Style::of(document, &old.value).entry(key, value)
        }
        Draft::List(_) => inner.entry(key, value),
        _ => outer.entry(key, value),
    };
    let entries = entries.iter().map(entry).collect::<Vec<_>>().join(&outer.separator());
    let text = comments.iter().map(|comment| format!("{comment}\n")).collect::<String>() + &entries;
    Some(placed(document, &text, start))
}

/// Indents text from a [`Style`] so that it can be written at the offset `at`, and gives it the file's line ends.
fn placed(document: &Document, text: &str, at: usize) -> String {
    let before = &document.text()[document.line(at).start..at];
    let is_block = before.chars().rev().all(|c| c == '-' || c.is_whitespace());
    let blanks = if is_block { document.indent_at(at) } else { document.margin(at).to_owned() };
    indent(text, &blanks).replace('\n', document.line_end(at))
}

impl Rework<'_> {
    fn edits(&self, document: &Document, collection: &Node) -> Vec<Edit> {
        let style = Style::of(document, collection);
        let members = self.members(document, collection);
        let entries = self.entries.iter().map(|(key, value)| style.entry(key, value));
        let added: Vec<String> = entries.chain(self.items.iter().map(|item| style.item(item))).collect();
        if style.layout == Layout::Block {
            block(document, collection, &members, &added)
        } else {
            flow(document, collection.span(), &style, &members, &added)
        }
    }

    fn members(&self, document: &Document, collection: &Node) -> Vec<Member<'_>> {
        let entry = |entry: WrittenEntry| {
            // A key that is there with nothing under it makes way for the new one.
            let makes_way = self.entries.contains_key(entry.key.as_str());
            let leaves = self.removed.get(&entry.key_span.start).copied().or(makes_way.then_some(&[]));
            Member { range: document.extent(&entry), leaves }
        };
        let items =
            collection.items().iter().map(|item| Member { range: item.origin.use_site().range(), leaves: None });
        let mut members: Vec<Member<'_>> = own_entries(collection).into_iter().map(entry).chain(items).collect();
        let span = collection.span();
        if members.is_empty() && document.is_flow(span) && collection.as_map().is_some_and(|map| !map.is_empty()) {
            // It holds only a `<<`, which stays.
            let end = document.text()[..span.end as usize - 1].trim_end().len();
            members.push(Member { range: document.skip_gap(span.start as usize + 1)..end, leaves: None });
        }
        members
    }
}

fn block(document: &Document, collection: &Node, members: &[Member<'_>], added: &[String]) -> Vec<Edit> {
    let start = collection.span().start as usize;
    let mut edits: Vec<Edit> = members.iter().filter_map(|member| remove_lines(document, member)).collect();
    let is_emptied = members.iter().all(|member| member.leaves.is_some())
        && collection.as_map().is_some_and(|map| map.len() == members.len());
    if added.is_empty() && !is_emptied {
        return edits;
    }
    let text = if added.is_empty() { "{}".to_owned() } else { added.join("\n") };
    let end = end_of_block(document, document.end_of(collection.span()), document.indent_at(start).len());
    edits.push(Edit { range: end..end, text: placed(document, &format!("\n{text}"), start) });
    edits
}

/// The end of a block's last line, or of the comments after it that are indented as part of its last value.
fn end_of_block(document: &Document, last: usize, depth: usize) -> usize {
    let mut index = document.file.line_index(last);
    loop {
        let next = document.file.line_range(index + 1);
        if !document.text()[next.clone()].trim_start().starts_with('#') || document.margin(next.start).len() <= depth {
            return document.file.line_range(index).end;
        }
        index += 1;
    }
}

/// Removes a member that ends its line. If it is inside brackets, its range must include its comma.
fn remove_lines(document: &Document, member: &Member<'_>) -> Option<Edit> {
    let Range { start, end } = member.range;
    let line_end = document.line(end).end;
    let comments = member.leaves?.iter().map(String::as_str).chain(document.comments(end..line_end));
    let comments = comments.collect::<Vec<_>>().join("\n");
    let range = match document.file.line_index(start).checked_sub(1) {
        _ if !comments.is_empty() => start..line_end,
        Some(above) if document.starts_line(start) => document.file.line_range(above).end..line_end,
        // What follows moves up: to the dash of an item, or to the top of the file.
        _ => start..document.text().len() - document.text()[line_end..].trim_start().len(),
    };
    Some(Edit { range, text: placed(document, &comments, start) })
}

fn flow(document: &Document, span: Span, style: &Style<'_>, members: &[Member<'_>], added: &[String]) -> Vec<Edit> {
    let comma_after = |member: &Member<'_>| {
        Some(document.skip_gap(member.range.end)).filter(|at| document.text()[*at..].starts_with(','))
    };
    let added_text = added.join(&style.separator());
    let Some(last_kept) = members.iter().rfind(|member| member.leaves.is_none()) else {
        return vec![refill(document, span, style, added_text)];
    };
    let mut edits: Vec<Edit> = (members.iter())
        .filter_map(|member| remove_from_brackets(document, member, comma_after(member), last_kept))
        .collect();
    let has_trailing_comma = members.last().and_then(comma_after).is_some();
    let (Range { start, end }, comma) = (last_kept.range.clone(), comma_after(last_kept));
    let after_comma = comma.map_or(end, |at| at + 1);
    let mut insert = |at: usize, text: String| edits.push(Edit { range: at..at, text: placed(document, &text, start) });
    if !added.is_empty() && style.layout == Layout::Lines && document.ends_line(after_comma) {
        // The new lines come after the comment on the old last one.
        insert(end, if comma.is_none() { ",".to_owned() } else { String::new() });
        insert(document.line(after_comma).end, format!("\n{added_text}{}", if has_trailing_comma { "," } else { "" }));
        return edits;
    }
    if !added.is_empty() {
        insert(end, style.separator() + &added_text);
    }
    edits.extend(comma.filter(|_| !has_trailing_comma).map(|at| Edit { range: at..at + 1, text: String::new() }));
    edits
}

/// Replaces everything between two brackets with `content`, but keeps the comments.
fn refill(document: &Document, span: Span, style: &Style<'_>, content: String) -> Edit {
    let inside = span.start as usize + 1..span.end as usize - 1;
    let comments = document.comments(inside.clone());
    let text = if comments.is_empty() && (style.layout == Layout::Inline || content.is_empty()) {
        content
    } else {
        let lines = comments.into_iter().chain([&*content]).filter(|line| !line.is_empty());
        indent(&lines.flat_map(|line| ["\n", line]).collect::<String>(), &document.step) + "\n"
    };
    Edit { text: placed(document, &text, inside.start), range: inside }
}

fn remove_from_brackets(
    document: &Document,
    member: &Member<'_>,
    comma: Option<usize>,
    last_kept: &Member<'_>,
) -> Option<Edit> {
    let (start, end) = (member.range.start, comma.map_or(member.range.end, |at| at + 1));
    let before_comma = document.comments(member.range.end..end).into_iter().map(str::to_owned);
    let comments: Vec<String> = member.leaves?.iter().cloned().chain(before_comma).collect();
    if document.starts_line(start) && document.ends_line(end) {
        return remove_lines(document, &Member { range: start..end, leaves: Some(&comments) });
    }
    let text = document.text();
    let range = if start > last_kept.range.start && !document.starts_line(start) || document.ends_line(end) {
        text[..start].trim_end_matches(' ').len()..end
    } else {
        start..text.len() - text[end..].trim_start_matches(' ').len()
    };
    let comments: String = comments.iter().map(|comment| format!(" {comment}\n")).collect();
    Some(Edit { range, text: placed(document, &comments, start) })
}
