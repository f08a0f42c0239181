//! Builds a `rewrite` statement from the grammar's pairs.

use super::*;

impl Builder<'_, '_> {
    pub(super) fn rewrite(&mut self, parts: Parts) -> Built<Rewrite> {
        let mut rewrite = Rewrite { alternatives: Vec::new(), otherwise: None };
        for pair in parts.0 {
            let (span, rule, mut parts) = (self.span(&pair), pair.as_rule(), Parts::of(pair));
            if rule == Rule::fallback {
                rewrite.otherwise = Some((self.block(parts.take())?, span));
                continue;
            }
            let (is_all, body) = (parts.take().as_str() == "all", parts.take());
            let (replacements, shared) = match body.as_rule() {
                Rule::replacement => (vec![self.replacement(body)?], None),
                _ => (
                    body.into_inner().map(|pair| self.replacement(pair)).collect::<Built<_>>()?,
                    Some(self.terms(parts)?),
                ),
            };
            rewrite.alternatives.push(Alternative { is_all, replacements, shared, span });
        }
        Ok(rewrite)
    }

    fn replacement(&mut self, pair: Pair) -> Built<Replacement> {
        let (span, mut parts) = (self.span(&pair), Parts::of(pair));
        let (from, to) = (self.expr(parts.take())?, self.expr(parts.take())?);
        Ok(Replacement { from, to, terms: self.terms(parts)?, span })
    }

    /// The clauses, which come in any order.
    fn terms(&mut self, parts: Parts) -> Built<Terms> {
        let (mut terms, mut seen) = (Terms::default(), Vec::new());
        for pair in parts.0 {
            let rule = pair.as_rule();
            if seen.contains(&rule) {
                let message = format!("this rewrite has {} twice", quote(token::first(pair.as_str())));
                return Err(self.error(self.span(&pair), message, "").into());
            }
            seen.push(rule);
            match rule {
                Rule::flips => terms.flipping = self.names(pair),
                Rule::ignoring => terms.ignoring = self.exprs(&mut Parts::of(pair))?,
                Rule::facing => terms.facing = self.exprs(&mut Parts::of(pair))?.pop(),
                Rule::weight => terms.weight = self.exprs(&mut Parts::of(pair))?.pop(),
                _ => terms.filter = self.exprs(&mut Parts::of(pair))?.pop(),
            }
        }
        Ok(terms)
    }
}
