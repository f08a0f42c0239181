//! Words one statement at the cell in question, or finds that it has nothing to do with that cell.

use super::line::{Line, listed};
use super::probe::{At, Probe};
use crate::base::{Place, counted, quote};
use crate::ir::NodeId;
use crate::ir::note::{Event, Form, Meaning, Note, Part, Reading};

/// Reasons are given for at most this many targets of an assignment that changes none.
const MOST_UNCHANGED: usize = 2;

pub struct Account {
    pub line: Line,
    /// Whether the statement changes the cell, or fails there.
    pub has_effect: bool,
    /// Whether later statements may depend on it.
    pub is_context: bool,
}

impl Probe<'_> {
    pub fn statement(&mut self, note: &Note) -> Option<Account> {
        let at = At::from(self.cell);
        let (reasons, has_effect) = match &note.event {
            Event::Move(movement, clauses) => self.movement(note, movement, clauses),
            Event::Rewrite(rewrite, terms) => self.rewrite(note, rewrite, terms),
            _ if !self.holds(note.mask, at) => return None,
            Event::Require(failing) if !self.holds(*failing, at) => return None,
            Event::Require(_) => (self.reasons(&note.parts, at), true),
            Event::Value | Event::Test(_) => (self.reasons(&note.parts, at), false),
            Event::Assign => self.assignment(&note.parts, at),
        };
        if reasons.is_empty() {
            return None;
        }
        let mut text = format!("line {}", Place::of(self.source, note.span, "").line);
        for &pass in &note.passes {
            text += &format!(", pass {}", self.value(pass, at)? + 1);
        }
        let word = if let Event::Test(word) = note.event { format!("{word} ") } else { String::new() };
        text += &format!(": {word}{}", self.written(note.span, &note.parts));
        let is_context = matches!(note.event, Event::Value | Event::Test(_));
        Some(Account { line: Line::over(text, reasons), has_effect, is_context })
    }

    /// The targets that change, or else all of them, and whether a layer changes.
    fn assignment(&mut self, parts: &[Part], at: At) -> (Vec<Line>, bool) {
        let (mut changed, mut others, mut has_effect) = (Vec::new(), Vec::new(), false);
        // An assignment's `where` is lowered just before the targets that it limits.
        let mut filter = None;
        for part in parts {
            if let &Form::Edit(ref name, length, appends) = &part.form {
                let is_written = self.holds(part.when, at);
                let sources = filter.into_iter().chain(part.parts.iter().filter(move |_| is_written));
                let text = format!("{} {}", quote(name), self.edit(part, length, appends, at));
                if is_written { &mut changed } else { &mut others }.push((text, sources.collect::<Vec<_>>()));
                continue;
            }
            let (Form::Write(name, old), Meaning::Term(new)) = (&part.form, &part.meaning) else {
                filter = Some(part).filter(|part| self.varies(part)).or(filter);
                continue;
            };
            let before = Reading { node: *old, known: NodeId::TRUE, ty: new.ty.clone() };
            let (name, was, becomes) = (quote(name), self.shown(&before, at), self.shown(new, at));
            let is_written = self.holds(part.when, at);
            let sources: Vec<_> =
                filter.into_iter().chain(part.parts.iter().filter(move |_| is_written)).collect();
            if is_written && was != becomes {
                has_effect |= self.program.nodes.facts(*old).is_field;
                changed.push((format!("{name} goes from {was} to {becomes}"), sources));
            } else {
                others.push((format!("{name} stays {was}"), sources));
            }
        }
        if changed.is_empty() && others.len() > MOST_UNCHANGED {
            return (vec![Line::plain(listed(others.into_iter().map(|(text, _)| text).collect()))], false);
        }
        let told = if changed.is_empty() { others } else { changed };
        let lines = told.into_iter().map(|(text, sources)| Line::because(text, self.grounds(sources, at)));
        (lines.collect(), has_effect)
    }

    /// What becomes of a list of some length.
    fn edit(&mut self, part: &Part, length: NodeId, appends: bool, at: At) -> String {
        let items =
            |count: Option<i64>| count.map_or("items".into(), |count| counted(count as usize, "item"));
        let given =
            if let Meaning::Items(given) = &part.meaning { self.value(given.length, at) } else { None };
        let old = items(self.value(length, at));
        match (self.holds(part.when, at), appends) {
            (false, _) => format!("keeps its {old}"),
            (true, true) => format!("has {old}, and gains {}", items(given)),
            (true, false) => format!("gets {} in place of its {old}", items(given)),
        }
    }
}
