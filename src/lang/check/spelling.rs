//! Constants as a rule file would write them. Saves and reports hold these spellings, so they never change.

use super::prelude::*;
use crate::grid::geometry::Point;
use crate::ir::Decimal;
use crate::lang::resolve::builtin::{self, Builtin};
use crate::lang::syntax::Text;

impl Checker<'_> {
    /// A number, a name, a direction, a string, or a list of these.
    pub fn literal(&self, value: &Value) -> Option<String> {
        let number =
            |term: &Term| self.fixed(*term).map(|number| self.declared.spell_number(term.ty, number));
        crate::base::recursion::deeper(|| match value {
            Value::Term(term) => number(term),
            Value::Text(text) => Some(Text::spell(text)),
            Value::Offset(offset) => Some(spell_offset(*offset)),
            Value::Point(vector) if vector.known == NodeId::TRUE => {
                let [x, y, z, w] = vector.cell.map(|id| self.nodes.value(id));
                Some(spell_offset([x?, y?, z?, w?]))
            }
            Value::Variant(id) => Some(self.names.declarations[*id].name.text.clone()),
            Value::Range(low, high) => Some(format!("{}..{}", number(low)?, number(high)?)),
            Value::List(entries) => {
                let items: Option<Vec<String>> =
                    entries.items.iter().map(|item| self.literal(item)).collect();
                Some(format!("[{}]", items?.join(", ")))
            }
            _ => None,
        })
    }
}

pub fn spell_offset(offset: Point) -> String {
    let is_it = |name: &&str| matches!(builtin::named(name), Some(Builtin::Direction(x, y)) if builtin::direction(x, y) == offset);
    builtin::names().find(is_it).map(str::to_owned).unwrap_or_else(|| spell_point(offset))
}

pub fn spell_point(point: Point) -> String {
    let axes = point.iter().rposition(|&c| c != 0).map_or(2, |last| last.max(1) + 1);
    format!("({})", point[..axes].iter().map(i64::to_string).collect::<Vec<_>>().join(", "))
}

pub fn spell_decimal(decimal: Decimal) -> String {
    let text = f64::from(decimal).to_string();
    if text.contains('.') { text } else { text + ".0" }
}
