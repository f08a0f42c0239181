//! `if`, `match`, and every other choice between values that is left to the run.

use crate::lang::check::prelude::*;
use crate::lang::resolve::builtin::{Builtin, Word};
use crate::lang::syntax::{Expr, ExprKind};

/// A value, and where it is taken unless an earlier arm is.
pub struct Arm {
    pub when: NodeId,
    pub value: Value,
    pub span: Span,
}

/// The arms so far of an `if` or a `match`.
struct Arms {
    arms: Vec<Arm>,
    /// Where none of them holds.
    rest: NodeId,
    has_failed: bool,
}

impl Arms {
    fn new() -> Self {
        Self { arms: Vec::new(), rest: NodeId::TRUE, has_failed: false }
    }
}

impl<'a> Checker<'a> {
    /// Applies `lower` to a value, or to each of its cases.
    pub fn cases(
        &mut self,
        value: &Value,
        span: Span,
        lower: &mut dyn FnMut(&mut Self, &Value) -> Lowered<Value>,
    ) -> Lowered<Value> {
        let Value::Cases(cases) = value else { return lower(self, value) };
        self.spend(cases.len(), Cost::Expression, span)?;
        let arm = |(when, case): &(NodeId, Value)| {
            Ok(Arm { when: *when, value: self.guarded(*when, |this| lower(this, case))?, span })
        };
        let arms = cases.iter().map(arm).collect::<Lowered<_>>()?;
        self.choose(arms)
    }

    /// The value of the first arm that holds, or else of the last.
    pub fn choose(&mut self, mut arms: Vec<Arm>) -> Lowered<Value> {
        if arms.len() <= 1 {
            return arms.pop().map(|arm| arm.value).ok_or(Stop::Failed);
        }
        if arms.iter().any(|arm| arm.value.is_decimal()) {
            // A choice between constants stays one, since `chance` draws for each and pinned worlds depend on that.
            let is_field = |node| self.nodes.is_field(node);
            let varies = |value: &Value| match value {
                Value::Cases(cases) => cases.iter().any(|(_, case)| !self.is_constant(case)),
                _ => !self.is_constant(value),
            };
            if arms.iter().any(|arm| varies(&arm.value))
                && !arms.iter().any(|arm| is_field(arm.when) || arm.value.any_node(&is_field))
            {
                return self.choose_as(Ty::Decimal, &arms).map(Value::Term);
            }
        } else if arms.iter().all(|arm| arm.value.is_term()) && !arms.iter().all(|arm| arm.value.is_untyped())
        {
            return self.choose_term(&arms).map(Value::Term);
        }
        if arms.iter().any(|arm| matches!(arm.value, Value::Point(_))) {
            let vector = |arm: &Arm| Ok((arm.when, self.as_vector((&arm.value, arm.span))?));
            let vectors = arms.iter().map(vector).collect::<Lowered<Vec<_>>>()?;
            let either = self.either_vector(&vectors);
            return Ok(self.point(either.cell, either.known));
        }
        let sample = |value: &'_ Value| {
            if let Value::Cases(cases) = value { cases[0].1.clone() } else { value.clone() }
        };
        let (first, last) = (sample(&arms[0].value), arms.len() - 1);
        let (mut rest, mut cases) = (NodeId::TRUE, Vec::new());
        for (position, arm) in arms.iter().enumerate() {
            let other = sample(&arm.value);
            let is_alike = std::mem::discriminant(&first) == std::mem::discriminant(&other);
            if !(is_alike
                || (first.is_list() && other.is_list())
                || (first.is_sequence()
                    && other.is_sequence()
                    && [&first, &other].iter().any(|value| matches!(value, Value::Series(_))))
                || (first.is_term() && other.is_term()))
            {
                return Err(self.mismatch(
                    &format!("{} like the first branch", self.noun(&first)),
                    &other,
                    arm.span,
                ));
            }
            let when = if position == last { rest } else { self.nodes.and(rest, arm.when) };
            match &arm.value {
                Value::Cases(inner) => {
                    cases.extend(inner.iter().map(|(also, case)| (self.nodes.and(when, *also), case.clone())))
                }
                other => cases.push((when, other.clone())),
            }
            rest = self.nodes.and_not(rest, arm.when);
            self.shallow([rest], arm.span)?;
        }
        self.within(
            Limit::Entries,
            Value::bulk_of(cases.iter().map(|case| &case.1)).0 as u128,
            arms[0].span,
        )?;
        self.spend(cases.len(), Cost::Expression, arms[0].span)?;
        Ok(Value::Cases(cases.into()))
    }

    /// Settles which enum an untyped value is of: `preferred` if that has all its names, or else the first that does.
    pub fn typed(&mut self, value: &Value, preferred: Option<Ty>, span: Span) -> Lowered<Term> {
        let cases = match value {
            &Value::Variant(id) => return Ok(self.variant(id, preferred)),
            Value::Cases(cases) => cases,
            _ => return Err(Stop::Failed),
        };
        let enums = |value: &Value| {
            if let Value::Variant(id) = value { &self.declared.variants[id][..] } else { &[] }
        };
        let has_all = |ty: &Ty| cases.iter().all(|(_, case)| enums(case).iter().any(|place| place.0 == *ty));
        let first = enums(&cases[0].1);
        let ty = preferred
            .into_iter()
            .chain(first.iter().map(|place| place.0))
            .find(has_all)
            .unwrap_or(first[0].0);
        let arms: Vec<Arm> =
            cases.iter().map(|(when, case)| Arm { when: *when, value: case.clone(), span }).collect();
        self.choose_as(ty, &arms)
    }

    /// The arms' type is that of the first that has one, or a number if bools and numbers mix.
    fn choose_term(&mut self, arms: &[Arm]) -> Lowered<Term> {
        let mut types = Vec::new();
        for arm in arms.iter().filter(|arm| !arm.value.is_untyped()) {
            types.push(self.as_term(&arm.value, "", arm.span)?.ty);
        }
        self.choose_as(
            if types[0] == Ty::Bool && types.contains(&Ty::Int) { Ty::Int } else { types[0] },
            arms,
        )
    }

    fn choose_as(&mut self, ty: Ty, arms: &[Arm]) -> Lowered<Term> {
        let (mut values, mut knowns) = (Vec::new(), Vec::new());
        for arm in arms {
            let term = self.as_type(&arm.value, ty, arm.span)?;
            values.push((arm.when, term.node));
            knowns.push((arm.when, term.known));
        }
        let is_known = knowns.iter().all(|pair| pair.1 == NodeId::TRUE);
        Ok(Term {
            node: self.nodes.first_of(&values),
            known: if is_known { NodeId::TRUE } else { self.nodes.first_of(&knowns) },
            ty,
        })
    }

    /// Adds an arm, which is expanded unless it is known not to be taken. `when` is `None` after an error.
    fn arm(&mut self, arms: &mut Arms, when: Option<NodeId>, test: Span, value: &'a Expr) -> Lowered<()> {
        if let Some(when) = when {
            self.observe(test, when, arms.rest);
        }
        if arms.rest == NodeId::FALSE || when == Some(NodeId::FALSE) {
            return Ok(());
        }
        let (mark, traced) = (self.pending.len(), self.trace_mark());
        let (Some(result), Some(when)) = (tolerate(self.expr(value))?, when) else {
            arms.has_failed = true;
            return Ok(());
        };
        if self.pending.len() > mark {
            let taken = self.nodes.and(arms.rest, when);
            self.shallow([taken], value.span)?;
            self.guard(mark, taken);
        }
        self.trace_where(traced, &[arms.rest, when]);
        arms.arms.push(Arm { when, value: result, span: value.span });
        arms.rest = self.nodes.and_not(arms.rest, when);
        Ok(())
    }

    /// An `if`, with the whole of its `else if` chain.
    pub fn conditional(&mut self, mut expr: &'a Expr) -> Lowered<Value> {
        let mut arms = Arms::new();
        while let ExprKind::If(parts) = &expr.kind
            && arms.rest != NodeId::FALSE
        {
            let [condition, then, otherwise] = &**parts;
            let when = tolerate(self.guarded(arms.rest, |this| this.condition(condition)))?;
            self.arm(&mut arms, when, condition.span, then)?;
            expr = otherwise;
        }
        self.arm(&mut arms, Some(NodeId::TRUE), expr.span, expr)?;
        if arms.has_failed { Err(Stop::Failed) } else { self.choose(arms.arms) }
    }

    pub fn matching(&mut self, subject: &Value, span: Span, cases: &'a [(Expr, Expr)]) -> Lowered<Value> {
        let term = if subject.is_term() { Some(self.as_term(subject, "", span)?) } else { None };
        let subject = &term.map_or_else(|| subject.clone(), Value::Term);
        let (mut arms, mut covered, mut has_default) = (Arms::new(), Vec::new(), false);
        for (pattern, value) in cases {
            let when = if self.names.is(pattern, Builtin::Word(Word::Anything)) {
                has_default = true;
                Some(NodeId::TRUE)
            } else {
                tolerate(self.pattern((subject, span), pattern, &mut covered))?
                    .inspect(|&when| self.watch_test(subject, None, (when, true), span))
            };
            arms.has_failed |= when.is_none();
            self.arm(&mut arms, when, pattern.span, value)?;
        }
        if arms.has_failed {
            return Err(Stop::Failed);
        }
        let missing = match term {
            _ if has_default => None,
            Some(Term { ty: Ty::Decimal, .. }) => Some("any other decimal".into()),
            Some(term) => self.missing(term, covered),
            None if !self.is_constant(subject) => Some("every value that the run may give".into()),
            None if arms.arms.is_empty() => {
                let atom = self.as_atom(subject, span)?;
                Some(quote(&self.declared.spell_key(&vec![atom])))
            }
            None => None,
        };
        if let Some(missing) = missing {
            let hint = "add the missing cases, or end with `_ => …`";
            return Err(self.advise(span, format!("this `match` has no case for {missing}"), hint));
        }
        let Some(subject) = term.filter(|term| !has_default && term.known != NodeId::TRUE) else {
            return self.choose(arms.arms);
        };
        let value =
            if arms.arms.is_empty() { Term::int(NodeId::FALSE).into() } else { self.choose(arms.arms)? };
        let result = self.as_term(&value, "a value that can be absent", span)?;
        Ok(Term { known: self.nodes.and(result.known, subject.known), ..result }.into())
    }

    /// Where the subject fits a pattern. The numbers that the pattern names are added to `covered`.
    fn pattern(
        &mut self,
        subject: Operand,
        pattern: &'a Expr,
        covered: &mut Vec<Interval>,
    ) -> Lowered<NodeId> {
        let mut value = self.expr(pattern)?;
        if !self.is_constant(&value) {
            return Err(self.not_constant(pattern.span));
        }
        if !value.is_list() {
            value = self.list(vec![value], pattern.span)?;
        }
        if let Value::Term(term) = subject.0 {
            covered.extend(self.members(term.ty, (&value, pattern.span))?.0);
        }
        self.contains(subject, (&value, pattern.span))
    }

    /// The values of a term that lie in none of the intervals, if there are any.
    fn missing(&self, term: Term, mut covered: Vec<Interval>) -> Option<String> {
        let all =
            if term.ty == Ty::Int { self.nodes.range(term.node) } else { self.declared.range_of(term.ty) };
        covered.sort_unstable();
        let (mut gaps, mut next) = (Vec::new(), i128::from(all.low));
        let end = i128::from(all.high) + 1;
        for (low, high) in covered.iter().map(|part| (part.low.into(), part.high.into())).chain([(end, end)])
        {
            gaps.extend((next < low.min(end)).then(|| Interval::clamped(next, low.min(end) - 1)));
            next = next.max(high + 1);
        }
        let spell = |gap: &Interval| match (term.ty, gap.low, gap.high) {
            (Ty::Int, i64::MIN, i64::MAX) => vec!["any number".into()],
            (Ty::Int, i64::MIN, high) => vec![format!("{high} and below")],
            (Ty::Int, low, i64::MAX) => vec![format!("{low} and above")],
            (Ty::Int, low, high) if low < high => vec![format!("`{low}..{high}`")],
            (ty, low, high) => {
                (low..=high).map(|number| format!("`{}`", self.declared.spell_number(ty, number))).collect()
            }
        };
        (!gaps.is_empty()).then(|| listed(gaps.iter().flat_map(spell)))
    }

    /// A position, with a check that it lies within a constant list.
    pub fn within_list(&mut self, position: Term, length: usize, span: Span) -> NodeId {
        let index = self.present(position, span);
        let is_outside = self.nodes.outside(index, Interval::new(0, length as i64 - 1));
        self.forbid_with(is_outside, None, problem(beyond("the index", length), span, None));
        index
    }

    /// The item at a position, which the run may decide.
    pub fn entry(&mut self, items: &[Value], term: Term, span: Span) -> Lowered<Value> {
        let (all, message) =
            (Interval::new(0, items.len() as i64 - 1), |index: &str| beyond(index, items.len()));
        match self.fixed(term) {
            Some(index) if all.contains(index) => return Ok(items[index as usize].clone()),
            Some(index) => return Err(self.fail(span, message(&index.to_string()))),
            None if items.is_empty() => return Err(self.fail(span, message(""))),
            None => self.spend(items.len(), Cost::Expression, span)?,
        }
        let index = self.within_list(term, items.len(), span);
        let arm = |(at, item): (i64, &Value)| Arm {
            when: self.nodes.with_constant(Op::Eq, index, at),
            value: item.clone(),
            span,
        };
        let arms = (0..).zip(items).map(arm).collect();
        self.choose(arms)
    }
}

fn beyond(index: &str, length: usize) -> String {
    match length {
        0 => "the list is empty".into(),
        _ => format!("{index} is outside the list, whose positions are 0..{}", length - 1),
    }
}
