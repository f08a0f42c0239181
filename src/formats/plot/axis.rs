//! An axis, and the round numbers along it.
//!
//! That of `plotters` would link the system's maths library into every run, and cannot span one value or the widest.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};

/// There are at most so many gaps between ticks.
const GAPS: f64 = 9.0;
/// Ends that are closer than this part of their size cannot be told apart in a label.
const FINEST: f64 = 1e-9;

#[derive(Clone, Copy)]
pub struct Axis {
    low: f64,
    high: f64,
    /// From one tick to the next.
    gap: f64,
}

impl Axis {
    /// Covers all the values but NaN, with some room beyond them if it `is_padded`.
    pub fn around(values: impl Iterator<Item = f64>, is_padded: bool) -> Self {
        let (mut low, mut high, mut are_whole) = (f64::MAX, f64::MIN, true);
        for value in values.filter(|value| !value.is_nan()) {
            (low, high) = (low.min(value), high.max(value));
            are_whole &= libm::floor(value) == value;
        }
        let (low, high) = if low > high { (0.0, 1.0) } else { (low, high) };
        // Halves are taken first, since the whole span may be too large for a number.
        let (half, size) = (high / 2.0 - low / 2.0, high.abs().max(low.abs()));
        let room = match half <= size * FINEST + f64::MIN_POSITIVE {
            true if are_whole || size < f64::MIN_POSITIVE => (size * FINEST).max(1.0),
            true => size / 10.0,
            false if is_padded => half / 12.0,
            false => 0.0,
        };
        let (low, high) = ((low - room).max(f64::MIN), (high + room).min(f64::MAX));
        let least = (high / GAPS - low / GAPS).max(if are_whole { 1.0 } else { 0.0 });
        let power = libm::exp10(libm::floor(libm::log10(least)));
        let gap = [1.0, 2.0, 5.0].into_iter().map(|times| times * power).find(|&gap| gap >= least);
        Self { low, high, gap: gap.unwrap_or(10.0 * power) }
    }

    /// For the positions below `count`.
    pub fn of_categories(count: usize) -> Self {
        Self { low: -0.5, high: count as f64 - 0.5, gap: count.div_ceil(10) as f64 }
    }

    /// A tick's label, with as many digits as tell it from the next.
    pub fn spell(&self, tick: f64) -> String {
        let exponent = |number: f64| libm::floor(libm::log10(number) + FINEST) as i32;
        let (first, last) = (exponent(self.low.abs().max(self.high.abs())), exponent(self.gap));
        match tick {
            0.0 => "0".into(),
            _ if (-4..7).contains(&first) => format!("{tick:.*}", (-last).max(0) as usize),
            _ => format!("{tick:.*e}", (exponent(tick.abs()) - last).max(0) as usize),
        }
    }
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (from, to): (i32, i32)) -> i32 {
        let part = (value / 2.0 - self.low / 2.0) / (self.high / 2.0 - self.low / 2.0);
        from + libm::round(part * f64::from(to - from)) as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let (first, last) =
            (libm::ceil(self.low / self.gap) as i64, libm::floor(self.high / self.gap) as i64);
        let ticks = (first..=last).map(|times| times as f64 * self.gap);
        if hint.weight().allow_light_points() { Vec::new() } else { ticks.collect() }
    }

    fn range(&self) -> Range<f64> {
        self.low..self.high
    }
}

impl ValueFormatter<f64> for Axis {
    fn format_ext(&self, tick: &f64) -> String {
        self.spell(*tick)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(values: &[f64]) -> String {
        let axis = Axis::around(values.iter().copied(), false);
        axis.key_points(plotters::coord::ranged1d::BoldPoints(10))
            .iter()
            .map(|&tick| axis.spell(tick))
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[test]
    fn ticks_are_round_numbers_whatever_the_values() {
        assert_eq!(labels(&[0.49, f64::NAN, 0.71]), "0.50 0.55 0.60 0.65 0.70");
        assert_eq!(labels(&[0.0, 3.0]), "0 1 2 3");
        assert_eq!(labels(&[7.0]), "6 7 8");
        assert_eq!(labels(&[]), "0 1");
        assert_eq!(labels(&[0.0, 2.1e9]), "0 5e8 1.0e9 1.5e9 2.0e9");
        assert_eq!(labels(&[f64::MIN, f64::MAX]), "-1.5e308 -1.0e308 -5e307 0 5e307 1.0e308 1.5e308");
        assert_eq!(labels(&[5e-324]).split(' ').count(), 5);
    }
}
