//! Rays that are folded in one pass back along each line of cells.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Ray;
use crate::engine::planes::board::{Attempt, Board};
use crate::engine::planes::query::lanes::{Lanes, Values, packed_lanes, slack_of, spread, unpacked};
use crate::engine::store::field::Field;
use crate::engine::store::layout::{Layout, bit, set_bit};
use crate::grid::geometry::{self, AXES, Edge, ORIGIN, Point, Seam};
use crate::grid::sheet::{bit_span, set_bits};
use crate::ir::Fold;
use crate::ir::semantics::ray::RayFormula;

/// The most bits of the other cell, and of the asking one, whose every setting may be tabled.
const MOST_TABLED_BITS: [usize; 2] = [12, 8];
/// Totals are kept for so many kinds of asking cell at a time.
const GROUP: usize = 16;

impl Ray {
    /// What a ray gives from the cells beyond the window, where the value and the stop are these.
    fn beyond(&self, (value, stops): (i64, bool)) -> i128 {
        match (self.crosses(Edge::Endless), stops) {
            (false, _) => self.reduction.start.into(),
            (true, false) => self.reduction.endless(value),
            (true, true) => value.into(),
        }
    }

    /// `None` if the lines run into each other.
    pub(super) fn along_lines(
        &self,
        board: &mut Board,
        value: &Field,
        stop: &Field,
    ) -> Attempt<Option<Arc<Field>>> {
        let (layout, reduction) = (board.dense()?, self.reduction);
        let (values, stops) = (Values::of(board, value)?, Values::of(board, stop)?);
        let mut result = Lanes::new(layout.plane_words * 64, 0, &board.budget)?;
        let (beyond, mut laps) = (self.beyond((value.background, stop.background != 0)), Vec::new());
        let is_whole = each_line(&layout, self.step, |line, is_loop| {
            let cell = |index: usize| (i128::from(values.get(index)), stops.get(index) != 0);
            let then = |(first, stopped): (i128, bool), (rest, stops): (i128, bool)| {
                if stopped { (first, true) } else { (reduction.join(first, rest), stops) }
            };
            // Round a loop, a ray goes on from the line's start up to its own cell.
            laps.splice(.., [(i128::from(reduction.start), false)]);
            (0..line.len() * usize::from(is_loop)).for_each(|at| laps.push(then(laps[at], cell(line[at]))));
            let mut onward = (if is_loop { reduction.start.into() } else { beyond }, false);
            for (at, &index) in line.iter().enumerate().rev() {
                result.values[index] = self.finish(then(onward, laps[if is_loop { at } else { 0 }]).0);
                onward = then(cell(index), onward);
            }
        });
        is_whole.then(|| packed_lanes(board, &result, ORIGIN)).transpose()
    }

    /// Whether [`Self::by_kinds`] serves.
    pub(super) fn has_few_kinds(&self, there: &[Arc<Field>], here: &[Arc<Field>]) -> bool {
        let depth = |fields: &[Arc<Field>]| fields.iter().map(|field| field.depth()).sum::<usize>();
        let has_loops = self.crosses(Edge::Wrap) && !self.crosses(Edge::Wall);
        let is_plain =
            !has_loops && !self.is_mixed() && !self.overflows && self.reduction.fold != Fold::Product;
        is_plain && depth(there) <= MOST_TABLED_BITS[0] && depth(here) <= MOST_TABLED_BITS[1]
    }

    /// Keeps a total for each kind of asking cell that there is, and looks up what each kind of cell does to them all.
    pub(super) fn by_kinds(
        &self,
        board: &mut Board,
        mut formula: RayFormula,
        there: &[Arc<Field>],
        here: &[Arc<Field>],
    ) -> Attempt<Arc<Field>> {
        let (layout, fold) = (board.dense()?, self.reduction.fold);
        let ((others, other_cells), (askers, asking_cells)) = (kinds(board, there)?, kinds(board, here)?);
        // The last kind of other cell is the background.
        let groups = asking_cells.len().div_ceil(GROUP);
        let mut table = Lanes::new((other_cells.len() + 1) * groups, [[0; GROUP]; 2], &board.budget)?;
        for (kind, &asker) in asking_cells.iter().enumerate() {
            formula.ask_at(|field| here[field].value(asker));
            for (row, other) in other_cells.iter().map(Some).chain([None]).enumerate() {
                let read =
                    formula.read(|field| other.map_or(there[field].background, |&at| there[field].value(at)));
                let [values, goes] = &mut table.values[row * groups + kind / GROUP];
                values[kind % GROUP] = if other.is_some() { read.0 } else { self.beyond(read) as i64 };
                goes[kind % GROUP] = i64::from(read.1) - 1;
            }
        }
        let (table, beyond) = table.values.split_at(other_cells.len() * groups);
        let mut result = Lanes::new(layout.plane_words * 64, 0, &board.budget)?;
        let kinds = Kinds { askers: &askers.values, others: &others.values, table, groups };
        let mask = if self.is_parity { 1 } else { -1 };
        each_line(&layout, self.step, |line, _| {
            for (group, [beyond, _]) in beyond.iter().enumerate() {
                let (start, results) = ((group, *beyond), (&mut result.values[..], mask));
                board.workers.tuning.level.vectorise(
                    #[inline(always)]
                    || match fold {
                        Fold::Min => kinds.pass(line, start, Fold::Min, results),
                        Fold::Max => kinds.pass(line, start, Fold::Max, results),
                        _ => kinds.pass(line, start, Fold::Sum, results),
                    },
                );
            }
        });
        packed_lanes(board, &result, slack_of(here))
    }
}

/// Each cell's kind as one that asks and as another, and for each other kind and each group of asking kinds, the
/// values, and ones where a ray goes on.
struct Kinds<'a> {
    askers: &'a [u16],
    others: &'a [u16],
    table: &'a [[[i64; GROUP]; 2]],
    groups: usize,
}

impl Kinds<'_> {
    /// Goes back along a line with one group's totals, and gives each cell of that group the masked bits of its own.
    #[inline(always)]
    fn pass(
        &self,
        line: &[usize],
        (group, mut totals): (usize, [i64; GROUP]),
        fold: Fold,
        (results, mask): (&mut [i64], i64),
    ) {
        let Self { askers, others, table, groups } = *self;
        for &index in line.iter().rev() {
            if let Some(total) = totals.get(usize::from(askers[index]).wrapping_sub(group * GROUP)) {
                results[index] = total & mask;
            }
            let [values, goes] = &table[usize::from(others[index]) * groups + group];
            for ((total, &value), &goes) in totals.iter_mut().zip(values).zip(goes) {
                let onward = if goes != 0 { *total } else { value };
                *total = match fold {
                    Fold::Min => value.min(onward),
                    Fold::Max => value.max(onward),
                    _ => value.wrapping_add(*total & goes),
                };
            }
        }
    }
}

/// A number at each bit for the values that the fields have there, and for each number, a bit that has it.
fn kinds(board: &Board, fields: &[Arc<Field>]) -> Attempt<(Lanes<u16>, Vec<usize>)> {
    let mut lanes = spread(
        board,
        #[inline(always)]
        |at| {
            let mut bits = [0; 64];
            for field in fields {
                let (values, depth) = (unpacked(field, at), field.depth());
                (0..64).for_each(|lane| bits[lane] = bits[lane] << depth | values[lane] & ((1 << depth) - 1));
            }
            bits
        },
        |bits| bits as u16,
    )?;
    let (mut numbers, mut examples) = (vec![u16::MAX; 1 << MOST_TABLED_BITS[0]], Vec::new());
    let span = board.state.space.span(&board.state.space.grid.extent());
    for (at, lane) in (64 * span.start..).zip(&mut lanes.values[64 * span.start..64 * span.end]) {
        let number = &mut numbers[usize::from(*lane)];
        if *number == u16::MAX {
            *number = examples.len() as u16;
            examples.push(at);
        }
        *lane = *number;
    }
    Ok((lanes, examples))
}

/// Visits the bits of each line of cells that a step runs through, and says whether the line is a loop. Gives up,
/// with `false`, if a twisted seam brings two lines together.
fn each_line(layout: &Layout, step: Point, mut visit: impl FnMut(&[usize], bool)) -> bool {
    let (window, distance) = (layout.window, layout.distance(step));
    let next = |cell: Point, step: Point| {
        layout.grid.locate(geometry::add(cell, step)).filter(|&cell| window.contains(cell))
    };
    // A line is straight pieces, each of which starts at a cell that no step within the window leads to.
    let inner = window.intersection(&window.moved(step));
    let piece_length = |cell: Point| {
        let room = |axis: usize| {
            if step[axis] > 0 { window.high[axis] - 1 - cell[axis] } else { window.low[axis] - cell[axis] }
        };
        (0..AXES).filter(|&axis| step[axis] != 0).map(|axis| room(axis) / step[axis] + 1).min().unwrap_or(1)
    };
    let (mut seen, mut line, mut is_whole) = (vec![0; layout.plane_words], Vec::new(), true);
    for is_loop in [false, true].into_iter().skip(usize::from(layout.grid.shape.seam != Seam::Plain)) {
        layout.each_word(&window, |at, [x, y, z, w], mask| {
            let is_inner_row = inner.contains([inner.low[0], y, z, w]);
            let inner_bits = if is_inner_row { bit_span(inner.low[0] - x, inner.high[0] - x) } else { 0 };
            for column in set_bits(mask & !inner_bits & !seen[at]) {
                let first = [x + column as i64, y, z, w];
                if bit(&seen, at * 64 + column) || (!is_loop && next(first, geometry::negate(step)).is_some())
                {
                    continue;
                }
                let mut cell = Some(first);
                while let Some(start) =
                    cell.filter(|&cell| !bit(&seen, layout.index(cell)) && !inner.contains(cell))
                {
                    let (index, length) = (layout.index(start), piece_length(start));
                    set_bit(&mut seen, index, true);
                    line.extend(
                        (0..length as isize).map(|steps| index.wrapping_add_signed(steps * distance)),
                    );
                    cell = next(geometry::add(start, step.map(|by| by * (length - 1))), step);
                }
                is_whole &= cell == is_loop.then_some(first);
                visit(&line, is_loop);
                line.clear();
            }
        });
    }
    is_whole
}

impl Ray {
    /// On tiles, for a ray that the background neither adds to nor stops. Each line is a list of the other cells.
    pub(super) fn sparsely(&self, board: &mut Board, value: &Field, stop: &Field) -> Attempt<Arc<Field>> {
        let (space, reduction, [across, down, ..]) = (&board.state.space, self.reduction, self.step);
        // A cell's line, and the steps to it from that line's place nearest an axis.
        let place = |x: i64, y: i64| {
            let steps = if across != 0 { x.div_euclid(across) } else { y.div_euclid(down) };
            ([x - steps * across, y - steps * down], steps)
        };
        let occupied =
            |at: usize| value.planes().chain(stop.planes()).fold(0, |bits, plane| bits | plane[at]);
        let count: u64 =
            space.span(&space.grid.extent()).map(|at| u64::from(occupied(at).count_ones())).sum();
        let _lists = board.budget.claim(count * 256)?;
        let mut lines = FxHashMap::<[i64; 2], Vec<(i64, usize, i128)>>::default();
        space.each_word(&space.grid.extent(), |at, [x, y, ..], mask| {
            for column in set_bits(occupied(at) & mask) {
                let (line, steps) = place(x + column as i64, y);
                lines.entry(line).or_default().push((steps, at * 64 + column, 0));
            }
        });
        for line in lines.values_mut() {
            line.sort_unstable();
            line.iter_mut().rev().fold(reduction.start.into(), |onward, (_, at, total)| {
                *total = reduction.join(
                    value.value(*at).into(),
                    if stop.value(*at) != 0 { reduction.start.into() } else { onward },
                );
                *total
            });
        }
        let mut result = Lanes::new(space.plane_words() * 64, 0, &board.budget)?;
        space.each_word(&space.grid.extent(), |at, [x, y, ..], mask| {
            for column in set_bits(mask) {
                let (line, steps) = place(x + column as i64, y);
                let next =
                    lines.get(&line).and_then(|line| line.get(line.partition_point(|cell| cell.0 <= steps)));
                result.values[at * 64 + column] =
                    self.finish(next.map_or(reduction.start.into(), |cell| cell.2));
            }
        });
        packed_lanes(board, &result, ORIGIN)
    }
}
