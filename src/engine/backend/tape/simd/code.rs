//! Instructions, and the check that they stay within their buffers.

use super::loops::{ADD, ADD_ROW, BORROW, Block, MOST_SINKS, Packed, SLIDE};
use super::{CHUNK_WORDS, Level};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opcode {
    /// Any function of three bits. Bit `a + 2b + 4c` of the table is the result.
    Gate(u8),
    /// The bits of `a` from this one up, then the low bits of `b`.
    Slide(u8),
    /// The sum and the carry of `a + b + c`.
    Add,
    /// `a ^ b ^ c`, and the carry of `a + b + !c`.
    Borrow,
    /// `Add` of each cell and those so far to its west and east, where `a`, `b` and `c` are words side by side.
    AddRow(u8),
}

/// A position in the scratch buffer (buffer 0), or relative to the start of a feed (buffer 1 onwards).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Address {
    pub buffer: u32,
    pub offset: isize,
}

#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub opcode: Opcode,
    pub operands: [Address; 3],
    /// Positions in the scratch buffer. An instruction with one result ignores the second.
    pub results: [usize; 2],
    /// How many more words than the block has are computed.
    pub extra: isize,
    /// Which of a run's sinks takes the first result, if the run has any. Nothing else may read that result.
    pub sink: Option<usize>,
}

/// Planes that take results in place of the scratch buffer, and the position of the block in them. Up to
/// [`CHUNK_WORDS`] after the block are spoilt.
pub type Sinks<'a, 'b> = Option<(&'a mut [&'b mut [u64]], usize)>;

/// How many words before a block's start, and after its end, are touched.
pub type Margins = (usize, usize);

/// Instructions, with what they reach.
#[derive(Clone, Debug, Default)]
pub struct Code {
    instructions: Vec<Packed>,
    scratch_margins: Margins,
    /// The widest of any feed.
    feed_margins: Margins,
    feed_count: usize,
    /// Each sink that is written, with the position in the scratch buffer that it stands in for.
    sinks: Vec<(usize, isize)>,
}

/// For each table, the least that some order of the operands gives, and that order. Only those 80 have loops.
static REORDERED: [(u8, [u8; 3]); 256] = {
    const ORDERS: [[u8; 3]; 6] = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
    let (mut best, mut index) = ([(u8::MAX, ORDERS[0]); 256], 0);
    while index < 256 * ORDERS.len() {
        let (table, order @ [a, b, c]) = (index / ORDERS.len(), ORDERS[index % ORDERS.len()]);
        let (mut other, mut row) = (0, 0);
        while row < 8 {
            other |= (table as u8 >> ((row & 1) << a | (row >> 1 & 1) << b | (row >> 2) << c) & 1) << row;
            row += 1;
        }
        if other < best[table].0 {
            best[table] = (other, order);
        }
        index += 1;
    }
    best
};

impl Code {
    pub fn push(&mut self, Instruction { opcode, mut operands, results, extra, sink }: Instruction) {
        let (kernel, by) = match opcode {
            Opcode::Gate(table) => {
                let (table, order) = REORDERED[usize::from(table)];
                operands = order.map(|index| operands[usize::from(index)]);
                (table.into(), 0)
            }
            Opcode::Slide(by) => (SLIDE, by),
            Opcode::Add => (ADD, 0),
            Opcode::Borrow => (BORROW, 0),
            Opcode::AddRow(by) => (ADD_ROW, by),
        };
        let beyond = extra.saturating_add(CHUNK_WORDS as isize);
        let widen = |(before, after): &mut Margins, offset: isize| {
            *before = offset.min(0).unsigned_abs().max(*before);
            *after = offset.saturating_add(beyond).max(0).unsigned_abs().max(*after);
        };
        for Address { buffer, offset } in operands {
            self.feed_count = self.feed_count.max(buffer as usize);
            widen(if buffer == 0 { &mut self.scratch_margins } else { &mut self.feed_margins }, offset);
        }
        let results = results.map(|result| result as isize);
        results.into_iter().for_each(|offset| widen(&mut self.scratch_margins, offset));
        let (buffers, offsets) = (operands.map(|at| at.buffer), operands.map(|at| at.offset));
        let target = sink.map_or(0, |sink| {
            let is_new = self.sinks.iter().all(|&(other, _)| other != sink);
            assert!(extra == 0 && is_new && sink < MOST_SINKS, "a sink takes one block");
            self.sinks.push((sink, results[0]));
            self.sinks.len() as u8
        });
        self.instructions.push(Packed { kernel, by, target, buffers, offsets, results, extra });
    }

    pub fn reserve(&mut self, instructions: usize) {
        self.instructions.reserve(instructions);
    }

    pub fn scratch_margins(&self) -> Margins {
        self.scratch_margins
    }

    pub fn feed_margins(&self) -> Margins {
        self.feed_margins
    }

    /// Carries out every instruction on a block of `words`. Offsets count from a start in the scratch buffer, and
    /// from one start in all of the feeds.
    #[inline(always)]
    pub fn run<'a>(
        &self,
        level: Level,
        (scratch, start): (&mut [u64], usize),
        (feed, feed_start): (impl Fn(usize) -> &'a [u64], usize),
        sinks: Sinks,
        words: usize,
    ) {
        let least = |(before, after): Margins, start: usize| {
            if before <= start { start.saturating_add(after).saturating_add(words) } else { usize::MAX }
        };
        let test = |least: usize, length: usize| assert!(least <= length, "a tape overran a buffer");
        test(least(self.scratch_margins, start), scratch.len());
        let scratch = scratch.as_mut_ptr().wrapping_add(start);
        let (mut few, mut many) = ([scratch.cast_const(); 24], Vec::new());
        let bases = few.get_mut(..=self.feed_count).unwrap_or_else(|| {
            many.resize(self.feed_count + 1, scratch.cast_const());
            &mut many
        });
        let least_feed = least(self.feed_margins, feed_start);
        for (index, base) in bases[1..].iter_mut().enumerate() {
            let feed = feed(index);
            test(least_feed, feed.len());
            *base = feed.as_ptr().wrapping_add(feed_start);
        }
        let mut targets = [scratch; 1 + MOST_SINKS];
        if let Some((planes, start)) = sinks {
            for (target, &(sink, home)) in targets[1..].iter_mut().zip(&self.sinks) {
                test(least((0, CHUNK_WORDS), start), planes[sink].len());
                *target = planes[sink].as_mut_ptr().wrapping_add(start).wrapping_offset(-home);
            }
        }
        // SAFETY: each instruction touches, from each of its offsets, fewer than `words + extra + CHUNK_WORDS` words.
        // `push` recorded that and the last buffer, and `test` found it within the buffers, which stay borrowed.
        unsafe { Block { instructions: &self.instructions, bases, targets: &targets, words }.run(level) }
    }
}
