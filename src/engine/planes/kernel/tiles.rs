//! A leap on tiles: each visit computes the strips near what the one before changed, and nothing else is looked at.

use std::ops::Range;

use super::plans::Link;
use super::{Argument, Record};
use crate::engine::LEAP_STEPS;
use crate::engine::backend::sweep::Workers;
use crate::engine::backend::sweep::leap::{Leap, Sets, Stream};
use crate::engine::circuit::plan::{Plan, PlannedField};
use crate::engine::planes::board::Slots;
use crate::engine::store::dirty::Marks;
use crate::engine::store::field::Patch;
use crate::engine::store::space::Form;

/// The most steps in a leap on tiles. A repeat is seen only between leaps.
pub const MOST_STEPS: u64 = 4 * LEAP_STEPS;
/// With more, the bookkeeping between leaps is a small part of the work.
const FEW_PATCHES: usize = 512;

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

/// Takes steps from the first set while the atlas has room, and says how many. It keeps the patches up to date.
/// That is a leap's steps, or while there is little to do, a multiple of them up to `most`.
pub fn take(
    (plan, link): (&Plan, &Link),
    (form, marks, work, workers): (&mut Form, &mut Marks, &mut Vec<Range<usize>>, &mut Workers),
    (streams, sets): (&[Stream], &mut Sets),
    patches: &mut Vec<Patch>,
    most: u64,
) -> u64 {
    let ([mut from, mut to], stride) = (sets.each_mut(), link.linked.visit_steps());
    let (reach, mut steps) = (plan.netlist.reach.map(|reach| reach * stride as i64), 0);
    let most = most.min(MOST_STEPS) / LEAP_STEPS * LEAP_STEPS;
    while steps < most {
        work.clear();
        let Form::Tiled(atlas) = form else { break };
        if marks.strips(atlas, patches.iter(), reach, [], work).is_err() {
            break;
        }
        let leap = Leap { linked: &link.linked, form, streams, span: 0..0 };
        let Ok(changed) = leap.visit(workers, (work, marks.columns()), from, to) else { break };
        changed.clone_into(patches);
        steps += stride as u64;
        if stride % 2 == 1 {
            (from, to) = (to, from);
        }
        if patches.len() > FEW_PATCHES && steps % LEAP_STEPS == 0 {
            break;
        }
    }
    steps
}
