//! Gates of three inputs, for a machine whose gates have two.

use std::sync::LazyLock;

use super::truth::{A, B, C};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Logic {
    And,
    Or,
    Xor,
    /// The second operand, less the first.
    AndNot,
}

/// A last gate, and the tables of its operands.
type Formula = (Logic, [u8; 2]);

/// A shortest formula for each table of three inputs.
static FORMULAS: LazyLock<[Option<Formula>; 256]> = LazyLock::new(|| {
    let (mut formulas, mut by_size) = ([None; 256], vec![vec![A as u8, B as u8, C as u8, 0, u8::MAX]]);
    while by_size.iter().map(Vec::len).sum::<usize>() < 256 {
        let mut found = Vec::new();
        for (firsts, seconds) in by_size.iter().zip(by_size.iter().rev()) {
            for (&a, &b) in firsts.iter().flat_map(|a| seconds.iter().map(move |b| (a, b))) {
                for (logic, table) in
                    [(Logic::And, a & b), (Logic::Or, a | b), (Logic::Xor, a ^ b), (Logic::AndNot, !a & b)]
                {
                    if formulas[usize::from(table)].is_none() && !by_size[0].contains(&table) {
                        formulas[usize::from(table)] = Some((logic, [a, b]));
                        found.push(table);
                    }
                }
            }
        }
        by_size.push(found);
    }
    formulas
});

/// `None` for an input by itself, and for a constant.
pub fn formula(table: u8) -> Option<Formula> {
    FORMULAS[usize::from(table)]
}

/// The sum and the carry of three values, from gates that `make` gives. With `borrows`, `c` is inverted for the carry.
pub fn adder<V: Copy>([a, b, c]: [V; 3], borrows: bool, mut make: impl FnMut(Logic, V, V) -> V) -> [V; 2] {
    let (odd, both) = (make(Logic::Xor, a, b), make(Logic::And, a, b));
    let third = make(if borrows { Logic::AndNot } else { Logic::And }, c, odd);
    [make(Logic::Xor, odd, c), make(Logic::Or, both, third)]
}
