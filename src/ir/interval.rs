//! Ranges of integers, and what operations make of them.

use super::Op;

/// The integers from `low` to `high`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Interval {
    pub low: i64,
    pub high: i64,
}

impl Interval {
    pub const BOOL: Self = Self::new(0, 1);
    pub const FULL: Self = Self::new(i64::MIN, i64::MAX);

    pub const fn new(low: i64, high: i64) -> Self {
        Self { low, high }
    }

    pub const fn exactly(value: i64) -> Self {
        Self::new(value, value)
    }

    /// `false` if `never`, `true` if `always`, and otherwise either.
    pub fn truth(never: bool, always: bool) -> Self {
        Self::new(always.into(), (!never).into())
    }

    /// The part of a wider range that fits in 64 bits.
    pub fn clamped(low: i128, high: i128) -> Self {
        let clamp = |value: i128| value.clamp(i64::MIN.into(), i64::MAX.into()) as i64;
        Self::new(clamp(low), clamp(high))
    }

    /// The value, if there is only one.
    pub fn value(self) -> Option<i64> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn nearest(self, value: i64) -> i64 {
        value.clamp(self.low, self.high)
    }

    pub fn contains(self, value: i64) -> bool {
        self.low <= value && value <= self.high
    }

    pub fn covers(self, other: Self) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    pub fn hull(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// The exact bounds of a sum, a difference or a product, which may not fit in 64 bits.
    pub fn unbounded(self, op: Op, other: Self) -> (i128, i128) {
        let [a, b, c, d] = [self.low, self.high, other.low, other.high].map(i128::from);
        let corners = match op {
            Op::Add | Op::AddOverflows => return (a + c, b + d),
            Op::Sub | Op::SubOverflows => return (a - d, b - c),
            _ => [a * c, a * d, b * c, b * d],
        };
        corners.into_iter().fold((i128::MAX, i128::MIN), |(low, high), x| (low.min(x), high.max(x)))
    }

    /// Covers the result of `op` wherever it neither overflows nor divides by zero.
    pub fn apply(self, op: Op, other: Self) -> Self {
        if let (Some(a), Some(b)) = (self.value(), other.value()) {
            return Self::exactly(op.apply(a, b));
        }
        let (a, b) = (self, other);
        match op {
            Op::Add | Op::Sub | Op::Mul => {
                let (low, high) = a.unbounded(op, b);
                Self::clamped(low, high)
            }
            Op::AddOverflows | Op::SubOverflows | Op::MulOverflows => {
                let (low, high) = a.unbounded(op, b);
                Self::truth(low >= i64::MIN.into() && high <= i64::MAX.into(), false)
            }
            Op::Div => {
                let divisors = [b.low, b.high, -1, 1].into_iter().filter(|&d| d != 0 && b.contains(d));
                let quotient =
                    |n: i64, d: i64| if d == -1 { n.saturating_neg() } else { Op::Div.apply(n, d) };
                let corners = divisors.flat_map(|d| [quotient(a.low, d), quotient(a.high, d)]);
                corners.map(Self::exactly).reduce(Self::hull).unwrap_or(Self::exactly(0))
            }
            Op::Mod if a.low >= 0 && a.high < b.low => a,
            Op::Mod => Self::new(b.low.saturating_add(1).min(0), b.high.saturating_sub(1).max(0)),
            Op::Min | Op::And => Self::new(a.low.min(b.low), a.high.min(b.high)),
            Op::Max | Op::Or => Self::new(a.low.max(b.low), a.high.max(b.high)),
            Op::Eq => Self::truth(a.high < b.low || b.high < a.low, false),
            Op::Lt => Self::truth(a.low >= b.high, a.high < b.low),
            Op::Mix => Self::FULL,
            Op::Decimal(op) => op.range(),
        }
    }

    /// Whether the values lie in `set`, whose intervals are sorted and do not touch.
    pub fn within(self, set: &[Self]) -> Self {
        let first = set.get(set.partition_point(|part| part.high < self.low));
        Self::truth(
            first.is_none_or(|part| part.low > self.high),
            first.is_some_and(|part| part.covers(self)),
        )
    }
}
