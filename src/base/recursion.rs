//! Recursion whose depth a rule file decides.

use std::cell::Cell;

/// Asking how much stack is left costs a system call, so shallow recursion never asks.
const SHALLOW: u32 = 24;
const RED_ZONE_BYTES: usize = 256 << 10;
const SEGMENT_BYTES: usize = 4 << 20;

thread_local!(static DEPTH: Cell<u32> = const { Cell::new(0) });

/// Runs one level of a recursion, on a fresh stack segment if this one is nearly full.
#[inline]
pub fn deeper<T>(level: impl FnOnce() -> T) -> T {
    let depth = DEPTH.replace(DEPTH.get() + 1);
    let result =
        if depth < SHALLOW { level() } else { stacker::maybe_grow(RED_ZONE_BYTES, SEGMENT_BYTES, level) };
    DEPTH.set(depth);
    result
}
