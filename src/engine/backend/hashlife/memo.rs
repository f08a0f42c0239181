//! Steps a small square cell by cell, and remembers what each neighbourhood leads to.
//!
//! This suits a rule whose circuit would be large, as a table's is: a cell costs one look-up however long the rule.
//! That is dearer than a cell of a small circuit, so the squares are smaller, and more is left to the tree.

use std::ops::Range;

use super::automaton::Automaton;
use super::formula::CellStep;
use super::raster::Raster;
use crate::ir::Program;

pub const LEVEL: u32 = 4;
const SIDE: usize = 1 << LEVEL;
const CELLS: usize = SIDE * SIDE;
const ENTRY_BITS: u32 = 14;
/// A set bit in each byte of a word.
const BYTES: u64 = 0x0101_0101_0101_0101;

pub struct Memo {
    phases: Vec<(CellStep, Vec<isize>)>,
    /// A neighbourhood has one place here, and takes it from any other.
    entries: Box<[Entry; 1 << ENTRY_BITS]>,
    values: Vec<i64>,
}

/// A neighbourhood and its outcome: the states of the other cells side by side; then the cell's next state, its
/// present one, and the phase counted from 1, from the lowest byte up.
type Entry = [u64; 2];

impl Memo {
    /// Unless a state takes more than a byte, its neighbours' more than a word, or the rule reads too far.
    pub fn new(program: &Program, automaton: &Automaton) -> Option<Self> {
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
        let phases = (0..automaton.phases.len()).map(phase).collect::<Option<_>>()?;
        Some(Self { phases, entries: vec![[0; 2]; 1 << ENTRY_BITS].try_into().ok()?, values: Vec::new() })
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
        // A row's worth of margin on both sides lets every row's neighbours be gathered whole.
        let mut cells = [0u8; CELLS + 2 * SIDE];
        for plane in 0..raster.planes {
            for (eight, at) in cells[SIDE..][..CELLS].as_chunks_mut().0.iter_mut().zip(0..) {
                let bits = raster.plane(plane)[at / 2] >> (at % 2 * 8) & 255;
                let spread = ((bits.wrapping_mul(BYTES) & 0x8040_2010_0804_0201) + 127 * BYTES) >> 7 & BYTES;
                *eight = (u64::from_le_bytes(*eight) | spread << plane).to_le_bytes();
            }
        }
        let mut keys = [0u64; CELLS];
        for left in (0..steps).rev() {
            let [columns, rows] = [0, 1].map(|axis| needed(left * automaton.radius[axis] as usize));
            let keys = &mut keys[rows.start * SIDE..rows.end * SIDE];
            keys.fill(0);
            for &offset in &self.phases[phase].1 {
                let others = &cells[(SIDE + rows.start * SIDE).wrapping_add_signed(offset)..][..keys.len()];
                keys.iter_mut()
                    .zip(others)
                    .for_each(|(key, &state)| *key = *key << automaton.planes | u64::from(state));
            }
            let own = cells[SIDE + rows.start * SIDE..].as_chunks_mut::<SIDE>().0;
            for (row, keys) in own.iter_mut().zip(keys.as_chunks::<SIDE>().0) {
                for (cell, &others) in row[columns.clone()].iter_mut().zip(&keys[columns.clone()]) {
                    let tag = (phase as u64 + 1) << 8 | u64::from(*cell);
                    let at = ((others ^ tag.rotate_right(8)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
                        ^ tag.wrapping_mul(0xbf58_476d_1ce4_e5b9))
                        >> (64 - ENTRY_BITS);
                    let [known, outcome] = self.entries[at as usize];
                    *cell = if known == others && outcome >> 8 == tag {
                        outcome as u8
                    } else {
                        let Some(next) = self.work_out(automaton, phase, *cell, others) else { return false };
                        self.entries[at as usize] = [others, tag << 8 | u64::from(next)];
                        next
                    };
                }
            }
            phase = automaton.next_phase(phase);
        }
        for y in needed(0) {
            let eight =
                u64::from_le_bytes(*cells[SIDE + y * SIDE + SIDE / 4..].first_chunk().expect("it is within"));
            for plane in 0..raster.planes {
                raster.plane_mut(plane)[y] =
                    (eight >> plane & BYTES).wrapping_mul(0x0102_0408_1020_4080) >> 56 << (SIDE / 4);
            }
        }
        true
    }

    /// A cell's next state, unless a check fails there.
    #[cold]
    fn work_out(&mut self, automaton: &Automaton, phase: usize, own: u8, others: u64) -> Option<u8> {
        let ((step, offsets), planes) = (&self.phases[phase], automaton.planes);
        let [now, next] =
            [phase, automaton.next_phase(phase)].map(|phase| &automaton.phases[phase].backgrounds);
        let values = step.run(&mut self.values, |offset, layer| {
            let state = if offset == 0 { own.into() } else { others >> ((offsets.len() - offset) * planes) };
            automaton.layers[layer].bits_in(state) ^ now[layer]
        })?;
        let parts = automaton.layers.iter().zip(values).zip(next);
        Some(parts.fold(0, |state, ((layer, value), background)| state | layer.state_of(value ^ background))
            as u8)
    }
}

/// The rows or the columns of the middle, and so many more on both sides.
fn needed(more: usize) -> Range<usize> {
    SIDE / 4 - more..3 * SIDE / 4 + more
}
