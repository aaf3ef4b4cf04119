//! GitHub Actions workflow commands, which the runner turns into annotations.

use super::annotation::Annotation;
use crate::model::Severity;
use crate::text::printable;

pub fn check(annotations: &[Annotation<'_>], summary: &str) -> String {
    annotations.iter().map(command).chain([format!("{summary}\n")]).collect()
}

fn command(annotation: &Annotation<'_>) -> String {
    let Annotation { finding, at, .. } = annotation;
    let level = match finding.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "notice",
    };
    // The log shows the message alone, so the place is in that too.
    format!(
        "::{level} file={},line={},endLine={},col={},endColumn={},title=bricklint ({})::{}\n",
        property(&printable(&at.file)),
        at.line,
        at.end_line,
        at.column,
        at.end_column,
        finding.rule,
        data(&annotation.full_text())
    )
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
