//! Random well-typed rule files, with inputs for them.

use super::dice::Dice;
use super::expression::Writer;
use super::stepwise;

const DECLARATIONS: &str = r##"
layer a, b, f[[E, W]], n: 0..5, s: -3..4, u: 1..3, t: int, e: { p, q, r }
legend { "." blank, "#" a, "b" b, "x" a b n = 2, "n" n = 5 s = -3, "s" s = 4 u = 3 e = q, "f" f[E] t = -70000 e = r }
var k = 0
var heat = 0.25
"##;

/// A rule file with one rule, `tick`, and an input.
pub fn case(dice: Dice) -> (String, String) {
    case_with(dice, |writer| writer.block(2, if writer.is_stepwise { 6 } else { 3 }))
}

/// As [`case`], with the rule's statements from `body`.
pub fn case_with(mut dice: Dice, body: fn(&mut Writer) -> String) -> (String, String) {
    let (mut width, mut height) =
        (dice.pick(&[5, 1, 2, 31, 62, 63, 64, 65, 127, 128, 130]), dice.pick(&[4, 1, 2, 7, 12]));
    let (grid, dimensions) = dice.pick(&[
        ("box", 2),
        ("box", 2),
        ("torus", 2),
        ("torus", 2),
        ("plane", 2),
        ("plane", 2),
        ("plane", 2),
        ("box wrapping x", 2),
        ("box wrapping y", 2),
        ("torus shifting x by 3", 2),
        ("klein flipping x", 2),
        ("klein flipping y shifted", 2),
        ("cross_surface", 2),
        ("sphere", 2),
        ("torus(endless, 4)", 2),
        ("box(5, endless)", 2),
        ("plane in 1d", 1),
        ("torus in 1d", 1),
        ("plane in 3d", 3),
        ("torus(5, 4, 3)", 3),
        ("box(5, 4, 2, 3)", 4),
    ]);
    let is_local = grid == "plane" && dice.one_in(2);
    match (grid, dimensions) {
        ("sphere", _) => width = height,
        ("torus(endless, 4)", _) => height = 4,
        ("box(5, endless)", _) => width = 5,
        (_, 1) => height = 1,
        (_, 3..) => (width, height) = (5, 4),
        _ if is_local => (width, height) = dice.pick(&[(70, 3), (3, 70), (66, 66)]),
        _ => {}
    }
    let is_endless = grid.contains("plane") || grid.contains("endless");
    let input = picture(&mut dice, width, height, is_local);
    let mut writer = Writer {
        is_stepwise: dice.one_in(3),
        dice,
        dimensions,
        is_endless,
        is_stored: true,
        is_local,
        bools: Vec::new(),
        ints: Vec::new(),
    };
    (writer.file(grid, body), input)
}

/// Noise, which leaves long stretches blank in some pictures.
fn picture(dice: &mut Dice, width: usize, height: usize, is_sparse: bool) -> String {
    let (mut state, is_patchy) = (dice.below(1 << 16) as u64, is_sparse || dice.one_in(3));
    let symbols = dice.pick(&[&b"..##bxnsf"[..], b"...##", b"......#b"]);
    let mut cell = |x: usize, y: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        let is_blank = is_patchy && ((x + 4) % 64 > 8 || (y + 4) % 64 > 8);
        if is_blank { '.' } else { char::from(symbols[(state >> 33) as usize % symbols.len()]) }
    };
    (0..height).map(|y| (0..width).map(|x| cell(x, y)).chain(['\n']).collect::<String>()).collect()
}

impl Writer<'_> {
    fn file(&mut self, grid: &str, body: fn(&mut Writer) -> String) -> String {
        let order = format!("order o = [{}, {}, {}]", self.direction(), self.direction(), self.direction());
        let (open, cost) =
            (if self.is_endless { "(a or b)" } else { "not b" }, self.dice.pick(&["1", "n", "2"]));
        let g = format!(
            "graph g {{ for d in cardinal {{ edge d where {open} cost {cost} }}; edge {} where a }}",
            if self.is_stepwise {
                self.dice.pick(&["way", "(n - 2, 0)", "(me.x, 0)"])
            } else {
                self.direction()
            }
        );
        let h = format!(
            "graph h[d in [E, W]] {{ edge d where {open}; edge {} to {} where a cost {cost} }}",
            self.direction(),
            self.dice.pick(&["-d", "[E, W]"])
        );
        let body = body(self);
        let more = if self.is_stepwise { stepwise::DECLARATIONS } else { "" };
        let main = self.script(body.contains("border") || body.contains("leaving"));
        format!("grid {grid}{DECLARATIONS}{more}{order}\n{g}\n{h}\nrule tick {{\n{body}}}\n{main}\n")
    }

    /// The statements after the set-up.
    fn script(&mut self, needs_edges: bool) -> String {
        let total = self.storing(false, |writer| format!("sum({} where {})", writer.int(1), writer.mask(1)));
        match self.dice.below(8) {
            0..=3 if self.is_stepwise => self.stepwise_script().into(),
            0 => format!("report total = {total}"),
            1 => format!("report total = trial {{ run tick 2 times; {total} }}\nreport after = count(a and b)"),
            2 => "report total = sum(trial { b = b or c; run tick 1 times; count(b and a) } for c in cells(a and x < 3 and x >= 0 and y == 0))".into(),
            3 => "report go = 1\nlet later = trial seed 3 { run tick 1 times; n + s }\nt = later".into(),
            4 if self.dimensions == 2 => {
                let grid = self.dice.pick(&["box(width + 3, 5)", "torus(7, height)", "plane"][..if needs_edges { 2 } else { 3 }]);
                format!("report total = trial {{ grid {grid}; run tick 1 times; count(a and b) }}")
            }
            6 | 7 if !self.is_endless => "run tick 19 times\nreport after = count(a)".into(),
            _ => "run tick until step >= 9 or any(n == 1)\nreport steps = step".into(),
        }
    }

    pub fn block(&mut self, depth: usize, most: usize) -> String {
        let scope = (self.bools.len(), self.ints.len());
        let block = (0..=self.dice.below(most)).map(|_| self.statement(depth) + "\n").collect();
        self.bools.truncate(scope.0);
        self.ints.truncate(scope.1);
        block
    }

    fn statement(&mut self, depth: usize) -> String {
        let size = self.dice.below(4);
        if self.is_stepwise && !self.dice.one_in(4) {
            return self.stepwise(depth, size);
        }
        match self.dice.below(if depth == 0 { 14 } else { 18 }) {
            0..=2 => format!("{} = {}", self.dice.pick(&["a", "a", "b"]), self.bool(size)),
            3 => match self.dice.below(5) {
                0 => format!("n = {} % 6", self.int(size)),
                1 => format!("s = {} % 8 - 3", self.int(size)),
                2 => format!("u = {} % 3 + 1", self.int(size)),
                3 => format!("n = {}", self.int(size.min(1))),
                _ => format!("e = if {} then q else if a then r else e", self.bool(size)),
            },
            4 | 5 => format!("t {} {}", self.dice.pick(&["=", "+="]), self.int(size)),
            6 => format!("a, b = {}, {}", self.bool(size), self.bool(size)),
            7 => {
                let name = format!("v{}", self.bools.len() + self.ints.len());
                let is_bool = self.dice.one_in(2);
                let value = if is_bool { self.bool(size) } else { self.int(size) };
                if is_bool { &mut self.bools } else { &mut self.ints }.push(name.clone());
                format!("let {name} = {value}")
            }
            8 if self.dice.one_in(2) => format!("heat = min(1, abs({}))", self.decimal(size.min(2))),
            8 => format!("k += count({})", self.mask(size.min(1))),
            9 => self
                .dice
                .pick(&[
                    "rotate o",
                    "for d in o { b = b xor a@d }",
                    "where a { b = not b } else { n = 0 }",
                    "b = a@(if b then E else W)",
                    "a, b = u@W + n@W == 0 or count(a around moore) == 0, u + n == 1",
                    "a = count(a around moore) == 3 or (a and count(a around moore) == 2)",
                    "for c in cells(a and x in 0..2 and y == 0) { b = b xor c@E }",
                    "f[d] = f[-d]@d or a for d in [E, W]",
                    "require n < 5 or not a where b else \"full\"",
                ])
                .into(),
            10..=13 => self.movement(size.min(2)),
            14 | 15 => {
                let (mask, value) = (self.mask(size), self.bool(size));
                format!("where {mask} {{\nb = {value}\nn = {} % 6\n}}", self.int(1))
            }
            16 => format!(
                "if {} {{\n{}}} else {{\n{}}}",
                self.dice.pick(&["odd(step)", "any(b)", "k > 9"]),
                self.block(depth - 1, 2),
                self.block(0, 1)
            ),
            _ => format!("settle {{ b = b or (a and any(b around {})) }}", self.neighbourhood()),
        }
    }

    fn movement(&mut self, size: usize) -> String {
        let layer = self.dice.pick(&["a", "a", "a", "n", "e", "u", "s"]);
        let policy = self
            .dice
            .pick(&["stay", "first", "random", "merge"][..if matches!(layer, "e" | "u") { 3 } else { 4 }]);
        let mut text = format!("move {layer}");
        self.storing(false, |writer| {
            if writer.dice.one_in(2) {
                text += &format!(" where {}", writer.bool(size));
            }
            text += &match writer.dice.below(4) {
                0 | 1 => format!(" by {}", writer.direction()),
                2 => format!(" by first d in o with not b@d and {}", writer.bool(size)),
                _ => format!(" by random d in cardinal with {}", writer.dice.pick(&["true", "not a@d"])),
            };
            if writer.dice.one_in(3) {
                text += &format!(" into {}", writer.bool(size));
            }
        });
        let wraps = !self.is_local && self.dimensions == 2 && self.dice.one_in(4);
        if wraps {
            let regions = [
                "(x in 1..3 and y in 0..2)",
                "(x in 2..100 and y in 1..5)",
                "(x in 0..width - 1 and y in 0..height - 1)",
                "b",
            ];
            text += &format!(" wrapping in {}", self.dice.pick(&regions));
        }
        text += self.dice.pick(&["", "", " carrying t", " carrying b, f[E]"]);
        if policy != "merge" && self.dice.one_in(4) {
            text += " swapping f[W]";
        }
        if !wraps && !self.is_endless && self.dice.one_in(4) {
            text += " leaving";
        }
        format!("{text} on collision {policy}")
    }
}
