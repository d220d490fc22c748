//! Loads, stores and atomics for the active lanes.

use std::hint::select_unpredictable;
use std::sync::atomic::{self, Ordering};

use fearless_simd::Simd;

use super::gang::Gang;
use super::mask::Mask;
use super::places::Places;
use super::prefetch::History;
use super::slot::{Proof, Slot};
use super::value::{Lanes, Uniform};
use super::{WIDTH, moves};
use crate::diagnostic::Spot;
use crate::engine::atomic::{Atomic, atomicCAS};
use crate::memory::{DeviceCopy, Lend, Sharing, View, Word, Writable, zeroed};

/// With at least this many lanes active, doing all sixteen beats a loop whose length is hard to predict.
const MANY_LANES: u32 = 4;

#[inline(always)]
fn is_dense<'a, T, A>(active: u16, places: &impl Places<'a, T, A>) -> bool {
    places.checked() == u16::MAX
        && active.count_ones() >= MANY_LANES
        && places.sharing() == Sharing::Private
}

#[inline(always)]
fn gather<'a, T: DeviceCopy, A>(active: u16, places: &impl Places<'a, T, A>) -> [T; WIDTH] {
    if is_dense(active, places) {
        let mut rows = [zeroed::<T>(); WIDTH];
        places.each(
            u16::MAX,
            #[inline(always)]
            |lane, place| rows[lane] = place.load(),
        );
        return rows;
    }
    let mut rows = [zeroed::<T>(); WIDTH];
    places.each(
        active,
        #[inline(always)]
        |lane, place| rows[lane] = place.load(),
    );
    rows
}

#[inline(always)]
fn scatter<'a, T: DeviceCopy>(
    active: u16,
    places: &impl Places<'a, T, Writable>,
    rows: &[T; WIDTH],
) {
    if is_dense(active, places) {
        let mut spare = zeroed::<T>();
        let spare: View<'_, T, Writable> = Lend::lend(&mut spare);
        places.each(
            u16::MAX,
            #[inline(always)]
            |lane, place| {
                select_unpredictable(active >> lane & 1 != 0, place, spare).store(rows[lane])
            },
        );
    } else {
        let rows = *rows;
        places.each(
            active,
            #[inline(always)]
            |lane, place| place.store(rows[lane]),
        );
    }
}

#[cold]
#[inline(never)]
fn gather_aside<'a, T: DeviceCopy, A>(active: u16, places: impl Places<'a, T, A>) -> [T; WIDTH] {
    gather(active, &places)
}

#[cold]
#[inline(never)]
fn scatter_aside<'a, T: DeviceCopy>(
    active: u16,
    places: impl Places<'a, T, Writable>,
    rows: [T; WIDTH],
) {
    scatter(active, &places, &rows);
}

impl<S: Simd> Gang<'_, S> {
    /// Reads one value for all lanes.
    #[inline(always)]
    pub fn load_one<T: DeviceCopy, A, P: Proof<T>, const NEED: u8>(
        self,
        slot: Slot<T, P, NEED>,
        place: View<'_, T, A>,
    ) -> Uniform<T, P> {
        slot.uniform(place.load())
    }

    /// Writes one value for all lanes.
    #[inline(always)]
    pub fn store_one<T: DeviceCopy>(self, place: View<'_, T, Writable>, value: T) {
        place.store(value);
    }

    /// Fetches ahead if the places are global memory, as a kernel's `read_only` parameter is.
    #[inline(always)]
    pub fn look_ahead<'a, T: DeviceCopy, A>(
        self,
        places: impl Places<'a, T, A>,
        read_only: bool,
        history: &mut History,
    ) {
        if let Some(all) = places
            .neighbours()
            .filter(|_| read_only || places.sharing() != Sharing::Private)
        {
            history.follow(all.address(), size_of::<[T; WIDTH]>());
        }
    }

    /// Reads each active lane's place.
    #[inline(always)]
    pub fn load<'a, T: DeviceCopy, A, P: Proof<T>, const NEED: u8>(
        self,
        _: Slot<T, P, NEED>,
        places: impl Places<'a, T, A>,
    ) -> Lanes<T, P> {
        if let Some(all) = places.neighbours() {
            let rows = match places.sharing() {
                Sharing::Private => Some(all.load()),
                // SAFETY: the view is live, and its region has a grain.
                Sharing::Grains => unsafe { moves::load(self.simd, all.as_ptr().cast::<T>()) },
                Sharing::Locks => None,
            };
            if let Some(rows) = rows {
                return Lanes::from_rows(rows);
            }
        }
        Lanes::from_rows(if places.are_usually_neighbours() {
            gather_aside(self.mask.bits, places)
        } else {
            gather(self.mask.bits, &places)
        })
    }

    /// Writes each active lane's place.
    #[inline(always)]
    pub fn store<'a, T: DeviceCopy, P: Proof<T>>(
        self,
        places: impl Places<'a, T, Writable>,
        values: &Lanes<T, P>,
    ) {
        if let Some(all) = places.neighbours() {
            match places.sharing() {
                Sharing::Private if self.is_full() => return all.store(values.rows()),
                // No other thread can be between the read and the write.
                Sharing::Private => {
                    let mut merged = Lanes::<T, P>::from_rows(all.load());
                    // Made here, the mask's vector form costs nothing on the path of a full gang.
                    let gang = Self {
                        mask: Mask::from_bits(self.simd, self.mask.bits),
                        ..self
                    };
                    gang.assign(&mut merged, values);
                    return all.store(merged.rows());
                }
                Sharing::Grains if self.is_full() => {
                    // SAFETY: the view is live and writable, and its region has a grain.
                    let moved =
                        unsafe { moves::store(self.simd, all.as_ptr().cast(), &values.rows()) };
                    if moved {
                        return;
                    }
                }
                _ => {}
            }
        }
        if places.are_usually_neighbours() {
            scatter_aside(self.mask.bits, places, values.rows());
        } else {
            scatter(self.mask.bits, &places, &values.rows());
        }
    }

    /// `atomicLoad`.
    #[inline(always)]
    pub fn atomic_load<'a, T: Word, A, P: Proof<T>, const NEED: u8>(
        self,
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
        self,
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
        self,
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
        self,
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
        self,
        places: impl Places<'a, T, Writable>,
        operation: impl Fn(usize) -> Op,
        spot: &'static Spot,
    ) -> [T; WIDTH] {
        let (mut olds, global) = ([zeroed::<T>(); WIDTH], places.sharing() != Sharing::Private);
        self.resident
            .require_atomic::<T, Op>(global, spot, self.first_thread());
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
    pub fn fence(self) {
        atomic::fence(Ordering::SeqCst);
    }
}
