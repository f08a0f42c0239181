//! Rulestrings. One that is accepted must give a sound rule file, so an error never points into that.
#![no_main]

use cellrule::Rules;
use cellrule_fuzz::{accepted, exercise};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let outcome = Rules::from_rulestring(text);
    if let Err(error) = &outcome {
        assert!(!error.to_string().contains("--> <"), "{error}");
    }
    if let Some(rules) = accepted(outcome) {
        exercise(&rules, b"x = 3, y = 3\nbo$2bo$3o!");
    }
});
