//! What the checker needs at one place and learns only at a later one. It guesses, and checks the file again if wrong.

use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::series::Table;
use super::series::form::Form;
use crate::base::Span;

/// Each attempt settles the empty lists that are filled from those settled before.
pub const MOST_ATTEMPTS: usize = 12;

#[derive(Default)]
pub struct Guesses {
    pub attempts: usize,
    pub is_wrong: bool,

    /// What the items are of each `var` that starts as `[]`, by its declaration. At first they are taken for numbers.
    pub forms: FxHashMap<usize, Form>,
    /// Those that no assignment has settled yet, each with its first column.
    pub open: FxHashMap<usize, crate::ir::List>,

    /// The strings that are items of lists, each with its start and its length when they lie end to end.
    pub strings: IndexMap<Rc<str>, [i64; 2], FxBuildHasher>,
    /// How many of them earlier attempts found, and so are in the table.
    pub known_strings: usize,
    pub table: Option<Rc<Table>>,
    pub earlier_strings: Vec<Rc<Table>>,

    /// The statements that store a long list of which the run picks an item.
    pub indexed: FxHashSet<Span>,
    /// Those of them that keep it as a table too.
    pub tabled: FxHashSet<Span>,
}

impl Guesses {
    /// Ends an attempt, and says whether another is needed.
    pub fn are_revised(&mut self) -> bool {
        self.attempts += 1;
        self.open.clear();
        self.earlier_strings.extend(self.table.take());
        let known = std::mem::replace(&mut self.known_strings, self.strings.len());
        std::mem::take(&mut self.is_wrong) || known < self.strings.len()
    }

    /// Asks for a table for each list that is indexed.
    pub fn table_lists(&mut self) {
        self.indexed.drain().for_each(|span| self.is_wrong |= self.tabled.insert(span));
    }
}
