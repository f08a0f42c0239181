//! A rulestring goes in, such as `B36/S23:T80,40`, and a rule file comes out.
//!
//! Every family comes down to one form: a number tallied from the neighbours, and the numbers at which a cell
//! is born or survives. `near` and `wide` read the families into that form, `bounds` reads the grid, and
//! `rule_file` states it all in the rule language. The engines never learn that there was a rulestring.

mod bounds;
mod cursor;
mod hensel;
mod near;
mod neighbourhood;
mod rule_file;
#[cfg(test)]
mod tests;
mod wide;

use std::fmt;
use std::ops::Range;

use super::{MAX_STATES, excerpt::Excerpt};
use crate::base::diagnostic::{Diagnostic, Source};
pub use bounds::Bounds;
use cursor::Cursor;
use neighbourhood::Neighbourhood;

/// It displays in a spelling that Golly accepts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rulestring {
    automaton: Automaton,
    bounds: Option<Bounds>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Automaton {
    spelling: String,
    tally: Tally,
    table: Outcomes,
    /// Those past 1 are dying: they count as dead, and go up by one each step.
    states: usize,
    /// Whether a rule that gives birth in empty space runs as written, and not in Golly's stored form.
    is_literal: bool,
}

/// How a cell's neighbours become one number.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Tally {
    Count(Neighbourhood),
    /// A bit for each of these neighbours, lowest first.
    Bits(&'static [&'static str]),
    /// A bit for each of [`hensel::RING`], where turning or mirroring the neighbours changes nothing.
    Hensel,
}

/// For each tally, whether the cell is alive next.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Outcomes {
    birth: Vec<bool>,
    survival: Vec<bool>,
}

/// What is wrong with some bytes of a rulestring.
#[derive(Clone, Debug)]
pub struct Flaw {
    bytes: Range<usize>,
    message: String,
    hint: Option<String>,
}

impl Flaw {
    fn with_hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// The error, where `text` is what was parsed.
    pub fn within(self, text: &Excerpt) -> Diagnostic {
        let mut error = Diagnostic::error(self.message).with_place(text.place(self.bytes));
        error.hints.extend(self.hint);
        error
    }
}

impl Rulestring {
    pub fn parse(text: &str) -> Result<Self, Flaw> {
        let rule_end = text.find(':').unwrap_or(text.len());
        let mut bounds = Bounds::of_rule(text)?;
        let mut cursor = Cursor::new(text, 0..rule_end);
        let automaton = match text[..rule_end].trim() {
            name if name.eq_ignore_ascii_case("life") => near::read(&mut Cursor::new("B3/S23", 0..6))?,
            _ if wide::is_next(&cursor) => wide::read(&mut cursor, &mut bounds, rule_end..text.len())?,
            _ => near::read(&mut cursor)?,
        };
        Ok(Self { automaton, bounds: bounds.filter(Bounds::is_bounded) })
    }

    /// Whether a text that does not parse was meant as a rulestring, and not as a name or a path.
    pub fn is_meant(text: &str) -> bool {
        let after_letters = text.trim_start_matches(['B', 'b', 'S', 's', '/', '_', ' ']);
        let after_family = text.strip_prefix(['R', 'r', 'W', 'w', 'G', 'g']).unwrap_or(after_letters);
        after_family.starts_with(|c: char| c.is_ascii_digit())
            || text.starts_with("MAP")
            || text.split_once(':').is_some_and(|(rule, _)| Self::parse(rule).is_ok())
    }

    /// A rule file that does the same. Its name is the rulestring, in angle brackets.
    pub fn source(&self) -> Source {
        Source { name: format!("<{self}>"), text: rule_file::write(self) }
    }
}

impl fmt::Display for Rulestring {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.automaton.spelling)?;
        self.bounds.iter().try_for_each(|bounds| write!(f, ":{bounds}"))
    }
}

/// Reads how many states a rule has, where at least `least` must be written.
fn read_states(cursor: &mut Cursor, least: i64) -> Result<usize, Flaw> {
    Ok(cursor.number("the number of states", least..=MAX_STATES as i64)?.max(2) as usize)
}

/// The stretches of a set's members.
fn stretches(set: &[bool]) -> impl Iterator<Item = Range<usize>> {
    let all = set.chunk_by(|a, b| a == b).scan(0, |end, chunk| {
        *end += chunk.len();
        Some((chunk[0], *end - chunk.len()..*end))
    });
    all.filter_map(|(is_member, stretch)| is_member.then_some(stretch))
}
