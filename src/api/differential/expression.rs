//! Random well-typed expressions.

use super::dice::Dice;

pub struct Writer<'a> {
    pub dice: Dice<'a>,
    pub dimensions: usize,
    pub is_endless: bool,
    /// Whether the expression must be uniform, should the grid be endless.
    pub is_stored: bool,
    /// Whether the grid is so wide that only constructs which tiles can serve are wanted.
    pub is_local: bool,
    /// Whether some statements are to work one cell at a time.
    pub is_stepwise: bool,
    /// The names that `let` and `for` have given to bools and to integers.
    pub bools: Vec<String>,
    pub ints: Vec<String>,
}

impl Writer<'_> {
    pub fn direction(&mut self) -> &'static str {
        match self.dimensions {
            1 => self.dice.pick(&["E", "W", "(2 * E)", "(65 * W)"]),
            2 if !self.is_endless && self.dice.one_in(6) => {
                self.dice.pick(&["(64 * E)", "(-70, 1)", "(3, -5)", "HERE"])
            }
            2 => self.dice.pick(&["E", "N", "W", "S", "NE", "SW", "SE", "NW", "(2, 1)"]),
            3 => self.dice.pick(&["E", "N", "(0, 0, 1)", "(-1, 1, -1)"]),
            _ => self.dice.pick(&["W", "S", "(0, 0, 1, 0)", "(1, 0, -1, 1)"]),
        }
    }

    pub fn neighbourhood(&mut self) -> String {
        match self.dice.below(if self.dimensions == 2 { 9 } else { 4 }) {
            0 => "moore".into(),
            1 => "cardinal".into(),
            2 => "moore + [HERE]".into(),
            3 => format!("[{}, {}, {}]", self.direction(), self.direction(), self.direction()),
            4 => "hex".into(),
            5 => format!("moore({})", self.dice.pick(&[2, 3, 5])),
            6 => "cardinal(3) - [N]".into(),
            7 => "offsets(moore(2) where x * x + y * y <= 4 and x != 1)".into(),
            _ => "[NW, N, NE]".into(),
        }
    }

    /// Writes something that need not be uniform.
    fn freely<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        self.storing(false, write)
    }

    pub fn storing<T>(&mut self, is_stored: bool, write: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.is_stored, is_stored);
        let written = write(self);
        self.is_stored = before;
        written
    }

    fn is_free(&self) -> bool {
        !(self.is_endless && self.is_stored)
    }

    /// A bool that is nearly always false on an endless grid's background.
    pub fn mask(&mut self, depth: usize) -> String {
        if !self.is_endless || self.dice.one_in(30) {
            return self.storing(true, |writer| writer.bool(depth));
        }
        format!("({} and {})", self.dice.pick(&["a", "b", "n > 0"]), self.freely(|writer| writer.bool(depth)))
    }

    pub fn bool(&mut self, depth: usize) -> String {
        let Some(less) = depth.checked_sub(1) else {
            return match self.dice.below(if self.is_free() { 10 } else { 7 }) {
                0 | 1 => "a".into(),
                2 => "b".into(),
                3 => self.dice.pick(&["(e == q)", "(e != r)", "f[E]", "f[W]"]).into(),
                4 if !self.bools.is_empty() => self.bools[self.dice.below(self.bools.len())].clone(),
                4 | 5 => self.dice.pick(&["b", "odd(k)", "at(3, 0)", "odd(step)", "true"]).into(),
                6 => format!("a@{}", self.direction()),
                7 if !self.is_endless => "border".into(),
                7 | 8 => format!(
                    "chance({})",
                    self.dice.pick(&["0.5", "0.3", "0.03", "heat", "exp(-n / (heat + 1))"])
                ),
                _ => "(x % 3 == 1)".into(),
            };
        };
        match self.dice.below(if self.is_local { 13 } else { 17 }) {
            0 => self.bool(0),
            1 => format!("(not {})", self.bool(less)),
            2 | 3 => {
                format!("({} {} {})", self.bool(less), self.dice.pick(&["and", "or", "xor"]), self.bool(less))
            }
            4 if self.dice.one_in(3) => {
                format!("({} {} {})", self.int(less), self.dice.pick(&["<", ">="]), self.decimal(less))
            }
            4 | 5 => format!(
                "({} {} {})",
                self.int(less),
                self.dice.pick(&["==", "<", ">=", "!=", ">", "<="]),
                self.int(less)
            ),
            6 => format!(
                "({} in {})",
                self.int(less),
                self.dice.pick(&["[2, 3]", "1..4", "[-2, 0, 3..5, 9, 30..41]"])
            ),
            7 => format!("{}@{}", self.bool(less), self.direction()),
            8 => format!(
                "{}({} around {})",
                self.dice.pick(&["any", "all", "none"]),
                self.bool(less),
                self.neighbourhood()
            ),
            9 => format!("(if {} then {} else {})", self.bool(less), self.bool(less), self.bool(less)),
            10 => format!(
                "(count(a around moore) in {} or (a and count(a around moore) == 2))",
                self.dice.pick(&["[3]", "[3, 6]", "[1, 5, 8]"])
            ),
            11 => self.mask(less),
            12 => format!(
                "{}({})",
                self.dice.pick(&["any", "all", "none"]),
                self.storing(true, |writer| writer.bool(less))
            ),
            13 if self.is_free() => format!(
                "{}({} {})",
                self.dice.pick(&["any", "all"]),
                self.storing(true, |writer| writer.bool(less)),
                self.ray(less)
            ),
            14 if self.is_free() => format!("odd(count({} {}))", self.mask(less), self.ray(less)),
            15 => {
                format!("route({}, {}, {})", self.dice.pick(&["g", "h[E]"]), self.mask(less), self.mask(less))
            }
            _ => format!("reach({}, {}){}", "h[E]", self.mask(less), self.dice.pick(&["", "[W]"])),
        }
    }

    fn ray(&mut self, depth: usize) -> String {
        let direction = Some(self.direction()).filter(|&direction| direction != "HERE").unwrap_or("S");
        match self.dice.below(4) {
            0 => format!("along {direction}"),
            1 => format!("along {direction} through n >= here(n)"),
            _ => format!(
                "along {direction} {} {}",
                self.dice.pick(&["until", "through"]),
                self.storing(true, |writer| writer.bool(depth))
            ),
        }
    }

    /// A fold over `over`, whose absent result is replaced.
    fn fold(&mut self, depth: usize, over: &str) -> String {
        let (fold, value, filter) =
            (self.dice.pick(&["sum", "min", "max", "count"]), self.int(depth), self.mask(depth));
        match fold {
            "count" => format!("count({filter} {over})"),
            "sum" if self.dice.one_in(4) => format!("product({value} % 3 {over} where {filter})"),
            "sum" => format!("sum({value} {over} where {filter})"),
            _ => format!("known({fold}({value} {over} where {filter}), 7)"),
        }
    }

    /// A scalar.
    pub fn decimal(&mut self, depth: usize) -> String {
        let Some(less) = depth.checked_sub(1) else {
            return self
                .dice
                .pick(&["heat", "heat", "2.5", "(-3e-1)", "(k / 4.0)", "sqrt(step)", "log(1 + heat)"])
                .into();
        };
        match self.dice.below(5) {
            0 => format!(
                "known({} where {}), 0.5)",
                self.dice.pick(&["mean(n", "sum(s * heat", "max(u / 3.0"]),
                self.mask(less)
            ),
            1 => format!("{}({}, {})", self.dice.pick(&["min", "max"]), self.decimal(less), self.decimal(0)),
            2 => format!(
                "{}(i * {} for i in 0..k % 3)",
                self.dice.pick(&["sum", "mean", "max"]),
                self.decimal(0)
            ),
            _ => format!(
                "({} {} {})",
                self.decimal(less),
                self.dice.pick(&["+", "-", "*", "/"]),
                self.decimal(less)
            ),
        }
    }

    pub fn int(&mut self, depth: usize) -> String {
        let Some(less) = depth.checked_sub(1) else {
            return match self.dice.below(if self.is_free() { 10 } else { 8 }) {
                0 | 1 => "n".into(),
                2 => self.dice.pick(&["s", "u", "t"]).into(),
                3 | 4 => self.dice.pick(&["1", "2", "0", "3", "(-1)", "4", "7", "1000"]).into(),
                5 if !self.ints.is_empty() => self.ints[self.dice.below(self.ints.len())].clone(),
                5 | 6 => "count(a around moore)".into(),
                7 => self.dice.pick(&["k", "step", "width", "height"]).into(),
                8 => self.dice.pick(&["x", "y"]).into(),
                _ => self
                    .dice
                    .pick(&["random(0..3)", "random(-2..4)", "(random(0..9_000_000_000_000_000_000) % 7)"])
                    .into(),
            };
        };
        match self.dice.below(if self.is_local { 12 } else { 18 }) {
            0 => self.int(0),
            1 if self.dice.one_in(3) => format!(
                "{}({} * {})",
                self.dice.pick(&["round", "floor"]),
                self.dice.pick(&["s", "a", "10"]),
                self.decimal(less)
            ),
            1 | 2 => format!("({} {} {})", self.int(less), self.dice.pick(&["+", "-", "*"]), self.int(less)),
            3 => format!(
                "({} {} {})",
                self.int(less),
                self.dice.pick(&["/", "%"]),
                self.dice.pick(&["3", "4", "u", "(-5)", "(2 * s + 1)"])
            ),
            4 => format!("{}({}, {})", self.dice.pick(&["min", "max"]), self.int(less), self.int(less)),
            5 => format!("(if {} then {} else {})", self.bool(less), self.int(less), self.int(less)),
            6 => format!("{}@{}", self.dice.pick(&["n", "s", "u", "t", "(n - s)"]), self.direction()),
            7 | 8 => {
                let over = format!("around {}", self.neighbourhood());
                self.fold(less, &over)
            }
            9 => format!("(match e {{ p => {}, q => {}, _ => abs(s) }})", self.int(less), self.int(less)),
            10 => self.freely(|writer| writer.fold(less, "")),
            11 if self.dice.one_in(3) => {
                self.dice.pick(&["(12 / s)", "(t * 4611686018427387904)", "(s ^ n)", "(t * t)"]).into()
            }
            11 => format!("area(bounds({}))", self.mask(less)),
            12 if self.is_free() => {
                let over = self.ray(less);
                self.storing(true, |writer| writer.fold(less, &over))
            }
            13 if self.is_free() => {
                let over = self.dice.pick(&[
                    "per y",
                    "per n",
                    "per regions(g)",
                    "per (x + n@E) % 5",
                    "per regions(h)",
                ]);
                self.fold(less, over)
            }
            14 if self.is_free() => format!(
                "sample({}, {}, {})",
                self.storing(true, |writer| writer.int(less)),
                self.int(less),
                self.int(0)
            ),
            15 => format!("sum(n - here(n) around {} where a)", self.neighbourhood()),
            16 if self.dice.one_in(2) => {
                let (graph, state) =
                    if self.dice.one_in(2) { ("g", "") } else { ("h[W]", self.dice.pick(&["", "[E]"])) };
                format!(
                    "known(min(distance({graph}, {}){state} where {}), -1)",
                    self.mask(less),
                    self.mask(less)
                )
            }
            _ => format!("known(distance({}, {}), -1)", self.dice.pick(&["g", "h[W]"]), self.mask(less)),
        }
    }
}
