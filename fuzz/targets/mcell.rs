//! MCell files, on an endless grid and on one that takes their size.
#![no_main]

use std::sync::LazyLock;

use cellrule::Rules;

static RULES: LazyLock<[Rules; 2]> = LazyLock::new(|| {
    [Rules::from_rulestring("/2/40"), Rules::shipped("lights")]
        .map(|rules| rules.expect("the rules are sound"))
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for start in ["#MCell 4.00\n", "#MCell 4.00\n#BOARD 30x20\n#L "] {
        RULES.iter().for_each(|rules| cellrule_fuzz::exercise(rules, &[start.as_bytes(), bytes].concat()));
    }
});
