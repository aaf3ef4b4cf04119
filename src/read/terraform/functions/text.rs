//! Functions of strings.

use rustc_hash::FxHashSet;

use super::{Arguments, format};
use crate::read::terraform::gap::{Fault, Outcome};
use crate::read::terraform::value::{Data, LONGEST_TEXT, Val};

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
        "split" => match (&*text(0)?, &*text(1)?) {
            ("", subject) => arguments.list(subject.chars().map(String::from)),
            (separator, subject) => arguments.list(subject.split(separator)),
        },
        "startswith" => text(0)?.starts_with(&*text(1)?).into(),
        "strcontains" => text(0)?.contains(&*text(1)?).into(),
        "strrev" => text(0)?.chars().rev().collect::<String>().into(),
        "substr" => substring(&text(0)?, arguments.get(1)?.integer()?, arguments.get(2)?.integer()?).into(),
        "title" => title(&text(0)?).into(),
        "trim" => {
            let unwanted: FxHashSet<char> = text(1)?.chars().collect();
            text(0)?.trim_matches(|c| unwanted.contains(&c)).into()
        }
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
        _ if path.is_empty() => ".",
        Some("") | None => "/",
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

pub(super) fn replace_plain(subject: &str, search: &str, replacement: &str) -> Outcome<String> {
    if subject.matches(search).count().saturating_mul(replacement.len()) > LONGEST_TEXT {
        return Err(Fault::too_large());
    }
    Ok(subject.replace(search, replacement))
}

/// Evaluates `substr`. A negative offset counts from the end, and a negative length takes the rest.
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
