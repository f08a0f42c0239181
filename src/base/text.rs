//! Bytes as people save them go in, and clean text comes out: UTF-8, no byte-order mark, lines ending in `\n`.
//!
//! Every reader of text starts here, so none of them needs to know about encodings or line endings.

use std::borrow::Cow;

use crate::base::diagnostic::{Diagnostic, Source, Span};

/// A [`Span`] cannot point further into a text than this.
const MAX_TEXT_BYTES: usize = u32::MAX as usize;
/// How much of a file is enough to tell its encoding.
const SAMPLE_BYTES: usize = 4096;
/// The start of a `.npy` file, whose numbers may look like UTF-16.
pub const NUMPY_MARK: &[u8] = b"\x93NUMPY";

/// The order of the two bytes in a unit of UTF-16.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByteOrder {
    Little,
    Big,
}

impl ByteOrder {
    /// The byte order of a file that begins with `start`, if it is UTF-16.
    pub fn of_utf16(start: &[u8]) -> Option<Self> {
        let sample = &start[..start.len().min(SAMPLE_BYTES)];
        match sample {
            [0xff, 0xfe, ..] => Some(Self::Little),
            [0xfe, 0xff, ..] => Some(Self::Big),
            _ if !sample.contains(&0) || sample.starts_with(NUMPY_MARK) => None,
            _ => [Self::Little, Self::Big].into_iter().find(|order| order.reads_as_text(sample)),
        }
    }

    /// Without a mark, the sign of UTF-16 is a line break or mostly ASCII, and no other control character.
    fn reads_as_text(self, sample: &[u8]) -> bool {
        let is_break = |unit: u16| matches!(unit, 0x0a | 0x0d);
        let is_control = |unit: u16| unit < 0x20 && unit != 0x09 && !is_break(unit);
        let ascii = self.units(sample).filter(|&unit| unit < 0x80).count();
        !self.units(sample).any(is_control) && (self.units(sample).any(is_break) || 4 * ascii > sample.len())
    }

    pub fn units(self, bytes: &[u8]) -> impl Iterator<Item = u16> {
        bytes.as_chunks().0.iter().map(move |&pair| match self {
            Self::Little => u16::from_le_bytes(pair),
            Self::Big => u16::from_be_bytes(pair),
        })
    }
}

/// Reads UTF-8 or UTF-16, with or without a byte-order mark.
pub fn decode(bytes: &[u8], name: &str) -> Result<Source, Diagnostic> {
    let (text, is_whole) = match ByteOrder::of_utf16(bytes) {
        Some(order) => utf16_prefix(bytes, order),
        None => utf8_prefix(bytes),
    };
    if text.len() > MAX_TEXT_BYTES {
        let message = format!("{name} has {} bytes of text, and the maximum is {MAX_TEXT_BYTES}", text.len());
        return Err(Diagnostic::error(message));
    }
    let source = Source::of(name, &text);
    if is_whole && !contains(&source.text, 0) { Ok(source) } else { Err(not_text(source, bytes)) }
}

/// Drops a byte-order mark, and ends every line in `\n`.
pub fn normalise(text: &str) -> Cow<'_, str> {
    let mut rest = text.trim_start_matches('\u{feff}');
    if !contains(rest, b'\r') {
        return Cow::Borrowed(rest);
    }
    let mut clean = String::with_capacity(rest.len());
    while let Some(end) = rest.find('\r') {
        clean.push_str(&rest[..end]);
        let after = rest[end..].trim_start_matches('\r');
        // A file that was converted to CRLF twice ends its lines in `\r\r\n`.
        if !after.starts_with('\n') {
            clean.extend(std::iter::repeat_n('\n', rest.len() - end - after.len()));
        }
        rest = after;
    }
    clean.push_str(rest);
    Cow::Owned(clean)
}

/// With no early exit, this search is vectorised.
fn contains(text: &str, wanted: u8) -> bool {
    text.bytes().fold(false, |found, byte| found | (byte == wanted))
}

/// The text before the first invalid byte, and whether that is all of it.
fn utf8_prefix(bytes: &[u8]) -> (Cow<'_, str>, bool) {
    match std::str::from_utf8(bytes) {
        Ok(text) => (Cow::Borrowed(text), true),
        Err(error) => (String::from_utf8_lossy(&bytes[..error.valid_up_to()]), false),
    }
}

fn utf16_prefix(bytes: &[u8], order: ByteOrder) -> (Cow<'_, str>, bool) {
    let text: String = char::decode_utf16(order.units(bytes)).map_while(Result::ok).collect();
    let is_whole = 2 * text.encode_utf16().count() == bytes.len();
    (Cow::Owned(text), is_whole)
}

/// The error for a file whose valid text is `source`.
fn not_text(mut source: Source, bytes: &[u8]) -> Diagnostic {
    source.text.truncate(source.text.find('\0').unwrap_or(source.text.len()));
    let place = Span::new(source.text.len()..source.text.len() + 1);
    source.text.push(char::REPLACEMENT_CHARACTER);
    let name = &source.name;
    let (message, hint) = match binary_kind(bytes) {
        Some(kind) => (format!("{name} is {kind}, not text"), "give a plain text file"),
        None => (format!("{name} is not valid UTF-8 or UTF-16"), "save the file as UTF-8"),
    };
    Diagnostic::error(message).at(&source, place, "this is not a character").with_hint(hint)
}

fn binary_kind(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x1f, 0x8b, ..] => Some("a gzip archive"),
        [b'P', b'K', 3, 4, ..] => Some("a zip archive or an office document"),
        [b'%', b'P', b'D', b'F', ..] => Some("a PDF document"),
        [0x89, b'P', b'N', b'G', ..] | [b'G', b'I', b'F', b'8', ..] | [0xff, 0xd8, 0xff, ..] => {
            Some("an image")
        }
        _ if bytes.starts_with(NUMPY_MARK) => Some("a NumPy array"),
        _ if ByteOrder::of_utf16(bytes).is_none() && bytes.contains(&0) => Some("a binary file"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_and_line_ending_gives_the_same_text() {
        for clean in ["#.\n\n.#\n", "──█\n█─🦀", "#"] {
            for ending in ["\n", "\r\n", "\r", "\r\r\n"] {
                for mark in ["", "\u{feff}"] {
                    let text = format!("{mark}{}", clean.replace('\n', ending));
                    let little = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
                    let big = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
                    for bytes in [little, big, text.clone().into_bytes()] {
                        assert_eq!(decode(&bytes, "a").unwrap().text, clean, "{bytes:?}");
                    }
                }
            }
        }
    }

    #[test]
    fn bytes_that_are_not_text_are_named_with_their_place() {
        let cases: [(&[u8], &str, (usize, usize)); 4] = [
            (b"..\r\n.\xe9.", "a is not valid UTF-8 or UTF-16", (2, 2)),
            (b"\xff\xfe.\0.", "a is not valid UTF-8 or UTF-16", (1, 2)),
            (b"\x7fELF\x02\x01\0\0", "a is a binary file, not text", (1, 7)),
            (b"\x89PNG\r\n", "a is an image, not text", (1, 1)),
        ];
        for (bytes, message, place) in cases {
            let error = decode(bytes, "a").unwrap_err();
            assert_eq!((&*error.message, (error.places[0].line, error.places[0].column)), (message, place));
        }
    }
}
