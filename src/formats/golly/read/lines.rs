//! Steps through a stream's lines, and turns any part of the current one into a place, a number or an error.
//!
//! A very long line comes in pieces, so memory does not depend on how a file is wrapped. Lines are bytes, since
//! the comments of old patterns are in all sorts of encodings.

use std::ops::Range;

use super::pen::Overflow;
use crate::base::diagnostic::{Diagnostic, Place};
use crate::base::error::{Error, ErrorKind};
use crate::base::memory::Budget;
use crate::base::wording::quote;
use crate::formats::excerpt::Excerpt;
use crate::formats::golly::format::blank_odd_spaces;
use crate::formats::stream::Stream;
use crate::grid::geometry::MAX_COORDINATE;

const PIECE_BYTES: usize = 64 << 10;
/// The longest line ending. A file that was converted to CRLF twice has it.
const LONGEST_ENDING: &[u8] = b"\r\r\n";

pub struct Lines<'a> {
    stream: Stream<'a>,
    /// The current piece, in the stream's head.
    piece: Range<usize>,
    next: usize,
    number: usize,
    /// How much of the line came in earlier pieces.
    earlier_bytes: usize,
    /// Whether the line goes on in the next piece.
    is_cut: bool,
}

impl<'a> Lines<'a> {
    pub fn new(mut stream: Stream<'a>) -> Self {
        blank_odd_spaces(&mut stream.head);
        Self { stream, piece: 0..0, next: 0, number: 0, earlier_bytes: 0, is_cut: false }
    }

    pub fn budget(&self) -> &Budget {
        &self.stream.budget
    }

    pub fn number(&self) -> usize {
        self.number
    }

    /// Moves to the next piece of this line, if there is one.
    pub fn next_piece(&mut self) -> Result<bool, Error> {
        if !self.is_cut {
            return Ok(false);
        }
        self.earlier_bytes += self.piece.len();
        self.advance()
    }

    /// Moves to the start of the next line, if there is one.
    pub fn next_line(&mut self) -> Result<bool, Error> {
        while self.next_piece()? {}
        let is_line = self.advance()?;
        if is_line {
            (self.number, self.earlier_bytes) = (self.number + 1, 0);
        }
        Ok(is_line)
    }

    /// Moves to the next line that is not blank.
    pub fn next_filled(&mut self) -> Result<bool, Error> {
        while self.next_line()? {
            while self.text().is_empty() && self.next_piece()? {}
            if !self.text().is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn advance(&mut self) -> Result<bool, Error> {
        let wanted = PIECE_BYTES + LONGEST_ENDING.len();
        if self.stream.head.len() - self.next < wanted && self.stream.rest.is_some() {
            self.stream.head.drain(..self.next);
            (self.piece, self.next) = (0..0, 0);
            self.stream.read_more(4 * wanted)?;
            blank_odd_spaces(&mut self.stream.head);
        }
        let rest = &self.stream.head[self.next..];
        if rest.is_empty() {
            self.is_cut = false;
            return Ok(false);
        }
        let most = rest.len().min(PIECE_BYTES);
        let length = memchr::memchr2(b'\n', b'\r', &rest[..most]).unwrap_or(most);
        let ending = match rest[length..] {
            [b'\r', b'\r', b'\n', ..] => 3,
            [b'\r', b'\n', ..] => 2,
            [b'\r' | b'\n', ..] => 1,
            _ => 0,
        };
        self.is_cut = ending == 0 && length < rest.len();
        self.piece = self.next..self.next + length;
        self.next += length + ending;
        Ok(true)
    }

    /// Reads what is left of a gzip, whose checksum is at its end.
    pub fn finish(mut self) -> Result<(), Error> {
        while self.stream.is_gzip && self.stream.rest.is_some() {
            self.stream.head.clear();
            self.stream.read_more(PIECE_BYTES)?;
        }
        Ok(())
    }

    /// The current piece.
    pub fn raw(&self) -> &[u8] {
        &self.stream.head[self.piece.clone()]
    }

    /// The current piece without the blanks at its ends.
    pub fn text(&self) -> &[u8] {
        self.raw().trim_ascii()
    }

    /// As [`Self::text`], for a kind of line that is always short.
    pub fn whole(&self) -> Result<&[u8], Error> {
        if self.is_cut {
            let message = format!("this line is longer than the maximum of {PIECE_BYTES} bytes");
            return Err(self.error(self.text(), message));
        }
        Ok(self.text())
    }

    /// Here and below, `part` is a slice of the current piece.
    pub fn excerpt(&self, part: &[u8]) -> Excerpt {
        let start = part.as_ptr().addr() - self.raw().as_ptr().addr();
        let [before, inside, after] =
            [&self.raw()[..start], part, &self.raw()[start + part.len()..]].map(String::from_utf8_lossy);
        Excerpt {
            file: self.stream.name.clone(),
            line_number: self.number,
            line: format!("{before}{inside}{after}"),
            part: before.len()..before.len() + inside.len(),
        }
    }

    pub fn place(&self, part: &[u8]) -> Place {
        let excerpt = self.excerpt(part);
        let mut place = excerpt.place(0..excerpt.text().len());
        place.column += self.earlier_bytes;
        place
    }

    pub fn error(&self, part: &[u8], message: impl Into<String>) -> Error {
        Error::of(ErrorKind::Input, Diagnostic::error(message).with_place(self.place(part)))
    }

    pub fn warning(&self, part: &[u8], message: &str) -> Diagnostic {
        Diagnostic::warning(message).with_place(self.place(part))
    }

    /// The error for the character that `rest` starts with.
    pub fn stray(&self, rest: &[u8], format: &str) -> Error {
        let character = rest.utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next());
        let part = &rest[..character.map_or(1, char::len_utf8)];
        self.error(part, format!("{} has no meaning in {format}", quote(&String::from_utf8_lossy(part))))
    }

    pub fn overflow(&self, part: &[u8], overflow: Overflow) -> Error {
        let mut error = Error::from(overflow);
        error.diagnostics[0].places.push(self.place(part));
        error
    }

    /// A whole number. One that is too large comes out as the largest there is.
    pub fn integer(&self, part: &[u8], what: &str) -> Result<i64, Error> {
        let digits = part.strip_prefix(b"-").or(part.strip_prefix(b"+")).unwrap_or(part);
        if digits.is_empty() || !digits.iter().all(u8::is_ascii_digit) {
            return Err(self.error(part, format!("expected a whole number for {what}")));
        }
        let size = digits.iter().fold(0, |size, &digit| with_digit(size, digit));
        Ok(if part[0] == b'-' { -size } else { size })
    }

    /// Two coordinates, with blanks or a comma between them. Words may follow, but not a third number.
    pub fn point(&self, part: &[u8]) -> Result<[i64; 2], Error> {
        let is_gap = |byte: &u8| byte.is_ascii_whitespace() || *byte == b',';
        let mut numbers = part.split(is_gap).filter(|word| !word.is_empty());
        let (Some(x), Some(y), None) =
            (numbers.next(), numbers.next(), numbers.next().filter(|word| starts_number(word)))
        else {
            return Err(self.error(part, "expected two coordinates, x and y"));
        };
        let coordinate = |word, what| match self.integer(word, what)? {
            far if far.abs() > MAX_COORDINATE => Err(self.overflow(word, Overflow::TooFar(far))),
            near => Ok(near),
        };
        Ok([coordinate(x, "x")?, coordinate(y, "y")?])
    }
}

pub fn starts_number(text: &[u8]) -> bool {
    matches!(text, [b'0'..=b'9', ..] | [b'-' | b'+', b'0'..=b'9', ..])
}

/// A number with one more decimal digit, saturating.
pub fn with_digit(number: i64, digit: u8) -> i64 {
    number.saturating_mul(10).saturating_add(i64::from(digit - b'0'))
}

pub fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}
