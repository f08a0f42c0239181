//! Moves as circuits. Each choice's proposals are shifted to their targets, judged there, and the verdict is
//! shifted back.

use rustc_hash::FxHashMap;

use super::gates::{Circuit, Shuffle, Source, Wire};
use super::lower::Lowering;
use super::number::{Bits, Number};
use crate::engine::store::depth::width;
use crate::grid::geometry::{self, AXES, Point, Rect, Seam};
use crate::ir::{Collision, Interval, LUCK_BITS, Move, SlotId, Type};

/// How some movers get to their targets. No two of them share one.
enum Way {
    Step(Point),
    /// The parts of a wrapping region, each with the offset that its cells move by.
    Pieces(Vec<(Rect, Point)>),
    Shuffle(usize),
}

/// The movers that propose to go one way.
struct Party {
    way: Way,
    /// At the movers' cells.
    proposing: Wire,
    /// At the targets.
    arriving: Wire,
    /// At the targets: whether this party's mover is the one whose values are kept.
    winning: Wire,
    /// At the movers' cells.
    going: Wire,
}

impl Way {
    /// A value at the movers' cells, seen from their targets.
    fn forward(&self, circuit: &mut Circuit, wire: Wire) -> Wire {
        self.carry(circuit, wire, false)
    }

    /// A value at the targets, seen from the movers' cells.
    fn back(&self, circuit: &mut Circuit, wire: Wire) -> Wire {
        self.carry(circuit, wire, true)
    }

    fn carry(&self, circuit: &mut Circuit, wire: Wire, back: bool) -> Wire {
        let towards = |step: Point| if back { step } else { geometry::negate(step) };
        match self {
            Self::Step(step) => circuit.shift(wire, towards(*step)),
            Self::Pieces(pieces) => pieces.iter().fold(Wire::FALSE, |all, &(rect, step)| {
                let piece = circuit.fetch(wire, towards(step), if back { rect } else { rect.moved(step) });
                circuit.or(all, piece)
            }),
            Self::Shuffle(shuffle) => circuit.shuffle(wire, *shuffle, back),
        }
    }
}

/// The ways that a step takes, in the order in which they win.
fn ways(circuit: &mut Circuit, step: Point, region: Option<Rect>) -> Vec<Way> {
    if let Some(region) = region {
        return vec![Way::Pieces(pieces(region, step))];
    }
    let grid = circuit.grid;
    if grid.shape.seam == Seam::Plain {
        return vec![Way::Step(step)];
    }
    // A twisted seam can bring two cells to one target, so the second to come takes a second way.
    let (mut arrivals, mut shuffles) = (FxHashMap::<Point, usize>::default(), Vec::<Shuffle>::new());
    for (from, to) in
        grid.extent().cells().filter_map(|cell| Some((cell, grid.locate(geometry::add(cell, step))?)))
    {
        let earlier = arrivals.entry(to).or_default();
        shuffles.resize_with(shuffles.len().max(*earlier + 1), Vec::new);
        shuffles[*earlier].push((from, to));
        *earlier += 1;
    }
    let first = circuit.shuffles.len();
    circuit.shuffles.extend(shuffles);
    (first..circuit.shuffles.len()).map(Way::Shuffle).collect()
}

/// Cuts a region along each axis where a step passes its edge.
fn pieces(region: Rect, step: Point) -> Vec<(Rect, Point)> {
    let mut pieces = vec![(region, step); usize::from(!region.is_empty())];
    for (axis, side) in (0..AXES).zip(region.size()) {
        for index in 0..pieces.len() {
            let (ahead, mut wrapped) = (step[axis].rem_euclid(side), pieces[index]);
            (pieces[index].0.high[axis], pieces[index].1[axis]) = (region.high[axis] - ahead, ahead);
            (wrapped.0.low[axis], wrapped.1[axis]) = (region.high[axis] - ahead, ahead - side);
            pieces.extend((ahead > 0).then_some(wrapped));
        }
    }
    pieces
}

impl Lowering<'_> {
    pub fn movement(&mut self, movement: &Move, rotation: i64, region: Option<Rect>) {
        let (mut parties, mut gone) = (Vec::new(), Wire::FALSE);
        let mut undecided = self.truth(movement.movers);
        for choice in movement.rotated(rotation) {
            let when = self.truth(choice.when);
            let circuit = &mut self.circuit;
            let proposing = circuit.and(undecided, when);
            undecided = circuit.and(undecided, !when);
            if movement.leaving && region.is_none() {
                let on_grid = circuit.shift(Wire::TRUE, choice.step);
                let leaves = circuit.and(proposing, !on_grid);
                gone = circuit.or(gone, leaves);
            }
            for way in ways(circuit, choice.step, region) {
                let arriving = way.forward(circuit, proposing);
                parties.push(Party { way, proposing, arriving, winning: Wire::FALSE, going: Wire::FALSE });
            }
        }

        let (layer, blank) = (self.slot(movement.layer), self.program.slot(movement.layer).blank());
        let mut open = self.truth(movement.into);
        if movement.collision != Collision::Merge {
            let free = self.circuit.member(&layer, &[Interval::exactly(blank)]);
            open = self.circuit.and(open, free);
        }
        let arrived = self.judge(movement.collision, &mut parties, open);
        for party in &mut parties {
            let accepted = match (movement.collision, region) {
                (Collision::Merge, Some(region)) if open == Wire::TRUE => {
                    self.circuit.source(Source::Mask(region))
                }
                (Collision::Merge, _) => party.way.back(&mut self.circuit, open),
                (Collision::Stay, _) => party.way.back(&mut self.circuit, arrived),
                _ => party.way.back(&mut self.circuit, party.winning),
            };
            party.going = self.circuit.and(party.proposing, accepted);
            gone = self.circuit.or(gone, party.going);
        }

        let moved = match (&self.program.slot(movement.layer).ty, movement.collision) {
            (Type::Bool, _) => {
                let was = self.circuit.truth(&layer);
                let stays = self.circuit.and(was, !gone);
                Number::bit(self.circuit.or(stays, arrived))
            }
            (Type::Int, Collision::Merge) => self.merged(movement.layer, &parties, open, gone),
            _ => self.carried(movement.layer, &parties, [arrived, gone], false),
        };
        let mut changes = vec![(movement.layer, moved)];
        for (slots, swaps) in [(&movement.carrying, false), (&movement.swapping, true)] {
            changes.extend(
                slots.iter().map(|&slot| (slot, self.carried(slot, &parties, [arrived, gone], swaps))),
            );
        }
        self.assign(changes);
    }

    /// Decides each party's `winning`, and returns where anyone arrives.
    fn judge(&mut self, collision: Collision, parties: &mut [Party], open: Wire) -> Wire {
        let luck = if let Collision::Random { luck } = collision { Some(self.number(luck)) } else { None };
        let circuit = &mut self.circuit;
        let (mut any, mut several) = (Wire::FALSE, Wire::FALSE);
        for party in parties.iter_mut() {
            party.winning = circuit.and(party.arriving, !any);
            let clash = circuit.and(party.arriving, any);
            (any, several) = (circuit.or(any, party.arriving), circuit.or(several, clash));
        }
        if let Some(luck) = luck {
            let rivals = parties
                .iter()
                .fold(Number::constant(0), |count, party| count.plus(&Number::bit(party.arriving)));
            let scaled = circuit.product(&luck, &rivals);
            let (pick, mut earlier) =
                (circuit.divide(&scaled, &Number::constant(1 << LUCK_BITS)).0, Number::constant(0));
            for party in parties.iter_mut() {
                let picked = circuit.equal(&pick, &earlier);
                party.winning = circuit.and(party.arriving, picked);
                earlier = circuit.summed(&earlier.plus(&Number::bit(party.arriving)));
            }
        }
        let allowed = if collision == Collision::Stay { circuit.and(any, !several) } else { any };
        let arrived = circuit.and(allowed, open);
        parties.iter_mut().for_each(|party| party.winning = circuit.and(party.winning, arrived));
        arrived
    }

    /// A slot whose values go with the winners, leaving a blank or else the target's value.
    fn carried(
        &mut self,
        slot: SlotId,
        parties: &[Party],
        [arrived, gone]: [Wire; 2],
        swaps: bool,
    ) -> Number {
        let (old, blank) = (self.slot(slot), self.program.slot(slot).blank());
        let range = old.range().hull(Interval::exactly(blank));
        let circuit = &mut self.circuit;
        let old = circuit.bits(&old, width(range.low.into(), range.high.into()));
        let bits: Bits = (old.into_iter().enumerate())
            .map(|(index, bit)| {
                let (mut brought, mut left) = (Wire::FALSE, Wire::constant(blank >> index & 1 == 1));
                for party in parties {
                    let theirs = party.way.forward(circuit, bit);
                    brought = circuit.choose(party.winning, theirs, brought);
                    if swaps {
                        let targets = party.way.back(circuit, bit);
                        left = circuit.choose(party.going, targets, left);
                    }
                }
                let remaining = circuit.choose(gone, left, bit);
                circuit.choose(arrived, brought, remaining)
            })
            .collect();
        Number::from_bits(&bits, range)
    }

    /// An integer layer whose movers add up.
    fn merged(&mut self, slot: SlotId, parties: &[Party], open: Wire, gone: Wire) -> Number {
        let (old, circuit) = (self.slot(slot), &mut self.circuit);
        let mut sum = circuit.select(gone, &Number::constant(0), &old);
        for party in parties {
            let brought = circuit.map_bits(&old, |circuit, bit| {
                let sent = circuit.and(bit, party.proposing);
                let brought = party.way.forward(circuit, sent);
                circuit.and(brought, open)
            });
            sum = circuit.lightened(sum.plus(&brought));
        }
        let (overflows, sum) = (circuit.overflows(&sum), circuit.tamed(sum));
        let fits = circuit.member(&sum, &[self.program.slot(slot).range]);
        self.failing = circuit.any([self.failing, overflows, !fits]);
        sum
    }
}
