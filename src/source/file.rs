//! A decoded file, and places in it.

use std::any::Any;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::Encoding;

/// Ids are handed out as threads read files, so they have no meaningful order: sort by [`SourceFile::name`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct FileId(pub(super) u32);

/// A range of bytes in a file's decoded text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// For values that are made up, and never reported.
    #[cfg(any(test, fuzzing))]
    pub const NOWHERE: Self = Self { file: FileId(0), start: 0, end: 0 };

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn contains(self, other: Span) -> bool {
        self.file == other.file && self.start <= other.start && other.end <= self.end
    }
}

/// A span in lines and characters, counted from 1.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
pub struct Location {
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub end_line: usize,
    pub end_column: usize,
}

#[derive(Debug)]
pub struct SourceFile {
    pub id: FileId,
    pub path: Arc<Path>,
    /// The path as reports show it.
    pub name: String,
    /// Without its byte order mark; line ends are as saved.
    pub text: String,
    pub encoding: Encoding,
    /// Boxed, since most files of a large run never need it.
    cache: OnceLock<Box<Cache>>,
}

/// What is worked out from a file's text when it is first needed.
#[derive(Debug, Default)]
struct Cache {
    line_starts: OnceLock<Vec<usize>>,
    derived: OnceLock<Box<dyn Any + Send + Sync>>,
    /// How many characters come before each block of bytes.
    block_starts: OnceLock<Vec<usize>>,
}

impl SourceFile {
    pub(super) fn new(id: FileId, path: Arc<Path>, name: String, text: String, encoding: Encoding) -> Self {
        Self { id, path, name, text, encoding, cache: OnceLock::new() }
    }

    /// Other text under this file's name, for a parser. Spans into it mean nothing in the file itself.
    pub fn with_text(&self, text: &str) -> Self {
        Self::new(self.id, self.path.clone(), self.name.clone(), text.to_owned(), self.encoding)
    }

    /// What `derive` makes of this file alone. It is kept, so that trying an edit does not parse all the others again.
    pub fn derived<T: Any + Clone + Send + Sync>(&self, derive: impl Fn(&Self) -> T) -> T {
        let kept = self.cache().derived.get_or_init(|| Box::new(derive(self)));
        kept.downcast_ref().cloned().unwrap_or_else(|| derive(self))
    }

    /// The span of a byte range, kept inside the text and on character boundaries.
    pub fn span(&self, range: Range<usize>) -> Span {
        let start = self.text.floor_char_boundary(range.start);
        let end = self.text.ceil_char_boundary(range.end).max(start);
        Span { file: self.id, start: start as u32, end: end as u32 }
    }

    /// The very start of the file, for findings about all of it.
    pub fn start(&self) -> Span {
        self.span(0..0)
    }

    pub fn slice(&self, span: Span) -> &str {
        self.text.get(span.range()).unwrap_or_default()
    }

    /// What to tell the user if bytes were replaced when the file was decoded.
    pub fn encoding_warning(&self) -> Option<String> {
        let first = if self.encoding.is_lossy { self.text.find(char::REPLACEMENT_CHARACTER) } else { None };
        Some(super::invalid_bytes_warning(&self.name, self.line_index(first?) + 1))
    }

    pub fn stem(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// The line that holds a byte offset, counted from 0.
    pub fn line_index(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|start| *start <= offset) - 1
    }

    /// The bytes of a line counted from 0, without its line end.
    pub fn line_range(&self, index: usize) -> Range<usize> {
        let starts = self.line_starts();
        let start = starts.get(index).copied().unwrap_or(self.text.len());
        let end = starts.get(index + 1).copied().unwrap_or(self.text.len());
        start..start + self.text[start..end].trim_end_matches(['\r', '\n']).len()
    }

    /// The part of a span that lies on its first line. A whole object is pointed at by its opening.
    pub fn first_line(&self, span: Span) -> Span {
        let line = self.line_range(self.line_index(span.start as usize));
        self.span(span.start as usize..line.end.min(span.end as usize))
    }

    pub fn locate(&self, span: Span) -> Location {
        let (line, column) = self.position(span.start as usize);
        let (end_line, end_column) = self.position(span.end as usize);
        Location { file: self.name.clone(), line, column, end_line, end_column }
    }

    fn position(&self, offset: usize) -> (usize, usize) {
        let index = self.line_index(offset);
        (index + 1, self.characters(self.line_starts()[index]..offset.min(self.text.len())) + 1)
    }

    /// A minified file is one line, which must not be counted through again for each finding in it.
    fn characters(&self, range: Range<usize>) -> usize {
        const BLOCK: usize = 1024;
        let bytes = self.text.as_bytes();
        let count = |bytes: &[u8]| bytes.iter().filter(|byte| **byte & 0xc0 != 0x80).count();
        if range.len() <= BLOCK {
            return count(&bytes[range]);
        }
        let starts = self.cache().block_starts.get_or_init(|| {
            let ends = bytes.chunks(BLOCK).scan(0, |sum, block| {
                *sum += count(block);
                Some(*sum)
            });
            std::iter::once(0).chain(ends).collect()
        });
        let before = |at: usize| starts[at / BLOCK] + count(&bytes[at - at % BLOCK..at]);
        before(range.end) - before(range.start)
    }

    fn cache(&self) -> &Cache {
        self.cache.get_or_init(Box::default)
    }

    fn line_starts(&self) -> &[usize] {
        self.cache().line_starts.get_or_init(|| {
            let bytes = self.text.as_bytes();
            let ends_line = |at: usize| bytes[at] == b'\n' || (bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n'));
            std::iter::once(0).chain((0..bytes.len()).filter(|at| ends_line(*at)).map(|at| at + 1)).collect()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_characters_under_any_line_end() {
        for end in ["\n", "\r\n", "\r"] {
            let file = SourceFile::of("a", &format!("x{end}é: v{end}"));
            let at = file.text.find('v').unwrap();
            let location = file.locate(file.span(at..at + 1));
            assert_eq!((location.line, location.column, location.end_column), (2, 4, 5));
        }
    }

    #[test]
    fn columns_are_right_far_along_a_line() {
        let file = SourceFile::of("a", &format!("é\n{}v", "é🧱a".repeat(1000)));
        let location = file.locate(file.span(file.text.len() - 1..file.text.len()));
        assert_eq!((location.line, location.column, location.end_column), (2, 3001, 3002));
    }
}
