//! Colours, by name or as `#rrggbb`, and gradients between two.

use crate::base::wording::{did_you_mean, nearest};
use crate::ir::{Colour, blend};
use crate::lang::check::prelude::*;
use crate::lang::syntax::Text;

/// The values are those of CSS.
const NAMED: &str = "black 000000 white ffffff grey 808080 gray 808080 silver c0c0c0 red ff0000 maroon 800000 \
                     crimson dc143c orange ffa500 gold ffd700 yellow ffff00 olive 808000 lime 00ff00 green 008000 \
                     teal 008080 cyan 00ffff skyblue 87ceeb blue 0000ff navy 000080 indigo 4b0082 purple 800080 \
                     violet ee82ee magenta ff00ff pink ffc0cb brown a52a2a tan d2b48c beige f5f5dc";

/// No colour, one, or the two ends of a gradient.
#[derive(Clone, Copy)]
pub struct Gradient(Option<(Colour, Colour)>);

impl Gradient {
    /// The colour at `position` of `0..=last`.
    pub fn at(self, position: usize, last: usize) -> Option<Colour> {
        let (from, to) = self.0?;
        Some(blend(from, to, position as u64, last.max(1) as u64))
    }
}

fn hexadecimal(digits: &str) -> Option<Colour> {
    let is_valid = digits.len() == 6 && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
    let [_, red, green, blue] = u32::from_str_radix(digits, 16).ok().filter(|_| is_valid)?.to_be_bytes();
    Some([red, green, blue])
}

impl Checker<'_> {
    pub fn gradient(&mut self, colours: &[Text], is_range: bool) -> Lowered<Gradient> {
        match colours {
            [] => Ok(Gradient(None)),
            [only] => self.colour(only).map(|colour| Gradient(Some((colour, colour)))),
            [from, to, rest @ ..] => {
                let ends = (self.colour(from)?, self.colour(to)?);
                match rest.first().or((!is_range).then_some(to)) {
                    Some(extra) => {
                        Err(self.fail(extra.span, "a character takes one colour, and a range one or two"))
                    }
                    None => Ok(Gradient(Some(ends))),
                }
            }
        }
    }

    fn colour(&mut self, text: &Text) -> Lowered<Colour> {
        let (name, names) = (text.value.as_str(), || NAMED.split(' ').step_by(2));
        let named = || {
            names().zip(NAMED.split(' ').skip(1).step_by(2)).find(|pair| pair.0 == name).map(|pair| pair.1)
        };
        name.strip_prefix('#').or_else(named).and_then(hexadecimal).ok_or_else(|| {
            let hint = match nearest(name, names()) {
                _ if name.chars().count() == 1 => "a comma or a new line goes between entries".into(),
                Some(near) => did_you_mean(&Text::spell(near)),
                None => "write \"#rrggbb\", or a common name such as \"red\"".into(),
            };
            self.advise(text.span, format!("{} is not a colour", quote(name)), hint)
        })
    }
}
