//! `Option`s, each a flag and a value, and the variants of enums.

use super::control::branch;
use super::value::{Value, exact};
use super::{Writer, braced};
use crate::description::tree::{Call, Expr, Format, Piece};
use crate::export::code::Code;
use crate::export::ty::Ty;

static UNWRAPPED_NONE: Format = Format(
    &[Piece::Text("called `Option::unwrap()` on a `None` value")],
    &[],
);

pub(super) fn option(is_some: Code, value: Value) -> Value {
    Value::Parts(vec![Value::One(is_some), value])
}

/// The two parts of an `Option`.
pub(super) struct Opened {
    pub is_some: Code,
    /// It may be read only if there is one.
    pub value: Value,
    pub value_type: Ty,
}

impl Opened {
    /// `option` must have no effects. It may be a reference.
    pub fn of(option: Value, ty: &Ty) -> Self {
        let (option, ty) = (option.deref(ty), ty.target());
        Self {
            is_some: option.part(0, ty).code(),
            value: option.part(1, ty),
            value_type: super::value::part_type(ty, 1),
        }
    }
}

impl Writer<'_> {
    pub(super) fn absent(&mut self, ty: &Ty) -> Value {
        Value::One(Code::atom(self.module.type_name(ty) + "{}"))
    }

    pub(super) fn present(&mut self, value: &'static Expr, ty: &Ty) -> Value {
        let operand = (value, super::value::part_type(ty, 1));
        option(Code::atom("true"), self.pure_operands(&[operand]).remove(0))
    }

    fn open(&mut self, option: Value, ty: &Ty) -> Opened {
        Opened::of(self.reusable(option, ty), ty)
    }

    /// `option?`
    pub(super) fn tried(&mut self, option: &'static Expr) -> Value {
        let value = self.value(option);
        let opened = self.open(value, self.ty(option));
        let head = format!("if ({})", opened.is_some.not());
        self.emit(braced(&head, &["return {};".to_owned()]));
        opened.value
    }

    pub(super) fn option_method(&mut self, call: &'static Call, output: &Ty) -> Value {
        let mut operands = vec![self.reading(&call.args[0])];
        operands.extend(call.args[1..].iter().map(|it| (it, output.clone())));
        let mut values = self.pure_operands(&operands);
        let opened = self.open(values.remove(0), &operands[0].1);
        let (is_some, value) = (opened.is_some, opened.value);
        match (call.name, values.pop()) {
            ("is_some", _) => Value::One(is_some),
            ("is_none", _) => Value::One(is_some.not()),
            ("unwrap", _) => {
                let head = format!("if ({})", is_some.not());
                self.block(&head, |writer| drop(writer.panic(&UNWRAPPED_NONE)));
                value
            }
            (_, Some(default)) => self.either(&is_some, [value, default], output),
            (_, None) => {
                let copy = option(Code::atom("true"), value.deref(&opened.value_type));
                let absent = self.absent(output);
                self.either(&is_some, [copy, absent], output)
            }
        }
    }

    /// One of two values, of which the other isn't read.
    fn either(&mut self, condition: &Code, values: [Value; 2], ty: &Ty) -> Value {
        if ty.is_scalar() {
            let [then, otherwise] = values.map(|value| exact(value.code(), ty));
            return Value::One(condition.choose(&then, &otherwise));
        }
        let chosen = self.declare("chosen", ty, None, false);
        let [then, otherwise] =
            values.map(|value| self.nested(|writer| writer.store(&chosen, value, ty)).0);
        self.emit(branch(condition, &then, &otherwise));
        chosen
    }

    /// A variant of an enum, or the value of a struct with no fields.
    pub(super) fn variant(&mut self, name: &str, ty: &Ty) -> Value {
        match ty {
            Ty::Enum(it) if let Some(at) = it.variants.iter().position(|it| it.name == name) => {
                Value::One(self.module.variant(it, at))
            }
            Ty::Struct(record) if record.fields.is_empty() => Value::Parts(Vec::new()),
            _ => self.refuse(
                &format!("`{name}`, which is not a variant or an upper-case constant,"),
                "write a constant in upper case",
            ),
        }
    }
}
