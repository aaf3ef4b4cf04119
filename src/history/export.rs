//! An exported file, opened and decoded.

use std::io::{BufRead, Cursor, Read};
use std::path::Path;

use crate::error::Fatal;
use crate::source::invalid_bytes_warning;
use crate::source::stream::{self, InvalidLine};

/// How much of a file is looked at to tell what it is.
const HEAD: u64 = 256 << 10;

pub struct Export {
    pub(super) name: String,
    pub(super) head: Vec<u8>,
    rest: Box<dyn Read>,
    invalid: InvalidLine,
}

impl Export {
    pub(super) fn open(path: &Path) -> Result<Self, Fatal> {
        let name = path.display().to_string();
        let bytes = stream::open(path).map_err(|error| Fatal(format!("cannot read {name}: {error}")))?;
        Self::new(name, bytes)
    }

    /// Starts to read an export, which error messages call `name`.
    pub fn new(name: String, mut bytes: impl BufRead + 'static) -> Result<Self, Fatal> {
        let unreadable = |error| Fatal(format!("cannot read {name}: {error}"));
        match bytes.fill_buf().map_err(unreadable)? {
            [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, ..] => {
                return Err(Fatal(format!("{name} is a workbook or an archive; save it as CSV")));
            }
            [0x1f, 0x8b, ..] => return Err(Fatal(format!("{name} is compressed; unpack it first"))),
            _ => {}
        }
        let invalid = InvalidLine::default();
        let (mut head, mut rest) = (Vec::new(), Box::new(stream::decode(bytes, invalid.clone())));
        rest.by_ref().take(HEAD).read_to_end(&mut head).map_err(unreadable)?;
        if head.trim_ascii().is_empty() {
            return Err(Fatal(format!("{name} is empty")));
        } else if head.contains(&0) {
            return Err(Fatal(format!("{name} holds NUL characters; save it as UTF-8")));
        }
        Ok(Self { name, head, rest, invalid })
    }

    /// Runs `read` on the exports, and gives a warning for each in which it met bytes that are not valid text.
    pub(super) fn read_all<T, Exports: AsRef<[Self]>>(
        exports: Exports,
        read: impl FnOnce(Exports) -> Result<T, Fatal>,
    ) -> Result<(T, Vec<String>), Fatal> {
        let watched: Vec<_> = exports.as_ref().iter().map(|one| (one.name.clone(), one.invalid.clone())).collect();
        let content = read(exports);
        let warnings = watched.iter().filter_map(|(name, line)| Some(invalid_bytes_warning(name, *line.get()?)));
        match content {
            Ok(content) => Ok((content, warnings.collect())),
            Err(Fatal(cause)) => Err(Fatal([cause].into_iter().chain(warnings).collect::<Vec<_>>().join("\n"))),
        }
    }

    pub(super) fn is_json(&self) -> bool {
        matches!(self.head.trim_ascii_start().first(), Some(b'[' | b'{'))
    }

    pub(super) fn into_reader(self) -> impl Read {
        Cursor::new(self.head).chain(self.rest)
    }
}
