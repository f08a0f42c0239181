//! What a block of statements reads, which decides what a repeat must compare and which trials are independent.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::recursion::deeper;
use crate::ir::{Action, Check, Drawing, NodeId, Program, RuleId, SlotId, Stmt, Until, VarId};

#[derive(Default)]
pub struct Effects {
    /// The nodes that decide what becomes of the layers, and whether the block ends.
    decisive: Vec<NodeId>,
    /// The nodes that only a check of arithmetic or an output reads.
    incidental: Vec<NodeId>,
    /// The nodes that each variable is set from.
    sources: FxHashMap<VarId, Vec<NodeId>>,
    rules: FxHashSet<RuleId>,
    /// Whether the block reports or shows.
    pub prints: bool,
}

impl Effects {
    /// The effects of the blocks, and of then testing `goal`.
    pub fn of(program: &Program, blocks: &[&[Stmt]], goal: Option<NodeId>) -> Self {
        let mut effects = Self { decisive: goal.into_iter().collect(), ..Self::default() };
        blocks.iter().for_each(|block| effects.block(program, block));
        effects
    }

    /// Whether the block steps a rule.
    pub fn runs(&self) -> bool {
        !self.rules.is_empty()
    }

    /// Every variable that is read.
    pub fn reads(&self, program: &Program) -> Vec<VarId> {
        self.inputs(program).1
    }

    /// Every slot and variable that is read.
    pub fn inputs(&self, program: &Program) -> (Vec<SlotId>, Vec<VarId>) {
        let nodes = self.decisive.iter().chain(&self.incidental).chain(self.sources.values().flatten());
        program.nodes.reads(nodes.copied())
    }

    /// The variables that can affect the layers or the goal. The others are tallies.
    pub fn influential(&self, program: &Program) -> Vec<VarId> {
        let (mut vars, mut seen, mut roots) = (Vec::new(), FxHashSet::default(), self.decisive.clone());
        while !roots.is_empty() {
            let new: Vec<VarId> =
                program.nodes.reads(roots).1.into_iter().filter(|&var| seen.insert(var)).collect();
            roots = new.iter().filter_map(|var| self.sources.get(var)).flatten().copied().collect();
            vars.extend(new);
        }
        vars
    }

    fn block(&mut self, program: &Program, block: &[Stmt]) {
        block.iter().for_each(|statement| deeper(|| self.statement(program, statement)));
    }

    fn check(&mut self, check: &Check) {
        if check.problem.is_requirement { &mut self.decisive } else { &mut self.incidental }
            .push(check.failing);
    }

    fn statement(&mut self, program: &Program, statement: &Stmt) {
        match statement {
            Stmt::Act(batch) => {
                for action in &program.batches[batch.index()] {
                    match action {
                        Action::Check(check) => self.check(check),
                        _ => self.decisive.extend(action.nodes()),
                    }
                }
            }
            Stmt::Set(pairs) => {
                pairs.iter().for_each(|&(var, node)| self.sources.entry(var).or_default().push(node))
            }
            Stmt::Check(check) => self.check(check),
            Stmt::If { condition, then, otherwise } => {
                self.decisive.push(*condition);
                self.block(program, then);
                self.block(program, otherwise);
            }
            Stmt::Run(run) => {
                if self.rules.insert(run.rule) {
                    self.block(program, &program.rules[run.rule.index()].body);
                }
                match &run.until {
                    Until::Times(count) => self.decisive.push(*count),
                    Until::Goal { prelude, goal } => {
                        self.decisive.push(*goal);
                        self.block(program, prelude);
                    }
                    Until::Stable | Until::Repeat => {}
                }
            }
            Stmt::Settle { body, .. } => self.block(program, body),
            Stmt::Each(each) => {
                self.decisive.push(each.mask);
                each.totals
                    .iter()
                    .for_each(|total| self.sources.entry(total.into).or_default().push(total.value));
                self.block(program, &each.body);
            }
            Stmt::Note(_) => self.prints = true,
            Stmt::Trial(trial) => self.block(program, &trial.body),
            Stmt::Regrid { size, .. } => self.decisive.extend(size),
            Stmt::Report { value: node, .. } | Stmt::Show(Drawing { glyph: node, .. }) => {
                self.incidental.push(*node);
                self.prints = true;
            }
        }
    }
}
