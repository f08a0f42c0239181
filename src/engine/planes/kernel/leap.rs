//! Several steps at once, back and forth between the outputs of a kernel's two records.
//!
//! On a [`small`](super::small) world, or on [`tiles`], that spares the bookkeeping between the steps, which costs more than they do. On a large one
//! that is mostly active it spares memory traffic. Either leaves the same records as single runs would, so skipping
//! takes over again when the world calms down.

use std::sync::Arc;

use smallvec::SmallVec;

use super::plans::Link;
use super::small::Ending;
use super::{Argument, Kernel, Record, own, tiles};
use crate::engine::LEAP_STEPS;
use crate::engine::backend::sweep::leap::{Leap, Sets, Stream};
use crate::engine::circuit::gates::Source;
use crate::engine::circuit::plan::{Plan, PlannedField};
use crate::engine::planes::board::{Attempt, Board, Slots, Stamper};
use crate::engine::store::dirty;
use crate::engine::store::field::{Field, Patch};
use crate::grid::geometry::Rect;

/// Finding what changed costs as much as a step, so only one in so many large leaps looks whether the world is calm:
/// one in four at first, and then one in sixteen.
const LEAPS_PER_LOOK: [u64; 2] = [4, 16];

/// What ends a leap early, besides a step that would fail.
pub enum Until<'a> {
    /// Nothing.
    Done,
    /// A step that leaves the layers as it found them.
    Stable,
    /// Before a step, that the kernel's one output, a bool, hold somewhere or else nowhere.
    Goal { kernel: &'a mut Kernel, arguments: &'a [Argument], is_wanted: bool },
}

/// The kinds of world that leap.
#[derive(Clone, Copy, PartialEq)]
enum Size {
    Small,
    Large,
    Tiled,
}

impl Kernel {
    /// Takes up to `most` steps, and says how many and whether the world is stable. It takes none where single steps
    /// would be as quick. The kernel must be closed, and a goal's too. Only a small world leaps until anything, and
    /// any other takes a multiple of [`LEAP_STEPS`].
    pub fn leap(
        &mut self,
        board: &mut Board,
        arguments: &[Argument],
        most: u64,
        until: Until,
    ) -> Attempt<(u64, bool)> {
        let (plan, link) = self.plans.choose(board, (&self.task, &self.inputs), arguments)?.link(board)?;
        let Some((area, size)) = area(board, (plan, link), &self.records, arguments) else {
            return Ok((0, false));
        };
        if size != Size::Small && (plan.can_fail() || !matches!(until, Until::Done)) {
            return Ok((0, false));
        }
        let words = board.state.space.span(&area).len() as u64;
        // Of tiles, only some are astir.
        link.linked.expect(most.saturating_mul(if size == Size::Tiled { words / 4 } else { words }));
        let ending = Ending::new(board, plan, until)?;

        // The written slots are out of the world meanwhile, so that the records have their fields to themselves.
        let written = || plan.outputs.iter().filter_map(PlannedField::slot);
        written().for_each(|slot| board.state.slots[slot.index()] = None);
        let Board { state, workers, budget, stamps, marks, work, .. } = board;
        let [older, last] = &mut self.records;
        let take = || {
            let mut stale = area;
            for field in last.outputs.iter_mut().chain(&mut older.outputs) {
                stale = stale.hull(&field.rect);
                Field::unshare(field, budget).ok()?;
            }
            let patches =
                last.outputs.first().filter(|_| size == Size::Tiled).map(|field| field.patches.clone());
            let mut sets = Sets::default();
            for (set, record) in sets.iter_mut().zip([&mut *last, &mut *older]) {
                record
                    .outputs
                    .iter_mut()
                    .for_each(|field| own(field).planes_mut().for_each(|plane| set.push(plane)));
            }
            let streams = streams(link, arguments, &state.slots, plan);
            if let Some(mut patches) = patches {
                let board = (&mut state.space.form, &mut *marks, &mut *work, &mut *workers);
                let steps = tiles::take((plan, link), board, (&streams, &mut sets), &mut patches, most);
                return Some(Taken { patches: Some(patches), ..Taken::whole(steps) });
            }
            let (form, span) = (&state.space.form, state.space.span(&stale));
            let step = Leap { linked: &link.linked, form, streams: &streams, span };
            if size == Size::Small {
                return ending.take((plan, &step), (&state.slots, workers), &mut sets, most);
            }
            self.leaps += 1;
            let is_tracked = self.leaps % LEAPS_PER_LOOK[usize::from(self.leaps > LEAPS_PER_LOOK[1])] == 1;
            let patches = step.take_all(workers, &mut sets, is_tracked).ok()?;
            Some(Taken { patches: is_tracked.then_some(patches), ..Taken::whole(LEAP_STEPS) })
        };
        let taken = take().unwrap_or(Taken { is_spoilt: true, ..Taken::whole(0) });
        taken.note(&mut self.records, (plan, arguments), (&state.slots, stamps), area);
        written()
            .zip(&self.records[1].outputs)
            .for_each(|(slot, field)| state.slots[slot.index()] = Some(field.clone()));
        state.occupy(&area);
        Ok((taken.steps, taken.is_stable))
    }
}

/// What came of a leap.
pub(super) struct Taken {
    pub steps: u64,
    /// Where the last step differs from two steps before, if that is known.
    pub patches: Option<Vec<Patch>>,
    /// Whether the planes of the step before the last do not hold a whole step of this leap.
    pub is_spoilt: bool,
    pub is_stable: bool,
}

impl Taken {
    pub fn whole(steps: u64) -> Self {
        Self { steps, patches: None, is_spoilt: steps == 1, is_stable: false }
    }

    /// Makes the records those of the last two steps, which read the world two steps ago and one step ago.
    fn note(
        &self,
        [older, last]: &mut [Record; 2],
        (plan, arguments): (&Plan, &[Argument]),
        (slots, stamps): (&Slots, &mut Stamper),
        area: Rect,
    ) {
        if self.steps % 2 == 1 {
            std::mem::swap(older, last);
        }
        let is_written = |slot| plan.outputs.iter().any(|output| output.slot() == Some(slot));
        for (index, output) in plan.outputs.iter().enumerate().filter(|_| self.steps > 0) {
            let [two_ago, one_ago, now] = [(); 3].map(|()| stamps.fresh());
            let (before, after) = (own(&mut older.outputs[index]), own(&mut last.outputs[index]));
            (before.rect, before.stamp, before.since) = (area, one_ago, None);
            (after.rect, after.since) = (area, self.patches.is_some().then_some(two_ago));
            after.stamp = if self.patches.as_ref().is_some_and(Vec::is_empty) { two_ago } else { now };
            self.patches.as_deref().unwrap_or_default().clone_into(&mut after.patches);
            for (at, argument) in arguments.iter().enumerate() {
                (older.stamps[at], last.stamps[at]) = match *argument {
                    Argument::Slot(slot) if Some(slot) == output.slot() => (two_ago, one_ago),
                    Argument::Slot(slot) if is_written(slot) => continue,
                    _ => (argument.stamp(slots), argument.stamp(slots)),
                };
            }
        }
        if self.is_spoilt {
            *older = Record::default();
        }
    }
}

/// The cells that a leap would compute, if one is possible and worthwhile, and the kind of world.
fn area(
    Board { state, workers, .. }: &Board,
    (plan, link): (&Plan, &Link),
    records @ [older, last]: &[Record; 2],
    arguments: &[Argument],
) -> Option<(Rect, Size)> {
    // The last two runs had this plan and the world is as they left it, so the plan fits its own outputs.
    let is_left = |(output, left): (&PlannedField, &Arc<Field>)| match output.slot() {
        Some(slot) => {
            !output.is_trimmed && state.slots[slot.index()].as_ref().is_some_and(|now| Arc::ptr_eq(now, left))
        }
        None => true,
    };
    let is_steady =
        [older.link, last.link] == [link.id; 2] && plan.outputs.iter().zip(&last.outputs).all(is_left);
    if !is_steady || plan.dropped.iter().any(|slot| state.slots[slot.index()].is_some()) {
        return None;
    }
    let (grid, layout) = (state.space.grid, state.space.layout());
    let steps = if layout.is_some() { LEAP_STEPS } else { tiles::MOST_STEPS };
    let area = grid.frame(&state.occupied.grown(plan.netlist.reach.map(|reach| reach * steps as i64)));
    let has_leaf = || arguments.iter().any(|argument| matches!(argument, Argument::Leaf(_)));
    let layout = match layout {
        Some(layout) if !grid.shape.is_endless() && layout.body.len() <= workers.tuning.small_words => {
            return Some((area, Size::Small));
        }
        _ if grid.shape.is_endless() && (has_leaf() || plan.netlist.has_masks || !plan.rect.is_empty()) => {
            return None;
        }
        Some(layout) => Some(layout).filter(|layout| layout.window.covers(&area))?,
        None => {
            return tiles::is_tracked(plan, records, arguments, &state.slots).then_some((area, Size::Tiled));
        }
    };
    let (words, first) = (layout.span(&area).len(), last.outputs.first()?);
    let changed: usize = first.patches.iter().map(|patch| patch.words.len()).sum();
    let is_active = first.since.is_none() || 2 * changed > words;
    let is_large = words > workers.tuning.leap_words && link.linked.most_stretches(layout, words) > 0;
    (is_active && is_large && !plan.netlist.is_global && dirty::can_skip(layout))
        .then_some((area, Size::Large))
}

/// What a link's sources read while the slots that `step` writes are out of the world.
#[inline]
pub(super) fn streams<'a>(
    link: &'a Link,
    arguments: &'a [Argument],
    slots: &'a Slots,
    step: &Plan,
) -> SmallVec<[Stream<'a>; 8]> {
    let stream = |(&source, supply): (&Source, _)| match source {
        Source::Field { input, bit }
            if let Argument::Slot(slot) = arguments[input]
                && let Some(first) = step.first_plane_of(slot) =>
        {
            Stream::Output(first + bit)
        }
        _ => Stream::Fixed(supply),
    };
    let mut streams = SmallVec::new();
    link.linked
        .sources()
        .iter()
        .zip(link.supplies(arguments, slots))
        .for_each(|pair| streams.push(stream(pair)));
    streams
}
