//! What checking may still spend, so that any file is accepted or refused quickly.

use super::prelude::*;

/// A kind of work, as how many of it take about as long as lowering one expression.
#[derive(Clone, Copy)]
pub enum Cost {
    Expression = 1,
    /// A part of a reduction.
    Part = 2,
    /// Rebuilding a pending check, or a run of a neighbourhood.
    Rebuild = 4,
    /// Copying an item of a list.
    Item = 8,
    /// Visiting a node or an entry.
    Visit = 16,
    /// Evaluating or comparing something small.
    Glance = 32,
    Byte = 64,
}

#[derive(Default)]
pub struct Fuel {
    /// In expressions, measured against the limit on nodes.
    work: usize,
    /// Spent on trying values, which stops when it has cost too much.
    pub effort: u64,
    pub depth: usize,
}

impl Fuel {
    /// Counts work, which the next [`Checker::spend`] holds to the limit.
    pub fn burn(&mut self, count: usize, cost: Cost) {
        self.work += count / cost as usize;
    }
}

impl Checker<'_> {
    /// Counts work against the limit on nodes, whether or not it makes any.
    #[inline]
    pub fn spend(&mut self, count: usize, cost: Cost, span: Span) -> Lowered<()> {
        self.fuel.burn(count, cost);
        if self.faults.is_halted || self.fuel.work.max(self.nodes.count()) > Limit::Nodes.most() {
            return Err(self.halt(Limit::Nodes, span));
        }
        Ok(())
    }

    /// A copy of a name or a string, which counts as work if it is long.
    pub fn copied(&mut self, text: &str) -> String {
        self.fuel.burn(text.len(), Cost::Byte);
        text.to_owned()
    }

    /// Goes one level down the expanded file.
    #[inline]
    pub fn descend<T>(&mut self, span: Span, level: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        self.spend(1, Cost::Expression, span)?;
        if self.fuel.depth >= Limit::Depth.most() {
            return Err(self.halt(Limit::Depth, span));
        }
        self.fuel.depth += 1;
        let result = crate::base::recursion::deeper(|| level(self));
        self.fuel.depth -= 1;
        result
    }
}
