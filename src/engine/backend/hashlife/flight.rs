//! A run on HashLife: how far each jump goes, and what is done when one does not finish.

use std::sync::OnceLock;
use std::time::Duration;

use web_time::Instant;

use super::Trees;
use super::pace::Pace;
use super::universe::{Halt, Universe};
use crate::base::memory::{Budget, OutOfMemory};
use crate::engine::Vars;
use crate::grid::tree::Tree;
use crate::ir::{Program, RuleId, SlotId, VarId};

/// The script gets a look at its limits this often.
const SLICE: Duration = Duration::from_millis(50);
/// A jump is followed by one as long as would take half of these seconds at its rate, or else twice as long as itself.
const QUICK: f64 = 0.4;
const MOST_GROWTH: f64 = 4096.0;

/// The seconds that the next jump may take.
fn spare(pace: &Option<&mut Pace>) -> f64 {
    pace.as_ref().map_or(QUICK, |pace| pace.balance().min(QUICK))
}

pub struct Flight {
    pub universe: Universe,
    /// The world's step when the universe was made.
    first_step: i64,
    /// Jumps end at multiples of this.
    stride: u64,
    /// The seconds that the jump in hand has taken so far.
    jump_time: f64,
    /// The universe's layers, once they have been asked for.
    trees: OnceLock<Vec<Tree>>,
}

/// Why a flight cannot take even one more step.
pub enum Grounded {
    Memory(OutOfMemory),
    Fails,
    TooFar,
}

impl Flight {
    pub fn new(universe: Universe, first_step: i64, trees: Vec<Tree>) -> Self {
        let stride = universe.automaton.span(universe.automaton.base_level) as u64;
        Self { universe, first_step, stride, jump_time: 0.0, trees: trees.into() }
    }

    fn first_stride(&self) -> u64 {
        self.universe.automaton.span(self.universe.automaton.base_level) as u64
    }

    fn step(&self) -> i64 {
        self.first_step + self.universe.age as i64
    }

    /// Whether a run of this rule goes on from where the flight stands.
    pub fn is_at(&self, program: &Program, rule: RuleId, vars: &Vars) -> bool {
        let Universe { automaton, phase, .. } = &self.universe;
        (automaton.rule, self.step()) == (rule, vars[VarId::STEP.index()])
            && self.step() < automaton.last_step
            && automaton.vars(program, *phase).all(|(at, value)| vars[at] == value)
    }

    pub fn slots(&self) -> impl Iterator<Item = SlotId> {
        self.universe.automaton.layers.iter().map(|layer| layer.slot)
    }

    /// The tree of each of those slots.
    pub fn trees(&self) -> &[Tree] {
        let Universe { automaton, phase, .. } = &self.universe;
        // They are smaller than the nodes that they are made from, and have to fit when those fill the budget.
        let unlimited = Budget::new(Some(u64::MAX));
        let unpack = || automaton.unpack(&self.universe.cells(&unlimited)?, *phase, &unlimited);
        self.trees.get_or_init(|| unpack().expect("there is no limit"))
    }

    /// Whether these are the flight's own trees.
    pub fn has(&self, trees: &Trees) -> bool {
        self.slots()
            .zip(self.trees())
            .all(|(slot, own)| trees.get(&slot).is_some_and(|tree| tree.is_copy_of(own)))
    }

    /// Collects, if the nodes would leave little memory for what follows the run.
    pub fn make_room(&mut self, budget: &Budget) {
        if budget.allows(self.universe.bytes()).is_err() {
            self.universe.collect();
        }
    }

    /// Takes up to `most` steps, for one slice of time or until the pace's balance is spent, and says how many.
    pub fn fly(&mut self, most: u64, mut pace: Option<&mut Pace>) -> Result<u64, Grounded> {
        let (start, most) =
            (self.universe.age, most.min(self.universe.automaton.last_step.abs_diff(self.step())));
        let (slice_end, end) = (Instant::now() + SLICE, start + most);
        while self.universe.age < end {
            let (now, balance) = (Instant::now(), spare(&pace));
            if now > slice_end || balance < 0.0 {
                break;
            }
            let steps = (self.stride - self.universe.age % self.stride).min(end - self.universe.age);
            // A jump that is longer than all before it is a guess, and leaves time for shorter ones.
            let is_guess = steps > self.universe.age && self.universe.age > 0;
            let patience = Duration::from_secs_f64(if is_guess { balance / 2.0 } else { balance });
            let outcome = self.universe.jump(steps, slice_end.min(now + patience));
            let time = now.elapsed().saturating_sub(self.universe.paused).as_secs_f64();
            self.jump_time += time;
            pace.iter_mut().for_each(|pace| pace.spend(time));
            match outcome {
                Ok(()) => {
                    pace.iter_mut().for_each(|pace| pace.earn(steps));
                    self.trees = OnceLock::new();
                    self.lengthen(spare(&pace));
                }
                Err(Halt::Late) if is_guess && self.jump_time > spare(&pace) => {
                    self.stride = (self.stride / 8).max(self.first_stride());
                }
                Err(Halt::Late) => continue,
                Err(Halt::Full(_)) if self.collect() => continue,
                Err(halt) => match self.shorten(steps, halt) {
                    Err(grounded) if self.universe.age == start => return Err(grounded),
                    Err(_) => break,
                    Ok(()) => {}
                },
            }
            self.jump_time = 0.0;
        }
        Ok(self.universe.age - start)
    }

    /// After a jump, with so many seconds to spare.
    fn lengthen(&mut self, spare: f64) {
        if self.universe.age.is_multiple_of(self.stride) {
            let growth = (spare / 2.0 / self.jump_time).clamp(2.0, MOST_GROWTH) as u64;
            self.stride <<= growth.max(2).ilog2().min(self.stride.leading_zeros());
        }
    }

    /// Collects, and says whether that has made room for the jump to go on.
    fn collect(&mut self) -> bool {
        let before = self.universe.bytes();
        self.universe.collect();
        self.universe.bytes() < before / 3 * 2
    }

    /// After a jump that cannot finish as it is.
    fn shorten(&mut self, steps: u64, halt: Halt) -> Result<(), Grounded> {
        let grounded = match halt {
            Halt::Full(shortage) => shortage.map(Grounded::Memory),
            Halt::Fails => Some(Grounded::Fails),
            Halt::TooFar => Some(Grounded::TooFar),
            Halt::Late => None,
        };
        while self.stride >= steps && self.stride > 1 {
            self.stride /= 2;
        }
        grounded.filter(|_| steps == 1).map_or(Ok(()), Err)
    }
}
