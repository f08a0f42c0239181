//! Where a rectangle of cells goes in a picture, and the palette entry of each.
//!
//! Beyond two dimensions, slices lie side by side with a line between them: `z` goes across and `w` down.

use indexmap::IndexSet;

use super::hexagons::Hexagons;
use super::palette::Palette;
use super::strip::strips;
use crate::base::{Error, ErrorKind, Remedy};
use crate::grid::geometry::{Point, Rect};
use crate::grid::sheet::set_bits;
use crate::ir::{Colour, blend};
use crate::run::frame::Frame;

/// A GIF can be no wider or taller.
pub const MOST_SIDE_PIXELS: u64 = 65_535;
/// A 16384 by 16384 picture.
pub const MOST_PIXELS: u64 = 1 << 28;
const MOST_COLOURS: usize = 256;
/// Without `--scale`, cells are as large as fits this many pixels, up to the largest default.
const DEFAULT_SIDE_PIXELS: u64 = 800;
const LARGEST_DEFAULT_SCALE: u64 = 16;

/// Lines would hide much of a smaller cell.
const LEAST_LINED_SCALE: u64 = 4;

const BACKGROUND: u8 = 0;
const LINE: u8 = 1;

/// How cells are painted.
#[derive(Clone, Copy, Default)]
pub struct Brush {
    pub scale: Option<u32>,
    pub has_hexagons: bool,
    /// Whether each cell has a line around it.
    pub has_lines: bool,
}

pub struct Canvas {
    rect: Rect,
    /// The columns and the rows, with the lines between slices.
    cells: [usize; 2],
    brush: Brush,
    /// The pixels across a cell.
    across: u64,
    /// In squares of one colour: cells or, among hexagons or lines, pixels.
    pub width: usize,
    pub height: usize,
    /// The pixels along a square's side.
    pub scale: usize,
    pub colours: Vec<Colour>,
    /// Each glyph's position in `colours`.
    entries: Vec<u8>,
}

impl Canvas {
    /// The columns and the rows of a picture of `rect`, and the pixels across a cell.
    fn layout(rect: &Rect, brush: Brush) -> ([u64; 2], u64) {
        let size = rect.size().map(|side| side.max(1) as u64);
        let cells = [0, 1].map(|axis| size[axis].saturating_add(1).saturating_mul(size[axis + 2]) - 1);
        let [width, height] = if brush.has_hexagons { Hexagons { cells, scale: 1 }.pixels() } else { cells };
        let fitting = (DEFAULT_SIDE_PIXELS / width.max(height))
            .clamp(if brush.has_lines { LEAST_LINED_SCALE } else { 1 }, LARGEST_DEFAULT_SCALE);
        (cells, brush.scale.map_or(fitting, u64::from).max(1))
    }

    /// The width and height in squares, and their scale, of a picture of `rect`, unless that would be too large.
    pub fn measure(rect: &Rect, brush: Brush) -> Result<[u64; 3], Error> {
        let ([width, height], scale) = match Self::layout(rect, brush) {
            (cells, scale) if brush.has_hexagons => (
                Hexagons { cells, scale }.pixels().map(|side| side.saturating_add(brush.has_lines.into())),
                1,
            ),
            (cells, scale) if brush.has_lines => {
                (cells.map(|side| side.saturating_mul(scale).saturating_add(1)), 1)
            }
            squares => squares,
        };
        let [across, down] = [width, height].map(|cells| cells.saturating_mul(scale));
        if across.max(down) <= MOST_SIDE_PIXELS && across * down <= MOST_PIXELS {
            return Ok([width, height, scale]);
        }
        let message = format!(
            "the picture would be {across} by {down} pixels, and the maximum is {MOST_SIDE_PIXELS} a side and \
             {MOST_PIXELS} in all"
        );
        Err(Error::new(ErrorKind::Limit, message).with_remedy(Remedy::PaintLess))
    }

    /// For frames with the glyphs of `frame`. An empty rectangle is painted as one cell.
    pub fn new(frame: &Frame, rect: Rect, brush: Brush) -> Result<Self, Error> {
        let rect = if rect.is_empty() { Rect::flat(0, 0, 1, 1) } else { rect };
        let [width, height, scale] = Self::measure(&rect, brush)?.map(|number| number as usize);
        let palette = Palette::of(frame);
        let mut colours = vec![palette.background, blend(palette.background, [128; 3], 1, 2)];
        let others: IndexSet<Colour> =
            palette.glyphs.iter().copied().filter(|c| !colours.contains(c)).collect();
        // If there are too many, those kept are evenly spread, from the first to the last.
        let kept = others.len().min(MOST_COLOURS - colours.len());
        colours.extend((0..kept).map(|at| others[at * (others.len() - 1) / (kept - 1).max(1)]));
        let nearest = |colour: &Colour| {
            let distance =
                |other: &Colour| (0..3).map(|c| u32::from(colour[c].abs_diff(other[c]))).sum::<u32>();
            (0..colours.len()).min_by_key(|&entry| distance(&colours[entry])).unwrap_or_default() as u8
        };
        let entries = palette.glyphs.iter().map(nearest).collect();
        let (cells, across) = Self::layout(&rect, brush);
        Ok(Self {
            rect,
            cells: cells.map(|cells| cells as usize),
            brush,
            across,
            width,
            height,
            scale,
            entries,
            colours,
        })
    }

    /// Each square's palette entry, row by row.
    pub fn paint(&self, frame: &Frame) -> Vec<u8> {
        let mut cells = vec![LINE; self.cells[0] * self.cells[1]];
        let on_grid = self.rect.intersection(&frame.extent());
        for (rect, entry) in
            [(self.rect, BACKGROUND), (on_grid, self.entries[frame.cells.background() as usize])]
        {
            rect.rows().for_each(|start| cells[self.index(start)..][..rect.size()[0] as usize].fill(entry));
        }
        for strip in strips(&frame.cells, on_grid) {
            let [x, y, z, w] = strip.start;
            for column in set_bits(strip.marked) {
                cells[self.index([x + column as i64, y, z, w])] = self.entries[strip.glyph(column)];
            }
        }
        if self.brush.has_hexagons || self.brush.has_lines { self.pixels(&cells) } else { cells }
    }

    /// Gives each pixel its cell's entry. A line is where a pixel's cell is not that to its north or its west.
    fn pixels(&self, cells: &[u8]) -> Vec<u8> {
        let [columns, rows] = self.cells;
        let hexagons = Hexagons { cells: self.cells.map(|cells| cells as u64), scale: self.across };
        let cell_at = |x: usize, y: usize| match [x, y].map(|pixel| pixel / self.across as usize) {
            _ if self.brush.has_hexagons => hexagons.cell_at(x, y),
            [column, row] => (column < columns && row < rows).then_some(row * columns + column),
        };
        let beyond = if self.brush.has_hexagons { BACKGROUND } else { LINE };
        let (mut above, mut pixels) = (vec![None; self.width], Vec::with_capacity(self.width * self.height));
        for y in 0..self.height {
            let mut west = None;
            pixels.extend(above.iter_mut().enumerate().map(|(x, north)| {
                let cell = cell_at(x, y);
                let is_edge =
                    [std::mem::replace(north, cell), std::mem::replace(&mut west, cell)] != [cell; 2];
                if is_edge && self.brush.has_lines { LINE } else { cell.map_or(beyond, |at| cells[at]) }
            }));
        }
        pixels
    }

    fn index(&self, cell: Point) -> usize {
        let Rect { low, high } = self.rect;
        let [across, down] = [0, 1].map(|axis| {
            (cell[axis + 2] - low[axis + 2]) * (high[axis] - low[axis] + 1) + cell[axis] - low[axis]
        });
        down as usize * self.cells[0] + across as usize
    }

    /// Part of a row of squares as a row of pixels.
    pub fn widen(&self, cells: &[u8]) -> Vec<u8> {
        let mut pixels = vec![0; cells.len() * self.scale];
        pixels.chunks_mut(self.scale).zip(cells).for_each(|(pixels, &entry)| pixels.fill(entry));
        pixels
    }
}
