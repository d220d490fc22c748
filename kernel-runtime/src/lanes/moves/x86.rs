//! The moves in AVX2 and AVX-512.
//!
//! A token of either level proves that the processor has its instructions. A masked instruction
//! doesn't touch the lanes that are left out, even if their addresses are invalid.

use std::arch::asm;
use std::arch::x86_64::*;
use std::mem::{MaybeUninit, transmute};

use fearless_simd::{Avx2, Avx512};

use super::{Moves, WIDTH};
use crate::memory::DeviceCopy;

/// Defines a function that is one instruction. Its caller vouches for the memory.
macro_rules! instructions {
    ($feature:literal $(
        fn $name:ident($($parameter:ident: $type:ty),*) $(-> $result:ident: $vector:ty)?
        { $($assembly:tt)* }
    )*) => {$(
        #[inline]
        #[target_feature(enable = $feature)]
        unsafe fn $name($($parameter: $type),*) $(-> $vector)? {
            $(
                // SAFETY: a vector of zeros is valid.
                #[allow(unused_assignments, reason = "only a gather merges into it")]
                let mut $result: $vector = unsafe { std::mem::zeroed() };
            )?
            // SAFETY: the caller's promise.
            unsafe { asm!($($assembly)*, options(nostack, preserves_flags)) };
            $($result)?
        }
    )*};
}

instructions! { "avx2"
    fn load_16(from: *const u8) -> it: __m128i
        { "vmovups {}, [{}]", out(xmm_reg) it, in(reg) from, options(readonly) }
    fn load_32(from: *const u8) -> it: __m256i
        { "vmovups {}, [{}]", out(ymm_reg) it, in(reg) from, options(readonly) }
    fn store_16(to: *mut u8, it: __m128i) { "vmovups [{}], {}", in(reg) to, in(xmm_reg) it }
    fn store_32(to: *mut u8, it: __m256i) { "vmovups [{}], {}", in(reg) to, in(ymm_reg) it }

    fn load_4_apart(from: *const u8, stride: usize) -> it: __m128i {
        "vmovd {it}, dword ptr [{from}]",
        "vpinsrd {it}, {it}, dword ptr [{from} + {stride}], 1",
        "vpinsrd {it}, {it}, dword ptr [{from} + {stride} * 2], 2",
        "vpinsrd {it}, {it}, dword ptr [{from} + {thrice}], 3",
        it = out(xmm_reg) it, from = in(reg) from, stride = in(reg) stride,
        thrice = in(reg) stride.wrapping_mul(3), options(readonly)
    }

    fn load_8_words(from: *const u8, signs: __m256i) -> it: __m256i
        { "vpmaskmovd {}, {}, [{}]", out(ymm_reg) it, in(ymm_reg) signs, in(reg) from, options(readonly) }
    fn load_4_longs(from: *const u8, signs: __m256i) -> it: __m256i
        { "vpmaskmovq {}, {}, [{}]", out(ymm_reg) it, in(ymm_reg) signs, in(reg) from, options(readonly) }
    fn store_8_words(to: *mut u8, it: __m256i, signs: __m256i)
        { "vpmaskmovd [{}], {}, {}", in(reg) to, in(ymm_reg) signs, in(ymm_reg) it }
    fn store_4_longs(to: *mut u8, it: __m256i, signs: __m256i)
        { "vpmaskmovq [{}], {}, {}", in(reg) to, in(ymm_reg) signs, in(ymm_reg) it }

    fn gather_4_words(base: *const u8, offsets: __m256i, signs: __m128i) -> it: __m128i {
        "vpgatherqd {}, [{} + {}], {}",
        inout(xmm_reg) it, in(reg) base, in(ymm_reg) offsets, inout(xmm_reg) signs => _, options(readonly)
    }
    fn gather_4_longs(base: *const u8, offsets: __m256i, signs: __m256i) -> it: __m256i {
        "vpgatherqq {}, [{} + {}], {}",
        inout(ymm_reg) it, in(reg) base, in(ymm_reg) offsets, inout(ymm_reg) signs => _, options(readonly)
    }
}

instructions! { "avx512f,avx512bw,avx512vl"
    fn load_64(from: *const u8) -> it: __m512i
        { "vmovups {}, [{}]", out(zmm_reg) it, in(reg) from, options(readonly) }
    fn store_64(to: *mut u8, it: __m512i) { "vmovups [{}], {}", in(reg) to, in(zmm_reg) it }

    fn load_16_words(from: *const u8, lanes: u16) -> it: __m512i
        { "vmovdqu32 {}{{{}}}{{z}}, [{}]", out(zmm_reg) it, in(kreg) lanes, in(reg) from, options(readonly) }
    fn load_8_longs(from: *const u8, lanes: u16) -> it: __m512i
        { "vmovdqu64 {}{{{}}}{{z}}, [{}]", out(zmm_reg) it, in(kreg) lanes, in(reg) from, options(readonly) }
    fn store_16_words(to: *mut u8, it: __m512i, lanes: u16)
        { "vmovdqu32 [{}]{{{}}}, {}", in(reg) to, in(kreg) lanes, in(zmm_reg) it }
    fn store_8_longs(to: *mut u8, it: __m512i, lanes: u16)
        { "vmovdqu64 [{}]{{{}}}, {}", in(reg) to, in(kreg) lanes, in(zmm_reg) it }

    fn gather_8_words(base: *const u8, offsets: __m512i, lanes: u16) -> it: __m256i {
        "vpgatherqd {}{{{}}}, [{} + {}]",
        inout(ymm_reg) it, inout(kreg) lanes => _, in(reg) base, in(zmm_reg) offsets, options(readonly)
    }
    fn gather_8_longs(base: *const u8, offsets: __m512i, lanes: u16) -> it: __m512i {
        "vpgatherqq {}{{{}}}, [{} + {}]",
        inout(zmm_reg) it, inout(kreg) lanes => _, in(reg) base, in(zmm_reg) offsets, options(readonly)
    }
}

/// Sixteen `T` that are filled or read a vector at a time.
struct Rows<T>(MaybeUninit<[T; WIDTH]>);

impl<T: DeviceCopy> Rows<T> {
    const BYTES: usize = size_of::<[T; WIDTH]>();

    /// Sets each whole `V` from byte `start` on to `vector(its number)`, and returns where they end.
    #[inline(always)]
    fn fill<V>(&mut self, start: usize, vector: impl Fn(usize) -> V) -> usize {
        let mut number = start / size_of::<V>();
        while number < Self::BYTES / size_of::<V>() {
            let vectors = self.0.as_mut_ptr().cast::<V>();
            // SAFETY: the vector lies within the rows.
            unsafe { vectors.add(number).write_unaligned(vector(number)) };
            number += 1;
        }
        number * size_of::<V>()
    }

    /// # Safety
    /// The vectors must fill the rows, with valid values.
    #[inline(always)]
    unsafe fn of<V>(vector: impl Fn(usize) -> V) -> [T; WIDTH] {
        let mut rows = Self(MaybeUninit::uninit());
        rows.fill(0, vector);
        // SAFETY: the caller's promise.
        unsafe { rows.0.assume_init() }
    }
}

/// Visits each whole `V` from byte `start` on, with its number, and returns where they end.
///
/// # Safety
/// `T` has no padding.
#[inline(always)]
unsafe fn for_vectors<T, V>(rows: &[T; WIDTH], start: usize, visit: impl Fn(usize, V)) -> usize {
    let mut number = start / size_of::<V>();
    while number < size_of_val(rows) / size_of::<V>() {
        // SAFETY: the vector lies within the rows.
        let vector = unsafe { rows.as_ptr().cast::<V>().add(number).read_unaligned() };
        visit(number, vector);
        number += 1;
    }
    number * size_of::<V>()
}

/// The address of the vector with this number. It may lie outside the buffer if its lanes are idle.
#[inline(always)]
fn nth<T, V>(first: *const T, number: usize) -> *mut u8 {
    first.cast::<V>().wrapping_add(number).cast_mut().cast()
}

/// Moves the bits from `first` on into the signs of eight words.
#[inline]
#[target_feature(enable = "avx2")]
fn word_signs(lanes: u16, first: usize) -> __m256i {
    let shifts = _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24);
    let shifts = _mm256_sub_epi32(shifts, _mm256_set1_epi32(first as i32));
    _mm256_sllv_epi32(_mm256_set1_epi32(lanes.into()), shifts)
}

/// The same for four longs.
#[inline]
#[target_feature(enable = "avx2")]
fn long_signs(lanes: u16, first: usize) -> __m256i {
    let shifts = _mm256_setr_epi64x(63, 62, 61, 60);
    let shifts = _mm256_sub_epi64(shifts, _mm256_set1_epi64x(first as i64));
    _mm256_sllv_epi64(_mm256_set1_epi64x(lanes.into()), shifts)
}

/// Reads the rows from byte `start` on, and returns them.
///
/// # Safety
/// As for `load_all`, and the bytes before `start` are filled.
#[inline(always)]
unsafe fn load_rest<T: DeviceCopy>(mut rows: Rows<T>, start: usize, from: *const T) -> [T; WIDTH] {
    // SAFETY: sixteen elements are a multiple of 16 bytes, and any mix of a region's grains is valid.
    unsafe {
        let start = rows.fill(
            start,
            #[inline(always)]
            |n| load_32(nth::<T, __m256i>(from, n)),
        );
        rows.fill(
            start,
            #[inline(always)]
            |n| load_16(nth::<T, __m128i>(from, n)),
        );
        rows.0.assume_init()
    }
}

/// # Safety
/// As for `store_all`.
#[inline(always)]
unsafe fn store_rest<T>(rows: &[T; WIDTH], start: usize, to: *mut T) {
    // SAFETY: no type in a region with a grain has padding.
    unsafe {
        let start = for_vectors(
            rows,
            start,
            #[inline(always)]
            |n, it| store_32(nth::<T, __m256i>(to, n), it),
        );
        for_vectors(
            rows,
            start,
            #[inline(always)]
            |n, it| store_16(nth::<T, __m128i>(to, n), it),
        );
    }
}

/// Eight of the words of `load_strided`. Four loads at a time beat a gather, above all on AMD.
#[inline]
#[target_feature(enable = "avx2")]
unsafe fn load_8_apart(first: *const u8, stride: usize, half: usize) -> __m256i {
    let low = first.wrapping_add(8 * half * stride);
    // SAFETY: the caller's promise.
    unsafe {
        _mm256_set_m128i(
            load_4_apart(low.wrapping_add(4 * stride), stride),
            load_4_apart(low, stride),
        )
    }
}

impl Moves for Avx2 {
    const PRESENT: bool = true;

    #[inline(always)]
    unsafe fn load_all<T: DeviceCopy>(self, source: *const T) -> [T; WIDTH] {
        // SAFETY: the caller's promise.
        unsafe { load_rest(Rows(MaybeUninit::uninit()), 0, source) }
    }

    #[inline(always)]
    unsafe fn store_all<T: DeviceCopy>(self, target: *mut T, rows: &[T; WIDTH]) {
        // SAFETY: the caller's promise.
        unsafe { store_rest(rows, 0, target) }
    }

    #[inline(always)]
    unsafe fn load_strided<T: DeviceCopy>(self, first: *const T, stride: usize) -> [T; WIDTH] {
        // SAFETY: the caller's promise; any bytes are a word.
        unsafe {
            Rows::of(
                #[inline(always)]
                |half| load_8_apart(first.cast(), stride, half),
            )
        }
    }

    #[inline(always)]
    unsafe fn load_some<T: DeviceCopy>(self, source: *const T, lanes: u16) -> [T; WIDTH] {
        // SAFETY: the caller's promise; any bytes are a word.
        unsafe {
            Rows::of(
                #[inline(always)]
                |n| {
                    if const { size_of::<T>() == 4 } {
                        load_8_words(nth::<T, __m256i>(source, n), word_signs(lanes, 8 * n))
                    } else {
                        load_4_longs(nth::<T, __m256i>(source, n), long_signs(lanes, 4 * n))
                    }
                },
            )
        }
    }

    #[inline(always)]
    unsafe fn store_some<T: DeviceCopy>(self, target: *mut T, rows: &[T; WIDTH], lanes: u16) {
        // SAFETY: the caller's promise.
        unsafe {
            for_vectors(
                rows,
                0,
                #[inline(always)]
                |n, it| {
                    if const { size_of::<T>() == 4 } {
                        store_8_words(nth::<T, __m256i>(target, n), it, word_signs(lanes, 8 * n));
                    } else {
                        store_4_longs(nth::<T, __m256i>(target, n), it, long_signs(lanes, 4 * n));
                    }
                },
            );
        }
    }

    #[inline(always)]
    unsafe fn gather<T: DeviceCopy>(
        self,
        base: *const T,
        offsets: &[u64; WIDTH],
        lanes: u16,
    ) -> [T; WIDTH] {
        // SAFETY: the caller's promise; any bytes are a word, and a vector.
        unsafe {
            let offsets = transmute::<[u64; WIDTH], [__m256i; 4]>(*offsets);
            if const { size_of::<T>() == 4 } {
                Rows::of(
                    #[inline(always)]
                    |n| {
                        let signs = _mm256_castsi256_si128(word_signs(lanes, 4 * n));
                        gather_4_words(base.cast(), offsets[n], signs)
                    },
                )
            } else {
                Rows::of(
                    #[inline(always)]
                    |n| gather_4_longs(base.cast(), offsets[n], long_signs(lanes, 4 * n)),
                )
            }
        }
    }

    #[inline(always)]
    fn permute(self, words: [u32; WIDTH], sources: [u32; WIDTH]) -> [u32; WIDTH] {
        #[inline]
        #[target_feature(enable = "avx2")]
        fn half([low, high]: [__m256; 2], sources: __m256i) -> __m256 {
            _mm256_blendv_ps(
                _mm256_permutevar8x32_ps(low, sources),
                _mm256_permutevar8x32_ps(high, sources),
                _mm256_castsi256_ps(_mm256_slli_epi32::<28>(sources)),
            )
        }
        // SAFETY: the token; any bytes are a vector, and words.
        unsafe {
            let words = transmute::<[u32; WIDTH], [__m256; 2]>(words);
            let [low, high] = transmute::<[u32; WIDTH], [__m256i; 2]>(sources);
            transmute([half(words, low), half(words, high)])
        }
    }
}

impl Moves for Avx512 {
    const PRESENT: bool = true;
    const QUICK_MASKS: bool = true;
    const FULL_GANGS: bool = true;

    #[inline(always)]
    unsafe fn load_all<T: DeviceCopy>(self, source: *const T) -> [T; WIDTH] {
        let mut rows = Rows(MaybeUninit::uninit());
        // SAFETY: the caller's promise.
        unsafe {
            let start = rows.fill(
                0,
                #[inline(always)]
                |n| load_64(nth::<T, __m512i>(source, n)),
            );
            load_rest(rows, start, source)
        }
    }

    #[inline(always)]
    unsafe fn store_all<T: DeviceCopy>(self, target: *mut T, rows: &[T; WIDTH]) {
        // SAFETY: the caller's promise.
        unsafe {
            let start = for_vectors(
                rows,
                0,
                #[inline(always)]
                |n, it| store_64(nth::<T, __m512i>(target, n), it),
            );
            store_rest(rows, start, target);
        }
    }

    #[inline(always)]
    unsafe fn load_strided<T: DeviceCopy>(self, first: *const T, stride: usize) -> [T; WIDTH] {
        // SAFETY: the caller's promise; any bytes are a word.
        unsafe {
            let low = _mm512_castsi256_si512(load_8_apart(first.cast(), stride, 0));
            let all = _mm512_inserti64x4::<1>(low, load_8_apart(first.cast(), stride, 1));
            std::mem::transmute_copy(&all)
        }
    }

    #[inline(always)]
    unsafe fn load_some<T: DeviceCopy>(self, source: *const T, lanes: u16) -> [T; WIDTH] {
        // SAFETY: the caller's promise; any bytes are a word.
        unsafe {
            Rows::of(
                #[inline(always)]
                |n| {
                    if const { size_of::<T>() == 4 } {
                        load_16_words(source.cast(), lanes)
                    } else {
                        load_8_longs(nth::<T, __m512i>(source, n), lanes >> (8 * n))
                    }
                },
            )
        }
    }

    #[inline(always)]
    unsafe fn store_some<T: DeviceCopy>(self, target: *mut T, rows: &[T; WIDTH], lanes: u16) {
        // SAFETY: the caller's promise.
        unsafe {
            for_vectors(
                rows,
                0,
                #[inline(always)]
                |n, it| {
                    if const { size_of::<T>() == 4 } {
                        store_16_words(target.cast(), it, lanes);
                    } else {
                        store_8_longs(nth::<T, __m512i>(target, n), it, lanes >> (8 * n));
                    }
                },
            );
        }
    }

    #[inline(always)]
    unsafe fn gather<T: DeviceCopy>(
        self,
        base: *const T,
        offsets: &[u64; WIDTH],
        lanes: u16,
    ) -> [T; WIDTH] {
        // SAFETY: the caller's promise; any bytes are a word, and a vector.
        unsafe {
            let offsets = transmute::<[u64; WIDTH], [__m512i; 2]>(*offsets);
            if const { size_of::<T>() == 4 } {
                Rows::of(
                    #[inline(always)]
                    |n| gather_8_words(base.cast(), offsets[n], lanes >> (8 * n)),
                )
            } else {
                Rows::of(
                    #[inline(always)]
                    |n| gather_8_longs(base.cast(), offsets[n], lanes >> (8 * n)),
                )
            }
        }
    }

    #[inline(always)]
    fn permute(self, words: [u32; WIDTH], sources: [u32; WIDTH]) -> [u32; WIDTH] {
        // SAFETY: the token; any bytes are a vector, and words.
        unsafe {
            let words = transmute::<[u32; WIDTH], __m512i>(words);
            let sources = transmute::<[u32; WIDTH], __m512i>(sources);
            transmute(_mm512_permutexvar_epi32(sources, words))
        }
    }
}
