//! Finds the rewrites that can never match, whatever the input.

use rustc_hash::FxHashMap;

use super::lint::EFFORT;
use crate::grid::geometry::{AXES, Edge, Point, Seam, add, negate};
use crate::ir::{Symbol, Test, Way};
use crate::lang::check::prelude::*;

/// The most cells that are compared, to find out whether one way hides another.
const MOST_COMPARED: usize = 1 << 16;

impl Checker<'_> {
    /// Notes the ways of one pair of pictures. `tried` has those of the alternatives before it.
    pub fn observe_rewrite(&mut self, span: Span, ways: &[Way], changes: bool, tried: &[Way]) {
        self.observe_dead(span, |this| {
            let mut ways: Vec<&Way> = ways.iter().collect();
            let mut sift = |keep: &mut dyn FnMut(&Way) -> bool| {
                ways.retain(|way| keep(way));
                ways.is_empty()
            };
            Some(if !changes {
                "this rewrite can never match, as it would change nothing"
            } else if sift(&mut |_| true) {
                "this rewrite can never match, as it has no direction to face"
            } else if sift(&mut |way| this.has_room(way)) {
                "this rewrite can never match, as its picture does not fit on the grid"
            } else if sift(&mut |way| this.can_match(way)) {
                "this rewrite can never match, as its conditions never hold where its picture fits"
            } else if sift(&mut |way| !this.is_hidden(way, tried)) {
                "this rewrite can never match, as one before its `else` matches wherever it would"
            } else {
                return None;
            })
        });
    }

    fn has_room(&self, way: &Way) -> bool {
        (0..AXES).filter(|&axis| self.grid.shape.edges[axis] == Edge::Wall).all(|axis| {
            let coordinates = || way.tests.iter().map(|test| test.offset[axis]);
            let spread = coordinates().fold(0, i64::max) - coordinates().fold(0, i64::min);
            self.grid.size[axis].is_none_or(|size| spread < size)
        })
    }

    fn can_match(&mut self, way: &Way) -> bool {
        // The whole may read too many cells to try every value of, where the weight alone does not.
        [way.scale, way.weight, way.matches].into_iter().all(|node| self.can_hold(node, EFFORT))
    }

    fn is_hidden(&mut self, way: &Way, tried: &[Way]) -> bool {
        let own: FxHashMap<Point, &Test> = way.tests.iter().map(|test| (test.offset, test)).collect();
        let mut allowance = MOST_COMPARED;
        let is_sure = |other: &&Way| other.weight == NodeId::TRUE && self.nodes.range(other.scale).low > 0;
        let hides = |other: &Way| {
            // The other's first cell is tried on each of this one's.
            way.tests.iter().any(|start| {
                let by = add(start.offset, negate(other.tests[0].offset));
                other.tests.iter().all(|test| {
                    allowance = allowance.saturating_sub(1);
                    allowance > 0 && own.get(&add(test.offset, by)).is_some_and(|own| implies(own, test))
                })
            })
        };
        let is_hidden = self.grid.shape.seam == Seam::Plain && tried.iter().filter(is_sure).any(hides);
        self.fuel.burn(MOST_COMPARED - allowance, Cost::Byte);
        is_hidden
    }
}

/// Whether every cell that passes one test passes the other.
fn implies(test: &Test, other: &Test) -> bool {
    let is_allowed = |own: &Symbol| other.symbols.iter().any(|allowed| allowed.values == own.values);
    other.symbols.is_empty() || (!test.symbols.is_empty() && test.symbols.iter().all(|own| is_allowed(own)))
}
