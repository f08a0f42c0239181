//! Leaves that read no cells: coordinates and chance.

use std::sync::Arc;

use crate::engine::planes::board::{Attempt, Board};
use crate::engine::store::depth::rounded;
use crate::engine::store::field::Field;
use crate::grid::geometry::{ORIGIN, Point};
use crate::ir::{Interval, random_seed, random_word};

/// Each of the low six bits of `x`, across a word that starts at a multiple of 64.
const COLUMN_BITS: [u64; 6] = [
    0xaaaa_aaaa_aaaa_aaaa,
    0xcccc_cccc_cccc_cccc,
    0xf0f0_f0f0_f0f0_f0f0,
    0xff00_ff00_ff00_ff00,
    0xffff_0000_ffff_0000,
    0xffff_ffff_0000_0000,
];

pub fn random(board: &mut Board, key: i64, bits: u32) -> Attempt<Arc<Field>> {
    generated(board, Interval::new(0, (1 << bits) - 1), |cell, bit| {
        random_word(random_seed(key, cell), bit as u32)
    })
}

/// Where a random number is below a bound.
pub fn chance(board: &mut Board, key: i64, bits: u32, below: i64) -> Attempt<Arc<Field>> {
    generated(board, Interval::BOOL, |cell, _| {
        if below >> bits > 0 { u64::MAX } else { lucky(random_seed(key, cell), bits, below.max(0)) }
    })
}

pub fn coordinate(board: &mut Board, axis: usize) -> Attempt<Arc<Field>> {
    let space = &board.state.space;
    let cells = space.layout().map_or_else(|| space.grid.extent(), |layout| layout.window);
    let range = Interval::new(cells.low[axis].min(0), (cells.high[axis] - 1).max(0));
    let range = if space.grid.shape.is_endless() { rounded(range) } else { range };
    let mut field = Field::new(space, range, 0, &board.budget)?;
    let mut planes: Vec<&mut [u64]> = field.planes_mut().collect();
    space.each_word(&space.grid.extent(), |at, first, mask| {
        // Along `x`, a word's later cells may lie past a multiple of 64.
        let skew = if axis == 0 { first[0] as u32 & 63 } else { 0 };
        let spread = |c: i64, bit: usize| ((c >> bit & 1) as u64).wrapping_neg();
        for (bit, plane) in planes.iter_mut().enumerate() {
            let (low, high) = (spread(first[axis], bit), spread(first[axis] + 64, bit));
            plane[at] |= mask
                & match COLUMN_BITS.get(bit) {
                    Some(word) if axis == 0 => word.rotate_right(skew),
                    _ => high ^ (low ^ high) & u64::MAX >> skew,
                };
        }
    });
    Ok(board.finished(field, Some(ORIGIN)))
}

/// A field from each of its bits' words, for the 64 cells from a multiple of 64 on.
fn generated(board: &mut Board, range: Interval, word: impl Fn(Point, usize) -> u64) -> Attempt<Arc<Field>> {
    let space = &board.state.space;
    let mut field = Field::new(space, range, 0, &board.budget)?;
    for (bit, plane) in field.planes_mut().enumerate() {
        let mut last = None;
        space.each_word(&space.grid.extent(), |at, [x, y, z, w], mask| {
            let (first, skew) = ([x & !63, y, z, w], x & 63);
            let low =
                last.filter(|&(cell, _)| cell == first).map_or_else(|| word(first, bit), |(_, word)| word);
            let second = [first[0] + 64, y, z, w];
            last = (skew != 0).then(|| (second, word(second, bit)));
            plane[at] |= mask & last.map_or(low, |(_, high)| low >> skew | high << (64 - skew));
        });
    }
    Ok(board.finished(field, Some(ORIGIN)))
}

/// The cells whose random number is below a bound. It is compared from its highest bit until all are decided.
#[inline]
fn lucky(seed: u64, bits: u32, below: i64) -> u64 {
    let (mut less, mut undecided) = (0, u64::MAX);
    for bit in (below.trailing_zeros()..bits).rev() {
        let (word, bound) = (random_word(seed, bit), ((below >> bit & 1) as u64).wrapping_neg());
        less |= undecided & bound & !word;
        undecided &= !(word ^ bound);
        if undecided == 0 {
            break;
        }
    }
    less
}
