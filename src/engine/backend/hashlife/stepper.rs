//! What steps the smallest squares: the rule's circuit, unless that is large and a memo will do.

use super::automaton::{Automaton, is_lookup};
use super::gates::{self, Gates};
use super::handover::refusal;
use super::memo::{self, Memo};
use super::store::{Id, Store};
use crate::base::memory::Budget;
use crate::engine::Outcome;
use crate::engine::backend::Tuning;
use crate::grid::geometry::Grid;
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
            let memo = Memo::new(program, automaton, tuning.level, budget)?;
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
            Self::Gates(_) => gates::LEAF_LEVEL,
            Self::Memo(_) => memo::LEVEL - 1,
        }
    }

    /// What the middle of a square of the base level is so many steps on, unless a check fails.
    #[inline(always)]
    pub fn step(
        &mut self,
        automaton: &Automaton,
        store: &mut Store,
        quarters: [Id; 4],
        phase: usize,
        steps: usize,
    ) -> Option<Id> {
        match self {
            Self::Gates(gates) => gates.step(automaton, store, quarters, phase, steps),
            Self::Memo(memo) => memo.step(automaton, store, quarters, phase, steps),
        }
    }
}
