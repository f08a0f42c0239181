//! A grid's text and a legend go in, and the legend position of every cell comes out.
//!
//! `layout` finds the rows among the indents, separators and blank lines that people save. This module packs
//! their cells. Only when that fails does `explain` look at the text again, to say what it most likely is.

mod explain;
mod layout;
mod legend;
#[cfg(test)]
mod tests;

use std::ops::Range;

use crate::base::diagnostic::{Diagnostic, Source, Span};
use crate::base::memory::{Budget, OutOfMemory};
use crate::grid::builder::SheetBuilder;
use crate::grid::sheet::{Run, Sheet};
use crate::ir::Row;
use layout::{RowLayout, Spelling};
use legend::Legend;

/// The least that reading a row takes besides its text: its place, its width and its part of a tile, twice over.
pub const ROW_BYTES: u64 = 36;

/// The cells of a grid, with its top left at the origin.
#[derive(Clone, Debug)]
pub struct TextGrid {
    /// Each cell's position in the legend, on a background of 0.
    pub states: Sheet,
    pub width: i64,
    pub height: i64,
    layout: RowLayout,
}

/// Why a text is not a grid. Ranges are bytes of the text, and rows are positions in the [`RowLayout`].
#[derive(Debug)]
enum GridFault {
    Empty,
    NotInLegend(Range<usize>),
    BlankRow(usize),
    Indent(usize),
    Ragged,
    /// What stands between two separated cells, where it is not one separator.
    Gap(Range<usize>),
    TooLarge(OutOfMemory),
}

/// Reads a grid from a whole text, which has passed through [`crate::base::text`].
pub fn read(source: &Source, legend: &[char]) -> Result<TextGrid, Diagnostic> {
    let legend = Legend::new(legend);
    scan(&source.text, RowLayout::find(&source.text, 0, &legend), &legend)
        .map_err(|(fault, layout)| explain::file(source, &layout, &legend, fault))
}

/// Reads the quoted rows of a block in the rule file `source`. Every character between the quotes is a cell.
pub fn read_rows(source: &Source, rows: &[Row], legend: &[char]) -> Result<TextGrid, Diagnostic> {
    let legend = Legend::new(legend);
    let rows = rows.iter().map(|row| row.span).collect();
    scan(&source.text, RowLayout { rows, spelling: Spelling::Quoted, odd_indent: None }, &legend)
        .map_err(|(fault, layout)| explain::fault(source, &layout, &legend, fault))
}

impl TextGrid {
    /// The character of `source` that a cell came from, unless the cell is padding or lies outside the grid.
    pub fn span_of(&self, source: &Source, x: i64, y: i64) -> Option<Span> {
        let row = *self.layout.rows.get(usize::try_from(y).ok()?)?;
        let (range, _) = self.layout.cells(&source.text, row).nth(usize::try_from(x).ok()?)?;
        Some(Span::new(range))
    }
}

fn scan(text: &str, layout: RowLayout, legend: &Legend) -> Result<TextGrid, (GridFault, RowLayout)> {
    match pack(text, &layout, legend) {
        Ok((states, width)) => Ok(TextGrid { states, width, height: layout.rows.len() as i64, layout }),
        Err(fault) => Err((fault, layout)),
    }
}

/// The cells, and the width of the grid.
fn pack(text: &str, layout: &RowLayout, legend: &Legend) -> Result<(Sheet, i64), GridFault> {
    let mut builder = SheetBuilder::default();
    let mut widths = Vec::with_capacity(layout.rows.len());
    for (y, &row) in layout.rows.iter().enumerate() {
        let bytes = &text.as_bytes()[row.range()];
        if layout.spelling == Spelling::Bare && pack_ascii(bytes, y as i64, legend, &mut builder) {
            widths.push(bytes.len() as i64);
        } else {
            widths.push(pack_characters(layout.cells(text, row), y as i64, legend, &mut builder)?);
            layout.check_gaps(text, row)?;
        }
    }
    let width = widths.iter().copied().max().filter(|&width| width > 0).ok_or(GridFault::Empty)?;
    if let Some(row) = layout.odd_indent {
        return Err(GridFault::Indent(row));
    }
    let mut states = builder.finish();
    if widths.iter().any(|&length| length != width) {
        let blank_row = || widths.iter().position(|&length| length == 0).map(GridFault::BlankRow);
        let space = legend.position(' ').ok_or_else(|| blank_row().unwrap_or(GridFault::Ragged))?;
        // Padding is the one way in which a grid can be far larger than its text.
        let bits = (width as u64).saturating_mul((widths.len() * legend.depth) as u64);
        Budget::default().allows(bits / 8).map_err(GridFault::TooLarge)?;
        for (y, &x) in (0..).zip(&widths).filter(|&(_, &x)| x < width && space != 0) {
            states.fill(Run { start: [x, y, 0, 0], length: width - x, value: i64::from(space) });
        }
    }
    Ok((states, width))
}

/// Packs a row if each of its bytes is a cell. Otherwise it stops, having packed only cells that are right.
///
/// Eight states fill a word. Masking one bit of each and multiplying gathers those bits in the top byte:
///
/// ```text
/// masked    0000000h 0000000g 0000000f 0000000e 0000000d 0000000c 0000000b 0000000a
/// product   hgfedcba ........ ........ ........ ........ ........ ........ ........
/// ```
fn pack_ascii(row: &[u8], y: i64, legend: &Legend, builder: &mut SheetBuilder) -> bool {
    const LOW_BITS: u64 = 0x0101_0101_0101_0101;
    const GATHER: u64 = 0x0102_0408_1020_4080;
    for (x, bytes) in (0..).step_by(64).zip(row.chunks(64)) {
        let mut states = [0; 64];
        states.iter_mut().zip(bytes).for_each(|(state, &byte)| *state = legend.by_byte[usize::from(byte)]);
        let groups: [u64; 8] = std::array::from_fn(|group| u64::from_le_bytes(states.as_chunks().0[group]));
        if groups.iter().fold(0, |all, group| all | group) & (LOW_BITS * u64::from(legend::NO_BYTE)) != 0 {
            return false;
        }
        let mut words = [0; 7];
        for (bit, word) in words.iter_mut().enumerate().take(legend.depth) {
            let gathered = groups.map(|group| ((group >> bit & LOW_BITS).wrapping_mul(GATHER) >> 56) as u8);
            *word = u64::from_le_bytes(gathered);
        }
        builder.add(x, y, &words);
    }
    true
}

/// Packs any row, and gives its width.
fn pack_characters(
    cells: impl Iterator<Item = (Range<usize>, char)>,
    y: i64,
    legend: &Legend,
    builder: &mut SheetBuilder,
) -> Result<i64, GridFault> {
    let (mut x, mut words) = (0, vec![0; legend.depth]);
    for (range, character) in cells {
        let state = legend.position(character).ok_or(GridFault::NotInLegend(range))?;
        words.iter_mut().zip(0..).for_each(|(word, bit)| *word |= u64::from(state >> bit & 1) << (x & 63));
        x += 1;
        if x & 63 == 0 {
            builder.add(x - 64, y, &words);
            words.fill(0);
        }
    }
    builder.add(x & !63, y, &words);
    Ok(x)
}
