//! A leap on a small world: each step is one run over all of it, and is tested for what would end the leap.

use smallvec::SmallVec;

use super::leap::{Taken, Until, streams};
use super::plans::Link;
use super::{Argument, Extent};
use crate::engine::LEAP_STEPS;
use crate::engine::backend::sweep::Workers;
use crate::engine::backend::sweep::leap::{Leap, Sets};
use crate::engine::circuit::plan::Plan;
use crate::engine::planes::board::{Attempt, Board, Slots};
use crate::engine::store::depth::depth_of;
use crate::engine::store::field::{Field, is_zero};
use crate::grid::geometry::Rect;
use crate::ir::{Interval, Role};

/// An [`Until`] that is ready to be tested.
#[derive(Default)]
pub struct Ending<'a> {
    /// For a leap until the world is stable, whether each plane is one that must stay the same.
    compared: Option<SmallVec<[bool; 16]>>,
    /// A goal's link and arguments, and whether its bool is wanted to hold somewhere.
    goal: Option<(&'a Link, &'a [Argument], bool)>,
    /// For that bool.
    verdict: Option<Box<Field>>,
}

impl<'a> Ending<'a> {
    #[inline]
    pub fn new(board: &mut Board, plan: &Plan, until: Until<'a>) -> Attempt<Self> {
        Ok(match until {
            Until::Done => Self::default(),
            Until::Stable => {
                let mut compared = SmallVec::new();
                for output in &plan.outputs {
                    let is_layer =
                        output.slot().is_some_and(|slot| board.program.slot(slot).role == Role::Declared);
                    (0..depth_of(output.range)).for_each(|_| compared.push(is_layer));
                }
                Self { compared: Some(compared), ..Self::default() }
            }
            Until::Goal { kernel, arguments, is_wanted } => {
                let variant = kernel.plans.choose(board, (&kernel.task, &kernel.inputs), arguments)?;
                Extent::new(board, &variant.plan, arguments, &Rect::EMPTY, false)?;
                let verdict =
                    Some(Box::new(Field::new(&board.state.space, Interval::BOOL, 0, &board.budget)?));
                Self { compared: None, goal: Some((variant.link(board)?.1, arguments, is_wanted)), verdict }
            }
        })
    }

    /// Takes steps from the first set: up to `most` until the world is stable, or else up to [`LEAP_STEPS`].
    #[inline]
    pub fn take(
        mut self,
        (plan, step): (&Plan, &Leap),
        (slots, workers): (&Slots, &mut Workers),
        sets: &mut Sets,
        most: u64,
    ) -> Option<Taken> {
        let (span, most) = (&step.span, if self.compared.is_some() { most } else { LEAP_STEPS });
        let streams = self.goal.map(|(link, arguments, _)| streams(link, arguments, slots, plan));
        let goal = self.goal.zip(streams.as_deref());
        let goal = goal.map(|((link, ..), streams)| Leap {
            linked: &link.linked,
            streams,
            span: span.clone(),
            ..*step
        });
        let goal = goal.as_ref().map(|goal| goal.stepper(workers, most)).transpose().ok()?;
        let (step, [mut from, mut to], can_fail) =
            (step.stepper(workers, most).ok()?, sets.each_mut(), plan.can_fail());
        for steps in 0..most {
            if let (Some(goal), Some((.., is_wanted)), Some(verdict)) = (&goal, self.goal, &mut self.verdict)
            {
                goal.step(workers, from, &mut [verdict.plane_mut(0)]);
                if is_zero(&verdict.plane(0)[span.clone()]) != is_wanted {
                    return Some(Taken::whole(steps));
                }
            }
            step.step(workers, from, to);
            if can_fail && !is_zero(&to[to.len() - 1][span.clone()]) {
                return Some(Taken { is_spoilt: true, ..Taken::whole(steps) });
            }
            let is_same = |(index, &counts): (usize, &bool)| {
                !counts || from[index][span.clone()] == to[index][span.clone()]
            };
            if self.compared.as_ref().is_some_and(|compared| compared.iter().enumerate().all(is_same)) {
                return Some(Taken { is_stable: true, ..Taken::whole(steps + 1) });
            }
            (from, to) = (to, from);
        }
        Some(Taken::whole(most))
    }
}
