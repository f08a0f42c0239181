//! A look-up in a constant list, as a decision diagram on the bits of the index.
//!
//! Each bit of the result starts as a row of constants. The lowest bit of the index chooses between neighbours in
//! that row, the next between neighbours of what is left, and so on. Equal choices are made once.

use rustc_hash::FxHashMap;

use super::gates::{Circuit, Wire};
use super::number::{Bits, Number};
use crate::engine::store::depth::width;
use crate::ir::Interval;

impl Circuit {
    /// The item at an index, or `beyond` where that is outside the list.
    pub fn look_up(&mut self, items: &[i64], index: &Number, beyond: i64) -> Number {
        let all = Interval::new(0, items.len() as i64 - 1);
        let reached = &items[..items.len().min(index.range().high.saturating_add(1).max(0) as usize)];
        let Some(range) = reached.iter().map(|&item| Interval::exactly(item)).reduce(Interval::hull) else {
            return Number::constant(beyond);
        };
        let (address, mut made) =
            (self.bits(index, width(0, reached.len() as i128 - 1)), FxHashMap::default());
        let column = |bit: usize| {
            let row: Vec<Wire> = reached.iter().map(|item| Wire::constant(item >> bit & 1 == 1)).collect();
            let halve = |row: Vec<Wire>, &wire: &Wire| {
                let choose = |pair: &[Wire]| match *pair {
                    [no, yes] if no != yes => {
                        *made.entry((wire, yes, no)).or_insert_with(|| self.choose(wire, yes, no))
                    }
                    _ => pair[0],
                };
                row.chunks(2).map(choose).collect()
            };
            address.iter().fold(row, halve)[0]
        };
        let bits: Bits = (0..width(range.low.into(), range.high.into())).map(column).collect();
        let item = range.value().map_or_else(|| Number::from_bits(&bits, range), Number::constant);
        if all.covers(index.range()) {
            return item;
        }
        let is_within = self.member(index, &[all]);
        self.select(is_within, &item, &Number::constant(beyond))
    }
}
