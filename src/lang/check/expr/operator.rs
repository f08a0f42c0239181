//! Operators: logic that guards, comparisons, checked arithmetic, and their forms on directions.

use std::array::from_fn;

use crate::lang::check::prelude::*;
use crate::lang::syntax::{Expr, Operator};

pub const OVERFLOW: &str = "the result does not fit in 64 bits";

/// A value and where it is written.
pub type Operand<'v> = (&'v Value, Span);

impl<'a> Checker<'a> {
    pub fn binary(
        &mut self,
        operator: Operator,
        left: &'a Expr,
        right: &'a Expr,
        span: Span,
    ) -> Lowered<Value> {
        if matches!(operator, Operator::And | Operator::Or) {
            return Ok(Term::bool(self.logic(operator == Operator::And, left, right)?).into());
        }
        let (a, b) = (self.expr(left), self.expr(right));
        let (a, b) = (a?, b?);
        let result = self.operate(operator, (&a, left.span), (&b, right.span), span)?;
        if let (Operator::Equal | Operator::Unequal | Operator::In, Value::Term(test)) = (operator, &result) {
            for (value, other) in [(&a, &b), (&b, &a)] {
                self.watch_test(value, Some(other), (test.node, operator != Operator::Unequal), span);
            }
        }
        Ok(result)
    }

    /// The right operand counts only where the left one does not decide, and is not expanded if that is nowhere.
    fn logic(&mut self, is_and: bool, left: &'a Expr, right: &'a Expr) -> Lowered<NodeId> {
        let operand = |this: &mut Self, expr: &'a Expr| {
            let node = this.condition(expr)?;
            if !is_and {
                this.observe_alternative(expr, node);
            }
            Ok(node)
        };
        let a = operand(self, left);
        if let Ok(a) = a
            && a == if is_and { NodeId::FALSE } else { NodeId::TRUE }
        {
            return Ok(a);
        }
        let mark = self.pending.len();
        let b = operand(self, right);
        let (a, b) = (a?, b?);
        if self.pending.len() > mark {
            let undecided = if is_and { a } else { self.nodes.not(a) };
            self.guard(mark, undecided);
        }
        Ok(self.nodes.binary(if is_and { Op::And } else { Op::Or }, a, b))
    }

    pub fn negate(&mut self, value: &Value, span: Span) -> Lowered<Value> {
        if matches!(value, Value::Range(..)) || value.is_term() {
            return self.operate(
                Operator::Subtract,
                (&Term::int(NodeId::FALSE).into(), span),
                (value, span),
                span,
            );
        }
        let minus_one = self.int(-1).into();
        self.operate(Operator::Multiply, (&minus_one, span), (value, span), span)
    }

    /// Any operator but `and` and `or`, whose right operands are guarded.
    pub fn operate(&mut self, operator: Operator, a: Operand, b: Operand, span: Span) -> Lowered<Value> {
        use Operator::*;
        let is_step = matches!(operator, Add | Subtract);
        match (operator, a.0, b.0) {
            (
                Add | Subtract | Multiply | Divide | Remainder | Power | Less | AtMost | Greater | AtLeast,
                p,
                q,
            ) if self.is_point_sum(operator, p, q) => self.points(operator, a, b, span),
            (Add, p, q)
                if [p, q].iter().all(|value| value.is_sequence())
                    && [p, q]
                        .iter()
                        .any(|value| matches!(value, Value::Series(_) | Value::Text(_) | Value::Line(_))) =>
            {
                self.copy_of("list", Role::Scratch, &[a, b]).map(Value::Series)
            }
            (_, Value::Cases(_), _) => {
                self.cases(a.0, span, &mut |this, case| this.operate(operator, (case, a.1), b, span))
            }
            (_, _, Value::Cases(_)) => {
                self.cases(b.0, span, &mut |this, case| this.operate(operator, a, (case, b.1), span))
            }
            (Xor, ..) => {
                let (p, q) = (self.as_condition(a.0, a.1)?, self.as_condition(b.0, b.1)?);
                let same = self.nodes.binary(Op::Eq, p, q);
                Ok(Term::bool(self.nodes.not(same)).into())
            }
            (In | NotIn, ..) => {
                let (is_in, known) = (
                    self.contains(a, b)?,
                    if let Value::Term(term) = a.0 { term.known } else { NodeId::TRUE },
                );
                Ok(Term::bool(if operator == In { is_in } else { self.nodes.and_not(known, is_in) }).into())
            }
            (Range, p, q) if p.is_decimal() || q.is_decimal() => Err(self.decimal_range(span)),
            (Range, ..) => {
                Ok(Value::Range(self.as_type(a.0, Ty::Int, a.1)?, self.as_type(b.0, Ty::Int, b.1)?))
            }
            (_, p, q) if p.is_decimal() || q.is_decimal() => self.decimals(operator, a, b, span),
            (Equal | Unequal, ..) => Ok(Term::bool(self.equal(operator == Equal, a, b)?).into()),
            (_, Value::Offset(p), Value::Offset(q)) if is_step => self.offset(
                from_fn(|axis| (if operator == Add { p[axis] + q[axis] } else { p[axis] - q[axis] }).into()),
                span,
            ),
            (_, p, q) if is_step && p.is_list() && q.is_list() => self.combine(operator == Add, a, b, span),
            (Subtract, Value::Series(_), _) => Err(self.advise(
                span,
                "nothing can be taken from a list that the run builds",
                "filter it: `[v for v in list where …]`",
            )),
            (_, p, q) if is_step && p.is_list() != q.is_list() => {
                let message = format!("cannot combine {} with {}", self.noun(p), self.noun(q));
                Err(self.advise(
                    span,
                    message,
                    "lists add to and subtract from lists, as in `moore + [HERE]`",
                ))
            }
            (Multiply, _, Value::Offset(_) | Value::List(_) | Value::Area(_) | Value::Order(_)) => {
                self.scale(a, b, span)
            }
            (Multiply, Value::Offset(_) | Value::List(_) | Value::Area(_) | Value::Order(_), _) => {
                self.scale(b, a, span)
            }
            _ => {
                let (p, q) = (self.as_type(a.0, Ty::Int, a.1), self.as_type(b.0, Ty::Int, b.1));
                Ok(self.numbers(operator, p?, q?, span).into())
            }
        }
    }

    /// Whether some arithmetic is on points that are not all constant directions, or choices between those.
    fn is_point_sum(&mut self, operator: Operator, a: &Value, b: &Value) -> bool {
        let is_step = matches!(operator, Operator::Add | Operator::Subtract);
        let is_cell = |value: &Value| matches!(value, Value::Term(term) if self.out.single_cells.contains_key(&term.node));
        match (a, b) {
            (Value::Point(_), other) | (other, Value::Point(_)) => !other.is_list(),
            // A loop's one cell is also a bool, which counts as a number beside any but a direction.
            _ if is_step && (is_cell(a) || is_cell(b)) => {
                [a, b].iter().any(|value| !value.is_term())
                    && [a, b].iter().all(|value| self.vector(value).is_some())
            }
            (Value::Term(term), other) | (other, Value::Term(term)) if !is_step && !other.is_term() => {
                (operator != Operator::Multiply || self.fixed(*term).is_none())
                    && self.vector(other).is_some()
            }
            _ => false,
        }
    }

    fn scale(&mut self, factor: Operand, (scaled, place): Operand, span: Span) -> Lowered<Value> {
        let factor = i128::from(self.as_constant(factor.0, factor.1)?);
        self.map_offsets(scaled, place, &mut |this, offset| {
            this.offset(offset.map(|c| i128::from(c) * factor), span)
        })
    }

    /// Where two values are equal, or else where they differ. Neither holds of an absent value.
    pub fn equal(&mut self, wants_equal: bool, a: Operand, b: Operand) -> Lowered<NodeId> {
        let (same, known) = match (a.0, b.0) {
            (Value::Offset(p), Value::Offset(q)) => (self.nodes.constant((p == q).into()), NodeId::TRUE),
            (Value::Point(_), _)
            | (_, Value::Point(_))
            | (Value::Offset(_), Value::Term(_))
            | (Value::Term(_), Value::Offset(_))
                if let (Some(p), Some(q)) = (self.vector(a.0), self.vector(b.0)) =>
            {
                let tests: Vec<NodeId> =
                    p.cell.iter().zip(q.cell).map(|(&p, q)| self.nodes.binary(Op::Eq, p, q)).collect();
                (self.nodes.joined(Op::And, &tests, NodeId::TRUE), self.nodes.and(p.known, q.known))
            }
            (Value::Record(p), Value::Record(q))
                if p.iter().map(|member| &member.0).eq(q.iter().map(|member| &member.0)) =>
            {
                let tests = p.iter().zip(&**q).map(|(p, q)| self.equal(true, (&p.1, a.1), (&q.1, b.1)));
                let tests = tests.collect::<Lowered<Vec<_>>>()?;
                (self.nodes.joined(Op::And, &tests, NodeId::TRUE), NodeId::TRUE)
            }
            (Value::Series(_), _) | (_, Value::Series(_)) if a.0.is_sequence() => {
                (self.same_items(a, b)?, NodeId::TRUE)
            }
            (Value::Variant(p), Value::Variant(q)) => (self.nodes.constant((p == q).into()), NodeId::TRUE),
            (Value::Text(p), Value::Text(q)) => (self.nodes.constant((p == q).into()), NodeId::TRUE),
            (Value::Offset(_) | Value::Text(_) | Value::Point(_), _) => {
                return Err(self.mismatch(&self.noun(a.0), b.0, b.1));
            }
            (Value::Variant(_), Value::Term(_)) => return self.equal(wants_equal, b, a),
            (p, q) if q.is_decimal() && !p.is_decimal() => return self.equal(wants_equal, b, a),
            _ => {
                let p = self.as_term(a.0, "a value that can be compared", a.1)?;
                let q = self.as_type(b.0, if p.ty == Ty::Bool { Ty::Int } else { p.ty }, b.1)?;
                (self.nodes.binary(Op::Eq, p.node, q.node), self.nodes.and(p.known, q.known))
            }
        };
        Ok(if wants_equal { self.nodes.and(same, known) } else { self.nodes.and_not(known, same) })
    }

    pub fn numbers(&mut self, operator: Operator, a: Term, b: Term, span: Span) -> Term {
        let (known, mark) = (self.nodes.and(a.known, b.known), self.pending.len());
        let (a, b) = (a.node, b.node);
        let node = match operator {
            Operator::Add => self.checked(Op::Add, a, b, span),
            Operator::Subtract => self.checked(Op::Sub, a, b, span),
            Operator::Multiply => self.checked(Op::Mul, a, b, span),
            Operator::Divide => self.divided(Op::Div, a, b, span),
            Operator::Remainder => self.divided(Op::Mod, a, b, span),
            Operator::Power => self.power(a, b, span),
            _ => {
                let is_reversed = matches!(operator, Operator::Greater | Operator::AtMost);
                let less = if is_reversed {
                    self.nodes.binary(Op::Lt, b, a)
                } else {
                    self.nodes.binary(Op::Lt, a, b)
                };
                let is_strict = matches!(operator, Operator::Less | Operator::Greater);
                return Term::bool(if is_strict {
                    self.nodes.and(known, less)
                } else {
                    self.nodes.and_not(known, less)
                });
            }
        };
        self.guard(mark, known);
        Term { node, known, ty: Ty::Int }
    }

    /// Any operation but a division, with a check if it can overflow.
    pub fn checked(&mut self, op: Op, a: NodeId, b: NodeId, span: Span) -> NodeId {
        let test = match op {
            Op::Add => Some(Op::AddOverflows),
            Op::Sub => Some(Op::SubOverflows),
            Op::Mul => Some(Op::MulOverflows),
            _ => None,
        };
        if let Some(test) = test {
            let overflows = self.nodes.binary(test, a, b);
            self.forbid(overflows, span, OVERFLOW);
        }
        self.nodes.binary(op, a, b)
    }

    /// Leaves a check that a divisor is not 0.
    pub fn nonzero(&mut self, divisor: NodeId, span: Span) {
        let is_zero = self.nodes.binary(Op::Eq, divisor, NodeId::FALSE);
        if is_zero != NodeId::FALSE {
            let hint = "`and`, `or`, `if` and `where` guard a division, as in `n != 0 and total / n > 2`";
            self.forbid_with(is_zero, None, problem("division by zero".into(), span, Some(hint)));
        }
    }

    fn divided(&mut self, op: Op, a: NodeId, b: NodeId, span: Span) -> NodeId {
        self.nonzero(b, span);
        if op == Op::Div && self.nodes.range(a).contains(i64::MIN) && self.nodes.range(b).contains(-1) {
            let (is_least, is_minus_one) =
                (self.nodes.with_constant(Op::Eq, a, i64::MIN), self.nodes.with_constant(Op::Eq, b, -1));
            let overflows = self.nodes.and(is_least, is_minus_one);
            self.forbid(overflows, span, OVERFLOW);
        }
        self.nodes.binary(op, a, b)
    }

    /// Squares and multiplies. With a constant exponent, all but the needed products fold away.
    fn power(&mut self, base: NodeId, exponent: NodeId, span: Span) -> NodeId {
        let is_negative = self.nodes.binary(Op::Lt, exponent, NodeId::FALSE);
        self.forbid(is_negative, span, "the exponent is negative");
        // From 64 on only the exponent's parity matters: any base but -1, 0 and 1 has overflowed.
        let (is_small, parity) =
            (self.nodes.with_constant(Op::Lt, exponent, 64), self.nodes.with_constant(Op::Mod, exponent, 2));
        let large = self.nodes.with_constant(Op::Add, parity, 64);
        let mut rest = self.nodes.select(is_small, exponent, large);
        let most = self.nodes.range(rest).high.clamp(0, 65);
        let (mut result, mut square) = (NodeId::TRUE, base);
        for bit in 0..64 - most.leading_zeros() {
            if bit > 0 {
                rest = self.nodes.with_constant(Op::Div, rest, 2);
                let (mark, is_needed) = (self.pending.len(), self.nodes.binary(Op::Lt, NodeId::FALSE, rest));
                square = self.checked(Op::Mul, square, square, span);
                self.guard(mark, is_needed);
            }
            let is_set = self.nodes.with_constant(Op::Mod, rest, 2);
            let factor = self.nodes.select(is_set, square, NodeId::TRUE);
            result = self.checked(Op::Mul, result, factor, span);
        }
        result
    }
}
