//! Atomics and fences for the active lanes.

use std::sync::atomic::{self, Ordering};

use fearless_simd::Simd;

use super::WIDTH;
use super::block::rank;
use super::culprit::Culprit;
use super::gang::Gang;
use super::places::Places;
use super::slot::{Proof, Slot};
use super::value::Lanes;
use crate::diagnostic::Spot;
use crate::engine::atomic::{Atomic, atomicCAS, first_capability};
use crate::memory::{Sharing, Word, Writable, zeroed};

impl<S: Simd> Gang<'_, S> {
    /// `atomicLoad`.
    #[inline(always)]
    pub fn atomic_load<'a, T: Word, A, P: Proof<T>, const NEED: u8>(
        &self,
        _: Slot<T, P, NEED>,
        places: impl Places<'a, T, A>,
    ) -> Lanes<T, P> {
        let mut rows = [zeroed::<T>(); WIDTH];
        places.each(self.mask.bits, |lane, place| {
            rows[lane] = place.load_whole()
        });
        Lanes::from_rows(rows)
    }

    /// `atomicStore`.
    #[inline(always)]
    pub fn atomic_store<'a, T: Word, P: Proof<T>>(
        &self,
        places: impl Places<'a, T, Writable>,
        values: &Lanes<T, P>,
    ) {
        places.each(self.mask.bits, |lane, place| {
            place.store_whole(values.lane(lane))
        });
    }

    /// A read-modify-write atomic with one operand.
    #[inline(always)]
    pub fn atomic<'a, T: Word, Op: Atomic<T>, P: Proof<T>, Q: Proof<T>, const NEED: u8>(
        &self,
        _: Slot<T, P, NEED>,
        places: impl Places<'a, T, Writable>,
        operation: impl Fn(T) -> Op,
        operands: &Lanes<T, Q>,
        spot: &'static Spot,
    ) -> Lanes<T, P> {
        let operands = operands.rows();
        Lanes::from_rows(self.update(places, |lane| operation(operands[lane]), spot))
    }

    /// `atomicCAS`.
    #[inline(always)]
    pub fn atomic_cas<'a, T: Word, P: Proof<T>, const NEED: u8>(
        &self,
        _: Slot<T, P, NEED>,
        places: impl Places<'a, T, Writable>,
        expected: &Lanes<T, impl Proof<T>>,
        values: &Lanes<T, impl Proof<T>>,
        spot: &'static Spot,
    ) -> Lanes<T, P>
    where
        atomicCAS<T>: Atomic<T>,
    {
        Lanes::from_rows(self.update(
            places,
            |lane| atomicCAS(expected.lane(lane), values.lane(lane)),
            spot,
        ))
    }

    #[inline(always)]
    fn update<'a, T: Word, Op: Atomic<T>>(
        &self,
        places: impl Places<'a, T, Writable>,
        operation: impl Fn(usize) -> Op,
        spot: &'static Spot,
    ) -> [T; WIDTH] {
        let (mut olds, global) = ([zeroed::<T>(); WIDTH], places.sharing() != Sharing::Private);
        let needed = if global {
            const { first_capability::<T, Op>(true) }
        } else {
            const { first_capability::<T, Op>(false) }
        };
        if self.block.capability < rank(needed) {
            lacks_atomic::<T, Op>(self.culprit(), global, spot);
        }
        if let Some(place) = places.common() {
            // The lanes take their turns within one update of memory.
            let mut old = place.update(|old| {
                self.lanes()
                    .fold(old, |old, lane| operation(lane).apply(old, global))
            });
            for lane in self.lanes() {
                (olds[lane % WIDTH], old) = (old, operation(lane).apply(old, global));
            }
        } else {
            places.each(self.mask.bits, |lane, place| {
                olds[lane] = place.update(|old| operation(lane).apply(old, global))
            });
        }
        olds
    }

    /// `__threadfence()`.
    #[inline(always)]
    pub fn fence(&self) {
        atomic::fence(Ordering::SeqCst);
    }
}

#[cold]
#[inline(never)]
fn lacks_atomic<T: Word, Op: Atomic<T>>(
    culprit: Culprit<'_>,
    global: bool,
    spot: &'static Spot,
) -> ! {
    culprit
        .resident()
        .require_atomic::<T, Op>(global, spot, culprit.thread());
    unreachable!("the card is too old for this atomic")
}
