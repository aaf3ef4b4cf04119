//! Counting, searching and comparing lists and maps, any part of which may be unknown.

use std::collections::HashMap;

use super::evaluate::{Evaluator, Read, steps_for};
use super::value::{Outcome, Part, Value, either, fault};

impl<'a> Evaluator<'a> {
    /// The items of a list, or the keys of a map, that can be seen.
    pub(super) fn items(&mut self, of: &Value<'a>) -> Outcome<'a, Vec<(Outcome<'a>, Option<Read<'a>>)>> {
        let items: Vec<_> = match of {
            Value::List(items) => items.iter().map(|item| (Ok(item.clone()), None)).collect(),
            Value::Map(entries) => entries.iter().map(|(key, _)| (Ok(Value::of(key.as_str())), None)).collect(),
            Value::Spec(part) => {
                let item = |node| (part.child("0", node).value(""), Some(Read { node, key: None }));
                let key = |(key, child): (&'a str, Part<'a>)| {
                    (Ok(Value::Text(key)), Some(Read { node: child.node, key: part.node.key_span(key) }))
                };
                let known = part.node.items().iter().filter(|item| !part.is_unknown_block(item));
                known.map(item).chain(part.entries().map(key)).collect()
            }
            Value::Scalar(_) | Value::Text(_) | Value::Optional(_) => {
                return fault(format!("it has {} where a list or a map is needed", of.sort()));
            }
        };
        self.charge(items.iter().map(|(item, _)| 1 + item.as_ref().map_or(0, steps_for)).sum())?;
        Ok(items)
    }

    pub(super) fn known_items(&mut self, of: &Value<'a>) -> Outcome<'a, Vec<Value<'a>>> {
        self.size(of)?;
        self.items(of)?.into_iter().map(|(item, _)| item).collect()
    }

    pub(super) fn size(&mut self, of: &Value<'a>) -> Outcome<'a, usize> {
        self.charge(steps_for(of))?;
        if let Value::Spec(part) = of {
            part.whole(None)?;
        }
        of.as_str().map_or_else(|| Ok(self.items(of)?.len()), |text| Ok(text.chars().count()))
    }

    /// `wanted in holder`. A key that is written is in its map, whatever its value.
    pub(super) fn contains(&mut self, holder: &Value<'a>, wanted: &Value<'a>) -> Outcome<'a, bool> {
        if let (Value::Spec(part), Some(key)) = (holder, wanted.as_str())
            && !part.node.is_list()
        {
            let Some(node) = part.node.get(key) else { return part.whole(Some(key)).map(|()| false) };
            self.reads.push(Read { node, key: part.node.key_span(key) });
            return Ok(true);
        }
        let mut found = Ok(false);
        for (item, read) in self.items(holder)? {
            found = either(true, found, || self.equals(&item?, wanted));
            if matches!(found, Ok(true)) {
                self.reads.extend(read);
                return found;
            }
        }
        if let Value::Spec(part) = holder {
            part.whole(None)?;
        }
        found
    }

    pub(super) fn equals(&mut self, left: &Value<'a>, right: &Value<'a>) -> Outcome<'a, bool> {
        match (left, right) {
            _ if let Some((ours, theirs)) = left.as_str().zip(right.as_str()) => Ok(ours == theirs),
            (Value::Scalar(ours), Value::Scalar(theirs)) => Ok(ours == theirs),
            // CEL would say false, and the rule would then fail, or pass, for every subject.
            (Value::Optional(_), _) | (_, Value::Optional(_)) => {
                fault(format!("it compares {} with {}", left.sort(), right.sort()))
            }
            (Value::Scalar(_) | Value::Text(_), _) | (_, Value::Scalar(_) | Value::Text(_)) => Ok(false),
            _ if left.is_list() != right.is_list() => Ok(false),
            _ => Ok(self.plain(left)? == self.plain(right)?),
        }
    }

    /// A value in full, which fails if any of it is unknown.
    fn plain(&mut self, value: &Value<'a>) -> Outcome<'a, cel::Value> {
        self.charge(1 + steps_for(value))?;
        match value {
            Value::Scalar(scalar) => return Ok(scalar.clone()),
            Value::Text(text) => return Ok((*text).into()),
            Value::List(_) | Value::Map(_) | Value::Spec(_) | Value::Optional(_) => {}
        }
        let items = self.known_items(value)?;
        if value.is_list() {
            return Ok(items.iter().map(|item| self.plain(item)).collect::<Outcome<'a, Vec<_>>>()?.into());
        }
        let mut entries = HashMap::new();
        for key in items.iter().filter_map(Value::as_str) {
            let entry = self.step(value, key, false)?;
            entries.insert(key.to_owned(), self.plain(&entry)?);
        }
        Ok(entries.into())
    }
}
