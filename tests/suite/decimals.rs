//! Decimals and measures. The expected values come from the definitions, or from Rust's own arithmetic.

use cellrule::{Decimal, Engine, Options, Rules, Value};

use crate::ca::Ca;
use crate::language::{assert_likely, numbers, outcome};

/// `v` is 2.5 and `k` is 3, which only the run knows, on a row where `n` is 0, 1, 2, 5.
const WORLD: &str = "layer n: 0..9, m: int\ninput { \"0125\" }\nvar v = 2.5\nvar k = 3";

#[track_caller]
fn report(cases: &[(&str, &str)]) {
    for (expression, expected) in cases {
        assert_eq!(outcome(&format!("{WORLD}\nreport it = {expression}")), *expected, "{expression}");
    }
}

#[test]
fn a_decimal_operand_makes_a_decimal_result() {
    report(&[
        ("7 / 2", "3"),
        ("7 / 2.0", "3.5"),
        ("k / v", "1.2"),
        ("-v * 2 + true", "-4.0"),
        ("0 * -v", "0.0"),
        ("2e-05 + .5 + 1_0.0E+1", "100.50002"),
        ("v * 1e-7 ^ 0 / 1e5", "2.5e-5"),
        ("v ^ -2 + 4 ^ (v - 2)", "2.16"),
        ("text(v < k, v == 2.5, k == 3.0, k != v, -v < -2, v in [1, 2.5])", "truetruetruetruetruetrue"),
        ("if k > 3 then v else k", "3.0"),
        ("if k > 3 then 0.5 else 1", "1.0"),
        ("match v { 2.5 => 1, _ => 0 }", "1"),
        ("[min(v, k), max(v, k, 1), abs(-v), sign(-v)]", "2.5,3.0,2.5,-1.0"),
        ("sorted([v, -1, 0.25, -v])", "-2.5,-1.0,0.25,2.5"),
    ]);
}

#[test]
fn the_functions_round_as_the_manual_says() {
    report(&[
        ("[round(v), round(-v), floor(-v), floor(k), round(9007199254740993)]", "3,-3,-3,3,9007199254740993"),
        ("[round(v / 3, 2), round(-v, 0), round(1e300 * v, 5), round(k, 1)]", "0.83,-3.0,2.5e300,3.0"),
        ("[sqrt(v * v), exp(k - 3), log(k - 2), round(log(exp(v)), 12)]", "2.5,1.0,0.0,2.5"),
        ("round(exp(1), 9)", "2.718281828"),
    ]);
}

#[test]
fn no_result_is_infinite_or_nan() {
    report(&[
        ("v / (k - 3)", "error: division by zero"),
        ("sqrt(-v)", "error: a negative number has no square root"),
        ("log(k - 3)", "error: only a number above 0 has a logarithm"),
        ("exp(1000 * v)", "error: this decimal is too large"),
        ("0.0 ^ -k", "error: this decimal is too large"),
        ("(-v) ^ v", "error: this power is too large, or is no real number"),
        ("round(v * 1e19)", "error: the result does not fit in 64 bits"),
        ("round(v, -k)", "error: `round` keeps from 0 to 22 places"),
        ("sum(1e308 for i in 1..k)", "error: this decimal is too large"),
        ("any(chance(v))", "error: a probability lies between 0 and 1, and this does not"),
        ("k == 3 or log(-v) > 0", "true"),
        ("known(sqrt(min(n where n > 9) - 20), -1)", "-1.0"),
    ]);
}

#[test]
fn reductions_take_decimals_and_mean_gives_one() {
    report(&[
        ("[mean(n), mean(n > 1), mean(n where n > 1), mean([1, 2]), mean(1..k)]", "2.0,0.5,3.5,1.5,2.0"),
        ("known(mean(n where n > 9))", "false"),
        ("known(mean(v for i in 4..k), 7)", "7.0"),
        ("[sum([v, 1]), product([v, 2, v]), min([v, 7]), max([-v, -7])]", "3.5,12.5,2.5,-2.5"),
        (
            "[sum(i * v for i in 1..k), product(v for i in 1..k), max(-i / v for i in 1..k)]",
            "15.0,15.625,-0.4",
        ),
        ("mean(i * j / 2.0 for i in 1..k, j in [1, 2] where i > 1)", "1.875"),
        ("mean(j for i in [1, 2], j in i..k)", "2.2"),
        ("mean(trial { v += i; v } for i in 1..k)", "4.5"),
    ]);
}

#[test]
fn a_field_meets_a_decimal_one_value_at_a_time() {
    report(&[
        ("values(round(n * v))", "0,3,5,13"),
        ("values(if n > 0 then floor(10.0 / n) else -1)", "-1,10,5,2"),
        ("values(floor(10.0 / n))", "error: division by zero"),
        (
            "[count(x < v), count(x <= v), count(x > 2.0), count(x >= 2.0), count(-v < -x), count(2.0 <= x)]",
            "3,3,1,2,3,2",
        ),
        ("count(n == 2 * v)", "1"),
        (
            "[mean((n - mean(n)) ^ 2), sum(n / v), sum(v where n > 0), product(n + 0.5)]",
            "3.5,3.2,7.5,10.3125",
        ),
        ("[min(v - n), max(10.0 / n where n > 0), known(mean(v * n where n > 5), 7)]", "-2.5,10.0,7.0"),
        ("trial { let half = n / 2.0; n = 0; count(half > 0.5) }", "2"),
    ]);
}

#[test]
fn chance_takes_a_probability_that_varies_in_time_and_place() {
    let counts = numbers(
        "grid torus(200, 100)\nvar p = 0.3\nlet level = x % 4
         report some = count(chance(p))
         report none = count(chance(p - p))
         report all = count(chance(p / p))
         let lucky = level == 0 or chance(exp((1 - level) / (p * 10)))
         for k in 0..3 { report of[k] = count(lucky and level == k) }",
    );
    assert_eq!(counts[1..5], [0, 20_000, 5000, 5000]);
    assert_likely(counts[0], 20_000, 0.3);
    assert_likely(counts[5], 5000, (-1f64 / 3.0).exp());
    assert_likely(counts[6], 5000, (-2f64 / 3.0).exp());
}

/// The rows are those that the first release prints.
#[test]
fn a_choice_between_constant_probabilities_draws_as_it_always_has() {
    let text = "grid torus(24, 1)\nlayer a\nlet p = if step > 3 then 0.2 else 1
        a = chance(p * p / 2) xor chance([0.1, 0.5, 1][x % 3]) xor chance(0.5)\nshow";
    Ca::new().file("a.rules", text).run("run a.rules").prints("#.##.#...#.#.##.#..#...#\n");
}

#[test]
fn a_loop_of_single_cells_computes_what_rust_does() {
    let text = "grid box(4, 1)\nlayer on\nvar v = 0.1\nvar past = [0.0]
        rule tick { for i in 0..step % 4 { on[i, 0] = v > 0.5; v = 3.9 * v * (1 - v) }; past += [v] }
        run tick 200 times\nreport v = v\nreport count = length(past)";
    let passes: i64 = (0..200).map(|step| step % 4 + 1).sum();
    let v = (0..passes).fold(0.1f64, |v, _| 3.9 * v * (1.0 - v));
    assert_eq!(outcome(text), format!("{v:?} 201"));
}

#[test]
fn a_file_may_keep_the_new_words_for_its_own_names() {
    let text = "grid box(1, 1)\nlayer measure: 0..9, mean, floor\ndef exp(n) = n + 1\nvar log = 2
        measure = 3; measure += 1\nreport round = exp(log) + sum(measure) + count(mean or floor)";
    assert_eq!(outcome(text), "7");
}

#[test]
fn measures_follow_the_world_and_change_nothing() {
    let rules = Rules::parse(
        "layer on, last: { low, high }\nrule tick { on = on@W or on; last = high }
         measure on = count(on)\nmeasure gap = mean(x where not on)\nmeasure x = max(x where on)
         measure next = trial { run tick; count(on) }\nmeasure last = last[0, 0]\nmeasure is_done = not known(gap)",
    );
    for engine in [Engine::Planes, Engine::Reference] {
        let mut world =
            rules.clone().unwrap().world_with(Some("#.."), &Options::default().engine(engine)).unwrap();
        let mut seen = Vec::new();
        for _ in 0..2 {
            let spelt = |(name, value): (String, Option<Value>)| {
                name + "=" + &value.map_or("".into(), |it| it.to_string())
            };
            seen.push(world.measures().unwrap().into_iter().map(spelt).collect::<Vec<_>>().join(" "));
            world.step(2).unwrap();
        }
        let first = "on=1 gap=1.5 x=0 next=2 last=low is_done=false";
        assert_eq!(seen, [first, "on=3 gap= x=2 next=3 last=high is_done=true"]);
    }
}

#[test]
fn a_setting_takes_a_decimal_as_other_programs_write_it() {
    let rules = Rules::parse("grid box(1, 1)\nparam p = 0.1\nreport p = p").unwrap();
    for (text, number) in
        [("2e-05", 2e-5), (".5", 0.5), ("-5.", -5.0), ("+1E3", 1e3), ("2", 2.0), ("1.0/4", 0.25)]
    {
        let reports =
            rules.with_param("p", text).unwrap().world_with(None, &Options::default()).unwrap().run();
        assert_eq!(reports.unwrap()[0].1, Value::Decimal(Decimal::new(number).unwrap()), "{text}");
    }
    for text in ["nan", "inf", "1e999", "0,5", "1 / 0.0", ""] {
        assert!(
            rules.with_param("p", text).unwrap_err().to_string().contains("`p` takes a decimal"),
            "{text}"
        );
    }
}

#[test]
fn the_command_prints_saves_formats_tests_and_explains_decimals() {
    let text = "grid box(1, 1)\nlayer on\nparam rate = 2e-05\nvar v = -.1\nrule tick { v = v / 3 - rate; on = v < 0 }
measure twice = 2 * v\nrun tick 2 times\nreport v = v\nexample {\n  set rate = 0\n  report v = -1.1111111111111112e-2\n}\n";
    let ca = Ca::new().file("a.rules", text);
    let after = |steps| (0..steps).fold(-0.1f64, |v, _| v / 3.0 - 2e-5);
    ca.run("run a.rules --json").prints(&format!("{{\"reports\":{{\"v\":{:?}}}}}\n", after(2)));
    ca.run("run a.rules --steps 3 -o save.json").prints("");
    ca.run("run a.rules save.json").prints(&format!("v: {:?}\n", after(5)));
    ca.run("fmt --check a.rules").succeeds();
    ca.run("check a.rules").succeeds();
    ca.run("test a.rules").succeeds();
    let explained = ca.run("explain a.rules --step 1 --cell 0,0").succeeds();
    assert!(explained.contains(&format!("{:?}", after(1))), "{explained}");
}
