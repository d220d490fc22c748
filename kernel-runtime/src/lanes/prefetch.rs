//! Fetching global memory ahead of the gangs.
//!
//! A block's accesses jump between rows, which the processor's own prefetcher follows badly. But one
//! access in the source repeats its pattern from block to block, or from tile to tile, shifted by a
//! constant. So the step it took over its last `LAG` uses predicts the step over its next.

/// A multiple of the usual periods, and far enough ahead to cover a trip to memory.
const LAG: usize = 64;

/// The addresses that one access in the source has used lately.
pub struct History([usize; LAG]);

impl History {
    /// Of an access that has not been made yet.
    pub const EMPTY: Self = Self([0; LAG]);

    /// Records an access to a `T`, and asks for the one that it predicts. `uses` counts the times
    /// that the code around it has run.
    #[inline(always)]
    pub(super) fn follow<T>(&mut self, address: usize, uses: usize) {
        let bytes = size_of::<T>();
        let earlier = std::mem::replace(&mut self.0[uses % LAG], address);
        let predicted = address.wrapping_add(address.wrapping_sub(earlier));
        for line in 0..bytes.div_ceil(64).min(4) {
            prefetch(predicted.wrapping_add(64 * line), Cache::Second);
        }
        if bytes >= 64 {
            // A host buffer need not start on a cache line.
            prefetch(predicted.wrapping_add(bytes - 1), Cache::Second);
        }
    }
}

/// For a loop that walks along a buffer, in turns too short for the processor to keep ahead.
#[inline(always)]
pub(super) fn walk(address: usize) {
    const BYTES_AHEAD: usize = 1024;
    prefetch(address.wrapping_add(BYTES_AHEAD), Cache::First);
}

#[derive(Clone, Copy)]
enum Cache {
    First,
    /// Rows a power of two apart would push each other out of the first.
    Second,
}

#[inline(always)]
fn prefetch(address: usize, cache: Cache) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is a hint that never faults, and every x86-64 processor has it.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _MM_HINT_T1, _mm_prefetch};
        match cache {
            Cache::First => _mm_prefetch::<_MM_HINT_T0>(std::ptr::without_provenance(address)),
            Cache::Second => _mm_prefetch::<_MM_HINT_T1>(std::ptr::without_provenance(address)),
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (address, cache);
}
