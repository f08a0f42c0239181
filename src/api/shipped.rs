//! The rule files in `rules/`, built into the program.

use crate::api::Rules;
use crate::base::{Error, Remedy, Source, did_you_mean, nearest, quote};

macro_rules! shipped {
    ($($name:literal,)*) => {
        &[$(Shipped { name: $name, text: include_str!(concat!("../../rules/", $name, ".rules")) },)*]
    };
}

/// In the order that `ca list` prints them.
#[rustfmt::skip]
pub const ALL: &[Shipped] = shipped![
    "life", "brain", "wireworld", "bosco", "hexlife", "cyclic", "critters", "rule30", "ant",
    "forest", "sand", "water", "sandpile", "traffic", "schelling", "cave", "sir", "ising", "percolation",
    "maze", "thicket", "river", "sokoban",
    "day23", "day24", "day10",
    "lights", "lumber", "seating", "cubes", "octopus", "chiton", "cucumbers", "hills", "treetops",
    "dish", "beams", "guard", "gardens", "reindeer", "rolls",
    "plants", "carts", "reservoir", "portals", "hextiles", "vents", "enhance", "rope", "regolith", "tower",
    "droplet", "mirrors", "robots", "warehouse", "falling", "cheats",
];

/// The name that starts each group of [`ALL`], and the group's heading.
pub const GROUPS: [(&str, &str); 5] = [
    ("life", "Automata"),
    ("forest", "Simulations"),
    ("maze", "Rewriting"),
    ("day23", "Puzzles on one grid"),
    ("plants", "Puzzles with lists, points and loops"),
];

pub struct Shipped {
    pub name: &'static str,
    pub text: &'static str,
}

impl Shipped {
    pub fn named(name: &str) -> Option<&'static Self> {
        ALL.iter().find(|shipped| shipped.name == name)
    }

    /// The first comment line.
    pub fn description(&self) -> &'static str {
        self.text.lines().find_map(|line| line.strip_prefix('#')).unwrap_or_default().trim()
    }

    pub fn source(&self) -> Source {
        Source::of(self.name, self.text)
    }
}

/// Adds advice to the error for a name that no shipped rule has.
pub fn suggest(error: Error, name: &str) -> Error {
    let stem = std::path::Path::new(name).file_stem().and_then(|stem| stem.to_str()).unwrap_or(name);
    match nearest(stem, ALL.iter().map(|shipped| shipped.name)) {
        Some(near) => error.with_hint(did_you_mean(&format!("the shipped rule {}", quote(near)))),
        None => error.with_remedy(Remedy::ListShipped),
    }
}

impl Rules {
    /// One of the rule files that come with the crate, by the name that `ca list` gives it.
    ///
    /// ```
    /// let mut world = cellrule::Rules::shipped("life")?.world("###")?;
    /// world.step(1)?;
    /// assert_eq!(world.to_string(), "#\n#\n#\n");
    /// # Ok::<(), cellrule::Error>(())
    /// ```
    pub fn shipped(name: &str) -> Result<Self, Error> {
        let unknown = || suggest(Error::usage(format!("no shipped rule is named {}", quote(name))), name);
        Self::compile(Shipped::named(name).ok_or_else(unknown)?.source(), Vec::new())
    }
}
