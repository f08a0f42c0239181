//! Folds over a neighbourhood, in a number of gates that grows with the logarithm of a rectangle's sides.
//!
//! The neighbourhood is cut into boxes, and a box is folded one axis at a time. A line of nine is three lines of
//! three, which are one gate read at three offsets.
//!
//! Folding along `x` first takes the fewest slides, but its result is then needed for the rows around a block too.
//! Where rows are long those would be most of the block, so there a small box is folded along `x` last. So is a tall
//! one anywhere, and its columns take their longest strides first, so that few values are needed far from a block.

use super::gates::Circuit;
use super::number::Number;
use crate::grid::geometry::{self, AXES, ORIGIN, Point};
use crate::ir::{Fold, Interval, Neighbourhood, Reduction};

/// A count of more cells than this has too many wires for one table.
const MOST_TABLED_CELLS: i64 = 14;

/// A box with more rows is tall.
const MOST_SHORT_ROWS: i64 = 64;

impl Circuit {
    pub fn window(&mut self, reduction: Reduction, value: &Number, neighbourhood: &Neighbourhood) -> Number {
        // A least or greatest value is found as a distance from the start, so that a cell off the grid adds 0.
        let start = Number::constant(reduction.start);
        let (is_sum, distance) = match reduction.fold {
            Fold::Min => (false, start.minus(value)),
            Fold::Max => (false, value.minus(&start)),
            _ => (true, value.clone()),
        };
        let radius = neighbourhood.radius();
        let each = self.map_bits(&distance, |circuit, wire| circuit.extend(wire, radius));

        // A sum with a hole in the middle is cheaper as the whole, less the middle.
        let filled =
            is_sum.then(|| Neighbourhood::new(neighbourhood.runs.iter().copied().chain([(ORIGIN, 1)])));
        let filled = filled.filter(|filled| filled.runs.len() < neighbourhood.runs.len());
        let mut total = Number::constant(0);
        for (corner, size) in boxes(filled.as_ref().unwrap_or(neighbourhood)) {
            let is_reversed = self.has_long_rows && size.iter().all(|&side| side <= 3);
            let is_tall = size[1] > MOST_SHORT_ROWS;
            let axes = (0..AXES).map(|axis| if is_reversed || is_tall { AXES - 1 - axis } else { axis });
            let folded = axes.fold(each.clone(), |part, axis| {
                self.line((is_sum, is_tall && axis > 0), &part, axis, size[axis])
            });
            let middle = geometry::add(corner, size.map(|side| (side - 1) / 2));
            let placed = self.displaced(&folded, middle);
            total = self.join(is_sum, &total, &placed);
        }
        match reduction.fold {
            Fold::Min => start.minus(&total),
            Fold::Max => start.plus(&total),
            _ if filled.is_none() => total,
            _ => {
                let (range, count) = (each.range(), neighbourhood.count());
                let bounds = Interval::new(range.low.saturating_mul(count), range.high.saturating_mul(count));
                let total = total.minus(&each).known_within(bounds);
                // The whole is never less than its middle, which for a bool is true of any bits.
                if range == Interval::BOOL && count <= MOST_TABLED_CELLS {
                    self.rule_out_beyond(&total);
                }
                total
            }
        }
    }

    /// The fold of `length` cells along an axis, from `(length - 1) / 2` before the cell. Lines of several lengths share
    /// their parts, unless they are `combed`: lines of a third of the length, of cells that are each three far apart.
    fn line(
        &mut self,
        how @ (is_sum, is_combed): (bool, bool),
        value: &Number,
        axis: usize,
        length: i64,
    ) -> Number {
        if length == 1 {
            return value.clone();
        }
        let value = self.summed(value);
        let (third, spare, first) = (length / 3, length % 3, -((length - 1) / 2));
        let (middle, thirds, mut parts) =
            (first + spare / 2 + third + (third - 1) / 2, [-third, 0, third], Vec::with_capacity(5));
        if third > 0 && is_combed {
            let comb = self.placed(is_sum, axis, thirds.map(|offset| (value.clone(), offset)));
            parts.push((self.line(how, &comb, axis, third), middle));
        } else if third > 0 {
            let part = self.line(how, &value, axis, third);
            let part = self.summed(&part);
            parts.extend(thirds.map(|offset| (part.clone(), middle + offset)));
        }
        parts.extend(
            [first + length - 1, first]
                .into_iter()
                .take(spare as usize)
                .map(|offset| (value.clone(), offset)),
        );
        self.placed(is_sum, axis, parts)
    }

    /// The fold of some numbers, each read so far along an axis.
    fn placed(
        &mut self,
        is_sum: bool,
        axis: usize,
        parts: impl IntoIterator<Item = (Number, i64)>,
    ) -> Number {
        parts.into_iter().fold(Number::constant(0), |total, (part, offset)| {
            let placed = self.displaced(&part, std::array::from_fn(|a| if a == axis { offset } else { 0 }));
            self.join(is_sum, &total, &placed)
        })
    }

    fn displaced(&mut self, number: &Number, offset: Point) -> Number {
        let number = if offset[0] == 0 { number.clone() } else { self.summed(number) };
        number.map(|wire| self.displace(wire, offset))
    }

    fn join(&mut self, is_sum: bool, a: &Number, b: &Number) -> Number {
        if is_sum || a.value() == Some(0) {
            return self.lightened(a.plus(b));
        }
        if a.range().high <= 1 && b.range().high <= 1 && a.range().low >= 0 && b.range().low >= 0 {
            let (a, b) = (self.truth(a), self.truth(b));
            return Number::bit(self.or(a, b));
        }
        let less = self.is_negative(&a.minus(b));
        self.select(less, b, a)
    }
}

/// The neighbourhood as boxes, each a corner and a size.
fn boxes(neighbourhood: &Neighbourhood) -> Vec<(Point, Point)> {
    let mut boxes: Vec<(Point, Point)> =
        neighbourhood.runs.iter().map(|&(start, length)| (start, [length, 1, 1, 1])).collect();
    for axis in 1..AXES {
        let across = |mut point: Point| {
            point[axis] = 0;
            point
        };
        boxes.sort_unstable_by_key(|&(corner, size)| (size, across(corner), corner[axis]));
        boxes.dedup_by(|(next, more), (corner, size)| {
            let joins = across(*next) == across(*corner)
                && across(*more) == across(*size)
                && next[axis] == corner[axis] + size[axis];
            size[axis] += i64::from(joins);
            joins
        });
    }
    boxes
}
