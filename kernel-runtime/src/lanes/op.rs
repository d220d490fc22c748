//! The operators and methods that have a vector form, as types.

#![allow(missing_docs, reason = "each is the operator or method of that name")]

pub trait Op {
    const CODE: u8;
    /// Whether it can overflow on integers, which panics if the user's crate checks.
    const CHECKED: bool = matches!(Self::CODE, ADD | SUB | MUL | SHL | SHR | NEG | ABS);
}

/// The same operation in a crate that doesn't check for overflow.
#[derive(Clone, Copy, Debug)]
pub struct Unchecked<O>(pub O);

impl<O: Op> Op for Unchecked<O> {
    const CODE: u8 = O::CODE;
    const CHECKED: bool = false;
}

macro_rules! ops {
    ($($name:ident $code:ident)*) => {
        #[allow(clippy::upper_case_acronyms, non_camel_case_types)]
        enum Codes { $($code),* }
        $(
            pub(super) const $code: u8 = Codes::$code as u8;

            #[derive(Clone, Copy, Debug)]
            pub struct $name;

            impl Op for $name {
                const CODE: u8 = $code;
            }
        )*
    };
}

ops! {
    Add ADD Sub SUB Mul MUL Div DIV Rem REM BitAnd AND BitOr OR BitXor XOR Shl SHL Shr SHR
    WrappingAdd WRAPPING_ADD WrappingSub WRAPPING_SUB WrappingMul WRAPPING_MUL Min MIN Max MAX
    RotateLeft ROTATE_LEFT RotateRight ROTATE_RIGHT
    Eq EQ Ne NE Lt LT Le LE Gt GT Ge GE
    Neg NEG Not NOT Abs ABS Sqrt SQRT Recip RECIP Rsqrt RSQRT Floor FLOOR Ceil CEIL Trunc TRUNC
    Exp EXP Ln LN Sin SIN Cos COS Tanh TANH Bits BITS CountOnes COUNT_ONES
}
