//! Runs that watch a stated key: until it repeats, or for so many steps that the repeats are skipped.

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::{Discard, Machine, Stop};
use crate::engine::{Fault, narrow};
use crate::grid::geometry::{self, AXES, Edge, ORIGIN, Point, Rect};
use crate::grid::sheet::Sheet;
use crate::ir::analysis::effects::Effects;
use crate::ir::{Key, Run, VarId};

/// A run fails when so many of its periods have differed from the next.
const MOST_DOUBTS: u32 = 64;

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

impl Sighting {
    /// What each value has gained by a later sighting, and if that matters, how far the cells have moved.
    fn growth(&self, later: &Self, moves_cells: bool) -> Vec<i128> {
        let corners = self.corner.iter().zip(&later.corner).filter(|_| moves_cells);
        let pairs = self.gains.iter().zip(&later.gains).chain(corners);
        pairs.map(|(&then, &now)| i128::from(now) - i128::from(then)).collect()
    }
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

    fn sight(
        &mut self,
        key: &Key,
        numbers: Numbers,
        gains: &BTreeSet<VarId>,
        steps: u64,
    ) -> Result<Sighting, Stop> {
        let ((shapes, corner), gains) = (self.shapes(key)?, gains.iter().map(|var| self.vars[var.index()]));
        Ok(Sighting { numbers, shapes, corner, gains: gains.collect(), steps })
    }

    /// Steps until the key repeats after at least so many steps, and gives both sightings; or else until `steps` ends.
    /// It goes by Brent's method, so that the fields are read only where all else agrees.
    fn find_repeat(
        &mut self,
        (run, key): (&Run, &Key),
        gains: &BTreeSet<VarId>,
        steps: Range<u64>,
        least: u64,
    ) -> Result<Option<[Sighting; 2]>, Stop> {
        let mut mark = None::<Sighting>;
        for step in steps.clone() {
            let (numbers, taken) = (self.numbers(key)?, step - steps.start);
            let is_due = taken == 0 || (taken >= least && taken.is_power_of_two());
            let may_match =
                mark.as_ref().is_some_and(|mark| step - mark.steps >= least && mark.numbers == numbers);
            if is_due || may_match {
                let now = self.sight(key, numbers, gains, step)?;
                match mark.take_if(|mark| may_match && mark.shapes == now.shapes) {
                    Some(then) => return Ok(Some([then, now])),
                    None if is_due => mark = Some(now),
                    None => {}
                }
            }
            self.step_once(run.rule)?;
        }
        Ok(None)
    }

    /// A period is trusted once the next has gained as much, since the first may start from a `var`'s first value.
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
        let (mut steps, mut least, mut doubts) = (0, 1, 0);
        let (then, now) = loop {
            let Some([first, then]) = self.find_repeat((run, key), &gains, steps..count, least)? else {
                return Ok(());
            };
            let period = then.steps - first.steps;
            steps = count.min(then.steps.saturating_add(period));
            (then.steps..steps).try_for_each(|_| self.step_once(run.rule))?;
            if steps == count {
                return Ok(());
            }
            let now = self.numbers(key).and_then(|numbers| self.sight(key, numbers, &gains, steps))?;
            let is_back = (&now.numbers, &now.shapes) == (&then.numbers, &then.shapes);
            if is_back && first.growth(&then, moves_cells) == then.growth(&now, moves_cells) {
                break (then, now);
            }
            // The true period may be a multiple of this one.
            (least, doubts) = (period + 1, doubts + 1);
            if doubts == MOST_DOUBTS {
                let message = "this key repeats, but the periods that follow it differ";
                let hint = "add to the key whatever decides how the run goes on, or how much it gains";
                return Err(self.stop(Fault::new(message, run.span, Some(hint), None)));
            }
        };
        let period = now.steps - then.steps;
        let periods = (count - steps) / period;
        (0..(count - steps) % period).try_for_each(|_| self.step_once(run.rule))?;
        self.count_steps(periods * period, run.span)?;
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
