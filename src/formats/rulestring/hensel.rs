//! The letters that name the shapes that a cell's live neighbours can make, however turned or mirrored: Hensel's
//! for squares, and the chemists' ortho, meta and para for hexagons.
//!
//! A shape has a bit for each neighbour of a [`Ring`], so a turn rotates it.

pub const ALL_LETTERS: &str = "aceijknqrtwyzomp";

/// A cell's neighbours, clockwise from the north.
#[derive(Debug, PartialEq, Eq)]
pub struct Ring {
    /// The neighbourhood, in the rule language.
    pub name: &'static str,
    pub neighbours: &'static [&'static str],
    /// The neighbours that one turn passes.
    turn: usize,
    /// One member of each shape with up to half of the neighbours alive. With more, a letter names the opposite.
    members: &'static [(char, usize)],
}

const N: usize = 1;
const NE: usize = 2;
const E: usize = 4;
const SE: usize = 8;
const S: usize = 16;
const SW: usize = 32;
const W: usize = 64;
const NW: usize = 128;

#[rustfmt::skip]
pub static MOORE: Ring = Ring {
    name: "moore",
    neighbours: &["N", "NE", "E", "SE", "S", "SW", "W", "NW"],
    turn: 2,
    members: &[
        ('c', NW), ('e', N),
        ('a', N | NW), ('c', NE | NW), ('e', N | W), ('i', E | W), ('k', E | NW), ('n', NE | SW),
        ('a', N | W | NW), ('c', NE | SW | NW), ('e', N | E | W), ('i', N | NE | NW), ('j', N | NE | W),
        ('k', N | E | SW), ('n', NE | W | NW), ('q', N | NE | SW), ('r', E | W | NW), ('y', E | SW | NW),
        ('a', N | NE | W | NW), ('c', NE | SE | SW | NW), ('e', N | E | S | W), ('i', NE | E | W | NW),
        ('j', N | E | SW | W), ('k', N | E | SW | NW), ('n', N | NE | SW | NW), ('q', N | NE | E | SW),
        ('r', N | E | W | NW), ('t', E | SW | W | NW), ('w', N | NE | SW | W), ('y', NE | E | SW | NW),
        ('z', NE | E | SW | W),
    ],
};

pub static HEX: Ring = Ring {
    name: "hex",
    neighbours: &["N", "E", "SE", "S", "W", "NW"],
    turn: 1,
    members: &[('o', 0b11), ('m', 0b101), ('p', 0b1001), ('o', 0b111), ('m', 0b1011), ('p', 0b10101)],
};

impl Ring {
    pub fn size(&self) -> usize {
        self.neighbours.len()
    }

    pub fn shapes(&self) -> usize {
        1 << self.size()
    }

    /// The letters for a count, in order, each with its shapes. A count with only one shape has none.
    pub fn letters(&self, count: usize) -> impl Iterator<Item = (char, Vec<usize>)> {
        let (size, all) = (self.size(), self.shapes() - 1);
        let fewer = count.min(size.saturating_sub(count));
        let members = self.members.iter().filter(move |(_, member)| member.count_ones() as usize == fewer);
        members.map(move |&(letter, member)| {
            let member = if count > fewer { member ^ all } else { member };
            let mirrored = (0..size).map(|bit| (member >> bit & 1) << ((size - bit) % size)).sum();
            let turns = |shape: usize| {
                (0..size).step_by(self.turn).map(move |by| (shape << by | shape >> (size - by)) & all)
            };
            let mut shapes: Vec<usize> = turns(member).chain(turns(mirrored)).collect();
            shapes.sort_unstable();
            shapes.dedup();
            (letter, shapes)
        })
    }

    /// Every shape with so many live neighbours.
    pub fn with_count(&self, count: usize) -> impl Iterator<Item = usize> {
        (0..self.shapes()).filter(move |shape| shape.count_ones() as usize == count)
    }

    /// For each count, whether a set of shapes has all of that count's.
    pub fn whole_counts(&self, set: &[bool]) -> Vec<bool> {
        (0..=self.size()).map(|count| self.with_count(count).all(|shape| set[shape])).collect()
    }

    /// The shortest spelling of a set of shapes, such as `2-a34k`.
    pub fn spell(&self, set: &[bool]) -> String {
        let mut spelling = String::new();
        for count in (0..=self.size()).filter(|&count| self.with_count(count).any(|shape| set[shape])) {
            let having = |is_member: bool| -> String {
                let letters = self.letters(count).filter(|(_, shapes)| set[shapes[0]] == is_member);
                letters.map(|(letter, _)| letter).collect()
            };
            spelling += &match (having(true), having(false)) {
                (_, left_out) if left_out.is_empty() => count.to_string(),
                (kept, left_out) if left_out.len() < kept.len() => format!("{count}-{left_out}"),
                (kept, _) => format!("{count}{kept}"),
            };
        }
        spelling
    }
}
