//! `format` and `formatlist`.

use rust_decimal::RoundingStrategy;

use crate::read::terraform::gap::{Fault, Outcome};
use crate::read::terraform::value::{Data, LONGEST_TEXT, Val};

const WIDEST: usize = 1000;
const MOST_DECIMALS: usize = 20;

/// One placeholder of a format string: `%[flags][width][.precision][[argument]]letter`.
struct Verb<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    argument: Option<usize>,
    letter: char,
}

pub(super) fn format(template: &str, values: &[Val]) -> Outcome<String> {
    let (mut text, mut rest) = (String::new(), template);
    let (mut next, mut used) = (0, 0);
    while let Some((before, after)) = rest.split_once('%') {
        text.push_str(before);
        let verb;
        (verb, rest) = Verb::parse(after)?;
        if verb.letter == '%' {
            text.push('%');
            continue;
        }
        next = verb.argument.unwrap_or(next + 1);
        used = used.max(next);
        text.push_str(&verb.apply(next.checked_sub(1).and_then(|index| values.get(index)).ok_or(Fault::Error)?)?);
        if text.len() > LONGEST_TEXT {
            return Err(Fault::too_large());
        }
    }
    if used < values.len() { Err(Fault::Error) } else { Ok(text + rest) }
}

/// Formats once for each item of the lists among the values, which must be equally long.
pub(super) fn format_list(template: &str, values: &[Val]) -> Outcome<Vec<String>> {
    let column = |val: &Val| if val.known()?.is_sequence() { val.items().map(Some) } else { Ok(None) };
    let columns = values.iter().map(column).collect::<Outcome<Vec<_>>>()?;
    let rows = columns.iter().flatten().map(Vec::len).next().unwrap_or(1);
    if columns.iter().flatten().any(|items| items.len() != rows) {
        return Err(Fault::Error);
    }
    let mut size = 0;
    let row = |index: usize| {
        let cell = |(val, items): (&Val, &Option<Vec<Val>>)| items.as_ref().map_or(val, |items| &items[index]).clone();
        let text = format(template, &values.iter().zip(&columns).map(cell).collect::<Vec<_>>())?;
        size += text.len();
        if size > LONGEST_TEXT { Err(Fault::too_large()) } else { Ok(text) }
    };
    (0..rows).map(row).collect()
}

impl<'a> Verb<'a> {
    /// The verb that `text` starts with, after its `%`, and what follows it.
    fn parse(text: &'a str) -> Outcome<(Self, &'a str)> {
        let (flags, rest) = text.split_at(text.len() - text.trim_start_matches(['#', '0', '-', '+', ' ']).len());
        let (width, rest) = digits(rest)?;
        let (precision, rest) = match rest.strip_prefix('.') {
            Some(after) => digits(after).map(|(precision, rest)| (precision.or(Some(0)), rest))?,
            None => (None, rest),
        };
        let (argument, rest) = match rest.strip_prefix('[') {
            Some(after) => {
                digits(after).and_then(|(index, rest)| Ok((index, rest.strip_prefix(']').ok_or(Fault::Error)?)))?
            }
            None => (None, rest),
        };
        let mut chars = rest.chars();
        let letter = chars.next().ok_or(Fault::Error)?;
        Ok((Self { flags, width: width.unwrap_or(0), precision, argument, letter }, chars.as_str()))
    }

    fn apply(&self, val: &Val) -> Outcome<String> {
        let text = match self.letter {
            'v' if self.flags.contains('#') => val.json()?,
            'v' if matches!(val.data, Data::Null | Data::List(_) | Data::Set(_) | Data::Object(_)) => val.json()?,
            'v' => val.text()?.to_string(),
            's' => val.text()?.chars().take(self.precision.unwrap_or(usize::MAX)).collect(),
            'q' => val.replaced(Data::Text(val.text()?)).json()?,
            't' => val.flag()?.to_string(),
            'd' | 'b' | 'o' | 'x' | 'X' | 'f' => return self.number(val),
            'e' | 'E' | 'g' | 'G' => return Err(Fault::unsupported()),
            _ => return Err(Fault::Error),
        };
        Ok(self.padded("", &text))
    }

    fn number(&self, val: &Val) -> Outcome<String> {
        let number = val.number()?;
        let whole = || val.integer().map(i64::unsigned_abs);
        let digits = match (self.letter, self.precision) {
            _ if self.flags.contains('#') => return Err(Fault::unsupported()),
            ('f', precision) if precision.is_none_or(|places| places <= MOST_DECIMALS) => {
                let places = precision.unwrap_or(6);
                let rounded = number.abs().round_dp_with_strategy(places as u32, RoundingStrategy::MidpointNearestEven);
                let text = rounded.normalize().to_string();
                let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
                if places == 0 { whole.to_owned() } else { format!("{whole}.{fraction:0<places$}") }
            }
            ('d', None) => whole()?.to_string(),
            ('b', None) => format!("{:b}", whole()?),
            ('o', None) => format!("{:o}", whole()?),
            ('x', None) => format!("{:x}", whole()?),
            ('X', None) => format!("{:X}", whole()?),
            _ => return Err(Fault::unsupported()),
        };
        let positive = ["+", " "].into_iter().find(|sign| self.flags.contains(sign)).unwrap_or_default();
        Ok(self.padded(if number.is_sign_negative() { "-" } else { positive }, &digits))
    }

    fn padded(&self, sign: &str, text: &str) -> String {
        let missing = self.width.saturating_sub(sign.len() + text.chars().count());
        match (self.flags.contains('-'), self.flags.contains('0')) {
            (true, _) => format!("{sign}{text}{}", " ".repeat(missing)),
            (false, true) => format!("{sign}{}{text}", "0".repeat(missing)),
            (false, false) => format!("{}{sign}{text}", " ".repeat(missing)),
        }
    }
}

/// The number that `text` starts with, if any, and what follows it.
fn digits(text: &str) -> Outcome<(Option<usize>, &str)> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    match &text[..text.len() - rest.len()] {
        "" => Ok((None, rest)),
        digits => {
            Ok((Some(digits.parse().ok().filter(|number| *number <= WIDEST).ok_or_else(Fault::too_large)?), rest))
        }
    }
}
