//! Takes a cluster apart into objects, each of which does by itself just what it does in the cluster.
//!
//! Cells that touch, at one step or from one step to the next, are one island. Two blocks side by side are two
//! objects, but the islands of a pulsar need one another. So an island that goes astray by itself is joined to those
//! near the cell where it does, until none goes astray.

use rustc_hash::{FxHashMap, FxHashSet};

use super::cells::{Cells, around, groups};
use super::lab::Lab;
use crate::base::Error;
use crate::grid::geometry::Point;

/// A phase, and a place in it.
type Event = (usize, [i64; 2]);

struct Islands<'a> {
    phases: &'a [Cells],
    shift: Point,
    radius: i64,
    labels: FxHashMap<Event, usize>,
}

/// The first phase of each object. After the last of `phases`, the first comes again, moved by `shift`.
pub fn separate(lab: &mut Lab, phases: &[Cells], shift: Point, radius: i64) -> Result<Vec<Cells>, Error> {
    let events: Vec<Event> = phases
        .iter()
        .enumerate()
        .flat_map(|(phase, cells)| cells.places().map(move |place| (phase, place)))
        .collect();
    let (labels, count) = groups(&events, |(phase, [x, y])| {
        let near = (phase as i64 - 1..=phase as i64 + 1).map(move |other| {
            let (laps, other) =
                (other.div_euclid(phases.len() as i64), other.rem_euclid(phases.len() as i64));
            (other as usize, [x - laps * shift[0], y - laps * shift[1]])
        });
        near.flat_map(move |(phase, place)| around(place, radius).map(move |place| (phase, place)))
    });
    let islands = Islands { phases, shift, radius, labels };
    let (mut doubtful, mut objects): (Vec<Vec<usize>>, Vec<Vec<usize>>) =
        ((0..count).map(|it| vec![it]).collect(), Vec::new());
    while let Some(mut group) = doubtful.pop() {
        let Some(needed) =
            islands.missed_by(lab, &group).map(|needed| needed.filter(|_| group.len() < count))?
        else {
            objects.push(group);
            continue;
        };
        for others in [&mut doubtful, &mut objects] {
            group.extend(
                others
                    .extract_if(.., |other| needed.is_empty() || other.iter().any(|it| needed.contains(it)))
                    .flatten(),
            );
        }
        doubtful.push(group);
    }
    // Of several islands near a cell that went astray, one may have been enough.
    for at in 0..objects.len() {
        for island in objects[at].clone() {
            let rest: Vec<usize> = objects[at].iter().copied().filter(|&other| other != island).collect();
            if rest.len() > 1
                && islands.missed_by(lab, &[island])?.is_none()
                && islands.missed_by(lab, &rest)?.is_none()
            {
                objects[at] = rest;
                objects.push(vec![island]);
            }
        }
    }
    Ok(objects.iter().map(|group| islands.cells(group, 0)).collect())
}

impl Islands<'_> {
    /// Those of some islands, after so many steps, up to a period.
    fn cells(&self, group: &[usize], step: usize) -> Cells {
        let phase = step % self.phases.len();
        let cells = self.phases[phase].only(|place| group.contains(&self.labels[&(phase, place)]));
        if step == phase { cells } else { cells.moved(self.shift) }
    }

    /// If some islands go astray by themselves, the others that are near the first cell where they do.
    fn missed_by(&self, lab: &mut Lab, group: &[usize]) -> Result<Option<Vec<usize>>, Error> {
        let (law, world) = (lab.law, lab.with(&self.cells(group, 0))?);
        for step in 1..=self.phases.len() {
            world.step(1)?;
            let (found, expected) = (law.read(world)?.0, self.cells(group, step));
            if found != expected {
                let [found, expected] = [found, expected].map(|cells| FxHashSet::from_iter(cells.0));
                let astray = found.symmetric_difference(&expected).map(|cell| [cell.at[0], cell.at[1]]).min();
                let near = astray.into_iter().flat_map(|place| around(place, self.radius));
                let islands = near.filter_map(|place| self.labels.get(&(step - 1, place)).copied());
                return Ok(Some(islands.filter(|island| !group.contains(island)).collect()));
            }
        }
        Ok(None)
    }
}
