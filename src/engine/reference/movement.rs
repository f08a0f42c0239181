//! Moves, one mover at a time: each proposes, rivals are judged, and the winners go.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::field::Evaluator;
use super::layer::Layer;
use crate::engine::{Fault, Outcome};
use crate::grid::geometry::{self, ORIGIN, Point, Rect, reading_order};
use crate::ir::{Collision, LUCK_BITS, Move, SlotId, Type};

/// What one mover tried to do.
#[derive(Clone, Copy, Debug)]
pub struct Proposal {
    pub from: Point,
    /// The position of its choice in the order as rotated, if any choice held.
    pub choice: Option<usize>,
    pub target: Option<Point>,
    pub verdict: Verdict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Moves,
    /// It walks off the grid.
    Leaves,
    OutsideRegion,
    NoChoice,
    Wall,
    /// The target fails `into`.
    Refused,
    /// The target holds the layer already.
    Occupied,
    /// Another mover proposed the same target.
    Collides,
}

/// Every mover's proposal, in reading order.
pub fn proposals(evaluator: &mut Evaluator, movement: &Move) -> Outcome<Vec<Proposal>> {
    let (grid, span) = (evaluator.grid, movement.span);
    let movers = evaluator.finite(movement.movers, span)?;
    let mut region = None;
    if let Some(mask) = movement.region {
        let mask = evaluator.finite(mask, span)?;
        let rect = *region.insert(mask.bounds(0));
        if rect.cells().any(|cell| mask.get(cell) == 0) {
            return Err(Fault::not_rectangle(span));
        }
    }
    let radius = movement.choices.iter().map(|choice| choice.step).fold(ORIGIN, geometry::farthest);
    let area = grid.frame(&movers.rect.grown(radius).hull(&region.unwrap_or(Rect::EMPTY)));
    let rotation = evaluator.scalar(movement.rotation)?;
    let choices =
        movement.rotated(rotation).map(|choice| Ok((choice.step, evaluator.field(choice.when, area)?)));
    let choices: Vec<_> = choices.collect::<Outcome<_>>()?;
    let into = evaluator.field(movement.into, area)?;
    let (layer, blank) =
        (&evaluator.slots[movement.layer.index()], evaluator.program.slot(movement.layer).blank());

    let propose = |from: Point| {
        let choice = choices.iter().position(|(_, when)| when.get(from) != 0);
        let outside = region.is_some_and(|rect| !rect.contains(from));
        let ahead = choice.filter(|_| !outside).map(|index| geometry::add(from, choices[index].0));
        let target =
            ahead.and_then(|point| region.map_or_else(|| grid.locate(point), |rect| Some(rect.wrap(point))));
        let verdict = match target {
            _ if outside => Verdict::OutsideRegion,
            _ if choice.is_none() => Verdict::NoChoice,
            None if movement.leaving => Verdict::Leaves,
            None => Verdict::Wall,
            Some(cell) if into.get(cell) == 0 => Verdict::Refused,
            Some(cell) if movement.collision != Collision::Merge && layer.get(cell) != blank => {
                Verdict::Occupied
            }
            Some(_) => Verdict::Moves,
        };
        Proposal { from, choice, target, verdict }
    };
    let mut proposals: Vec<_> =
        movers.rect.cells().filter(|&cell| movers.get(cell) != 0).map(propose).collect();

    let luck = match movement.collision {
        Collision::Random { luck } => Some(evaluator.field(luck, area)?),
        _ => None,
    };
    for (target, rivals) in rivals(&proposals) {
        let winner = match (movement.collision, &luck) {
            (Collision::Merge, _) => continue,
            (Collision::Stay, _) if rivals.len() > 1 => None,
            (_, Some(luck)) => Some(rivals[(luck.get(target) as usize * rivals.len()) >> LUCK_BITS]),
            _ => Some(rivals[0]),
        };
        rivals
            .iter()
            .filter(|&&rival| Some(rival) != winner)
            .for_each(|&rival| proposals[rival].verdict = Verdict::Collides);
    }
    Ok(proposals)
}

/// The movers that are bound for each target, earliest choice first.
fn rivals(proposals: &[Proposal]) -> Vec<(Point, Vec<usize>)> {
    let mut rivals: FxHashMap<Point, Vec<usize>> = FxHashMap::default();
    for (index, proposal) in proposals.iter().enumerate() {
        if let (Verdict::Moves, Some(target)) = (proposal.verdict, proposal.target) {
            rivals.entry(target).or_default().push(index);
        }
    }
    let mut rivals: Vec<_> = rivals.into_iter().collect();
    rivals.iter_mut().for_each(|(_, movers)| movers.sort_by_key(|&index| proposals[index].choice));
    rivals.sort_by_key(|&(target, _)| reading_order(target));
    rivals
}

/// The slots that the move changes, with their new cells.
pub fn carry_out(evaluator: &mut Evaluator, movement: &Move) -> Outcome<Vec<(SlotId, Arc<Layer>)>> {
    let proposals = proposals(evaluator, movement)?;
    let arrivals = rivals(&proposals);
    let departures =
        || proposals.iter().filter(|proposal| matches!(proposal.verdict, Verdict::Moves | Verdict::Leaves));
    let touched = departures().flat_map(|proposal| [Some(proposal.from), proposal.target]).flatten();
    let touched = touched.fold(Rect::EMPTY, |rect, cell| rect.hull(&Rect::cell(cell)));

    let mut changes = Vec::new();
    for &id in [movement.layer].iter().chain(&movement.carrying).chain(&movement.swapping) {
        let (old, slot) = (&evaluator.slots[id.index()], evaluator.program.slot(id));
        let mut new =
            Layer::new(evaluator.budget, old.rect.hull(&touched), old.background, |cell| old.get(cell))?;
        for proposal in departures() {
            match (movement.swapping.contains(&id), proposal.target) {
                (true, Some(target)) => new.set(proposal.from, old.get(target)),
                _ => new.set(proposal.from, slot.blank()),
            }
        }
        for (target, movers) in &arrivals {
            let mut values = movers.iter().map(|&index| old.get(proposals[index].from));
            if id == movement.layer && movement.collision == Collision::Merge && slot.ty == Type::Int {
                let sum = values.map(i128::from).sum::<i128>() + i128::from(new.get(*target));
                let fitting = i64::try_from(sum).ok().filter(|&sum| slot.range.contains(sum));
                new.set(*target, fitting.ok_or_else(|| Fault::overfull(slot, movement.span, *target))?);
            } else if let Some(value) = values.next() {
                new.set(*target, value);
            }
        }
        changes.push((id, Arc::new(new)));
    }
    Ok(changes)
}
