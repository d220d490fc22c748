//! Values, and their coercions.

use super::Writer;
use crate::export::code::{Code, Level};
use crate::export::records::field_name;
use crate::export::ty::{Int, Ty};

/// A Rust value or place, as C++.
#[derive(Clone, Debug)]
pub(super) enum Value {
    /// `()`, or what a jump leaves.
    Nothing,
    /// An array, and a pointer to one, are both something that can be indexed.
    One(Code),
    /// A slice, or a pointer to one.
    Slice { start: Code, len: Code },
    /// A tuple, an array or a struct that has not been put together.
    Parts(Vec<Value>),
    /// An array of one value.
    Repeat(Box<Value>),
}

impl Value {
    /// The code of a value that has only one piece. That of a jump is never reached.
    pub fn code(self) -> Code {
        match self {
            Self::One(code) => code,
            _ => Code::number(0),
        }
    }

    /// What is in the C++ variable, field or element `code`.
    pub fn stored_in(code: Code, ty: &Ty) -> Self {
        if ty.is_slice_pointer() {
            Self::Slice {
                start: code.member("start"),
                len: code.member("len"),
            }
        } else {
            Self::One(code)
        }
    }

    /// The part at `position` of a tuple, an array or a struct.
    pub fn part(&self, position: usize, whole: &Ty) -> Self {
        let code = match (self, whole) {
            (Self::Parts(parts), _) => return parts[position].clone(),
            (Self::Repeat(element), _) => return (**element).clone(),
            (Self::One(code), Ty::Struct(record)) => code.member(&field_name(record, position)),
            (Self::One(code), Ty::Optional(_)) => code.member(["is_some", "value"][position]),
            (Self::One(code), Ty::Tuple(_)) => code.member(&format!("_{position}")),
            (Self::One(code), _) => code.index(&Code::number(position)),
            _ => return Self::Nothing,
        };
        Self::stored_in(code, &part_type(whole, position))
    }

    /// The place that a pointer points to. Anything else stays as it is.
    pub fn deref(self, ty: &Ty) -> Self {
        match (self, ty) {
            (Self::One(code), Ty::Pointer { to, .. }) if to.element().is_none() => {
                Self::stored_in(code.deref(), to)
            }
            (value, _) => value,
        }
    }

    pub fn is_zero(&self) -> bool {
        match self {
            Self::One(code) => matches!(code.text.as_str(), "0" | "0.0f" | "0.0" | "false"),
            Self::Parts(parts) => parts.iter().all(Self::is_zero),
            Self::Repeat(element) => element.is_zero(),
            _ => false,
        }
    }
}

pub(super) fn part_type(whole: &Ty, position: usize) -> Ty {
    let name = match whole {
        Ty::Optional(_) if position == 0 => return Ty::Bool,
        Ty::Optional(value) => return (**value).clone(),
        Ty::Struct(record) => record.fields[position].name.to_owned(),
        _ => position.to_string(),
    };
    whole.part(&name).map_or(Ty::Never, |(_, ty)| ty)
}

/// The same value, of exactly the C++ type that stands for `ty`.
pub(super) fn exact(code: Code, ty: &Ty) -> Code {
    let is_literal = code
        .text
        .trim_start_matches('-')
        .bytes()
        .all(|byte| byte.is_ascii_digit());
    let text = match ty {
        _ if !code.loose => return code,
        Ty::Int(Int {
            bits: 32,
            signed: false,
            ..
        }) if is_literal => Code::atom(code.text + "u"),
        Ty::Int(Int {
            bits: 64,
            signed,
            is_size: false,
        }) if is_literal => Code::new(code.text + if *signed { "ll" } else { "ull" }, code.level),
        Ty::Int(int) => code.cast(int.cpp()),
        _ => code.cast("bool"),
    };
    Code {
        constant: code.constant,
        ..text
    }
}

impl Writer<'_> {
    /// What Rust's coercions make of a value.
    pub(super) fn coerce(&mut self, value: Value, from: &Ty, to: &Ty) -> Value {
        match (from, to) {
            _ if from == to || from.is_void() => value,
            (Ty::Pointer { to: target, .. }, Ty::Pointer { .. }) => match (&**target, value) {
                (Ty::Array(_, len), Value::One(start)) if to.is_slice_pointer() => Value::Slice {
                    start,
                    len: array_length(len),
                },
                (_, value) => value,
            },
            (Ty::Pointer { .. }, _) => value.deref(from),
            // An iterator's item is a copy here, and lasts for one turn.
            (_, Ty::Pointer { .. }) if self.typed.moves_references => self.refuse(
                "an iterator's item as a reference, where references are assigned or chosen,",
                "loop over the indices, or keep the item's value",
            ),
            (_, Ty::Pointer { .. }) => {
                let place = self.in_variable(value, from);
                let pointer = self.address_of(place, from);
                self.coerce(pointer, &Ty::pointer(false, from.clone()), to)
            }
            (Ty::Tuple(_) | Ty::Array(..) | Ty::Optional(_), _) => {
                let len = match from {
                    Ty::Tuple(parts) => parts.len(),
                    Ty::Array(_, len) => len.value,
                    _ => 2,
                };
                let whole = self.reusable(value, from);
                let part = |at| {
                    self.coerce(
                        whole.part(at, from),
                        &part_type(from, at),
                        &part_type(to, at),
                    )
                };
                Value::Parts((0..len).map(part).collect())
            }
            _ => value,
        }
    }

    pub(super) fn address_of(&mut self, place: Value, ty: &Ty) -> Value {
        match (self.assembled(place, ty), ty.element()) {
            (Value::One(code), None) => Value::One(code.address()),
            (elements, _) => elements,
        }
    }

    /// A value that can be indexed or have its address taken.
    pub(super) fn assembled(&mut self, value: Value, ty: &Ty) -> Value {
        match value {
            Value::Parts(_) | Value::Repeat(_) => self.declare("values", ty, Some(value), false),
            value => value,
        }
    }

    pub(super) fn in_variable(&mut self, value: Value, ty: &Ty) -> Value {
        self.declare("temporary", ty, Some(value), false)
    }

    /// A value that is cheap to mention again, and has no effect then.
    pub(super) fn reusable(&mut self, value: Value, ty: &Ty) -> Value {
        match value {
            Value::One(ref code) if !code.is_name() && ty.element().is_none() => {
                let is_option = matches!(ty, Ty::Optional(_));
                self.snapshot(value, ty, if is_option { "option" } else { "value" })
            }
            value => value,
        }
    }

    /// A value that no later statement changes.
    pub(super) fn snapshot(&mut self, value: Value, ty: &Ty, name: &str) -> Value {
        match value {
            Value::Nothing | Value::Repeat(_) => value,
            Value::Parts(parts) => {
                let parts = parts.into_iter().enumerate();
                Value::Parts(
                    parts
                        .map(|(at, part)| self.snapshot(part, &part_type(ty, at), name))
                        .collect(),
                )
            }
            Value::One(ref code) if self.is_fixed(code) && !matches!(ty, Ty::Array(..)) => value,
            Value::Slice { ref start, ref len } if self.is_fixed(start) && self.is_fixed(len) => {
                value
            }
            _ => self.declare(name, ty, Some(value), true),
        }
    }

    fn is_fixed(&self, code: &Code) -> bool {
        let is_number = code.text.trim_end_matches('f').parse::<f64>().is_ok()
            && !code.text.starts_with(char::is_alphabetic);
        let is_fixed = self
            .visible
            .iter()
            .any(|local| local.is_fixed && local.name == code.text);
        is_number
            || is_fixed
            || code.constant.is_some()
            || code.text == "true"
            || code.text == "false"
    }

    /// A name for a loop's index that none of the user's variables has.
    pub(super) fn fresh_counter(&mut self) -> Code {
        let is_free = |name: &&str| {
            self.tree
                .variables
                .iter()
                .all(|variable| variable.name != *name)
        };
        let name = ["k", "i", "j", "n"]
            .into_iter()
            .find(is_free)
            .unwrap_or("index");
        Code::atom(self.fresh_name(name, true))
    }

    /// Emits a loop from 0 to `count`.
    pub(super) fn count_to(&mut self, count: &Code, body: impl FnOnce(&mut Self, &Code)) {
        let index = self.fresh_counter();
        self.block(&counting_head(&index, count), |writer| body(writer, &index));
        self.visible.pop();
    }
}

pub(super) fn counting_head(index: &Code, count: &Code) -> String {
    format!(
        "for (size_t {index} = 0; {}; ++{index})",
        index.binary("<", count)
    )
}

pub(super) fn array_length(len: &crate::export::ty::Length) -> Code {
    let level = if len.spelling.contains(' ') {
        Level::Sum
    } else {
        Level::Postfix
    };
    Code {
        level,
        text: len.spelling.clone(),
        ..Code::number(len.value)
    }
}
