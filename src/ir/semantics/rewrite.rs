//! Which of a rewrite's matches are taken. It depends on the key and on what matches, and not on how they were found.
//!
//! Matches are in order of their ways, and then in the reading order of their anchors. One seed keeps its world, so
//! these functions never change.

use rustc_hash::FxHashSet;

use crate::grid::geometry::{Grid, Point, add};
use crate::ir::{Op, Rewrite, Symbol, random_seed, random_word};

/// The message and the hint for a picture with no end of matches.
pub const EVERYWHERE: [&str; 2] = [
    "this picture matches the endless background",
    "put a character in it that the background lacks, or limit it, as with `where x in 0..9 and y in 0..9`",
];

/// About the memory that each match takes while [`disjoint`] chooses among them.
pub const MATCH_BYTES: u64 = 160;
/// How many bits of a logarithm follow its point.
const FRACTION_BITS: u32 = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Match {
    /// A position in the rewrite's ways.
    pub way: usize,
    pub anchor: Point,
    /// With the way's scale. It is not 0.
    pub weight: u64,
}

impl Match {
    /// The cells that it writes, each with what it writes there.
    #[inline]
    pub fn writes<'a>(self, rewrite: &'a Rewrite, grid: &Grid) -> impl Iterator<Item = (Point, &'a Symbol)> {
        let writes = rewrite.ways[self.way].writes.iter();
        writes.filter_map(move |(offset, symbol)| Some((grid.locate(add(self.anchor, *offset))?, &**symbol)))
    }
}

/// For `one`: a number below the total weight. Each match in turn holds as many numbers as it weighs.
#[inline]
pub fn ticket(key: i64, total: u64) -> u64 {
    ((u128::from(random_word(key as u64, 0)) * u128::from(total)) >> 64) as u64
}

/// For `all`: shuffles the matches, and keeps each that writes no cell which one before it has written.
///
/// The shuffle is a race in which each match waits for an exponential time divided by its weight, so that its chance of
/// coming before its rivals is in proportion to that weight.
pub fn disjoint(rewrite: &Rewrite, grid: &Grid, key: i64, mut matches: Vec<Match>) -> Vec<Match> {
    // Among equal weights the draws alone give the same order.
    let is_even = matches.windows(2).all(|pair| pair[0].weight == pair[1].weight);
    let runner = |(at, found): (usize, &Match)| {
        let seed = random_seed(Op::Mix.apply(key, found.way as i64), found.anchor);
        let draw = random_word(seed, found.anchor[0] as u32 & 63) | 1;
        (if is_even { 0 } else { (waiting_time(draw) << 32) / found.weight }, !draw, at)
    };
    let mut race: Vec<_> = matches.iter().enumerate().map(runner).collect();
    race.sort_unstable();
    let mut written = FxHashSet::with_capacity_and_hasher(matches.len(), Default::default());
    for (.., at) in race {
        let found = matches[at];
        let cells = || found.writes(rewrite, grid).map(|(cell, _)| cell.map(|c| c as i32));
        match cells().any(|cell| written.contains(&cell)) {
            true => matches[at].weight = 0,
            false => written.extend(cells()),
        }
    }
    matches.retain(|found| found.weight > 0);
    matches
}

/// `-log2(draw / 2^64)` in fixed point. Each squaring gives a bit, and no machine rounds it differently.
fn waiting_time(draw: u64) -> u64 {
    let whole = u64::from(draw.leading_zeros());
    let (mut mantissa, mut fraction) = (draw << whole >> 32, 0);
    for _ in 0..FRACTION_BITS {
        let square = mantissa * mantissa;
        (mantissa, fraction) = (square >> (31 + (square >> 63)), fraction << 1 | square >> 63);
    }
    ((whole + 1) << FRACTION_BITS) - fraction
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_waiting_time_is_the_logarithm_of_its_draw() {
        for draw in (0..1000).map(|count| random_word(7, count) >> (count % 64) | 1) {
            let (time, exact) = (waiting_time(draw) as f64, 64.0 - (draw as f64).log2());
            assert!((time / f64::from(1 << FRACTION_BITS) - exact).abs() < 1e-6, "{draw}");
        }
    }
}
