//! Steps a small square cell by cell, and remembers what each neighbourhood leads to.
//!
//! This suits a rule whose circuit would be large, as a table's is: a cell costs one look-up however long the rule.
//! That is dearer than a cell of a small circuit, so the squares are smaller, and more is left to the tree.

use std::array::from_fn;
use std::hint::black_box;
use std::ops::Range;

use super::automaton::Automaton;
use super::formula::CellStep;
use super::store::{Id, Store};
use crate::base::{Budget, Claim};
use crate::engine::backend::Level;
use crate::engine::backend::tape::simd::{TABLE_SLACK, equal_bytes};
use crate::ir::Program;

pub const LEVEL: u32 = 4;
const SIDE: usize = 1 << LEVEL;
const ENTRY_BITS: u32 = 17;
/// A set bit in each byte of a word.
const BYTES: u64 = 0x0101_0101_0101_0101;
/// If there are no more neighbourhoods than this in all phases, they have a place each.
const MOST_LISTED: u128 = 1 << 24;

pub struct Memo {
    /// Each with the positions of the cells that it reads, other than the cell itself.
    phases: Vec<(CellStep, Vec<isize>)>,
    outcomes: Outcomes,
    values: Vec<i64>,
    kernels: Level,
    _claim: Claim,
}

enum Outcomes {
    /// For each phase, by the other cells' states and the cell's own as the digits of a number in this base: 0 if it is
    /// not known, or else 1 more than the next.
    Listed(Vec<Vec<u8>>, u32),
    /// A neighbourhood has one place, and takes it from any other. An entry has the other cells' states; then the
    /// next state, the present one, and the phase counted from 1, from the lowest byte up.
    Hashed(Vec<[u64; 2]>),
}

/// A byte for each cell, column by column. A spare column on both sides lets every column's neighbours be read whole.
type States = [[u8; SIDE]; SIDE + 2];

impl Memo {
    /// Unless a state takes more than a byte, its neighbours' more than a word, or the rule reads too far.
    pub fn new(program: &Program, automaton: &Automaton, kernels: Level, budget: &Budget) -> Option<Self> {
        if automaton.planes > 8 || automaton.radius.iter().any(|&radius| radius > SIDE as i64 / 4) {
            return None;
        }
        let phase = |phase| {
            let step = CellStep::of(program, automaton, phase)?;
            let others: Vec<isize> =
                step.offsets[1..].iter().map(|at| (at[0] * SIDE as i64 + at[1]) as isize).collect();
            let is_near = |at: &[i64; 4]| (0..2).all(|axis| at[axis].abs() <= automaton.radius[axis]);
            (others.len() * automaton.planes <= 64 && step.offsets.iter().all(is_near))
                .then_some((step, others))
        };
        let phases: Vec<_> = (0..automaton.phases.len()).map(phase).collect::<Option<_>>()?;
        let has_background =
            automaton.phases.iter().any(|phase| phase.backgrounds.iter().any(|&value| value != 0));
        let base = match &automaton.layers[..] {
            [only] if only.range.low >= 0 && !has_background => only.range.high as u32 + 1,
            _ => 1 << automaton.planes,
        };
        let sizes = phases.iter().map(|(_, others)| u128::from(base).saturating_pow(others.len() as u32 + 1));
        let places = sizes.clone().fold(0, u128::saturating_add);
        let is_few = places <= MOST_LISTED && base < 256;
        let (outcomes, _claim) = if is_few && budget.allows(8 * places as u64).is_ok() {
            let lists = sizes.map(|size| vec![0; size as usize + TABLE_SLACK]).collect();
            (Outcomes::Listed(lists, base), budget.claim(places as u64).ok()?)
        } else {
            let entries = (0..=ENTRY_BITS)
                .rev()
                .map(|bits| 1 << bits)
                .find(|&count| budget.allows(128 * count).is_ok())?;
            (Outcomes::Hashed(vec![[0; 2]; entries as usize]), budget.claim(16 * entries).ok()?)
        };
        Some(Self { phases, outcomes, values: Vec::new(), kernels, _claim })
    }

    /// As [`Stepper::step`](super::stepper::Stepper::step).
    #[inline(always)]
    pub fn step(
        &mut self,
        automaton: &Automaton,
        store: &mut Store,
        quarters: [Id; 4],
        mut phase: usize,
        steps: usize,
    ) -> Option<Id> {
        let (planes, radius) = (automaton.planes, automaton.radius[0].max(automaton.radius[1]) as usize);
        let (mut cells, mut next) = (&mut states(store, quarters), &mut [[0; _]; _]);
        for left in (0..steps).rev() {
            // The middle, and what the later steps will read.
            let needed = SIDE / 4 - left * radius..3 * SIDE / 4 + left * radius;
            let (rule, values) = (&self.phases[phase], &mut self.values);
            let mut work_out = |own, others| work_out(automaton, phase, rule, values, own, others);
            for pair in needed.clone().step_by(2) {
                match &mut self.outcomes {
                    &mut Outcomes::Listed(ref mut lists, base) => {
                        let (list, offsets) = (&mut lists[phase], rule.1.iter().chain(&[0]));
                        let keys =
                            keys(cells, pair, offsets, |key: u32, state| key * base + u32::from(state))?;
                        for (side, keys) in keys.as_chunks().0.iter().enumerate() {
                            let mut known = self.kernels.gather(list, keys, needed.clone());
                            if equal_bytes(known, 0) & ((1 << needed.end) - (1 << needed.start)) != 0 {
                                known = fill_in(list, *keys, needed.clone(), (base, planes), &mut work_out)?;
                            }
                            next[1 + pair + side] = known.map(|entry| entry.saturating_sub(1));
                        }
                    }
                    Outcomes::Hashed(entries) => {
                        let keys =
                            keys(cells, pair, &rule.1, |key: u64, state| key << planes | u64::from(state))?;
                        for (x, keys) in (1 + pair..).zip(keys.as_chunks::<SIDE>().0) {
                            for y in needed.start..needed.end.min(SIDE) {
                                next[x][y] = recall(entries, phase, cells[x][y], keys[y], &mut work_out)?;
                            }
                        }
                    }
                }
            }
            (cells, next, phase) = (next, cells, automaton.next_phase(phase));
        }
        let middle: [u64; 8] =
            from_fn(|x| (u128::from_le_bytes(cells[1 + SIDE / 4 + x]) >> (2 * SIDE)) as u64);
        let mut leaf = [0; 8];
        for (plane, word) in leaf[..planes].iter_mut().enumerate() {
            *word = (0..8).fold(0, |word, x| word | (middle[x] >> plane & BYTES) << x);
        }
        Some(store.leaf(&leaf[..planes]))
    }
}

/// The cells of four leaves. A plane of a leaf has a byte for each row, so one bit of each byte makes a column.
#[inline(always)]
fn states(store: &Store, quarters: [Id; 4]) -> States {
    let mut cells = [[0; _]; _];
    for side in 0..2 {
        let mut columns = [[0u64; 2]; 8];
        for (&north, &south) in store.words(quarters[side]).iter().zip(store.words(quarters[2 + side])).rev()
        {
            // Left to itself, the compiler makes vectors across the planes, and not along them.
            let words = black_box([north, south]);
            columns = from_fn(|x| from_fn(|half| columns[x][half] << 1 | words[half] >> x & BYTES));
        }
        for (x, [north, south]) in columns.into_iter().enumerate() {
            cells[1 + 8 * side + x] = (u128::from(north) | u128::from(south) << 64).to_le_bytes();
        }
    }
    cells
}

/// For each cell of a column and of the next, the states at some offsets as one key.
#[inline(always)]
fn keys<'a, Key: Copy + Default>(
    cells: &States,
    column: usize,
    offsets: impl IntoIterator<Item = &'a isize>,
    append: impl Fn(Key, u8) -> Key,
) -> Option<[Key; 2 * SIDE]> {
    let mut keys = [Key::default(); _];
    for &offset in offsets {
        let states: &[u8; 2 * SIDE] =
            cells.as_flattened()[((1 + column) * SIDE).wrapping_add_signed(offset)..].first_chunk()?;
        for at in 0..2 * SIDE {
            keys[at] = append(keys[at], states[at]);
        }
    }
    Some(keys)
}

/// Works out what a list lacks for some cells of a column, and gives their entries.
#[cold]
fn fill_in(
    list: &mut [u8],
    keys: [u32; SIDE],
    rows: Range<usize>,
    (base, planes): (u32, usize),
    mut work_out: impl FnMut(u8, u64) -> Option<u8>,
) -> Option<[u8; SIDE]> {
    let mut entries = [0; _];
    for y in rows {
        let known = &mut list[keys[y] as usize];
        if *known == 0 {
            let rests = std::iter::successors(Some(keys[y] / base), |rest| Some(rest / base))
                .take_while(|&rest| rest > 0);
            let others = (0..).zip(rests).map(|(at, rest)| u64::from(rest % base) << (at * planes)).sum();
            *known = work_out((keys[y] % base) as u8, others)? + 1;
        }
        entries[y] = *known;
    }
    Some(entries)
}

/// A cell's next state, from [`Outcomes::Hashed`].
#[inline(always)]
fn recall(
    entries: &mut [[u64; 2]],
    phase: usize,
    own: u8,
    others: u64,
    mut work_out: impl FnMut(u8, u64) -> Option<u8>,
) -> Option<u8> {
    let tag = (phase as u64 + 1) << 8 | u64::from(own);
    let hash =
        others.wrapping_add(tag.wrapping_mul(0xbf58_476d_1ce4_e5b9)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let at = (hash >> (64 - ENTRY_BITS)) as usize & (entries.len() - 1);
    if entries[at][0] != others || entries[at][1] >> 8 != tag {
        entries[at] = [others, tag << 8 | u64::from(work_out(own, others)?)];
    }
    Some(entries[at][1] as u8)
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
