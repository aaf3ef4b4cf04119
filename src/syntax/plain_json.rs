//! The short way for JSON that is beyond reproach, which is nearly all of it.
//!
//! It builds nodes in one pass, several times quicker than going through a syntax tree. It knows no errors: at anything
//! unusual it gives up, and the full parser, which has the last word on what is valid, starts again.

use std::borrow::Cow;
use std::ops::Range;

use crate::model::{Entry, Map, Node, Value, parse_number};
use crate::source::Span;

const DEEPEST: usize = 64;

pub(super) fn parse(text: &str, span: impl Fn(Range<usize>) -> Span) -> Option<Node> {
    let mut parser = Parser { text, at: 0, span, entries: Vec::new(), items: Vec::new() };
    let root = parser.value(0)?;
    parser.next().is_none().then_some(root)
}

struct Parser<'a, S> {
    text: &'a str,
    at: usize,
    span: S,
    /// Those of the objects and lists that are open, so that each is allocated once, at its size.
    entries: Vec<Entry>,
    items: Vec<Node>,
}

impl<'a, S: Fn(Range<usize>) -> Span> Parser<'a, S> {
    fn value(&mut self, depth: usize) -> Option<Node> {
        let (first, start) = (self.next()?, self.at);
        let value = match first {
            b'"' => (*self.string()?).into(),
            b'{' if depth < DEEPEST => self.object(depth + 1)?,
            b'[' if depth < DEEPEST => self.list(depth + 1)?,
            _ => self.word()?,
        };
        Some(Node::new(value, (self.span)(start..self.at)))
    }

    fn object(&mut self, depth: usize) -> Option<Value> {
        let first = self.entries.len();
        self.members(b'}', |parser| {
            let start = parser.next().filter(|byte| *byte == b'"').map(|_| parser.at)?;
            let key = parser.string()?;
            let key_span = (parser.span)(start..parser.at);
            parser.take(b':').then_some(())?;
            let node = parser.value(depth)?;
            parser.entries.push(Entry::new(&key, key_span, node));
            Some(())
        })?;
        let mut are_distinct = true;
        let map = Map::of(self.entries.drain(first..).collect(), |_, _| are_distinct = false);
        are_distinct.then(|| map.into())
    }

    fn list(&mut self, depth: usize) -> Option<Value> {
        let first = self.items.len();
        self.members(b']', |parser| parser.value(depth).map(|item| parser.items.push(item)))?;
        Some(self.items.drain(first..).collect::<Vec<_>>().into())
    }

    /// From an opening bracket to past its `close`.
    fn members(&mut self, close: u8, mut member: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        self.at += 1;
        if self.take(close) {
            return Some(());
        }
        member(self)?;
        while self.take(b',') {
            member(self)?;
        }
        self.take(close).then_some(())
    }

    fn string(&mut self) -> Option<Cow<'a, str>> {
        let (start, mut has_escapes) = (self.at, false);
        self.at += 1;
        loop {
            let rest = self.text.as_bytes().get(self.at..)?;
            let length = rest.iter().position(|byte| matches!(byte, b'"' | b'\\' | ..b' '))?;
            self.at += length + 1;
            match rest[length] {
                b'"' if has_escapes => return serde_json::from_str(&self.text[start..self.at]).ok().map(Cow::Owned),
                b'"' => return Some(Cow::Borrowed(&self.text[start + 1..self.at - 1])),
                b'\\' => (self.at, has_escapes) = (self.at + 1, true),
                _ => return None,
            }
        }
    }

    /// A keyword, or a number without an exponent.
    fn word(&mut self) -> Option<Value> {
        let rest = &self.text[self.at..];
        let length = rest.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"-.".contains(byte)).count();
        self.at += length;
        let word = &rest[..length];
        let are_digits = |digits: &str| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
        let unsigned = word.strip_prefix('-').unwrap_or(word);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, "0"));
        match word {
            "true" | "false" => Some((word == "true").into()),
            "null" => Some(Value::Null),
            _ if are_digits(whole) && are_digits(fraction) && (whole == "0" || !whole.starts_with('0')) => {
                parse_number(word).map(Value::from)
            }
            _ => None,
        }
    }

    fn take(&mut self, wanted: u8) -> bool {
        let is_next = self.next() == Some(wanted);
        self.at += usize::from(is_next);
        is_next
    }

    /// Skips to the next byte that is no white space.
    fn next(&mut self) -> Option<u8> {
        let rest = &self.text.as_bytes()[self.at..];
        let blanks = rest.iter().position(|byte| !matches!(byte, b' ' | b'\n' | b'\r' | b'\t'))?;
        self.at += blanks;
        Some(rest[blanks])
    }
}
