//! Grids in any encoding, under legends that do and do not use the characters that separate cells.
#![no_main]

use std::sync::LazyLock;

use cellrule::Rules;

const LEGENDS: [&str; 3] = [
    r##""." blank, "#" n = 1"##,
    r##"" " blank, "," n = 1, ";" n = 2, "é" n = 3, "O" n = 4"##,
    r##""0".."9" n = 0..9"##,
];

static RULES: LazyLock<[Rules; 3]> = LazyLock::new(|| {
    LEGENDS.map(|legend| {
        let text = format!("layer n: 0..9\nlegend {{ {legend} }}\nrequire n != 4\nrule slide {{ n = n@W }}");
        Rules::parse(&text).expect("the rules are sound")
    })
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    RULES.iter().for_each(|rules| cellrule_fuzz::exercise(rules, bytes));
});
