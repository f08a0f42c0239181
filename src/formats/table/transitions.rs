//! Reads a `@TABLE`: three descriptors, then variables and transitions, of which the first that matches is taken.
//!
//! ```text
//! n_states:3
//! neighborhood:vonNeumann
//! symmetries:rotate4
//! var a={1,2}
//! 0,a,0,0,0,a     # the cell, its neighbours, and its next state
//! ```

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::diagram::{Diagram, KEEP, NO_MATCH, NodeId};
use super::symmetry::{NEIGHBOURHOODS, Neighbourhood, Symmetry, images};
use super::{Automaton, Excess, Section};
use crate::base::{Diagnostic, quote, suggest, suggestion};
use crate::formats::MAX_STATES;

const MOST_TRANSITIONS: Excess = Excess("transitions", 1_000_000);
const MOST_VARIABLES: Excess = Excess("variables", 100_000);
const DESCRIPTORS: [&str; 3] = ["n_states", "neighborhood", "symmetries"];

/// A position in [`Reader::sets`]. Each state's own number is the set of that state alone.
type SetId = usize;

#[derive(Clone)]
struct Variable {
    /// In the order in which a bound variable takes them.
    states: Vec<u8>,
    set: SetId,
}

struct Reader<'a> {
    section: Section<'a>,
    states: usize,
    neighbourhood: &'static Neighbourhood,
    symmetry: Symmetry,
    variables: FxHashMap<&'a str, Variable>,
    sets: IndexSet<Vec<RangeInclusive<u8>>, FxBuildHasher>,
    diagram: Diagram,
    transitions: usize,
    /// Diagrams for stretches of the transitions, in order. Their lengths are the bits of `transitions`, so each
    /// transition is merged only a logarithmic number of times.
    merged: Vec<NodeId>,
}

pub fn read(section: Section) -> Result<Automaton, Diagnostic> {
    let mut reader = Reader::new(section)?;
    let mut last = section.text;
    for line in section.lines().filter(|line| descriptor(line).is_none()) {
        match line.split_at_checked(3) {
            Some((word, rest)) if word.eq_ignore_ascii_case("var") && rest.starts_with([' ', '\t']) => {
                reader.variable(rest)?
            }
            _ => reader.transition(line)?,
        }
        last = line;
    }
    let Reader { states, neighbourhood, mut diagram, merged, .. } = reader;
    let root = merged.into_iter().try_rfold(KEEP, |later, first| diagram.or_else(first, later));
    Ok(Automaton {
        states,
        cells: neighbourhood.cells,
        root: root.map_err(|excess| excess.of(section, last))?,
        diagram,
    })
}

/// A line's position among the descriptors, and its value.
fn descriptor(line: &str) -> Option<(usize, &str)> {
    let (key, value) = line.split_once(':')?;
    Some((DESCRIPTORS.iter().position(|known| known.eq_ignore_ascii_case(key.trim()))?, value.trim()))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || ",={}".contains(c)).filter(|word| !word.is_empty())
}

impl<'a> Reader<'a> {
    /// As in Golly, the last value of a descriptor holds for the whole table.
    fn new(section: Section<'a>) -> Result<Self, Diagnostic> {
        let mut values = [None; 3];
        for line in section.lines() {
            match (descriptor(line), line.split_once(':')) {
                (Some((key, value)), _) => values[key] = Some(value),
                (None, Some((key, _))) if !key.contains([',', '=']) => {
                    let error = section.error(key, format!("a table has no descriptor {}", quote(key)));
                    return Err(error.with_hint(suggest(key, DESCRIPTORS.into_iter())));
                }
                _ => {}
            }
        }
        let value = |key: usize| {
            values[key].ok_or_else(|| {
                let first = section.lines().find(|line| descriptor(line).is_none()).unwrap_or(&section.text[..0]);
                section.error(first, format!("the table does not state its `{}`", DESCRIPTORS[key]))
                    .with_hint("a table starts with lines such as `n_states:4`, `neighborhood:Moore` and `symmetries:none`")
            })
        };
        let states = section.number(value(0)?, "the number of states", 2..=MAX_STATES)?;
        let choose = |key: usize, names: Vec<&str>| {
            let name = value(key)?;
            names.iter().position(|known| known.eq_ignore_ascii_case(name)).ok_or_else(|| {
                let message = format!("the table's `{}` cannot be {}", DESCRIPTORS[key], quote(name));
                section.error(name, message).with_hint(suggest(name, names.into_iter()))
            })
        };
        let neighbourhood =
            &NEIGHBOURHOODS[choose(1, NEIGHBOURHOODS.iter().map(|known| known.name).collect())?];
        let symmetries = neighbourhood.symmetries;
        Ok(Self {
            section,
            states,
            neighbourhood,
            symmetry: symmetries[choose(2, symmetries.iter().map(|known| known.0).collect())?].1,
            variables: FxHashMap::default(),
            sets: (0..=(states - 1) as u8).map(|state| vec![state..=state]).collect(),
            diagram: Diagram::new(states),
            transitions: 0,
            merged: Vec::new(),
        })
    }

    /// `a={1,2,b}`
    fn variable(&mut self, text: &'a str) -> Result<(), Diagnostic> {
        let mut words = words(text);
        let (name, mut states, mut is_member) = (words.next(), Vec::new(), [false; MAX_STATES]);
        for word in words {
            let members = match self.variables.get(word) {
                Some(other) => &other.states[..],
                None => &[self.state(word)? as u8],
            };
            states.extend(
                members.iter().filter(|&&state| !std::mem::replace(&mut is_member[usize::from(state)], true)),
            );
        }
        let Some(name) = name.filter(|_| !states.is_empty()) else {
            let error = self.section.error(text.trim(), "this variable has no states");
            return Err(error.with_hint("a variable is written as `var a={1,2}`"));
        };
        if self.variables.len().max(self.sets.len() - self.states) == MOST_VARIABLES.1 {
            return Err(MOST_VARIABLES.of(self.section, name));
        }
        let mut sorted = states.clone();
        sorted.sort_unstable();
        let ranges = sorted.chunk_by(|a, b| b - a == 1).map(|chunk| chunk[0]..=chunk[chunk.len() - 1]);
        self.variables.insert(name, Variable { states, set: self.sets.insert_full(ranges.collect()).0 });
        Ok(())
    }

    fn state(&self, word: &str) -> Result<usize, Diagnostic> {
        if word.starts_with(|first: char| first.is_ascii_digit() || first == '-') {
            return self.section.number(word, "a state", 0..=self.states - 1);
        }
        let mut error = self.section.error(word, format!("no variable {} has been declared", quote(word)));
        error.hints.extend(suggestion(word, self.variables.keys().copied()));
        Err(error)
    }

    /// A transition's entries. Digits need no commas between them, and a remark may follow.
    fn entries(&self, line: &'a str) -> Result<Vec<&'a str>, Diagnostic> {
        let cells = self.neighbourhood.cells;
        let mut entries: Vec<&str> =
            line.split(|c: char| c.is_whitespace() || c == ',').filter(|word| !word.is_empty()).collect();
        if let Some(&digits) = entries.first()
            && self.states <= 10
            && !line.contains(',')
            && digits.len() > 1
            && digits.bytes().all(|byte| byte.is_ascii_digit())
        {
            entries = (0..digits.len()).map(|at| &digits[at..=at]).collect();
        }
        let is_entry = |word: &&str| self.variables.contains_key(word) || word.parse::<u8>().is_ok();
        if entries.len() <= cells.len() || entries.get(cells.len() + 1).is_some_and(is_entry) {
            let message =
                format!("a transition has {} entries, and this has {}", cells.len() + 1, entries.len());
            let hint =
                format!("they are the cell, its neighbours {}, and its next state", cells[1..].join(" "));
            return Err(self.section.error(line, message).with_hint(hint));
        }
        entries.truncate(cells.len() + 1);
        Ok(entries)
    }

    /// A variable that comes twice is bound: it has the same state in both places. Each choice of those states is
    /// a transition of its own, and the variable whose name sorts first changes fastest.
    fn transition(&mut self, line: &'a str) -> Result<(), Diagnostic> {
        let entries = self.entries(line)?;
        let (mut sets, mut bound) = (Vec::new(), BTreeMap::new());
        for entry in &entries {
            let variable = self.variables.get(entry);
            sets.push(variable.map_or_else(|| self.state(entry), |variable| Ok(variable.set))?);
            if let Some(variable) =
                variable.filter(|_| entries.iter().filter(|other| *other == entry).count() > 1)
            {
                bound.insert(entry, variable.states.clone());
            }
        }
        let output = entries.len() - 1;
        if sets[output] >= self.states && !bound.contains_key(&entries[output]) {
            let error = self.section.error(entries[output], "the next state is a variable with no one value");
            return Err(
                error.with_hint("a variable can be the next state only if it is also among the cells")
            );
        }
        let choices = bound.values().fold(1usize, |choices, states| choices.saturating_mul(states.len()));
        if choices > MOST_TRANSITIONS.1 - self.transitions {
            return Err(MOST_TRANSITIONS.of(self.section, line));
        }
        for mut choice in 0..choices {
            for (name, states) in &bound {
                let places = sets.iter_mut().zip(&entries).filter(|(_, entry)| entry == name);
                places.for_each(|(set, _)| *set = states[choice % states.len()].into());
                choice /= states.len();
            }
            self.add(&sets[..output], sets[output]).map_err(|excess| excess.of(self.section, line))?;
        }
        Ok(())
    }

    fn add(&mut self, inputs: &[SetId], output: SetId) -> Result<(), Excess> {
        let outcome = if output == inputs[0] { KEEP } else { output as NodeId };
        let mut ring = inputs[1..].to_vec();
        let around = match self.symmetry {
            Symmetry::Permute => {
                ring.sort_unstable();
                self.in_any_order(ring, outcome, &mut FxHashMap::default())?
            }
            Symmetry::Turns(turns, is_mirrored) => {
                images(&ring, turns, is_mirrored).iter().try_fold(NO_MATCH, |others, image| {
                    let test = |then, (cell, &set): (usize, &SetId)| {
                        self.diagram.test(cell + 1, &self.sets[set][..], then)
                    };
                    let matched = image.iter().enumerate().try_rfold(outcome, test)?;
                    self.diagram.or_else(others, matched)
                })?
            }
        };
        let mut node = self.diagram.test(0, &self.sets[inputs[0]], around)?;
        for _ in 0..self.transitions.trailing_ones() {
            node = self.diagram.or_else(self.merged.pop().unwrap_or(NO_MATCH), node)?;
        }
        self.merged.push(node);
        self.transitions += 1;
        Ok(())
    }

    /// Matches the last neighbours to the sorted `sets`. Only which sets are left matters, so eight neighbours take
    /// at most 256 cases, and not 40,320.
    fn in_any_order(
        &mut self,
        sets: Vec<SetId>,
        outcome: NodeId,
        done: &mut FxHashMap<Vec<SetId>, NodeId>,
    ) -> Result<NodeId, Excess> {
        if let Some(node) = done.get(&sets).copied().or(sets.is_empty().then_some(outcome)) {
            return Ok(node);
        }
        let (cell, mut node) = (self.neighbourhood.cells.len() - sets.len(), NO_MATCH);
        for at in (0..sets.len()).filter(|&at| at == 0 || sets[at - 1] != sets[at]) {
            let rest = self.in_any_order([&sets[..at], &sets[at + 1..]].concat(), outcome, done)?;
            let matched = self.diagram.test(cell, &self.sets[sets[at]], rest)?;
            node = self.diagram.or_else(node, matched)?;
        }
        done.insert(sets, node);
        Ok(node)
    }
}
