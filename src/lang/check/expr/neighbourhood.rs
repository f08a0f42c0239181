//! Directions and neighbourhoods. A wide neighbourhood stays in runs along `x`, so its cost follows its radius.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::grid::geometry::{AXES, ORIGIN, Point, Rect, add};
use crate::ir::Neighbourhood;
use crate::ir::semantics::pointwise::Pointwise;
use crate::lang::check::prelude::*;
use crate::lang::resolve::builtin::{Lattice, direction};
use crate::lang::syntax::Expr;

/// Clockwise from north.
const COMPASS: [(i8, i8); 8] = [(0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1)];
/// A filter is tried on each cell of a run this long.
const SHORT_RUN: i64 = 16;

/// The least turn of some kind, from one `x` and `y` to the next.
type Turn = fn(i64, i64) -> (i64, i64);

impl Lattice {
    /// The `x` offsets that lie within the radius in a row.
    fn row(self, radius: i64, [_, y, z, w]: Point) -> (i64, i64) {
        match self {
            Self::Moore => (-radius, radius),
            Self::Cardinal => (y.abs() + z.abs() + w.abs() - radius, radius - y.abs() - z.abs() - w.abs()),
            Self::Hex => ((y - radius).max(-radius), (y + radius).min(radius)),
        }
    }
}

impl<'a> Checker<'a> {
    pub fn neighbours(&mut self, lattice: Lattice, radius: i64, span: Span) -> Lowered<Value> {
        let dimensions = self.grid.shape.dimensions;
        if lattice == Lattice::Hex && dimensions != 2 {
            return Err(
                self.fail(span, format!("`hex` needs two dimensions, and this grid has {dimensions}"))
            );
        }
        if radius < 0 {
            return Err(self.fail(span, format!("a radius cannot be negative, and this is {radius}")));
        }
        self.within(Limit::Radius, radius as u128, span)?;
        if (radius, dimensions) == (1, 2) {
            let is_near = |offset: &Point| matches!(lattice.row(1, *offset), (low, high) if (low..=high).contains(&offset[0]));
            let offsets = COMPASS.iter().map(|&(x, y)| direction(x, y)).filter(is_near);
            return self.list(offsets.map(Value::Offset).collect(), span);
        }
        let reach: Point =
            std::array::from_fn(|axis| if (1..dimensions).contains(&axis) { radius } else { 0 });
        let rows = Rect::cell(ORIGIN).grown(reach);
        self.within(Limit::Rows, rows.volume().into(), span)?;
        let runs = rows.rows().flat_map(|row @ [_, y, z, w]| {
            let (low, high) = lattice.row(radius, row);
            let parts = if row == ORIGIN { [(low, -1), (1, high)] } else { [(low, high), (1, 0)] };
            parts.map(|(low, high)| ([low, y, z, w], high - low + 1))
        });
        self.area(runs.collect(), span)
    }

    fn area(&mut self, runs: Vec<(Point, i64)>, span: Span) -> Lowered<Value> {
        self.spend(runs.len(), Cost::Rebuild, span)?;
        Ok(Value::Area(Arc::new(Neighbourhood::new(runs))))
    }

    pub fn as_neighbourhood(&mut self, (value, span): Operand) -> Lowered<Arc<Neighbourhood>> {
        let items = match value {
            Value::Area(area) => {
                return self.spend(area.runs.len(), Cost::Glance, span).map(|()| area.clone());
            }
            // The order of neighbours does not matter, so neither does the rotation.
            &Value::Order(order) => self.declared.orders[order].items.clone(),
            _ if value.is_list() => self.items(value, span)?,
            _ => return Err(self.mismatch("a list of directions", value, span)),
        };
        let runs =
            items.iter().map(|item| Ok((self.as_offset(item, span)?, 1))).collect::<Lowered<Vec<_>>>()?;
        self.spend(runs.len(), Cost::Item, span)?;
        Ok(Arc::new(Neighbourhood::new(runs)))
    }

    pub fn combine_areas(&mut self, is_sum: bool, a: Operand, b: Operand, span: Span) -> Lowered<Value> {
        let (a, b) = (self.as_neighbourhood(a)?, self.as_neighbourhood(b)?);
        if is_sum {
            return self.area([&a.runs[..], &b.runs].concat(), span);
        }
        let mut holes: FxHashMap<&[i64], Vec<(i64, i64)>> = FxHashMap::default();
        for (start, length) in &b.runs {
            let row = holes.entry(&start[1..]).or_default();
            match row.last_mut() {
                Some((_, end)) if start[0] <= *end => *end = (start[0] + length).max(*end),
                _ => row.push((start[0], start[0] + length)),
            }
        }
        let mut runs = Vec::new();
        for &(start @ [mut x, y, z, w], length) in &a.runs {
            let (row, end) = (holes.get(&start[1..]).map_or(&[][..], Vec::as_slice), x + length);
            let met = row[row.partition_point(|hole| hole.1 <= x)..].iter().take_while(|hole| hole.0 < end);
            for &(from, to) in met.chain(&[(end, end)]) {
                runs.push(([x, y, z, w], from - x));
                x = to;
            }
            self.within(Limit::Nodes, runs.len() as u128, span)?;
        }
        self.area(runs, span)
    }

    /// `offsets(list where test)`, in which the coordinates stand for an offset's.
    pub fn offsets(&mut self, list: Operand, test: &'a Expr, span: Span) -> Lowered<Value> {
        let all = self.as_neighbourhood(list)?;
        let mark = self.pending.len();
        let keep = self.unasked(|this| this.condition(test))?;
        let failing = self.failing_since(mark);
        self.pending.truncate(mark);
        if !self.sift(&all, failing, test.span)?.is_empty() {
            return Err(self.fail(test.span, "this divides by zero or overflows for some offset"));
        }
        let runs = self.sift(&all, keep, test.span)?;
        self.area(runs, span)
    }

    /// The runs where a test of coordinates holds. A run is halved until ranges decide it, or it is short.
    fn sift(&mut self, all: &Neighbourhood, test: NodeId, span: Span) -> Lowered<Vec<(Point, i64)>> {
        let mut probe = Pointwise::new(&self.nodes, &[test], |_| true);
        let axes = [0, 1, 2, 3].map(|axis| self.nodes.add(Node::Coordinate(axis)));
        let axis = |input: NodeId| axes.iter().position(|&axis| axis == input);
        if probe.inputs.iter().any(|&input| axis(input).is_none()) {
            let hint = "here `x` and `y` are an offset's coordinates; compare them with numbers and params";
            return Err(self.advise(span, "this must be known before the run", hint));
        }
        let (mut undecided, mut kept) = (all.runs.clone(), Vec::new());
        while let Some((start @ [x, y, z, w], length)) = undecided.pop() {
            self.spend(
                probe.cost() * if length <= SHORT_RUN { length as usize } else { 4 },
                Cost::Glance,
                span,
            )?;
            if length <= SHORT_RUN {
                let cells = (x..x + length).map(|x| [x, y, z, w]);
                for cell in
                    cells.filter(|cell| probe.evaluate(|input| axis(input).map_or(0, |axis| cell[axis])) != 0)
                {
                    match kept.last_mut() {
                        Some((from, length)) if add(*from, [*length, 0, 0, 0]) == cell => *length += 1,
                        _ => kept.push((cell, 1)),
                    }
                }
                continue;
            }
            let range = |input| match axis(input) {
                Some(axis @ 1..) => Interval::exactly(start[axis]),
                _ => Interval::new(x, x + length - 1),
            };
            match probe.range(&self.nodes, range).value() {
                Some(0) => {}
                Some(_) => kept.push((start, length)),
                None => {
                    undecided.extend([([x + length / 2, y, z, w], length - length / 2), (start, length / 2)])
                }
            }
        }
        Ok(kept)
    }

    /// Applies `map` to a direction, or to each of a list's.
    pub fn map_offsets(
        &mut self,
        value: &Value,
        span: Span,
        map: &mut dyn FnMut(&mut Self, Point) -> Lowered<Value>,
    ) -> Lowered<Value> {
        self.cases(value, span, &mut |this, case| {
            if !case.is_list() {
                let offset = this.as_offset(case, span)?;
                return map(this, offset);
            }
            let items = this.items(case, span)?;
            let mapped =
                items.iter().map(|item| this.descend(span, |this| this.map_offsets(item, span, map)));
            let mapped = mapped.collect::<Lowered<_>>()?;
            this.list(mapped, span)
        })
    }

    /// Turns clockwise, in steps of 45 degrees on the compass and of 60 on a hexagonal grid.
    pub fn turn(&mut self, [mut x, mut y, z, w]: Point, degrees: i64, span: Span) -> Lowered<Value> {
        let angle = degrees.rem_euclid(360);
        let (unit, turn): (i64, Turn) = match (angle % 90, angle % 60) {
            (0, _) => (90, |x, y| (-y, x)),
            (_, 0) => (60, |x, y| (x - y, x)),
            (45, _) if x == 0 || y == 0 || x.abs() == y.abs() => (45, |x, y| {
                let length = x.abs().max(y.abs());
                ((x - y).signum() * length, (x + y).signum() * length)
            }),
            (45, _) => {
                let message =
                    format!("({x}, {y}) is off the compass, so it cannot turn by {degrees} degrees");
                return Err(self.fail(span, message));
            }
            _ => {
                let message = format!("a turn is a multiple of 45 or of 60 degrees, and this is {degrees}");
                return Err(self.fail(span, message));
            }
        };
        for _ in 0..angle / unit {
            (x, y) = turn(x, y);
        }
        let turned: [i64; AXES] = [x, y, z, w];
        self.offset(turned.map(i128::from), span)
    }
}
