//! Sixteen bytes at once: looked up in a table, or searched.

use std::ops::Range;

use super::Level;

/// A table has so many bytes after its last entry, since a vector instruction reads four at a time.
pub const TABLE_SLACK: usize = 3;

impl Level {
    /// The entries at the positions in some lanes, and 0 in the others.
    #[inline(always)]
    pub fn gather(self, table: &[u8], positions: &[u32; 16], lanes: Range<usize>) -> [u8; 16] {
        #[cfg(target_arch = "x86_64")]
        if let super::InstructionSet::Avx512Funnel | super::InstructionSet::Avx512 = self.0 {
            // SAFETY: `available` made this level only after finding the feature that the function enables.
            return unsafe {
                gather_avx512(table, positions, ((1u32 << lanes.end) - (1 << lanes.start)) as u16)
            };
        }
        let mut entries = [0; 16];
        lanes.for_each(|lane| entries[lane] = table[positions[lane] as usize]);
        entries
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f")]
#[inline]
fn gather_avx512(table: &[u8], positions: &[u32; 16], lanes: u16) -> [u8; 16] {
    use std::arch::x86_64::*;
    let length = table.len().saturating_sub(TABLE_SLACK).min(i32::MAX as usize) as i32;
    // SAFETY: the vectors and the arrays are plain bytes of the same sizes. Only the lanes whose four bytes lie within
    // the table read it.
    unsafe {
        let positions = std::mem::transmute::<[u32; 16], __m512i>(*positions);
        let lanes = _mm512_mask_cmplt_epu32_mask(lanes, positions, _mm512_set1_epi32(length));
        let words =
            _mm512_mask_i32gather_epi32::<1>(_mm512_setzero_si512(), lanes, positions, table.as_ptr().cast());
        std::mem::transmute::<__m128i, [u8; 16]>(_mm512_cvtepi32_epi8(words))
    }
}

/// A bit for each byte that has this value, from the lowest up.
#[inline(always)]
pub fn equal_bytes(bytes: [u8; 16], value: u8) -> u32 {
    cfg_select! {
        // SAFETY: every x86-64 CPU has these instructions, and the vector and the array are plain bytes of one size.
        target_arch = "x86_64" => unsafe {
            use std::arch::x86_64::*;
            let bytes = std::mem::transmute::<[u8; 16], __m128i>(bytes);
            _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(value as i8))) as u32
        },
        _ => (0..16).fold(0, |bits, at| bits | u32::from(bytes[at] == value) << at),
    }
}
