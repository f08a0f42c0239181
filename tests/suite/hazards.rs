//! The warnings that every run gives. Each case that warns has a twin that follows the hint, and is right and silent.

use cellrule::Rules;

use crate::ca::{Ca, project};

/// A file's warnings, and the values that it reports.
fn outcome(text: &str) -> (Vec<String>, String) {
    let rules = Rules::parse(text).unwrap_or_else(|error| panic!("{error}"));
    let mut world = rules.world_with(None, &Default::default()).unwrap_or_else(|error| panic!("{error}"));
    let values = match world.run() {
        Ok(reports) => reports.iter().map(|(_, value)| value.to_string()).collect::<Vec<_>>().join(" "),
        Err(_) => "fails".into(),
    };
    (world.warnings(), values)
}

/// After the `world`, each of the first texts gives one warning with these words, and none of the others gives any.
/// Each reports what follows it.
#[track_caller]
fn check(world: &str, words: &str, warned: &[(&str, &str)], silent: &[(&str, &str)]) {
    for (cases, count) in [(warned, 1), (silent, 0)] {
        for (text, expected) in cases {
            let (warnings, values) = outcome(&format!("{world}\n{text}"));
            assert_eq!(
                (warnings.len(), values.as_str()),
                (count, *expected),
                "{text}\n{}",
                warnings.join("\n")
            );
            assert!(warnings.iter().all(|warning| warning.contains(words)), "{}", warnings[0]);
        }
    }
}

#[test]
fn a_distance_read_beyond_the_edge() {
    let world = "layer goal, out: int; input { \"#...\" }
        graph g { edge cardinal }; let far = distance(g, goal); def last(f) = sample(f, 3, 0)";
    let warned = [
        ("report r = last(min(far@d for d in cardinal))", "0"),
        ("report r = count(far@E < far)", "1"),
        ("report r = count(true@E and far@(2 * E) < far)", "1"),
        ("let next = far@E; report r = count(next < far)", "1"),
        ("report r = count(known(far@E))", "4"),
        ("let filled = known(far, 99); report r = last(min(filled@d for d in cardinal))", "0"),
        ("out = 1 where (far + 1)@E < far; report r = sum(out)", "1"),
    ];
    let silent = [
        ("report r = last(min(far around cardinal))", "2"),
        ("report r = last(min(far@d for d in cardinal where true@d))", "2"),
        ("report r = count(far@E < far and true@E)", "0"),
        ("report r = count(far@E < far and (not goal)@E)", "0"),
        ("report r = count(x < width - 1 and far@E < far)", "0"),
        ("report r = count(not border and far@E < far)", "0"),
        ("let next = far@E; report r = count(next < far where true@E)", "0"),
        ("where true@E { out = 1; out = 2 where far@E < far }; report r = sum(out)", "3"),
        ("report r = count(far@E == far + 1)", "3"),
        ("report r = sum(known(far@E, 0))", "6"),
        (
            "graph down { for d in cardinal { edge d where far@d < far } }; report r = count(reach(down, x == 2))",
            "3",
        ),
        ("report r = trial { grid torus(4, 1); count(far@E < far) }", "1"),
    ];
    check(world, "beyond the edge this is 0", &warned, &silent);
}

#[test]
fn an_enum_read_beyond_the_edge() {
    let world = "layer c: { A, B, C }; legend { \"a\" A, \"b\" B, \"c\" C }; input { \"bcaa\" }";
    let warned = [
        ("report r = count(c@W == A and c == B)", "1"),
        ("report r = count(A == c@W)", "2"),
        ("report r = count(c@W in [A, C])", "3"),
        ("report r = sum(match c@W { A => 1, _ => 0 })", "2"),
        ("let before = c@W; report r = count(before == A)", "2"),
        ("report r = count(c@E == c)", "2"),
    ];
    let silent = [
        ("report r = count(true@W and c@W == A and c == B)", "0"),
        ("report r = count((c == A)@W)", "1"),
        ("report r = count(c@W == B)", "1"),
        ("report r = count(c@W == A and c@(2 * W) == C)", "1"),
        ("report r = count(c@W == A and x > 0)", "1"),
        ("report r = count(c != A and c@E == c)", "0"),
        ("move c by W into c == A; move c where c@E == A by E; report r = count(c == C and x == 2)", "1"),
    ];
    check(world, "takes the outside for `A`", &warned, &silent);
    let outside = world.replace("{ A", "{ outside, A");
    check(
        &outside,
        "",
        &[],
        &[("report r = count(c@W == A)", "1"), ("report r = count(c@W == outside)", "1")],
    );
    let dots = "layer c: { dead, live }; legend { \".\" dead, \"#\" live }; input { \"#.\" }";
    check(dots, "", &[], &[("report r = count(c@W == dead)", "1")]);
}

#[test]
fn regions_that_join_through_a_wall() {
    let world = "layer h: 0..9; input { \"1119111\" }; def wall = h == 9
        report largest = max(count(not wall per regions(g)))";
    let warned = [
        ("graph g { for d in cardinal { edge d where not wall@d } }", "6"),
        ("graph g { for d in cardinal { edge d where h@d < 9 and true@d } }", "6"),
        ("graph g { edge moore where not wall }", "6"),
    ];
    let silent = [
        ("graph g { for d in cardinal { edge d where not wall and not wall@d } }", "3"),
        ("graph g { for d in cardinal { edge d where h@d == h } }", "3"),
        ("graph g { edge E where not wall; edge W where not wall@W }", "3"),
        ("graph g { edge E where h == 1; edge S where h == 2 }", "3"),
        ("graph g { edge cardinal }", "6"),
    ];
    check(world, "test both ends", &warned, &silent);
}

#[test]
fn a_loop_that_stops_while_its_var_changes() {
    let world = "layer a; input { \"#...\" }; var k = 0; def grow { a = a or a@W }";
    let warned = [
        ("settle { if k < 5 { k += 1 } }; report k = k", "1"),
        ("settle { k = min(k + 1, 9); grow }; report k = k", "4"),
        ("settle { grow; if k < 9 { k += 1 } }; report k = k", "4"),
        ("settle { k = 1 - k; if k == 0 { grow } }; report n = count(a)", "1"),
        ("rule r { if k < 5 { k += 1 } }; run r until stable; report k = k", "1"),
    ];
    let silent = [
        ("rule r { if k < 5 { k += 1 } }; run r until k == 5; report k = k", "5"),
        ("settle { grow; k += 1 }; report k = k", "4"),
        ("settle { k += 1; a = a or x == k }; report k = k", "4"),
        ("settle { grow; k += count(a) }; report k = k", "13"),
        ("settle { grow; let n = count(a); if n > k { k = n } }; report k = k", "4"),
        ("settle { if k < 2 { k += 1; grow } }; report n = count(a)", "3"),
        ("settle { var own = 1; own *= 2; grow; k = 7 }; report k = k", "7"),
        ("rule r { grow; k += 1 }; run r until stable; report k = k", "4"),
    ];
    check(world, "may stop while `k` still changes", &warned, &silent);
}

#[test]
fn a_move_that_can_never_happen() {
    let world =
        "layer m: { air, sand, water }; legend { \".\" air, \"o\" sand, \"~\" water }; input { \"o~.\" }
        def place = max(x where m == sand)";
    let moved = |text: &str| format!("{text}; report r = place");
    let warned = [
        "move m where m == sand by E into m == water",
        "move m by E into m != air",
        "move m by first d in [E, W] with m@d == water",
        "move m by random d in [E, W] with (m == water)@d",
        "move m where m@E == water by E",
        "move m where m == air by W",
    ];
    let silent = ["move m by E into m != sand", "for to in [water, air] { move m by W into m == to }"];
    let [warned, silent] =
        [&warned[..], &silent].map(|texts| texts.iter().map(|text| moved(text)).collect::<Vec<_>>());
    let [warned, silent] =
        [&warned, &silent].map(|texts| texts.iter().map(|text| (&**text, "0")).collect::<Vec<_>>());
    check(world, "this move can never happen", &warned, &silent);
    let layers = "layer sand, water; legend { \"o\" sand, \"~\" water }; input { \"o~\" }";
    let silent = [
        ("move sand by E into water swapping water; report r = max(x where sand)", "1"),
        ("move sand by E into sand on collision merge; report r = max(x where sand)", "0"),
    ];
    check(layers, "", &[("move sand by E into sand; report r = max(x where sand)", "0")], &silent);
}

#[test]
fn a_local_name_that_a_rule_does_not_see() {
    let world = "layer n: int; input { \"0\" }";
    let warned = [
        ("report r = trial { let gain = 5; run r; sum(n) }", "1"),
        ("for gain in [5] { run r }; report r = sum(n)", "1"),
        ("def go(gain) = trial { run r; sum(n) }; report r = go(5)", "1"),
        ("report r = trial { let gain = 5; rise }", "1"),
    ];
    let silent = [
        ("report r = trial { run r; let gain = 5; gain + sum(n) }", "6"),
        ("def go(gain) = trial { run r gain times; sum(n) }; report r = go(5)", "5"),
        ("param k = 2; report r = trial { let k = 3; run r k times; sum(n) }", "3"),
    ];
    let world = |word: &str| format!("{world}; {word} gain = 1; def rise = gain; rule r {{ n += rise }}");
    check(&world("param"), "this `gain` hides a param", &warned, &silent);
    let [warned, silent] =
        ["var gain", "gain"].map(|target| format!("report r = trial {{ {target} = 5; run r; sum(n) }}"));
    check(&world("var"), "without declaring it again", &[(&warned, "1")], &[(&silent, "5")]);
}

const ISLANDS: &str = "grid plane; layer land, n: int; input { \"###.#\" }
    graph g { for d in cardinal { edge d where land and land@d } }; rule r { land = land }; run r";

#[test]
fn a_field_that_a_plane_cannot_hold() {
    let largest = "report r = max(count(land per id) where land)";
    let [stored, limited, formula] =
        ["let id = regions(g)", "let id = if land then regions(g) else 0", "def id = regions(g)"]
            .map(|id| format!("{id}; {largest}"));
    let warned = [
        (&*stored, "fails"),
        ("n = x", "fails"),
        ("land = land or chance(0.1)", "fails"),
        ("let near = any(land around moore); land = not near and x > 0", "fails"),
        ("rule other { land = odd(x) }", ""),
        ("if step > 5 { n = y }", ""),
        ("report r = count(not land)", "fails"),
    ];
    let silent = [
        (&*formula, "3"),
        ("n = x where land; report r = sum(n)", "7"),
        ("land = not land; land = land or x > 3; report r = count(not land)", "3"),
        ("report r = trial { grid box(3, 1); n = x; sum(n) }", "3"),
        ("report r = if step > 5 then count(not land) else 0", "0"),
    ];
    check(ISLANDS, "or use a `box` or a `torus`", &warned, &silent);
    assert_eq!(outcome(&format!("{ISLANDS}\n{limited}")).0, [""; 0]);
}

#[test]
fn check_refuses_what_is_sure_to_fail_and_steps_still_run() {
    let ca = Ca::new()
        .file("a.rules", format!("{ISLANDS}\nn = regions(g)"))
        .file("b.rules", format!("{ISLANDS}\nif step > 5 {{ n = regions(g) }}"));
    ca.run("check a.rules").fails(2, "error: on an endless grid");
    ca.run("check b.rules").fails(0, "warning: on an endless grid");
    assert_eq!(ca.run("run a.rules --steps 1").fails(0, "warning: on an endless grid").stdout, "###.#\n");
}

#[test]
fn run_and_check_print_a_hazard_on_standard_error() {
    let ca = Ca::new()
        .file("a.rules", "grid box(1, 1); layer _a; var k = 0; settle { k = (k + 1) % 3 }; report k = k");
    assert_eq!(ca.run("run a.rules").fails(0, "`settle` compares only layers").stdout, "k: 1\n");
    ca.run("check a.rules").fails(0, "`settle` compares only layers");
}

#[test]
fn no_file_of_the_manual_has_a_hazard() {
    let mut count = 0;
    for page in ["README.md", "docs/language.md", "docs/tutorial.md", "docs/authoring.md"] {
        let page = std::fs::read_to_string(project(page)).unwrap();
        let blocks = page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
        for (_, block) in blocks {
            let Ok(world) = Rules::parse(block).and_then(|rules| rules.world_with(None, &Default::default()))
            else {
                continue;
            };
            assert_eq!(world.warnings(), [""; 0]);
            count += 1;
        }
    }
    assert!(count > 15);
}
