//! Sweeps a dense layout, a few rows at a time.

use std::ops::Range;

use super::simd::{CHUNK_WORDS, MOST_SINKS, Sinks};
use super::sweep::{Part, Scratch, Supply, Sweep};
use crate::engine::planes::store::field::Patch;
use crate::engine::planes::store::layout::Layout;
use crate::grid::geometry::{Edge, Point, Seam};
use crate::grid::sheet::bit_span;

/// Where changes are not listed, so many blocks share the work around them.
pub const BLOCKS_AT_ONCE: usize = 8;

pub fn sweep(sweep: &Sweep, layout: &Layout, Part { work, planes, start, scratch }: Part) {
    let most = sweep.tape.block_words * if sweep.is_tracked { 1 } else { BLOCKS_AT_ONCE };
    for range in work {
        let mut at = range.start;
        while at < range.end {
            let rows = at..range.end.min(at + most);
            at = rows.end;
            if sweep.is_tracked {
                let changed = write_changes(sweep, layout, rows, (planes, start), scratch);
                note(changed, &mut scratch.patches);
            } else {
                write_all(sweep, layout, rows, (planes, start), scratch);
            }
        }
    }
}

/// The words of each output, from a position on.
type Outputs<'a, 'b> = (&'a mut [&'b mut [u64]], usize);

#[inline(always)]
fn compute(sweep: &Sweep, layout: &Layout, block: Range<usize>, sinks: Sinks, scratch: &mut Scratch) {
    let (before, Scratch { slots, constants, .. }) = (sweep.tape.margins.0, scratch);
    let feed = |index: usize| match sweep.supplies[index] {
        Supply::Plane(plane) => &plane[block.start - before..],
        Supply::Constant(value) => &*constants[usize::from(value)],
    };
    sweep.tape.run(sweep.tuning.level, Some(layout), slots, (feed, before), sinks, block.len());
}

/// Computes some rows, straight into their planes where the tape can.
fn write_all(
    sweep: &Sweep,
    layout: &Layout,
    rows: Range<usize>,
    (planes, start): Outputs,
    scratch: &mut Scratch,
) {
    let (tape, after) = (sweep.tape, rows.end - start..rows.end - start + CHUNK_WORDS);
    let has_room = planes.first().is_some_and(|plane| after.end <= plane.len());
    let is_sunk = |index: usize| has_room && tape.is_sunk.get(index) == Some(&true);
    let mut spoilt = [[0; CHUNK_WORDS]; MOST_SINKS];
    let sunk = || (0..tape.outputs.len().min(MOST_SINKS)).filter(|&index| is_sunk(index));
    sunk().for_each(|index| spoilt[index].copy_from_slice(&planes[index][after.clone()]));
    let mut at = rows.start;
    while at < rows.end {
        let words = tape.block_words.min(rows.end - at);
        compute(sweep, layout, at..at + words, has_room.then_some((&mut *planes, at - start)), scratch);
        for (index, &output) in tape.outputs.iter().enumerate().filter(|&(index, _)| !is_sunk(index)) {
            planes[index][at - start..][..words].copy_from_slice(&scratch.slots[output..][..words]);
        }
        at += words;
    }
    sunk().for_each(|index| planes[index][after.clone()].copy_from_slice(&spoilt[index]));
    planes.iter_mut().for_each(|plane| layout.join_rows(plane, start, rows.clone()));
}

/// Computes a block, and writes the rows that differ. Gives the words from the first of those to the last.
fn write_changes(
    sweep: &Sweep,
    layout: &Layout,
    block: Range<usize>,
    (planes, start): Outputs,
    scratch: &mut Scratch,
) -> Option<Range<usize>> {
    compute(sweep, layout, block.clone(), None, scratch);
    let changes = planes.iter_mut().zip(&sweep.tape.outputs).filter_map(|(plane, &output)| {
        let (old, new) =
            (&mut plane[block.start - start..block.end - start], &scratch.slots[output..][..block.len()]);
        let rows = differing(layout, old, new)?;
        old[rows.clone()].copy_from_slice(&new[rows.clone()]);
        let rows = block.start + rows.start..block.start + rows.end;
        layout.join_rows(plane, start, rows.clone());
        Some(rows)
    });
    changes.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
}

#[inline]
fn note(changed: Option<Range<usize>>, patches: &mut Vec<Patch>) {
    match (changed, patches.last_mut()) {
        (Some(words), Some(last)) if last.words.end == words.start => last.words.end = words.end,
        (Some(words), _) => patches.push(Patch { words, columns: u64::MAX }),
        (None, _) => {}
    }
}

/// From the first row whose cells differ to the last.
#[inline]
fn differing(layout: &Layout, old: &[u64], new: &[u64]) -> Option<Range<usize>> {
    let (stride, width) = (layout.stride(), layout.window.size()[0]);
    let last = (width as usize - 1) / 64;
    let used = bit_span(0, width - 64 * last as i64);
    let differs = |&row: &usize| {
        let (old, new) = (&old[row..][..=last], &new[row..][..=last]);
        (old[last] ^ new[last]) & used != 0 || old[..last] != new[..last]
    };
    // Stepping by rows takes no division, as chunks would.
    let downwards = std::iter::successors(Some(0), |row| Some(row + stride));
    let first = downwards.take_while(|&row| row < new.len()).find(differs)?;
    let last =
        std::iter::successors(Some(new.len() - stride), |row| row.checked_sub(stride)).find(differs)?;
    Some(first..last + stride)
}

/// Whether cells that are near each other are near in memory too, or at its two ends.
pub fn can_skip(layout: &Layout) -> bool {
    let shape = layout.grid.shape;
    shape.seam == Seam::Plain && (shape.dimensions <= 2 || !shape.edges[1..].contains(&Edge::Wrap))
}

/// Sets `work` to the rows within `span` that read any of the patches.
pub fn affected<'a>(
    layout: &Layout,
    patches: impl Iterator<Item = &'a Patch>,
    reach: Point,
    span: Range<usize>,
    work: &mut Vec<Range<usize>>,
) {
    let halo = layout.distance([0, reach[1], reach[2], reach[3]]) as usize / 64;
    let (body, wraps) = (&layout.body, layout.grid.shape.edges[1] == Edge::Wrap);
    for Patch { words, .. } in patches {
        work.push(words.start.saturating_sub(halo)..words.end + halo);
        if wraps && (words.start < body.start + halo || words.end + halo > body.end) {
            work.extend([body.start..body.start + halo, body.end.saturating_sub(halo)..body.end]);
        }
    }
    work.iter_mut().for_each(|range| *range = range.start.max(span.start)..range.end.min(span.end));
    work.retain(|range| !range.is_empty());
    work.sort_unstable_by_key(|range| range.start);
    // A short gap costs less to compute than to stop for.
    work.dedup_by(|next, last| {
        let joins = next.start <= last.end + 2 * halo + 32;
        last.end = if joins { last.end.max(next.end) } else { last.end };
        joins
    });
}
