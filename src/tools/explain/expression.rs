//! Words an expression at a cell: its value, and those of its parts that decided it.

use super::line::{Line, heading, listed};
use super::probe::{At, Probe};
use crate::base::recursion::deeper;
use crate::base::{counted, escape, quote};
use crate::grid::geometry::add;
use crate::ir::note::{Form, Gathering, Items, Meaning, Over, Part, Reading};
use crate::ir::{NodeId, Type};
use crate::lang::check::spell_point;

/// More than `quote` shows, so that it marks a text that is cut.
const MOST_CHARS: usize = 1000;

/// The expression inside any parentheses.
fn bare(mut part: &Part) -> &Part {
    while let (Form::Group, [inner]) = (&part.form, &part.parts[..]) {
        part = inner;
    }
    part
}

/// The operands of a chain of `and`s, or of `or`s.
fn operands(chain: &Part) -> Vec<&Part> {
    let (mut found, mut rest) = (Vec::new(), vec![chain]);
    while let Some(part) = rest.pop().map(bare) {
        if part.form == chain.form { rest.extend(part.parts.iter().rev()) } else { found.push(part) }
    }
    found
}

impl Probe<'_> {
    /// Whether a part has a value that is not known before the run.
    pub fn varies(&self, part: &Part) -> bool {
        match &part.meaning {
            Meaning::Term(reading) => {
                [reading.node, reading.known].iter().any(|&node| self.program.nodes.value(node).is_none())
            }
            Meaning::Members(_) | Meaning::Point(..) => true,
            Meaning::Items(items) => !items.is_constant,
            Meaning::Direction(cases) => cases.iter().any(|case| case.0 != NodeId::TRUE),
            Meaning::Offsets(_) | Meaning::Other => false,
        }
    }

    /// A line for each of the parts that counts at a cell.
    pub fn reasons<'p>(&mut self, parts: impl IntoIterator<Item = &'p Part>, at: At) -> Vec<Line> {
        parts
            .into_iter()
            .filter_map(|part| self.holds(part.when, at).then(|| self.claim(part, at))?)
            .collect()
    }

    /// As [`Self::reasons`], for a line that has given the value already: only a simple part is quoted again.
    pub fn grounds<'p>(&mut self, parts: impl IntoIterator<Item = &'p Part>, at: At) -> Vec<Line> {
        let mut lines = Vec::new();
        for part in parts.into_iter().map(bare) {
            match part.form {
                _ if !self.holds(part.when, at) => {}
                Form::And | Form::Or | Form::List => lines.extend(deeper(|| self.causes(part, at))),
                _ if self.varies(part) => lines.extend(self.claim(part, at)),
                _ => {}
            }
        }
        lines
    }

    /// What a part comes to, and why.
    pub fn claim(&mut self, part: &Part, at: At) -> Option<Line> {
        let part = bare(part);
        if !self.varies(part) {
            return None;
        }
        if let (Form::Not, [operand]) = (&part.form, &part.parts[..]) {
            return deeper(|| self.claim(operand, at));
        }
        let value = match &part.meaning {
            Meaning::Term(reading) => self.shown(reading, at),
            Meaning::Members(members) => {
                let is_notable = |this: &mut Self, reading: &Reading| {
                    this.present(reading, at).is_some_and(|value| value != 0 || reading.ty != Type::Bool)
                };
                let notable: Vec<_> = members.iter().filter(|member| is_notable(self, &member.1)).collect();
                let each = notable
                    .into_iter()
                    .map(|(key, reading)| format!("{} for [{}]", self.shown(reading, at), escape(key)));
                match each.collect::<Vec<_>>() {
                    none if none.is_empty() => self.shown(&members.first()?.1, at),
                    some => listed(some),
                }
            }
            Meaning::Point(..) => self.direction(part, at).map_or("absent".into(), spell_point),
            Meaning::Items(items) => self.items(items, at)?,
            _ => heading(self.direction(part, at)?),
        };
        let text = format!("{} is {value}", self.quoted(part));
        if self.allowance == 0 {
            return Some(Line::plain(text));
        }
        self.allowance -= 1;
        Some(match part.form {
            Form::Shift => self.shifted(text, part, at),
            // One cell's share is no reason for a total, and a path is long.
            Form::Search | Form::Reduce(Gathering { over: Over::Cells, .. }) => {
                Line::over(text, deeper(|| self.causes(part, at)))
            }
            _ => Line::because(text, deeper(|| self.causes(part, at))),
        })
    }

    /// A text itself, or the length of any other list.
    fn items(&mut self, items: &Items, at: At) -> Option<String> {
        let length = self.value(items.length, at)?;
        let Some((list, start)) = &items.text else {
            return Some(format!("a list of {}", counted(length as usize, "item")));
        };
        let start = self.value(*start, at)?;
        let character = |at| char::from_u32(self.machine.vars.item(list, at)? as u32);
        Some(format!(
            "the text {}",
            quote(&(start..start + length).take(MOST_CHARS).filter_map(character).collect::<String>())
        ))
    }

    fn causes(&mut self, part: &Part, at: At) -> Vec<Line> {
        match (&part.form, &part.parts[..]) {
            (Form::And | Form::Or, _) => {
                let (all, decisive) = (operands(part), part.form == Form::Or);
                let is_term = |operand: &&&Part| matches!(operand.meaning, Meaning::Term(_));
                match all.iter().filter(is_term).find(|operand| self.is_true(operand, at) == decisive) {
                    Some(operand) => self.grounds([*operand], at),
                    None => self.grounds(all, at),
                }
            }
            (Form::Def, [arguments @ .., body]) => self.grounds(arguments.iter().chain([body]), at),
            (Form::Reduce(gathering), _) => self.gathered(part, gathering, at),
            (Form::Sample, [coordinates @ .., _]) => self.reasons(coordinates, at),
            (Form::Search, _) => self.path(part, None, at.cell).into_iter().collect(),
            (Form::Index, [whole, index @ ..]) => match (&whole.form, &part.meaning) {
                (Form::Search, Meaning::Term(member)) => {
                    self.path(whole, Some(member.node), at.cell).into_iter().collect()
                }
                _ => self.reasons(index, at),
            },
            (_, parts) => self.reasons(parts, at),
        }
    }

    /// A value that is read at another cell.
    fn shifted(&mut self, text: String, part: &Part, at: At) -> Line {
        let Some((offset, values)) = part.parts.split_first() else { return Line::plain(text) };
        let Some(step) = self.direction(offset, at) else { return Line::plain(text) };
        let Some(other) = self.grid.locate(add(at.cell, step)) else {
            return Line::plain(format!("{text} (off the grid)"));
        };
        let value =
            values.iter().map(|value| (value.when, bare(value))).find(|value| self.holds(value.0, at));
        let causes = value.map(|(_, value)| deeper(|| self.causes(value, other.into()))).unwrap_or_default();
        Line::because(format!("{text} (at {})", self.name(other)), causes)
    }
}
