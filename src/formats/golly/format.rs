//! Tells a pattern's format from the start of its text, or failing that from its name.
//!
//! Text with neither a mark nor an extension is not a pattern, so that a mistaken file gets an error and does
//! not run as a picture.

use crate::formats::stream::Stream;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Rle,
    Plaintext,
    /// Life 1.05 and 1.06.
    Life,
    Macrocell,
    MCell,
}

impl Format {
    /// The kind of pattern that a stream is, if its marks or its name say that it is one.
    pub fn of_stream(stream: &Stream) -> Option<Self> {
        let named = Self::of_extension(&stream.name).or(stream.is_gzip.then_some(Self::Rle));
        Self::of(named, stream.head(), stream.rest.is_none() && stream.head.len() == stream.head().len())
    }

    /// The format of a file that begins with `head`, and whose name suggests `named`. `is_whole` says that
    /// nothing follows.
    pub fn of(named: Option<Self>, head: &[u8], is_whole: bool) -> Option<Self> {
        let mut head = head.to_vec();
        blank_odd_spaces(&mut head);
        let lines = head.split(|byte| b"\r\n".contains(byte)).map(<[u8]>::trim_ascii);
        let lines = lines.filter(|line| !line.is_empty());
        Self::of_mark(lines.clone(), is_whole).or_else(|| {
            let named = named?;
            let is_picture = lines.flatten().all(|byte| b".O*".contains(byte));
            Some(if is_picture { Self::Plaintext } else { named })
        })
    }

    /// The format that a name ends in, before any `.gz`.
    pub fn of_extension(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        match name.strip_suffix(".gz").unwrap_or(&name).rsplit_once('.')?.1 {
            "rle" => Some(Self::Rle),
            "cells" => Some(Self::Plaintext),
            "lif" | "life" => Some(Self::Life),
            "mc" => Some(Self::Macrocell),
            "mcl" => Some(Self::MCell),
            _ => None,
        }
    }

    fn of_mark<'a>(lines: impl Iterator<Item = &'a [u8]> + Clone, is_whole: bool) -> Option<Self> {
        let first = lines.clone().next()?;
        let mut body = lines.filter(|line| !line.starts_with(b"#")).peekable();
        let only_comments = body.peek().is_none();
        match first {
            _ if first.starts_with(b"[M2]") => Some(Self::Macrocell),
            _ if first.starts_with(b"#MCell") => Some(Self::MCell),
            _ if body.clone().find(|line| !line.starts_with(b"!")).is_some_and(is_rle_header) => {
                Some(Self::Rle)
            }
            _ if is_life_mark(first) => Some(Self::Life),
            [b'!', ..] => Some(Self::Plaintext),
            [b'#', b'C' | b'N' | b'O', b' ', ..] if only_comments && !is_whole => Some(Self::Rle),
            _ if first.starts_with(b"#CXRLE") || is_rle_body(body, is_whole) => Some(Self::Rle),
            _ => None,
        }
    }
}

/// `#Life` and a version if any, or a first block with no header.
fn is_life_mark(line: &[u8]) -> bool {
    let version = line.split_at_checked(5).filter(|(mark, _)| mark.eq_ignore_ascii_case(b"#Life"));
    line.starts_with(b"#P ")
        || version.is_some_and(|(_, rest)| matches!(rest.trim_ascii(), [] | [b'1', b'.', ..]))
}

/// Turns into plain spaces the other kinds, which come with text that is copied from a web page, and DOS's end of file.
pub fn blank_odd_spaces(text: &mut [u8]) {
    if text.is_ascii() && memchr::memchr(0x1a, text).is_none() {
        return;
    }
    let mut at = 0;
    while at < text.len() {
        let length = match text[at..] {
            [0xe2, 0x80, 0x80..=0x8b | 0xaf, ..] | [0xe3, 0x80, 0x80, ..] => 3,
            [0xc2, 0xa0, ..] => 2,
            [0x1a, ..] => 1,
            // In Latin-1, unless it continues a character of UTF-8.
            [0xa0, ..] => usize::from(at == 0 || text[at - 1].is_ascii()),
            _ => 0,
        };
        text[at..at + length].fill(b' ');
        at += length.max(1);
    }
}

/// A row may also start with `x`, as a state, but no `=` follows that.
pub fn is_rle_header(line: &[u8]) -> bool {
    let Some(equals) = line.iter().position(|&byte| byte == b'=') else { return false };
    [&b"x"[..], b"y", b"rule"].iter().any(|key| line[..equals].trim_ascii().eq_ignore_ascii_case(key))
}

/// Whether the lines hold only RLE's items, up to a closing `!` or, in a long file, past the end of a row.
fn is_rle_body<'a>(lines: impl Iterator<Item = &'a [u8]> + Clone, is_whole: bool) -> bool {
    let mut bytes = lines.flatten();
    let has_rows = || bytes.clone().any(|&byte| byte == b'$');
    let is_item =
        |byte: &u8| matches!(byte, b'0'..=b'9' | b'b' | b'o'..=b'y' | b'A'..=b'X' | b'.' | b'$' | b' ');
    let is_long_body = !is_whole && has_rows();
    bytes.find(|byte| !is_item(byte)).map_or(is_long_body, |&byte| byte == b'!')
}
