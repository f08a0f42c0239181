//! The shipped rules, and the commands that start a variant from one.

use cellrule::Rules;

use crate::ca::{Ca, GLIDER, project};

#[test]
fn every_file_in_rules_is_listed_with_its_first_comment_and_shown_exactly() {
    let ca = Ca::new();
    let list = ca.run("list").succeeds();
    let files: Vec<_> =
        std::fs::read_dir(project("rules")).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(list.lines().count(), files.len(), "add each file in rules/ to src/api/shipped.rs");
    for file in files {
        let (name, text) =
            (file.file_stem().unwrap().to_str().unwrap(), std::fs::read_to_string(&file).unwrap());
        let description = text.lines().next().unwrap().strip_prefix("# ").unwrap();
        let mut lines = list.lines().filter_map(|line| line.split_once(' '));
        assert!(lines.any(|(first, rest)| (first, rest.trim()) == (name, description)), "{name}");
        ca.run(&format!("show {name}")).prints(&text);
        Rules::shipped(name).unwrap();
    }
}

#[test]
fn a_file_comes_before_a_shipped_name_and_a_folder_does_not() {
    let ca = Ca::new().stdin(GLIDER).file("day23/input", "");
    ca.run("run day23 - --steps 0").prints(GLIDER);
    ca.file("life", "grid box(1, 1)\nlayer on\nreport mine = 1").run("run life").prints("mine: 1\n");
}

#[test]
fn a_mistyped_name_gets_the_near_one() {
    Ca::new().run("show lfie").fails(2, "did you mean the shipped rule `life`?");
    assert!(Rules::shipped("lfie").unwrap_err().to_string().contains("`life`"));
}

#[test]
fn new_copies_a_shipped_rule_or_a_rulestring_and_never_overwrites() {
    let ca = Ca::new().stdin(GLIDER);
    ca.run("new elves.rules --from day23").prints("");
    ca.run("new elves.rules --from life").fails(2, "already exists");
    ca.run("show day23").prints(&ca.read("elves.rules"));
    ca.run("new high.rules --from B36/S23").prints("");
    ca.run("run high.rules - --steps 4").prints(GLIDER);
    ca.run("new none.rules --from nothing").fails(2, "`nothing`");
    assert!(!ca.path("none.rules").exists());
}

#[test]
fn watch_needs_a_terminal() {
    Ca::new().run("watch life").fails(2, "needs a terminal");
}
