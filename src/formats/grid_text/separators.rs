//! Splits a row at the commas, semicolons, tabs or spaces between its cells, as a spreadsheet would.

use std::ops::Range;

use super::legend::Legend;
use crate::base::diagnostic::Span;

/// These may have spaces around them, and two in a row leave an empty cell. A row is split at the first that it
/// has, since a comma beside one of the others is most likely part of a number.
const DELIMITERS: [char; 3] = [';', '\t', ','];
const SPACES: [char; 2] = [' ', '\u{a0}'];

/// The separators that a legend leaves free.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Separators {
    pub delimiters: Vec<char>,
    pub spaces: Vec<char>,
    /// Whether a `"` opens a quotation, and is not a cell.
    pub has_quotes: bool,
}

impl Separators {
    pub fn of(legend: &Legend) -> Self {
        let free = |all: &[char]| all.iter().copied().filter(|&c| !legend.has(c)).collect();
        Self { delimiters: free(&DELIMITERS), spaces: free(&SPACES), has_quotes: !legend.has('"') }
    }

    pub fn has(&self, character: char) -> bool {
        self.delimiters.contains(&character) || self.spaces.contains(&character)
    }

    /// What a row is split at. With none, it is split at each stretch of spaces.
    pub fn delimiter(&self, row: &str) -> Option<char> {
        self.delimiters.iter().copied().find(|&delimiter| row.contains(delimiter))
    }

    /// The bytes of each cell of a row, without the spaces and the quotes around it.
    pub fn split<'a>(&'a self, text: &'a str, row: Span) -> impl Iterator<Item = Range<usize>> + 'a {
        let line = &text[row.range()];
        let (delimiter, mut is_quoted) = (self.delimiter(line), false);
        let pieces = line.split(move |character| {
            is_quoted ^= self.has_quotes && character == '"';
            !is_quoted && delimiter.map_or_else(|| self.spaces.contains(&character), |only| character == only)
        });
        pieces.filter(move |piece| delimiter.is_some() || !piece.is_empty()).map(move |piece| {
            let cell = if piece.len() == 1 && piece != " " { piece } else { self.content(piece) };
            let start = cell.as_ptr().addr() - text.as_ptr().addr();
            start..start + cell.len()
        })
    }

    fn content<'a>(&self, piece: &'a str) -> &'a str {
        let cell = piece.trim_matches(&self.spaces[..]);
        match cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(doubled @ "\"\"") => &doubled[..1],
            Some(quoted) => quoted.trim_matches(&self.spaces[..]),
            None => cell,
        }
    }
}
