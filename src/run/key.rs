//! Runs that watch a stated key: until it repeats, or for so many steps that the repeats are skipped.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::{Discard, Machine, Stop};
use crate::engine::{Fault, narrow};
use crate::grid::geometry::{self, AXES, Edge, ORIGIN, Point, Rect};
use crate::grid::sheet::Sheet;
use crate::ir::analysis::effects::Effects;
use crate::ir::{Key, Run, VarId};

/// What is cheap to compare: a key's scalars and lists.
type Numbers = (Vec<i64>, Vec<Vec<i64>>);
/// The background and the other cells of each of its fields, counted from the corner of them all.
type Shapes = Vec<(i64, Vec<(Point, i64)>)>;

/// The key at some step, with the values that may gain.
struct Sighting {
    numbers: Numbers,
    shapes: Shapes,
    corner: Point,
    gains: Vec<i64>,
    steps: u64,
}

impl Machine {
    fn numbers(&mut self, key: &Key) -> Result<Numbers, Stop> {
        self.execute(&key.prelude, &mut Discard)?;
        let scalars = key.scalars.iter().map(|&id| self.scalar(id)).collect::<Result<_, _>>()?;
        Ok((scalars, key.lists.iter().map(|&list| self.vars.items(list).to_vec()).collect()))
    }

    fn shapes(&mut self, key: &Key) -> Result<(Shapes, Point), Stop> {
        self.execute(&key.before_fields, &mut Discard)?;
        let sheets = key.fields.iter().map(|&id| self.engine.read(id, None, &self.vars));
        let sheets: Vec<Sheet> = sheets.collect::<Result<_, _>>().map_err(|fault| self.stop(fault))?;
        let low = sheets.iter().fold(Rect::EMPTY, |bounds, sheet| bounds.hull(&sheet.bounds())).low;
        // Nearer a wall or a seam, the same shape has another future.
        let corner: Point =
            std::array::from_fn(|a| if self.grid.shape.edges[a] == Edge::Endless { low[a] } else { 0 });
        let moved = |(cell, value)| (geometry::add(cell, geometry::negate(corner)), value);
        Ok((
            sheets.iter().map(|sheet| (sheet.background(), sheet.cells().map(moved).collect())).collect(),
            corner,
        ))
    }

    pub(super) fn run_until_key(&mut self, run: &Run, key: &Key) -> Result<(), Stop> {
        let (mut seen, mut claims) = (FxHashSet::default(), Vec::new());
        loop {
            let (numbers, (shapes, _)) = (self.numbers(key)?, self.shapes(key)?);
            let words = numbers.0.len()
                + numbers.1.iter().map(|list| 4 + list.len()).sum::<usize>()
                + shapes.iter().map(|shape| 4 + (AXES + 1) * shape.1.len()).sum::<usize>();
            claims.push(self.budget.claim(8 * (words as u64 + 24)).map_err(|short| self.stop(short.into()))?);
            if !seen.insert((numbers, shapes)) {
                return Ok(());
            }
            self.step_once(run.rule)?;
        }
    }

    /// Finds a period by Brent's method, so that the fields are read only where all else agrees.
    pub(super) fn run_skipping(
        &mut self,
        run: &Run,
        count: u64,
        key: &Key,
        gains: &[VarId],
    ) -> Result<(), Stop> {
        let (moves_cells, body) = (gains.is_empty(), &self.program.rules[run.rule.index()].body);
        let counters = Effects::of(&self.program, &[body], None).counters(&self.program);
        let gains: BTreeSet<VarId> = gains.iter().chain(&counters).copied().collect();
        let (mut mark, mut steps) = (None::<Sighting>, 0);
        let (then, now) = loop {
            if steps == count {
                return Ok(());
            }
            let numbers = self.numbers(key)?;
            // Step 0 is passed over, as a `var` that the rule works out has only its first value then.
            let is_due = steps.is_power_of_two();
            if is_due || mark.as_ref().is_some_and(|mark| mark.numbers == numbers) {
                let ((shapes, corner), gains) =
                    (self.shapes(key)?, gains.iter().map(|var| self.vars[var.index()]));
                let now = Sighting { numbers, shapes, corner, gains: gains.collect(), steps };
                match mark.take_if(|mark| (&mark.numbers, &mark.shapes) == (&now.numbers, &now.shapes)) {
                    Some(then) => break (then, now),
                    None if is_due => mark = Some(now),
                    None => {}
                }
            }
            self.step_once(run.rule)?;
            steps += 1;
        };
        let period = now.steps - then.steps;
        let periods = (count - steps) / period;
        self.count_steps(periods * period, run.span)?;
        // Until its gains are added, the world is not that of its step.
        self.unrecorded(|this| (0..(count - steps) % period).try_for_each(|_| this.step_once(run.rule)))?;
        for (var, (&then, &now)) in gains.iter().zip(then.gains.iter().zip(&now.gains)) {
            self.gain(*var, [then, now], periods, run.span)?;
        }
        let shift = std::array::from_fn(|axis| {
            i128::from(now.corner[axis] - then.corner[axis]) * i128::from(periods)
        });
        if moves_cells { self.shift_layers(shift, run).map_err(|fault| self.stop(fault)) } else { Ok(()) }
    }

    /// Adds to a variable what it gains in so many periods, from its values a period apart.
    pub(super) fn gain(
        &mut self,
        var: VarId,
        [then, now]: [i64; 2],
        periods: u64,
        span: crate::base::Span,
    ) -> Result<(), Stop> {
        let gained = (i128::from(now) - i128::from(then)).saturating_mul(periods.into());
        let value = narrow(gained.saturating_add(self.vars[var.index()].into()), span).and_then(|value| {
            Some(value)
                .filter(|&value| self.program.vars[var.index()].range.contains(value))
                .ok_or(Fault::overflow(span))
        });
        self.vars[var.index()] = value.map_err(|fault| self.stop(fault))?;
        Ok(())
    }

    fn shift_layers(&mut self, shift: [i128; AXES], run: &Run) -> Result<(), Fault> {
        let shift: Point = shift.map(|c| c.clamp(-1 << 40, 1 << 40) as i64);
        for slot in self.program.clone().layers().filter(|_| shift != ORIGIN) {
            let sheet = self.engine.load(slot)?;
            if !self.grid.extent().covers(&sheet.bounds().moved(shift)) {
                let hint = "keep the answer in a `var`, and name it after `gaining`; the cells then stay where they are";
                return Err(Fault::new(
                    "the cells would move past the grid's last coordinate",
                    run.span,
                    Some(hint),
                    None,
                ));
            }
            let mut moved = Sheet::new(sheet.background());
            sheet.cells().for_each(|(cell, value)| moved.set(geometry::add(cell, shift), value));
            self.engine.store(slot, &moved)?;
        }
        Ok(())
    }
}
