use std::io::{Read, Write};

use proptest::prelude::*;

use super::*;
use crate::base::error::{Error, ErrorKind};
use crate::base::memory::Budget;
use crate::formats::stream::Stream;
use crate::grid::geometry::{Edge, MAX_COORDINATE, Shape};
use crate::grid::sheet::Run;

fn read_from(name: &str, reader: impl Read) -> Result<Pattern, Error> {
    let stream = Stream::open(reader, name, &Budget::new(Some(8 << 20)))?;
    let format = Format::of_stream(&stream).expect("the text is a pattern");
    read(stream, format)
}

fn pattern(text: &str) -> Pattern {
    read_from("pattern", text.as_bytes()).unwrap()
}

fn live(cells: &Sheet) -> Vec<(i64, i64)> {
    cells.cells().map(|([x, y, ..], _)| (x, y)).collect()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

fn written(name: &str, contents: Contents) -> Vec<u8> {
    let mut bytes = Vec::new();
    Writer::named(name).unwrap().unwrap().write(contents, &Budget::default(), &mut bytes).unwrap();
    bytes
}

const GLIDER: [(i64, i64); 5] = [(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)];

#[test]
fn every_format_gives_the_same_cells_however_it_is_saved() {
    for clean in [
        "#N Glider\nx = 3, y = 3, rule = B3/S23\nbo$2b\n#C amid the body\no$3o! and free text\n",
        "bo$2bo$3o!\n",
        "x=0,y=0\n.A $ 2.x$03A\n",
        "!Name: Glider\n.O\n2.*\noOO\n",
        "#Life 1.05\n#D A glider\n#N\n#P 1 0\n*\n\n.*\n#P 0 2\n***\n",
        "x\u{a0}=\u{a0}3,\u{a0}y\u{2009}= 3\nbo$\u{a0}2bo$\u{200b}3o!\n",
        "#CXRLE Pos=0,0 Gen=-4\nbo$2bo$3o!\n",
        "!spaced\n  . O .\n  . . O\n  O\tO\tO ! the end\n",
        "#Life1.05\nA glider\n#P1 0 its top\n*\n.*\n#Pattern ends\n#P0 2\n***\n",
        "#MCell 4.20\n#GAME Life\n#RULE 23/3\n#D A glider\n#L .A$2\n#L .A$3A\n",
        "#Life 1.06\n1 0\n2 1\n0 2\n 1\t2\n2 2\n",
        "[M2] (any text)\n$$$$$$$.*$\n..*$***$\n4 0 1 0 2\n",
        "[M2]\n1 0 0 0 1\n1 0 0 1 1\n1 1 0 1 0\n2 0 0 1 0\n2 2 3 0 0\n3 0 4 0 5\n",
    ] {
        let indented: String = clean.lines().map(|line| format!("  {line} \t\n")).collect();
        let endings = ["\r\n", "\r", "\r\r\n"].map(|ending| clean.replace('\n', ending));
        let others =
            [format!("\u{feff}{clean}"), format!("\n \n{clean}\n\n"), clean.trim_end().into(), indented];
        for text in endings.into_iter().chain(others) {
            let utf16 = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
            for bytes in [gzip(text.as_bytes()), utf16, text.clone().into_bytes()] {
                assert_eq!(live(&read_from("named.gz", &bytes[..]).unwrap().cells), GLIDER, "{text:?}");
            }
        }
    }
}

#[test]
fn a_gzip_may_have_several_members_and_then_padding() {
    for padding in [&[][..], &[0; 700], b"\r\n"] {
        let bytes = [&gzip(b"x = 3, y = 3\nbo$"), &gzip(b""), &gzip(b"2bo$3o!"), padding].concat();
        assert_eq!(live(&read_from("a", &bytes[..]).unwrap().cells), GLIDER);
    }
}

#[test]
fn the_mark_that_ends_a_dos_file_is_a_blank() {
    assert_eq!(live(&pattern("!a\r\n.O\r\n\u{1a}").cells), [(1, 0)]);
}

#[test]
fn an_mcell_board_bounds_the_rule_and_centres_the_cells() {
    let board = pattern("#MCell 4\n#GAME Generations\n#RULE /2/40\n#BOARD 7x4\n#WRAP 1\n#L 2aA");
    assert_eq!(board.rule.unwrap().text(), "/2/40:T7,4");
    assert!(board.cells.cells().eq([([0, 0, 0, 0], 25), ([1, 0, 0, 0], 25)]));
    let table = pattern("#MCell 4\n#GAME Rules table\n#GOLLY WireWorld\n#RULE 1,0,0\n#BOARD 7x4\n#L A");
    assert_eq!((table.rule.unwrap().text(), table.rule_error), ("WireWorld:P7,4", None));
}

#[test]
fn a_command_of_dblife_is_an_empty_row() {
    assert_eq!(live(&pattern("! \"a\" (cells 3)\n1k1h@!\n2.O\n2O").cells), [(2, 1), (0, 2), (1, 2)]);
}

#[test]
fn what_is_ignored_but_may_have_been_meant_is_told() {
    for (text, warning) in [
        ("#R B2/S\n2o!", "`#R` is a comment"),
        ("x = 1, y = 1, rule = B3/S23 4\no!", "not taken as part of the rule"),
        ("#CXRLE Gen=-4\no!", "starts at 0"),
        ("[M2]\n#G -4\n*$", "starts at 0"),
        ("!a\nOO O", "is not a dead cell"),
        ("#Life 1.05\n#R 23/36\n#Name\n*", "back to Life"),
    ] {
        assert!(pattern(text).warnings[0].message.contains(warning), "{text}");
    }
    for text in ["#R -22 -57\n2o!", "#R B2/S\nx = 1, y = 1, rule = B2/S by me\no!", "!a\n. O"] {
        assert_eq!(pattern(text).warnings, [], "{text}");
    }
}

#[test]
fn counts_apply_to_row_ends_and_join_across_lines() {
    assert_eq!(live(&pattern("x = 1, y = 4\no3$o!").cells), [(0, 0), (0, 3)]);
    assert_eq!(live(&pattern("x = 1, y = 1\n1\n2bo10\n0$o!").cells), [(12, 0), (0, 100)]);
    assert_eq!(pattern("x=3,y=1,rule=B3/S23\n3o!").cells.count(), 3);
    assert_eq!(pattern("x = 1, y = 1\n5000o!").cells.bounds(), Rect::flat(0, 0, 5000, 1));
}

#[test]
fn letters_and_prefixes_number_the_states() {
    let cells = pattern("x = 1, y = 1\nxA2BpAq\nXyOp!").cells;
    assert_eq!(cells.cells().map(|(_, state)| state).collect::<Vec<_>>(), [217, 2, 2, 25, 72, 255, 1]);
}

#[test]
fn plaintext_keeps_empty_rows_and_life_keeps_coordinates() {
    assert_eq!(live(&pattern("!n\r\n.O\r\nO.").cells), [(1, 0), (0, 1)]);
    assert_eq!(live(&pattern("!n\n\nO\n!between\n\nO").cells), [(0, 1), (0, 3)]);
    assert_eq!(live(&pattern("#Life 1.06\n1 0\n2 1\n-1 2").cells), [(1, 0), (2, 1), (-1, 2)]);
}

#[test]
fn a_macrocell_is_centred_but_for_one_row_at_any_depth() {
    let deeper: String = (4..500).map(|level| format!("{level} {} 0 0 0\n", level - 3)).collect();
    for text in ["[M2]\n*$\n4 0 0 0 1".to_owned(), format!("[M2]\n*$\n{deeper}500 0 0 0 497")] {
        assert_eq!(live(&pattern(&text).cells), [(0, 1)]);
    }
}

#[test]
fn a_line_longer_than_the_buffer_is_read_and_pointed_into() {
    let row = "12o3b".repeat(100_000);
    assert_eq!(pattern(&format!("#C {row}\nx = 0, y = 0\n{}!", &row[..100_000])).cells.count(), 240_000);
    let error =
        read_from("long.rle", format!("x = 0, y = 0\n{}?", "b".repeat(400_000)).as_bytes()).unwrap_err();
    assert!(error.to_string().contains("long.rle:2:400001"), "{error}");
}

#[test]
fn a_header_gives_its_rule_as_the_author_meant_it() {
    for (text, rule) in [
        ("x = 1, y = 1, rule = B3/S23:T10,8,\no!", "B3/S23:T10,8"),
        ("X=1 Y=1 Rule = B36 / S23 # HighLife\no!", "B36 / S23"),
        ("rule = MAPAAAAAA==, x = 1, y = 1\no!", "MAPAAAAAA=="),
        ("#r 23/36\nx = 1, y = 1\no!", "23/36"),
        ("#r 23/36\nx = 1, y = 1, rule = /2\no!", "/2"),
        ("#Life 1.05\n#R 23/36\n*", "23/36"),
        ("#Life 1.05\n#R23/36\n#Rather a long comment\n*", "23/36"),
        ("#rB2/S\n#random soup\no!", "B2/S"),
        ("[M2]\n#RWireWorld\n1 0 0 0 1", "WireWorld"),
        ("[M2]\n#R B36/S23 HighLife\n*$", "B36/S23"),
        ("x = 1, y = 1, rule = B3/S23 4\no!", "B3/S23"),
        ("x = 1, y = 1, rule = B3/S23 in a box\no!", "B3/S23"),
        ("x = 1, y = 1, rule = B3/S23, a c/4 ship\no!", "B3/S23"),
        ("x = 1, y = 1, rule = B2/S (Seeds)\no!", "B2/S"),
        ("x = 1, y = 1, rule = B3 S23 :T9, 9\no!", "B3 S23 :T9, 9"),
        ("x = 1, y = 1, rule = R2, C2, S6-9, 12, B7, NN by me\no!", "R2, C2, S6-9, 12, B7, NN"),
        ("x = 1, y = 1, h = -1, rule = B2/S, color = (20,40,60)\no!", "B2/S"),
        ("x = 1; y = 1; rule = B2/S;\no!", "B2/S"),
        ("x = ?, y = 1 cell, rule B2/S\no!", "B2/S"),
    ] {
        assert_eq!(pattern(text).rule.unwrap().text(), rule);
    }
}

#[test]
fn position_and_generation_count_only_at_the_top() {
    let top = pattern("#CXRLE Pos=-5,7 Gen=9\nx = 1, y = 1\no!");
    assert_eq!((live(&top.cells), top.generation, top.warnings.len()), (vec![(-5, 7)], 9, 0));
    let lower = pattern("#C first\n#CXRLE Pos=-5,7 Gen=9\nx = 1, y = 1\no!");
    assert_eq!((live(&lower.cells), lower.generation, lower.warnings.len()), (vec![(0, 0)], 0, 1));
}

#[test]
fn text_with_no_mark_and_no_extension_is_not_a_pattern() {
    for text in
        ["#..\n.#.\n", ".O\nO.\n", "Hello!\n", "# Life\ngrid plane\n", "#Life on a torus\n", "123\n", ""]
    {
        assert_eq!(Format::of(None, text.as_bytes(), true), None, "{text:?}");
    }
    assert_eq!(Format::of(Format::of_extension("A.RLE.gz"), b"3o", true), Some(Format::Rle));
    assert_eq!(Format::of(Format::of_extension("a.rle"), b".O\nO.", true), Some(Format::Plaintext));
}

#[test]
fn a_bounded_grid_places_a_pattern_as_golly_does() {
    let place = |text: &str, size| {
        let placed = pattern(text).place(Shape::new(2, Edge::Wrap), size).unwrap();
        (live(&placed.states), placed.grid.size[0], placed.warnings.len())
    };
    let size = Some([5, 4, 1, 1]);
    assert_eq!(place("x = 2, y = 1\n2o!", size), (vec![(1, 2), (2, 2)], 5, 0));
    assert_eq!(place("x = 0, y = 0\n2o!", size), (vec![(0, 0), (1, 0)], 5, 0));
    assert_eq!(place("x = 6, y = 1\no4bo!", size), (vec![(0, 0)], 5, 1));
    assert_eq!(place("#CXRLE Pos=-3,1\n2o!", size), (vec![(0, 3)], 5, 1));
    assert_eq!(place("#CXRLE Pos=70,1\nx = 9, y = 2\nbo!", None), (vec![(1, 0)], 9, 0));
}

#[test]
fn what_would_outgrow_the_limits_is_refused() {
    let doubling = |levels| (4..levels).map(|k| format!("{k} {0} {0} {0} {0}\n", k - 3)).collect::<String>();
    let bomb = [gzip(b"x = 1, y = 1\n"), gzip(&[b' '; 1 << 20]).repeat(4000)].concat();
    let texts = [
        "99999999999999999999999o!".to_owned(),
        "100000o64$".repeat(1000) + "!",
        "o64$".repeat(100_000) + "!",
        format!("{MAX_COORDINATE}b2o!"),
        "99999999999999999999999$o!".to_owned(),
        "#Life 1.06\n0 -2000000001".to_owned(),
        format!("[M2]\n*$\n{}", doubling(3000)),
        format!("[M2]\n*$\n{}", (4..99).map(|k| format!("{k} {} 0 0 0\n", k - 3)).collect::<String>()),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([bomb]) {
        let error = read_from("huge.rle", &bytes[..]).unwrap_err();
        assert!(error.kind() == ErrorKind::Limit && error.to_string().contains("the maximum"), "{error}");
    }
}

#[test]
fn a_malformed_pattern_is_refused_with_its_place() {
    let explain = |name, bytes: &[u8]| {
        let checked =
            read_from(name, bytes).map(|mut pattern| (pattern.check_states(2).err(), pattern.warnings));
        checked.map_or_else(
            |e| e.to_string(),
            |(error, warnings)| error.as_ref().unwrap_or_else(|| &warnings[0]).to_string(),
        )
    };
    let texts = [
        ("a.rle", " \n"),
        ("a.rle", "#C nothing else\n"),
        ("a.rle", "x = 3, y = 1, B36/S23\n3o!"),
        ("a.rle", "x = 3, y = 1, rul = B3/S23\n3o!"),
        ("a.rle", "x = 3, y = 1\n3 o!"),
        ("a.rle", "x = 3, y = 1\n0o!"),
        ("a.rle", "x = 3, y = 1\n2o\u{2022}!"),
        ("a.rle", "x = 3, y = 1\n2oO!"),
        ("a.rle", "x = 3, y = 1\nyP!"),
        ("a.rle", "x = 3, y = 3\nbo$2"),
        ("a.rle", "x = 3, y = 3\nbo$2bo"),
        ("a.rle", "#CXRLE Pos=1\no!"),
        ("a.rle", "#CXRLE Gen=99999999999999999999\no!"),
        ("a.cells", "!a\n.X."),
        ("a.cells", "!a\n O\nO"),
        ("a.lif", "#Life 1.06\n1 2 3"),
        ("a.mc", "[M2]\n*$\n4 0 0 0 2"),
        ("a.mc", "[M2]\n*$\n5 0 0 0 1"),
        ("a.mc", "[M2]\n........*$"),
        ("a.mc", "[M2]\n1 0 0 256 0"),
        ("a.mc", "[M2]\n4 0 0"),
        ("a.mcl", "#MCell 4.00\n#BOARD 9"),
        ("a.mcl", "#MCell 4.00\n#L 2A$\n#L A?"),
        ("a.mcl", "#MCell 4.00\n#L a."),
        ("a.mcl", "#MCell 4.00\n#L jX"),
        ("a.mcl", "#MCell 4.00\n#L A$2"),
        ("a.mcl", "#MCell 4.00\n#L AB"),
    ];
    let mut messages = texts.map(|(name, text)| explain(name, text.as_bytes())).to_vec();
    messages.push(explain("a.rle.gz", &gzip(b"x = 3, y = 1\n3o!")[..20]));
    insta::assert_snapshot!(messages.join("\n\n"));
}

#[test]
fn each_format_is_written_as_golly_reads_it() {
    let cells = pattern("#CXRLE Pos=2,3\nbo$2bo2$3o!").cells;
    let contents = Contents {
        tree: None,
        cells,
        centre: [3, 2],
        frame: None,
        rule: "B3/S23".into(),
        generation: 4,
        states: 2,
        has_state_leaves: false,
    };
    let text = |name| String::from_utf8(written(name, contents.clone())).unwrap();
    assert_eq!(text("a.rle"), "#CXRLE Pos=-1,1 Gen=4\nx = 3, y = 4, rule = B3/S23\nbo$2bo2$3o!\n");
    assert_eq!(text("a.cells"), "!Generation 4 of B3/S23\n.O\n..O\n.\nOOO\n");
    let nodes = "$$$.......*$\n4 0 1 0 0\n5 0 2 0 0\n6 0 3 0 0\n*$.*$$**$\n4 5 0 0 0\n5 6 0 0 0\n6 7 0 0 0\n7 0 0 4 8\n";
    assert_eq!(text("a.mc").split_once('\n').unwrap().1, format!("#R B3/S23\n#G 4\n{nodes}"));
}

fn any_contents() -> impl Strategy<Value = Contents> {
    let coordinate = || prop_oneof![8 => -70i64..70, 1 => -1_999_000_000i64..1_999_000_000];
    let run = (coordinate(), coordinate(), prop_oneof![1i64..4, 1i64..200], 0i64..256);
    let states = prop::sample::select(vec![2, 2, 3, 26, 256]);
    (prop::collection::vec(run, 0..40), states, [-99i64..99, -99i64..99], 0..=i64::MAX).prop_map(
        |(runs, states, centre, generation)| {
            let mut cells = Sheet::new(0);
            for (x, y, length, state) in runs {
                cells.fill(Run { start: [x, y, 0, 0], length, value: state % states as i64 });
            }
            Contents {
                tree: None,
                cells,
                centre,
                frame: None,
                rule: "B3/S23:T9,9".into(),
                generation,
                states,
                has_state_leaves: generation % 2 == 0,
            }
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::with_cases(100)
    })]

    #[test]
    fn what_is_written_is_read_back(contents in any_contents()) {
        for name in ["a.rle", "a.mc", "a.rle.gz"] {
            let bytes = written(name, contents.clone());
            let pattern = read_from("unnamed", &bytes[..]).unwrap();
            prop_assert_eq!(pattern.rule.as_ref().map(Excerpt::text), Some(contents.rule.as_str()));
            prop_assert_eq!(pattern.generation, contents.generation);
            prop_assert!(crate::grid::builder::moved(pattern.cells, contents.centre) == contents.cells, "{}", name);
            prop_assert!(name != "a.rle" || bytes.split(|&byte| byte == b'\n').all(|line| line.len() <= 70));
        }
    }

    #[test]
    fn a_frame_keeps_its_size_and_its_cells_in_every_format(mut contents in any_contents(), height in 1i64..99) {
        let frame = Rect::flat(0, 0, 131, height);
        contents.cells.crop(&frame);
        let cells = contents.cells.translated(&(0..256).map(|state| state % 2).collect::<Vec<_>>());
        let contents = Contents { tree: None, cells, centre: [65, height / 2], frame: Some(frame), states: 2, ..contents };
        for name in ["a.rle", "a.mc", "a.cells"] {
            let pattern = read_from("unnamed", &written(name, contents.clone())[..]).unwrap();
            let placed = pattern.place(Shape::new(2, Edge::Wall), None).unwrap();
            prop_assert!(placed.states == contents.cells && placed.grid.extent() == frame, "{}", name);
        }
    }
}
