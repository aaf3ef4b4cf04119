//! The built-in functions, and those of the standard library, that specs are made with.

use std::rc::Rc;

use jiff::civil::Date;
use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;

use super::collections::stride;
use super::{Call, Data, Dict, List, MOST_ITEMS, MOST_NESTING, Machine, Value, operator};
use crate::model::parse_number;

/// The arguments of `timedelta` that count whole seconds, by position.
const TIME_UNITS: &[(usize, &str, i64)] =
    &[(0, "days", 86_400), (1, "seconds", 1), (4, "minutes", 60), (5, "hours", 3_600), (6, "weeks", 604_800)];

impl<'a> Machine<'a> {
    /// Calls the function with this dotted path. It gives `None` if the function or its result is not known.
    pub(super) fn builtin(&mut self, path: &str, call: &Call<'a>) -> Option<Value<'a>> {
        let span = call.span;
        let data = match path {
            "builtins.dict" | "collections.OrderedDict" => {
                let mut dict = call.at(0).map(|first| self.entries(first)).unwrap_or_default();
                dict.update(call.named.clone());
                return Some(self.new_dict(dict, span));
            }
            "copy.copy" => return Some(self.shallow_copy(call.at(0)?)),
            "copy.deepcopy" => return Some(self.deep_copy(call.at(0)?)),
            "typing.cast" => return call.at(1).cloned(),
            "types.MappingProxyType" | "textwrap.dedent" => return call.at(0).cloned(),
            "builtins.vars" | "dataclasses.asdict" => return self.as_dict(call.at(0)?, MOST_NESTING),
            "dataclasses.replace" => return self.replaced(call),
            "dataclasses.field" | "pydantic.Field" => {
                let made =
                    call.named.get("default_factory").map(|factory| self.call(factory, Call::of(span, Vec::new())));
                return made.or_else(|| call.argument(0, "default").cloned());
            }
            "builtins.getattr" => return Some(self.attribute(call.at(0)?, call.at(1)?.as_str()?, span)),
            "builtins.setattr" | "builtins.object.__setattr__" => {
                self.set_named(call.at(0)?, call.at(1)?, call.at(2)?.clone());
                return None;
            }
            "functools.partial" => {
                let arguments = self.allocate(super::Object::List(call.positional.clone()));
                Data::Partial(arguments, self.allocate(super::Object::Dict(call.named.clone())))
            }
            "json.dumps" | "pulumi.Output.json_dumps" => return self.dumps(call),
            "json.loads" => return self.loads(call.at(0)?),
            "os.path.join" | "posixpath.join" => {
                let parts = call.positional.whole()?;
                let is_plain = |(at, part): (usize, &Value<'a>)| {
                    part.as_str().is_some_and(|text| {
                        !text.is_empty() && !text.ends_with('/') && (at == 0 || !text.starts_with('/'))
                    })
                };
                let known = parts.iter().enumerate().all(is_plain).then(|| self.joined(parts, "/", span)).flatten();
                return known.or_else(|| Some(Value::unknown_text(span, parts, "/")));
            }
            "urllib.parse.urljoin" => return Some(Value::unknown_text(span, call.positional.whole()?, "/")),
            "datetime.timedelta" | "pendulum.duration" => Data::Seconds(seconds(call)?),
            "pendulum.timezone"
            | "pendulum.tz.timezone"
            | "zoneinfo.ZoneInfo"
            | "pytz.timezone"
            | "dateutil.tz.gettz" => Data::InZone(call.at(0)?.as_str()?.into(), None),
            "datetime.datetime" | "pendulum.datetime" | "pendulum.parse" | "pendulum.today" | "pendulum.now" => {
                let first = call.at(0).filter(|_| matches!(path, "pendulum.today" | "pendulum.now"));
                let day = day(call);
                match call.named.get("tz").or(call.named.get("tzinfo")).or(first).map(|zone| &zone.data) {
                    Some(Data::Text(zone) | Data::InZone(zone, _)) => Data::InZone(zone.clone(), day),
                    None if day.is_some() => Data::InZone("UTC".into(), day),
                    _ => return None,
                }
            }
            "math.ceil" => Data::Int(call.at(0)?.as_number()?.ceil().to_i64()?),
            "math.floor" => Data::Int(call.at(0)?.as_number()?.floor().to_i64()?),
            _ => {
                let name = path.strip_prefix("builtins.")?;
                return self.scalar_function(name, call).or_else(|| self.collection_function(name, call));
            }
        };
        Some(Value::computed(data, span))
    }

    fn scalar_function(&mut self, name: &str, call: &Call<'a>) -> Option<Value<'a>> {
        let first = call.at(0)?;
        let number = || first.as_number().or_else(|| parse_number(first.as_str()?.trim()));
        let is_alone = call.values().count() == 1;
        let data = match (name, &first.data) {
            ("str", Data::Text(_) | Data::Ref(_) | Data::Json(_)) | ("int", Data::Int(_) | Data::Ref(_)) => {
                return Some(first.clone());
            }
            ("str", _) => Data::Text(first.to_text()?.into()),
            ("int", _) if is_alone => Data::Int(number()?.trunc().to_i64()?),
            ("round", _) if is_alone => Data::Int(first.as_number()?.round().to_i64()?),
            ("float", _) => Data::Float(number()?),
            ("bool", _) => Data::Bool(self.truth(first)?),
            ("abs", Data::Int(number)) => Data::Int(number.checked_abs()?),
            ("len", _) if self.dict(first).is_some_and(|dict| dict.values().any(Value::may_be_absent)) => return None,
            ("len", _) => Data::Int(self.iterate(first).whole()?.len() as i64),
            ("isinstance", _) => Data::Bool(self.is_instance(first, call.at(1)?)?),
            ("any" | "all", _) => {
                let list = self.iterate(first);
                let truths = list.whole()?.iter().map(|item| self.truth(item));
                Data::Bool(if name == "any" { operator::any(truths) } else { operator::all(truths) }?)
            }
            ("sum", _) if is_alone => Data::Int(
                self.iterate(first).whole()?.iter().try_fold(0_i64, |sum, item| sum.checked_add(item.as_int()?))?,
            ),
            ("min" | "max", _) => {
                let mut all = if call.at(1).is_some() { call.positional.clone() } else { self.iterate(first) };
                // Of several that are equally large, `max` gives the first.
                if name == "max" {
                    all.items.reverse();
                }
                let items = self.sorted(&all, call)?.items;
                return if name == "min" { items.first() } else { items.last() }
                    .map(|item| item.clone().through(call.span));
            }
            _ => return None,
        };
        Some(Value::computed(data, call.span))
    }

    fn collection_function(&mut self, name: &str, call: &Call<'a>) -> Option<Value<'a>> {
        let span = call.span;
        let integer = |number: i64| Value::computed(Data::Int(number), span);
        let list = match name {
            "list" | "tuple" | "set" | "frozenset" => {
                let list = call.at(0).map(|first| self.iterate(first)).unwrap_or_default();
                if name.ends_with("set") {
                    return Some(self.new_set(list, span));
                }
                list
            }
            "sorted" => {
                let list = self.iterate(call.at(0)?);
                self.sorted(&list, call)?
            }
            "reversed" => List::of(self.iterate(call.at(0)?).whole()?.iter().rev().cloned().collect()),
            "range" => {
                let bounds: Vec<i64> = call.positional.whole()?.iter().map(Value::as_int).collect::<Option<_>>()?;
                let numbers = match bounds[..] {
                    [stop] => stride(0, stop, 1),
                    [start, stop] => stride(start, stop, 1),
                    [start, stop, step] if step != 0 => stride(start, stop, step),
                    _ => return None,
                };
                let items: Vec<Value<'a>> = numbers.take(MOST_ITEMS + 1).map(integer).collect();
                self.charge(items.len());
                List::of(items)
            }
            "enumerate" => {
                let start = call.argument(1, "start").map_or(Some(0), Value::as_int)?;
                let list = self.iterate(call.at(0)?);
                let numbered = list.items.into_iter().zip(stride(start, i64::MAX, 1));
                let pairs = numbered.map(|(item, index)| self.new_list(List::of(vec![integer(index), item]), span));
                List { items: pairs.collect(), open: list.open }
            }
            "zip" => {
                let lists: Vec<List<'a>> = call.positional.whole()?.iter().map(|column| self.iterate(column)).collect();
                let columns: Vec<&[Value<'a>]> = lists.iter().map(List::whole).collect::<Option<_>>()?;
                let length = columns.iter().map(|column| column.len()).min()?;
                let row = |index: usize| List::of(columns.iter().map(|column| column[index].clone()).collect());
                List::of((0..length).map(|index| self.new_list(row(index), span)).collect())
            }
            "map" if call.positional.items.len() == 2 => {
                let (function, list) = (call.at(0)?, self.iterate(call.at(1)?));
                let results = list.items.into_iter().map(|item| self.call(function, Call::of(span, vec![item])));
                List { items: results.collect(), open: list.open }
            }
            _ => return None,
        };
        Some(self.new_list(list, span))
    }

    fn is_instance(&self, value: &Value<'a>, class: &Value<'a>) -> Option<bool> {
        let classes = self.list(class).map_or(Some(std::slice::from_ref(class)), List::whole)?;
        let names: &[&str] = match &value.data {
            Data::None => &[],
            Data::Bool(_) => &["bool", "int"],
            Data::Int(_) => &["int"],
            Data::Float(_) => &["float"],
            Data::Text(_) | Data::Json(_) => &["str"],
            Data::List(_) => &["list", "tuple", "Sequence"],
            Data::Dict(_) if self.dict(value)?.class.is_none() => &["dict", "Mapping", "MutableMapping"],
            _ => return None,
        };
        operator::any(classes.iter().map(|class| {
            let name = class.path().rsplit('.').next().unwrap_or_default();
            let is_plain =
                ["bool", "int", "float", "str", "list", "tuple", "dict", "Mapping", "MutableMapping"].contains(&name);
            (is_plain || names.contains(&name) || matches!(class.data, Data::Class(_))).then(|| names.contains(&name))
        }))
    }

    fn as_dict(&mut self, value: &Value<'a>, levels: usize) -> Option<Value<'a>> {
        let mut dict: Dict<'a> =
            self.fields_of(value).filter(|_| self.enum_value(value).is_none() && !self.is_exhausted())?;
        let levels = levels.checked_sub(1)?;
        for (_, field) in dict.entries.values_mut() {
            *field = self.as_dict(field, levels).unwrap_or_else(|| self.deep_copy(field));
        }
        Some(Value { origin: value.origin.clone(), ..self.new_dict(dict, value.span()) })
    }

    /// Evaluates `dataclasses.replace`.
    fn replaced(&mut self, call: &Call<'a>) -> Option<Value<'a>> {
        let copy = self.shallow_copy(call.at(0)?);
        match &copy.data {
            Data::Instance(class, scope) if !call.named.open => {
                for (field, value) in class.fields.iter().filter_map(|field| Some((field, call.named.get(field)?))) {
                    self.set_name(*scope, field, value.clone());
                }
            }
            _ => self.dict_mut(&copy)?.update(call.named.clone()),
        }
        Some(copy)
    }

    fn dumps(&mut self, call: &Call<'a>) -> Option<Value<'a>> {
        let content =
            call.argument(0, "obj").filter(|content| matches!(content.data, Data::Dict(_) | Data::List(_)))?;
        Some(Value::computed(Data::Json(Rc::new(self.deep_copy(content))), call.span))
    }

    /// Evaluates `json.loads`.
    pub fn loads(&mut self, string: &Value<'a>) -> Option<Value<'a>> {
        if let Data::Json(content) = &string.data {
            return Some(self.deep_copy(content));
        }
        self.charge(string.as_str()?.len() / 8);
        let file = self.files.sources.file(string.span().file);
        let document = crate::syntax::parse_embedded_json(&self.export(string), &file).ok()?;
        Some(self.import_node(&document.root))
    }
}

/// The day of a `datetime(…)`, or of the text that is parsed into one.
fn day(call: &Call<'_>) -> Option<Date> {
    if let Some(text) = call.at(0).and_then(Value::as_str) {
        return text.get(..10)?.parse().ok();
    }
    let part = |position, name| call.argument(position, name)?.as_int();
    Date::new(part(0, "year")?.to_i16()?, part(1, "month")?.to_i8()?, part(2, "day")?.to_i8()?).ok()
}

fn seconds(call: &Call<'_>) -> Option<i64> {
    let (mut total, mut counted) = (Decimal::ZERO, 0);
    for (position, name, length) in TIME_UNITS {
        if let Some(amount) = call.argument(*position, name) {
            total = total.checked_add(amount.as_number()?.checked_mul((*length).into())?)?;
            counted += 1;
        }
    }
    let is_whole = counted == call.values().count() && !call.named.open && !call.positional.open;
    total.round().to_i64().filter(|_| is_whole)
}
