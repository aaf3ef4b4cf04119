//! Functions of lists, sets and maps, and conversions.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Arguments;
use crate::read::terraform::gap::{Fault, Outcome, decide};
use crate::read::terraform::value::{Data, Fields, MOST_VALUES, Val};

pub(super) fn call(name: &str, arguments: &Arguments) -> Outcome<Option<Val>> {
    let data: Data = match name {
        "coalesce" => return coalesce(arguments).map(Some),
        "coalescelist" => return first_with_items(arguments).map(Some),
        "element" => return element(arguments).map(Some),
        "one" => return one(arguments).map(Some),
        "tostring" | "tonumber" | "tobool" | "tolist" | "toset" | "tomap" => {
            return convert(name, arguments.get(0)?).map(Some);
        }
        "alltrue" => decide(false, flags(arguments)?)?.into(),
        "anytrue" => decide(true, flags(arguments)?)?.into(),
        "chunklist" => chunks(arguments)?,
        "compact" => compact(arguments.items(0)?)?.into(),
        "concat" => all_items(&arguments.values)?.concat().into(),
        "contains" => position(arguments)?.is_some().into(),
        "distinct" => distinct(unify(arguments.items(0)?))?.into(),
        "flatten" => flatten(arguments.get(0)?)?.into(),
        "index" => position(arguments)?.ok_or(Fault::Error)?.into(),
        "keys" => arguments.list(arguments.get(0)?.fields()?.into_keys().map(Data::Text)),
        "length" => length(arguments.get(0)?)?.into(),
        "matchkeys" => match_keys(arguments)?.into(),
        "merge" => merge(&arguments.values)?.into(),
        "reverse" => arguments.items(0)?.into_iter().rev().collect::<Vec<_>>().into(),
        "setintersection" => filter_set(arguments, true)?,
        "setproduct" => product(arguments)?,
        "setsubtract" => filter_set(arguments, false)?,
        "setunion" => Data::set(unify(all_items(&arguments.values)?.concat()))?,
        "slice" => {
            let range = arguments.get(1)?.index()?..arguments.get(2)?.index()?;
            arguments.items(0)?.get(range).ok_or(Fault::Error)?.to_vec().into()
        }
        "sort" => {
            let mut texts = arguments.texts(0)?;
            texts.sort();
            arguments.list(texts.into_iter().map(Data::Text))
        }
        "transpose" => transpose(arguments)?.into(),
        "values" => arguments.get(0)?.fields()?.into_values().collect::<Vec<_>>().into(),
        "zipmap" => {
            let (keys, values) = (arguments.texts(0)?, arguments.items(1)?);
            (keys.len() == values.len())
                .then(|| keys.into_iter().zip(values).collect::<Fields>())
                .ok_or(Fault::Error)?
                .into()
        }
        _ => return Ok(None),
    };
    Ok(Some(arguments.result(data)))
}

/// Gives the members of a list, a set or a map one type: if any is a string, numbers and booleans become strings.
pub fn unify(items: Vec<Val>) -> Vec<Val> {
    if !items.iter().any(|item| matches!(item.data, Data::Text(_))) {
        return items;
    }
    let as_text = |item: Val| match (&item.data, item.text()) {
        (Data::Number(_) | Data::Bool(_), Ok(text)) => item.replaced(Data::Text(text)),
        _ => item,
    };
    items.into_iter().map(as_text).collect()
}

fn convert(name: &str, val: &Val) -> Outcome<Val> {
    if val.is_null() || val.is_id() {
        return Ok(val.clone());
    }
    let collection = |data: Data| Ok(Val::computed(data, val.span));
    match name {
        "tostring" => val.to_string_type(),
        "tonumber" => Ok(val.replaced(val.number()?)),
        "tobool" => Ok(val.replaced(val.flag()?)),
        "tolist" => collection(unify(val.items()?).into()),
        "toset" => collection(Data::set(unify(val.items()?))?),
        _ => {
            let (keys, values): (Vec<_>, Vec<_>) = val.fields()?.into_iter().unzip();
            collection(keys.into_iter().zip(unify(values)).collect::<Fields>().into())
        }
    }
}

/// Whether a value is null or empty text.
fn is_blank(val: &Val) -> Outcome<bool> {
    match &val.data {
        Data::Unknown(_) if !val.is_id() => Err(val.type_fault()),
        Data::Text(text) => Ok(text.is_empty()),
        other => Ok(matches!(other, Data::Null)),
    }
}

fn coalesce(arguments: &Arguments) -> Outcome<Val> {
    for val in unify(arguments.values.clone()) {
        if !is_blank(&val)? {
            return Ok(val);
        }
    }
    Err(Fault::Error)
}

fn compact(items: Vec<Val>) -> Outcome<Vec<Val>> {
    let mut kept = Vec::new();
    for item in items {
        if !is_blank(&item)? {
            kept.push(convert("tostring", &item)?);
        }
    }
    Ok(kept)
}

fn first_with_items(arguments: &Arguments) -> Outcome<Val> {
    for val in arguments.values.iter().filter(|val| !val.is_null()) {
        if !val.items()?.is_empty() {
            return Ok(val.clone());
        }
    }
    Err(Fault::Error)
}

fn element(arguments: &Arguments) -> Outcome<Val> {
    let val = arguments.get(0)?;
    let Data::List(list) = &val.data else { return Err(val.type_fault()) };
    let index = arguments.get(1)?.integer()?.checked_rem_euclid(list.members.len() as i64).ok_or(Fault::Error)?;
    Ok(val.member(&list.members[index as usize]))
}

fn one(arguments: &Arguments) -> Outcome<Val> {
    match arguments.items(0)?.as_slice() {
        [] => Ok(arguments.result(Data::Null)),
        [only] => Ok(only.clone()),
        _ => Err(Fault::Error),
    }
}

fn flags(arguments: &Arguments) -> Outcome<Vec<Outcome<bool>>> {
    Ok(arguments.items(0)?.iter().map(|item| if item.is_null() { Ok(false) } else { item.flag() }).collect())
}

fn chunks(arguments: &Arguments) -> Outcome<Data> {
    let items = arguments.items(0)?;
    let size = Some(arguments.get(1)?.index()?).filter(|size| *size > 0).unwrap_or(usize::MAX);
    Ok(arguments.list(items.chunks(size).map(<[Val]>::to_vec)))
}

fn all_items(lists: &[Val]) -> Outcome<Vec<Vec<Val>>> {
    lists.iter().map(Val::items).collect()
}

/// The index of the second argument in the list that is the first.
fn position(arguments: &Arguments) -> Outcome<Option<usize>> {
    for (index, item) in arguments.items(0)?.iter().enumerate() {
        if item.equals(arguments.get(1)?)? {
            return Ok(Some(index));
        }
    }
    Ok(None)
}

fn distinct(items: Vec<Val>) -> Outcome<Vec<Val>> {
    let (mut seen, mut kept) = (BTreeSet::new(), Vec::new());
    for item in items {
        if seen.insert(item.json()?) {
            kept.push(item);
        }
    }
    Ok(kept)
}

fn flatten(list: &Val) -> Outcome<Vec<Val>> {
    let mut flat = Vec::new();
    for item in list.items()? {
        // An unknown item may be a list of any length.
        if item.is_sequence() || (matches!(item.data, Data::Unknown(_) | Data::Uncounted(_)) && !item.is_id()) {
            flat.extend(flatten(&item)?);
        } else {
            flat.push(item);
        }
    }
    Ok(flat)
}

fn length(val: &Val) -> Outcome<usize> {
    match &val.data {
        Data::List(list) | Data::Set(list) => Ok(list.members.len()),
        Data::Object(object) => Ok(object.members.len()),
        Data::Text(_) | Data::Json(_) => Ok(val.text()?.chars().count()),
        _ => Err(val.type_fault()),
    }
}

fn match_keys(arguments: &Arguments) -> Outcome<Vec<Val>> {
    let (values, keys, wanted) = (arguments.items(0)?, arguments.texts(1)?, BTreeSet::from_iter(arguments.texts(2)?));
    if values.len() != keys.len() {
        return Err(Fault::Error);
    }
    Ok(values.into_iter().zip(keys).filter(|(_, key)| wanted.contains(key)).map(|(value, _)| value).collect())
}

fn merge(maps: &[Val]) -> Outcome<Fields> {
    let mut merged = Fields::new();
    for map in maps.iter().filter(|map| !map.is_null()) {
        merged.extend(map.fields()?);
    }
    Ok(merged)
}

/// The items of the first set that are in all the others, or in none.
fn filter_set(arguments: &Arguments, in_others: bool) -> Outcome<Data> {
    let identity = |item: &Val| item.text().map(|text| text.to_string()).or_else(|_| item.json());
    let mut kept =
        arguments.items(0)?.into_iter().map(|item| Ok((identity(&item)?, item))).collect::<Outcome<Vec<_>>>()?;
    for other in all_items(&arguments.values[1..])? {
        let members = other.iter().map(identity).collect::<Outcome<BTreeSet<_>>>()?;
        kept.retain(|(identity, _)| members.contains(identity) == in_others);
    }
    Data::set(kept.into_iter().map(|(_, item)| item).collect())
}

fn product(arguments: &Arguments) -> Outcome<Data> {
    let mut rows: Vec<Vec<Val>> = vec![Vec::new()];
    for (column, factor) in all_items(&arguments.values)?.into_iter().map(unify).enumerate() {
        if rows.len().saturating_mul(factor.len()).saturating_mul(column + 1) > MOST_VALUES {
            return Err(Fault::too_large());
        }
        let extended = |row: &Vec<Val>, item: &Val| row.iter().chain([item]).cloned().collect();
        rows = rows.iter().flat_map(|row| factor.iter().map(move |item| extended(row, item))).collect();
    }
    let rows = arguments.result(arguments.list(rows));
    let has_set = arguments.values.iter().any(|factor| matches!(factor.data, Data::Set(_)));
    if has_set { Data::set(rows.items()?) } else { Ok(rows.data) }
}

fn transpose(arguments: &Arguments) -> Outcome<Fields> {
    let mut keys_by_value: BTreeMap<Arc<str>, Vec<Data>> = BTreeMap::new();
    for (key, values) in arguments.get(0)?.fields()? {
        for value in values.items()? {
            keys_by_value.entry(value.text()?).or_default().push(Data::Text(key.clone()));
        }
    }
    Ok(keys_by_value.into_iter().map(|(value, keys)| (value, arguments.result(arguments.list(keys)))).collect())
}
