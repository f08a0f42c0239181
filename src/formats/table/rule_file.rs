//! States a decision diagram in the rule language, as one list for each cell that it asks about.
//!
//! A list has a row for each node. An entry is where a row of the next list starts, so a step of the diagram is one
//! addition and one look-up: `by_e[after_n + state@E]`.

use std::fmt::Write;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::diagram::{KEEP, NodeId};
use super::{Automaton, Excess};
use crate::base::limits::Limit;
use crate::formats::rulestring::state_character;
use crate::ir::Colour;

/// An entry and its comma are two of a rule file's nodes, and using a list costs a few more.
const MOST_ENTRIES: Excess = Excess("entries", Limit::Nodes.most() * 2 / 5);
const MOST_IN_LIST: Excess = Excess("entries for one neighbour", Limit::Entries.most());
/// Before equal columns are shared.
const MOST_SPELLED_OUT: Excess = Excess("branches", 8_000_000);
/// Sharing equal columns costs another look-up, which is worth so many entries.
const LEAST_SAVING: usize = 4096;
const ENTRIES_PER_LINE: usize = 16;

/// The look-up for one cell.
struct Lookup {
    direction: &'static str,
    /// Each state's column, where states share them.
    kinds: Option<Vec<usize>>,
    /// For each row, the next look-up's row. In the last look-up, an outcome.
    columns: Vec<Vec<usize>>,
}

pub fn write(name: &str, automaton: &Automaton, colours: &[Option<Colour>]) -> Result<String, Excess> {
    let (lookups, outcomes) = lookups(automaton)?;
    let states = automaton.states;
    let outcome = |row: usize| (outcomes[row] as usize).min(states);
    let (mut lists, mut steps, mut row) = (String::new(), String::new(), None);
    for (at, Lookup { direction, kinds, columns }) in lookups.iter().enumerate() {
        let (side, mut column) = match *direction {
            "HERE" => ("own".to_owned(), "state".to_owned()),
            _ => (direction.to_lowercase(), format!("state@{direction}")),
        };
        if let Some(kinds) = kinds {
            write_list(&mut lists, &format!("kind_{side}"), kinds, states);
            column = format!("kind_{side}[{column}]");
        }
        let entry = |next: usize| {
            lookups.get(at + 1).map_or_else(|| outcome(next), |after| next * after.columns.len())
        };
        let entries =
            (0..columns[0].len()).flat_map(|row| columns.iter().map(move |column| entry(column[row])));
        write_list(&mut lists, &format!("by_{side}"), &entries.collect::<Vec<_>>(), columns.len());
        let name = if at + 1 < lookups.len() { format!("after_{side}") } else { "next".to_owned() };
        let start = row.replace(name.clone()).map_or(String::new(), |row| row + " + ");
        let _ = writeln!(steps, "  let {name} = by_{side}[{start}{column}]");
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
    let (mut lookups, mut rows, mut entries) = (Vec::new(), vec![*root], 0);
    for (cell, &direction) in cells.iter().enumerate() {
        if rows.iter().all(|&node| diagram.cell(node) != cell) {
            continue;
        } else if rows.len() * states > MOST_SPELLED_OUT.1 {
            return Err(MOST_SPELLED_OUT);
        }
        let (mut next_rows, mut columns) =
            (IndexSet::<_, FxBuildHasher>::default(), vec![Vec::new(); *states]);
        for &node in &rows {
            let children = columns.iter_mut().zip(diagram.children(node, cell));
            children.for_each(|(column, child)| column.push(next_rows.insert_full(child).0));
        }
        let mut distinct = IndexSet::<_, FxBuildHasher>::default();
        let kinds: Vec<usize> = columns.iter().map(|column| distinct.insert_full(column).0).collect();
        let is_shared = rows.len() * (states - distinct.len()) >= LEAST_SAVING;
        if is_shared {
            columns = distinct.into_iter().cloned().collect();
        }
        entries += rows.len() * columns.len();
        if rows.len() * columns.len() > MOST_IN_LIST.1 {
            return Err(MOST_IN_LIST);
        } else if entries > MOST_ENTRIES.1 {
            return Err(MOST_ENTRIES);
        }
        lookups.push(Lookup { direction, kinds: is_shared.then_some(kinds), columns });
        rows = next_rows.into_iter().collect();
    }
    Ok((lookups, rows))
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
