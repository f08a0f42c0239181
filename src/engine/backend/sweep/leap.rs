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

use super::{Job, Scratch, Share, Sweep, Workers};
use crate::base::memory::OutOfMemory;
use crate::engine::LEAP_STEPS;
use crate::engine::backend::{Linked, Routine, Stretch, Supply};
use crate::engine::store::field::Patch;
use crate::engine::store::layout::Layout;
use crate::engine::store::space::Form;

const STEPS: usize = LEAP_STEPS as usize;

/// What a source reads.
#[derive(Clone, Copy)]
pub enum Stream<'a> {
    /// Something that no step changes.
    Fixed(Supply<'a>),
    /// This output of the step before.
    Output(usize),
}

/// The planes that even steps write, then those of odd steps.
pub type Sets<'a> = [SmallVec<[&'a mut [u64]; 8]>; 2];

pub struct Leap<'a> {
    pub linked: &'a Linked,
    pub form: &'a Form,
    pub streams: &'a [Stream<'a>],
    /// The rows to compute.
    pub span: Range<usize>,
}

/// Takes the steps of a small world, each in one run.
pub struct Stepper<'a> {
    leap: &'a Leap<'a>,
    routine: &'a dyn Routine,
    /// The layout, if it wraps.
    seams: Option<&'a Layout>,
}

impl Stepper<'_> {
    /// Takes one step, from one set of planes to another.
    #[inline]
    pub fn step(&self, workers: &mut Workers, from: &[&mut [u64]], to: &mut [&mut [u64]]) {
        let (span, scratch) = (&self.leap.span, &mut workers.scratches[0].routine);
        let stretch = Stretch { from: span.start, to: span.start, words: span.len() };
        self.leap.with_supplies(from, 0, |supplies| self.routine.run(supplies, to, stretch, scratch));
        self.seams.inspect(|layout| to.iter_mut().for_each(|plane| layout.join(plane)));
    }
}

impl Linked {
    /// How many words each step keeps behind the one before: whole rows, which cover all that a run touches.
    fn lag(&self, layout: &Layout) -> usize {
        self.tape.margins.0.max(self.tape.margins.1).max(1).next_multiple_of(layout.stride())
    }

    /// The most stretches that so many words have room for.
    pub fn most_stretches(&self, layout: &Layout, words: usize) -> usize {
        words / (2 * (STEPS + 1) * self.lag(layout))
    }
}

impl Leap<'_> {
    /// Readies it for about so many single steps of a small world.
    #[inline]
    pub fn stepper(&self, workers: &mut Workers, steps: u64) -> Result<Stepper<'_>, OutOfMemory> {
        let routine = workers.prepare(self.job(&[], false), steps as usize * self.span.len(), 1)?.routine;
        Ok(Stepper {
            leap: self,
            routine,
            seams: self.form.layout().map(|it| &**it).filter(|it| it.grid.shape.wraps()),
        })
    }

    /// Takes [`Linked::visit_steps`] in some strips of tiles. A single step ends in `to`. Several end in `from`, with the
    /// one before the last in `to`. Returns where the last differs from two steps before.
    #[inline]
    pub fn visit<'w>(
        &self,
        workers: &'w mut Workers,
        (work, columns): (&mut [Range<usize>], &[u64]),
        from: &mut [&mut [u64]],
        to: &mut [&mut [u64]],
    ) -> Result<&'w [Patch], OutOfMemory> {
        let streams = (self.linked.visit_steps() > 1).then_some(self.streams);
        self.with_supplies(from, 0, |supplies| {
            workers.run(Job { columns, streams, ..self.job(supplies, true) }, work, to).map(drop)
        })?;
        streams.inspect(|_| workers.finish_visit(self.linked, from));
        Ok(&workers.scratches[0].patches)
    }

    /// Takes every step. The first set holds the world before and after. If it `is_tracked`, returns where the last
    /// step differs from two steps before. It fails only before it has changed anything.
    pub fn take_all(
        &self,
        workers: &mut Workers,
        sets: &mut Sets,
        is_tracked: bool,
    ) -> Result<Vec<Patch>, OutOfMemory> {
        let (span, layout) = (&self.span, self.form.layout().expect("only a dense space leaps"));
        let (lag, rows) = (self.linked.lag(layout), span.len() / layout.stride());
        let count = workers.thread_count(self.linked, STEPS * span.len());
        let count = count.min(self.linked.most_stretches(layout, span.len()));
        let sweep = workers.prepare(self.job(&[], is_tracked), STEPS * span.len(), count)?;
        let ends: Vec<usize> =
            (0..=count).map(|index| span.start + rows * index / count * layout.stride()).collect();

        let mut rest =
            sets.each_mut().map(|set| set.iter_mut().map(|plane| &mut plane[span.clone()]).collect());
        let stretches =
            ends.windows(2).map(|ends| (ends[0]..ends[1], take_front(&mut rest, ends[1] - ends[0])));
        let stretches = stretches.zip(&mut workers.scratches);
        let cross = |((words, mut sets), scratch): ((_, Sets), &mut Scratch)| {
            self.cross(sweep, lag, words, &mut sets, scratch)
        };
        match workers.threads.as_ref().filter(|_| count > 1) {
            Some(threads) => threads.each(stretches.collect(), cross),
            None => stretches.for_each(cross),
        }
        drop(rest);

        let [mut from, mut to] = sets.each_mut();
        for step in 1..=STEPS {
            let wedge = |&end: &usize| {
                end.saturating_sub(step * lag).max(span.start)..(end + step * lag).min(span.end)
            };
            let work: Vec<_> = ends.iter().map(wedge).collect();
            let share = Share { work: &work, planes: to, start: 0, scratch: &mut workers.scratches[0] };
            self.take_step(sweep, step, (from, 0), share);
            to.iter_mut().for_each(|plane| layout.join_outer(plane));
            (from, to) = (to, from);
        }
        Ok(workers.scratches[..count].iter_mut().flat_map(|scratch| scratch.patches.drain(..)).collect())
    }

    /// Takes every step across one stretch, less its wedges. `sets` holds just its `words`.
    fn cross(&self, sweep: Sweep, lag: usize, words: Range<usize>, sets: &mut Sets, scratch: &mut Scratch) {
        let (block, [mut from, mut to]) = (sweep.routine.block_words(), sets.each_mut());
        for front in (0..words.len()).step_by(block) {
            for step in 1..=STEPS {
                let behind = |at: usize| at.min(words.len()).saturating_sub(step * lag).max(step * lag);
                let rows = behind(front)..behind(front + block);
                let share = Share { work: std::slice::from_ref(&rows), planes: to, start: 0, scratch };
                self.take_step(sweep, step, (from, words.start), share);
                (from, to) = (to, from);
            }
        }
        for patch in &mut scratch.patches {
            patch.words = words.start + patch.words.start..words.start + patch.words.end;
        }
    }

    /// Takes some rows of one of the steps, where `from` holds the words of the step before from `start` on.
    #[inline]
    fn take_step(&self, sweep: Sweep, step: usize, (from, start): (&[&mut [u64]], usize), share: Share) {
        let is_tracked = sweep.job.is_tracked && step == STEPS;
        self.with_supplies(from, start, |supplies| {
            Sweep { job: self.job(supplies, is_tracked), ..sweep }.take(share)
        });
    }

    #[inline]
    fn job<'a>(&'a self, supplies: &'a [Supply<'a>], is_tracked: bool) -> Job<'a> {
        Job { linked: self.linked, form: self.form, supplies, is_tracked, columns: &[], streams: None }
    }

    /// Calls `work` with what a step reads, where `from` holds the words of the step before from `start` on.
    #[inline(always)]
    fn with_supplies<T>(&self, from: &[&mut [u64]], start: usize, work: impl FnOnce(&[Supply]) -> T) -> T {
        // Returning these would copy them, which takes as long as a small world's step.
        let mut supplies = SmallVec::<[Supply; 16]>::new();
        for &stream in self.streams {
            supplies.push(match stream {
                Stream::Fixed(Supply::Plane(plane)) => Supply::Plane(&plane[start..]),
                Stream::Fixed(constant) => constant,
                Stream::Output(index) => Supply::Plane(from[index]),
            });
        }
        work(&supplies)
    }
}

/// Splits so many words off the start of every plane.
fn take_front<'a>(sets: &mut Sets<'a>, words: usize) -> Sets<'a> {
    let front =
        |plane: &mut &'a mut [u64]| plane.split_off_mut(..words).expect("the stretches fill the span");
    sets.each_mut().map(|set| set.iter_mut().map(front).collect())
}
