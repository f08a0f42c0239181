//! Compiles statements to register code. It gives up on any that only the script can carry out.

use rustc_hash::FxHashMap;

use super::code::{Bitwise, Code, Index, Instruction as I, Place, Region, Register, Registers};
use super::value::Known;
use super::words::SmallGrid;
use crate::base::diagnostic::Span;
use crate::base::recursion::deeper;
use crate::engine::Procedure;
use crate::grid::geometry::{AXES, MAX_COORDINATE};
use crate::ir::analysis::confine::{Confines, confines};
use crate::ir::{Action, BatchId, Check, Loop, Node, NodeId, Nodes, Op, Program, Stmt, VarId};

pub struct Compiler<'a> {
    pub program: &'a Program,
    pub code: Code,
    registers: &'a mut Registers,
    /// The first free register, or one past the last if they have run out.
    pub free: usize,
    constants: FxHashMap<i64, Register>,
    vars: FxHashMap<VarId, Register>,
    pub known: Known,
    /// The jumps out of each enclosing loop, by its pass.
    breaks: FxHashMap<VarId, Vec<usize>>,
    /// Whether anything is left to the engine within, and whether anything is done one cell or one item at a time.
    pub is_heavy: bool,
    pub is_stepwise: bool,
    /// Set if whole fields are to be taken a word at a time; and the operations on words of the latest.
    pub small: Option<SmallGrid>,
    pub words: FxHashMap<(Bitwise, Register, Register), Register>,
}

impl<'a> Compiler<'a> {
    pub fn new(program: &'a Program, registers: &'a mut Registers, free: usize) -> Self {
        let (code, constants, vars, known, breaks) = Default::default();
        Self {
            program,
            code,
            registers,
            free,
            constants,
            vars,
            known,
            breaks,
            is_heavy: false,
            is_stepwise: false,
            small: None,
            words: FxHashMap::default(),
        }
    }

    /// `None` if the procedure is better left to the script and the engine within.
    pub fn procedure(&mut self, procedure: &Procedure) -> Option<()> {
        match *procedure {
            Procedure::Batch(batch) => self.statement(&Stmt::Act(batch)),
            // The script shares such passes among threads.
            Procedure::Loop(each) => self.repeat(each).filter(|()| each.totals.is_empty() || !self.is_heavy),
            Procedure::Trial(_, body) => self.block(body).filter(|()| self.is_stepwise),
            Procedure::Steps { rule, goal, .. } => {
                let (step, mut exits) = (self.settable(VarId::STEP), Vec::new());
                if let Some(goal) = goal {
                    self.block(goal.prelude)?;
                    self.branch(goal.test, true, &mut exits);
                }
                self.emit(I::BeginStep(step));
                self.block(&self.program.rules[rule.index()].body)?;
                self.emit(I::EndStep(step, 0));
                self.land(exits);
                (self.is_stepwise && self.small.is_none() || !self.is_heavy).then_some(())
            }
        }
    }

    pub fn emit(&mut self, instruction: I) -> usize {
        self.code.instructions.push(instruction);
        self.code.instructions.len() - 1
    }

    /// The first of so many new registers.
    pub fn fresh(&mut self, count: usize) -> Register {
        self.free += count;
        (self.free.min(self.registers.len()) - count) as Register
    }

    pub fn constant(&mut self, value: i64) -> Register {
        self.constants.get(&value).copied().unwrap_or_else(|| {
            let register = self.fresh(1);
            self.registers[usize::from(register)] = value;
            self.code.constants.insert(register, value);
            *self.constants.entry(value).or_insert(register)
        })
    }

    pub fn var(&mut self, var: VarId) -> Register {
        self.vars.get(&var).copied().unwrap_or_else(|| {
            let register = self.fresh(1);
            self.code.vars.push((var, register));
            *self.vars.entry(var).or_insert(register)
        })
    }

    fn settable(&mut self, var: VarId) -> Register {
        let register = self.var(var);
        self.known.forget_var(var);
        if !self.code.set.contains(&(var, register)) {
            self.code.set.push((var, register));
        }
        register
    }

    /// Aims jumps at the next instruction.
    pub fn land(&mut self, jumps: impl IntoIterator<Item = usize>) {
        let here = self.code.instructions.len() as Index;
        for jump in jumps {
            match &mut self.code.instructions[jump] {
                I::Jump(to) | I::If(.., to) | I::IfEq(.., to) | I::IfLt(.., to) => *to = here,
                I::IfFew(.., to) | I::NextCell(_, to) => *to = here,
                _ => unreachable!("only these jump forward"),
            }
        }
    }

    /// Jumps if the condition comes out as `when`.
    fn branch(&mut self, condition: NodeId, when: bool, jumps: &mut Vec<usize>) {
        let jump = match self.program.nodes[condition] {
            Node::Not(inner) => return self.branch(inner, !when, jumps),
            Node::Binary(op @ (Op::And | Op::Or), a, b)
                if when == (op == Op::Or) && self.is_light(condition) =>
            {
                return [a, b].into_iter().for_each(|part| deeper(|| self.branch(part, when, jumps)));
            }
            Node::Binary(Op::Eq, a, b) => I::IfEq(self.scalar(a), self.scalar(b), when, 0),
            Node::Binary(Op::Lt, a, b) => I::IfLt(self.scalar(a), self.scalar(b), when, 0),
            _ => I::If(self.scalar(condition), when, 0),
        };
        jumps.push(self.emit(jump));
    }

    fn block(&mut self, block: &[Stmt]) -> Option<()> {
        block.iter().try_for_each(|statement| deeper(|| self.statement(statement)))
    }

    fn statement(&mut self, statement: &Stmt) -> Option<()> {
        match statement {
            Stmt::Act(batch) if let Some(small) = self.small => self.act_in_words(small, *batch)?,
            Stmt::Act(batch) => self.act(*batch),
            Stmt::Set(pairs) => self.set(pairs),
            Stmt::Check(check) => self.check(check),
            Stmt::If { condition, then, otherwise } => {
                let (before, mut jumps) = (self.known.clone(), Vec::new());
                self.branch(*condition, false, &mut jumps);
                self.block(then)?;
                if !otherwise.is_empty() {
                    let end = self.emit(I::Jump(0));
                    self.land(std::mem::replace(&mut jumps, vec![end]));
                    self.known.keep_only(&before);
                    self.block(otherwise)?;
                }
                self.land(jumps);
                self.known.keep_only(&before);
            }
            Stmt::Loop(each) => self.repeat(each)?,
            Stmt::Break(pass) => {
                let jump = self.emit(I::Jump(0));
                self.breaks.get_mut(pass)?.push(jump);
            }
            &Stmt::Write { slot, cell, value, span } => {
                let (place, value) = (cell.map(|id| self.scalar(id)), self.scalar(value));
                self.emit(I::Write(slot, place, value, self.code.spans.len() as Index));
                self.code.spans.push(span);
                self.known.forget_slot(slot);
                self.is_stepwise = true;
            }
            Stmt::Edit(edit) => {
                let (a, b) = (self.scalar(edit.inputs[0]), self.scalar(edit.inputs[1]));
                self.emit(I::Edit(self.code.edits.len() as Index, a, b));
                self.code.edits.push(edit.clone());
                self.known.forget_var(edit.list);
                self.is_stepwise = true;
            }
            Stmt::Locate { mask, lists, span } => {
                self.emit(I::Locate(self.code.locates.len() as Index));
                self.code.locates.push((*mask, lists.clone(), *span));
                (self.known, self.is_heavy) = (Known::default(), true);
            }
            _ => return None,
        }
        Some(())
    }

    fn set(&mut self, pairs: &[(VarId, NodeId)]) {
        let mut values: Vec<Register> = pairs.iter().map(|pair| self.scalar(pair.1)).collect();
        let targets: Vec<Register> = pairs.iter().map(|pair| self.settable(pair.0)).collect();
        for (_, value) in
            values.iter_mut().enumerate().filter(|(at, value)| targets[..at & !1].contains(value))
        {
            *value = self.result(|copy| I::Copy(copy, *value));
        }
        for (targets, values) in targets.chunks(2).zip(values.chunks(2)) {
            self.emit(match (targets, values) {
                (&[p, q], &[a, b]) => I::CopyTwo([p, q], [a, b]),
                _ => I::Copy(targets[0], values[0]),
            });
        }
    }

    fn listed(&mut self, check: &Check) -> Index {
        self.code.checks.push(check.clone());
        self.code.checks.len() as Index - 1
    }

    fn check(&mut self, check: &Check) {
        let (nodes, index) = (&self.program.nodes, self.listed(check));
        match nodes[check.failing] {
            Node::Binary(test @ (Op::AddOverflows | Op::SubOverflows), a, b) => {
                let (p, q, is_sum) = (self.scalar(a), self.scalar(b), test == Op::AddOverflows);
                let result = self.result(|to| {
                    if is_sum { I::AddOrFail(to, p, q, index) } else { I::SubOrFail(to, p, q, index) }
                });
                let same = match is_sum {
                    true => {
                        nodes.find(&Node::Binary(Op::Add, a, b)).or(nodes.find(&Node::Binary(Op::Add, b, a)))
                    }
                    false => nodes.find(&Node::Binary(Op::Sub, a, b)),
                };
                same.into_iter().for_each(|same| self.remember(same, None, result));
            }
            Node::Not(test)
                if let Node::Member(a, ref set) = nodes[test]
                    && let [only] = set[..] =>
            {
                let require =
                    I::Require(self.scalar(a), self.constant(only.low), self.constant(only.high), index);
                self.emit(require);
            }
            _ => {
                let failing = self.scalar(check.failing);
                self.emit(I::Forbid(failing, index));
            }
        }
    }

    fn repeat(&mut self, each: &Loop) -> Option<()> {
        let (count, pass, before) = (self.scalar(each.count), self.settable(each.pass), self.constant(-1));
        let count = self.result(|copy| I::Copy(copy, count));
        self.emit(I::Copy(pass, before));
        self.code.loops.push((pass, each.span));
        let totals: Vec<Register> = each.totals.iter().map(|_| self.fresh(2)).collect();
        for (total, &sum) in each.totals.iter().zip(&totals) {
            let start = [total.reduction.start, total.reduction.start >> 63].map(|half| self.constant(half));
            self.emit(I::CopyTwo([sum, sum + 1], start));
        }
        let entry = self.emit(I::Jump(0));
        (self.known, self.is_stepwise) = (Known::default(), true);
        self.breaks.insert(each.pass, Vec::new());
        self.block(&each.body)?;
        for (total, &sum) in each.totals.iter().zip(&totals) {
            let value = self.scalar(total.value);
            self.emit(I::Join(sum, total.reduction.fold, value));
        }
        self.land([entry]);
        self.emit(I::Next(pass, count, entry as Index + 1));
        let breaks = self.breaks.remove(&each.pass)?;
        self.land(breaks);
        self.known = Known::default();
        for (total, &sum) in each.totals.iter().zip(&totals) {
            let into = self.settable(total.into);
            self.emit(I::Narrow(sum, self.code.spans.len() as Index));
            self.code.spans.push(each.span);
            self.emit(I::Copy(into, sum));
        }
        Some(())
    }

    /// The cells that each action of a batch is confined to, if all are; a scalar check needs none.
    pub fn confined(program: &Program, batch: BatchId) -> Option<Vec<Option<Confines>>> {
        let (nodes, actions) = (&program.nodes, &program.batches[batch.index()]);
        let of = |action: &Action| match action {
            Action::Check(check)
                if [check.failing].iter().chain(&check.value).all(|&id| !nodes.is_field(id)) =>
            {
                Some(None)
            }
            _ => confines(program, action).filter(|_| super::value::is_near(nodes, action.nodes())).map(Some),
        };
        actions.iter().map(of).collect()
    }

    /// Takes a batch cell by cell where it turns out to be confined to a few.
    fn act(&mut self, batch: BatchId) {
        let Some(confined) = Self::confined(self.program, batch) else {
            self.emit(I::Act(batch));
            (self.known, self.is_heavy) = (Known::default(), true);
            return;
        };
        let mut index = self.code.regions.len() as Index;
        for (action, confines) in self.program.batches[batch.index()].iter().zip(&confined) {
            confines.iter().for_each(|confines| self.region(confines, matches!(action, Action::Check(_))));
        }
        let few = self.emit(I::IfFew(index, self.code.regions.len() as Index, 0));
        self.emit(I::Act(batch));
        let end = self.emit(I::Jump(0));
        self.land([few]);
        for (action, confines) in self.program.batches[batch.index()].iter().zip(confined) {
            match (action, confines) {
                (_, Some(confines)) => self.visit(action, &confines, &mut index),
                (Action::Check(check), _) => self.check(check),
                _ => {}
            }
        }
        self.land([end]);
        (self.known, self.is_stepwise) = (Known::default(), true);
    }

    fn region(&mut self, confines: &Confines, is_ordered: bool) {
        let mut side = |bounds: &[Vec<(NodeId, i64)>; AXES], op: Op, far: i64| -> Place {
            bounds.each_ref().map(|bounds| {
                bounds.iter().fold(self.constant(far), |side, &(id, more)| {
                    // A gap that wraps round only widens the region.
                    let (mut bound, gap) = (self.scalar(id), self.constant(more));
                    if more != 0 {
                        bound = self.apply(Op::Add, bound, gap);
                    }
                    self.apply(op, side, bound)
                })
            })
        };
        let low = side(&confines.lows, Op::Max, -MAX_COORDINATE);
        let high = side(&confines.highs, Op::Min, MAX_COORDINATE);
        let line = confines.line.map(|(_, ends)| ends.map(|end| end.map(|id| self.scalar(id))));
        self.code.regions.push(Region { low, high, line, is_ordered });
    }

    fn visit(&mut self, action: &Action, confines: &Confines, region: &mut Index) {
        let nodes = &self.program.nodes;
        for id in nodes.reachable(action.nodes(), |id| {
            nodes.is_field(id) && confines.line.is_none_or(|line| line.0 != id)
        }) {
            if !nodes.is_field(id) {
                self.scalar(id);
            }
        }
        let (before, first) = (self.known.clone(), self.fresh(AXES));
        let place: Place = std::array::from_fn(|axis| first + axis as Register);
        self.emit(I::Visit(*region));
        *region += 1;
        let next = self.emit(I::NextCell(first, 0));
        if let Some((line, _)) = confines.line {
            let holds = self.constant(1);
            self.remember(line, Some(place), holds);
        }
        match action {
            Action::Check(check) => {
                let forbid = I::ForbidAt(self.at(check.failing, place), place, self.listed(check));
                self.emit(forbid);
            }
            _ => {
                let values: Vec<Register> = action.nodes().into_iter().map(|id| self.at(id, place)).collect();
                let is_staged = reads_elsewhere(nodes, action);
                for (slot, value) in action.writes().into_iter().zip(values) {
                    let span = self.code.spans.len() as Index;
                    self.emit(if is_staged {
                        I::Stage(slot, place, value)
                    } else {
                        I::Write(slot, place, value, span)
                    });
                    // The cell is on the grid, so this is never shown.
                    self.code.spans.push(Span::default());
                }
            }
        }
        self.emit(I::Jump(next as Index));
        self.land([next]);
        self.known = before;
        action.writes().into_iter().for_each(|slot| self.known.forget_slot(slot));
    }
}

/// Whether an action reads what it writes at any other cell than the one in hand.
fn reads_elsewhere(nodes: &Nodes, action: &Action) -> bool {
    let parts = nodes.reachable(action.nodes(), |id| nodes[id].is_pointwise());
    let others =
        parts.into_iter().filter(|&id| !nodes[id].is_pointwise() && !matches!(nodes[id], Node::Load(_)));
    nodes.reads(others).0.iter().any(|slot| action.writes().contains(slot))
}
