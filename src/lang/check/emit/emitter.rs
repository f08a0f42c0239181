//! The parts of the program that have been written, and the block that is being written.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::*;
use crate::lang::check::fuel::Fuel;
use crate::lang::check::prelude::*;

#[derive(Default)]
pub struct Emitter {
    pub slots: Vec<Storage>,
    pub vars: Vec<Storage>,
    pub batches: Vec<Vec<Action>>,
    pub rules: Vec<Rule>,
    pub rewrites: usize,
    /// The block being written.
    pub block: Block,
    /// The scratch slots that enclosing scopes have yet to drop.
    pub scratch: Vec<SlotId>,
    /// The nodes that read storage which is written only once.
    pub frozen: FxHashSet<NodeId>,
    /// The cell of each mask that stands for a loop's one cell.
    pub single_cells: FxHashMap<NodeId, Cell>,
    /// The ends of each mask that is a line.
    pub lines: FxHashMap<NodeId, [Cell; 2]>,
}

impl Emitter {
    pub fn push(&mut self, statement: Stmt) {
        self.block.push(statement);
    }

    /// Adds an action to the batch in progress, or starts one.
    pub fn act(&mut self, action: Action) -> BatchId {
        if let Some(&Stmt::Act(batch)) = self.block.last() {
            self.batches[batch.index()].push(action);
            return batch;
        }
        let batch = BatchId(self.batches.len() as u32);
        self.batches.push(vec![action]);
        self.block.push(Stmt::Act(batch));
        batch
    }

    /// Drops each slot in the batch that last uses it, so that an engine need not store one that lives in one batch.
    pub fn release(&mut self, slots: Vec<SlotId>, nodes: &Nodes, fuel: &mut Fuel) {
        if slots.is_empty() {
            return;
        }
        let (mut live, mut seen): (FxHashSet<SlotId>, _) =
            (slots.iter().copied().collect(), FxHashSet::default());
        let (mut drops, mut later) = (Vec::new(), None);
        let mut last_uses = |mut roots: Vec<NodeId>, mut used: Vec<SlotId>| {
            while let Some(node) = roots.pop() {
                match &nodes[node] {
                    Node::Load(slot) => used.push(*slot),
                    other if seen.insert(node) => other.operands(|operand| roots.push(operand)),
                    _ => {}
                }
            }
            used.retain(|slot| live.remove(slot));
            used
        };
        for statement in self.block.iter().rev() {
            let mut drop = |used: Vec<SlotId>, batch| {
                drops.extend(used.into_iter().map(|slot| (slot, batch)));
                drops.len() == slots.len()
            };
            let is_done = match statement {
                Stmt::Act(batch) => {
                    later = Some(*batch);
                    let mut actions =
                        self.batches[batch.index()].iter().rev().inspect(|_| fuel.burn(1, Cost::Expression));
                    actions.any(|action| {
                        let shown = if let Action::Check(check) = action { check.value } else { None };
                        drop(
                            last_uses(action.nodes().into_iter().chain(shown).collect(), action.writes()),
                            later,
                        )
                    })
                }
                Stmt::Set(pairs) => {
                    drop(last_uses(pairs.iter().map(|pair| pair.1).collect(), Vec::new()), later)
                }
                Stmt::Check(check) => drop(
                    last_uses([check.failing].into_iter().chain(check.value).collect(), Vec::new()),
                    later,
                ),
                _ => true,
            };
            if is_done {
                break;
            }
        }
        drops.extend(slots.iter().filter(|slot| live.contains(slot)).map(|&slot| (slot, later)));
        fuel.burn(seen.len(), Cost::Visit);
        for (slot, batch) in drops {
            match batch {
                Some(batch) => self.batches[batch.index()].push(Action::Drop(slot)),
                None => _ = self.act(Action::Drop(slot)),
            }
        }
    }
}
