//! A `bool` for each lane.

use fearless_simd::prelude::*;
use fearless_simd::{mask32x16, mask64x8};

use super::WIDTH;
use super::slot::Proven;
use super::value::Lanes;

/// Held both as bits, for branches, and as a vector, for blends. The compiler drops the form that
/// a kernel doesn't use.
#[derive(Clone, Copy)]
pub struct Mask<S: Simd> {
    pub(super) bits: u16,
    pub(super) wide: mask32x16<S>,
}

impl<S: Simd> From<mask32x16<S>> for Mask<S> {
    #[inline(always)]
    fn from(wide: mask32x16<S>) -> Self {
        Self {
            bits: wide.to_bitmask() as u16,
            wide,
        }
    }
}

impl<S: Simd> From<(mask64x8<S>, mask64x8<S>)> for Mask<S> {
    #[inline(always)]
    fn from((low, high): (mask64x8<S>, mask64x8<S>)) -> Self {
        low.narrow(high).into()
    }
}

impl<S: Simd> Mask<S> {
    #[inline(always)]
    pub(super) fn from_bits(simd: S, bits: u16) -> Self {
        Self {
            bits,
            wide: mask32x16::from_bitmask(simd, bits.into()),
        }
    }

    /// `self & other`.
    #[inline(always)]
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        Self {
            bits: self.bits & other.bits,
            wide: self.wide & other.wide,
        }
    }

    /// `self | other`.
    #[inline(always)]
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        Self {
            bits: self.bits | other.bits,
            wide: self.wide | other.wide,
        }
    }

    /// `self != other`.
    #[inline(always)]
    #[must_use]
    pub fn xor(self, other: Self) -> Self {
        Self {
            bits: self.bits ^ other.bits,
            wide: self.wide ^ other.wide,
        }
    }

    /// `!self`.
    #[inline(always)]
    #[must_use]
    pub fn invert(self) -> Self {
        Self {
            bits: !self.bits,
            wide: !self.wide,
        }
    }

    /// One lane's value.
    #[inline(always)]
    pub fn lane(&self, lane: usize) -> bool {
        self.bits >> (lane % WIDTH) & 1 != 0
    }

    /// The same as lanes of `bool`.
    #[inline(always)]
    pub fn spread(self) -> Lanes<bool, Proven> {
        let mut values = [false; WIDTH];
        (0..WIDTH).for_each(|lane| values[lane] = self.lane(lane));
        Lanes::of(values)
    }
}
