//! What each atomic does, to which types, and from which compute capability.

#![allow(non_camel_case_types)]

use super::Resident;
use crate::diagnostic::Spot;
use crate::memory::{Scalar, View, Word, Writable};

/// A read-modify-write, holding its operands.
#[diagnostic::on_unimplemented(
    message = "CUDA has no such atomic for `{T}`",
    label = "not available for this type",
    note = "all work on 32- and 64-bit integers, except `atomicInc` and `atomicDec`, which take `u32`; \
            floats have `atomicAdd`, `atomicSub` and `atomicExch`; build anything else from `atomicCAS` on the bits"
)]
pub trait Atomic<T>: Copy {
    /// The first compute capability that has it for 64-bit integers in global memory.
    const WIDE_SINCE: (u32, u32) = (3, 5);
    /// The same for floats.
    const FLOAT_SINCE: (u32, u32) = (1, 1);

    /// The new value. `global` is whether the place is in global memory.
    fn apply(self, old: T, global: bool) -> T;
}

macro_rules! operations {
    ($($name:ident($($operand:ty),+);)*) => {$(
        #[doc = concat!("The operands of `", stringify!($name), "`.")]
        #[derive(Clone, Copy, Debug)]
        pub struct $name<T>($(pub $operand),+);
    )*};
}

operations! {
    atomicAdd(T); atomicSub(T); atomicExch(T); atomicMin(T); atomicMax(T); atomicInc(T); atomicDec(T);
    atomicAnd(T); atomicOr(T); atomicXor(T); atomicCAS(T, T);
}

macro_rules! define {
    ($name:ident for [$($type:ty),*] $constants:tt |$it:ident, $old:pat_param, $global:pat_param| $new:expr) => {
        $(define!(@one $name, $type, $constants, $it, $old, $global, $new);)*
    };
    (@one $name:ident, $type:ty, { $($constant:ident = $value:expr),* }, $it:ident, $old:pat_param, $global:pat_param, $new:expr) => {
        #[diagnostic::do_not_recommend]
        impl Atomic<$type> for $name<$type> {
            $(const $constant: (u32, u32) = $value;)*

            #[inline(always)]
            fn apply(self, $old: $type, $global: bool) -> $type {
                let $it = self;
                $new
            }
        }
    };
}

macro_rules! for_integers {
    ($name:ident $($rest:tt)*) => { define!($name for [i32, u32, i64, u64, usize, isize] $($rest)*); };
}

for_integers!(atomicAdd { WIDE_SINCE = (1, 2) } |it, old, _| old.wrapping_add(it.0));
for_integers!(atomicSub { WIDE_SINCE = (1, 2) } |it, old, _| old.wrapping_sub(it.0));
for_integers!(atomicExch { WIDE_SINCE = (1, 2) } |it, _, _| it.0);
for_integers!(atomicCAS { WIDE_SINCE = (1, 2) } |it, old, _| if old == it.0 { it.1 } else { old });
for_integers!(atomicMin {} | it, old, _ | old.min(it.0));
for_integers!(atomicMax {} | it, old, _ | old.max(it.0));
for_integers!(atomicAnd {} | it, old, _ | old & it.0);
for_integers!(atomicOr {} | it, old, _ | old | it.0);
for_integers!(atomicXor {} | it, old, _ | old ^ it.0);
define!(atomicCAS for [u16] {} |it, old, _| if old == it.0 { it.1 } else { old });
define!(atomicInc for [u32] {} |it, old, _| if old >= it.0 { 0 } else { old + 1 });
define!(atomicDec for [u32] {} |it, old, _| if old == 0 || old > it.0 { it.0 } else { old - 1 });
define!(atomicExch for [f32, f64] {} |it, _, _| it.0);
define!(atomicAdd for [f32] { FLOAT_SINCE = (2, 0) } |it, old, global| add_f32(old, it.0, global));
define!(atomicSub for [f32] { FLOAT_SINCE = (2, 0) } |it, old, global| add_f32(old, -it.0, global));
define!(atomicAdd for [f64] { FLOAT_SINCE = (6, 0) } |it, old, _| old + it.0);
define!(atomicSub for [f64] { FLOAT_SINCE = (6, 0) } |it, old, _| old - it.0);
#[cfg(feature = "half")]
define!(atomicAdd for [half::f16] { FLOAT_SINCE = (7, 0) } |it, old, _| old + it.0);
#[cfg(feature = "half")]
define!(atomicAdd for [half::bf16] { FLOAT_SINCE = (8, 0) } |it, old, _| old + it.0);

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

const fn first_capability<T: Word, Op: Atomic<T>>(global: bool) -> (u32, u32) {
    let integer = matches!(T::LAYOUT.scalar, Some(Scalar::Signed | Scalar::Unsigned));
    let for_type = match size_of::<T>() {
        2 if integer => (7, 0),
        8 if integer => Op::WIDE_SINCE,
        _ if integer => (1, 1),
        _ => Op::FLOAT_SINCE,
    };
    let for_space = match (global, size_of::<T>()) {
        (true, 8) | (false, ..8) => (1, 2),
        (true, _) => (1, 1),
        (false, _) => (2, 0),
    };
    if for_type.0 * 10 + for_type.1 > for_space.0 * 10 + for_space.1 {
        for_type
    } else {
        for_space
    }
}

impl Resident<'_> {
    /// Faults unless the card has the atomic, in global memory or else in shared.
    #[inline(always)]
    pub(crate) fn require_atomic<T: Word, Op: Atomic<T>>(
        &self,
        global: bool,
        spot: &'static Spot,
        thread: usize,
    ) {
        if global {
            self.require(
                const { first_capability::<T, Op>(true) },
                " on this type",
                spot,
                thread,
            );
        } else {
            self.require(
                const { first_capability::<T, Op>(false) },
                " on this type in shared memory",
                spot,
                thread,
            );
        }
    }

    /// Performs the atomic for `thread`, and returns the old value.
    #[inline(always)]
    pub(crate) fn atomic<T: Word, Op: Atomic<T>>(
        &self,
        place: View<'_, T, Writable>,
        operation: Op,
        spot: &'static Spot,
        thread: usize,
    ) -> T {
        let global = place.global_offset().is_some();
        self.require_atomic::<T, Op>(global, spot, thread);
        place.update(|old| operation.apply(old, global))
    }
}
