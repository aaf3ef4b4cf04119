//! Findings drawn on the user's own lines.

use std::ops::Range;

use clap::builder::styling::Style;
use codespan_reporting::diagnostic::{self, Diagnostic, Label};
use codespan_reporting::files::{self, Files};
use codespan_reporting::term::{self, Styles, StylesWriter, termcolor};
use rayon::prelude::*;

use super::excerpt::Excerpts;
use super::merge::{self, Merged};
use crate::model::{Finding, Severity};
use crate::source::{Location, Sources, Span};
use crate::text::printable;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();

/// Related places drawn for one finding. A value used by a hundred jobs needs no hundred excerpts.
const MOST_RELATED: usize = 4;

/// Draws findings in colour, once for each cause.
pub fn findings(sources: &Sources, findings: &[Finding]) -> String {
    merged(sources, &Vec::from_iter(&merge::by_cause(findings)))
}

pub(super) fn merged(sources: &Sources, findings: &[&Merged<'_>]) -> String {
    const AT_A_TIME: usize = 64;
    findings.par_chunks(AT_A_TIME).map(|some| draw(sources, some)).collect()
}

fn draw(sources: &Sources, findings: &[&Merged<'_>]) -> String {
    let excerpts = Excerpts::new(sources);
    let styles = Styles::default();
    let mut drawn = Vec::new();
    let mut writer = StylesWriter::new(termcolor::Ansi::new(&mut drawn), &styles);
    let config = term::Config { before_label_lines: 0, after_label_lines: 0, ..term::Config::default() };
    for merged in findings {
        let (diagnostic, lines) = diagnostic(sources, &excerpts, merged);
        // Drawing to memory cannot fail, and every range lies within its line.
        let _ = term::emit_to_write_style(&mut writer, &config, &lines, &diagnostic);
    }
    String::from_utf8_lossy(&drawn).into_owned()
}

fn diagnostic(sources: &Sources, excerpts: &Excerpts<'_>, merged: &Merged<'_>) -> (Diagnostic<usize>, Lines) {
    let finding = merged.first;
    let mut lines = Lines::default();
    let mut place = |span: Span| {
        let file = sources.file(span.file);
        let excerpt = excerpts.of(&file, span, finding.hides_value.then_some(finding.span));
        let at = file.locate(span);
        let same = |line: &Line| line.at.file == at.file && line.at.line == at.line && line.text == excerpt.text;
        let id = lines.0.iter().position(same).unwrap_or_else(|| {
            lines.0.push(Line { at, text: excerpt.text });
            lines.0.len() - 1
        });
        (id, excerpt.highlight)
    };
    let (id, range) = place(finding.span);
    let mut labels = vec![Label::primary(id, range).with_message(printable(&merged.label()))];
    for related in finding.related.iter().take(MOST_RELATED) {
        let (id, range) = place(related.span);
        labels.push(Label::secondary(id, range).with_message(printable(&related.message)));
    }
    let help = finding.help.iter().map(|help| format!("help: {help}"));
    let notes = merged.notes().into_iter().chain(help).map(|note| printable(&note).into_owned()).collect();
    let severity = match finding.severity {
        Severity::Error => diagnostic::Severity::Error,
        Severity::Warning => diagnostic::Severity::Warning,
        Severity::Note => diagnostic::Severity::Note,
    };
    let diagnostic = Diagnostic::new(severity).with_code(finding.rule.0).with_message(printable(&merged.message()));
    (diagnostic.with_labels(labels).with_notes(notes), lines)
}

/// The lines of one finding. Each is its own "file", so that they are drawn in the finding's order and not the file's.
#[derive(Default)]
struct Lines(Vec<Line>);

struct Line {
    at: Location,
    text: String,
}

impl Lines {
    fn get(&self, id: usize) -> Result<&Line, files::Error> {
        self.0.get(id).ok_or(files::Error::FileMissing)
    }
}

impl<'a> Files<'a> for Lines {
    type FileId = usize;
    type Name = std::borrow::Cow<'a, str>;
    type Source = &'a str;

    fn name(&'a self, id: usize) -> Result<Self::Name, files::Error> {
        Ok(printable(&self.get(id)?.at.file))
    }

    fn source(&'a self, id: usize) -> Result<&'a str, files::Error> {
        Ok(&self.get(id)?.text)
    }

    fn line_index(&'a self, _: usize, _: usize) -> Result<usize, files::Error> {
        Ok(0)
    }

    fn line_number(&'a self, id: usize, _: usize) -> Result<usize, files::Error> {
        Ok(self.get(id)?.at.line)
    }

    fn column_number(&'a self, id: usize, _: usize, _: usize) -> Result<usize, files::Error> {
        Ok(self.get(id)?.at.column)
    }

    fn line_range(&'a self, id: usize, _: usize) -> Result<Range<usize>, files::Error> {
        Ok(0..self.get(id)?.text.len())
    }
}
