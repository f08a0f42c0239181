//! Words a reduction: which neighbours, cells of a ray or entries of a list decided it.

use super::line::{Line, MOST_LISTED, first_of};
use super::probe::{At, Probe};
use crate::base::Span;
use crate::grid::geometry::{Point, add};
use crate::ir::Type;
use crate::ir::note::{Gathering, Meaning, Over, Part, Seeks};
use crate::lang::check::spell_offset;
use crate::run::value::Value;

/// The most cells of a neighbourhood or a ray that are looked at.
const MOST_CELLS: usize = 1 << 16;
/// The same for a ray that may have no end.
const MOST_ENDLESS_CELLS: usize = 1 << 11;

fn written_at(part: &Part, span: Span) -> impl Iterator<Item = &Part> {
    part.parts.iter().filter(move |inner| inner.span == span)
}

impl Probe<'_> {
    pub fn gathered(&mut self, part: &Part, gathering: &Gathering, at: At) -> Vec<Line> {
        match (gathering.over, part.parts.first().map(|first| &first.meaning)) {
            (Over::Around, Some(Meaning::Offsets(offsets))) if offsets.count() <= MOST_CELLS as i64 => {
                let grid = self.grid;
                let cells =
                    offsets.offsets().filter_map(|step| Some((grid.locate(add(at.cell, step))?, Some(step))));
                self.among(part, gathering, cells.collect(), at).into_iter().collect()
            }
            (Over::Along(end), Some(Meaning::Direction(steps))) if steps.len() == 1 => {
                let stop =
                    end.and_then(|(span, is_included)| Some((written_at(part, span).next()?, is_included)));
                let (cells, ending) = self.ray(steps[0].1, stop, at.cell);
                self.among(part, gathering, cells, at).into_iter().chain(ending.map(Line::plain)).collect()
            }
            (Over::Around | Over::Along(_), _) => Vec::new(),
            (Over::List, _) => {
                let all: Vec<&Part> = written_at(part, gathering.value).collect();
                let result = self.number(part, at);
                let decisive: Vec<&Part> =
                    all.iter().copied().filter(|entry| self.decides(entry, gathering, result, at)).collect();
                self.reasons(if decisive.is_empty() { all } else { decisive }, at)
            }
            (Over::Cells, _) => {
                let is_field = |reading: &Meaning| matches!(reading, Meaning::Term(term) if self.program.nodes.facts(term.node).is_field);
                let is_total =
                    !is_field(&part.meaning) && part.parts.iter().any(|inner| is_field(&inner.meaning));
                let mut reasons = self.reasons(&part.parts, at);
                if is_total {
                    let place = if at.cell == self.cell { "this cell".into() } else { self.name(at.cell) };
                    reasons.iter_mut().for_each(|line| line.text.insert_str(0, &format!("at {place}, ")));
                }
                reasons
            }
        }
    }

    fn decides(&mut self, value: &Part, gathering: &Gathering, result: Option<i64>, at: At) -> bool {
        let found = self.holds(value.when, at).then(|| self.number(value, at)).flatten();
        found.is_some_and(|found| match gathering.seeks {
            Seeks::AllBut(neutral) => found != neutral,
            Seeks::Extreme => Some(found) == result,
        })
    }

    /// The cells of a ray, and what ended it if that was not the grid.
    fn ray(
        &mut self,
        step: Point,
        stop: Option<(&Part, bool)>,
        start: Point,
    ) -> (Vec<(Point, Option<Point>)>, Option<String>) {
        let most = if self.grid.shape.is_endless() { MOST_ENDLESS_CELLS } else { MOST_CELLS };
        let (mut cells, mut met, mut point) = (Vec::new(), rustc_hash::FxHashSet::from_iter([start]), start);
        while cells.len() < most {
            point = add(point, step);
            let Some(cell) = self.grid.locate(point).filter(|&cell| met.insert(cell)) else {
                return (cells, None);
            };
            if let Some((stop, is_included)) = stop
                && self.is_true(stop, At { cell, asker: start })
            {
                cells.extend(is_included.then_some((cell, None)));
                return (cells, Some(format!("{} ends the ray at {}", self.quoted(stop), self.name(cell))));
            }
            cells.push((cell, None));
        }
        (cells, Some(format!("only the ray's first {most} cells are listed")))
    }

    /// Which of the cells decided a reduction. A neighbour comes with its offset.
    fn among(
        &mut self,
        part: &Part,
        gathering: &Gathering,
        cells: Vec<(Point, Option<Point>)>,
        at: At,
    ) -> Option<Line> {
        let value = written_at(part, gathering.value).next()?;
        let Meaning::Term(reading) = &value.meaning else { return None };
        let (result, mut found, mut total) = (self.number(part, at), Vec::new(), 0);
        let is_constant = !self.varies(value);
        for &(cell, step) in &cells {
            let there = At { cell, asker: at.cell };
            if !self.decides(value, gathering, result, there) {
                continue;
            }
            total += 1;
            if total <= MOST_LISTED {
                let name = step.map(spell_offset).filter(|name| !name.starts_with('('));
                let place = self.name(cell) + &name.map_or(String::new(), |name| format!(" ({name})"));
                let is_alike = reading.ty == Type::Bool || gathering.seeks == Seeks::Extreme;
                let is_repeated = is_constant || (total > 1 && is_alike);
                found.push(if is_repeated {
                    place
                } else {
                    format!("{} at {place}", self.shown(reading, there))
                });
            }
        }
        let mut subject = self.quoted(value);
        if let Some(filter) = gathering.filter.and_then(|span| written_at(part, span).next()) {
            subject += &format!(" where {}", self.quoted(filter));
        }
        let usual = match gathering.seeks {
            Seeks::AllBut(neutral) => Value::of(&reading.ty, neutral).to_string(),
            Seeks::Extreme => "absent".into(),
        };
        Some(Line::plain(match (total, cells.len()) {
            (_, 0) => "there is no such cell".into(),
            (0, 1) => format!("{subject} is {usual} at {}", self.name(cells[0].0)),
            (0, count) => format!("{subject} is {usual} at all {count} cells"),
            _ if is_constant => format!("it takes in {}", first_of(found, total)),
            _ => format!("{subject} is {}", first_of(found, total)),
        }))
    }
}
