//! Random statements that work one cell or one item at a time.

use super::expression::Writer;

/// What those statements use, after the declarations that every file has.
pub const DECLARATIONS: &str = r#"
var me = (1, 0)
var way = E
var laps = 0
var ks = [3, 1, 2]
var ps = []
ps += [me] where k < 0
var said = "a"
var names = []
def table = [(7 * i + i / 3) % 6 for i in 0..39]
def long = [i * i % 11 - 3 for i in 0..1099]
"#;

impl Writer<'_> {
    /// A point, which is often on the grid.
    pub fn point(&mut self) -> String {
        let near =
            ["me", "me", "(me + way)", "(k % 5, 0)", "HERE", "(step % 3 * E)", "known(place(a and b), me)"];
        let far = [
            if self.dimensions == 1 { "(ks[0], 0)" } else { "(ks[0], length(ps) % 2)" },
            "(me - 2 * way)",
            "known(pick(b), HERE)",
            "known(first(ps), E)",
            "(64, 0)",
        ];
        if self.dice.one_in(3) { self.dice.pick(&far) } else { self.dice.pick(&near) }.into()
    }

    pub fn scalar(&mut self, depth: usize) -> String {
        match self.dice.below(10) {
            0..=2 => format!(
                "{}[{}]",
                self.storing(!self.is_local, |writer| format!("({} + 0)", writer.int(depth))),
                self.point()
            ),
            3 => format!(
                "{}[{}]",
                self.storing(!self.is_local, |writer| format!("({} or false)", writer.bool(depth))),
                self.point()
            ),
            4 => format!("sum(n[c] + c.x for c in line({}, {}) where not b[c])", self.point(), self.point()),
            5 => "known(first(v * 2 for v in ks where v > k % 4), -1)".into(),
            6 => self
                .dice
                .pick(&["sum(ks)", "length(said)", "(me in ps)", "(ks == sorted(ks))", "known(pick(ks), 0)"])
                .into(),
            7 => self
                .dice
                .pick(&["ks[k % length(ks)]", "table[k % 40]", "f[if way.x < 0 then W else E][me]", "ks[k]"])
                .into(),
            8 => self
                .dice
                .pick(&[
                    "sum(values(n where a))",
                    "known(first(s where b), 9)",
                    "known(max(c.x for c in ps), 0)",
                ])
                .into(),
            _ => self
                .dice
                .pick(&[
                    "k",
                    "step",
                    "me.x",
                    "sign(way).y",
                    "sum(count(a@(i % 3 * E) and b) for i in 1..k % 4)",
                ])
                .into(),
        }
    }

    /// A mask of a few cells.
    fn spot(&mut self) -> String {
        match self.dice.below(3) {
            0 => format!("at({})", self.point()),
            1 => format!("line({}, {})", self.point(), self.point()),
            _ => "x in me.x - 1..me.x + 2 and y in 0..1 and z == 0 and w == 0".into(),
        }
    }

    pub fn stepwise(&mut self, depth: usize, size: usize) -> String {
        let size = size.min(2);
        match self.dice.below(if depth == 0 { 12 } else { 16 }) {
            0 => {
                format!("a[me] = {} where true[me]", self.storing(!self.is_local, |writer| writer.bool(size)))
            }
            1 => format!(
                "if true[me] {{ n[me], t[me] = {} % 6, t[me] - {} }}",
                self.scalar(size),
                self.scalar(0)
            ),
            2 => format!("me = ({}, 0) * 0 + {}", self.scalar(0), self.point()),
            3 => self
                .dice
                .pick(&[
                    "me += way",
                    "me.x = (me.x + 1) % 4",
                    "way = -way",
                    "laps += 1",
                    "laps += a[me]",
                    "heat = (heat + a[me]) / 2",
                ])
                .into(),
            4 if self.dimensions == 2 => "way = if a[me] then left(way) else turn(way, 90)".into(),
            4 | 5 => format!("k = (k + {}) % 1000", self.scalar(size)),
            6 => format!(
                "b = {} where {}",
                self.storing(!self.is_local, |writer| writer.bool(size)),
                self.spot()
            ),
            7 => format!("n, a = n + {}, not a@W where {}", self.dice.pick(&["a", "0", "1"]), self.spot()),
            8 => format!(
                "ks {}",
                self.dice.pick(&[
                    "+= [k % 7]",
                    "= sorted(ks)",
                    "= ks[1..length(ks) - 1] + [k]",
                    "= [v for v in ks where v != k] + [1]"
                ])
            ),
            9 => self
                .dice
                .pick(&[
                    "ps += [me]",
                    "ps = sorted(ps + [me, way])",
                    "ks[0] += 1",
                    "names = sorted(names + [if odd(k) then \"ab\" else \"a\", \"b\"])",
                    "if k > 0 { let sq = [k * i for i in 0..19]; k = sq[k % 21] % 1000 }",
                    "said += text(e[me], me, ks)",
                ])
                .into(),
            10 => format!(
                "b = a@{} and not b",
                self.dice.pick(&["way", "(me - way)", "(k % 3 * way)", "sign(me)"])
            ),
            11 => self
                .dice
                .pick(&[
                    "n = table[n + 6 * a + 12 * u] % 6",
                    "t = ks[n % length(ks)]",
                    "t = long[200 * n + a@E + u] + table[t % 50]",
                    "move a by way",
                    "f[way * way.x][HERE] = true",
                ])
                .into(),
            12 => format!("for i in 0..k % 3 {{\nk += i\n{}}}", self.block(depth - 1, 2)),
            13 => format!(
                "var left = 4\nwhile left > 0 {{\nleft -= 1\nif {} > 2 {{ break }}\n{}}}",
                self.scalar(0),
                self.block(depth - 1, 2)
            ),
            14 => format!(
                "for c in {} {{\nb = not b where at(c.x, c.y)\n{}}}",
                self.dice.pick(&["ps", "cells(a and x in 0..2 and y == 0)"]),
                self.block(0, 1)
            ),
            _ => "for i in 1..40 { if a[(i % 3, 0)] { k += i } }".into(),
        }
    }

    /// A script that ends in a way of its own.
    pub fn stepwise_script(&mut self) -> &'static str {
        self.dice.pick(&[
            "run tick 40 times skipping repeats of step % 3, me.x % 2 gaining laps, me\nreport at = me",
            "run tick 9 times skipping repeats of a, way, ks\nreport said = said",
            "run tick until repeat of step % 4, odd(k)\nreport all = trial { run tick; ps + [me] }",
            "run tick until step >= 12 or a[me]\nreport ks = ks",
        ])
    }
}
