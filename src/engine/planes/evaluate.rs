//! Works out nodes: resolves what a kernel or a query needs, has that run on the board, and keeps the result.

use std::hash::Hash;
use std::sync::Arc;

use super::board::{Attempt, Halt};
use super::kernel::{Argument, Arguments, Fields, Kernel};
use super::memo::Memo;
use super::query::ray::Ray;
use super::query::{gather, generate, group, reduce};
use super::{Kernels, Planes, Results};
use crate::base::diagnostic::Span;
use crate::base::recursion::deeper;
use crate::engine::circuit::task::{Input, Shortcut, Task, is_wired, shortcut};
use crate::engine::store::field::{Field, is_zero};
use crate::engine::store::space::Needs;
use crate::engine::{Fault, Vars};
use crate::grid::geometry::{ORIGIN, Point, Rect};
use crate::ir::semantics::horizon::{Formula, has_background};
use crate::ir::semantics::ray::RayFormula;
use crate::ir::semantics::{cell, scalar};
use crate::ir::{Cell, Fold, Interval, List, Node, NodeId, Reduction};

impl Planes {
    /// The values of a kernel's inputs.
    #[inline]
    pub(super) fn arguments(&mut self, kernel: usize, vars: &Vars) -> Attempt<Arguments> {
        let (mut arguments, version) = (Arguments::new(), self.board.state.space.version());
        while let Some(&input) = self.kernels.all[kernel].inputs.get(arguments.len()) {
            arguments.push(match input {
                Input::Slot(slot) => self.board.slot(slot).map(|_| Argument::Slot(slot))?,
                Input::Leaf(id) => Argument::Leaf(self.leaf(id, vars)?),
                Input::Scalar(id) | Input::Rotation(id) => Argument::Scalar(self.scalar(id, vars)?),
                Input::Region(id, span) => match self.bounds(id, span, vars)? {
                    (rect, true) => Argument::Region(Box::new(rect)),
                    _ => return Err(Fault::not_rectangle(span).into()),
                },
            });
        }
        // A field that is not uniform is wrong in the tiles that a later input has added.
        let is_generated =
            |argument: &Argument| matches!(argument, Argument::Leaf(field) if field.slack.is_some());
        if version != self.board.state.space.version() && arguments.iter().any(is_generated) {
            return Err(Halt::needs(Needs::NONE));
        }
        Ok(arguments)
    }

    #[inline]
    pub(super) fn run_kernel(&mut self, kernel: usize, within: &Rect, vars: &Vars) -> Attempt<Fields> {
        let arguments = self.arguments(kernel, vars)?;
        self.kernels.all[kernel].run(&mut self.board, &arguments, within)
    }

    /// The kernel that computes a field, which need not be uniform if it `is_raw`.
    #[inline]
    pub(super) fn kernel_for(&mut self, root: NodeId, is_raw: bool, span: Span) -> usize {
        let Kernels { all, of_fields, .. } = &mut self.kernels;
        *of_fields.entry((root, is_raw)).or_insert_with(|| {
            all.push(Kernel::new(Task::fields(&self.board.program.nodes, vec![root.into()], is_raw, span)));
            all.len() - 1
        })
    }

    /// The result for a key, computed again only if something that the roots read has changed.
    #[inline]
    pub(super) fn kept<K: Copy + Eq + Hash, V: Clone>(
        &mut self,
        memo: impl Fn(&mut Results) -> &mut Memo<K, V>,
        (key, roots): (&K, impl IntoIterator<Item = NodeId>),
        vars: &Vars,
        compute: impl FnOnce(&mut Self) -> Attempt<V>,
    ) -> Attempt<V> {
        memo(&mut self.results).get(key, roots, &self.board, vars).or_else(|stamps| {
            let value = deeper(|| compute(self))?;
            memo(&mut self.results).put(key, value.clone(), stamps, &self.board);
            Ok(value)
        })
    }

    #[inline]
    pub(super) fn scalar(&mut self, id: NodeId, vars: &Vars) -> Attempt<i64> {
        let nodes = &self.board.program.nodes;
        let span = nodes.facts(id).span;
        match nodes[id] {
            Node::Var(var) => Ok(vars[var.index()]),
            // This is quicker to answer than to look up.
            Node::Reduce(Reduction::ANY, value) if nodes.range(value) == Interval::BOOL => {
                let field = deeper(|| self.uniform(value, span, vars))?;
                let words = self.board.state.space.span(&field.rect);
                Ok((field.background != 0 || field.planes().any(|plane| !is_zero(&plane[words.clone()])))
                    .into())
            }
            Node::Reduce(reduction, value) => self.kept(
                |results| &mut results.totals,
                (&id, [id]),
                vars,
                |engine| engine.total(reduction, value, span, vars),
            ),
            Node::Bound { mask, axis, high } => self
                .bounds(mask, span, vars)
                .map(|(rect, _)| if high { rect.high[axis] } else { rect.low[axis] }),
            Node::Peek(field, cell) => {
                let (program, cell) = (self.board.program.clone(), self.point(cell, vars)?);
                let grid = self.board.state.space.grid;
                cell::evaluate(&program.nodes, &grid, (field, cell), &mut |id, cell| {
                    let field = match program.nodes[id] {
                        Node::Load(slot) => self.board.slot(slot)?.clone(),
                        _ if !program.nodes.is_field(id) => return self.scalar(id, vars),
                        _ => self.raw(id, &Rect::cell(cell), vars)?,
                    };
                    Ok(self.board.state.space.index(cell).map_or(field.background, |at| field.value(at)))
                })
            }
            _ => {
                scalar::evaluate(&self.board.program.clone().nodes, id, vars, &mut |id| self.scalar(id, vars))
            }
        }
    }

    fn total(&mut self, reduction: Reduction, value: NodeId, span: Span, vars: &Vars) -> Attempt<i64> {
        let (nodes, is_extreme) =
            (&self.board.program.nodes, matches!(reduction.fold, Fold::Min | Fold::Max));
        match nodes[value] {
            // The start, which stands wherever a filter fails, may take far more planes than the values do.
            Node::Select(filter, value, start)
                if is_extreme
                    && nodes.value(start) == Some(reduction.start)
                    && !self.grid().shape.is_endless() =>
            {
                let (filter, field) = (self.uniform(filter, span, vars)?, self.uniform(value, span, vars)?);
                reduce::extreme_where(&mut self.board, reduction, &field, &filter)
            }
            _ => {
                let field = self.uniform(value, span, vars)?;
                reduce::total(&mut self.board, reduction, &field, span)
            }
        }
    }

    fn point(&mut self, [x, y, z, w]: Cell, vars: &Vars) -> Attempt<Point> {
        Ok([self.scalar(x, vars)?, self.scalar(y, vars)?, self.scalar(z, vars)?, self.scalar(w, vars)?])
    }

    /// The smallest rectangle around a mask's cells, and whether they fill it.
    #[inline]
    fn bounds(&mut self, mask: NodeId, span: Span, vars: &Vars) -> Attempt<(Rect, bool)> {
        self.kept(
            |results| &mut results.bounds,
            (&mask, [mask]),
            vars,
            |engine| {
                let field = engine.uniform(mask, span, vars)?;
                reduce::bounds(&engine.board, &field, span)
            },
        )
    }

    /// A whole field. If it is not uniform, the fault points at `span`.
    #[inline]
    pub(super) fn uniform(&mut self, id: NodeId, span: Span, vars: &Vars) -> Attempt<Arc<Field>> {
        let (nodes, is_endless) = (&self.board.program.nodes, self.board.state.space.grid.shape.is_endless());
        match &nodes[id] {
            &Node::Load(slot) => self.board.slot(slot).cloned(),
            node if nodes.facts(id).is_field
                && !is_wired(nodes, id)
                && (!is_endless || has_background(node)) =>
            {
                self.leaf(id, vars)
            }
            _ => {
                let kernel = self.kernel_for(id, false, span);
                Ok(self.run_kernel(kernel, &Rect::EMPTY, vars)?.swap_remove(0))
            }
        }
    }

    /// A field that need not be uniform, and is right at least `within` a rectangle. Its background is 0.
    pub(super) fn raw(&mut self, id: NodeId, within: &Rect, vars: &Vars) -> Attempt<Arc<Field>> {
        if !self.board.state.space.grid.shape.is_endless() {
            return self.uniform(id, Span::default(), vars);
        }
        let kernel = self.kernel_for(id, true, Span::default());
        Ok(self.run_kernel(kernel, within, vars)?.swap_remove(0))
    }

    /// A field that no circuit computes.
    pub(super) fn leaf(&mut self, id: NodeId, vars: &Vars) -> Attempt<Arc<Field>> {
        let program = self.board.program.clone();
        let (node, span) = (&program.nodes[id], program.nodes.facts(id).span);
        match (node, shortcut(&program.nodes, id)) {
            // Chance is drawn afresh at every step, and so is not kept.
            (&Node::Random { key, bits }, _) => {
                let key = self.scalar(key, vars)?;
                generate::random(&mut self.board, key, bits)
            }
            (_, Some(Shortcut::Chance { key, bits, below })) => {
                let (key, below) = (self.scalar(key, vars)?, self.scalar(below, vars)?);
                generate::chance(&mut self.board, key, bits, below)
            }
            (Node::Found(search, finding, state), _) => {
                Ok(self.findings(search, span, vars)?[*finding as usize][*state].clone())
            }
            (_, shortcut) => self.kept(
                |results| &mut results.fields,
                (&id, [id]),
                vars,
                |engine| match shortcut {
                    Some(Shortcut::Parity(ray)) => engine.query(&program.nodes[ray], true, span, vars),
                    _ => engine.query(node, false, span, vars),
                },
            ),
        }
    }

    /// Runs the query that a node stands for. Of a ray it may give only whether the result is odd.
    fn query(&mut self, node: &Node, is_parity: bool, span: Span, vars: &Vars) -> Attempt<Arc<Field>> {
        if let Node::Coordinate(axis) = *node {
            return generate::coordinate(&mut self.board, axis);
        } else if let Node::Item { ref list, index, range, is_uniform } = *node {
            let index = if is_uniform {
                self.uniform(index, span, vars)?
            } else {
                self.raw(index, &Rect::EMPTY, vars)?
            };
            let beyond = range.nearest(0);
            let held = match list {
                List::Fixed(items) => return gather::items(&mut self.board, &index, items, range, beyond),
                List::Held(list) => vars.items(*list),
            };
            let range = held
                .iter()
                .fold(Interval::exactly(beyond), |range, &item| range.hull(Interval::exactly(item)));
            return gather::items(&mut self.board, &index, held, range, beyond);
        }
        let raws = |engine: &mut Self, ids: &[NodeId]| -> Attempt<Fields> {
            ids.iter().map(|&id| engine.raw(id, &Rect::EMPTY, vars)).collect()
        };
        match *node {
            Node::Ray { reduction, value, stop, step, overflows } => {
                let (shape, nodes) = (self.board.state.space.grid.shape, &self.board.program.nodes);
                let ray = Ray { shape, reduction, step, overflows, is_parity };
                if !nodes.facts(value).has_here && !nodes.facts(stop).has_here {
                    let (value, stop) = (self.uniform(value, span, vars)?, self.uniform(stop, span, vars)?);
                    if let Some(field) = ray.folded(&mut self.board, &value, &stop)? {
                        return Ok(field);
                    }
                }
                self.board.dense()?;
                let formula = RayFormula::new(&self.board.program.nodes, value, stop);
                let there: Fields =
                    formula.there.iter().map(|&id| self.uniform(id, span, vars)).collect::<Attempt<_>>()?;
                let here = raws(self, &formula.here)?;
                ray.walked(&mut self.board, formula, &there, &here)
            }
            Node::Per { reduction, value, key, overflows } => {
                let value = self.uniform(value, span, vars)?;
                let occupied = group::occupied(&self.board, reduction, &value, span)?;
                let is_sparse =
                    self.board.is_sparse() && Formula::of(&self.board.program.nodes, key).reach() == ORIGIN;
                let within = if is_sparse { Rect::EMPTY } else { self.board.dense().map(|_| occupied)? };
                let key = self.raw(key, &within, vars)?;
                group::per(&mut self.board, (reduction, overflows), [&value, &key], &occupied)
            }
            Node::Slide(value, offset) => {
                let grid = self.board.dense()?.grid;
                let (value, offset) =
                    (self.uniform(value, span, vars)?, grid.shortest(self.point(offset, vars)?));
                Fault::unless_slidable(&grid, value.background, offset, span)?;
                gather::slid(&mut self.board, &value, offset)
            }
            Node::Sample(value, cell) => {
                let layout = self.board.dense()?;
                let constants = cell.map(|id| self.board.program.nodes.value(id));
                let varying = cell.into_iter().zip(constants).filter(|pair| pair.1.is_none());
                let (value, varying) = (self.uniform(value, span, vars)?, varying.map(|pair| pair.0));
                let coordinates = raws(self, &varying.collect::<Vec<_>>())?;
                group::sample(&mut self.board, &layout, &value, constants, &coordinates)
            }
            _ => unreachable!("every other field is wired"),
        }
    }
}
