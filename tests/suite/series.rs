//! `ca run --series`: which steps are recorded, and the tables and plots that they make.

use crate::ca::{Ca, GLIDER};
use crate::pictures::png;

const COUNTER: &str = "grid box(1, 1)\nlayer n: int\nrule tick { n += 1 }\nmeasure total = sum(n)\n";

/// The rows after the heading, with spaces between them. Both engines must give them.
#[track_caller]
fn rows(rules: &str, flags: &str) -> String {
    let ca = Ca::new().file("a.rules", rules);
    let [planes, reference] = ["planes", "reference"]
        .map(|engine| ca.run(&format!("run a.rules --series - --engine {engine} {flags}")).succeeds());
    assert_eq!(planes, reference);
    planes.lines().skip(1).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_series_has_the_first_step_each_stride_and_the_last() {
    assert_eq!(rows(COUNTER, "--steps 2"), "0,0 1,1 2,2");
    assert_eq!(rows(COUNTER, "--steps 0"), "0,0");
    assert_eq!(rows(COUNTER, "--steps 7 --every 3"), "0,0 3,3 6,6 7,7");
    assert_eq!(rows(COUNTER, "--steps 5 --every 2 --from 1 -o a.gif"), "0,0 2,2 4,4 5,5");
    let ca = Ca::new().file("a.rules", COUNTER);
    ca.run("run a.rules --steps 5 -o save.json").prints("");
    ca.run("run a.rules save.json --steps 4 --every 2 --series a.csv").prints("");
    assert_eq!(ca.read("a.csv"), "step,total\n5,5\n7,7\n9,9\n");
}

#[test]
fn every_kind_of_run_is_recorded_and_no_trial_is() {
    let script = |script: &str, flags| rows(&format!("{COUNTER}{script}"), flags);
    assert_eq!(
        script("run tick; report r = trial { run tick 9 times; step }; run tick 2 times", ""),
        "0,0 1,1 2,2 3,3"
    );
    assert_eq!(script("run tick until total == 70", "--every 33"), "0,0 33,33 66,66 70,70");
    assert_eq!(script("rule cap { n = min(n + 1, 2) }\nrun cap until stable", ""), "0,0 1,1 2,2 3,2");
    assert_eq!(script("rule turn { n = (n + 1) % 3 }\nrun turn until repeat", ""), "0,0 1,1 2,2 3,0");
    assert_eq!(script("rule walk { n[0, 0] += 2 }\nrun walk until n[0, 0] > 4", ""), "0,0 1,2 2,4 3,6");
    assert_eq!(
        script("rule turn { n = 1 - n }\nrun turn 99 times skipping repeats of n", ""),
        "0,0 1,1 2,0 3,1 4,0 5,1 6,0 7,1 99,1"
    );
    assert_eq!(script("measure ahead = trial { run tick 5 times; total }\nrun tick", ""), "0,0,5 1,1,6");
}

#[test]
fn without_measures_the_population_is_recorded_however_far_apart() {
    let ca = Ca::new().file("glider", GLIDER);
    let line = "run life glider --steps 2_000_000_000_000 --every 1_000_000_000_000 --series -";
    ca.run(line).prints("step,population\n0,5\n1000000000000,5\n2000000000000,5\n");
    let flashing = "grid plane\nlayer on\ninput { \"#\" }\nrule tick { on = not on }";
    assert_eq!(rows(flashing, "--steps 2"), "0,1 1, 2,1");
}

#[test]
fn recording_changes_no_result() {
    let ca = Ca::new();
    let plain = ca.run("run sir --set size=24 --set outbreaks=0.05 --json").succeeds();
    ca.run("run sir --set size=24 --set outbreaks=0.05 --json --series a.csv").prints(&plain);
    let table = ca.read("a.csv");
    assert!(plain.contains(&format!("\"days\":{}}}", table.lines().count() - 2)), "{plain}{table}");
}

#[test]
fn a_plot_names_its_measures_and_keeps_text_as_text() {
    let rules = format!(
        "{COUNTER}measure twice = 2 * total\nmeasure tiny = total / 1e6\nmeasure never = min(n where n < 0)"
    );
    let ca = Ca::new().file("a<b>&.rules", rules);
    let ran = ca.run("run a<b>&.rules --steps 5000 --series a.svg --series a.PNG");
    ran.fails(0, "`never` is never a number");
    let svg = ca.read("a.svg");
    for label in ["a&lt;b&gt;&amp;.rules", "step", "total", "twice", "tiny", "10000", "0.005"] {
        assert!(svg.lines().any(|line| line == label), "{label}: {svg}");
    }
    let picture = png(&ca, "a.PNG");
    assert!([[0x2b, 0x6c, 0xb0], [0xd9, 0x48, 0x0f]].iter().all(|colour| picture.concat().contains(colour)));
}

#[test]
fn a_series_that_cannot_be_made_leaves_the_old_files() {
    let ca = Ca::new().file("a", format!("{COUNTER}measure bad = 1.0 / (2 - total)")).file("old.csv", "old");
    ca.run("run a --steps 5 --series old.csv").fails(1, "after step 2");
    ca.run("run a --steps 1 --series a").fails(2, "will not overwrite it");
    ca.run("run a --steps 1 --series old.csv -o ./old.csv").fails(2, "named for two outputs");
    ca.run("run a --steps 1 --series a.gif").fails(2, "a `.csv` table");
    ca.run("run a --steps 1 --series - --json").fails(2, "cannot go with `--json`");
    assert_eq!(ca.read("old.csv"), "old");
    ca.write("b", format!("{COUNTER}run tick\nlet late = total\nmeasure more = late + 1"));
    ca.run("run b --steps 1 --series b.csv").fails(0, "this measure reads it");
}
