//! The files of Mirek's Cellebration: lines that start with a keyword, of which `#L` holds run-length encoded cells.

use super::lines::{Lines, with_digit, words};
use super::pen::Pen;
use crate::base::{Diagnostic, Error, quote};
use crate::formats::MAX_STATES;
use crate::formats::excerpt::Excerpt;
use crate::formats::golly::Pattern;
use crate::grid::builder::moved;
use crate::grid::geometry::MAX_COORDINATE;

/// The games whose `#RULE` is a rulestring.
const GAMES: [&[u8]; 3] = [b"Life", b"Generations", b"Larger than Life"];
/// Two rules of the game "Rules table" that Golly knows by their start. With more entries, the second numbers its
/// marked states in another way.
const LIFE: &[u8] = b"1,0,0,0,0,0,1,0,0,0,0,0,0,0,0,1,1";
const HISTORY: &[u8] = b"1,0,1,0,0,0,1,0,0,0,0,0,0,2,2,1,1,2,2,2,2,2,0,2,2,2,1,2,2,2,2,2";
/// `A` to `X` are this many states, and each prefix from `a` on adds as many again.
const LETTERS: usize = 24;
const ITEMS_HINT: &str = "an item is a count and then `.` (dead), `A` to `X` (states) or `$` (end of row)";

#[derive(Default)]
struct Board {
    size: [i64; 2],
    wraps: bool,
    /// The `#GOLLY` line's rule, which outranks the `#RULE`.
    golly_rule: Option<Excerpt>,
    /// The error for a game whose rules are no rulestrings.
    other_game: Option<Diagnostic>,
    has_other_marks: bool,
    /// A letter from `a` to `j` that waits for its capital, as the states that it adds.
    prefix: Option<usize>,
}

pub fn read(lines: &mut Lines, pattern: &mut Pattern) -> Result<(), Error> {
    if !lines.text().starts_with(b"#MCell") {
        return Err(lines.error(lines.text(), "an MCell file starts with `#MCell`"));
    }
    let (mut board, mut pen) = (Board::default(), Pen::new(lines.budget(), [0, 0]));
    while lines.next_filled()? {
        let keyword = words(lines.text()).next().unwrap_or_default();
        if keyword == b"#L" {
            board.read_cells(lines, &lines.text()[2..], &mut pen, pattern)?;
            while lines.next_piece()? {
                board.read_cells(lines, lines.text(), &mut pen, pattern)?;
            }
        } else {
            board.read_fact(lines, keyword, lines.text()[keyword.len()..].trim_ascii(), pattern)?;
        }
    }
    if pen.count.is_some() || board.prefix.is_some() {
        return Err(lines
            .error(lines.text(), "the pattern ends within an item")
            .with_hint("was the file cut off?"));
    }
    pattern.cells = pen.finish()?;
    pattern.lowers_states = true;
    pattern.rule_error = board.other_game.filter(|_| board.golly_rule.is_none());
    pattern.rule = board.golly_rule.or(pattern.rule.take());
    if board.size != [0, 0] {
        let rule = pattern.rule.take().unwrap_or_else(|| Excerpt::whole(&pattern.name, "B3/S23"));
        let [width, height] = board.size;
        let grid = format!(":{}{width},{height}", if board.wraps { 'T' } else { 'P' });
        pattern.rule = Some(if rule.text().contains(':') {
            rule
        } else {
            rule.replaced(&(rule.text().to_owned() + &grid))
        });
        // As in MCell and Golly, the cells start at the top left and move by half of the room that is left.
        let filled = pattern.cells.bounds().size();
        let shifts = [0, 1].map(|axis| (board.size[axis] + 1 - filled[axis]) / 2);
        let is_shifted = i64::from(shifts.iter().any(|&shift| shift > 0));
        let offset = [0, 1].map(|axis| is_shifted * shifts[axis] - board.size[axis] / 2);
        (pattern.cells, pattern.is_positioned) = (moved(std::mem::take(&mut pattern.cells), offset), true);
    }
    pattern.rule_and_words = pattern.rule.as_ref().map_or("", Excerpt::text).to_owned();
    Ok(())
}

impl Board {
    fn read_fact(
        &mut self,
        lines: &Lines,
        keyword: &[u8],
        value: &[u8],
        pattern: &mut Pattern,
    ) -> Result<(), Error> {
        match keyword {
            b"#GAME" if !GAMES.iter().any(|game| game.eq_ignore_ascii_case(value)) => {
                let message = format!(
                    "the rules of the game {} are not supported",
                    quote(&String::from_utf8_lossy(value))
                );
                let error = Diagnostic::error(message).with_place(lines.place(value));
                self.other_game = Some(
                    error.with_hint("name a rulestring or a table on a `#GOLLY` line, or before the file"),
                );
            }
            b"#GOLLY" => self.golly_rule = words(value).next().map(|name| lines.excerpt(name)),
            // Later lines go on with a long rule.
            b"#RULE" if pattern.rule.is_some() => {}
            b"#RULE" if value == LIFE || value.starts_with(HISTORY) => {
                self.has_other_marks = value.len() > HISTORY.len() && self.golly_rule.is_none();
                let rule =
                    lines.excerpt(value).replaced(if value == LIFE { "B3/S23" } else { "LifeHistory" });
                (pattern.rule, self.other_game) = (Some(rule), None);
            }
            b"#RULE" => pattern.read_rule(lines, value),
            b"#BOARD" => {
                let sides: Vec<&[u8]> =
                    value.split(|byte| byte.eq_ignore_ascii_case(&b'x')).map(<[u8]>::trim_ascii).collect();
                let [width, height] = sides[..] else {
                    return Err(lines.error(value, "expected a width and a height, as in `#BOARD 80x40`"));
                };
                self.size = [lines.integer(width, "the width")?, lines.integer(height, "the height")?];
                if self.size.iter().any(|side| !(0..=MAX_COORDINATE).contains(side)) {
                    return Err(
                        lines.error(value, format!("a side of a board is from 0 to {MAX_COORDINATE}"))
                    );
                }
            }
            b"#WRAP" => self.wraps = lines.integer(value, "`#WRAP`")? != 0,
            [b'#', ..] => {}
            _ => pattern.warn(lines.warning(lines.text(), "this line is skipped, as it is in Golly")),
        }
        Ok(())
    }

    fn read_cells(
        &mut self,
        lines: &Lines,
        text: &[u8],
        pen: &mut Pen,
        pattern: &mut Pattern,
    ) -> Result<(), Error> {
        for at in 0..text.len() {
            let here = &text[at..=at];
            let overflow = |overflow| lines.overflow(here, overflow);
            match (here[0], self.prefix, pen.count) {
                (b' ' | b'\t', ..) => {}
                (digit @ b'0'..=b'9', None, count) => pen.count = Some(with_digit(count.unwrap_or(0), digit)),
                (_, _, Some(0)) => {
                    return Err(lines.error(here, "a count cannot be 0").with_hint(ITEMS_HINT));
                }
                (b'.', None, _) => pen.put(0).map_err(overflow)?,
                (b'$', None, count) => {
                    pen.count = None;
                    pen.end_rows(count.unwrap_or(1)).map_err(overflow)?;
                }
                (letter @ b'a'..=b'j', None, _) => self.prefix = Some(LETTERS * usize::from(letter - b'`')),
                (letter @ b'A'..=b'X', ..) => {
                    let state = match self.prefix.take().unwrap_or(0) + usize::from(letter - b'@') {
                        state @ MAX_STATES.. => {
                            return Err(lines.error(
                                here,
                                format!("this is state {state}, and the maximum is {}", MAX_STATES - 1),
                            ));
                        }
                        8 if self.has_other_marks => 4,
                        state @ (3 | 5) if self.has_other_marks => 8 - state,
                        state => state,
                    };
                    pattern.note_state(state, || lines.place(here));
                    pen.put(state as u8).map_err(overflow)?;
                }
                (_, Some(_), _) => {
                    return Err(lines.error(here, "expected a letter from `A` to `X` after a prefix"));
                }
                _ => return Err(lines.stray(&text[at..], "an MCell pattern").with_hint(ITEMS_HINT)),
            }
        }
        Ok(())
    }
}
