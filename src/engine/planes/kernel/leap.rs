//! Several steps at once, back and forth between the outputs of a kernel's two records.
//!
//! On a small world, or on [`tiles`], that spares the bookkeeping between the steps, which costs more than they do. On a large one
//! that is mostly active it spares memory traffic. Either leaves the same records as single runs would, so skipping
//! takes over again when the world calms down.

use std::sync::Arc;

use smallvec::SmallVec;

use super::plans::Link;
use super::{Argument, Kernel, Record, own, tiles};
use crate::engine::LEAP_STEPS;
use crate::engine::backend::sweep::leap::{Leap, Sets, Stream};
use crate::engine::circuit::gates::Source;
use crate::engine::circuit::plan::{Plan, PlannedField};
use crate::engine::planes::board::{Attempt, Board, Slots};
use crate::engine::store::depth::depth_of;
use crate::engine::store::dirty;
use crate::engine::store::field::{Field, is_zero};
use crate::grid::geometry::Rect;
use crate::ir::{Interval, Role};

/// Finding what changed costs as much as a step, so only one in so many large leaps looks whether the world is calm.
const LEAPS_PER_LOOK: u64 = 4;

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
        let (can_fail, is_settling) = (plan.can_fail(), matches!(until, Until::Stable));
        let Some((area, size)) = area(board, (plan, link), &self.records, arguments) else {
            return Ok((0, false));
        };
        // Whether each plane is one that must stay the same for the world to be stable.
        let (mut compared, mut is_stable) = (SmallVec::<[bool; 16]>::new(), false);
        let test = match until {
            Until::Done if size == Size::Small || !can_fail => None,
            _ if size != Size::Small => return Ok((0, false)),
            Until::Done | Until::Stable => {
                for output in &plan.outputs {
                    let is_layer =
                        output.slot().is_some_and(|slot| board.program.slot(slot).role == Role::Declared);
                    (0..depth_of(output.range)).for_each(|_| compared.push(is_layer));
                }
                None
            }
            Until::Goal { kernel, arguments, is_wanted } => {
                let variant = kernel.plans.choose(board, (&kernel.task, &kernel.inputs), arguments)?;
                super::Extent::new(board, &variant.plan, arguments, &Rect::EMPTY, false)?;
                let field = Field::new(&board.state.space, Interval::BOOL, 0, &board.budget)?;
                Some((variant.link(board)?.1, arguments, is_wanted, field))
            }
        };

        link.linked.expect(most.saturating_mul(
            board.state.space.span(&area).len() as u64 / if size == Size::Tiled { 4 } else { 1 },
        ));

        // The written slots are out of the world meanwhile, so that the records have their fields to themselves.
        let written = || plan.outputs.iter().filter_map(PlannedField::slot);
        written().for_each(|slot| board.state.slots[slot.index()] = None);
        let Board { state, workers, budget, stamps, marks, work, .. } = board;
        let [older, last] = &mut self.records;
        let outcome = (|| {
            let mut stale = area;
            for field in last.outputs.iter_mut().chain(&mut older.outputs) {
                stale = stale.hull(&field.rect);
                Field::unshare(field, budget).ok()?;
            }
            let mut patches = last
                .outputs
                .first()
                .filter(|_| size == Size::Tiled)
                .map_or(Vec::new(), |field| field.patches.clone());
            let mut sets: Sets = [&mut *last, &mut *older]
                .map(|record| record.outputs.iter_mut().map(own).flat_map(Field::planes_mut).collect());
            let own_streams = streams(link, arguments, &state.slots, plan);
            if size == Size::Tiled {
                let board = (&mut state.space.form, &mut *marks, &mut *work, &mut *workers);
                let steps = tiles::take(
                    (plan, link),
                    board,
                    (&own_streams, &mut sets),
                    &mut patches,
                    most.min(tiles::MOST_STEPS),
                );
                return Some((steps, Some(patches), steps == 1));
            }
            let (form, span) = (&state.space.form, state.space.span(&stale));
            let step = Leap { linked: &link.linked, form, streams: &own_streams, span: span.clone() };
            if size == Size::Large {
                self.leaps += 1;
                let is_tracked = self.leaps % LEAPS_PER_LOOK == 1;
                let patches = step.take_all(workers, &mut sets, is_tracked).ok()?;
                return Some((LEAP_STEPS, is_tracked.then_some(patches), false));
            }
            let (goal, mut field) =
                test.map(|(link, arguments, is_wanted, field)| ((link, arguments, is_wanted), field)).unzip();
            let goal = goal.map(|(link, arguments, is_wanted)| {
                (link, streams(link, arguments, &state.slots, plan), is_wanted)
            });
            let goal = goal.as_ref().map(|(link, streams, is_wanted)| {
                (Leap { linked: &link.linked, form, streams, span: span.clone() }, *is_wanted)
            });
            let (expected, most) = (most.min(LEAP_STEPS), if is_settling { most } else { LEAP_STEPS });
            let test = match &goal {
                Some((test, is_wanted)) => Some((test.stepper(workers, expected).ok()?, *is_wanted)),
                None => None,
            };
            let (step, [mut from, mut to]) = (step.stepper(workers, expected).ok()?, sets.each_mut());
            for steps in 0..most {
                if let Some(((test, is_wanted), field)) = test.as_ref().zip(field.as_mut()) {
                    test.step(workers, from, &mut [field.plane_mut(0)]);
                    if is_zero(&field.plane(0)[span.clone()]) != *is_wanted {
                        return Some((steps, None, steps == 1));
                    }
                }
                step.step(workers, from, to);
                if can_fail && !is_zero(&to[to.len() - 1][span.clone()]) {
                    return Some((steps, None, true));
                }
                let is_same =
                    |index: usize| !compared[index] || from[index][span.clone()] == to[index][span.clone()];
                is_stable = !compared.is_empty() && (0..compared.len()).all(is_same);
                if is_stable {
                    return Some((steps + 1, None, steps == 0));
                }
                (from, to) = (to, from);
            }
            Some((most, None, most == 1))
        })();

        // The older record is spoilt if it does not hold a whole step of this leap.
        let (steps, patches, is_spoilt) = outcome.unwrap_or((0, None, true));
        if steps % 2 == 1 {
            std::mem::swap(older, last);
        }
        // The records become those of the last two steps, which read the world two steps ago and one step ago.
        for (index, output) in plan.outputs.iter().enumerate().filter(|_| steps > 0) {
            let [two_ago, one_ago, now] = [(); 3].map(|()| stamps.fresh());
            let (before, after) = (own(&mut older.outputs[index]), own(&mut last.outputs[index]));
            (before.rect, before.stamp, before.since) = (area, one_ago, None);
            (after.rect, after.since) = (area, patches.is_some().then_some(two_ago));
            after.stamp = if patches.as_ref().is_some_and(Vec::is_empty) { two_ago } else { now };
            after.patches = patches.clone().unwrap_or_default();
            for (at, argument) in arguments.iter().enumerate() {
                (older.stamps[at], last.stamps[at]) = match *argument {
                    Argument::Slot(slot) if Some(slot) == output.slot() => (two_ago, one_ago),
                    Argument::Slot(slot) if written().any(|other| other == slot) => continue,
                    _ => (argument.stamp(&state.slots), argument.stamp(&state.slots)),
                };
            }
        }
        if is_spoilt {
            *older = Record::default();
        }
        written()
            .zip(&last.outputs)
            .for_each(|(slot, field)| state.slots[slot.index()] = Some(field.clone()));
        state.occupy(&area);
        Ok((steps, is_stable))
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
fn streams<'a>(
    link: &'a Link,
    arguments: &'a [Argument],
    slots: &'a Slots,
    step: &Plan,
) -> SmallVec<[Stream<'a>; 24]> {
    let stream = |(&source, supply)| match source {
        Source::Field { input, bit }
            if let Argument::Slot(slot) = arguments[input]
                && let Some(first) = step.first_plane_of(slot) =>
        {
            Stream::Output(first + bit)
        }
        _ => Stream::Fixed(supply),
    };
    link.linked.sources().iter().zip(link.supplies(arguments, slots)).map(stream).collect()
}
