//! The command as a process: readers that go, signals, `ulimit`, its real memory, and a terminal that closes.
#![cfg(target_os = "linux")]

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::ca::{Ca, GLIDER, Ran};

const SOUP: &str = "grid torus(200, 200)\nlayer a\na = chance(0.5)\nrule r { a = a@N xor chance(0.3) }";

/// A shell script in the folder, in which `$CA` is the command.
fn shell(ca: &Ca, script: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", script]).env("CA", env!("CARGO_BIN_EXE_ca")).current_dir(ca.path(""));
    shell.stdout(Stdio::piped()).stderr(Stdio::piped());
    shell
}

fn wait_until(mut holds: impl FnMut() -> bool) {
    assert!((0..30_000).inspect(|_| std::thread::sleep(Duration::from_millis(2))).any(|_| holds()));
}

fn interrupt(child: &Child) {
    assert!(
        Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success()
    );
}

/// Whether there is a draft with something in it.
fn has_draft(ca: &Ca) -> bool {
    let mut entries = fs::read_dir(ca.path("")).unwrap().flatten();
    entries.any(|it| {
        it.file_name().to_string_lossy().starts_with(".ca-") && it.metadata().is_ok_and(|it| it.len() > 0)
    })
}

fn code_with_no_reader(ca: &Ca, line: &str) -> Option<i32> {
    let (_, writer) = std::io::pipe().unwrap();
    ca.command(line).stdout(writer).output().unwrap().status.code()
}

#[test]
fn a_command_finishes_and_keeps_its_verdict_when_its_reader_has_gone() {
    let wrong = "grid box(1, 1)\nlayer  a\nreport n = 1\nexample { report n = 2 }\n";
    let ca = Ca::new().file("d/a.rules", wrong).file("d/b.rules", wrong).file("glider", GLIDER);
    let verdicts = [
        ("test d", 1),
        ("fmt --check d", 1),
        ("diff life B3/S2 glider", 1),
        ("run missing.rules --json", 2),
        ("explain life glider --cell 0,0 --step 9 --max-steps 1", 1),
        ("run d/a.rules -o rows", 0),
        ("test --update d", 0),
        ("run life glider --steps 9000000000 --trace", 0),
    ];
    for (line, code) in verdicts {
        assert_eq!(code_with_no_reader(&ca, line), Some(code), "{line}");
    }
    assert_eq!([ca.read("d/b.rules"), ca.read("rows")], [&wrong.replace("n = 2", "n = 1"), ".\n"]);
}

#[test]
fn ctrl_c_that_was_ignored_stays_ignored() {
    let ca = Ca::new().file("a.rules", SOUP);
    let script = "trap '' INT; exec $CA run a.rules --steps 9000000000 --trace -o trace --max-steps 100";
    let mut child = shell(&ca, script).spawn().unwrap();
    wait_until(|| has_draft(&ca) || child.try_wait().unwrap().is_some());
    if child.try_wait().unwrap().is_none() {
        interrupt(&child);
    }
    Ran::from(child.wait_with_output().unwrap()).fails(1, "stopped at step 100");
}

#[test]
fn ctrl_c_is_heard_while_a_file_is_written() {
    let ca = Ca::new().file("a.rules", SOUP);
    // Writing to a pipe lasts until it is read.
    assert!(shell(&ca, "mkfifo a.gif").status().unwrap().success());
    for presses_again in [false, true] {
        let mut child =
            ca.command("run a.rules --steps 40 --scale 1 -o a.gif").stderr(Stdio::piped()).spawn().unwrap();
        let (mut film, mut notes) =
            (fs::File::open(ca.path("a.gif")).unwrap(), BufReader::new(child.stderr.take().unwrap()).lines());
        film.read_exact(&mut [0]).unwrap();
        interrupt(&child);
        assert!(notes.next().unwrap().unwrap().contains("finishing the file; press Ctrl-C again"));
        if presses_again {
            interrupt(&child);
        } else {
            film.read_to_end(&mut Vec::new()).unwrap();
            assert_eq!(notes.next().unwrap().unwrap(), "interrupted at step 40, and wrote `a.gif`");
        }
        assert_eq!(child.wait().unwrap().code(), Some(130));
    }
}

#[test]
fn a_second_ctrl_c_leaves_the_old_file_and_no_draft() {
    let stuck = "grid box(300, 300)\nlayer a\nrule r { if step == 1 { settle { a = chance(0.5) } } }";
    let ca = Ca::new().file("a.rules", stuck).file("old", "old\n");
    let mut child = ca
        .command("run a.rules --steps 2 --trace -o old --timeout 60")
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    wait_until(|| has_draft(&ca));
    // A press that comes before the second step has begun is obeyed there.
    std::thread::sleep(Duration::from_millis(300));
    interrupt(&child);
    let note = BufReader::new(child.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    if note.contains("again") {
        interrupt(&child);
    }
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(!has_draft(&ca) && (ca.read("old") == "old\n" || note.contains("and wrote")));
}

#[test]
fn a_file_past_ulimit_is_an_error_that_leaves_no_draft() {
    let ca = Ca::new().file("a.rules", SOUP).file("old", "old\n");
    let ran = shell(&ca, "ulimit -f 4; exec $CA run a.rules --steps 1 -o old").output();
    Ran::from(ran.unwrap()).fails(2, "cannot write `old`: File too large");
    assert!(!has_draft(&ca) && ca.read("old") == "old\n");
}

#[test]
fn threads_leave_address_space_for_the_cells() {
    let ca =
        Ca::new().file("a.rules", "grid torus(20000, 20000)\nlayer a\na = true\nrule r { a = a@N and a@W }");
    let ran = shell(&ca, "ulimit -v 1000000; exec $CA run a.rules --steps 2 --threads 16 -o s.json").output();
    Ran::from(ran.unwrap()).prints("");
}

#[test]
fn reports_that_wait_for_json_count_against_the_memory() {
    let ca = Ca::new().file(
        "a.rules",
        "grid box(200, 100)\nlayer a\nfor p in cells(x >= 0) { report r = 1234567890123456789 }",
    );
    let count = |ran: Ran| {
        serde_json::from_str::<serde_json::Value>(&ran.stdout).unwrap()["reports"]["r"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(count(ca.run("run a.rules --json --max-memory 2M")), 20_000);
    assert!(count(ca.run("run a.rules --json --max-memory 400K").fails(1, "400K")) < 20_000);
}

#[test]
fn memory_that_nothing_claims_is_measured() {
    let ca = Ca::new().file(
        "a.rules",
        format!("grid box(1, 1)\nlayer a\n{}report n = 1", "# A comment\n".repeat(3_000_000)),
    );
    ca.run("run a.rules --max-memory 40M").fails(1, "the maximum is 40M");
    ca.run("diff a.rules a.rules --max-memory 40M").fails(2, "the maximum is 40M");
}

#[test]
fn the_viewer_ends_when_its_terminal_closes_with_no_hang_up() {
    // In a session of its own, the viewer has the terminal of `script` but gets no signal from it.
    let viewer = "stty cols 80 rows 24; timeout 60 $CA watch life; echo $? > code";
    let ca = Ca::new().file("viewer", viewer);
    let mut command = shell(&ca, "exec script -qc 'setsid -f sh viewer; exec cat /dev/tty' /dev/null");
    let mut terminal = command.env("TERM", "xterm").stdin(Stdio::piped()).spawn().unwrap();
    let mut screen = BufReader::new(terminal.stdout.take().unwrap()).split(b'\x1b');
    assert!(screen.any(|part| String::from_utf8_lossy(&part.unwrap()).contains("paused")));
    terminal.kill().and_then(|()| terminal.wait()).unwrap();
    wait_until(|| fs::read_to_string(ca.path("code")).is_ok_and(|code| code.ends_with('\n')));
    assert_eq!(ca.read("code"), "2\n");
}

#[test]
fn a_sweep_keeps_its_rows_when_it_is_interrupted_or_killed() {
    let rules = format!("{SOUP}\nparam steps = 1\nrun r steps times\nreport cells = count(a)");
    let ca = Ca::new().file("a.rules", rules);
    let finished = ca.run("sweep a.rules --vary steps=1,2").succeeds();
    let line = "sweep a.rules --vary steps=1,2,9000000000 -o out.csv";
    for is_killed in [true, false] {
        let mut child = ca.command(line).stderr(Stdio::piped()).spawn().unwrap();
        wait_until(|| fs::read_to_string(ca.path("out.csv")).is_ok_and(|table| table == finished));
        if is_killed {
            ca.run(line).fails(2, "another sweep is writing");
            child.kill().and_then(|()| child.wait()).unwrap();
            assert_eq!(ca.read("out.csv"), finished);
            ca.write("out.csv", &finished[..finished.len() - 2]);
        } else {
            interrupt(&child);
            Ran::from(child.wait_with_output().unwrap()).fails(130, "interrupted with 2 of 3 runs");
        }
    }
    ca.run(&format!("{line} --max-steps 5")).fails(1, "already has 2 of 3 runs");
    assert!(ca.read("out.csv").starts_with(&finished));
}

#[test]
fn ctrl_c_writes_the_series_so_far() {
    let rules = format!("{SOUP}\nrun r 3 times\nreport begun = true\nrun r until step < 0");
    let ca = Ca::new().file("a.rules", rules);
    let mut child = shell(&ca, "exec $CA run a.rules --series a.csv").spawn().unwrap();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    interrupt(&child);
    let ran = Ran::from(child.wait_with_output().unwrap()).fails(130, "interrupted at step");
    let last = ca.read("a.csv").lines().count() - 2;
    assert!(last >= 3 && ran.stderr.contains(&format!("step {last},")), "{ran}");
}
