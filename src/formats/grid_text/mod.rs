//! A grid's text and a legend go in, and the legend position of every cell comes out.
//!
//! `layout` finds the rows among the indents, separators and blank lines that people save. This module packs
//! their cells. Only when that fails does `explain` look at the text again, to say what it most likely is.

mod explain;
mod layout;
mod legend;
mod separators;
#[cfg(test)]
mod tests;

use std::ops::Range;

use crate::base::diagnostic::{Diagnostic, Source, Span};
use crate::base::memory::{Budget, OutOfMemory};
use crate::grid::builder::SheetBuilder;
use crate::grid::sheet::{Run, Sheet};
use crate::ir::{Row, SlotId};
use layout::{RowLayout, Spelling};
pub use legend::Legend;

/// The least that reading a row takes besides its text: its place, its width and its part of a tile, twice over.
pub const ROW_BYTES: u64 = 36;

/// The cells of a grid, with its top left at the origin.
#[derive(Clone, Debug)]
pub struct TextGrid {
    /// Each cell's position in the legend, on a background of 0.
    pub states: Sheet,
    /// The values that cells give a layer as numbers, where they differ from the sheet's background. They
    /// replace what `states` gives that layer.
    pub numbers: Option<(SlotId, Sheet)>,
    pub warnings: Vec<Diagnostic>,
    pub width: i64,
    pub height: i64,
    layout: RowLayout,
}

/// Why a text is not a grid. Ranges are bytes of the text, and rows are positions in the [`RowLayout`].
#[derive(Debug)]
enum GridFault {
    Empty,
    /// A cell that is no character of the legend, and no number that it takes.
    BadCell(Range<usize>),
    BlankRow(usize),
    Indent(usize),
    Ragged,
    /// Spaces between two cells that may stand for another.
    Gap(Range<usize>),
    /// The first row numbers the columns.
    Numbered,
    TooLarge(OutOfMemory),
}

/// Reads a grid from the whole lines `block` of a text, which has passed through [`crate::base::text`].
pub fn read(source: &Source, block: Range<usize>, legend: &Legend) -> Result<TextGrid, Diagnostic> {
    let layout = RowLayout::find(&source.text, block, legend);
    let cells =
        pack(&source.text, &layout, legend).map_err(|fault| explain::file(source, &layout, legend, fault))?;
    Ok(cells.into_grid(source, layout))
}

/// Reads the quoted rows of a block in the rule file `source`. Every character between the quotes is a cell.
pub fn read_rows(source: &Source, rows: &[Row], legend: &Legend) -> Result<TextGrid, Diagnostic> {
    let layout = RowLayout::new(rows.iter().map(|row| row.span).collect(), Spelling::Quoted);
    let cells = pack(&source.text, &layout, legend)
        .map_err(|fault| explain::fault(source, &layout, legend, fault))?;
    Ok(cells.into_grid(source, layout))
}

impl TextGrid {
    /// The character of `source` that a cell came from, unless the cell is padding or lies outside the grid.
    pub fn span_of(&self, source: &Source, x: i64, y: i64) -> Option<Span> {
        let row = *self.layout.rows.get(usize::try_from(y).ok()?)?;
        let range = self.layout.cells(&source.text, row).nth(usize::try_from(x).ok()?)?;
        Some(Span::new(range))
    }
}

/// What a layout's rows hold.
struct Packed {
    states: Sheet,
    numbers: Option<(SlotId, Sheet)>,
    width: i64,
    /// A single space that was taken for a separator, though it might have been a blank.
    doubtful_gap: Option<Range<usize>>,
}

impl Packed {
    fn into_grid(self, source: &Source, layout: RowLayout) -> TextGrid {
        let Self { states, numbers, width, doubtful_gap } = self;
        let height = layout.rows.len() as i64;
        let warnings = explain::doubts(source, &layout, doubtful_gap, [width, height]);
        TextGrid { states, numbers, warnings, width, height, layout }
    }
}

fn pack(text: &str, layout: &RowLayout, legend: &Legend) -> Result<Packed, GridFault> {
    if is_numbered(text, layout) {
        return Err(GridFault::Numbered);
    }
    let (mut builder, mut numbers) = (SheetBuilder::default(), None);
    let mut widths = Vec::with_capacity(layout.rows.len());
    for (y, &row) in (0..).zip(&layout.rows) {
        let bytes = &text.as_bytes()[row.range()];
        if layout.spelling == Spelling::Bare && pack_ascii(bytes, y, legend, &mut builder) {
            widths.push(bytes.len() as i64);
            continue;
        }
        let state = |(x, cell): (i64, Range<usize>)| {
            let number = || {
                let layer =
                    legend.numbers.as_ref().filter(|_| matches!(layout.spelling, Spelling::Separated(_)))?;
                let value = number(&text[cell.clone()]).filter(|&value| layer.range.contains(value))?;
                numbers
                    .get_or_insert_with(|| (layer.slot, Sheet::new(layer.entry.1)))
                    .1
                    .set([x, y, 0, 0], value);
                Some(layer.entry.0)
            };
            let mut characters = text[cell.clone()].chars();
            let state = match (characters.next(), characters.next()) {
                (None, _) => legend.blank,
                (Some(only), None) => legend.position(only),
                _ => None,
            };
            state.or_else(number).ok_or(GridFault::BadCell(cell))
        };
        widths.push(pack_states((0..).zip(layout.cells(text, row)).map(state), y, legend, &mut builder)?);
    }
    let width = widths.iter().copied().max().filter(|&width| width > 0).ok_or(GridFault::Empty)?;
    // Numbers of several digits are lined up with spaces.
    let gap = if numbers.is_some() { None } else { layout.even_gap(text)? };
    let doubtful_gap = gap.filter(|_| !legend.is_blank_a_value() && !layout.has_blank(text, legend));
    if let Some(wide) = doubtful_gap.clone().filter(|gap| text[gap.clone()].chars().nth(1).is_some()) {
        return Err(GridFault::Gap(wide));
    }
    let is_aligned =
        |&row: &usize| numbers.is_some() && !text[layout.rows[row].range()].contains([',', ';', '\t']);
    if let Some(row) = layout.odd_indent.filter(|row| !is_aligned(row)) {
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
    Ok(Packed { states, numbers, width, doubtful_gap })
}

/// A whole number, which may be written with a fraction of zero, as in `12.0` or `1.2e+01`. `1.000` is none, since
/// it may be a thousand.
fn number(cell: &str) -> Option<i64> {
    let is_grouped = cell.split_once('.').is_some_and(|(_, fraction)| fraction.len() == 3);
    let exact = |value: &f64| value.fract() == 0.0 && value.abs() < 2f64.powi(53) && !is_grouped;
    let cell = cell.replacen('\u{2212}', "-", 1);
    cell.parse().ok().or_else(|| cell.parse().ok().filter(exact).map(|value| value as i64))
}

/// Whether a table has an empty corner, with the columns counted off beside it and the rows below it.
fn is_numbered(text: &str, layout: &RowLayout) -> bool {
    let counts = |cells: &mut dyn Iterator<Item = Range<usize>>| {
        let has_corner = cells.next().is_some_and(|corner| corner.is_empty());
        let numbers: Option<Vec<i64>> =
            cells.map(|cell| text[cell].parse().ok().filter(|_| has_corner)).collect();
        numbers.is_some_and(|all| {
            all.len() > 1 && (0..2).any(|first| all.iter().copied().eq(first..first + all.len() as i64))
        })
    };
    layout.rows.first().is_some_and(|&top| counts(&mut layout.cells(text, top)))
        && counts(&mut layout.rows.iter().filter_map(|&row| layout.cells(text, row).next()))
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
fn pack_states(
    states: impl Iterator<Item = Result<u32, GridFault>>,
    y: i64,
    legend: &Legend,
    builder: &mut SheetBuilder,
) -> Result<i64, GridFault> {
    let (mut x, mut words) = (0, vec![0; legend.depth]);
    for state in states {
        let state = state?;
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
