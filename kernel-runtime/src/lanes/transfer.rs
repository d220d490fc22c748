//! Loads and stores for the active lanes.

use super::WIDTH;
use super::gang::Gang;
use super::mask::Mask;
use super::moves::{Moves, is_word};
use super::places::{Places, WritablePlaces};
use super::prefetch::{self, History};
use super::slot::{Proof, Slot};
use super::value::{Lanes, Uniform};
use crate::memory::{Data, DeviceCopy, Sharing, View, Writable};

/// Reads sixteen neighbours at once, if that can be done.
#[inline(always)]
pub(super) fn read_all<S: Moves, T: DeviceCopy, A>(
    simd: S,
    all: View<'_, [T; WIDTH], A>,
) -> Option<[T; WIDTH]> {
    match all.anchor().sharing() {
        // SAFETY: the view is live, and no other worker writes it.
        Sharing::Private => Some(unsafe { all.as_ptr().read_unaligned() }),
        // SAFETY: the view is live, and its region has a grain.
        Sharing::Grains if S::PRESENT => Some(unsafe { simd.load_all(all.as_ptr().cast()) }),
        _ => None,
    }
}

/// The same for writing.
#[inline(always)]
fn write_all<S: Moves, T: DeviceCopy>(
    simd: S,
    all: View<'_, [T; WIDTH], Writable>,
    rows: [T; WIDTH],
) -> bool {
    match all.anchor().sharing() {
        // SAFETY: the view is live and writable, and no other worker reaches it.
        Sharing::Private => unsafe { all.as_ptr().write_unaligned(rows) },
        // SAFETY: the view is live and writable, and its region has a grain.
        Sharing::Grains if S::PRESENT => unsafe { simd.store_all(all.as_ptr().cast(), &rows) },
        _ => return false,
    }
    true
}

impl<S: Moves> Gang<'_, S> {
    /// Reads one value for all lanes.
    #[inline(always)]
    pub fn load_one<T: DeviceCopy, A, P: Proof<T>, const NEED: u8>(
        &self,
        slot: Slot<T, P, NEED>,
        place: View<'_, T, A>,
    ) -> Uniform<T, P> {
        slot.uniform(place.load())
    }

    /// Writes one value for all lanes.
    #[inline(always)]
    pub fn store_one<T: DeviceCopy>(&self, place: View<'_, T, Writable>, value: T) {
        place.store(value);
    }

    /// Fetches ahead if the places are global memory, as a kernel's `read_only` parameter is.
    #[inline(always)]
    pub fn look_ahead<'a, T: DeviceCopy, A>(
        &self,
        places: impl Places<'a, T, A>,
        read_only: bool,
        history: &mut History,
        uses: usize,
    ) {
        if (read_only || places.sharing() != Sharing::Private)
            && let Some(all) = places.neighbours()
        {
            history.follow::<[T; WIDTH]>(all.view().address(), uses);
        }
    }

    /// How far a loop that goes from one element to the next has come.
    #[inline(always)]
    pub fn reached<T: Data + ?Sized, A>(&self, element: View<'_, T, A>) -> usize {
        element.address()
    }

    /// Fetches ahead of that, for the lanes that follow.
    #[inline(always)]
    pub fn look_along(&self, reached: usize) {
        prefetch::walk(reached);
    }

    /// Reads each active lane's place.
    #[inline(always)]
    pub fn load<'a, T: DeviceCopy, A, P: Proof<T>, const NEED: u8>(
        &self,
        _: Slot<T, P, NEED>,
        places: impl Places<'a, T, A>,
    ) -> Lanes<T, P> {
        if let Some(all) = places.neighbours()
            && let Some(rows) = read_all(self.simd, all.view())
        {
            return Lanes::from_rows(rows);
        }
        Lanes::from_rows(places.read_some(self.simd, self.mask.bits))
    }

    /// Writes each active lane's place.
    #[inline(always)]
    pub fn store<'a, T: DeviceCopy, P: Proof<T>>(
        &self,
        places: impl WritablePlaces<'a, T>,
        values: &Lanes<T, P>,
    ) {
        if let Some(all) = places.neighbours() {
            let all = all.view();
            if self.is_full() && write_all(self.simd, all, values.rows()) {
                return;
            }
            // No other thread can be between the read and the write.
            if const { !(S::QUICK_MASKS && is_word::<T>()) } && places.sharing() == Sharing::Private
            {
                let mut merged = Lanes::<T, P>::from_rows(all.load());
                // Made here, the mask's vector form costs nothing on the path of a full gang.
                let mask = Mask::from_bits(self.simd, self.mask.bits);
                Self { mask, ..*self }.assign(&mut merged, values);
                return all.store(merged.rows());
            }
        }
        places.write_some(self.simd, self.mask.bits, values.rows());
    }
}
