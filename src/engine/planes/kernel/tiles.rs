//! A leap on tiles: each step computes the strips near what the step before changed, and nothing else is looked at.

use super::plans::Link;
use super::{Argument, Record};
use crate::engine::backend::sweep::Workers;
use crate::engine::backend::sweep::leap::{Leap, Sets, Stream};
use crate::engine::circuit::plan::{Plan, PlannedField};
use crate::engine::planes::board::Slots;
use crate::engine::store::dirty::Marks;
use crate::engine::store::field::Patch;
use crate::engine::store::space::Form;

/// Whether the records are two steps in a row, and the last one's patches say where the world differs from two steps ago.
pub fn is_tracked(plan: &Plan, [older, last]: &[Record; 2], arguments: &[Argument], slots: &Slots) -> bool {
    arguments.iter().enumerate().all(|(at, argument)| {
        let is_own =
            |output: &PlannedField| matches!(*argument, Argument::Slot(slot) if Some(slot) == output.slot());
        match plan.outputs.iter().position(is_own) {
            Some(index) => {
                let (before, now) = (&older.outputs[index], &last.outputs[index]);
                last.stamps[at] == before.stamp
                    && [now.since, Some(now.stamp)].contains(&Some(older.stamps[at]))
            }
            None => [older.stamps[at], last.stamps[at]] == [argument.stamp(slots); 2],
        }
    })
}

/// Takes up to `most` steps from the first set, while the atlas has room, and says how many. It keeps the patches up to date.
pub fn take(
    (plan, link): (&Plan, &Link),
    (form, marks, workers): (&mut Form, &mut Marks, &mut Workers),
    (streams, sets): (&[Stream], &mut Sets),
    patches: &mut Vec<Patch>,
    most: u64,
) -> u64 {
    let ([mut from, mut to], mut work) = (sets.each_mut(), Vec::with_capacity(patches.len()));
    for steps in 0..most {
        work.clear();
        let Form::Tiled(atlas) = form else { return steps };
        if marks.strips(atlas, patches.iter(), plan.netlist.reach, [], &mut work).is_err() {
            return steps;
        }
        match (Leap { linked: &link.linked, form, streams, span: 0..0 })
            .take_strips(workers, &mut work, from, to)
        {
            Ok(changed) => changed.clone_into(patches),
            Err(_) => return steps,
        }
        (from, to) = (to, from);
    }
    most
}
