//! What steps the smallest squares: the rule's circuit, unless that is large and a memo will do.

use super::automaton::Automaton;
use super::gates::{self, Gates};
use super::memo::{self, Memo};
use super::raster::Raster;
use crate::base::memory::{Budget, OutOfMemory};
use crate::engine::backend::Tuning;
use crate::grid::geometry::Grid;
use crate::grid::tree::TILE_LEVEL;
use crate::ir::Program;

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
    ) -> Result<Self, OutOfMemory> {
        let netlists: Vec<_> = (0..automaton.phases.len())
            .map(|phase| gates::netlist(program, grid, automaton, phase))
            .collect();
        if netlists.iter().any(|netlist| netlist.operations.len() > tuning.hashlife_gates)
            && let Some(memo) = Memo::new(program, automaton)
        {
            automaton.base_level = memo::LEVEL;
            return Ok(Self::Memo(memo));
        }
        Ok(Self::Gates(Box::new(Gates::new(automaton, &netlists, tuning, budget)?)))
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
