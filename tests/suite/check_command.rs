//! `ca check`.

use crate::ca::Ca;

const CLEAN: &str = "grid box\nlayer lit\nlegend { \".\" blank, \"#\" lit }\nreport cells = count(lit)\n";

#[test]
fn every_shipped_rule_is_clean() {
    let ca = Ca::new();
    let list = ca.run("list").succeeds();
    ca.run_with(
        ["check", "B3/S23"].into_iter().chain(list.lines().filter_map(|line| line.split(' ').next())),
    )
    .prints("");
}

#[test]
fn warnings_pass_and_errors_do_not_hide_those_of_later_files() {
    let ca = Ca::new()
        .file("unused.rules", format!("{CLEAN}def spare = 1\n"))
        .file("typo.rules", CLEAN.replace("count(lit)", "count(lti)"));
    ca.run("check unused.rules").fails(0, "warning");
    ca.run("check typo.rules missing.rules unused.rules")
        .fails(2, "`lti`")
        .fails(2, "missing.rules")
        .fails(2, "`spare`");
}

#[test]
fn the_input_block_is_checked_but_nothing_is_run() {
    let ca = Ca::new()
        .file("bad.rules", format!("input {{ \".x\" }}\n{CLEAN}"))
        .file("failing.rules", format!("input {{ \"..\" }}\nrequire any(lit) else \"dark\"\n{CLEAN}"));
    ca.run("check bad.rules").fails(2, "`x`");
    ca.run("check failing.rules").prints("");
}

#[test]
fn a_rule_file_means_the_same_however_it_was_saved() {
    let text = "# Größe: 2 ℃ 👨‍🔧\nlayer a\nlegend { \".\" blank, \"é\" a }\ninput {\n  \".é\"\n}\n\nreport n =\n  count(a)\n";
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect::<Vec<_>>()
    };
    let texts = [
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        text.replacen('\n', "\r\n", 3),
        text.replace('\n', " \t\n"),
        text.replace("  ", "\t"),
        text.replace("\n\n", "\n   \n"),
        text.replace(": 2", ":\u{a0}2"),
        text.trim_end().into(),
        format!("\u{feff}{text}"),
        format!("\n\n{text}\n\n"),
    ];
    for bytes in
        texts.map(String::into_bytes).into_iter().chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)])
    {
        Ca::new()
            .file("My rules (2)/é.RULES", bytes)
            .run_with(["run", "My rules (2)/é.RULES"])
            .prints("n: 1\n");
    }
    let refused = [
        (text.replace("layer a", "layer\u{a0}a"), "write a plain space"),
        (text.replace("\".\"", "“.”"), "straight quotes"),
        (text.replace("layer", "\u{1b}[35mlayer\u{1b}[0m"), "colour code"),
        (String::new(), "is empty"),
    ];
    for (text, cause) in refused {
        Ca::new().file("a.rules", text).run("run a.rules").fails(2, cause);
    }
}
