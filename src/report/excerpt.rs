//! Source lines made fit to show: no secrets, no control characters, and no line a megabyte long.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::model::{free_form, secret};
use crate::source::{FileId, SourceFile, Sources, Span};
use crate::text;

/// Longer lines are cut down to what surrounds the span.
const LONGEST_LINE: usize = 160;
const CONTEXT: usize = 50;

/// One line of a file, with a span's place in what is left of it.
#[derive(PartialEq)]
pub struct Excerpt {
    pub text: String,
    pub highlight: Range<usize>,
}

pub struct Excerpts<'a> {
    sources: &'a Sources,
    secrets: RefCell<FxHashMap<FileId, Arc<[Span]>>>,
}

impl<'a> Excerpts<'a> {
    pub fn new(sources: &'a Sources) -> Self {
        Self { sources, secrets: RefCell::default() }
    }

    /// The line on which a span starts, with the text under `hidden` masked as a secret is.
    pub fn of(&self, file: &SourceFile, span: Span, hidden: Option<Span>) -> Excerpt {
        let line = file.line_range(file.line_index(span.start as usize));
        let highlight = (span.start as usize).min(line.end)..(span.end as usize).min(line.end);
        let shown = if line.len() <= LONGEST_LINE {
            line.clone()
        } else {
            let end = (highlight.end + CONTEXT).min(highlight.start + LONGEST_LINE - CONTEXT).min(line.end);
            file.span(highlight.start.saturating_sub(CONTEXT).max(line.start)..end).range()
        };
        let asked = hidden.filter(|hidden| hidden.file == file.id).map(Span::range);
        let hidden: Vec<Range<usize>> = self.secrets(file, &line, &shown, span).into_iter().chain(asked).collect();

        let mut text = String::from(if shown.start > line.start { "…" } else { "" });
        let mut marks = text.len()..text.len();
        for (offset, c) in file.text[shown.clone()].char_indices() {
            let at = shown.start + offset;
            text.push(drawn(c, hidden.iter().any(|range| range.contains(&at))));
            if at < highlight.start {
                marks.start = text.len();
            }
            if at < highlight.end {
                marks.end = text.len();
            }
        }
        text.push_str(if shown.end < line.end { "…" } else { "" });
        Excerpt { text, highlight: marks }
    }

    fn secrets(&self, file: &SourceFile, line: &Range<usize>, shown: &Range<usize>, span: Span) -> Vec<Range<usize>> {
        // A secret's name may lie before the part that is shown.
        const LOOK_AROUND: usize = 4096;
        let around =
            file.span(shown.start.saturating_sub(LOOK_AROUND).max(line.start)..(shown.end + LOOK_AROUND).min(line.end));
        let start = around.start as usize;
        let in_file = |range: Range<usize>| start + range.start..start + range.end;
        let settings = free_form::values_on_line(file.slice(around)).into_iter().map(in_file);
        let neighbours = settings.filter(|value| !value.contains(&(span.start as usize)));
        let by_look = secret::secrets_in_source(file.slice(around)).into_iter().map(in_file).chain(neighbours);
        let marked =
            self.secrets.borrow_mut().entry(file.id).or_insert_with(|| self.sources.secrets_in(file.id).into()).clone();
        by_look
            .chain(marked.iter().map(|span| span.range()))
            .filter(|range| range.start < shown.end && shown.start < range.end)
            .collect()
    }
}

/// What is shown for a character. A secret keeps its quotes.
pub(super) fn drawn(c: char, is_secret: bool) -> char {
    match c {
        '"' | '\'' => c,
        _ if is_secret => '*',
        _ if text::is_unprintable(c) && c != '\t' => '\u{fffd}',
        _ => c,
    }
}
