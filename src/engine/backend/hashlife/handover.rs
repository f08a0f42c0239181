//! Gives a run to HashLife, and takes it back.

use web_time::Instant;

use super::Hybrid;
use super::automaton::Automaton;
use super::flight::{Flight, Grounded};
use super::pace::Pace;
use super::stepper::Stepper;
use super::universe::Universe;
use crate::engine::{Fault, LEAP_STEPS, Outcome, Vars, is_near_edge};
use crate::grid::sheet::Square;
use crate::grid::tree::{MAX_POSITION, Tree};
use crate::ir::analysis::locality::Obstacle;
use crate::ir::{RuleId, SlotId, VarId};

/// Fewer steps than this are not worth a look at the clock.
const FEWEST_STEPS: u64 = 3 * LEAP_STEPS;
/// Planes take about this many times a sheet's memory, with what a step needs beside them.
const PLANES_PER_SHEET: u64 = 4;
/// The tiles of a soup nearly all differ, and have more cells than this even once it has settled.
const SOUP_CELLS: u128 = 64;

impl Hybrid {
    /// As [`FieldEngine::jump`](crate::engine::FieldEngine::jump).
    #[inline]
    pub(super) fn run(&mut self, rule: RuleId, steps: u64, vars: &mut Vars) -> Outcome<Option<u64>> {
        let has_trees = self.has_trees();
        if let (Some(pace), false) = (&mut self.pace, has_trees) {
            let is_wanted = self.planes.grid().shape.is_endless()
                && ((steps >= FEWEST_STEPS && pace.is_worth_trying(steps))
                    || pace.is_worth_a_look(steps, self.planes.plane_words())
                    || self.planes.is_near_edge());
            if !is_wanted {
                return Ok(None);
            }
        }
        self.fly(rule, steps, vars)
    }

    fn fly(&mut self, rule: RuleId, steps: u64, vars: &mut Vars) -> Outcome<Option<u64>> {
        if self.flight.is_none() {
            self.flight = self.park(None).filter(|flight| flight.has(&self.trees));
        }
        let is_ready = self.flight.as_ref().is_some_and(|flight| flight.is_at(&self.program, rule, vars));
        if !is_ready && let Err(fault) = self.take_off(rule, steps, vars) {
            return self.pace.as_mut().map(Pace::give_up).map_or(Err(fault), |()| Ok(None));
        }
        if self.pace.as_ref().is_some_and(|pace| pace.balance() < 0.0) && !self.stays(steps) {
            return Ok(None);
        }
        let flight = self.flight.as_mut().expect("the world has taken off");
        match flight.fly(steps, self.pace.as_mut()) {
            Ok(taken) => {
                let Universe { automaton, phase, .. } = &flight.universe;
                automaton.vars(&self.program, *phase).for_each(|(at, value)| vars[at] = value);
                if taken == steps {
                    flight.make_room(&self.budget);
                    let flight = self.end_flight();
                    self.park(flight);
                }
                Ok(Some(taken))
            }
            // A step on planes finds the cell that fails, or else takes less memory.
            Err(Grounded::Fails) => Ok(None),
            Err(Grounded::Memory(_)) if self.pace.is_some() && self.fits_planes() => Ok(None),
            Err(Grounded::Memory(shortage)) => Err(shortage.into()),
            Err(Grounded::TooFar) => Err(Fault::past(MAX_POSITION, self.program.grid_span)),
        }
    }

    fn take_off(&mut self, rule: RuleId, steps: u64, vars: &Vars) -> Outcome {
        let (started, had_trees, grid) = (Instant::now(), self.has_trees(), self.planes.grid());
        self.end_flight();
        let background =
            |slot: SlotId| self.tree(slot).map_or_else(|| self.planes.background(slot), Tree::background);
        let mut automaton = Automaton::new(&self.program, &grid, rule, vars, background).map_err(refusal)?;
        let slots: Vec<SlotId> = automaton.layers.iter().map(|layer| layer.slot).collect();
        let trees: Vec<Tree> = slots.iter().map(|&slot| self.as_tree(slot)).collect::<Outcome<_>>()?;
        let cells = automaton.pack(&trees, &self.budget)?;
        let converted = Instant::now();
        let stepper = Stepper::new(&self.program, grid, &mut automaton, &self.tuning, &self.budget)?;
        let (compiling, is_long) = (converted.elapsed().as_secs_f64(), matches!(stepper, Stepper::Memo(_)));
        let universe = Universe::new(automaton, stepper, &cells, self.tuning.level, &self.budget)?;
        self.planes.release(slots.iter().copied())?;
        self.flight = Some(Box::new(Flight::new(universe, vars[VarId::STEP.index()], trees)));
        let squares = self.squares();
        let is_soup = 2 * cells.bytes() > squares.saturating_mul(size_of::<Square>() as u64)
            && cells.count() > u128::from(squares) * SOUP_CELLS;
        if let Some(pace) = &mut self.pace {
            let was_timed = pace.is_timed();
            if had_trees || !(was_timed || is_soup) {
                pace.estimate(squares, steps)
            } else {
                pace.measure(squares)
            }
            // A long rule costs far more on planes than the estimate, which is for Life.
            if (had_trees || is_long && !was_timed) && !is_soup {
                pace.trust(steps);
            }
            // A rule that is slow to compile is slow on planes too, and the time is spent by now.
            pace.allow_at_least(4.0 * compiling);
            pace.spend(started.elapsed().as_secs_f64());
        }
        Ok(())
    }

    /// Whether a flight whose allowance is spent goes on, as the world has become too large for planes to be better.
    fn stays(&mut self, steps: u64) -> bool {
        let (squares, fits) = (self.squares(), self.fits_planes());
        let Some(pace) = &mut self.pace else { return true };
        if pace.has_outgrown(squares) {
            pace.estimate(squares, steps);
        } else if !fits {
            pace.extend();
        }
        pace.balance() >= 0.0
    }

    fn squares(&self) -> u64 {
        self.all_trees().values().map(Tree::squares_in_sheet).fold(0, u64::saturating_add)
    }

    /// Whether planes could take the world, once the flight had ended.
    fn fits_planes(&self) -> bool {
        let bytes = self.squares().saturating_mul(PLANES_PER_SHEET * size_of::<Square>() as u64);
        let freed = self.flight.as_ref().map_or(0, |flight| flight.universe.bytes());
        self.budget.allows(bytes.saturating_sub(freed)).is_ok()
            && !self.all_trees().values().any(|tree| is_near_edge(&tree.bounds()))
    }
}

pub fn refusal(Obstacle { reason, span }: Obstacle) -> Fault {
    let hint =
        "HashLife needs a rule that is local, deterministic and the same everywhere, on a line or a plane";
    Fault::new(format!("HashLife cannot run the rule, since this {reason}"), span, Some(hint), None)
}
