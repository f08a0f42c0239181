use proptest::prelude::*;

use super::diagram::KEEP;
use super::symmetry::NEIGHBOURHOODS;
use super::*;

const HEADER: &str = "n_states:3\nneighborhood:vonNeumann\nsymmetries:none\n";
/// A cell takes the state of its northern neighbour.
const TREE: &str = "num_states=2\nnum_neighbors=4\nnum_nodes=9\n1 0 0\n1 1 1\n2 0 0\n2 1 1\n3 2 2\n3 3 3\n4 4 4\n4 5 5\n5 6 7\n";

fn source(text: &str) -> Source {
    Source { name: "a.rule".into(), text: text.into() }
}

fn table(text: &str) -> Automaton {
    let source = source(text);
    transitions::read(Section { source: &source, text: &source.text }).unwrap()
}

fn next(automaton: &Automaton, cells: &[usize]) -> usize {
    let step = |node, (cell, &state)| automaton.diagram.children(node, cell).nth(state).unwrap();
    match cells.iter().enumerate().fold(automaton.root, step) {
        KEEP => cells[0],
        state => state as usize,
    }
}

#[test]
fn each_symmetry_has_its_own_images() {
    let images = |neighbourhood: &str, symmetry: &str, ring: &str| {
        let automaton =
            table(&format!("n_states:3\nneighborhood:{neighbourhood}\nsymmetries:{symmetry}\n0{ring}1"));
        let size = ring.len() as u32;
        let rings = (0..3usize.pow(size))
            .map(|code| (0..=size).rev().map(|at| code / 3usize.pow(at) % 3).collect::<Vec<_>>());
        let born = rings.filter(|cells| next(&automaton, cells) == 1);
        born.map(|cells| cells[1..].iter().map(usize::to_string).collect()).collect::<Vec<String>>()
    };
    assert_eq!(images("vonNeumann", "none", "1200"), ["1200"]);
    assert_eq!(images("vonNeumann", "reflect_horizontal", "1200"), ["1002", "1200"]);
    assert_eq!(images("vonNeumann", "rotate4", "1200"), ["0012", "0120", "1200", "2001"]);
    assert_eq!(images("Moore", "reflect_horizontal", "12000000"), ["10000002", "12000000"]);
    assert_eq!(images("Moore", "rotate4", "01000000"), ["00000001", "00000100", "00010000", "01000000"]);
    assert_eq!(images("hexagonal", "rotate2", "120000"), ["000120", "120000"]);
    assert_eq!(images("hexagonal", "rotate3", "120000"), ["000012", "001200", "120000"]);
    assert_eq!(images("oneDimensional", "reflect", "12"), ["12", "21"]);
    let counts = NEIGHBOURHOODS.each_ref().map(|known| {
        let ring = &"12000000"[..known.cells.len() - 1];
        known.symmetries.iter().map(|(name, _)| images(known.name, name, ring).len()).collect::<Vec<_>>()
    });
    assert_eq!(counts, [&[1, 4, 8, 2, 12][..], &[1, 4, 8, 8, 16, 2, 56], &[1, 2, 3, 6, 12, 30], &[1, 2, 2]]);
}

#[test]
fn where_the_images_of_bound_variables_clash_the_first_name_changes_fastest() {
    let header = HEADER.replace("none", "rotate4") + "var b={1,2}\nvar a={1,2}\n";
    assert_eq!(next(&table(&format!("{header}0,a,b,a,b,a")), &[0, 1, 2, 1, 2]), 2);
    assert_eq!(next(&table(&format!("{header}0,a,b,a,b,b")), &[0, 1, 2, 1, 2]), 1);
}

#[test]
fn a_table_reads_as_a_rule_file() {
    let text = format!(
        "@RULE Spread\nAny words.\n@TABLE\n{HEADER}var a={{1,2}}  # live\nvar any = {{0, a}}\n0,a,any,0,0,a some words\n\
         @COLORS\n0 0 255 255 0 0 blue to red\n0 48 48 48\n9 1 2 3\n@TREE\nignored"
    );
    let files = [text.as_str(), TREE].map(|text| read(&source(text)).unwrap().text);
    insta::assert_snapshot!(files.join("\n"));
}

#[test]
fn a_table_is_known_by_its_content() {
    for text in ["@RULE A\n", "\r\n# note\r\n @TABLE\r\n", "@COLORS\n@RULE A", HEADER, TREE] {
        assert!(is_table(text.as_bytes()), "{text:?}");
    }
    for text in [
        "# @RULE A\ngrid plane",
        "@.@\n.@.",
        "num_states=3\nvar num_states = 0",
        "x = 1, y = 1\no!\n@RULE A",
        "",
    ] {
        assert!(!is_table(text.as_bytes()), "{text:?}");
    }
}

#[test]
fn a_bad_table_is_refused_with_its_line() {
    let wide = format!(
        "n_states:256\nneighborhood:Moore\nsymmetries:none\nvar a={:?}\n",
        (0..256).collect::<Vec<_>>()
    );
    let wide = wide.replace('[', "{").replace(']', "}") + "var b={a}\nvar c={a}\nvar d={a}\n";
    let texts = [
        "@RULE A\n@COLORS\n1 2 3 4".to_owned(),
        "@TABLE\nn_states:3\n0,0,0,0,0,1".to_owned(),
        HEADER.replace('3', "257"),
        HEADER.replace("vonNeumann", "Margolus"),
        HEADER.replace("none", "rotate8"),
        HEADER.replace("neighborhood", "neighbourhood"),
        format!("{HEADER}var a={{}}"),
        format!("{HEADER}var a={{1,3}}"),
        format!("{HEADER}0,1,0,0,1"),
        format!("{HEADER}0100011"),
        format!("{HEADER}var any={{0,1}}\n0,anny,0,0,0,1"),
        format!("{HEADER}var a={{0,1}}\n0,0,0,0,0,a"),
        format!("{wide}a,a,b,b,c,c,d,d,0,1"),
        TREE.replace("=4", "=6"),
        TREE.replace("=9", "=10"),
        TREE.replace("1 1 1", "1 1 2"),
        TREE.replace("2 1 1", "2 1"),
        TREE.replace("3 3 3", "3 3 1"),
        TREE.replace("3 3 3", "3 3 8"),
        TREE.replace("5 6 7", "4 5 5"),
    ];
    let errors = texts.map(|text| read(&source(&text)).err().unwrap().to_string());
    insta::assert_snapshot!(errors.join("\n\n"));
}

/// The entries from `STATES` on are these variables.
const VARIABLES: [&[usize]; 4] = [&[0, 1, 2], &[0, 1, 2], &[2, 0], &[1, 2]];
const STATES: usize = 3;

/// Follows the format's description: the first transition, and in it the first choice of states, that matches.
fn plain_next(transitions: &[Vec<usize>], orders: &[Vec<usize>], cells: &[usize]) -> usize {
    let outcome = |entries: &Vec<usize>| {
        (0..36).find_map(|choice| {
            let chosen = [choice % 3, choice / 3 % 3, choice / 9 % 2, choice / 18];
            let allowed = |entry: usize| match entry.checked_sub(STATES) {
                None => vec![entry],
                Some(at) if entries.iter().filter(|&&other| other == entry).count() > 1 => {
                    vec![VARIABLES[at][chosen[at]]]
                }
                Some(at) => VARIABLES[at].to_vec(),
            };
            let fits = |order: &Vec<usize>| {
                order.iter().zip(cells).all(|(&at, state)| allowed(entries[at]).contains(state))
            };
            orders.iter().any(fits).then(|| allowed(entries[5])[0])
        })
    };
    transitions.iter().find_map(outcome).unwrap_or(cells[0])
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(15),
        failure_persistence: None,
        ..ProptestConfig::with_cases(40)
    })]

    #[test]
    fn the_diagram_gives_the_first_transition_that_matches(
        mut transitions in prop::collection::vec(prop::collection::vec(0..7usize, 6), 0..12),
        symmetry in prop::sample::select(vec!["none", "rotate4", "permute"]),
        samples in prop::collection::vec(prop::collection::vec(0..STATES, 5), 20),
    ) {
        let mut text = HEADER.replace("none", symmetry) + "var a={0,1,2}\nvar b={a}\nvar c={2,0}\nvar d={1,2}\n";
        for entries in &mut transitions {
            entries[5] %= if entries[..5].contains(&entries[5]) { 7 } else { STATES };
            text += &(entries.iter().map(|&entry| &"012abcd"[entry..=entry]).collect::<Vec<_>>().join(",") + "\n");
        }
        let orders = (0..256).map(|code| vec![0, 1 + code % 4, 1 + code / 4 % 4, 1 + code / 16 % 4, 1 + code / 64]);
        let orders: Vec<Vec<usize>> = orders.filter(|order| match symmetry {
            "none" => order.is_sorted_by(|a, b| a < b),
            "rotate4" => (1..4).all(|at| order[at + 1] == order[at] % 4 + 1),
            _ => (1..5).all(|at| order.contains(&at)),
        }).collect();
        let automaton = table(&text);
        for cells in samples {
            prop_assert_eq!(next(&automaton, &cells), plain_next(&transitions, &orders, &cells), "{}{:?}", text, cells);
        }
    }
}
