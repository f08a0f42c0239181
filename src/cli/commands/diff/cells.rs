//! Two worlds in, the cells where they differ out.
//!
//! Worlds are compared by the layers that they share. If either has a layer of its own, the legend's characters are
//! compared too, as they are all that the two have in common there. `draw` never counts. A cell that lies off one
//! grid is blank in that world.

use crate::api::World;
use crate::base::{Error, quote};
use crate::grid::geometry::{Point, Rect};
use crate::grid::sheet::Sheet;
use crate::ir::{Program, SlotId};
use crate::run::value::Value;

/// What is compared between the worlds of two rule files.
pub struct Basis(Vec<Aspect>);

enum Aspect {
    /// Its slot in each world.
    Layer([SlotId; 2]),
    /// Every character of both legends, each world's states as positions among those, and its blank.
    Legend { characters: Vec<char>, tables: [Vec<i64>; 2], blanks: [i64; 2] },
}

/// Two worlds that are not the same.
pub struct Difference<'a> {
    /// Both worlds, for each aspect in which they differ.
    sheets: Vec<(&'a Aspect, [Sheet; 2])>,
}

impl Basis {
    pub fn of(worlds: [&World; 2]) -> Result<Self, Error> {
        let [a, b] = worlds.map(|world| &*world.rules.program);
        let by_name: rustc_hash::FxHashMap<&str, SlotId> =
            b.layers().map(|id| (&*b.slot(id).name, id)).collect();
        let shared = a.layers().filter_map(|id| {
            let twin = *by_name.get(&*a.slot(id).name)?;
            (a.slot(id).ty == b.slot(twin).ty).then_some(Aspect::Layer([id, twin]))
        });
        let mut aspects: Vec<Aspect> = shared.collect();
        if aspects.len() < a.layers().count().max(by_name.len()) {
            let blanks = [worlds[0].frame()?.outside.character, worlds[1].frame()?.outside.character];
            let legend = |program: &Program| -> Vec<char> {
                program.legend.iter().map(|entry| entry.glyph.character).chain(['?']).collect()
            };
            let mut characters = [legend(a), legend(b), blanks.into()].concat();
            characters.sort_unstable();
            characters.dedup();
            let position = |character: char| characters.partition_point(|&other| other < character) as i64;
            let tables = [a, b].map(|program| legend(program).into_iter().map(position).collect());
            aspects.push(Aspect::Legend { tables, blanks: blanks.map(position), characters });
        }
        Ok(Self(aspects))
    }

    /// Adds to `bytes` the size of what it compares.
    pub fn compare(&self, worlds: [&World; 2], bytes: &mut u64) -> Result<Option<Difference<'_>>, Error> {
        let mut sheets = Vec::new();
        for aspect in &self.0 {
            let both = [aspect.read(worlds, 0)?, aspect.read(worlds, 1)?];
            *bytes += both[0].bytes();
            if both[0] != both[1] {
                sheets.push((aspect, both));
            }
        }
        Ok((!sheets.is_empty()).then_some(Difference { sheets }))
    }
}

impl Aspect {
    /// One world's cells. Around a finite grid lies the same value in both, so that equal worlds give equal sheets.
    fn read(&self, worlds: [&World; 2], side: usize) -> Result<Sheet, Error> {
        let (world, judge) = (worlds[side], usize::from(!worlds[0].grid().shape.is_endless()));
        let grid = world.grid();
        let (sheet, blank) = match self {
            Self::Layer(slots) => {
                (world.sheet(slots[side])?, worlds[judge].rules.program.slot(slots[judge]).blank())
            }
            Self::Legend { tables, blanks, .. } => (world.states()?.translated(&tables[side]), blanks[judge]),
        };
        let is_ready = grid.shape.is_endless() || sheet.background() == blank;
        Ok(if is_ready { sheet } else { sheet.rebased(blank, &grid.extent()) })
    }
}

impl Difference<'_> {
    pub fn holds_at(&self, cell: Point) -> bool {
        self.sheets.iter().any(|(_, [a, b])| a.get(cell) != b.get(cell))
    }

    /// The cells that differ, unless the backgrounds do.
    pub fn cells(&self) -> Option<Sheet> {
        let mut cells = Sheet::new(0);
        for (_, [a, b]) in &self.sheets {
            if a.background() != b.background() {
                return None;
            }
            let mut bits = a.clone();
            for (corner, squares) in b.tiles() {
                let words = bits.tile_mut(corner, squares.len()).as_flattened_mut();
                words.iter_mut().zip(squares.as_flattened()).for_each(|(word, other)| *word ^= other);
            }
            for (corner, squares) in bits.tiles() {
                let rows = &mut cells.tile_mut(corner, 1)[0];
                squares.as_flattened().iter().enumerate().for_each(|(at, word)| rows[at % 64] |= word);
            }
        }
        Some(cells)
    }

    /// A rectangle outside which both worlds are background.
    pub fn bounds(&self) -> Rect {
        let sheets = self.sheets.iter().flat_map(|(_, both)| both);
        sheets.fold(Rect::EMPTY, |all, sheet| all.hull(&sheet.bounds()))
    }

    /// The first thing that differs at a cell, with its value in each world.
    pub fn at(&self, cell: Point, program: &Program) -> Option<(String, [String; 2])> {
        let (aspect, both) = self.sheets.iter().find(|(_, [a, b])| a.get(cell) != b.get(cell))?;
        let values = both.each_ref().map(|sheet| sheet.get(cell));
        Some(match aspect {
            Aspect::Layer([id, _]) => {
                let slot = program.slot(*id);
                (quote(&slot.name), values.map(|value| Value::of(&slot.ty, value).to_string()))
            }
            Aspect::Legend { characters, .. } => {
                ("the character".into(), values.map(|value| quote(&characters[value as usize].to_string())))
            }
        })
    }
}
