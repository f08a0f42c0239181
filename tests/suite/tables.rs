//! Golly's `.rule` tables, MCell files, and the names by which other programs know rules.

use cellrule::{Options, Rules};
use proptest::prelude::*;

use crate::ca::{Ca, GLIDER};

/// Every cell moves east, and keeps its state.
const DRIFT: &str = "@RULE Drift\n@TABLE\nn_states:3\nneighborhood:oneDimensional\nsymmetries:none\n\
                     var a={0,1,2}\nvar b={a}\nvar c={a}\na,b,c,b\n@COLORS\n2 255 128 0\n";
/// Every cell moves south.
const FALL: &str = "@RULE Drift\n@TREE\nnum_states=2\nnum_neighbors=4\nnum_nodes=9\n\
                    1 0 0\n1 1 1\n2 0 0\n2 1 1\n3 2 2\n3 3 3\n4 4 4\n4 5 5\n5 6 7\n";
const LIFE: &str = "@RULE Conway\n@TABLE\nn_states:2\nneighborhood:Moore\nsymmetries:permute\n\
                    0111000001\n1110000001\n1111000001\nvar a={0,1}\nvar b={a}\nvar c={a}\nvar d={a}\n\
                    var e={a}\nvar f={a}\nvar g={a}\nvar h={a}\n1,a,b,c,d,e,f,g,h,0\n";
const MCELL: &str = "#MCell 4.00\n#GAME Generations\n#RULE /2/3\n#BOARD 4x3\n#WRAP 1\n#D Two cells\n#L 2A\n";

fn rle(rule: &str, body: &str) -> String {
    format!("x = 0, y = 0, rule = {rule}\n{body}!\n")
}

#[test]
fn a_table_stands_wherever_rules_can() {
    let ca =
        Ca::new().file("Drift.rule", DRIFT).file("any.txt", DRIFT).file("a.rle", rle("Other:T3,1", "AB"));
    ca.write("shown.rules", ca.run("show Drift").succeeds());
    for rules in ["Drift", "Drift.rule", "any.txt", "Drift:T3,1", "./Drift.rule:T3,1"] {
        ca.run(&format!("run {rules} a.rle --steps 2")).prints("2.#\n");
        ca.run(&format!("check {rules}")).prints("");
    }
    ca.run("run Drift:P3,1 a.rle --steps 2").prints("..#\n");
    ca.write("grid.txt", "#.2");
    ca.run("run shown.rules grid.txt --steps 2 --window 0,0,5,1").prints("..#.2\n");
    assert!(ca.read("shown.rules").contains("\"2\" state = 2 \"#ff8000\""));
    ca.run("fmt Drift.rule");
    assert_eq!(ca.read("Drift.rule"), DRIFT);
    assert_eq!(Rules::load(ca.path("any.txt")).unwrap().world("#2").unwrap().to_string(), "#2\n");
}

#[test]
fn a_table_of_life_runs_as_life_however_it_is_saved() {
    let windows = format!("\u{feff}{}", LIFE.replace('\n', " \r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin = [b"@RULE Conway\rBy Ren\xe9\r", LIFE.replace('\n', "\r").as_bytes()].concat();
    let expected = Ca::new().file("a.txt", "###\n#..\n.##").run("run life a.txt --steps 9").succeeds();
    for bytes in [LIFE.into(), windows.into_bytes(), utf16, latin] {
        let ca = Ca::new().file("a.rule", bytes).file("a.txt", "###\n#..\n.##");
        ca.run("run a.rule a.txt --steps 9").prints(&expected);
    }
}

#[test]
fn a_table_of_many_states_is_shortened_and_keeps_every_transition() {
    let transition = |n: usize| [1 + n % 199, 1 + n * 7 % 197, 1 + n * 13 % 193, 1 + n * 29 % 250];
    let lines = (0..300).map(|n| transition(n).map(|state| state.to_string()).join(",") + "\n");
    let table = "@RULE Wide\n@TABLE\nn_states:256\nneighborhood:oneDimensional\nsymmetries:none\n".to_owned()
        + &lines.collect::<String>();
    let ca = Ca::new().file("Wide.rule", table);
    let shown = ca.run("show Wide").succeeds();
    assert!(shown.contains("kind_e[state@E] % 16"), "{}", &shown[shown.len() - 500..]);
    let letter = |state: usize| {
        format!(
            "{}{}",
            ["", "p", "q", "r", "s", "t", "u", "v", "w", "x", "y"][(state - 1) / 24],
            char::from(b'A' + ((state - 1) % 24) as u8)
        )
    };
    let rows = |middle: usize| {
        (0..300)
            .map(|n| [1, middle, 2].map(|at| letter(transition(n)[at])).concat())
            .collect::<Vec<_>>()
            .join("$")
    };
    ca.write("before.rle", rle("Wide", &rows(0)));
    ca.write("after.rle", rle("Wide", &rows(3)));
    ca.run("run before.rle --steps 1").prints(&ca.run("run after.rle --steps 0").succeeds());
}

#[test]
fn a_pattern_finds_its_table_within_it_then_beside_it_then_on_the_path() {
    let ca = Ca::new().file("in/a.rle", rle("Drift:T2,2", "A")).file("two/Drift.rule", DRIFT);
    ca.run("run in/a.rle --steps 1").fails(2, "no table `Drift.rule` beside the pattern, and `CA_RULE_PATH`");
    let ca = ca.env("CA_RULE_PATH", std::env::join_paths(["one", "two"]).unwrap().to_str().unwrap());
    ca.run("run in/a.rle --steps 1").prints(".#\n..\n");
    ca.write("in/Drift.rule", FALL);
    ca.run("run in/a.rle --steps 1").prints("..\n#.\n");
    ca.write("in/b.rle", rle("Drift:T2,2", "A") + DRIFT);
    ca.run("run in/b.rle --steps 1").prints(".#\n..\n");
    ca.write("in/b.rle", rle("Drift", "A") + &DRIFT.replace("c,b", "c,z"));
    ca.run("run in/b.rle --steps 1").fails(2, "in/b.rle:11:7");
    ca.run("run in/a.rle --steps 1 -o in/c.mc").prints("");
    assert!(ca.read("in/c.mc").contains("#R Drift:T2,2\n#G 1\n1 "));
    ca.run("run in/c.mc --steps 1").prints("#.\n..\n");
}

#[test]
fn a_shipped_automaton_is_written_and_read_by_the_name_that_golly_knows() {
    let ca = Ca::new().file("a.rle", rle("Any", "3A$A"));
    for (shipped, name) in [
        ("life", "B3/S23"),
        ("brain", "/2/3"),
        ("wireworld", "WireWorld"),
        ("hexlife", "B2/S34H"),
        ("bosco", "R5,C0,M1,S34..58,B34..45,NM"),
    ] {
        // A copy is tried against the name, which the shipped file itself is not.
        ca.write("copy.rules", ca.run(&format!("show {shipped}")).succeeds());
        for rules in [shipped, "copy.rules"] {
            ca.run(&format!("run {rules} a.rle --steps 0 -o b.rle")).prints("");
            assert!(ca.read("b.rle").contains(&format!("rule = {name}\n")), "{rules}");
        }
    }
    for (name, body, after) in [
        ("WireWorld:T3,2", "ABC", "~#@\n...\n"),
        ("briansbrain", "AB", "+\n"),
        ("HighLife", "3o2$3o", "#\n#\n#\n#\n#\n"),
    ] {
        ca.write("b.rle", rle(name, body));
        ca.run("run b.rle --steps 1").prints(after);
    }
}

#[test]
fn a_known_name_takes_the_grid_and_is_left_out_where_it_is_untrue() {
    let life = Ca::new().run("show life").succeeds();
    let header = |rules: &str| {
        let ca = Ca::new().file("mine.rules", rules).file("a.txt", GLIDER);
        let ran = ca.run("run mine.rules a.txt --steps 0 -o a.rle");
        ca.run("run a.rle --steps 0").succeeds();
        (ca.read("a.rle").split_once("rule = ").unwrap().1.lines().next().unwrap().to_owned(), ran.stderr)
    };
    assert_eq!(
        header(&life.replace("grid plane", "grid torus(40, 30)")),
        ("B3/S23:T40,30".into(), "".into())
    );
    assert_eq!(header(&life.replace("grid plane", "grid box")), ("B3/S23:P3,3".into(), "".into()));
    assert_eq!(header(&life.replace("grid plane", "grid box wrapping x")), ("mine".into(), "".into()));
    assert_eq!(header(&life.replace("B3/S23", "Conway")), ("Conway".into(), "".into()));
    let (name, warning) = header(&life.replace("n == 3 or", "n in [3, 8] or"));
    assert!(name == "mine" && warning.contains("do not step as `B3/S23` does"), "{warning}");
    assert!(Rules::parse(&life.replace("B3/S23", "a b")).unwrap_err().to_string().contains("one word"));
}

#[test]
fn a_macrocell_file_has_the_leaves_that_golly_expects_or_a_warning() {
    let ca = Ca::new().file("a.txt", GLIDER);
    for (rule, has_pictures) in [("B3/S23", true), ("23/3/2", false), ("LifeHistory", false)] {
        ca.run(&format!("run {rule} a.txt --steps 0 -o a.mc")).prints("");
        assert_eq!(ca.read("a.mc").contains('$'), has_pictures, "{rule}");
        ca.run("run a.mc --steps 4").prints(&ca.run(&format!("run {rule} a.txt --steps 4")).succeeds());
    }
    for rule in ["R2,C0,M1,S2..5,B3..4,NM", "B0/S", "B2o/S2m34H"] {
        ca.run(&format!("run {rule} a.txt --steps 0 -o a.mc")).fails(0, "Golly cannot open");
    }
}

#[test]
fn an_mcell_file_runs_on_its_board() {
    let ca = Ca::new().file("a.mcl", MCELL).file("b.mcl", MCELL.replace("Generations", "Margolus"));
    ca.run("run a.mcl --steps 1").prints(".##.\n.22.\n.##.\n");
    ca.run("run b.mcl --steps 1").fails(2, "b.mcl:2:7");
    ca.run("run B/S1 b.mcl --steps 1").prints("##\n");
}

#[test]
fn a_history_marks_where_cells_have_been() {
    for (rule, before, after) in [
        ("LifeHistory", "###", ".#.\n2#2\n.#.\n"),
        ("B3/S23History", ".4.\n553\n.6.", ".3.\n444\n.6.\n"),
        ("B2/S1History", "55", "##\n55\n##\n"),
        ("B/S0VHistory", "#.\n.6\n.#", "#.\n.6\n.2\n"),
        ("R2,C2,S0,BHistory", "#.6..#", "2.6..#\n"),
    ] {
        Ca::new().file("a.txt", before).run(&format!("run {rule} a.txt --steps 1")).prints(after);
    }
}

#[test]
fn hexagonal_letters_name_the_shapes_of_neighbours() {
    let rings = [("2o", "#N"), ("2m", "#E"), ("2p", "#X"), ("3o", "#NE"), ("3m", "#NX"), ("3p", "#ES")];
    for (letter, _) in rings {
        let rules = Rules::from_rulestring(&format!("B{letter}/SH:P3,3")).unwrap();
        for (other, alive) in rings {
            // Clockwise, the neighbours are `#`, `N`, `E`, `X`, `S` and `W`.
            let cell = |c| {
                if c == '\n' {
                    c
                } else if alive.contains(c) {
                    '#'
                } else {
                    '.'
                }
            };
            let mut world = rules.world(&"#N.\nW.E\n.SX".chars().map(cell).collect::<String>()).unwrap();
            world.step(1).unwrap();
            assert_eq!(&world.to_string()[5..6] == "#", letter == other, "{letter} {other}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(15),
        failure_persistence: None,
        ..ProptestConfig::with_cases(400)
    })]

    /// What is accepted runs, and what is not gets an error with a line of the file itself.
    #[test]
    fn a_damaged_table_or_mcell_file_runs_or_is_refused_with_its_line(
        text in prop::sample::select(vec![DRIFT, FALL, LIFE, MCELL]),
        edits in prop::collection::vec((7..400usize, 0..3usize, "[0-9a-cA-C,:={}#@$.xé \n-]{0,3}"), 1..4),
    ) {
        let mut damaged: Vec<char> = text.chars().collect();
        for (at, length, new) in edits {
            let at = 7 + at % (damaged.len() - 7);
            damaged.splice(at..damaged.len().min(at + length), new.chars());
        }
        let (damaged, options) = (String::from_iter(damaged), Options::default().threads(1));
        let (world, file) = match text == MCELL {
            true => (Rules::from_rulestring("/2/3").unwrap().world_with(Some(&damaged), &options), "<input>:"),
            false => (Rules::parse(&damaged).and_then(|rules| rules.world_with(Some("##"), &options)), "<rules>:"),
        };
        match world {
            Ok(mut world) => world.step(1).unwrap(),
            Err(error) => prop_assert!(error.to_string().contains(file), "{}\n{}", damaged, error),
        }
    }
}
