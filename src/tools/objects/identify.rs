//! Follows a world until it is as it was before, perhaps in another place.

use rustc_hash::FxHashMap;

use super::apgcode::Coder;
use super::cells::Cells;
use super::lab::{Cycle, Lab, Law};
use crate::api::World;
use crate::base::{Error, ErrorKind, Remedy, counted};
use crate::grid::geometry::{ORIGIN, Point, add};

/// Unless a number of steps is stated, the search ends after so many, or once it has looked at so many cells.
const USUAL_STEPS: u64 = 100_000;
const USUAL_CELLS: u64 = 30_000_000;
/// What is kept of each step.
const STEP_BYTES: u64 = 160;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Behaviour {
    Dies,
    Still,
    Oscillates,
    Moves,
}

#[derive(Clone, Debug)]
pub struct Identity {
    pub behaviour: Behaviour,
    pub period: u64,
    /// In each period.
    pub shift: Point,
    /// The steps before the first state that comes round again.
    pub transient: u64,
    /// Only a pattern on a plane has one, and only if the legend draws all of its cells.
    pub apgcode: Option<String>,
}

/// Steps the world at most so many times, and then through one period more.
pub fn identify(world: &mut World, most_steps: Option<u64>) -> Result<Identity, Error> {
    let law = Law::of(world, "tell whether a pattern repeats")?;
    let (mut seen, mut cells_seen) = (FxHashMap::default(), 0);
    for step in 0.. {
        let (moment, _) = law.moment(world)?;
        if let Some(transient) = seen.insert((moment.cells.digest(), moment.setting.clone()), step) {
            // Equal digests are as good as proof, and going round once more is proof.
            let mut lab = Lab::like(world, &law, &moment.setting);
            let coder = Coder::new(&mut lab)?;
            if let Some(identity) = describe(&mut lab, &coder, &moment.cells, step - transient)? {
                return Ok(Identity { transient, ..identity });
            }
        }
        cells_seen += moment.cells.0.len() as u64;
        if most_steps.map_or(step >= USUAL_STEPS || cells_seen > USUAL_CELLS, |most| step >= most) {
            let message = format!("the pattern has not repeated after {}", counted(step, "step"));
            return Err(Error::new(ErrorKind::Limit, message)
                .with_hint("it may grow for ever, or send out spaceships, which a census counts")
                .with_remedy(Remedy::RaiseSteps));
        }
        world.budget.allows(step * STEP_BYTES)?;
        world.step(1)?;
    }
    unreachable!("a world fails at its last step")
}

/// What some cells are, if they come round again in at most so many steps.
pub fn describe(lab: &mut Lab, coder: &Coder, cells: &Cells, most: u64) -> Result<Option<Identity>, Error> {
    let (law, mut phases) = (lab.law, Vec::new());
    let mut code = coder.start(lab, cells)?;
    let world = lab.with(cells)?;
    let cycle = law.cycle(world, most, |world, cells, corner| {
        phases.push((cells.digest(), corner));
        code.see(world, cells)
    })?;
    let Some(Cycle { period, shift }) = cycle.map(|cycle| shortest(cycle, &phases)) else { return Ok(None) };
    let behaviour = match period {
        _ if shift != ORIGIN => Behaviour::Moves,
        1 if cells.0.is_empty() || world.wide_population()? == Some(0) => Behaviour::Dies,
        1 => Behaviour::Still,
        _ => Behaviour::Oscillates,
    };
    Ok(Some(Identity { behaviour, period, shift, transient: 0, apgcode: code.finish(behaviour, period) }))
}

/// The cells may come round several times while the rule goes through its phases once.
fn shortest(cycle: Cycle, phases: &[(i64, Point)]) -> Cycle {
    let divided =
        (1..=cycle.period).filter(|&period| cycle.period.is_multiple_of(period)).find_map(|period| {
            let times = (cycle.period / period) as i64;
            let shift = cycle.shift.map(|side| side / times);
            let follows = |(&(digest, corner), later): (&(i64, Point), &(i64, Point))| {
                (digest, add(corner, shift)) == *later
            };
            (shift.map(|side| side * times) == cycle.shift
                && phases.iter().zip(&phases[period as usize..]).all(follows))
            .then_some(Cycle { period, shift })
        });
    divided.unwrap_or(cycle)
}
