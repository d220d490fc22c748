//! Fields and elements of local variables that are held in lanes.
//!
//! `select` is the path as the user wrote it. Trying it on a spare value gives the part's offset,
//! and Rust's own panic if an index is out of bounds.

use fearless_simd::Simd;

use super::gang::Gang;
use super::slot::{Proof, Slot};
use super::value::{Lanes, zeroed};
use crate::diagnostic::Spot;

#[inline(always)]
fn offset<T, P: Proof<T>, U>(select: impl FnOnce(&T) -> &U) -> usize {
    let spare = zeroed::<T, P>();
    std::ptr::from_ref(select(&spare))
        .addr()
        .wrapping_sub((&raw const spare).addr())
}

impl<S: Simd> Gang<'_, S> {
    /// Reads a part that is the same in every lane.
    #[inline(always)]
    pub fn part<T, P: Proof<T>, U, Q: Proof<U>, const NEED: u8>(
        self,
        _: Slot<U, Q, NEED>,
        whole: &Lanes<T, P>,
        spot: &'static Spot,
        select: impl FnOnce(&T) -> &U,
    ) -> Lanes<U, Q> {
        whole.part(self.guard(spot).pass(offset::<T, P, U>(select)))
    }

    /// Writes it, in the active lanes if `blend` is set and otherwise in all.
    #[inline(always)]
    pub fn set_part<T, P: Proof<T>, U, Q: Proof<U>>(
        self,
        whole: &mut Lanes<T, P>,
        blend: bool,
        spot: &'static Spot,
        select: impl FnOnce(&T) -> &U,
        value: &Lanes<U, Q>,
    ) {
        let offset = self.guard(spot).pass(offset::<T, P, U>(select));
        let mut part = value.copy();
        if blend {
            part = whole.part(offset);
            self.assign(&mut part, value);
        }
        whole.set_part(offset, None, &part);
    }

    /// Reads a part that each lane chooses for itself.
    #[inline(always)]
    pub fn own_part<T, P: Proof<T>, U, Q: Proof<U>, const NEED: u8>(
        self,
        _: Slot<U, Q, NEED>,
        whole: &Lanes<T, P>,
        spot: &'static Spot,
        select: impl Fn(&T, usize) -> &U,
    ) -> Lanes<U, Q> {
        let mut part = Lanes::zeroed();
        for lane in self.lanes() {
            part.set_lane_from(
                lane,
                whole,
                self.guard_lane(lane, spot)
                    .pass(offset::<T, P, U>(|spare| select(spare, lane))),
            );
        }
        part
    }

    /// Writes it.
    #[inline(always)]
    pub fn set_own_part<T, P: Proof<T>, U, Q: Proof<U>>(
        self,
        whole: &mut Lanes<T, P>,
        spot: &'static Spot,
        select: impl Fn(&T, usize) -> &U,
        value: &Lanes<U, Q>,
    ) {
        for lane in self.lanes() {
            whole.set_part(
                self.guard_lane(lane, spot)
                    .pass(offset::<T, P, U>(|spare| select(spare, lane))),
                Some(lane),
                value,
            );
        }
    }
}
