//! What a block's gangs keep from one phase to the next.

use bumpalo::Bump;
use fearless_simd::Simd;

use super::gang::Gang;
use super::mask::Mask;
use super::scattered::Scattered;
use super::slot::Proof;
use super::strided::Strided;
use super::value::Lanes;
use crate::memory::View;

/// A value that can wait in a [`Store`]. All are `Copy` in fact, but not all to rustc.
pub trait Keep {
    /// Its form there.
    type Kept;

    /// What a store holds at first.
    fn blank() -> Self::Kept;
    /// Puts a copy away.
    fn keep(&self) -> Self::Kept;
    /// Takes a copy out.
    fn restore(kept: &Self::Kept) -> Self;
}

/// Implements [`Keep`] for types that have no blank value.
macro_rules! kept_as_option {
    ($([$($generics:tt)*] $type:ty;)*) => {$(
        impl<$($generics)*> Keep for $type {
            type Kept = Option<Self>;

            fn blank() -> Option<Self> {
                None
            }

            #[inline(always)]
            fn keep(&self) -> Option<Self> {
                Some(*self)
            }

            #[inline(always)]
            fn restore(kept: &Option<Self>) -> Self {
                kept.expect("a gang sets a variable before it reads it")
            }
        }
    )*};
}

kept_as_option! {
    [T: ?Sized] &T;
    [T: ?Sized, A] View<'_, T, A>;
    [T, A] Strided<'_, T, A>;
    [T: ?Sized, A] Scattered<'_, T, A>;
    [S: Simd] Mask<S>;
}

/// One variable's value in each gang.
pub struct Store<'b, X: Keep>(pub(super) &'b mut [X::Kept]);

#[inline(never)]
fn blanks<X: Keep>(arena: &Bump, gangs: usize) -> &mut [X::Kept] {
    arena.alloc_slice_fill_with(gangs, |_| X::blank())
}

impl<'b, X: Keep> Store<'b, X> {
    #[inline(always)]
    pub(super) fn new(arena: &'b Bump, gangs: usize) -> Self {
        Self(&mut blanks::<X>(arena, gangs)[..gangs])
    }

    /// The gang's value, which it must have set.
    #[inline(always)]
    pub fn get<S: Simd>(&self, gang: Gang<'_, S>) -> X {
        X::restore(&self.0[gang.number])
    }

    /// Keeps the gang's value.
    #[inline(always)]
    pub fn set<S: Simd>(&mut self, gang: Gang<'_, S>, value: &X) {
        self.0[gang.number] = value.keep();
    }
}

impl<T, P: Proof<T>> Store<'_, Lanes<T, P>> {
    /// Every gang's values, for code that stands between phases.
    #[inline(always)]
    pub fn all(&self) -> &[Lanes<T, P>] {
        self.0
    }

    /// The same, to write.
    #[inline(always)]
    pub fn all_mut(&mut self) -> &mut [Lanes<T, P>] {
        self.0
    }
}
