//! `ca sweep`: its rows, its failures, and taking it up again.

use crate::ca::Ca;

const MODEL: &str = "param p = 0.5\nparam size = 8\ngrid box(size, size)\nlayer on\non = chance(p)
rule tick { on = on xor chance(p) }\nrun tick size times\nreport share = mean(on)\nreport cells = count(on)\n";
const SWEEP: &str = "sweep a.rules --vary p=0.1..0.3/3 --vary size=40,2 --seeds 3";

fn model() -> Ca {
    Ca::new().file("a.rules", MODEL)
}

/// The first cell of each row.
#[track_caller]
fn values(default: &str, values: &str) -> String {
    let ca = Ca::new().file("a.rules", format!("grid box(1, 1)\nparam v = {default}\nreport r = 1"));
    let table = ca.run_with(["sweep", "a.rules", "--vary", &format!("v={values}")]).succeeds();
    table.lines().skip(1).map(|row| row.strip_suffix(",0,1,").unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn each_row_equals_its_single_run_in_one_order_on_any_threads() {
    let (ca, mut expected) = (model(), String::from("p,size,seed,share,cells,error\n"));
    for p in ["0.1", "0.2", "0.3"] {
        for (size, seed) in [40, 2].into_iter().flat_map(|size| (0..3).map(move |seed| (size, seed))) {
            let reports =
                ca.run(&format!("run a.rules --set p={p} --set size={size} --seed {seed}")).succeeds();
            let cells: String =
                reports.lines().map(|line| line.split_once(": ").unwrap().1.to_owned() + ",").collect();
            expected += &format!("{p},{size},{seed},{cells}\n");
        }
    }
    ca.run(&format!("{SWEEP} --threads 1")).prints(&expected);
    ca.run(&format!("{SWEEP} --threads 5 --engine reference -o out.csv")).prints("");
    assert_eq!(ca.read("out.csv"), expected);
}

#[test]
fn an_input_is_read_once_for_all_runs() {
    let ca = Ca::new().file("a.rules", "layer on\nparam k = 1\nreport n = k * count(on)").stdin("#.#");
    ca.run("sweep a.rules - --vary k=1..2 --seed 7 --seeds 2")
        .prints("k,seed,n,error\n1,7,2,\n1,8,2,\n2,7,4,\n2,8,4,\n");
    ca.run("sweep a.rules --vary k=1..2").fails(2, "need an input");
}

#[test]
fn values_are_lists_and_ranges() {
    assert_eq!(values("0.0", "0.5..0.7/9"), "0.5 0.525 0.55 0.575 0.6 0.625 0.65 0.675 0.7");
    assert_eq!(values("0.0", ".3..-.3/7, 2e-05"), "0.3 0.2 0.1 0.0 -0.1 -0.2 -0.3 2e-5");
    assert_eq!(values("0.0", "0..1/3,2..3"), "0.0 0.5 1.0 2.0 3.0");
    assert_eq!(values("0", "3..1,16..64/4,1_000,7..7"), "3 2 1 16 32 48 64 1000 7");
    assert_eq!(values("[1]", "[2, 3],2..3"), "\"[2, 3]\" 2..3");
    assert_eq!(values("\"a\"", "\"b,c\",#,=1+1"), "\"\"\"b,c\"\"\" # '=1+1");
}

#[test]
fn a_bad_plan_is_refused_before_anything_is_written() {
    let ca = model();
    for (flags, message) in [
        ("--vary q=1", "no param named `q`"),
        ("--vary seed=1..3", "`--seeds N`"),
        ("--vary p=0.1,high", "`p` takes a decimal"),
        ("--vary p=1/3", "would round down"),
        ("--vary size=2.5", "`size` takes a number"),
        ("--vary p=0.1..0.2", "does not say how many"),
        ("--vary p=0.1..0.2/1", "at least 2"),
        ("--vary p=a..b/3", "is no range"),
        ("--vary size=1..4/3", "not whole numbers"),
        ("--vary p=0.1,,0.2", "a value is missing"),
        ("--vary p=0.1,.1", "`0.1` twice"),
        ("--vary p=0.1 --set p=0.2", "given twice"),
        ("--vary size=-9223372036854775808..9223372036854775807", "the maximum is 1000000"),
        ("--vary p=0..1/2000 --seeds 501", "the maximum is 1000000"),
        ("--seed 18446744073709551615 --seeds 2", "the last seed"),
        ("--vary p=0.1 --vary size=1..13 --plot a.png", "13 curves"),
        ("--plot a.pdf", "`.svg` or a `.png`"),
    ] {
        ca.run(&format!("sweep a.rules -o out.csv {flags}")).fails(2, message);
    }
    assert!(!ca.path("out.csv").exists());
}

#[test]
fn a_run_that_fails_is_a_row_with_its_error() {
    let rules = "param n = 1\ngrid box(n + 1, 1)\nlayer on\nrule tick { on = chance(0.5) }\nreport first = n
report part = 6 / n\nrun tick n times\nif n > 1 { report more = true }";
    let ca = Ca::new().file("a.rules", rules);
    let sweep = |flags| ca.run(&format!("sweep a.rules --vary n=-1..3 -o out.csv {flags}"));
    sweep("--max-steps 2").fails(1, "3 of 5 runs failed");
    let table = ca.read("out.csv");
    let rows: Vec<&str> = table.lines().collect();
    assert_eq!(rows[0], "n,seed,first,part,more,error");
    assert!(rows[1].starts_with("-1,0,,,,") && rows[1].contains("(a.rules:2:"), "{table}");
    assert_eq!(rows[2..5], ["0,0,0,,,division by zero (a.rules:6:15)", "1,0,1,6,,", "2,0,2,3,true,"]);
    assert!(rows[5].starts_with("3,0,3,2,,\"stopped at step 2"), "{table}");
    sweep("--max-steps 2").fails(1, "already has 5 of 5");
    sweep("").fails(1, "2 of 5 runs failed");
    assert_eq!(ca.read("out.csv").replace("3,0,3,2,true,", rows[5]), table);
}

#[test]
fn names_never_clash_and_text_is_never_a_formula() {
    let rules = "grid box(1, 1)\nparam seed = 1\nparam p = 1\nreport p = -p\nreport seed = \"=1+1\"\nreport error = (-1, 2)
var k = 0\nwhile k < 2 { k += 1; report each = -k }";
    let ca = Ca::new().file("a.rules", rules);
    let expected =
        "param.seed,p,seed,report.p,report.seed,report.error,each,error\n-5,2,0,-2,'=1+1,\"'-1,2\",'-1 -2,\n";
    ca.run("sweep a.rules --vary seed=-5 --vary p=2 -o out.csv").prints("");
    ca.run("sweep a.rules --vary seed=-5 --vary p=2 -o out.csv").fails(0, "already has 1 of 1");
    assert_eq!(ca.read("out.csv"), expected);
}

#[test]
fn a_table_that_is_cut_anywhere_or_is_smaller_is_completed() {
    let (ca, line) = (model(), format!("{SWEEP} -o out.csv"));
    ca.run(&line).prints("");
    let whole = ca.read("out.csv");
    for cut in [0, whole.find('\n').unwrap() + 1, whole.len() / 2, whole.len() - 3, whole.len() - 1] {
        ca.write("out.csv", &whole[..cut]);
        ca.run(&line).fails(0, "");
        assert_eq!(ca.read("out.csv"), whole, "{cut}");
    }
    ca.run("sweep a.rules --vary p=0.3,.1 --vary size=2 --seeds 2 -o more.csv").prints("");
    // A row that is there is not made again.
    ca.write("more.csv", ca.read("more.csv").replace("0.3,2,1,", "0.3,2,1,9"));
    ca.write("a.rules", format!("# A comment\n{MODEL}"));
    ca.run(&format!("{SWEEP} -o more.csv")).fails(0, "already has 4 of 18 runs");
    assert_eq!(ca.read("more.csv"), whole.replace("0.3,2,1,", "0.3,2,1,9"));
    ca.write("copy.csv", format!("\u{feff}{}", whole[..whole.len() / 2].replace('\n', "\r\n")));
    ca.run(&format!("{SWEEP} -o copy.csv")).fails(0, "already has");
    assert_eq!(ca.read("copy.csv"), whole);
}

#[test]
fn a_file_from_anything_else_is_left_as_it_is() {
    let ca = model().file("notes.csv", "a,b\n1,2\n").file("b.rules", MODEL.replace("xor", "or"));
    ca.run("sweep a.rules --vary p=0.1,0.2 -o out.csv").prints("");
    let table = ca.read("out.csv");
    ca.write("copy.csv", &table);
    for (line, message) in [
        ("a.rules --vary p=0.1,0.2 -o notes.csv", "its columns are not `p,seed`"),
        ("a.rules --vary size=3 -o out.csv", "its columns are not `size,seed`"),
        ("a.rules --vary p=0.1,0.3 -o out.csv", "no place for its row 3, which starts `0.2,0`"),
        ("a.rules --vary p=0.1,0.2 --set size=9 -o out.csv", "another `--set`"),
        ("b.rules --vary p=0.1,0.2 -o out.csv", "other rules"),
        ("b.rules --vary p=0.1,0.2 -o copy.csv", "other rules"),
    ] {
        ca.run(&format!("sweep {line}")).fails(2, message);
    }
    assert_eq!(
        ["notes.csv", "out.csv", "copy.csv"].map(|name| ca.read(name)),
        ["a,b\n1,2\n", &table, &table]
    );
    ca.run("sweep b.rules -o notes.csv --overwrite").prints("");
    assert!(ca.read("notes.csv").starts_with("seed,share,cells,error\n0,"));
}

#[test]
fn a_plot_has_a_panel_for_each_number_and_a_curve_for_each_other_value() {
    let ca = Ca::new().file("a.rules", format!("{MODEL}param word = \"a\"\nreport said = word"));
    ca.run("sweep a.rules --vary word=<i>,b --vary size=2,3 --seeds 2 -o a.csv --plot a.svg")
        .fails(0, "`said` is never");
    let svg = ca.read("a.svg");
    for label in ["&lt;i&gt;", "word", "share", "cells", "size = 2", "size = 3"] {
        assert!(svg.lines().any(|line| line == label), "{label}: {svg}");
    }
    assert_eq!(svg.matches("<circle").count(), 2 * 2 * 2);
}

#[test]
fn the_shipped_models_give_their_known_answers() {
    let column = |line: &str, at: usize| -> Vec<String> {
        let table = Ca::new().run(line).succeeds();
        table.lines().skip(1).map(|row| row.split(',').nth(at).unwrap().into()).collect()
    };
    let spans = column("sweep percolation --vary p=0.585,0.6 --seeds 100", 2);
    let shares: Vec<usize> =
        spans.chunks(100).map(|runs| runs.iter().filter(|&it| it == "true").count()).collect();
    assert!(shares[0] < 50 && shares[1] > 50, "{shares:?}");
    let magnetisation: f64 = column("sweep ising --vary T=2", 2)[0].parse().unwrap();
    assert!((magnetisation - 0.911).abs() < 0.01, "{magnetisation}");
}
