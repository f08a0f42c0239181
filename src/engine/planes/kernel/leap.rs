//! Several steps at once. On a small world that spares the checks and the bookkeeping between the steps, which cost
//! more than the tapes do. On a large one it spares memory traffic: see [`super::large_leap`].

use std::sync::Arc;

use smallvec::SmallVec;

use super::{Kernel, Origin};
use crate::engine::backend::tape::leap::Stream;
use crate::engine::backend::tape::link::Tape;
use crate::engine::circuit::plan::Purpose;
use crate::engine::circuit::task::Input;
use crate::engine::planes::store::field::{Field, depth_of, is_zero};
use crate::engine::planes::{Attempt, Planes};
use crate::engine::{LEAP_STEPS, Vars};
use crate::ir::{Program, SlotId, VarId};

/// A kernel whose one output is a bool, and whether the goal is that it hold somewhere or else nowhere.
pub type Goal<'a> = (&'a Kernel, bool);

/// Each slot that a kernel writes, with the position of its first plane among those of all.
pub type Written = SmallVec<[(SlotId, usize); 8]>;

impl Kernel {
    /// Takes up to [`LEAP_STEPS`] steps, and says how many. It takes none where single steps would be as quick, and
    /// stops before a step that would fail or at which the goal holds.
    pub fn leap(&mut self, engine: &mut Planes, goal: Option<Goal>, vars: &Vars) -> Attempt<u64> {
        if self.last_small.is_some() {
            return self.leap_small(engine, goal, vars);
        }
        let Some(area) = goal.is_none().then(|| self.large_area(engine)).flatten() else { return Ok(0) };
        self.leap_large(engine, area)?;
        Ok(LEAP_STEPS)
    }

    fn leap_small(&mut self, engine: &mut Planes, goal: Option<Goal>, vars: &Vars) -> Attempt<u64> {
        let written = self.written();
        let shape = engine.state.space.grid.shape;
        if shape.is_endless() || !self.repeats_itself(engine, &written, vars)? {
            return Ok(0);
        }
        if let Some((goal, _)) = goal
            && (goal.inputs.iter().any(|input| input.slot().is_none())
                || !goal.fits_as_before(engine, vars)?)
        {
            return Ok(0);
        }
        for &(slot, _) in &written {
            let field = engine.state.slots[slot.index()].as_mut().expect("the plan fits");
            Field::unshare(field, &engine.budget)?;
        }

        let mut fields: SmallVec<[Arc<Field>; 8]> =
            written.iter().filter_map(|(slot, _)| engine.state.slots[slot.index()].take()).collect();
        let mut owned: SmallVec<[&mut Field; 8]> = fields.iter_mut().filter_map(Arc::get_mut).collect();
        let mut planes = SmallVec::<[&mut [u64]; 8]>::new();
        owned.iter_mut().for_each(|field| planes.extend(field.planes_mut()));
        let steps = self.step_in_place(engine, goal, &written, &mut planes);
        drop(planes);
        for field in owned.into_iter().filter(|_| steps > 0) {
            (field.stamp, field.since) = (engine.stamp(), None);
        }
        written
            .iter()
            .zip(fields)
            .for_each(|((slot, _), field)| engine.state.slots[slot.index()] = Some(field));
        Ok(steps)
    }

    /// Whether the plan fits the inputs now, and will after each run.
    fn repeats_itself(&self, engine: &mut Planes, written: &Written, vars: &Vars) -> Attempt<bool> {
        let keeps_form = self.plan().outputs.iter().all(|output| match output.purpose {
            Purpose::Slot(slot) => engine.state.slots[slot.index()].as_ref().is_some_and(|field| {
                !output.is_trimmed && field.range == output.range && field.capacity == depth_of(output.range)
            }),
            Purpose::Root | Purpose::Failing => true,
        });
        let is_closed = || self.reads_only_constants(&engine.program, written);
        Ok(keeps_form && *self.is_closed.get_or_init(is_closed) && self.fits_as_before(engine, vars)?)
    }

    /// Whether what is worked out for the tape, besides its slots, is the same at each step.
    fn reads_only_constants(&self, program: &Program, written: &Written) -> bool {
        let (slots, vars) = program.nodes.reads(self.inputs.iter().filter_map(|input| match *input {
            Input::Slot(_) => None,
            Input::Leaf(id) | Input::Scalar(id) | Input::Rotation(id) | Input::Region(id, _) => Some(id),
        }));
        !vars.contains(&VarId::STEP) && written.iter().all(|(slot, _)| !slots.contains(slot))
    }

    /// `planes` are those of the `written` slots, which are out of the world meanwhile.
    fn step_in_place(
        &self,
        engine: &mut Planes,
        goal: Option<Goal>,
        written: &Written,
        planes: &mut [&mut [u64]],
    ) -> u64 {
        let Planes { state, scratches, tuning, .. } = engine;
        let (layout, scratch) =
            (state.space.layout().expect("a small world is dense"), &mut *scratches[0].slots);
        let (body, wraps) = (&layout.body, layout.grid.shape.wraps());
        let run = |(tape, streams): &(&Tape, Streams), planes: &[&mut [u64]], scratch: &mut [u64]| {
            let streams = &streams[..];
            let feed = |index: usize| match streams[index] {
                Stream::Fixed(plane) => plane,
                Stream::Output(index) => &*planes[index],
            };
            tape.run(tuning.level, Some(layout), scratch, (feed, body.start), None, body.len());
        };
        let holds = |start: usize, scratch: &[u64]| !is_zero(&scratch[start..][..body.len()]);
        let step = self.streams(&state.slots, written);
        let goal = goal.map(|(kernel, is_wanted)| (kernel.streams(&state.slots, written), is_wanted));
        let failing = step.0.outputs.get(planes.len());
        for steps in 0..LEAP_STEPS {
            if let Some((test, is_wanted)) = &goal {
                run(test, planes, scratch);
                if holds(test.0.outputs[0], scratch) == *is_wanted {
                    return steps;
                }
            }
            run(&step, planes, scratch);
            if failing.is_some_and(|&start| holds(start, scratch)) {
                return steps;
            }
            for (plane, &start) in planes.iter_mut().zip(&step.0.outputs) {
                plane[body.clone()].copy_from_slice(&scratch[start..][..body.len()]);
                if wraps {
                    layout.join(plane);
                }
            }
        }
        LEAP_STEPS
    }

    pub(super) fn written(&self) -> Written {
        let (mut written, mut planes) = (Written::new(), 0);
        for output in &self.plan().outputs {
            if let Some(slot) = output.slot() {
                written.push((slot, planes));
                planes += depth_of(output.range);
            }
        }
        written
    }

    /// The tape that ran last, and what its sources read while the `written` slots are out of the world.
    pub(super) fn streams<'a>(
        &'a self,
        slots: &'a [Option<Arc<Field>>],
        written: &Written,
    ) -> (&'a Tape, Streams<'a>) {
        let linked = self.variants[self.latest].linked.as_ref().expect("the kernel has run");
        let mut streams = Streams::new();
        for origin in &linked.origins {
            streams.push(match *origin {
                Origin::Mask(ref mask) => Stream::Fixed(mask.plane(0)),
                Origin::Field { input, bit } if let Input::Slot(slot) = self.inputs[input] => {
                    match (&slots[slot.index()], written.binary_search_by_key(&slot, |pair| pair.0)) {
                        (Some(field), _) => Stream::Fixed(field.plane(bit)),
                        (None, found) => Stream::Output(written[found.expect("the plan fits")].1 + bit),
                    }
                }
                _ => unreachable!("each source is a slot or a mask"),
            });
        }
        (&linked.tape, streams)
    }
}

pub type Streams<'a> = SmallVec<[Stream<'a>; 24]>;
