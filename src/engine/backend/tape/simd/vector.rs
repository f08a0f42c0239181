//! A vector of words for each instruction set, with the few operations that the loops need.

use super::CHUNK_WORDS;

/// Some words side by side. Every method needs the type's CPU features, and pointers need `WORDS` valid words.
pub trait Vector: Copy {
    const WORDS: usize;

    unsafe fn zero() -> Self;
    unsafe fn and(self, other: Self) -> Self;
    unsafe fn xor(self, other: Self) -> Self;
    unsafe fn not(self) -> Self;
    /// `low >> by | high << (64 - by)`, for `by` from 1 to 63. For 0 it is `low`, if `high` is that or zeros.
    unsafe fn slide(low: Self, high: Self, by: u32) -> Self;

    #[inline(always)]
    unsafe fn load(from: *const u64) -> Self {
        // SAFETY: the caller's promise. Any bits are a valid vector.
        unsafe { from.cast::<Self>().read_unaligned() }
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut u64) {
        // SAFETY: the caller's promise.
        unsafe { to.cast::<Self>().write_unaligned(self) }
    }

    #[inline(always)]
    unsafe fn splat(word: u64) -> Self {
        // SAFETY: the caller promises the features, and a chunk holds any vector.
        unsafe { Self::load([word; CHUNK_WORDS].as_ptr()) }
    }

    /// A bit for each word that is not 0.
    #[inline(always)]
    unsafe fn nonzero_words(self) -> u64 {
        let mut words = [0; CHUNK_WORDS];
        // SAFETY: the caller promises the features, and a chunk holds any vector.
        unsafe { self.store(words.as_mut_ptr()) };
        (0..Self::WORDS).fold(0, |bits, index| bits | u64::from(words[index] != 0) << index)
    }

    /// The bits that any word has.
    #[inline(always)]
    unsafe fn any_word(self) -> u64 {
        let mut words = [0; CHUNK_WORDS];
        // SAFETY: as above.
        unsafe { self.store(words.as_mut_ptr()) };
        words.into_iter().fold(0, |bits, word| bits | word)
    }

    /// `f(a, b, 0) ^ (c & (f(a, b, 0) ^ f(a, b, 1)))`, which the compiler folds to a few instructions.
    #[inline(always)]
    unsafe fn gate<const TABLE: i32>(a: Self, b: Self, c: Self) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Self::pair(TABLE & 15, a, b).xor(c.and(Self::pair((TABLE ^ TABLE >> 4) & 15, a, b))) }
    }

    /// Any function of two bits.
    #[inline(always)]
    unsafe fn pair(table: i32, a: Self, b: Self) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            let result = match if table & 1 == 0 { table } else { table ^ 15 } {
                0b0000 => Self::zero(),
                0b0010 => a.and(b.not()),
                0b0100 => b.and(a.not()),
                0b0110 => a.xor(b),
                0b1000 => a.and(b),
                0b1010 => a,
                0b1100 => b,
                _ => a.not().and(b.not()).not(),
            };
            if table & 1 == 0 { result } else { result.not() }
        }
    }
}

/// Defines a vector from expressions that need only its CPU features.
macro_rules! vector {
    ($name:ident($inner:ty), zero: $zero:expr, and: $and:expr, xor: $xor:expr, not: $not:expr, slide: $slide:expr, $($rest:item)*) => {
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub struct $name($inner);

        // SAFETY, for each block: the caller of each method promises the features.
        #[allow(unused_unsafe, clippy::redundant_closure_call)]
        impl Vector for $name {
            const WORDS: usize = size_of::<$inner>() / 8;

            #[inline(always)]
            unsafe fn zero() -> Self {
                Self(unsafe { $zero })
            }

            #[inline(always)]
            unsafe fn and(self, other: Self) -> Self {
                Self(unsafe { $and(self.0, other.0) })
            }

            #[inline(always)]
            unsafe fn xor(self, other: Self) -> Self {
                Self(unsafe { $xor(self.0, other.0) })
            }

            #[inline(always)]
            unsafe fn not(self) -> Self {
                Self(unsafe { $xor(self.0, $not) })
            }

            #[inline(always)]
            unsafe fn slide(low: Self, high: Self, by: u32) -> Self {
                Self(unsafe { $slide(low.0, high.0, by) })
            }

            $($rest)*
        }
    };
}

/// A module that uses simd128 does not load without it, so there is nothing to detect.
#[cfg(target_feature = "simd128")]
pub mod plain {
    use std::arch::wasm32::*;

    use super::Vector;

    vector!(
        Portable(v128),
        zero: u64x2_splat(0),
        and: v128_and,
        xor: v128_xor,
        not: u64x2_splat(u64::MAX),
        slide: |low, high, by: u32| v128_or(u64x2_shr(low, by), u64x2_shl(high, 64 - by)),
    );
}

#[cfg(not(target_feature = "simd128"))]
pub mod plain {
    use super::Vector;

    type Two = [u64; 2];

    vector!(
        Portable(Two),
        zero: [0; 2],
        and: |a: Two, b: Two| [a[0] & b[0], a[1] & b[1]],
        xor: |a: Two, b: Two| [a[0] ^ b[0], a[1] ^ b[1]],
        not: [u64::MAX; 2],
        slide: |a: Two, b: Two, by: u32| [a[0] >> by | b[0].wrapping_shl(64 - by), a[1] >> by | b[1].wrapping_shl(64 - by)],
    );
}

#[cfg(target_arch = "x86_64")]
pub mod x86 {
    use std::arch::x86_64::*;

    use super::Vector;

    #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi2,bmi1,bmi2,lzcnt,popcnt")]
    pub fn with_funnel<T>(work: impl FnOnce() -> T) -> T {
        work()
    }

    #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,bmi1,bmi2,lzcnt,popcnt")]
    pub fn with_avx512<T>(work: impl FnOnce() -> T) -> T {
        work()
    }

    #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
    pub fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
        work()
    }

    /// The two shifts of a slide. Showing that they are under 64 spares the loop a test of that.
    #[inline(always)]
    fn counts(by: u32) -> [i64; 2] {
        [i64::from(by & 63), i64::from(by.wrapping_neg() & 63)]
    }

    #[inline]
    #[target_feature(enable = "avx512f,avx512vbmi2")]
    fn funnel_512(low: __m512i, high: __m512i, by: u32) -> __m512i {
        _mm512_shrdv_epi64(low, high, _mm512_set1_epi64(by.into()))
    }

    #[inline]
    #[target_feature(enable = "avx512f")]
    fn slide_512(low: __m512i, high: __m512i, by: u32) -> __m512i {
        let [down, up] = counts(by);
        let (down, up) = (_mm512_set1_epi64(down), _mm512_set1_epi64(up));
        _mm512_or_si512(_mm512_srlv_epi64(low, down), _mm512_sllv_epi64(high, up))
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn slide_256(low: __m256i, high: __m256i, by: u32) -> __m256i {
        let [down, up] = counts(by);
        let (down, up) = (_mm256_set1_epi64x(down), _mm256_set1_epi64x(up));
        _mm256_or_si256(_mm256_srlv_epi64(low, down), _mm256_sllv_epi64(high, up))
    }

    macro_rules! vector_512 {
        ($name:ident, $slide:expr) => {
            vector!(
                $name(__m512i),
                zero: _mm512_setzero_si512(),
                and: _mm512_and_si512,
                xor: _mm512_xor_si512,
                not: _mm512_set1_epi64(-1),
                slide: $slide,
                #[inline(always)]
                unsafe fn gate<const TABLE: i32>(a: Self, b: Self, c: Self) -> Self {
                    // SAFETY: the caller promises the features.
                    Self(unsafe { _mm512_ternarylogic_epi64::<TABLE>(c.0, b.0, a.0) })
                }

                #[inline(always)]
                unsafe fn nonzero_words(self) -> u64 {
                    // SAFETY: as above.
                    unsafe { _mm512_test_epi64_mask(self.0, self.0).into() }
                }
            );
        };
    }

    vector_512!(Avx512Funnel, funnel_512);
    vector_512!(Avx512, slide_512);

    vector!(
        Avx2(__m256i),
        zero: _mm256_setzero_si256(),
        and: _mm256_and_si256,
        xor: _mm256_xor_si256,
        not: _mm256_set1_epi64x(-1),
        slide: slide_256,
        #[inline(always)]
        unsafe fn nonzero_words(self) -> u64 {
            // SAFETY: the caller promises the features.
            let zeros = unsafe { _mm256_movemask_pd(_mm256_castsi256_pd(_mm256_cmpeq_epi64(self.0, Self::zero().0))) };
            (zeros ^ 0b1111) as u64
        }
    );
}

#[cfg(target_arch = "aarch64")]
pub mod arm {
    use std::arch::aarch64::*;

    use super::Vector;

    #[inline]
    #[target_feature(enable = "neon")]
    fn slide(low: uint64x2_t, high: uint64x2_t, by: u32) -> uint64x2_t {
        vorrq_u64(
            vshlq_u64(low, vdupq_n_s64(-i64::from(by))),
            vshlq_u64(high, vdupq_n_s64(64 - i64::from(by))),
        )
    }

    vector!(
        Neon(uint64x2_t),
        zero: vdupq_n_u64(0),
        and: vandq_u64,
        xor: veorq_u64,
        not: vdupq_n_u64(u64::MAX),
        slide: slide,
    );
}
