//! Turns resolved values back into what their author wrote, so that a copy uses the same variables.

use super::document::is_alias;
use super::draft::{Draft, Moved, quote_of};
use super::files::Files;
use crate::model::{Action, Change, Node, Provenance, Value};
use crate::source::Span;

pub(super) struct Drafter<'a> {
    /// The files that the values were read from. `None` inside a string of JSON, to which their spans do not refer.
    pub files: Option<&'a Files<'a>>,
    /// The entries that the changes take away.
    pub leaving: Vec<Span>,
    /// The text of every value that moves, with its comments.
    pub moved: String,
}

impl Drafter<'_> {
    /// The entries that a change adds, or its items under empty keys.
    pub fn content(&mut self, change: &Change) -> Option<Vec<(String, Draft)>> {
        match &change.action {
            Action::Replace(entries) => {
                entries.iter().map(|(key, node)| Some((key.clone(), self.draft(node)?))).collect()
            }
            Action::Append(items) => items.iter().map(|item| Some((String::new(), self.draft(item)?))).collect(),
            Action::Set(value) => Some(vec![(String::new(), self.spelt_out(value, 0)?)]),
            Action::Rename(_) => Some(Vec::new()),
        }
    }

    pub fn draft(&mut self, node: &Node) -> Option<Draft> {
        self.draft_inside(node, 0)
    }

    /// Drafts a node inside a value that is being written out in full. `opened` counts the references that led to that
    /// value, which are not repeated for the node.
    fn draft_inside(&mut self, node: &Node, opened: usize) -> Option<Draft> {
        let hops = node.origin.via().count();
        if node.is_made() {
            return self.spelt_out(&node.value, hops);
        }
        let moved = self.moved_text(node);
        let content = self.as_written(node, opened).or_else(|| self.spelt_out(&node.value, hops))?;
        Some(match moved {
            Some((text, is_block)) => Draft::Moved(Box::new(Moved { text, is_block, content })),
            None => content,
        })
    }

    fn spelt_out(&mut self, value: &Value, opened: usize) -> Option<Draft> {
        match value {
            Value::List(items) => {
                items.iter().map(|item| self.draft_inside(item, opened)).collect::<Option<_>>().map(Draft::List)
            }
            Value::Map(map) if !map.is_open() => {
                let own = map.iter().filter(|(_, child)| child.origin.provenance != Provenance::ToolDefault);
                let entry = |(key, child): (&str, &Node)| Some((key.to_owned(), self.draft_inside(child, opened)?));
                own.map(entry).collect::<Option<_>>().map(Draft::Map)
            }
            value => Draft::scalar(value, None),
        }
    }

    /// A value as its author wrote it: the reference that gave it, or its literal. An alias is skipped, since its
    /// anchor may not be visible from the new place.
    fn as_written(&self, node: &Node, opened: usize) -> Option<Draft> {
        let files = self.files?;
        node.origin.via().skip(opened).chain([node.span()]).find_map(|span| {
            let document = files.document(span.file)?;
            let literal = document.value(span).filter(|literal| literal.is_scalar() && !is_alias(literal))?;
            let quote = quote_of(document.file.slice(span)).filter(|_| !document.is_json);
            Draft::scalar(&literal.value, quote)
        })
    }

    /// What follows the key of a map that is leaving its place, and whether that is in block style.
    fn moved_text(&mut self, node: &Node) -> Option<(String, bool)> {
        let files = self.files?;
        let place =
            Some(node.origin.use_site()).filter(|place| self.leaving.iter().any(|span| span.contains(*place)))?;
        let document = files.document(place.file)?;
        let entry = document.entry_of(place).filter(|entry| entry.value.as_map().is_some())?;
        let key = entry.key_span.start as usize;
        let depth =
            if document.is_flow(entry.map) { document.margin(key).len() } else { document.indent_at(key).len() };
        let text = document.text()[entry.key_span.end as usize..document.extent(entry).end].replace("\r\n", "\n");
        let line = |(index, line): (usize, &str)| {
            let blanks = line.len() - line.trim_start_matches([' ', '\t']).len();
            line[if index == 0 { 0 } else { blanks.min(depth) }..].to_owned()
        };
        let text = text.split(['\n', '\r']).enumerate().map(line).collect::<Vec<_>>().join("\n");
        self.moved.push_str(&text);
        Some((text, !document.is_flow(place) && !is_alias(&entry.value)))
    }
}
