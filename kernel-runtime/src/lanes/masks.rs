//! The active lanes of each gang of a block.

use std::cell::Cell;

use bumpalo::Bump;
use fearless_simd::Simd;

use super::gang::Gang;

/// A handle on them, which a phase may change while it goes through them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Masks<'b>(pub(super) &'b [Cell<u16>]);

impl<'b> Masks<'b> {
    pub(super) fn new(arena: &'b Bump, gangs: usize) -> Self {
        Self(arena.alloc_slice_fill_default(gangs))
    }

    #[inline(always)]
    pub(super) fn of(self, gang: usize) -> u16 {
        self.0[gang].get()
    }

    #[inline(always)]
    pub(super) fn each(self) -> impl Iterator<Item = u16> {
        self.0.iter().map(Cell::get)
    }

    /// The first gang that has an active lane, and its lanes.
    #[inline]
    pub(super) fn first_active(self) -> (usize, u16) {
        let mut gangs = self.each().enumerate();
        gangs.find(|&(_, bits)| bits != 0).unwrap_or_default()
    }

    /// Records the gang's active lanes.
    #[inline(always)]
    pub fn set<S: Simd>(self, gang: Gang<'_, S>) {
        self.0[gang.number].set(gang.mask.bits);
    }

    /// Becomes a copy of `other`.
    #[inline(never)]
    pub fn copy(self, other: Masks<'_>) {
        let pairs = self.0.iter().zip(other.each());
        pairs.for_each(|(own, bits)| own.set(bits));
    }

    /// Leaves no lane active.
    #[inline(never)]
    pub fn clear(self) {
        self.0.iter().for_each(|own| own.set(0));
    }

    /// Whether no lane is active.
    #[inline]
    pub fn is_idle(self) -> bool {
        self.each().all(|bits| bits == 0)
    }
}
