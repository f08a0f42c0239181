//! A rewrite, plainly: every match is found afresh, by reading a whole field for each way.

use crate::base::memory::Budget;
use crate::engine::{Fault, FieldEngine, Outcome, Vars};
use crate::grid::geometry::Grid;
use crate::ir::semantics::rewrite::{MATCH_BYTES, Match, disjoint, ticket};
use crate::ir::semantics::scalar;
use crate::ir::{Nodes, Rewrite};

/// What a rewrite is about to do.
pub struct Plan {
    pub matches: Vec<Match>,
    pub taken: Vec<Match>,
}

impl Plan {
    pub fn of(
        rewrite: &Rewrite,
        engine: &mut dyn FieldEngine,
        (nodes, grid): (&Nodes, &Grid),
        vars: &Vars,
        budget: &Budget,
    ) -> Outcome<Self> {
        let mut matches = Vec::new();
        for (position, way) in rewrite.ways.iter().enumerate() {
            let scale = scalar::evaluate(nodes, way.scale, vars, &mut |id| engine.aggregate(id, vars))?;
            if scale == 0 {
                continue;
            }
            let weights = engine.read(way.matches, None, vars)?;
            if weights.background() != 0 {
                return Err(Fault::matches_everywhere(way.span));
            }
            budget.allows((matches.len() as u64 + weights.count()) * MATCH_BYTES)?;
            let found = |(anchor, weight)| Match { way: position, anchor, weight: (scale * weight) as u64 };
            matches.extend(weights.cells().map(found));
        }
        let key = scalar::evaluate(nodes, rewrite.key, vars, &mut |id| engine.aggregate(id, vars))?;
        let taken = if rewrite.is_all {
            disjoint(rewrite, grid, key, matches.clone())
        } else {
            let (ticket, mut held) = (ticket(key, matches.iter().map(|found| found.weight).sum()), 0);
            let holder = matches.iter().find(|found| {
                held += found.weight;
                ticket < held
            });
            holder.copied().into_iter().collect()
        };
        Ok(Self { matches, taken })
    }

    /// Writes the matches that are taken, and says whether there were any.
    pub fn carry_out(&self, rewrite: &Rewrite, engine: &mut dyn FieldEngine, grid: &Grid) -> Outcome<bool> {
        for found in &self.taken {
            for (cell, symbol) in found.writes(rewrite, grid) {
                Fault::unless_within(grid, cell, rewrite.ways[found.way].span)?;
                symbol.values.iter().try_for_each(|&(slot, value)| engine.write(slot, cell, value))?;
            }
        }
        Ok(!self.taken.is_empty())
    }
}
