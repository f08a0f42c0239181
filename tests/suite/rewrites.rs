//! What `rewrite` means, on both engines, and the worlds that are shipped to show it.

use std::collections::{BTreeMap, BTreeSet};

use cellrule::{Options, Rules};

use crate::ca::Ca;
use crate::worlds::{ENGINES, noise, picture, shipped};

const ABC: &str = "layer s: { none, a, b, c }\nlegend { \".\" none, \"a\" a, \"b\" b, \"c\" c }\n";

/// The rows that a file ends with, joined by `/`. Both engines must give them.
#[track_caller]
fn outcome(rules: &Rules, input: Option<&str>, seed: u64) -> String {
    let [fast, reference] = ENGINES.map(|engine| {
        let input = input.map(|input| input.replace('/', "\n"));
        let mut world =
            rules.world_with(input.as_deref(), &Options::default().engine(engine).seed(seed)).unwrap();
        world.run().unwrap();
        world.to_string().trim_end().replace('\n', "/")
    });
    assert_eq!(fast, reference);
    fast
}

/// How often each outcome comes, of so many seeds.
#[track_caller]
fn tally(statements: &str, input: &str, seeds: u64) -> BTreeMap<String, u64> {
    let (rules, mut tally) = (Rules::parse(&format!("{ABC}{statements}")).unwrap(), BTreeMap::new());
    (0..seeds).for_each(|seed| *tally.entry(outcome(&rules, Some(input), seed)).or_default() += 1);
    tally
}

#[track_caller]
fn gives(statements: &str, input: &str, expected: &[&str]) {
    let seen = tally(statements, input, 12 * expected.len() as u64 - 10);
    assert_eq!(seen.keys().map(String::as_str).collect::<BTreeSet<_>>(), expected.iter().copied().collect());
}

#[test]
fn a_picture_takes_every_turn_and_mirror_unless_it_is_told_which() {
    let marks = |terms: &str| format!(r#"rewrite all ["a??", "??."] => ["???", "??b"] {terms}"#);
    let field = "...../...../..a../...../.....";
    gives(&marks(""), field, &[".b.b./b...b/..a../b...b/.b.b."]);
    gives(&marks("facing E"), field, &["...../...../..a../....b/....."]);
    gives(&marks("facing S"), field, &["...../...../..a../...../.b..."]);
    gives(&marks("facing cardinal"), field, &["...b./b..../..a../....b/.b..."]);
    gives(&marks("flipping x"), field, &["...../...../..a../b...b/....."]);
    gives(&marks("facing S flipping y"), field, &["...../...../..a../...../.b.b."]);
    gives(r#"rewrite all "a?." => "??b" facing [NE, W]"#, field, &["....b/...../b.a../...../....."]);
}

#[test]
fn a_picture_turns_by_sixths_on_a_hexagonal_grid() {
    let marks =
        |terms: &str| format!("grid torus\nrewrite all [\"a??\", \"??.\"] => [\"???\", \"??b\"] {terms}");
    gives(&marks("facing hex"), "...../...../..a../...../.....", &[".b.../b..b./..a../.b..b/...b."]);
    // One step east and one south-east mirrors to one east and one north, or to one west and one south.
    let field = "...../...../..a../...../.....";
    gives(&marks("facing [E, NW] flipping y"), field, &[".b.../b..b./..a../....b/....."]);
    gives(&marks("facing [E, NW] flipping x"), field, &[".b.../...../..a../.b..b/....."]);
}

#[test]
fn pictures_suit_one_dimension_and_three() {
    gives("grid box in 1d\nrewrite all \"a.\" => \"?b\"", "..a.", &[".bab"]);
    let count = |statements: &str| {
        let text = format!("grid box(3, 3, 3)\n{ABC}s[1, 1, 1] = a\n{statements}\nreport n = count(s == b)");
        let rules = Rules::parse(&text).unwrap();
        ENGINES.map(|engine| {
            let mut world = rules.world_with(None, &Options::default().engine(engine)).unwrap();
            world.run().unwrap()[0].1.as_int().unwrap()
        })
    };
    assert_eq!(count(r#"rewrite all "a." => "?b""#), [6, 6]);
    assert_eq!(count(r#"rewrite all ["a?", "?."] => ["??", "?b"]"#), [12, 12]);
    let corner = r#"rewrite all [["a?", "??"], ["??", "?."]] => [["??", "??"], ["??", "?b"]]"#;
    assert_eq!(count(corner), [8, 8]);
    assert_eq!(count(&format!("{corner} facing (0, 0, 1)\nrequire s[0, 2, 2] == b")), [1, 1]);
}

#[test]
fn a_picture_lies_wholly_on_the_grid_and_crosses_joined_edges() {
    gives(r#"rewrite all "?.?" => "?b?" facing E"#, "....", &[".bb."]);
    gives("grid torus\nrewrite all \"a.\" => \"?b\" facing E", "..a", &["b.a"]);
    let crawl = r#"for k in 1..3 { rewrite one "a." => "ba" facing S }"#;
    gives(&format!("grid klein\n{crawl}"), "b../...", &["b../..."]);
    gives(&format!("grid klein\n{crawl}"), "a../...", &["b.b/b.a"]);
    gives(&format!("grid plane\n{crawl}"), "a", &["b/b/b/a"]);
}

#[test]
fn a_picture_that_matches_an_endless_background_needs_bounds() {
    let ca = Ca::new().file("r", format!("grid plane\n{ABC}rewrite one \"..\" => \"ab\"\nshow"));
    ca.run("check r").fails(2, "this picture matches the endless background");
    for engine in ["planes", "reference"] {
        ca.run(&format!("run r --engine {engine}")).fails(1, "this picture matches the endless background");
    }
    let bounded = "grid plane\nsettle { rewrite one \".\" => \"b\" where x in 0..2 and y == 0 and step < 9 }";
    gives(bounded, "a", &["abb"]);
}

#[test]
fn sets_and_wildcards_give_way_to_the_legend() {
    gives(r#"rewrite all "[ab]?" => "c?" facing E"#, "a.bb.a", &["c.cc.a"]);
    let rules = r#"layer n: 0..3
        legend { "." n = 0, "?" n = 1, "[" n = 2, "]" n = 3 }
        rewrite all "?[]." => ".?[]""#;
    assert_eq!(outcome(&Rules::parse(rules).unwrap(), Some("?[]..[]."), 0), ".?[].[].");
}

#[test]
fn a_character_stands_for_every_layer_of_the_legend_that_is_not_ignored() {
    let after = |terms: &str, input| {
        let legend = r#"legend { "." blank, "o" ball, "_" mat, "O" ball mat }"#;
        let text = format!(
            "layer ball, mat, own\n{legend}\nown = true\nrewrite all \"o.\" => \".o\" facing E {terms}"
        );
        outcome(&Rules::parse(&(text + "\nrequire own")).unwrap(), Some(input), 0)
    };
    assert_eq!(after("", "o.o_O."), ".oo_O.");
    assert_eq!(after("ignoring mat", "o.o_O."), ".o.O_o");
}

#[test]
fn conditions_are_read_at_the_first_cell_that_changes() {
    gives(r#"rewrite all "a." => "ab" where x == 2"#, ".a.", &[".ab"]);
    gives(r#"rewrite all "a." => "cb" where x == 1 facing W"#, ".a.", &["bc."]);
    gives(r#"rewrite all "aa" => "bc" where x == 1"#, "aa.", &["cb."]);
    gives(r#"rewrite all "aa" => "bb" where x == 1"#, "aa.", &["bb."]);
    gives("where x > 0 { rewrite all \"a.\" => \"?b\" }", "a../.a.", &["ab./.ab"]);
    gives("where s == a { rewrite all \"a\" => \"b\"; rewrite all \"b\" => \"c\" }", "ab", &["cb"]);
}

#[test]
fn an_error_in_a_condition_counts_only_where_the_picture_fits() {
    gives(r#"rewrite all "a" => "b" where 4 / x > 1"#, ".aaa", &[".bba"]);
    for (terms, message) in [("where 4 / x > 1", "divi"), ("weight x - 1", "this is -1")] {
        let ca = Ca::new().file("r", format!("{ABC}rewrite one \"a\" => \"b\" {terms}\nshow")).stdin("aaa");
        ca.run("run r -").fails(1, message);
    }
}

#[test]
fn alternatives_are_tried_in_order_and_a_match_must_change_something() {
    let chain = "rewrite one \"ab\" => \"cc\" else all \"[ab]\" => \"b\" else { s = c where x == 0 }";
    gives(chain, ".ab.a", &[".cc.a"]);
    gives(chain, ".a.a.b", &[".b.b.b"]);
    gives(chain, ".b.b", &["cb.b"]);
    gives("while true { rewrite one \"ba\" => \"ab\" facing E else { break } }", "bbabaa", &["aaabbb"]);
}

#[test]
fn a_pass_that_undoes_its_own_rewrite_has_settled() {
    let ends = |undo: &str| {
        format!(
            "var n = 0\nrewrite one \"c\" => \"a\"\nsettle {{ n += 1; rewrite one \"a\" => \"b\"; {undo} }}\nrequire n == 1"
        )
    };
    for undo in ["rewrite one \"b\" => \"a\"", "s[0, 0] = a", "s = a where at(0, 0)", "s = a where s == b"] {
        gives(&ends(undo), "a.", &["a."]);
    }
    gives(&ends("trial { s = c }; s[0, 0] = a"), "a.", &["a."]);
}

#[track_caller]
fn has_odds(statements: &str, input: &str, odds: &[(&str, f64)]) {
    const SEEDS: u64 = 400;
    let seen = tally(statements, input, SEEDS);
    assert_eq!(seen.len(), odds.len(), "{seen:?}");
    for &(rows, share) in odds {
        let spread = (SEEDS as f64 * share * (1.0 - share)).sqrt();
        assert!((seen[rows] as f64 - SEEDS as f64 * share).abs() < 3.5 * spread, "{seen:?}");
    }
}

#[test]
fn matches_are_chosen_in_proportion_to_their_weights() {
    // A picture that is its own mirror counts once.
    has_odds(r#"rewrite one { "aa" => "bb", "." => "c" }"#, "aa.", &[("bb.", 0.5), ("aac", 0.5)]);
    has_odds(r#"rewrite one "." => "a" weight x * x"#, "...", &[(".a.", 0.2), ("..a", 0.8)]);
    has_odds(
        r#"rewrite all { "." => "a" weight 2, "." => "b" }"#,
        ".",
        &[("a", 2.0 / 3.0), ("b", 1.0 / 3.0)],
    );
    // Each turn draws for itself.
    has_odds(r#"rewrite all "a." => "?b" where chance(0.5)"#, "a.a", &[("aba", 0.75), ("a.a", 0.25)]);
}

#[test]
fn all_takes_a_set_that_does_not_overlap_and_cannot_grow() {
    gives(r#"rewrite all ".." => "ab" facing E"#, "....", &["abab", ".ab."]);
    gives(r#"rewrite all ".a" => "b?""#, ".a.", &["bab"]);
    gives(r#"rewrite all ".a" => "ba""#, ".a.", &["ba.", ".ab"]);
    let input = picture(70, 9, |x, y| if noise(x, y) < 20 { 'c' } else { '.' });
    let rows = tally(r#"rewrite all ".." => "ab""#, &input, 1).into_keys().next().unwrap();
    let (bytes, count) = (rows.as_bytes(), |glyph| rows.matches(glyph).count());
    assert!(count('a') == count('b') && count('c') == input.matches('c').count(), "{rows}");
    assert!(
        !rows.contains("..") && bytes.iter().zip(&bytes[71..]).all(|pair| pair != (&b'.', &b'.')),
        "{rows}"
    );
}

/// Whether the cells that are no walls are joined, have no loop, and take in every room.
#[track_caller]
fn assert_spanning_tree(rows: &str, size: usize) {
    let cells = rows
        .split(['/', '\n'])
        .enumerate()
        .flat_map(|(y, row)| row.bytes().enumerate().map(move |(x, glyph)| (x, y, glyph)));
    let open: BTreeSet<(usize, usize)> =
        cells.filter(|cell| cell.2 != b'#').map(|(x, y, _)| (x, y)).collect();
    assert_eq!(open.iter().filter(|(x, y)| x % 2 == 1 && y % 2 == 1).count(), (size / 2).pow(2), "{rows}");
    assert!(
        open.iter().all(|&(x, y)| x.min(y) > 0 && x.max(y) < size - 1 && (x % 2 == 1 || y % 2 == 1)),
        "{rows}"
    );
    let edges = open.iter().flat_map(|&(x, y)| [(x + 1, y), (x, y + 1)]).filter(|cell| open.contains(cell));
    assert_eq!(edges.count(), open.len() - 1, "{rows}");
    let (mut unreached, mut frontier) = (open, vec![(1, 1)]);
    while let Some(cell @ (x, y)) = frontier.pop() {
        if unreached.remove(&cell) {
            frontier.extend([(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)]);
        }
    }
    assert!(unreached.is_empty(), "{rows}");
}

#[test]
fn both_mazes_are_spanning_trees() {
    for name in ["maze", "thicket"] {
        let small: BTreeSet<_> =
            (0..3).map(|seed| outcome(&shipped(name, &[("size", "11")]), None, seed)).collect();
        small.iter().for_each(|rows| assert_spanning_tree(rows, 11));
        assert_eq!(small.len(), 3);
        for size in [3, 41, 151] {
            assert_spanning_tree(
                &Ca::new().run(&format!("run {name} --set size={size} -o -")).succeeds(),
                size,
            );
        }
        Ca::new().run(&format!("run {name} --set size=40")).fails(2, "the size must be odd");
    }
}

#[test]
fn a_save_resumes_exactly() {
    for name in ["maze", "thicket", "river"] {
        let ca = Ca::new();
        ca.run(&format!("run {name} --seed 5 --steps 170 -o half.json")).succeeds();
        let whole = ca.run(&format!("run {name} --seed 5 --steps 390")).succeeds();
        ca.run(&format!("run {name} half.json --steps 220")).prints(&whole);
    }
}

#[test]
fn a_river_has_banks_and_woods_and_nothing_else_is_left() {
    let rows = Ca::new().run("run river").succeeds();
    assert_eq!(rows.chars().collect::<BTreeSet<_>>(), "\n,T~".chars().collect());
    assert!(!rows.contains("~T") && !rows.contains("T~"), "{rows}");
    assert!(rows.matches('T').count() > rows.len() / 2, "{rows}");
}

#[test]
fn sokoban_solves_its_own_level() {
    assert!(Ca::new().run("run sokoban").succeeds().ends_with("solved: true\n"));
}

#[test]
fn a_limit_ends_a_phase_that_has_no_end() {
    let walk = "rewrite one \"a.\" => \".a\"";
    let ca = Ca::new().stdin("a..");
    let ca = ca.file("steps", format!("{ABC}rule r {{ {walk} }}\nrun r until stable\nshow"));
    let ca = ca.file("passes", format!("{ABC}settle {{ {walk} }}\nshow"));
    ca.run("run steps - --max-steps 500").fails(1, "stopped at step 500");
    ca.run("run passes - --max-passes 500").fails(1, "need more passes");
    ca.run("run passes - --timeout 0.05").fails(1, "needs more time");
}

#[test]
fn check_warns_of_a_rewrite_that_can_never_match() {
    for (statements, reason) in [
        (r#"rewrite one "ab" => "a?""#, "it would change nothing"),
        (r#"rewrite one "a...." => "b....""#, "does not fit on the grid"),
        (r#"rewrite one "a.." => "b.." facing S"#, "does not fit on the grid"),
        (r#"rewrite one "a." => "b." where s == c"#, "conditions never hold"),
        (r#"rewrite one "a." => "b." weight 0"#, "conditions never hold"),
        (r#"rewrite one "[ab]." => "c?" else all ["c.", "?b"] => ["..", ".."]"#, "matches wherever it would"),
    ] {
        let ran = Ca::new().file("r", format!("grid box(4, 2)\n{ABC}{statements}")).run("check r");
        assert!(ran.to_string().contains("can never match") && ran.to_string().contains(reason), "{ran}");
    }
    for statements in [
        r#"rewrite one "a..." => "b...""#,
        r#"rewrite one "a." => "c?" facing E else one "a." => "b?""#,
        r#"rewrite one "a." => "c?" where x > 1 else one "a." => "b?""#,
        "param p = 0\nrewrite one \"a\" => \"b\" weight p",
    ] {
        Ca::new().file("r", format!("grid box(4, 2)\n{ABC}{statements}")).run("check r").prints("");
    }
}

#[test]
fn the_new_words_are_still_free_as_names() {
    let names =
        "var one = 1\nvar weight = 2\nvar facing = E\ndef rewrite { weight += one }\nrewrite\nrewrite()\n";
    let uses = "rewrite one \"a.\" => \".a\" facing facing weight weight\nweight = 0\nwhere s == a { s = b }";
    gives(&format!("{names}{uses}"), ".a.", &["..b"]);
}

#[test]
fn a_comma_continues_a_clause_unless_a_named_picture_follows() {
    let axes = r#"rewrite all "a." => "?b" flipping x, y"#;
    gives(&format!(r#"{axes} else all "a" => "c""#), ".a.", &["bab"]);
    gives(&format!("{axes} where match x {{ 0 => true, _ => false }}"), ".a.", &["ba."]);
    gives("def dot = \".\"\nrewrite all { \"a\" => \"b\" flipping x, dot => \"c\" }", ".a", &["cb"]);
}

#[test]
fn fmt_lines_alternatives_up() {
    let tidy = "rule r {\n  rewrite one [\"a\", \"b\"] => [\"b\", \"a\"]\n    where x > 0\n  else all {\n    \"a\" => \"b\" flipping x, y, \"b\" => \"c\"\n    \
                \"c\" => \"a\"\n      weight 2\n  } facing E\n    where y > 0\n  else {\n    s = a\n  }\n}\n";
    let untidy: String = tidy.lines().map(|line| line.trim().replace(" => ", "=>") + "\n").collect();
    assert_eq!(cellrule::tools::format(&untidy).unwrap(), tidy);
}
