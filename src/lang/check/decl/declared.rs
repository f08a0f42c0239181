//! What a file's declarations have come to, and the questions about types that only those can answer.

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::ir::{Decimal, LegendEntry, Type};
use crate::lang::check::prelude::*;
use crate::lang::check::spelling::{spell_decimal, spell_offset};
use crate::lang::check::value::{Atom, Key};
use crate::lang::syntax::{Drawn, Text};

#[derive(Default)]
pub struct Declared<'a> {
    pub enums: IndexSet<Arc<[String]>, FxBuildHasher>,
    /// For each declaration of an enum's value, the enums that have it and its position there.
    pub variants: FxHashMap<usize, Vec<(Ty, i64)>>,
    /// The layers of each enum.
    pub holders: FxHashMap<Ty, Vec<SlotId>>,
    pub orders: Vec<Order>,
    pub layers: usize,
    pub drawn: &'a [Drawn],
    pub legend: Vec<LegendEntry>,
    /// The position of the entry that draws each cell.
    pub legend_state: NodeId,
    /// Where each is declared, its name and its value.
    pub params: Vec<(Span, String, String)>,
}

pub struct Order {
    pub items: Vec<Value>,
    pub var: VarId,
    /// Reads `var`: how many items have gone to the back.
    pub rotation: NodeId,
}

impl Declared<'_> {
    /// Every value of a type.
    pub fn range_of(&self, ty: Ty) -> Interval {
        match ty {
            Ty::Bool => Interval::BOOL,
            Ty::Int => Interval::FULL,
            Ty::Decimal => Decimal::CODES,
            Ty::Enum(id) => Interval::new(0, self.enums[id as usize].len() as i64 - 1),
        }
    }

    pub fn shown_type(&self, ty: Ty) -> Type {
        match ty {
            Ty::Bool => Type::Bool,
            Ty::Int => Type::Int,
            Ty::Decimal => Type::Decimal,
            Ty::Enum(id) => Type::Enum(self.enums[id as usize].clone()),
        }
    }

    pub fn type_noun(&self, ty: Ty) -> String {
        match ty {
            Ty::Bool => "a bool".into(),
            Ty::Int => "a number".into(),
            Ty::Decimal => "a decimal".into(),
            Ty::Enum(id) => {
                format!("one of {{ {} }}", listed(self.enums[id as usize].iter().cloned()))
            }
        }
    }

    pub fn spell_number(&self, ty: Ty, number: i64) -> String {
        match ty {
            Ty::Bool => (number != 0).to_string(),
            Ty::Int => number.to_string(),
            Ty::Decimal => spell_decimal(Decimal(number)),
            Ty::Enum(id) => self.enums[id as usize][number as usize].clone(),
        }
    }

    pub fn spell_key(&self, key: &Key) -> String {
        let spell = |atom: &Atom| match *atom {
            Atom::Number(ty, number) => self.spell_number(ty, number),
            Atom::Offset(offset) => spell_offset(offset),
            Atom::Text(ref text) => Text::spell(text),
        };
        key.iter().map(spell).collect::<Vec<_>>().join(", ")
    }
}
