//! One loop over a block's vectors for each instruction, and the dispatch between them.

#[cfg(target_arch = "aarch64")]
use super::vector::arm;
#[cfg(target_arch = "x86_64")]
use super::vector::x86;
use super::vector::{Vector, plain};
use super::{CHUNK_WORDS, InstructionSet, Level};

/// The kernels that follow the gates, whose numbers are their tables.
pub const SLIDE: u16 = 256;
pub const ADD: u16 = 257;
pub const BORROW: u16 = 258;
pub const ADD_ROW: u16 = 259;

pub const MOST_SINKS: usize = 7;

/// An instruction as it is run: a cache line long, and dispatched by one jump.
#[derive(Clone, Copy, Debug)]
pub struct Packed {
    pub kernel: u16,
    pub by: u8,
    /// What the first result's offset counts from.
    pub target: u8,
    pub buffers: [u32; 3],
    pub offsets: [isize; 3],
    pub results: [isize; 2],
    pub extra: isize,
}

pub struct Block<'a> {
    pub instructions: &'a [Packed],
    /// Where the offsets in each buffer count from.
    pub bases: &'a [*const u64],
    /// The scratch buffer, which is also the first base, and then what stands in for it for each sink.
    pub targets: &'a [*mut u64; 1 + MOST_SINKS],
    pub words: usize,
}

impl Block<'_> {
    /// # Safety
    /// Every instruction names buffers that have bases, and stays within them.
    pub unsafe fn run(&self, level: Level) {
        // SAFETY: the caller's promise. A level exists only if the CPU has the features that its arm enables.
        unsafe {
            match level.0 {
                #[cfg(target_arch = "x86_64")]
                InstructionSet::Avx512Funnel => x86::with_funnel(
                    #[inline(always)]
                    || self.execute::<x86::Avx512Funnel>(),
                ),
                #[cfg(target_arch = "x86_64")]
                InstructionSet::Avx512 => x86::with_avx512(
                    #[inline(always)]
                    || self.execute::<x86::Avx512>(),
                ),
                #[cfg(target_arch = "x86_64")]
                InstructionSet::Avx2 => x86::with_avx2(
                    #[inline(always)]
                    || self.execute::<x86::Avx2>(),
                ),
                #[cfg(target_arch = "aarch64")]
                InstructionSet::Neon => self.execute::<arm::Neon>(),
                InstructionSet::Portable => self.portable(),
            }
        }
    }

    /// # Safety
    /// As for [`Self::run`].
    #[inline(never)]
    unsafe fn portable(&self) {
        // SAFETY: the caller's promise; these vectors need no feature.
        unsafe { self.execute::<plain::Portable>() }
    }

    /// # Safety
    /// As for [`Self::run`], and the CPU has `V`'s features.
    #[inline(always)]
    unsafe fn execute<V: Vector>(&self) {
        let Self { instructions, bases, targets, words } = *self;
        for &Packed { kernel, by, target, buffers, offsets, results, extra } in instructions {
            // SAFETY: the caller's promise.
            unsafe {
                let operand =
                    |at: usize| bases.get_unchecked(buffers[at] as usize).wrapping_offset(offsets[at]);
                let (a, b, c) = (operand(0), operand(1), operand(2));
                let first = targets[usize::from(target) % targets.len()].wrapping_offset(results[0]);
                let second = targets[0].wrapping_offset(results[1]);
                let at = (a, b, c, first, second, (words as isize).wrapping_add(extra));
                macro_rules! dispatch {
                    ($($table:literal)*) => {
                        match kernel {
                            $($table => gates::<V, $table>(at),)*
                            SLIDE => slides::<V>(at, by.into()),
                            ADD => adders::<V, 0xe8>(at),
                            BORROW => adders::<V, 0x8e>(at),
                            ADD_ROW => row_adders::<V>(at, by.into()),
                            _ => unreachable!("each table has been reordered to one of these"),
                        }
                    };
                }
                dispatch!(
                    0x00 0x01 0x02 0x03 0x06 0x07 0x08 0x09 0x0a 0x0b 0x0e 0x0f 0x16 0x17 0x18 0x19
                    0x1a 0x1b 0x1e 0x1f 0x28 0x29 0x2a 0x2b 0x2c 0x2d 0x2e 0x2f 0x3c 0x3d 0x3e 0x3f
                    0x68 0x69 0x6a 0x6b 0x6e 0x6f 0x7e 0x7f 0x80 0x81 0x82 0x83 0x86 0x87 0x88 0x89
                    0x8a 0x8b 0x8e 0x8f 0x96 0x97 0x98 0x99 0x9a 0x9b 0x9e 0x9f 0xa8 0xa9 0xaa 0xab
                    0xac 0xad 0xae 0xaf 0xbc 0xbd 0xbe 0xbf 0xe8 0xe9 0xea 0xeb 0xee 0xef 0xfe 0xff
                );
            }
        }
    }
}

/// Three operands, two results and a number of words.
type Operands = (*const u64, *const u64, *const u64, *mut u64, *mut u64, isize);

/// Defines a loop over the vectors of a block. Each has the safety conditions of [`Block::execute`].
///
/// It takes two vectors at a time, which was an eighth faster on Skylake.
macro_rules! kernel {
    ($name:ident[$($generics:tt)*]($($argument:ident),*) |$a:pat_param, $b:pat_param, $c:pat_param| $body:expr) => {
        #[cfg_attr(not(debug_assertions), inline(always))]
        unsafe fn $name<V: Vector, $($generics)*>((a, b, c, first, second, words): Operands, $($argument: u32),*) {
            macro_rules! compute {
                ($at:expr) => {{
                    let ($a, $b, $c) = (V::load(a.offset($at)), V::load(b.offset($at)), V::load(c.offset($at)));
                    $body
                }};
            }
            let (mut at, step) = (0, V::WORDS as isize);
            // Two narrow vectors are no more than a chunk, so they leave no odd one over.
            let has_odd_one = 2 * V::WORDS > CHUNK_WORDS;
            let end = if has_odd_one { words - step } else { words };
            // SAFETY: the caller's promise.
            unsafe {
                while at < end {
                    let (one, other) = (compute!(at), compute!(at + step));
                    store(one, [first, second], at);
                    store(other, [first, second], at + step);
                    at += 2 * step;
                }
                if has_odd_one && at < words {
                    store(compute!(at), [first, second], at);
                }
            }
        }
    };
}

/// # Safety
/// As for [`Vector::store`], at this offset from each pointer that has a result.
#[inline(always)]
unsafe fn store<V: Vector>((result, other): (V, Option<V>), [first, second]: [*mut u64; 2], at: isize) {
    // SAFETY: the caller's promise.
    unsafe {
        result.store(first.offset(at));
        if let Some(other) = other {
            other.store(second.offset(at));
        }
    }
}

kernel!(gates[const TABLE: i32]() |a, b, c| (V::gate::<TABLE>(a, b, c), None));
kernel!(slides[](by) |a, b, _| (V::slide(a, b, by), None));
kernel!(adders[const CARRY: i32]() |a, b, c| (V::gate::<0x96>(a, b, c), Some(V::gate::<CARRY>(a, b, c))));
kernel!(row_adders[](by) |a, b, c| {
    let (west, east) = (V::slide(a, b, 64 - by), V::slide(b, c, by));
    (V::gate::<0x96>(west, b, east), Some(V::gate::<0xe8>(west, b, east)))
});
