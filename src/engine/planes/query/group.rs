//! Reductions over the cells that share a key, and reads at computed coordinates. Both go cell by cell.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::base::diagnostic::Span;
use crate::engine::planes::store::field::{Field, Lanes};
use crate::engine::planes::{Attempt, Planes};
use crate::engine::{Fault, Vars};
use crate::grid::geometry::{self, AXES, ORIGIN, Point, Rect};
use crate::grid::sheet::set_bits;
use crate::ir::semantics::scalar;
use crate::ir::{NodeId, Reduction};

impl Planes {
    /// The values of fields that need not be uniform, and the widest margin of the window in which one is wrong.
    pub(super) fn raw_lanes(
        &mut self,
        ids: &[NodeId],
        within: Rect,
        vars: &Vars,
    ) -> Attempt<(Vec<Lanes>, Point)> {
        let (mut all, mut slack) = (Vec::new(), ORIGIN);
        for &id in ids {
            let field = self.raw(id, within, vars)?;
            slack = geometry::farthest(slack, field.slack.unwrap_or(ORIGIN));
            all.push(field.lanes(&self.budget)?);
        }
        Ok((all, slack))
    }

    pub(super) fn per(
        &mut self,
        reduction: Reduction,
        [value, key]: [NodeId; 2],
        overflows: bool,
        span: Span,
        vars: &Vars,
    ) -> Attempt<Arc<Field>> {
        let layout = self.layout_over(Rect::EMPTY)?;
        let value = self.uniform(value, span, vars)?;
        if layout.grid.shape.is_endless() && value.background != reduction.start {
            return Err(Fault::endless(span).into());
        }
        let occupied = if layout.grid.shape.is_endless() {
            value.bounds(&self.state.space, &value.rect)
        } else {
            layout.window
        };
        let (mut keys, slack) = self.raw_lanes(&[key], occupied, vars)?;
        let (keys, values) = (&mut keys[0].values, value.lanes(&self.budget)?);
        let mut totals: FxHashMap<i64, i128> = FxHashMap::default();
        layout.each_word(&occupied, |at, _, mask| {
            for index in set_bits(mask).map(|bit| at * 64 + bit) {
                let total = totals.entry(keys[index]).or_insert(reduction.start.into());
                *total = reduction.join(*total, values.values[index].into());
            }
        });
        for key in keys.iter_mut() {
            *key = scalar::folded(totals.get(key).copied().unwrap_or(reduction.start.into()), overflows);
        }
        self.packed_window(keys, &layout, slack)
    }

    pub(super) fn sample(
        &mut self,
        value: NodeId,
        cell: [NodeId; AXES],
        span: Span,
        vars: &Vars,
    ) -> Attempt<Arc<Field>> {
        let layout = self.layout_over(Rect::EMPTY)?;
        let value = self.uniform(value, span, vars)?;
        let constants = cell.map(|id| self.program.nodes.value(id));
        let varying: Vec<NodeId> =
            cell.into_iter().filter(|&id| self.program.nodes.value(id).is_none()).collect();
        let (coordinates, slack) = self.raw_lanes(&varying, Rect::EMPTY, vars)?;
        let (values, mut result) =
            (value.lanes(&self.budget)?, Lanes::new(layout.plane_words * 64, 0, &self.budget)?);
        let extent = layout.grid.extent();
        layout.each_word(&layout.window, |at, _, mask| {
            for index in set_bits(mask).map(|bit| at * 64 + bit) {
                let mut varying = coordinates.iter().map(|lanes| lanes.values[index]);
                let other = constants.map(|constant| constant.or_else(|| varying.next()).unwrap_or(0));
                result.values[index] = match other {
                    _ if !extent.contains(other) => 0,
                    _ if !layout.window.contains(other) => value.background,
                    _ => values.values[layout.index(other)],
                };
            }
        });
        self.packed_window(&result.values, &layout, slack)
    }
}
