//! Hensel's letters, which name the shapes that a cell's live neighbours can make, however turned or mirrored.
//!
//! A shape is a byte with a bit for each of [`RING`], so a quarter turn rotates it by two bits.

pub const RING: [&str; 8] = ["N", "NE", "E", "SE", "S", "SW", "W", "NW"];
pub const ALL_LETTERS: &str = "aceijknqrtwyz";

const N: u8 = 1;
const NE: u8 = 2;
const E: u8 = 4;
const SE: u8 = 8;
const S: u8 = 16;
const SW: u8 = 32;
const W: u8 = 64;
const NW: u8 = 128;

/// One member of each shape with up to four live neighbours. With more, a letter names the opposite shape.
#[rustfmt::skip]
const MEMBERS: [(char, u8); 31] = [
    ('c', NW), ('e', N),
    ('a', N | NW), ('c', NE | NW), ('e', N | W), ('i', E | W), ('k', E | NW), ('n', NE | SW),
    ('a', N | W | NW), ('c', NE | SW | NW), ('e', N | E | W), ('i', N | NE | NW), ('j', N | NE | W),
    ('k', N | E | SW), ('n', NE | W | NW), ('q', N | NE | SW), ('r', E | W | NW), ('y', E | SW | NW),
    ('a', N | NE | W | NW), ('c', NE | SE | SW | NW), ('e', N | E | S | W), ('i', NE | E | W | NW),
    ('j', N | E | SW | W), ('k', N | E | SW | NW), ('n', N | NE | SW | NW), ('q', N | NE | E | SW),
    ('r', N | E | W | NW), ('t', E | SW | W | NW), ('w', N | NE | SW | W), ('y', NE | E | SW | NW),
    ('z', NE | E | SW | W),
];

/// The letters for a count, in order, each with its shapes. 0 and 8 have none.
pub fn letters(count: usize) -> impl Iterator<Item = (char, Vec<usize>)> {
    let members =
        MEMBERS.into_iter().filter(move |(_, member)| member.count_ones() as usize == count.min(8 - count));
    members.map(move |(letter, member)| {
        let member = if count > 4 { !member } else { member };
        let turns = |shape: u8| [0, 2, 4, 6].map(|bits| usize::from(shape.rotate_left(bits)));
        let mut shapes = [turns(member), turns(member.reverse_bits().rotate_left(1))].concat();
        shapes.sort_unstable();
        shapes.dedup();
        (letter, shapes)
    })
}

/// Every shape with so many live neighbours.
pub fn with_count(count: usize) -> impl Iterator<Item = usize> {
    (0..256usize).filter(move |shape| shape.count_ones() as usize == count)
}

/// For each count, whether a set of shapes has all of that count's.
pub fn whole_counts(set: &[bool]) -> Vec<bool> {
    (0..=8).map(|count| with_count(count).all(|shape| set[shape])).collect()
}

/// The shortest spelling of a set of shapes, such as `2-a34k`.
pub fn spell(set: &[bool]) -> String {
    let mut spelling = String::new();
    for count in (0..=8).filter(|&count| with_count(count).any(|shape| set[shape])) {
        let having = |is_member: bool| -> String {
            letters(count)
                .filter(|(_, shapes)| set[shapes[0]] == is_member)
                .map(|(letter, _)| letter)
                .collect()
        };
        spelling += &match (having(true), having(false)) {
            (_, left_out) if left_out.is_empty() => count.to_string(),
            (kept, left_out) if left_out.len() < kept.len() => format!("{count}-{left_out}"),
            (kept, _) => format!("{count}{kept}"),
        };
    }
    spelling
}
