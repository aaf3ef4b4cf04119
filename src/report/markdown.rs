//! Findings as GitHub Flavored Markdown, for a pull request comment or a job's summary.

use super::annotation::Annotation;
use crate::text::{self, printable};

/// GitHub refuses a comment of more than 65,536 characters, and a diff has a table beside its findings.
const ROOM_FOR_FINDINGS: usize = 30_000;

pub fn check(annotations: &[Annotation<'_>], summary: &str) -> String {
    let list = findings(annotations);
    format!("### bricklint\n\n{}\n{}{list}", escape(summary), if list.is_empty() { "" } else { "\n" })
}

/// A list with the worst first, cut short where it would not fit in a comment.
pub fn findings(annotations: &[Annotation<'_>]) -> String {
    let mut worst_first: Vec<&Annotation<'_>> = annotations.iter().collect();
    worst_first.sort_by_key(|annotation| std::cmp::Reverse(annotation.finding.severity));
    let mut list = String::new();
    for (listed, item) in worst_first.into_iter().map(item).enumerate() {
        if list.len() + item.len() > ROOM_FOR_FINDINGS {
            return format!("{list}- and {}\n", text::count(annotations.len() - listed, "more finding"));
        }
        list += &item;
    }
    list
}

fn item(annotation: &Annotation<'_>) -> String {
    let Annotation { finding, headline, .. } = annotation;
    let place = escape(&annotation.place());
    let body: String = annotation.body().iter().map(|line| format!("  - {}\n", prose(line))).collect();
    format!("- **{}** `{}` at {place}: {}\n{body}", finding.severity, finding.rule, prose(headline))
}

/// A message, with what it has in backticks as code.
fn prose(text: &str) -> String {
    let parts: Vec<&str> = text.split('`').collect();
    let is_paired = parts.len() % 2 == 1 && !text.contains("``");
    if !is_paired {
        return escape(text);
    }
    let part = |(index, part): (usize, &&str)| if index % 2 == 1 { format!("`{part}`") } else { escape(part) };
    parts.iter().enumerate().map(part).collect()
}

/// Any text as one line that shows as it is: no markup, link, mention or formula, in a paragraph, list or table cell.
pub fn escape(text: &str) -> String {
    let chars: Vec<char> = printable(text).chars().collect();
    let first_word = chars.iter().position(|c| !c.is_ascii_digit() && *c != ' ');
    let mut escaped = String::new();
    for (at, c) in chars.iter().copied().enumerate() {
        let (before, after) = (at.checked_sub(1).map(|at| chars[at]), chars.get(at + 1).copied());
        let is_markup = match c {
            '\\' | '`' | '*' | '[' | ']' | '<' | '>' | '|' | '&' | '~' | '#' => true,
            '_' => !before.zip(after).is_some_and(|(a, b)| a.is_alphanumeric() && b.is_alphanumeric()),
            '$' => !after.is_some_and(|c| c.is_ascii_digit()),
            ':' => after == Some('/'),
            '.' if chars[..at].ends_with(&['w'; 3]) => true,
            // These would open a list, or be a rule.
            '-' | '+' | '.' | ')' => Some(at) == first_word && after.is_none_or(|next| next == ' ' || next == c),
            _ => false,
        };
        escaped.extend(is_markup.then_some('\\'));
        escaped.push(c);
        // A backslash does not stop a mention; an invisible word joiner does.
        escaped.extend((c == '@').then_some('\u{2060}'));
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_is_escaped_and_ordinary_text_is_not() {
        assert_eq!(escape("max_workers 8 → 24, +$5.10 (a.b)"), "max_workers 8 → 24, +$5.10 (a.b)");
        assert_eq!(escape("_a_ <b> [c](http://d) | $e$\n"), r"\_a\_ \<b\> \[c\](http\://d) \| \$e\$\\n");
        assert_eq!(escape("1. www.a @all"), "1\\. www\\.a @\u{2060}all");
    }

    #[test]
    fn only_paired_backticks_become_code() {
        assert_eq!(prose("use `<a>` or <b>"), r"use `<a>` or \<b\>");
        assert_eq!(prose("`a`` <b> `"), r"\`a\`\` \<b\> \`");
    }
}
