//! Decimals: their arithmetic, their functions, and the ways between them and whole numbers.
//!
//! No engine computes with a decimal at every cell. Where a field of whole numbers meets a decimal, it becomes a
//! choice between its few values, so `exp(-n / T)` is one scalar for each value of `n`.

use super::operator::OVERFLOW;
use super::part::Part;
use crate::ir::{Decimal, DecimalOp, MOST_PLACES, Reduction};
use crate::lang::check::prelude::*;
use crate::lang::resolve::builtin::{Function, Reducer};
use crate::lang::syntax::{Expr, Operator};

/// The most values that a field may have where it meets a decimal.
const MOST_VALUES: u64 = 256;
/// The codes of the decimals that round to a 64-bit number.
const ROUNDABLE: Interval = {
    let beyond = (i64::MAX as f64).to_bits() as i64;
    Interval::new(-beyond, beyond - 1)
};

impl Value {
    /// Whether it is a decimal, or a choice between numbers of which one is.
    pub fn is_decimal(&self) -> bool {
        match self {
            Self::Cases(cases) => cases.iter().any(|(_, case)| case.is_decimal()),
            _ => matches!(self, Self::Term(Term { ty: Ty::Decimal, .. })),
        }
    }
}

impl<'a> Checker<'a> {
    pub fn decimal(&mut self, decimal: Decimal) -> Term {
        Term::new(self.nodes.constant(decimal.0), Ty::Decimal)
    }

    /// Any number as a decimal, which must be the same at every cell.
    pub fn as_decimal(&mut self, value: &Value, span: Span) -> Lowered<Term> {
        let term = match value {
            Value::Cases(cases) if value.is_decimal() => {
                let (mut nodes, mut knowns) = (Vec::new(), Vec::new());
                for (when, case) in cases.iter() {
                    let term = self.as_decimal(case, span)?;
                    nodes.push((*when, term.node));
                    knowns.push((*when, term.known));
                }
                Term {
                    node: self.nodes.first_of(&nodes),
                    known: self.nodes.first_of(&knowns),
                    ty: Ty::Decimal,
                }
            }
            &Value::Term(term) if term.ty == Ty::Decimal => term,
            _ => self.as_type(value, Ty::Int, span)?,
        };
        if self.nodes.is_field(term.node) {
            return Err(self.decimal_field(span));
        }
        let node = if term.ty == Ty::Int { self.unary(DecimalOp::OfWhole, term.node) } else { term.node };
        Ok(Term { node, ty: Ty::Decimal, ..term })
    }

    #[cold]
    pub fn decimal_field(&mut self, span: Span) -> Stop {
        let hint = "`mean(…)` or `sum(…)` gives one value, and `round(…)` a whole number for each cell";
        self.advise(span, "a decimal is one value, but this has one at every cell", hint)
    }

    /// A field of whole numbers as a choice between its values, and any other value as it is.
    pub fn case_by_case(&mut self, (value, span): Operand) -> Lowered<Value> {
        if !value.is_term() || value.is_decimal() {
            return Ok(value.clone());
        }
        let term = self.as_type(value, Ty::Int, span)?;
        let Interval { low, high } = self.nodes.range(term.node);
        if !self.nodes.is_field(term.node) {
            return Ok(term.into());
        } else if high.abs_diff(low) >= MOST_VALUES {
            let message = format!(
                "a field that meets a decimal has at most {MOST_VALUES} values, and this may have more"
            );
            let hint = "narrow it, as in `max(0, min(n, 20))`; or keep to whole numbers, as in `random(1..1000) <= n`";
            return Err(self.advise(span, message, hint));
        }
        let case = |number| {
            (
                self.nodes.with_constant(Op::Eq, term.node, number),
                Term { known: term.known, ..self.int(number) }.into(),
            )
        };
        Ok(Value::Cases((low..=high).map(case).collect()))
    }

    /// Applies `lower` to each pair of numbers that two operands may be.
    fn pairwise(
        &mut self,
        [a, b]: [Operand; 2],
        span: Span,
        lower: impl Fn(&mut Self, &Value, &Value) -> Lowered<Term>,
    ) -> Lowered<Value> {
        let (a, b) = (self.case_by_case(a)?, self.case_by_case(b)?);
        self.cases(&a, span, &mut |this, p| {
            this.cases(&b, span, &mut |this, q| lower(this, p, q).map(Value::Term))
        })
    }

    /// Arithmetic or a comparison, of which at least one operand is a decimal.
    pub fn decimals(&mut self, operator: Operator, a: Operand, b: Operand, span: Span) -> Lowered<Value> {
        use Operator::*;
        let is_field = |value: &Value| matches!(value, Value::Term(term) if self.nodes.is_field(term.node));
        match (operator, is_field(a.0), is_field(b.0)) {
            (Remainder, ..) => return Err(self.fail(span, "`%` takes whole numbers")),
            // `n < 2.5` is `n < 3`, however many values `n` has.
            (Less | AtMost | Greater | AtLeast, is_left, is_right) if is_left != is_right => {
                let (field, bound) = if is_left { (a, b) } else { (b, a) };
                let (field, decimal) =
                    (self.as_type(field.0, Ty::Int, field.1)?, self.as_decimal(bound.0, bound.1)?);
                let bound = self.whole_bound(decimal, matches!(operator, Less | AtLeast) == is_left, bound.1);
                let (p, q) = if is_left { (field, bound) } else { (bound, field) };
                return Ok(self.numbers(operator, p, q, span).into());
            }
            _ => {}
        }
        self.pairwise([a, b], span, |this, p, q| {
            let is_whole_power = operator == Power && !q.is_decimal();
            let p = this.as_decimal(p, a.1)?;
            let q = this.as_type(q, if is_whole_power { Ty::Int } else { Ty::Decimal }, b.1)?;
            let op = match operator {
                Add => DecimalOp::Add,
                Subtract => DecimalOp::Sub,
                Multiply => DecimalOp::Mul,
                Divide => DecimalOp::Div,
                Power if is_whole_power => DecimalOp::WholePower,
                Power => DecimalOp::Power,
                Equal | Unequal => {
                    let (same, known) =
                        (this.nodes.binary(Op::Eq, p.node, q.node), this.nodes.and(p.known, q.known));
                    let holds = if operator == Equal { same } else { this.nodes.not(same) };
                    return Ok(Term::bool(this.nodes.and(known, holds)));
                }
                _ => return Ok(this.numbers(operator, p, q, span)),
            };
            Ok(this.calculated(op, p, q, span))
        })
    }

    /// The whole number at or above a decimal, or else at or below it.
    fn whole_bound(&mut self, decimal: Term, is_above: bool, span: Span) -> Term {
        let below = self.calculated(DecimalOp::Floor, decimal, decimal, span);
        let again = self.unary(DecimalOp::OfWhole, below.node);
        let has_fraction = self.nodes.binary(Op::Lt, again, decimal.node);
        Term {
            node: self.nodes.binary(Op::Add, below.node, if is_above { has_fraction } else { NodeId::FALSE }),
            ..below
        }
    }

    pub fn unary(&mut self, op: DecimalOp, a: NodeId) -> NodeId {
        self.nodes.binary(Op::Decimal(op), a, NodeId::FALSE)
    }

    /// An operation on scalars, with the checks that keep its result finite.
    pub fn calculated(&mut self, op: DecimalOp, a: Term, b: Term, span: Span) -> Term {
        let (known, mark) = (self.nodes.and(a.known, b.known), self.pending.len());
        let (operand, allowed, objection) = match op {
            DecimalOp::Sqrt => (a, Interval::new(0, i64::MAX), "a negative number has no square root"),
            DecimalOp::Log => (a, Interval::new(1, i64::MAX), "only a number above 0 has a logarithm"),
            DecimalOp::Round | DecimalOp::Floor => (a, ROUNDABLE, OVERFLOW),
            DecimalOp::Places => (b, Interval::new(0, MOST_PLACES), "`round` keeps from 0 to 22 places"),
            _ => (a, Interval::FULL, ""),
        };
        let is_outside = self.nodes.outside(operand.node, allowed);
        self.forbid(is_outside, span, objection);
        if op == DecimalOp::Div {
            self.nonzero(b.node, span);
        }
        let mut result =
            Term { node: self.nodes.binary(Op::Decimal(op), a.node, b.node), known, ty: Ty::Int };
        if !matches!(op, DecimalOp::Round | DecimalOp::Floor) {
            let has_failed = self.nodes.with_constant(Op::Eq, result.node, DecimalOp::FAILED);
            let objection = match op {
                DecimalOp::Power => "this power is too large, or is no real number",
                _ => "this decimal is too large",
            };
            self.forbid(has_failed, span, objection);
            let finite = self.nodes.select(has_failed, NodeId::FALSE, result.node);
            result = Term { node: self.nodes.clamped(finite, Decimal::CODES), known, ty: Ty::Decimal };
        }
        self.guard(mark, known);
        result
    }

    /// `sqrt`, `exp`, `log`, `round` or `floor`.
    pub fn decimal_function(
        &mut self,
        function: Function,
        arguments: &'a [Expr],
        span: Span,
    ) -> Lowered<Value> {
        let (value, place) = (self.expr(&arguments[0])?, arguments[0].span);
        if function != Function::Floor && !value.is_decimal() {
            self.whole_quotient(&arguments[0], "here")?;
        }
        let op = match function {
            Function::Sqrt => DecimalOp::Sqrt,
            Function::Exp => DecimalOp::Exp,
            Function::Log => DecimalOp::Log,
            Function::Round if arguments.len() == 2 => DecimalOp::Places,
            _ if value.is_term() && !value.is_decimal() => {
                return self.as_type(&value, Ty::Int, place).map(Value::Term);
            }
            Function::Round => DecimalOp::Round,
            _ => DecimalOp::Floor,
        };
        let places = arguments.get(1).map_or(Ok(Term::int(NodeId::FALSE)), |places| self.number(places))?;
        self.pairwise([(&value, place), (&places.into(), span)], span, |this, case, places| {
            let (decimal, places) = (this.as_decimal(case, place)?, this.as_type(places, Ty::Int, span)?);
            Ok(this.calculated(op, decimal, places, span))
        })
    }

    /// `abs` or `sign`, each of which a decimal's code shows.
    pub fn of_code(&mut self, function: Function, (value, span): Operand) -> Lowered<Value> {
        self.cases(value, span, &mut |this, case| {
            let term = this.as_decimal(case, span)?;
            let opposite = this.nodes.binary(Op::Sub, NodeId::FALSE, term.node);
            Ok(Value::Term(match function {
                Function::Abs => Term { node: this.nodes.binary(Op::Max, term.node, opposite), ..term },
                _ => Term { node: this.nodes.clamped(term.node, Interval::new(-1, 1)), ty: Ty::Int, ..term },
            }))
        })
    }

    /// Folds a decimal over the cells where `keep` holds, by counting the cells of each of its cases.
    pub fn fold_cases(
        &mut self,
        reducer: Reducer,
        (value, place): Operand,
        keep: NodeId,
        span: Span,
    ) -> Lowered<Part> {
        let cases = if let Value::Cases(cases) = value {
            cases.to_vec()
        } else {
            vec![(NodeId::TRUE, value.clone())]
        };
        self.nodes.span = span;
        let part = |(when, case): &(NodeId, Value)| {
            let each = self.as_decimal(case, place)?;
            let cells = self.nodes.joined(Op::And, &[keep, *when, each.known], NodeId::TRUE);
            let total = if reducer.needs_one() { Reduction::ANY } else { Reduction::SUM };
            let (count, each) =
                (Term::int(self.nodes.add(Node::Reduce(total, cells))), Term::new(each.node, each.ty));
            let all = match reducer {
                Reducer::Min | Reducer::Max => each,
                Reducer::Product => self.calculated(DecimalOp::WholePower, each, count, span),
                _ => {
                    let count = self.as_decimal(&count.into(), span)?;
                    self.calculated(DecimalOp::Mul, each, count, span)
                }
            };
            let counts = matches!(reducer, Reducer::Min | Reducer::Max | Reducer::Mean);
            Ok(Part {
                value: all.node,
                keep: if counts { count.node } else { NodeId::TRUE },
                is_decimal: true,
            })
        };
        let parts = cases.iter().map(part).collect::<Lowered<Vec<_>>>()?;
        self.fold_parts(reducer, &parts, span)
    }

    /// The error for a decimal that is an end of a range, or is looked for in one.
    #[cold]
    pub fn decimal_range(&mut self, span: Span) -> Stop {
        let hint = "compare with the ends, as in `0 <= v and v <= 1`; or scale whole numbers, as in `pick(0..1000) / 1e3`";
        self.advise(span, "a range holds only whole numbers", hint)
    }

    /// The `min` or the `max` of some numbers, of which at least one is a decimal.
    pub fn extreme(&mut self, reducer: Reducer, numbers: &[(Value, Span)], span: Span) -> Lowered<Value> {
        numbers[1..].iter().try_fold(numbers[0].0.clone(), |so_far, (next, place)| {
            self.pairwise([(&so_far, numbers[0].1), (next, *place)], span, |this, p, q| {
                let terms = [this.as_decimal(p, numbers[0].1)?, this.as_decimal(q, *place)?];
                this.fold_terms(reducer, &terms, span)
            })
        })
    }
}
