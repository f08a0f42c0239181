//! What `ca run` prints, and how it ends.

use std::io::Read;
use std::process::Stdio;

use crate::ca::{Ca, GLIDER, Ran};

/// A tally that passes its range in step 6, with a report on either side of its run.
const TALLY: &str = r##"grid box(2, 1)
layer level: 0..5
legend { "0".."5" level = 0..5 }
param rounds = 2
rule up { level += 1 }
rule down { level = max(level - 1, 0) }
report before = any(level > 0)
run up rounds times
show
report after = sum(level)
"##;

fn ca() -> Ca {
    Ca::new().file("tally.rules", TALLY).file("glider", GLIDER)
}

#[test]
fn reports_and_shown_worlds_come_in_order_and_a_param_can_be_set() {
    ca().run("run tally.rules").prints("before: false\n22\nafter: 4\n");
    ca().run("run tally.rules --set rounds=1 --set rounds=3").prints("before: false\n33\nafter: 6\n");
    ca().run("run tally.rules --set ronuds=3").fails(2, "`rounds`");
    ca().run("run tally.rules --set rounds=many").fails(2, "many");
}

#[test]
fn a_failed_run_keeps_its_earlier_reports() {
    assert_eq!(ca().run("run tally.rules --set rounds=9").fails(1, "in step 6").stdout, "before: false\n");
}

#[test]
fn steps_print_rows_a_window_a_summary_or_a_trace() {
    let ca = ca().stdin(GLIDER);
    ca.run("run life - --steps 4 --engine reference --threads 2").prints(GLIDER);
    ca.run("run life glider --steps 0 --window -1,-1,3,2").prints("...\n..#\n");
    ca.run("run life glider --steps 9 --summary").prints("step: 9\npopulation: 5\n");
    ca.run("run tally.rules --steps 3 --rule down").prints("00\n");
    ca.run("run tally.rules --steps 0 --rule dwon").fails(2, "did you mean `down`?");
    ca.run("run tally.rules --steps 3 --trace --every 2").prints("== step 2 ==\n22\n\n== step 3 ==\n33\n");
    ca.run("run tally.rules --steps 2 --trace --summary")
        .prints("step: 1\npopulation: 2\nstep: 2\npopulation: 2\n");
}

#[test]
fn a_lit_background_has_an_infinite_population() {
    let ca = ca().file(
        "flip.rules",
        "grid plane\nlayer on\nlegend { \".\" blank, \"#\" on }\nrule flip { on = not on }",
    );
    ca.run("run flip.rules glider --steps 1 --summary").prints("step: 1\npopulation: infinite\n");
    ca.run("run flip.rules glider --steps 1 --summary --json").prints("{\"step\":1,\"population\":null}\n");
}

#[test]
fn json_is_one_object_in_every_mode() {
    let lines = [
        "tally.rules",
        "tally.rules --set rounds=9",
        "life glider",
        "life glider --steps 4",
        "life glider --steps 4 -o out.txt",
        "tally.rules --steps 2 --trace",
        "tally.rules --steps 9 --trace --summary --every 5",
        "missing.rules",
    ];
    let transcript = lines.map(|line| {
        let Ran { stdout, code, .. } = ca().run(&format!("run {line} --json"));
        assert!(serde_json::from_str::<serde_json::Value>(&stdout).unwrap().is_object());
        format!("{line} (exit {})\n{stdout}", code.unwrap())
    });
    insta::assert_snapshot!(transcript.join("\n"));
}

#[test]
fn the_seed_decides_chance() {
    let ca = ca()
        .file("dice.rules", "grid box(64, 1)\nlayer on\nlegend { \".\" blank, \"#\" on }\non = chance(0.5)");
    let [none, zero, one] = ["", "--seed 0", "--seed 1"]
        .map(|seed| ca.run(&format!("run dice.rules --steps 0 {seed}")).succeeds());
    assert!(none == zero && zero != one);
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let ca = ca();
    let mut command = ca.command("run life glider --steps 1000000000 --trace");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    Ran::from(child.wait_with_output().unwrap()).prints("");
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_trouble() {
    let ca = ca();
    for line in ["run tally.rules", "run tally.rules --json", "list", "--help"] {
        let full = std::fs::File::create("/dev/full").unwrap();
        Ran::from(ca.command(line).stdout(full).output().unwrap()).fails(2, "No space left");
    }
}

#[test]
fn stepping_warns_of_a_name_that_the_set_up_leaves_blank() {
    let rules =
        "grid box(1, 1)\nlayer n: 0..9\nreport early = 1\nvar k = 5\nrule tick { n = k }\nrun tick\nshow";
    let ca = Ca::new().file("a.rules", rules);
    ca.run("run a.rules").prints("early: 1\n5\n");
    assert_eq!(ca.run("run a.rules --steps 1").fails(0, "`k` gets its value after the set-up").stdout, "0\n");
}

#[test]
fn rules_that_report_nothing_point_to_steps() {
    assert_eq!(Ca::new().run("run life").fails(0, "`--steps N`").stdout, "");
}

#[test]
fn a_page_or_a_refusal_is_not_taken_for_a_pattern_or_rules() {
    let ca = Ca::new().file("a.rle", "404: Not Found").file("a.rules", "<!DOCTYPE html>\n<html>");
    ca.run("run a.rle --steps 1").fails(2, "a web site's refusal, not a pattern");
    ca.run("run a.rules").fails(2, "a web page, not a rule file");
}

#[test]
fn a_pattern_that_is_cut_off_gets_a_warning() {
    let ca = Ca::new().file("a.rle", "x = 3, y = 3\nbo$2bo$o").file("a.mc", "[M2]\n**$\n.*$\n");
    ca.run("run a.rle --steps 0").fails(0, "stops in row 3 of 3");
    ca.run("run a.mc --steps 0").fails(0, "leaves out 1 of the others");
}
