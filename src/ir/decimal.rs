//! Decimals, which the core program holds as whole numbers like every other value.
//!
//! A decimal's *code* is the bits of its magnitude, negated if it is negative. Codes are ordered as their decimals
//! are and 0.0 has the code 0, so comparing, choosing, sorting and storing need nothing of their own.

use std::fmt;

use super::Interval;

/// A finite 64-bit floating-point number. It has one zero, so it can be compared and hashed.
///
/// It displays as the shortest text that reads back exactly, such as `0.25`, `3.0` or `2e-5`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Decimal(pub(crate) i64);

impl Decimal {
    /// The codes of all decimals.
    pub(crate) const CODES: Interval = Interval::new(-(f64::MAX.to_bits() as i64), f64::MAX.to_bits() as i64);
    pub(crate) const ONE: Self = Self(1f64.to_bits() as i64);

    /// The number, unless it is infinite or NaN.
    pub fn new(number: f64) -> Option<Self> {
        let magnitude = number.abs().to_bits() as i64;
        number.is_finite().then_some(Self(if number < 0.0 { -magnitude } else { magnitude }))
    }
}

impl From<Decimal> for f64 {
    fn from(Decimal(code): Decimal) -> Self {
        let magnitude = Self::from_bits(code.unsigned_abs());
        if code < 0 { -magnitude } else { magnitude }
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&f64::from(*self), f)
    }
}

impl fmt::Debug for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// An operation on the codes of two scalars. One that takes a single decimal ignores the second.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DecimalOp {
    Add,
    Sub,
    Mul,
    Div,
    Power,
    /// The exponent is a whole number.
    WholePower,
    Sqrt,
    Exp,
    Log,
    /// Rounds to a whole number of places, from 0 to [`MOST_PLACES`].
    Places,
    /// The decimal that is nearest a whole number.
    OfWhole,
    /// To the nearest whole number, and away from 0 if two are as near. It saturates.
    Round,
    /// To the whole number below. It saturates.
    Floor,
}

/// Ten to a higher power is not exact.
pub const MOST_PLACES: i64 = 22;

impl DecimalOp {
    /// Stands for a result that is infinite or NaN. No decimal has this code.
    pub const FAILED: i64 = i64::MAX;

    /// IEEE 754 fixes the result of each operation but those of `libm`, which unlike a system's library is the same
    /// code on every machine.
    #[inline(never)]
    pub fn apply(self, a: i64, b: i64) -> i64 {
        let (p, q) = (f64::from(Decimal(a)), f64::from(Decimal(b)));
        let result = match self {
            Self::Add => p + q,
            Self::Sub => p - q,
            Self::Mul => p * q,
            Self::Div => p / q,
            Self::Power => libm::pow(p, q),
            Self::WholePower => whole_power(p, b),
            Self::Sqrt => p.sqrt(),
            Self::Exp => libm::exp(p),
            Self::Log => libm::log(p),
            Self::Places => {
                let scale = whole_power(10.0, b);
                let has_more_places = (p * scale).abs() < (1u64 << (f64::MANTISSA_DIGITS - 1)) as f64;
                if has_more_places { libm::round(p * scale) / scale } else { p }
            }
            Self::OfWhole => a as f64,
            Self::Round => return libm::round(p) as i64,
            Self::Floor => return libm::floor(p) as i64,
        };
        Decimal::new(result).map_or(Self::FAILED, |decimal| decimal.0)
    }

    /// Covers every result.
    pub fn range(self) -> Interval {
        match self {
            Self::OfWhole => Decimal::CODES,
            Self::Round | Self::Floor => Interval::FULL,
            _ => Interval::new(Decimal::CODES.low, Self::FAILED),
        }
    }
}

/// Squares and multiplies. Pinned worlds depend on how this rounds.
fn whole_power(base: f64, exponent: i64) -> f64 {
    let magnitude = exponent.unsigned_abs();
    let bits = (0..64 - magnitude.leading_zeros()).rev().map(|bit| magnitude >> bit & 1 == 1);
    let power = bits.fold(1.0, |power, is_set| power * power * if is_set { base } else { 1.0 });
    if exponent < 0 { 1.0 / power } else { power }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_are_ordered_as_their_decimals_and_read_back() {
        let rising = [f64::MIN, -1.5, -5e-324, 0.0, 5e-324, 2e-5, 1.0, 1e16, f64::MAX];
        let decimals = rising.map(|number| Decimal::new(number).unwrap());
        assert!(decimals.is_sorted_by(|a, b| a < b));
        assert_eq!(decimals.map(f64::from), rising);
        assert_eq!(decimals.map(|decimal| decimal.to_string().parse::<f64>().unwrap()), rising);
        assert_eq!([-0.0, f64::NAN, f64::INFINITY].map(Decimal::new), [Some(Decimal(0)), None, None]);
    }
}
