//! Steps of a small world, which go from one set of planes to another and back.

use std::ops::Range;

use smallvec::SmallVec;

use super::{Routine, Stretch, Supply};

pub struct Relay<'a, 'p> {
    /// For each of the netlist's sources.
    pub feeds: &'a [Feed<'a>],
    /// The first leg reads the first side and writes the second. Each has a plane for each output, and no more.
    pub sides: [&'a mut [&'p mut [u64]]; 2],
    /// The words that each step computes.
    pub legs: &'a [Range<usize>],
}

#[derive(Clone, Copy)]
pub enum Feed<'a> {
    /// This plane of the side that is read.
    Own(usize),
    Fixed(&'a [u64]),
}

impl Relay<'_, '_> {
    pub fn leg_by_leg(self, routine: &(impl Routine + ?Sized), scratch: &mut [u64]) {
        let [mut now, mut next] = self.sides;
        for leg in self.legs {
            let supply = |feed: &_| match *feed {
                Feed::Own(plane) => Supply::Plane(now[plane]),
                Feed::Fixed(plane) => Supply::Plane(plane),
            };
            let supplies: SmallVec<[Supply; 16]> = self.feeds.iter().map(supply).collect();
            routine.run(
                &supplies,
                next,
                Stretch { from: leg.start, to: leg.start, words: leg.len() },
                scratch,
            );
            drop(supplies);
            (now, next) = (next, now);
        }
    }
}
