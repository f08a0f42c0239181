//! The legend: its entries, and the field that says which entry draws each cell.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::base::wording::is_invisible;
use crate::ir::{Glyph, LegendEntry, Type};
use crate::lang::check::prelude::*;
use crate::lang::check::stmt::assign::Place;
use crate::lang::resolve::builtin::{Builtin, Word};
use crate::lang::resolve::names::Kind;
use crate::lang::syntax::{Expr, Symbol, Text};

/// Consecutive entries that differ only in one layer, whose value rises by one from each to the next.
struct Stretch {
    first: usize,
    length: usize,
    /// The position of that layer among the first entry's values.
    rising: Option<usize>,
}

impl<'a> Checker<'a> {
    pub fn declare_legend(&mut self, symbols: &'a [Symbol]) {
        let mut seen = FxHashMap::default();
        for symbol in symbols {
            let _ = self.declaring(symbol.span, |this| this.symbol(symbol, &mut seen));
        }
    }

    /// Without a legend, the first layer is drawn as `.` and `#`, or as digits.
    pub fn default_legend(&mut self) {
        let entry = |character, values| LegendEntry { glyph: Glyph { character, colour: None }, values };
        let (first, slot) = (self.out.slots.first(), SlotId(0));
        let digits = first.filter(|first| first.ty != Type::Bool).map(|first| first.range);
        let digits =
            (0..).zip('0'..='9').filter(|&(value, _)| digits.is_some_and(|range| range.contains(value)));
        self.declared.legend = digits.map(|(value, digit)| entry(digit, vec![(slot, value)])).collect();
        if self.declared.legend.is_empty() {
            self.declared.legend.push(entry('.', Vec::new()));
            self.declared
                .legend
                .extend(first.filter(|first| first.ty == Type::Bool).map(|_| entry('#', vec![(slot, 1)])));
        }
    }

    /// The one character of a string.
    pub fn character(&mut self, text: &str, span: Span) -> Lowered<char> {
        let mut characters = text.chars();
        match (characters.next(), characters.count()) {
            (Some(only), 0) if is_invisible(only) => {
                Err(self.fail(span, format!("{} cannot be seen, so it cannot be a cell", quote(text))))
            }
            (Some(only), 0) => Ok(only),
            _ => {
                Err(self
                    .fail(span, format!("a cell is one character, and this has {}", text.chars().count())))
            }
        }
    }

    fn characters(&mut self, first: &Text, last: Option<&Text>) -> Lowered<Vec<char>> {
        let (span, last) = (first.span.to(last.unwrap_or(first).span), last.unwrap_or(first));
        let characters =
            self.character(&first.value, first.span)?..=self.character(&last.value, last.span)?;
        if characters.is_empty() {
            return Err(self.fail(span, "this range of characters runs backwards"));
        }
        self.within_or_halt(
            Limit::Characters,
            self.declared.legend.len() + characters.clone().count(),
            span,
        )?;
        characters.map(|character| self.character(character.encode_utf8(&mut [0; 4]), span)).collect()
    }

    fn symbol(&mut self, symbol: &'a Symbol, seen: &mut FxHashMap<char, Span>) -> Lowered<()> {
        self.spend(1, Cost::Expression, symbol.span)?;
        let characters = self.characters(&symbol.first, symbol.last.as_ref())?;
        let gradient = self.gradient(&symbol.colours, symbol.last.is_some())?;
        if let Some((colour, (layer, _))) = symbol.colours.first().zip(symbol.meanings.last())
            && colour.span < layer.span
        {
            return Err(self.fail(colour.span, "a colour comes last in its entry"));
        }
        let mut meanings: Vec<(SlotId, Vec<i64>, Span)> = Vec::new();
        match &symbol.meanings[..] {
            [] => {
                let hint = "name a layer after it, or write `blank`";
                return Err(self.advise(symbol.span, "this character has no meaning", hint));
            }
            [(only, None)] if self.names.is(only, Builtin::Word(Word::Blank)) => {}
            all => {
                for (layer, value) in all {
                    let (slot, values) = self.meaning(layer, value.as_ref(), characters.len())?;
                    self.spend(characters.len() + meanings.len(), Cost::Visit, layer.span)?;
                    if let Some(&(.., first)) = meanings.iter().find(|other| other.0 == slot) {
                        let message =
                            format!("this entry sets {} twice", quote(&self.out.slots[slot.index()].name));
                        return Err(self.clash(message, layer.span, first));
                    }
                    meanings.push((slot, values, layer.span));
                }
            }
        }
        for (position, &character) in characters.iter().enumerate() {
            if let Some(first) = seen.insert(character, symbol.first.span) {
                let message = format!("the legend has {} twice", quote(&character.to_string()));
                return Err(self.clash(message, symbol.first.span, first));
            }
            let values =
                meanings.iter().map(|(slot, values, _)| (*slot, values[position % values.len()])).collect();
            let glyph = Glyph { character, colour: gradient.at(position, characters.len() - 1) };
            self.declared.legend.push(LegendEntry { glyph, values });
        }
        Ok(())
    }

    /// A layer, and its value for all of `count` characters or for each.
    fn meaning(
        &mut self,
        layer: &'a Expr,
        value: Option<&'a Expr>,
        count: usize,
    ) -> Lowered<(SlotId, Vec<i64>)> {
        if self.names.is(layer, Builtin::Word(Word::Blank)) {
            return Err(self.fail(layer.span, "`blank` stands alone, as it means that no layer is set"));
        }
        let is_variant = |id: &usize| matches!(self.names.declarations[*id].kind, Kind::Variant);
        if let (Some(variant), None) = (self.names.declared(layer).filter(is_variant), value) {
            return self.owner(variant, layer.span);
        }
        let (slot, ty) = match self.place(layer)? {
            Place::Layer(slot, term) => (slot, term.ty),
            Place::Family(_, family) => {
                return Err(self.mismatch("one layer", &Value::Family(family), layer.span));
            }
            Place::Var(_, term) => return Err(self.mismatch("a layer", &term.into(), layer.span)),
        };
        let name = |this: &Self| quote(&this.out.slots[slot.index()].name);
        let Some(value) = value else {
            if ty == Ty::Bool {
                return Ok((slot, vec![1]));
            }
            let message = format!("{} is not a bool, so it needs a value", name(self));
            return Err(self.advise(layer.span, message, "write `= …` after it"));
        };
        let given = self.expr(value)?;
        let items = if given.is_list() { self.items(&given, value.span)? } else { vec![given.clone()] };
        if given.is_list() && items.len() != count {
            let message =
                format!("this gives {} for {}", counted(items.len(), "value"), counted(count, "character"));
            return Err(self.fail(value.span, message));
        }
        let range = self.out.slots[slot.index()].range;
        let number = |item: &Value| {
            let term = self.as_type(item, ty, value.span)?;
            match self.fixed(term) {
                Some(number) if range.contains(number) => Ok(number),
                Some(number) => Err(self.fail(
                    value.span,
                    format!(
                        "{} cannot hold {number}, as its range is {}..{}",
                        name(self),
                        range.low,
                        range.high
                    ),
                )),
                None => Err(self.not_constant(value.span)),
            }
        };
        Ok((slot, items.iter().map(number).collect::<Lowered<_>>()?))
    }

    /// The one layer that can hold an enum's value.
    fn owner(&mut self, variant: usize, span: Span) -> Lowered<(SlotId, Vec<i64>)> {
        let name = &self.names.declarations[variant].name.text;
        self.spend(self.declared.variants.get(&variant).map_or(0, Vec::len), Cost::Visit, span)?;
        let mut owners =
            self.declared.variants.get(&variant).into_iter().flatten().flat_map(|(ty, position)| {
                self.declared.holders.get(ty).into_iter().flatten().map(|&slot| (slot, vec![*position]))
            });
        match (owners.next(), owners.next()) {
            (Some(only), None) => Ok(only),
            (None, _) => Err(crate::lang::check::Stop::Failed),
            (Some((first, _)), _) => {
                let hint = format!(
                    "name one, as in {}",
                    quote(&format!("{} = {name}", self.out.slots[first.index()].name))
                );
                Err(self.advise(span, format!("more than one layer can hold {}", quote(name)), hint))
            }
        }
    }

    fn load(&mut self, slot: SlotId) -> NodeId {
        self.nodes.load(slot, self.out.slots[slot.index()].range)
    }

    /// Where the layers have all these values.
    pub fn holding(&mut self, values: impl Iterator<Item = (SlotId, i64)>) -> NodeId {
        let test = |(slot, value)| {
            let load = self.load(slot);
            self.nodes.with_constant(Op::Eq, load, value)
        };
        let tests: Vec<NodeId> = values.map(test).collect();
        self.nodes.joined(Op::And, &tests, NodeId::TRUE)
    }

    fn all_blank(&mut self, slots: &[SlotId]) -> NodeId {
        let blanks: Vec<(SlotId, i64)> =
            slots.iter().map(|&slot| (slot, self.out.slots[slot.index()].blank())).collect();
        self.holding(blanks.into_iter())
    }

    pub fn occupied(&mut self) -> NodeId {
        let layers = (0..).map(SlotId).zip(&self.out.slots).filter(|(_, slot)| slot.role == Role::Declared);
        let is_blank = self.all_blank(&layers.map(|(id, _)| id).collect::<Vec<_>>());
        self.nodes.not(is_blank)
    }

    /// The position of the matching entry that names the most layers. `blank` names all that the legend does.
    pub fn state(&mut self) -> NodeId {
        let legend = std::mem::take(&mut self.declared.legend);
        let mut mentioned: Vec<SlotId> =
            legend.iter().flat_map(|entry| &entry.values).map(|pair| pair.0).collect();
        mentioned.sort_unstable();
        mentioned.dedup();
        let mut stretches = stretches(&legend);
        stretches.sort_by_key(|stretch| {
            Reverse(
                Some(legend[stretch.first].values.len())
                    .filter(|&named| named > 0)
                    .unwrap_or(mentioned.len()),
            )
        });
        let (mut pairs, is_blank) = (Vec::with_capacity(stretches.len() + 1), self.all_blank(&mentioned));
        for Stretch { first, length, rising } in stretches {
            let values = &legend[first].values;
            let fixed =
                values.iter().enumerate().filter(|&(at, _)| Some(at) != rising).map(|(_, &pair)| pair);
            let mut when = if values.is_empty() { is_blank } else { self.holding(fixed) };
            let mut position = self.nodes.constant(first as i64);
            if let Some((slot, low)) = rising.map(|at| values[at]) {
                let (load, range) = (self.load(slot), Interval::new(low, low + (length as i64 - 1)));
                let is_outside = self.nodes.outside(load, range);
                let clamped = self.nodes.clamped(load, range);
                let above = self.nodes.with_constant(Op::Sub, clamped, low);
                (when, position) =
                    (self.nodes.and_not(when, is_outside), self.nodes.binary(Op::Add, above, position));
            }
            pairs.push((when, position));
        }
        pairs.push((NodeId::TRUE, self.nodes.constant(legend.len() as i64)));
        self.declared.legend = legend;
        self.nodes.first_of(&pairs)
    }
}

/// Groups the entries, so that a range of characters costs one test and not one for each.
fn stretches(legend: &[LegendEntry]) -> Vec<Stretch> {
    let mut stretches: Vec<Stretch> = Vec::with_capacity(legend.len());
    for (position, entry) in legend.iter().enumerate() {
        if let Some(stretch) = stretches.last_mut()
            && let before = &legend[position - 1].values
            && before.len() == entry.values.len()
            && let mut changed = (0..before.len()).filter(|&at| before[at] != entry.values[at])
            && let (Some(at), None) = (changed.next(), changed.next())
            && (before[at].0, before[at].1.checked_add(1)) == (entry.values[at].0, Some(entry.values[at].1))
            && stretch.rising.is_none_or(|rising| rising == at)
        {
            (stretch.length, stretch.rising) = (stretch.length + 1, Some(at));
        } else {
            stretches.push(Stretch { first: position, length: 1, rising: None });
        }
    }
    stretches
}
