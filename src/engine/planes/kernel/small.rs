//! Runs on a world that fits in one block, where keeping records would cost more than the tape does.
//!
//! The tape has read all of its inputs by the time that it has any result, so results are tested where they lie and
//! copied straight over the slots. Anything out of the ordinary is left to [`Kernel::run`], with nothing changed.

use std::ops::Range;
use std::sync::Arc;

use super::{Kernel, Origin};
use crate::engine::Vars;
use crate::engine::circuit::plan::{Given, Output, Purpose};
use crate::engine::circuit::task::Input;
use crate::engine::planes::state::State;
use crate::engine::planes::store::field::{Buffer, Field, depth_of, is_zero};
use crate::engine::planes::store::layout::Layout;
use crate::engine::planes::{Attempt, Planes};
use crate::grid::geometry::{AXES, Rect};
use crate::ir::Interval;

impl Kernel {
    /// Whether the kernel's one output, a bool, holds anywhere; if the world is small.
    #[inline]
    pub fn any_if_small(&mut self, engine: &mut Planes, vars: &Vars) -> Attempt<Option<bool>> {
        // Beyond a wrapping edge, a result means nothing until it has been joined.
        if engine.state.space.grid.shape.wraps() {
            return Ok(None);
        }
        let Some(words) = self.run_small(engine, vars)? else { return Ok(None) };
        let cells = &engine.scratches[0].slots[self.results()[0]..][..words.len()];
        Ok(Some(self.plan().outputs[0].background != 0 || !is_zero(cells)))
    }

    /// Carries out the kernel's actions, if the world is small and no check fails.
    #[inline]
    pub fn act_if_small(&mut self, engine: &mut Planes, vars: &Vars) -> Attempt<bool> {
        let Some(words) = self.run_small(engine, vars)? else { return Ok(false) };
        let failing = self.plan().outputs.last().filter(|output| output.purpose == Purpose::Failing);
        if let (Some(failing), Some(&start)) = (failing, self.results().last())
            && (failing.background != 0 || !is_zero(&engine.scratches[0].slots[start..][..words.len()]))
        {
            return Ok(false);
        }
        self.own_slots(engine)?;

        let (Planes { state, scratches, next_stamp, .. }, plan) = (engine, self.plan());
        let (State { space, slots, .. }, scratch) = (&mut *state, &*scratches[0].slots);
        let layout = space.layout().expect("a small world is dense");
        let mut results = self.results().iter().map(|&start| &scratch[start..][..words.len()]);
        let (is_endless, wraps) = (layout.grid.shape.is_endless(), layout.grid.shape.wraps());
        let rect = if is_endless { &tightened(self.area, layout, results.clone()) } else { &layout.window };
        for output in &plan.outputs {
            let Some(slot) = output.slot() else { continue };
            let field = slots[slot.index()].as_mut().and_then(Arc::get_mut).expect("the slots are ours");
            if is_endless {
                clear_beyond(field, layout, &words);
            }
            for (index, result) in (0..field.capacity).zip(&mut results) {
                let plane = field.plane_mut(index);
                plane[words.clone()].copy_from_slice(result);
                if wraps {
                    layout.join(plane);
                }
            }
            *next_stamp += 1;
            (field.range, field.background, field.rect) = (output.range, output.background, *rect);
            (field.stamp, field.since) = (*next_stamp, None);
            if output.is_trimmed {
                field.trim(words.clone());
            }
        }
        plan.dropped.iter().for_each(|slot| slots[slot.index()] = None);
        if is_endless {
            let rect = *rect;
            state.occupy(&rect);
        }
        Ok(true)
    }

    /// Runs the tape, and returns the words that it covered. On an endless grid it sets `area`.
    fn run_small(&mut self, engine: &mut Planes, vars: &Vars) -> Attempt<Option<Range<usize>>> {
        if engine.state.space.layout().is_none_or(|layout| layout.body.len() > engine.tuning.small_words)
            || !(self.fits_as_before(engine, vars)? || self.fit_afresh(engine, vars)?)
        {
            return Ok(None);
        }
        let Planes { state, scratches, tuning, budget, .. } = engine;
        let (layout, variant) = (state.space.layout(), &self.variants[self.latest]);
        let (Some(layout), Some(linked)) = (layout, &variant.linked) else { return Ok(None) };
        let mut words = layout.body.clone();
        if layout.grid.shape.is_endless() {
            let fields = self.inputs.iter().filter_map(|input| state.slots[input.slot()?.index()].as_ref());
            let rect = fields.fold(Rect::EMPTY, |rect, field| rect.hull(&field.rect));
            self.area =
                layout.grid.frame(&rect.intersection(&state.occupied).grown(variant.plan.netlist.reach));
            if !layout.window.covers(&self.area) {
                return Ok(None);
            }
            words = layout.span(&self.area);
        }

        let scratch = &mut scratches[0].slots;
        if scratch.len() < linked.tape.scratch_words {
            *scratch = Buffer::new(linked.tape.scratch_words, budget)?;
        }
        let (origins, inputs, slots) = (&linked.origins[..], &self.inputs[..], &state.slots[..]);
        linked.tape.run(
            tuning.level,
            Some(layout),
            scratch,
            (
                #[inline(always)]
                |index: usize| match origins[index] {
                    Origin::Mask(ref mask) => mask.planes_from(0),
                    Origin::Field { input, bit }
                        if let Input::Slot(slot) = inputs[input]
                            && let Some(field) = &slots[slot.index()] =>
                    {
                        field.planes_from(bit)
                    }
                    _ => unreachable!("each source is a slot or a mask"),
                },
                words.start,
            ),
            None,
            words.len(),
        );
        Ok(Some(words))
    }

    /// Whether the last run was a small one in this space, and its plan fits the inputs still.
    #[inline(always)]
    pub(super) fn fits_as_before(&self, engine: &mut Planes, vars: &Vars) -> Attempt<bool> {
        if self.last_small != Some(engine.state.space.id) {
            return Ok(false);
        }
        for (&input, given) in self.inputs.iter().zip(&self.plan().given) {
            let fits = match (input, given) {
                (Input::Slot(slot), Given::Field { range, background }) => {
                    let field = engine.state.slots[slot.index()].as_ref();
                    field.is_some_and(|field| field.range == *range && field.background == *background)
                }
                (Input::Region(id, span), Given::Region(rect)) => engine.region(id, span, vars)? == *rect,
                (Input::Scalar(id) | Input::Rotation(id), Given::Scalar(range)) => {
                    range.contains(engine.scalar(id, vars)?)
                }
                _ => false,
            };
            if !fits {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Chooses and links a plan, and says whether it can run as a small one.
    #[inline(never)]
    fn fit_afresh(&mut self, engine: &mut Planes, vars: &Vars) -> Attempt<bool> {
        self.last_small = None;
        self.given.clear();
        for &input in &self.inputs {
            self.given.push(match input {
                Input::Slot(slot) => {
                    let Some(field) = &engine.state.slots[slot.index()] else { return Ok(false) };
                    Given::of(field)
                }
                Input::Scalar(id) | Input::Rotation(id) => {
                    Given::Scalar(Interval::exactly(engine.scalar(id, vars)?))
                }
                Input::Region(id, span) => Given::Region(engine.region(id, span, vars)?),
                Input::Leaf(_) => return Ok(false),
            });
        }
        self.choose(engine)?;
        let variant = &mut self.variants[self.latest];
        let Some(layout) = engine.state.space.layout() else { return Ok(false) };
        let is_placed = variant.has_masks || variant.is_global || !variant.plan.rect.is_empty();
        if variant.has_scalars
            || (is_placed && layout.grid.shape.is_endless())
            || (0..AXES).any(|axis| variant.plan.netlist.reach[axis] > layout.pad[axis])
        {
            return Ok(false);
        }
        variant.link(engine)?;
        self.last_small = Some(engine.state.space.id);
        Ok(true)
    }

    /// Where each plane of the last run's outputs starts in the scratch buffer.
    fn results(&self) -> &[usize] {
        self.variants[self.latest].linked.as_ref().map_or(&[], |linked| &linked.tape.outputs)
    }

    /// Gives each slot that is to be written a field of the right depth with no other owner, or else changes none.
    #[inline(always)]
    fn own_slots(&mut self, engine: &mut Planes) -> Attempt {
        let is_ours = |field: &Option<Arc<Field>>, output: &Output| {
            field.as_ref().is_some_and(|field| {
                Arc::strong_count(field) == 1 && field.capacity == depth_of(output.range)
            })
        };
        let (outputs, state) = (&self.variants[self.latest].plan.outputs, &mut engine.state);
        let lacking = |slots: &[Option<Arc<Field>>], output: &Output| match output.purpose {
            Purpose::Slot(slot) if !is_ours(&slots[slot.index()], output) => Some(slot.index()),
            _ => None,
        };
        if outputs.iter().all(|output| lacking(&state.slots, output).is_none()) {
            return Ok(());
        }
        if self.spares_space != state.space.id || self.spares.len() < outputs.len() {
            (self.spares, self.spares_space) = (vec![None; outputs.len()], state.space.id);
        }
        for (output, spare) in outputs.iter().zip(&mut self.spares) {
            if lacking(&state.slots, output).is_some() && !is_ours(spare, output) {
                *spare = Some(Arc::new(Field::new(
                    &state.space,
                    output.range,
                    output.background,
                    &engine.budget,
                )?));
            }
        }
        for (output, spare) in outputs.iter().zip(&mut self.spares) {
            if let Some(slot) = lacking(&state.slots, output) {
                std::mem::swap(&mut state.slots[slot], spare);
            }
        }
        Ok(())
    }
}

/// The rows of an endless `area` that hold any result. They are cheap to find, and no more need be computed next.
fn tightened<'a>(mut area: Rect, layout: &Layout, results: impl Iterator<Item = &'a [u64]>) -> Rect {
    if layout.grid.shape.dimensions != 2 || layout.grid.shape.wraps() {
        return area;
    }
    let ends = |plane: &[u64]| {
        Some((plane.iter().position(|&word| word != 0)?, plane.iter().rposition(|&word| word != 0)?))
    };
    let ends = results.filter_map(ends).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    let row = |word: usize| area.low[1] + i64::from(word as u32 / layout.stride() as u32);
    (area.low[1], area.high[1]) = ends.map_or((0, 0), |(first, last)| (row(first), row(last) + 1));
    layout.grid.frame(&if area.is_empty() { Rect::EMPTY } else { area })
}

/// Clears what a field holds outside the words that are about to be written.
fn clear_beyond(field: &mut Field, layout: &Layout, words: &Range<usize>) {
    let stale = layout.span(&field.rect);
    if !stale.is_empty() && (stale.start < words.start || stale.end > words.end) {
        field.planes_mut().for_each(|plane| plane[stale.clone()].fill(0));
    }
}
