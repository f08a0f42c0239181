//! What was written or saved against a release keeps its results. Nothing in `tests/released` is ever rewritten.
//!
//! A transcript holds commands and what the release printed for them. `RULES` stands for the rule file as it was
//! released, and also for today's shipped rule of that name.

use std::fs;

use crate::ca::{Ca, Ran, project};

#[track_caller]
fn replay(transcript: &str, rules: &str) {
    let text = fs::read_to_string(project(&format!("tests/released/{transcript}"))).unwrap();
    assert!(text.starts_with("$ ca "), "{transcript}");
    for entry in text.split("$ ca ").skip(1) {
        let (line, expected) = entry.split_once('\n').unwrap();
        let line = line.replace("RULES", rules);
        let ran = Ca::new().command(&line).current_dir(project("tests/released")).output().unwrap();
        let ran = Ran::from(ran);
        assert_eq!((ran.code, ran.stdout.as_str()), (Some(0), expected), "ca {line}\n{}", ran.stderr);
    }
}

fn names() -> Vec<String> {
    let files = fs::read_dir(project("tests/released/rules")).unwrap();
    let names: Vec<String> =
        files.map(|file| file.unwrap().path().file_stem().unwrap().to_str().unwrap().into()).collect();
    assert!(names.len() >= 34);
    names
}

#[test]
fn released_rule_files_keep_their_results_and_open_their_saves() {
    for name in names() {
        replay(&format!("transcripts/{name}.txt"), &format!("rules/{name}.rules"));
    }
}

#[test]
fn shipped_names_keep_their_results_and_open_their_saves() {
    for name in names().iter().filter(|&name| name != "lets") {
        replay(&format!("transcripts/{name}.txt"), name);
    }
}

#[test]
fn rulestrings_keep_their_results_and_open_their_saves_on_every_kind_of_grid() {
    replay("rulestrings.txt", "");
}
