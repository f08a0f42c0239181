//! Saves, under rules that have every kind of state, and under rules on an endless grid.
#![no_main]

use std::sync::LazyLock;

use cellrule::{Error, Rules};

static RULES: LazyLock<[Rules; 3]> = LazyLock::new(|| {
    let everything = Rules::parse(include_str!("../../tests/saves/everything.rules"));
    [everything, Rules::shipped("day23"), Rules::shipped("day24")]
        .map(|rules: Result<Rules, Error>| rules.expect("the rules are sound"))
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    RULES.iter().for_each(|rules| cellrule_fuzz::exercise(rules, bytes));
});
