//! Words a move: what the cell's own mover tried and what came of it, and who else was bound for the cell.
//!
//! The plane engine moves whole planes, so the verdict on each mover comes from the reference engine.

use super::line::{Line, heading, listed};
use super::probe::{At, Probe};
use crate::base::{Span, quote};
use crate::engine::reference::Reference;
use crate::engine::reference::movement::{Proposal, Verdict};
use crate::engine::{Fault, FieldEngine, Outcome};
use crate::grid::geometry::{Point, add};
use crate::ir::note::{Clauses, Note, Part};
use crate::ir::{Action, Collision, Move};

/// One move, as it is about to happen.
struct Turn<'a> {
    note: &'a Note,
    movement: &'a Move,
    clauses: &'a Clauses,
    /// The layer's name, quoted.
    mover: String,
    /// The positions of the choices, in the order that they are tried.
    order: Vec<usize>,
    proposals: Vec<Proposal>,
}

impl<'a> Turn<'a> {
    fn parts(&self, clause: Option<Span>) -> impl Iterator<Item = &'a Part> + use<'a> {
        self.note.parts.iter().filter(move |part| Some(part.span) == clause)
    }

    fn step(&self, proposal: &Proposal) -> Option<Point> {
        proposal.choice.map(|choice| self.movement.choices[self.order[choice]].step)
    }
}

impl Probe<'_> {
    /// The lines for a move, and whether anything leaves the cell or comes to it.
    pub fn movement(&mut self, note: &Note, movement: &Move, clauses: &Clauses) -> (Vec<Line>, bool) {
        let proposals = match self.proposals(movement) {
            Ok(proposals) => proposals,
            Err(Fault::Memory(_)) => {
                let line = Line::plain("following each mover needs more memory than the limit allows");
                return (vec![line], false);
            }
            // The move itself is about to fail, and says why.
            Err(Fault::Broken(_)) => return (Vec::new(), false),
        };
        let (cell, count, program) = (self.cell, movement.choices.len(), self.program.clone());
        let rotation = self.value(movement.rotation, cell).unwrap_or(0) as usize;
        let (slot, order) =
            (program.slot(movement.layer), (0..count).map(|at| (at + rotation) % count).collect());
        let turn = Turn { note, movement, clauses, mover: quote(&slot.name), order, proposals };

        let mut lines = Vec::new();
        if let Some(own) = turn.proposals.iter().find(|proposal| proposal.from == cell) {
            lines.push(self.departure(&turn, own));
        } else if self.machine.engine.cell(movement.layer, cell) != slot.blank()
            && self.holds(note.mask, cell)
        {
            let reasons = self.grounds(turn.parts(clauses.filter), cell.into());
            lines.push(Line::because(format!("the {} here does not try to move", turn.mover), reasons));
        }
        for other in turn.proposals.iter().filter(|other| other.target == Some(cell) && other.from != cell) {
            let text =
                format!("the {} at {} {}", turn.mover, self.name(other.from), self.proposal(&turn, other));
            let verdict = self.verdict(&turn, other);
            lines.push(match other.verdict {
                Verdict::Moves if verdict.text == "it moves" => Line::plain(text + ", and arrives"),
                _ => Line::over(text, vec![verdict]),
            });
        }
        let has_effect = turn.proposals.iter().any(|proposal| {
            matches!(proposal.verdict, Verdict::Moves | Verdict::Leaves)
                && (proposal.from == cell) != (proposal.target == Some(cell))
        });
        (lines, has_effect)
    }

    fn proposals(&mut self, movement: &Move) -> Outcome<Vec<Proposal>> {
        let mut reference = Reference::new(self.program.clone(), self.grid, self.budget.clone());
        let (read, _) = self.program.nodes.reads(Action::Move(Box::new(movement.clone())).nodes());
        for slot in read.into_iter().chain([movement.layer]) {
            reference.store(slot, &self.machine.engine.load(slot)?)?;
        }
        reference.proposals(movement, &self.machine.vars)
    }

    fn departure(&mut self, turn: &Turn, own: &Proposal) -> Line {
        let (clauses, at) = (turn.clauses, At::from(own.from));
        let mut lines = self.grounds(turn.parts(clauses.filter).chain(turn.parts(clauses.given)), at);
        let tests: Vec<&Part> = turn.parts(clauses.with).collect();
        if tests.len() == turn.order.len() && own.verdict != Verdict::OutsideRegion {
            let tried = own.choice.filter(|_| !clauses.is_random).map_or(tests.len(), |choice| choice + 1);
            let mut tries = Vec::new();
            for &choice in &turn.order[..tried] {
                let state = if self.is_true(tests[choice], at) { "open" } else { "blocked" };
                let text = format!("{} is {state}", heading(turn.movement.choices[choice].step));
                tries.push(Line::because(text, self.grounds([tests[choice]], at)));
            }
            lines.extend(Line::over("", tries).reasons);
        }
        let (text, verdict) = (format!("the {} here", turn.mover), self.verdict(turn, own));
        let proposal =
            (own.choice.is_some() && own.verdict != Verdict::OutsideRegion).then(|| self.proposal(turn, own));
        match proposal {
            Some(proposal) if lines.is_empty() && verdict.text == "it moves" => {
                Line::plain(format!("{text} {proposal}, and moves"))
            }
            _ => {
                lines.extend(proposal.map(|proposal| Line::plain(format!("it {proposal}"))));
                lines.push(verdict);
                Line { text: text + " tries to move", reasons: lines }
            }
        }
    }

    /// "proposes south, to 2,3".
    fn proposal(&self, turn: &Turn, proposal: &Proposal) -> String {
        let step = turn.step(proposal).unwrap_or_default();
        let text =
            format!("proposes {}{}", heading(step), if turn.clauses.is_random { " by chance" } else { "" });
        let Some(target) = proposal.target else { return text };
        let way = if target == add(proposal.from, step) { "to" } else { "wrapping round to" };
        format!("{text}, {way} {}", self.name(target))
    }

    fn verdict(&mut self, turn: &Turn, proposal: &Proposal) -> Line {
        let (mover, target) = (&turn.mover, proposal.target.unwrap_or(proposal.from));
        let contends = |other: &&Proposal| {
            other.from != proposal.from
                && other.target == proposal.target
                && matches!(other.verdict, Verdict::Moves | Verdict::Collides)
        };
        let rivals: Vec<&Proposal> = turn.proposals.iter().filter(contends).collect();
        let origins = listed(rivals.iter().map(|rival| self.name(rival.from)).collect());
        let meets = format!("it meets the {mover} from {origins}");
        let winner =
            rivals.iter().find(|rival| rival.verdict == Verdict::Moves).map(|rival| self.name(rival.from));
        let way = if turn.movement.collision == Collision::First { "comes first" } else { "wins by chance" };
        Line::plain(match (proposal.verdict, winner) {
            (Verdict::Moves, _) if rivals.is_empty() => "it moves".into(),
            (Verdict::Moves, Some(_)) => format!("{meets}, and they merge"),
            (Verdict::Moves, None) => format!("{meets}, but {way}, so it moves"),
            (Verdict::Collides, Some(winner)) => format!("{meets}; the one from {winner} {way}, so it stays"),
            (Verdict::Collides, None) => format!("{meets}, so it stays"),
            (Verdict::Leaves, _) => "that is off the grid, so it leaves".into(),
            (Verdict::Wall, _) => "that is off the grid, so it stays".into(),
            (Verdict::OutsideRegion, _) => "it is outside the region that movers wrap in, so it stays".into(),
            (Verdict::NoChoice, _) => "no direction is open, so it stays".into(),
            (Verdict::Occupied, _) => format!("{} has {mover} already, so it stays", self.name(target)),
            (Verdict::Refused, _) => {
                let reasons = self.grounds(turn.parts(turn.clauses.into), target.into());
                return Line::because(format!("it stays: {} fails `into`", self.name(target)), reasons);
            }
        })
    }
}
