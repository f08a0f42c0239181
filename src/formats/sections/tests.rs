use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{ErrorKind, Rules};

const RULES: &str = r##"
layer wall
legend { "." blank, "#" wall }
words way { "^" N, "v" S, "up" 2 * N }
read title = "Level {n}: {name: word}"
read grid
read moves = "{d: way}..."
read paths = lines "{id}) {p: point} -> ..."
report all = text(title, "|", count(wall), "|", moves, "|", paths)
"##;
const INPUT: &str = "Level 7: Ébène\n\n#.\n##\n\n^vup\nv\n\n1) 0,1 -> -2,3\n22) 4,5\n";
const ANSWER: &str = "7 Ébène|3|0,-1 0,1 0,-2 0,1|1 0,1 -2,3 22 4,5";

fn answer(input: &str) -> Result<String, crate::Error> {
    Ok(Rules::parse(RULES).unwrap().world(input)?.run()?[0].1.to_string())
}

#[test]
fn each_saved_form_gives_the_same_answer() {
    let forms = [
        INPUT.into(),
        INPUT.replace('\n', "\r\n"),
        format!("\u{feff}{INPUT}"),
        INPUT.replace('\n', "  \n"),
        INPUT.trim_end().into(),
        format!("\n \n{INPUT}\n\n\t\n"),
        INPUT.replace("\n\n", "\n\n\n"),
        INPUT.lines().map(|line| format!("    {line}\n")).collect(),
        INPUT.replace(" -> ", "  ->\t").replace("4,5", "4, 5"),
        INPUT.replacen("\n\n", "\n", 1),
    ];
    for form in forms {
        assert_eq!(answer(&form).unwrap(), ANSWER, "{form:?}");
    }
}

#[test]
fn what_does_not_fit_gets_its_place_and_the_template() {
    for (from, to, message, place) in [
        ("-2,3", "-2;3", "expected `,`, found `;`", ":9:13"),
        (" -> -2,3", " ->", "expected a number, found the end of the line", ":9:10"),
        ("4,5", "4,5.5", "expected a space, found `.`", ":10:8"),
        ("^vup", "^vdown", "expected one of `^`, `v`, `up`, found `down`", ":6:3"),
        ("Level 7", "Level seven", "expected a number, found `seven`", ":1:7"),
        ("22)", "9223372036854775808)", "is outside", ":10:1"),
    ] {
        let error = answer(&INPUT.replace(from, to)).unwrap_err();
        let text = error.to_string();
        assert_eq!(error.kind(), ErrorKind::Input);
        assert!([message, place, "it must fit this"].iter().all(|part| text.contains(part)), "{text}");
    }
}

#[test]
fn a_section_too_few_or_too_many_is_named() {
    let (short, long) = (&INPUT[..INPUT.find("1)").unwrap()], INPUT.replace("22)", "\n22)"));
    assert!(answer(short).unwrap_err().to_string().contains("has 3 sections, and the rules read 4"));
    assert!(answer(&long).unwrap_err().to_string().contains("this starts another"));
}

#[test]
fn a_blank_line_too_few_or_after_every_line_is_named() {
    for joined in [INPUT.replace("##\n\n", "##\n"), INPUT.replace("v\n\n", "v\n")] {
        let joined = joined.replacen("\n\n", "\n", 1);
        assert!(answer(&joined).unwrap_err().to_string().contains("a blank line may be missing"), "{joined}");
    }
    let error = answer(&INPUT.replace("##\n\n", "##\n")).unwrap_err().to_string();
    assert!(error.contains("a blank line may be missing"), "{error}");
    let error = answer(&INPUT.replace('\n', "\n\n")).unwrap_err().to_string();
    assert!(error.contains("a blank line follows every line"), "{error}");

    let rules = Rules::parse("layer a\nread all = grids\nreport n = length(all)").unwrap();
    let error = |input: &str| rules.world(input).err().unwrap().to_string();
    assert!(error(&"#.\n.#\n\n##\n..\n".replace('\n', "\n\n")).contains("a blank line follows every line"));
    assert!(error("#.\n.#\n###\n...\n").contains("if another grid starts where the width changes"));
    let warnings = |input: &str| rules.world(input).unwrap().warnings.len();
    assert_eq!([warnings("#.\n\n.#\n"), warnings("#.\n.#\n\n##\n")], [1, 0]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(13), failure_persistence: None, ..ProptestConfig::default() })]

    /// An edit either leaves an input that fits, or is blamed on the input.
    #[test]
    fn a_damaged_input_is_read_or_refused(edits in prop::collection::vec((0..INPUT.chars().count(), prop::sample::select(&["", "\n", "\n\n", " ", "-", ",", "é", "9999999999", "\u{200b}", "#", "up"][..])), 1..4)) {
        let mut parts: Vec<String> = INPUT.chars().map(String::from).collect();
        edits.into_iter().for_each(|(at, text)| parts[at] = text.into());
        if let Err(error) = answer(&parts.concat()) {
            prop_assert_eq!(error.kind(), ErrorKind::Input, "{}", error);
        }
    }
}
