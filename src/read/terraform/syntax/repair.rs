//! Valid Terraform that `hcl-edit` refuses, rewritten so that it parses and every offset stays as it was.

use std::ops::Range;

use hcl_edit::parser::Error;

/// The most repeated object keys that are repaired in a file. Each costs a parse of the whole file.
const MOST_REPEATED_KEYS: usize = 200;

/// Parses `text`, repairing it if need be. Also gives the places of the object keys that had to be renamed.
pub(super) fn parse<T>(text: &str, parser: fn(&str) -> Result<T, Error>) -> Result<(T, Vec<Range<usize>>), Error> {
    if let Ok(parsed) = parser(text) {
        return Ok((parsed, Vec::new()));
    }
    let mut text = join_lines_in_loops(text);
    let mut renamed = Vec::new();
    loop {
        let error = match parser(&text) {
            Ok(parsed) => return Ok((parsed, renamed)),
            Err(error) => error,
        };
        let is_repeat = error.message().contains("redefined object key") && renamed.len() < MOST_REPEATED_KEYS;
        let Some(key) = is_repeat.then(|| key_at(&text, error.location().offset())).flatten() else {
            return Err(error);
        };
        text.replace_range(key.clone(), &stand_in(renamed.len(), key.len()));
        renamed.push(key);
    }
}

/// The range of the key at `start`, if it is bare or quoted without escapes.
fn key_at(text: &str, start: usize) -> Option<Range<usize>> {
    let rest = text.get(start..)?;
    let length = match rest.strip_prefix('"') {
        Some(quoted) => quoted.find(['"', '\\', '{']).filter(|end| quoted[*end..].starts_with('"'))? + 2,
        None => rest.find(|c: char| !(c.is_alphanumeric() || c == '_' || c == '-'))?,
    };
    (length > 0).then(|| start..start + length)
}

/// A name of this length that differs for each number, as far as the length allows.
fn stand_in(number: usize, length: usize) -> String {
    let digits = std::iter::successors(Some(number), |rest| Some(rest / 26));
    digits.map(|rest| char::from(b'A' + (rest % 26) as u8)).take(length).collect()
}

enum Inside<'a> {
    /// Brackets of any sort, an interpolation or a directive.
    Code {
        joins_lines: bool,
    },
    Quotes,
    Heredoc(&'a [u8]),
}

/// Blanks the line breaks and comments that stand directly in a `for` expression or a template directive.
fn join_lines_in_loops(text: &str) -> String {
    let source = text.as_bytes();
    let mut joined = source.to_vec();
    let mut open = Vec::new();
    let mut at = 0;
    while at < source.len() {
        let rest = &source[at..];
        at += match open.last() {
            Some(Inside::Quotes | Inside::Heredoc(_)) => scan_text(rest, &mut open),
            inside => match trivia(rest) {
                0 => scan_code(rest, &mut open),
                length => {
                    if matches!(inside, Some(Inside::Code { joins_lines: true })) {
                        joined[at..at + length].fill(b' ');
                    }
                    length
                }
            },
        };
    }
    String::from_utf8(joined).unwrap_or_else(|_| text.to_owned())
}

/// Reads the next piece of code, and gives its length in bytes.
fn scan_code<'a>(rest: &'a [u8], open: &mut Vec<Inside<'a>>) -> usize {
    match rest {
        [b'"', ..] => open.push(Inside::Quotes),
        [b'(', ..] => open.push(Inside::Code { joins_lines: false }),
        [b'[' | b'{', inner @ ..] => open.push(Inside::Code { joins_lines: starts_loop(inner) }),
        [b')' | b']' | b'}', ..] => drop(open.pop()),
        [b'<', b'<', after @ ..] => {
            let marker = after.strip_prefix(b"-").unwrap_or(after);
            let name = word(marker);
            open.push(Inside::Heredoc(name));
            return rest.len() - marker.len() + name.len();
        }
        _ => {}
    }
    1
}

fn scan_text(rest: &[u8], open: &mut Vec<Inside<'_>>) -> usize {
    match (rest, open.last()) {
        ([b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..], _) => 3,
        ([sign @ (b'$' | b'%'), b'{', ..], _) => {
            open.push(Inside::Code { joins_lines: *sign == b'%' });
            2
        }
        ([b'\\', ..], Some(Inside::Quotes)) => 2,
        ([b'"', ..], Some(Inside::Quotes)) => {
            open.pop();
            1
        }
        ([b'\n', line @ ..], Some(Inside::Heredoc(name))) => {
            let indent = line.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
            if word(&line[indent..]) == *name {
                open.pop();
            }
            1
        }
        _ => 1,
    }
}

fn starts_loop(mut inner: &[u8]) -> bool {
    while let length @ 1.. = trivia(inner) {
        inner = &inner[length..];
    }
    // A block may start with an argument named `for`.
    word(inner) == b"for" && !inner[3..].trim_ascii_start().starts_with(b"=")
}

/// The length of the comment or the white space character that `rest` starts with.
fn trivia(rest: &[u8]) -> usize {
    match rest {
        [b'#', ..] | [b'/', b'/', ..] => rest.iter().position(|byte| *byte == b'\n').unwrap_or(rest.len()),
        [b'/', b'*', inner @ ..] => inner.windows(2).position(|pair| pair == b"*/").map_or(rest.len(), |end| end + 4),
        [byte, ..] => usize::from(byte.is_ascii_whitespace()),
        [] => 0,
    }
}

fn word(rest: &[u8]) -> &[u8] {
    let length = rest.iter().take_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')).count();
    &rest[..length]
}
