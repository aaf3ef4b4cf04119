//! Functions of strings.

use regex::{Captures, Regex, RegexBuilder};

use super::{Arguments, format};
use crate::read::terraform::gap::{Fault, Outcome};
use crate::read::terraform::value::{Data, Fields, LONGEST_TEXT, Val};

pub(super) fn call(name: &str, arguments: &Arguments) -> Outcome<Option<Val>> {
    let text = |index| arguments.text(index);
    let data: Data = match name {
        "basename" => base_name(&text(0)?).into(),
        "chomp" => text(0)?.trim_end_matches(['\n', '\r']).into(),
        "dirname" => folder_name(&text(0)?).into(),
        "endswith" => text(0)?.ends_with(&*text(1)?).into(),
        "format" => format::format(&text(0)?, &arguments.values[1..])?.into(),
        "formatlist" => arguments.list(format::format_list(&text(0)?, &arguments.values[1..])?),
        "indent" => {
            let width =
                Some(arguments.get(0)?.index()?).filter(|width| *width < LONGEST_TEXT).ok_or_else(Fault::too_large)?;
            replace_plain(&text(1)?, "\n", &format!("\n{}", " ".repeat(width)))?.into()
        }
        "join" => return join(arguments).map(Some),
        "lower" => text(0)?.to_lowercase().into(),
        "regex" | "regexall" => {
            let (pattern, subject) = (compile(&text(0)?)?, text(1)?);
            let mut matches = pattern.captures_iter(&subject).map(|found| groups(&pattern, &found, arguments));
            if name == "regex" { matches.next().ok_or(Fault::Error)? } else { arguments.list(matches) }
        }
        "replace" => replace(&text(0)?, &text(1)?, &text(2)?)?.into(),
        "split" => match (&*text(0)?, &*text(1)?) {
            ("", subject) => arguments.list(subject.chars().map(String::from)),
            (separator, subject) => arguments.list(subject.split(separator)),
        },
        "startswith" => text(0)?.starts_with(&*text(1)?).into(),
        "strcontains" => text(0)?.contains(&*text(1)?).into(),
        "strrev" => text(0)?.chars().rev().collect::<String>().into(),
        "substr" => substring(&text(0)?, arguments.get(1)?.integer()?, arguments.get(2)?.integer()?).into(),
        "title" => title(&text(0)?).into(),
        "trim" => text(0)?.trim_matches(text(1)?.chars().collect::<Vec<_>>().as_slice()).into(),
        "trimprefix" => {
            let subject = text(0)?;
            subject.strip_prefix(&*text(1)?).unwrap_or(&subject).into()
        }
        "trimspace" => text(0)?.trim().into(),
        "trimsuffix" => {
            let subject = text(0)?;
            subject.strip_suffix(&*text(1)?).unwrap_or(&subject).into()
        }
        "upper" => text(0)?.to_uppercase().into(),
        _ => return Ok(None),
    };
    Ok(Some(arguments.result(data)))
}

fn base_name(path: &str) -> &str {
    match path.trim_end_matches('/').rsplit('/').next() {
        Some("") | None => {
            if path.is_empty() {
                "."
            } else {
                "/"
            }
        }
        Some(name) => name,
    }
}

fn folder_name(path: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in path.rsplit_once('/').map_or("", |(folder, _)| folder).split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    match (path.starts_with('/'), parts.join("/")) {
        (true, folder) => format!("/{folder}"),
        (false, folder) if folder.is_empty() => ".".to_owned(),
        (false, folder) => folder,
    }
}

fn join(arguments: &Arguments) -> Outcome<Val> {
    // `join("", resource[*].id)` is the old way to write `one`.
    if let ([only], 2) = (arguments.items(1)?.as_slice(), arguments.values.len())
        && only.is_id()
    {
        return Ok(only.clone());
    }
    let separator = arguments.text(0)?;
    let lists = (1..arguments.values.len().max(2)).map(|index| arguments.texts(index));
    let parts = lists.collect::<Outcome<Vec<_>>>()?.concat();
    if parts.len().saturating_mul(separator.len()) > LONGEST_TEXT {
        return Err(Fault::too_large());
    }
    Ok(arguments.result(parts.join(&*separator)))
}

/// A pattern between slashes is a regular expression.
fn replace(subject: &str, search: &str, replacement: &str) -> Outcome<String> {
    let Some(pattern) = search.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) else {
        return replace_plain(subject, search, replacement);
    };
    if subject.len().saturating_mul(replacement.len()) > LONGEST_TEXT * 8 {
        return Err(Fault::too_large());
    }
    Ok(compile(pattern)?.replace_all(subject, replacement).into_owned())
}

fn replace_plain(subject: &str, search: &str, replacement: &str) -> Outcome<String> {
    if subject.matches(search).count().saturating_mul(replacement.len()) > LONGEST_TEXT {
        return Err(Fault::too_large());
    }
    Ok(subject.replace(search, replacement))
}

/// Go's syntax is nearly this crate's, but its classes are ASCII. What does not compile here may still compile there.
fn compile(pattern: &str) -> Outcome<Regex> {
    const LARGEST_PROGRAM: usize = 1 << 20;
    let mut translated = String::new();
    let mut chars = pattern.chars();
    while let Some(c) = chars.next() {
        match (c, if c == '\\' { chars.next() } else { None }) {
            (_, Some('d')) => translated.push_str("[0-9]"),
            (_, Some('D')) => translated.push_str("[^0-9]"),
            (_, Some('w')) => translated.push_str("[0-9A-Za-z_]"),
            (_, Some('W')) => translated.push_str("[^0-9A-Za-z_]"),
            (_, Some(plain @ ('<' | '>'))) => translated.push(plain),
            (c, escaped) => translated.extend([c].into_iter().chain(escaped)),
        }
    }
    RegexBuilder::new(&translated).size_limit(LARGEST_PROGRAM).build().map_err(|_| Fault::unsupported())
}

/// The match itself, a list of its groups, or an object of its named groups.
fn groups(pattern: &Regex, found: &Captures<'_>, arguments: &Arguments) -> Data {
    let data = |group: Option<regex::Match<'_>>| group.map_or(Data::Null, |group| group.as_str().into());
    let named: Fields =
        pattern.capture_names().flatten().map(|name| (name.into(), arguments.result(data(found.name(name))))).collect();
    match found.len() {
        1 => data(found.get(0)),
        _ if named.is_empty() => arguments.list(found.iter().skip(1).map(data)),
        _ => named.into(),
    }
}

/// A negative offset counts from the end, and a negative length takes the rest.
fn substring(text: &str, offset: i64, length: i64) -> String {
    let from_end = || text.chars().count().saturating_sub(offset.unsigned_abs() as usize);
    let start = usize::try_from(offset).unwrap_or_else(|_| from_end());
    text.chars().skip(start).take(usize::try_from(length).unwrap_or(usize::MAX)).collect()
}

fn title(text: &str) -> String {
    let mut titled = String::new();
    let mut starts_word = true;
    for c in text.chars() {
        if starts_word {
            titled.extend(c.to_uppercase());
        } else {
            titled.push(c);
        }
        starts_word = if c.is_ascii() { !c.is_ascii_alphanumeric() && c != '_' } else { c.is_whitespace() };
    }
    titled
}
