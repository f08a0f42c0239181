//! Words the result of a search, by walking back from the cell along the edges that the search could have taken.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::line::Line;
use super::probe::Probe;
use crate::base::escape;
use crate::grid::geometry::{Point, add, negate};
use crate::ir::note::{Meaning, Part, Reading};
use crate::ir::{Finding, Link, Node, NodeId, Search};

/// A cell, and a state of the graph.
type Vertex = (Point, usize);

/// The most vertices that are visited to find a path.
const MOST_VISITED: usize = 1 << 21;
/// How many vertices are shown at each end of a long path.
const SHOWN_AT_EACH_END: usize = 4;

impl Probe<'_> {
    /// How a `distance` or a `reach` came to a cell: in the state whose result is `member`, or else in the nearest.
    pub fn path(&mut self, query: &Part, member: Option<NodeId>, cell: Point) -> Option<Line> {
        let states: Vec<(&str, &Reading)> = match &query.meaning {
            Meaning::Term(reading) => vec![("", reading)],
            Meaning::Members(members) => members.iter().map(|(key, reading)| (&**key, reading)).collect(),
            _ => return None,
        };
        let Node::Found(search, finding @ (Finding::Distance | Finding::Reached), _) =
            self.program.nodes[states.first()?.1.node].clone()
        else {
            return None;
        };
        let results = states.iter().flat_map(|(_, reading)| [reading.node, reading.known]);
        results.chain(search.operands()).for_each(|node| self.fetch(node));
        // Every edge of a `reach` is free.
        let measures = finding == Finding::Distance;
        let distance = |this: &mut Self, (cell, state): Vertex| {
            let value = this.present(states[state].1, cell)?;
            if measures { Some(value) } else { (value != 0).then_some(0) }
        };
        let wanted =
            (0..states.len()).filter(|&state| member.is_none_or(|node| node == states[state].1.node));
        let Some((_, state)) = wanted.filter_map(|state| Some((distance(self, (cell, state))?, state))).min()
        else {
            return Some(Line::plain("no path leads here"));
        };
        let path = self.walk_back(&search, (cell, state), measures, distance)?;
        let name = |&(cell, state): &Vertex| match states[state].0 {
            "" => self.name(cell),
            key => format!("{}[{}]", self.name(cell), escape(key)),
        };
        let edges = path.len() - 1;
        let names: Vec<String> = if path.len() > 2 * SHOWN_AT_EACH_END + 1 {
            let (first, last) = (&path[..SHOWN_AT_EACH_END], &path[path.len() - SHOWN_AT_EACH_END..]);
            first.iter().map(name).chain(["…".into()]).chain(last.iter().map(name)).collect()
        } else {
            path.iter().map(name).collect()
        };
        Some(Line::plain(match edges {
            0 => "the search starts here".into(),
            1 => format!("one edge leads here: {}", names.join(" → ")),
            _ => format!("{edges} edges lead here: {}", names.join(" → ")),
        }))
    }

    /// The edges whose steps the run decides, each with its source, by where they lead.
    fn jumps<'s>(&mut self, search: &'s Search) -> Option<FxHashMap<Vertex, Vec<(Point, &'s Link)>>> {
        let mut arrivals = FxHashMap::<_, Vec<_>>::default();
        for (link, jump) in search.links.iter().filter_map(|link| Some((link, link.jump?))) {
            for source in self.cells(link.open, MOST_VISITED)? {
                let [x, y, z, w] = jump.map(|node| self.value(node, source));
                if let Some(target) = self.grid.locate(add(source, self.grid.shortest([x?, y?, z?, w?]))) {
                    arrivals.entry((target, link.to)).or_default().push((source, link));
                }
            }
        }
        Some(arrivals)
    }

    /// A cheapest path to `end`, from its start.
    fn walk_back(
        &mut self,
        search: &Search,
        end: Vertex,
        measures: bool,
        distance: impl Fn(&mut Self, Vertex) -> Option<i64>,
    ) -> Option<Vec<Vertex>> {
        let arrivals = self.jumps(search)?;
        let (mut next, mut queue) = (FxHashMap::from_iter([(end, None)]), VecDeque::from([end]));
        while let Some(vertex @ (cell, state)) = queue.pop_front().filter(|_| next.len() < MOST_VISITED) {
            if self.holds(search.start[state], cell) {
                return Some(std::iter::successors(Some(vertex), |vertex| next[vertex]).collect());
            }
            let total = distance(self, vertex);
            let (grid, jumped) = (self.grid, arrivals.get(&vertex).into_iter().flatten().copied());
            let stepped =
                search.links.iter().filter(|link| link.to == state && link.jump.is_none()).filter_map(
                    |link| {
                        let source = grid.locate(add(cell, negate(link.step)))?;
                        (grid.locate(add(source, link.step)) == Some(cell)).then_some((source, link))
                    },
                );
            for (source, link) in stepped.chain(jumped) {
                let earlier = (source, link.from);
                if next.contains_key(&earlier) || !self.holds(link.open, source) {
                    continue;
                }
                let cost = if measures { self.value(link.cost, source)? } else { 0 };
                if distance(self, earlier).map(|so_far| so_far.saturating_add(cost)) == total {
                    next.insert(earlier, Some(vertex));
                    queue.push_back(earlier);
                }
            }
        }
        None
    }
}
