//! Beyond a wall `@` reads 0, which passes for a distance or for an enum's first name.
//!
//! Each such read is noted as it is lowered. The program is then evaluated over ranges at a cell by each wall, both as
//! it is and as if nothing lay beyond. A guard of any form makes the two agree before they reach a result.

use rustc_hash::FxHashMap;

use super::{Hazard, Hazards};
use crate::base::diagnostic::Span;
use crate::base::wording::quote;
use crate::grid::geometry::{AXES, Edge, Point};
use crate::ir::{Action, Interval, Node, NodeId, Program, Role, VarId};
use crate::lang::check::Checker;
use crate::lang::check::value::{Term, Ty, Value};

/// Stands for a size that only the run knows.
const SOME_SIZE: i64 = 1 << 20;

#[derive(Default)]
pub struct Suspects {
    /// What each `let` or mask that is stored was set to, by the node that loads it.
    origins: FxHashMap<NodeId, NodeId>,
    /// The constant that `known(value, default)` has put in the gaps of a field.
    defaults: FxHashMap<NodeId, i64>,
    by_cell: indexmap::IndexMap<EdgeCell, Vec<Suspect>, rustc_hash::FxBuildHasher>,
}

/// The cell farthest from a wall from which some offset still leaves the grid.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct EdgeCell {
    axis: usize,
    offset: i64,
    size: i64,
    /// A layer that is compared with its neighbour, and so matters only where it holds the first name itself.
    blank: Option<NodeId>,
}

struct Suspect {
    span: Span,
    node: NodeId,
    /// What the node would be if nothing lay beyond the wall.
    meant: i64,
    /// The enum's first name, or else this is a number.
    name: Option<String>,
    /// How many nodes there were at the time, which tells one place from another that has the same node.
    nodes: usize,
}

impl EdgeCell {
    fn is_left_by(self, step: Point) -> bool {
        step[self.axis] * self.offset.signum() >= self.offset.abs()
    }
}

impl Checker<'_> {
    fn origin(&self, node: NodeId) -> NodeId {
        self.hazards.edge.origins.get(&node).copied().unwrap_or(node)
    }

    fn suspect(
        &mut self,
        span: Span,
        offset: Point,
        (node, meant): (NodeId, i64),
        test: Option<(String, Option<NodeId>)>,
    ) {
        let (name, blank) = test.map_or((None, None), |(name, blank)| (Some(name), blank));
        for axis in (0..AXES).filter(|&axis| offset[axis] != 0 && self.grid.shape.edges[axis] == Edge::Wall) {
            let cell = EdgeCell {
                axis,
                offset: offset[axis],
                size: self.grid.size[axis].unwrap_or(SOME_SIZE),
                blank,
            };
            let suspect = Suspect { span, node, meant, name: name.clone(), nodes: self.nodes.count() };
            self.hazards.edge.by_cell.entry(cell).or_default().push(suspect);
        }
    }

    /// Notes that a slot, which nothing changes, has been set to a node.
    pub fn watch_stored(&mut self, load: NodeId, node: NodeId) {
        self.hazards.edge.origins.insert(load, self.origin(node));
    }

    /// Notes a field whose absent values have been replaced by a constant.
    pub fn watch_filled(&mut self, field: NodeId, default: i64) {
        self.hazards.edge.defaults.insert(field, default);
    }

    /// Notes `value@offset`, which has come to `shifted`.
    pub fn watch_shift(&mut self, value: Term, offset: Point, shifted: Term, span: Span) {
        if let (true, &Node::Not(absent)) = (self.nodes.is_field(value.known), &self.nodes[shifted.known]) {
            self.suspect(span, offset, (absent, 1), None);
        } else if let Some(&default) = self.hazards.edge.defaults.get(&self.origin(value.node)) {
            self.suspect(span, offset, (shifted.node, default), None);
        }
    }

    /// Notes a comparison of a value with an `other`, or with a pattern, which has come to the node `test`.
    pub fn watch_test(
        &mut self,
        value: &Value,
        other: Option<&Value>,
        (test, wants_equal): (NodeId, bool),
        span: Span,
    ) {
        let &Value::Term(Term { node, ty: ty @ Ty::Enum(id), .. }) = value else { return };
        let Node::Shift(_, offset) = self.nodes[self.origin(node)] else { return };
        let blank = match other {
            Some(Value::Term(other)) if matches!(self.nodes[other.node], Node::Load(_)) => Some(other.node),
            _ => None,
        };
        let holders = self.declared.holders.get(&ty).map_or(&[][..], Vec::as_slice);
        if (!wants_equal && blank.is_none())
            || !self.hazards.afford(self.declared.legend.len() * holders.len())
        {
            return;
        }
        // A first name that is drawn as nothing, or is never drawn, is what anyone expects beyond the edge.
        let is_a_thing = self.declared.legend.iter().any(|entry| {
            !". ".contains(entry.glyph.character)
                && holders.iter().any(|&slot| entry.values.contains(&(slot, 0)))
        });
        if is_a_thing {
            let name = quote(&self.declared.enums[id as usize][0]);
            self.suspect(span, offset, (test, (!wants_equal).into()), Some((name, blank)));
        }
    }
}

/// A node at a cell by a wall.
#[derive(Clone, Copy)]
struct Outcome {
    actual: Interval,
    meant: Interval,
    /// The suspect that may make these differ.
    cause: Option<NodeId>,
}

impl Hazards {
    pub(super) fn reads_beyond_edges(&mut self, program: &Program) {
        for (cell, suspects) in std::mem::take(&mut self.edge.by_cell) {
            if !self.afford(program.nodes.count()) {
                return;
            }
            let mut places = FxHashMap::<NodeId, Vec<&Suspect>>::default();
            suspects.iter().for_each(|suspect| places.entry(suspect.node).or_default().push(suspect));
            let outcomes = self.outcomes(program, cell, |id| places.get(&id).map(|places| places[0].meant));
            for result in results(program, cell, &outcomes) {
                let Some(cause) = outcomes[result.index()].cause else { continue };
                let earlier = places[&cause].partition_point(|suspect| suspect.nodes <= result.index());
                let suspect = places[&cause][earlier.saturating_sub(1)];
                self.add(suspect.span, suspect.hazard());
            }
        }
    }

    fn outcomes(
        &self,
        program: &Program,
        cell: EdgeCell,
        meant: impl Fn(NodeId) -> Option<i64>,
    ) -> Vec<Outcome> {
        let (nodes, mut outcomes) = (&program.nodes, Vec::<Outcome>::new());
        let plain = |range| Outcome { actual: range, meant: range, cause: None };
        let coordinate = if cell.offset > 0 { cell.size - cell.offset } else { -cell.offset - 1 };
        for id in (0..nodes.count() as u32).map(NodeId) {
            let of = |operand: NodeId| outcomes[operand.index()];
            let mut outcome = match nodes[id] {
                Node::Coordinate(axis) if axis == cell.axis => plain(Interval::exactly(coordinate)),
                Node::Var(var) if var == VarId::SIZE[cell.axis] => plain(Interval::exactly(cell.size)),
                Node::Shift(_, step) if cell.is_left_by(step) => plain(Interval::exactly(0)),
                Node::Load(_) if cell.blank == Some(id) => plain(Interval::exactly(0)),
                Node::Load(_) if let Some(&origin) = self.edge.origins.get(&id) => of(origin),
                Node::Select(condition, a, b)
                    if let (None, Some(holds)) = (of(condition).cause, of(condition).actual.value()) =>
                {
                    of(if holds != 0 { a } else { b })
                }
                ref node if node.pointwise(|_| 0).is_some() => {
                    let mut cause = None;
                    node.operands(|operand| cause = cause.or(of(operand).cause));
                    let actual = nodes.range_from(node, |operand| of(operand).actual);
                    Outcome { actual, meant: nodes.range_from(node, |operand| of(operand).meant), cause }
                }
                _ => plain(nodes.range(id)),
            };
            if let Some(value) = meant(id) {
                (outcome.meant, outcome.cause) = (Interval::exactly(value), Some(id));
            }
            outcome.cause.take_if(|_| outcome.actual == outcome.meant && outcome.actual.value().is_some());
            outcomes.push(outcome);
        }
        outcomes
    }
}

/// The nodes whose value at the cell is used: by a layer, a move, or anything that reads other cells. What only opens
/// an edge or a move through the wall is not.
fn results(program: &Program, cell: EdgeCell, outcomes: &[Outcome]) -> Vec<NodeId> {
    let mut results = Vec::new();
    for id in (0..program.nodes.count() as u32).map(NodeId) {
        match &program.nodes[id] {
            Node::Found(search, _, 0) => {
                let links = search.links.iter().filter(|link| !cell.is_left_by(link.step));
                results.extend(links.flat_map(|link| [link.open, link.cost]));
                results.extend(search.start.iter().chain(&search.goal));
            }
            Node::Found(..) => {}
            node if node.pointwise(|_| 0).is_none() => node.operands(|operand| results.push(operand)),
            _ => {}
        }
    }
    for action in program.batches.iter().flatten() {
        match action {
            Action::Assign(pairs, _) => {
                let layers = pairs.iter().filter(|&&(slot, _)| program.slot(slot).role == Role::Declared);
                results.extend(layers.map(|&(_, node)| node));
            }
            Action::Move(movement) if outcomes[movement.movers.index()].actual.high != 0 => {
                let open = movement
                    .choices
                    .iter()
                    .filter(|choice| movement.leaving || !cell.is_left_by(choice.step));
                results.extend(open.flat_map(|choice| [movement.movers, choice.when]).chain([movement.into]));
            }
            _ => {}
        }
    }
    results
}

impl Suspect {
    fn hazard(&self) -> Hazard {
        match &self.name {
            Some(name) => Hazard::new(
                format!(
                    "beyond the edge an enum reads as its first name, so this takes the outside for {name}"
                ),
                "add `true@d and …` for each direction `d`, or put a name such as `outside` first in the enum",
            ),
            None => Hazard::new(
                "beyond the edge this is 0, as if a path led there at no cost",
                "`min(f around cardinal)` skips what is off the grid, and so does the filter `where true@d`",
            ),
        }
    }
}
