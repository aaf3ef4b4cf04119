//! Functions that take a regular expression. They can take far longer than the size of their arguments suggests, so
//! they are charged extra steps.

use regex::{Captures, Regex, RegexBuilder};

use super::Arguments;
use super::text::replace_plain;
use crate::read::terraform::eval::Evaluator;
use crate::read::terraform::gap::{Fault, Outcome};
use crate::read::terraform::value::{Data, Fields, LONGEST_TEXT};
use crate::source::Span;

/// The limits in bytes under which a pattern is compiled, smallest first, each with its charge in steps.
const PROGRAMS: [(usize, usize); 2] = [(32 << 10, 50), (1 << 20, 100_000)];

/// Evaluates `regex` or `regexall`.
pub(super) fn search(evaluator: &mut Evaluator<'_>, name: &str, arguments: &Arguments) -> Outcome<Data> {
    let subject = arguments.text(1)?;
    let pattern = compile(evaluator, &arguments.text(0)?, &subject, arguments.span)?;
    let mut matches = pattern.captures_iter(&subject).map(|found| groups(&pattern, &found, arguments));
    if name == "regex" { matches.next().ok_or(Fault::Error) } else { Ok(arguments.list(matches)) }
}

/// Evaluates `replace`, whose second argument is a regular expression if it is written between slashes.
pub(super) fn replace(evaluator: &mut Evaluator<'_>, arguments: &Arguments) -> Outcome<String> {
    let (subject, search, replacement) = (arguments.text(0)?, arguments.text(1)?, arguments.text(2)?);
    let Some(pattern) = search.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) else {
        return replace_plain(&subject, &search, &replacement);
    };
    if subject.len().saturating_mul(replacement.len()) > LONGEST_TEXT * 8 {
        return Err(Fault::too_large());
    }
    Ok(compile(evaluator, pattern, &subject, arguments.span)?.replace_all(&subject, &*replacement).into_owned())
}

/// Compiles a pattern in Go's syntax, which is nearly that of the `regex` crate but has ASCII classes. A pattern that
/// does not compile gives an unknown, since Go may still accept it.
fn compile(evaluator: &mut Evaluator<'_>, pattern: &str, subject: &str, at: Span) -> Outcome<Regex> {
    // Finding every match can take time in the square of the subject's length.
    evaluator.spend(pattern.len() + (subject.len() / 128).saturating_pow(2), at)?;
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
    for (bytes, steps) in PROGRAMS {
        evaluator.spend(steps, at)?;
        match RegexBuilder::new(&translated).size_limit(bytes).build() {
            Err(regex::Error::CompiledTooBig(_)) => {}
            built => return built.map_err(|_| Fault::unsupported()),
        }
    }
    Err(Fault::too_large())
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
