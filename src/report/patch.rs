//! Edits as a unified diff, without the secrets that stand near them.

use std::fmt::Write;
use std::ops::Range;

use clap::builder::styling::{AnsiColor, Style};
use similar::udiff::UnifiedHunkHeader;
use similar::{DiffTag, group_diff_ops};

use super::excerpt::drawn;
use super::terminal::BOLD;
use crate::fix::Rewritten;
use crate::model::secret;
use crate::source::{SourceFile, Sources};
use crate::{syntax, text};

const CONTEXT_LINES: usize = 3;

/// `before` and `after` are the readings of the old and the new files, which know their secrets.
pub fn patch(files: &[Rewritten], before: &Sources, after: &Sources) -> String {
    files.iter().map(|file| of_file(file, before, after)).collect()
}

fn of_file(file: &Rewritten, before: &Sources, after: &Sources) -> String {
    let name = text::printable(&file.old.name);
    let old_name = if before.is_file(&file.old.path) { format!("a/{name}") } else { "/dev/null".to_owned() };
    let mut patch = format!("{BOLD}--- {old_name}{BOLD:#}\n{BOLD}+++ b/{name}{BOLD:#}\n");
    let (old, new) = (Side::new(&file.old, before), Side::new(&file.new, after));
    let [cyan, red, green] = [AnsiColor::Cyan, AnsiColor::Red, AnsiColor::Green].map(AnsiColor::on_default);
    // Writing to a string cannot fail.
    for hunk in group_diff_ops(file.line_diff(), CONTEXT_LINES) {
        let _ = writeln!(patch, "{cyan}{}{cyan:#}", UnifiedHunkHeader::new(&hunk));
        for run in hunk {
            if run.tag() == DiffTag::Equal {
                old.write(&mut patch, run.old_range(), ' ', Style::new());
            } else {
                old.write(&mut patch, run.old_range(), '-', red);
                new.write(&mut patch, run.new_range(), '+', green);
            }
        }
    }
    patch
}

/// The old or the new version of a file.
struct Side<'a> {
    file: &'a SourceFile,
    /// For each byte, whether it is part of a value that is known to be secret.
    is_secret: Vec<bool>,
}

impl<'a> Side<'a> {
    /// Finds the secrets of every resource, and those in the rest of the file, such as a variable that no job uses.
    fn new(file: &'a SourceFile, sources: &Sources) -> Self {
        let mut secrets = sources.secrets_in(file.id);
        let documents = if syntax::is_json(file) {
            syntax::parse_json(file).map(|document| vec![document])
        } else {
            syntax::parse_yaml_documents(file)
        };
        for document in documents.into_iter().flatten() {
            secret::each_secret("", &document.root, &mut |_, node| secrets.push(node.span()));
        }
        let mut is_secret = vec![false; file.text.len()];
        for span in secrets {
            is_secret[file.span(span.range()).range()].fill(true);
        }
        Self { file, is_secret }
    }

    fn write(&self, patch: &mut String, lines: Range<usize>, sign: char, style: Style) {
        for index in lines {
            let line = self.file.line_range(index);
            let end = match &self.file.text[line.end..] {
                "" => "\n\\ No newline at end of file\n",
                rest if rest.starts_with("\r\n") => "\r\n",
                _ => "\n",
            };
            let _ = write!(patch, "{style}{sign}{}{style:#}{end}", self.masked(line));
        }
    }

    fn masked(&self, line: Range<usize>) -> String {
        let (text, mut is_secret) = (&self.file.text[line.clone()], self.is_secret[line].to_vec());
        for range in secret::secrets_in_source(text) {
            is_secret[range].fill(true);
        }
        // A tab may be indentation, which a patch must keep.
        text.char_indices().map(|(at, c)| if c == '\t' { c } else { drawn(c, is_secret[at]) }).collect()
    }
}
