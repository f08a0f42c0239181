//! Cells with weights, in reading order, where the one that holds a ticket is found in a few steps.
//!
//! It is a B-tree whose entries carry their totals, and whose leaves are words of 64 cells. Memory follows the cells
//! that it has, wherever they lie.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::grid::geometry::Point;
use crate::grid::sheet::{Sheet, set_bits};

/// A node with more entries is split. Nodes are never joined, only dropped when empty.
const MOST_ENTRIES: usize = 24;

#[derive(Default)]
pub struct Tally {
    root: Vec<Entry>,
    total: u64,
    words: u64,
    is_weighted: bool,
    /// Words that share a hash, joined. Most cells that are to be removed are not there, which this shows at a glance.
    /// It is made when it is first wanted, and again once it has been given more cells than it has words.
    sieve: Vec<u64>,
    sieved: usize,
}

struct Entry {
    /// A word's own, or one that none below a node is less than.
    key: u128,
    total: u64,
    content: Content,
}

enum Content {
    /// Its cells, and their weights in order unless all are 1.
    Word(u64, Vec<u32>),
    Node(Vec<Entry>),
}

/// Sorts words in reading order.
#[inline]
fn key_of([x, y, z, w]: Point) -> u128 {
    [w, z, y, x >> 6].into_iter().fold(0, |key, c| key << 32 | u128::from(c as u32 ^ 1 << 31))
}

#[inline]
fn cell_of(key: u128, column: usize) -> Point {
    let [x, y, z, w] = [0, 32, 64, 96].map(|shift| i64::from(((key >> shift) as u32 ^ 1 << 31) as i32));
    [x << 6 | column as i64, y, z, w]
}

/// Each cell of a word, by its column, with its weight.
#[inline]
fn weighed(cells: u64, weights: &[u32]) -> impl Iterator<Item = (usize, u64)> {
    set_bits(cells).enumerate().map(|(at, column)| (column, weights.get(at).map_or(1, |&own| own.into())))
}

fn node(entries: Vec<Entry>) -> Entry {
    let (key, total) = (entries[0].key, entries.iter().map(|entry| entry.total).sum());
    Entry { key, total, content: Content::Node(entries) }
}

impl Tally {
    /// The cells of a sheet whose background is 0, with their values as weights.
    pub fn of(sheet: &Sheet) -> Self {
        let (mut root, mut is_weighted) = (Vec::new(), false);
        for ([x, y, z, w], squares) in sheet.tiles() {
            is_weighted |= squares.len() > 1;
            for row in 0..64 {
                let cells = squares.iter().fold(0, |cells, square| cells | square[row]);
                if cells == 0 {
                    continue;
                }
                let weight = |column: usize| {
                    squares
                        .iter()
                        .rev()
                        .fold(0, |value, square| value << 1 | (square[row] >> column & 1) as u32)
                };
                let weights =
                    if squares.len() > 1 { set_bits(cells).map(weight).collect() } else { Vec::new() };
                let planes = squares.iter().enumerate();
                let total = planes.map(|(bit, square)| u64::from(square[row].count_ones()) << bit).sum();
                let (key, content) = (key_of([x, y + row as i64, z, w]), Content::Word(cells, weights));
                root.push(Entry { key, total, content });
            }
        }
        root.sort_unstable_by_key(|entry| entry.key);
        let (words, total) = (root.len() as u64, root.iter().map(|entry| entry.total).sum());
        while root.len() > MOST_ENTRIES {
            let mut rest = root.into_iter().peekable();
            let next = || rest.peek().is_some().then(|| node(rest.by_ref().take(MOST_ENTRIES).collect()));
            root = std::iter::from_fn(next).collect();
        }
        Self { root, total, words, is_weighted, ..Self::default() }
    }

    /// The sum of the weights.
    pub fn total(&self) -> u64 {
        self.total
    }

    /// About the most memory that it holds.
    pub fn bytes(&self) -> u64 {
        self.words * (3 * size_of::<Entry>() as u64 + if self.is_weighted { 256 } else { 0 })
    }

    #[inline(always)]
    pub fn remove(&mut self, cell: Point) {
        if self.total > 0 && self.sieve_word(key_of(cell)).is_none_or(|word| *word >> (cell[0] & 63) & 1 == 1)
        {
            self.set(cell, 0);
        }
    }

    #[inline(always)]
    fn sieve_word(&mut self, key: u128) -> Option<&mut u64> {
        let at = FxBuildHasher.hash_one(key) as usize & self.sieve.len().wrapping_sub(1);
        self.sieve.get_mut(at)
    }

    #[cold]
    fn make_sieve(&mut self) {
        (self.sieve, self.sieved) = (vec![0; (4 * self.words as usize).next_power_of_two().max(64)], 0);
        let root = std::mem::take(&mut self.root);
        each_word(&root, &mut |key, cells, _| {
            self.sieve_word(key).into_iter().for_each(|word| *word |= cells)
        });
        self.root = root;
    }

    /// Gives a cell a weight, or with 0 takes it out.
    pub fn set(&mut self, cell: Point, weight: u32) {
        if self.sieved >= self.sieve.len() {
            self.make_sieve();
        }
        if let Some(word) = self.sieve_word(key_of(cell)).filter(|_| weight > 0) {
            *word |= 1 << (cell[0] & 63);
            self.sieved += 1;
        }
        let gain = set(&mut self.root, (key_of(cell), cell[0] as u32 & 63), weight, &mut self.words);
        (self.total, self.is_weighted) =
            (self.total.wrapping_add_signed(gain), self.is_weighted || weight > 1);
        if self.root.len() > MOST_ENTRIES {
            let late = self.root.split_off(MOST_ENTRIES / 2);
            self.root = vec![node(std::mem::take(&mut self.root)), node(late)];
        }
    }

    /// The cell that holds a ticket below the total, and its weight.
    pub fn holder(&self, mut ticket: u64) -> (Point, u64) {
        let mut holds = |total: u64| ticket.checked_sub(total).map(|rest| ticket = rest).is_none();
        let mut entries = &self.root;
        loop {
            let entry = entries.iter().find(|entry| holds(entry.total)).expect("a ticket is below the total");
            match &entry.content {
                Content::Node(inner) => entries = inner,
                Content::Word(cells, weights) => {
                    let own = weighed(*cells, weights).find(|cell| holds(cell.1));
                    let (column, weight) = own.expect("a word's total is that of its cells");
                    return (cell_of(entry.key, column), weight);
                }
            }
        }
    }

    /// Visits each cell in reading order, with its weight.
    pub fn each(&self, visit: &mut impl FnMut(Point, u64)) {
        each_word(&self.root, &mut |key, cells, weights| {
            weighed(cells, weights).for_each(|(column, own)| visit(cell_of(key, column), own))
        });
    }
}

fn each_word(entries: &[Entry], visit: &mut impl FnMut(u128, u64, &[u32])) {
    for entry in entries {
        match &entry.content {
            Content::Node(inner) => each_word(inner, visit),
            Content::Word(cells, weights) => visit(entry.key, *cells, weights),
        }
    }
}

/// Sets a cell below a node, and says what that adds to the node's total.
fn set(entries: &mut Vec<Entry>, (key, column): (u128, u32), weight: u32, words: &mut u64) -> i64 {
    let after = entries.partition_point(|entry| entry.key <= key);
    let at = after.saturating_sub(1);
    let gain = match entries.get_mut(at) {
        Some(Entry { key: least, content: Content::Node(inner), .. }) => {
            *least = key.min(*least);
            set(inner, (key, column), weight, words)
        }
        Some(Entry { key: own, content: Content::Word(cells, weights), .. }) if *own == key => {
            let gain = set_in_word(cells, weights, column, weight);
            *words -= u64::from(*cells == 0);
            gain
        }
        _ if weight == 0 => return 0,
        _ => {
            let content = Content::Word(1 << column, if weight > 1 { vec![weight] } else { Vec::new() });
            entries.insert(after, Entry { key, total: weight.into(), content });
            *words += 1;
            return weight.into();
        }
    };
    let entry = &mut entries[at];
    entry.total = entry.total.wrapping_add_signed(gain);
    if entry.total == 0 {
        entries.remove(at);
    } else if let Content::Node(inner) = &mut entry.content
        && inner.len() > MOST_ENTRIES
    {
        let late = node(inner.split_off(MOST_ENTRIES / 2));
        entry.total -= late.total;
        entries.insert(at + 1, late);
    }
    gain
}

#[inline]
fn set_in_word(cells: &mut u64, weights: &mut Vec<u32>, column: u32, weight: u32) -> i64 {
    let mut old = (*cells >> column & 1) as u32;
    if weight > 1 || !weights.is_empty() {
        let at = (*cells & !(u64::MAX << column)).count_ones() as usize;
        weights.resize(cells.count_ones() as usize, 1);
        if old != 0 {
            old = weights.remove(at);
        }
        if weight != 0 {
            weights.insert(at, weight);
        }
    }
    *cells = *cells & !(1 << column) | u64::from(weight != 0) << column;
    i64::from(weight) - i64::from(old)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::random_word;

    #[test]
    fn a_tally_that_grows_and_shrinks_agrees_with_a_sheet() {
        let (mut tally, mut sheet) = (Tally::default(), Sheet::new(0));
        for round in 0..30_000 {
            let [x, y, weight] = [0, 1, 2].map(|part| (random_word(round, part) >> 40) as i64);
            let cell = [x % 9 * 30 - 130, y % 300 - 150, x % 2, 0];
            let weight = if round > 9000 && weight % 16 > 0 { 0 } else { [0, 1, 1, 5][weight as usize % 4] };
            if weight == 0 {
                tally.remove(cell)
            } else {
                tally.set(cell, weight as u32)
            }
            sheet.set(cell, weight);
            if round % 3000 == 2999 {
                let tickets = sheet.cells().flat_map(|(cell, own)| (0..own).map(move |_| (cell, own as u64)));
                let tickets: Vec<_> = tickets.collect();
                for tally in [&tally, &Tally::of(&sheet)] {
                    assert!(
                        (0..tally.total()).map(|ticket| tally.holder(ticket)).eq(tickets.iter().copied())
                    );
                }
                assert_eq!(tally.words, Tally::of(&sheet).words);
            }
        }
    }
}
