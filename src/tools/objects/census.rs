//! Runs a world until it has settled, and counts what is left.
//!
//! Now and then the world is followed for a while, and the places that its cells visit fall into clusters that are
//! too far apart to affect one another. It has settled if each cluster repeats by itself, and no two will ever meet.
//! That is a proof, so how often it is tried decides only how soon the census ends.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::apgcode::Coder;
use super::cells::{Cells, around, groups};
use super::identify::describe;
use super::lab::{Cycle, Lab, Law, refusal};
use super::separate::separate;
use crate::api::World;
use crate::base::{Error, ErrorKind, Remedy, counted};
use crate::grid::geometry::{self, Point};
use crate::grid::sheet::Sheet;
use crate::ir::analysis::locality::Obstacle;

const VERB: &str = "take a census";
/// Unless a number of steps is stated, a census ends after so many, or once the world has doubled to so many cells.
const USUAL_STEPS: u64 = 1_000_000;
const USUAL_CELLS: u128 = 500_000;
/// A world is followed for an eighth of its age, which is the longest period that is then found. That is at least
/// so many steps, and beyond those, takes in no more than so many cells.
const SHORTEST_WATCH: u64 = 64;
const MOST_WATCHED_CELLS: u128 = 1 << 23;
const FEW_CELLS: u128 = 100;

#[derive(Clone, Debug)]
pub struct Census {
    /// One by which the world had settled.
    pub step: u64,
    /// Each apgcode with its count, the commonest first.
    pub objects: Vec<(String, u64)>,
}

/// Cells that repeat by themselves.
struct Cluster {
    cycle: Cycle,
    /// The lowest and the highest place of any cell on each axis, less the distance gone by then.
    sides: [[f64; 2]; 2],
    /// The cells at each step of the cycle.
    phases: Vec<Cells>,
}

/// Steps the world at most so many times, and a copy of it a little further.
pub fn census(world: &mut World, most_steps: Option<u64>) -> Result<Census, Error> {
    let law = Law::of(world, VERB)?;
    let radius = match &law.local {
        _ if !law.is_on_plane() => {
            return Err(refusal(
                world,
                VERB,
                &Obstacle { reason: "is not a plane", span: world.rules.program.grid_span },
            ));
        }
        Ok(local) => local.radius[0].max(local.radius[1]).max(1),
        Err(obstacle) => return Err(refusal(world, VERB, obstacle)),
    };
    let (start, first_size) = (world.steps(), size(world, &law)?);
    let mut last_size = first_size;
    loop {
        let (age, size) = (world.steps() - start, size(world, &law)?);
        let is_overgrown = most_steps.is_none() && size > USUAL_CELLS.max(2 * first_size);
        let watch = (age / 8).min((MOST_WATCHED_CELLS / size.max(1)) as u64).max(SHORTEST_WATCH);
        let left = most_steps.unwrap_or(USUAL_STEPS) - age;
        // Looking closely at a gun would take far longer than running it.
        let is_growing = size > std::mem::replace(&mut last_size, size) * 17 / 16 + FEW_CELLS;
        let is_worth_a_look = !is_overgrown && (!is_growing || (left == 0 && most_steps.is_some()));
        if is_worth_a_look && let Some(objects) = count(world, &law, radius, watch)? {
            return Ok(Census { step: world.steps(), objects });
        }
        if left == 0 || is_overgrown {
            let (steps, cells) = (counted(age, "step"), counted(size, "cell"));
            return Err(Error::new(
                ErrorKind::Limit,
                format!("the pattern has not settled after {steps}, and has {cells}"),
            )
            .with_hint("a gun or a puffer never settles")
            .with_remedy(Remedy::RaiseSteps));
        }
        world.step((age / 3).max(SHORTEST_WATCH).min(left))?;
    }
}

/// How many cells are not the background.
fn size(world: &World, law: &Law) -> Result<u128, Error> {
    world.wide_population()?.map_or_else(|| Ok(envelope(&mut world.clone(), law, 0)?.count().into()), Ok)
}

/// The places that have a cell at some time from now until so many steps on.
fn envelope(world: &mut World, law: &Law, steps: u64) -> Result<Sheet, Error> {
    let mut places = Sheet::new(0);
    for step in 0..=steps {
        world.step(step.min(1))?;
        for &slot in &law.layers {
            for (corner, squares) in world.sheet(slot)?.tiles() {
                let rows = &mut places.tile_mut(corner, 1)[0];
                squares
                    .iter()
                    .for_each(|square| rows.iter_mut().zip(square).for_each(|(row, word)| *row |= word));
            }
        }
    }
    Ok(places)
}

/// The world's objects, if it has settled and none has a period of more than `watch`.
fn count(world: &World, law: &Law, radius: i64, watch: u64) -> Result<Option<Vec<(String, u64)>>, Error> {
    let places = envelope(&mut world.clone(), law, watch)?;
    world.budget.allows(places.count() * 128)?;
    let places: Vec<[i64; 2]> = places.cells().map(|([x, y, ..], _)| [x, y]).collect();
    let (labels, count) = groups(&places, |place| around(place, 2 * radius));
    let ((cells, setting), mut pieces) = (law.read(world)?, vec![Cells::default(); count]);
    cells.places().zip(&cells.0).for_each(|(place, &cell)| pieces[labels[&place]].0.push(cell));

    let (mut lab, mut known) =
        (Lab::like(world, law, &setting), FxHashMap::<Cells, (Rc<Cluster>, u64)>::default());
    let mut placed = Vec::new();
    for piece in pieces {
        let corner = law.corner(&piece);
        let piece = piece.moved(geometry::negate(corner));
        if !known.contains_key(&piece) {
            let Some(cluster) = Cluster::of(&mut lab, &piece, watch)? else { return Ok(None) };
            known.insert(piece.clone(), (Rc::new(cluster), 0));
        }
        let (cluster, copies) = known.get_mut(&piece).expect("it has just been added");
        *copies += 1;
        placed.push((cluster.clone(), corner));
    }
    let will_meet = |(at, ship): (usize, &(Rc<Cluster>, Point))| {
        placed
            .iter()
            .enumerate()
            .any(|(other_at, other)| other_at != at && ship.0.will_meet(ship.1, other, radius, watch))
    };
    if placed
        .iter()
        .enumerate()
        .filter(|(_, (cluster, _))| cluster.cycle.shift != geometry::ORIGIN)
        .any(will_meet)
    {
        return Ok(None);
    }

    let (coder, mut codes, mut counts) =
        (Coder::new(&mut lab)?, FxHashMap::default(), BTreeMap::<String, u64>::new());
    for (cluster, copies) in known.values() {
        for object in separate(&mut lab, &cluster.phases, cluster.cycle.shift, radius)? {
            let corner = law.corner(&object);
            let object = object.moved(geometry::negate(corner));
            if !codes.contains_key(&object) {
                let code = describe(&mut lab, &coder, &object, watch)?.and_then(|identity| identity.apgcode);
                let nameless = || {
                    Error::new(
                        ErrorKind::Run,
                        "the legend does not draw one of the objects, so it has no apgcode",
                    )
                };
                codes.insert(object.clone(), code.ok_or_else(nameless)?);
            }
            *counts.entry(codes[&object].clone()).or_default() += copies;
        }
    }
    let mut objects: Vec<_> = counts.into_iter().collect();
    objects.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    Ok(Some(objects))
}

impl Cluster {
    fn of(lab: &mut Lab, cells: &Cells, watch: u64) -> Result<Option<Self>, Error> {
        let law = lab.law;
        let Some(cycle) = law.cycle(lab.with(cells)?, watch, |_, _, _| Ok(()))? else { return Ok(None) };
        let (mut phases, mut bytes) = (Vec::new(), 0);
        law.cycle(lab.with(cells)?, watch, |world, cells, corner| {
            phases.push(cells.clone().moved(corner));
            bytes += 3 * size_of_val(&cells.0[..]) as u64;
            Ok(world.budget.allows(bytes)?)
        })?;
        let mut cluster = Self { cycle, sides: [[f64::MAX, f64::MIN]; 2], phases };
        for (step, bounds) in cluster.phases.iter().map(Cells::bounds).enumerate() {
            for axis in 0..2 {
                let (gone, [low, high]) = (cluster.speed(axis) * step as f64, cluster.sides[axis]);
                cluster.sides[axis] = [
                    low.min(bounds.low[axis] as f64 - gone),
                    high.max((bounds.high[axis] - 1) as f64 - gone),
                ];
            }
        }
        Ok(Some(cluster))
    }

    fn speed(&self, axis: usize) -> f64 {
        self.cycle.shift[axis] as f64 / self.cycle.period as f64
    }

    /// Whether this cluster, from a corner, may ever come near enough to another to affect the same cell.
    fn will_meet(&self, corner: Point, (other, theirs): &(Rc<Self>, Point), radius: i64, watch: u64) -> bool {
        let (mut from, mut until, mut is_abreast) = (0f64, f64::INFINITY, true);
        for axis in 0..2 {
            let (apart, near) = ((theirs[axis] - corner[axis]) as f64, 2.0 * radius as f64 + 0.01);
            let low = apart + other.sides[axis][0] - self.sides[axis][1] - near;
            let high = apart + other.sides[axis][1] - self.sides[axis][0] + near;
            let gain = self.speed(axis) - other.speed(axis);
            is_abreast &= gain == 0.0;
            if gain != 0.0 {
                let [a, b] = [low / gain, high / gain];
                (from, until) = (from.max(a.min(b)), until.min(a.max(b)));
            } else if low > 0.0 || high < 0.0 {
                return false;
            }
        }
        // Two that keep abreast have been seen apart in every phase, once both have come round together.
        let together = || {
            (1..=watch / self.cycle.period)
                .any(|times| (times * self.cycle.period).is_multiple_of(other.cycle.period))
        };
        from <= until && !(is_abreast && together())
    }
}
