//! The library's remedies, in terms of commands and flags.

use crate::base::{Remedy, quote};

pub fn word(remedy: &Remedy) -> String {
    String::from(match remedy {
        Remedy::RaiseMemory => "`--max-memory` sets the maximum",
        Remedy::RaiseSteps => "`--max-steps` sets the maximum",
        Remedy::RaisePasses => "`--max-passes` sets the maximum",
        Remedy::RaiseTimeout => "`--timeout` sets the maximum",
        Remedy::Unpack => "if that is right, unpack it first, or raise `--max-memory`",
        Remedy::GiveInput => "name a file after the rules, or `-` for standard input",
        Remedy::TryInput => "no input was given; name a file after the rules, or `-` for standard input",
        Remedy::ChooseRule => "the save was stepping that rule; `--rule` chooses another",
        Remedy::SetParams => "the params have the save's values, unless `--set` gives others",
        Remedy::RulesFirst => "the rules come first, then their input: `ca run RULES INPUT`",
        Remedy::ListShipped => "`ca list` names the shipped rules",
        Remedy::StartFromShipped => "`ca show life` prints a rule file to start from",
        Remedy::PrintLess => {
            "print a part with `--window`, count it with `--summary`, or write a pattern with `-o FILE.rle`"
        }
        Remedy::PickRow => "`--window X,Y,W,1` picks one row of a flat world",
        Remedy::PaintLess => "paint a part with `--window`, or lower `--scale`",
        Remedy::FilmLess => "raise `--every`, lower `--scale`, or paint a part with `--window`",
        Remedy::FilmEvery(steps) => return format!("`--every {steps}` would fit"),
        Remedy::NameRules(file) => {
            let beside = format!("or put {} beside the pattern", quote(file));
            return format!("name the rules first, as in `ca run RULES PATTERN`, {beside}");
        }
    })
}
