//! One run of a kernel: finds the words to compute, sweeps them, and notes what changed.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::{Argument, Extent, Fields, Kernel, Origin, Record};
use crate::engine::backend::tape::sweep::{Supply, Sweep};
use crate::engine::backend::tape::{dense, marks};
use crate::engine::circuit::plan::Plan;
use crate::engine::planes::store::atlas::{TILE_WORDS, places_in};
use crate::engine::planes::store::field::{Field, Patch, depth_of};
use crate::engine::planes::store::space::{Form, Needs};
use crate::engine::planes::{Attempt, Halt, Planes};
use crate::grid::geometry::{self, ORIGIN, Point, Rect};

impl Kernel {
    /// Brings the record's outputs up to date. They are from a run of the same plan if this `is_repeat`.
    #[inline]
    pub(super) fn compute(
        &mut self,
        engine: &mut Planes,
        arguments: &[Argument],
        extent: &Extent,
        record: &mut Record,
        is_repeat: bool,
    ) -> Attempt {
        let is_raw = self.is_raw();
        let variant = &mut self.variants[self.latest];
        variant.link(engine)?;
        let (variant, mut work) = (&*variant, std::mem::take(&mut engine.work));
        let (plan, Some(linked)) = (&variant.plan, &variant.linked) else {
            unreachable!("it was just linked")
        };
        let is_tracked = is_repeat
            && extent.slack.is_none()
            && !variant.is_global
            && engine.state.space.layout().is_none_or(|layout| {
                layout.body.len() > engine.tuning.small_words && dense::can_skip(layout)
            });
        reuse_outputs(engine, plan, &mut record.outputs, is_tracked)?;
        let changed =
            || arguments.iter().zip(&record.stamps).filter(|(argument, stamp)| argument.stamp() != **stamp);
        let is_known = is_tracked
            && changed()
                .all(|(argument, &stamp)| argument.field().is_some_and(|field| field.since == Some(stamp)));
        let patches = is_known
            .then(|| changed().filter_map(|(argument, _)| argument.field()).flat_map(|field| &field.patches));

        work.clear();
        let reach = plan.netlist.reach;
        if let Some(layout) = engine.state.space.layout() {
            let stale = record.outputs.iter().fold(extent.rect, |rect, output| rect.hull(&output.rect));
            let span = if is_raw || variant.is_global || !layout.grid.shape.is_endless() {
                layout.body.clone()
            } else {
                layout.span(&stale)
            };
            match patches {
                Some(patches) => dense::affected(layout, patches, reach, span, &mut work),
                None => work.push(span),
            }
        } else {
            let uniform = arguments.iter().filter_map(Argument::field).filter(|field| field.slack.is_none());
            let filled = extent.filled.grown(reach);
            engine.mark_tiles(
                patches,
                uniform.chain(record.outputs.iter().map(|output| &**output)),
                reach,
                filled,
                extent.slack.is_some(),
                &mut work,
            )?;
        }

        let Planes { state, tuning, scratches, threads, budget, .. } = engine;
        let mut supplies = SmallVec::<[Supply; 16]>::new();
        for origin in &linked.origins {
            supplies.push(match *origin {
                Origin::Field { input, bit } => {
                    Supply::Plane(arguments[input].field().expect("the plan fits").plane(bit))
                }
                Origin::Scalar { input, bit } => Supply::Constant(arguments[input].stamp() >> bit & 1 == 1),
                Origin::Mask(ref mask) => Supply::Plane(mask.plane(0)),
            });
        }
        let (mut outputs, mut planes) =
            (SmallVec::<[&mut Field; 4]>::new(), SmallVec::<[&mut [u64]; 8]>::new());
        record
            .outputs
            .iter_mut()
            .for_each(|output| outputs.push(Arc::get_mut(output).expect("outputs were made our own")));
        outputs.iter_mut().for_each(|output| output.planes_mut().for_each(|plane| planes.push(plane)));

        let sweep = Sweep {
            tuning,
            space: &state.space,
            tape: &linked.tape,
            supplies: &supplies,
            reach: [reach[0] as usize, reach[1] as usize],
            is_tracked,
        };
        sweep.run(&mut work, &mut planes, scratches, threads.as_ref(), budget)?;
        if let (Some(layout), Some(_), false) = (state.space.layout(), extent.slack, is_raw) {
            planes.iter_mut().for_each(|plane| layout.clear_outside(plane, work[0].clone(), &extent.rect));
        }
        drop(planes);

        let has_changed = !is_tracked || !engine.scratches[0].patches.is_empty();
        for (field, output) in outputs.into_iter().zip(&plan.outputs) {
            (field.range, field.background, field.rect) = (output.range, output.background, extent.rect);
            if has_changed {
                field.since = is_tracked.then_some(field.stamp);
                field.stamp = engine.stamp();
                field.patches.clear();
                field.patches.extend_from_slice(&engine.scratches[0].patches);
            }
            if is_raw && engine.state.space.grid.shape.is_endless() {
                (field.slack, field.rect) = (
                    Some(geometry::add(reach, extent.slack.unwrap_or(ORIGIN))),
                    engine.state.space.grid.extent(),
                );
            }
            if output.is_trimmed {
                field.trim(engine.state.space.span(&field.rect));
            }
        }
        engine.work = work;
        Ok(())
    }
}

/// Makes `fields` the plan's outputs, each with no other owner. They keep their cells if asked to.
#[inline]
fn reuse_outputs(engine: &Planes, plan: &Plan, fields: &mut Fields, keeps_cells: bool) -> Attempt {
    fields.truncate(plan.outputs.len());
    for (index, output) in plan.outputs.iter().enumerate() {
        let old = fields.get(index).filter(|field| field.capacity == depth_of(output.range));
        let new = match old {
            Some(field) if Arc::strong_count(field) == 1 => continue,
            Some(field) if keeps_cells => field.copy(&engine.budget)?,
            _ => Field::new(&engine.state.space, output.range, output.background, &engine.budget)?,
        };
        if index < fields.len() { fields[index] = Arc::new(new) } else { fields.push(Arc::new(new)) }
    }
    Ok(())
}

impl Planes {
    /// Lists the strips of tiles near the patches, or without any, near whatever the fields hold.
    fn mark_tiles<'a>(
        &mut self,
        patches: Option<impl Iterator<Item = &'a Patch>>,
        fields: impl Iterator<Item = &'a Field>,
        reach: Point,
        filled: Rect,
        reads_generated: bool,
        work: &mut Vec<Range<usize>>,
    ) -> Attempt {
        let (version, space) = (self.state.space.version(), &mut self.state.space);
        let full = |tiles: usize| Halt::needs(Needs { reach, filled, tiles: tiles + 1, ..Needs::NONE });
        let capacity = space.plane_words() / TILE_WORDS;
        let places = || places_in(&filled).filter(move |_| !filled.is_empty());
        let marked = match (patches, &space.form) {
            (Some(patches), _) => self.marks.affected(space, patches, reach, std::iter::empty(), work),
            (None, Form::Tiled(atlas)) => {
                let mut contents = Vec::new();
                self.tuning.level.vectorise(
                    #[inline(always)]
                    || fields.for_each(|field| marks::contents(atlas, field, &mut contents)),
                );
                // What is generated for each cell must be there for as far as the changed cells read.
                let reach = if reads_generated { geometry::add(reach, reach) } else { reach };
                self.marks.affected(space, contents.iter(), reach, places(), work)
            }
            (None, Form::Dense(_)) => unreachable!("only tiles are marked"),
        };
        marked.map_err(|_| full(capacity))?;
        if reads_generated && space.version() != version { Err(Halt::needs(Needs::NONE)) } else { Ok(()) }
    }
}
