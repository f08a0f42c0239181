//! What every reduction folds: parts. Where a part is filtered out or absent, it gives the fold's starting value.

use crate::ir::{Decimal, DecimalOp, Fold, Reduction};
use crate::lang::check::prelude::*;
use crate::lang::resolve::builtin::Reducer;

/// One thing to fold, and where it counts.
#[derive(Clone, Copy)]
pub struct Part {
    pub value: NodeId,
    /// In the total of a `mean`, how many things counted.
    pub keep: NodeId,
    /// Only a scalar is.
    pub is_decimal: bool,
}

impl Part {
    /// A bool or a whole number that always counts.
    pub fn whole(value: NodeId) -> Self {
        Self { value, keep: NodeId::TRUE, is_decimal: false }
    }

    /// The two sums that a mean divides.
    pub fn of_mean(self) -> [Self; 2] {
        [Self { keep: NodeId::TRUE, ..self }, Self::whole(self.keep)]
    }
}

impl Reducer {
    /// The fold for values in a range.
    pub fn reduction(self, range: Interval) -> Reduction {
        match self {
            Self::Count | Self::Sum | Self::Mean => Reduction::SUM,
            Self::Any | Self::None => Reduction::ANY,
            Self::All => Reduction::ALL,
            Self::Product => Reduction::PRODUCT,
            Self::Min => Reduction { fold: Fold::Min, start: range.high },
            Self::Max => Reduction { fold: Fold::Max, start: range.low },
        }
    }

    pub fn op(self) -> Op {
        match self {
            Self::Count | Self::Sum | Self::Mean => Op::Add,
            Self::Any | Self::None => Op::Or,
            Self::All => Op::And,
            Self::Product => Op::Mul,
            Self::Min => Op::Min,
            Self::Max => Op::Max,
        }
    }

    /// How decimals are joined and what starts them, unless their codes will do.
    pub fn of_decimals(self) -> Option<(DecimalOp, Reduction)> {
        match self {
            Self::Sum => Some((DecimalOp::Add, Reduction::SUM)),
            Self::Product => {
                Some((DecimalOp::Mul, Reduction { start: Decimal::ONE.0, ..Reduction::PRODUCT }))
            }
            _ => None,
        }
    }

    /// Whether the fold of nothing is absent.
    pub fn needs_one(self) -> bool {
        matches!(self, Self::Min | Self::Max)
    }

    pub(super) fn takes(self) -> Ty {
        if matches!(self, Self::Count | Self::Any | Self::All | Self::None) { Ty::Bool } else { Ty::Int }
    }
}

impl Checker<'_> {
    /// A part's value where it counts, and elsewhere what leaves the fold as it is.
    pub fn neutral(&mut self, part: Part, reduction: Reduction) -> NodeId {
        if reduction == Reduction::ALL
            && Interval::BOOL.covers(self.nodes.range(part.value))
            && part.keep != NodeId::TRUE
        {
            let is_skipped = self.nodes.not(part.keep);
            return self.nodes.or(is_skipped, part.value);
        }
        let start = self.nodes.constant(reduction.start);
        self.nodes.select(part.keep, part.value, start)
    }

    /// Folds a part with `fold`, which makes the node for a reduction of a value.
    pub(super) fn fold_with(
        &mut self,
        reducer: Reducer,
        part: Part,
        is_never_empty: bool,
        span: Span,
        fold: impl Fn(Reduction, NodeId) -> Node,
    ) -> Part {
        if reducer == Reducer::Mean {
            self.nodes.span = span;
            let [value, keep] =
                [part.value, part.keep].map(|node| self.nodes.add(fold(Reduction::SUM, node)));
            return Part { value, keep, ..part };
        }
        let reduction = reducer.reduction(self.nodes.range(part.value));
        let value = self.neutral(part, reduction);
        self.nodes.span = span;
        let has_value = !reducer.needs_one() || (is_never_empty && part.keep == NodeId::TRUE);
        let keep = if has_value { NodeId::TRUE } else { self.nodes.add(fold(Reduction::ANY, part.keep)) };
        Part { value: self.nodes.add(fold(reduction, value)), keep, ..part }
    }

    /// The result of a fold, whose `keep` says where it is not absent.
    pub(super) fn finish(&mut self, reducer: Reducer, total: Part, span: Span) -> Lowered<Term> {
        let sum = Term::new(total.value, if total.is_decimal { Ty::Decimal } else { Ty::Int });
        Ok(match reducer {
            Reducer::None => Term::bool(self.nodes.not(total.value)),
            Reducer::Any | Reducer::All => Term::bool(total.value),
            Reducer::Mean => {
                let (sum, count) = (
                    self.as_decimal(&sum.into(), span)?,
                    self.as_decimal(&Term::int(total.keep).into(), span)?,
                );
                let known = self.nodes.binary(Op::Lt, NodeId::FALSE, total.keep);
                self.calculated(DecimalOp::Div, sum, Term { known, ..count }, span)
            }
            _ => Term { known: total.keep, ..sum },
        })
    }

    pub fn fold_terms(&mut self, reducer: Reducer, terms: &[Term], span: Span) -> Lowered<Term> {
        let parts: Vec<Part> = terms
            .iter()
            .map(|term| Part { value: term.node, keep: term.known, is_decimal: term.ty == Ty::Decimal })
            .collect();
        let total = self.fold_parts(reducer, &parts, span)?;
        self.finish(reducer, total, span)
    }

    pub fn fold_parts(&mut self, reducer: Reducer, parts: &[Part], span: Span) -> Lowered<Part> {
        self.spend(parts.len(), Cost::Part, span)?;
        let (is_decimal, mut parts) = (parts.iter().any(|part| part.is_decimal), parts.to_vec());
        for part in parts.iter_mut().filter(|part| is_decimal && !part.is_decimal) {
            let counted = self.nodes.select(part.keep, part.value, NodeId::FALSE);
            let value = if reducer == Reducer::Mean { part.value } else { counted };
            *part =
                Part { value: self.as_decimal(&Term::int(value).into(), span)?.node, is_decimal, ..*part };
        }
        if reducer == Reducer::Mean {
            let (values, counts): (Vec<_>, Vec<_>) = parts.iter().map(|part| part.of_mean().into()).unzip();
            let count = self.fold_parts(Reducer::Sum, &counts, span)?.value;
            return Ok(Part { keep: count, ..self.fold_parts(Reducer::Sum, &values, span)? });
        }
        let range = parts.iter().map(|part| self.nodes.range(part.value)).reduce(Interval::hull);
        let decimals = reducer.of_decimals().filter(|_| is_decimal);
        let reduction =
            decimals.map_or_else(|| reducer.reduction(range.unwrap_or(Interval::BOOL)), |pair| pair.1);
        let values: Vec<NodeId> = parts.iter().map(|&part| self.neutral(part, reduction)).collect();
        let start = self.nodes.constant(reduction.start);
        let value =
            crate::ir::balanced(&values, start, &mut |a, b| self.join(reducer, is_decimal, [a, b], span));
        let keeps = || parts.iter().map(|part| part.keep).collect::<Vec<_>>();
        Ok(Part {
            value,
            keep: if reducer.needs_one() {
                self.nodes.joined(Op::Or, &keeps(), NodeId::FALSE)
            } else {
                NodeId::TRUE
            },
            is_decimal,
        })
    }

    /// One step of a fold, with its checks.
    pub fn join(&mut self, reducer: Reducer, is_decimal: bool, [a, b]: [NodeId; 2], span: Span) -> NodeId {
        match reducer.of_decimals().filter(|_| is_decimal) {
            Some((op, _)) => {
                self.calculated(op, Term::new(a, Ty::Decimal), Term::new(b, Ty::Decimal), span).node
            }
            None => self.checked(reducer.op(), a, b, span),
        }
    }
}
