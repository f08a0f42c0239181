//! What a caller can do about an error, as data, so that each front end can say it in its own terms.

use std::fmt;

use super::wording::quote;

/// What a caller can do about an [`Error`](crate::Error). It displays as advice to a user of this library.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Remedy {
    /// Allow more memory.
    RaiseMemory,
    /// Allow more steps.
    RaiseSteps,
    /// Allow more passes of loops.
    RaisePasses,
    /// Allow more time.
    RaiseTimeout,
    /// Unpack a gzip first, or allow more memory.
    Unpack,
    /// Give an input, which these rules need.
    GiveInput,
    /// Give an input, whose absence may be the cause.
    TryInput,
    /// Step another rule than the one that a save names.
    ChooseRule,
    /// Set the params, in place of a save's values.
    SetParams,
    /// Give the rules as rules, and the rest as their input.
    RulesFirst,
    /// Look up the names of the shipped rules.
    ListShipped,
    /// Start from a shipped rule file.
    StartFromShipped,
    /// Ask for less than all the rows.
    PrintLess,
    /// Choose one row of the world.
    PickRow,
    /// Paint fewer cells, or smaller ones.
    PaintLess,
    /// Take fewer frames, or smaller ones.
    FilmLess,
    /// Take a frame only every so many steps.
    FilmEvery(u64),
    /// Give a pattern's rules with it, or put a rule file of this name beside it.
    NameRules(Box<str>),
}

impl fmt::Display for Remedy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::RaiseMemory => "`Options::max_memory` sets the maximum",
            Self::RaiseSteps => "`Options::max_steps` sets the maximum",
            Self::RaisePasses => "`Options::max_passes` sets the maximum",
            Self::RaiseTimeout => "`Options::timeout` sets the maximum",
            Self::Unpack => "if that is right, unpack it first, or raise `Options::max_memory`",
            Self::GiveInput => "give the text of an input",
            Self::TryInput => "no input was given",
            Self::ChooseRule => "the save was stepping that rule; `World::step_rule` chooses another",
            Self::SetParams => "the params have the save's values, unless `Rules::with_param` gives others",
            Self::RulesFirst => "open the rules first, and make a world from the input",
            Self::ListShipped => "the gallery names the shipped rules",
            Self::StartFromShipped => "the shipped rule `life` is one to start from",
            Self::PrintLess => "count it with `World::population`, or read cells with `World::get`",
            Self::PickRow => "choose one row",
            Self::PaintLess => "lower the scale",
            Self::FilmLess => "take fewer frames, or lower the scale",
            Self::FilmEvery(steps) => return write!(f, "a frame every {steps} steps would fit"),
            Self::NameRules(file) => return write!(f, "open the rules first, such as {}", quote(file)),
        })
    }
}
