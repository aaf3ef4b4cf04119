//! New values for a file, and how to write them in the style of the text around them.

use super::document::Document;
use crate::model::{Node, Value};
use crate::syntax;

/// A value that is to be written, in no particular layout yet.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Draft {
    /// A number, a boolean or null.
    Word(String),
    /// A string, with the quote that it had where it was copied from.
    Text(String, Option<char>),
    List(Vec<Draft>),
    Map(Vec<(String, Draft)>),
    Moved(Box<Moved>),
}

/// A value that moves to another place, and takes its comments and layout with it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Moved {
    /// All the text that followed the key. Its later lines are indented as if the key were in column 0.
    pub text: String,
    /// Whether it is in YAML's block style, which is not allowed inside brackets.
    pub is_block: bool,
    pub content: Draft,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    Block,
    /// In brackets, an entry to a line.
    Lines,
    Inline,
}

/// The way in which one map or list is written. New text in this style starts in column 0, and has `\n` for line ends.
#[derive(Clone, Copy)]
pub(super) struct Style<'a> {
    document: &'a Document,
    pub layout: Layout,
    key_quote: Option<char>,
    /// The space after a colon or a comma. Minified JSON has none.
    pub space: &'static str,
    /// The space just inside braces.
    pad: &'static str,
}

impl Draft {
    pub fn scalar(value: &Value, quote: Option<char>) -> Option<Self> {
        Some(match value {
            Value::Null => Self::Word("null".to_owned()),
            Value::Bool(flag) => Self::Word(flag.to_string()),
            Value::Number(number) => Self::Word(number.decimal().normalize().to_string()),
            Value::Text(text) => Self::Text(text.to_string(), quote),
            _ => return None,
        })
    }

    /// Adds what another change wants under the same new key.
    pub fn merge(&mut self, other: &Self) {
        match (self, other) {
            (Self::List(items), Self::List(more)) => items.extend(more.iter().cloned()),
            (Self::Map(entries), Self::Map(more)) => {
                for (key, draft) in more {
                    match entries.iter_mut().find(|(known, _)| known == key) {
                        Some((_, known)) => known.merge(draft),
                        None => entries.push((key.clone(), draft.clone())),
                    }
                }
            }
            _ => {}
        }
    }
}

impl<'a> Style<'a> {
    pub fn of(document: &'a Document, collection: &Node) -> Self {
        let span = collection.span();
        let last = document.outer_keys(collection).map(|(_, last)| last);
        let last = last.or_else(|| Some(collection.items().last()?.origin.use_site()));
        let layout = match last {
            _ if !document.is_flow(span) => Layout::Block,
            Some(last) if document.starts_line(last.start as usize) => Layout::Lines,
            _ => Layout::Inline,
        };
        let model = collection.items().last().filter(|item| item.as_map().is_some()).unwrap_or(collection);
        let key = document.outer_keys(model).map(|(first, _)| first);
        let after_colon = key.and_then(|key| document.text()[key.end as usize..].strip_prefix(':'));
        let is_tight = after_colon.is_some_and(|rest| !rest.starts_with(char::is_whitespace));
        Self {
            document,
            layout,
            key_quote: key.and_then(|key| quote_of(document.file.slice(key))),
            space: if is_tight && document.is_json { "" } else { " " },
            pad: if document.file.slice(model.span()).starts_with("{ ") { " " } else { "" },
        }
    }

    pub fn entry(&self, key: &str, value: &Draft) -> String {
        let key = self.text(key, self.key_quote);
        match value {
            Draft::Moved(moved) if self.layout == Layout::Block || !moved.is_block => key + &moved.text,
            Draft::Moved(moved) => format!("{key}:{}{}", self.space, self.value(&moved.content)),
            Draft::Map(entries) if self.layout == Layout::Block && !entries.is_empty() => {
                key + &indent(&format!(":\n{}", self.value(value)), &self.document.step)
            }
            Draft::List(items) if self.layout == Layout::Block && !items.is_empty() => {
                key + &indent(&format!(":\n{}", self.value(value)), &self.document.dash_step)
            }
            _ => format!("{key}:{}{}", self.space, self.value(value)),
        }
    }

    pub fn item(&self, item: &Draft) -> String {
        match self.layout {
            Layout::Block => format!("- {}", indent(&self.value(item), "  ")),
            Layout::Lines | Layout::Inline => self.value(item),
        }
    }

    pub fn value(&self, value: &Draft) -> String {
        match value {
            Draft::Word(word) => word.clone(),
            Draft::Text(text, quote) => self.text(text, quote.or(self.key_quote)),
            Draft::List(items) => self.enclose(["[", "]"], "", items.iter().map(|item| self.item(item)).collect()),
            Draft::Map(entries) => {
                self.enclose(["{", "}"], self.pad, entries.iter().map(|(key, value)| self.entry(key, value)).collect())
            }
            Draft::Moved(moved) => self.value(&moved.content),
        }
    }

    /// What goes between two entries or items.
    pub fn separator(&self) -> String {
        match self.layout {
            Layout::Block => "\n".to_owned(),
            Layout::Lines => ",\n".to_owned(),
            Layout::Inline => format!(",{}", self.space),
        }
    }

    fn enclose(&self, [open, close]: [&str; 2], pad: &str, parts: Vec<String>) -> String {
        let inside = parts.join(&self.separator());
        match self.layout {
            _ if parts.is_empty() => format!("{open}{close}"),
            Layout::Block => inside,
            Layout::Lines => format!("{open}{}\n{close}", indent(&format!("\n{inside}"), &self.document.step)),
            Layout::Inline => format!("{open}{pad}{inside}{pad}{close}"),
        }
    }

    /// Writes a string in the given quotes, or in none. It gets double quotes if it would otherwise be read as
    /// something else.
    pub fn text(&self, text: &str, quote: Option<char>) -> String {
        let is_yaml = !self.document.is_json && !text.contains(crate::text::is_unprintable);
        match quote {
            None if is_yaml && self.can_be_plain(text) => text.to_owned(),
            Some('\'') if is_yaml => format!("'{}'", text.replace('\'', "''")),
            _ => serde_json::Value::from(text).to_string(),
        }
    }

    fn can_be_plain(&self, text: &str) -> bool {
        // Other YAML readers, and the CLI in a boolean field, take these for booleans.
        const SWITCHES: &[&str] = &["y", "n", "yes", "no", "on", "off"];
        text.starts_with(|c: char| c.is_alphanumeric() || "/$_.".contains(c))
            && !text.ends_with([' ', ':'])
            && !text.contains(": ")
            && !text.contains(" #")
            && (self.layout == Layout::Block || !text.contains([',', '[', ']', '{', '}', '?', ':']))
            && !SWITCHES.contains(&text.to_ascii_lowercase().as_str())
            && matches!(syntax::plain_scalar(text), Value::Text(_))
    }
}

/// The quote that a scalar's source starts with.
pub(super) fn quote_of(source: &str) -> Option<char> {
    source.chars().next().filter(|c| matches!(c, '"' | '\''))
}

/// Puts `blanks` before each line but the first, and none on an empty line.
pub(super) fn indent(text: &str, blanks: &str) -> String {
    let line = |(index, line): (usize, &str)| {
        if index == 0 || line.is_empty() { line.to_owned() } else { format!("{blanks}{line}") }
    };
    text.split('\n').enumerate().map(line).collect::<Vec<_>>().join("\n")
}
