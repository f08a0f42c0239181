//! Reads a `@TREE`: three parameters, then a line for each node of a decision diagram, with the root last.
//!
//! A node is its depth, and then an entry for each state of the cell that it asks about. At depth 1 the entries are
//! next states. Above that they are earlier nodes, numbered from 0.

use super::diagram::{Diagram, NodeId};
use super::{Automaton, Section};
use crate::base::{Diagnostic, quote, suggest};
use crate::formats::MAX_STATES;

const PARAMETERS: [&str; 3] = ["num_states", "num_neighbors", "num_nodes"];

pub fn read(section: Section) -> Result<Automaton, Diagnostic> {
    let mut values = [None; 3];
    for (key, value) in section.lines().filter_map(|line| line.split_once('=')) {
        let key = key.trim();
        let known = PARAMETERS.iter().position(|&known| known == key).ok_or_else(|| {
            let error = section.error(key, format!("a tree has no parameter {}", quote(key)));
            error.with_hint(suggest(key, PARAMETERS.into_iter()))
        })?;
        values[known] = Some(value.trim());
    }
    let lines = || section.lines().filter(|line| !line.contains('='));
    let last = lines().last().unwrap_or(&section.text[..0]);
    let value = |key: usize| {
        let message = format!("the tree does not state its `{}`", PARAMETERS[key]);
        values[key].ok_or_else(|| section.error(lines().next().unwrap_or(last), message))
    };
    let states = section.number(value(0)?, "the number of states", 2..=MAX_STATES)?;
    let cells: &[&str] = match value(1)? {
        "4" => &["N", "W", "E", "S", "HERE"],
        "8" => &["NW", "NE", "SW", "SE", "N", "W", "E", "S", "HERE"],
        other => return Err(section.error(other, "a tree has 4 or 8 neighbours")),
    };
    let (mut diagram, mut nodes) = (Diagram::new(states), Vec::<(usize, NodeId)>::new());
    for line in lines() {
        let mut words = line.split_whitespace();
        let depth = section.number(words.next().unwrap_or(line), "a depth", 1..=cells.len())?;
        if words.clone().count() != states {
            let message =
                format!("a node has its depth and {states} entries, and this has {}", words.count());
            return Err(section.error(line, message));
        }
        let child = |word: &str| match word.parse().ok().and_then(|number: usize| nodes.get(number)) {
            _ if depth == 1 => section.number(word, "a state", 0..=states - 1).map(|state| state as NodeId),
            Some(&(below, node)) if below == depth - 1 => Ok(node),
            Some((below, _)) => {
                Err(section.error(word, format!("this node has depth {below}, not {}", depth - 1)))
            }
            None => Err(section.error(word, "no earlier node has this number")),
        };
        let stretches = words.zip(0..=u8::MAX).map(|(word, state)| Ok((state, child(word)?)));
        let node = diagram.node(cells.len() - depth, stretches.collect::<Result<_, Diagnostic>>()?);
        nodes.push((depth, node.map_err(|excess| excess.of(section, line))?));
    }
    let stated = value(2)?;
    match nodes.last() {
        _ if stated.parse() != Ok(nodes.len()) => Err(section
            .error(stated, format!("the tree has {} nodes", nodes.len()))
            .with_hint("was the file cut off?")),
        Some(&(depth, root)) if depth == cells.len() => Ok(Automaton { states, cells, diagram, root }),
        _ => {
            Err(section
                .error(last, format!("the last node is the root, so its depth must be {}", cells.len())))
        }
    }
}
