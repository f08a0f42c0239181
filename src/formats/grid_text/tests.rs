use super::*;

fn source(text: &str) -> Source {
    Source { name: "grid.txt".into(), text: text.into() }
}

fn drawn(picture: &TextGrid, legend: &[char]) -> String {
    let row = |y| (0..picture.width).map(|x| legend[picture.states.get([x, y, 0, 0]) as usize]).collect();
    (0..picture.height).map(row).collect::<Vec<String>>().join("\n")
}

fn whole(source: &Source, legend: &[char]) -> Result<TextGrid, Diagnostic> {
    let mut legend = Legend::new(legend.to_vec());
    legend.blank = legend.position('.');
    read(source, 0..source.text.len(), &legend)
}

fn reread(text: &str, legend: &str) -> String {
    let legend: Vec<char> = legend.chars().collect();
    whole(&source(text), &legend).map_or_else(|error| error.to_string(), |picture| drawn(&picture, &legend))
}

#[test]
fn margins_and_separators_give_the_clean_grid() {
    for text in [
        "#..\n.#.",
        "\n \n#..  \n.#.\t\n\n",
        "    #..\n    .#.\n",
        "\t#..\n\t.#.\n",
        "# . .\n. # .\n",
        "  #  .  . \n  .  #  .\n",
        "#\t.\t.\n.\t#\t.\n",
        "#, ., .,\n.,#,.\n",
        ";;;\n;#;.;.\n;.;#;.\n;;;\n",
        "#,.,.\n.,#,.\n,,\n",
        "#,.,.\n \n.,#,.\n",
        "sep=;\n#;.;.\n.;#;.\n",
        "\"#\",\".\",\".\"\n\".\", \"#\", \".\"\n",
        "\"#..\"\n\".#.\"\n",
        "#..,,\n.#.,,\n",
        "#,,\n,#,\n",
        "#\t\t\n\t#\t\n",
        "\"#\";\"\";\"\"\n\"\";\"#\";.\n",
        "\t\t# . .\n\t\t. # .\n",
    ] {
        assert_eq!(reread(text, ".#"), "#..\n.#.", "{text:?}");
    }
}

#[test]
fn a_sheet_that_leaves_its_blanks_empty_keeps_its_size() {
    for delimiter in [",", ";", "\t", " , "] {
        for clean in [".....\n..#..\n..#..\n.....", "###\n...\n###", "###\n...", "...\n...", "#.\n.#", "..#"]
        {
            let row = |row: &str| row.chars().map(String::from).collect::<Vec<_>>().join(delimiter);
            let sheet = clean.lines().map(row).collect::<Vec<_>>().join("\n").replace('.', "");
            assert!(reread(&sheet, "#.") == clean || sheet.trim().is_empty(), "{sheet:?}");
        }
    }
}

#[test]
fn a_reading_that_could_be_another_is_told() {
    let warnings = |text| whole(&source(text), &['.', '#']).unwrap().warnings;
    for (text, size) in
        [("# #\n# #", "2 by 2"), (",#,\n,#,", "1 by 2"), ("#,.,#\n,,", "3 by 1"), ("#,.\n\n.,.", "2 by 2")]
    {
        assert!(warnings(text)[0].message.ends_with(size), "{text:?}");
    }
    for text in ["# .\n# #", "#,.,\n#,#,", ",,\n,#,"] {
        assert_eq!(warnings(text), [], "{text:?}");
    }
}

#[test]
fn a_block_is_read_apart_from_the_lines_around_it() {
    let (source, legend) = (source("one:\n#,,\n,#,\n\ntwo"), Legend::new(vec!['#', '.']));
    let mut with_blank = Legend::new(vec!['#', '.']);
    with_blank.blank = Some(1);
    assert_eq!(drawn(&read(&source, 5..13, &with_blank).unwrap(), &['#', '.']), "#..\n.#.");
    let error = read(&source, 5..13, &legend).unwrap_err();
    assert_eq!(
        (&*error.message, error.places[0].line),
        ("this cell is empty, and the legend has no blank", 2)
    );
}

#[test]
fn a_character_of_the_legend_is_always_a_cell() {
    assert_eq!(reread("#,#\n,#,\n", "#,"), "#,#\n,#,");
    assert_eq!(reread("\n  #\n\n #\n \n\n", "# "), "  #\n   \n # \n   ");
    assert_eq!(reread("#, ,#\n ,#\n", " #"), "# #\n # ");
}

#[test]
fn cells_keep_their_places_at_every_width_and_depth() {
    let all: Vec<char> = ('!'..='~').chain('Ā'..='ǿ').collect();
    for (states, width) in [(1, 3), (2, 63), (3, 64), (8, 65), (94, 129), (300, 200)] {
        let legend = &all[..states];
        let row = |y: usize| (0..width).map(|x| legend[(x * x + 7 * y) % states]).collect();
        let text = (0..70).map(row).collect::<Vec<String>>().join("\n");
        assert_eq!(drawn(&whole(&source(&text), legend).unwrap(), legend), text);
    }
}

#[test]
fn a_cell_leads_back_to_its_character() {
    let source = source("\n  ., ., .\n  ., é, .\n");
    let picture = whole(&source, &['.', 'é']).unwrap();
    assert_eq!(&source.text[picture.span_of(&source, 1, 1).unwrap().range()], "é");
    assert_eq!([picture.span_of(&source, 3, 0), picture.span_of(&source, 0, -1)], [None, None]);
}

#[test]
fn quoted_rows_resolve_escapes_and_trim_nothing() {
    let source = source(r#""\\.\"" " .." "#);
    let rows = [1..6, 9..12].map(|range| Row { span: Span::new(range) });
    let legend = ['.', '\\', '"'];
    let picture = read_rows(&source, &rows[..1], &Legend::new(legend.to_vec())).unwrap();
    assert_eq!(drawn(&picture, &legend), r#"\.""#);
    assert_eq!(picture.span_of(&source, 2, 0), Some(Span::new(5..6)));
    assert_eq!(
        read_rows(&source, &rows, &Legend::new(legend.to_vec())).unwrap_err().message,
        "a space is not in the legend"
    );
}

#[test]
fn what_is_ambiguous_is_refused_with_cause_place_and_hint() {
    let texts = [
        " \n\n",
        "Day 10 input\n\n.S.\n...\n",
        "3 2\n.S.\n...\n",
        ".s.\n...\n",
        "...\n.–.\n",
        ".. .\n...\n...\n",
        "...\n.\u{1b}.\n",
        "...\n..\n...\n",
        "....\n...\n...\n",
        "...\n...\n.",
        "...\n\n...\n",
        "...\n ...\n...\n",
        "#  #\n#  #\n",
        ". . .\n.   .\n",
        ".,#;.,#\n.,#;.,#\n",
        "#,,#\n#,\n",
        ". . .\n. ..\n",
        "<!DOCTYPE html>\n<html>\n",
        "Puzzle inputs differ by user.  Please log in to get your puzzle input.\n",
        "# Life\ngrid plane\nlayer alive\n",
    ];
    insta::assert_snapshot!(texts.map(|text| format!("{text:?}\n{}", reread(text, ".#S-"))).join("\n\n"));
}
