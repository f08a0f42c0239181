//! Steps a small square cell by cell, and remembers what each neighbourhood leads to.
//!
//! This suits a rule whose circuit would be large, as a table's is: a cell costs one look-up however long the rule.
//! That is dearer than a cell of a small circuit, so the squares are smaller, and more is left to the tree.

use std::ops::{BitOr, Range, Shl};

use super::automaton::Automaton;
use super::formula::CellStep;
use super::raster::Raster;
use crate::base::{Budget, Claim};
use crate::ir::Program;

pub const LEVEL: u32 = 4;
const SIDE: usize = 1 << LEVEL;
const CELLS: usize = SIDE * SIDE;
const ENTRY_BITS: u32 = 17;
/// A set bit in each byte of a word.
const BYTES: u64 = 0x0101_0101_0101_0101;
/// For each byte, its bits as the bytes of a word.
static SPREAD: [u64; 256] = {
    let (mut words, mut bits) = ([0; 256], 0);
    while bits < 256 {
        words[bits] = (((bits as u64 * BYTES) & 0x8040_2010_0804_0201) + 127 * BYTES) >> 7 & BYTES;
        bits += 1;
    }
    words
};
/// Neighbourhoods of no more bits than this, with their phase, have a place each.
const MOST_LISTED_BITS: u32 = 22;

pub struct Memo {
    /// Each with the positions of the cells that it reads, other than the cell itself.
    phases: Vec<(CellStep, Vec<isize>)>,
    /// The bits of the most of those.
    key_bits: usize,
    outcomes: Outcomes,
    values: Vec<i64>,
    _claim: Claim,
}

enum Outcomes {
    /// By the phase, the other cells' states and the cell's own: 0 if it is not known, or else 1 more than the next.
    Listed(Vec<u8>),
    /// A neighbourhood has one place, and takes it from any other. An entry has the other cells' states; then the
    /// next state, the present one, and the phase counted from 1, from the lowest byte up.
    Hashed(Vec<[u64; 2]>),
}

/// A byte for each cell. A row's worth of margin on both sides lets every row's neighbours be gathered whole.
type States = [u8; CELLS + 2 * SIDE];

impl Memo {
    /// Unless a state takes more than a byte, its neighbours' more than a word, or the rule reads too far.
    pub fn new(program: &Program, automaton: &Automaton, budget: &Budget) -> Option<Self> {
        if automaton.planes > 8 || automaton.radius.iter().any(|&radius| radius > SIDE as i64 / 4) {
            return None;
        }
        let phase = |phase| {
            let step = CellStep::of(program, automaton, phase)?;
            let others: Vec<isize> =
                step.offsets[1..].iter().map(|at| (at[0] + at[1] * SIDE as i64) as isize).collect();
            let is_near = |at: &[i64; 4]| (0..2).all(|axis| at[axis].abs() <= automaton.radius[axis]);
            (others.len() * automaton.planes <= 64 && step.offsets.iter().all(is_near))
                .then_some((step, others))
        };
        let phases: Vec<_> = (0..automaton.phases.len()).map(phase).collect::<Option<_>>()?;
        let key_bits = phases.iter().map(|(_, others)| others.len() * automaton.planes).max()?;
        let places = (phases.len() as u128) << (key_bits + automaton.planes);
        let is_few = places <= 1 << MOST_LISTED_BITS && automaton.planes < 8;
        let (outcomes, _claim) = if is_few && budget.allows(8 * places as u64).is_ok() {
            (Outcomes::Listed(vec![0; places as usize]), budget.claim(places as u64).ok()?)
        } else {
            let entries = (0..=ENTRY_BITS)
                .rev()
                .map(|bits| 1 << bits)
                .find(|&count| budget.allows(128 * count).is_ok())?;
            (Outcomes::Hashed(vec![[0; 2]; entries as usize]), budget.claim(16 * entries).ok()?)
        };
        Some(Self { phases, key_bits, outcomes, values: Vec::new(), _claim })
    }

    /// Takes so many steps, unless a check fails. Only the middle of the square is then right.
    #[inline(always)]
    pub fn step(
        &mut self,
        automaton: &Automaton,
        raster: &mut Raster,
        mut phase: usize,
        steps: usize,
    ) -> bool {
        let (mut cells, planes): (States, _) = ([0; _], automaton.planes);
        for plane in 0..planes {
            let rows = &raster.plane(plane)[..SIDE];
            for (y, states) in cells[SIDE..][..CELLS].as_chunks_mut::<SIDE>().0.iter_mut().enumerate() {
                let [west, east] = [SPREAD[rows[y] as usize & 255], SPREAD[rows[y] as usize >> 8 & 255]];
                let bits = u128::from(west << plane) | u128::from(east << plane) << 64;
                *states = (u128::from_le_bytes(*states) | bits).to_le_bytes();
            }
        }
        for left in (0..steps).rev() {
            let area =
                [needed(left * automaton.radius[0] as usize), needed(left * automaton.radius[1] as usize)];
            let (rule, values) = (&self.phases[phase], &mut self.values);
            let mut work_out = |own, others| work_out(automaton, phase, rule, values, own, others);
            let outcome = match &mut self.outcomes {
                Outcomes::Listed(list) => {
                    let list = &mut list[phase << (self.key_bits + planes)..];
                    sweep(
                        &mut cells,
                        area,
                        &rule.1,
                        planes,
                        #[inline(always)]
                        |own, others: u32| {
                            let known = &mut list[(others << planes | u32::from(own)) as usize];
                            if *known == 0 {
                                *known = work_out(own, others.into())? + 1;
                            }
                            Some(*known - 1)
                        },
                    )
                }
                Outcomes::Hashed(entries) => sweep(
                    &mut cells,
                    area,
                    &rule.1,
                    planes,
                    #[inline(always)]
                    |own, others: u64| {
                        let tag = (phase as u64 + 1) << 8 | u64::from(own);
                        let hash = others
                            .wrapping_add(tag.wrapping_mul(0xbf58_476d_1ce4_e5b9))
                            .wrapping_mul(0x9e37_79b9_7f4a_7c15);
                        let at = (hash >> (64 - ENTRY_BITS)) as usize & (entries.len() - 1);
                        if entries[at][0] != others || entries[at][1] >> 8 != tag {
                            entries[at] = [others, tag << 8 | u64::from(work_out(own, others)?)];
                        }
                        Some(entries[at][1] as u8)
                    },
                ),
            };
            if outcome.is_none() {
                return false;
            }
            phase = automaton.next_phase(phase);
        }
        for plane in 0..planes {
            let rows = &mut raster.plane_mut(plane)[..SIDE];
            for y in needed(0) {
                let eight = cells[SIDE + y * SIDE + SIDE / 4..]
                    .first_chunk()
                    .map_or(0, |&bytes| u64::from_le_bytes(bytes));
                rows[y] = (eight >> plane & BYTES).wrapping_mul(0x0102_0408_1020_4080) >> 56 << (SIDE / 4);
            }
        }
        true
    }
}

/// Steps the cells of some columns and rows. `next` takes a cell's state, and those at the offsets side by side.
#[inline(always)]
fn sweep<Key: Copy + From<u8> + Shl<usize, Output = Key> + BitOr<Output = Key>>(
    cells: &mut States,
    [columns, rows]: [Range<usize>; 2],
    offsets: &[isize],
    planes: usize,
    mut next: impl FnMut(u8, Key) -> Option<u8>,
) -> Option<()> {
    let mut keys = [[Key::from(0); SIDE]; SIDE];
    for y in rows.clone() {
        let mut row = [Key::from(0); SIDE];
        for &offset in offsets {
            let others: &[u8; SIDE] = cells[(SIDE + y * SIDE).wrapping_add_signed(offset)..].first_chunk()?;
            for x in 0..SIDE {
                row[x] = row[x] << planes | Key::from(others[x]);
            }
        }
        keys[y] = row;
    }
    for y in rows {
        let (row, keys) = (&mut cells[SIDE + y * SIDE..][..SIDE], &keys[y]);
        for x in columns.start..columns.end.min(SIDE) {
            row[x] = next(row[x], keys[x])?;
        }
    }
    Some(())
}

/// A cell's next state, unless a check fails there.
#[cold]
fn work_out(
    automaton: &Automaton,
    phase: usize,
    (step, offsets): &(CellStep, Vec<isize>),
    values: &mut Vec<i64>,
    own: u8,
    others: u64,
) -> Option<u8> {
    let [now, next] = [phase, automaton.next_phase(phase)].map(|phase| &automaton.phases[phase].backgrounds);
    let values = step.run(values, |offset, layer| {
        let state =
            if offset == 0 { own.into() } else { others >> ((offsets.len() - offset) * automaton.planes) };
        automaton.layers[layer].bits_in(state) ^ now[layer]
    })?;
    let parts = automaton.layers.iter().zip(values).zip(next);
    Some(parts.fold(0, |state, ((layer, value), background)| state | layer.state_of(value ^ background)) as u8)
}

/// The rows or the columns of the middle, and so many more on both sides.
fn needed(more: usize) -> Range<usize> {
    SIDE / 4 - more..3 * SIDE / 4 + more
}
