//! Values to [`Node`]s, and back.

use super::value::Key;
use super::{Data, Dict, List, MOST_NESTING, Machine, Value};
use crate::model::{self, DEFINITION_FIELDS, Map, Node, Provenance, Unknown, secret};
use crate::source::Span;
use crate::syntax::BYTES_PER_VALUE;

/// The most values in all the specs of one program. Lists that each hold the next one twice would otherwise fill the
/// memory.
const MOST_NODES: usize = 500_000;
const USUAL_DEPTH: usize = 10;
/// How many bytes of an expression are looked at to describe it.
const LONGEST_SOURCE: usize = 800;

impl<'a> Machine<'a> {
    /// A value in its current state, as a node.
    pub fn export(&mut self, value: &Value<'a>) -> Node {
        self.node("", value, 0)
    }

    /// The arguments of a call as a request that is written at `span`.
    pub fn export_arguments(&mut self, arguments: Dict<'a>, span: Span) -> Node {
        let dict = self.new_dict(arguments, span);
        self.export(&dict)
    }

    pub fn import_node(&mut self, node: &Node) -> Value<'a> {
        let data = match &node.value {
            model::Value::Null => Data::None,
            model::Value::Bool(flag) => Data::Bool(*flag),
            model::Value::Number(number) => node.as_integer().map_or(Data::Float(number.decimal()), Data::Int),
            model::Value::Text(text) => Data::Text(text.shared()),
            model::Value::Ref(reference) => Data::Ref((**reference).clone()),
            model::Value::Unknown(_) => return Value::unknown(node.span()),
            model::Value::List(items) => {
                let list = List::of(items.iter().map(|item| self.import_node(item)).collect());
                self.new_list(list, node.span()).data
            }
            model::Value::Map(map) => {
                let mut dict = Dict { open: map.is_open(), ..Dict::default() };
                for (key, entry) in map.entries() {
                    dict.insert(Value::text(key, entry.key_span), self.import_node(&entry.node));
                }
                self.new_dict(dict, node.span()).data
            }
        };
        Value { data, origin: node.origin.clone() }
    }

    /// An unknown that stands at `span`, and whose source is what is written there.
    pub fn unknown_node(&self, span: Span, hint: Option<&str>) -> Node {
        Node::with(self.describe("", span, hint), span, Provenance::Computed)
    }

    fn node(&mut self, key: &str, value: &Value<'a>, depth: usize) -> Node {
        let text = key.len() + if let Data::Text(text) = &value.data { text.len() } else { 0 };
        // Each level above a value visits it again, which matters below the depth of any real spec.
        self.exported += 1 + text / BYTES_PER_VALUE + depth.saturating_sub(USUAL_DEPTH) * 4;
        if self.exported > MOST_NODES {
            self.gave_up_at.get_or_insert(value.span());
        }
        if depth > MOST_NESTING || self.exported > MOST_NODES {
            return Node::unknown("a value too large to follow", value.origin.use_site());
        }
        let content: Option<model::Value> = match &value.data {
            Data::None => Some(model::Value::Null),
            Data::Bool(flag) => Some((*flag).into()),
            Data::Int(number) => Some((*number).into()),
            Data::Float(number) => Some(number.normalize().into()),
            Data::Text(text) => Some(model::Value::Text(text.clone().into())),
            Data::Ref(reference) => Some(reference.clone().into()),
            Data::Json(content) if DEFINITION_FIELDS.contains(&key) => {
                return used_as(self.node("", content, depth + 1), value);
            }
            Data::Json(content) => json_text(&self.node("", content, depth + 1)).map(Into::into),
            Data::Instance(..) if let Some(content) = self.enum_value(value) => {
                return used_as(self.node(key, &content, depth + 1), value);
            }
            Data::List(_) | Data::Dict(_) => match self.contents(key, value, depth + 1) {
                Some(content) => {
                    let origin = model::Origin::new(value.span(), value.origin.provenance);
                    return used_as(Node { value: content, origin }, value);
                }
                None => None,
            },
            _ => None,
        };
        if let Some(content) = content {
            return Node { value: content, origin: value.origin.clone() };
        }
        let source = if let Data::Unknown(opaque) = &value.data { opaque.source } else { value.origin.use_site() };
        let unknown = Unknown { node_query: value.node_query(), ..self.describe(key, source, value.hint()) };
        Node::with(unknown, value.origin.use_site(), Provenance::Computed)
    }

    /// The contents of a list or a dict, or `None` if none of them are known.
    fn contents(&mut self, key: &str, value: &Value<'a>, depth: usize) -> Option<model::Value> {
        if self.exported > MOST_NODES {
            return None;
        }
        if let Some(list) = self.list(value).filter(|list| !list.open || !list.items.is_empty()).cloned() {
            let mut items: Vec<Node> = list.items.iter().map(|item| self.node(key, item, depth)).collect();
            items.extend(list.open.then(|| Node::unknown("any further items", value.span())));
            return Some(items.into());
        }
        let dict = self.dict(value).filter(|dict| !dict.open || !dict.entries.is_empty())?.clone();
        let mut map = Map::default();
        map.open_if(dict.open);
        for (known, (written, item)) in &dict.entries {
            match written.to_text().filter(|_| !matches!(known, Key::Object(_))) {
                Some(name) => drop(map.insert(&name, written.origin.use_site(), self.node(&name, item, depth))),
                None => map.open_if(true),
            }
        }
        Some(map.into())
    }

    /// The text of an expression, less any string in it that may be a secret, such as a password's fallback.
    fn describe(&self, key: &str, span: Span, hint: Option<&str>) -> Unknown {
        let file = self.files.sources.file(span.file);
        let written = file.slice(span);
        let written = &written[..written.floor_char_boundary(LONGEST_SOURCE)];
        let names_secret = |name: &str| secret::is_secret(name, "anything");
        let mut words = written.split(|c: char| !(c.is_alphanumeric() || "._-".contains(c)));
        let is_sensitive = names_secret(key) || words.any(names_secret);
        let mut source = String::new();
        let mut offset = span.start as usize;
        for (position, piece) in written.split_inclusive(['"', '\'']).enumerate() {
            let content = piece.trim_end_matches(['"', '\'']);
            let is_name = names_secret(content) && !content.contains(|c: char| c.is_ascii_digit());
            if is_sensitive
                && position > 0
                && !is_name
                && is_quoted(written, position)
                && secret::is_secret("secret", content)
            {
                self.files.sources.mark_secret(file.span(offset..offset + content.len()));
                source.extend([secret::HIDDEN, &piece[content.len()..]]);
            } else {
                source.push_str(piece);
            }
            offset += piece.len();
        }
        Unknown::of_expression(&source.split_whitespace().collect::<Vec<_>>().join(" "), hint)
    }
}

/// Whether the text after this many quotation marks is inside a string.
fn is_quoted(source: &str, marks: usize) -> bool {
    let opening = source.matches(['"', '\'']).take(marks).fold(None, |open, mark| match open {
        None => Some(mark),
        Some(open) => Some(open).filter(|open| *open != mark),
    });
    opening.is_some()
}

/// Records on a node, and on all that it holds, the names by which `value` was reached.
fn used_as(mut node: Node, value: &Value<'_>) -> Node {
    let trail: Vec<Span> = value.origin.via().collect();
    if !trail.is_empty() {
        node.visit_mut(&mut |inner| trail.iter().rev().for_each(|span| inner.origin.pass(*span)));
    }
    node
}

/// What `json.dumps` gives with its default layout.
fn json_text(node: &Node) -> Option<String> {
    let quoted = |text: &str| serde_json::Value::from(text).to_string();
    match &node.value {
        model::Value::Null => Some("null".to_owned()),
        // As text, it would no longer be recognised and hidden.
        model::Value::Map(map)
            if map.is_open()
                || map.iter().any(|(key, item)| item.as_str().is_some_and(|text| secret::is_secret(key, text))) =>
        {
            None
        }
        model::Value::Map(map) => {
            let entries = map.iter().map(|(key, item)| Some(format!("{}: {}", quoted(key), json_text(item)?)));
            Some(format!("{{{}}}", entries.collect::<Option<Vec<_>>>()?.join(", ")))
        }
        model::Value::List(items) => {
            Some(format!("[{}]", items.iter().map(json_text).collect::<Option<Vec<_>>>()?.join(", ")))
        }
        model::Value::Text(text) => Some(quoted(text)),
        _ => node.to_text(),
    }
}
