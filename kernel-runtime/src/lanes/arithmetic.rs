//! Operators and numeric methods on lanes.
//!
//! Each takes the operation as the user wrote it, in a closure. That gives the types, runs lane by
//! lane where there is no vector form, and panics on overflow exactly when the user's crate would.

use fearless_simd::prelude::*;

use super::division::divide;
use super::gang::Gang;
use super::mask::Mask;
use super::math;
use super::op::{self, Op};
use super::slot::kind::{F32, F64, I32, I64, OTHER, U32, U64};
use super::slot::{Facts, Proof, Slot};
use super::value::Lanes;
use super::vectors::{F32, F64, I32, I64, U32, U64, Vector, on_vectors};
use crate::diagnostic::Spot;

/// `$body` on whichever of these kinds `$kind` is, as lanes. It is `None` for any other.
macro_rules! by_kind {
    ($kind:expr, [$($each:ident)*], $($rest:tt)*) => { by_kind!(@arms $kind, [$($each)*], ($($rest)*)) };
    (@arms $kind:expr, [$($each:ident)*], $rest:tt) => {
        match $kind {
            $($each => Some(by_kind!(@one $each, $rest).lanes()),)*
            _ => None,
        }
    };
    (@one $each:ident, ($($rest:tt)*)) => { on_vectors!($each, $($rest)*) };
}

const fn is_shift(code: u8) -> bool {
    matches!(code, op::SHL | op::SHR | op::ROTATE_LEFT | op::ROTATE_RIGHT)
}

/// Whether [`vector_binary`] does the operation on operands and a result of these kinds.
const fn has_binary_form(code: u8, left: u8, right: u8, result: u8) -> bool {
    let one_kind = left == result && (left == right || is_shift(code) && right >= U32);
    one_kind
        && match code {
            op::DIV => matches!(left, F32 | F64),
            op::REM => false,
            op::ROTATE_LEFT | op::ROTATE_RIGHT => matches!(left, U32 | U64),
            _ => left != OTHER,
        }
}

/// The same for [`vector_unary`].
const fn has_unary_form(code: u8, kind: u8) -> bool {
    match code {
        op::NEG | op::ABS => matches!(kind, F32 | F64 | I32 | I64),
        op::NOT => kind >= U32,
        op::COUNT_ONES => kind == U32,
        op::BITS => kind != OTHER,
        op::SQRT | op::RECIP | op::FLOOR | op::CEIL | op::TRUNC => matches!(kind, F32 | F64),
        _ => kind == F32,
    }
}

#[inline(always)]
fn formed<T>(vector: Option<T>) -> T {
    match vector {
        Some(lanes) => lanes,
        None => unreachable!("the operation has a vector form"),
    }
}

impl<S: Simd> Gang<'_, S> {
    /// A binary operator, or a method with one argument.
    #[inline(always)]
    pub fn binary<O: Op, A, P: Proof<A>, B, Q: Proof<B>, R, Z: Proof<R>, const NEED: u8>(
        &self,
        (_, spot): (O, &'static Spot),
        result: Slot<R, Z, NEED>,
        left: &Lanes<A, P>,
        right: &Lanes<B, Q>,
        written: impl Fn(A, B) -> R,
    ) -> Lanes<R, Z> {
        let one = |lane| written(left.lane(lane), right.lane(lane));
        if const {
            has_binary_form(
                O::CODE,
                Facts::<A, P>::KIND,
                Facts::<B, Q>::KIND,
                Facts::<R, Z>::KIND,
            )
        } {
            if const { O::CHECKED && Facts::<A, P>::INTEGER } {
                self.recheck(spot, one);
            }
            return formed(vector_binary::<S, O, A, P, B, Q, R, Z>(
                self.simd, left, right,
            ));
        }
        if const {
            matches!(O::CODE, op::DIV | op::REM)
                && Facts::<A, P>::KIND >= U32
                && Facts::<A, P>::KIND == Facts::<B, Q>::KIND
                && Facts::<A, P>::KIND == Facts::<R, Z>::KIND
        } && let Some(lanes) =
            divide::<S, O, A, P>(self.simd, self.mask, left, &right.bit_cast())
        {
            return lanes.bit_cast();
        }
        self.each(result, spot, one)
    }

    /// A unary operator, or a method or function of one number.
    #[inline(always)]
    pub fn unary<O: Op, A, P: Proof<A>, R, Z: Proof<R>, const NEED: u8>(
        &self,
        (_, spot): (O, &'static Spot),
        result: Slot<R, Z, NEED>,
        operand: &Lanes<A, P>,
        written: impl Fn(A) -> R,
    ) -> Lanes<R, Z> {
        let one = |lane| written(operand.lane(lane));
        if const {
            has_unary_form(O::CODE, Facts::<A, P>::KIND)
                && Facts::<R, Z>::KIND != OTHER
                && size_of::<A>() == size_of::<R>()
        } {
            if const { O::CHECKED && Facts::<A, P>::INTEGER } {
                self.recheck(spot, one);
            }
            let vector = vector_unary::<S, O, A, P, R, Z>(self.simd, operand);
            if const { !matches!(O::CODE, op::SIN | op::COS) } {
                return formed(vector);
            }
            if let Some(lanes) = vector {
                return lanes;
            }
        }
        self.each(result, spot, one)
    }

    /// `a.mul_add(b, c)`.
    #[inline(always)]
    pub fn mul_add<
        A,
        P: Proof<A>,
        B,
        Q: Proof<B>,
        C,
        X: Proof<C>,
        R,
        Z: Proof<R>,
        const NEED: u8,
    >(
        &self,
        spot: &'static Spot,
        result: Slot<R, Z, NEED>,
        a: &Lanes<A, P>,
        b: &Lanes<B, Q>,
        c: &Lanes<C, X>,
        written: impl Fn(A, B, C) -> R,
    ) -> Lanes<R, Z> {
        if const { matches!(Facts::<A, P>::KIND, F32 | F64) } {
            return formed(
                by_kind!(Facts::<A, P>::KIND, [F32 F64], self.simd, |a, b, c| a.mul_add_precise(b, c)),
            );
        }
        self.each(result, spot, |lane| {
            written(a.lane(lane), b.lane(lane), c.lane(lane))
        })
    }

    /// A comparison.
    #[inline(always)]
    pub fn compare<O: Op, A, P: Proof<A>, B, Q: Proof<B>>(
        &self,
        (_, spot): (O, &'static Spot),
        left: &Lanes<A, P>,
        right: &Lanes<B, Q>,
        written: impl Fn(A, B) -> bool,
    ) -> Mask<S> {
        if const { Facts::<A, P>::KIND != OTHER && Facts::<A, P>::KIND == Facts::<B, Q>::KIND } {
            return vector_compare::<S, O, A, P, B, Q>(self.simd, left, right);
        }
        let mut bits = 0;
        for lane in self.lanes() {
            bits |= u16::from(
                self.guard_lane(lane, spot)
                    .pass(written(left.lane(lane), right.lane(lane))),
            ) << lane;
        }
        Mask::from_bits(self.simd, bits)
    }
}

#[inline(always)]
pub(super) fn vector_compare<S: Simd, O: Op, A, P: Proof<A>, B, Q: Proof<B>>(
    simd: S,
    a: &Lanes<A, P>,
    b: &Lanes<B, Q>,
) -> Mask<S> {
    macro_rules! compare {
        ($($kind:ident)*) => {
            match Facts::<A, P>::KIND {
                $($kind => on_vectors!($kind, simd, |a, b| match O::CODE {
                    op::EQ => a.simd_eq(b),
                    op::NE => !a.simd_eq(b),
                    op::LT => a.simd_lt(b),
                    op::LE => a.simd_le(b),
                    op::GT => a.simd_gt(b),
                    _ => a.simd_ge(b),
                }).into(),)*
                _ => unreachable!("only numbers with a vector form are compared here"),
            }
        };
    }
    compare!(F32 F64 U32 I32 U64 I64)
}

#[inline(always)]
fn vector_binary<S: Simd, O: Op, A, P: Proof<A>, B, Q: Proof<B>, R, Z: Proof<R>>(
    simd: S,
    a: &Lanes<A, P>,
    b: &Lanes<B, Q>,
) -> Option<Lanes<R, Z>> {
    macro_rules! on {
        ($kinds:tt, $($rest:tt)*) => { by_kind!(Facts::<A, P>::KIND, $kinds, simd, $($rest)*) };
    }
    match O::CODE {
        op::ADD | op::WRAPPING_ADD => on!([F32 F64 U32 I32 U64 I64], |a, b| a + b),
        op::SUB | op::WRAPPING_SUB => on!([F32 F64 U32 I32 U64 I64], |a, b| a - b),
        op::MUL | op::WRAPPING_MUL => on!([F32 F64 U32 I32 U64 I64], |a, b| a * b),
        op::AND => on!([U32 I32 U64 I64], |a, b| a & b),
        op::OR => on!([U32 I32 U64 I64], |a, b| a | b),
        op::XOR => on!([U32 I32 U64 I64], |a, b| a ^ b),
        op::MIN if Facts::<A, P>::INTEGER => on!([U32 I32 U64 I64], |a, b| a.min(b)),
        op::MAX if Facts::<A, P>::INTEGER => on!([U32 I32 U64 I64], |a, b| a.max(b)),
        // A NaN loses, and of two zeros the first wins, as in the scalar instructions' code.
        op::MIN => on!([F32 F64], |a, b| a.simd_eq(a).select(b.simd_lt(a).select(b, a), b)),
        op::MAX => on!([F32 F64], |a, b| a.simd_eq(a).select(b.simd_gt(a).select(b, a), b)),
        op::DIV => on!([F32 F64], |a, b| a / b),
        _ => {
            let (n, bits) = (
                &super::convert::integers::<S, B, Q, A, P>(simd, b),
                const { size_of::<A>() as u8 * 8 },
            );
            match O::CODE {
                op::SHL => on!([U32 I32 U64 I64], |a, n| a << (n & low_bits(n, bits))),
                op::SHR => on!([U32 I32 U64 I64], |a, n| a >> (n & low_bits(n, bits))),
                op::ROTATE_LEFT => {
                    on!([U32 U64], |a, n| a << (n & low_bits(n, bits)) | a >> ((!n + 1) & low_bits(n, bits)))
                }
                op::ROTATE_RIGHT => {
                    on!([U32 U64], |a, n| a >> (n & low_bits(n, bits)) | a << ((!n + 1) & low_bits(n, bits)))
                }
                _ => None,
            }
        }
    }
}

/// The mask that keeps a shift's distance below `bits`.
#[inline(always)]
fn low_bits<T: From<u8>, V: SimdBase<S, Element = T>, S: Simd>(_like: V, bits: u8) -> T {
    (bits - 1).into()
}

#[inline(always)]
fn vector_unary<S: Simd, O: Op, A, P: Proof<A>, R, Z: Proof<R>>(
    simd: S,
    a: &Lanes<A, P>,
) -> Option<Lanes<R, Z>> {
    macro_rules! on {
        ($kinds:tt, $($rest:tt)*) => { by_kind!(Facts::<A, P>::KIND, $kinds, simd, $($rest)*) };
    }
    match O::CODE {
        op::NEG => on!([F32 F64 I32 I64], |a| -a),
        op::NOT => on!([U32 I32 U64 I64], |a| !a),
        op::ABS => on!([F32 F64 I32 I64], |a| a.abs()),
        op::SQRT => on!([F32 F64], |a| a.sqrt()),
        op::RECIP => on!([F32 F64], |a| 1.0 / a),
        op::RSQRT => on!([F32], |a| 1.0 / a.sqrt()),
        op::FLOOR => on!([F32 F64], |a| a.floor()),
        op::CEIL => on!([F32 F64], |a| a.ceil()),
        op::TRUNC => on!([F32 F64], |a| a.trunc()),
        op::COUNT_ONES => on!([U32], |a| a.count_ones()),
        op::BITS => Some(a.bit_cast()),
        op::EXP => on!([F32], |a| math::exp(a)),
        op::LN => on!([F32], |a| math::ln(a)),
        op::TANH => on!([F32], |a| math::tanh(a)),
        op::SIN | op::COS if Facts::<A, P>::KIND == F32 => {
            math::sine(<F32<S>>::of(simd, a), O::CODE == op::COS).map(Vector::lanes)
        }
        _ => None,
    }
}
