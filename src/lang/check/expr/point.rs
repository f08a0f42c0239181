//! Points and directions that the run decides, reads at a point, and lines.

use std::array::from_fn;

use super::choice::Arm;
use crate::grid::geometry::{AXES, Edge, MAX_COORDINATE, Rect, Seam};
use crate::ir::Cell;
use crate::lang::check::prelude::*;
use crate::lang::check::value::Vector;
use crate::lang::syntax::{Expr, Operator};

/// A direction with at most so many values becomes a choice between them.
const MOST_CASES: u64 = 81;
const STEP: Interval = Interval::new(-1, 1);

impl<'a> Checker<'a> {
    /// A point, as a direction if it is a constant within their limit.
    pub fn point(&mut self, cell: Cell, known: NodeId) -> Value {
        let near = |id| self.nodes.value(id).filter(|c| c.unsigned_abs() <= Limit::Radius.most() as u64);
        match (cell.map(near), known) {
            ([Some(x), Some(y), Some(z), Some(w)], NodeId::TRUE) => Value::Offset([x, y, z, w]),
            _ => Value::Point(Vector { cell, known }),
        }
    }

    /// The coordinates of a point, a direction, a choice of those, or a loop's one cell.
    pub fn vector(&mut self, value: &Value) -> Option<Vector> {
        let cell = match value {
            Value::Point(vector) => return Some(*vector),
            Value::Offset(offset) => offset.map(|c| self.nodes.constant(c)),
            &Value::Term(Term { node, known, .. }) => {
                return self.out.single_cells.get(&node).map(|&cell| Vector { cell, known });
            }
            Value::Cases(cases) => {
                let vectors: Vec<_> = cases
                    .iter()
                    .map(|(when, case)| Some((*when, self.vector(case)?)))
                    .collect::<Option<_>>()?;
                return Some(self.either_vector(&vectors));
            }
            _ => return None,
        };
        Some(Vector { cell, known: NodeId::TRUE })
    }

    /// The first whose condition holds, or else the last.
    pub fn either_vector(&mut self, vectors: &[(NodeId, Vector)]) -> Vector {
        let mut pick = |part: &dyn Fn(&Vector) -> NodeId| {
            self.nodes
                .first_of(&vectors.iter().map(|(when, vector)| (*when, part(vector))).collect::<Vec<_>>())
        };
        Vector {
            cell: from_fn(|axis| pick(&|vector| vector.cell[axis])),
            known: pick(&|vector| vector.known),
        }
    }

    pub fn as_vector(&mut self, (value, span): Operand) -> Lowered<Vector> {
        self.vector(value).ok_or_else(|| self.mismatch("a point or a direction", value, span))
    }

    /// The coordinates of a point that may not be absent.
    pub fn as_cell(&mut self, point: Operand) -> Lowered<Cell> {
        let Vector { cell, known } = self.as_vector(point)?;
        self.present(Term { known, ..Term::bool(known) }, point.1);
        Ok(cell)
    }

    /// The mask of one cell, which can also be used as that point.
    pub fn one_cell(&mut self, cell: Cell) -> Value {
        let mask = self.at(cell);
        self.out.frozen.insert(mask);
        self.out.single_cells.insert(mask, cell);
        Term::bool(mask).into()
    }

    /// The hint for a field where one value is needed, if it may have been meant as work on points.
    pub fn points_hint(&self, field: NodeId) -> Option<&'static str> {
        let is_cell = |id: NodeId| self.nodes.is_field(id) && self.out.single_cells.contains_key(&id);
        let mut is_combined = false;
        for id in self.nodes.reachable([field], |id| self.nodes.is_field(id)) {
            if let Node::Binary(op, a, b) = self.nodes[id] {
                is_combined |= !matches!(op, Op::And | Op::Or) && (is_cell(a) || is_cell(b));
            }
        }
        is_combined.then_some(
            "with a number or each other, the items of `cells(mask)` are masks; loop over `values((x, y) where mask)` for points",
        )
    }

    /// Works on each coordinate of two points, or of a point and a number.
    pub fn points(&mut self, operator: Operator, a: Operand, b: Operand, span: Span) -> Lowered<Value> {
        let is_step = matches!(operator, Operator::Add | Operator::Subtract);
        let mut spread = |(value, place): Operand, may_be_number: bool| match self.vector(value) {
            None if may_be_number => {
                self.as_type(value, Ty::Int, place).map(|n| Vector { cell: [n.node; AXES], known: n.known })
            }
            _ => self.as_vector((value, place)),
        };
        let (p, q) = (spread(a, operator == Operator::Multiply)?, spread(b, !is_step)?);
        if !is_step && !matches!(operator, Operator::Multiply | Operator::Divide | Operator::Remainder) {
            return Err(self.advise(
                span,
                "points have no order and no powers",
                "compare their coordinates, such as `p.x`",
            ));
        }
        let known = self.nodes.and(p.known, q.known);
        let cell = from_fn(|axis| match p.cell[axis] {
            // The axes that a point does not use are not divided.
            NodeId::FALSE if !is_step && (axis >= self.grid.shape.dimensions) => NodeId::FALSE,
            node => {
                self.numbers(operator, Term { known, ..Term::int(node) }, Term::int(q.cell[axis]), span).node
            }
        });
        Ok(self.point(cell, known))
    }

    /// Turns a direction clockwise. Only a turn of 45 degrees needs it to be a single step.
    pub fn turned(&mut self, vector: Vector, degrees: i64, span: Span) -> Lowered<Value> {
        let ([mut x, mut y, z, w], angle) = (vector.cell, degrees.rem_euclid(360));
        let Some(unit) = [90, 60].into_iter().find(|unit| angle % unit == 0) else {
            let steps = self.directions(&Value::Point(vector), span)?;
            return self.map_offsets(&steps, span, &mut |this, offset| this.turn(offset, degrees, span));
        };
        match (unit, angle) {
            (90, 270) => (x, y) = (y, self.checked(Op::Sub, NodeId::FALSE, x, span)),
            _ => (0..angle / unit).for_each(|_| {
                (x, y) = (self.checked(Op::Sub, if unit == 90 { NodeId::FALSE } else { x }, y, span), x)
            }),
        }
        Ok(self.point([x, y, z, w], vector.known))
    }

    /// A direction as a choice between constants: all that it can be if those are few, and else the single steps.
    pub fn directions(&mut self, value: &Value, span: Span) -> Lowered<Value> {
        if !matches!(value, Value::Point(_)) || self.is_constant(value) {
            return Ok(value.clone());
        }
        let (cell, mut arms) = (self.as_cell((value, span))?, Vec::new());
        let mut all = self.spread(cell);
        if all.volume() > MOST_CASES {
            all = Rect { low: [-1; AXES], high: [2; AXES] }.intersection(&all);
            for node in cell {
                let (is_far, hint) =
                    (self.nodes.outside(node, STEP), Some("`sign(d)` is the single step towards `d`"));
                let message = "a direction that the run decides must be a single step here, and this has a coordinate {}";
                self.forbid_with(is_far, Some(node), problem(message.into(), span, hint));
            }
        }
        for offset in all.cells() {
            let tests: Vec<NodeId> =
                (0..AXES).map(|axis| self.nodes.with_constant(Op::Eq, cell[axis], offset[axis])).collect();
            self.within(
                Limit::Radius,
                offset.map(i64::unsigned_abs).into_iter().max().unwrap_or(0).into(),
                span,
            )?;
            arms.push(Arm {
                when: self.nodes.joined(Op::And, &tests, NodeId::TRUE),
                value: Value::Offset(offset),
                span,
            });
        }
        if arms.is_empty() {
            Err(self.fail(span, "this direction can never be a single step"))
        } else {
            self.choose(arms)
        }
    }

    /// Covers the values that a point can have, as far as a grid goes.
    fn spread(&self, cell: Cell) -> Rect {
        let end = |node: i64| node.clamp(-MAX_COORDINATE, MAX_COORDINATE);
        Rect {
            low: cell.map(|id| end(self.nodes.range(id).low)),
            high: cell.map(|id| end(self.nodes.range(id).high) + 1),
        }
    }

    /// Whether `value@direction` is better read directly than as a choice between constant directions.
    pub fn is_far_shift(&self, direction: &Value) -> bool {
        let Value::Point(Vector { cell, .. }) = *direction else { return false };
        let is_scalar = cell.iter().all(|&id| !self.nodes.is_field(id));
        !self.is_constant(direction)
            && self.grid.shape.seam == Seam::Plain
            && (is_scalar || self.spread(cell).volume() > MOST_CASES)
    }

    /// A node at the cell that an offset leads to.
    pub fn slid(&mut self, node: NodeId, offset: Cell) -> NodeId {
        if offset.iter().all(|&id| !self.nodes.is_field(id)) {
            return self.nodes.add(Node::Slide(node, offset));
        }
        let cell = from_fn(|axis| {
            let own = self.coordinate(axis);
            self.nodes.binary(Op::Add, own, offset[axis])
        });
        let cell = self.wrapped(cell);
        self.read_at(node, cell)
    }

    /// A cell, brought onto each axis that wraps plainly.
    pub fn wrapped(&mut self, cell: Cell) -> Cell {
        let shape = self.grid.shape;
        from_fn(|axis| match shape.edges[axis] {
            Edge::Wrap if shape.seam == Seam::Plain => {
                let size = self.size(axis);
                self.nodes.binary(Op::Mod, cell[axis], size)
            }
            _ => cell[axis],
        })
    }

    /// A node at some coordinates: a scalar if they are.
    pub fn read_at(&mut self, node: NodeId, cell: Cell) -> NodeId {
        let is_field = cell.iter().any(|&id| self.nodes.is_field(id));
        self.nodes.add(if is_field { Node::Sample(node, cell) } else { Node::Peek(node, cell) })
    }

    /// The cell that an index names: a point, or a number for each axis.
    pub fn indexed_cell(&mut self, index: &'a [Expr], span: Span) -> Lowered<Option<Cell>> {
        let index = self.values_of(index)?;
        let cell = match &index[..] {
            [(point, span)] if self.vector(point).is_some() => self.as_cell((point, *span))?,
            _ if index.len() == self.grid.shape.dimensions && index.iter().all(|part| part.0.is_term()) => {
                let mut cell = [NodeId::FALSE; AXES];
                for (node, (value, span)) in cell.iter_mut().zip(index) {
                    let term = self.as_type(&value, Ty::Int, span)?;
                    *node = self.present(term, span);
                }
                cell
            }
            &[(Value::Term(term), place)] if let Some(hint) = self.points_hint(term.node) => {
                return Err(self.advise(place, "this is a field, and not a point", hint));
            }
            _ => return Ok(None),
        };
        if cell.iter().any(|&id| self.nodes.facts(id).has_here) {
            return Err(self.fail(span, "the point of a cell cannot use `here`"));
        }
        self.script.is_stepwise = true;
        Ok(Some(self.wrapped(cell)))
    }

    /// The first cell of a mask in reading order, which is absent if there is none.
    pub fn place_of(&mut self, mut mask: NodeId) -> Value {
        let (known, mut cell) = (self.nodes.anywhere(mask), [NodeId::FALSE; AXES]);
        for axis in (0..self.grid.shape.dimensions).rev() {
            cell[axis] = self.nodes.add(Node::Bound { mask, axis, high: false });
            let own = self.coordinate(axis);
            let is_level = self.nodes.binary(Op::Eq, own, cell[axis]);
            mask = self.nodes.and(mask, is_level);
        }
        self.point(cell, known)
    }

    pub fn line(&mut self, ends: [Operand; 2]) -> Lowered<Value> {
        let (mut cells, on_grid) =
            ([[NodeId::FALSE; AXES]; 2], Interval::new(-MAX_COORDINATE / 2, MAX_COORDINATE / 2));
        for (cell, end) in cells.iter_mut().zip(ends) {
            for (kept, node) in cell.iter_mut().zip(self.as_cell(end)?) {
                let (node, is_far) = (
                    self.scalar(Term::int(node), "the end of a line", end.1)?,
                    self.nodes.outside(node, on_grid),
                );
                let message = format!("a line's end has the coordinate {{}}; the most is {}", on_grid.high);
                self.forbid_with(is_far, Some(node), problem(message, end.1, None));
                *kept = self.nodes.clamped(node, on_grid);
            }
        }
        self.script.is_stepwise = true;
        Ok(Value::Line(cells))
    }

    /// The greatest distance along an axis.
    pub fn line_steps(&mut self, [from, to]: [Cell; 2]) -> NodeId {
        let gaps = (0..AXES).flat_map(|axis| [(from[axis], to[axis]), (to[axis], from[axis])]);
        let gaps: Vec<NodeId> = gaps.map(|(a, b)| self.nodes.binary(Op::Sub, a, b)).collect();
        self.nodes.joined(Op::Max, &gaps, NodeId::FALSE)
    }

    /// On each axis, how far a line has gone after so many steps, as a fraction that rounds down to the cell.
    fn fractions(&mut self, ends @ [from, to]: [Cell; 2], steps: NodeId) -> (Cell, NodeId) {
        let all = self.line_steps(ends);
        let half = self.nodes.with_constant(Op::Max, all, 1);
        let twice = self.nodes.with_constant(Op::Mul, steps, 2);
        let above = from_fn(|axis| {
            let gap = self.nodes.binary(Op::Sub, to[axis], from[axis]);
            let gone = self.nodes.binary(Op::Mul, gap, twice);
            if gap == NodeId::FALSE { gap } else { self.nodes.binary(Op::Add, gone, half) }
        });
        (above, self.nodes.with_constant(Op::Mul, half, 2))
    }

    /// The point so many steps along a line.
    pub fn along_line(&mut self, ends: [Cell; 2], steps: NodeId) -> Value {
        let (above, below) = self.fractions(ends, steps);
        let cell = from_fn(|axis| {
            let gone = self.nodes.binary(Op::Div, above[axis], below);
            self.nodes.binary(Op::Add, ends[0][axis], gone)
        });
        self.point(cell, NodeId::TRUE)
    }

    /// The cells of a line. It is bounded by a rectangle, and within that it multiplies where `along_line` divides.
    pub fn on_line(&mut self, ends @ [from, to]: [Cell; 2]) -> NodeId {
        let own: Cell = from_fn(|axis| self.coordinate(axis));
        let steps = self.line_steps([from, own]);
        let ((above, below), mut tests) = (self.fractions(ends, steps), Vec::new());
        for axis in 0..AXES {
            let gone = self.nodes.binary(Op::Sub, own[axis], from[axis]);
            let whole = self.nodes.binary(Op::Mul, gone, below);
            let rest = self.nodes.binary(Op::Sub, above[axis], whole);
            let [low, high] = [Op::Min, Op::Max].map(|op| self.nodes.binary(op, from[axis], to[axis]));
            for (a, b) in [(rest, NodeId::FALSE), (own[axis], low), (high, own[axis])] {
                let is_beyond = self.nodes.binary(Op::Lt, a, b);
                tests.push(self.nodes.not(is_beyond));
            }
            tests.push(self.nodes.binary(Op::Lt, rest, below));
        }
        let mask = self.nodes.joined(Op::And, &tests, NodeId::TRUE);
        self.out.lines.insert(mask, ends);
        mask
    }
}
