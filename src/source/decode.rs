//! Text as editors and shells save it, and back again.

/// How a file was saved, so that an edit can be saved the same way.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf8WithMark,
    Utf16 {
        big_endian: bool,
        mark: bool,
    },
    /// Not valid UTF-8, so read a byte to a character: every byte survives an edit.
    Latin1,
}

pub(super) fn decode(bytes: Vec<u8>) -> (String, Encoding) {
    let utf16 = |body: &[u8], big_endian: bool, mark: bool| {
        let unit = if big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
        let units: Vec<u16> = body.as_chunks::<2>().0.iter().copied().map(unit).collect();
        (String::from_utf16_lossy(&units), Encoding::Utf16 { big_endian, mark })
    };
    match bytes.as_slice() {
        [0xff, 0xfe, body @ ..] => return utf16(body, false, true),
        [0xfe, 0xff, body @ ..] => return utf16(body, true, true),
        [1..=0x7f, 0, 1..=0x7f, 0, ..] => return utf16(&bytes, false, false),
        [0, 1..=0x7f, 0, 1..=0x7f, ..] => return utf16(&bytes, true, false),
        _ => {}
    }
    match String::from_utf8(bytes) {
        Ok(text) => match text.strip_prefix('\u{feff}') {
            Some(body) => (body.to_owned(), Encoding::Utf8WithMark),
            None => (text, Encoding::Utf8),
        },
        Err(error) => (error.as_bytes().iter().copied().map(char::from).collect(), Encoding::Latin1),
    }
}

impl Encoding {
    /// The bytes of `text`, or `None` where this encoding lacks one of its characters.
    pub fn encode(self, text: &str) -> Option<Vec<u8>> {
        match self {
            Self::Utf8 => Some(text.into()),
            Self::Utf8WithMark => Some(format!("\u{feff}{text}").into()),
            Self::Latin1 => text.chars().map(|c| u8::try_from(c).ok()).collect(),
            Self::Utf16 { big_endian, mark } => {
                let bytes = if big_endian { u16::to_be_bytes } else { u16::to_le_bytes };
                Some(mark.then_some(0xfeff).into_iter().chain(text.encode_utf16()).flat_map(bytes).collect())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_is_recognised_and_round_trips() {
        let utf16 = [(false, false), (false, true), (true, false), (true, true)]
            .map(|(big_endian, mark)| Encoding::Utf16 { big_endian, mark });
        for encoding in [Encoding::Utf8, Encoding::Utf8WithMark, Encoding::Latin1].into_iter().chain(utf16) {
            let text = "{\"name\": \"café\"}\r\n";
            assert_eq!(decode(encoding.encode(text).unwrap()), (text.to_owned(), encoding));
        }
    }
}
