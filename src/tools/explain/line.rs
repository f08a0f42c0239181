//! The tree of lines that an account is made of, and the ways that it is kept short.

use std::fmt;

use crate::grid::geometry::Point;
use crate::lang::check::spell_offset;

/// A line takes in its reasons if it then has no more characters than this.
const JOINED_CHARS: usize = 96;
/// The most entries of one list, and the most reasons for one line.
pub const MOST_LISTED: usize = 8;

/// A claim, and the reasons for it.
#[derive(Clone, PartialEq, Eq)]
pub struct Line {
    pub text: String,
    pub reasons: Vec<Line>,
}

impl Line {
    pub fn plain(text: impl Into<String>) -> Self {
        Self { text: text.into(), reasons: Vec::new() }
    }

    /// With each reason once, on a line of its own.
    pub fn over(text: impl Into<String>, given: Vec<Self>) -> Self {
        let (mut reasons, mut more) = (Vec::new(), 0);
        for reason in given {
            match reasons.contains(&reason) {
                true => {}
                false if reasons.len() < MOST_LISTED => reasons.push(reason),
                false => more += 1,
            }
        }
        reasons.extend((more > 0).then(|| Self::plain(format!("… and {more} more"))));
        Self { text: text.into(), reasons }
    }

    /// On one line, if the reasons are short and need none of their own.
    pub fn because(text: impl Into<String>, reasons: Vec<Self>) -> Self {
        let line = Self::over(text, reasons);
        let is_simple = |reason: &Self| reason.reasons.is_empty() && !reason.text.contains(", as ");
        if line.reasons.is_empty() || line.reasons.len() > MOST_LISTED || !line.reasons.iter().all(is_simple)
        {
            return line;
        }
        let joined =
            format!("{}, as {}", line.text, listed(line.reasons.iter().map(|r| r.text.clone()).collect()));
        if joined.chars().count() <= JOINED_CHARS { Self::plain(joined) } else { line }
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, indent: usize) -> fmt::Result {
        writeln!(f, "{:indent$}{}", "", self.text)?;
        self.reasons.iter().try_for_each(|reason| reason.write(f, indent + 2))
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, 0)
    }
}

/// "a, b and c", with a count in place of the end of a long list.
pub fn listed(items: Vec<String>) -> String {
    let total = items.len();
    first_of(items, total)
}

/// As [`listed`], given at least the first few of `total` items.
pub fn first_of(mut items: Vec<String>, total: usize) -> String {
    if total > MOST_LISTED {
        items.truncate(MOST_LISTED);
        items.push(format!("{} more", total - MOST_LISTED));
    }
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// A step in words, or else as a file would write it.
pub fn heading(step: Point) -> String {
    let [x @ -1..=1, y @ -1..=1, 0, 0] = step else { return spell_offset(step) };
    let words = [["north", "", "south"][(y + 1) as usize], ["west", "", "east"][(x + 1) as usize]];
    match words {
        ["", ""] => spell_offset(step),
        ["", word] | [word, ""] => word.into(),
        _ => words.join("-"),
    }
}
