//! The neighbourhoods of a table, and the ways in which a transition's neighbours may be rearranged.

use Symmetry::{Permute, Turns};

pub struct Neighbourhood {
    pub name: &'static str,
    /// The cell itself, and then its neighbours in a ring, as a transition lists them.
    pub cells: &'static [&'static str],
    pub symmetries: &'static [(&'static str, Symmetry)],
}

#[derive(Clone, Copy)]
pub enum Symmetry {
    /// So many equal turns of the ring, and whether their mirror images count too.
    Turns(usize, bool),
    /// Any order.
    Permute,
}

pub const NEIGHBOURHOODS: [Neighbourhood; 4] = [
    Neighbourhood {
        name: "vonNeumann",
        cells: &["HERE", "N", "E", "S", "W"],
        symmetries: &[
            ("none", Turns(1, false)),
            ("rotate4", Turns(4, false)),
            ("rotate4reflect", Turns(4, true)),
            ("reflect_horizontal", Turns(1, true)),
            ("permute", Permute),
        ],
    },
    Neighbourhood {
        name: "Moore",
        cells: &["HERE", "N", "NE", "E", "SE", "S", "SW", "W", "NW"],
        symmetries: &[
            ("none", Turns(1, false)),
            ("rotate4", Turns(4, false)),
            ("rotate8", Turns(8, false)),
            ("rotate4reflect", Turns(4, true)),
            ("rotate8reflect", Turns(8, true)),
            ("reflect_horizontal", Turns(1, true)),
            ("permute", Permute),
        ],
    },
    Neighbourhood {
        name: "hexagonal",
        cells: &["HERE", "N", "E", "SE", "S", "W", "NW"],
        symmetries: &[
            ("none", Turns(1, false)),
            ("rotate2", Turns(2, false)),
            ("rotate3", Turns(3, false)),
            ("rotate6", Turns(6, false)),
            ("rotate6reflect", Turns(6, true)),
            ("permute", Permute),
        ],
    },
    Neighbourhood {
        name: "oneDimensional",
        cells: &["HERE", "W", "E"],
        symmetries: &[("none", Turns(1, false)), ("reflect", Turns(2, false)), ("permute", Permute)],
    },
];

/// The distinct images of a ring. The mirror leaves its first item in place.
pub fn images<T: Copy + Ord>(ring: &[T], turns: usize, is_mirrored: bool) -> Vec<Vec<T>> {
    let size = ring.len();
    let strides = [1, size - 1].into_iter().take(1 + usize::from(is_mirrored));
    let starts = strides.flat_map(|stride| (0..size).step_by(size / turns).map(move |start| (start, stride)));
    let mut images: Vec<Vec<T>> = starts
        .map(|(start, stride)| (0..size).map(|at| ring[(start + stride * at) % size]).collect())
        .collect();
    images.sort_unstable();
    images.dedup();
    images
}
