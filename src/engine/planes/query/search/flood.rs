//! What can be reached, found a word of vertices at a time, with straight runs taken in one go.

use super::graph::{Edge, Exits, Graph, Vertex};
use crate::engine::store::field::is_zero;
use crate::grid::sheet::set_bits;

/// A state, a word of its plane, and some bits of that word.
pub type Front = (usize, usize, u64);

/// The words of `reached` that have any vertices.
#[inline(always)]
pub fn fronts_of(reached: &[u64], words: usize) -> Vec<Front> {
    let mut fronts = Vec::with_capacity(32);
    for (state, plane) in reached.chunks(words).enumerate() {
        for (first, words) in (0..).step_by(32).zip(plane.chunks(32)).filter(|(_, words)| !is_zero(words)) {
            fronts.extend(
                (first..).zip(words).filter(|word| *word.1 != 0).map(|(at, &bits)| (state, at, bits)),
            );
        }
    }
    fronts
}

impl Graph {
    /// Follows up to `most` fronts, which have been reached, and leaves those that are then waiting. Gives how many
    /// it took, and a vertex from the later half.
    #[inline(always)]
    pub fn advance(
        &self,
        fronts: &mut Vec<Front>,
        reached: &mut [u64],
        most: usize,
    ) -> (usize, Option<Vertex>) {
        let (mut work, mut late) = (0usize, None);
        while work < most
            && let Some((state, mut at, mut bits)) = fronts.pop()
        {
            work += 1;
            if work.is_power_of_two() {
                late = Some((state, at * 64 + bits.trailing_zeros() as usize));
            }
            let (exits @ Exits { edges, crossing }, own) =
                (&self.states[state], &mut reached[state * self.words..][..self.words]);
            if let Some((straight, others)) = straight(state, exits) {
                (at, bits) = along_column((at, bits), straight, others, own);
            }
            for edge in edges.iter().filter(|edge| edge.to == state && edge.distance.abs() == 1) {
                bits |= along_row(bits, edge.open()[at], edge.distance > 0) & !own[at];
                own[at] |= bits;
            }
            let mut visit = |state: usize, at: usize, bits: u64| {
                let word = &mut reached[state * self.words + at];
                if bits & !*word != 0 {
                    fronts.push((state, at, bits & !*word));
                    *word |= bits;
                }
            };
            for edge in edges {
                let (leaving, by) = (bits & edge.open()[at], edge.distance as u32 & 63);
                let (to, moved) = (at.wrapping_add_signed(edge.distance >> 6), leaving.rotate_left(by));
                for (to, moved) in
                    [(to, moved & u64::MAX << by), (to.wrapping_add(1), moved & !(u64::MAX << by))]
                {
                    if moved != 0 {
                        visit(edge.to, to, moved);
                    }
                }
            }
            for column in set_bits(crossing.as_ref().map_or(0, |crossing| crossing[at] & bits)) {
                for (state, at) in self.crossings_from((state, at * 64 + column)).map(|crossing| crossing.to)
                {
                    visit(state, at / 64, 1 << (at % 64));
                }
            }
        }
        (work, late)
    }
}

/// Of a state with few edges, one that keeps to the state and the column, and the planes of the others.
#[inline(always)]
fn straight(state: usize, Exits { edges, crossing }: &Exits) -> Option<(&Edge, Option<[&[u64]; 2]>)> {
    let is_straight = |edge: &Edge| edge.to == state && edge.distance & 63 == 0;
    let index = edges.iter().position(is_straight).filter(|_| edges.len() <= 3 && crossing.is_none())?;
    let other = |by: usize| {
        edges[if index + by < edges.len() { index + by } else { index + by - edges.len() }].open()
    };
    Some((&edges[index], (edges.len() > 1).then(|| [other(1), other(edges.len() - 1)])))
}

/// Follows some bits from word to word for as long as they have only the straight edge, and gives where they end.
#[inline(always)]
fn along_column(
    (mut at, mut bits): (usize, u64),
    straight: &Edge,
    others: Option<[&[u64]; 2]>,
    own: &mut [u64],
) -> (usize, u64) {
    let (open, step) = (&straight.open()[..own.len()], straight.distance >> 6);
    let ([first, second], counts) = others.map_or(([open; 2], 0), |others| (others, u64::MAX));
    let (first, second) = (&first[..own.len()], &second[..own.len()]);
    while bits & (!open[at] | (first[at] | second[at]) & counts) == 0 {
        at = at.wrapping_add_signed(step);
        let known = own[at];
        own[at] = known | bits;
        if bits & known != 0 {
            std::hint::cold_path();
            bits &= !known;
            if bits == 0 {
                break;
            }
        }
    }
    (at, bits)
}

/// The bits of a word that some lead to, by steps to the next bit up or down from each that is `open`.
#[inline(always)]
fn along_row(mut bits: u64, mut open: u64, is_up: bool) -> u64 {
    if is_up {
        // A carry runs to the end of each run.
        return open.wrapping_add(bits & open) ^ open;
    }
    for round in 0..6 {
        bits |= (bits & open) >> (1 << round);
        open &= open << (1 << round);
    }
    bits
}
