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
use crate::base::diagnostic::Diagnostic;
pub use bounds::Bounds;
use cursor::Cursor;
use neighbourhood::Neighbourhood;
pub use rule_file::state_character;

const HISTORY: &str = "History";
/// Rules that other programs know by name, and that no shipped file states.
const NAMES: [(&str, &str); 14] = [
    ("HighLife", "B36/S23"),
    ("DayAndNight", "B3678/S34678"),
    ("Seeds", "B2/S"),
    ("DryLife", "B37/S23"),
    ("EightLife", "B3/S238"),
    ("PedestrianLife", "B38/S23"),
    ("LifeWithoutDeath", "B3/S012345678"),
    ("Replicator", "B1357/S1357"),
    ("Diamoeba", "B35678/S5678"),
    ("Maze", "B3/S12345"),
    ("Morley", "B368/S245"),
    ("2x2", "B36/S125"),
    ("tlife", "B3/S2-i34q"),
    ("StarWars", "345/2/4"),
];

/// How Golly holds a rule's worlds in a macrocell file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leaves {
    /// 8 by 8 cells, dead or alive.
    Pictures,
    /// 2 by 2 states.
    States,
}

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
    /// Whether five more states mark where cells have been, as in LifeHistory.
    has_history: bool,
}

/// How a cell's neighbours become one number.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Tally {
    Count(Neighbourhood),
    /// A bit for each of these neighbours, lowest first.
    Bits(&'static [&'static str]),
    /// A bit for each neighbour of a ring, where turning or mirroring it changes nothing.
    Shape(&'static hensel::Ring),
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
    /// Whether a cell that does not survive passes through dying states.
    pub fn is_fading(&self) -> bool {
        self.automaton.states > 2 && !self.automaton.has_history
    }

    pub fn parse(text: &str) -> Result<Self, Flaw> {
        let rule = text.split(':').next().unwrap_or(text).trim_end();
        let start = rule.len().saturating_sub(HISTORY.len());
        let plain = Self::parse_until(text, rule.len());
        if plain.is_ok() || !rule.get(start..).is_some_and(|ending| ending.eq_ignore_ascii_case(HISTORY)) {
            return plain;
        }
        let mut marked = Self::parse_until(text, start)?;
        if marked.automaton.states > 2 {
            let message = "a rule with dying states has no room for a history".to_owned();
            return Err(Flaw { bytes: start..rule.len(), message, hint: None });
        }
        marked.automaton.has_history = true;
        Ok(marked)
    }

    /// The rule that ends at `end`, on the grid after the colon.
    fn parse_until(text: &str, end: usize) -> Result<Self, Flaw> {
        let suffix = text.find(':').unwrap_or(text.len())..text.len();
        let (mut bounds, mut cursor) = (Bounds::of_rule(text)?, Cursor::new(text, 0..end));
        let automaton = match text[..end].trim() {
            name if name.eq_ignore_ascii_case("life") => near::read(&mut Cursor::new("B3/S23", 0..6))?,
            _ if wide::is_next(&cursor) => wide::read(&mut cursor, &mut bounds, suffix)?,
            _ => near::read(&mut cursor)?,
        };
        Ok(Self { automaton, bounds: bounds.filter(Bounds::is_bounded) })
    }

    /// The rule with a well-known name, such as `HighLife` or `HighLifeHistory`.
    pub fn named(name: &str) -> Option<Self> {
        let (name, ending) = name.strip_suffix(HISTORY).map_or((name, ""), |name| (name, HISTORY));
        let (_, rule) = NAMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name))?;
        Self::parse(&format!("{rule}{ending}")).ok()
    }

    /// Golly opens a macrocell file only under its hashing algorithms, and those do not run every rule.
    pub fn leaves(&self) -> Option<Leaves> {
        let Automaton { spelling, table, tally, has_history, .. } = &self.automaton;
        let is_flashing = table.birth[0] && (*has_history || table.survival.last() == Some(&false));
        // Generations, even of two states, has a part after the rule itself.
        let is_generations = match tally {
            Tally::Bits(neighbours) => {
                spelling.len() > "MAP".len() + (2usize << neighbours.len()).div_ceil(6)
            }
            _ => spelling.matches('/').count() == 2,
        };
        match () {
            _ if spelling.starts_with('R') || is_flashing || *tally == Tally::Shape(&hensel::HEX) => None,
            _ if is_generations || *has_history => Some(Leaves::States),
            _ => Some(Leaves::Pictures),
        }
    }

    /// Whether a text that does not parse was meant as a rulestring, and not as a name or a path.
    pub fn is_meant(text: &str) -> bool {
        let after_letters = text.trim_start_matches(['B', 'b', 'S', 's', '/', '_', ' ']);
        let after_family = text.strip_prefix(['R', 'r', 'W', 'w', 'G', 'g']).unwrap_or(after_letters);
        after_family.starts_with(|c: char| c.is_ascii_digit())
            || text.starts_with("MAP")
            || text.split_once(':').is_some_and(|(rule, _)| Self::parse(rule).is_ok())
    }

    /// A rule file that does the same.
    pub fn rule_file(&self) -> String {
        rule_file::write(self)
    }
}

impl fmt::Display for Rulestring {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.automaton.spelling.as_str(), self.automaton.has_history) {
            ("B3/S23", true) => write!(f, "Life{HISTORY}")?,
            (spelling, has_history) => write!(f, "{spelling}{}", if has_history { HISTORY } else { "" })?,
        }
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
