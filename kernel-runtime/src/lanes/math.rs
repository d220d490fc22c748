//! `exp`, `ln`, `sin`, `cos` and `tanh` of sixteen `f32`, each within 2 ulp.
//!
//! Each reduces its argument to a short interval and sums a Taylor series there.

use std::f32::consts::{LOG2_E, SQRT_2};
use std::f64::consts::{FRAC_1_PI, PI};

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, f64x8, i32x16, u32x16, u64x8};

/// `ln 2` in two parts. The first has 9 bits, so its product with an exponent is exact.
const LN_2_HIGH: f32 = 355.0 / 512.0;
const LN_2_LOW: f32 = (std::f64::consts::LN_2 - LN_2_HIGH as f64) as f32;

/// Evaluates a polynomial whose coefficients are given from the highest power down.
macro_rules! horner {
    ($x:expr, $first:expr, $($next:expr),+) => {{
        let x = $x;
        let mut sum = SimdBase::splat(x.simd, $first);
        $(sum = x.mul_add(sum, $next);)+
        sum
    }};
}

#[inline(always)]
pub(super) fn exp<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    // Past these the result is 0 or infinite. A NaN fails both tests and stays.
    let x = x.simd_lt(-104.0).select(f32x16::splat(x.simd, -104.0), x);
    let x = x.simd_gt(89.0).select(f32x16::splat(x.simd, 89.0), x);
    let n = (x * LOG2_E).round_ties_even();
    let r = n.mul_add(-LN_2_LOW, n.mul_add(-LN_2_HIGH, x));
    let tail: f32x16<S> = horner!(
        r,
        1.0 / 5040.0,
        1.0 / 720.0,
        1.0 / 120.0,
        1.0 / 24.0,
        1.0 / 6.0,
        0.5
    );
    // Two steps reach the subnormals and infinity.
    let n = i32x16::truncate_from(n);
    let half = n >> 1u32;
    ((r * r).mul_add(tail, r) + 1.0) * power_of_two(half) * power_of_two(n - half)
}

#[inline(always)]
fn power_of_two<S: Simd>(exponent: i32x16<S>) -> f32x16<S> {
    ((exponent + 127) << 23u32).bitcast()
}

#[inline(always)]
pub(super) fn ln<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    let splat = |value| f32x16::splat(x.simd, value);
    let tiny = x.simd_lt(f32::MIN_POSITIVE);
    let bits: i32x16<S> = tiny.select(x * 8_388_608.0, x).bitcast();
    // x = m × 2^e, with m between 1/√2 and √2.
    let e = (bits - (SQRT_2 / 2.0).to_bits() as i32) >> 23u32;
    let f = (bits - (e << 23u32)).bitcast::<f32x16<S>>() - 1.0;
    let e = f32x16::float_from(e) - tiny.select(splat(23.0), splat(0.0));
    // ln(1 + f) = 2 atanh(s), and 2s = f - sf keeps the leading term exact.
    let s = f / (f + 2.0);
    let tail: f32x16<S> = horner!(
        s * s,
        2.0 / 11.0,
        2.0 / 9.0,
        2.0 / 7.0,
        2.0 / 5.0,
        2.0 / 3.0
    );
    let small = s.mul_add((s * s).mul_add(tail, -f), e * LN_2_LOW);
    let result = e.mul_add(LN_2_HIGH, f + small);
    let special = x.simd_eq(0.0).select(
        splat(f32::NEG_INFINITY),
        x.simd_lt(0.0).select(splat(f32::NAN), x),
    );
    (x.simd_gt(0.0) & x.simd_lt(f32::INFINITY)).select(result, special)
}

#[inline(always)]
pub(super) fn tanh<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    let size = x.abs();
    let tail: f32x16<S> = horner!(
        x * x,
        6_404_582.0 / 10_854_718_875.0,
        -929_569.0 / 638_512_875.0,
        21_844.0 / 6_081_075.0,
        -1382.0 / 155_925.0,
        62.0 / 2835.0,
        -17.0 / 315.0,
        2.0 / 15.0,
        -1.0 / 3.0
    );
    let near_zero = (size * (x * x)).mul_add(tail, size);
    let far = 1.0 - 2.0 / (exp(size + size) + 1.0);
    let sign = x.bitcast::<u32x16<S>>() & 0x8000_0000;
    (size
        .simd_lt(0.6)
        .select(near_zero, far)
        .bitcast::<u32x16<S>>()
        | sign)
        .bitcast()
}

/// The sine or the cosine, unless some lane is too large to be reduced exactly enough.
#[inline(always)]
pub(super) fn sine<S: Simd>(x: f32x16<S>, cosine: bool) -> Option<f32x16<S>> {
    if x.abs().simd_gt(1.0e6).any_true() {
        return None;
    }
    let (low, high) = x.widen();
    let result = wide_sine(low, cosine).narrow(wide_sine(high, cosine));
    Some(if cosine {
        result
    } else {
        x.simd_eq(0.0).select(x, result)
    })
}

#[inline(always)]
fn wide_sine<S: Simd>(x: f64x8<S>, cosine: bool) -> f64x8<S> {
    /// π in two parts. The first has 28 bits, so its product with a count of half turns is exact.
    const PI_HIGH: f64 = f64::from_bits(PI.to_bits() >> 25 << 25);
    const PI_LOW: f64 = (PI - PI_HIGH) + 1.224_646_799_147_353_2e-16;
    /// Adding it rounds to an integer, whose parity is then the lowest bit.
    const ROUNDER: f64 = 6_755_399_441_055_744.0;
    let phase = if cosine { 0.5 } else { 0.0 };
    let rounded = x.mul_add(FRAC_1_PI, phase) + ROUNDER;
    let turns = rounded - ROUNDER - phase;
    let r = turns.mul_add(-PI_LOW, turns.mul_add(-PI_HIGH, x));
    let tail: f64x8<S> = horner!(
        r * r,
        1.0 / 6_227_020_800.0,
        -1.0 / 39_916_800.0,
        1.0 / 362_880.0,
        -1.0 / 5040.0,
        1.0 / 120.0,
        -1.0 / 6.0
    );
    ((r * r * r).mul_add(tail, r).bitcast::<u64x8<S>>() ^ rounded.bitcast::<u64x8<S>>() << 63u32)
        .bitcast()
}
