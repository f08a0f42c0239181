//! Golly's `.rule` files. One that is accepted must give a sound rule file, so an error never points into that.
#![no_main]

use cellrule::Rules;
use cellrule_fuzz::{accepted, exercise};

const STARTS: [&str; 3] = [
    "",
    "@TABLE\nn_states:4\nneighborhood:Moore\nsymmetries:rotate4\nvar a={0,1,3}\n",
    "@TREE\nnum_states=2\nnum_neighbors=4\nnum_nodes=5\n1 0 1\n2 0 0\n",
];

libfuzzer_sys::fuzz_target!(|text: &str| {
    for start in STARTS {
        let outcome = Rules::parse(&format!("@RULE Fuzz\n{start}{text}"));
        if let Err(error) = &outcome {
            assert!(error.to_string().contains("--> <rules>:"), "{error}");
        }
        if let Some(rules) = accepted(outcome) {
            exercise(&rules, b"x = 3, y = 3\nbo$2bo$3o!");
        }
    }
});
