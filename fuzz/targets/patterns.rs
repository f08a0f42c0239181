//! Patterns of every format, packed or not, on an endless grid, a bounded one and one that takes their size.
#![no_main]

use std::sync::LazyLock;

use cellrule::{Error, Rules};

static RULES: LazyLock<[Rules; 3]> = LazyLock::new(|| {
    [Rules::from_rulestring("B3/S23"), Rules::from_rulestring("/2/40:T30,20"), Rules::shipped("lights")]
        .map(|rules: Result<Rules, Error>| rules.expect("the rules are sound"))
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    RULES.iter().for_each(|rules| cellrule_fuzz::exercise(rules, bytes));
});
