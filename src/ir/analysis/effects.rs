//! What a block of statements reads, which decides what a repeat must compare and which trials are independent.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::recursion::deeper;
use crate::ir::{
    Action, Check, Drawing, Key, Node, NodeId, Op, Program, Role, RuleId, SlotId, Stmt, Until, VarId,
};

#[derive(Default)]
pub struct Effects {
    /// The nodes that decide what becomes of the layers, and whether the block ends.
    decisive: Vec<NodeId>,
    /// The nodes that only a check of arithmetic or an output reads.
    incidental: Vec<NodeId>,
    /// The nodes that each variable is set from.
    sources: FxHashMap<VarId, Vec<NodeId>>,
    rules: FxHashSet<RuleId>,
    /// Whether the block reports, shows or prints.
    pub prints: bool,
    /// Whether it has a rewrite, and whether it has another statement that may write a slot.
    pub rewrites: bool,
    pub writes: bool,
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

    /// Every variable that is set.
    pub fn sets(&self) -> impl Iterator<Item = VarId> {
        self.sources.keys().copied()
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

    /// The tallies that are only ever added to, and that nothing else reads. Each gains the same in every period.
    pub fn counters(&self, program: &Program) -> Vec<VarId> {
        let (nodes, influential) = (&program.nodes, self.influential(program));
        let mut amounts = Vec::new();
        let mut only_gains = |var: VarId, source: NodeId| {
            let (mut rest, is_own) = (vec![source], |id: NodeId| nodes.reads([id]).1.contains(&var));
            while let Some(id) = rest.pop() {
                match nodes[id] {
                    Node::Var(own) if own == var => {}
                    Node::Binary(Op::Add, a, b) if is_own(b) => {
                        rest.push(b);
                        amounts.push(a);
                    }
                    Node::Binary(Op::Add | Op::Sub, a, b) => {
                        rest.push(a);
                        amounts.push(b);
                    }
                    Node::Select(condition, a, b) => {
                        rest.extend([a, b]);
                        amounts.push(condition);
                    }
                    _ => return false,
                }
            }
            true
        };
        let (counters, others): (Vec<_>, Vec<_>) = self.sources.iter().partition(|&(&var, sources)| {
            program.vars[var.index()].role == Role::Declared
                && sources.iter().all(|&source| only_gains(var, source))
        });
        let read = nodes.reads(others.into_iter().flat_map(|other| other.1).copied().chain(amounts)).1;
        let counters = counters.into_iter().map(|counter| *counter.0);
        counters.filter(|var| !read.contains(var) && !influential.contains(var)).collect()
    }

    fn block(&mut self, program: &Program, block: &[Stmt]) {
        block.iter().for_each(|statement| deeper(|| self.statement(program, statement)));
    }

    fn key(&mut self, program: &Program, key: &Key) {
        self.decisive.extend(key.scalars.iter().chain(&key.fields));
        self.block(program, &key.prelude);
        self.block(program, &key.before_fields);
    }

    fn check(&mut self, check: &Check) {
        if check.problem.is_requirement { &mut self.decisive } else { &mut self.incidental }
            .push(check.failing);
    }

    fn statement(&mut self, program: &Program, statement: &Stmt) {
        self.writes |= matches!(statement, Stmt::Act(_) | Stmt::Write { .. } | Stmt::Fill { .. });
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
                    Until::RepeatOf(key) => self.key(program, key),
                    Until::Skipping { count, key, .. } => {
                        self.decisive.push(*count);
                        self.key(program, key);
                    }
                    Until::Stable | Until::Repeat => {}
                }
            }
            Stmt::Settle { body, .. } => self.block(program, body),
            Stmt::Loop(each) => {
                self.decisive.push(each.count);
                each.totals
                    .iter()
                    .for_each(|total| self.sources.entry(total.into).or_default().push(total.value));
                self.block(program, &each.body);
            }
            Stmt::Break(_) => {}
            Stmt::Write { cell, value, .. } => self.decisive.extend(cell.iter().chain([value])),
            Stmt::Rewrite(rewrite) => {
                self.decisive.extend(rewrite.ways.iter().flat_map(|way| [way.matches, way.scale]));
                self.decisive.push(rewrite.key);
                self.rewrites = true;
            }
            Stmt::Edit(edit) => self.sources.entry(edit.list).or_default().extend(&edit.inputs),
            Stmt::Locate { mask: node, .. } | Stmt::Fill { start: node, .. } => self.decisive.push(*node),
            Stmt::Note(_) | Stmt::Say { .. } => self.prints = true,
            Stmt::Trial(trial) => self.block(program, &trial.body),
            Stmt::Regrid { size, .. } => self.decisive.extend(size),
            Stmt::Report { value: node, .. } | Stmt::Show(Drawing { glyph: node, .. }) => {
                self.incidental.push(*node);
                self.prints = true;
            }
        }
    }
}
