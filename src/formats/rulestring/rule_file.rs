//! States a rulestring in the rule language, as a file that a person would be content to edit.

use std::ops::Range;

use super::hensel::Ring;
use super::{Automaton, Outcomes, Rulestring, Tally, stretches};

/// How many entries of a long list, and how many terms of a long sum, go on a line.
const ENTRIES_PER_LINE: usize = 12;
const TERMS_PER_LINE: usize = 4;
/// A dying cell fades from the first of these to the second.
const FADING: [&str; 2] = ["#ff9a3c", "#5a1e8c"];
const HISTORY_LAYER: &str = r##"layer state: 0..6
legend {
  "." blank
  "#" state = 1 "#00ff00"  # alive
  "2" state = 2 "#000080"  # has been alive
  "3" state = 3 "#d8ffd8"  # marked, and alive
  "4" state = 4 "#ff0000"  # marked, and dead
  "5" state = 5 "#ffff00"  # alive from the start
  "6" state = 6 "#606060"  # a boundary, which kills its neighbours
}

def alive = odd(state)
"##;

pub fn write(rulestring: &Rulestring) -> String {
    let Rulestring { automaton, bounds } = rulestring;
    let grid = bounds.map_or("plane".to_owned(), |bounds| bounds.statement());
    let (notes, statements) = match automaton.table.birth[0] && !automaton.is_literal {
        true => stored_form(automaton),
        false if automaton.states > 2 => fading(automaton),
        false => ("", format!("  alive = {}\n", next_alive(&automaton.tally, &automaton.table))),
    };
    let tallies = tallies(&automaton.tally, &statements);
    let (layer, statements) = match automaton.has_history {
        true => (HISTORY_LAYER.to_owned(), with_history(&automaton.tally, &statements)),
        false => (layer(automaton.states), statements),
    };
    format!("# The rule {rulestring}.\n{notes}grid {grid}\n{layer}\nrule tick {{\n{tallies}{statements}}}\n")
}

/// The character for a state in the legend of a rule with so many states.
pub fn state_character(state: usize, states: usize) -> char {
    let third = match states {
        ..=10 => '2',
        11..=28 => 'a',
        _ => 'Ā',
    };
    ['.', '#'].into_iter().chain(third..).nth(state).unwrap_or(third)
}

fn layer(states: usize) -> String {
    if states == 2 {
        return "layer alive\nlegend { \".\" blank, \"#\" alive }\n".to_owned();
    }
    let (last, first) = (states - 1, state_character(2, states));
    let dying = match Some(state_character(last, states)).filter(|&end| end > first) {
        Some(end) => format!("\"{first}\"..\"{end}\" state = 2..{last} \"{}\" \"{}\"", FADING[0], FADING[1]),
        None => format!("\"{first}\" state = 2 \"{}\"", FADING[0]),
    };
    format!(
        "layer state: 0..{last}\nlegend {{ \".\" blank, \"#\" state = 1, {dying} }}\n\ndef alive = state == 1\n"
    )
}

fn neighbourhood(tally: &Tally) -> String {
    match tally {
        Tally::Count(neighbourhood) => neighbourhood.expression(),
        Tally::Bits(neighbours) => format!("[{}]", neighbours.join(", ")),
        Tally::Shape(ring) => ring.name.to_owned(),
    }
}

/// The statements of a two-state rule, which end by assigning `alive`, for the states of a history.
fn with_history(tally: &Tally, statements: &str) -> String {
    format!(
        "{}  let dies = alive and (not lives or any(state == 6 around {}))\n  \
         let born = lives and state in [0, 2, 4]\n  \
         state = if dies then (if state == 1 then 2 else 4)\n    \
         else if born then (if state == 4 then 3 else 1)\n    else state\n",
        statements.replace("  alive = ", "  let lives = "),
        neighbourhood(tally),
    )
}

/// The `let` of each number that `statements` go on to test.
fn tallies(tally: &Tally, statements: &str) -> String {
    let is_tested = |name: &str| statements.split([' ', '(']).any(|word| word == name);
    let bits = match tally {
        Tally::Count(_) => &[][..],
        Tally::Bits(neighbours) => neighbours,
        Tally::Shape(ring) => ring.neighbours,
    };
    let mut lets = String::new();
    if is_tested("n") {
        lets += &format!("  let n = count(alive around {})\n", neighbourhood(tally));
    }
    if is_tested("shape") {
        let weighted = |(bit, side)| format!("{} * alive@{side}", 1 << bit);
        let terms: Vec<String> = bits.iter().enumerate().map(weighted).collect();
        let lines: Vec<String> = terms.chunks(TERMS_PER_LINE).map(|line| line.join(" + ")).collect();
        lets += "  # Each neighbour has its own weight, so the sum says which of them are alive.\n";
        lets += &format!("  let shape = {}\n", lines.join(" +\n    "));
    }
    lets
}

/// The notes and the statements of a rule with dying states.
fn fading(Automaton { tally, table, states, .. }: &Automaton) -> (&'static str, String) {
    let notes = "# State 1 is alive. A cell that does not survive passes through each higher state, then is empty again.\n";
    let [born, survives] = [&table.birth, &table.survival].map(|set| condition(tally, set));
    let statements = format!(
        "  let born = {born}\n  let survives = {survives}\n  \
         state = if (state == 0 and born) or (alive and survives) then 1\n    \
         else if state == 0 then 0\n    else (state + 1) % {states}\n"
    );
    (notes, statements)
}

/// The notes and the statements of a rule that brings empty space to life. Golly stores each cell as its
/// difference from the background, which keeps a pattern finite.
fn stored_form(Automaton { tally, table, .. }: &Automaton) -> (&'static str, String) {
    let opposite = |set: &[bool]| set.iter().map(|&is_member| !is_member).collect();
    let mirrored = |set: &[bool]| set.iter().rev().copied().collect();
    let output_flipped =
        |table: &Outcomes| Outcomes { birth: opposite(&table.birth), survival: opposite(&table.survival) };
    let input_flipped = Outcomes { birth: mirrored(&table.survival), survival: mirrored(&table.birth) };
    if input_flipped.birth[0] {
        let notes = "# Under this rule empty space comes alive and stays so. As in Golly, live and dead are swapped,\n\
                     # which keeps the background blank.\n";
        return (notes, format!("  alive = {}\n", next_alive(tally, &output_flipped(&input_flipped))));
    }
    let notes = "# Under this rule empty space is alive after every odd step. As in Golly, live and dead are swapped\n\
                 # at those steps, which keeps the background blank.\n";
    let [even, odd] = [output_flipped(table), input_flipped].map(|table| next_alive(tally, &table));
    (
        notes,
        format!(
            "  let from_even = {even}\n  let from_odd = {odd}\n  alive = if odd(step) then from_odd else from_even\n"
        ),
    )
}

/// Whether a cell is alive after a step.
fn next_alive(tally: &Tally, Outcomes { birth, survival }: &Outcomes) -> String {
    let [born, survives] = [birth, survival].map(|set| condition(tally, set));
    let is_short_count = matches!(tally, Tally::Count(neighbourhood) if neighbourhood.radius == 1);
    let only_survival: Vec<bool> =
        survival.iter().zip(birth).map(|(&survives, &born)| survives && !born).collect();
    match (born.as_str(), survives.as_str()) {
        _ if born == survives => born,
        (_, "true") => format!("alive or {born}"),
        ("false", _) => format!("alive and {}", bracketed(survives)),
        (_, "false") => format!("not alive and {}", bracketed(born)),
        _ if is_short_count && birth.iter().zip(survival).all(|(born, survives)| born <= survives) => {
            format!("{born} or (alive and {})", condition(tally, &only_survival))
        }
        _ => format!("if alive then {survives} else {born}"),
    }
}

fn bracketed(condition: String) -> String {
    if condition.contains(" or ") { format!("({condition})") } else { condition }
}

/// Whether the tally is in a set.
fn condition(tally: &Tally, set: &[bool]) -> String {
    match tally {
        _ if !set.contains(&true) => "false".to_owned(),
        _ if !set.contains(&false) => "true".to_owned(),
        Tally::Count(_) => membership("n", set),
        Tally::Bits(_) => membership("shape", set),
        Tally::Shape(ring) => lettered(ring, set),
    }
}

fn membership(name: &str, set: &[bool]) -> String {
    let spelled = |stretch: Range<usize>| match stretch.len() {
        1 | 2 => stretch.map(|member| member.to_string()).collect(),
        _ => vec![format!("{}..{}", stretch.start, stretch.end - 1)],
    };
    match &stretches(set).flat_map(spelled).collect::<Vec<String>>()[..] {
        [only] => format!("{name} {} {only}", if only.contains("..") { "in" } else { "==" }),
        few if few.len() <= ENTRIES_PER_LINE => format!("{name} in [{}]", few.join(", ")),
        many => {
            let lines: Vec<String> = many.chunks(ENTRIES_PER_LINE).map(|line| line.join(", ")).collect();
            format!("{name} in [\n    {}\n  ]", lines.join(",\n    "))
        }
    }
}

/// Whole counts are tested as counts. Each other letter gets a line, with its turns and mirror images.
fn lettered(ring: &Ring, set: &[bool]) -> String {
    let whole = ring.whole_counts(set);
    let partial = (0..=ring.size()).filter(|&count| !whole[count]);
    let letters = partial.flat_map(|count| ring.letters(count).map(move |letter| (count, letter)));
    let mut kept = letters.filter(|(_, (_, shapes))| set[shapes[0]]).peekable();
    let mut lines = String::new();
    while let Some((count, (letter, shapes))) = kept.next() {
        let shapes: Vec<String> = shapes.iter().map(usize::to_string).collect();
        let comma = if kept.peek().is_some() { "," } else { "" };
        lines += &format!("    {}{comma}  # {count}{letter}\n", shapes.join(", "));
    }
    let by_count = whole.contains(&true).then(|| membership("n", &whole));
    let by_shape = (!lines.is_empty()).then(|| format!("shape in [\n{lines}  ]"));
    by_count.into_iter().chain(by_shape).collect::<Vec<_>>().join(" or ")
}
