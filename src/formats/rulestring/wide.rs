//! The families that count neighbours at any range: Larger than Life, and HROT.
//!
//! ```text
//! R5,C0,M1,S34..58,B34..45,NM     Larger than Life
//! 5,34,45,34,58                   the same rule, in numbers alone
//! R2,C2,S6-9,12,B7-8,NN           HROT
//! ```

use std::ops::Range;

use super::neighbourhood::LETTERS;
use super::{Automaton, Bounds, Cursor, Flaw, Neighbourhood, Outcomes, Tally, read_states, stretches};
use crate::base::limits::Limit;
use crate::grid::geometry::Seam;

const FORMS: &str = "such rules are written as `R5,C0,M1,S34..58,B34..45,NM` or `R2,C2,S6-9,12,B7-8,NN`";

/// What is written, before it is checked against the neighbourhood.
struct WideRule {
    neighbourhood: Neighbourhood,
    states: usize,
    is_hrot: bool,
    survival: Vec<Counts>,
    birth: Vec<Counts>,
}

/// From one count to another, with the place to blame for them.
struct Counts(usize, usize, Flaw);

pub fn is_next(cursor: &Cursor) -> bool {
    let mut cursor = cursor.clone();
    cursor.take("R") || (cursor.number("", 0..=i64::MAX).is_ok() && cursor.take(","))
}

/// `suffix` is where `bounds` was written. As in Golly, a grid too small for the range is made larger.
pub fn read(
    cursor: &mut Cursor,
    bounds: &mut Option<Bounds>,
    suffix: Range<usize>,
) -> Result<Automaton, Flaw> {
    let start = cursor.position();
    let parts = if cursor.take("R") { read_lettered(cursor) } else { read_numbers(cursor) };
    let WideRule { neighbourhood, states, is_hrot, survival, birth } = parts
        .and_then(|parts| cursor.expect_end().map(|()| parts))
        .map_err(|flaw| Flaw { hint: flaw.hint.clone().or(Some(FORMS.to_owned())), ..flaw })?;
    let table = Outcomes { survival: set(survival, neighbourhood)?, birth: set(birth, neighbourhood)? };
    if let Some(bounds) = bounds {
        if bounds.seam != Seam::Plain {
            let message = "a rule with a range runs only on `:P` and `:T` grids, with no shift".to_owned();
            return Err(Flaw { bytes: suffix, message, hint: None });
        }
        bounds.size = bounds.size.map(|size| size.max(2 * neighbourhood.radius));
    }
    if table.birth[0] && states > 2 && bounds.is_none() {
        let message = "with more than two states, birth with no live neighbours needs a bounded grid";
        return Err(cursor.flaw(start, message).with_hint("add one, such as `:T100,100`"));
    }
    let is_literal = states > 2 || (bounds.is_some() && !is_hrot);
    let spelling = spell(neighbourhood, states, is_hrot, &table);
    Ok(Automaton {
        spelling,
        tally: Tally::Count(neighbourhood),
        table,
        states,
        is_literal,
        has_history: false,
    })
}

fn read_radius(cursor: &mut Cursor) -> Result<i64, Flaw> {
    let radius = cursor.number("the range", 1..=Limit::Radius.most() as i64)?;
    cursor.expect(",").map(|()| radius)
}

fn read_lettered(cursor: &mut Cursor) -> Result<WideRule, Flaw> {
    let radius = read_radius(cursor)?;
    cursor.expect("C")?;
    let states = read_states(cursor, 0)?;
    cursor.expect(",")?;
    let middle = cursor.take("M").then(|| cursor.number("`M`", 0..=1)).transpose()?;
    let is_hrot = middle.is_none();
    let mut list = |label: &str| {
        cursor.take(",");
        cursor.expect(label)?;
        if is_hrot { read_list(cursor) } else { Ok(vec![read_counts(cursor, "..")?]) }
    };
    let (survival, birth) = (list("S")?, list("B")?);
    let mut letter = 'M';
    if !(is_hrot && matches!(cursor.rest().trim_end(), "" | ",")) {
        cursor.expect(",")?;
        cursor.expect("N")?;
        letter = read_letter(cursor)?;
    }
    cursor.take(",");
    Ok(WideRule {
        neighbourhood: Neighbourhood { letter, radius, has_middle: middle == Some(1) },
        states,
        is_hrot,
        survival,
        birth,
    })
}

fn read_letter(cursor: &mut Cursor) -> Result<char, Flaw> {
    let start = cursor.position();
    let flaw = match cursor.take_any(LETTERS).ok_or_else(|| cursor.take_any("3LGW@")) {
        Ok(letter) => return Ok(letter),
        Err(Some(other)) => cursor.flaw(start, format!("the neighbourhood `N{other}` is not supported")),
        Err(None) => cursor.expected("a neighbourhood"),
    };
    let known: Vec<String> = LETTERS.chars().map(|letter| format!("`N{letter}`")).collect();
    Err(flaw.with_hint(format!("the neighbourhoods are {}", known.join(" "))))
}

fn read_numbers(cursor: &mut Cursor) -> Result<WideRule, Flaw> {
    let neighbourhood = Neighbourhood { letter: 'M', radius: read_radius(cursor)?, has_middle: true };
    let birth = vec![read_counts(cursor, ",")?];
    cursor.expect(",")?;
    Ok(WideRule {
        neighbourhood,
        states: 2,
        is_hrot: false,
        survival: vec![read_counts(cursor, ",")?],
        birth,
    })
}

/// `6-9,12`, or nothing.
fn read_list(cursor: &mut Cursor) -> Result<Vec<Counts>, Flaw> {
    let mut list = Vec::new();
    while cursor.is_at_digit() {
        list.push(read_counts(cursor, "-")?);
        let mut ahead = cursor.clone();
        if !(ahead.take(",") && ahead.is_at_digit()) {
            break;
        }
        *cursor = ahead;
    }
    Ok(list)
}

/// Two counts with `between` between them. Where that is `-`, one count is enough.
fn read_counts(cursor: &mut Cursor, between: &str) -> Result<Counts, Flaw> {
    let read =
        |cursor: &mut Cursor| cursor.number("a count", 0..=i64::from(i32::MAX)).map(|count| count as usize);
    let (start, low) = (cursor.position(), read(cursor)?);
    let high = match cursor.expect(between) {
        Err(_) if between == "-" => low,
        found => found.and_then(|()| read(cursor))?,
    };
    Ok(Counts(low, high, cursor.flaw(start, "")))
}

fn set(mut list: Vec<Counts>, neighbourhood: Neighbourhood) -> Result<Vec<bool>, Flaw> {
    let most = neighbourhood.size();
    let (mut set, mut filled) = (vec![false; most + 1], 0);
    list.sort_by_key(|counts| counts.0);
    for Counts(low, high, flaw) in list {
        if low > high {
            return Err(Flaw { message: format!("{low} is more than {high}"), ..flaw }
                .with_hint("write the lower count first"));
        } else if high > most {
            return Err(Flaw {
                message: format!("the neighbourhood has only {most} cells, not {high}"),
                ..flaw
            });
        }
        set[filled.clamp(low, high)..=high].fill(true);
        filled = filled.max(high);
    }
    Ok(set)
}

fn spell(
    Neighbourhood { letter, radius, has_middle }: Neighbourhood,
    states: usize,
    is_hrot: bool,
    table: &Outcomes,
) -> String {
    let [survival, birth] = [&table.survival, &table.birth].map(|set| {
        let counts = stretches(set).map(|Range { start, end }| match (is_hrot, end - 1) {
            (false, last) => format!("{start}..{last}"),
            (true, last) if last > start => format!("{start}-{last}"),
            (true, _) => start.to_string(),
        });
        counts.collect::<Vec<_>>().join(",")
    });
    match (is_hrot, letter) {
        (true, 'M') => format!("R{radius},C{states},S{survival},B{birth}"),
        (true, _) => format!("R{radius},C{states},S{survival},B{birth},N{letter}"),
        (false, _) => {
            let (states, middle) = (if states == 2 { 0 } else { states }, u8::from(has_middle));
            format!("R{radius},C{states},M{middle},S{survival},B{birth},N{letter}")
        }
    }
}
