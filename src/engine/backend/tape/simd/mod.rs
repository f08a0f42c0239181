//! The tape's vector loops, which are `unsafe` code.
//!
//! Two facts make it sound. A [`Level`] exists only if the CPU has its instructions. And [`Code`] records how far
//! its instructions reach into each buffer, which [`Code::run`] checks before it touches any. Instructions work on
//! raw pointers because their operands overlap in one scratch buffer, and a bounds check for each would cost as
//! much as a small world's whole step.
#![allow(unsafe_code)]

mod code;
mod gather;
mod loops;
mod strips;
#[cfg(test)]
mod tests;
mod vector;

use std::sync::OnceLock;

pub use self::code::{Address, Code, Instruction, Margins, Opcode, Sinks};
pub use self::gather::{TABLE_SLACK, equal_bytes};
pub use self::loops::MOST_SINKS;
pub use self::strips::{Changes, Stencil};
#[cfg(target_arch = "x86_64")]
use self::vector::x86;

/// Every instruction covers a multiple of this many words: the widest vector.
pub const CHUNK_WORDS: usize = 8;

/// A set of kernels that this CPU can run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Level(InstructionSet);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum InstructionSet {
    /// AVX-512 with its shift across two words, as from Ice Lake and Zen 4 on.
    #[cfg(target_arch = "x86_64")]
    Avx512Funnel,
    #[cfg(target_arch = "x86_64")]
    Avx512,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "aarch64")]
    Neon,
    Portable,
}

impl Level {
    /// Every level that this CPU has, with its name, best first. The two kinds of AVX-512 share a name.
    pub fn available() -> impl Iterator<Item = (&'static str, Self)> {
        #[cfg(target_arch = "x86_64")]
        macro_rules! has {
            ($($feature:tt),*) => { $(std::arch::is_x86_feature_detected!($feature))&&* };
        }
        #[cfg(target_arch = "x86_64")]
        let has_avx2 = has!("avx2", "bmi1", "bmi2", "lzcnt", "popcnt");
        #[cfg(target_arch = "x86_64")]
        let has_avx512 = has_avx2 && has!("avx512f", "avx512bw", "avx512dq", "avx512vl");
        let levels = [
            #[cfg(target_arch = "x86_64")]
            ("avx512", InstructionSet::Avx512Funnel, has_avx512 && has!("avx512vbmi2")),
            #[cfg(target_arch = "x86_64")]
            ("avx512", InstructionSet::Avx512, has_avx512),
            #[cfg(target_arch = "x86_64")]
            ("avx2", InstructionSet::Avx2, has_avx2),
            #[cfg(target_arch = "aarch64")]
            ("neon", InstructionSet::Neon, std::arch::is_aarch64_feature_detected!("neon")),
            ("portable", InstructionSet::Portable, true),
        ];
        levels.into_iter().filter(|level| level.2).map(|(name, kind, _)| (name, Self(kind)))
    }

    /// The level that `CA_SIMD` names, or else the best. The error is the name, if this CPU has no such level.
    pub fn chosen() -> Result<Self, &'static str> {
        static CHOSEN: OnceLock<Result<Level, String>> = OnceLock::new();
        let choose = || {
            let wanted = std::env::var_os("CA_SIMD").unwrap_or_default().to_string_lossy().into_owned();
            Self::available()
                .find(|&(name, _)| wanted.is_empty() || wanted == name)
                .map(|level| level.1)
                .ok_or(wanted)
        };
        CHOSEN.get_or_init(choose).as_ref().copied().map_err(String::as_str)
    }

    /// Whether these are the kernels of CPUs that, nearly all, have 48 KB of first-level cache or more.
    pub fn has_large_cache(self) -> bool {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx512Funnel => true,
            #[cfg(target_arch = "aarch64")]
            InstructionSet::Neon => true,
            _ => false,
        }
    }

    /// The words in a vector, and whether there is a shift across two words; if native code is made for this level.
    pub fn native_vectors(self) -> Option<(usize, bool)> {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx512Funnel => Some((8, true)),
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx512 => Some((8, false)),
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx2 => Some((4, false)),
            #[cfg(all(target_arch = "aarch64", any(target_os = "linux", target_os = "macos")))]
            InstructionSet::Neon => Some((2, true)),
            _ => None,
        }
    }

    /// Runs plain code that the compiler may vectorise for this level. Mark the closure `#[inline(always)]`.
    #[inline]
    pub fn vectorise<T>(self, work: impl FnOnce() -> T) -> T {
        match self.0 {
            // SAFETY: `available` made this level only after finding each feature that the function enables.
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx512Funnel | InstructionSet::Avx512 => unsafe { x86::with_avx512(work) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx2 => unsafe { x86::with_avx2(work) },
            _ => work(),
        }
    }
}

/// Starts to bring something into the cache, without waiting for it.
#[inline(always)]
pub fn prefetch<T>(_thing: &T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has the instruction, which changes nothing.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(
            std::ptr::from_ref(_thing).cast(),
        );
    }
}
