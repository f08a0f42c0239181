//! A value at every cell, as one plane for each bit.
//!
//! The planes hold `value ^ background` in two's complement, so whatever a space has no bits for is background.

use std::ops::{Deref, DerefMut, Range};
use std::sync::Arc;

use super::atlas::{TILE_WORDS, place_of, places_in};
use super::depth::{depth_of, range_of, rounded};
use super::layout::{bit, flip_word_at, set_bit, word_at};
use super::space::{Form, Space};
use crate::base::memory::{Budget, Claim, OutOfMemory};
use crate::grid::geometry::{Point, Rect};
use crate::grid::sheet::{Sheet, Square, bit_span, tile_of};
use crate::ir::Interval;

/// Zeroed words that start on a cache line.
#[derive(Debug, Default)]
pub struct Buffer {
    words: Vec<u64>,
    start: usize,
    _claim: Option<Claim>,
}

impl Buffer {
    #[inline]
    pub fn new(words: usize, budget: &Budget) -> Result<Self, OutOfMemory> {
        let (_claim, mut all) =
            (budget.claim_unless_petty((words as u64).saturating_mul(8))?, vec![0; words + 7]);
        let start = all.as_ptr().align_offset(64).min(7);
        all.truncate(start + words);
        Ok(Self { words: all, start, _claim })
    }

    #[inline]
    pub fn copied(words: &[u64], budget: &Budget) -> Result<Self, OutOfMemory> {
        let (_claim, mut all) = (
            budget.claim_unless_petty(size_of_val(words) as u64)?,
            Vec::<u64>::with_capacity(words.len() + 7),
        );
        let start = all.as_ptr().align_offset(64).min(7);
        all.extend([0; 7]);
        all.truncate(start);
        all.extend_from_slice(words);
        Ok(Self { words: all, start, _claim })
    }

    /// Makes it at least so long, and keeps nothing that it held.
    #[inline]
    pub fn ensure(&mut self, words: usize, budget: &Budget) -> Result<(), OutOfMemory> {
        if self.len() < words {
            *self = Self::default();
            *self = Self::new(words, budget)?;
        }
        Ok(())
    }
}

impl Deref for Buffer {
    type Target = [u64];

    #[inline]
    fn deref(&self) -> &[u64] {
        &self.words[self.start..]
    }
}

impl DerefMut for Buffer {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u64] {
        &mut self.words[self.start..]
    }
}

/// Some words in which cells changed, and the bits of those words that did.
#[derive(Clone, Debug)]
pub struct Patch {
    pub words: Range<usize>,
    pub columns: u64,
}

#[derive(Debug)]
pub struct Field {
    /// Covers every value. It decides how many of the planes are in use, and whether the last is a sign.
    pub range: Interval,
    /// 0 on a finite grid.
    pub background: i64,
    /// Covers the cells that differ from the background.
    pub rect: Rect,
    /// Set if the field is not uniform. It is then right only at the space's cells, less this margin.
    pub slack: Option<Point>,
    /// Fields with the same stamp have the same cells.
    pub stamp: u64,
    /// The stamp of an earlier field from which this one differs only in `patches`.
    pub since: Option<u64>,
    pub patches: Vec<Patch>,
    /// How many planes there is room for, which may be more than are in use.
    pub capacity: usize,
    words: Buffer,
    plane_words: usize,
}

pub fn is_zero(words: &[u64]) -> bool {
    words.chunks(32).all(|chunk| chunk.iter().fold(0, |any, word| any | word) == 0)
}

impl Field {
    /// A field that is all background, with a stamp that its maker must replace if it writes to the planes.
    pub fn new(
        space: &Space,
        range: Interval,
        background: i64,
        budget: &Budget,
    ) -> Result<Self, OutOfMemory> {
        let words = Buffer::new(space.plane_words().saturating_mul(depth_of(range)), budget)?;
        Ok(Self { background, ..Self::of_planes(space, range, words) })
    }

    /// A field on a background of 0, from all its planes. Its maker must set its stamp, and on an endless grid its `rect`.
    #[inline]
    pub fn of_planes(space: &Space, range: Interval, words: Buffer) -> Self {
        let (plane_words, rect, capacity) =
            (space.plane_words(), space.grid.frame(&Rect::EMPTY), depth_of(range));
        let (background, slack, stamp, since, patches) = Default::default();
        Self { range, background, rect, slack, stamp, since, patches, capacity, words, plane_words }
    }

    pub fn copy(&self, budget: &Budget) -> Result<Self, OutOfMemory> {
        Ok(Self { words: Buffer::copied(&self.words, budget)?, patches: self.patches.clone(), ..*self })
    }

    /// Replaces a field that has another owner by a copy.
    #[inline]
    pub fn unshare(field: &mut Arc<Self>, budget: &Budget) -> Result<(), OutOfMemory> {
        if Arc::strong_count(field) > 1 {
            *field = Arc::new(field.copy(budget)?);
        }
        Ok(())
    }

    /// The sheet's cells, which lie within `bounds` and have bits in the space.
    pub fn from_sheet(
        space: &Space,
        sheet: &Sheet,
        bounds: Rect,
        range: Interval,
        budget: &Budget,
    ) -> Result<Self, OutOfMemory> {
        let mut field = Self::new(space, range, sheet.background(), budget)?;
        field.rect = space.grid.frame(&bounds);
        for (index, plane) in field.planes_mut().enumerate() {
            for (corner @ [x, y, z, w], squares) in sheet.tiles() {
                let Some(square) = squares.get(index) else { continue };
                match &space.form {
                    Form::Tiled(atlas) => plane[atlas.find(place_of(corner)) * TILE_WORDS..][..TILE_WORDS]
                        .copy_from_slice(square),
                    Form::Dense(layout) => {
                        for (&word, y) in square.iter().zip(y..).filter(|&(&word, _)| word != 0) {
                            flip_word_at(plane, layout.index([x, y, z, w]), word);
                        }
                    }
                }
            }
            space.join(plane);
        }
        Ok(field)
    }

    /// Whether the planes in use have room for a sheet's values, which lie in `range`.
    pub fn can_hold(&self, sheet: &Sheet, range: Interval) -> bool {
        let depth = self.depth();
        let fits = |squares: &[Square]| match squares.get(depth.saturating_sub(1)..) {
            Some([sign, higher @ ..]) if self.is_signed() && !is_zero(sign) => {
                squares.len() == 64 && higher.iter().all(|square| square == sign)
            }
            _ => squares.len() <= depth,
        };
        self.range.covers(range)
            || self.range == range_of(depth, self.is_signed())
                && sheet.tiles().all(|(_, squares)| fits(squares))
    }

    /// Overwrites the tiles that a sheet has, which the field and the space can hold, and lists them in `patches`.
    pub fn patch(&mut self, space: &Space, sheet: &Sheet) {
        self.patches.clear();
        if space.grid.shape.is_endless() {
            self.rect = space.grid.frame(&self.rect.hull(&sheet.bounds()));
        }
        for (corner @ [x, _, z, w], squares) in sheet.tiles() {
            let rect =
                space.layout().map_or(tile_of(corner), |layout| tile_of(corner).intersection(&layout.window));
            let words = match &space.form {
                Form::Tiled(atlas) => {
                    let start = atlas.find(place_of(corner)) * TILE_WORDS;
                    start..start + TILE_WORDS
                }
                Form::Dense(_) if rect.is_empty() => continue,
                Form::Dense(layout) => layout.span(&rect),
            };
            let columns = bit_span(rect.low[0] - x, rect.high[0] - x);
            for index in 0..self.depth() {
                let (plane, square) = (self.plane_mut(index), squares.get(index).unwrap_or(&[0; 64]));
                let Some(layout) = space.layout() else {
                    plane[words.clone()].copy_from_slice(square);
                    continue;
                };
                let mut at = layout.index([x, rect.low[1], z, w]);
                for y in rect.low[1]..rect.high[1] {
                    flip_word_at(plane, at, (word_at(plane, at) ^ square[y as usize & 63]) & columns);
                    at += layout.pitch[1];
                }
                layout.join_rows(plane, 0, words.clone());
            }
            self.patches.push(Patch { words, columns: u64::MAX });
        }
        space.layout().inspect(|layout| self.planes_mut().for_each(|plane| layout.join_outer(plane)));
    }

    /// The cells within `rect`.
    pub fn to_sheet(&self, space: &Space, rect: &Rect, budget: &Budget) -> Result<Sheet, OutOfMemory> {
        let mut sheet = Sheet::new(self.background);
        // A sheet has no sign bit, so a sign fills every square from its own on.
        let mut add = |corner: Point, index: usize, square: &Square| {
            if !is_zero(square) {
                let end = if self.is_signed() && index + 1 == self.depth() { 64 } else { index + 1 };
                sheet.tile_mut(corner, end)[index..end].fill(*square);
            }
            budget.allows(sheet.bytes())
        };
        let rect = rect.intersection(&self.rect);
        for (index, plane) in self.planes().enumerate() {
            match &space.form {
                Form::Tiled(atlas) => {
                    let squares = plane.as_chunks::<TILE_WORDS>().0;
                    let copy = |tile: usize| add(atlas.corner(tile), index, &squares[tile]);
                    match rect.grown([64, 64, 0, 0]).volume() / 4096 {
                        _ if rect.is_empty() => {}
                        near if near < atlas.count() as u64 => {
                            places_in(&rect).map(|place| atlas.find(place)).try_for_each(copy)?
                        }
                        _ => (1..atlas.count()).try_for_each(copy)?,
                    }
                }
                Form::Dense(layout) => {
                    let Rect { low, high } = rect.intersection(&layout.window);
                    let tiles = Rect {
                        low: [low[0] >> 6, low[1] >> 6, low[2], low[3]],
                        high: [(high[0] + 63) >> 6, (high[1] + 63) >> 6, high[2], high[3]],
                    };
                    for [column, row, z, w] in tiles.cells() {
                        let (x, top, mut square) = (column * 64, row * 64, [0; 64]);
                        let columns = bit_span(low[0] - x, high[0] - x);
                        let mut at = layout.index([x, top.max(low[1]), z, w]);
                        for y in top.max(low[1])..(top + 64).min(high[1]) {
                            square[y as usize & 63] = word_at(plane, at) & columns;
                            at += layout.pitch[1];
                        }
                        add([x, top, z, w], index, &square)?;
                    }
                }
            }
        }
        if space.layout().is_none() && rect != self.rect {
            sheet.crop(&rect);
        }
        Ok(sheet)
    }

    pub fn depth(&self) -> usize {
        depth_of(self.range)
    }

    pub fn is_signed(&self) -> bool {
        self.range.low < 0
    }

    #[inline]
    pub fn plane(&self, index: usize) -> &[u64] {
        &self.words[index * self.plane_words..][..self.plane_words]
    }

    #[inline]
    pub fn plane_mut(&mut self, index: usize) -> &mut [u64] {
        &mut self.words[index * self.plane_words..][..self.plane_words]
    }

    pub fn planes(&self) -> impl DoubleEndedIterator<Item = &[u64]> + ExactSizeIterator {
        (0..self.depth()).map(|index| self.plane(index))
    }

    /// All the planes that there is room for.
    pub fn planes_mut(&mut self) -> impl Iterator<Item = &mut [u64]> {
        self.words.chunks_mut(self.plane_words)
    }

    /// What a bit in each plane is worth.
    pub fn worth(&self, index: usize) -> i64 {
        if self.is_signed() && index + 1 == self.depth() { -1 << index } else { 1 << index }
    }

    /// The value at a bit.
    pub fn value(&self, at: usize) -> i64 {
        self.planes().enumerate().fold(self.background, |value, (index, plane)| {
            value ^ if bit(plane, at) { self.worth(index) } else { 0 }
        })
    }

    /// Sets the value at a bit, which is one of the field's range.
    pub fn set(&mut self, at: usize, value: i64) {
        let bits = value ^ self.background;
        (0..self.depth()).for_each(|index| set_bit(self.plane_mut(index), at, bits >> index & 1 == 1));
    }

    /// Narrows a wide range to the planes that the words in `span` need.
    pub fn trim(&mut self, span: Range<usize>) {
        let plane = |index: usize| &self.plane(index)[span.clone()];
        let (mut depth, mut is_signed) = (self.depth(), self.is_signed());
        is_signed &= self.background < 0 || !is_zero(plane(depth.saturating_sub(1)));
        let is_spare =
            |index: usize| if is_signed { plane(index) == plane(index - 1) } else { is_zero(plane(index)) };
        while depth > 1 && range_of(depth - 1, is_signed).contains(self.background) && is_spare(depth - 1) {
            depth -= 1;
        }
        let range = rounded(range_of(depth, is_signed));
        if depth_of(range) <= self.depth() {
            self.range = range;
        }
    }

    /// Whether two fields of one space have the same values. `hint` is a word to try first, and is left at a difference.
    pub fn equals(&self, other: &Self, space: &Space, hint: &mut usize) -> bool {
        if self.background != other.background {
            return false;
        }
        let span = space.span(&self.rect.hull(&other.rect));
        let middle = (*hint).clamp(span.start, span.end);
        (0..self.depth().max(other.depth()) + usize::from(self.is_signed() != other.is_signed())).all(
            |index| {
                let (a, b) = match (self.extended(index), other.extended(index)) {
                    (Some(a), Some(b)) => (a, b),
                    (a, b) => return a.or(b).is_none_or(|plane| is_zero(&plane[span.clone()])),
                };
                let mut starts = (middle..span.end).step_by(64).chain((span.start..middle).step_by(64));
                let differs = starts
                    .find(|&start| a[start..span.end.min(start + 64)] != b[start..span.end.min(start + 64)]);
                differs.inspect(|&start| *hint = start).is_none()
            },
        )
    }

    /// A plane of any bit; `None` stands for zeros.
    fn extended(&self, index: usize) -> Option<&[u64]> {
        (index < self.depth() || self.is_signed()).then(|| self.plane(index.min(self.depth() - 1)))
    }

    /// The smallest rectangle around the cells that differ from the background, which lie `within` another.
    pub fn bounds(&self, space: &Space, within: &Rect) -> Rect {
        let (mut bounds, within) = (Rect::EMPTY, within.intersection(&self.rect));
        for plane in self.planes() {
            if let Some(layout) = space.layout().filter(|layout| layout.grid.shape.dimensions <= 2) {
                bounds = bounds.hull(&layout.flat_bounds(plane, &within));
                continue;
            }
            let (mut low, mut high) = ([i64::MAX; 4], [i64::MIN; 4]);
            space.each_word(&within, |at, cell @ [x, ..], mask| {
                let word = plane[at] & mask;
                if word != 0 {
                    (low[0], high[0]) = (
                        low[0].min(x + i64::from(word.trailing_zeros())),
                        high[0].max(x + 64 - i64::from(word.leading_zeros())),
                    );
                    (1..4).for_each(|axis| {
                        (low[axis], high[axis]) = (low[axis].min(cell[axis]), high[axis].max(cell[axis] + 1))
                    });
                }
            });
            bounds = if low[0] < high[0] { bounds.hull(&Rect { low, high }) } else { bounds };
        }
        bounds
    }
}
