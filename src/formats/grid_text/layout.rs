//! Finds a grid's rows in a text: past blank lines at the ends, an indent, trailing spaces and separators.
//!
//! A character that the legend uses is always a cell, and never any of those.

use std::ops::Range;

use super::GridFault;
use super::legend::Legend;
use crate::base::diagnostic::Span;

/// Separators that may have spaces around them. Two in a row leave an empty cell.
const DELIMITERS: [char; 3] = [',', ';', '\t'];
const SPACES: [char; 2] = [' ', '\u{a0}'];

#[derive(Clone, Debug)]
pub struct RowLayout {
    /// From each row's first cell to its last.
    pub rows: Vec<Span>,
    pub spelling: Spelling,
    /// The first row that is not indented as most are.
    pub odd_indent: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// Every character is a cell.
    Bare,
    /// As `Bare`, but a backslash escapes the next character.
    Quoted,
    /// `separators` stand between the cells. Where they are only spaces, they take `gap_bytes`.
    Separated { separators: Vec<char>, gap_bytes: usize },
}

impl RowLayout {
    /// The rows of `text`, from the line that begins at `start`.
    pub fn find(text: &str, start: usize, legend: &Legend) -> Self {
        let lines = text[start..].split('\n').scan(start, |next, line| {
            let span = Span::new(*next..*next + line.len());
            *next += line.len() + 1;
            Some(span)
        });
        let mut layout = Self { rows: lines.collect(), spelling: Spelling::Bare, odd_indent: None };
        let is_margin = |c: char| (c.is_whitespace() || c == '\u{200b}') && !legend.has(c);
        layout.trim(text, is_margin);
        let separators: Vec<char> =
            DELIMITERS.into_iter().chain(SPACES).filter(|&c| !legend.has(c)).collect();
        if let Some(gap_bytes) = layout.usual_gap(text, &separators) {
            layout.trim(text, |c| is_margin(c) || separators.contains(&c));
            layout.spelling = Spelling::Separated { separators, gap_bytes };
        }
        layout.odd_indent = layout.find_odd_indent(text);
        layout
    }

    /// Takes margins off both ends of each row, and empty rows off both ends of the grid.
    fn trim(&mut self, text: &str, is_margin: impl Fn(char) -> bool) {
        for row in &mut self.rows {
            let kept = text[row.range()].trim_end_matches(&is_margin);
            row.end = row.start + kept.len() as u32;
            row.start = row.end - kept.trim_start_matches(&is_margin).len() as u32;
        }
        let is_filled = |row: &Span| row.start < row.end;
        self.rows.truncate(self.rows.iter().rposition(is_filled).map_or(0, |last| last + 1));
        self.rows.drain(..self.rows.iter().position(is_filled).unwrap_or(0));
    }

    /// The length of what follows a row's first cell, if that is a separator in most of three sample rows.
    fn usual_gap(&self, text: &str, separators: &[char]) -> Option<usize> {
        let gap = |row: usize| {
            let mut characters = text[self.rows[row].range()].trim_start_matches(separators).chars();
            // A row of nothing but separators is an empty row of a spreadsheet.
            let Some(_) = characters.next() else { return self.rows[row].range().len() };
            characters.as_str().len() - characters.as_str().trim_start_matches(separators).len()
        };
        let last = self.rows.len().checked_sub(1)?;
        let mut gaps = [0, last / 2, last].map(gap);
        gaps.sort_unstable();
        Some(gaps[1]).filter(|&bytes| bytes > 0)
    }

    fn find_odd_indent(&self, text: &str) -> Option<usize> {
        let filled = || self.rows.iter().enumerate().filter(|(_, row)| row.start < row.end);
        let usual = most_common(filled().map(|(_, &row)| &text[indent(text, row).range()]))?;
        filled().find(|&(_, &row)| &text[indent(text, row).range()] != usual).map(|(index, _)| index)
    }

    /// The cells of a row, each with the bytes that spell it.
    pub fn cells<'a>(&'a self, text: &'a str, row: Span) -> impl Iterator<Item = (Range<usize>, char)> + 'a {
        let mut characters = text.get(row.range()).unwrap_or_default().char_indices();
        std::iter::from_fn(move || {
            let (at, mut character) = match &self.spelling {
                Spelling::Separated { separators, .. } => {
                    characters.find(|(_, c)| !separators.contains(c))?
                }
                Spelling::Bare | Spelling::Quoted => characters.next()?,
            };
            if character == '\\' && self.spelling == Spelling::Quoted {
                (_, character) = characters.next()?;
            }
            Some((row.start as usize + at..row.start as usize + characters.offset(), character))
        })
    }

    /// Tests that one separator stands between each cell and the next, so that no cell is lost or split.
    pub(super) fn check_gaps(&self, text: &str, row: Span) -> Result<(), GridFault> {
        let Spelling::Separated { gap_bytes, .. } = self.spelling else { return Ok(()) };
        for ((before, _), (after, _)) in self.cells(text, row).zip(self.cells(text, row).skip(1)) {
            let gap = before.end..after.start;
            let delimiters = text[gap.clone()].matches(DELIMITERS).count();
            if delimiters > 1 || (delimiters == 0 && gap.len() != gap_bytes) {
                return Err(GridFault::Gap(gap));
            }
        }
        Ok(())
    }
}

/// What stands between the start of a row's line and its first cell.
pub fn indent(text: &str, row: Span) -> Span {
    let before = &text.as_bytes()[..row.start as usize];
    Span::new(before.iter().rposition(|&byte| byte == b'\n').map_or(0, |newline| newline + 1)..before.len())
}

/// The value that more than half of the items have. Failing that, one of the others, and the first of two.
pub fn most_common<T: PartialEq>(mut items: impl Iterator<Item = T>) -> Option<T> {
    let first = (items.next()?, 1);
    let vote = |(leader, lead): (T, usize), item: T| match lead {
        _ if item == leader => (leader, lead + 1),
        0 => (item, 1),
        _ => (leader, lead - 1),
    };
    Some(items.fold(first, vote).0)
}
