//! Draws. Each has a key that depends only on the seed, the step, the rule, the draw's ordinal and the loops' passes.

use crate::ir::{Decimal, DecimalOp};
use crate::lang::check::prelude::*;
use crate::lang::syntax::Operator;

/// A probability is rounded to a multiple of `2^-PRECISION`.
const PRECISION: u32 = 32;
/// How many more bits a draw takes than its outcomes need, which bounds its bias.
const SPARE_BITS: u32 = 16;
const MOST_BITS: u32 = 62;
/// A range that one draw cannot cover evenly is cut into blocks of `2^BLOCK_BITS` numbers, which one draw can.
const BLOCK_BITS: u32 = 64 + SPARE_BITS - MOST_BITS;

/// The draws of one rule, or of the statements outside any rule.
pub struct Draws {
    /// A hash of the rule's name.
    name: i64,
    pub ordinal: i64,
    /// The counters of the enclosing `settle` and `cells` loops.
    pub passes: Vec<NodeId>,
}

impl Draws {
    /// Pinned worlds depend on this hash, so it never changes.
    pub fn of(rule: &str) -> Self {
        Self {
            name: rule.bytes().fold(0, |hash, byte| Op::Mix.apply(hash, byte.into())),
            ordinal: 0,
            passes: Vec::new(),
        }
    }
}

impl Checker<'_> {
    /// The key of the next draw.
    pub fn next_key(&mut self) -> NodeId {
        let (seed, step) = (self.nodes.var(VarId::SEED, Interval::FULL), self.step());
        let site = self.nodes.constant(Op::Mix.apply(self.draws.name, self.draws.ordinal));
        let parts = [step, site].into_iter().chain(self.draws.passes.iter().copied());
        parts.fold(seed, |key, part| self.nodes.binary(Op::Mix, key, part))
    }

    /// A fresh field of numbers below `2^bits`.
    pub fn draw(&mut self, bits: u32) -> NodeId {
        let key = self.next_key();
        self.draws.ordinal += 1;
        self.nodes.add(Node::Random { key, bits })
    }

    /// A fresh field of numbers below `count`. They depend on the top of its range, so pinned worlds do too.
    pub fn draw_below(&mut self, count: NodeId) -> NodeId {
        let most = self.nodes.range(count).high.max(1);
        let bits = 64 - (most - 1).leading_zeros();
        if self.nodes.value(count) == Some(1 << bits.min(MOST_BITS)) {
            return self.draw(bits);
        }
        if 2 * bits + SPARE_BITS > MOST_BITS {
            let wide = self.draw(MOST_BITS);
            return self.nodes.binary(Op::Mod, wide, count);
        }
        let fraction = self.draw(bits + SPARE_BITS);
        let scaled = self.nodes.binary(Op::Mul, fraction, count);
        self.nodes.with_constant(Op::Div, scaled, 1 << (bits + SPARE_BITS))
    }

    /// A fresh field of numbers from `low` to `high`, whose count fits in one draw with bits to spare.
    fn draw_within(&mut self, low: NodeId, high: NodeId) -> NodeId {
        let spread = self.nodes.binary(Op::Sub, high, low);
        let count = self.nodes.binary(Op::Add, spread, NodeId::TRUE);
        let above = self.draw_below(count);
        self.nodes.binary(Op::Add, low, above)
    }

    /// As [`Self::draw_within`], for any range. Where it is wide, this draws a block and then a number in it. The
    /// blocks at the ends may overhang, and the nearest end stands in for what they add: at most one draw in `2^27`.
    fn draw_between(&mut self, low: NodeId, high: NodeId) -> NodeId {
        let [first, last] = [low, high].map(|end| self.nodes.with_constant(Op::Div, end, 1 << BLOCK_BITS));
        let blocks = self.nodes.binary(Op::Sub, last, first);
        let is_narrow = self.nodes.with_constant(Op::Lt, blocks, 1 << (MOST_BITS - SPARE_BITS - BLOCK_BITS));
        if is_narrow == NodeId::TRUE {
            return self.draw_within(low, high);
        }
        // Both parts count as one draw. No loop has a pass of -1, so no other draw has this key.
        let key = self.next_key();
        let key = self.nodes.with_constant(Op::Mix, key, -1);
        let place = self.nodes.add(Node::Random { key, bits: BLOCK_BITS });
        let (from, to) = (self.nodes.select(is_narrow, low, first), self.nodes.select(is_narrow, high, last));
        let drawn = self.draw_within(from, to);
        let start = self.nodes.with_constant(Op::Mul, drawn, 1 << BLOCK_BITS);
        let wide = self.nodes.binary(Op::Add, start, place);
        let number = self.nodes.select(is_narrow, drawn, wide);
        let number = self.nodes.binary(Op::Max, number, low);
        self.nodes.binary(Op::Min, number, high)
    }

    /// Where a draw falls below a probability. A choice between probabilities draws for each.
    pub fn chance(&mut self, (given, place): Operand, span: Span) -> Lowered<Value> {
        const BETWEEN: &str = "a probability lies between 0 and 1";
        let choice = self.case_by_case((given, place))?;
        self.cases(&choice, span, &mut |this, case| {
            let p = this.as_decimal(case, place)?;
            let is_outside = this.nodes.outside(p.node, Interval::new(0, Decimal::ONE.0));
            let message = match this.nodes.value(p.node) {
                Some(code) => format!("{BETWEEN}, and this is {}", Decimal(code)),
                None => format!("{BETWEEN}, and this does not"),
            };
            let failing = this.nodes.and(is_outside, p.known);
            if failing == NodeId::TRUE && !matches!(choice, Value::Cases(_)) {
                return Err(this.fail(place, message));
            }
            this.forbid(failing, place, &message);
            let is_below = this.draw_under(p.node);
            Ok(Term::bool(this.nodes.and(is_below, p.known)).into())
        })
    }

    /// A fresh field that holds with a probability. A constant's draw has only the bits that it needs.
    fn draw_under(&mut self, probability: NodeId) -> NodeId {
        let [scale, half] = [(1u64 << PRECISION) as f64, 0.5].map(|number| number.to_bits() as i64);
        let scaled = self.nodes.with_constant(Op::Decimal(DecimalOp::Mul), probability, scale);
        let raised = self.nodes.with_constant(Op::Decimal(DecimalOp::Add), scaled, half);
        let threshold = self.unary(DecimalOp::Floor, raised);
        let spare = self.nodes.value(threshold).map_or(0, |fixed| fixed.trailing_zeros().min(PRECISION));
        let (number, bound) =
            (self.draw(PRECISION - spare), self.nodes.with_constant(Op::Div, threshold, 1 << spare));
        self.nodes.binary(Op::Lt, number, bound)
    }

    /// One of a range's numbers or of a list's items, each as likely as the next.
    pub fn random(&mut self, (list, span): Operand) -> Lowered<Value> {
        let Value::Range(low, high) = *list else {
            let items = self.items(list, span)?;
            let count = self.nodes.constant(items.len() as i64);
            let position = Term::int(self.draw_below(count));
            return self.entry(&items, position, span);
        };
        let is_empty = self.numbers(Operator::Less, high, low, span).node;
        if is_empty == NodeId::TRUE {
            return Err(self.fail(span, "the range is empty"));
        }
        self.forbid(is_empty, span, "the range is empty");
        let known = self.nodes.and(low.known, high.known);
        Ok(Term { known, ..Term::int(self.draw_between(low.node, high.node)) }.into())
    }
}
