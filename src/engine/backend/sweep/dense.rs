//! Sweeps a dense layout, a few rows at a time.

use std::ops::Range;

use super::{Scratch, Share, Sweep, blocks, result_words};
use crate::engine::backend::Stretch;
use crate::engine::store::field::Patch;
use crate::engine::store::layout::Layout;
use crate::grid::geometry::Edge;
use crate::grid::sheet::bit_span;

#[inline]
pub(super) fn sweep(sweep: &Sweep, layout: &Layout, Share { work, planes, start, scratch }: Share) {
    let (Sweep { job, routine, .. }, Scratch { routine: scratch, results, patches, .. }) = (sweep, scratch);
    let tape = &*job.linked.tape;
    let most = if job.is_tracked { tape.block_words } else { routine.block_words() };
    for range in work {
        let mut from = range.start;
        while from < range.end {
            let (to, words) = (from - start, most.min(range.end - from));
            if !job.is_tracked {
                routine.run(job.supplies, planes, Stretch { from, to, words }, scratch);
                planes.iter_mut().for_each(|plane| layout.join_rows(plane, start, from..from + words));
            } else {
                let mut results = blocks(tape, &mut results.chunks_exact_mut(result_words(tape)));
                routine.run(job.supplies, &mut results, Stretch { from, to: 0, words }, scratch);
                let changes = planes.iter_mut().zip(&results).filter_map(|(plane, new)| {
                    let rows = differing(layout, &plane[to..][..words], &new[..words])?;
                    plane[to..][rows.clone()].copy_from_slice(&new[rows.clone()]);
                    layout.join_rows(plane, start, from + rows.start..from + rows.end);
                    Some(from + rows.start..from + rows.end)
                });
                note(changes.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)), patches);
            }
            from += words;
        }
    }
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
    if layout.grid.shape.edges[0] != Edge::Wrap {
        // No padding is out of date, so any word that differs has a cell that does.
        let pairs = || old.iter().zip(new);
        (old != new).then_some(())?;
        let (first, last) = (pairs().position(|(a, b)| a != b)?, pairs().rposition(|(a, b)| a != b)?);
        return Some(first - first % stride..last - last % stride + stride);
    }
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
