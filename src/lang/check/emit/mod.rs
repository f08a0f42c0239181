//! Writes statements and actions: batches, the lives of scratch slots, and the masks of `where` blocks.

pub mod pending;
pub mod store;

use rustc_hash::FxHashSet;

use super::value::Ty;
use super::{Checker, Lowered};
use crate::base::diagnostic::Span;
use crate::ir::*;

/// The cells that a `where` block may write.
pub struct Mask {
    node: NodeId,
    /// The layers that the node reads, before a change to which it must be stored.
    layers: Vec<SlotId>,
    stored: Option<(SlotId, BatchId)>,
    is_read: bool,
    span: Span,
}

impl Checker<'_> {
    pub fn slot(&mut self, name: String, role: Role, ty: Ty, range: Interval) -> (SlotId, NodeId) {
        let slot = SlotId(self.slots.len() as u32);
        self.slots.push(Slot { name, role, ty: self.shown_type(ty), range });
        (slot, self.nodes.load(slot, range))
    }

    pub fn var(&mut self, name: String, role: Role, ty: Ty, range: Interval) -> (VarId, NodeId) {
        let var = VarId(self.vars.len() as u32);
        self.vars.push(Var { name, role, ty: self.shown_type(ty), range });
        (var, self.nodes.var(var, range))
    }

    /// Adds an action to the batch in progress, or starts one.
    pub fn act(&mut self, action: Action) -> BatchId {
        if let Some(&Stmt::Act(batch)) = self.out.last() {
            self.batches[batch.index()].push(action);
            return batch;
        }
        let batch = BatchId(self.batches.len() as u32);
        self.batches.push(vec![action]);
        self.out.push(Stmt::Act(batch));
        batch
    }

    /// Adds an action that changes layers, after storing each mask that it would change.
    pub fn write(&mut self, action: Action) {
        if !self.context.masks.is_empty() {
            let written = action.writes();
            self.work += self.context.masks.len() * written.len() / 16;
            self.store_masks(|layers| written.iter().any(|slot| layers.binary_search(slot).is_ok()));
        }
        self.act(action);
    }

    /// Lowers statements into a block of their own.
    pub fn nested<T>(&mut self, lower: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<(Block, T)> {
        let (out, pending) = (std::mem::take(&mut self.out), std::mem::take(&mut self.pending));
        let result = lower(self);
        self.pending = pending;
        let block = std::mem::replace(&mut self.out, out);
        Ok((block, result?))
    }

    /// Lowers the body of a branch or a loop of the run.
    pub fn controlled(&mut self, lower: impl FnOnce(&mut Self) -> Lowered<()>) -> Lowered<Block> {
        self.store_masks(|layers| !layers.is_empty());
        let outer = (self.context.can_restate_grid, self.context.is_conditional);
        (self.context.can_restate_grid, self.context.is_conditional) = (false, true);
        let result = self.nested(|this| this.scope(lower));
        (self.context.can_restate_grid, self.context.is_conditional) = outer;
        Ok(result?.0)
    }

    /// Ends the names and the scratch slots that `lower` makes when it returns.
    pub fn scope<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scratch.len();
        let result = self.binding(lower);
        let slots = self.scratch.split_off(outer);
        self.release(slots);
        result
    }

    /// Drops each slot in the batch that last uses it, so that an engine need not store one that lives in one batch.
    fn release(&mut self, slots: Vec<SlotId>) {
        if slots.is_empty() {
            return;
        }
        let (mut live, mut seen): (FxHashSet<SlotId>, _) =
            (slots.iter().copied().collect(), FxHashSet::default());
        let (mut drops, mut later) = (Vec::new(), None);
        let mut last_uses = |mut roots: Vec<NodeId>, mut used: Vec<SlotId>| {
            while let Some(node) = roots.pop() {
                match &self.nodes[node] {
                    Node::Load(slot) => used.push(*slot),
                    other if seen.insert(node) => other.operands(|operand| roots.push(operand)),
                    _ => {}
                }
            }
            used.retain(|slot| live.remove(slot));
            used
        };
        for statement in self.out.iter().rev() {
            let mut drop = |used: Vec<SlotId>, batch| {
                drops.extend(used.into_iter().map(|slot| (slot, batch)));
                drops.len() == slots.len()
            };
            let is_done = match statement {
                Stmt::Act(batch) => {
                    later = Some(*batch);
                    let mut actions = self.batches[batch.index()].iter().rev().inspect(|_| self.work += 1);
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
        self.work += seen.len() / 16;
        for (slot, batch) in drops {
            match batch {
                Some(batch) => self.batches[batch.index()].push(Action::Drop(slot)),
                None => _ = self.act(Action::Drop(slot)),
            }
        }
    }

    /// The cells that may be written here.
    pub fn mask(&mut self) -> NodeId {
        self.context.masks.last_mut().map_or(NodeId::TRUE, |mask| {
            mask.is_read = true;
            mask.node
        })
    }

    /// Lowers statements that write only where `node` holds now. It includes the enclosing masks.
    pub fn masked<T>(&mut self, node: NodeId, span: Span, lower: impl FnOnce(&mut Self) -> T) -> T {
        let reached = self.nodes.reachable([node], |_| true);
        self.work += reached.len() / 16;
        let layer = |id| match self.nodes[id] {
            Node::Load(slot) if self.slots[slot.index()].role == Role::Declared => Some(slot),
            _ => None,
        };
        let mut layers: Vec<SlotId> = reached.into_iter().filter_map(layer).collect();
        layers.sort_unstable();
        self.context.masks.push(Mask { node, layers, stored: None, is_read: false, span });
        let result = lower(self);
        match self.context.masks.pop() {
            Some(Mask { stored: Some((slot, _)), is_read: true, .. }) => self.release(vec![slot]),
            // Only the block's last action changed the mask.
            Some(Mask { stored: Some((slot, batch)), .. }) => {
                let actions = &mut self.batches[batch.index()];
                if let Some(position) = actions.iter().rposition(|action| action.writes() == [slot]) {
                    actions.remove(position);
                }
            }
            _ => {}
        }
        result
    }

    fn store_masks(&mut self, is_threatened: impl Fn(&[SlotId]) -> bool) {
        for level in 0..self.context.masks.len() {
            let Mask { node, span, ref layers, .. } = self.context.masks[level];
            if is_threatened(layers) {
                let (slot, load) = self.slot("where".into(), Role::Scratch, Ty::Bool, Interval::BOOL);
                let stored = Some((slot, self.act(Action::Assign(vec![(slot, node)], span))));
                self.context.masks[level] =
                    Mask { node: load, layers: Vec::new(), stored, is_read: false, span };
            }
        }
    }
}
