//! Lists and dicts: items, slices, copies and methods.

use std::cmp::Ordering;
use std::rc::Rc;

use super::{Call, Data, Dict, List, MOST_ITEMS, MOST_NESTING, Machine, Value, operator};
use crate::source::Span;

/// The methods of a dict, and those that turn an object of the SDK into a dict.
pub(super) const DICT_METHODS: &[&str] = &[
    "get",
    "items",
    "keys",
    "values",
    "copy",
    "update",
    "pop",
    "popitem",
    "setdefault",
    "clear",
    "as_dict",
    "as_shallow_dict",
];

impl<'a> Machine<'a> {
    /// The items that a loop over a value would see.
    pub fn iterate(&mut self, value: &Value<'a>) -> List<'a> {
        let list = match &value.data {
            Data::List(_) => self.list(value).cloned(),
            Data::Dict(_) => (self.dict(value)).map(|dict| List {
                items: dict.entries.values().map(|(key, _)| key.clone()).collect(),
                open: dict.open,
            }),
            Data::Text(text) if text.len() <= MOST_ITEMS => {
                Some(List::of(text.chars().map(|letter| Value::text(letter.to_string(), value.span())).collect()))
            }
            _ => None,
        };
        let list = list.unwrap_or_else(List::unknown);
        self.charge(list.items.len());
        list
    }

    /// The entries that `**value` or `dict(value)` would give.
    pub fn entries(&mut self, value: &Value<'a>) -> Dict<'a> {
        if self.list(value).is_some() {
            let pairs = self.iterate(value);
            let mut dict = Dict { open: pairs.open, ..Dict::default() };
            for pair in &pairs.items {
                match self.list(pair).and_then(List::whole) {
                    Some([key, item]) => dict.insert(key.clone(), item.clone()),
                    _ => dict.open = true,
                }
            }
            return dict;
        }
        let mut dict = Dict { class: None, ..self.dict(value).cloned().unwrap_or_else(Dict::unknown) };
        self.charge(dict.entries.len());
        if let Some(used_at) = value.origin.via().next() {
            dict.entries
                .values_mut()
                .filter(|(_, item)| !item.is_unknown())
                .for_each(|(_, item)| item.origin.pass(used_at));
        }
        dict
    }

    pub(super) fn item(&self, owner: &Value<'a>, key: &Value<'a>) -> Option<Value<'a>> {
        if let Some(dict) = self.dict(owner) {
            return dict.entries.get(&key.as_key()?).map(|(_, value)| value.clone());
        }
        if let Some(text) = owner.as_str() {
            let letter = text.chars().nth(position(key, text.chars().count())?)?;
            return Some(Value::text(letter.to_string(), owner.origin.use_site()));
        }
        let items = self.list(owner)?.whole()?;
        items.get(position(key, items.len())?).cloned()
    }

    pub(super) fn set_item(&mut self, owner: &Value<'a>, key: Value<'a>, value: Value<'a>) {
        if let Some(dict) = self.dict_mut(owner) {
            // An unknown key may be any of those that are there.
            if key.as_key().is_none() {
                dict.entries.clear();
            }
            dict.insert(key, value);
        } else if let Some(list) = self.list_mut(owner) {
            match position(&key, list.items.len()).filter(|_| !list.open) {
                Some(position) => list.items[position] = value,
                None => *list = List::unknown(),
            }
        }
    }

    pub(super) fn remove_item(&mut self, owner: &Value<'a>, key: &Value<'a>) {
        if let Some(dict) = self.dict_mut(owner) {
            match key.as_key() {
                Some(key) => drop(dict.entries.shift_remove(&key)),
                None => dict.update(Dict::unknown()),
            }
        } else if let Some(list) = self.list_mut(owner) {
            match position(key, list.items.len()).filter(|_| !list.open) {
                Some(position) => drop(list.items.remove(position)),
                None => *list = List::unknown(),
            }
        }
    }

    pub(super) fn slice(
        &mut self,
        owner: &Value<'a>,
        bounds: &[Option<Value<'a>>; 3],
        span: Span,
    ) -> Option<Value<'a>> {
        let [lower, upper, step] =
            bounds.each_ref().map(|bound| bound.as_ref().filter(|bound| !bound.is_none()).map(Value::as_int));
        let step = step.unwrap_or(Some(1)).filter(|step| *step != 0)?;
        let list = self.iterate(owner);
        let items = list.whole()?;
        let length = items.len() as i64;
        let (least, most) = if step > 0 { (0, length) } else { (-1, length - 1) };
        let place = |bound: Option<Option<i64>>, default: i64| match bound {
            Some(index) => index.map(|index| if index < 0 { index + length } else { index }.clamp(least, most)),
            None => Some(default),
        };
        let (first, last) = if step > 0 { (least, most) } else { (most, least) };
        let picked =
            stride(place(lower, first)?, place(upper, last)?, step).filter_map(|index| items.get(index as usize));
        if owner.as_str().is_some() {
            return Some(Value::text(picked.filter_map(Value::as_str).collect::<String>(), span));
        }
        Some(self.new_list(List::of(picked.cloned().collect()), span))
    }

    /// Makes a set, which is kept as a list without repeats.
    pub(super) fn new_set(&mut self, mut list: List<'a>, span: Span) -> Value<'a> {
        let mut seen = rustc_hash::FxHashSet::default();
        list.items.retain(|item| item.as_key().is_none_or(|key| seen.insert(key)));
        self.new_list(list, span)
    }

    pub fn shallow_copy(&mut self, value: &Value<'a>) -> Value<'a> {
        self.copy(value, 1)
    }

    pub fn deep_copy(&mut self, value: &Value<'a>) -> Value<'a> {
        self.copy(value, MOST_NESTING)
    }

    /// Copies a value to a depth of `levels`. The copy keeps the original's origin, where its keys are written.
    fn copy(&mut self, value: &Value<'a>, levels: usize) -> Value<'a> {
        let Some(levels) = levels.checked_sub(1) else { return value.clone() };
        let copy = if self.is_exhausted() {
            Value::unknown(value.span())
        } else if let Some(mut dict) = self.dict(value).cloned() {
            dict.entries.values_mut().for_each(|(_, item)| *item = self.copy(item, levels));
            self.new_dict(dict, value.span())
        } else if let Some(mut list) = self.list(value).cloned() {
            list.items.iter_mut().for_each(|item| *item = self.copy(item, levels));
            self.new_list(list, value.span())
        } else if let Data::Instance(class, scope) = &value.data
            && self.enum_value(value).is_none()
        {
            let copy = self.blank_instance(&Rc::clone(class), value.span());
            for (name, item) in self.heap.scope(*scope).map(|scope| scope.names.clone()).unwrap_or_default() {
                let item = self.copy(&item, levels);
                self.set_attribute(&copy, name, value.span(), item);
            }
            copy
        } else {
            return value.clone();
        };
        Value { origin: value.origin.clone(), ..copy }
    }

    pub(super) fn update_dict(&mut self, owner: &Value<'a>, entries: Dict<'a>) {
        if let Some(dict) = self.dict_mut(owner) {
            dict.update(entries);
        }
    }

    pub(super) fn extend_list(&mut self, owner: &Value<'a>, more: &Value<'a>) {
        let more = self.iterate(more);
        if let Some(list) = self.list_mut(owner) {
            list.extend(more);
        }
    }

    pub(super) fn dict_method(&mut self, owner: &Value<'a>, name: &str, call: &Call<'a>) -> Option<Value<'a>> {
        let span = call.span;
        let none = Value::computed(Data::None, span);
        match name {
            "get" | "pop" | "setdefault" => {
                let key = call.at(0)?;
                let found = self.item(owner, key).map(|value| value.through(span));
                let is_absent = found.is_none() && key.as_key().is_some() && !self.dict(owner)?.open;
                let result = if is_absent { Some(call.at(1).cloned().unwrap_or(none)) } else { found };
                match name {
                    "pop" => self.remove_item(owner, key),
                    "setdefault" => self
                        .dict_mut(owner)?
                        .insert(key.clone(), result.clone().unwrap_or_else(|| Value::unknown(span))),
                    _ => {}
                }
                result
            }
            "keys" | "values" | "items" => {
                let Dict { entries, open, .. } = self.dict(owner)?.clone();
                let items = entries.into_values().map(|(key, value)| match name {
                    "keys" => key,
                    "values" => value,
                    _ => self.new_list(List::of(vec![key, value]), span),
                });
                let list = List { items: items.collect(), open };
                Some(self.new_list(list, span))
            }
            "copy" | "as_dict" | "as_shallow_dict" => {
                let copy = if name == "as_dict" { self.deep_copy(owner) } else { self.shallow_copy(owner) };
                self.dict_mut(&copy)?.class = None;
                Some(copy)
            }
            "update" => {
                let mut entries = call.at(0).map(|other| self.entries(other)).unwrap_or_default();
                entries.update(call.named.clone());
                self.update_dict(owner, entries);
                Some(none)
            }
            "clear" | "popitem" => {
                *self.dict_mut(owner)? = Dict { open: name == "popitem", ..Dict::default() };
                None
            }
            _ => None,
        }
    }

    pub(super) fn list_method(&mut self, owner: &Value<'a>, name: &str, call: &Call<'a>) -> Option<Value<'a>> {
        let span = call.span;
        match name {
            "copy" => return Some(self.shallow_copy(owner)),
            "index" => return self.index_of(owner, call.at(0)?, span),
            "pop" => {
                let index = call.at(0).cloned().unwrap_or_else(|| Value::computed(Data::Int(-1), span));
                let item = self.item(owner, &index);
                self.remove_item(owner, &index);
                return item;
            }
            "append" => self.list_mut(owner)?.items.push(call.at(0)?.clone()),
            "extend" => self.extend_list(owner, call.at(0)?),
            "insert" => {
                let list = self.list_mut(owner)?;
                let length = list.items.len() as i64;
                match call.at(0)?.as_int().map(|index| if index < 0 { index + length } else { index }) {
                    Some(index) => list.items.insert(index.clamp(0, length) as usize, call.at(1)?.clone()),
                    None => *list = List::unknown(),
                }
            }
            "remove" => {
                let index = self.index_of(owner, call.at(0)?, span).unwrap_or_else(|| Value::unknown(span));
                self.remove_item(owner, &index);
            }
            "reverse" => self.list_mut(owner)?.items.reverse(),
            "clear" => *self.list_mut(owner)? = List::default(),
            "sort" => {
                let list = self.iterate(owner);
                *self.list_mut(owner)? = self.sorted(&list, call).unwrap_or_else(List::unknown);
            }
            "add" | "update" | "discard" => *self.list_mut(owner)? = List::unknown(),
            _ => return None,
        }
        Some(Value::computed(Data::None, span))
    }

    fn index_of(&mut self, owner: &Value<'a>, item: &Value<'a>, span: Span) -> Option<Value<'a>> {
        for (index, other) in self.iterate(owner).whole()?.iter().enumerate() {
            if self.equals(item, other)? {
                return Some(Value::computed(Data::Int(index as i64), span));
            }
        }
        None
    }

    /// A list in order, by the `key` and `reverse` of a call.
    pub(super) fn sorted(&mut self, list: &List<'a>, call: &Call<'a>) -> Option<List<'a>> {
        let mut keyed = Vec::new();
        for item in list.whole()? {
            let key = call
                .named
                .given("key")
                .map_or_else(|| item.clone(), |key| self.call(key, Call::of(call.span, vec![item.clone()])));
            let parts = if self.list(&key).is_some() { self.iterate(&key).items } else { vec![key] };
            if self.is_exhausted() {
                return None;
            }
            keyed.push((parts, item.clone()));
        }
        // Tuples are compared part by part, for as long as the parts are known.
        let Some((first, _)) = keyed.first() else { return Some(List::default()) };
        let is_comparable = |(at, part): &(usize, &Value<'a>)| {
            keyed.iter().all(|(parts, _)| parts.get(*at).and_then(|other| operator::order(part, other)).is_some())
        };
        let compared = Some(first.iter().enumerate().take_while(is_comparable).count()).filter(|count| *count > 0)?;
        let reverse = call.named.get("reverse").map_or(Some(false), |flag| self.truth(flag))?;
        keyed.sort_by(|(a, _), (b, _)| {
            let mut orders = a.iter().zip(b).take(compared).filter_map(|(a, b)| operator::order(a, b));
            let order = orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal);
            if reverse { order.reverse() } else { order }
        });
        Some(List::of(keyed.into_iter().map(|(_, item)| item).collect()))
    }
}

/// The numbers of `range(start, stop, step)`.
pub(super) fn stride(start: i64, stop: i64, step: i64) -> impl Iterator<Item = i64> {
    std::iter::successors(Some(start), move |index| index.checked_add(step))
        .take_while(move |index| if step > 0 { *index < stop } else { *index > stop })
}

/// Where an index, which may count from the end, lies in a sequence.
fn position(index: &Value<'_>, length: usize) -> Option<usize> {
    let index = index.as_int()?;
    usize::try_from(if index < 0 { index + length as i64 } else { index }).ok().filter(|position| *position < length)
}
