//! The types in which a layer's values come in and go out.

use std::fmt::Debug;
use std::ops::RangeInclusive;

/// A type in which cells can be read and written: `bool`, an integer of up to 64 bits, or a float.
pub trait Number: Copy + PartialOrd + Debug + Sealed {
    /// The run of whole numbers that it holds exactly.
    #[doc(hidden)]
    const RANGE: RangeInclusive<i64>;
    /// Whether an `i64` has this very value.
    #[doc(hidden)]
    fn is_whole(self) -> bool;
    #[doc(hidden)]
    fn to_i64(self) -> i64;
    #[doc(hidden)]
    fn from_i64(value: i64) -> Self;
}

/// No other crate can name this, so none can add a type.
pub trait Sealed {}

macro_rules! numbers {
    ($($($type:ty),+: $range:expr, $is_whole:expr, $from:expr;)+) => {$($(
        impl Sealed for $type {}

        impl Number for $type {
            const RANGE: RangeInclusive<i64> = $range;
            #[inline]
            fn is_whole(self) -> bool {
                ($is_whole as fn(Self) -> bool)(self)
            }
            #[inline]
            fn to_i64(self) -> i64 {
                self as i64
            }
            #[inline]
            fn from_i64(value: i64) -> Self {
                $from(value)
            }
        }
    )+)+};
}

numbers! {
    bool: 0..=1, |_| true, |value| value != 0;
    u8, i8, u16, i16, u32, i32: Self::MIN as i64..=Self::MAX as i64, |_| true, |value| value as Self;
    i64: Self::MIN..=Self::MAX, |_| true, |value| value;
    u64: 0..=i64::MAX, |value| value <= i64::MAX as Self, |value| value as Self;
    f32, f64: -1 << Self::MANTISSA_DIGITS..=1 << Self::MANTISSA_DIGITS,
        |value| value as i64 as Self == value && value < i64::MAX as Self,
        |value| value as Self;
}
