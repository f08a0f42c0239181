//! Help, and arguments that are refused.

use crate::ca::Ca;

#[test]
fn every_help_has_its_own_summary_and_an_example() {
    let ca = Ca::new();
    let help = ca.run("--help").succeeds();
    assert!(help.contains("Examples:\n  ca "));
    let listed = help.lines().skip_while(|&line| line != "Commands:").skip(1);
    let commands: Vec<_> = listed.map_while(|line| line.trim().split_once(' ')).collect();
    assert!(commands.len() > 2);
    for (name, summary) in commands.into_iter().filter(|&(name, _)| name != "help") {
        let help = ca.run(&format!("{name} --help")).succeeds();
        assert!(help.starts_with(summary.trim()), "{help}");
        assert!(
            help.split_once("\nExample").is_some_and(|(_, rest)| rest.contains(&format!("ca {name}"))),
            "{help}"
        );
    }
}

#[test]
fn flags_that_make_no_sense_are_refused_before_anything_is_read() {
    let refusals = [
        ("--trace", "--steps <N>"),
        ("--summary", "--steps <N>"),
        ("--rule tick", "--steps <N>"),
        ("--window 0,0,1,1", "--steps <N>"),
        ("-o out.txt --trace", "--steps <N>"),
        ("--steps -1", "invalid value '-1'"),
        ("--steps 1 --window 0,0,1", "give 4 whole numbers"),
        ("--steps 1 --window 0,0,0,1", "at least 1"),
        ("--steps 1 --window 1,0,9223372036854775807,1", "the maximum is 4611686018427387903"),
        ("--steps 1 --window 0,0,1,1 --summary", "cannot go with `--window`"),
        ("--steps 1 --every 2", "`--every` needs"),
        ("--steps 1 --from 1", "`--from` needs"),
        ("--steps 1 --from 2 --trace", "more than `--steps`"),
        ("--steps 1 --fps 5", "`--fps` needs"),
        ("--steps 1 --fps 60 -o a.gif", "from 0.01 to 50"),
        ("--steps 1 --grid-lines", "`--grid-lines` needs"),
        ("--steps 1 --grid-lines --scale 1 -o a.png", "would hide the cells"),
        ("--steps 1 --space-time -o a.gif", "`--space-time` needs"),
        ("--steps 1 --scale 2", "`--scale` needs"),
        ("--steps 1 --trace -o a.png", "cannot go with `--trace`"),
        ("--steps 1 --window 0,0,1,1 -o a.json", "cannot go with `--window`"),
        ("--steps 1 -o a.jpg", "written as `.png`"),
        ("--set rounds", "give a name and a value"),
        ("--threads 0", "invalid value '0'"),
        ("--max-memory lots", "as in `64M`"),
        ("--timeout -3", "positive number of seconds"),
        ("--engine fast", "planes, reference"),
    ];
    let ca = Ca::new();
    for (flags, message) in refusals {
        assert_eq!(ca.run(&format!("run missing.rules {flags}")).fails(2, message).stdout, "");
    }
}

#[test]
fn a_bad_argument_is_echoed_escaped_and_cut() {
    let (ca, long) = (Ca::new().env("CLICOLOR_FORCE", "1"), format!("\u{1b}]0;{}", "x".repeat(9000)));
    let lines: [&[&str]; 4] =
        [&[&long], &["run", "--\u{1b}]0;"], &["run", "a", "--steps", &long], &["run", &long]];
    for line in lines {
        let stderr = ca.run_with(line.iter().copied()).fails(2, "\\u{1b}]0;").stderr;
        assert!(!stderr.contains("\u{1b}]") && stderr.len() < 2000, "{stderr}");
    }
}

#[test]
fn colour_is_left_out_of_pipes_unless_forced_and_always_under_no_color() {
    for line in ["run missing.rules", "run --wrong"] {
        let has_colour = |ca: Ca| ca.run(line).fails(2, "error").stderr.contains('\u{1b}');
        assert!(!has_colour(Ca::new()));
        assert!(has_colour(Ca::new().env("CLICOLOR_FORCE", "1")));
        assert!(!has_colour(Ca::new().env("CLICOLOR_FORCE", "1").env("NO_COLOR", "1")));
    }
}

#[test]
fn completions_know_the_flags_of_each_command() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(Ca::new().run(&format!("completions {shell}")).succeeds().contains("max-memory"), "{shell}");
    }
}

#[test]
fn a_tier_can_be_forced_and_must_exist() {
    let run = |tier: &str| Ca::new().env("CA_TIER", tier).run("run life --steps 20 --summary");
    assert_eq!(run("tape").succeeds(), run("native").succeeds());
    run("jit").fails(2, "CA_TIER is `jit`");
}
