//! The last steps of a world that is a line, drawn above it so that time runs down the page.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::api::World;
use crate::base::{Claim, Error};
use crate::grid::geometry::Rect;
use crate::run::frame::Frame;

const ROWS: u64 = 200;

/// Frames by their steps.
#[derive(Default)]
pub struct Trail(BTreeMap<u64, (Frame, Claim)>);

impl Trail {
    /// The first step that is drawn above this one.
    pub fn start(step: u64) -> u64 {
        step.saturating_sub(ROWS)
    }

    /// The first of some steps that is missing.
    pub fn gap(&self, mut steps: Range<u64>) -> Option<u64> {
        steps.find(|step| !self.0.contains_key(step))
    }

    pub fn add(&mut self, world: &World) -> Result<(), Error> {
        let (step, frame) = (world.steps(), world.frame()?);
        self.0.retain(|other, _| other.abs_diff(step) <= ROWS);
        let claim = world.budget.claim(frame.bytes())?;
        self.0.insert(step, (frame, claim));
        Ok(())
    }

    pub fn forget_from(&mut self, step: u64) {
        self.0.split_off(&step);
    }

    /// A world that is held as a tree is too wide to have any rows above it.
    pub fn draw_above(&self, frame: &mut Frame, step: u64) {
        let earlier = || {
            self.0.range(Self::start(step)..step).map(|(&at, (frame, _))| (at as i64 - step as i64, frame))
        };
        if frame.tree.is_some() || earlier().any(|(_, row)| row.tree.is_some()) {
            return;
        }
        frame.bounds =
            earlier().fold(frame.bounds, |all, (y, row)| all.hull(&row.bounds.moved([0, y, 0, 0])));
        let line = Rect::flat(frame.bounds.low[0], 0, frame.bounds.size()[0], 1);
        for (y, row) in earlier() {
            let background = frame.cells.background();
            let rebased =
                (row.cells.background() != background).then(|| row.cells.rebased(background, &line));
            for ([x, ..], squares) in rebased.as_ref().unwrap_or(&row.cells).tiles() {
                let targets = frame.cells.tile_mut([x, y, 0, 0], squares.len());
                targets
                    .iter_mut()
                    .zip(squares)
                    .for_each(|(target, square)| target[y as usize & 63] = square[0]);
            }
        }
    }
}
