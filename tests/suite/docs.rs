//! Follows the README and the tutorial as a reader would, and compares what happens with what the page says.
//!
//! In a `console` block, a line that starts with `$ ` is a shell command, as are the lines of its here-document or
//! those after a `\`. The lines up to the next command are its output, both streams together.
#![cfg(unix)]

use std::path::Path;
use std::process::{Command, Stdio};

use crate::ca::{Ca, project};

/// These need a terminal, or would build the project again.
const SKIPPED: [&str; 5] = ["cargo install", "cargo test", "cargo build", "git clone", "ca watch"];

struct Entry {
    command: String,
    output: String,
}

fn entries(page: &str) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    for block in page.split("```console\n").skip(1) {
        let mut lines = block.lines().take_while(|&line| line != "```");
        while let Some(line) = lines.next() {
            let Some(first) = line.strip_prefix("$ ") else {
                entries.last_mut().expect("a block starts with a command").output += &format!("{line}\n");
                continue;
            };
            let mut command = first.replace("cargo run --release --", "ca");
            let is_unfinished = |command: &str| {
                command.ends_with('\\') || (first.contains("<<") && !command.ends_with("\nEOF"))
            };
            while is_unfinished(&command) {
                command += &format!("\n{}", lines.next().expect("a command ends within its block"));
            }
            entries.push(Entry { command, output: String::new() });
        }
    }
    entries
}

fn copy_folder(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for entry in std::fs::read_dir(from).unwrap().map(Result::unwrap) {
        let (name, kind) = (entry.file_name(), entry.file_type().unwrap());
        if kind.is_file() {
            std::fs::copy(entry.path(), to.join(name)).unwrap();
        } else if kind.is_dir()
            && name != "target"
            && name != "node_modules"
            && !name.as_encoded_bytes().starts_with(b".")
        {
            copy_folder(&entry.path(), &to.join(name));
        }
    }
}

/// Runs a page's commands in a copy of the repository. `cd` lasts, as it would in a shell.
fn follow(page: &str) {
    let scratch = Ca::new();
    let mut folder = scratch.path("clone");
    copy_folder(Path::new(&project("")), &folder);
    let binaries = Path::new(env!("CARGO_BIN_EXE_ca")).parent().unwrap();
    let mut entries = entries(&std::fs::read_to_string(project(page)).unwrap());
    entries.retain(|entry| !SKIPPED.iter().any(|skipped| entry.command.starts_with(skipped)));
    assert!(!entries.is_empty(), "{page} has no command to run");
    for Entry { command, output } in entries {
        let script =
            format!("exec 2>&1\n{command}\ncode=$?\nprintf %s \"$PWD\" > \"$FOLDER_NOTE\"\nexit $code");
        let mut shell = Command::new("sh");
        shell.args(["-c", &script]).current_dir(&folder).stdin(Stdio::null()).env_remove("CLICOLOR_FORCE");
        shell.env("PATH", format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap()));
        let ran = shell.env("FOLDER_NOTE", scratch.path("folder")).output().unwrap();
        let printed = String::from_utf8(ran.stdout).unwrap();
        let lines = |text: &str| text.trim_end().lines().map(str::trim_end).collect::<Vec<_>>().join("\n");
        assert!(
            lines(&printed) == lines(&output),
            "{page}: `{command}` prints\n{printed}\nbut the page has\n{output}"
        );
        assert!(ran.status.success() || !printed.is_empty(), "{page}: `{command}` fails without a word");
        folder = scratch.read("folder").into();
    }
}

#[test]
fn the_tutorial_works_word_for_word() {
    follow("docs/tutorial.md");
}

#[test]
fn the_authoring_page_works_word_for_word() {
    follow("docs/authoring.md");
}

#[test]
fn the_readme_works_word_for_word() {
    follow("README.md");
}

#[test]
fn the_pages_on_patterns_work_word_for_word() {
    follow("docs/hashlife.md");
    follow("docs/objects.md");
    follow("docs/formats.md");
}

#[test]
fn the_page_on_experiments_works_word_for_word() {
    follow("docs/experiments.md");
}
