//! The turns and mirrors of a picture that its `facing` and `flipping` ask for.
//!
//! Their order decides which match a seed chooses, so it never changes.

use std::array::from_fn;

use crate::grid::geometry::{AXES, AXIS_NAMES, ORIGIN, Point, add, negate};
use crate::ir::Choice;
use crate::lang::check::prelude::*;
use crate::lang::check::spelling::spell_offset;
use crate::lang::syntax::{Expr, Name};

/// The one step along each axis.
const AS_DRAWN: [Point; AXES] = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]];

#[derive(Clone, Copy)]
pub struct Turn {
    /// Where a step along each of the picture's axes leads on the grid.
    pub axes: [Point; AXES],
    /// Where the run picks it.
    pub when: NodeId,
}

impl Turn {
    pub fn of(&self, offset: Point) -> Point {
        from_fn(|axis| (0..AXES).map(|own| offset[own] * self.axes[own][axis]).sum())
    }

    /// With one of the picture's axes reversed. On a hexagonal grid that moves the other, which is not square to it.
    fn flipped(mut self, axis: usize, is_hex: bool) -> Self {
        if is_hex && axis < 2 {
            let across = add(self.axes[0], self.axes[1]);
            self.axes[1] = if axis == 0 { across } else { negate(across) };
        }
        if !is_hex || axis != 1 {
            self.axes[axis] = negate(self.axes[axis]);
        }
        self
    }
}

/// Every way to lay the picture's axes along the grid's. One on which it has a single cell is left out.
fn every_turn(size: Point, dimensions: usize) -> Vec<Turn> {
    let mut turns = vec![Turn { axes: [ORIGIN; AXES], when: NodeId::TRUE }];
    for own in (0..AXES).filter(|&own| size[own] > 1) {
        let steps = || (0..dimensions).flat_map(|axis| [AS_DRAWN[axis], negate(AS_DRAWN[axis])]);
        let laid = |turn: Turn| {
            let is_free =
                move |step: &Point| !turn.axes.contains(step) && !turn.axes.contains(&negate(*step));
            let with = move |step| from_fn(|axis| if axis == own { step } else { turn.axes[axis] });
            steps().filter(is_free).map(move |step| Turn { axes: with(step), ..turn })
        };
        turns = turns.into_iter().flat_map(laid).collect();
    }
    turns
}

fn is_hex_step(step: Point) -> bool {
    matches!(step, [1, 0..=1, 0, 0] | [-1, -1..=0, 0, 0] | [0, -1 | 1, 0, 0])
}

/// The picture's axes once its rows run along a step, if some turn of the grid does that.
fn facing(step @ [x, y, ..]: Point, size: Point, is_hex: bool) -> Option<[Point; AXES]> {
    let mut axes = AS_DRAWN;
    axes[0] = step;
    if is_hex {
        axes[1] = [-y, x - y, 0, 0];
    } else if size[1..] != [1; AXES - 1] {
        match (0..AXES).find(|&axis| step.map(i64::abs) == AS_DRAWN[axis])? {
            0 | 1 => axes[1] = [-y, x, 0, 0],
            axis => axes[axis] = [-step[axis], 0, 0, 0],
        }
    }
    Some(axes)
}

impl<'a> Checker<'a> {
    pub(super) fn turns(
        &mut self,
        size: Point,
        directions: Option<&'a Expr>,
        flips: &[Name],
    ) -> Lowered<Vec<Turn>> {
        let (mut turns, is_hex) = match directions {
            Some(directions) => self.facings(size, directions)?,
            None if flips.is_empty() => return Ok(every_turn(size, self.grid.shape.dimensions)),
            None => (vec![Turn { axes: AS_DRAWN, when: NodeId::TRUE }], false),
        };
        for flip in flips {
            let Some(axis) = AXIS_NAMES.iter().position(|&axis| axis == flip.text) else {
                let message = format!("expected an axis of the picture, found {}", quote(&flip.text));
                return Err(self.advise(
                    flip.span,
                    message,
                    "`flipping x` swaps its left and right, and `flipping y` its top and bottom",
                ));
            };
            self.spend(turns.len(), Cost::Expression, flip.span)?;
            turns.extend(turns.iter().map(|turn| turn.flipped(axis, is_hex)).collect::<Vec<_>>());
        }
        Ok(turns)
    }

    /// A turn for each direction, and whether those are of a hexagonal grid.
    fn facings(&mut self, size: Point, directions: &'a Expr) -> Lowered<(Vec<Turn>, bool)> {
        let (value, span, mut choices) = (self.expr(directions)?, directions.span, Vec::<Choice>::new());
        for direction in if value.is_list() { self.items(&value, span)? } else { vec![value.clone()] } {
            choices.extend(self.steps(&direction, span)?);
        }
        let steps = || choices.iter().map(|choice| choice.step);
        let is_hex = value.is_list() && steps().all(is_hex_step) && steps().any(|step| step[0] == step[1]);
        let mut turns = Vec::new();
        for Choice { step, when } in choices.into_iter().filter(|choice| choice.step != ORIGIN) {
            let farthest = step.map(i64::abs).into_iter().fold(0, i64::max) * (size[0] - 1);
            self.within(Limit::Radius, farthest as u128, span)?;
            if let Some(axes) = facing(step, size, is_hex) {
                turns.push(Turn { axes, when });
                continue;
            }
            let message = format!("a picture of several rows cannot face {}", spell_offset(step));
            let hint = "it faces along an axis, or takes a list of `hex` directions";
            if when == NodeId::TRUE {
                return Err(self.advise(span, message, hint));
            }
            self.forbid_with(when, None, problem(message, span, Some(hint)));
        }
        Ok((turns, is_hex))
    }
}
