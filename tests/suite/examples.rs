//! `ca test`: what passes, how a failure looks, and what `--update` rewrites.

use insta::assert_snapshot;

use crate::ca::{Ca, project};

/// Life, with a report before any step and one after `rounds` steps.
const LIFE: &str = r##"grid plane
layer alive
legend { "." blank, "#" alive }
param rounds = 1
rule tick { alive = count(alive around moore) == 3 or (alive and count(alive around moore) == 2) }
report before = count(alive)
run tick rounds times
report after = count(alive)
"##;

fn with(examples: &str) -> Ca {
    Ca::new().file("a.rules", format!("{LIFE}{examples}"))
}

/// The examples after an update, which must then pass and need no other.
fn updated(examples: &str) -> String {
    let ca = with(examples);
    assert!(ca.run("test --update a.rules").succeeds().ends_with(" updated\n"));
    assert!(ca.run("test --update a.rules").succeeds().ends_with(" passed\n"));
    ca.read("a.rules").strip_prefix(LIFE).unwrap().to_owned()
}

#[test]
fn every_shipped_rule_has_an_example_that_passes() {
    let ca = Ca::new();
    let results = ca.run_with(["test", &project("rules")]).succeeds();
    let passed = results.lines().filter(|line| line.ends_with(" passed"));
    assert_eq!(passed.count(), ca.run("list").succeeds().lines().count(), "{results}");
}

#[test]
fn a_shipped_rule_can_be_tested_by_name_on_the_reference_engine() {
    assert!(Ca::new().run("test --engine reference day23").succeeds().ends_with(" passed\n"));
}

#[test]
fn a_failure_shows_its_place_and_both_grids_or_both_values() {
    let ca = with(
        r####"example "right" { input { "###" }; step 2 { "###" }; step 1 { "#", "#", "#" }; report after = 3 }
example "wrong" {
  input { ".#.", "..#", "###" }
  step 1 { "#.#", "###", "#.." }
  step 2 { "..#", "#.#" }
  step 3 { }
  report before = 6
  report aftr = 5
}
"####,
    );
    assert_snapshot!(ca.run("test a.rules"));
    assert!(
        ca.env("CLICOLOR_FORCE", "1").run("test a.rules").stdout.contains("\u{1b}[7m\u{1b}[31m#\u{1b}[0m##")
    );
}

#[test]
fn params_and_seeds_hold_only_in_their_own_example() {
    let rules = "grid box(64, 1)\nlayer a\nlegend { \".\" blank, \"#\" a }\nparam n = 1\n\
        report n = n\nreport luck = sum(random(1..1_000_000))\n";
    let ca = Ca::new().file("a.rules", rules);
    let luck = |seed: u64| {
        ca.run(&format!("run a.rules --seed {seed}")).succeeds().replace("luck:", "report luck =")
    };
    let examples = format!("example {{\nset n = 2 * 3; seed 5\n{}}}\nexample {{\n{}}}", luck(5), luck(0));
    ca.write(
        "a.rules",
        rules.to_owned() + &examples.replacen("n: 1", "report n = 6", 1).replace("n: 1", "report n = 1"),
    );
    ca.run("test a.rules").prints("a.rules: 2 examples passed\n");
    ca.run("test a.rules --seed 1").fails(2, "states its own params and seed");
}

#[test]
fn a_file_or_an_example_that_tests_nothing_says_so() {
    with("").run("test a.rules").prints("a.rules: no example\n");
    with("example { input { \"#\" } }").run("test a.rules").fails(0, "example 1 expects nothing");
}

#[test]
fn a_run_ends_with_its_last_expected_report_or_else_at_the_budget() {
    let endless = "run tick until not any(alive)\nreport end = step\n";
    let example = |report: &str| {
        format!("{endless}example {{ input {{ \".#.\", \"..#\", \"###\" }}; report {report} }}")
    };
    with(&example("after = 5")).run("test a.rules").prints("a.rules: 1 example passed\n");
    assert_snapshot!(with(&example("end = 5")).run("test a.rules --max-steps 50"));
}

#[test]
fn a_malformed_example_is_refused_with_its_place() {
    for entries in
        ["input { \"#x\" }", "set round = 1", "seed 1; seed 2", "report after = 1 + 1", "input { }"]
    {
        with(&format!("example {{ {entries} }}")).run("test a.rules").fails(2, "a.rules:9:");
    }
}

#[test]
fn update_changes_only_what_is_wrong_and_keeps_comments_and_layout() {
    assert_snapshot!(updated(
        r####"example   "shapes" {   # untidy on purpose
  input { "###" }
  step 1 { }
  step 2 { "#", "#" }
  step 3 {  # upright
    # first
    "###"  # only
  }
  step 4 {
      ".",  # one
      "."   # two
      # three
      "."
  }
  step 5 { ".",  ".",
    "." }
  report before = 0_3
  report after  = -1   # wrong
}
example { input { "#" }; step 1 { "#" } }
example { input { "###" }; step 1 { } }
"####
    ));
}

#[test]
fn update_gives_every_report_to_an_example_that_expects_nothing() {
    assert_eq!(
        updated("example {\n  input { \"##\" }  # two\n}\nexample { input { \"#\" } }\nexample {}"),
        "example {\n  input { \"##\" }  # two\n  report before = 2\n  report after = 0\n}\n\
         example { input { \"#\" }; report before = 1; report after = 0 }\n\
         example { report before = 0; report after = 0 }"
    );
}

#[test]
fn update_spells_every_kind_of_report_and_row_so_that_it_reads_back() {
    let ca = Ca::new().file(
        "a.rules",
        "grid box in 3d\r\nlayer a: { p, q }\r\nlegend { \"\\\"\" a = p, \"\\\\\" a = q }\r\n\
         input { \"\\\"\\\\\" }\r\nreport kind = sample(a, 1, 0)\r\nreport yes = true\r\n\
         for k in -1..0 { for d in [N, (2, 1)] { report each[k, d] = k } }\r\n\
         example {\r\n}\r\nexample {\r\n  step 0 { }\r\n}\r\n",
    );
    ca.run("test --update a.rules").succeeds();
    ca.run("test a.rules").prints("a.rules: 2 examples passed\n");
    let text = ca.read("a.rules");
    assert_eq!(text.matches('\n').count(), text.matches("\r\n").count());
    assert_snapshot!(text[text.find("example").unwrap()..]);
}

#[test]
fn update_writes_nothing_unless_it_can_put_every_example_right() {
    let ca = with("example { report after = 1 }\nexample { report never = 1 }");
    let before = ca.read("a.rules");
    assert!(ca.run("test --update a.rules").fails(1, "").stdout.ends_with("so nothing was updated\n"));
    assert_eq!(ca.read("a.rules"), before);
}
