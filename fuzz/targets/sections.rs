//! Inputs in sections: templates of every kind of hole, a grid, and repeated grids.
#![no_main]

use std::sync::LazyLock;

use cellrule::Rules;

const READS: [&str; 3] = [
    "words way { \"^\" N, \"up\" N }\nread a = \"{n}: {w: word}\"\nread grid\nread b = \"{d: way}...\"\nreport r = text(a, b)",
    "read a = lines \"{c: cell}... {n: digit}={p: point} -> ...\"\nreport r = a",
    "read a = grids\nreport r = sum(trial on g { count(on) } for g in a)",
];

static RULES: LazyLock<[Rules; 3]> =
    LazyLock::new(|| READS.map(|reads| Rules::parse(&format!("layer on\n{reads}")).expect("the rules are sound")));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    RULES.iter().for_each(|rules| cellrule_fuzz::exercise(rules, bytes));
});
