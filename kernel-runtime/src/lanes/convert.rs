//! `as` on lanes.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, u32x16};

use super::WIDTH;
use super::gang::Gang;
use super::mask::Mask;
use super::slot::kind::{F32, F64, I32, I64, U32, U64};
use super::slot::{Facts, Proof, Proven, Slot};
use super::value::{Lanes, truncated, widened};
use super::vectors::{F32, F64, I32, U32, U64, Vector};

const fn pair(from: u8, to: u8) -> u8 {
    from * 8 + to
}

const fn is_small<T, P: Proof<T>>() -> bool {
    Facts::<T, P>::INTEGER && size_of::<T>() < 4
}

/// `values as R`, between integers.
#[inline(always)]
pub(super) fn integers<S: Simd, A, P: Proof<A>, R, Z: Proof<R>>(
    simd: S,
    values: &Lanes<A, P>,
) -> Lanes<R, Z> {
    if const { size_of::<A>() == size_of::<R>() } {
        values.bit_cast()
    } else if const { size_of::<A>() == 8 && size_of::<R>() == 4 } {
        let (low, high) = <U64<S>>::of(simd, values);
        low.narrow(high).lanes()
    } else if const { Facts::<A, P>::KIND == U32 && size_of::<R>() == 8 } {
        <U32<S>>::of(simd, values).widen().lanes()
    } else if const { Facts::<A, P>::KIND == I32 && size_of::<R>() == 8 } {
        <I32<S>>::of(simd, values).widen().lanes()
    } else {
        let mut result = Lanes::zeroed();
        for lane in 0..WIDTH {
            result.set_lane(lane, truncated::<R, Z>(widened::<A, P>(values.lane(lane))));
        }
        result
    }
}

impl<S: Simd> Gang<'_, S> {
    /// `values as R`. No cast can panic, so every lane is converted.
    #[inline(always)]
    pub fn cast<A, P: Proof<A>, R, Z: Proof<R>, const NEED: u8>(
        &self,
        _: Slot<R, Z, NEED>,
        values: &Lanes<A, P>,
        written: impl Fn(A) -> R,
    ) -> Lanes<R, Z> {
        if const { Facts::<A, P>::INTEGER && Facts::<R, Z>::INTEGER } {
            return integers(self.simd, values);
        }
        if const { is_small::<A, P>() && Facts::<R, Z>::KIND == F32 } {
            let words = integers::<S, A, P, i32, Proven>(self.simd, values);
            return f32x16::float_from(<I32<S>>::of(self.simd, &words)).lanes();
        }
        if const { Facts::<A, P>::KIND == F32 && is_small::<R, Z>() } {
            let words = i32x16::truncate_from_precise(<F32<S>>::of(self.simd, values));
            let count = 1 << (8 * size_of::<R>().min(2));
            let least = if Facts::<R, Z>::SIGNED { -count / 2 } else { 0 };
            let words = words.max(least).min(least + count - 1);
            return integers::<S, i32, Proven, R, Z>(self.simd, &words.lanes());
        }
        if let Some(converted) = with_floats(self.simd, values) {
            return converted;
        }
        let mut result = Lanes::zeroed();
        for lane in 0..WIDTH {
            result.set_lane(lane, written(values.lane(lane)));
        }
        result
    }

    /// A condition as 0 or 1, on its way to another integer type.
    #[inline(always)]
    pub fn ones(&self, condition: Mask<S>) -> Lanes<u32, Proven> {
        condition
            .wide
            .select(u32x16::splat(self.simd, 1), u32x16::splat(self.simd, 0))
            .lanes()
    }

    /// The low bits of a lane number of any integer type.
    #[inline(always)]
    pub fn low_bits<A: crate::memory::Integer, P: Proof<A>>(
        &self,
        values: &Lanes<A, P>,
    ) -> Lanes<u32, Proven> {
        integers(self.simd, values)
    }
}

#[inline(always)]
fn with_floats<S: Simd, A, P: Proof<A>, R, Z: Proof<R>>(
    simd: S,
    values: &Lanes<A, P>,
) -> Option<Lanes<R, Z>> {
    const U32_F32: u8 = pair(U32, F32);
    const I32_F32: u8 = pair(I32, F32);
    const U64_F32: u8 = pair(U64, F32);
    const I64_F32: u8 = pair(I64, F32);
    const F32_U32: u8 = pair(F32, U32);
    const F32_I32: u8 = pair(F32, I32);
    const F32_F64: u8 = pair(F32, F64);
    const F64_F32: u8 = pair(F64, F32);
    Some(
        match const { pair(Facts::<A, P>::KIND, Facts::<R, Z>::KIND) } {
            U32_F32 => f32x16::float_from(<U32<S>>::of(simd, values)).lanes(),
            I32_F32 => f32x16::float_from(<I32<S>>::of(simd, values)).lanes(),
            // Positions are `usize`, and nearly always fit the instruction for `i32`.
            U64_F32 | I64_F32 => {
                let (low, high) = <U64<S>>::of(simd, values);
                if ((low | high) >> 31u32).simd_eq(0).any_false() {
                    return None;
                }
                f32x16::float_from(low.narrow(high).bitcast::<i32x16<S>>()).lanes()
            }
            F32_U32 => u32x16::truncate_from_precise(<F32<S>>::of(simd, values)).lanes(),
            F32_I32 => i32x16::truncate_from_precise(<F32<S>>::of(simd, values)).lanes(),
            F32_F64 => <F32<S>>::of(simd, values).widen().lanes(),
            F64_F32 => {
                let (low, high) = <F64<S>>::of(simd, values);
                low.narrow(high).lanes()
            }
            _ => return None,
        },
    )
}
