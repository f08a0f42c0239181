//! Grids as editors, Windows and spreadsheets save them.

use crate::ca::Ca;

const SUM: &str = "grid box\nlayer h: -9..255\nreport s = sum(h * (x + 1))\nreport cells = width * height\n";

#[test]
fn a_sheet_of_empty_cells_keeps_its_size() {
    let sheet = ",,,,\r\n,,#,,\r\n,,#,,\r\n,,#,,\r\n,,,,\r\n";
    for delimiter in [",", ";", "\t"] {
        let ca = Ca::new().file("a.csv", format!("\u{feff}{}", sheet.replace(',', delimiter)));
        assert!(ca.run("run lights a.csv --set steps=1").succeeds().starts_with("part1: 3\n"));
        ca.run("run lights a.csv --steps 1").prints(".....\n.....\n.###.\n.....\n.....\n");
    }
}

#[test]
fn separated_cells_may_be_numbers_of_any_length() {
    for text in [
        "91,186,0\n-2,8,10\n",
        "91;186;\n-2;8;10\n",
        "91\t186\t0\n\u{2212}2\t8\t+10\n",
        "\"91\",\"186\",\"0\"\n\"-2\",\"8\",\"10\"\n",
        " 91 186  0\n -2   8 10\n",
        "91, 186,  0\n -2,  8, 10\n",
        "91.0,186.00,0.0\n-2.0,8.000000e+00,1e1\n",
    ] {
        Ca::new()
            .file("a.rules", SUM)
            .file("a.csv", text)
            .run("run a.rules a.csv")
            .prints("s: 507\ncells: 6\n");
    }
    let ca = Ca::new().file("a.rules", SUM.replace("-9..", "100..")).file("a.csv", "100,101\n102,103\n");
    ca.run("run a.rules a.csv").prints("s: 610\ncells: 4\n");
}

#[test]
fn an_empty_row_after_a_table_of_numbers_is_left_out_with_a_warning() {
    let ran = Ca::new().file("a.rules", SUM).file("a.csv", "1,2,3\n,,\n").run("run a.rules a.csv");
    assert_eq!(ran.fails(0, "the grid is 3 by 1").stdout, "s: 14\ncells: 3\n");
}

#[test]
fn numbers_that_could_be_read_in_two_ways_are_refused() {
    for (text, cause) in [
        ("1,5;2,5\n3,5;4,5\n", "two kinds of separator"),
        ("1,5\t2,5\n", "two kinds of separator"),
        ("1,5 2,5\n", "two kinds of separator"),
        ("\"1,5\",\"2,5\"\n", "two kinds of separator"),
        ("1.5,2\n", "not a whole number"),
        ("1.000;2\n", "not a whole number"),
        ("NaN,2,3\n4,5,6\n", "`N` is not in the legend"),
        ("a,b\n4,5\n", "a title above the grid"),
        ("256,2\n", "outside -9..255"),
        (",0,1\n0,7,7\n1,7,7\n", "number the cells"),
    ] {
        Ca::new().file("a.rules", SUM).file("a.csv", text).run("run a.rules a.csv").fails(2, cause);
    }
}

#[test]
fn pipes_may_be_drawn_with_lines() {
    for text in ["S─┐\n│.│\n└─┘\n", "╔═╗\n║.║\n╚═S\n", "╭S╮\n┃.│\n┗━╯\n"]
    {
        Ca::new().file("a.txt", text).run("run day10 a.txt").prints("part1: 4\npart2: 1\n");
    }
}

#[test]
fn a_pattern_is_read_back_at_any_generation() {
    let ca = Ca::new().file("a.rle", format!("#CXRLE Gen={}\n3o!", i64::MAX / 2));
    ca.run("run a.rle --steps 2 -o b.rle").prints("");
    ca.run("run b.rle --steps 1").prints("#\n#\n#\n");
    ca.write("last.rle", format!("#CXRLE Gen={}\n3o!", i64::MAX - 1));
    ca.run("run last.rle --steps 1").prints("#\n#\n#\n");
    ca.run("run last.rle --steps 20").fails(1, "step");
}
