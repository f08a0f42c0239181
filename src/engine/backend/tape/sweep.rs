//! Runs a tape over a list of word ranges, on several threads if there is enough to do.

use std::ops::Range;

use smallvec::SmallVec;

use super::link::Tape;
use super::{dense, tiled};
use crate::base::memory::{Budget, OutOfMemory};
use crate::base::threads::Threads;
use crate::engine::planes::Tuning;
use crate::engine::planes::store::field::{Buffer, Patch};
use crate::engine::planes::store::space::{Form, Space};

/// What a tape's source reads.
#[derive(Clone, Copy)]
pub enum Supply<'a> {
    Plane(&'a [u64]),
    Constant(bool),
}

/// One thread's working memory.
#[derive(Default)]
pub struct Scratch {
    pub slots: Buffer,
    /// Zeros and ones, for the bits of scalars.
    pub constants: [Buffer; 2],
    /// Strips of tiles, for each source.
    pub strips: Buffer,
    pub patches: Vec<Patch>,
}

pub struct Sweep<'a> {
    pub tuning: &'a Tuning,
    pub space: &'a Space,
    pub tape: &'a Tape,
    pub supplies: &'a [Supply<'a>],
    /// How many cells to the side, and up or down, the tape reads. Only tiles need this.
    pub reach: [usize; 2],
    /// Whether to compare with what the outputs hold, and list what changes. Tiles always do.
    pub is_tracked: bool,
}

/// One thread's share: its ranges, and the words of each output from `start` on.
pub struct Part<'a, 'b> {
    pub work: &'a [Range<usize>],
    pub planes: &'a mut [&'b mut [u64]],
    pub start: usize,
    pub scratch: &'a mut Scratch,
}

fn ensure(buffer: &mut Buffer, words: usize, value: u64, budget: &Budget) -> Result<(), OutOfMemory> {
    if buffer.len() < words {
        *buffer = Buffer::default();
        *buffer = Buffer::new(words, budget)?;
        if value != 0 {
            buffer.fill(value);
        }
    }
    Ok(())
}

impl Sweep<'_> {
    /// Writes the outputs in each range of `work`, and leaves what changed in the first scratch's `patches`.
    /// Ranges do not overlap. Those of a dense space are whole rows, in order; the others lie within a tile each.
    pub fn run(
        &self,
        work: &mut [Range<usize>],
        planes: &mut [&mut [u64]],
        scratches: &mut Vec<Scratch>,
        threads: Option<&Threads>,
        budget: &Budget,
    ) -> Result<(), OutOfMemory> {
        let words: usize = work.iter().map(Range::len).sum();
        let count = self.thread_count(words, threads);
        self.prepare(scratches, count, budget)?;
        match threads.filter(|_| count > 1) {
            None => self.part(Part { work, planes, start: 0, scratch: &mut scratches[0] }),
            Some(threads) => self.share(work, words.div_ceil(count), planes, scratches, threads),
        }
        if let Form::Dense(layout) = &self.space.form
            && layout.grid.shape.wraps()
        {
            planes.iter_mut().for_each(|plane| layout.join_outer(plane));
        }
        Ok(())
    }

    /// How many threads are worth waking for so many words.
    #[inline]
    pub fn thread_count(&self, words: usize, threads: Option<&Threads>) -> usize {
        let worth = words * (self.tape.instruction_count + self.tape.outputs.len()) / self.tuning.shared_work;
        let is_large = worth > 0 && words > self.tape.block_words;
        threads.filter(|_| is_large).map_or(1, |threads| threads.count().min(worth + 1))
    }

    /// Readies so many scratches.
    #[inline]
    pub fn prepare(
        &self,
        scratches: &mut Vec<Scratch>,
        count: usize,
        budget: &Budget,
    ) -> Result<(), OutOfMemory> {
        scratches.resize_with(scratches.len().max(count), Scratch::default);
        scratches[..count].iter_mut().try_for_each(|scratch| self.prepare_one(scratch, budget))
    }

    #[inline]
    fn prepare_one(&self, scratch: &mut Scratch, budget: &Budget) -> Result<(), OutOfMemory> {
        let fed_words = self.tape.margins.0 + self.tape.block_words + self.tape.margins.1;
        scratch.patches.clear();
        ensure(&mut scratch.slots, self.tape.scratch_words, 0, budget)?;
        if self.supplies.iter().any(|supply| matches!(supply, Supply::Constant(_))) {
            ensure(&mut scratch.constants[0], fed_words, 0, budget)?;
            ensure(&mut scratch.constants[1], fed_words, u64::MAX, budget)?;
        }
        if self.space.layout().is_none() {
            ensure(&mut scratch.strips, self.supplies.len() * tiled::strip_place(self).1, 0, budget)?;
        }
        Ok(())
    }

    #[inline]
    fn part(&self, part: Part) {
        match &self.space.form {
            Form::Dense(layout) => dense::sweep(self, layout, part),
            Form::Tiled(atlas) => tiled::sweep(self, atlas, part),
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
        let unit = self.space.layout().map_or(usize::MAX, |layout| layout.stride());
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
        let mut pieces: Vec<SmallVec<[&mut [u64]; 4]>> = starts.iter().map(|_| SmallVec::new()).collect();
        for plane in planes.iter_mut() {
            let mut rest = &mut **plane;
            for (&start, pieces) in starts.iter().zip(&mut pieces).rev() {
                let (earlier, own) = rest.split_at_mut(start);
                pieces.push(own);
                rest = earlier;
            }
        }
        let parts = shares.iter().zip(&mut pieces).zip(&starts).zip(scratches.iter_mut());
        let parts = parts.map(|(((work, planes), &start), scratch)| Part { work, planes, start, scratch });
        threads.each(parts.collect(), |part| self.part(part));
        drop(pieces);

        let (first, others) = scratches.split_at_mut(1);
        others[..starts.len() - 1].iter_mut().for_each(|other| first[0].patches.append(&mut other.patches));
        if let Some(layout) = self.space.layout() {
            for plane in planes {
                starts[1..].iter().for_each(|&start| layout.join_rows(plane, 0, start..start));
            }
        }
    }
}
