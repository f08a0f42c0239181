//! Macrocell patterns: a quadtree with one line for each distinct node, and the root last.
//!
//! A short file can describe more cells than any machine holds, so all but small patterns stay trees.

use super::facts::is_rule;
use super::lines::{Lines, starts_number, words};
use super::pen::Overflow;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::Error;
use crate::base::memory::Budget;
use crate::formats::{MAX_STATES, golly::Pattern};
use crate::grid::builder::SheetBuilder;
use crate::grid::geometry::Rect;
use crate::grid::sheet::{Square, set_bits};
use crate::grid::tree::{PartId, TILE_LEVEL, TOP_LEVEL, Tree, TreeBuilder};

/// A node of level `k` is a square of side `2^k`.
const LEAF_LEVEL: u32 = 3;
/// A pattern of no more squares than this is laid out at once.
const FEW_SQUARES: u64 = 1024;
const LINES_HINT: &str = "a node is a leaf of `.`, `*` and `$`, or a level and four earlier nodes";

#[derive(Clone, Copy)]
struct TreeNode {
    level: u32,
    content: Content,
    /// How many squares of a sheet the node takes, saturating. It is 0 only if the node is empty.
    squares: u64,
}

/// Fours are in reading order.
#[derive(Clone, Copy)]
enum Content {
    /// Eight rows of eight cells, with the westmost in the lowest bit.
    Rows([u8; 8]),
    States([u8; 4]),
    Children([u32; 4]),
}

/// Node 0 is empty, at any level.
struct Nodes(Vec<TreeNode>);

pub fn read(lines: &mut Lines, pattern: &mut Pattern) -> Result<(), Error> {
    if !lines.text().starts_with(b"[M2]") {
        return Err(lines.error(lines.text(), "a macrocell file starts with `[M2]`"));
    }
    pattern.is_positioned = true;
    let mut tree = Nodes(vec![TreeNode { level: 0, content: Content::Children([0; 4]), squares: 0 }]);
    while lines.next_filled()? {
        match lines.text() {
            [b'#', b'R', rule @ ..] if is_rule(rule) => pattern.read_rule(lines, rule),
            [b'#', b'G', number @ ..] if !number.first().is_some_and(u8::is_ascii_alphabetic) => {
                pattern.read_generation(lines, number)?
            }
            line @ [b'#', ..] => {
                if let Some(Ok([width, height])) =
                    line.strip_prefix(b"#C Size=").map(|size| lines.point(size))
                {
                    pattern.frame = Rect::flat(-(width / 2), -(height / 2), width, height);
                }
            }
            [b'.' | b'*' | b'$', ..] => tree.0.push(read_leaf(lines, pattern)?),
            _ => tree.0.push(tree.read_branch(lines, pattern)?),
        }
        lines.budget().allows(size_of_val(&tree.0[..]) as u64)?;
    }
    if let strays @ 1.. = tree.strays() {
        let message = format!("the last node of {} leaves out {strays} of the others", pattern.name);
        pattern.warnings.push(Diagnostic::warning(message).with_hint("was the file cut off?"));
    }
    tree.fill(pattern, lines.budget()).map_err(|overflow| lines.overflow(lines.text(), overflow))
}

fn read_leaf(lines: &Lines, pattern: &mut Pattern) -> Result<TreeNode, Error> {
    let line = lines.whole()?;
    pattern.note_state(1, || lines.place(line));
    let (mut rows, mut x, mut y) = ([0; 8], 0, 0);
    for (at, &byte) in line.iter().enumerate() {
        match byte {
            b'$' => (x, y) = (0, y + 1),
            b'.' | b'*' if x < 8 && y < 8 => {
                rows[y] |= u8::from(byte == b'*') << x;
                x += 1;
            }
            b'.' | b'*' => {
                return Err(lines.error(&line[at..=at], "this cell lies outside its leaf of 8 by 8"));
            }
            _ => return Err(lines.stray(&line[at..], "a macrocell leaf").with_hint(LINES_HINT)),
        }
    }
    Ok(TreeNode { level: LEAF_LEVEL, content: Content::Rows(rows), squares: u64::from(rows != [0; 8]) })
}

impl Nodes {
    fn read_branch(&self, lines: &Lines, pattern: &mut Pattern) -> Result<TreeNode, Error> {
        let line = lines.whole()?;
        let mut numbers = words(line);
        let ([Some(level), Some(nw), Some(ne), Some(sw), Some(se)], None) =
            (std::array::from_fn(|_| numbers.next()), numbers.next().filter(|word| starts_number(word)))
        else {
            return Err(lines.error(line, "expected five numbers").with_hint(LINES_HINT));
        };
        let level = match u32::try_from(lines.integer(level, "the level")?) {
            Ok(level @ 1..) => level,
            _ => return Err(lines.error(level, format!("a level is from 1 to {}", u32::MAX))),
        };
        let mut four = [0; 4];
        for (entry, word) in four.iter_mut().zip([nw, ne, sw, se]) {
            *entry = if level == 1 {
                read_state(lines, word, pattern)?
            } else {
                self.read_child(lines, word, level)?
            };
        }
        if level == 1 {
            let squares = four.iter().map(|state| u64::from(32 - state.leading_zeros())).fold(0, u64::max);
            return Ok(TreeNode { level, content: Content::States(four.map(|state| state as u8)), squares });
        }
        let sizes = four.into_iter().map(|child| self.0[child as usize].squares);
        let squares = sizes.fold(0, if level <= TILE_LEVEL { u64::max } else { u64::saturating_add });
        Ok(TreeNode { level, content: Content::Children(four), squares })
    }

    fn read_child(&self, lines: &Lines, word: &[u8], level: u32) -> Result<u32, Error> {
        let number = u32::try_from(lines.integer(word, "a node")?).unwrap_or(u32::MAX);
        match self.0.get(number as usize) {
            None => Err(lines
                .error(word, "no earlier node has this number")
                .with_hint(format!("nodes are numbered from 1, and this is node {}", self.0.len()))),
            Some(child) if number != 0 && child.level != level - 1 => {
                Err(lines.error(word, format!("node {number} has level {}, not {}", child.level, level - 1)))
            }
            Some(child) => Ok(if child.squares == 0 { 0 } else { number }),
        }
    }

    /// How many nodes with cells, the last apart, are no other node's child.
    fn strays(&self) -> usize {
        let mut is_stray: Vec<bool> = self.0.iter().map(|node| node.squares > 0).collect();
        for node in &self.0 {
            if let Content::Children(children) = node.content {
                children.into_iter().for_each(|child| is_stray[child as usize] = false);
            }
        }
        is_stray.into_iter().rev().skip(1).filter(|&is_stray| is_stray).count()
    }

    /// Gives a pattern the cells of the last node.
    fn fill(&self, pattern: &mut Pattern, budget: &Budget) -> Result<(), Overflow> {
        let root = self.trimmed(self.0[self.0.len() - 1])?;
        if root.squares == 0 {
            return Ok(());
        } else if root.level <= TILE_LEVEL {
            // The tree is centred on the origin, but for one row.
            let (half, mut builder) = (1 << (root.level - 1), SheetBuilder::default());
            builder.add_tile(-half, 1 - half, &self.tile(root));
            pattern.cells = builder.finish();
            return Ok(());
        }
        let _claim = budget.claim(size_of_val(&self.0[..]) as u64)?;
        let mut builder = TreeBuilder::new(budget);
        let part = self.part(root, &mut builder, &mut vec![0; self.0.len()])?;
        let tree: Tree = builder.finish(part, root.level, 0)?;
        if !tree.is_within_reach() {
            return Err(Overflow::TooFarForTree);
        } else if tree.fits_sheet(FEW_SQUARES) {
            pattern.cells = tree.to_sheet(&tree.bounds(), budget)?;
        } else {
            pattern.tree = Some(tree);
        }
        Ok(())
    }

    /// The root without the empty space that may surround the cells to any depth.
    fn trimmed(&self, mut root: TreeNode) -> Result<TreeNode, Overflow> {
        while let (Content::Children(quadrants), true) = (&mut root.content, root.level > TOP_LEVEL) {
            if root.squares == 0 {
                break;
            }
            for (corner, quadrant) in quadrants.iter_mut().enumerate() {
                let Content::Children(children) = self.0[*quadrant as usize].content else { continue };
                if (0..4).any(|other| other != 3 - corner && children[other] != 0) {
                    return Err(Overflow::TooFarForTree);
                }
                *quadrant = children[3 - corner];
            }
            root.level -= 1;
        }
        Ok(root)
    }

    /// A node of a tile's level or more. `parts` has those of the nodes that have been met, by their numbers.
    fn part(
        &self,
        node: TreeNode,
        builder: &mut TreeBuilder,
        parts: &mut [PartId],
    ) -> Result<PartId, Overflow> {
        let (Content::Children(numbers), true) = (node.content, node.level > TILE_LEVEL) else {
            return Ok(builder.tile(&self.tile(node))?);
        };
        for number in numbers.map(|number| number as usize) {
            if number != 0 && parts[number] == 0 {
                parts[number] = self.part(self.0[number], builder, parts)?;
            }
        }
        Ok(builder.branch(node.level, numbers.map(|number| parts[number as usize]))?)
    }

    fn tile(&self, node: TreeNode) -> Vec<Square> {
        let mut squares = vec![[0; 64]; node.squares as usize];
        self.paint(node, [0, 0], &mut squares);
        squares
    }

    /// Draws a node that lies within a tile.
    fn paint(&self, node: TreeNode, [x, y]: [i64; 2], squares: &mut [Square]) {
        match node.content {
            Content::Rows(rows) => {
                squares[0][y as usize..]
                    .iter_mut()
                    .zip(rows)
                    .for_each(|(word, row)| *word |= u64::from(row) << x);
            }
            Content::States(states) => {
                for (corner, state) in (0..4).zip(states) {
                    let (row, cell) = ((y + corner / 2) as usize, 1 << (x + corner % 2));
                    set_bits(state.into()).for_each(|bit| squares[bit][row] |= cell);
                }
            }
            Content::Children(_) => {
                self.children(node, [x, y]).for_each(|(child, at)| self.paint(child, at, squares))
            }
        }
    }

    /// A node's children that are not empty, each with its top left.
    fn children(&self, node: TreeNode, [x, y]: [i64; 2]) -> impl Iterator<Item = (TreeNode, [i64; 2])> {
        let numbers = if let Content::Children(numbers) = node.content { numbers } else { [0; 4] };
        let half = 1 << (node.level - 1);
        let filled = (0..4).zip(numbers).filter(|&(_, number)| number != 0);
        filled.map(move |(corner, number)| {
            (self.0[number as usize], [x + corner % 2 * half, y + corner / 2 * half])
        })
    }
}

fn read_state(lines: &Lines, word: &[u8], pattern: &mut Pattern) -> Result<u32, Error> {
    let state = u8::try_from(lines.integer(word, "a state")?)
        .map_err(|_| lines.error(word, format!("a state is from 0 to {}", MAX_STATES - 1)))?;
    pattern.note_state(state.into(), || lines.place(word));
    Ok(state.into())
}
