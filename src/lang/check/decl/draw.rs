//! The `draw` block and the legend as one field of glyphs. An entry does not match where it would be an error.

use crate::ir::{Drawing, Glyph};
use crate::lang::check::expr::chance::Draws;
use crate::lang::check::prelude::*;
use crate::lang::check::scope::{Context, Within};
use crate::lang::syntax::Drawn;

/// For the numbers from -1 to 10.
const DIGITS: &str = "-0123456789+";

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
                    this.glyph(case, entry, &mut canvas.glyphs)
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
    fn glyph(&mut self, value: &Value, entry: &Drawn, glyphs: &mut Vec<Glyph>) -> Lowered<Value> {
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
        glyphs.extend(
            DIGITS
                .chars()
                .enumerate()
                .map(|(at, character)| Glyph { character, colour: gradient.at(at.clamp(1, 10) - 1, 9) }),
        );
        let digit = self.nodes.clamped(term.node, Interval::new(-1, 10));
        Ok(Term { node: self.nodes.with_constant(Op::Add, digit, first + 1), ..term }.into())
    }
}
