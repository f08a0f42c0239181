//! Finds a grid's rows in a text: past blank lines at the ends, an indent, trailing spaces and separators.
//!
//! A character that the legend uses is always a cell, and never any of those.

use std::ops::Range;

use super::GridFault;
use super::legend::Legend;
use super::separators::Separators;
use crate::base::diagnostic::Span;

#[derive(Clone, Debug)]
pub struct RowLayout {
    /// From each row's first cell to its last.
    pub rows: Vec<Span>,
    pub spelling: Spelling,
    /// The first row that is not indented as most are.
    pub odd_indent: Option<usize>,
    /// A row of a spreadsheet whose empty cells were left out, though they might have been meant.
    pub cut_margin: Option<Span>,
    /// A line with nothing on it, which was left out from between the rows of a spreadsheet.
    pub skipped_line: Option<Span>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// Every character is a cell.
    Bare,
    /// As `Bare`, but a backslash escapes the next character.
    Quoted,
    Separated(Separators),
}

impl RowLayout {
    pub fn new(rows: Vec<Span>, spelling: Spelling) -> Self {
        Self { rows, spelling, odd_indent: None, cut_margin: None, skipped_line: None }
    }

    /// The rows among some whole lines of `text`.
    pub fn find(text: &str, mut block: Range<usize>, legend: &Legend) -> Self {
        // Excel's way to name the separator.
        if let [b's', b'e', b'p', b'=', b',' | b';' | b'\t', b'\n', ..] = text.as_bytes()[block.clone()]
            && !legend.has('=')
        {
            block.start += "sep=,\n".len();
        }
        let is_margin = |c: char| (c.is_whitespace() || c == '\u{200b}') && !legend.has(c);
        let (bare, separators) = (trimmed(text, &block, is_margin), Separators::of(legend));
        let last = bare.len().saturating_sub(1);
        let samples = || [0, last / 2, last].into_iter().filter_map(|row| bare.get(row));
        let is_delimited = |row: &Span| {
            let line = text[indent(text, *row).start as usize..].split('\n').next().unwrap_or_default();
            separators.delimiter(line).is_some()
        };
        let is_separated = |row: &&Span| {
            is_delimited(row)
                || text[row.range()].contains(|c| separators.has(c) || (c == '"' && separators.has_quotes))
        };
        if samples().filter(is_separated).count() < 2 {
            return Self::new(bare, Spelling::Bare).indented(text);
        }
        let mut core = trimmed(text, &block, |c| is_margin(c) || separators.has(c));
        let only_cell = |&row: &Span| {
            let mut cells = separators.split(text, row);
            Some(cells.next().map_or(row, Span::new)).filter(|_| cells.next().is_none())
        };
        // One column may hold whole rows.
        if let Some(column) = core.iter().map(only_cell).collect::<Option<Vec<Span>>>()
            && column.iter().any(|cell| text[cell.range()].chars().nth(1).is_some())
            && (column == bare || !legend.has_long_numbers())
        {
            return Self::new(column, Spelling::Bare).indented(text);
        }
        let has_commas = samples()
            .any(|row| text[row.range()].contains(|c| c != '\t' && separators.delimiters.contains(&c)));
        let mut whole = trimmed(text, &block, |c| is_margin(c) && (c != '\t' || has_commas));
        let mut skipped_line = None;
        if !legend.has(' ') && core.iter().any(|row| separators.delimiter(&text[row.range()]).is_some()) {
            let is_row = |row: &Span| row.start < row.end || is_delimited(row);
            skipped_line = core.iter().copied().find(|row| !is_row(row));
            [&mut core, &mut whole].into_iter().for_each(|rows| rows.retain(is_row));
        }
        let layout = Self { skipped_line, ..Self::new(core, Spelling::Separated(separators.clone())) };
        layout.with_margins(text, whole, &separators, legend)
    }

    /// Decides whether the empty cells around a spreadsheet's filled ones, which `whole` has, belong to the grid.
    /// They do where the sheet leaves its blanks empty, and not where it writes them out.
    fn with_margins(self, text: &str, whole: Vec<Span>, separators: &Separators, legend: &Legend) -> Self {
        let cells = |row: Span| separators.split(text, row);
        let is_spaced =
            |&row: &Span| separators.delimiter(&text[row.range()]).is_none() && cells(row).count() > 1;
        if self.rows.iter().any(is_spaced) {
            return self.indented(text);
        } else if self.rows == whole {
            return self;
        }
        let left = |row: Span| text[indent(text, row).range()].matches(&separators.delimiters[..]).count();
        let is_full = !self.rows.is_empty()
            && all_equal(self.rows.iter().map(|&row| (left(row), cells(row).count())))
            && self.rows.iter().all(|&row| cells(row).all(|cell| !cell.is_empty()));
        let is_rectangle = all_equal(whole.iter().map(|&row| cells(row).count()).filter(|&count| count > 0));
        if !is_full {
            return if is_rectangle { Self { rows: whole, ..self } } else { self.indented(text) };
        }
        let has_adjacent = |&row: &Span| {
            cells(row).zip(cells(row).skip(1)).skip(1).any(|(inner, _): (Range<usize>, _)| inner.is_empty())
        };
        let adjacent = whole.iter().copied().find(has_adjacent);
        // A table of numbers writes its zeros. Only empty rows on both sides of one look deliberate.
        let is_framed = [whole.first(), whole.last()]
            .iter()
            .flatten()
            .all(|&&row| cells(row).all(|cell| cell.is_empty()));
        let writes_blanks = self.has_blank(text, legend) || (legend.is_blank_a_value() && !is_framed);
        match adjacent {
            Some(_) if is_rectangle && !writes_blanks => Self { rows: whole, ..self },
            _ => {
                let cut =
                    whole.into_iter().find(|&row| !writes_blanks && cells(row).any(|cell| cell.is_empty()));
                Self { cut_margin: adjacent.or(cut), ..self }
            }
        }
    }

    /// Whether the rows hold the legend's character for a blank.
    pub fn has_blank(&self, text: &str, legend: &Legend) -> bool {
        legend
            .blank_character()
            .is_some_and(|blank| self.rows.iter().any(|row| text[row.range()].contains(blank)))
    }

    fn indented(self, text: &str) -> Self {
        let filled = || self.rows.iter().enumerate().filter(|(_, row)| row.start < row.end);
        let usual = most_common(filled().map(|(_, &row)| &text[indent(text, row).range()]));
        let odd = filled().find(|&(_, &row)| Some(&text[indent(text, row).range()]) != usual);
        Self { odd_indent: odd.map(|(index, _)| index), ..self }
    }

    /// The bytes that spell each cell of a row.
    pub fn cells<'a>(&'a self, text: &'a str, row: Span) -> Box<dyn Iterator<Item = Range<usize>> + 'a> {
        if let Spelling::Separated(separators) = &self.spelling {
            return Box::new(separators.split(text, row));
        }
        let mut characters = text.get(row.range()).unwrap_or_default().char_indices();
        Box::new(std::iter::from_fn(move || {
            let (mut at, character) = characters.next()?;
            if character == '\\' && self.spelling == Spelling::Quoted {
                (at, _) = characters.next()?;
            }
            Some(row.start as usize + at..row.start as usize + characters.offset())
        }))
    }

    /// Tests that cells with only spaces between them are evenly spaced, so that none is lost. It gives the first
    /// such gap.
    pub(super) fn even_gap(&self, text: &str) -> Result<Option<Range<usize>>, GridFault> {
        let Spelling::Separated(separators) = &self.spelling else { return Ok(None) };
        let spaced = self.rows.iter().filter(|row| separators.delimiter(&text[row.range()]).is_none());
        let pairs = spaced.flat_map(|&row| self.cells(text, row).zip(self.cells(text, row).skip(1)));
        let mut gaps = pairs.map(|(before, after)| before.end..after.start);
        let width = |gap: &Range<usize>| text[gap.clone()].matches(&separators.spaces[..]).count();
        let Some(first) = gaps.next() else { return Ok(None) };
        match gaps.find(|gap| width(gap) != width(&first)) {
            Some(odd) => Err(GridFault::Gap(if width(&odd) > width(&first) { odd } else { first })),
            None => Ok(Some(first)),
        }
    }
}

/// The lines of a block without their margins, and without those at both ends that this leaves empty.
fn trimmed(text: &str, block: &Range<usize>, is_margin: impl Fn(char) -> bool) -> Vec<Span> {
    let lines = text[block.clone()].split('\n').scan(block.start, |start, line| {
        let kept = line.trim_end_matches(&is_margin);
        let end = *start + kept.len();
        *start += line.len() + 1;
        Some(Span::new(end - kept.trim_start_matches(&is_margin).len()..end))
    });
    let mut rows: Vec<Span> = lines.skip_while(|row| row.start == row.end).collect();
    rows.truncate(rows.iter().rposition(|row| row.start < row.end).map_or(0, |last| last + 1));
    rows
}

/// What stands between the start of a row's line and its first cell.
pub fn indent(text: &str, row: Span) -> Span {
    let before = &text.as_bytes()[..row.start as usize];
    Span::new(before.iter().rposition(|&byte| byte == b'\n').map_or(0, |newline| newline + 1)..before.len())
}

fn all_equal<T: PartialEq>(mut items: impl Iterator<Item = T>) -> bool {
    items.next().is_none_or(|first| items.all(|item| item == first))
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
