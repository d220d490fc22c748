//! The types that have atomics, as bounds for generic kernels.

use std::ops::{BitAnd, BitOr, BitXor};

use crate::memory::Word;

/// A type that has [`atomicAdd`](crate::atomicAdd), [`atomicLoad`](crate::atomicLoad) and
/// [`atomicStore`](crate::atomicStore): an [`AtomicNumber`], `f16` or `bf16`.
///
/// ```
/// use kernel_runtime::{AtomicAdd, prelude::*};
///
/// #[kernel]
/// fn sum<T: AtomicAdd>(input: &[T], total: &mut T) {
///     atomicAdd(total, input[threadIdx.x]);
/// }
///
/// let (mut whole, mut real) = (0u64, 0f32);
/// launch!(sum<<<1, 3>>>(&[1, 2, 3], &mut whole))?;
/// launch!(sum<<<1, 2>>>(&[0.5, 2.0], &mut real))?;
/// assert_eq!((whole, real), (6, 2.5));
/// # Ok::<(), kernel_runtime::Error>(())
/// ```
pub trait AtomicAdd: Word {
    /// The first compute capability that adds it, if it is a float.
    #[doc(hidden)]
    const ADD_SINCE: (u32, u32) = (1, 1);

    /// `global` is whether the place is in global memory.
    #[doc(hidden)]
    fn __add(self, operand: Self, global: bool) -> Self;
}

/// A type that also has [`atomicSub`](crate::atomicSub) and [`atomicExch`](crate::atomicExch): an
/// [`AtomicInteger`], `f32` or `f64`.
pub trait AtomicNumber: AtomicAdd {
    #[doc(hidden)]
    fn __negated(self) -> Self;
}

/// A type that has every atomic but `atomicInc` and `atomicDec`: an integer of 32 or 64 bits.
pub trait AtomicInteger:
    AtomicNumber + Ord + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self>
{
}

macro_rules! adds {
    ($($type:ty $(: $since:expr)? => |$old:ident, $operand:ident, $global:pat_param| $sum:expr;)*) => {$(
        impl AtomicAdd for $type {
            $(const ADD_SINCE: (u32, u32) = $since;)?

            #[inline(always)]
            fn __add(self, $operand: Self, $global: bool) -> Self {
                let $old = self;
                $sum
            }
        }
    )*};
}

macro_rules! negates {
    ($negate:path => $($type:ty),*) => {$(
        impl AtomicNumber for $type {
            #[inline(always)]
            fn __negated(self) -> Self {
                $negate(self)
            }
        }
    )*};
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        adds!($integer => |old, operand, _| old.wrapping_add(operand););
        negates!(Self::wrapping_neg => $integer);
        impl AtomicInteger for $integer {}
    )*};
}

integers!(i32, u32, i64, u64, usize, isize);
negates!(std::ops::Neg::neg => f32, f64);
adds! {
    f32: (2, 0) => |old, operand, global| add_f32(old, operand, global);
    f64: (6, 0) => |old, operand, _| old + operand;
}
#[cfg(feature = "half")]
adds! {
    half::f16: (7, 0) => |old, operand, _| old + operand;
    half::bf16: (8, 0) => |old, operand, _| old + operand;
}

/// In global memory the hardware's adder flushes denormal operands and results to zero.
#[inline(always)]
fn add_f32(old: f32, operand: f32, global: bool) -> f32 {
    let flush = |value: f32| {
        if global && value.is_subnormal() {
            0f32.copysign(value)
        } else {
            value
        }
    };
    let sum = flush(flush(old) + flush(operand));
    if sum.is_nan() { GPU_NAN } else { sum }
}

/// The one NaN that a GPU's single-precision adder produces.
const GPU_NAN: f32 = f32::from_bits(0x7fff_ffff);
