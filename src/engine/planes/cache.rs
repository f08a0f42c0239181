//! Evaluates nodes through kernels and queries, and keeps each result for as long as what it read stays the same.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::kernel::{Fields, Kernel};
use super::query::search::Findings;
use super::store::field::{Field, is_zero};
use super::{Attempt, Planes};
use crate::base::diagnostic::Span;
use crate::base::recursion::deeper;
use crate::engine::Vars;
use crate::engine::circuit::task::{Task, is_wired};
use crate::grid::geometry::Rect;
use crate::ir::semantics::horizon::has_background;
use crate::ir::semantics::scalar;
use crate::ir::{BatchId, Node, NodeId, SlotId, VarId};

/// What a result or a kernel is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    Node(NodeId),
    /// A node that need not be uniform.
    Raw(NodeId),
    /// The rectangle of a mask.
    Bounds(NodeId),
    /// A search, by its address.
    Search(usize),
}

#[derive(Clone)]
pub enum Kept {
    Field(Arc<Field>),
    Scalar(i64),
    /// A mask's bounds, and whether it fills them.
    Bounds(Rect, bool),
    Search(Arc<Findings>),
}

struct Entry {
    slots: Vec<SlotId>,
    vars: Vec<VarId>,
    kept: Option<Kept>,
    /// The space's version when the result was computed.
    version: (u64, usize),
    /// The slots' stamps then, and the variables' values.
    stamps: SmallVec<[u64; 4]>,
}

#[derive(Default)]
pub struct Cache {
    batches: Vec<Option<Vec<Kernel>>>,
    /// A kernel is taken out while it runs.
    kernels: FxHashMap<Key, Option<Box<Kernel>>>,
    results: FxHashMap<Key, Entry>,
    /// By rectangle, and by whether the padding is joined.
    pub masks: FxHashMap<(Rect, bool), Arc<Field>>,
}

impl Cache {
    #[inline]
    pub fn take_batch(&mut self, batch: BatchId) -> Option<Vec<Kernel>> {
        self.batches.get_mut(batch.index())?.take()
    }

    /// The place of the kernel that is kept under a key, which is empty if there is none.
    pub fn kernel(&mut self, key: Key) -> &mut Option<Box<Kernel>> {
        self.kernels.entry(key).or_default()
    }

    #[inline]
    pub fn put_batch(&mut self, batch: BatchId, kernels: Vec<Kernel>) {
        if self.batches.len() <= batch.index() {
            self.batches.resize_with(batch.index() + 1, || None);
        }
        self.batches[batch.index()] = Some(kernels);
    }

    /// Drops the results, whose rectangles may be larger than they need be.
    pub fn forget_results(&mut self) {
        self.results.values_mut().for_each(|entry| entry.kept = None);
    }

    /// Drops all that depends on the space, and keeps the plans.
    pub fn forget_fields(&mut self) {
        self.forget_results();
        self.masks.clear();
        self.batches.iter_mut().flatten().flatten().for_each(Kernel::forget);
        self.kernels.values_mut().flatten().for_each(|kernel| kernel.forget());
    }
}

impl Planes {
    /// The result for a key, computed again only if something that the node reads has changed.
    #[inline]
    pub(super) fn kept(
        &mut self,
        key: Key,
        node: NodeId,
        vars: &Vars,
        compute: impl FnOnce(&mut Self) -> Attempt<Kept>,
    ) -> Attempt<Kept> {
        let (nodes, state) = (&self.program.nodes, &self.state);
        let entry = self.cache.results.entry(key).or_insert_with(|| {
            let (slots, vars) = nodes.reads([node]);
            Entry { slots, vars, kept: None, version: (0, 0), stamps: SmallVec::new() }
        });
        let slots =
            entry.slots.iter().map(|slot| state.slots[slot.index()].as_ref().map_or(0, |field| field.stamp));
        let stamps = slots.chain(entry.vars.iter().map(|var| vars[var.index()] as u64));
        match &entry.kept {
            Some(kept)
                if entry.version == state.space.version()
                    && stamps.clone().eq(entry.stamps.iter().copied()) =>
            {
                return Ok(kept.clone());
            }
            _ => entry.kept = None,
        }
        let stamps = stamps.collect();
        let kept = deeper(|| compute(self))?;
        if let Some(entry) = self.cache.results.get_mut(&key) {
            (entry.kept, entry.version, entry.stamps) =
                (Some(kept.clone()), self.state.space.version(), stamps);
        }
        Ok(kept)
    }

    #[inline]
    pub(super) fn scalar(&mut self, id: NodeId, vars: &Vars) -> Attempt<i64> {
        match self.program.nodes[id] {
            Node::Var(var) => Ok(vars[var.index()]),
            _ => scalar::evaluate(&self.program.clone().nodes, id, vars, &mut |id| self.total(id, vars)),
        }
    }

    /// Uses the kernel that is kept under a key, or else one for the roots that `task` gives.
    #[inline]
    fn with_kernel<T>(
        &mut self,
        key: Key,
        task: impl FnOnce() -> (Vec<NodeId>, Span),
        work: impl FnOnce(&mut Kernel, &mut Self) -> T,
    ) -> T {
        let mut kernel = self.cache.kernel(key).take().unwrap_or_else(|| {
            let (roots, span) = task();
            Box::new(Kernel::new(Task::fields(&self.program.nodes, roots, matches!(key, Key::Raw(_)), span)))
        });
        let result = work(&mut kernel, self);
        *self.cache.kernel(key) = Some(kernel);
        result
    }

    #[inline]
    pub(super) fn fields(
        &mut self,
        key: Key,
        within: Rect,
        vars: &Vars,
        task: impl FnOnce() -> (Vec<NodeId>, Span),
    ) -> Attempt<Fields> {
        self.with_kernel(key, task, |kernel, engine| kernel.run(engine, within, vars))
    }

    /// Whether a bool holds anywhere.
    #[inline]
    pub(super) fn any(&mut self, id: NodeId, span: Span, vars: &Vars) -> Attempt<bool> {
        if is_wired(&self.program.nodes, id)
            && let Some(holds) = self.with_kernel(
                Key::Node(id),
                || (vec![id], span),
                |kernel, engine| kernel.any_if_small(engine, vars),
            )?
        {
            return Ok(holds);
        }
        let field = self.uniform(id, span, vars)?;
        let words = self.state.space.span(&field.rect);
        Ok(field.background != 0 || field.planes().any(|plane| !is_zero(&plane[words.clone()])))
    }

    /// A whole field. If it is not uniform, the fault points at `span`.
    #[inline]
    pub(super) fn uniform(&mut self, id: NodeId, span: Span, vars: &Vars) -> Attempt<Arc<Field>> {
        let (nodes, is_endless) = (&self.program.nodes, self.state.space.grid.shape.is_endless());
        match &nodes[id] {
            &Node::Load(slot) => self.slot(slot),
            node if nodes.facts(id).is_field
                && !is_wired(nodes, id)
                && (!is_endless || has_background(node)) =>
            {
                self.leaf(id, vars)
            }
            _ => Ok(self.fields(Key::Node(id), Rect::EMPTY, vars, || (vec![id], span))?.swap_remove(0)),
        }
    }

    /// A field that need not be uniform, and is right at least `within` a rectangle. Its background is 0.
    pub(super) fn raw(&mut self, id: NodeId, within: Rect, vars: &Vars) -> Attempt<Arc<Field>> {
        if !self.state.space.grid.shape.is_endless() {
            return self.uniform(id, Span::default(), vars);
        }
        Ok(self.fields(Key::Raw(id), within, vars, || (vec![id], Span::default()))?.swap_remove(0))
    }
}
