//! Patterns and rulestrings on the command line: what each argument is taken for, and what `-o` writes.

use cellrule::{ErrorKind, Rules};

use crate::ca::Ca;

const GLIDER: &str = "x = 3, y = 3, rule = B3/S23\nbo$2bo$3o!\n";
const GLIDER_ROWS: &str = ".#.\n..#\n###\n";
/// Every cell moves east, and the legend lists its states in an order of its own.
const DRIFT: &str = "grid torus\nlayer heat: 0..2\nlegend { \".\" blank, \"!\" heat = 2, \"#\" heat = 1 }\n\
                     rule drift { heat = heat@W }\n";

fn with_glider() -> Ca {
    Ca::new().file("glider.rle", GLIDER).copy("rules/life.rules")
}

/// The RLE that a pattern comes to after some steps.
fn stepped(name: &str, text: &str, steps: u32) -> String {
    let ca = Ca::new().file(name, text);
    ca.run(&format!("run {name} --steps {steps} -o out.rle")).prints("");
    ca.read("out.rle")
}

#[test]
fn small_inputs_that_are_easy_to_misread_come_out_right() {
    let headed = |rule: &str, body: &str| format!("x = 1, y = 1, rule = {rule}\n{body}");
    let cases = [
        ("a.rle", headed("B3/S23", "o3$o!"), 0, "0,0", "B3/S23", "o3$o!"),
        ("a.rle", "x=3,y=1,rule=B3/S23\n3o!".into(), 0, "0,0", "B3/S23", "3o!"),
        ("a.txt", "!n\r\n.O\r\nO.".into(), 0, "0,0", "B3/S23", "bo$o!"),
        ("a.txt", "#Life 1.06\n1 0\n2 1\n-1 2".into(), 0, "-1,0", "B3/S23", "2bo$3bo$o!"),
        ("a.rle", headed("B2/S", "2o!"), 1, "0,-1", "B2/S", "2o2$2o!"),
        ("a.rle", headed("W90", "3o!"), 1, "-1,0", "W90", "b3o$2ob2o!"),
        ("a.rle", headed("B2a2c/S", "2obo!"), 1, "0,-1", "B2ac/S", "3o2$3o!"),
        ("a.gz", headed("B3/S23", "3o!"), 1, "1,-1", "B3/S23", "o$o$o!"),
        ("a.rle", headed("B0/S", "o!"), 1, "-1,-1", "B0/S", "3o$3o$3o!"),
        ("a.rle", headed("B0/S", "o!"), 2, "0,0", "B0/S", "o!"),
        ("a.rle", "\u{feff}x = 1, y = 1, Rule = B36 / S23\no!".into(), 0, "0,0", "B36/S23", "o!"),
    ];
    for (name, text, steps, position, rule, body) in cases {
        let written = stepped(name, &text, steps);
        let is_right = written.starts_with(&format!("#CXRLE Pos={position} Gen={steps}\n"))
            && written.ends_with(&format!("rule = {rule}\n{body}\n"));
        assert!(is_right, "{text}\n{written}");
    }
}

#[test]
fn steps_count_from_the_generation_in_the_file() {
    let moved = stepped("a.rle", &format!("#CXRLE Pos=-5,7 Gen=9\n{GLIDER}"), 8);
    assert_eq!(moved, format!("#CXRLE Pos=-3,9 Gen=17\n{GLIDER}"));
}

#[test]
fn a_rulestring_or_a_rule_file_overrides_the_rule_in_a_pattern() {
    let ca = with_glider().file("table.rle", GLIDER.replace("B3/S23", "Codd")).file("grid.txt", GLIDER_ROWS);
    ca.run("run B/S3 glider.rle --steps 1").prints(".#\n#.\n");
    for line in ["rules/life.rules table.rle", "23/3 table.rle", "Life grid.txt"] {
        ca.run(&format!("run {line} --steps 4")).prints(GLIDER_ROWS);
    }
}

#[test]
fn standard_input_may_hold_a_pattern() {
    let ca = Ca::new().stdin(GLIDER);
    ca.run("run - --steps 4").prints(GLIDER_ROWS);
    ca.run("run B3/S23 - --steps 4").prints(GLIDER_ROWS);
}

#[test]
fn a_file_comes_before_a_rulestring_of_the_same_name() {
    let ca = Ca::new().file("W30", DRIFT).file("grid.txt", "#..");
    ca.run("run W30 grid.txt --steps 1").prints(".#.\n");
}

#[test]
fn an_input_that_fits_the_legend_is_a_grid_whatever_it_looks_like() {
    let ca = Ca::new().file("drift.rules", DRIFT).file("a.cells", "!..\n#..\n").file("b.cells", "!..\nO..\n");
    ca.run("run drift.rules a.cells --steps 1").prints(".!.\n.#.\n");
    ca.run("run drift.rules b.cells --steps 1").prints(".!.\n");
}

#[test]
fn a_written_pattern_finds_its_rule_file_and_its_grid_again() {
    let ca = Ca::new().file("in/drift.rules", DRIFT).file("grid.txt", ".....\n.!#..\n.....\n.....\n");
    for file in ["in/a.rle", "in/a.mc", "in/a.rle.gz", "in/a.mc.gz"] {
        ca.run(&format!("run in/drift.rules grid.txt --steps 1 -o {file}")).prints("");
        ca.run(&format!("run {file} --steps 2")).prints(".....\n#...!\n.....\n.....\n");
    }
    assert_eq!(ca.read("in/a.rle"), "#CXRLE Pos=-2,-2 Gen=1\nx = 5, y = 4, rule = drift\n$2.AB!\n");
}

#[test]
fn a_written_pattern_finds_a_shipped_rule() {
    let ca = Ca::new().file("elves.txt", "##\n");
    ca.run("run day23 elves.txt --steps 0 -o elves.rle").prints("");
    ca.run("run elves.rle --steps 1").prints("##\n");
}

#[test]
fn cells_far_apart_take_little_memory() {
    let ca = Ca::new().file("far.lif", "#Life 1.06\n-900000000 5\n900000000 -70000000\n");
    ca.run("run far.lif --steps 0 --max-memory 1M -o far.mc").prints("");
    ca.run("run far.mc --steps 0 --max-memory 1M -o far.rle").prints("");
    assert!(ca.read("far.rle").ends_with("\n1800000000bo70000005$o!\n"));
    ca.run("run far.mc --steps 0 -o far.cells").fails(1, "the maximum is");
}

#[test]
fn a_shown_rulestring_runs_as_the_rulestring_does() {
    let ca = with_glider();
    ca.write("shown.rules", ca.run("show B2-a/S12:K8*,7").succeeds());
    let expected = ca.run("run B2-a/S12:K8*,7 glider.rle --steps 9").succeeds();
    assert!(expected.contains('#'));
    ca.run("run shown.rules glider.rle --steps 9").prints(&expected);
}

#[test]
fn the_library_takes_a_pattern_where_it_takes_a_grid() {
    let rules = Rules::from_rulestring("B3/S23").unwrap();
    assert_eq!(rules.world(GLIDER).unwrap().to_string(), GLIDER_ROWS);
    let cut = Rules::from_rulestring("B3/S23:P2,2").unwrap().world(GLIDER).unwrap();
    assert!(cut.warnings()[0].contains("cuts off 4 of the 5 live cells"));
    assert_eq!(Rules::from_rulestring("B9").unwrap_err().kind(), ErrorKind::Rules);
}

#[test]
fn a_mistaken_argument_is_explained() {
    let ca = with_glider()
        .file("drift.rules", DRIFT)
        .file("grid.txt", GLIDER_ROWS)
        .file("empty.rules", "\n")
        .file("picture.txt", ".O.\n")
        .file("page.rle", "<!DOCTYPE html>\n")
        .file("table.rle", GLIDER.replace("B3/S23", "Codd:T9,9"))
        .file("slip.rle", GLIDER.replace("B3/S23", "B3/S239"))
        .file("states.rle", "x = 2, y = 1\nAB!")
        .file("torus.rle", GLIDER.replace("B3/S23", "B3/S23:T9,9"));
    let lines = [
        "life.rules",
        "rules/lief.rules",
        "glidre.rle",
        "empty.rules grid.txt",
        "glider",
        "rules",
        "B3/S23 rules",
        "B3/S2x",
        "LifeSuper",
        "- -",
        "grid.txt rules/life.rules",
        "glider.rle B36/S23",
        "glider.rle grid.txt",
        "B3/S23 picture.txt",
        "page.rle",
        "table.rle",
        "slip.rle",
        "states.rle",
        "rules/life.rules torus.rle",
        "B3/S23:P2,2 glider.rle",
        "drift.rules grid.txt -o out.cells",
        "glider.rle -o out.lif",
        "glider.rle -o out.rle --trace",
    ];
    let shown = lines.map(|line| format!("$ ca run {line}\n{}", ca.run(&format!("run {line} --steps 0"))));
    insta::assert_snapshot!(shown.join("\n"));
}
