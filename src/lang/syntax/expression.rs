//! Ranks the grammar's flat row of operands and operators into a tree, by precedence climbing.

use super::{Binder, Builder, Built, Call, Expr, ExprKind, Operator, Over, Pair, Parts, RayEnd, Rule};
use crate::base::limits::Limit;
use crate::base::{Span, quote};
use crate::ir::Decimal;

const LOOSEST: u8 = 0;
const NOT: u8 = 4;
const COMPARISON: u8 = 5;
const NEGATION: u8 = 9;

/// An operator and how tightly it binds.
pub fn operator(text: &str) -> (Operator, u8) {
    match text {
        "or" => (Operator::Or, 1),
        "xor" => (Operator::Xor, 2),
        "and" => (Operator::And, 3),
        "==" => (Operator::Equal, COMPARISON),
        "!=" => (Operator::Unequal, COMPARISON),
        "<" => (Operator::Less, COMPARISON),
        "<=" => (Operator::AtMost, COMPARISON),
        ">" => (Operator::Greater, COMPARISON),
        ">=" => (Operator::AtLeast, COMPARISON),
        "in" => (Operator::In, COMPARISON),
        ".." => (Operator::Range, 6),
        "+" => (Operator::Add, 7),
        "-" => (Operator::Subtract, 7),
        "*" => (Operator::Multiply, 8),
        "/" => (Operator::Divide, 8),
        "%" => (Operator::Remainder, 8),
        "^" => (Operator::Power, 10),
        _ => (Operator::NotIn, COMPARISON),
    }
}

impl Builder<'_, '_> {
    pub(super) fn expr(&mut self, pair: Pair) -> Built<Expr> {
        self.climb(&mut Parts::of(pair), LOOSEST, 0)
    }

    /// The expressions that come next among the parts.
    pub(super) fn exprs(&mut self, parts: &mut Parts) -> Built<Vec<Expr>> {
        std::iter::from_fn(|| parts.optional(Rule::expr)).map(|pair| self.expr(pair)).collect()
    }

    /// The expression of a clause, if that clause comes next.
    pub(super) fn clause(&mut self, parts: &mut Parts, rule: Rule) -> Built<Option<Expr>> {
        parts.optional(rule).map(|pair| self.expr(Parts::of(pair).take())).transpose()
    }

    /// The expressions of a clause, if that clause comes next.
    pub(super) fn clauses(&mut self, parts: &mut Parts, rule: Rule) -> Built<Vec<Expr>> {
        parts.optional(rule).map_or(Ok(Vec::new()), |pair| self.exprs(&mut Parts::of(pair)))
    }

    pub(super) fn binder(&mut self, pair: Pair) -> Built<Binder> {
        let mut parts = Parts::of(pair);
        Ok(Binder { name: self.name(parts.take()), list: self.expr(parts.take())? })
    }

    /// The binders of a `for`, if one comes next.
    pub(super) fn each(&mut self, parts: &mut Parts) -> Built<Vec<Binder>> {
        parts
            .optional(Rule::each)
            .into_iter()
            .flat_map(Pair::into_inner)
            .map(|pair| self.binder(pair))
            .collect()
    }

    /// Takes operands for as long as the operators between them bind at least as tightly as `least`.
    fn climb(&mut self, parts: &mut Parts, least: u8, depth: usize) -> Built<Expr> {
        let (mut left, mut height) = self.measure(|this| this.prefixed(parts, depth))?;
        height += 1;
        self.reach(height, left.span)?;
        let mut has_compared = false;
        while let Some(sign) = parts.0.next_if(|sign| operator(sign.as_str()).1 >= least) {
            let (operator, power) = operator(sign.as_str());
            if std::mem::replace(&mut has_compared, power == COMPARISON) && has_compared {
                let error = self.error(self.span(&sign), "comparisons do not chain".into(), "");
                return Err(error.with_hint("write `a < b and b < c`, or `b in low..high`").into());
            }
            let tighter = power + u8::from(operator != Operator::Power);
            let (right, right_height) = self.measure(|this| this.climb(parts, tighter, depth + 1))?;
            height = height.max(right_height) + 1;
            self.reach(height, self.span(&sign))?;
            let span = left.span.to(right.span);
            left = Expr { kind: ExprKind::Binary(operator, Box::new(left), Box::new(right)), span };
        }
        Ok(left)
    }

    fn prefixed(&mut self, parts: &mut Parts, depth: usize) -> Built<Expr> {
        let first = parts.take();
        let start = self.span(&first);
        if depth > Limit::Depth.most() {
            self.reach(depth, start)?;
        }
        match first.as_rule() {
            Rule::prefix => {
                let is_not = first.as_str() == "not";
                let operand = Box::new(self.climb(parts, if is_not { NOT } else { NEGATION }, depth + 1)?);
                let span = start.to(operand.span);
                Ok(Expr {
                    kind: if is_not { ExprKind::Not(operand) } else { ExprKind::Negate(operand) },
                    span,
                })
            }
            Rule::condition => {
                let mut head = Parts::of(first);
                let (condition, then) = (self.expr(head.take())?, self.expr(head.take())?);
                let otherwise = self.climb(parts, LOOSEST, depth + 1)?;
                let span = start.to(otherwise.span);
                Ok(Expr { kind: ExprKind::If(Box::new([condition, then, otherwise])), span })
            }
            _ => self.operand(first, parts),
        }
    }

    /// A primary expression, with the indices and shifts that follow it among the parts.
    pub(super) fn operand(&mut self, first: Pair, parts: &mut Parts) -> Built<Expr> {
        let mut value = self.primary(first, parts)?;
        while let Some(postfix) =
            parts.0.next_if(|pair| matches!(pair.as_rule(), Rule::index | Rule::shift | Rule::member))
        {
            let (place, rule) = (self.span(&postfix), postfix.as_rule());
            let (span, mut inner) = (value.span.to(place), Parts::of(postfix));
            let kind = match rule {
                Rule::member => ExprKind::Member(Box::new(value), self.name(inner.take())),
                Rule::index => ExprKind::Index(Box::new(value), self.exprs(&mut inner)?),
                _ => ExprKind::Shift(Box::new(value), Box::new(self.climb(&mut inner, LOOSEST, 0)?)),
            };
            self.reach(self.height + 1, place)?;
            value = Expr { kind, span };
        }
        Ok(value)
    }

    fn primary(&mut self, pair: Pair, following: &mut Parts) -> Built<Expr> {
        let mut place = self.span(&pair);
        let kind = match pair.as_rule() {
            Rule::name => match following.optional(Rule::call) {
                Some(call) => {
                    place = place.to(self.span(&call));
                    self.call(pair, Parts::of(call))?
                }
                None => ExprKind::Name(self.name(pair)),
            },
            Rule::number if pair.as_str().contains(['.', 'e', 'E']) => {
                ExprKind::Decimal(self.decimal(pair.as_str(), place)?)
            }
            Rule::number => ExprKind::Int(self.whole(&pair, i64::MAX as u64)?),
            Rule::string => ExprKind::Text(self.text(pair).value),
            Rule::group => match <[Expr; 1]>::try_from(self.exprs(&mut Parts::of(pair))?) {
                Ok([inner]) => ExprKind::Group(Box::new(inner)),
                Err(coordinates) => ExprKind::Offset(coordinates),
            },
            Rule::list => self.list(Parts::of(pair))?,
            Rule::matching => {
                let mut parts = Parts::of(pair);
                let subject = Box::new(self.expr(parts.take())?);
                let arms = parts
                    .0
                    .map(Parts::of)
                    .map(|mut arm| Ok((self.expr(arm.take())?, self.expr(arm.take())?)));
                ExprKind::Match(subject, arms.collect::<Built<_>>()?)
            }
            _ => {
                let mut parts = Parts::of(pair);
                let (on, seed) = (self.clause(&mut parts, Rule::upon)?, self.exprs(&mut parts)?.pop());
                ExprKind::Trial(Box::new(super::Trial { on, seed, body: self.block(parts.take())? }))
            }
        };
        Ok(Expr { kind, span: place })
    }

    fn decimal(&self, text: &str, place: Span) -> Built<Decimal> {
        let error = |fact: &str, label| self.error(place, format!("{} {fact}", quote(text)), label);
        let Ok(number) = text.replace('_', "").parse() else {
            let hint = "write digits, as in `0.25` or `2e-5`; a name cannot start with one";
            return Err(error("is not a number", "").with_hint(hint).into());
        };
        Decimal::new(number).ok_or_else(|| error("is too large", "the most is about 1.8e308").into())
    }

    fn list(&mut self, mut parts: Parts) -> Built<ExprKind> {
        let (entries, each) = (self.exprs(&mut parts)?, self.each(&mut parts)?);
        if each.is_empty() {
            return Ok(ExprKind::List(entries));
        }
        let [value] = <[Expr; 1]>::try_from(entries).map_err(|entries| {
            self.error(entries[1].span, "a list with `for` takes one value".into(), "this is a second")
        })?;
        Ok(ExprKind::ListOf(Box::new(value), each, self.clause(&mut parts, Rule::filter)?.map(Box::new)))
    }

    fn call(&mut self, name: Pair, mut parts: Parts) -> Built<ExprKind> {
        let (name, arguments) = (self.name(name), self.exprs(&mut parts)?);
        let over = match parts.0.peek().map(Pair::as_rule) {
            Some(Rule::around) => Over::Around(self.expr(Parts::of(parts.take()).take())?),
            Some(Rule::per) => Over::Per(self.expr(Parts::of(parts.take()).take())?),
            Some(Rule::each) => Over::Each(self.each(&mut parts)?),
            Some(Rule::along) => {
                let mut ray = Parts::of(parts.take());
                let step = self.expr(ray.take())?;
                let until =
                    self.clause(&mut ray, Rule::until)?.map(|stop| RayEnd { stop, is_included: false });
                let through =
                    self.clause(&mut ray, Rule::through)?.map(|stop| RayEnd { stop, is_included: true });
                Over::Along(step, until.or(through))
            }
            _ => Over::Unstated,
        };
        let filter = self.clause(&mut parts, Rule::filter)?;
        Ok(ExprKind::Call(Box::new(Call { name, arguments, over, filter })))
    }
}
