//! The patterns of `regex` rules. Databricks reads them as Java does, so they are translated for our engine.

use std::fmt::Write;
use std::iter::Peekable;
use std::str::Chars;
use std::sync::{Arc, OnceLock};

use fancy_regex::{Regex, RegexBuilder};

const BACKTRACK_LIMIT: usize = 100_000;
/// The longest text that is matched, in bytes. Looking ahead from each place takes time in the square of the length.
const LONGEST_TEXT: usize = 10_000;

/// Java's classes, which are ASCII.
const CLASSES: &[(&str, &str)] = &[
    ("d", "0-9"),
    ("w", "a-zA-Z0-9_"),
    ("s", r" \t\n\x0B\f\r"),
    ("h", r" \t\xA0"),
    ("v", r"\n\x0B\f\r"),
    ("Lower", "a-z"),
    ("Upper", "A-Z"),
    ("Alpha", "a-zA-Z"),
    ("Digit", "0-9"),
    ("Alnum", "a-zA-Z0-9"),
    ("Punct", r"\x21-\x2F\x3A-\x40\x5B-\x60\x7B-\x7E"),
    ("Graph", r"\x21-\x7E"),
    ("Print", r"\x20-\x7E"),
    ("Blank", r" \t"),
    ("Space", r" \t\n\x0B\f\r"),
    ("XDigit", "0-9a-fA-F"),
    ("Cntrl", r"\x00-\x1F\x7F"),
    ("ASCII", r"\x00-\x7F"),
];

#[derive(Debug, Clone)]
pub struct Pattern {
    translated: String,
    compiled: Arc<OnceLock<Option<Regex>>>,
}

impl Pattern {
    /// Translates a Java pattern. It fails, with the reason, only where Java would.
    pub fn new(java: &str) -> Result<Self, &'static str> {
        let mut translator = Translator { rest: java.chars().peekable(), out: String::new() };
        match translator.pattern() {
            Ok(()) => Ok(Self { translated: translator.out, compiled: Arc::default() }),
            Err(_) if has_untranslated_syntax(java) => {
                Ok(Self { translated: String::new(), compiled: Arc::new(OnceLock::from(None)) })
            }
            Err(reason) => Err(reason),
        }
    }

    /// Whether the whole text matches; `None` where this engine cannot tell.
    pub fn matches(&self, text: &str) -> Option<bool> {
        if text.len() > LONGEST_TEXT {
            return None;
        }
        let compile = || {
            RegexBuilder::new(&format!(r"\A(?:{})\z", self.translated)).backtrack_limit(BACKTRACK_LIMIT).build().ok()
        };
        self.compiled.get_or_init(compile).as_ref()?.is_match(text).ok()
    }

    /// The pattern in this engine's dialect.
    pub fn as_str(&self) -> &str {
        &self.translated
    }
}

/// Whether a pattern may use rare Java syntax that the translator would mistake for an error: a character by name, a
/// grapheme boundary, a control character or a comment.
fn has_untranslated_syntax(java: &str) -> bool {
    let turns_on_comments = |flags: &str| flags.chars().take_while(char::is_ascii_alphabetic).any(|flag| flag == 'x');
    [r"\N{", r"\b{g}", r"\c"].iter().any(|syntax| java.contains(syntax))
        || (java.contains('#') && java.split("(?").skip(1).any(turns_on_comments))
}

struct Translator<'a> {
    rest: Peekable<Chars<'a>>,
    out: String,
}

impl Translator<'_> {
    fn pattern(&mut self) -> Result<(), &'static str> {
        let (mut open_groups, mut can_repeat) = (0_usize, false);
        while let Some(c) = self.rest.next() {
            match c {
                '\\' => drop(self.escape()?),
                '[' => self.class()?,
                '(' => {
                    open_groups += 1;
                    self.out.push(c);
                    self.out.extend(self.rest.next_if_eq(&'?'));
                }
                ')' => {
                    open_groups = open_groups.checked_sub(1).ok_or("a `)` closes no group")?;
                    self.out.push(c);
                }
                '*' | '+' | '?' if !can_repeat => return Err("a `*`, `+` or `?` has nothing before it to repeat"),
                '{' if !self.rest.peek().is_some_and(char::is_ascii_digit) => return Err("a `{` starts no count"),
                _ => self.out.push(c),
            }
            can_repeat = !matches!(c, '(' | '|');
        }
        if open_groups == 0 { Ok(()) } else { Err("a group is not closed") }
    }

    /// Translates a character class, after its `[`. Literals are written by number, since the engine treats more
    /// characters as special than Java does.
    fn class(&mut self) -> Result<(), &'static str> {
        let (mut depth, mut is_first) = (1, self.open_class());
        let mut range_start: Option<char> = None;
        while depth > 0 {
            let c = self.rest.next().ok_or("a `[` is not closed")?;
            let (was_first, start) = (std::mem::take(&mut is_first), range_start.take());
            match (c, start) {
                (']', _) if !was_first => {
                    depth -= 1;
                    self.out.push(c);
                }
                ('[', _) => {
                    depth += 1;
                    is_first = self.open_class();
                }
                ('\\', _) => range_start = self.escape()?,
                ('&', _) if self.rest.next_if_eq(&'&').is_some() => self.out.push_str("&&"),
                ('-', Some(start)) if self.rest.peek().is_some_and(|next| !matches!(next, ']' | '[')) => {
                    self.out.push(c);
                    let end = match self.rest.next() {
                        Some('\\') => self.escape()?,
                        other => other.map(|end| self.literal(end)),
                    };
                    if end.is_some_and(|end| end < start) {
                        return Err("a range of characters runs backwards");
                    }
                }
                _ => range_start = Some(self.literal(c)),
            }
        }
        Ok(())
    }

    fn open_class(&mut self) -> bool {
        self.out.push('[');
        self.out.extend(self.rest.next_if_eq(&'^'));
        // Java has no `[:alpha:]`. With its colon twice, the engine too reads it as plain characters.
        self.out.extend(self.rest.peek().filter(|next| **next == ':'));
        true
    }

    /// Translates an escape, after its backslash. Returns the character, if the escape stands for just one.
    fn escape(&mut self) -> Result<Option<char>, &'static str> {
        let c = self.rest.next().ok_or("it ends in a backslash")?;
        match c {
            'Q' => self.quotation(),
            'd' | 'D' | 'w' | 'W' | 's' | 'S' | 'h' | 'H' | 'v' | 'V' => {
                self.named_class(&c.to_ascii_lowercase().to_string(), c.is_uppercase())
            }
            'p' | 'P' => {
                let name = self.braced().or_else(|| self.rest.next().map(String::from)).unwrap_or_default();
                self.named_class(&name, c == 'P');
            }
            'x' | 'u' => {
                let digits =
                    self.braced().unwrap_or_else(|| self.rest.by_ref().take(if c == 'x' { 2 } else { 4 }).collect());
                let code = u32::from_str_radix(&digits, 16).map_err(|_| "a character code is not hexadecimal")?;
                let _ = write!(self.out, r"\x{{{code:X}}}");
                return Ok(char::from_u32(code));
            }
            't' => return Ok(Some(self.literal('\t'))),
            'n' => return Ok(Some(self.literal('\n'))),
            'r' => return Ok(Some(self.literal('\r'))),
            _ if "aAbBcefGkNRXzZ".contains(c) || c.is_ascii_digit() => self.out.extend(['\\', c]),
            _ if c.is_ascii_alphabetic() => return Err("a backslash stands before a letter that gives it no meaning"),
            _ => return Ok(Some(self.literal(c))),
        }
        Ok(None)
    }

    fn quotation(&mut self) {
        while let Some(c) = self.rest.next() {
            if c == '\\' && self.rest.next_if_eq(&'E').is_some() {
                return;
            }
            self.literal(c);
        }
    }

    fn braced(&mut self) -> Option<String> {
        self.rest.next_if_eq(&'{').map(|_| self.rest.by_ref().take_while(|c| *c != '}').collect())
    }

    fn named_class(&mut self, name: &str, negated: bool) {
        let members = CLASSES
            .iter()
            .find(|(known, _)| *known == name)
            .map_or_else(|| format!(r"\p{{{name}}}"), |(_, members)| (*members).to_owned());
        let _ = write!(self.out, "[{}{members}]", if negated { "^" } else { "" });
    }

    fn literal(&mut self, c: char) -> char {
        let _ =
            if c.is_alphanumeric() { write!(self.out, "{c}") } else { write!(self.out, r"\x{{{:X}}}", u32::from(c)) };
        c
    }
}

#[cfg(test)]
mod tests {
    use super::Pattern;

    #[test]
    fn matches_as_java_does() {
        let cases = [
            (r"\Q1.5(x\E\d", "1.5(x7", true),
            (r"\d+", "٣", false),
            (r"\w+", "é", false),
            (r"[\w-.]+", "a-b.c", true),
            (r"a|b", "ab", false),
            (r"(?i)dev", "DEV", true),
            (r"(a)\1", "aa", true),
            (r"\<a\>", "<a>", true),
            (r"[[:alpha:]]+", "z", false),
            (r"[[:alpha:]]+", "a:p", true),
            (r"[]a]+", "]a", true),
            (r"\p{Punct}", "$", true),
            (r"[a-z&&[^x]]", "x", false),
            (r"[+--]", ",", true),
            (r"^a$", "a", true),
            (r"(?!tmp).*", "tmp1", false),
            (r"a{2}+b??", "aa", true),
            (r"[^\d\s]\h", "a ", true),
        ];
        for (pattern, text, expected) in cases {
            assert_eq!(Pattern::new(pattern).unwrap().matches(text), Some(expected), "{pattern} on {text}");
        }
    }

    #[test]
    fn refuses_what_java_refuses() {
        for pattern in ["(a", "a)(b", "[a", "*a", "a|+", "a\\", "{a}", "[z-a]", r"\y"] {
            assert!(Pattern::new(pattern).is_err(), "{pattern}");
        }
    }

    #[test]
    fn rare_java_syntax_is_undecided_and_no_error() {
        for pattern in [r"\N{DIGIT ONE}", r"\b{g}a", r"\c(x", "(?ix) a # (one"] {
            assert_eq!(Pattern::new(pattern).unwrap().matches("a"), None, "{pattern}");
        }
    }

    #[test]
    fn a_runaway_is_undecided() {
        assert_eq!(Pattern::new(r"((a+)+(?=b))\2").unwrap().matches(&"a".repeat(60)), None);
    }
}
