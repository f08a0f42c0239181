//! Writes the formats that go row by row: RLE and plaintext.

use std::io::{self, Read, Write};

use super::{Contents, put_digits};
use crate::grid::geometry::Rect;
use crate::grid::sheet::{Sheet, set_bits};

const LINE_BYTES: usize = 70;

/// A stretch of a row that has one state, or the end of some rows.
#[derive(Clone, Copy)]
enum Item {
    Cells(u8),
    RowEnd,
}

impl Contents {
    fn written_rect(&self) -> Rect {
        self.frame.unwrap_or_else(|| self.cells.bounds())
    }
}

pub fn write_rle(contents: &Contents, out: &mut impl Write) -> io::Result<()> {
    let (rect, Contents { rule, generation, centre, .. }) = (contents.written_rect(), contents);
    let [x, y] = if rect.is_empty() { [0, 0] } else { [0, 1].map(|axis| rect.low[axis] - centre[axis]) };
    let [width, height, ..] = rect.size();
    writeln!(out, "#CXRLE Pos={x},{y} Gen={generation}\nx = {width}, y = {height}, rule = {rule}")?;
    let first_symbols = if contents.states <= 2 { *b"bo" } else { *b".A" };
    // An item is built at the end of the line, and moves to the next if it does not fit.
    let (mut line, mut length) = ([0; 2 * LINE_BYTES], 0);
    for_each_item(&contents.cells, &rect, |count, item| {
        let mut end = length;
        if count < 10 {
            line[end] = b'0' + count as u8;
            end += usize::from(count > 1);
        } else {
            end += put_digits(count, &mut line[end..]);
        }
        line[end] = match item {
            Item::RowEnd => b'$',
            Item::Cells(state @ 0..2) => first_symbols[usize::from(state)],
            Item::Cells(state) => {
                line[end] = b'o' + (state - 1) / 24;
                end += usize::from(state > 24);
                b'A' + (state - 1) % 24
            }
        };
        end += 1;
        if end >= LINE_BYTES {
            out.write_all(&line[..length])?;
            out.write_all(b"\n")?;
            line.copy_within(length..end, 0);
            end -= length;
        }
        length = end;
        io::Result::Ok(())
    })?;
    out.write_all(&line[..length])?;
    out.write_all(b"!\n")
}

pub fn write_plaintext(contents: &Contents, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "!Generation {} of {}", contents.generation, contents.rule)?;
    let rect = contents.written_rect();
    let [width, height, ..] = rect.size().map(|side| side as u64);
    let (mut x, mut y) = (0, 0);
    let mut put = |count: u64, item: Item| match item {
        Item::Cells(state) => {
            x += count;
            repeat(if state == 0 { b'.' } else { b'O' }, count, out)
        }
        // Rows may be short, but a reader takes the size of a frame from them.
        Item::RowEnd => (0..count.min(height - y)).try_for_each(|_| {
            let filled = if contents.frame.is_some() { width } else { x.max(1) };
            repeat(b'.', filled - x, out)?;
            (x, y) = (0, y + 1);
            out.write_all(b"\n")
        }),
    };
    for_each_item(&contents.cells, &rect, &mut put)?;
    put(height, Item::RowEnd)
}

fn repeat(byte: u8, count: u64, out: &mut impl Write) -> io::Result<()> {
    match count {
        0..64 => out.write_all(&[byte; 64][..count as usize]),
        _ => io::copy(&mut io::repeat(byte).take(count), out).map(drop),
    }
}

/// About how long a plaintext file would be.
pub fn plaintext_bytes(contents: &Contents) -> u64 {
    if let Some(frame) = contents.frame {
        return frame.volume();
    }
    let mut bytes = 0u64;
    let counted = for_each_item(&contents.cells, &contents.written_rect(), |count, _| {
        bytes = bytes.saturating_add(count);
        Ok::<(), std::convert::Infallible>(())
    });
    let Ok(()) = counted;
    bytes
}

/// Gives the longest possible items in reading order, with their counts. Dead cells that end a row are left
/// out, and so are the ends of the last rows. `rect` covers the cells.
///
/// Each word is compared with itself one cell along, so the work follows the changes of state:
///
/// ```text
/// cells     0 1 1 1 0 0 1 0
/// changes   0 1 0 0 1 0 1 1
/// ```
fn for_each_item<E>(
    cells: &Sheet,
    rect: &Rect,
    mut put: impl FnMut(u64, Item) -> Result<(), E>,
) -> Result<(), E> {
    let tiles: Vec<_> = cells.tiles().collect();
    let mut last_y = rect.low[1];
    for band in tiles.chunk_by(|(a, _), (b, _)| a[1] == b[1]) {
        for (row, y) in (0..64).zip(band[0].0[1]..) {
            // The stretch that is under way starts at `start`, and is known up to `end`.
            let (mut start, mut end, mut state) = (rect.low[0], rect.low[0], 0);
            for &([x, ..], squares) in band {
                if squares.iter().all(|square| square[row] == 0) {
                    continue;
                }
                if y > last_y {
                    put((y - last_y) as u64, Item::RowEnd)?;
                    last_y = y;
                }
                if x > end && state != 0 {
                    put((end - start) as u64, Item::Cells(state))?;
                    (start, state) = (end, 0);
                }
                let is_deeper = usize::from(state) >> squares.len() != 0;
                let changes = squares.iter().zip(0..).fold(u64::from(is_deeper), |changes, (square, bit)| {
                    changes | (square[row] ^ (square[row] << 1 | u64::from(state >> bit & 1)))
                });
                for column in set_bits(changes) {
                    let change = x + column as i64;
                    if change > start {
                        put((change - start) as u64, Item::Cells(state))?;
                    }
                    let bits = squares.iter().rev().map(|square| (square[row] >> column & 1) as u8);
                    (start, state) = (change, bits.fold(0, |state, bit| state << 1 | bit));
                }
                end = x + 64;
            }
            if state != 0 {
                put((end - start) as u64, Item::Cells(state))?;
            }
        }
    }
    Ok(())
}
