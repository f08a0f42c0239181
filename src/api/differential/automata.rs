//! HashLife against the other engines, on random local rules: against the reference for the first steps, and
//! against planes for as many more as make nodes of several levels.

use super::dice::Dice;
use super::{Seen, difference, for_random_cases, state};
use crate::engine::planes::{Level, Tier, Tuning};
use crate::{Engine, Error, Options, Rules};

const DECLARATIONS: &str = r##"
layer a, b, n: 0..5, s: -3..4, u: 1..3
legend { "." blank, "#" a, "b" b, "x" a b n = 2, "n" n = 5 s = -3, "s" s = 4 u = 3 }
var k = 0
"##;
const REPORTS: &str = "
report cells = count(a and b)
report total = sum(n * s where b)
report most = max(s)
report area = area(bounds(b and n < 3))
report pairs = count(b and b@E)";
/// The steps from one comparison to the next.
const STRIDES: [u64; 5] = [1, 2, 15, 37, 80];
const REFERENCE_STRIDES: usize = 3;

struct Writer<'a> {
    dice: Dice<'a>,
    is_flat: bool,
}

impl Writer<'_> {
    fn direction(&mut self) -> &'static str {
        let all = ["E", "W", "(2 * W)", "N", "S", "NE", "SW"];
        self.dice.pick(&all[..if self.is_flat { all.len() } else { 3 }])
    }

    fn bool(&mut self, depth: usize) -> String {
        let Some(less) = depth.checked_sub(1) else {
            return self
                .dice
                .pick(&["a", "b", "a", "(n > 1)", "(s < 0)", "(u == 3)", "odd(step)", "(k == 1)"])
                .into();
        };
        match self.dice.below(7) {
            0 | 1 => format!("{}@{}", self.bool(less), self.direction()),
            2 | 3 => {
                format!("({} {} {})", self.bool(less), self.dice.pick(&["xor", "and", "or"]), self.bool(less))
            }
            4 => format!("(not {})", self.bool(less)),
            5 => format!("({} in {})", self.int(less), self.dice.pick(&["[2, 3]", "[1]", "[-2, 3..5]"])),
            _ => format!("(b and {})", self.dice.pick(&["even(x + step)", "y % 4 == 1", "x / 8 % 2 == 0"])),
        }
    }

    fn int(&mut self, depth: usize) -> String {
        let Some(less) = depth.checked_sub(1) else {
            return self.dice.pick(&["count(a around moore)", "n", "s", "u", "k", "(step % 3)", "1"]).into();
        };
        match self.dice.below(4) {
            0 => format!("({} {} {})", self.int(less), self.dice.pick(&["+", "-", "*"]), self.int(less)),
            1 => format!(
                "count({} around {})",
                self.bool(less),
                self.dice.pick(&["moore", "cardinal", "moore(3)"])
            ),
            2 => format!("{}@{}", self.dice.pick(&["n", "s", "u"]), self.direction()),
            _ => format!("(if {} then {} else {})", self.bool(less), self.int(less), self.int(less)),
        }
    }

    fn statement(&mut self, may_branch: bool) -> String {
        let size = 1 + self.dice.below(2);
        match self.dice.below(if may_branch { 13 } else { 12 }) {
            0 => "a = count(a around moore) == 3 or (a and count(a around moore) == 2)".into(),
            1 | 2 => format!("a = {}", self.bool(size)),
            3 => format!("a, b = {}, b@{} and {}", self.bool(size), self.direction(), self.bool(size)),
            4 if self.dice.one_in(2) => {
                let list = "[0, 2, 1, 5, 3, 0, 4, 4, 1, 0, 2, 5, 3, 3, 0, 1, 5, 2]";
                format!("n = {list}[{list}[n@{} + 6 * (u - 1)] + 6 * a]", self.direction())
            }
            4 => format!("n = {} % 6", self.int(size)),
            5 => format!("s = {} % 8 - 3", self.int(size)),
            6 => format!("u = {} % 3 + 1", self.int(size)),
            7 => format!("n += b and {}", self.bool(size)),
            8 => self.dice.pick(&["k = (k + 1) % 3", "rotate o"]).into(),
            9 => self.dice.pick(&["b = b@(19 * E) and not a", "b = b@(40 * W) and a"]).into(),
            10 | 11 => format!(
                "move b by {}{} on collision {}",
                self.dice.pick(&["W", "first d in o with not a@d"]),
                self.dice.pick(&["", " carrying s"]),
                self.dice.pick(&["stay", "first", "merge"])
            ),
            _ => format!(
                "if {} {{ {} }} else {{ {} }}",
                self.dice.pick(&["odd(step)", "k == 0"]),
                self.statement(false),
                self.statement(false)
            ),
        }
    }
}

fn case(mut dice: Dice) -> (String, String) {
    let (is_flat, seed) = (!dice.one_in(5), dice.below(1 << 16));
    let (grid, order, height) =
        if is_flat { ("plane", "[N, E, SW]", 9) } else { ("plane in 1d", "[E, W]", 1) };
    let symbols = dice.pick(&[&b"..##bxnsb"[..], b"...##b", b"......#bx"]);
    let cell = |at: usize| {
        char::from(symbols[crate::ir::Op::Mix.apply(seed as i64, at as i64) as usize % symbols.len()])
    };
    let input = (0..height).flat_map(|y| (0..12).map(move |x| cell(12 * y + x)).chain(['\n'])).collect();
    let mut writer = Writer { dice, is_flat };
    let body: Vec<String> = (0..=writer.dice.below(3)).map(|_| writer.statement(true)).collect();
    (
        format!(
            "grid {grid}{DECLARATIONS}order o = {order}\nrule tick {{\n{}\n}}{REPORTS}\n",
            body.join("\n")
        ),
        input,
    )
}

/// The state after each stride and then the reports, up to the first error.
fn history(rules: &Rules, input: &str, strides: &[u64], options: &Options) -> Vec<Seen> {
    let mut seen = Vec::new();
    let mut run = || -> Result<(), Error> {
        let mut world = rules.world_with(Some(input), options)?;
        for &steps in strides {
            world.step(steps)?;
            rules.program.layers().try_for_each(|slot| world.sheet(slot).map(drop))?;
            seen.push(state(&world));
        }
        world.run().map(|reports| seen.push(Seen::Reports(format!("{reports:?}"))))
    };
    let outcome = run();
    seen.extend(outcome.err().map(|error| Seen::Error(error.to_string())));
    seen
}

/// Says whether HashLife took every step.
fn compare(rules: &Rules, input: &str, tuning: Tuning) -> Result<bool, String> {
    let forced = Options { tuning: Some(tuning), ..Options::default().engine(Engine::HashLife) };
    // Some have so little memory that nodes are collected on the way.
    let forced =
        if rules.source.text.len().is_multiple_of(5) { forced.max_memory(600 << 10) } else { forced };
    // A rule that reads far away would spread too far for the others.
    let is_wide = ["(19", "(40", "moore(3)"].iter().any(|part| rules.source.text.contains(part));
    let [few, all] = if is_wide { [2, 4] } else { [REFERENCE_STRIDES, STRIDES.len()] };
    let mut is_whole = true;
    for (engine, strides) in [(Engine::Reference, &STRIDES[..few]), (Engine::Planes, &STRIDES[..all])] {
        let seen = history(rules, input, strides, &forced);
        let is_refusal = |error: &str| error.contains("HashLife cannot") || error.contains("of memory");
        if matches!(seen.last(), Some(Seen::Error(error)) if is_refusal(error)) {
            return Ok(false);
        }
        let expected = history(rules, input, strides, &Options::default().engine(engine));
        if let Some(at) = (0..expected.len()).find(|&at| seen.get(at) != expected.get(at)) {
            return Err(format!(
                "at stride {at}, against {engine:?}: {}",
                difference(&expected[at], seen.get(at))
            ));
        }
        is_whole &= seen.len() > strides.len();
    }
    Ok(is_whole)
}

#[test]
fn random_local_rules_agree_on_hashlife() {
    // Small rules are stepped cell by cell too.
    let ways = [(Tier::Tape, usize::MAX), (Tier::Native, usize::MAX), (Tier::Either, 0)];
    let each_way =
        |(_, level)| ways.map(|(tier, hashlife_gates)| Tuning { hashlife_gates, ..Tuning::new(level, tier) });
    let tunings: Vec<Tuning> = Level::available().flat_map(each_way).collect();
    for_random_cases(case, |rules, input| {
        compare(rules, input, tunings[rules.source.text.len() % tunings.len()])
    });
}
