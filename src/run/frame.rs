//! A world as it is drawn: a glyph for each cell, to be printed as rows or painted as a picture.

use std::fmt;

use crate::base::memory::OutOfMemory;
use crate::base::{Budget, Error, ErrorKind, Remedy};
use crate::grid::geometry::{AXIS_NAMES, Grid, Point, Rect};
use crate::grid::sheet::Sheet;
use crate::grid::tree::{EVERYWHERE, Tree};
use crate::ir::{Drawing, Glyph, Program};

/// Nobody reads more characters than this. It is a 32768 by 32768 grid.
const MOST_PRINTED_CELLS: u64 = 1 << 30;
/// A longer row is written in pieces.
const MOST_HELD_BYTES: usize = 1 << 16;

#[derive(Clone, Debug)]
pub struct Frame {
    pub grid: Grid,
    /// Each cell's position in `glyphs`.
    pub cells: Sheet,
    /// The same for a large world, whose `cells` then have only the background.
    pub tree: Option<Tree>,
    pub glyphs: Vec<Glyph>,
    /// What is drawn beyond the grid: the legend's blank.
    pub outside: Glyph,
    /// The whole of each finite axis, and the occupied part of each endless one.
    pub bounds: Rect,
}

impl Frame {
    pub fn new(program: &Program, drawing: &Drawing, grid: Grid, cells: Sheet, occupied: Rect) -> Self {
        let mut legend = program.legend.iter();
        let blank = legend
            .find(|entry| entry.values.iter().all(|&(slot, value)| value == program.slot(slot).blank()));
        let outside = blank.map_or(Glyph { character: ' ', colour: None }, |entry| entry.glyph);
        let bounds = grid.frame(&occupied.hull(&cells.bounds()));
        Self { grid, cells, tree: None, glyphs: drawing.glyphs.clone(), outside, bounds }
    }

    /// About how much memory the cells take.
    pub fn bytes(&self) -> u64 {
        self.cells.bytes() + self.tree.as_ref().map_or(0, Tree::bytes)
    }

    /// Every cell of the grid, as far as a tree reaches.
    pub fn extent(&self) -> Rect {
        self.grid.frame(&EVERYWHERE)
    }

    /// The glyphs of a flat world, halved in size so many times, within a rectangle of the result.
    pub fn halved(&self, times: u32, within: &Rect, budget: &Budget) -> Result<Sheet, OutOfMemory> {
        let tree = self.tree.clone().map_or_else(|| Tree::from_sheet(&self.cells, budget), Ok)?;
        tree.halved(times, budget)?.to_sheet(within, budget)
    }

    pub fn glyph(&self, cell: Point) -> Glyph {
        if self.extent().contains(cell) {
            self.glyphs
                [self.tree.as_ref().map_or_else(|| self.cells.get(cell), |tree| tree.get(cell)) as usize]
        } else {
            self.outside
        }
    }

    /// The position of each glyph from a cell eastward, up to the column `end`.
    pub fn row(&self, start: Point, end: i64) -> impl Iterator<Item = i64> {
        let (flat, large) = match &self.tree {
            None => (Some(self.cells.row(start, end)), None),
            Some(tree) => (None, Some(tree.row(start, end))),
        };
        flat.into_iter().flatten().chain(large.into_iter().flatten())
    }

    /// The frame's bounds, or a window's columns and rows in each of their slices.
    pub fn window(&self, window: Option<Rect>) -> Rect {
        let mut rect = self.bounds;
        if let Some(window) = window {
            rect = if rect.is_empty() { window } else { rect };
            rect.low[..2].copy_from_slice(&window.low[..2]);
            rect.high[..2].copy_from_slice(&window.high[..2]);
        }
        rect
    }

    /// The rows of the frame's bounds, or of a window. Beyond two dimensions, each slice has a heading.
    pub fn rows(&self, window: Option<Rect>) -> Result<Rows<'_>, Error> {
        let rect = self.window(window);
        if rect.volume() > MOST_PRINTED_CELLS {
            let sides: Vec<String> =
                rect.size()[..self.grid.shape.dimensions].iter().map(i64::to_string).collect();
            let message = format!(
                "the world is {} cells, and the most that can be printed is {MOST_PRINTED_CELLS}",
                sides.join(" by ")
            );
            return Err(Error::new(ErrorKind::Limit, message).with_remedy(Remedy::PrintLess));
        }
        Ok(Rows { frame: self, rect })
    }
}

/// A rectangle of a frame as text. Every row ends in a newline.
pub struct Rows<'a> {
    frame: &'a Frame,
    pub rect: Rect,
}

impl fmt::Display for Rows<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (rect, dimensions) = (self.rect, self.frame.grid.shape.dimensions);
        let (extent, mut line) = (self.frame.extent(), String::new());
        for start @ [_, y, z, w] in rect.rows() {
            if dimensions > 2 && y == rect.low[1] {
                let slice: Vec<String> =
                    (2..dimensions).map(|axis| format!("{} = {}", AXIS_NAMES[axis], start[axis])).collect();
                writeln!(f, "{}{}", if start == rect.low { "" } else { "\n" }, slice.join(", "))?;
            }
            line.clear();
            for (x, glyph) in (rect.low[0]..).zip(self.frame.row(start, rect.high[0])) {
                let is_on_grid = extent.contains([x, y, z, w]);
                line.push(
                    if is_on_grid { self.frame.glyphs[glyph as usize] } else { self.frame.outside }.character,
                );
                if line.len() >= MOST_HELD_BYTES {
                    f.write_str(&std::mem::take(&mut line))?;
                }
            }
            writeln!(f, "{line}")?;
        }
        Ok(())
    }
}
