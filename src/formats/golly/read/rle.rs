//! Run-length encoded patterns: comments, a header such as `x = 3, y = 1, rule = B3/S23`, then items up to a `!`.

use super::facts::is_rule;
use super::lines::{Lines, starts_number, with_digit, words};
use super::pen::{Alphabet, Pen};
use crate::base::diagnostic::{Diagnostic, Source};
use crate::base::error::Error;
use crate::base::wording::{nearest, quote};
use crate::formats::golly::format::is_rle_header;
use crate::formats::rulestring::Rulestring;
use crate::formats::{MAX_STATES, golly::Pattern};
use crate::grid::geometry::{MAX_COORDINATE, Rect};

static TWO_STATES: Alphabet = Alphabet::new(b"b.", b"oA");
/// `A` to `X` are this many states, and each prefix from `p` on adds as many again.
const LETTERS: usize = 24;
const HEADER_HINT: &str = "a header reads `x = 3, y = 2, rule = B3/S23`";
const ITEMS_HINT: &str =
    "an item is a count and then `b` (dead), `o` (alive), `A` to `X` (states) or `$` (end of row)";

pub fn read(lines: &mut Lines, pattern: &mut Pattern) -> Result<(), Error> {
    let mut header = RleHeader::default();
    let has_body = header.read(lines, pattern)?;
    pattern.warnings.extend(header.ignored_rule.filter(|_| pattern.rule.is_none()));
    let ([x, y], [width, height]) = (header.position, header.size);
    pattern.frame = Rect::flat(x, y, width, height);
    let mut body = RleBody { pen: Pen::new(lines.budget(), header.position), prefix: None, pattern };
    let is_closed = has_body && body.read(lines)?;
    let rows = body.pen.position()[1].saturating_sub(y).saturating_add(1);
    pattern.cells = body.pen.finish()?;
    if !is_closed && (has_body || rows < height) {
        let place = if rows <= height { format!("row {rows} of {height}") } else { format!("row {rows}") };
        let message = format!("{} stops in {place}, with no closing `!`", pattern.name);
        pattern.warnings.push(Diagnostic::warning(message).with_hint("was the file cut off?"));
    }
    pattern.table = read_table(lines, &pattern.name)?;
    Ok(())
}

/// The rest of the file from a line that starts with `@RULE`, if one does. Its lines keep their numbers.
fn read_table(lines: &mut Lines, name: &str) -> Result<Option<Source>, Error> {
    let mut table: Option<Source> = None;
    while lines.next_line()? {
        if table.is_none() && lines.text().starts_with(b"@RULE") {
            table = Some(Source { name: name.to_owned(), text: "\n".repeat(lines.number() - 1) });
        }
        if let Some(Source { text, .. }) = &mut table {
            text.extend([&*String::from_utf8_lossy(lines.whole()?), "\n"]);
            lines.budget().allows(2 * text.len() as u64)?;
        }
    }
    Ok(table)
}

#[derive(Default)]
struct RleHeader {
    position: [i64; 2],
    size: [i64; 2],
    /// The warning for a line that may have been meant to name the rule.
    ignored_rule: Option<Diagnostic>,
}

impl RleHeader {
    /// Reads up to the first line of the body, and says whether there is one.
    fn read(&mut self, lines: &mut Lines, pattern: &mut Pattern) -> Result<bool, Error> {
        let (mut is_top, mut has_header) = (true, false);
        loop {
            let line = lines.text();
            is_top &= line.starts_with(b"#CXRLE");
            match line {
                _ if is_top => self.read_extension(lines, pattern)?,
                _ if line.starts_with(b"#CXRLE") => pattern.warn(
                    lines
                        .warning(line, "this position and generation are ignored, as they are in Golly")
                        .with_hint("`#CXRLE` counts only on the first line"),
                ),
                [b'#', b'r', rule @ ..] if !has_header && is_rule(rule) => pattern.read_rule(lines, rule),
                // In XLife this gives a position.
                [b'#', b'R', rule @ ..] if is_rule(rule) && lines.point(rule).is_err() => {
                    let warning =
                        lines.warning(line, "`#R` is a comment in RLE, so the pattern runs as Life");
                    self.ignored_rule =
                        Some(warning.with_hint("name the rule in the header: `x = 0, y = 0, rule = …`"));
                }
                [b'#', ..] => {}
                [b'!', _, ..] if !has_header => {}
                _ if is_rle_header(line) => {
                    self.read_fields(lines, pattern)?;
                    has_header = true;
                }
                _ => return Ok(true),
            }
            if !lines.next_filled()? {
                return match has_header {
                    true => Ok(false),
                    false => {
                        Err(lines.error(lines.text(), "the pattern ends before its header or any cells"))
                    }
                };
            }
        }
    }

    /// `#CXRLE Pos=-5,7 Gen=9`
    fn read_extension(&mut self, lines: &Lines, pattern: &mut Pattern) -> Result<(), Error> {
        let line = lines.whole()?;
        let value = |key: &[u8]| {
            let start =
                line.windows(key.len()).position(|window| window.eq_ignore_ascii_case(key))? + key.len();
            let rest = line[start..].trim_ascii_start().strip_prefix(b"=")?;
            let next_key = rest.windows(2).position(|pair| pair[0] == b' ' && pair[1].is_ascii_alphabetic());
            Some(rest[..next_key.unwrap_or(rest.len())].trim_ascii())
        };
        if let Some(position) = value(b"Pos") {
            (self.position, pattern.is_positioned) = (lines.point(position)?, true);
        }
        if let Some(generation) = value(b"Gen") {
            pattern.read_generation(lines, generation)?;
        }
        Ok(())
    }

    /// `x = 3, y = 1, rule = B3/S23:T10,8`. A rule may hold commas and spaces, so only a `=` ends a field.
    fn read_fields(&mut self, lines: &Lines, pattern: &mut Pattern) -> Result<(), Error> {
        let line = lines.whole()?;
        let comment = line.windows(2).position(|pair| pair[0].is_ascii_whitespace() && pair[1] == b'#');
        let mut rest = &line[..comment.unwrap_or(line.len())];
        while let Some((key, value_start)) = next_key(rest) {
            let after = &rest[value_start..];
            let value_end = next_key(after).map_or(after.len(), |(key, _)| key.start);
            let value = after[..value_end].trim_ascii();
            let name = String::from_utf8_lossy(&rest[key.clone()]).to_lowercase();
            let names_rule = |text: &[u8]| {
                words(text).any(|word| Rulestring::parse(&String::from_utf8_lossy(word)).is_ok())
            };
            match name.as_str() {
                "rule" => pattern.read_rule(lines, value),
                "x" | "y" => {
                    let (cells, remark) = side(value);
                    self.size[usize::from(name == "y")] = cells;
                    if let Some(at) = remark.windows(4).position(|word| word.eq_ignore_ascii_case(b"rule")) {
                        let rule = remark[at + 4..].trim_ascii();
                        pattern.read_rule(lines, rule.strip_prefix(b":").unwrap_or(rule));
                    } else if names_rule(remark) || remark.contains(&b'!') {
                        return Err(lines.error(remark, "this is not part of a size").with_hint(HEADER_HINT));
                    }
                }
                // Other programs add fields of their own, but a slip for `rule` would change the result.
                _ if nearest(&name, ["rule"]).is_some()
                    || (!line.windows(4).any(|word| word == b"rule") && names_rule(value)) =>
                {
                    let message = format!("an RLE header has no field {}", quote(&name));
                    return Err(lines.error(&rest[key], message).with_hint(HEADER_HINT));
                }
                _ => {}
            }
            rest = &after[value_end..];
        }
        Ok(())
    }
}

/// The first word that has a `=` after it, and where its value starts. The `==` that ends a MAP rule is none.
fn next_key(text: &[u8]) -> Option<(std::ops::Range<usize>, usize)> {
    let is_equals = |at: usize| text.get(at) == Some(&b'=');
    let equals = (1..text.len()).find(|&at| is_equals(at) && !is_equals(at - 1) && !is_equals(at + 1))?;
    let word = words(&text[..equals]).last()?.rsplit(|byte| !byte.is_ascii_alphabetic()).next()?;
    let end = text[..equals].trim_ascii_end().len();
    (!word.is_empty()).then_some((end - word.len()..end, equals + 1))
}

/// A size, and what follows it. It is only a hint, so one that is no number or that no grid can have is 0.
fn side(value: &[u8]) -> (i64, &[u8]) {
    let value = value.strip_prefix(b"+").filter(|rest| starts_number(rest)).unwrap_or(value);
    let (digits, remark) = value.split_at(value.iter().take_while(|byte| byte.is_ascii_digit()).count());
    let cells = digits.iter().fold(0, |cells, &digit| with_digit(cells, digit));
    (
        if cells <= 2 * MAX_COORDINATE + 1 { cells } else { 0 },
        remark.strip_prefix(b",").unwrap_or(remark).trim_ascii(),
    )
}

struct RleBody<'p> {
    pen: Pen,
    /// A letter from `p` to `y` that waits for its capital, which may be on the next line.
    prefix: Option<u8>,
    pattern: &'p mut Pattern,
}

impl RleBody<'_> {
    /// Reads from the current line on, and says whether a `!` came.
    fn read(&mut self, lines: &mut Lines) -> Result<bool, Error> {
        self.pattern.note_state(1, || lines.place(lines.text()));
        loop {
            if !lines.text().starts_with(b"#") {
                loop {
                    if self.read_piece(lines)? {
                        return Ok(true);
                    }
                    if !lines.next_piece()? {
                        break;
                    }
                }
            }
            if !lines.next_filled()? {
                break;
            }
        }
        if self.prefix.take().is_some() {
            self.pen.put(1)?;
        }
        match self.pen.count {
            Some(_) => Err(lines
                .error(lines.text(), "the pattern ends in a count")
                .with_hint("was the file cut off?")),
            None => Ok(false),
        }
    }

    fn read_piece(&mut self, lines: &Lines) -> Result<bool, Error> {
        let mut rest = lines.text();
        loop {
            if self.prefix.is_none() {
                rest = self.pen.put_simple(rest, &TWO_STATES);
            }
            let Some(&byte) = rest.first() else { return Ok(false) };
            let here = &rest[..1];
            let overflow = |overflow| lines.overflow(here, overflow);
            let prefix = self.prefix.take();
            if prefix.is_some() && !matches!(byte, b'A'..=b'X') {
                self.pen.put(1).map_err(overflow)?;
            }
            match (byte, self.pen.count) {
                (b'0'..=b'9', count) => self.pen.count = Some(with_digit(count.unwrap_or(0), byte)),
                (b' ' | b'\t', None) => {}
                (b'!', None) => return Ok(true),
                (b' ' | b'\t' | b'!', Some(_)) => {
                    return Err(lines
                        .error(here, "a count needs its cell right after it")
                        .with_hint(ITEMS_HINT));
                }
                (_, Some(0)) => return Err(lines.error(here, "a count cannot be 0").with_hint(ITEMS_HINT)),
                (b'b' | b'.', _) => self.pen.put(0).map_err(overflow)?,
                (b'o', _) => self.pen.put(1).map_err(overflow)?,
                (b'p'..=b'y', _) => self.prefix = Some(byte),
                (b'A'..=b'X', _) => self.put_letter(lines, prefix, here)?,
                (b'$', count) => {
                    self.pen.count = None;
                    self.pen.end_rows(count.unwrap_or(1)).map_err(overflow)?;
                }
                _ => return Err(lines.stray(rest, "RLE").with_hint(ITEMS_HINT)),
            }
            rest = &rest[1..];
        }
    }

    fn put_letter(&mut self, lines: &Lines, prefix: Option<u8>, letter: &[u8]) -> Result<(), Error> {
        let state =
            prefix.map_or(0, |prefix| LETTERS * usize::from(prefix - b'o')) + usize::from(letter[0] - b'@');
        if state >= MAX_STATES {
            return Err(
                lines.error(letter, format!("this is state {state}, and the maximum is {}", MAX_STATES - 1))
            );
        }
        self.pattern.note_state(state, || lines.place(letter));
        self.pen.put(state as u8).map_err(|overflow| lines.overflow(letter, overflow))
    }
}
