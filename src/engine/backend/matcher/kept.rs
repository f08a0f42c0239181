//! The matches of one way, kept from one use to the next, and brought up to date by the cheapest means.
//!
//! | What has changed | What is done |
//! |---|---|
//! | Some cells | The anchors whose pictures or weights read those cells are looked at again |
//! | A scalar that the weight reads, such as the key of a `chance` | The weight is worked out wherever the picture fits |
//! | Too much for either, or anything at all under a weight that reads far | The engine within reads the whole field |

use super::formula::Formula;
use super::journal::Journal;
use super::picture::{Picture, Update};
use super::tally::Tally;
use crate::base::memory::{Budget, Claim};
use crate::engine::{Fault, FieldEngine, Outcome, Vars};
use crate::grid::geometry::{Grid, ORIGIN};
use crate::ir::semantics::scalar;
use crate::ir::{NodeId, Nodes, SlotId, Way};

/// A weight takes about as long at one cell here as at so many in a kernel.
const CELLS_IN_KERNEL: u64 = 256;
/// And a kernel takes about as long to start as so many cells take here.
const FEW_CELLS: u64 = 64;

/// All that a way's matches are found from.
pub struct Scene<'a> {
    pub engine: &'a mut dyn FieldEngine,
    pub nodes: &'a Nodes,
    pub grid: &'a Grid,
    pub journal: &'a Journal,
    pub vars: &'a Vars,
}

impl Scene<'_> {
    #[inline]
    pub fn scalar(&mut self, id: NodeId) -> Outcome<i64> {
        scalar::evaluate(self.nodes, id, self.vars, &mut |id| self.engine.aggregate(id, self.vars))
    }
}

pub struct Kept {
    picture: Picture,
    /// `None` if it reads far.
    weight: Option<Formula>,
    /// The values that the weight's scalars had last time.
    scalars: Vec<i64>,
    matches: Found,
    /// Where the picture fits, whatever the weight. Only a weight whose scalars change needs this.
    places: Found,
    claim: Claim,
}

#[derive(Default)]
struct Found {
    tally: Tally,
    /// The position in the journal at which it was right.
    position: Option<u64>,
}

impl Kept {
    pub fn new(way: &Way, nodes: &Nodes, grid: &Grid, budget: &Budget) -> Self {
        let weight = Formula::of(nodes, way.weight);
        let picture = Picture::new(way, weight.as_ref().map_or(ORIGIN, |weight| weight.reach), grid);
        let scalars = vec![0; weight.as_ref().map_or(0, |weight| weight.scalars.len())];
        let (matches, places) = Default::default();
        Self { picture, weight, scalars, matches, places, claim: budget.reserve() }
    }

    /// The slots whose every change it must be told of.
    pub fn slots(&self) -> impl Iterator<Item = SlotId> {
        let weighed = self.weight.iter().flat_map(|weight| &weight.reads).map(|read| read.0);
        self.picture.slots().chain(weighed)
    }

    pub fn matches(&self) -> &Tally {
        &self.matches.tally
    }

    /// Whether the journal has all that has changed since it was last used.
    pub fn is_recent(&self, journal: &Journal) -> bool {
        self.matches.position.is_some_and(|position| journal.since(position).is_some())
    }

    #[inline]
    pub fn refresh(&mut self, way: &Way, scene: &mut Scene) -> Outcome {
        if !self.follow(way, scene)? {
            let sheet = scene.engine.read(way.matches, None, scene.vars)?;
            if sheet.background() != 0 {
                return Err(Fault::matches_everywhere(way.span));
            }
            self.matches.tally = Tally::of(&sheet);
        }
        self.matches.position = Some(scene.journal.end());
        Ok(self.claim.grow_to(self.matches.tally.bytes() + self.places.tally.bytes())?)
    }

    /// Brings the matches up to date without reading them whole, if it can.
    #[inline]
    fn follow(&mut self, way: &Way, scene: &mut Scene) -> Outcome<bool> {
        let (Some(weight), position) = (&mut self.weight, self.matches.position.take()) else {
            return Ok(false);
        };
        let mut is_steady = true;
        for (&id, last) in weight.scalars.iter().zip(&mut self.scalars) {
            let value = scene.scalar(id)?;
            is_steady &= std::mem::replace(last, value) == value;
        }
        if !is_steady {
            return Ok(position.is_some() && self.weigh_afresh(way, scene));
        }
        let weight = (way.weight != NodeId::TRUE).then_some((weight, &self.scalars[..]));
        let (picture, tally) = (&self.picture, &mut self.matches.tally);
        let mut update = Update { picture, tally, weight, grid: scene.grid, cells: scene.engine };
        Ok(position.and_then(|own| scene.journal.since(own)).is_some_and(|changes| update.follow(changes)))
    }

    /// Works the weight out wherever the picture fits, if those places are few.
    #[inline(never)]
    fn weigh_afresh(&mut self, way: &Way, scene: &mut Scene) -> bool {
        let (Found { tally: places, position }, Some(weight)) = (&mut self.places, &mut self.weight) else {
            return false;
        };
        let mut update = Update {
            picture: &self.picture,
            tally: places,
            weight: None,
            grid: scene.grid,
            cells: scene.engine,
        };
        if !position
            .take()
            .and_then(|own| scene.journal.since(own))
            .is_some_and(|changes| update.follow(changes))
        {
            // It may be only the weight that keeps the picture off an endless background.
            match scene.engine.read(way.fits, None, scene.vars) {
                Ok(sheet) if sheet.background() == 0 => *places = Tally::of(&sheet),
                _ => return false,
            }
        }
        *position = Some(scene.journal.end());
        if places.total() > FEW_CELLS.max(scene.grid.extent().volume() / CELLS_IN_KERNEL) {
            return false;
        }
        self.matches.tally = Tally::default();
        places.each(&mut |anchor, _| {
            self.matches.tally.set(anchor, weight.at(anchor, &self.scalars, scene.grid, scene.engine) as u32)
        });
        true
    }
}
