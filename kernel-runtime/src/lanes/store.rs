//! What a block's gangs keep from one phase to the next.

use fearless_simd::Simd;

use super::gang::Gang;
use crate::memory::View;

/// A copy, for types that are `Copy` in fact but not to rustc.
pub trait Duplicate {
    /// The copy.
    #[must_use]
    fn duplicate(&self) -> Self;
}

impl<T: ?Sized> Duplicate for &T {
    #[inline(always)]
    fn duplicate(&self) -> Self {
        self
    }
}

impl<T: ?Sized, A> Duplicate for View<'_, T, A> {
    #[inline(always)]
    fn duplicate(&self) -> Self {
        *self
    }
}

/// One variable's value in each gang. It takes memory when it is first set.
pub struct Store<X>(pub(super) Vec<X>);

impl<X: Duplicate> Store<X> {
    /// A store that holds nothing yet.
    pub const EMPTY: Self = Self(Vec::new());

    /// The gang's value, which it must have set.
    #[inline(always)]
    pub fn get<S: Simd>(&self, gang: Gang<'_, S>) -> X {
        self.0[gang.number].duplicate()
    }

    /// Keeps the gang's value.
    #[inline(always)]
    pub fn set<S: Simd>(&mut self, gang: Gang<'_, S>, value: &X) {
        match self.0.get_mut(gang.number) {
            Some(kept) => *kept = value.duplicate(),
            None => self.fill(gang.row.gangs_in_block as usize, value.duplicate()),
        }
    }

    #[cold]
    #[inline(never)]
    pub(super) fn fill(&mut self, gangs: usize, value: X) {
        self.0.resize_with(gangs, || value.duplicate());
    }
}

/// The active lanes of each gang of a block.
#[derive(Clone, Debug, Default)]
pub struct Masks(pub(super) Vec<u16>);

impl Masks {
    #[inline(always)]
    pub(super) fn of(&self, gang: usize) -> u16 {
        self.0[gang]
    }

    /// Records the gang's active lanes.
    #[inline(always)]
    pub fn set<S: Simd>(&mut self, gang: Gang<'_, S>) {
        self.0[gang.number] = gang.mask.bits;
    }

    /// Becomes a copy of `other`.
    #[inline]
    pub fn copy(&mut self, other: &Self) {
        self.0.clone_from(&other.0);
    }

    /// Has no active lane, in as many gangs as `other`.
    #[inline]
    pub fn clear(&mut self, other: &Self) {
        self.0.clear();
        self.0.resize(other.0.len(), 0);
    }

    /// Whether no lane is active.
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.0.iter().all(|&bits| bits == 0)
    }
}
