//! `-o` writes a file whole or not at all.

use std::fs;

use crate::ca::{Ca, GLIDER, Ran, project};

const WRITE: &str = "run life glider --steps 4 -o";

fn ca() -> Ca {
    Ca::new().file("glider", GLIDER).file("old", "old\n")
}

#[test]
fn rows_and_traces_go_to_the_file_and_a_summary_to_standard_output() {
    let ca = ca();
    ca.run(&format!("{WRITE} old --summary")).prints("step: 4\npopulation: 5\n");
    assert_eq!(ca.read("old"), GLIDER);
    ca.run(&format!("{WRITE} trace --trace")).prints("");
    ca.run(&format!("{WRITE} - --trace")).prints(&ca.read("trace"));
}

#[test]
fn an_unwritable_output_is_reported_before_the_input_is_read() {
    let ca = ca().file("folder/inside", "");
    for path in ["absent/out", "folder", "new/", "old/out", &"long".repeat(99)] {
        ca.run(&format!("run life missing --steps 1 -o {path}")).fails(2, "cannot write");
    }
}

#[test]
fn an_output_never_replaces_rules_or_belies_its_name() {
    let ca = ca().file("mine", "layer on\nrule tick { on = on@W }");
    ca.run("run mine glider --steps 1 -o mine").fails(2, "holds the rules");
    ca.run(&format!("{WRITE} other.rules")).fails(2, "`.rules` file");
    ca.run(&format!("{WRITE} save.json.gz")).fails(2, "only a pattern is written gzipped");
}

#[test]
fn a_pattern_says_what_it_cannot_keep() {
    ca().run("run day23 glider --steps 3 -o elves.rle").fails(0, "and not `look`");
    ca().run("run day23 glider --steps 0 -o elves.rle").prints("");
    ca().run("run life glider --steps 4 --seed 2 -o life.rle").fails(0, "and not the seed");
}

#[test]
fn a_pattern_from_a_variant_does_not_run_under_the_shipped_rule_of_that_name() {
    let ca = ca().file("v/life.rules", "grid plane\nlayer on\nrule tick { on = false }");
    ca.run("run v/life.rules glider --steps 0 -o out.rle").prints("");
    ca.run("run out.rle --steps 1").fails(2, "put `life.rules` beside");
    ca.write("v/out.rle", ca.read("out.rle"));
    ca.run("run v/out.rle --steps 1 --summary").prints("step: 1\npopulation: 0\n");
}

#[test]
fn a_row_longer_than_a_buffer_is_printed_whole() {
    let row = format!("{}###.", ".".repeat(70_000));
    let line = "run life glider --steps 0 --window -70000,2,70004,1";
    ca().run(line).prints(&format!("{row}\n"));
    assert!(ca().run(&format!("{line} --json")).succeeds().contains(&format!("[\"{row}\"]")));
}

#[test]
fn a_run_that_fails_half_way_through_writing_leaves_only_the_old_file() {
    let ca = ca();
    ca.run(&format!("{WRITE} old --trace --max-steps 3")).fails(1, "stopped at step 3");
    assert_eq!((ca.read("old"), fs::read_dir(ca.path("")).unwrap().count()), ("old\n".into(), 2));
}

#[cfg(unix)]
#[test]
fn links_and_permissions_stay() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let ca = ca().file("folder/inside", "");
    fs::set_permissions(ca.path("old"), fs::Permissions::from_mode(0o640)).unwrap();
    for (link, target) in [("folder/link", "old"), ("folder/dangling", "new")] {
        symlink(format!("../{target}"), ca.path(link)).unwrap();
        ca.run(&format!("{WRITE} {link}")).prints("");
        assert!(ca.path(link).is_symlink() && ca.read(target) == GLIDER);
    }
    let mode = |name| ca.path(name).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!((mode("old"), mode("new")), (0o640, mode("glider")));
}

#[cfg(unix)]
#[test]
fn a_pipe_and_a_file_that_is_already_open_are_written_in_place() {
    let ca = ca();
    assert!(std::process::Command::new("mkfifo").arg(ca.path("fifo")).status().unwrap().success());
    let mut child = ca.command(&format!("{WRITE} fifo")).spawn().unwrap();
    assert_eq!(ca.read("fifo"), GLIDER);
    assert!(child.wait().unwrap().success() && !ca.path("fifo").is_file());

    let log = || fs::File::options().append(true).open(ca.path("old")).unwrap();
    assert!(ca.command(&format!("{WRITE} /dev/stdout")).stdout(log()).status().unwrap().success());
    assert!(ca.command(&format!("{WRITE} /dev/stderr")).stderr(log()).status().unwrap().success());
    assert_eq!(ca.read("old"), format!("old\n{GLIDER}{GLIDER}"));
}

#[test]
fn an_input_is_replaced_only_by_what_can_be_read_back() {
    let drawn = "grid plane\nlayer on\nrule r { on = on }\ndraw { \"@\" where on }";
    let ca = ca()
        .file("drawn.rules", drawn)
        .file("grid.png", GLIDER)
        .file("lone", "#\n")
        .file("rules.json", drawn);
    for line in [
        "day23 glider --trace -o glider",
        "day23 ./glider --trace -o glider",
        "life grid.png -o grid.png",
        "drawn.rules glider -o glider",
        "cubes glider -o glider",
        "life lone -o lone",
    ] {
        ca.run(&format!("run {line} --steps 3")).fails(2, "is the input");
    }
    let redirected = ca
        .command("run life - --steps 1 --trace -o glider")
        .stdin(fs::File::open(ca.path("glider")).unwrap())
        .output();
    Ran::from(redirected.unwrap()).fails(2, "is the input");
    ca.run("run rules.json glider --steps 1 -o rules.json").fails(2, "holds the rules");
    assert_eq!(["glider", "grid.png", "lone"].map(|name| ca.read(name)), [GLIDER, GLIDER, "#\n"]);
    assert_eq!(fs::read_dir(ca.path("")).unwrap().count(), 6);

    ca.run("run life glider --steps 1 -o glider").prints("");
    ca.run("run B3/S23 glider --steps 1 -o a.rle").prints("");
    ca.run("run a.rle --steps 1 -o a.rle").prints("");
    ca.run("run a.rle --steps 1").prints(GLIDER);
}

#[test]
fn without_steps_the_world_is_written_as_the_whole_file_leaves_it() {
    let rules =
        "grid box(3, 1)\nlayer on\non = x == 0\nshow\nrule r { on = on@W }\nrun r\nreport n = 1\non = not on";
    let ca = ca().file("a.rules", rules);
    ca.run("run a.rules -o -").prints("#.#\n");
    ca.run("run a.rules -o - --window 1,0,2,1").prints(".#\n");
    ca.run("run a.rules -o - --json")
        .prints("{\"step\":1,\"population\":2,\"origin\":[0,0],\"size\":[3,1],\"rows\":[\"#.#\"]}\n");
    ca.run("run a.rules -o rows --summary").prints("#..\nn: 1\nstep: 1\npopulation: 2\n");
    assert_eq!(ca.read("rows"), "#.#\n");
    for file in ["a.json", "a.rle", "a.png --scale 2", "a.gif"] {
        ca.run(&format!("run a.rules -o {file}")).prints("#..\nn: 1\n");
    }
    ca.run("run a.rules a.json --steps 0").prints("#.#\n");
}

#[test]
fn the_gallerys_cave_is_what_its_command_paints() {
    let (ca, line) = (ca(), "run cave --seed 0 --scale 4 -o cave.png");
    assert!(fs::read_to_string(project("docs/gallery.md")).unwrap().contains(line));
    ca.run(line).succeeds();
    let [painted, shown] = [ca.path("cave.png"), project("docs/pictures/cave.png").into()].map(fs::read);
    assert!(painted.unwrap() == shown.unwrap());
}
