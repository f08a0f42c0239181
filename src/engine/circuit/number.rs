//! Integers as wires, and arithmetic on them.
//!
//! A number is a constant plus a heap of wires, each worth a power of two. Adding only pools two heaps. Adders
//! are built when something needs single bits, and then for the whole sum at once:
//!
//! ```text
//!   worth 1:  a b c d      one full adder      worth 1:  d s
//!   worth 2:  e            ──────────────▶     worth 2:  e carry
//! ```

use smallvec::{SmallVec, smallvec};

use super::gates::{Circuit, Wire};
use super::truth::{self, MAJORITY, MOST_VARIABLES, PARITY, Table};
use crate::engine::store::depth::width;
use crate::grid::sheet::set_bits;
use crate::ir::{Interval, Op};

/// A heap is summed once it has this many wires, so that reusing a sum cannot double its size for ever.
const LARGEST_HEAP: usize = 256;

/// The bits of a number in two's complement, lowest first.
pub type Bits = SmallVec<[Wire; 4]>;

#[derive(Clone, Debug)]
pub struct Number {
    /// Each wire with its power of two.
    heap: SmallVec<[(u32, Wire); 2]>,
    constant: i128,
    /// The bounds, which exceed 64 bits only between an operation and its test for overflow.
    low: i128,
    high: i128,
}

impl Number {
    pub fn constant(value: i64) -> Self {
        Self { heap: SmallVec::new(), constant: value.into(), low: value.into(), high: value.into() }
    }

    pub fn bit(wire: Wire) -> Self {
        wire.value().map_or(Self { heap: smallvec![(0, wire)], constant: 0, low: 0, high: 1 }, |value| {
            Self::constant(value.into())
        })
    }

    /// The number with these bits, of which there must be as many as the range takes.
    pub fn from_bits(bits: &[Wire], range: Interval) -> Self {
        Self::from_wide_bits(bits, range.low.into(), range.high.into())
    }

    fn from_wide_bits(bits: &[Wire], low: i128, high: i128) -> Self {
        let mut number = Self { heap: SmallVec::new(), constant: 0, low, high };
        for (power, &wire) in (0..).zip(bits) {
            number.include(power, wire, low < 0 && power as usize + 1 == bits.len());
        }
        number.settled()
    }

    /// Adds or subtracts `wire * 2^power`, leaving the bounds alone. To subtract is to add the inverse, less one.
    fn include(&mut self, power: u32, wire: Wire, subtract: bool) {
        let Some(worth) = 1i128.checked_shl(power) else { return };
        self.constant = self.constant.wrapping_sub(if subtract { worth } else { 0 });
        match wire.flipped(subtract).value() {
            Some(value) => self.constant = self.constant.wrapping_add(if value { worth } else { 0 }),
            None => self.heap.push((power, wire.flipped(subtract))),
        }
    }

    /// Makes a number with no wires, or with one possible value, a plain constant.
    fn settled(self) -> Self {
        let value = if self.low == self.high { self.low } else { self.constant };
        if self.heap.is_empty() || self.low == self.high {
            Self { heap: SmallVec::new(), constant: value, low: value, high: value }
        } else {
            self
        }
    }

    pub fn value(&self) -> Option<i64> {
        self.heap.is_empty().then_some(self.constant as i64)
    }

    pub fn range(&self) -> Interval {
        Interval::clamped(self.low, self.high)
    }

    /// Whether the bounds allow the heap this sum.
    fn can_sum_to(&self, sum: i128) -> bool {
        (self.low..=self.high).contains(&sum.wrapping_add(self.constant))
    }

    /// The same sum of other wires.
    pub fn map(&self, mut change: impl FnMut(Wire) -> Wire) -> Self {
        Self { heap: self.heap.iter().map(|&(power, wire)| (power, change(wire))).collect(), ..*self }
    }

    pub fn plus(&self, other: &Self) -> Self {
        let heap = self.heap.iter().chain(&other.heap).copied().collect();
        let (low, high) = (self.low.saturating_add(other.low), self.high.saturating_add(other.high));
        Self { heap, constant: self.constant.wrapping_add(other.constant), low, high }
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.plus(&other.times(-1))
    }

    pub fn times(&self, factor: i128) -> Self {
        let (a, b) = (self.low.saturating_mul(factor), self.high.saturating_mul(factor));
        let mut product = Self {
            heap: SmallVec::new(),
            constant: self.constant.wrapping_mul(factor),
            low: a.min(b),
            high: a.max(b),
        };
        for shift in set_bits(factor.unsigned_abs() as u64) {
            self.heap
                .iter()
                .for_each(|&(power, wire)| product.include(power + shift as u32, wire, factor < 0));
        }
        product
    }

    /// Narrows the bounds to ones that the caller knows to hold.
    pub fn known_within(self, range: Interval) -> Self {
        let (low, high) = (self.low.max(range.low.into()), self.high.min(range.high.into()));
        if low <= high { Self { low, high, ..self }.settled() } else { self }
    }
}

/// Up to [`MOST_VARIABLES`] wires, and the power of two that each is worth.
struct Few {
    wires: Bits,
    powers: SmallVec<[u32; 4]>,
}

impl Few {
    /// Where the sum of the wires passes a test.
    fn table(&self, holds: impl Fn(i128) -> bool) -> Table {
        let sum = |setting: u64| set_bits(setting).map(|index| 1i128 << self.powers[index]).sum();
        let settings = 0..1 << self.wires.len();
        let table = settings.fold(0, |table, setting| table | Table::from(holds(sum(setting))) << setting);
        truth::apply(table, &truth::VARIABLES[..self.wires.len()])
    }
}

impl Circuit {
    /// Adds up each column until it has at most `most` wires, one or two, and drops the columns from `width` on.
    fn columns(&mut self, heap: &[(u32, Wire)], most: usize, width: usize) -> SmallVec<[(u32, Wire); 2]> {
        let (mut result, mut carries) = (SmallVec::new(), SmallVec::<[Wire; 8]>::new());
        let mut heap: SmallVec<[(u32, Wire); 8]> = heap.into();
        heap.sort_by_key(|&(power, _)| power);
        let mut rest = heap.as_slice();
        for power in 0..width as u32 {
            if rest.is_empty() && carries.is_empty() {
                break;
            }
            let (own, later) = rest.split_at(rest.partition_point(|term| term.0 == power));
            let mut column: SmallVec<[Wire; 8]> =
                own.iter().map(|term| term.1).chain(carries.drain(..)).collect();
            let mut first = 0;
            while column.len() - first > most {
                let taken =
                    [column[first], column[first + 1], column.get(first + 2).copied().unwrap_or(Wire::FALSE)];
                first = column.len().min(first + 3);
                column.push(self.logic(PARITY, &taken));
                carries.extend(Some(self.logic(MAJORITY, &taken)).filter(|&carry| carry != Wire::FALSE));
            }
            result.extend(
                column[first..].iter().filter(|&&wire| wire != Wire::FALSE).map(|&wire| (power, wire)),
            );
            rest = later;
        }
        result
    }

    /// The same number with one wire for each power.
    pub fn summed(&mut self, number: &Number) -> Number {
        if number.heap.is_sorted_by(|a, b| a.0 < b.0) {
            return number.clone();
        }
        let width = number.high.checked_sub(number.constant).map_or(128, |most| width(0, most));
        Number { heap: self.columns(&number.heap, 1, width), ..*number }
    }

    /// The lowest `width` bits.
    pub fn bits(&mut self, number: &Number, width: usize) -> Bits {
        let own = self::width(number.low, number.high).min(width);
        let ones = (0..own as u32)
            .filter(|&power| number.constant >> power & 1 == 1)
            .map(|power| (power, Wire::TRUE));
        let heap: SmallVec<[(u32, Wire); 8]> = number.heap.iter().copied().chain(ones).collect();
        let mut bits: Bits = smallvec![Wire::FALSE; own];
        self.columns(&heap, 1, own).into_iter().for_each(|(power, wire)| bits[power as usize] = wire);
        bits.resize(width, if number.low < 0 && own > 0 { bits[own - 1] } else { Wire::FALSE });
        bits
    }

    /// A number that is 0 or 1, as a wire.
    pub fn truth(&mut self, number: &Number) -> Wire {
        match *number.heap {
            [] => Wire::constant(number.constant != 0),
            [(0, wire)] if number.constant == 0 => wire,
            _ => self.bits(number, 1)[0],
        }
    }

    /// Changes each bit of a number, where that gives either the number at another cell or 0.
    pub fn map_bits(&mut self, number: &Number, mut change: impl FnMut(&mut Self, Wire) -> Wire) -> Number {
        let (low, high) = (number.low.min(0), number.high.max(0));
        let bits: Bits =
            self.bits(number, width(low, high)).into_iter().map(|wire| change(self, wire)).collect();
        Number::from_wide_bits(&bits, low, high)
    }

    pub fn select(&mut self, condition: Wire, yes: &Number, no: &Number) -> Number {
        if let Some(holds) = condition.value() {
            return if holds { yes.clone() } else { no.clone() };
        }
        let (low, high) = (yes.low.min(no.low), yes.high.max(no.high));
        let (yes, no) = (self.bits(yes, width(low, high)), self.bits(no, width(low, high)));
        let bits: Bits = yes.into_iter().zip(no).map(|(yes, no)| self.choose(condition, yes, no)).collect();
        Number::from_wide_bits(&bits, low, high)
    }

    /// Whether the number lies in one of the sorted intervals.
    pub fn member(&mut self, number: &Number, set: &[Interval]) -> Wire {
        if let Some(value) = number.range().within(set).value() {
            return Wire::constant(value != 0);
        }
        // The heap's own sum is tested, and the values that it cannot take go whichever way is simpler.
        let heap_set: SmallVec<[(i128, i128); 4]> =
            (set.iter().map(|part| (i128::from(part.low), i128::from(part.high))))
                .filter(|&(low, high)| low <= number.high && high >= number.low)
                .map(|(low, high)| {
                    (
                        if low <= number.low { 0 } else { low - number.constant },
                        if high >= number.high { i128::MAX } else { high - number.constant },
                    )
                })
                .collect();
        if let Some(few) = self.few_wires(number) {
            let table = few.table(|sum| heap_set.iter().any(|&(low, high)| low <= sum && sum <= high));
            let free = if few.wires.len() <= 3 { few.table(|sum| !number.can_sum_to(sum)) } else { 0 };
            return self.logic(truth::simplest(table, free), &few.wires);
        }
        let most = number.high - number.constant;
        let bits =
            self.bits(&Number { heap: number.heap.clone(), constant: 0, low: 0, high: most }, width(0, most));
        self.decide(&bits, 0, &heap_set)
    }

    /// The heap as wires that one table can test, if it comes to so few.
    fn few_wires(&mut self, number: &Number) -> Option<Few> {
        let few =
            if number.heap.len() <= 4 { number.heap.clone() } else { self.columns(&number.heap, 2, 128) };
        // A number that is in binary already is tested well by cases, and a search for gates would not repay its time.
        let is_few = few.len() <= 3 || (few.len() <= MOST_VARIABLES && !few.is_sorted_by(|a, b| a.0 < b.0));
        is_few.then(|| {
            let (powers, wires) = few.into_iter().unzip();
            Few { wires, powers }
        })
    }

    /// Notes that a number's wires never sum to a value outside its bounds, whatever the sources hold.
    pub fn rule_out_beyond(&mut self, number: &Number) {
        if let Some(few) = self.few_wires(number).filter(|few| few.wires.len() > 3) {
            self.rule_out(few.table(|sum| !number.can_sum_to(sum)), &few.wires);
        }
    }

    /// Whether `base` plus these bits lies in the set, by cases from the highest bit down.
    fn decide(&mut self, bits: &[Wire], base: i128, set: &[(i128, i128)]) -> Wire {
        let last = base + ((1 << bits.len()) - 1);
        let set = &set[set.partition_point(|part| part.1 < base)..set.partition_point(|part| part.0 <= last)];
        match (set, bits) {
            ([], _) => Wire::FALSE,
            (&[(low, high)], _) if low <= base && last <= high => Wire::TRUE,
            (_, [lower @ .., top]) => {
                let (no, yes) =
                    (self.decide(lower, base, set), self.decide(lower, base + (1 << lower.len()), set));
                self.choose(*top, yes, no)
            }
            (_, []) => Wire::TRUE,
        }
    }

    pub fn is_negative(&mut self, number: &Number) -> Wire {
        if number.low >= 0 || number.high < 0 {
            return Wire::constant(number.high < 0);
        }
        let width = width(number.low, number.high);
        self.bits(number, width)[width - 1]
    }

    pub fn less(&mut self, a: &Number, b: &Number) -> Wire {
        match (a.value(), b.value()) {
            (_, Some(bound)) => !self.member(a, &[Interval::new(bound, i64::MAX)]),
            (Some(bound), _) => !self.member(b, &[Interval::new(i64::MIN, bound)]),
            _ => self.is_negative(&a.minus(b)),
        }
    }

    pub fn equal(&mut self, a: &Number, b: &Number) -> Wire {
        match (a.value(), b.value()) {
            (_, Some(value)) => self.member(a, &[Interval::exactly(value)]),
            (Some(value), _) => self.member(b, &[Interval::exactly(value)]),
            _ => {
                let width = width(a.low.min(b.low), a.high.max(b.high));
                let pairs = self.bits(a, width).into_iter().zip(self.bits(b, width));
                !pairs.fold(Wire::FALSE, |differs, (a, b)| {
                    self.logic(truth::A ^ truth::B | truth::C, &[a, b, differs])
                })
            }
        }
    }

    pub fn product(&mut self, a: &Number, b: &Number) -> Number {
        let (low, high) = a.range().unbounded(Op::Mul, b.range());
        let (a, b) = (self.binary_form(a), self.binary_form(b));
        let wires_of_a = Number { constant: 0, ..a.clone() };
        let mut product = b.times(a.constant).plus(&wires_of_a.times(b.constant));
        for (&(i, x), &(j, y)) in a.heap.iter().flat_map(|x| b.heap.iter().map(move |y| (x, y))) {
            product.include(i + j, self.and(x, y), false);
        }
        Number { low, high, ..product }.settled()
    }

    /// The same number as its own bits, whose constant is then no larger than its bounds.
    fn binary_form(&mut self, number: &Number) -> Number {
        Number::from_wide_bits(&self.bits(number, width(number.low, number.high)), number.low, number.high)
    }

    /// The quotient and the remainder, rounding down.
    pub fn divide(&mut self, a: &Number, b: &Number) -> (Number, Number) {
        if let Some(divisor) = b.value().filter(|&divisor| divisor > 0 && divisor & (divisor - 1) == 0) {
            let (shift, low, high) =
                (divisor.ilog2() as usize, a.low >> divisor.ilog2(), a.high >> divisor.ilog2());
            let bits = self.bits(a, shift + width(low, high));
            return (
                Number::from_wide_bits(&bits[shift..], low, high),
                Number::from_bits(&bits[..shift], Interval::new(0, divisor - 1)),
            );
        }
        // With a negative divisor, negate both. With a negative dividend, `a / b` is `!(!a / b)`.
        let flip = self.is_negative(b);
        let (a, b) = (self.select(flip, &a.times(-1), a), self.select(flip, &b.times(-1), b));
        let b = self.binary_form(&Number { low: b.low.max(0), high: b.high.max(1), ..b });
        let (negative, most) = (self.is_negative(&a), a.high.max(!a.low));
        let (mut quotient, mut remainder) = (self.bits(&a, width(0, most)), Number::constant(0));
        for bit in quotient.iter_mut().rev() {
            let next = remainder.times(2).plus(&Number::bit(self.xor(*bit, negative)));
            let rest = next.minus(&b);
            let short = self.is_negative(&rest);
            let (high, chosen) = (next.high.min(b.high - 1).max(0), self.select(short, &next, &rest));
            remainder = Number::from_wide_bits(&self.bits(&chosen, width(0, high)), 0, high);
            *bit = self.xor(!short, negative);
        }
        quotient.extend((a.low < 0).then_some(negative));
        let quotient = Number::from_wide_bits(&quotient, if a.low < 0 { !most } else { 0 }, most);
        let remainder = self.select(negative, &b.minus(&remainder).minus(&Number::constant(1)), &remainder);
        (quotient, self.select(flip, &remainder.times(-1), &remainder))
    }

    /// Whether an exact result lies outside 64 bits.
    pub fn overflows(&mut self, number: &Number) -> Wire {
        if number.low >= i64::MIN.into() && number.high <= i64::MAX.into() {
            return Wire::FALSE;
        }
        let bits = self.bits(number, width(number.low.min(-1), number.high));
        bits[64..].iter().fold(Wire::FALSE, |differs, &bit| {
            self.logic(truth::A ^ truth::B | truth::C, &[bit, bits[63], differs])
        })
    }

    /// The same number, with a heap that is not too large.
    pub fn lightened(&mut self, number: Number) -> Number {
        if number.heap.len() <= LARGEST_HEAP { number } else { self.binary_form(&number) }
    }

    /// An exact result, made fit for further use: cut to 64 bits, which changes it only where a check fails.
    pub fn tamed(&mut self, number: Number) -> Number {
        let range = number.range();
        let fits = number.low == range.low.into() && number.high == range.high.into();
        if fits && number.constant.unsigned_abs() < 1 << 80 {
            return self.lightened(number);
        }
        Number::from_bits(&self.bits(&number, width(range.low.into(), range.high.into())), range)
    }
}
