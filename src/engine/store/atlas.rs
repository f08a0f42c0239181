//! A sparse layout for the two-dimensional plane: tiles of 64 by 64 cells, a word to a row, one after another.
//!
//! Tile 0 is always empty, and stands for every tile that is missing. Tiles are only ever added, into room that
//! every plane already has; when that runs out the world is laid out afresh, without its empty tiles.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::grid::geometry::{Point, Rect};

pub const TILE_WORDS: usize = 64;

/// A tile's column and row.
pub type Place = [i32; 2];

#[derive(Clone, Debug)]
pub struct Atlas {
    places: Vec<Place>,
    /// Each tile's neighbours and itself, in reading order.
    links: Vec<[u32; 9]>,
    tiles: FxHashMap<Place, u32>,
    pub capacity: usize,
}

pub fn place_of(cell: Point) -> Place {
    [(cell[0] >> 6) as i32, (cell[1] >> 6) as i32]
}

/// The places of the tiles that a rectangle touches.
pub fn places_in(rect: &Rect) -> impl Iterator<Item = Place> + use<> {
    let ([left, top], [right, bottom]) = (place_of(rect.low), place_of(rect.high.map(|c| c - 1)));
    (top..=bottom).flat_map(move |row| (left..=right).map(move |column| [column, row]))
}

impl Atlas {
    pub fn new(capacity: usize) -> Self {
        Self { places: vec![[0; 2]], links: vec![[0; 9]], tiles: FxHashMap::default(), capacity }
    }

    /// How many tiles there are, the empty one included.
    pub fn count(&self) -> usize {
        self.places.len()
    }

    pub fn place(&self, tile: usize) -> Place {
        self.places[tile]
    }

    /// A tile's first cell.
    pub fn corner(&self, tile: usize) -> Point {
        let [column, row] = self.places[tile];
        [i64::from(column) * 64, i64::from(row) * 64, 0, 0]
    }

    pub fn find(&self, place: Place) -> usize {
        self.tiles.get(&place).map_or(0, |&tile| tile as usize)
    }

    /// A tile's neighbours and itself, in reading order.
    #[inline]
    pub fn around(&self, tile: usize) -> &[u32; 9] {
        &self.links[tile]
    }

    /// The tile so many columns and rows from another.
    #[inline]
    pub fn beside(&self, tile: usize, [across, down]: Place) -> usize {
        if across.abs() <= 1 && down.abs() <= 1 {
            return self.links[tile][(4 + 3 * down + across) as usize] as usize;
        }
        self.find([self.places[tile][0] + across, self.places[tile][1] + down])
    }

    /// The tile at a place, which is added if it is missing, unless there is no room.
    #[cold]
    pub fn tile_at(atlas: &mut Arc<Self>, place: Place) -> Option<usize> {
        Some(atlas.find(place)).filter(|&tile| tile != 0).or_else(|| Arc::make_mut(atlas).add(place))
    }

    /// Adds a missing tile, unless there is no room.
    pub fn add(&mut self, place: Place) -> Option<usize> {
        let tile = Some(self.count()).filter(|&tile| tile < self.capacity)?;
        self.tiles.insert(place, tile as u32);
        self.places.push(place);
        let links: [u32; 9] = std::array::from_fn(|side| {
            self.find([place[0] + side as i32 % 3 - 1, place[1] + side as i32 / 3 - 1]) as u32
        });
        self.links.push(links);
        for (side, other) in links.into_iter().enumerate().filter(|&(_, other)| other != 0) {
            self.links[other as usize][8 - side] = tile as u32;
        }
        Some(tile)
    }
}
