//! A legend's characters, arranged for looking up, and the near misses that people type for them.

use crate::base::wording::quote;
use std::cell::OnceCell;

use rustc_hash::FxHashMap;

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

pub struct Legend<'a> {
    characters: &'a [char],
    /// The positions below 128 of the ASCII characters.
    pub by_byte: [u8; 256],
    by_character: OnceCell<FxHashMap<char, u32>>,
    /// How many bits a position needs.
    pub depth: usize,
}

impl<'a> Legend<'a> {
    pub fn new(characters: &'a [char]) -> Self {
        let mut by_byte = [NO_BYTE; 256];
        for (position, &character) in characters.iter().enumerate().take(usize::from(NO_BYTE)).rev() {
            if character.is_ascii() {
                by_byte[character as usize] = position as u8;
            }
        }
        let depth = characters.len().next_power_of_two().ilog2() as usize;
        Self { characters, by_byte, by_character: OnceCell::new(), depth }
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
