//! The formats that draw their cells or list them: plaintext, Life 1.05 and Life 1.06.

use super::lines::{Lines, with_digit};
use super::pen::{Alphabet, Pen};
use crate::base::error::Error;
use crate::formats::golly::Pattern;
use crate::grid::geometry::{MAX_COORDINATE, Rect};

static CELLS: Alphabet = Alphabet::new(b".", b"O*o");

/// Comments start with `!`. Every other line is a row, even an empty one.
pub fn read_plaintext(lines: &mut Lines, pattern: &mut Pattern) -> Result<(), Error> {
    let mut rows = RowReader::new(lines);
    let (mut width, mut height) = (0, 0);
    loop {
        if !lines.text().starts_with(b"!") {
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
    pattern.cells = rows.pen.finish()?;
    Ok(())
}

/// Life 1.05 has blocks of rows, each after `#P x y`. Life 1.06 has `x y` for each cell.
pub fn read_life(lines: &mut Lines, pattern: &mut Pattern) -> Result<(), Error> {
    let mut rows = RowReader::new(lines);
    let lists_cells = lines.text().starts_with(b"#Life 1.06");
    pattern.is_positioned = true;
    loop {
        let line = lines.text();
        let overflow = |overflow| lines.overflow(line, overflow);
        match line {
            [b'#', b'P'] => rows.pen.move_to([0, 0]).map_err(overflow)?,
            [b'#', b'P', b' ' | b'\t', corner @ ..] => {
                rows.pen.move_to(lines.point(corner)?).map_err(overflow)?
            }
            [b'#', b'N'] => pattern.rule = None,
            [b'#', b'R', b' ' | b'\t', rule @ ..] => pattern.rule = Some(lines.excerpt(rule.trim_ascii())),
            [b'#', ..] => {}
            _ if lists_cells || !line.iter().any(|byte| b".O*o".contains(byte)) => {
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
    pattern.cells = rows.pen.finish()?;
    Ok(())
}

struct RowReader {
    pen: Pen,
    /// How far the file's first line is indented. A row that differs may be using spaces for dead cells.
    indent: usize,
}

fn indent(lines: &Lines) -> usize {
    lines.raw().len() - lines.raw().trim_ascii_start().len()
}

impl RowReader {
    fn new(lines: &Lines) -> Self {
        Self { pen: Pen::new(lines.budget(), [0, 0]), indent: indent(lines) }
    }

    /// Reads the current line as a row, and gives the cell just past its end.
    fn read(&mut self, lines: &mut Lines, pattern: &mut Pattern, format: &str) -> Result<[i64; 2], Error> {
        const HINT: &str = "`.` is a dead cell, and `O` or `*` a live one";
        if !lines.text().is_empty() && indent(lines) != self.indent {
            let start = &lines.raw()[..=indent(lines)];
            return Err(lines.error(start, "this row is not indented as the first line is").with_hint(HINT));
        }
        pattern.note_state(1, || lines.place(lines.text()));
        loop {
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
