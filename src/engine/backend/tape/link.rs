//! A netlist linked to a layout: instructions with addresses, each of which covers a whole block of words.
//!
//! Values live in slots of one scratch buffer. A slot is handed back after its value's last use, so a block's work
//! stays in the first-level cache. A value that is read above or below a cell is computed for that many more rows.

use std::sync::Arc;

use super::simd::{Address, CHUNK_WORDS, Code, Instruction, Level, MOST_SINKS, Margins, Opcode, Sinks};
use crate::engine::backend::Tuning;
use crate::engine::circuit::gates::{Source, Wire};
use crate::engine::circuit::netlist::{Netlist, Operation, Operator};
use crate::engine::store::layout::{Layout, bit, set_bit};
use crate::grid::geometry::{AXES, Point, Rect};

pub struct Tape {
    pub level: Level,
    pub steps: Steps,
    /// If it is for a dense one.
    pub layout: Option<Arc<Layout>>,
    stages: Vec<Stage>,
    /// What each feed must be.
    pub sources: Vec<Source>,
    /// Where each output is found in the scratch buffer.
    pub outputs: Vec<usize>,
    /// For the first few outputs, whether a run with sinks writes each there, and not in the scratch buffer.
    pub is_sunk: [bool; MOST_SINKS],
    /// The most words that one run may cover.
    pub block_words: usize,
    /// The words of all the slots.
    pub slot_words: usize,
    /// The words of zeros, and of ones, that stand for the bits of scalars.
    pub constant_words: usize,
    /// The most words that are read from any feed before a block, and after it.
    pub margins: Margins,
    pub instruction_count: usize,
    /// The start of the first slot.
    start: usize,
}

/// Instructions, then perhaps one operation that goes bit by bit.
#[derive(Default)]
struct Stage {
    code: Code,
    then: Option<WholePlane>,
}

/// Fills in a whole plane, which starts at `plane` in the scratch buffer.
struct WholePlane {
    plane: usize,
    layout: Arc<Layout>,
    /// Without one, the plane's padding is joined.
    shuffle: Option<Shuffle>,
}

struct Shuffle {
    /// Where the operand's body starts in the scratch buffer.
    operand: usize,
    inverted: bool,
    /// Each source bit with its target.
    pairs: Vec<(usize, usize)>,
}

/// A value's place, and the words before and after a block that it is computed for.
#[derive(Clone, Copy, Default)]
struct Home {
    feed: Option<usize>,
    slot: usize,
    low: isize,
    high: isize,
}

/// The words from one cell to the next along each axis, where the first entry is for 64 cells.
pub type Steps = [isize; AXES];

fn rows(steps: Steps, offset: Point) -> isize {
    (1..AXES).map(|axis| offset[axis] as isize * steps[axis]).sum()
}

/// The first and the last word that hold offsets in `rect`, from any cell of a word.
pub fn extent(steps: Steps, rect: &Rect) -> (isize, isize) {
    let last = rect.high.map(|c| c - 1);
    (
        (rect.low[0] >> 6) as isize * steps[0] + rows(steps, rect.low),
        ((last[0] + 63) >> 6) as isize * steps[0] + rows(steps, last),
    )
}

impl Tape {
    /// For a dense layout. Blocks are whole rows, or the whole body if some operation needs that.
    pub fn dense(netlist: &Netlist, layout: &Arc<Layout>, tuning: &Tuning) -> Self {
        Self::link(
            netlist,
            layout.pitch.map(|bits| bits.div_ceil(64) as isize),
            Some(layout),
            tuning.level,
            |buffers, ample| {
                let words = (tuning.cache_words / buffers)
                    .max(tuning.smallest_block_words)
                    .max(ample)
                    .next_multiple_of(layout.stride());
                if netlist.is_global || layout.body.len() <= tuning.small_words {
                    layout.body.len()
                } else {
                    words.min(layout.body.len())
                }
            },
        )
    }

    /// For windows of tiles, end to end in a column of at least `words`. Unless it `has_sides`, which are more such
    /// columns, what is read from beyond a word means nothing.
    pub fn columns(netlist: &Netlist, words: usize, has_sides: bool, tuning: &Tuning) -> Self {
        let (across, cached) = if has_sides { (words as isize, 0) } else { (0, tuning.cache_words) };
        Self::link(netlist, [across, 1, 0, 0], None, tuning.level, |buffers, _| words.max(cached / buffers))
    }

    /// For a square by itself, row after row. What is read from beyond its sides means nothing.
    pub fn square(netlist: &Netlist, side: usize, tuning: &Tuning) -> Self {
        let steps = [isize::from(side > 64), side as isize / 64, 0, 0];
        Self::link(netlist, steps, None, tuning.level, |_, _| side * side / 64)
    }

    /// `block_words` chooses from the number of buffers in play, and a size of block beside which the extra words that
    /// values need around it are few.
    fn link(
        netlist: &Netlist,
        steps: Steps,
        layout: Option<&Arc<Layout>>,
        level: Level,
        block_words: impl Fn(usize, usize) -> usize,
    ) -> Self {
        let (homes, sources, slots) = allocate(netlist, steps, layout);
        let halos = netlist.operations.iter().map(|operation| homes[operation.results[0] as usize]);
        let (halo, all) = halos
            .map(|home| (home.high - home.low) as usize)
            .fold((0, 0), |(most, all), own| (own.max(most), all + own));
        let ample = (2 * halo).min(8 * all / netlist.operations.len().max(1));
        let block_words = block_words((slots + sources.len() + netlist.outputs.len()).max(1), ample);
        // An odd number of cache lines, so that no two slots compete for the same sets.
        let slot_words = (((block_words + halo).div_ceil(CHUNK_WORDS) + 1) | 1) * CHUNK_WORDS;
        let is_sunk = std::array::from_fn(|index| can_sink(netlist, index));
        let linker = Linker { netlist, steps, layout, homes, slot_words, is_sunk };

        let mut stages = vec![Stage::default()];
        stages[0].code.reserve(netlist.operations.len() - sources.len());
        for operation in &netlist.operations {
            let last = stages.len() - 1;
            linker.emit(operation, &mut stages[last]);
            if stages[last].then.is_some() {
                stages.push(Stage::default());
            }
        }
        let margins = |of: fn(&Code) -> Margins| {
            let all = stages.iter().map(|stage| of(&stage.code));
            all.fold((0, 0), |most, (before, after)| (before.max(most.0), after.max(most.1)))
        };
        let (before, after) = margins(Code::scratch_margins);
        let start = before.next_multiple_of(CHUNK_WORDS);
        let (margins, has_scalars) = (
            margins(Code::feed_margins),
            sources.iter().any(|source| matches!(source, Source::Scalar { .. })),
        );
        Self {
            level,
            steps,
            layout: layout.cloned(),
            constant_words: if has_scalars { margins.0 + block_words + margins.1 } else { 0 },
            outputs: netlist
                .outputs
                .iter()
                .map(|&wire| start.wrapping_add_signed(linker.address(wire, 0).offset))
                .collect(),
            slot_words: start + (slots * slot_words).max(after + block_words),
            margins,
            instruction_count: netlist.operations.len() - sources.len(),
            is_sunk,
            stages,
            sources,
            block_words,
            start,
        }
    }

    /// Computes the outputs for a block of `words`.
    #[inline(always)]
    pub(super) fn run_block<'a>(
        &self,
        scratch: &mut [u64],
        feeds: (impl Fn(usize) -> &'a [u64] + Copy, usize),
        mut sinks: Sinks,
        words: usize,
    ) {
        for stage in &self.stages {
            stage.code.run(self.level, (scratch, self.start), feeds, sinks.take(), words);
            stage.then.iter().for_each(|whole| whole.carry_out(&mut scratch[self.start..]));
        }
    }
}

impl WholePlane {
    #[cold]
    fn carry_out(&self, scratch: &mut [u64]) {
        let layout = &*self.layout;
        let plane = &mut scratch[self.plane..][..layout.plane_words];
        plane[..layout.body.start].fill(0);
        plane[layout.body.end..].fill(0);
        let Some(Shuffle { operand, inverted, pairs }) = &self.shuffle else { return layout.join(plane) };
        let body = layout.body.start * 64;
        plane.fill(0);
        for &(from, to) in pairs {
            let value = bit(scratch, operand * 64 + from - body) != *inverted;
            set_bit(scratch, self.plane * 64 + to, value);
        }
    }
}

/// Whether an output can go straight to its plane: it is an instruction's first result, and nothing else needs it.
fn can_sink(netlist: &Netlist, index: usize) -> bool {
    let Some(output) = netlist.outputs.get(index) else { return false };
    let operands = netlist.operations.iter().flat_map(|operation| &operation.operands);
    !netlist.is_global
        && netlist.needed[output.gate as usize].volume() == 1
        && netlist.operations.iter().any(|operation| operation.results[0] == output.gate)
        && operands.chain(&netlist.outputs).filter(|wire| wire.gate == output.gate).count() == 1
}

/// Each value's home, what each feed is, and the number of slots.
fn allocate(
    netlist: &Netlist,
    steps: Steps,
    layout: Option<&Arc<Layout>>,
) -> (Vec<Home>, Vec<Source>, usize) {
    let mut last_use = vec![0; netlist.needed.len()];
    for (index, operation) in netlist.operations.iter().enumerate() {
        operation.operands.iter().for_each(|wire| last_use[wire.gate as usize] = index);
    }
    netlist.outputs.iter().for_each(|wire| last_use[wire.gate as usize] = usize::MAX);

    let (mut homes, mut sources) = (vec![Home::default(); netlist.needed.len()], Vec::new());
    let (mut free, mut slots) = (Vec::new(), 0);
    for (index, operation) in netlist.operations.iter().enumerate() {
        let [first, second] = operation.results.map(|result| result as usize);
        let (low, high) = match (operation.operator, layout) {
            (Operator::Source(source), _) => {
                homes[first].feed = Some(sources.len());
                sources.push(source);
                continue;
            }
            (Operator::Rejoin | Operator::Shuffle { .. }, Some(layout)) => {
                (-(layout.body.start as isize), (layout.plane_words - layout.body.end) as isize)
            }
            _ => extent(steps, &netlist.needed[first]),
        };
        // A result may overwrite an operand that is read no earlier in memory than the result is written.
        let is_behind = |value: u32, homes: &[Home]| {
            let mut uses = operation.operands.iter().filter(|wire| wire.gate == value);
            let plain = matches!(operation.operator, Operator::Gate(_) | Operator::Add | Operator::Borrow);
            !plain || uses.any(|wire| low + rows(steps, wire.rows.offset()) < homes[value as usize].low)
        };
        let mut later = smallvec::SmallVec::<[usize; 3]>::new();
        for wire in &operation.operands {
            let home = homes[wire.gate as usize];
            if last_use[wire.gate as usize] == index && home.feed.is_none() {
                last_use[wire.gate as usize] = usize::MAX;
                if is_behind(wire.gate, &homes) { later.push(home.slot) } else { free.push(home.slot) }
            }
        }
        for result in [Some(first), (second != first).then_some(second)].into_iter().flatten() {
            let slot = free.pop().unwrap_or(slots);
            slots = slots.max(slot + 1);
            homes[result] = Home { feed: None, slot, low, high };
        }
        free.extend(later);
    }
    (homes, sources, slots)
}

struct Linker<'a> {
    netlist: &'a Netlist,
    steps: Steps,
    layout: Option<&'a Arc<Layout>>,
    homes: Vec<Home>,
    slot_words: usize,
    is_sunk: [bool; MOST_SINKS],
}

impl Linker<'_> {
    /// Where a wire's value is, so many words into the block.
    fn address(&self, wire: Wire, word: isize) -> Address {
        let (home, offset) = (self.homes[wire.gate as usize], word + rows(self.steps, wire.rows.offset()));
        match home.feed {
            Some(feed) => Address { buffer: 1 + feed as u32, offset },
            None => Address { buffer: 0, offset: offset + (home.slot * self.slot_words) as isize - home.low },
        }
    }

    fn emit(&self, operation: &Operation, stage: &mut Stage) {
        const COPY: Opcode = Opcode::Gate(0xaa);
        let home = self.homes[operation.results[0] as usize];
        let (mut low, mut high, column) = (home.low, home.high, self.steps[0]);
        let slide =
            |distance: i64| if distance & 63 == 0 { COPY } else { Opcode::Slide((distance & 63) as u8) };
        let (opcode, offsets) = match (operation.operator, self.layout) {
            (Operator::Source(_), _) => return,
            (Operator::Gate(table), _) => (Opcode::Gate(table), [0; 3]),
            (Operator::Add, _) => (Opcode::Add, [0; 3]),
            (Operator::Borrow, _) => (Opcode::Borrow, [0; 3]),
            (Operator::AddRow(distance), _) => (Opcode::AddRow(distance as u8), [-column, 0, column]),
            (Operator::Slide(distance), _) => {
                (slide(distance), [0, column, 0].map(|word| word + (distance >> 6) as isize * column))
            }
            // Only the words whose source lies in the block: a mask hides the others.
            (Operator::Far(offset), _) => {
                let words = (offset[0] >> 6) as isize + rows(self.steps, offset);
                (low, high) = (low.max(-words - 1), high.min(-words + 1));
                (slide(offset[0]), [words, words + 1, words])
            }
            (Operator::Rejoin, Some(layout)) => {
                (low, high) = (0, 0);
                stage.then = Some(WholePlane {
                    plane: home.slot * self.slot_words,
                    layout: layout.clone(),
                    shuffle: None,
                });
                (COPY, [0; 3])
            }
            (Operator::Shuffle { shuffle, back }, Some(layout)) => {
                let pairs = self.netlist.shuffles[shuffle]
                    .iter()
                    .map(|&(from, to)| (layout.index(from), layout.index(to)));
                let pairs = pairs.map(|(from, to)| if back { (to, from) } else { (from, to) }).collect();
                let wire = operation.operands[0];
                let shuffle = Some(Shuffle {
                    operand: self.address(wire, 0).offset as usize,
                    inverted: wire.inverted,
                    pairs,
                });
                return stage.then =
                    Some(WholePlane { plane: home.slot * self.slot_words, layout: layout.clone(), shuffle });
            }
            (Operator::Rejoin | Operator::Shuffle { .. }, None) => unreachable!("a grid that wraps is dense"),
        };
        let results = operation.results.map(|result| self.address(Wire::to(result), low).offset as usize);
        let operands = std::array::from_fn(|index| {
            let wire = operation.operands.get(index).or(operation.operands.first());
            wire.map_or(Address { buffer: 0, offset: results[0] as isize }, |&wire| {
                self.address(wire, low + offsets[index])
            })
        });
        let is_made = |(output, is_sunk): (&Wire, bool)| is_sunk && output.gate == operation.results[0];
        let sink = self.netlist.outputs.iter().zip(self.is_sunk).position(is_made);
        stage.code.push(Instruction { opcode, operands, results, extra: high - low, sink });
    }
}
