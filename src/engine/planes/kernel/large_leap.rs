//! Runs a kernel several times at once, on a large world that is mostly astir, where nothing can fail.
//!
//! It leaves the same records as single runs would, so skipping takes over again when the world calms down.

use std::sync::Arc;

use super::leap::Written;
use super::{Kernel, Record};
use crate::base::memory::OutOfMemory;
use crate::engine::LEAP_STEPS;
use crate::engine::backend::tape::dense;
use crate::engine::backend::tape::leap::{Leap, most_stretches};
use crate::engine::backend::tape::sweep::Sweep;
use crate::engine::circuit::plan::{Given, Output};
use crate::engine::circuit::task::Input;
use crate::engine::planes::Planes;
use crate::engine::planes::store::field::Field;
use crate::grid::geometry::Rect;
use crate::ir::SlotId;

impl Kernel {
    /// The cells that a leap would compute, if one is possible and worthwhile.
    pub(super) fn large_area(&self, engine: &Planes) -> Option<Rect> {
        let (state, layout) = (&engine.state, engine.state.space.layout()?);
        let [Some(older), Some(last)] = &self.records else { return None };
        let variant = &self.variants[self.latest];
        let (plan, linked) = (&variant.plan, variant.linked.as_ref()?);
        let field = |slot: SlotId| state.slots[slot.index()].as_ref();

        // The last two runs had this plan, the world is as they left it, and the plan fits its own outputs.
        let is_current = |record: &Record| (record.variant, record.space) == (variant.id, state.space.id);
        let is_left = |(output, left): (&Output, &Arc<Field>)| {
            !output.is_trimmed && output.slot().and_then(field).is_some_and(|now| Arc::ptr_eq(now, left))
        };
        let fits = |(input, given): (&Input, &Given)| {
            input.slot().and_then(field).is_some_and(|now| *given == Given::of(now))
        };
        let is_steady = is_current(older)
            && is_current(last)
            && linked.space == state.space.id
            && plan.outputs.iter().zip(&last.outputs).all(is_left)
            && self.inputs.iter().zip(&plan.given).all(fits);
        if !is_steady || variant.is_global || !dense::can_skip(layout) {
            return None;
        }

        let mut area = layout.window;
        if layout.grid.shape.is_endless() {
            let reach = plan.netlist.reach.map(|reach| reach * LEAP_STEPS as i64);
            area = layout.grid.frame(&state.occupied.grown(reach));
            if variant.has_masks || !plan.rect.is_empty() || !layout.window.covers(&area) {
                return None;
            }
        }
        let (words, first) = (layout.span(&area).len(), last.outputs.first()?);
        let changed: usize = first.patches.iter().map(|patch| patch.words.len()).sum();
        let is_astir = first.since.is_none() || 2 * changed > words;
        let is_large = words > engine.tuning.leap_words && most_stretches(&linked.tape, layout, words) > 0;
        (is_astir && is_large).then_some(area)
    }

    /// Runs [`LEAP_STEPS`] times over the [`Self::large_area`], or else fails with the slots unchanged.
    pub(super) fn leap_large(&mut self, engine: &mut Planes, area: Rect) -> Result<(), OutOfMemory> {
        let (written, mut records) = (self.written(), std::mem::take(&mut self.records));
        written.iter().for_each(|(slot, _)| engine.state.slots[slot.index()] = None);
        let outcome = self.leap_in_records(engine, area, &written, &mut records);
        self.records = records;
        for ((slot, _), field) in written.iter().zip(self.records[1].iter().flat_map(|last| &last.outputs)) {
            engine.state.slots[slot.index()] = Some(field.clone());
        }
        if area != engine.state.space.grid.extent() {
            engine.state.occupy(&area);
        }
        outcome
    }

    /// The last record holds the fields of the `written` slots, which are out of the world meanwhile.
    fn leap_in_records(
        &self,
        engine: &mut Planes,
        area: Rect,
        written: &Written,
        records: &mut [Option<Record>; 2],
    ) -> Result<(), OutOfMemory> {
        let ([Some(older), Some(last)], Some(layout)) = (records, engine.state.space.layout()) else {
            unreachable!("there is an area to leap over")
        };
        let mut stale = area;
        for field in last.outputs.iter_mut().chain(&mut older.outputs) {
            stale = stale.hull(&field.rect);
            Field::unshare(field, &engine.budget)?;
        }

        let (tape, streams) = self.streams(&engine.state.slots, written);
        let mut sets = [&mut *last, &mut *older]
            .map(|record| record.outputs.iter_mut().map(own).flat_map(Field::planes_mut).collect());
        let (tuning, space) = (&engine.tuning, &*engine.state.space);
        let sweep = Sweep { tuning, space, tape, supplies: &[], reach: [0; 2], is_tracked: false };
        let leap = Leap { sweep, layout, streams: &streams, span: layout.span(&stale) };
        let patches = leap.run(&mut sets, &mut engine.scratches, engine.threads.as_ref(), &engine.budget)?;

        drop(streams);

        // The records become those of the last two steps, which read the world two steps ago and one step ago.
        let [two_ago, one_ago, now] =
            [(); 3].map(|()| written.iter().map(|_| engine.stamp()).collect::<Vec<_>>());
        for (record, read) in [(&mut *older, &two_ago), (&mut *last, &one_ago)] {
            let stamp = |slot: SlotId| match written.binary_search_by_key(&slot, |pair| pair.0) {
                Ok(output) => read[output],
                Err(_) => engine.state.slots[slot.index()].as_ref().expect("the plan fits").stamp,
            };
            record.stamps = self.inputs.iter().filter_map(|input| input.slot()).map(stamp).collect();
        }
        for (index, (before, after)) in older.outputs.iter_mut().zip(&mut last.outputs).enumerate() {
            let (before, after) = (own(before), own(after));
            (before.rect, before.stamp, before.since) = (area, one_ago[index], None);
            (after.rect, after.since) = (area, Some(two_ago[index]));
            after.stamp = if patches.is_empty() { two_ago[index] } else { now[index] };
            after.patches.clone_from(&patches);
        }
        Ok(())
    }
}

fn own(field: &mut Arc<Field>) -> &mut Field {
    Arc::get_mut(field).expect("shared fields have been copied")
}
