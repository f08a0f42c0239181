//! Measures: scalars that are worked out between steps, whenever a front end asks for them.

use crate::ir::Measure;
use crate::lang::check::expr::chance::Draws;
use crate::lang::check::prelude::*;
use crate::lang::check::scope::Context;
use crate::lang::resolve::names::Kind;
use crate::lang::syntax::Def;

impl<'a> Checker<'a> {
    /// Lowers each measure, in the file's order.
    pub fn measures(&mut self) -> Vec<Measure> {
        let ids = 0..self.names.declarations.len();
        let lower = |id: usize| {
            let Kind::Measure(def) = self.names.declarations[id].kind else { return None };
            let draws = std::mem::replace(&mut self.draws, Draws::of(&format!("measure {}", def.name.text)));
            let context = Context { is_conditional: true, ..Context::default() };
            let lowered = self.in_context(context, |this| this.nested(|this| this.measure(id, def)));
            self.draws = draws;
            let (prelude, Term { node, known, ty }) = lowered.ok()?;
            let (name, ty) = (def.name.text.clone(), self.declared.shown_type(ty));
            Some(Measure { name, span: def.name.span, prelude, value: node, known, ty })
        };
        ids.filter_map(lower).collect()
    }

    fn measure(&mut self, id: usize, def: &'a Def) -> Lowered<Term> {
        let span = def.name.span;
        if def.name.text == "step" {
            return Err(self.advise(
                span,
                "a measure cannot be named `step`",
                "every series has that column already",
            ));
        }
        self.nodes.span = span;
        let value = self.for_any_rotation(span, &mut |this| this.formula(id, def, &[], span))?;
        let term = self.as_term(&value, "a number, a bool or an enum", span)?;
        for node in [term.node, term.known] {
            self.scalar(Term::new(node, term.ty), "a measure", span)?;
        }
        self.flush(false);
        Ok(term)
    }
}
