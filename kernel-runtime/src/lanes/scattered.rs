//! Places anywhere in one buffer.
//!
//! Indices that the macro couldn't follow often stay close all the same: `t / 2`, `t % 4` and
//! `t ^ 8` each keep a gang within one *window* of sixteen words, which is one move and a shuffle.

use std::hint::black_box;
use std::marker::PhantomData;

use fearless_simd::prelude::*;
use fearless_simd::{u32x16, u64x8};

use super::WIDTH;
use super::gang::Gang;
use super::mask::Mask;
use super::moves::{Moves, is_word};
use super::places::{self, Collection, Neighbours, Places, WritablePlaces, for_lanes, view_at};
use super::slot::Proven;
use super::strided::Strided;
use super::transfer::read_all;
use super::value::Lanes;
use super::vectors::{U32, U64, Vector, counting};
use crate::memory::{
    Anchor, DeviceCopy, ReadOnly, Sharing, View, Writable, field_offset, offset_of,
};

const WINDOW_BYTES: u64 = 4 * WIDTH as u64;

/// Each checked lane has a `T` at its offset from `base`.
pub struct Scattered<'a, T: ?Sized, A> {
    pub(super) anchor: Anchor<'a, A>,
    pub(super) base: *mut u8,
    pub(super) offsets: [u64; WIDTH],
    /// Of slices, which may differ from lane to lane.
    pub(super) lengths: [u64; WIDTH],
    pub(super) checked: u16,
    /// The first place, if they are neighbours in lane order and all in bounds.
    pub(super) in_order: Option<*mut u8>,
    /// The size of the slice of `T` that starts at `base` and holds them all, or 0 if there is none.
    pub(super) slice_bytes: u64,
    pub(super) of: PhantomData<*mut T>,
}

impl<T: ?Sized, A> Clone for Scattered<'_, T, A> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized, A> Copy for Scattered<'_, T, A> {}

impl<'a, T: DeviceCopy, A> Places<'a, T, A> for Scattered<'a, T, A> {
    #[inline(always)]
    fn sharing(&self) -> Sharing {
        self.anchor.sharing()
    }

    #[inline(always)]
    fn neighbours(&self) -> Option<Neighbours<'a, T, A>> {
        // SAFETY: `in_order` is set only by the step that checks all sixteen.
        Some(unsafe { Neighbours::new(self.anchor, self.in_order?.cast()) })
    }

    #[inline(always)]
    fn each(&self, lanes: u16, mut visit: impl FnMut(usize, View<'a, T, A>)) {
        // Offsets come quicker from memory than out of a vector, and the rest stays in registers.
        let (anchor, base, offsets) = (self.anchor, self.base, Lanes::of(self.offsets));
        let offsets = black_box(&offsets);
        for_lanes(
            lanes & self.checked,
            #[inline(always)]
            |lane| {
                let place = base.wrapping_add(offsets.lane(lane) as usize);
                // SAFETY: the lane is checked.
                visit(lane, unsafe { view_at(anchor, place.cast()) });
            },
        );
    }

    #[inline(always)]
    fn read_some(&self, simd: impl Moves, lanes: u16) -> [T; WIDTH] {
        self.gather(simd, lanes)
    }
}

impl<'a, T: DeviceCopy> WritablePlaces<'a, T> for Scattered<'a, T, Writable> {
    #[inline(always)]
    fn write_some(&self, simd: impl Moves, lanes: u16, rows: [T; WIDTH]) {
        if !self.store_together(simd, lanes, rows) {
            places::write_each(*self, lanes, rows);
        }
    }
}

/// Reorders sixteen words.
#[inline(always)]
fn permuted<S: Moves, T: DeviceCopy>(simd: S, rows: [T; WIDTH], sources: U32<S>) -> [T; WIDTH] {
    Lanes::of(rows).permuted(simd, sources).rows()
}

impl<T: DeviceCopy> Scattered<'_, T, Writable> {
    /// Writes with one move if the lanes are neighbours, in order or exchanged in pairs.
    #[inline(always)]
    fn store_together<S: Moves>(self, simd: S, lanes: u16, rows: [T; WIDTH]) -> bool {
        if let Some(all) = self.neighbours() {
            return Strided::over(all.view()).store_words(simd, lanes, &rows);
        }
        if const { S::PRESENT && is_word::<T>() && size_of::<T>() == 4 } {
            let (low, high) = self.differences(simd);
            let steps: U64<S> = counting(simd).widen();
            if all_zero(low ^ steps.0 << 2u32 | high ^ steps.1 << 2u32)
                && let Some(window) = self.window()
            {
                // An exchange is its own inverse.
                let partners = counting(simd) ^ (self.offsets[0] / 4) as u32;
                let active = Mask::from_bits(simd, lanes).wide;
                let active = active.select(u32x16::splat(simd, !0), u32x16::splat(simd, 0));
                let active = u32x16::simd_from(simd, permuted(simd, active.into(), partners));
                let active = active.bitcast::<super::vectors::I32<S>>().simd_lt(0);
                let (lanes, rows) = (Mask::from(active).bits, permuted(simd, rows, partners));
                return Strided::over(window.view()).store_words(simd, lanes, &rows);
            }
        }
        false
    }
}

#[inline(always)]
fn all_zero<S: Simd>(longs: u64x8<S>) -> bool {
    longs.simd_eq(0).all_true()
}

impl<'a, T: DeviceCopy, A> Scattered<'a, T, A> {
    /// The bits in which each lane's offset differs from the first's.
    #[inline(always)]
    fn differences<S: Simd>(self, simd: S) -> U64<S> {
        let (low, high) = <U64<S>>::of(simd, &Lanes::of(self.offsets));
        (low ^ self.offsets[0], high ^ self.offsets[0])
    }

    /// The window of the first lane, unless that reaches out of the slice. `T` has four bytes.
    #[inline(always)]
    fn window(self) -> Option<Neighbours<'a, T, A>> {
        let last = self.offsets[0] | (WINDOW_BYTES - 1);
        if last >= self.slice_bytes {
            return None;
        }
        let first = self.base.wrapping_add((last - (WINDOW_BYTES - 1)) as usize);
        // SAFETY: these are sixteen whole elements of the slice.
        Some(unsafe { Neighbours::new(self.anchor, first.cast()) })
    }

    #[inline(always)]
    fn gather<S: Moves>(self, simd: S, lanes: u16) -> [T; WIDTH] {
        if const { !(S::PRESENT && is_word::<T>()) } {
            return places::read_each(self, lanes);
        }
        if const { size_of::<T>() == 4 } {
            let (low, high) = self.differences(simd);
            if all_zero((low | high) & !(WINDOW_BYTES - 1))
                && let Some(window) = self.window()
                && let Some(rows) = read_all(simd, window.view())
            {
                let (low, high) = <U64<S>>::of(simd, &Lanes::of(self.offsets));
                return permuted(simd, rows, low.narrow(high) >> 2u32);
            }
        }
        if self.sharing() == Sharing::Locks {
            return places::read_each(self, lanes);
        }
        // SAFETY: only checked lanes are read.
        unsafe { simd.gather(self.base.cast(), &self.offsets, lanes & self.checked) }
    }

    /// The field that `select` picks, in each lane.
    #[inline(always)]
    pub fn field<F: DeviceCopy>(
        self,
        select: impl FnOnce(&mut T) -> &mut F,
    ) -> Scattered<'a, F, A> {
        let base = self.base.wrapping_add(field_offset(select));
        Scattered::new(self.anchor, base, self.offsets, self.checked)
    }

    /// The same where it is only read.
    #[inline(always)]
    pub fn field_to_read<F: DeviceCopy>(
        self,
        select: impl FnOnce(&T) -> &F,
    ) -> Scattered<'a, F, ReadOnly> {
        let base = self.base.wrapping_add(offset_of(|spare| select(spare)));
        Scattered::new(self.anchor.read_only(), base, self.offsets, self.checked)
    }
}

impl<'a, T: ?Sized, A> Scattered<'a, T, A> {
    #[inline(always)]
    pub(super) fn new(
        anchor: Anchor<'a, A>,
        base: *mut u8,
        offsets: [u64; WIDTH],
        checked: u16,
    ) -> Self {
        Self {
            anchor,
            base,
            offsets,
            lengths: [0; WIDTH],
            checked,
            in_order: None,
            slice_bytes: 0,
            of: PhantomData,
        }
    }

    #[inline(always)]
    pub(super) fn address(&self, lane: usize) -> *mut u8 {
        self.base.wrapping_add(self.offsets[lane % WIDTH] as usize)
    }
}

impl<'a, C: Collection + ?Sized, A> Scattered<'a, C, A> {
    /// The same slice or array in every lane.
    #[inline(always)]
    pub fn everywhere(view: View<'a, C, A>) -> Self {
        let items = C::items(view);
        Self {
            lengths: [items.len() as u64; WIDTH],
            ..Self::new(items.anchor(), items.as_ptr().cast(), [0; WIDTH], u16::MAX)
        }
    }

    #[inline(always)]
    pub(super) fn lengths(&self) -> Lanes<u64, Proven> {
        Lanes::of(match C::LENGTH {
            Some(length) => [length as u64; WIDTH],
            None => self.lengths,
        })
    }

    /// One lane's items, if it is checked.
    #[inline(always)]
    pub(super) fn items_of(&self, lane: usize) -> Option<View<'a, [C::Item], A>> {
        let (first, len) = (self.address(lane).cast(), self.lengths().lane(lane));
        let items = std::ptr::NonNull::new(std::ptr::slice_from_raw_parts_mut(first, len as usize));
        let items = items.filter(|_| self.checked >> (lane % WIDTH) & 1 != 0)?;
        // SAFETY: the lane is checked.
        Some(unsafe { View::anchored(items, self.anchor) })
    }

    /// The place `items` further on in each lane.
    #[inline(always)]
    pub(super) fn advanced<U: ?Sized, S: Simd>(
        &self,
        gang: &Gang<'_, S>,
        items: &Lanes<u64, Proven>,
    ) -> Scattered<'a, U, A> {
        let (offsets, items) = (
            <U64<S>>::of(gang.simd, &Lanes::of(self.offsets)),
            <U64<S>>::of(gang.simd, items),
        );
        let size = const { size_of::<C::Item>() as u64 };
        let bytes = if const { size_of::<C::Item>().is_power_of_two() } {
            let shift = const { size_of::<C::Item>().trailing_zeros() };
            (items.0 << shift, items.1 << shift)
        } else {
            (items.0 * size, items.1 * size)
        };
        let offsets: Lanes<u64, Proven> = (offsets.0 + bytes.0, offsets.1 + bytes.1).lanes();
        Scattered::new(
            self.anchor,
            self.base,
            offsets.rows(),
            self.checked & gang.mask.bits,
        )
    }
}
