//! What steps the smallest squares: the rule's circuit, unless that is large and a memo will do.

use super::automaton::{Automaton, is_lookup};
use super::gates::{self, Gates};
use super::handover::refusal;
use super::memo::{self, Memo};
use super::raster::Raster;
use crate::base::memory::Budget;
use crate::engine::Outcome;
use crate::engine::backend::Tuning;
use crate::grid::geometry::Grid;
use crate::grid::tree::TILE_LEVEL;
use crate::ir::{Action, Program};

pub enum Stepper {
    Gates(Box<Gates>),
    Memo(Memo),
}

impl Stepper {
    /// It also sets the level of the automaton's smallest squares.
    pub fn new(
        program: &Program,
        grid: Grid,
        automaton: &mut Automaton,
        tuning: &Tuning,
        budget: &Budget,
    ) -> Outcome<Self> {
        let parts = program.nodes.reachable(automaton.actions(program).flat_map(Action::nodes), |_| true);
        let by_memo = |automaton: &mut Automaton| {
            let memo = Memo::new(program, automaton, budget)?;
            automaton.base_level = memo::LEVEL;
            Some(Self::Memo(memo))
        };
        if parts.iter().any(|&id| is_lookup(&program.nodes, id))
            && let Some(stepper) = by_memo(automaton)
        {
            return Ok(stepper);
        }
        let netlists =
            (0..automaton.phases.len()).map(|phase| gates::netlist(program, grid, automaton, phase));
        let netlists: Vec<_> = netlists.collect::<Result<_, _>>().map_err(refusal)?;
        if netlists.iter().any(|netlist| netlist.operations.len() > tuning.hashlife_gates)
            && let Some(stepper) = by_memo(automaton)
        {
            return Ok(stepper);
        }
        Ok(Self::Gates(Box::new(Gates::new(automaton, netlists, tuning, budget)?)))
    }

    pub fn leaf_level(&self) -> u32 {
        match self {
            Self::Gates(_) => TILE_LEVEL - 1,
            Self::Memo(_) => memo::LEVEL - 1,
        }
    }

    /// A square to step.
    pub fn raster(&self, planes: usize) -> Raster {
        match self {
            Self::Gates(gates) => gates.raster(),
            Self::Memo(_) => Raster::new(memo::LEVEL, planes, 0),
        }
    }

    /// Takes the middle of the square so many steps on, unless a check fails.
    #[inline(always)]
    pub fn step(&mut self, automaton: &Automaton, cells: &mut Raster, phase: usize, steps: usize) -> bool {
        match self {
            Self::Gates(gates) => gates.step(automaton, cells, phase, steps),
            Self::Memo(memo) => memo.step(automaton, cells, phase, steps),
        }
    }
}
