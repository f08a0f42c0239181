//! What the language means. Both engines share the checker's lowering, so comparing them cannot test it: the
//! expected values here come from the definitions.

use cellrule::{Engine, Options, Rules};

use crate::ca::{Ca, project};

/// The values that a file reports, with spaces between them, or the first line of its error.
pub fn outcome(text: &str) -> String {
    let rules = Rules::parse(text).unwrap();
    let [planes, reference] = [Engine::Planes, Engine::Reference].map(|engine| {
        match rules.world_with(None, &Options::default().engine(engine)).and_then(|mut world| world.run()) {
            Ok(reports) => reports.iter().map(|(_, value)| value.to_string()).collect::<Vec<_>>().join(" "),
            Err(error) => error.to_string().lines().next().unwrap().to_owned(),
        }
    });
    assert_eq!(planes, reference, "{text}");
    planes
}

/// After some statements on a row where `n` is 0, 1, 2, 3, checks each expression's value at each cell. An absent
/// value shows as -1.
#[track_caller]
fn row(statements: &str, cases: &[(&str, &str)]) {
    for (expression, expected) in cases {
        let text = format!(
            "layer n: 0..9, m: int; input {{ \"0123\" }}\n{statements}\nlet result = known({expression}, -1)
             for k in 0..3 {{ report cell[k] = sample(result, k, 0) }}"
        );
        assert_eq!(outcome(&text), *expected, "{expression}");
    }
}

/// The numbers that a file reports.
pub fn numbers(text: &str) -> Vec<i64> {
    outcome(text).split(' ').map(|number| number.parse().unwrap()).collect()
}

/// Asserts that so many successes in so many tries lie within five standard deviations of the probability.
#[track_caller]
pub fn assert_likely(successes: i64, tries: i64, probability: f64) {
    let mean = tries as f64 * probability;
    assert!((successes as f64 - mean).powi(2) < 25.0 * mean * (1.0 - probability), "{successes} for {mean}");
}

const BY_ZERO: &str = "error: division by zero";
const OVERFLOW: &str = "error: the result does not fit in 64 bits";
const ABSENT: &str = "error: this value is absent";

#[test]
fn the_reference_examples_print_what_they_show() {
    let page = std::fs::read_to_string(project("docs/language.md")).unwrap();
    let blocks: Vec<&str> = page.split("```").skip(1).step_by(2).collect();
    assert!(blocks.len() > 30);
    for pair in blocks.chunks(2) {
        let ca = Ca::new().file("a.rules", pair[0].strip_prefix("rules\n").unwrap());
        for engine in ["planes", "reference"] {
            ca.run(&format!("run a.rules --engine {engine}")).prints(pair[1].strip_prefix("text\n").unwrap());
        }
    }
}

#[test]
fn operators_rank_and_round_as_documented() {
    let expressions =
        ["-2 ^ 2", "2 ^ 3 ^ 2", "7 - 2 - 1", "-7 / 2", "-7 % 2", "7 % -2", "1 + if false then 1 else 2 * 3"];
    let reports: String =
        expressions.iter().enumerate().map(|(k, e)| format!("report r{k} = {e}\n")).collect();
    assert_eq!(outcome(&format!("grid box(1, 1)\n{reports}")), "-4 512 4 -4 1 -1 7");
    row(
        "",
        &[
            ("not n == 1 and n < 3 or n == 1", "1 1 1 0"),
            ("n in 1..n@W + 1", "0 1 1 1"),
            ("n not in [0, 2..2]", "0 1 0 1"),
        ],
    );
}

#[test]
fn a_power_overflows_only_if_its_result_does() {
    row(
        "",
        &[
            ("n ^ n", "1 1 4 27"),
            ("n ^ 39", "0 1 549755813888 4052555153018976267"),
            ("n ^ 40", OVERFLOW),
            ("(-2) ^ (60 + n) / 2 ^ 60", "1 -2 4 -8"),
            ("2 ^ (60 + n)", OVERFLOW),
            ("(-1) ^ (1000 + n)", "1 -1 1 -1"),
            ("(-9223372036854775807 - 1) / (n - 4)", OVERFLOW),
            ("abs(-9223372036854775807 - min(n, 1))", OVERFLOW),
        ],
    );
}

#[test]
fn logic_and_choices_guard_errors_cell_by_cell() {
    row(
        "",
        &[
            ("6 / n", BY_ZERO),
            ("n != 0 and 6 / n > 2", "0 1 1 0"),
            ("n != 1 and 6 / n > 2", BY_ZERO),
            ("n == 0 or 6 / n > 2", "1 1 1 0"),
            ("if n == 0 then 9 else if 6 / n > 2 then 6 / n else 0", "9 6 3 0"),
            ("match n { 0 => 9, _ => 6 / n }", "9 6 3 2"),
            ("n > 5 and 1 / count(n > 5) > 0", "0 0 0 0"),
            ("n > 2 and 1 / count(n > 5) > 0", BY_ZERO),
        ],
    );
}

#[test]
fn an_error_counts_at_the_cells_that_read_it() {
    row(
        "",
        &[
            ("(6 / n)@E", "6 3 2 0"),
            ("(6 / n)@W", BY_ZERO),
            ("if n != 1 then (6 / n)@W else 0", "0 0 6 3"),
            ("if n != 1 then sum(6 / n around cardinal) else 0", "6 0 8 3"),
            ("if n != 2 then sum(6 / n around cardinal) else 0", BY_ZERO),
            ("sum(6 / n around cardinal where n > 0)", "6 3 8 3"),
            ("sum(6 / n along E)", "11 5 2 0"),
            ("sum(6 / n along W)", BY_ZERO),
            ("sum(6 / n along W until n == 0)", "0 0 6 9"),
            ("sum(6 / n along W through n == 0)", BY_ZERO),
            ("sum(6 / here(n) along W)", "0 6 6 6"),
            ("sum(6 / here(n) around cardinal)", BY_ZERO),
            ("if n > 1 then sum(6 / n per n / 2) else 0", "0 0 5 5"),
            ("sum(6 / n where n > 0)", "11 11 11 11"),
            ("if n > 0 then sum(6 / n) else 0", BY_ZERO),
            ("if n > 5 then sum(6 / n) else 0", "0 0 0 0"),
            ("sample(6 / n, 2, 0)", "3 3 3 3"),
            ("sample(6 / n, 3 - x, 0)", BY_ZERO),
        ],
    );
}

#[test]
fn a_where_block_takes_its_mask_on_entry_and_guards_errors() {
    row("where n < 2 { n += 5; m = n@E } else { m = 9 }", &[("10 * n + m", "56 62 29 39")]);
    row("where n < 3 { where n > 0 { n = 7; m = 1 }; m += 2 }", &[("10 * n + m", "2 73 73 30")]);
    row("where n < 3 { settle { n = min(n + 1, 5) } }", &[("n", "5 5 5 3")]);
    row("where n > 0 { let q = 6 / n; m = q }", &[("m", "0 6 3 2")]);
    row("where n > 0 { let q = 6 / n; m = q@W }", &[("m", ABSENT)]);
    row("n += 7 where n < 3", &[("n", "7 8 9 3")]);
}

#[test]
fn absent_values_spread_through_arithmetic_and_fail_comparisons() {
    row(
        "let gap = min(n along E where odd(n)); let none = max(n where n > 5)",
        &[
            ("gap", "1 3 3 -1"),
            ("6 / gap + 1", "7 3 3 -1"),
            ("none * 0", "-1 -1 -1 -1"),
            ("gap != 1", "0 1 1 0"),
            ("not (gap == 1)", "0 1 1 1"),
            ("gap >= 0 or gap not in [1] or even(gap)", "1 1 1 0"),
            ("gap@E", "3 3 -1 0"),
            ("product(gap)", "9 9 9 9"),
            ("max(gap, n - 1, none)", "1 3 3 2"),
            ("max(gap around [E])", "3 3 -1 -1"),
            ("if n > 1 then gap else 7", "7 7 3 -1"),
            ("match gap { 1 => 5, _ => 6 }", "5 6 6 6"),
            ("count(true per gap)", "1 2 2 -1"),
        ],
    );
}

#[test]
fn every_form_of_reduction_takes_a_filter() {
    row(
        "",
        &[
            ("product(n + 1 around cardinal)", "2 3 8 3"),
            ("all(n > 1 around cardinal where n != 0)", "0 1 0 1"),
            ("none(n == 3 along E where n != here(n) + 1)", "0 0 1 1"),
            ("min(n - here(n) around moore(2) where n != 1)", "2 -1 -2 -1"),
            ("max(n per x % 2 where n < 3)", "2 1 2 1"),
            ("sum(k * n for k in 1..3, j in [0, 1] where k > n + j)", "0 8 6 0"),
            ("count(true around [E, E, HERE])", "3 3 3 1"),
            ("sum(sum(n where p) ^ 2 for p in cells(n > 0) where none(p and n == 2))", "10 10 10 10"),
            ("min(sum(n where p) for p in cells(n > 5))", "-1 -1 -1 -1"),
            ("count(any(p along E) for p in cells(n > 1))", "2 2 1 0"),
        ],
    );
    row("m = 2 ^ 62", &[("sum(m around cardinal)", OVERFLOW), ("sum(m along E)", OVERFLOW)]);
}

#[test]
fn a_direction_can_be_chosen_cell_by_cell() {
    row(
        "let d = if even(n) then E else W",
        &[("n@d", "1 0 3 2"), ("n@-d", "0 2 1 0"), ("sum(n along d)", "6 0 3 3"), ("d[0]", "1 -1 1 -1")],
    );
    row("let d = if n == 0 then E else if n == 3 then W else E", &[("n@d", "1 2 3 2")]);
    row("move n by if n == 3 then W else E on collision merge", &[("n", "0 0 4 2")]);
}

#[test]
fn a_def_takes_its_arguments_at_the_call() {
    row("def bump(old) { n += 1; m = old }; bump(n)", &[("m", "0 1 2 3")]);
    row("def gain(old) = trial { n += 2; n - old }", &[("gain(n)", "2 2 2 2")]);
    row("for old in [n, n] { n += 1; m += old }", &[("m", "0 2 4 6")]);
    row("def twice(v) = 2 * v", &[("twice(twice(n) + twice(1))", "4 8 12 16")]);
}

#[test]
fn a_simultaneous_assignment_reads_before_it_writes() {
    row("var v = 5; v, n, m = sum(n), v, n", &[("100 * v + 10 * n + m", "650 651 652 653")]);
}

#[test]
fn a_guarded_trial_runs_only_if_some_cell_needs_it() {
    row(
        "",
        &[
            ("n > 5 and trial { n = 6 / n; true }", "0 0 0 0"),
            ("n > 2 and trial { n = 6 / n; true }", BY_ZERO),
        ],
    );
}

#[test]
fn an_order_is_read_as_it_is_rotated() {
    let order = "order o = [1, 2, 3]; rotate o";
    row(&format!("{order}; for k in o {{ m = 10 * m + k }}"), &[("m", "231 231 231 231")]);
    row(&format!("{order}; for k in o {{ rotate o; m = 10 * m + o[0] }}"), &[("m", "312 312 312 312")]);
    row(&format!("{order}; let first = o[0]; rotate o"), &[("10 * first + o[n % 3]", "23 21 22 23")]);
    row(&format!("{order}; let now = o; rotate o"), &[("10 * now[n % 3] + o[n % 3]", "23 31 12 23")]);
    row(&format!("{order}; def spin(list) {{ rotate list }}; spin(o)"), &[("o[n % 3]", "3 1 2 3")]);
    let goal =
        "grid box(1, 1); order o = [N, E, S]; rule r { rotate o }; run r until o[0] == S; report n = step";
    assert_eq!(outcome(goal), "2");
}

#[test]
fn neighbourhoods_have_their_documented_members_and_order() {
    let spelt = |grid: &str, list: &str| {
        let digits = format!("for d in {list} {{ digits = 10 * digits + 3 * d[1] + d[0] + 5 }}");
        outcome(&format!("grid {grid}; var digits = 0; {digits}; report n = digits"))
    };
    // Each digit is a key of a telephone's pad, with 5 for `HERE`.
    assert_eq!(spelt("plane", "cardinal"), "2684");
    assert_eq!(spelt("plane", "moore"), "23698741");
    assert_eq!(spelt("plane", "hex"), "269841");
    assert_eq!(spelt("plane", "turn(hex, 60)"), "698412");
    assert_eq!(spelt("plane", "turn(moore - cardinal, -45) + [HERE]"), "26845");
    assert_eq!(spelt("plane", "offsets(moore(3) where abs(x) == 1 and y in -1..0)"), "1346");
    assert_eq!(spelt("plane in 1d", "moore"), "46");
    let lengths =
        "report a = length(cardinal(3)); report b = length(hex(3)); report c = length(moore(3) - moore(2))";
    assert_eq!(
        outcome(&format!("grid plane; {lengths}; report d = trial {{ grid plane in 4d; length(moore) }}")),
        "24 36 24 80"
    );
}

#[test]
fn a_name_that_two_enums_share_follows_its_use() {
    let text = "grid box(2, 1); layer a: { low, mid }, b: { mid, high, low }
        a, b = mid, if x == 0 then low else mid
        report n = count(low == b); report m = count(a == mid); report k = sample(b, 1, 0)";
    assert_eq!(outcome(text), "1 2 mid");
}

#[test]
fn a_cell_is_drawn_as_the_entry_that_names_most_of_its_layers() {
    let rules = r#"layer n: -1..12, a, b
        legend { "." blank, "α".."γ" n = 1..3, "a" a, "b" b, "B" b n = 2 }
        draw { n where y == 1, 9 / n where y == 2 and x < 2 }
        grid box(6, 3)
        n = [0, 1, 2, 3, 12, -1][x]; a = x == 3; b = x in 2..3"#;
    let world = Rules::parse(rules).unwrap().world_with(None, &Options::default()).unwrap();
    assert_eq!(world.to_string().trim_end(), ".αBγ??\n0123+-\n.9Bγ??");
}

#[test]
fn draws_have_their_stated_frequencies() {
    let counts = numbers(
        "grid box(200, 200)
        let die = random(1..6); let wide = random(0..width * 15_000_000 - 1)
        for k in 1..6 { report die[k] = count(die == k) }
        report a = count(chance(0.3)); report b = count(chance(0.5) and chance(0.5))
        report c = count(wide < 1_000_000_000); report d = count(random(-4..3) < -1)
        report e = count(chance(if x < 100 then 0.1 else 1)); report f = count(chance(0))",
    );
    assert_eq!(counts[..6].iter().sum::<i64>(), 40_000);
    let odds = [[1.0 / 6.0; 6].as_slice(), &[0.3, 0.25, 1.0 / 3.0, 0.375, 0.55]].concat();
    counts.iter().zip(odds).for_each(|(&count, probability)| assert_likely(count, 40_000, probability));
    assert_eq!(counts[11], 0);
}

#[test]
fn a_random_direction_is_any_valid_one_with_equal_odds() {
    let counts = numbers(
        "grid box(300, 300); layer a
        let start = x % 3 == 1 and y % 3 == 1
        a = start
        move a by random d in cardinal with d != S or x < 150
        for d in cardinal { report west[d] = count(start and a@d and x < 150) }
        for d in cardinal { report east[d] = count(start and a@d and x >= 150) }",
    );
    assert_eq!((counts.iter().sum::<i64>(), counts[6]), (10_000, 0));
    counts[..4].iter().for_each(|&count| assert_likely(count, 5000, 0.25));
    [4, 5, 7].iter().for_each(|&at| assert_likely(counts[at], 5000, 1.0 / 3.0));
}

#[test]
fn draws_differ_by_step_pass_and_seed_but_not_by_other_rules() {
    let rule = "grid box(64, 64); layer a, b; rule r { b = a; a = chance(0.5) }\n";
    let counts = numbers(&format!(
        "{rule} def drawn = trial {{ run r; a }}
        report same = count(drawn != drawn)
        report seeds = count(trial seed 1 {{ drawn }} != trial seed 2 {{ drawn }})
        report steps = trial {{ run r 2 times; count(a != b) }}
        report passes = trial {{ for p in cells(y == 0 and x < 2) {{ b = a; a = chance(0.5) }}; count(a != b) }}"
    ));
    assert_eq!(counts[0], 0);
    counts[1..].iter().for_each(|&count| assert_likely(count, 4096, 0.5));
    let checksum = "run r; report n = sum(x * y where a)";
    assert_eq!(
        outcome(&format!("{rule}{checksum}")),
        outcome(&format!("rule q {{ a = chance(0.1) }}\n{rule} b = chance(0.2); {checksum}"))
    );
}

#[test]
fn a_draw_covers_a_range_of_any_width_evenly() {
    for kind in ["let", "var"] {
        let counts = numbers(&format!(
            "grid box(100, 100)
            {kind} top = 9223372036854775807
            let full = random(-top - 1..top); let most = random(-2 ^ 62..top); let end = random(top - 2..top)
            report a = count(full < 0); report b = count(odd(full)); report c = count(most < 0)
            report d = count(most >= 2 ^ 62); report e = count(end == top); report f = count(end == top - 2)
            report g = count(random(0..top) % 3 == 0); report outside = count(most < -2 ^ 62 or end < top - 2)"
        ));
        let odds = [[0.5; 2].as_slice(), &[1.0 / 3.0; 5]].concat();
        counts.iter().zip(odds).for_each(|(&count, probability)| assert_likely(count, 10_000, probability));
        assert_eq!(counts[7], 0);
    }
}

#[test]
fn an_edge_leads_to_every_combination_of_the_lists_after_to() {
    row(
        "graph g[d in cardinal, k in 1..3] { edge [E, 2 * E] to [left(d), right(d)], k + 1..3 cost k }
        let far = distance(g[N, 1], x == 0)",
        &[
            ("far[E, 2]", "-1 1 1 -1"),
            ("far[W, 3]", "-1 1 1 -1"),
            ("far[S, 3]", "-1 -1 3 3"),
            ("far", "0 1 1 3"),
        ],
    );
}

#[test]
fn a_declared_name_hides_a_built_in_one_except_for_the_default_of_a_match() {
    let climb =
        "grid box(1, 1); layer n: 0..5; rule r { n = min(n + 1, 5) }; run r until stable; report s = step";
    assert_eq!(outcome(climb), "6");
    assert_eq!(outcome(&format!("{climb}; def stable = all(n == 2)")), "2");
    row("let count = n + 1; def abs(v) = 7", &[("count + count(n > 1) + abs(n)", "10 11 12 13")]);
    row("for _ in 1..2, _ in 1..2 { m += match n { 0 => 1, _ => 2 } }", &[("m", "4 8 8 8")]);
}

#[test]
fn a_top_level_let_keeps_the_range_of_its_value() {
    row("let k = 1 + count(n > 1) % 3", &[("match k { 1..2 => n, 3 => -n }", "0 -1 -2 -3")]);
}

#[test]
fn a_let_is_0_or_false_at_the_cells_that_a_grid_adds() {
    let world = "layer n: 0..9, a, f[1..2]: 1..3; input { \"3012\" }; def is_digit(v) = v <= 9";
    let cases = [
        ("n + 1", 10),
        ("n + 1 + a - a", 10),
        ("n <= 9", 4),
        ("n <= 8", 4),
        ("is_digit(n)", 4),
        ("n * 0 + 2", 8),
        ("-1 - n", -10),
        ("2", 36),
        ("all(n <= 9)", 18),
    ];
    for (value, sum) in cases {
        let trials = [
            "grid box(9, 2); sum(v)",
            "grid box(width + 5, 2); run r; sum(m)",
            "for k in [9] { grid box(k, 2) }; sum(v)",
            "grid box(6, 1); grid box(3, 2, 3); grid box(9, 2); sum(v) + (if sample(v, 8, 1) == 0 then last else 0)",
        ];
        for trial in trials {
            let text = format!(
                "{world}; layer m: int; let v = {value}; rule r {{ m = v }}; let last = sample(v, 3, 0)
                 run r; report after = trial {{ {trial} }}; report before = sum(v) - sum(m)"
            );
            assert_eq!(numbers(&text), [sum, 0], "{value} in {trial}");
        }
    }
    assert_eq!(
        numbers(&format!("{world}; let g = f; report r = trial {{ grid box(9, 1); sum(g[1]) }}")),
        [4]
    );
    assert_eq!(numbers(&format!("{world}; let v = n + 1; report r = trial {{ grid plane; sum(v) }}")), [10]);
}

#[test]
fn a_plane_holds_a_cell_at_its_farthest_coordinates() {
    for (place, count) in
        [(1_999_000_000, 1), (2_000_000_000, 1), (-2_000_000_000, 1), (2_000_000_001_i64, 0)]
    {
        for cell in [format!("{place}, 0"), format!("3, {place}")] {
            assert_eq!(
                numbers(&format!("grid plane; layer a; a = at({cell}); report c = count(a)")),
                [count]
            );
        }
    }
}

#[test]
fn an_error_in_a_value_that_is_read_beyond_the_edge_does_not_count() {
    for zero in ["param k = 0", "var k = 0"] {
        for value in ["(n / k)@E", "(1 / k)@E", "sum(n / k along E)", "sum(n % k around [E, S])"] {
            let text = |x| {
                format!(
                    "layer n: 0..9; input {{ \"3012\" }}; {zero}; n = {value} where x == {x}; report s = sum(n)"
                )
            };
            assert_eq!([outcome(&text(3)), outcome(&text(2))], ["4", BY_ZERO], "{value}");
        }
    }
}

#[test]
fn a_distance_may_be_the_largest_number() {
    let text = |costs: &str, query: &str| {
        format!(
            "grid box(4, 1); layer a; graph g {{ edge E cost {costs}[x % 3] }}; param most = 9223372036854775807; report r = {query}"
        )
    };
    let last = "sample(distance(g, x == 0), 3, 0)";
    for costs in ["[most, 0, 0]", "[0, 0, most]", "[1, most - 3, 2]"] {
        assert_eq!(numbers(&text(costs, last)), [i64::MAX]);
        assert_eq!(numbers(&text(costs, "count(route(g, x == 0, x == 3))")), [4]);
    }
    for costs in ["[most, 1, 0]", "[most, most, most]"] {
        assert_eq!(outcome(&text(costs, last)), OVERFLOW);
        assert_eq!(numbers(&text(costs, "sample(distance(g, x == 0), 1, 0)")), [i64::MAX]);
    }
}

#[test]
fn a_mover_that_leaves_swaps_with_a_blank() {
    let text = "layer a, b; legend { \"x\" a b }; input { \"xx\" }; move a by E swapping b leaving
        report a = count(a); report b = count(b); report last = count(b and x == 1)";
    assert_eq!(numbers(text), [1, 1, 0]);
}
