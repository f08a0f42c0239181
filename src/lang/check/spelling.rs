//! Constants as a rule file would write them. Saves and reports hold these spellings, so they never change.

use super::Checker;
use super::value::{Atom, Key, Term, Ty, Value};
use crate::grid::geometry::Point;
use crate::lang::resolve::builtin::{self, Builtin};
use crate::lang::syntax::Text;

impl Checker<'_> {
    /// A number, a name, a direction, a string, or a list of these.
    pub fn spell(&self, value: &Value) -> Option<String> {
        let number = |term: &Term| self.fixed(*term).map(|number| self.spell_number(term.ty, number));
        crate::base::recursion::deeper(|| match value {
            Value::Term(term) => number(term),
            Value::Decimal(decimal) => Some(spell_decimal(*decimal)),
            Value::Text(text) => Some(Text::spell(text)),
            Value::Offset(offset) => Some(spell_offset(*offset)),
            Value::Variant(id) => Some(self.names.declarations[*id].name.text.clone()),
            Value::Range(low, high) => Some(format!("{}..{}", number(low)?, number(high)?)),
            Value::List(entries) => {
                let items: Option<Vec<String>> = entries.items.iter().map(|item| self.spell(item)).collect();
                Some(format!("[{}]", items?.join(", ")))
            }
            _ => None,
        })
    }

    pub fn spell_number(&self, ty: Ty, number: i64) -> String {
        match ty {
            Ty::Bool => (number != 0).to_string(),
            Ty::Int => number.to_string(),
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

pub fn spell_offset(offset: Point) -> String {
    let is_it = |name: &&str| matches!(builtin::named(name), Some(Builtin::Direction(x, y)) if builtin::direction(x, y) == offset);
    builtin::names().find(is_it).map(str::to_owned).unwrap_or_else(|| {
        let axes = offset.iter().rposition(|&c| c != 0).map_or(2, |last| last.max(1) + 1);
        format!("({})", offset[..axes].iter().map(i64::to_string).collect::<Vec<_>>().join(", "))
    })
}

pub fn spell_decimal(decimal: f64) -> String {
    let text = decimal.to_string();
    if text.contains('.') { text } else { text + ".0" }
}
