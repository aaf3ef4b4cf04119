//! `# bricklint: ignore[rule, ...] reason` comments.

use std::ops::Range;

use crate::source::{SourceFile, Span};

const MARK: &str = "bricklint:";

pub(super) struct Comment {
    pub span: Span,
    /// `None` where the comment is not of the right form.
    pub rules: Option<Vec<String>>,
    /// The line that it applies to, counted from 0: its own, or the next one with code on it.
    pub line: usize,
}

pub(super) fn find(file: &SourceFile) -> Vec<Comment> {
    find_within(file, 0..file.text.len())
}

/// The comments that apply to one line. They are on it, or in the lines of comments just above it.
pub(super) fn for_line(file: &SourceFile, line: usize) -> impl Iterator<Item = Comment> {
    let first = (0..line).rev().take_while(|above| is_comment_line(file, *above)).last().unwrap_or(line);
    let nearby = find_within(file, file.line_range(first).start..file.line_range(line).end);
    nearby.into_iter().filter(move |comment| comment.line == line)
}

fn find_within(file: &SourceFile, range: Range<usize>) -> Vec<Comment> {
    let text = &file.text[range.clone()];
    // Asking whether is several times quicker than asking where.
    if !text.contains(MARK) {
        return Vec::new();
    }
    let comment = |at: usize| {
        let index = file.line_index(at);
        let Range { start, end } = file.line_range(index);
        let before = file.text[start..at].trim_end();
        let code = before.strip_suffix('#').or_else(|| before.strip_suffix("//"))?;
        let words = file.text[at + MARK.len()..end].trim_start().strip_prefix("ignore")?;
        let rules = words.trim_start().strip_prefix('[').and_then(|rest| rest.split_once(']'));
        let rules = rules.map(|(names, _)| {
            names.split(',').map(|name| name.trim().to_owned()).filter(|name| !name.is_empty()).collect()
        });
        let line = if code.trim().is_empty() { next_line_of_code(file, index) } else { index };
        Some(Comment {
            span: file.span(start + code.len()..end),
            rules: rules.filter(|names: &Vec<String>| !names.is_empty()),
            line,
        })
    };
    text.match_indices(MARK).filter_map(|(at, _)| comment(range.start + at)).collect()
}

fn next_line_of_code(file: &SourceFile, comment: usize) -> usize {
    (comment + 1..).find(|index| !is_comment_line(file, *index)).unwrap_or(comment + 1)
}

fn is_comment_line(file: &SourceFile, index: usize) -> bool {
    ["#", "//"].iter().any(|start| file.text[file.line_range(index)].trim_start().starts_with(start))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_speaks_for_its_own_line_or_the_next() {
        let text = "a: 1 # bricklint: ignore[x, y] why\n  // bricklint: ignore[z]\n  # more\nb: 2\n# bricklint: ignore\nc: bricklint: ignore[x]";
        let found: Vec<_> =
            find(&SourceFile::of("a", text)).into_iter().map(|comment| (comment.line, comment.rules)).collect();
        assert_eq!(
            found,
            [(0, Some(vec!["x".to_owned(), "y".to_owned()])), (3, Some(vec!["z".to_owned()])), (5, None)]
        );
    }
}
