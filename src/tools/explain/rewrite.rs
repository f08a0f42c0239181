//! Words a rewrite: which match takes the cell, or else how near each pair of pictures came to doing so.
//!
//! The fast engine keeps no reasons, so the matches are found afresh, as the reference engine finds them.

use super::line::{Line, heading, listed};
use super::probe::Probe;
use crate::base::{Span, quote};
use crate::engine::Fault;
use crate::engine::reference::rewrite::Plan;
use crate::grid::geometry::{Point, add, negate};
use crate::ir::note::{Meaning, Note, Part, Terms};
use crate::ir::semantics::rewrite::Match;
use crate::ir::{NodeId, Rewrite, Test, Way};
use crate::run::Machine;
use crate::run::value::Value;

/// The most cells of one way that are tried over the cell in question.
const MOST_PLACINGS: usize = 256;

/// One rewrite, as it is about to happen.
struct Turn<'a> {
    note: &'a Note,
    rewrite: &'a Rewrite,
    terms: &'a [Terms],
    plan: Plan,
}

impl Probe<'_> {
    /// The lines for a rewrite, and whether it writes the cell.
    pub fn rewrite(&mut self, note: &Note, rewrite: &Rewrite, terms: &[Terms]) -> (Vec<Line>, bool) {
        let Machine { engine, vars, .. } = self.machine;
        let plan =
            match Plan::of(rewrite, &mut **engine, (&self.program.nodes, &self.grid), vars, &self.budget) {
                Ok(plan) => plan,
                Err(Fault::Memory(_)) => {
                    return (
                        vec![Line::plain("listing each match needs more memory than the limit allows")],
                        false,
                    );
                }
                // The rewrite itself is about to fail, and says why.
                Err(Fault::Broken(_)) => return (Vec::new(), false),
            };
        let turn = Turn { note, rewrite, terms, plan };
        if let Some(&taker) = turn.plan.taken.iter().find(|&&found| self.is_written(&turn, found, self.cell))
        {
            return (self.taking(&turn, taker), true);
        }
        let mut lines = Vec::new();
        let positions: Vec<usize> = (0..rewrite.ways.len()).collect();
        for ways in positions.chunk_by(|&a, &b| rewrite.ways[a].span == rewrite.ways[b].span) {
            let is_here =
                |&&found: &&Match| ways.contains(&found.way) && self.is_written(&turn, found, self.cell);
            lines.push(match turn.plan.matches.iter().find(is_here) {
                Some(&loser) => self.losing(&turn, loser),
                None => self.nearest_miss(&turn, ways),
            });
        }
        let matches = turn.plan.matches.len();
        lines.push(Line::plain(match turn.plan.taken[..] {
            [] => "nothing matches anywhere".into(),
            [only] if matches == 1 => format!("the only match is {}", self.described(&turn, only)),
            [one] => format!("of {matches} matches, chance takes {}", self.described(&turn, one)),
            ref taken => format!("it takes {} of {matches} matches, all at other cells", taken.len()),
        }));
        (lines, false)
    }

    fn is_written(&self, turn: &Turn, found: Match, cell: Point) -> bool {
        found.writes(turn.rewrite, &self.grid).any(|write| write.0 == cell)
    }

    fn pair(&self, turn: &Turn, way: usize) -> String {
        format!("`{}`", self.written(turn.rewrite.ways[way].span, &turn.note.parts))
    }

    /// "from 1,1 facing east": where the picture's first character lies, and how it is turned.
    fn placing(&self, turn: &Turn, way: usize, anchor: Point) -> String {
        let first = add(anchor, turn.rewrite.ways[way].tests[0].offset);
        let start = self.name(self.grid.locate(first).unwrap_or(first));
        match (turn.terms[way].heading, turn.terms[way].down) {
            (None, None) => format!("at {start}"),
            (None, Some(down)) => format!("from {start} with its bottom to the {}", heading(down)),
            (Some(across @ [x, y, ..]), Some(down)) if down != [-y, x, 0, 0] => {
                format!("from {start} facing {} with its bottom to the {}", heading(across), heading(down))
            }
            (Some(across), _) => format!("from {start} facing {}", heading(across)),
        }
    }

    fn described(&self, turn: &Turn, found: Match) -> String {
        format!("{} {}", self.pair(turn, found.way), self.placing(turn, found.way, found.anchor))
    }

    fn taking(&mut self, turn: &Turn, taker: Match) -> Vec<Line> {
        let Plan { matches, taken } = &turn.plan;
        let own = taker.writes(turn.rewrite, &self.grid).filter(|write| write.0 == self.cell).last();
        let character = quote(&own.map(|write| write.1.character.to_string()).unwrap_or_default());
        let terms = &turn.terms[taker.way];
        let clauses = terms.filter.iter().chain(&terms.weight).flat_map(|&clause| parts(turn.note, clause));
        let text = format!("{} writes {character} here", self.described(turn, taker));
        let total: u64 = matches.iter().map(|found| found.weight).sum();
        let odds = match matches.len() {
            1 => "it is the only match".into(),
            count if turn.rewrite.is_all => {
                format!("it is among the {} taken, of {count} matches", taken.len())
            }
            count if total == count as u64 * taker.weight => format!("chance takes it from {count} matches"),
            count => format!("chance takes it from {count} matches, with weight {} of {total}", taker.weight),
        };
        vec![Line::over(text, self.grounds(clauses, taker.anchor.into())), Line::plain(odds)]
    }

    fn losing(&self, turn: &Turn, loser: Match) -> Line {
        let text =
            format!("{} matches {}", self.pair(turn, loser.way), self.placing(turn, loser.way, loser.anchor));
        let overlaps = |&&taken: &&Match| {
            loser.writes(turn.rewrite, &self.grid).any(|(cell, _)| self.is_written(turn, taken, cell))
        };
        Line::plain(match turn.plan.taken.iter().find(overlaps).filter(|_| turn.rewrite.is_all) {
            Some(&winner) => {
                format!("{text}, but overlaps {}, which wins by chance", self.described(turn, winner))
            }
            None => format!("{text}, but is not chosen"),
        })
    }

    /// Of the placings of some ways that would write the cell, the one with the fewest wrong cells, on the grid if it can be.
    fn nearest(&mut self, turn: &Turn, ways: &[usize]) -> Option<(usize, Point)> {
        let (mut nearest, mut least) = (None, usize::MAX);
        for &position in ways {
            let (Way { tests, writes, .. }, faces) =
                (&turn.rewrite.ways[position], turn.terms[position].faces);
            for (offset, _) in writes.iter().take(MOST_PLACINGS) {
                let point = add(self.cell, negate(*offset));
                let Some(anchor) = self.grid.locate(point).filter(|&anchor| self.holds(faces, anchor)) else {
                    continue;
                };
                let overhangs = tests.iter().any(|test| self.grid.locate(add(anchor, test.offset)).is_none());
                let wrong = tests.iter().filter(|test| !self.passes(test, anchor)).take(least).count();
                let distance = wrong + if overhangs { tests.len() } else { 0 };
                if distance < least {
                    (nearest, least) = (Some((position, anchor)), distance);
                }
            }
        }
        nearest
    }

    fn nearest_miss(&mut self, turn: &Turn, ways: &[usize]) -> Line {
        let pair = self.pair(turn, ways[0]);
        let Some((way, anchor)) = self.nearest(turn, ways) else {
            return Line::plain(format!("{pair} cannot be laid so that it writes here"));
        };
        let wrong: Vec<&Test> =
            turn.rewrite.ways[way].tests.iter().filter(|test| !self.passes(test, anchor)).collect();
        let (terms, placing) = (&turn.terms[way], self.placing(turn, way, anchor));
        if !wrong.is_empty() {
            let text = format!("{pair} does not match here, and comes nearest {placing}");
            return Line::over(text, wrong.into_iter().map(|test| self.mismatch(test, anchor)).collect());
        }
        let text = format!("{pair} fits {placing}, but");
        let failed = [(terms.filter, "its `where` fails"), (terms.weight, "its weight is 0")]
            .into_iter()
            .find_map(|(clause, words)| clause.filter(|own| !self.holds(own.0, anchor)).zip(Some(words)));
        match failed {
            _ if !self.holds(terms.changes, anchor) => Line::plain(format!("{text} would change nothing")),
            Some((clause, words)) => {
                let reasons = self.grounds(parts(turn.note, clause), anchor.into());
                Line::over(format!("{text} {words} at {}", self.name(anchor)), reasons)
            }
            None => Line::plain(format!("{text} would change a cell outside the `where` block")),
        }
    }

    fn passes(&self, test: &Test, anchor: Point) -> bool {
        let cell = self.grid.locate(add(anchor, test.offset));
        cell.is_some_and(|cell| test.passes(|slot| self.machine.engine.cell(slot, cell)))
    }

    /// Says what a cell is, and what a picture needs it to be.
    fn mismatch(&mut self, test: &Test, anchor: Point) -> Line {
        let point = add(anchor, test.offset);
        let Some(cell) = self.grid.locate(point) else {
            return Line::plain(format!("{} is off the grid", self.name(point)));
        };
        let (program, name) = (self.program.clone(), self.name(cell));
        let entry = self.value(program.state, cell).and_then(|state| program.legend.get(state as usize));
        let drawn = entry.map(|entry| entry.glyph.character);
        let spell = |character: char| quote(&character.to_string());
        let wanted = match &test.symbols[..] {
            [only] => spell(only.character),
            all => {
                format!("one of {}", quote(&all.iter().map(|symbol| symbol.character).collect::<String>()))
            }
        };
        if let Some(drawn) =
            drawn.filter(|&drawn| test.symbols.iter().all(|symbol| symbol.character != drawn))
        {
            return Line::plain(format!("{name} is {}, and not {wanted}", spell(drawn)));
        }
        // The cell has values that no character has.
        let nearest =
            test.symbols.iter().find(|symbol| Some(symbol.character) == drawn).unwrap_or(&test.symbols[0]);
        let differences: Vec<String> = (nearest.values.iter())
            .map(|&(slot, value)| (program.slot(slot), value, self.machine.engine.cell(slot, cell)))
            .filter(|(_, wanted, value)| wanted != value)
            .map(|(slot, _, value)| format!("{} is {}", quote(&slot.name), Value::of(&slot.ty, value)))
            .collect();
        Line::plain(format!("{name} is not {wanted}, as {}", listed(differences)))
    }
}

/// The expansion of a clause that one way has. Each way has its own draws.
fn parts(note: &Note, (node, span): (NodeId, Span)) -> Option<&Part> {
    let all = || note.parts.iter().filter(|part| part.span == span);
    all().find(|part| matches!(&part.meaning, Meaning::Term(term) if term.node == node)).or(all().next())
}
