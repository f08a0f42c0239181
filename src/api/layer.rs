//! What a rule file says of its layers.

use std::ops::RangeInclusive;

use super::Rules;
use crate::base::wording::suggest;
use crate::base::{Error, quote};
use crate::ir::{Role, SlotId, Storage, Type};

/// A layer, or a top-level `let` with a value at each cell.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Layer {
    /// A family's member is named as `wind[N]`.
    pub name: String,
    /// The numbers that a cell may hold. A bool is 0 or 1, and an enum's name is its position.
    pub range: RangeInclusive<i64>,
    /// Whether it holds bools.
    pub is_bool: bool,
    /// An enum's names, in order. Other layers have none.
    pub names: Vec<String>,
}

impl Layer {
    pub(crate) fn of(slot: &Storage) -> Self {
        Self {
            name: slot.name.clone(),
            range: slot.range.low..=slot.range.high,
            is_bool: slot.ty == Type::Bool,
            names: if let Type::Enum(names) = &slot.ty { names.to_vec() } else { Vec::new() },
        }
    }

    /// NumPy's name for the type that its values are given out in: `bool`, or the smallest signed integer that
    /// holds them all, from `int8` to `int64`. With a sign, a difference of two arrays does not wrap round.
    pub fn dtype(&self) -> &'static str {
        match (!self.range.start()).max(*self.range.end()) {
            _ if self.is_bool => "bool",
            ..0x80 => "int8",
            0x80..0x8000 => "int16",
            0x8000..0x8000_0000 => "int32",
            _ => "int64",
        }
    }
}

impl Rules {
    /// The layers, in the order of the file.
    pub fn layers(&self) -> Vec<Layer> {
        self.program.layers().map(|slot| Layer::of(self.program.slot(slot))).collect()
    }

    /// A layer or a top-level `let`, by name.
    pub fn layer(&self, name: &str) -> Result<Layer, Error> {
        self.readable(name).map(|slot| Layer::of(self.program.slot(slot)))
    }

    pub(crate) fn readable(&self, name: &str) -> Result<SlotId, Error> {
        let slots = (0..).map(SlotId).zip(&self.program.slots).filter(|(_, slot)| slot.role != Role::Scratch);
        slots.clone().find(|(_, slot)| slot.name == name).map(|(id, _)| id).ok_or_else(|| {
            let error = Error::usage(format!("there is no layer named {}", quote(name)));
            let names = slots.map(|(_, slot)| slot.name.as_str());
            if names.clone().next().is_some() { error.with_hint(suggest(name, names)) } else { error }
        })
    }

    pub(crate) fn writable(&self, name: &str) -> Result<SlotId, Error> {
        let slot = self.readable(name)?;
        if self.program.slot(slot).role == Role::Declared {
            return Ok(slot);
        }
        Err(Error::usage(format!("{} is a `let`, and only a layer can be given values", quote(name))))
    }
}
