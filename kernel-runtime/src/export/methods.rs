//! The methods of numbers that have a CUDA form.

use super::ty::{Float, Int, Ty};

/// A type in a method's signature, in terms of its receiver.
#[derive(Clone, Copy)]
pub(super) enum Slot {
    Same,
    Bool,
    U32,
    I32,
    F32,
    /// The unsigned integer of the receiver's width.
    Unsigned,
    Signed,
    /// The result and whether it overflowed.
    Flagged,
    /// The result, unless it overflowed.
    Checked,
}

impl Slot {
    pub fn of(self, receiver: &Ty) -> Ty {
        let with_sign = |signed| match receiver {
            Ty::Int(int) => Ty::Int(Int { signed, ..*int }),
            Ty::Float(float) => Ty::Int(Int::new(float.bits(), signed)),
            other => other.clone(),
        };
        match self {
            Self::Same => receiver.clone(),
            Self::Bool => Ty::Bool,
            Self::U32 => Ty::U32,
            Self::I32 => Ty::I32,
            Self::F32 => Ty::F32,
            Self::Unsigned => with_sign(false),
            Self::Signed => with_sign(true),
            Self::Flagged => Ty::Tuple(vec![receiver.clone(), Ty::Bool]),
            Self::Checked => Ty::optional(receiver.clone()),
        }
    }
}

/// How a method is written in C++.
#[derive(Clone, Copy)]
pub(super) enum Spelling {
    /// A call of the helper of the method's own name.
    Helper,
    /// A call of this function.
    Function(&'static str),
    /// A call of this function of `math.h`, with an `f` after it for `float`.
    Math(&'static str),
    /// As this operator, which wraps.
    Operator(&'static str),
    /// The receiver, converted to the result.
    Conversion,
}

#[derive(Clone, Copy)]
pub(super) struct Method {
    pub params: &'static [Slot],
    pub output: Slot,
    pub spelling: Spelling,
}

impl Method {
    pub fn find(receiver: &Ty, name: &'static str) -> Option<Self> {
        let (params, output, spelling) = match receiver {
            Ty::Int(int) => of_integer(*int, name)?,
            Ty::Float(Float::F16 | Float::BF16) => of_half(name)?,
            Ty::Float(_) => of_float(name)?,
            _ => return None,
        };
        Some(Self {
            params,
            output,
            spelling,
        })
    }
}

type Row = (&'static [Slot], Slot, Spelling);

fn of_integer(int: Int, name: &str) -> Option<Row> {
    use Slot::{Bool, Checked, Flagged, Same, Signed, U32, Unsigned};
    use Spelling::{Conversion, Function, Helper, Operator};
    // Where the standard library has no such method, the call is of a trait of the user's.
    let lacks = match name {
        "abs" | "wrapping_abs" | "unsigned_abs" | "signum" | "is_negative" | "is_positive"
        | "cast_unsigned" => !int.signed,
        "div_ceil"
        | "next_multiple_of"
        | "is_multiple_of"
        | "is_power_of_two"
        | "next_power_of_two"
        | "wrapping_add_signed"
        | "cast_signed" => int.signed,
        _ => false,
    };
    Some(match name {
        _ if lacks => return None,
        "wrapping_add" => (&[Same], Same, Operator("+")),
        "wrapping_sub" => (&[Same], Same, Operator("-")),
        "wrapping_mul" => (&[Same], Same, Operator("*")),
        "wrapping_shl" => (&[U32], Same, Operator("<<")),
        "wrapping_shr" => (&[U32], Same, Operator(">>")),
        "cast_signed" => (&[], Signed, Conversion),
        "cast_unsigned" => (&[], Unsigned, Conversion),
        // The helpers compute in 64 bits.
        _ if int.bits > 64 => return None,
        "min" => (&[Same], Same, Function("min")),
        "max" => (&[Same], Same, Function("max")),
        "abs" | "wrapping_abs" => (&[], Same, Function("wrapping_abs")),
        "unsigned_abs" => (&[], Unsigned, Function("wrapping_abs")),
        "pow" | "wrapping_pow" => (&[U32], Same, Function("wrapping_pow")),
        "saturating_sub" if !int.signed => (&[Same], Same, Function("sub_or_zero")),
        "abs_diff" => (&[Same], Unsigned, Helper),
        "clamp" => (&[Same, Same], Same, Helper),
        "wrapping_add_signed" => (&[Signed], Same, Helper),
        "rotate_left" | "rotate_right" => (&[U32], Same, Helper),
        "overflowing_add" | "overflowing_sub" | "overflowing_mul" => (&[Same], Flagged, Helper),
        "checked_add" | "checked_sub" | "checked_mul" | "checked_div" => (&[Same], Checked, Helper),
        "is_multiple_of" => (&[Same], Bool, Helper),
        "is_power_of_two" | "is_negative" | "is_positive" => (&[], Bool, Helper),
        "div_ceil" | "div_euclid" | "rem_euclid" | "next_multiple_of" | "midpoint"
        | "saturating_add" | "saturating_sub" | "saturating_mul" => (&[Same], Same, Helper),
        "wrapping_neg" | "signum" | "reverse_bits" | "swap_bytes" | "next_power_of_two"
        | "isqrt" => (&[], Same, Helper),
        "count_ones" | "count_zeros" | "leading_zeros" | "trailing_zeros" | "leading_ones"
        | "trailing_ones" | "ilog2" | "ilog10" => (&[], U32, Helper),
        _ => return None,
    })
}

fn of_float(name: &'static str) -> Option<Row> {
    use Slot::{Bool, I32, Same, Unsigned};
    use Spelling::{Function, Helper, Math};
    Some(match name {
        "sqrt" | "cbrt" | "exp" | "exp2" | "log2" | "log10" | "sin" | "cos" | "tan" | "asin"
        | "acos" | "atan" | "sinh" | "cosh" | "tanh" | "asinh" | "acosh" | "atanh" | "floor"
        | "ceil" | "round" | "trunc" => (&[], Same, Math(name)),
        "atan2" | "hypot" | "copysign" => (&[Same], Same, Math(name)),
        "abs" => (&[], Same, Math("fabs")),
        "ln" => (&[], Same, Math("log")),
        "ln_1p" => (&[], Same, Math("log1p")),
        "exp_m1" => (&[], Same, Math("expm1")),
        "round_ties_even" => (&[], Same, Math("rint")),
        "min" => (&[Same], Same, Math("fmin")),
        "max" => (&[Same], Same, Math("fmax")),
        "powf" => (&[Same], Same, Math("pow")),
        "mul_add" => (&[Same, Same], Same, Math("fma")),
        "is_nan" => (&[], Bool, Function("isnan")),
        "is_finite" => (&[], Bool, Function("isfinite")),
        "is_infinite" => (&[], Bool, Function("isinf")),
        "log" => (&[Same], Same, Function("log_base")),
        "div_euclid" => (&[Same], Same, Function("float_div_euclid")),
        "rem_euclid" => (&[Same], Same, Function("float_rem_euclid")),
        "signum" => (&[], Same, Function("float_signum")),
        "is_sign_negative" | "is_sign_positive" => (&[], Bool, Helper),
        "recip" | "fract" | "to_degrees" | "to_radians" => (&[], Same, Helper),
        "powi" => (&[I32], Same, Helper),
        "clamp" => (&[Same, Same], Same, Helper),
        "to_bits" => (&[], Unsigned, Helper),
        _ => return None,
    })
}

fn of_half(name: &str) -> Option<Row> {
    Some(match name {
        "to_f32" => (&[], Slot::F32, Spelling::Conversion),
        "to_bits" => (&[], Slot::Unsigned, Spelling::Function("half_bits")),
        _ => return None,
    })
}
