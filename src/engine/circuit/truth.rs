//! Truth tables of up to five variables, and how to build one from few three-input gates.
//!
//! Bit `i` of a table is the result where variable `v` is bit `v` of `i`. Tables always span all five variables.

pub type Table = u32;

pub const MOST_VARIABLES: usize = 5;
/// The table of each variable by itself.
pub const VARIABLES: [Table; MOST_VARIABLES] =
    [0xaaaa_aaaa, 0xcccc_cccc, 0xf0f0_f0f0, 0xff00_ff00, 0xffff_0000];
pub const A: Table = VARIABLES[0];
pub const B: Table = VARIABLES[1];
pub const C: Table = VARIABLES[2];
pub const PARITY: Table = A ^ B ^ C;
pub const MAJORITY: Table = A & B | A & C | B & C;

pub const fn choose(condition: Table, yes: Table, no: Table) -> Table {
    condition & yes | !condition & no
}

/// The table with one variable fixed.
pub fn fix(table: Table, variable: usize, value: bool) -> Table {
    let (mask, distance) = (VARIABLES[variable], 1 << variable);
    if value {
        table & mask | (table & mask) >> distance
    } else {
        table & !mask | (table & !mask) << distance
    }
}

pub fn depends(table: Table, variable: usize) -> bool {
    (table >> (1 << variable) ^ table) & !VARIABLES[variable] != 0
}

pub fn support(table: Table) -> impl Iterator<Item = usize> + Clone {
    (0..MOST_VARIABLES).filter(move |&variable| depends(table, variable))
}

/// The table of `table` applied to these operands.
pub fn apply(table: Table, operands: &[Table]) -> Table {
    let leaf = |index: usize| (table >> index & 1).wrapping_neg();
    let pair = |index: usize, a: Table| choose(a, leaf(index + 1), leaf(index));
    match *operands {
        [] => leaf(0),
        [a] => pair(0, a),
        [a, b] => choose(b, pair(2, a), pair(0, a)),
        [a, b, c] => choose(c, choose(b, pair(6, a), pair(4, a)), choose(b, pair(2, a), pair(0, a))),
        [ref rest @ .., last] => choose(last, apply(table >> (1 << rest.len()), rest), apply(table, rest)),
    }
}

/// The first step in building a table of four or five variables.
#[derive(Clone, Copy, Debug)]
pub enum Recipe {
    /// Build it with this variable false and true, and choose between the two.
    Split(usize),
    /// Replace one or two variables by gates over three of them, which leaves `rest`, with fewer variables.
    Replace { gates: [Option<(usize, Table)>; 2], rest: Table },
}

fn cost(table: Table) -> u32 {
    match support(table).count() {
        0 | 1 => 0,
        2 | 3 => 1,
        _ => recipe(table).0,
    }
}

/// A table of few gates that differs from this one only at `free` settings. It tries the first two of those.
pub fn cheapest(table: Table, free: Table) -> Table {
    let lowest = |bits: Table| bits & bits.wrapping_neg();
    let (first, second) = (lowest(free), lowest(free & !lowest(free)));
    if second == 0 {
        return table;
    }
    [0, first, second, first | second]
        .map(|flips| table ^ flips)
        .into_iter()
        .min_by_key(|&table| cost(table))
        .unwrap_or(table)
}

/// The table without each variable that it needs only to tell `free` settings apart.
pub fn simplest(mut table: Table, mut free: Table) -> Table {
    for variable in 0..MOST_VARIABLES {
        let either = |table: Table| fix(table, variable, false) | fix(table, variable, true);
        let (ones, zeros) = (either(table & !free), either(!table & !free));
        if ones & zeros == 0 {
            (table, free) = (ones, !(ones | zeros));
        }
    }
    table
}

/// The number of gates, and the first step, of the best way found.
pub fn recipe(table: Table) -> (u32, Recipe) {
    let variables: Vec<usize> = support(table).collect();
    let mut best = (u32::MAX, Recipe::Split(variables[0]));
    let mut consider = |gates: u32, recipe: Recipe| {
        best = if gates < best.0 { (gates, recipe) } else { best };
        best.0
    };
    let triples = (0..1u32 << variables.len()).filter(|set| set.count_ones() == 3).map(|set| {
        let mut members = crate::grid::sheet::set_bits(set.into()).map(|index| variables[index]);
        Columns::new(table, std::array::from_fn(|_| members.next().unwrap_or(0)))
    });
    for (gates, rest) in
        triples.clone().flat_map(|columns| (0..3).filter_map(move |kept| columns.one_gate(kept)))
    {
        if consider(1 + cost(rest), Recipe::Replace { gates, rest }) == 2 {
            return best;
        }
    }
    let mut so_far = u32::MAX;
    for &variable in &variables {
        let (no, yes) = (fix(table, variable, false), fix(table, variable, true));
        so_far = consider(1 + cost(no) + if yes == !no { 0 } else { cost(yes) }, Recipe::Split(variable));
    }
    // Two gates and what is left make at least four.
    for (gates, rest) in triples.flat_map(|columns| columns.two_gates()) {
        if so_far <= 4 {
            break;
        }
        so_far = consider(2 + cost(rest), Recipe::Replace { gates, rest });
    }
    best
}

/// What is left of a table for each setting of three of its variables.
#[derive(Clone, Copy)]
struct Columns {
    triple: [usize; 3],
    columns: [Table; 8],
}

type Replacement = ([Option<(usize, Table)>; 2], Table);

impl Columns {
    fn new(table: Table, triple: [usize; 3]) -> Self {
        let column =
            |setting: usize| (0..3).fold(table, |rest, i| fix(rest, triple[i], setting >> i & 1 == 1));
        Self { triple, columns: std::array::from_fn(column) }
    }

    /// The gate over the three variables that holds at the settings which pass `test`.
    fn gate(&self, test: impl Fn(usize) -> bool) -> Table {
        let table = (0..8).filter(|&setting| test(setting)).fold(0, |table, setting| table | 1 << setting);
        apply(table, &self.triple.map(|variable| VARIABLES[variable]))
    }

    /// Works if each value of the kept variable leaves at most two different columns.
    fn one_gate(&self, kept: usize) -> Option<Replacement> {
        let ends = |half: usize| {
            let columns = (0..8)
                .filter(move |setting| setting >> kept & 1 == half)
                .map(|setting| self.columns[setting]);
            let ends = [columns.clone().min()?, columns.clone().max()?];
            columns.clone().all(|column| ends.contains(&column)).then_some(ends)
        };
        let mut halves = [ends(0)?, ends(1)?];
        for half in 0..2 {
            if halves[half].iter().all(|column| halves[1 - half].contains(column)) {
                halves[half] = halves[1 - half];
            }
        }
        let replaced = self.triple[(kept + 1) % 3];
        let gate = self.gate(|setting| self.columns[setting] == halves[setting >> kept & 1][1]);
        let [no, yes] = halves.map(|[low, high]| choose(VARIABLES[replaced], high, low));
        Some(([Some((replaced, gate)), None], choose(VARIABLES[self.triple[kept]], yes, no)))
    }

    /// Each way to number the columns with two bits, if there are three or four different ones.
    fn two_gates(self) -> impl Iterator<Item = Replacement> {
        let mut kinds = self.columns.to_vec();
        kinds.sort_unstable();
        kinds.dedup();
        let count = kinds.len();
        (0..if matches!(count, 3 | 4) { count.pow(3) } else { 0 }).filter_map(move |choice| {
            let by_code =
                [0, choice % count, choice / count % count, choice / count / count].map(|kind| kinds[kind]);
            let codes = self.columns.map(|column| by_code.iter().position(|&other| other == column));
            let gate = |bit: usize| {
                Some((
                    self.triple[bit],
                    self.gate(|setting| codes[setting].is_some_and(|code| code >> bit & 1 == 1)),
                ))
            };
            let [low, high] = [0, 1].map(|bit| VARIABLES[self.triple[bit]]);
            let rest = choose(high, choose(low, by_code[3], by_code[2]), choose(low, by_code[1], by_code[0]));
            codes.iter().all(Option::is_some).then(|| ([gate(0), gate(1)], rest))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_free_setting_can_spare_a_variable() {
        assert_eq!(simplest(A & !B, A & B), A);
        assert_eq!(simplest(A & !B, 0), A & !B);
        assert_eq!(simplest(A & !B & C, A & B), A & C);
    }

    #[test]
    fn every_replacement_rebuilds_its_table() {
        let mut replaced = 0;
        for seed in 0..2000u32 {
            let gate = apply(seed.wrapping_mul(0x9e37_79b9) >> 24, &[A, C, VARIABLES[4]]);
            let table = apply(
                seed.wrapping_mul(0x85eb_ca6b) >> 16,
                &[gate, B, VARIABLES[3], if seed % 2 == 0 { A } else { A ^ C }],
            );
            if support(table).count() > 3
                && let (_, Recipe::Replace { gates, rest }) = recipe(table)
            {
                let mut operands = VARIABLES;
                gates.into_iter().flatten().for_each(|(variable, gate)| operands[variable] = gate);
                assert_eq!(apply(rest, &operands), table);
                replaced += 1;
            }
        }
        assert!(replaced > 500, "{replaced}");
    }
}
