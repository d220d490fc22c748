//! Moving sixteen elements at once, to and from memory that other workers may be using.
//!
//! Rust has no atomic vector access, and a plain one that races is undefined. Inline assembly is
//! defined by what the processor does, which is to move each aligned word whole, in any order: the
//! same as the relaxed atomics of the region's grain that every other access is made of.

#[cfg(all(target_arch = "x86_64", not(kernel_portable)))]
mod x86;

use fearless_simd::Simd;

use super::WIDTH;
use crate::memory::DeviceCopy;

/// Whether single lanes of `T` can be moved by the vector instructions.
pub(super) const fn is_word<T: DeviceCopy>() -> bool {
    T::LAYOUT.plain && matches!(size_of::<T>(), 4 | 8)
}

/// A level's instructions for memory. Without them each element is moved by an atomic of its own.
///
/// # Safety
/// Each function asks the same of its caller. `PRESENT` holds. The elements in the lanes that it
/// names are live, writable if it writes, and private or in a region with a grain. If it takes
/// `lanes`, `T` is a word.
#[allow(clippy::missing_safety_doc, reason = "the trait says it once")]
pub trait Moves: Simd {
    /// Whether the level has the functions below.
    const PRESENT: bool = false;
    /// Whether writing some lanes is quicker than reading all, merging and writing all.
    const QUICK_MASKS: bool = false;
    /// Whether the level runs only blocks whose gangs are all full, and so can count on that.
    const FULL_GANGS: bool = false;

    /// Sixteen neighbours.
    unsafe fn load_all<T: DeviceCopy>(self, _source: *const T) -> [T; WIDTH] {
        absent()
    }

    /// Writes sixteen neighbours.
    unsafe fn store_all<T: DeviceCopy>(self, _target: *mut T, _rows: &[T; WIDTH]) {
        absent()
    }

    /// Sixteen words of four bytes, each `stride` bytes after the last.
    unsafe fn load_strided<T: DeviceCopy>(self, _first: *const T, _stride: usize) -> [T; WIDTH] {
        absent()
    }

    /// Some of sixteen neighbours, and zeros for the rest.
    unsafe fn load_some<T: DeviceCopy>(self, _source: *const T, _lanes: u16) -> [T; WIDTH] {
        absent()
    }

    /// Writes some of sixteen neighbours.
    unsafe fn store_some<T: DeviceCopy>(self, _target: *mut T, _rows: &[T; WIDTH], _lanes: u16) {
        absent()
    }

    /// The elements that some lanes find so many bytes from `base`, and zeros for the rest.
    unsafe fn gather<T: DeviceCopy>(
        self,
        _base: *const T,
        _offsets: &[u64; WIDTH],
        _lanes: u16,
    ) -> [T; WIDTH] {
        absent()
    }

    /// For each lane, the word of the lane that the low four bits of its `source` name.
    #[inline(always)]
    fn permute(self, words: [u32; WIDTH], sources: [u32; WIDTH]) -> [u32; WIDTH] {
        sources.map(|source| words[source as usize % WIDTH])
    }
}

fn absent() -> ! {
    unreachable!("this processor has no such move")
}

#[cfg(not(all(target_arch = "x86_64", not(kernel_portable))))]
impl Moves for super::levels::Usual {}

#[cfg(all(target_arch = "x86", not(kernel_portable)))]
impl Moves for super::levels::Wide {}
