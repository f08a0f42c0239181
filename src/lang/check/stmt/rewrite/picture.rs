//! Reads the two pictures of a rewrite, in the legend's characters.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::grid::geometry::{AXES, ORIGIN, Point};
use crate::ir::Symbol;
use crate::lang::check::prelude::*;
use crate::lang::check::stmt::assign::Place;
use crate::lang::syntax::{Expr, ExprKind, Replacement};

const PARTS: [&str; AXES] = ["cell", "row", "slice", "stack"];

/// Both pictures, as they are written.
pub struct Pictures {
    pub size: Point,
    /// In reading order.
    pub cells: Vec<Cell>,
    /// The layers that they test and write.
    pub layers: Vec<SlotId>,
}

pub struct Cell {
    pub place: Point,
    /// Empty if anything will do.
    pub from: Arc<[Arc<Symbol>]>,
    pub to: Option<Arc<Symbol>>,
}

impl Cell {
    /// What it writes, if that is not always there already.
    pub fn change(&self) -> Option<&Symbol> {
        let is_new =
            |to: &&Symbol| self.from.is_empty() || self.from.iter().any(|from| from.values != to.values);
        self.to.as_deref().filter(is_new)
    }

    /// Its characters, by which equal cells are known.
    pub fn spelling(&self) -> (Vec<char>, Option<char>) {
        (self.from.iter().map(|from| from.character).collect(), self.to.as_ref().map(|to| to.character))
    }
}

/// One picture. A cell is the characters that it may be, and none for `?`.
#[derive(Default)]
struct Sketch {
    cells: Vec<(Point, Vec<char>, Span)>,
    /// On each axis, the length of the first part that ran along it, and its place.
    lengths: [Option<(usize, Span)>; AXES],
}

impl Sketch {
    fn size(&self) -> Point {
        self.lengths.map(|length| length.map_or(1, |length| length.0 as i64))
    }

    fn spell_size(&self, axes: usize) -> String {
        self.size()[..axes].iter().map(i64::to_string).collect::<Vec<_>>().join(" by ")
    }
}

/// Each character's position in the legend.
type Alphabet = FxHashMap<char, usize>;

impl<'a> Checker<'a> {
    pub(super) fn pictures(&mut self, written: &'a Replacement, ignoring: &'a [Expr]) -> Lowered<Pictures> {
        self.spend(self.declared.legend.len(), Cost::Glance, written.span)?;
        let alphabet: Alphabet =
            self.declared.legend.iter().map(|entry| entry.glyph.character).zip(0..).collect();
        let (from, to) = (self.sketch(&written.from, &alphabet), self.sketch(&written.to, &alphabet));
        let (from, to, layers) = (from?, to?, self.rewritten_layers(ignoring)?);
        let axes =
            [from.size(), to.size()].map(|size| size.iter().rposition(|&side| side > 1).unwrap_or(0) + 1);
        if from.size() != to.size() {
            let (axes, hint) =
                (axes[0].max(axes[1]).max(2), "both pictures have one size, and `?` leaves a cell as it is");
            let message = format!(
                "this picture is {}, but the first is {}",
                to.spell_size(axes),
                from.spell_size(axes)
            );
            return Err(self.blame_with(
                written.to.span,
                Diagnostic::error(message).with_hint(hint),
                &[(written.from.span, "the first")],
            ));
        } else if axes[0] > self.grid.shape.dimensions {
            let grid = self.grid.shape.dimensions;
            let message = format!("this picture has {} dimensions, and the grid has {grid}", axes[0]);
            return Err(self.fail(written.from.span, message));
        } else if let Some(&(.., span)) = to.cells.iter().find(|cell| cell.1.len() > 1) {
            let hint = "for a choice, put a rewrite for each between `{` and `}`";
            return Err(self.advise(span, "only the first picture may have a set of characters", hint));
        }
        let named: usize = from.cells.iter().map(|cell| cell.1.len() + 1).sum();
        self.spend(named * layers.len(), Cost::Part, written.span)?;
        let symbol = |&character: &char| {
            let given: FxHashMap<SlotId, i64> =
                self.declared.legend[alphabet[&character]].values.iter().copied().collect();
            let value =
                |slot: SlotId| given.get(&slot).copied().unwrap_or(self.out.slots[slot.index()].blank());
            Arc::new(Symbol { character, values: layers.iter().map(|&slot| (slot, value(slot))).collect() })
        };
        let cells = from.cells.iter().zip(&to.cells).map(|((place, from, _), (_, to, _))| Cell {
            place: *place,
            from: from.iter().map(symbol).collect(),
            to: to.first().map(symbol),
        });
        Ok(Pictures { size: from.size(), cells: cells.collect(), layers })
    }

    /// The layers that the legend names, but for those that are ignored.
    fn rewritten_layers(&mut self, ignoring: &'a [Expr]) -> Lowered<Vec<SlotId>> {
        let mut layers: Vec<SlotId> =
            self.declared.legend.iter().flat_map(|entry| &entry.values).map(|pair| pair.0).collect();
        self.fuel.burn(layers.len(), Cost::Glance);
        layers.sort_unstable();
        layers.dedup();
        for layer in ignoring {
            let ignored = match self.place(layer)? {
                Place::Layer(slot, _) => slot.0..slot.0 + 1,
                Place::Family(first, family) => first.0..first.0 + family.members.len() as u32,
                Place::Var(_, term) => return Err(self.mismatch("a layer", &term.into(), layer.span)),
            };
            layers.retain(|slot| !ignored.contains(&slot.0));
        }
        Ok(layers)
    }

    fn sketch(&mut self, picture: &'a Expr, alphabet: &Alphabet) -> Lowered<Sketch> {
        let (value, mut sketch) = (self.expr(picture)?, Sketch::default());
        let axis = if let Value::List(list) = &value { list.height } else { 0 };
        if axis >= AXES {
            return Err(self.fail(picture.span, format!("a picture has at most {AXES} dimensions")));
        }
        self.sketch_part((&value, picture), (ORIGIN, axis), alphabet, &mut sketch).map(|()| sketch)
    }

    /// Adds the part that starts at a corner and runs along an axis. `written` spells it, or else something around it.
    fn sketch_part(
        &mut self,
        (value, written): (&Value, &Expr),
        (mut corner, axis): (Point, usize),
        alphabet: &Alphabet,
        sketch: &mut Sketch,
    ) -> Lowered<()> {
        let length = match value {
            Value::Text(row) if axis == 0 => {
                let cells = self.sketch_row(row, written, alphabet)?;
                let [_, y, z, w] = corner;
                let length = cells.len();
                sketch.cells.extend((0..).zip(cells).map(|(x, (set, span))| ([x, y, z, w], set, span)));
                length
            }
            Value::List(list) if axis > 0 => {
                for (position, item) in list.items.iter().enumerate() {
                    let spelt =
                        if let ExprKind::List(items) = &written.kind { items.get(position) } else { None };
                    corner[axis] = position as i64;
                    self.sketch_part((item, spelt.unwrap_or(written)), (corner, axis - 1), alphabet, sketch)?;
                }
                list.items.len()
            }
            _ => {
                let wanted =
                    if axis == 0 { "a picture".into() } else { format!("a list of {}s", PARTS[axis]) };
                let error = Diagnostic::error(format!("expected {wanted}, found {}", self.noun(value)));
                let hint =
                    "a picture is known before the run: a string, a list of rows, or a list of lists of rows";
                return Err(self.blame(written.span, error.with_hint(hint)));
            }
        };
        self.within(Limit::Radius, length.saturating_sub(1) as u128, written.span)?;
        let (expected, first) = *sketch.lengths[axis].get_or_insert((length, written.span));
        if length == 0 {
            return Err(self.fail(written.span, format!("this has no {}s", PARTS[axis])));
        } else if length != expected {
            let message = format!("this has {}, but the first has {expected}", counted(length, PARTS[axis]));
            return Err(self.blame_with(written.span, Diagnostic::error(message), &[(first, "the first")]));
        }
        Ok(())
    }

    /// The cells of a row, each with its place. A character of the legend always means itself.
    fn sketch_row(
        &mut self,
        row: &str,
        written: &Expr,
        alphabet: &Alphabet,
    ) -> Lowered<Vec<(Vec<char>, Span)>> {
        self.spend(row.len(), Cost::Part, written.span)?;
        let mut start = written.span.start as usize + 1;
        let mut characters = row.chars().map(|character| {
            let bytes = start..start + character.len_utf8() + usize::from(matches!(character, '"' | '\\'));
            start = bytes.end;
            (character, if let ExprKind::Text(_) = written.kind { Span::new(bytes) } else { written.span })
        });
        let mut cells = Vec::new();
        while let Some((character, span)) = characters.next() {
            cells.push(match character {
                _ if alphabet.contains_key(&character) => (vec![character], span),
                '?' => (Vec::new(), span),
                '[' => self.set_of_characters(&mut characters, span, alphabet)?,
                _ => return Err(self.not_in_legend(character, span)),
            });
        }
        Ok(cells)
    }

    /// Reads on from a `[` to its `]`.
    fn set_of_characters(
        &mut self,
        characters: &mut impl Iterator<Item = (char, Span)>,
        start: Span,
        alphabet: &Alphabet,
    ) -> Lowered<(Vec<char>, Span)> {
        let mut set = Vec::new();
        for (character, span) in characters {
            match character {
                ']' if set.is_empty() => return Err(self.fail(start.to(span), "this set has no characters")),
                ']' => {
                    set.sort_unstable();
                    set.dedup();
                    return Ok((set, start.to(span)));
                }
                _ if alphabet.contains_key(&character) => set.push(character),
                _ => return Err(self.not_in_legend(character, span)),
            }
        }
        Err(self.advise(start, "this `[` is never closed", "`[ab]` is one cell that may be `a` or `b`"))
    }

    #[cold]
    fn not_in_legend(&mut self, character: char, span: Span) -> Stop {
        let legend: String = self.declared.legend.iter().map(|entry| entry.glyph.character).collect();
        let hint = match character {
            '*' | '_' => "`?` stands for any cell".into(),
            '/' | '|' => "the rows of a picture are a list, as in `[\"ab\", \"cd\"]`".into(),
            _ => format!("its characters are {}", quote(&legend)),
        };
        self.advise(span, format!("the legend has no {}", quote(&character.to_string())), hint)
    }
}
