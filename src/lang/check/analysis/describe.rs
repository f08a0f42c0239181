//! What each name has stood for, in words, for an editor to show.

use rustc_hash::FxHashMap;

use crate::base::wording::shorten;
use crate::lang::check::prelude::*;
use crate::lang::check::scope::Binding;

/// A loop's variable or an argument has many values. So many are described.
pub const MOST_DESCRIBED: usize = 8;
const SHOWN_CHARS: usize = 120;
/// A bound this large comes from the arithmetic of ranges, and tells the reader nothing.
const LARGEST_SHOWN: u64 = 1 << 30;

/// By where the name is declared. More than [`MOST_DESCRIBED`] stand for "and others".
pub type Descriptions = FxHashMap<Span, Vec<String>>;

impl Checker<'_> {
    /// Notes the value that a name has now, if descriptions are wanted.
    pub fn describe(&mut self, id: usize) {
        let span = self.names.declarations[id].name.span;
        if let (Some(all), Binding::Bound(bound)) = (&self.descriptions, &self.bindings.states[id])
            && all.get(&span).is_none_or(|earlier| earlier.len() <= MOST_DESCRIBED)
        {
            let words = self.in_words(&bound.value);
            let earlier = self.descriptions.get_or_insert_default().entry(span).or_default();
            if !earlier.contains(&words) {
                earlier.push(words);
            }
        }
    }

    fn in_words(&self, value: &Value) -> String {
        match (value, self.literal(value)) {
            (_, Some(literal)) => format!("`{}`", shorten(&literal, SHOWN_CHARS)),
            (&Value::Term(term), _) => self.term_in_words(term),
            (Value::Family(family), _) if let Some(&first) = family.members.first() => {
                format!("a family of {}, each {}", family.members.len(), self.term_in_words(first))
            }
            _ => self.noun(value),
        }
    }

    fn term_in_words(&self, Term { node, known, ty }: Term) -> String {
        let Interval { low, high } = self.nodes.range(node);
        let range = match [low, high].map(|end| ty == Ty::Int && end.unsigned_abs() < LARGEST_SHOWN) {
            [true, true] => format!(" in {low}..{high}"),
            [true, false] => format!(" from {low} up"),
            [false, true] => format!(" up to {high}"),
            [false, false] => String::new(),
        };
        let cells = if self.nodes.is_field(node) { " at every cell" } else { "" };
        let absent = if known == NodeId::TRUE { "" } else { ", which may be absent" };
        format!("{}{range}{cells}{absent}", self.declared.type_noun(ty))
    }
}
