//! Numbers and constants as C++.

use super::code::{Code, Level, list};
use super::enums::underlying;
use super::library::Item;
use super::module::Module;
use super::records::in_memory_order;
use super::text::wrapped;
use super::ty::{Float, Int, Ty};
use crate::description::Datum;

/// A literal with these low bits, which is loose where a suffix would only be noise.
pub(super) fn integer(int: Int, bits: u128) -> Code {
    let value = int.value_of(bits);
    let is_mask = value > 0xffff && !int.signed;
    let digits = if is_mask && value % 1000 != 0 {
        format!("{value:#x}")
    } else {
        value.to_string()
    };
    let (text, loose) = match (int.bits, int.signed) {
        (128, _) if i64::try_from(value).is_err() || (value < 0 && !int.signed) => {
            let wide = format!(
                "(({})((unsigned __int128){:#x}ull << 64 | {:#x}ull))",
                int.cpp(),
                bits >> 64,
                bits as u64
            );
            return Code::atom(wide);
        }
        // C++ negates after it has read the digits, which would be too large.
        _ if value == i64::MIN.into() => {
            (format!("({}ll - 1)", value + 1), int != Int::new(64, true))
        }
        _ if value == i32::MIN.into() => {
            (format!("({} - 1)", value + 1), int != Int::new(32, true))
        }
        _ if i32::try_from(value).is_ok() => (digits, int != Int::new(32, true)),
        (32, _) => (digits + "u", false),
        (_, true) => (digits + "ll", int != Int::new(64, true)),
        (_, false) => (digits + "ull", int != Int::new(64, false)),
    };
    let level = if text.starts_with('-') {
        Level::Prefix
    } else {
        Level::Postfix
    };
    Code {
        text,
        level,
        loose,
        constant: Some(value),
    }
}

/// The shortest literal that has exactly these bits.
pub(super) fn float(float: Float, bits: u64) -> Code {
    let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
    let text = match float {
        Float::F16 | Float::BF16 => format!("{}{{{bits:#06x}}}", float.cpp()),
        Float::F32 if single.is_finite() => format!("{single:?}f"),
        Float::F64 if double.is_finite() => format!("{double:?}"),
        Float::F32 => not_finite(single.into(), "F32"),
        Float::F64 => not_finite(double, "F64"),
    };
    let level = if text.starts_with('-') {
        Level::Prefix
    } else {
        Level::Postfix
    };
    Code::new(text, level)
}

fn not_finite(value: f64, prefix: &str) -> String {
    let sign = if value.is_sign_negative() { "-" } else { "" };
    format!(
        "{sign}{prefix}_{}",
        if value.is_nan() { "NAN" } else { "INFINITY" }
    )
}

fn scalar(ty: &Ty, bits: u128) -> Code {
    match ty {
        Ty::Int(int) => integer(*int, bits),
        Ty::Float(kind) => float(*kind, bits as u64),
        _ => Code::atom((bits != 0).to_string()),
    }
}

fn initializer(ty: &Ty, datum: &Datum) -> String {
    let parts = match datum {
        Datum::Bits(bits) => return scalar(ty, *bits).text,
        Datum::Parts(parts) => parts,
    };
    let of_field = |name: &str| ty.part(name).map(|(at, ty)| initializer(&ty, &parts[at]));
    let parts: Vec<_> = match ty {
        Ty::Struct(record) => in_memory_order(record)
            .into_iter()
            .filter_map(|at| of_field(record.fields[at].name))
            .collect(),
        _ => (0..parts.len())
            .filter_map(|at| of_field(&at.to_string()))
            .collect(),
    };
    format!("{{{}}}", list(parts))
}

impl Module {
    /// Declares a constant, and returns a use of it. A scalar with no name is written in place.
    pub fn constant(&mut self, name: &'static str, ty: &Ty, datum: &Datum) -> Code {
        if let (Ty::Enum(it), Datum::Bits(bits)) = (ty, datum) {
            let value = underlying(it).value_of(*bits);
            let position = it.variants.iter().position(|it| it.value == value);
            return self.variant(it, position.expect("a value is one of the variants"));
        }
        let literal = match datum {
            Datum::Bits(bits) => Some(scalar(ty, *bits)),
            Datum::Parts(_) => None,
        };
        let is_own = |literal: &Code| {
            name.is_empty() || literal.text.ends_with("INFINITY") || literal.text.ends_with("NAN")
        };
        match &literal {
            Some(literal) if is_own(literal) => return literal.clone(),
            Some(literal) if name == "warpSize" => {
                return Code {
                    text: "WARP_SIZE".to_owned(),
                    loose: false,
                    ..literal.clone()
                };
            }
            _ => {}
        }
        let value = initializer(ty, datum);
        let key = (name, format!("{ty:?} = {value}"));
        let known = self
            .constants
            .iter()
            .find(|(other, _)| *other == key)
            .map(|(_, name)| name.clone());
        let name = known.unwrap_or_else(|| {
            let name = self.claim_name(if name.is_empty() { "TABLE" } else { name });
            let declaration = self.declaration(ty, &name);
            let text = match literal {
                Some(_) => format!("constexpr {declaration} = {value};"),
                None => wrapped(&format!("__device__ const {declaration} = {value};")),
            };
            self.declarations.push(Item {
                name: name.clone(),
                text,
            });
            self.constants.push((key, name.clone()));
            name
        });
        Code {
            constant: literal.and_then(|literal| literal.constant),
            ..Code::atom(name)
        }
    }
}
