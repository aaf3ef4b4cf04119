//! Nodes as plain JSON, for output. Origins are lost, so nothing is decided from this form.

use serde_json::{Value as Json, json};

use super::{Map, Node, Value, parse_number, secret};
use crate::source::Span;

impl Node {
    /// Data of bricklint's own, as if it were written at `span`.
    pub fn from_json(json: &Json, span: Span) -> Self {
        let value = match json {
            Json::Null => Value::Null,
            Json::Bool(flag) => (*flag).into(),
            Json::Number(number) => parse_number(&number.to_string()).map_or(Value::Null, Value::from),
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => items.iter().map(|item| Self::from_json(item, span)).collect::<Vec<_>>().into(),
            Json::Object(fields) => {
                fields.iter().map(|(key, field)| (key, Self::from_json(field, span))).collect::<Map>().into()
            }
        };
        Self::with(value, span, super::Provenance::Computed)
    }

    /// Unknowns become `{"$unknown": …}` and references `{"$ref": …}`. Secrets are left out.
    pub fn to_json(&self) -> Json {
        self.json_under("")
    }

    fn json_under(&self, key: &str) -> Json {
        match &self.value {
            Value::Null => Json::Null,
            Value::Bool(flag) => Json::Bool(*flag),
            Value::Number(_) => match self.as_integer() {
                Some(integer) => json!(integer),
                None => self.as_number().and_then(|number| number.to_string().parse().ok()).unwrap_or(Json::Null),
            },
            Value::Text(text) if secret::is_masked(key, text) => json!({"$unknown": secret::HIDDEN}),
            Value::Text(text) => json!(&**text),
            Value::List(items) => secret::named_items(key, items).map(|(name, item)| item.json_under(name)).collect(),
            Value::Map(map) => {
                map.iter().map(|(name, node)| (name, node.json_under(secret::subject_in(key, map, name)))).collect()
            }
            Value::Unknown(unknown) if secret::hides_unknown(key, &unknown.source) => {
                json!({"$unknown": secret::HIDDEN})
            }
            Value::Unknown(unknown) => json!({"$unknown": secret::redact(&unknown.source)}),
            Value::Ref(reference) => json!({"$ref": format!("{}.{}", reference.kind, reference.key)}),
        }
    }

    /// The value of `key` in a few characters, for a message.
    pub fn quote(&self, key: &str) -> String {
        const LONGEST: usize = 100;
        match &self.value {
            Value::Text(text) if secret::is_masked(key, text) => secret::HIDDEN.to_owned(),
            Value::Unknown(unknown) if secret::hides_unknown(key, &unknown.source) => secret::HIDDEN.to_owned(),
            Value::Text(text) => format!("\"{}\"", crate::text::shorten(text, LONGEST)),
            Value::Unknown(unknown) => format!("`{}`", crate::text::shorten(&secret::redact(&unknown.source), LONGEST)),
            Value::Ref(reference) => format!("the id of {} \"{}\"", reference.kind, reference.key),
            _ => self.to_text().unwrap_or_else(|| self.sort().to_owned()),
        }
    }
}
