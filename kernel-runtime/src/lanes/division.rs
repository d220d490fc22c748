//! `/` and `%` on integers, for which no processor has a vector instruction.

use fearless_simd::prelude::*;
use fearless_simd::{f64x8, u64x8};

use super::arithmetic::vector_compare;
use super::convert::integers;
use super::mask::Mask;
use super::op::{self, Op};
use super::slot::{Facts, Proof, Proven, Slot};
use super::value::{Lanes, widened};
use super::vectors::{U32, U64, Vector};

/// An `f64` from this on has units in its lowest bit.
const UNITS: f64 = (1_u64 << 52) as f64;

/// The quotient or remainder, unless an active lane is negative, huge or divides by zero.
#[inline(always)]
pub(super) fn divide<S: Simd, O: Op, T, P: Proof<T>>(
    simd: S,
    active: Mask<S>,
    a: &Lanes<T, P>,
    b: &Lanes<T, P>,
) -> Option<Lanes<T, P>> {
    // Lanes often divide by one power of two, as in `t / 32`. The test folds away for a constant.
    let (divisor, first) = (
        widened::<T, P>(b.lane(0)),
        Slot::<T, P, 0>::OPEN.splat(b.lane(0)),
    );
    let same = vector_compare::<S, op::Eq, T, P, T, P>(simd, b, &first).bits == u16::MAX;
    if same && divisor.is_power_of_two() {
        if Facts::<T, P>::SIGNED {
            let negative = vector_compare::<S, op::Lt, T, P, T, P>(simd, a, &Lanes::zeroed());
            if negative.bits & active.bits != 0 || (divisor as i64) < 0 {
                return None;
            }
        }
        return Some(by_power_of_two::<S, O, T, P>(simd, a, divisor));
    }
    let a = <U64<S>>::of(simd, &integers::<S, T, P, u64, Proven>(simd, a));
    let b = <U64<S>>::of(simd, &integers::<S, T, P, u64, Proven>(simd, b));
    let fits = Mask::from((is_exact(a.0, b.0), is_exact(a.1, b.1)));
    if active.bits & !fits.bits != 0 {
        return None;
    }
    let result = (in_floats::<S, O>(a.0, b.0), in_floats::<S, O>(a.1, b.1));
    Some(integers::<S, u64, Proven, T, P>(simd, &result.lanes()))
}

#[inline(always)]
fn by_power_of_two<S: Simd, O: Op, T, P: Proof<T>>(
    simd: S,
    a: &Lanes<T, P>,
    divisor: u64,
) -> Lanes<T, P> {
    let (shift, low_bits) = (divisor.trailing_zeros(), divisor.wrapping_sub(1));
    if const { size_of::<T>() == 4 } {
        let a = <U32<S>>::of(simd, a);
        match O::CODE {
            op::DIV => a >> shift,
            _ => a & low_bits as u32,
        }
        .lanes()
    } else {
        let (low, high) = <U64<S>>::of(simd, a);
        match O::CODE {
            op::DIV => (low >> shift, high >> shift),
            _ => (low & low_bits, high & low_bits),
        }
        .lanes()
    }
}

/// Below 2^51 a quotient that is no integer can't round up to one, and every product is exact.
#[inline(always)]
fn is_exact<S: Simd>(a: u64x8<S>, b: u64x8<S>) -> fearless_simd::mask64x8<S> {
    ((a | (b - 1)) >> 51u32).simd_eq(0)
}

#[inline(always)]
fn to_float<S: Simd>(integers: u64x8<S>) -> f64x8<S> {
    (integers | UNITS.to_bits()).bitcast::<f64x8<S>>() - UNITS
}

#[inline(always)]
fn in_floats<S: Simd, O: Op>(a: u64x8<S>, b: u64x8<S>) -> u64x8<S> {
    let (a, b) = (to_float(a), to_float(b));
    let quotient = (a / b).floor();
    let result = match O::CODE {
        op::DIV => quotient,
        _ => a - quotient * b,
    };
    (result + UNITS).bitcast::<u64x8<S>>() ^ UNITS.to_bits()
}
