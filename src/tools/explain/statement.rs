//! Words one statement at the cell in question, or finds that it has nothing to do with that cell.

use super::line::{Line, listed};
use super::probe::{At, Probe};
use crate::base::{Place, quote};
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
            let (Form::Write(name, old), Meaning::Term(new)) = (&part.form, &part.meaning) else {
                filter = Some(part).filter(|part| self.varies(part)).or(filter);
                continue;
            };
            let before = Reading { node: *old, known: NodeId::TRUE, ty: new.ty.clone() };
            let (name, was, becomes) = (quote(name), self.shown(&before, at), self.shown(new, at));
            let is_written = self.holds(part.when, at);
            let sources = filter.into_iter().chain(part.parts.iter().filter(move |_| is_written));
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
}
