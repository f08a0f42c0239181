//! Writes a macrocell file. Each tile becomes a node, and nodes are joined four at a time until one is left.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;
use std::io::{self, Write};

use rustc_hash::FxHashMap;

use super::{Contents, put_digits};
use crate::base::error::Error;
use crate::base::memory::Budget;
use crate::grid::builder::moved;
use crate::grid::sheet::Square;
use crate::grid::tree::{Folded, TILE_LEVEL};

pub fn write(contents: Contents, budget: &Budget, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "[M2] (ca {})\n#R {}", env!("CARGO_PKG_VERSION"), contents.rule)?;
    if contents.generation != 0 {
        writeln!(out, "#G {}", contents.generation)?;
    }
    if let Some([width, height, ..]) = contents.frame.map(|frame| frame.size()) {
        writeln!(out, "#C Size={width},{height}")?;
    }
    let mut nodes = NodeWriter {
        out,
        has_two_states: contents.states <= 2 && !contents.has_state_leaves,
        numbers: FxHashMap::default(),
    };
    if let Some(tree) = contents.tree {
        let root = tree.fold(|part| {
            nodes.test_size(budget)?;
            match part {
                Folded::Tile(squares) => nodes.within_tile(squares, TILE_LEVEL, 0, 0),
                Folded::Branch(level, children) => nodes.number(level, children),
            }
        });
        return root.map(drop);
    }
    // The middle of the tree is the pattern's (0, 1).
    let cells = moved(contents.cells, [-contents.centre[0], -contents.centre[1] - 1]);
    let mut placed = Vec::new();
    for ([x, y, ..], squares) in cells.into_tiles() {
        placed.push(([x >> 6, y >> 6], nodes.within_tile(&squares, TILE_LEVEL, 0, 0)?));
        nodes.test_size(budget)?;
    }
    for level in TILE_LEVEL + 1.. {
        let is_root = placed.iter().all(|(at, _)| at.iter().all(|side| matches!(side, -1 | 0)));
        let mut parents: BTreeMap<[i64; 2], [u32; 4]> = BTreeMap::new();
        for (at, number) in placed.drain(..) {
            let [x, y] = at.map(|side| side + i64::from(is_root));
            parents.entry([x >> 1, y >> 1]).or_default()[(2 * (y & 1) + (x & 1)) as usize] = number;
        }
        for (at, children) in parents {
            placed.push((at, nodes.number(level, children)?));
        }
        if is_root {
            break;
        }
    }
    Ok(())
}

/// Numbers the distinct nodes, and writes each when it is first met.
struct NodeWriter<'w, W> {
    out: &'w mut W,
    /// If so, leaves are pictures of 8 by 8. Otherwise they are four states.
    has_two_states: bool,
    /// Keyed by level and content. A picture is the first two words of its content.
    numbers: FxHashMap<(u32, [u32; 4]), u32>,
}

impl<W: Write> NodeWriter<'_, W> {
    fn test_size(&self, budget: &Budget) -> io::Result<()> {
        // A table that grows is held twice.
        let bytes = 2 * self.numbers.capacity() * size_of::<((u32, [u32; 4]), u32)>();
        budget.allows(bytes as u64).map_err(|shortage| io::Error::other(Error::from(shortage)))
    }

    /// The number of a node whose top left is at `x` and `y` in a tile. At level 0, that is the cell's state.
    fn within_tile(&mut self, squares: &[Square], level: u32, x: usize, y: usize) -> io::Result<u32> {
        let side = 1 << level;
        let columns = u64::MAX >> (64 - side) << x;
        if squares.iter().flat_map(|square| &square[y..y + side]).all(|word| word & columns == 0) {
            return Ok(0);
        }
        if level == 0 {
            return Ok(squares
                .iter()
                .rev()
                .fold(0, |state, square| state << 1 | (square[y] >> x & 1) as u32));
        }
        let mut content = [0; 4];
        if self.is_picture(level) {
            let rows =
                |top: usize| u32::from_le_bytes([0, 1, 2, 3].map(|row| (squares[0][top + row] >> x) as u8));
            content[..2].copy_from_slice(&[rows(y), rows(y + 4)]);
        } else {
            for (corner, child) in content.iter_mut().enumerate() {
                *child = self.within_tile(
                    squares,
                    level - 1,
                    x + corner % 2 * side / 2,
                    y + corner / 2 * side / 2,
                )?;
            }
        }
        self.number(level, content)
    }

    fn is_picture(&self, level: u32) -> bool {
        self.has_two_states && level == 3
    }

    fn number(&mut self, level: u32, content: [u32; 4]) -> io::Result<u32> {
        let next = self.numbers.len() as u32 + 1;
        match self.numbers.entry((level, content)) {
            _ if content == [0; 4] => return Ok(0),
            Entry::Occupied(known) => return Ok(*known.get()),
            Entry::Vacant(new) => new.insert(next),
        };
        let (mut line, mut length) = ([0; 80], 0);
        if self.is_picture(level) {
            let mut rows = u64::from(content[0]) | u64::from(content[1]) << 32;
            while rows != 0 {
                let cells: [u8; 8] = std::array::from_fn(|x| if rows >> x & 1 == 1 { b'*' } else { b'.' });
                line[length..length + 8].copy_from_slice(&cells);
                length += 8 - (rows as u8).leading_zeros() as usize;
                line[length] = b'$';
                (length, rows) = (length + 1, rows >> 8);
            }
        } else {
            length = put_digits(level.into(), &mut line);
            for entry in content {
                line[length] = b' ';
                length += 1 + put_digits(entry.into(), &mut line[length + 1..]);
            }
        }
        line[length] = b'\n';
        self.out.write_all(&line[..=length])?;
        Ok(next)
    }
}
