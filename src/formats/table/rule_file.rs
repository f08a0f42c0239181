//! States a decision diagram in the rule language, as one list for each cell that it asks about.
//!
//! A list has a row for each node. An entry is where a row of the next list starts, so a step of the diagram is one
//! addition and one look-up: `by_e[after_n + state@E]`.
//!
//! Many states make long rows that are mostly alike. A long list is shortened in two ways, each for one more look-up:
//! states with equal columns share one, and rows are cut into pieces of which equal ones are kept once.

use std::fmt::Write;
use std::hash::Hash;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::diagram::{KEEP, NodeId};
use super::{Automaton, Excess};
use crate::base::limits::Limit;
use crate::formats::rulestring::state_character;
use crate::ir::Colour;

/// An entry and its comma are two of a rule file's nodes, and using a list costs a few more.
const MOST_ENTRIES: Excess = Excess("entries", Limit::Nodes.most() * 2 / 5);
const MOST_IN_LIST: Excess = Excess("entries in one list", Limit::Entries.most());
/// Before a list is shortened.
const MOST_SPELLED_OUT: Excess = Excess("branches", 8_000_000);
/// A list with fewer entries is left as it is.
const LONG_LIST: usize = 16_384;
const ENTRIES_PER_LINE: usize = 16;

/// One step through the diagram.
struct Lookup {
    name: String,
    /// The expression that chooses the column.
    column: String,
    /// Each state's column, where states share them.
    kinds: Option<Vec<usize>>,
    width: usize,
    /// Row by row, the next look-up's rows. In the last look-up, outcomes.
    entries: Vec<usize>,
}

pub fn write(name: &str, automaton: &Automaton, colours: &[Option<Colour>]) -> Result<String, Excess> {
    let (lookups, outcomes) = lookups(automaton)?;
    let states = automaton.states;
    let (mut lists, mut steps, mut start) = (String::new(), String::new(), String::new());
    for (at, Lookup { name, column, kinds, width, entries }) in lookups.iter().enumerate() {
        let after = lookups.get(at + 1);
        let entry = |&row: &usize| {
            after.map_or_else(|| states.min(outcomes[row] as usize), |after| row * after.width)
        };
        kinds.iter().for_each(|kinds| write_list(&mut lists, &format!("kind_{name}"), kinds, states));
        write_list(&mut lists, &format!("by_{name}"), &entries.iter().map(entry).collect::<Vec<_>>(), *width);
        let result = after.map_or("next".to_owned(), |_| format!("after_{name}"));
        let _ = writeln!(steps, "  let {result} = by_{name}[{start}{column}]");
        start = result + " + ";
    }
    let next = match outcomes[..] {
        [KEEP] => "state".to_owned(),
        [only] => only.to_string(),
        _ if outcomes.contains(&KEEP) => {
            format!(
                "if next == {states} then state else min(next, {})  # {states} leaves a cell as it is",
                states - 1
            )
        }
        _ => "next".to_owned(),
    };
    Ok(format!(
        "# The rule table {name}.\n\
         # Each list takes in one cell's state, and gives the start of a row in the next list. The last gives a state.\n\
         grid plane\nlayer state: 0..{}\nlegend {{\n{}}}\n\n{lists}rule tick {{\n{steps}  state = {next}\n}}\n",
        states - 1,
        legend(colours),
    ))
}

/// The look-ups for the cells that matter, and the outcomes that the last one leads to.
fn lookups(
    Automaton { states, cells, diagram, root }: &Automaton,
) -> Result<(Vec<Lookup>, Vec<NodeId>), Excess> {
    let (mut lookups, mut rows) = (Vec::<Lookup>::new(), vec![*root]);
    for (cell, &direction) in cells.iter().enumerate() {
        if rows.iter().all(|&node| diagram.cell(node) != cell) {
            continue;
        } else if rows.len() * states > MOST_SPELLED_OUT.1 {
            return Err(MOST_SPELLED_OUT);
        }
        let (next_rows, entries) = distinct(rows.iter().flat_map(|&node| diagram.children(node, cell)));
        let (name, column) = match direction {
            "HERE" => ("own".to_owned(), "state".to_owned()),
            _ => (direction.to_lowercase(), format!("state@{direction}")),
        };
        lookups
            .extend(Lookup { name, column, kinds: None, width: *states, entries }.with_kinds().in_pieces());
        let lengths = || lookups.iter().map(|lookup| lookup.entries.len());
        if lengths().any(|length| length > MOST_IN_LIST.1) {
            return Err(MOST_IN_LIST);
        } else if lengths().sum::<usize>() > MOST_ENTRIES.1 {
            return Err(MOST_ENTRIES);
        }
        rows = next_rows;
    }
    Ok((lookups, rows))
}

impl Lookup {
    fn with_kinds(self) -> Self {
        let column = |state| self.entries[state..].iter().step_by(self.width).copied().collect::<Vec<_>>();
        let (columns, kinds) = distinct((0..self.width).map(column));
        if self.entries.len() < LONG_LIST || columns.len() == self.width {
            return self;
        }
        Self {
            column: format!("kind_{}[{}]", self.name, self.column),
            kinds: Some(kinds),
            width: columns.len(),
            entries: (0..columns[0].len())
                .flat_map(|row| columns.iter().map(move |column| column[row]))
                .collect(),
            ..self
        }
    }

    /// One look-up for the piece of the row, and one within the piece.
    fn in_pieces(self) -> Vec<Self> {
        let length = self.width.isqrt().next_power_of_two();
        let padded = |piece: &[usize]| piece.iter().copied().cycle().take(length).collect::<Vec<_>>();
        let (pieces, entries) =
            distinct(self.entries.chunks(self.width).flat_map(|row| row.chunks(length).map(padded)));
        if self.entries.len() < LONG_LIST || entries.len() + pieces.len() * length >= self.entries.len() {
            return vec![self];
        }
        let Self { name, column, .. } = &self;
        let within = Self {
            name: format!("{name}_piece"),
            column: format!("{column} % {length}"),
            kinds: None,
            width: length,
            entries: pieces.concat(),
        };
        vec![
            Self {
                column: format!("{column} / {length}"),
                width: self.width.div_ceil(length),
                entries,
                ..self
            },
            within,
        ]
    }
}

/// The items that differ, in the order in which they first come, and each item's position among those.
fn distinct<T: Hash + Eq>(items: impl Iterator<Item = T>) -> (Vec<T>, Vec<usize>) {
    let mut seen = IndexSet::<T, FxBuildHasher>::default();
    let positions = items.map(|item| seen.insert_full(item).0).collect();
    (seen.into_iter().collect(), positions)
}

/// Each row starts a line.
fn write_list(out: &mut String, name: &str, entries: &[usize], width: usize) {
    let _ = writeln!(out, "def {name} = [");
    for line in entries.chunks(width).flat_map(|row| row.chunks(ENTRIES_PER_LINE)) {
        out.push(' ');
        line.iter().for_each(|entry| _ = write!(out, " {entry},"));
        out.push('\n');
    }
    out.push_str("]\n\n");
}

fn legend(colours: &[Option<Colour>]) -> String {
    let entry = |(state, colour): (usize, &Option<Colour>)| {
        let meaning = if state == 0 { "blank".to_owned() } else { format!("state = {state}") };
        let colour = colour.map_or(String::new(), |[r, g, b]| format!(" \"#{r:02x}{g:02x}{b:02x}\""));
        format!("  \"{}\" {meaning}{colour}\n", state_character(state, colours.len()))
    };
    colours.iter().enumerate().map(entry).collect()
}
