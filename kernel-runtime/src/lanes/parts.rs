//! Fields and elements of local variables that are held in lanes.
//!
//! `select` is the path as the user wrote it. Trying it on a spare value gives the part's offset,
//! and Rust's own panic if an index is out of bounds. A struct with `Deref` stays on threads, but the
//! derive can't see one that only some instances of a generic struct have. So in a struct of the user's
//! the path is tried on each lane's own value, which costs nothing once the optimizer has seen that the
//! path is a plain one.

use fearless_simd::Simd;

use super::WIDTH;
use super::gang::Gang;
use super::slot::{Facts, Proof, Slot};
use super::value::{Lanes, zeroed};
use crate::diagnostic::Spot;

#[inline(always)]
fn offset_in<T, U>(value: &T, select: impl FnOnce(&T) -> &U) -> usize {
    std::ptr::from_ref(select(value))
        .addr()
        .wrapping_sub(std::ptr::from_ref(value).addr())
}

/// Where the part lies in this lane.
#[inline(always)]
fn offset<T, P: Proof<T>, U>(
    whole: &Lanes<T, P>,
    lane: usize,
    select: impl FnOnce(&T) -> &U,
) -> usize {
    if const { Facts::<T, P>::LAYOUT.custom } {
        offset_in(&whole.lane(lane), select)
    } else {
        offset_in(&zeroed::<T, P>(), select)
    }
}

#[inline(always)]
fn is_inside<T, U>(offset: usize) -> bool {
    size_of::<T>()
        .checked_sub(size_of::<U>())
        .is_some_and(|last| offset <= last)
}

impl<S: Simd> Gang<'_, S> {
    /// Where the part lies, if that is one place within the value for all active lanes.
    #[inline(always)]
    fn common_offset<T, P: Proof<T>, U>(
        &self,
        whole: &Lanes<T, P>,
        spot: &'static Spot,
        select: impl Fn(&T) -> &U,
    ) -> Option<usize> {
        if const { !Facts::<T, P>::LAYOUT.custom } {
            return Some(self.guard(spot).pass(offset(whole, 0, select)));
        }
        let in_lane = |lane| {
            self.guard_lane(lane, spot)
                .pass(offset(whole, lane, &select))
        };
        let first = in_lane(self.lanes().next()?);
        let agrees = |lane| self.mask.bits >> lane & 1 == 0 || in_lane(lane) == first;
        (is_inside::<T, U>(first) && (0..WIDTH).all(agrees)).then_some(first)
    }

    /// Reads a part that is the same in every lane.
    #[inline(always)]
    pub fn part<T, P: Proof<T>, U, Q: Proof<U>, const NEED: u8>(
        &self,
        slot: Slot<U, Q, NEED>,
        whole: &Lanes<T, P>,
        spot: &'static Spot,
        select: impl Fn(&T) -> &U,
    ) -> Lanes<U, Q> {
        match self.common_offset(whole, spot, &select) {
            Some(offset) => whole.part(offset),
            None => self.own_part(slot, whole, spot, |whole, _| select(whole)),
        }
    }

    /// Writes it, in the active lanes if `blend` is set and otherwise in all.
    #[inline(always)]
    pub fn set_part<T, P: Proof<T>, U, Q: Proof<U>>(
        &self,
        whole: &mut Lanes<T, P>,
        blend: bool,
        spot: &'static Spot,
        select: impl Fn(&T) -> &U,
        value: &Lanes<U, Q>,
    ) {
        let Some(offset) = self.common_offset(whole, spot, &select) else {
            return self.set_own_part(whole, spot, |whole, _| select(whole), value);
        };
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
        &self,
        slot: Slot<U, Q, NEED>,
        whole: &Lanes<T, P>,
        spot: &'static Spot,
        select: impl Fn(&T, usize) -> &U,
    ) -> Lanes<U, Q> {
        let mut part = Lanes::zeroed();
        for lane in self.lanes() {
            let offset = self
                .guard_lane(lane, spot)
                .pass(offset(whole, lane, |whole| select(whole, lane)));
            if const { Facts::<T, P>::LAYOUT.custom } && !is_inside::<T, U>(offset) {
                part.set_lane(lane, slot.copied(select(&whole.lane(lane), lane)));
            } else {
                part.set_lane_from(lane, whole, offset);
            }
        }
        part
    }

    /// Writes it.
    #[inline(always)]
    pub fn set_own_part<T, P: Proof<T>, U, Q: Proof<U>>(
        &self,
        whole: &mut Lanes<T, P>,
        spot: &'static Spot,
        select: impl Fn(&T, usize) -> &U,
        value: &Lanes<U, Q>,
    ) {
        for lane in self.lanes() {
            let offset = self
                .guard_lane(lane, spot)
                .pass(offset(whole, lane, |whole| select(whole, lane)));
            whole.set_part(offset, Some(lane), value);
        }
    }
}
