//! An integer at every cell of a plane, in memory that follows the distinct parts of the picture.
//!
//! A [`Tree`] is to a large regular pattern what a [`Sheet`](super::sheet::Sheet) is to any other: the form in which
//! it passes between files, engines and pictures. It is a quadtree in which equal parts are stored once. A part of
//! level `k` is a square of side `2^k`, and the smallest parts are a sheet's tiles. As in a macrocell file, the four
//! quadrants meet at the top left of cell (0, 1).

mod measure;
mod sheets;
#[cfg(test)]
mod tests;
mod zoom;

use std::hash::BuildHasherDefault;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHasher};

use self::measure::values;
pub use self::zoom::halved_rect;
use crate::base::memory::{Budget, OutOfMemory};
use crate::grid::geometry::{AXES, Rect};
use crate::grid::sheet::Square;

pub const TILE_LEVEL: u32 = 6;
/// A root of this level covers every position.
pub const TOP_LEVEL: u32 = 63;
/// No cell of a tree lies further from the origin on either axis.
pub const MAX_POSITION: i64 = (1 << 62) - 1;
pub const EVERYWHERE: Rect = Rect { low: [-MAX_POSITION; AXES], high: [MAX_POSITION + 1; AXES] };

/// A part's number, from 1. It is 0 for a part of any level that is all background.
pub type PartId = u32;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Part {
    /// As in a sheet. The last square is not empty.
    Tile(Arc<[Square]>),
    /// A level, and four parts of the one below in reading order.
    Branch(u32, [PartId; 4]),
}

/// Cloning a tree copies no cells.
#[derive(Clone, Debug)]
pub struct Tree {
    background: i64,
    parts: Arc<Vec<Part>>,
    root: PartId,
    /// The root's: the lowest above a tile's that holds every cell.
    level: u32,
}

/// Makes a tree from the tiles up.
pub struct TreeBuilder<'a> {
    parts: IndexSet<Part, BuildHasherDefault<FxHasher>>,
    bytes: u64,
    budget: &'a Budget,
}

impl<'a> TreeBuilder<'a> {
    pub fn new(budget: &'a Budget) -> Self {
        Self { parts: IndexSet::default(), bytes: 0, budget }
    }

    pub fn tile(&mut self, squares: &[Square]) -> Result<PartId, OutOfMemory> {
        match squares.iter().rposition(|square| *square != [0; 64]) {
            Some(last) => self.add(Part::Tile(squares[..=last].into()), size_of_val(&squares[..=last])),
            None => Ok(0),
        }
    }

    pub fn branch(&mut self, level: u32, children: [PartId; 4]) -> Result<PartId, OutOfMemory> {
        if children == [0; 4] { Ok(0) } else { self.add(Part::Branch(level, children), 0) }
    }

    fn add(&mut self, part: Part, bytes: usize) -> Result<PartId, OutOfMemory> {
        let (index, is_new) = self.parts.insert_full(part);
        if is_new {
            self.bytes += (bytes + 3 * size_of::<Part>()) as u64;
            self.budget.allows(self.bytes)?;
        }
        Ok(index as PartId + 1)
    }

    fn children(&self, id: PartId) -> [PartId; 4] {
        match id.checked_sub(1).map(|index| &self.parts[index as usize]) {
            Some(&Part::Branch(_, children)) => children,
            _ => [0; 4],
        }
    }

    /// The tree whose root is a branch of this level.
    pub fn finish(mut self, mut root: PartId, mut level: u32, background: i64) -> Result<Tree, OutOfMemory> {
        while level > TILE_LEVEL + 1
            && let Some(inner) = only_inner(self.children(root).map(|child| self.children(child)))
        {
            level -= 1;
            root = self.branch(level, inner)?;
        }
        Ok(Tree { background, parts: Arc::new(self.parts.into_iter().collect()), root, level })
    }
}

/// The four grandchildren that meet in the middle of a square, if the other twelve are empty.
pub fn only_inner(grandchildren: [[u32; 4]; 4]) -> Option<[u32; 4]> {
    let is_inner = |index: usize| index % 4 == 3 - index / 4;
    let mut all = grandchildren.as_flattened().iter().enumerate();
    all.all(|(index, &id)| id == 0 || is_inner(index))
        .then(|| std::array::from_fn(|corner| grandchildren[corner][3 - corner]))
}

/// The children of a square that has `id` in the corner opposite to `corner`, and nothing else.
pub fn padded(id: u32, corner: usize) -> [u32; 4] {
    std::array::from_fn(|other| if other == 3 - corner { id } else { 0 })
}

/// A part, as [`Tree::fold`] shows it.
pub enum Folded<'a, T> {
    Tile(&'a [Square]),
    /// Its level, and what its children gave.
    Branch(u32, [T; 4]),
}

impl Tree {
    pub fn background(&self) -> i64 {
        self.background
    }

    pub fn level(&self) -> u32 {
        self.level
    }

    /// Whether one is a clone of the other. Trees that were made apart are not, whatever their cells.
    pub fn is_copy_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.parts, &other.parts)
    }

    /// About how much memory the tree holds.
    pub fn bytes(&self) -> u64 {
        let bytes = |id: usize| size_of::<Part>() + size_of_val(self.squares(id as PartId));
        (1..=self.parts.len()).map(bytes).sum::<usize>() as u64
    }

    fn children(&self, id: PartId) -> [PartId; 4] {
        match id.checked_sub(1).map(|index| &self.parts[index as usize]) {
            Some(&Part::Branch(_, children)) => children,
            _ => [0; 4],
        }
    }

    fn squares(&self, id: PartId) -> &[Square] {
        match id.checked_sub(1).map(|index| &self.parts[index as usize]) {
            Some(Part::Tile(squares)) => squares,
            _ => &[],
        }
    }

    /// Gives each distinct part a value from its children's, and returns the root's. Background has `T`'s default.
    pub fn fold<'a, T: Copy + Default, E>(
        &'a self,
        mut value: impl FnMut(Folded<'a, T>) -> Result<T, E>,
    ) -> Result<T, E> {
        self.fold_from(self.root, &mut vec![None; self.parts.len()], &mut value)
    }

    fn fold_from<'a, T: Copy + Default, E>(
        &'a self,
        id: PartId,
        known: &mut [Option<T>],
        value: &mut impl FnMut(Folded<'a, T>) -> Result<T, E>,
    ) -> Result<T, E> {
        let Some(index) = (id as usize).checked_sub(1) else { return Ok(T::default()) };
        if let Some(found) = known[index] {
            return Ok(found);
        }
        let part = match &self.parts[index] {
            Part::Tile(squares) => Folded::Tile(squares),
            Part::Branch(level, children) => {
                let mut values = [T::default(); 4];
                for (found, &child) in values.iter_mut().zip(children) {
                    *found = self.fold_from(child, known, value)?;
                }
                Folded::Branch(*level, values)
            }
        };
        Ok(*known[index].insert(value(part)?))
    }

    /// The same cells under a root of a level no lower.
    fn raised(&self, level: u32) -> Self {
        let mut tree = self.clone();
        while tree.level < level {
            let mut quadrants = tree.children(tree.root);
            let parts = Arc::make_mut(&mut tree.parts);
            let mut add = |part: Part| {
                parts.push(part);
                parts.len() as PartId
            };
            for (corner, quadrant) in quadrants.iter_mut().enumerate().filter(|(_, id)| **id != 0) {
                *quadrant = add(Part::Branch(tree.level, padded(*quadrant, corner)));
            }
            tree.level += 1;
            tree.root = if tree.root == 0 { 0 } else { add(Part::Branch(tree.level, quadrants)) };
        }
        tree
    }

    /// Lays trees over one another. `tile` makes a tile from theirs, wherever any of them has one.
    pub fn combine(
        trees: &[Self],
        background: i64,
        budget: &Budget,
        tile: impl FnMut(&[&[Square]]) -> Vec<Square>,
    ) -> Result<Self, OutOfMemory> {
        let level = trees.iter().map(Self::level).fold(TILE_LEVEL + 1, u32::max);
        let trees: Vec<Self> = trees.iter().map(|tree| tree.raised(level)).collect();
        let builder = TreeBuilder::new(budget);
        let mut overlay = Overlay { trees: &trees, builder, tile, known: FxHashMap::default() };
        let root = overlay.part(trees.iter().map(|tree| tree.root).collect(), level)?;
        overlay.builder.finish(root, level, background)
    }

    /// The tree of a function of the values that some trees have at each cell.
    pub fn map(
        trees: &[Self],
        budget: &Budget,
        mut function: impl FnMut(&[i64]) -> i64,
    ) -> Result<Self, OutOfMemory> {
        let backgrounds: Vec<i64> = trees.iter().map(Self::background).collect();
        let (background, mut known) = (function(&backgrounds), FxHashMap::<Vec<i64>, i64>::default());
        Self::combine(trees, background, budget, |tiles| {
            let mut result = Vec::new();
            values(tiles, &backgrounds, |values, cells| {
                if !known.contains_key(values) {
                    known.insert(values.to_vec(), function(values));
                }
                for bit in super::sheet::set_bits((known[values] ^ background) as u64) {
                    result.resize(result.len().max(bit + 1), [0; 64]);
                    result[bit].iter_mut().zip(cells).for_each(|(word, cells)| *word |= cells);
                }
            });
            result
        })
    }
}

struct Overlay<'a, F> {
    trees: &'a [Tree],
    builder: TreeBuilder<'a>,
    tile: F,
    known: FxHashMap<Ids, PartId>,
}

type Ids = smallvec::SmallVec<[PartId; 4]>;

impl<F: FnMut(&[&[Square]]) -> Vec<Square>> Overlay<'_, F> {
    /// The part that is made from one part of each tree.
    fn part(&mut self, ids: Ids, level: u32) -> Result<PartId, OutOfMemory> {
        if ids.iter().all(|&id| id == 0) {
            return Ok(0);
        } else if let Some(&part) = self.known.get(&ids) {
            return Ok(part);
        }
        let parts = || self.trees.iter().zip(ids.iter().copied());
        let part = if level == TILE_LEVEL {
            let tiles: Vec<&[Square]> = parts().map(|(tree, id)| tree.squares(id)).collect();
            self.builder.tile(&(self.tile)(&tiles))?
        } else {
            let corners =
                [0, 1, 2, 3].map(|corner| parts().map(|(tree, id)| tree.children(id)[corner]).collect());
            let [a, b, c, d] = corners.map(|ids| self.part(ids, level - 1));
            self.builder.branch(level, [a?, b?, c?, d?])?
        };
        self.builder.bytes += 2 * size_of::<(Ids, PartId)>() as u64;
        self.builder.budget.allows(self.builder.bytes)?;
        self.known.insert(ids, part);
        Ok(part)
    }
}
