//! Operators and casts, with Rust's meaning.
//!
//! Signed overflow is undefined in C++, narrow integers are computed as `int`, a shift's count is
//! not masked, and a float that doesn't fit an integer converts to anything.

use super::Writer;
use super::value::exact;
use crate::description::tree::{Expr, Kind};
use crate::export::code::{Code, is_comparison};
use crate::export::constants::integer;
use crate::export::ty::{Float, Int, Ty};

/// What `as`, `from` or `into` makes of a number.
pub(super) fn convert(code: Code, from: &Ty, to: &Ty) -> Code {
    match (from, to) {
        _ if from == to => code,
        (Ty::Float(half), _) if half.is_half() => {
            convert(Code::call("to_float", [code]), &Ty::F32, to)
        }
        (_, Ty::Float(half)) if half.is_half() => Code::call(&format!("to_{}", half.cpp()), [code]),
        (Ty::Float(Float::F32), &Ty::I32) => Code::call("__float2int_rz", [code]),
        (Ty::Float(Float::F32), &Ty::U32) => Code::call("__float2uint_rz", [code]),
        (Ty::Float(_), Ty::Int(int)) => {
            Code::call(&format!("saturating_cast<{}>", int.cpp()), [code])
        }
        (_, Ty::Int(int)) => {
            let constant = code
                .constant
                .map(|value| int.value_of(value.cast_unsigned()));
            Code {
                constant: constant.filter(|_| int.bits < 128),
                ..code.cast(int.cpp())
            }
        }
        (_, Ty::Float(float)) => code.cast(float.cpp()),
        _ => code,
    }
}

/// The result, if both operands are known and it doesn't overflow.
fn folded(operator: &str, left: &Code, right: &Code, int: Int) -> Option<i128> {
    let (left, right) = (left.constant?, right.constant?);
    let value = match operator {
        "+" => left.checked_add(right),
        "-" => left.checked_sub(right),
        "*" => left.checked_mul(right),
        "/" => left.checked_div(right),
        "<<" if left >= 0 && (0..64).contains(&right) => left.checked_mul(1 << right),
        _ => None,
    }?;
    (int.value_of(value.cast_unsigned()) == value && (int.signed || value >= 0)).then_some(value)
}

/// A result that C++ has computed as an `int`, cut to a narrower type.
fn narrowed(code: Code, int: Int) -> Code {
    if int.bits < 32 {
        code.cast(int.cpp())
    } else {
        code
    }
}

/// `+`, `-`, `*` or `<<`, any of which may overflow.
fn wrapping(operator: &str, left: &Code, right: &Code, int: Int) -> Code {
    let ty = Ty::Int(int);
    let is_shift = operator == "<<";
    let stays_loose = left.loose && (right.loose || is_shift);
    let constant = folded(operator, left, right, int);
    if constant.is_some_and(|value| i32::try_from(value).is_ok())
        && !(is_shift && right.constant > Some(30))
    {
        return Code {
            constant,
            ..left
                .binary(operator, right)
                .loosely(stays_loose || int.bits < 32)
        };
    }
    let code = match (int.bits, int.signed) {
        (128, true) => left
            .cast("unsigned __int128")
            .binary(operator, right)
            .cast(int.cpp()),
        (32.., true) if constant.is_none() => {
            let name = [("+", "add"), ("-", "sub"), ("*", "mul"), ("<<", "shl")]
                .iter()
                .find(|(sign, _)| *sign == operator);
            let right = if is_shift {
                right.clone()
            } else {
                exact(right.clone(), &ty)
            };
            Code::call(
                &format!("wrapping_{}", name.map_or("", |(_, name)| name)),
                [exact(left.clone(), &ty), right],
            )
        }
        // As an `int`, the one could overflow and the other be negative.
        (16, false) if operator == "*" => {
            narrowed(left.cast("unsigned").binary(operator, right), int)
        }
        (..32, true) if is_shift => narrowed(left.cast("unsigned").binary(operator, right), int),
        (32.., _) if stays_loose => exact(left.clone(), &ty).binary(operator, right),
        _ => narrowed(left.binary(operator, right), int),
    };
    Code { constant, ..code }
}

/// A shift's count, which wraps at the width of the value.
fn masked(count: &Code, int: Int) -> Code {
    match count.constant {
        Some(known) if (0..int.bits.into()).contains(&known) => count.clone(),
        _ => count.binary("&", &Code::number(int.bits as usize - 1)),
    }
}

impl Writer<'_> {
    /// A binary operator other than `&&` and `||`. `ty` is that of `left`.
    pub(super) fn operate(&mut self, operator: &str, left: &Code, right: &Code, ty: &Ty) -> Code {
        match ty {
            Ty::Float(half) if half.is_half() => {
                let [left, right] = [left, right].map(|code| convert(code.clone(), ty, &Ty::F32));
                let result = self.operate(operator, &left, &right, &Ty::F32);
                if is_comparison(operator) {
                    result
                } else {
                    convert(result, &Ty::F32, ty)
                }
            }
            Ty::Enum(it) if matches!(operator, "==" | "!=") && (it.compares_variants)() => {
                left.binary(operator, right)
            }
            _ if !ty.is_scalar() && !ty.is_void() => self.overloaded(),
            _ if is_comparison(operator) => left.binary(operator, right),
            Ty::Float(Float::F32) if operator == "%" => Code::call("fmodf", [left, right]),
            Ty::Float(_) if operator == "%" => Code::call("fmod", [left, right]),
            Ty::Int(int) => self.operate_on_integers(operator, left, right, *int),
            _ => left.binary(operator, right).loosely(*ty == Ty::Bool),
        }
    }

    /// Refuses an operator whose operand has turned out to be no number.
    pub(super) fn overloaded(&mut self) -> Code {
        let fix = "use `match` or `as` on an enum, and work on the fields of anything else";
        self.refuse("an operator that a trait implements", fix)
            .code()
    }

    fn operate_on_integers(&mut self, operator: &str, left: &Code, right: &Code, int: Int) -> Code {
        // These give a value that their operands' types hold, so neither needs widening.
        let loose = int.bits < 32 || (left.loose && right.loose);
        match operator {
            "+" | "-" | "*" => wrapping(operator, left, right, int),
            "<<" => wrapping(operator, left, &masked(right, int), int),
            ">>" => {
                let count = masked(right, int);
                let is_short = int.bits <= 32 || count.constant.is_some_and(|count| count < 32);
                let left = if is_short {
                    left.clone()
                } else {
                    exact(left.clone(), &Ty::Int(int))
                };
                left.binary(operator, &count)
                    .loosely(left.loose || int.bits < 32)
            }
            "/" | "%" => {
                let [left, divisor] = self.checked_division([left.clone(), right.clone()], int);
                let left = if int.signed && loose && int.bits > 32 {
                    exact(left, &Ty::Int(int))
                } else {
                    left
                };
                Code {
                    constant: folded(operator, &left, right, int),
                    ..left.binary(operator, &divisor).loosely(loose)
                }
            }
            _ => left.binary(operator, right).loosely(loose),
        }
    }

    pub(super) fn negate(&mut self, operand: &'static Expr, ty: &Ty) -> Code {
        if let (Kind::Integer(bits, _), Ty::Int(int)) = (&operand.2, ty) {
            return integer(*int, bits.wrapping_neg());
        }
        let code = self.code(operand);
        match ty {
            Ty::Int(int) => match folded("-", &Code::number(0), &code, *int) {
                Some(value) if i32::try_from(value).is_ok() => Code {
                    constant: Some(value),
                    ..code.prefixed("-").loosely(code.loose || int.bits < 32)
                },
                _ if int.bits == 128 => wrapping("-", &Code::number(0), &code, *int),
                _ => Code::call("wrapping_neg", [exact(code, ty)]),
            },
            Ty::Float(half) if half.is_half() => {
                convert(convert(code, ty, &Ty::F32).prefixed("-"), &Ty::F32, ty)
            }
            _ => code.prefixed("-"),
        }
    }

    pub(super) fn invert(&mut self, operand: &'static Expr, ty: &Ty) -> Code {
        let code = self.code(operand);
        match ty {
            Ty::Int(int) => narrowed(exact(code, ty).prefixed("~"), *int),
            _ => code.not(),
        }
    }
}
