//! Up to sixteen threads of one row of a block, and which of them are active.

use fearless_simd::prelude::*;

use super::WIDTH;
use super::block::{Block, Row};
use super::culprit::{Culprit, Guard};
use super::mask::Mask;
use super::masks::Masks;
use super::places::for_lanes;
use super::slot::{Facts, Proof, Slot};
use super::value::Lanes;
use super::vectors::{U32, U64, Vector};
use crate::diagnostic::Spot;
use crate::engine::warp::lanes;

/// The handle through which generated code acts as the active lanes of one gang.
#[derive(Clone, Copy)]
pub struct Gang<'b, S: Simd> {
    pub(super) simd: S,
    /// Its block.
    pub block: &'b Block<'b>,
    pub(super) row: Row,
    /// Its place among the block's gangs.
    pub(super) number: usize,
    pub(super) mask: Mask<S>,
}

impl<'b, S: Simd> Gang<'b, S> {
    #[inline(always)]
    pub(super) fn new(simd: S, block: &'b Block<'b>, number: usize, row: Row, bits: u16) -> Self {
        Self {
            simd,
            block,
            row,
            number,
            mask: Mask::from_bits(simd, bits),
        }
    }

    /// `threadIdx.y`.
    #[inline(always)]
    pub fn thread_y(&self) -> usize {
        self.row.y as usize
    }

    /// `threadIdx.z`.
    #[inline(always)]
    pub fn thread_z(&self) -> usize {
        self.row.z as usize
    }

    /// Its first active lane, for a fault.
    #[inline(always)]
    pub(super) fn culprit(&self) -> Culprit<'b> {
        Culprit::new(self.block, self.number, self.mask.bits)
    }

    /// The active lanes, lowest first.
    #[inline(always)]
    pub fn lanes(&self) -> impl Iterator<Item = usize> + use<S> {
        lanes(self.mask.bits.into())
    }

    /// Whether no lane is active.
    #[inline(always)]
    pub fn is_idle(&self) -> bool {
        self.mask.bits == 0
    }

    #[inline(always)]
    pub(super) fn is_full(&self) -> bool {
        self.mask.bits == u16::MAX
    }

    /// The same gang, with the lanes that a whole block's masks give it.
    #[inline(always)]
    #[must_use]
    pub fn within(&self, masks: Masks<'_>) -> Self {
        Self {
            mask: Mask::from_bits(self.simd, masks.of(self.number)),
            ..*self
        }
    }

    /// The active lanes in which the condition holds.
    #[inline(always)]
    #[must_use]
    pub fn only(&self, condition: Mask<S>) -> Self {
        Self {
            mask: self.mask.and(condition),
            ..*self
        }
    }

    /// The active lanes in which it doesn't.
    #[inline(always)]
    #[must_use]
    pub fn except(&self, condition: Mask<S>) -> Self {
        self.only(condition.invert())
    }

    /// One lane alone.
    #[inline(always)]
    #[must_use]
    pub fn alone(&self, lane: usize) -> Self {
        Self {
            mask: Mask::from_bits(self.simd, 1 << (lane % WIDTH)),
            ..*self
        }
    }

    /// The active lanes, as a value.
    #[inline(always)]
    pub fn active(&self) -> Mask<S> {
        self.mask
    }

    /// A condition that all lanes share.
    #[inline(always)]
    pub fn all(&self, value: bool) -> Mask<S> {
        Mask::from_bits(self.simd, if value { u16::MAX } else { 0 })
    }

    /// A condition that was held as lanes.
    #[inline(always)]
    pub fn condition<P: Proof<bool>>(&self, values: &Lanes<bool, P>) -> Mask<S> {
        let bytes = fearless_simd::u8x16::simd_from(self.simd, values.plane::<u8>(0));
        Mask::from_bits(self.simd, !bytes.simd_eq(0).to_bitmask() as u16)
    }

    /// For code that all active lanes run as one.
    #[inline(always)]
    pub fn guard(&self, spot: &'static Spot) -> Guard<'b> {
        self.culprit().guard(spot)
    }

    #[inline(always)]
    pub(super) fn guard_lane(&self, lane: usize, spot: &'static Spot) -> Guard<'b> {
        self.culprit().in_lane(lane).guard(spot)
    }

    /// Computes the active lanes one at a time.
    #[inline(always)]
    pub fn each<T, P: Proof<T>, const NEED: u8>(
        &self,
        _: Slot<T, P, NEED>,
        spot: &'static Spot,
        mut compute: impl FnMut(usize) -> T,
    ) -> Lanes<T, P> {
        let mut result = Lanes::zeroed();
        for_lanes(
            self.mask.bits,
            #[inline(always)]
            |lane| result.set_lane(lane, self.guard_lane(lane, spot).pass(compute(lane))),
        );
        result
    }

    /// Computes all lanes, idle or not, of something that can't panic in one lane alone.
    #[inline(always)]
    pub fn every<T, P: Proof<T>, const NEED: u8>(
        &self,
        _: Slot<T, P, NEED>,
        spot: &'static Spot,
        compute: impl Fn(usize) -> T,
    ) -> Lanes<T, P> {
        let (mut result, guard) = (Lanes::zeroed(), self.guard(spot));
        for lane in 0..WIDTH {
            result.set_lane(lane, compute(lane));
        }
        guard.pass(result)
    }

    /// Repeats an integer operation in the active lanes only so that it panics if the user's crate
    /// checks overflow. If it doesn't, nothing is left of this.
    #[inline(always)]
    pub(super) fn recheck<R>(&self, spot: &'static Spot, operation: impl Fn(usize) -> R) {
        let mut lane = 0;
        while lane < WIDTH {
            if self.mask.lane(lane) {
                self.guard_lane(lane, spot).pass(operation(lane));
            }
            lane += 1;
        }
    }

    /// Assigns to a variable in the active lanes.
    #[inline(always)]
    pub fn assign<T, P: Proof<T>, Q: Proof<T>>(
        &self,
        variable: &mut Lanes<T, P>,
        value: &Lanes<T, Q>,
    ) {
        let simd = self.simd;
        for plane in 0..Lanes::<T, P>::PLANES {
            match const { Facts::<T, P>::GRANULE } {
                4 => {
                    let (new, old) = (
                        U32::from_plane(simd, value, plane),
                        U32::from_plane(simd, variable, plane),
                    );
                    self.mask.wide.select(new, old).into_plane(variable, plane);
                }
                8 => {
                    let (new, old) = (
                        U64::from_plane(simd, value, plane),
                        U64::from_plane(simd, variable, plane),
                    );
                    let (low, high) = self.mask.wide.widen();
                    (low.select(new.0, old.0), high.select(new.1, old.1))
                        .into_plane(variable, plane);
                }
                _ => {
                    return self
                        .lanes()
                        .for_each(|lane| variable.set_lane(lane, value.lane(lane)));
                }
            }
        }
    }

    /// The same for a `bool` that is held as a mask.
    #[inline(always)]
    pub fn assign_mask(&self, variable: &mut Mask<S>, value: Mask<S>) {
        *variable = self.mask.and(value).or(variable.and(self.mask.invert()));
    }

    /// Counts a turn of a loop, and now and then stops if the launch has failed or is out of time.
    #[inline(always)]
    pub fn turn(&self, turns: &mut u16, spot: &'static Spot) {
        *turns = turns.wrapping_add(1);
        if *turns == 0 {
            self.culprit().stop_if_asked(spot);
        }
    }
}
