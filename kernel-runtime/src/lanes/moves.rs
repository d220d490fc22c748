//! Moving sixteen neighbouring elements to and from global memory that other workers may be using.
//!
//! Rust has no atomic vector access, and a plain one that races is undefined. Inline assembly is
//! defined by what the processor does, which is to move each aligned word whole, in any order: the
//! same as the relaxed atomics of the region's grain that every other access is made of.

use fearless_simd::Simd;

use super::WIDTH;
use crate::memory::DeviceCopy;

/// The elements at `source`, or `None` if this processor has no such move.
///
/// # Safety
/// They must lie in a live region that has a grain.
#[inline(always)]
pub(super) unsafe fn load<S: Simd, T: DeviceCopy>(simd: S, source: *const T) -> Option<[T; WIDTH]> {
    let mut rows = std::mem::MaybeUninit::<[T; WIDTH]>::uninit();
    // SAFETY: the caller's promise. Every byte of `rows` is written, and a region with a grain
    // holds a valid `T` in any mix of grains.
    unsafe {
        arch::load(
            simd,
            source.cast(),
            rows.as_mut_ptr().cast(),
            size_of::<T>(),
        )
        .then(|| rows.assume_init())
    }
}

/// Writes the elements at `target`, or says that this processor has no such move.
///
/// # Safety
/// As for [`load`], and the region must be writable.
#[inline(always)]
pub(super) unsafe fn store<S: Simd, T: DeviceCopy>(
    simd: S,
    target: *mut T,
    rows: &[T; WIDTH],
) -> bool {
    // SAFETY: the caller's promise; no type in a region with a grain has padding.
    unsafe { arch::store(simd, rows.as_ptr().cast(), target.cast(), size_of::<T>()) }
}

/// Both functions move `16 * chunks` bytes, with the caller's promise about the racy side.
#[cfg(target_arch = "x86_64")]
mod arch {
    use std::arch::asm;
    use std::arch::x86_64::{__m128i, __m256i};

    use fearless_simd::Simd;

    #[inline(always)]
    pub(super) unsafe fn load<S: Simd>(
        simd: S,
        source: *const u8,
        target: *mut u8,
        chunks: usize,
    ) -> bool {
        if simd.level().as_avx2().is_none() {
            return false;
        }
        // SAFETY: the processor has AVX, and each move is within both sides.
        unsafe {
            for pair in 0..chunks / 2 {
                target
                    .cast::<__m256i>()
                    .add(pair)
                    .write_unaligned(load_32(source.add(32 * pair)));
            }
            if chunks % 2 == 1 {
                target
                    .cast::<__m128i>()
                    .add(chunks - 1)
                    .write_unaligned(load_16(source.add(16 * (chunks - 1))));
            }
        }
        true
    }

    #[inline(always)]
    pub(super) unsafe fn store<S: Simd>(
        simd: S,
        source: *const u8,
        target: *mut u8,
        chunks: usize,
    ) -> bool {
        if simd.level().as_avx2().is_none() {
            return false;
        }
        // SAFETY: the processor has AVX, and each move is within both sides.
        unsafe {
            for pair in 0..chunks / 2 {
                store_32(
                    target.add(32 * pair),
                    source.cast::<__m256i>().add(pair).read_unaligned(),
                );
            }
            if chunks % 2 == 1 {
                store_16(
                    target.add(16 * (chunks - 1)),
                    source.cast::<__m128i>().add(chunks - 1).read_unaligned(),
                );
            }
        }
        true
    }

    macro_rules! moves {
        ($load:ident, $store:ident, $vector:ty, $class:ident) => {
            #[inline]
            #[target_feature(enable = "avx")]
            unsafe fn $load(source: *const u8) -> $vector {
                let value;
                // SAFETY: the caller vouches for the bytes.
                unsafe { asm!("vmovups {}, [{}]", out($class) value, in(reg) source, options(nostack, preserves_flags, readonly)) };
                value
            }

            #[inline]
            #[target_feature(enable = "avx")]
            unsafe fn $store(target: *mut u8, value: $vector) {
                // SAFETY: the caller vouches for the bytes.
                unsafe { asm!("vmovups [{}], {}", in(reg) target, in($class) value, options(nostack, preserves_flags)) };
            }
        };
    }

    moves!(load_16, store_16, __m128i, xmm_reg);
    moves!(load_32, store_32, __m256i, ymm_reg);
}

/// Elsewhere each element is moved by an atomic of its own.
#[cfg(not(target_arch = "x86_64"))]
mod arch {
    pub(super) unsafe fn load<S>(_: S, _: *const u8, _: *mut u8, _: usize) -> bool {
        false
    }

    pub(super) unsafe fn store<S>(_: S, _: *const u8, _: *mut u8, _: usize) -> bool {
        false
    }
}
