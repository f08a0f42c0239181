//! Runs that would not end by themselves: limits, and Ctrl-C.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;

use cellrule::{ErrorKind, Options, Rules};

use crate::ca::{Ca, GLIDER, Ran};

/// It reads `step`, so no repeat ends it or lets it jump.
const ENDLESS: &str = r##"grid box(2, 1)
layer lit
legend { "." blank, "#" lit }
rule blink { lit = odd(step) }
report early = 1
run blink until step < 0
"##;

#[test]
fn max_steps_allows_exactly_so_many_and_says_how_far_the_run_got() {
    let ca = Ca::new().file("a.rules", ENDLESS);
    ca.run("run a.rules --steps 10 --max-steps 10").prints("##\n");
    ca.run("run a.rules --steps 11 --max-steps 10").fails(1, "stopped at step 10");
    assert_eq!(ca.run("run a.rules --max-steps 500").fails(1, "stopped at step 500").stdout, "early: 1\n");
}

#[test]
fn steps_that_are_jumped_over_are_free() {
    Ca::new().stdin("###").run("run life - --steps 1000000001 --max-steps 100").prints("#\n#\n#\n");
}

#[test]
fn a_report_arrives_while_the_run_goes_on() {
    let ca = Ca::new().file("a.rules", ENDLESS);
    let mut child = ca.command("run a.rules --timeout 60").stdout(Stdio::piped()).spawn().unwrap();
    let first = BufReader::new(child.stdout.take().unwrap()).lines().next();
    let is_running = child.try_wait().unwrap().is_none();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(is_running && first.unwrap().unwrap() == "early: 1");
}

#[test]
fn a_timeout_ends_a_run_and_a_wait_for_input() {
    let ca = Ca::new().file("a.rules", ENDLESS);
    ca.run("run a.rules --timeout 0.05").fails(1, "the maximum is 50ms");
    let mut command = ca.command("run life - --timeout 0.01 --json");
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let _open = child.stdin.take();
    let ran = Ran::from(child.wait_with_output().unwrap()).fails(1, "stopped at step 0");
    assert!(ran.stdout.starts_with(r#"{"error":{"kind":"limit""#), "{ran}");
}

#[test]
fn max_memory_refuses_a_grid_that_is_too_large() {
    let ca = Ca::new()
        .file("a.rules", ENDLESS.replace("2, 1", "50000, 50000").replace("odd(step)", "chance(0.5)"));
    ca.run("run a.rules --steps 1 --summary --max-memory 1M").fails(1, "the maximum is 1M");
}

#[test]
fn max_memory_covers_a_tall_grid_and_what_is_written() {
    let ca = Ca::new().file("tall", ".#\n".repeat(50_000));
    ca.run("run life tall --steps 0 --summary --max-memory 1M").fails(1, "the maximum is 1M");
    ca.run("run life --steps 0 --scale 400 -o big.gif --max-memory 1M").fails(1, "the maximum is 1M");
    let ca = ca.file("a.rules", "grid box(1500, 1500)\nlayer on\non = chance(0.5)");
    ca.run("run a.rules --steps 0 -o soup.rle --max-memory 2M").prints("");
    ca.run("run a.rules --steps 0 -o soup.mc --max-memory 2M").fails(1, "maximum");
}

#[test]
fn a_narrow_grid_takes_the_memory_of_its_cells() {
    let rules = "grid box(1, 90000)\nlayer a\na = y % 2 == 0\nreport r = max(count(a per y % 3))";
    Ca::new().file("a.rules", rules).run("run a.rules --max-memory 4M").prints("r: 15000\n");
}

#[test]
fn a_limit_stops_a_large_world_between_the_steps_of_a_leap() {
    let rules =
        Rules::parse("grid torus(900, 900)\nlayer on\non = chance(0.5)\nrule tick { on = on@N xor on@W }")
            .unwrap();
    let [mut limited, mut free] = [Options::default().max_steps(21), Options::default()]
        .map(|options| rules.world_with(None, &options).unwrap());
    assert_eq!(limited.step(40).unwrap_err().kind(), ErrorKind::Limit);
    (0..21).for_each(|_| free.step(1).unwrap());
    assert!(limited.save().unwrap() == free.save().unwrap());
}

#[test]
fn a_library_user_has_the_same_limits() {
    let life = Rules::shipped("life").unwrap();
    let mut world = life.world_with(Some(GLIDER), &Options::default().max_steps(4)).unwrap();
    assert_eq!(world.step(5).unwrap_err().kind(), ErrorKind::Limit);
    assert_eq!((world.steps(), world.to_string()), (4, GLIDER.into()));
    let options = Options::default().timeout(Duration::from_millis(1));
    let mut world = Rules::parse(ENDLESS).unwrap().world_with(None, &options).unwrap();
    assert_eq!(world.run().unwrap_err().kind(), ErrorKind::Limit);
}

#[cfg(target_os = "linux")]
#[test]
fn ctrl_c_writes_the_world_as_it_stands() {
    let ca = Ca::new().file("a.rules", ENDLESS);
    let mut command = ca.command("run a.rules --steps 1000000000000 --timeout 60 -o save.json");
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let catches_interrupt = || {
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        let caught = status.lines().find_map(|line| line.strip_prefix("SigCgt:")).unwrap();
        u64::from_str_radix(caught.trim(), 16).unwrap() & 2 != 0
    };
    assert!(
        (0..3000).inspect(|_| std::thread::sleep(Duration::from_millis(10))).any(|_| catches_interrupt())
    );
    let kill = format!("kill -INT {}", child.id());
    assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());

    let ran = Ran::from(child.wait_with_output().unwrap());
    let saved: serde_json::Value = serde_json::from_str(&ca.read("save.json")).unwrap();
    ran.fails(130, &format!("interrupted at step {}, and wrote `save.json`", saved["step"]));
    ca.run(&format!("run a.rules --steps {} -o whole.json", saved["step"])).prints("");
    assert_eq!(ca.read("save.json"), ca.read("whole.json"));
}

#[test]
fn max_passes_counts_every_loop_and_no_step() {
    let settling = "grid box(3, 1)\nlayer n: 0..9\nrule r { n = 0; settle { n = min(n + 1, 4) } }\n\
                    run r 2 times\nreport steps = step\nfor p in cells(n == 4) { report one = 1 }";
    let ca = Ca::new().file("a.rules", settling);
    ca.run("run a.rules --max-passes 13 --max-steps 2").prints("steps: 2\none: 1\none: 1\none: 1\n");
    assert_eq!(ca.run("run a.rules --max-passes 12").fails(1, "`--max-passes`").stdout.lines().count(), 3);
    ca.run("run a.rules --max-passes 9").fails(1, "stopped at step 1: the run's loops need more passes");
    ca.stdin(GLIDER).run("run life - --steps 40 --max-passes 0").prints(GLIDER);
    let mut world =
        Rules::parse(settling).unwrap().world_with(None, &Options::default().max_passes(4)).unwrap();
    assert_eq!(world.step(1).unwrap_err().remedy(), Some(&cellrule::Remedy::RaisePasses));
}

#[test]
fn a_library_users_memory_covers_groups_searches_and_circuits() {
    let products: Vec<_> = (1..9).map(|by| format!("(n@({by}, 0) * n@(0, {by})) % 60001")).collect();
    let cases = [
        ("box(256, 256)\nlayer a\nreport r = max(sum(x per x + 256 * y))".to_owned(), 2 << 20),
        (
            "box(256, 256)\nlayer a\ngraph g { edge E }\nreport r = max(distance(g, x > 0))".to_owned(),
            1 << 20,
        ),
        (
            format!("torus(9, 9)\nlayer n: 0..60000\nn = x * 7000\nreport r = sum({})", products.join(" + ")),
            1 << 20,
        ),
    ];
    for (text, bytes) in cases {
        let rules = Rules::parse(&format!("grid {text}")).unwrap();
        let run = |bytes| rules.world_with(None, &Options::default().max_memory(bytes))?.run();
        assert_eq!(run(bytes).unwrap_err().remedy(), Some(&cellrule::Remedy::RaiseMemory), "{text}");
        assert!(run(16 * bytes).is_ok(), "{text}");
    }
}
