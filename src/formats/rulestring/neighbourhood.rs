//! The neighbourhoods that rulestrings name by a letter, and how the rule language says each.

/// The letters, as they follow `N` in a rule of any range.
pub const LETTERS: &str = "MNC2+X*#BDHA";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Neighbourhood {
    /// One of [`LETTERS`].
    pub letter: char,
    pub radius: i64,
    /// Whether the cell counts itself.
    pub has_middle: bool,
}

impl Neighbourhood {
    pub fn nearest(letter: char) -> Self {
        Self { letter, radius: 1, has_middle: false }
    }

    /// How many cells are counted.
    pub fn size(self) -> usize {
        let r = self.radius;
        let in_circle = |limit: i64| (-r..=r).map(|y| 2 * (limit - y * y).isqrt() + 1).sum::<i64>() - 1;
        let around = match self.letter {
            'C' => in_circle(r * r + r),
            '2' => in_circle(r * r),
            'N' | 'B' | 'D' => 2 * r * (r + 1),
            '+' | 'X' => 4 * r,
            '*' | '#' => 8 * r,
            'H' => 3 * r * (r + 1),
            'A' => 6 * r,
            _ => 4 * r * (r + 1),
        };
        around as usize + usize::from(self.has_middle)
    }

    /// The list of offsets, in the rule language.
    pub fn expression(self) -> String {
        let r = self.radius;
        let named = |name: &str| if r == 1 { name.to_owned() } else { format!("{name}({r})") };
        let filtered = |condition: &str| format!("offsets({} where {condition})", named("moore"));
        let around = match self.letter {
            'N' => named("cardinal"),
            'H' => named("hex"),
            'C' => filtered(&format!("x * x + y * y <= {}", r * r + r)),
            '2' => filtered(&format!("x * x + y * y <= {}", r * r)),
            '+' => filtered("x == 0 or y == 0"),
            'X' => filtered("abs(x) == abs(y)"),
            '*' => filtered("x == 0 or y == 0 or abs(x) == abs(y)"),
            '#' => filtered("abs(x) == 1 or abs(y) == 1"),
            'B' => filtered("odd(x + y)"),
            'D' => filtered("even(x + y)"),
            'A' => filtered("x == 0 or y == 0 or x == y"),
            _ => named("moore"),
        };
        if self.has_middle { around + " + [HERE]" } else { around }
    }
}
