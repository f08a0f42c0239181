//! `regions` takes each edge both ways, so a test of only one end lets rooms join through a wall.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Hazard;
use crate::base::diagnostic::Span;
use crate::grid::geometry::ORIGIN;
use crate::ir::semantics::pointwise::renumbered;
use crate::ir::{Link, Node, NodeId, Search};
use crate::lang::check::Checker;

impl Checker<'_> {
    /// Warns if edges in different directions have one test of one end. A test that differs by direction, as of a
    /// fence or an arrow, belongs to the edge and not to the cell.
    pub fn watch_regions(&mut self, search: &Search, span: Span) {
        let mut steps = FxHashMap::default();
        for link in search.links.iter().filter(|link| link.step != ORIGIN) {
            let Some(test @ (is_of_target, _)) = self.test_of_one_end(link) else { continue };
            if *steps.entry(test).or_insert(link.step) != link.step {
                let end = if is_of_target { "enter" } else { "leave" };
                let message = format!(
                    "these edges test only the cell that they {end}, and `regions` takes them both ways, so regions \
                     join through a cell that fails the test"
                );
                let hint = "test both ends, as in `edge d where not wall and not wall@d`";
                return self.hazards.add(span, Hazard::new(message, hint));
            }
        }
    }

    /// If a link's condition reads only its target or only its source: which, and a hash of the test.
    fn test_of_one_end(&mut self, link: &Link) -> Option<(bool, u32)> {
        let nodes = &self.nodes;
        let is_inner = |id: NodeId| nodes.is_field(id) && nodes[id].pointwise(|_| 0).is_some();
        let parts = self.hazards.afford(1).then(|| nodes.reachable([link.open], is_inner))?;
        self.hazards.afford(parts.len());
        let (mut hashes, mut reads_source, mut reads_target) = (FxHashMap::default(), false, false);
        for id in parts {
            let hash = match nodes[id] {
                // `true@d` tests the edge of the grid, and no cell.
                Node::Shift(value, step) if step == link.step => {
                    reads_target |= nodes.is_field(value);
                    value.0
                }
                Node::Shift(..) => return None,
                ref node if is_inner(id) => {
                    FxBuildHasher.hash_one(renumbered(node, |id| NodeId(hashes[&id]))) as u32
                }
                _ => {
                    reads_source |= nodes.is_field(id);
                    id.0
                }
            };
            hashes.insert(id, hash);
        }
        (reads_source != reads_target).then(|| (reads_target, hashes[&link.open]))
    }
}
