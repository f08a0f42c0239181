//! Takes several steps in one pass over a dense layout, so that a large world crosses the memory bus once for all.
//!
//! Steps write two sets of planes in turn. Each follows the one before it down the rows, a lag behind, while those
//! are still in the cache. A thread has a stretch of its own, and each step keeps one lag further from its ends. The
//! wedges that this leaves are filled in afterwards, a step at a time:
//!
//! ```text
//!   step 3   w w w . . . . w w w | w w w . . . . w w w
//!   step 2   w w . . . . . . w w | w w . . . . . . w w
//!   step 1   w . . . . . . . . w | w . . . . . . . . w      rows ▶
//! ```

use std::ops::Range;

use smallvec::SmallVec;

use super::dense;
use super::link::Tape;
use super::sweep::{Part, Scratch, Supply, Sweep};
use crate::base::memory::{Budget, OutOfMemory};
use crate::base::threads::Threads;
use crate::engine::LEAP_STEPS;
use crate::engine::planes::store::field::Patch;
use crate::engine::planes::store::layout::Layout;

const STEPS: usize = LEAP_STEPS as usize;

/// What a tape's source reads.
#[derive(Clone, Copy)]
pub enum Stream<'a> {
    /// A plane that no step changes.
    Fixed(&'a [u64]),
    /// This output of the step before.
    Output(usize),
}

/// The planes that even steps write, then those of odd steps.
pub type Sets<'a> = [Vec<&'a mut [u64]>; 2];

pub struct Leap<'a> {
    /// All but the supplies and the tracking, which each step sets.
    pub sweep: Sweep<'a>,
    pub layout: &'a Layout,
    pub streams: &'a [Stream<'a>],
    /// The rows to compute.
    pub span: Range<usize>,
}

/// How many words each step keeps behind the one before: whole rows, which cover all that the tape touches.
fn lag(tape: &Tape, layout: &Layout) -> usize {
    tape.margins.0.max(tape.margins.1).max(1).next_multiple_of(layout.stride())
}

/// The most stretches that so many words have room for.
pub fn most_stretches(tape: &Tape, layout: &Layout, words: usize) -> usize {
    words / (2 * (STEPS + 1) * lag(tape, layout))
}

impl Leap<'_> {
    /// The first set holds the world before and after. Returns where the last step differs from two steps before.
    pub fn run(
        &self,
        sets: &mut Sets,
        scratches: &mut Vec<Scratch>,
        threads: Option<&Threads>,
        budget: &Budget,
    ) -> Result<Vec<Patch>, OutOfMemory> {
        let (tape, span, stride) = (self.sweep.tape, &self.span, self.layout.stride());
        let count = self.sweep.thread_count(STEPS * span.len(), threads);
        let count = count.min(most_stretches(tape, self.layout, span.len()));
        self.sweep.prepare(scratches, count, budget)?;
        let rows = span.len() / stride;
        let ends: Vec<usize> = (0..=count).map(|index| span.start + rows * index / count * stride).collect();

        let mut rest =
            sets.each_mut().map(|set| set.iter_mut().map(|plane| &mut plane[span.clone()]).collect());
        let stretches = ends
            .windows(2)
            .zip(scratches.iter_mut())
            .map(|(ends, scratch)| (ends[0]..ends[1], take_front(&mut rest, ends[1] - ends[0]), scratch));
        let cross =
            |(words, mut sets, scratch): (_, Sets, &mut Scratch)| self.cross(words, &mut sets, scratch);
        match threads.filter(|_| count > 1) {
            Some(threads) => threads.each(stretches.collect(), cross),
            None => stretches.for_each(cross),
        }
        let mut patches = Vec::new();
        scratches[..count].iter_mut().for_each(|scratch| patches.append(&mut scratch.patches));

        for step in 1..=STEPS {
            let half = step * lag(tape, self.layout);
            let wedge = |&end: &usize| end.saturating_sub(half).max(span.start)..(end + half).min(span.end);
            let mut work: Vec<_> = ends.iter().map(wedge).collect();
            self.take_step(step, sets, 0..self.layout.plane_words, |sweep, planes| {
                sweep.run(&mut work, planes, scratches, None, budget)
            })?;
        }
        patches.append(&mut scratches[0].patches);
        Ok(patches)
    }

    /// Takes every step across one stretch, less its wedges. `sets` holds just its `words`.
    fn cross(&self, words: Range<usize>, sets: &mut Sets, scratch: &mut Scratch) {
        let (lag, block) =
            (lag(self.sweep.tape, self.layout), dense::BLOCKS_AT_ONCE * self.sweep.tape.block_words);
        for front in (0..words.len()).step_by(block) {
            for step in 1..=STEPS {
                let behind = |at: usize| at.min(words.len()).saturating_sub(step * lag).max(step * lag);
                let rows = behind(front)..behind(front + block);
                let work = std::slice::from_ref(&rows);
                self.take_step(step, sets, words.clone(), |sweep, planes| {
                    dense::sweep(sweep, self.layout, Part { work, planes, start: 0, scratch })
                });
            }
        }
        for patch in &mut scratch.patches {
            patch.words = words.start + patch.words.start..words.start + patch.words.end;
        }
    }

    /// Gives `work` a step's sweep over these `words` of each plane, and the planes that it writes.
    #[inline]
    fn take_step<T>(
        &self,
        step: usize,
        [even, odd]: &mut Sets,
        words: Range<usize>,
        work: impl FnOnce(&Sweep, &mut [&mut [u64]]) -> T,
    ) -> T {
        let (from, to) = if step % 2 == 1 { (even, odd) } else { (odd, even) };
        let supply = |&stream| match stream {
            Stream::Fixed(plane) => Supply::Plane(&plane[words.clone()]),
            Stream::Output(index) => Supply::Plane(from[index]),
        };
        let supplies: SmallVec<[Supply; 16]> = self.streams.iter().map(supply).collect();
        work(&Sweep { supplies: &supplies, is_tracked: step == STEPS, ..self.sweep }, to)
    }
}

/// Splits so many words off the start of every plane.
fn take_front<'a>(sets: &mut Sets<'a>, words: usize) -> Sets<'a> {
    let front =
        |plane: &mut &'a mut [u64]| plane.split_off_mut(..words).expect("the stretches fill the span");
    sets.each_mut().map(|set| set.iter_mut().map(front).collect())
}
