//! A dense layout: every cell of a window, row after row, in one run of words.
//!
//! A word's lowest bit is its westmost cell. Any neighbour is a fixed number of bits away, so a tape treats a plane
//! as one long line and never thinks of edges. Padding makes that right. Beyond a wall it is 0; beyond a wrapping
//! edge it copies the cells that it stands for. A row's tail pads both that row's east and the next row's west:
//!
//! ```text
//!   a b c d e | a . . j      a torus five cells wide, padded by one
//!   f g h i j | f . . o
//! ```
//!
//! Rows start on words, unless the layout is packed: a narrow grid with many rows and only walls has several to a word.

use std::ops::Range;

use crate::base::memory::{Budget, OutOfMemory};
use crate::grid::geometry::{AXES, Edge, Grid, Point, Rect, Seam};
use crate::grid::sheet::{bit_span, set_bits};

/// Room for a tape's last vector and for a slide's second word, at both ends of a plane.
const GUARD_WORDS: usize = 24;

#[derive(Clone, Debug)]
pub struct Layout {
    pub grid: Grid,
    pub window: Rect,
    /// How far beyond the window a tape may read.
    pub pad: Point,
    /// The bits from one cell to the next along each axis.
    pub pitch: [usize; AXES],
    /// The words from the window's first row to the end of its last.
    pub body: Range<usize>,
    pub plane_words: usize,
    /// The first word of the padding rows.
    guard: usize,
    /// Each bit of padding beyond a twisted seam, with the bit that it copies.
    twists: Vec<(usize, usize)>,
}

#[inline]
pub fn bit(plane: &[u64], index: usize) -> bool {
    plane[index / 64] >> (index % 64) & 1 == 1
}

#[inline]
pub fn set_bit(plane: &mut [u64], index: usize, value: bool) {
    plane[index / 64] = plane[index / 64] & !(1 << (index % 64)) | u64::from(value) << (index % 64);
}

/// The bits of `low` from `by` up, then the low bits of `high`. `by` is under 64.
#[inline(always)]
pub fn funnel(low: u64, high: u64, by: u32) -> u64 {
    low >> by | high << 1 << (63 - by)
}

/// The 64 bits from `index` on.
#[inline]
pub fn word_at(plane: &[u64], index: usize) -> u64 {
    ((u128::from(plane[index / 64]) | u128::from(plane[index / 64 + 1]) << 64) >> (index % 64)) as u64
}

/// Inverts the bits of `word` from `index` on.
#[inline]
pub fn flip_word_at(plane: &mut [u64], index: usize, word: u64) {
    let wide = u128::from(word) << (index % 64);
    plane[index / 64] ^= wide as u64;
    plane[index / 64 + 1] ^= (wide >> 64) as u64;
}

impl Layout {
    /// `window` spans the grid's finite axes, and whole words along an endless `x`. With up to `loose_rows` it is not packed.
    pub fn new(
        grid: Grid,
        (window, pad): (Rect, Point),
        loose_rows: u64,
        budget: &Budget,
    ) -> Result<Self, OutOfMemory> {
        let size = window.size();
        let tail = match grid.shape.edges[0] {
            Edge::Wall => pad[0],
            Edge::Wrap => 2 * pad[0],
            Edge::Endless => 0,
        };
        let padded = |axis: usize| (size[axis] + 2 * pad[axis]) as u64;
        let (rows, width) = ((1..AXES).map(padded).fold(1, u64::saturating_mul), (size[0] + tail) as u64);
        let is_packed = width <= 32 && rows > loose_rows && !grid.shape.wraps() && !grid.shape.is_endless();
        let row_bits = if is_packed { width } else { width.next_multiple_of(64) };
        budget.allows(rows.div_ceil(8).saturating_mul(row_bits))?;

        let mut pitch = [1, row_bits as usize, 0, 0];
        (2..AXES).for_each(|axis| pitch[axis] = pitch[axis - 1] * padded(axis - 1) as usize);
        let guard = GUARD_WORDS
            + 2 * (pad[0] as usize).div_ceil(64)
            + if grid.shape.wraps() { pitch[1] / 64 } else { 0 };
        let guard = guard.next_multiple_of(8);
        let bits_to = |row: Point| (1..AXES).map(|axis| row[axis] as usize * pitch[axis]).sum::<usize>();
        let (before, within) =
            (bits_to(pad).div_ceil(64), (bits_to(size.map(|side| side - 1)) + pitch[1]).div_ceil(64));
        let body = guard + before..guard + before + within;
        let plane_words = (body.end + before + guard).next_multiple_of(8);
        let mut layout = Self { grid, window, pad, pitch, body, plane_words, guard, twists: Vec::new() };
        if grid.shape.seam != Seam::Plain {
            layout.twists = layout.find_twists();
        }
        Ok(layout)
    }

    fn find_twists(&self) -> Vec<(usize, usize)> {
        let ([width, height, ..], [across, down, ..]) = (self.grid.size, self.pad);
        let bands = [
            Rect::flat(-across, -down, width + 2 * across, down),
            Rect::flat(-across, height, width + 2 * across, down),
            Rect::flat(-across, 0, across, height),
            Rect::flat(width, 0, across, height),
        ];
        let cells = bands.into_iter().flat_map(|band| band.cells());
        cells.filter_map(|point| Some((self.index(point), self.index(self.grid.locate(point)?)))).collect()
    }

    #[inline]
    pub fn is_packed(&self) -> bool {
        self.pitch[1] < 64
    }

    /// The words from one row to the next, or 1 if rows are packed.
    #[inline]
    pub fn stride(&self) -> usize {
        self.pitch[1].div_ceil(64)
    }

    /// How many bits further on the cell at `offset` is.
    #[inline]
    pub fn distance(&self, offset: Point) -> isize {
        (0..AXES).map(|axis| offset[axis] as isize * self.pitch[axis] as isize).sum()
    }

    /// The bit that holds a cell.
    pub fn index(&self, cell: Point) -> usize {
        (self.body.start * 64).wrapping_add_signed(
            self.distance(std::array::from_fn(|axis| cell[axis] - self.window.low[axis])),
        )
    }

    /// The cell that a bit of the body holds.
    pub fn cell(&self, index: usize) -> Point {
        let (mut rest, mut cell) = (index - self.body.start * 64, self.window.low);
        for axis in (1..self.grid.shape.dimensions.max(2)).rev() {
            cell[axis] += (rest / self.pitch[axis]) as i64;
            rest %= self.pitch[axis];
        }
        cell[0] += rest as i64;
        cell
    }

    /// The words from the first row that `rect` touches to the end of the last.
    pub fn span(&self, rect: &Rect) -> Range<usize> {
        let (window, mut first, mut last) = (&self.window, 0, 0);
        for axis in 0..AXES {
            let (low, high) = (rect.low[axis].max(window.low[axis]), rect.high[axis].min(window.high[axis]));
            if low >= high {
                return self.body.start..self.body.start;
            }
            let bits =
                |to: i64| if axis == 0 { 0 } else { (to - window.low[axis]) as usize * self.pitch[axis] };
            (first, last) = (first + bits(low), last + bits(high - 1));
        }
        self.body.start + first / 64..self.body.start + (last + self.pitch[1]).div_ceil(64)
    }

    /// Visits each word of each row of `rect`, with the cell that its lowest bit would be in that row, and the bits
    /// that are the row's. A packed word is visited once for each of its rows.
    #[inline(always)]
    pub fn each_word(&self, rect: &Rect, mut visit: impl FnMut(usize, Point, u64)) {
        let rect = rect.intersection(&self.window);
        for first @ [x, y, z, w] in rect.rows() {
            let start = self.index(first) as i64;
            let end = start + rect.high[0] - x;
            for word in start >> 6..(end + 63) >> 6 {
                visit(
                    word as usize,
                    [x + word * 64 - start, y, z, w],
                    bit_span(start - word * 64, end - word * 64),
                );
            }
        }
    }

    /// For each word of the span of `rect`, the bits that lie in it.
    pub fn masks(&self, rect: &Rect) -> Vec<u64> {
        let span = self.span(rect);
        let mut masks = vec![0; span.len()];
        self.each_word(rect, |at, _, mask| masks[at - span.start] |= mask);
        masks
    }

    /// The smallest rectangle around a plane's cells within `rect`, in two dimensions. It works inwards from each side.
    #[inline]
    pub fn flat_bounds(&self, plane: &[u64], rect: &Rect) -> Rect {
        let (span, stride, width) = (self.span(rect), self.stride(), self.window.size()[0]);
        if self.is_packed() {
            return self.packed_bounds(&plane[span.clone()], span.start).unwrap_or(Rect::EMPTY);
        }
        let (rows, last) = (&plane[span.clone()], (width as usize - 1) / 64);
        let cells = |word: usize| bit_span(0, width - 64 * word as i64);
        let is_used = |row: &[u64]| row[last] & cells(last) != 0 || row[..last].iter().any(|&word| word != 0);
        let Some(top) = rows.chunks_exact(stride).position(is_used) else { return Rect::EMPTY };
        let bottom = rows.chunks_exact(stride).rposition(is_used).unwrap_or(top) + 1;
        let rows = &rows[top * stride..bottom * stride];
        let column = |word: usize| {
            let bits = rows.chunks_exact(stride).fold(0, |bits, row| bits | row[word]) & cells(word);
            let (x, first, spare) = (64 * word as i64, bits.trailing_zeros(), bits.leading_zeros());
            (bits != 0).then_some((x + i64::from(first), x + 64 - i64::from(spare)))
        };
        let left = (0..=last).find_map(column).map_or(0, |ends| ends.0);
        let right = (0..=last).rev().find_map(column).map_or(0, |ends| ends.1);
        let [x, y, ..] = self.cell(span.start * 64);
        Rect::flat(x + left, y + top as i64, right - left, (bottom - top) as i64)
    }

    /// The same for some packed words, from the word `start` on.
    fn packed_bounds(&self, words: &[u64], start: usize) -> Option<Rect> {
        let (first, last) =
            (words.iter().position(|&word| word != 0)?, words.iter().rposition(|&word| word != 0)?);
        let cell = |word: usize, bit: usize| self.cell(64 * (start + word) + bit);
        let (top, bottom) = (
            cell(first, words[first].trailing_zeros() as usize)[1],
            cell(last, words[last].ilog2() as usize)[1],
        );
        // The same columns come round again after as many words as a row has bits.
        let mut folded = [0; 32];
        for lap in words[first..=last].chunks(self.pitch[1]) {
            folded.iter_mut().zip(lap).for_each(|(folded, word)| *folded |= word);
        }
        let columns =
            (first..).zip(folded).flat_map(|(word, bits)| set_bits(bits).map(move |bit| cell(word, bit)[0]));
        let (left, right) = columns.fold((i64::MAX, 0), |(left, right), x| (left.min(x), right.max(x)));
        Some(Rect::flat(left, top, right + 1 - left, bottom + 1 - top))
    }

    /// Clears the cells outside `rect`, among the rows of `span`.
    pub fn clear_outside(&self, plane: &mut [u64], span: Range<usize>, rect: &Rect) {
        let (left, kept) = (self.window.low[0], self.span(rect));
        let columns: Vec<u64> = (left..)
            .step_by(64)
            .take(self.stride())
            .map(|x| bit_span(rect.low[0] - x, rect.high[0] - x))
            .collect();
        for start in span.step_by(self.stride()) {
            let (row, is_flat) = (&mut plane[start..][..self.stride()], self.grid.shape.dimensions <= 2);
            let is_within = || {
                let [_, y, z, w] = self.cell(start * 64);
                rect.contains([rect.low[0], y, z, w])
            };
            if kept.contains(&start) && (is_flat || is_within()) {
                row.iter_mut().zip(&columns).for_each(|(word, columns)| *word &= columns);
            } else {
                row.fill(0);
            }
        }
        self.join(plane);
    }

    /// Fills in the padding beyond every wrapping edge.
    pub fn join(&self, plane: &mut [u64]) {
        self.join_rows(plane, 0, self.body.clone());
        self.join_outer(plane);
    }

    /// As `join`, where the tails of the body's rows are right already.
    pub fn join_outer(&self, plane: &mut [u64]) {
        if !self.grid.shape.wraps() {
            return;
        }
        let (size, end) = (self.window.size(), self.plane_words - self.guard);
        let mut copied_inside = false;
        for axis in (1..AXES).filter(|&axis| self.grid.shape.edges[axis] == Edge::Wrap) {
            let (pad, side, step) = (self.pad[axis], size[axis], self.pitch[axis] / 64);
            let slab = step * (side + 2 * pad) as usize;
            copied_inside |= self.grid.shape.dimensions > 2;
            for start in (self.guard..=end - slab).step_by(slab) {
                for ghost in (-pad..0).chain(side..side + pad) {
                    let at = |position: i64| start + (position + pad) as usize * step;
                    plane.copy_within(at(ghost.rem_euclid(side))..at(ghost.rem_euclid(side) + 1), at(ghost));
                }
            }
        }
        let rows = self.guard..self.guard + self.pitch[3] / 64 * (size[3] + 2 * self.pad[3]) as usize;
        if copied_inside || self.pad[2..] != [0, 0] {
            self.join_rows(plane, 0, rows);
        } else {
            self.join_rows(plane, 0, rows.start..self.body.start);
            self.join_rows(plane, 0, self.body.end..rows.end);
        }
        for &(ghost, cell) in &self.twists {
            set_bit(plane, ghost, bit(plane, cell));
        }
    }

    /// Where `x` wraps, fills in each tail before, between and after some rows. `part` is the words of a plane from
    /// `start` on; a tail is left alone if either of its rows lies outside that.
    #[inline]
    pub fn join_rows(&self, part: &mut [u64], start: usize, rows: Range<usize>) {
        if self.grid.shape.edges[0] != Edge::Wrap {
            return;
        }
        let (stride, width, pad) = (self.stride(), self.grid.size[0] as usize, self.pad[0] as usize);
        let (first, end) = (rows.start - start, rows.end - start);
        let part_end = if end + stride <= part.len() { end + stride } else { end };
        // Chunks would take a division, which costs as much as a block's tails do.
        let mut rest = &mut part[first.checked_sub(stride).unwrap_or(first)..part_end];
        let mut rows = std::iter::from_fn(|| rest.split_off_mut(..stride));
        let Some(mut row) = rows.next() else { return };
        let (last, used, pad_mask) = (width / 64, width % 64, bit_span(0, pad as i64));
        if used == 0 && pad <= 32 {
            let east_mask = pad_mask.reverse_bits();
            for next in rows {
                row[stride - 1] = row[0] & pad_mask | next[stride - 2] & east_mask;
                row = next;
            }
            return;
        }
        if pad <= width.min(32) {
            // The tail is at most two words, and the cells that it copies lie in at most two.
            let (foot, cells) = (width - pad, (1 << used) - 1);
            for next in rows {
                let east =
                    (u128::from(next[foot / 64]) | u128::from(next[(width - 1) / 64]) << 64) >> (foot % 64);
                let tail = u128::from(row[last] & cells) | u128::from(row[0] & pad_mask) << used;
                row[stride - 1] = (tail >> 64) as u64;
                row[last] = tail as u64;
                row[stride - 1] |= (east as u64) << (64 - pad);
                row = next;
            }
            return;
        }
        for next in rows {
            row[last] &= (1 << used) - 1;
            row[last + 1..].fill(0);
            // A piece at a time, since the padding may be wider than a word, or than the row.
            let mut done = 0;
            while done < pad {
                let (head, foot) = (done % width, (width - pad % width + done) % width);
                let count = (pad - done).min(width - head).min(width - foot).min(64);
                let piece = bits_at(row, head, count);
                or_bits_at(row, width + done, piece);
                or_bits_at(row, stride * 64 - pad + done, bits_at(next, foot, count));
                done += count;
            }
            row = next;
        }
    }
}

/// As [`word_at`], for the bits of one row, which has no word to spare.
#[inline]
fn bits_at(row: &[u64], index: usize, count: usize) -> u64 {
    let high = u128::from(row.get(index / 64 + 1).copied().unwrap_or(0));
    ((u128::from(row[index / 64]) | high << 64) >> (index % 64)) as u64 & u64::MAX >> (64 - count)
}

#[inline]
fn or_bits_at(row: &mut [u64], index: usize, bits: u64) {
    let wide = u128::from(bits) << (index % 64);
    row[index / 64] |= wide as u64;
    if let Some(word) = row.get_mut(index / 64 + 1) {
        *word |= (wide >> 64) as u64;
    }
}
