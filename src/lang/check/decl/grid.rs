//! The `grid` statement: at the top of the file, or restated in a trial.

use std::array::from_fn;

use crate::grid::geometry::{AXES, AXIS_NAMES, Edge, MAX_COORDINATE, Point, Seam, Shape};
use crate::ir::Stmt;
use crate::lang::check::prelude::*;
use crate::lang::resolve::builtin::{Builtin, Word};
use crate::lang::syntax::{Expr, Grid, GridOption, Name};

const KINDS: [&str; 6] = ["plane", "box", "torus", "klein", "cross_surface", "sphere"];
const SIDES: Interval = Interval::new(1, MAX_COORDINATE);

/// What is known of the grid in force.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct KnownGrid {
    pub shape: Shape,
    pub size: [Option<i64>; AXES],
}

impl KnownGrid {
    pub fn of(shape: Shape) -> Self {
        Self { shape, size: from_fn(|axis| (axis >= shape.dimensions).then_some(1)) }
    }
}

impl<'a> Checker<'a> {
    pub fn size(&mut self, axis: usize) -> NodeId {
        match self.grid.size[axis] {
            Some(size) => self.nodes.constant(size),
            None => self.nodes.var(VarId::SIZE[axis], SIDES),
        }
    }

    /// Puts the file's grid in force, and gives the size that it states.
    pub fn declare_grid(&mut self, grid: &'a Grid, span: Span) -> Lowered<Option<Point>> {
        // A size may read a param, whose value may depend on the number of dimensions.
        self.grid = KnownGrid::of(self.shape(grid, span)?);
        self.grid.shape.seam = self.seam(grid, self.grid.shape)?;
        for axis in 0..AXES {
            if let Some(side) = self.stated_side(grid, axis) {
                let size = self.constant(side)?;
                if !SIDES.contains(size) {
                    return Err(self.fail(side.span, bad_side(&size.to_string())));
                }
                self.grid.size[axis] = Some(size);
            }
        }
        Ok((!grid.sizes.is_empty()).then(|| self.grid.size.map(|size| size.unwrap_or(1))))
    }

    pub fn restate_grid(&mut self, grid: &'a Grid, span: Span) -> Lowered<()> {
        if !self.context.can_restate_grid || !self.context.masks.is_empty() {
            let hint =
                "it stands at the top level, or in a `trial` but outside the branches and loops of the run";
            return Err(self.advise(span, "the grid cannot be restated here", hint));
        }
        let mut shape = self.shape(grid, span)?;
        shape.seam = self.seam(grid, shape)?;
        let mut size = [NodeId::TRUE; AXES];
        for (axis, node) in size.iter_mut().enumerate().take(shape.dimensions) {
            let Some(side) = self.stated_side(grid, axis) else {
                *node = self.size(axis);
                continue;
            };
            let value = self.head(side)?;
            let term = self.as_type(&value, Ty::Int, side.span)?;
            *node = self.scalar(term, "a size", side.span)?;
            let is_wrong = self.nodes.outside(*node, SIDES);
            self.forbid_with(
                is_wrong,
                Some(*node),
                crate::lang::check::emit::pending::problem(bad_side("{}"), side.span, None),
            );
        }
        self.regrid(shape, size, span)
    }

    /// Starts a trial on one of the input's grids.
    pub fn move_to_picture(&mut self, picture: &Value, span: Span) -> Lowered<()> {
        let &Value::Picture([width, height, start], cells) = picture else {
            return Err(self.mismatch("one of the grids that `read … = grids` gives", picture, span));
        };
        let [width, height] = [width, height].map(|side| self.nodes.clamped(side, SIDES));
        let ([width, height, start], shape) = (self.held([width, height, start]), self.grid.shape);
        if shape.dimensions < 2 {
            let is_tall = self.nodes.binary(Op::Lt, NodeId::TRUE, height);
            self.forbid(is_tall, span, "this grid has several rows, and the world has one dimension");
        }
        let size = [width, height, self.size(2), self.size(3)];
        self.regrid(shape, size, span)?;
        self.out.push(Stmt::Fill { cells, start });
        Ok(())
    }

    fn regrid(&mut self, shape: Shape, size: [NodeId; AXES], span: Span) -> Lowered<()> {
        if shape.seam == Seam::Sphere {
            let is_square = self.nodes.binary(Op::Eq, size[0], size[1]);
            let is_oblong = self.nodes.not(is_square);
            self.forbid(is_oblong, span, "a sphere is square, but this grid is not");
        }
        self.flush(false);
        self.note_regrid(shape, span)?;
        self.out.push(Stmt::Regrid { shape, size, span });
        self.grid = KnownGrid {
            shape,
            size: size.map(|node| self.nodes.value(node).filter(|&side| SIDES.contains(side))),
        };
        Ok(())
    }

    /// The size that a statement gives an axis, unless that is endless.
    fn stated_side(&self, grid: &'a Grid, axis: usize) -> Option<&'a Expr> {
        let position = if grid.kind.text == "sphere" && axis == 1 { 0 } else { axis };
        grid.sizes.get(position).filter(|side| !self.names.is(side, Builtin::Word(Word::Endless)))
    }

    fn axis(&mut self, name: &Name, shape: Shape) -> Lowered<usize> {
        let axes = &AXIS_NAMES[..shape.dimensions];
        axes.iter().position(|&axis| axis == name.text).ok_or_else(|| {
            self.advise(
                name.span,
                format!("this grid has no axis {}", quote(&name.text)),
                suggest("", axes.iter().copied()),
            )
        })
    }

    /// The dimensions and the edges.
    fn shape(&mut self, grid: &'a Grid, span: Span) -> Lowered<Shape> {
        let (kind, sizes) = (grid.kind.text.as_str(), grid.sizes.len());
        if !KINDS.contains(&kind) {
            return Err(self.advise(
                grid.kind.span,
                format!("unknown grid {}", quote(kind)),
                suggest(kind, KINDS.into_iter()),
            ));
        }
        let mut stated = None;
        for (position, (option, place)) in grid.options.iter().enumerate() {
            let is_same = |(other, _): &&(GridOption, Span)| {
                std::mem::discriminant(option) == std::mem::discriminant(other)
            };
            if let Some((_, first)) = grid.options[..position].iter().find(is_same) {
                return Err(self.clash("the grid has this clause twice".into(), *place, *first));
            }
            let (word, owner) = match option {
                GridOption::Wrapping(_) => ("wrapping", "box"),
                GridOption::Shifting(..) => ("shifting", "torus"),
                GridOption::Flipping { .. } => ("flipping", "klein"),
                GridOption::Dimensions(dimensions) => {
                    stated = Some(*dimensions);
                    continue;
                }
            };
            if kind != owner {
                return Err(self.fail(*place, format!("`{word}` goes with `grid {owner}`")));
            }
        }
        let is_twisted = !matches!(kind, "plane" | "box" | "torus");
        let dimensions = stated.unwrap_or(if sizes == 0 || is_twisted { 2 } else { sizes.min(AXES) });
        let wanted = if kind == "sphere" { 1 } else { dimensions };
        if kind == "plane" && sizes > 0 {
            let hint = "`grid box(80, 40)` and `grid torus(80, 40)` have one";
            return Err(self.advise(span, "a plane has no size", hint));
        } else if sizes != 0 && sizes != wanted {
            return Err(self
                .fail(span, format!("this grid takes {}, and this gives {sizes}", counted(wanted, "size"))));
        }
        let edge = match kind {
            "plane" => Edge::Endless,
            "box" => Edge::Wall,
            _ => Edge::Wrap,
        };
        let mut shape = Shape::new(dimensions, edge);
        for axis in (0..dimensions).filter(|&axis| sizes > 0 && self.stated_side(grid, axis).is_none()) {
            shape.edges[axis] = Edge::Endless;
        }
        for (option, _) in &grid.options {
            for name in if let GridOption::Wrapping(axes) = option { &axes[..] } else { &[] } {
                let axis = self.axis(name, shape)?;
                let objection = match std::mem::replace(&mut shape.edges[axis], Edge::Wrap) {
                    Edge::Wall => continue,
                    Edge::Wrap => "is named twice",
                    Edge::Endless => "is endless, so it cannot wrap",
                };
                return Err(self.fail(name.span, format!("the axis `{}` {objection}", name.text)));
            }
        }
        Ok(shape)
    }

    fn seam(&mut self, grid: &'a Grid, shape: Shape) -> Lowered<Seam> {
        let mut seam = match grid.kind.text.as_str() {
            "klein" => Seam::Klein { axis: 0, shifted: false },
            "cross_surface" => Seam::Cross,
            "sphere" => Seam::Sphere,
            _ => Seam::Plain,
        };
        for (option, _) in &grid.options {
            match option {
                GridOption::Flipping { axis, shifted } => {
                    seam = Seam::Klein { axis: self.axis(axis, shape)?, shifted: *shifted }
                }
                GridOption::Shifting(axis, by) => {
                    let (axis, cells) = (self.axis(axis, shape)?, self.constant(by)?);
                    if cells.unsigned_abs() > MAX_COORDINATE as u64 {
                        return Err(self
                            .fail(by.span, format!("this shift is {cells}; the most is {MAX_COORDINATE}")));
                    }
                    seam = Seam::Shifted { axis, by: cells };
                }
                _ => {}
            }
        }
        if seam != Seam::Plain && shape.edges != Shape::new(2, Edge::Wrap).edges {
            let message = "edges that shift or twist need two dimensions, neither of them endless";
            return Err(self.fail(grid.kind.span, message));
        }
        Ok(seam)
    }
}

fn bad_side(size: &str) -> String {
    format!("a grid's side lies between 1 and {MAX_COORDINATE}, and this is {size}")
}
