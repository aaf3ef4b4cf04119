//! Findings as an editor shows them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use gen_lsp_types::{
    Code, CodeDescription, Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Location, Message, Position,
    Range,
};
use rustc_hash::FxHashMap;

use super::positions::Positions;
use super::uri;
use crate::error::Fatal;
use crate::model::{Finding, Severity};
use crate::report::merge::{self, Merged};
use crate::source::{FileId, Sources, Span};

const SOURCE: &str = "bricklint";

pub type ByFile = BTreeMap<PathBuf, Vec<Diagnostic>>;

/// One diagnostic for each cause, however many targets share it.
pub fn by_file(sources: &Sources, findings: &[Finding]) -> ByFile {
    let (mut converter, mut all) = (Converter::new(sources), ByFile::new());
    for merged in merge::for_people(findings) {
        let path = sources.file(merged.first.span.file).path.to_path_buf();
        all.entry(path).or_default().push(converter.diagnostic(&merged));
    }
    all
}

/// What stops a run, at the line that it names or else at the top of `config`.
pub fn of_fatal(sources: &Sources, fatal: &Fatal, config: PathBuf) -> (PathBuf, Diagnostic) {
    let place = fatal.place().map(|(file, line, cause)| (sources.absolute(file.as_ref()), line, cause));
    let (path, line, cause) = place.filter(|(path, ..)| sources.is_file(path)).unwrap_or((config, 1, &fatal.0));
    let start_of = |line: usize| Position { line: line as u32, character: 0 };
    let diagnostic = Diagnostic {
        range: Range { start: start_of(line.saturating_sub(1)), end: start_of(line) },
        severity: Some(DiagnosticSeverity::Error),
        source: Some(SOURCE.to_owned()),
        message: Message::String(cause.to_owned()),
        ..Diagnostic::default()
    };
    (path, diagnostic)
}

pub struct Converter<'a> {
    sources: &'a Sources,
    files: FxHashMap<FileId, Positions>,
}

impl<'a> Converter<'a> {
    pub fn new(sources: &'a Sources) -> Self {
        Self { sources, files: FxHashMap::default() }
    }

    pub fn diagnostic(&mut self, merged: &Merged<'_>) -> Diagnostic {
        let finding = merged.first;
        let related = finding.related.iter().map(|related| DiagnosticRelatedInformation {
            location: Location {
                uri: uri::of_path(&self.sources.file(related.span.file).path),
                range: self.range(related.span),
            },
            message: related.message.clone(),
        });
        let related: Vec<_> = related.collect();
        Diagnostic {
            range: self.range(finding.span),
            severity: Some(match finding.severity {
                Severity::Error => DiagnosticSeverity::Error,
                Severity::Warning => DiagnosticSeverity::Warning,
                Severity::Note => DiagnosticSeverity::Information,
            }),
            code: Some(Code::String(finding.rule.to_string())),
            code_description: Some(CodeDescription { href: uri::of_rule(finding.rule) }),
            source: Some(SOURCE.to_owned()),
            message: Message::String([vec![merged.headline()], merged.details()].concat().join("\n")),
            related_information: (!related.is_empty()).then_some(related),
            ..Diagnostic::default()
        }
    }

    /// A whole block is marked by its first line.
    fn range(&mut self, span: Span) -> Range {
        let positions = self.files.entry(span.file).or_insert_with(|| Positions::new(self.sources.file(span.file)));
        positions.range(positions.file.first_line(span))
    }
}
