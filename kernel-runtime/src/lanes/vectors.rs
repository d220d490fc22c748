//! Between [`Lanes`] and the vector types of `fearless_simd`.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, f64x8, i32x16, i64x8, u32x16, u64x8};

use super::WIDTH;
use super::slot::Proof;
use super::value::Lanes;

/// Sixteen numbers in registers: one vector of 32-bit numbers, or two of 64-bit ones.
pub(super) trait Vector<S: Simd>: Copy {
    fn from_plane<T, P: Proof<T>>(simd: S, lanes: &Lanes<T, P>, plane: usize) -> Self;
    fn into_plane<T, P: Proof<T>>(self, lanes: &mut Lanes<T, P>, plane: usize);

    #[inline(always)]
    fn of<T, P: Proof<T>>(simd: S, lanes: &Lanes<T, P>) -> Self {
        Self::from_plane(simd, lanes, 0)
    }

    #[inline(always)]
    fn lanes<T, P: Proof<T>>(self) -> Lanes<T, P> {
        let mut lanes = Lanes::zeroed();
        self.into_plane(&mut lanes, 0);
        lanes
    }
}

macro_rules! vectors {
    ($($narrow:ident $number:ty, $wide:ident $wide_number:ty;)*) => {$(
        impl<S: Simd> Vector<S> for $narrow<S> {
            #[inline(always)]
            fn from_plane<T, P: Proof<T>>(simd: S, lanes: &Lanes<T, P>, plane: usize) -> Self {
                Self::simd_from(simd, lanes.plane::<$number>(plane))
            }

            #[inline(always)]
            fn into_plane<T, P: Proof<T>>(self, lanes: &mut Lanes<T, P>, plane: usize) {
                lanes.set_plane::<$number>(plane, self.into());
            }
        }

        impl<S: Simd> Vector<S> for ($wide<S>, $wide<S>) {
            #[inline(always)]
            fn from_plane<T, P: Proof<T>>(simd: S, lanes: &Lanes<T, P>, plane: usize) -> Self {
                let words = lanes.plane::<$wide_number>(plane);
                let halves = words.as_chunks::<{ WIDTH / 2 }>().0;
                ($wide::simd_from(simd, halves[0]), $wide::simd_from(simd, halves[1]))
            }

            #[inline(always)]
            fn into_plane<T, P: Proof<T>>(self, lanes: &mut Lanes<T, P>, plane: usize) {
                let mut words = [<$wide_number>::default(); WIDTH];
                let halves = words.as_chunks_mut::<{ WIDTH / 2 }>().0;
                (halves[0], halves[1]) = (self.0.into(), self.1.into());
                lanes.set_plane(plane, words);
            }
        }
    )*};
}

vectors! {
    f32x16 f32, f64x8 f64;
    u32x16 u32, u64x8 u64;
    i32x16 i32, i64x8 i64;
}

pub(super) type F32<S> = f32x16<S>;
pub(super) type U32<S> = u32x16<S>;
pub(super) type I32<S> = i32x16<S>;
pub(super) type F64<S> = (f64x8<S>, f64x8<S>);
pub(super) type U64<S> = (u64x8<S>, u64x8<S>);
pub(super) type I64<S> = (i64x8<S>, i64x8<S>);

/// The lanes' numbers.
#[inline(always)]
pub(super) fn counting<S: Simd>(simd: S) -> U32<S> {
    u32x16::simd_from(simd, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15])
}

/// `$body` on the operands as vectors of `$kind`; twice, as a pair, for the 64-bit kinds.
macro_rules! on_vectors {
    (F32 $($rest:tt)*) => { on_vectors!(@narrow F32 $($rest)*) };
    (U32 $($rest:tt)*) => { on_vectors!(@narrow U32 $($rest)*) };
    (I32 $($rest:tt)*) => { on_vectors!(@narrow I32 $($rest)*) };
    (@narrow $kind:ident, $simd:expr, |$($operand:ident),+| $body:expr) => {{
        $(let $operand = <$kind<S>>::of($simd, $operand);)+
        $body
    }};
    ($kind:ident, $simd:expr, |$($operand:ident),+| $body:expr) => {{
        $(let $operand = <$kind<S>>::of($simd, $operand);)+
        ({ $(let $operand = $operand.0;)+ $body }, { $(let $operand = $operand.1;)+ $body })
    }};
}

pub(super) use on_vectors;
