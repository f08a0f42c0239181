//! Writes statements and actions: batches, the lives of scratch slots, and the masks of `where` blocks.

pub mod emitter;
pub mod pending;
pub mod store;

use super::prelude::*;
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
        let slot = SlotId(self.out.slots.len() as u32);
        self.out.slots.push(Storage { name, role, ty: self.declared.shown_type(ty), range });
        (slot, self.nodes.load(slot, range))
    }

    pub fn var(&mut self, name: String, role: Role, ty: Ty, range: Interval) -> (VarId, NodeId) {
        let var = VarId(self.out.vars.len() as u32);
        self.out.vars.push(Storage { name, role, ty: self.declared.shown_type(ty), range });
        (var, self.nodes.var(var, range))
    }

    /// Adds an action that changes layers.
    pub fn write(&mut self, action: Action) {
        if !self.context.masks.is_empty() {
            self.before_writing(&action.writes());
        }
        self.out.act(action);
    }

    /// Stores each mask that a change to these slots would change.
    pub fn before_writing(&mut self, written: &[SlotId]) {
        self.fuel.burn(self.context.masks.len() * written.len(), Cost::Visit);
        self.store_masks(|layers| written.iter().any(|slot| layers.binary_search(slot).is_ok()));
    }

    /// Lowers statements into a block of their own.
    pub fn nested<T>(&mut self, lower: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<(Block, T)> {
        let (out, pending) = (std::mem::take(&mut self.out.block), std::mem::take(&mut self.pending));
        let result = lower(self);
        self.pending = pending;
        let block = std::mem::replace(&mut self.out.block, out);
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
        let outer = self.out.scratch.len();
        let result = self.binding(lower);
        let slots = self.out.scratch.split_off(outer);
        self.out.release(slots, &self.nodes, &mut self.fuel);
        result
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
        self.fuel.burn(reached.len(), Cost::Visit);
        let layer = |id| match self.nodes[id] {
            Node::Load(slot) if self.out.slots[slot.index()].role == Role::Declared => Some(slot),
            _ => None,
        };
        let mut layers: Vec<SlotId> = reached.into_iter().filter_map(layer).collect();
        layers.sort_unstable();
        self.context.masks.push(Mask { node, layers, stored: None, is_read: false, span });
        let result = lower(self);
        match self.context.masks.pop() {
            Some(Mask { stored: Some((slot, _)), is_read: true, .. }) => {
                self.out.release(vec![slot], &self.nodes, &mut self.fuel)
            }
            // Only the block's last action changed the mask.
            Some(Mask { stored: Some((slot, batch)), .. }) => {
                let actions = &mut self.out.batches[batch.index()];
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
                self.watch_stored(load, node);
                let stored = Some((slot, self.out.act(Action::Assign(vec![(slot, node)], span))));
                self.context.masks[level] =
                    Mask { node: load, layers: Vec::new(), stored, is_read: false, span };
            }
        }
    }
}
