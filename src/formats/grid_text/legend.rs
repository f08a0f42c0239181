//! A legend's characters, arranged for looking up, and the near misses that people type for them.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use crate::base::wording::quote;
use crate::ir::{Interval, LegendEntry, Program, SlotId, Type};

/// In [`Legend::by_byte`], the bit that marks a byte which the table cannot answer for.
pub const NO_BYTE: u8 = 0x80;
/// How many characters a message lists.
const LISTED: usize = 24;

/// Characters that are taken for one another, by people or by an editor that "corrects" them.
const LOOK_ALIKES: [&str; 18] = [
    "0OoОоΟο○",
    "1lI|│¦ǀ",
    "-‐‑‒–—―−─_",
    ".·•․∙。…,",
    "#♯█■",
    "*∗✱⋆",
    "xX×✕Хх",
    "^ˆ∧↑",
    "vV∨ν↓",
    "<‹〈←",
    ">›〉→",
    "'‘’`´",
    "\"“”",
    " \u{a0}\u{2007}\u{202f}\u{3000}\t",
    "SЅ5",
    "~˜∼",
    "/⁄∕╱",
    "\\∖╲",
];

pub struct Legend {
    characters: Vec<char>,
    /// The position of the entry that leaves every layer blank.
    pub blank: Option<u32>,
    pub numbers: Option<NumberLayer>,
    /// The positions below 128 of the ASCII characters.
    pub by_byte: [u8; 256],
    by_character: OnceCell<FxHashMap<char, u32>>,
    /// How many bits a position needs.
    pub depth: usize,
}

/// The layer whose value a digit is. A separated cell may hold any number in its range.
#[derive(Clone, Debug)]
pub struct NumberLayer {
    pub slot: SlotId,
    pub name: String,
    pub range: Interval,
    /// An entry that sets no other layer, and the value that it gives this one.
    pub entry: (u32, i64),
}

impl NumberLayer {
    fn of(program: &Program) -> Option<Self> {
        let digit = |entry: &LegendEntry| entry.glyph.character.to_digit(10).map(i64::from);
        let mut digits =
            (0..).zip(&program.legend).filter_map(|(at, entry)| Some((at, entry, digit(entry)?)));
        let (slot, entry) = match (digits.clone().next(), &program.legend[..]) {
            (Some((at, first, digit)), _) => (first.values.first()?.0, (at, digit)),
            // The default legend of a layer whose range holds no digit.
            (None, [only]) if only.values.is_empty() => (SlotId(0), (0, program.slots.first()?.blank())),
            _ => return None,
        };
        let layer = program.slot(slot);
        (layer.ty == Type::Int && digits.all(|(_, entry, digit)| entry.values == [(slot, digit)]))
            .then(|| Self { slot, name: layer.name.clone(), range: layer.range, entry })
    }
}

impl Legend {
    pub fn of(program: &Program) -> Self {
        let is_blank = |entry: &LegendEntry| {
            entry.values.iter().all(|&(slot, value)| program.slot(slot).blank() == value)
        };
        Self {
            blank: program.legend.iter().position(is_blank).map(|position| position as u32),
            numbers: NumberLayer::of(program),
            ..Self::new(program.legend.iter().map(|entry| entry.glyph.character).collect())
        }
    }

    /// A legend of these characters, none of which is a blank or a number.
    pub fn new(characters: Vec<char>) -> Self {
        let mut by_byte = [NO_BYTE; 256];
        for (position, &character) in characters.iter().enumerate().take(usize::from(NO_BYTE)).rev() {
            if character.is_ascii() {
                by_byte[character as usize] = position as u8;
            }
        }
        let depth = characters.len().next_power_of_two().ilog2() as usize;
        Self { characters, blank: None, numbers: None, by_byte, by_character: OnceCell::new(), depth }
    }

    pub fn position(&self, character: char) -> Option<u32> {
        if character.is_ascii() && self.characters.len() <= usize::from(NO_BYTE) {
            return Some(self.by_byte[character as usize]).filter(|&byte| byte != NO_BYTE).map(u32::from);
        }
        let positions = || self.characters.iter().enumerate().rev().map(|(at, &c)| (c, at as u32)).collect();
        self.by_character.get_or_init(positions).get(&character).copied()
    }

    pub fn has(&self, character: char) -> bool {
        self.position(character).is_some()
    }

    pub fn blank_character(&self) -> Option<char> {
        self.blank.map(|position| self.characters[position as usize])
    }

    /// Whether no character draws an empty place: the blank is just the lowest of some amounts, or there is none.
    pub fn is_blank_a_value(&self) -> bool {
        self.blank_character().is_none_or(char::is_alphanumeric)
    }

    /// Whether a cell may be a number of more than one character.
    pub fn has_long_numbers(&self) -> bool {
        self.numbers.as_ref().is_some_and(|layer| layer.range.low < 0 || layer.range.high > 9)
    }

    /// The character in the legend that `character` was most likely meant to be.
    pub fn nearest(&self, character: char) -> Option<char> {
        let full_width =
            ('！'..='～').contains(&character).then(|| (character as u32 - 0xfee0) as u8 as char);
        let family = LOOK_ALIKES.iter().filter(|family| family.contains(character));
        let other_case = character.to_uppercase().chain(character.to_lowercase());
        other_case.chain(full_width).chain(family.flat_map(|family| family.chars())).find(|&c| self.has(c))
    }

    /// A sentence that lists the characters.
    pub fn listing(&self) -> String {
        let shown: Vec<_> = self.characters.iter().take(LISTED).map(|c| quote(&c.to_string())).collect();
        match self.characters.len() {
            0 => "the rule file has no `legend`, so no character means anything".to_owned(),
            1..=LISTED => format!("the legend has {}", shown.join(" ")),
            all => format!("the legend has {} and {} more", shown.join(" "), all - LISTED),
        }
    }
}
