//! The pattern files of Golly and other Life programs: RLE, plaintext, Life 1.05 and 1.06, macrocell and MCell.
//!
//! `stream` opens a file and `format` tells what it holds. `read` turns it into a [`Pattern`], `placement` puts
//! that on a grid, and `write` goes the other way. Nothing here knows what a rule means.
//!
//! A pattern has Golly's coordinates, in which a bounded grid is centred on the origin. In a world, the same
//! grid has its top left there.

mod format;
mod placement;
mod read;
#[cfg(test)]
mod tests;
mod write;

use super::MAX_STATES;
use super::excerpt::Excerpt;
use crate::base::diagnostic::{Diagnostic, Place, Source};
use crate::grid::geometry::Rect;
use crate::grid::sheet::Sheet;
use crate::grid::tree::Tree;
pub use format::Format;
pub use placement::{Placed, centre};
pub use read::read;
pub use write::{Contents, Writer};

/// All that a pattern file says.
#[derive(Clone, Debug, Default)]
pub struct Pattern {
    /// The name under which messages show the file.
    pub name: String,
    /// Each cell's state, on a background of 0.
    pub cells: Sheet,
    /// In place of `cells`, those of a large macrocell file.
    pub tree: Option<Tree>,
    pub rule: Option<Excerpt>,
    /// The rule with the words that follow it, since the name of a file may have spaces.
    pub rule_and_words: String,
    /// Why the rule cannot be run, where the file shows that.
    pub rule_error: Option<Diagnostic>,
    /// The text of a `.rule` file that follows the cells.
    pub table: Option<Source>,
    pub generation: i64,
    /// Whether the file gives a position. If it does not, the top left of its data is at the origin.
    pub is_positioned: bool,
    /// The rectangle that the file says it fills. It may be empty or wrong, and never cuts the cells.
    pub frame: Rect,
    pub warnings: Vec<Diagnostic>,
    /// Each state that was higher than all before it, and where it stands.
    highest_states: Vec<(usize, Place)>,
    /// Whether a state that the rule lacks becomes 1, as in MCell, and is no error.
    lowers_states: bool,
}

impl Pattern {
    /// Tests that a rule with so many states has every state that the pattern uses.
    pub fn check_states(&mut self, states: usize) -> Result<(), Diagnostic> {
        let Some((state, place)) = self.highest_states.iter().find(|(state, _)| *state >= states) else {
            return Ok(());
        };
        if self.lowers_states && states >= 2 {
            let warning =
                Diagnostic::warning(format!("the rule has no state {state}, so such cells start in state 1"));
            self.warnings.push(warning.with_place(place.clone()));
            let lowered = (0..MAX_STATES).map(|state| if state < states { state as i64 } else { 1 });
            self.cells = self.cells.translated(&lowered.collect::<Vec<_>>());
            return Ok(());
        }
        let hint = match states {
            0 => "the rule file has no `legend`, which is what numbers the states".to_owned(),
            _ => format!("the rule's states are numbered 0 to {}", states - 1),
        };
        Err(Diagnostic::error(format!("the rule has no state {state}"))
            .with_place(place.clone())
            .with_hint(hint))
    }

    fn note_state(&mut self, state: usize, place: impl FnOnce() -> Place) {
        if state > self.highest_states.last().map_or(0, |(highest, _)| *highest) {
            self.highest_states.push((state, place()));
        }
    }
}
