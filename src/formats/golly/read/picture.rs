//! The formats that draw their cells or list them: plaintext, Life 1.05 and Life 1.06.

use super::facts::is_rule;
use super::lines::{Lines, starts_number, with_digit};
use super::pen::{Alphabet, Pen};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::Error;
use crate::formats::golly::Pattern;
use crate::grid::geometry::{MAX_COORDINATE, Rect};

static CELLS: Alphabet = Alphabet::new(b".", b"O*o");

/// Comments start with `!`. Every other line is a row, even an empty one or one of dblife's commands.
pub fn read_plaintext(lines: &mut Lines, pattern: &mut Pattern) -> Result<(), Error> {
    let mut rows = RowReader::new(lines);
    let (mut width, mut height) = (0, 0);
    loop {
        if is_dblife_command(lines.text()) {
            rows.pen.end_rows(1)?;
        } else if !lines.text().starts_with(b"!") {
            let [x, y] = rows.read(lines, pattern, "a plaintext pattern")?;
            if x > 0 {
                (width, height) = (width.max(x.min(MAX_COORDINATE)), y + 1);
            }
        }
        if !lines.next_line()? {
            break;
        }
    }
    pattern.frame = Rect::flat(0, 0, width, height);
    rows.finish(pattern)
}

/// Such as `5k10h@!`, which moves the cursor of David Bell's program to where the pattern starts.
fn is_dblife_command(line: &[u8]) -> bool {
    line.iter().all(|byte| b"0123456789hjklyubn@! ".contains(byte))
        && line.iter().any(|byte| b"hjklyubn@".contains(byte))
        && !line.starts_with(b"!")
}

/// Life 1.05 has blocks of rows, each after `#P x y`. Life 1.06 has `x y` for each cell.
pub fn read_life(lines: &mut Lines, pattern: &mut Pattern) -> Result<(), Error> {
    let mut rows = RowReader::new(lines);
    let lists_cells = lines.text().ends_with(b"1.06");
    pattern.is_positioned = true;
    loop {
        let line = lines.text();
        let overflow = |overflow| lines.overflow(line, overflow);
        match line {
            [b'#', b'P'] => rows.pen.move_to([0, 0]).map_err(overflow)?,
            [b'#', b'P', corner @ ..] if starts_number(corner.trim_ascii()) => {
                rows.pen.move_to(lines.point(corner)?).map_err(overflow)?
            }
            [b'#', b'N', rest @ ..] => {
                if pattern.rule.take().is_some() && !rest.is_empty() {
                    pattern.warn(lines.warning(line, "`#N` sets the rule back to Life, as it does in Golly"));
                }
            }
            [b'#', b'R', rule @ ..] if is_rule(rule) => pattern.read_rule(lines, rule),
            [b'#', ..] => {}
            [first, ..] if first.is_ascii_alphabetic() && line.iter().any(|byte| !b".O*o".contains(byte)) => {
                pattern.warn(lines.warning(line, "this line is skipped, as it is in Golly"));
            }
            _ if starts_number(line)
                && (lists_cells
                    || line.contains(&b' ')
                    || !line.iter().any(|byte| b".O*o".contains(byte))) =>
            {
                pattern.note_state(1, || lines.place(line));
                let cell = lines.point(lines.whole()?)?;
                rows.pen.move_to(cell).and_then(|()| rows.pen.put(1)).map_err(overflow)?;
            }
            _ => _ = rows.read(lines, pattern, "a Life 1.05 pattern")?,
        }
        if !lines.next_filled()? {
            break;
        }
    }
    rows.finish(pattern)
}

struct RowReader {
    pen: Pen,
    /// How far the first row is indented. A row that differs may be using spaces for dead cells.
    indent: Option<usize>,
    has_dots: bool,
    /// The warning for the first space between two cells.
    space: Option<Diagnostic>,
}

fn indent(lines: &Lines) -> usize {
    lines.raw().len() - lines.raw().trim_ascii_start().len()
}

impl RowReader {
    fn new(lines: &Lines) -> Self {
        Self { pen: Pen::new(lines.budget(), [0, 0]), indent: None, has_dots: false, space: None }
    }

    fn finish(self, pattern: &mut Pattern) -> Result<(), Error> {
        pattern.warnings.extend(self.space.filter(|_| !self.has_dots));
        pattern.cells = self.pen.finish()?;
        Ok(())
    }

    /// Reads the current line as a row, and gives the cell just past its end.
    fn read(&mut self, lines: &mut Lines, pattern: &mut Pattern, format: &str) -> Result<[i64; 2], Error> {
        const HINT: &str = "`.` is a dead cell, and `O` or `*` a live one";
        if !lines.text().is_empty() && indent(lines) != *self.indent.get_or_insert(indent(lines)) {
            let start = &lines.raw()[..=indent(lines)];
            return Err(lines.error(start, "this row is not indented as the first is").with_hint(HINT));
        }
        pattern.note_state(1, || lines.place(lines.text()));
        'row: loop {
            self.has_dots = self.has_dots || lines.text().contains(&b'.');
            let mut rest = self.pen.put_simple(lines.text(), &CELLS);
            while let [byte, after @ ..] = rest {
                let overflow = |overflow| lines.overflow(&rest[..1], overflow);
                match byte {
                    b'0' if self.pen.count.is_none() => {
                        return Err(lines.stray(rest, format).with_hint(HINT));
                    }
                    b'0'..=b'9' => self.pen.count = Some(with_digit(self.pen.count.unwrap_or(0), *byte)),
                    b'.' => self.pen.put(0).map_err(overflow)?,
                    b'O' | b'*' | b'o' => self.pen.put(1).map_err(overflow)?,
                    // In Life 1.05, Golly takes these for dead cells.
                    b' ' | b'\t' | b',' | b';' if self.pen.count.is_none() && !pattern.is_positioned => {
                        let message = "what stands between cells is skipped, and is not a dead cell";
                        self.space.get_or_insert_with(|| lines.warning(&rest[..1], message).with_hint(HINT));
                    }
                    b'!' => break 'row,
                    _ => return Err(lines.stray(rest, format).with_hint(HINT)),
                }
                rest = self.pen.put_simple(after, &CELLS);
            }
            if !lines.next_piece()? {
                break;
            }
        }
        if self.pen.count.is_some() {
            return Err(lines.error(lines.text(), "this row ends in a count").with_hint(HINT));
        }
        let end = self.pen.position();
        self.pen.end_rows(1).map_err(|overflow| lines.overflow(lines.text(), overflow))?;
        Ok(end)
    }
}
