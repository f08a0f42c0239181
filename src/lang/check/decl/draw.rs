//! The `draw` block and the legend as one field of glyphs. An entry does not match where it would be an error.

use crate::ir::{Drawing, Fold, Glyph, Reduction};
use crate::lang::check::expr::chance::Draws;
use crate::lang::check::prelude::*;
use crate::lang::check::scope::{Context, Within};
use crate::lang::syntax::Drawn;

/// For the numbers from -1 to 10.
const DIGITS: &str = "-0123456789+";
/// The most colours in a gradient.
const SHADES: i64 = 256;
/// A number whose range is wider than this has no stated ends, as with an `int` or a distance.
const WIDEST_STATED: u64 = 1 << 24;
/// A gradient takes larger numbers as these, so that scaling one cannot overflow.
const SHADED: Interval = Interval::new(-1 << 40, 1 << 40);

/// The glyphs so far, and where each entry draws which.
struct Canvas {
    glyphs: Vec<Glyph>,
    pairs: Vec<(NodeId, NodeId)>,
    /// Where no entry matches, which only the warnings need.
    rest: NodeId,
}

impl<'a> Checker<'a> {
    pub fn drawing(&mut self) -> Drawing {
        let glyphs = self
            .declared
            .legend
            .iter()
            .map(|entry| entry.glyph)
            .chain([Glyph { character: '?', colour: None }])
            .collect();
        let mut canvas = Canvas { glyphs, pairs: Vec::new(), rest: NodeId::TRUE };
        let draws = std::mem::replace(&mut self.draws, Draws::of("draw"));
        for entry in self.declared.drawn {
            self.bindings.is_tunable &= !canvas.pairs.is_empty();
            let context = Context { within: Within::Drawing, ..Context::default() };
            let _ = self.in_context(context, |this| this.nested(|this| this.drawn_entry(entry, &mut canvas)));
        }
        self.draws = draws;
        canvas.pairs.push((NodeId::TRUE, self.declared.legend_state));
        Drawing { glyph: self.nodes.first_of(&canvas.pairs), glyphs: canvas.glyphs }
    }

    fn drawn_entry(&mut self, entry: &'a Drawn, canvas: &mut Canvas) -> Lowered<()> {
        // The result is the position of a glyph, absent where the entry does not match.
        let matched = self.for_any_rotation(entry.span, &mut |this| {
            let mut pairs = Vec::new();
            this.each(&entry.each, &mut |this| {
                let mark = this.pending.len();
                let holds =
                    entry.filter.as_ref().map_or(Ok(NodeId::TRUE), |filter| this.condition(filter))?;
                let value = this.guarded(holds, |this| this.expr(&entry.value))?;
                let glyph = this.cases(&value, entry.span, &mut |this, case| {
                    this.glyph(case, (entry, holds), &mut canvas.glyphs)
                })?;
                let (glyph, failing) = (this.as_term(&glyph, "", entry.span)?, this.failing_since(mark));
                let when = this.nodes.and(holds, glyph.known);
                pairs.push((this.nodes.and_not(when, failing), glyph.node));
                Ok(())
            })?;
            let known = this.nodes.joined(
                Op::Or,
                &pairs.iter().map(|pair| pair.0).collect::<Vec<_>>(),
                NodeId::FALSE,
            );
            Ok(Term { node: this.nodes.first_of(&pairs), known, ty: Ty::Int }.into())
        })?;
        let matched = self.as_term(&matched, "", entry.span)?;
        if self.lints.is_some() {
            self.observe_drawn(entry.span, matched.known, canvas.rest);
            canvas.rest = self.nodes.and_not(canvas.rest, matched.known);
        }
        canvas.pairs.push((matched.known, matched.node));
        Ok(())
    }

    /// Adds the glyphs that a value can draw, and gives the position of the one that it does.
    fn glyph(
        &mut self,
        value: &Value,
        (entry, holds): (&Drawn, NodeId),
        glyphs: &mut Vec<Glyph>,
    ) -> Lowered<Value> {
        let (first, span) = (glyphs.len() as i64, entry.value.span);
        if let Value::Text(text) = value {
            glyphs.push(Glyph {
                character: self.character(text, span)?,
                colour: self.gradient(&entry.colours, false)?.at(0, 0),
            });
            return Ok(self.int(first).into());
        }
        let wanted = "a character or a number";
        let term = self.as_term(value, wanted, span)?;
        if term.ty != Ty::Int {
            let message = format!("expected {wanted}, found {}", self.declared.type_noun(term.ty));
            return Err(self.advise(span, message, "an entry reads `\"#\" where condition`"));
        }
        let gradient = self.gradient(&entry.colours, true)?;
        let (digit, mut shades) = (self.nodes.clamped(term.node, Interval::new(-1, 10)), 1);
        let mut position = self.nodes.with_constant(Op::Add, digit, 1);
        if entry.colours.len() == 2 && !Interval::new(0, 9).covers(self.nodes.range(term.node)) {
            let drawn = self.nodes.and(holds, term.known);
            let (shade, count) = self.shade(term.node, drawn);
            shades = count;
            position = self.nodes.with_constant(Op::Mul, position, shades as i64);
            position = self.nodes.binary(Op::Add, position, shade);
        }
        for (at, character) in DIGITS.chars().enumerate() {
            let colour = |shade| {
                if shades == 1 { gradient.at(at.clamp(1, 10) - 1, 9) } else { gradient.at(shade, shades - 1) }
            };
            glyphs.extend((0..shades).map(|shade| Glyph { character, colour: colour(shade) }));
        }
        Ok(Term { node: self.nodes.with_constant(Op::Add, position, first), ..term }.into())
    }

    /// Where a number lies along a gradient, and out of how many shades. The gradient spans 0 to 9 and the number's
    /// range or, if that has no stated ends, its values at the cells that are `drawn`.
    fn shade(&mut self, number: NodeId, drawn: NodeId) -> (NodeId, usize) {
        let is_stated = self.nodes.range(number).high.abs_diff(self.nodes.range(number).low) <= WIDEST_STATED;
        let number = self.nodes.clamped(number, SHADED);
        let range = self.nodes.range(number).hull(Interval::new(0, 9));
        let [low, high] =
            [(range.low, Fold::Min, 0), (range.high, Fold::Max, 9)].map(|(end, fold, start)| {
                if is_stated || end == start {
                    return self.nodes.constant(end);
                }
                let filler = self.nodes.constant(start);
                let value = self.nodes.select(drawn, number, filler);
                self.nodes.add(Node::Reduce(Reduction { fold, start }, value))
            });
        // A multiple of 9 steps gives each digit its usual colour while nothing larger is drawn.
        let last = if is_stated { (range.high - range.low).min(SHADES - 1) } else { (SHADES - 1) / 9 * 9 };
        let (above, width) = (self.nodes.binary(Op::Sub, number, low), self.nodes.binary(Op::Sub, high, low));
        let scaled = self.nodes.with_constant(Op::Mul, above, last);
        let shade = if self.nodes.value(width) == Some(last) {
            above
        } else {
            self.nodes.binary(Op::Div, scaled, width)
        };
        (self.nodes.clamped(shade, Interval::new(0, last)), last as usize + 1)
    }
}
