//! A colour for every glyph: the rule file's, or else one that stands out from the background and from the others.

use rustc_hash::FxHashMap;

use crate::ir::{Colour, Glyph, blend};
use crate::run::frame::Frame;

const DARK: Colour = [0x14, 0x17, 0x1f];
const LIGHT: Colour = [0xf0, 0xed, 0xe4];
/// Of middling brightness, so they show on either background.
const ACCENTS: [Colour; 12] = [
    [0x4c, 0x9b, 0xe8],
    [0xf2, 0x9e, 0x38],
    [0x52, 0xc4, 0x7a],
    [0xe8, 0x58, 0x5c],
    [0xa9, 0x7f, 0xe8],
    [0xe6, 0xd2, 0x4a],
    [0x3f, 0xc9, 0xcb],
    [0xf0, 0x86, 0xc0],
    [0xa8, 0x76, 0x4e],
    [0x8b, 0x96, 0xa8],
    [0x9c, 0xb0, 0x38],
    [0x53, 0x62, 0xc9],
];
/// Digits are amounts, so they go along a ramp through these.
const RAMP: [Colour; 4] = [[0x3b, 0x4c, 0xa8], [0x2f, 0xb0, 0xa8], [0xf7, 0xe8, 0x8a], [0xe8, 0x4c, 0x3c]];

pub struct Palette {
    /// For each of the frame's glyphs.
    pub glyphs: Vec<Colour>,
    /// The blank's colour, which is also drawn beyond the grid.
    pub background: Colour,
}

impl Palette {
    pub fn of(frame: &Frame) -> Self {
        let given = || frame.glyphs.iter().filter_map(|glyph| Some((glyph.character, glyph.colour?)));
        let has_dark_cells = given().next().is_some() && given().all(|(_, colour)| brightness(colour) < 64);
        let background = frame.outside.colour.unwrap_or(if has_dark_cells { LIGHT } else { DARK });

        // `draw` may use a character of the legend without naming its colour again.
        let mut chosen: FxHashMap<char, Colour> = given().collect();
        chosen.insert(frame.outside.character, background);
        let ink = if brightness(background) < 128 { LIGHT } else { DARK };
        // Where the blank is a digit, a dot is how `draw` shows that a cell has nothing of note.
        if frame.outside.character.is_ascii_digit() {
            chosen.entry('.').or_insert(blend(background, ink, 16, 256));
        }
        let shades =
            [0, 96, 160].into_iter().flat_map(|part| ACCENTS.map(|accent| blend(accent, ink, part, 256)));
        let mut fresh = [ink].into_iter().chain(shades.cycle());
        let digits = frame.glyphs.iter().filter_map(|glyph| glyph.character.to_digit(10));
        let highest_digit = digits.max().filter(|&digit| digit > 1);

        let colour = |glyph: &Glyph| {
            glyph.colour.unwrap_or_else(|| {
                *chosen.entry(glyph.character).or_insert_with(|| {
                    match glyph.character.to_digit(10).zip(highest_digit) {
                        Some((digit, highest)) => ramp(digit.into(), highest.into()),
                        None => fresh.next().unwrap_or(ink),
                    }
                })
            })
        };
        Self { glyphs: frame.glyphs.iter().map(colour).collect(), background }
    }
}

fn ramp(part: u64, whole: u64) -> Colour {
    let along = part * (RAMP.len() as u64 - 1);
    let stop = (along / whole) as usize;
    blend(RAMP[stop], RAMP[(stop + 1).min(RAMP.len() - 1)], along % whole, whole)
}

/// From 0 to 255, as the eye weighs the channels.
fn brightness([red, green, blue]: Colour) -> u32 {
    (3 * u32::from(red) + 6 * u32::from(green) + u32::from(blue)) / 10
}
