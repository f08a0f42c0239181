//! Takes a linked netlist over a list of word ranges, on several threads if there is enough to do.

mod dense;
pub mod leap;
pub(super) mod tiled;
mod window;

use std::ops::Range;

use smallvec::SmallVec;

use self::leap::Stream;
use super::tape::link::Tape;
use super::{CHUNK_WORDS, Level, Linked, Routine, Supply, Tuning};
use crate::base::memory::{Budget, OutOfMemory};
use crate::base::threads::Threads;
use crate::engine::store::field::{Buffer, Patch};
use crate::engine::store::space::Form;

/// The threads that sweeps may use, with their working memory.
pub struct Workers {
    pub tuning: Tuning,
    pub threads: Option<Threads>,
    budget: Budget,
    scratches: Vec<Scratch>,
}

/// One thread's working memory.
#[derive(Default)]
struct Scratch {
    routine: Buffer,
    /// A block of each output, to compare with what its plane holds.
    results: Buffer,
    /// A block of windows of tiles, for each source.
    gathered: Buffer,
    /// All the windows of the latest sweep, and if that was a visit, its last step for each output.
    windows: Vec<window::Window>,
    held: Vec<u64>,
    patches: Vec<Patch>,
}

/// What to run, and on what.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub linked: &'a Linked,
    pub form: &'a Form,
    pub supplies: &'a [Supply<'a>],
    /// Whether to compare with what the outputs hold, and list what changes. Tiles always do.
    pub is_tracked: bool,
    /// For each tile, the columns that are wanted.
    pub columns: &'a [u64],
    /// Set for a visit to tiles: what the sources read after its first step.
    pub streams: Option<&'a [Stream<'a>]>,
}

/// A job with the routine that has been picked for it.
#[derive(Clone, Copy)]
struct Sweep<'a> {
    job: Job<'a>,
    routine: &'a dyn Routine,
    level: Level,
}

/// One thread's part: its ranges, and the words of each output from `start` on.
struct Share<'a, 'b> {
    work: &'a [Range<usize>],
    planes: &'a mut [&'b mut [u64]],
    start: usize,
    scratch: &'a mut Scratch,
}

impl Workers {
    pub fn new(tuning: Tuning, threads: Option<Threads>, budget: Budget) -> Self {
        Self { tuning, threads, budget, scratches: vec![Scratch::default()] }
    }

    /// Writes the outputs to `planes` in each range of `work`, and returns what changed.
    /// Ranges do not overlap. Those of a dense space are whole rows, in order; the others lie within a tile each.
    #[inline]
    pub fn run(
        &mut self,
        job: Job,
        work: &mut [Range<usize>],
        planes: &mut [&mut [u64]],
    ) -> Result<&[Patch], OutOfMemory> {
        let words: usize = work.iter().map(Range::len).sum();
        let steps = job.streams.map_or(1, |_| job.linked.visit_steps());
        if steps > 1 {
            self.budget.allows(8 * job.linked.held_words(work.len(), words) as u64)?;
            self.scratches.iter_mut().for_each(|scratch| scratch.windows.clear());
        }
        let count = self.thread_count(job.linked, steps * words);
        let sweep = self.prepare(job, steps * words, count)?;
        match self.threads.as_ref().filter(|_| count > 1) {
            None => sweep.take(Share { work, planes, start: 0, scratch: &mut self.scratches[0] }),
            Some(threads) => sweep.share(work, words.div_ceil(count), planes, &mut self.scratches, threads),
        }
        job.form
            .layout()
            .filter(|layout| layout.grid.shape.wraps())
            .inspect(|layout| planes.iter_mut().for_each(|plane| layout.join_outer(plane)));
        Ok(&self.scratches[0].patches)
    }

    /// Ends a visit to tiles that [`Self::run`] began.
    fn finish_visit(&self, linked: &Linked, planes: &mut [&mut [u64]]) {
        self.tuning.level.vectorise(
            #[inline(always)]
            || {
                for scratch in &self.scratches {
                    tiled::finish_visit(linked, scratch, planes);
                }
            },
        );
    }

    /// How many threads are worth waking for so many words.
    #[inline]
    fn thread_count(&self, Linked { tape, .. }: &Linked, words: usize) -> usize {
        let work = words * (tape.instruction_count + tape.outputs.len());
        let is_large = work >= self.tuning.shared_work && words > tape.block_words;
        let threads = self.threads.as_ref().filter(|_| is_large);
        threads.map_or(1, |threads| threads.count().min(work / self.tuning.shared_work + 1))
    }

    /// Picks the routine for so many words, and readies `count` scratches for it.
    #[inline]
    fn prepare<'a>(&mut self, job: Job<'a>, words: usize, count: usize) -> Result<Sweep<'a>, OutOfMemory> {
        let (routine, tape) = (job.linked.routine(words), &job.linked.tape);
        let is_tiled = matches!(job.form, Form::Tiled(_));
        self.scratches.resize_with(self.scratches.len().max(count), Scratch::default);
        for scratch in &mut self.scratches[..count] {
            scratch.patches.clear();
            scratch.routine.ensure(routine.scratch_words(), &self.budget)?;
            if is_tiled {
                let room = job.linked.room().1;
                scratch.results.ensure(2 * tape.outputs.len() * room, &self.budget)?;
                scratch.gathered.ensure(tape.sources.len() * room, &self.budget)?;
            } else if job.is_tracked {
                scratch.results.ensure(tape.outputs.len() * result_words(tape), &self.budget)?;
            }
        }
        Ok(Sweep { job, routine, level: self.tuning.level })
    }
}

/// The room for one output in a scratch's `results`.
fn result_words(tape: &Tape) -> usize {
    (tape.block_words + CHUNK_WORDS).next_multiple_of(CHUNK_WORDS)
}

/// A block for each output.
#[inline(always)]
fn blocks<'a>(tape: &Tape, all: &mut impl Iterator<Item = &'a mut [u64]>) -> SmallVec<[&'a mut [u64]; 8]> {
    let mut blocks = SmallVec::new();
    all.take(tape.outputs.len()).for_each(|block| blocks.push(block));
    blocks
}

impl Sweep<'_> {
    #[inline]
    fn take(&self, share: Share) {
        match self.job.form {
            Form::Dense(layout) => dense::sweep(self, layout, share),
            Form::Tiled(atlas) => self.level.vectorise(
                #[inline(always)]
                || tiled::sweep(self, atlas, share),
            ),
        }
    }

    /// Gives each thread about `share` words, and the stretch of each plane that they lie in.
    fn share(
        &self,
        work: &mut [Range<usize>],
        share: usize,
        planes: &mut [&mut [u64]],
        scratches: &mut [Scratch],
        threads: &Threads,
    ) {
        work.sort_unstable_by_key(|range| range.start);
        let unit = self.job.form.layout().map_or(usize::MAX, |layout| layout.stride());
        let (mut shares, mut taken) = (vec![Vec::new()], 0);
        for mut range in work.iter().cloned() {
            while !range.is_empty() {
                if taken >= share {
                    shares.push(Vec::new());
                    taken = 0;
                }
                let length = (share - taken).div_ceil(unit).saturating_mul(unit).min(range.len());
                let last = shares.len() - 1;
                shares[last].push(range.start..range.start + length);
                (range.start, taken) = (range.start + length, taken + length);
            }
        }
        let starts: Vec<usize> =
            [0].into_iter().chain(shares[1..].iter().map(|ranges| ranges[0].start)).collect();
        let mut pieces: Vec<Vec<&mut [u64]>> = starts.iter().map(|_| Vec::new()).collect();
        for mut rest in planes.iter_mut().map(|plane| &mut **plane) {
            for (&start, pieces) in starts.iter().zip(&mut pieces).rev() {
                pieces.extend(rest.split_off_mut(start..));
            }
        }
        let parts = shares.iter().zip(&mut pieces).zip(&starts).zip(scratches.iter_mut());
        let parts = parts.map(|(((work, planes), &start), scratch)| Share { work, planes, start, scratch });
        threads.each(parts.collect(), |share| self.take(share));

        let (first, others) = scratches.split_at_mut(1);
        others[..starts.len() - 1].iter_mut().for_each(|other| first[0].patches.append(&mut other.patches));
        if let Some(layout) = self.job.form.layout() {
            for plane in planes {
                starts[1..].iter().for_each(|&start| layout.join_rows(plane, 0, start..start));
            }
        }
    }
}
