//! The families that read only a cell's nearest neighbours: B/S with or without Hensel's letters, Generations,
//! `MAP` and Wolfram's `Wn`.

use super::hensel::Ring;
use super::{Automaton, Cursor, Flaw, Neighbourhood, Outcomes, Tally, hensel, read_states, stretches};
use crate::base::wording::quote;

const FORMS: &str = "rules are written as `B3/S23`, `B2-a/S12`, `B2/S34H` or, with four states, `345/2/4`";

pub fn read(cursor: &mut Cursor) -> Result<Automaton, Flaw> {
    let start = cursor.position();
    let (automaton, is_generations) = match () {
        _ if cursor.take("MAP") => read_map(cursor)?,
        _ if cursor.take("W") => (read_wolfram(cursor)?, false),
        _ => read_lists(cursor)?,
    };
    if is_generations && automaton.table.birth[0] {
        return Err(cursor.flaw(start, "a Generations rule cannot give birth with no live neighbours"));
    }
    Ok(automaton)
}

fn automaton(spelling: String, tally: Tally, table: Outcomes, states: Option<usize>) -> (Automaton, bool) {
    (
        Automaton {
            spelling,
            tally,
            table,
            states: states.unwrap_or(2),
            is_literal: false,
            has_history: false,
        },
        states.is_some(),
    )
}

/// A line of cells, with each generation drawn below the last.
fn read_wolfram(cursor: &mut Cursor) -> Result<Automaton, Flaw> {
    let (start, number) = (cursor.position(), cursor.number("the rule's number", 0..=255)?);
    cursor.expect_end()?;
    if number % 2 == 1 {
        return Err(cursor
            .flaw(start, "an odd Wolfram rule would fill all empty space")
            .with_hint("use an even number"));
    }
    let table =
        Outcomes { birth: (0..8).map(|bit| number >> bit & 1 == 1).collect(), survival: vec![true; 8] };
    Ok(automaton(format!("W{number}"), Tally::Bits(&["NE", "N", "NW"]), table, None).0)
}

/// A bit for each neighbourhood, in base64. That may hold slashes, so only its length shows where it ends.
fn read_map(cursor: &mut Cursor) -> Result<(Automaton, bool), Flaw> {
    const BASE64: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const LENGTHS: [usize; 3] = [86, 22, 6];
    let length_of = |text: &str| text.chars().filter(|&c| c != '=' && !c.is_whitespace()).count();
    let (start, rest) = (cursor.position(), cursor.rest());
    let before_states = rest.rsplit_once('/').map(|(map, _)| length_of(map));
    let length = [Some(length_of(rest)), before_states].into_iter().flatten().find(|n| LENGTHS.contains(n));
    let mut letters = String::new();
    while letters.len() < length.unwrap_or(length_of(rest)) {
        letters.push(
            cursor.take_if(|c| BASE64.contains(c)).ok_or_else(|| cursor.expected("a base64 character"))?,
        );
    }
    if length.is_none() {
        let message = format!("this map has {} characters", letters.len());
        return Err(cursor
            .flaw(start, message)
            .with_hint("a map has 86 (Moore), 22 (hexagonal) or 6 (von Neumann)"));
    }
    cursor.take("==");
    let states = cursor.take("/").then(|| read_states(cursor, 2)).transpose()?;
    cursor.expect_end()?;
    // The cell's own bit is in the middle. Golly turns the hexagon half way round unless the rule is Generations.
    let neighbours: &[&str] = match (letters.len(), states) {
        (86, _) => &["SE", "S", "SW", "E", "W", "NE", "N", "NW"],
        (22, None) => &["N", "NW", "E", "W", "SE", "S"],
        (22, Some(_)) => &["SE", "S", "E", "W", "N", "NW"],
        _ => &["S", "E", "W", "N"],
    };
    let sextets: Vec<usize> = letters.chars().filter_map(|letter| BASE64.find(letter)).collect();
    let half = neighbours.len() / 2;
    let next = |own: usize| {
        let indices =
            (0..1usize << (2 * half)).map(|tally| (tally >> half << 1 | own) << half | (tally % (1 << half)));
        indices.map(|index| sextets[index / 6] >> (5 - index % 6) & 1 == 1).collect()
    };
    let spelling = states.map_or(format!("MAP{letters}"), |states| format!("MAP{letters}/{states}"));
    Ok(automaton(spelling, Tally::Bits(neighbours), Outcomes { birth: next(0), survival: next(1) }, states))
}

/// The counts after a `B` or an `S`, or where one would be.
struct CountList {
    label: Option<char>,
    /// Each shape of the [`Ring`].
    shapes: Vec<bool>,
    /// For the errors that must wait until the neighbourhood is known.
    digits: Vec<(usize, Flaw)>,
    letters: Option<Flaw>,
}

/// `B3/S23` in all its spellings, with a number of states as a third part or after `C` or `G`.
fn read_lists(cursor: &mut Cursor) -> Result<(Automaton, bool), Flaw> {
    let (start, mut lists, mut states) = (cursor.position(), Vec::<CountList>::new(), None);
    let (mut suffix, ring) =
        (None, if cursor.rest().contains(['H', 'h']) { &hensel::HEX } else { &hensel::MOORE });
    loop {
        if states.is_none() && (cursor.take_any("CG").is_some() || lists.len() == 2) {
            states = Some(read_states(cursor, 2)?);
        } else {
            let (label_start, list) = (cursor.position(), CountList::read(cursor, ring)?);
            if let Some(label) = list.label.filter(|_| lists.iter().any(|other| other.label == list.label)) {
                return Err(cursor
                    .flaw(label_start, format!("the rule has two `{label}` lists"))
                    .with_hint(FORMS));
            }
            lists.push(list);
        }
        suffix = suffix.or_else(|| cursor.take_any("VH"));
        let is_labelled = |labels: &str| cursor.clone().take_any(labels).is_some();
        let (lacks_list, lacks_states) = (lists.len() < 2, states.is_none());
        let is_part_next = (lacks_list && is_labelled("BS")) || (lacks_states && is_labelled("CG"));
        if !(is_part_next || ((lacks_list || lacks_states) && cursor.take_any("/_").is_some())) {
            break;
        }
    }
    cursor.expect_end().map_err(|flaw| flaw.with_hint(FORMS))?;
    let is_birth_first = match &lists[..] {
        [] | [CountList { label: None, .. }] => {
            return Err(cursor.flaw(start, "a rule needs a `B`, an `S` or a `/`").with_hint(FORMS));
        }
        [first, rest @ ..] => first.label == Some('B') || rest.iter().any(|second| second.label == Some('S')),
    };
    let neighbourhood =
        Neighbourhood::nearest(suffix.map_or('M', |suffix| if suffix == 'V' { 'N' } else { 'H' }));
    lists.iter().try_for_each(|list| list.check(neighbourhood))?;
    let mut sets = lists.into_iter().map(|list| list.shapes);
    let [mut survival, mut birth] =
        [(); 2].map(|()| sets.next().unwrap_or_else(|| vec![false; ring.shapes()]));
    if is_birth_first {
        std::mem::swap(&mut birth, &mut survival);
    }
    let (tally, table, [born, survives]) = simplest(Outcomes { birth, survival }, neighbourhood, ring);
    let mut spelling =
        states.map_or(format!("B{born}/S{survives}"), |states| format!("{survives}/{born}/{states}"));
    spelling.extend(suffix);
    Ok(automaton(spelling, tally, table, states))
}

/// A table of shapes as one of counts, unless it needs the shapes. Its lists' spellings come with it.
fn simplest(
    table: Outcomes,
    neighbourhood: Neighbourhood,
    ring: &'static Ring,
) -> (Tally, Outcomes, [String; 2]) {
    let sets = [&table.birth, &table.survival];
    let counts = sets.map(|set| ring.whole_counts(set)[..=neighbourhood.size()].to_vec());
    let is_whole = |list: usize, shape: usize| counts[list].get(shape.count_ones() as usize) == Some(&true);
    if (0..2).any(|list| (0..ring.shapes()).any(|shape| sets[list][shape] != is_whole(list, shape))) {
        let spellings = sets.map(|set| ring.spell(set));
        return (Tally::Shape(ring), table, spellings);
    }
    let spellings =
        counts.each_ref().map(|set| stretches(set).flatten().map(|count| count.to_string()).collect());
    let [birth, survival] = counts;
    (Tally::Count(neighbourhood), Outcomes { birth, survival }, spellings)
}

impl CountList {
    fn read(cursor: &mut Cursor, ring: &Ring) -> Result<Self, Flaw> {
        let mut list = Self {
            label: cursor.take_any("BS"),
            shapes: vec![false; ring.shapes()],
            digits: Vec::new(),
            letters: None,
        };
        // For each count that has come, whether it had a minus and whether it had letters.
        let mut forms = [None; 10];
        while let (start, Some(digit)) = (cursor.position(), cursor.take_if(|next| next.is_ascii_digit())) {
            let count = digit as usize - '0' as usize;
            list.digits.push((count, cursor.flaw(start, "")));
            let (has_minus, mut has_letters) = (cursor.take("-"), false);
            let mut named = Vec::new();
            while let Some(shapes) = read_letter(cursor, ring, count)? {
                has_letters = true;
                named.extend(shapes);
                list.letters.get_or_insert_with(|| {
                    cursor.flaw(start, "the four von Neumann neighbours have no letters")
                });
            }
            if has_minus && !has_letters {
                return Err(cursor.expected("the letters to leave out"));
            }
            let form = (has_minus, has_letters);
            if forms[count].replace(form).is_some_and(|earlier| earlier != form || has_minus) {
                let hint = "write each count once, with all of its letters";
                return Err(cursor
                    .flaw(start, format!("this clashes with an earlier {count}"))
                    .with_hint(hint));
            }
            let is_kept = |shape: &usize| !has_letters || named.contains(shape) != has_minus;
            ring.with_count(count).filter(is_kept).for_each(|shape| list.shapes[shape] = true);
        }
        Ok(list)
    }

    fn check(&self, neighbourhood: Neighbourhood) -> Result<(), Flaw> {
        let most = neighbourhood.size();
        match (self.digits.iter().find(|(count, _)| *count > most), &self.letters) {
            (Some((count, flaw)), _) => Err(Flaw {
                message: format!("a cell has only {most} neighbours, not {count}"),
                ..flaw.clone()
            }),
            (None, Some(flaw)) if neighbourhood.letter == 'N' => Err(flaw.clone()),
            _ => Ok(()),
        }
    }
}

/// The shapes of the next letter, if one is next.
fn read_letter(cursor: &mut Cursor, ring: &Ring, count: usize) -> Result<Option<Vec<usize>>, Flaw> {
    let start = cursor.position();
    // No shape of hexagons is a `c`, so there it starts the number of states.
    let is_states = ring == &hensel::HEX && cursor.clone().take("C");
    let Some(letter) = cursor.take_any(if is_states { "" } else { hensel::ALL_LETTERS }) else {
        return Ok(None);
    };
    let letters = || ring.letters(count);
    let shapes = letters().find(|(other, _)| *other == letter).ok_or_else(|| {
        let hint = match letters().map(|(letter, _)| letter).collect::<String>() {
            known if known.is_empty() => format!("{count} takes no letters"),
            known => format!("the letters for {count} are {}", quote(&known)),
        };
        cursor.flaw(start, format!("there is no shape `{count}{letter}`")).with_hint(hint)
    })?;
    Ok(Some(shapes.1))
}
