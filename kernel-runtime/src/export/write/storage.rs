//! Moving values into variables, into places and through calls.

use super::Writer;
use super::value::{Value, array_length, exact, part_type};
use crate::export::code::{Code, list};
use crate::export::records::in_memory_order;
use crate::export::ty::Ty;

impl Writer<'_> {
    /// Declares a variable, with a first value or without.
    pub(super) fn declare(
        &mut self,
        wanted: &str,
        ty: &Ty,
        value: Option<Value>,
        is_fixed: bool,
    ) -> Value {
        if ty.is_void() {
            return Value::Nothing;
        }
        let name = self.fresh_name(wanted, is_fixed);
        if ty.is_slice_pointer() {
            return self.declare_slice(name, ty, value, is_fixed);
        }
        let initializer = value.as_ref().and_then(|value| self.initializer(value, ty));
        let is_const = is_fixed
            && initializer.is_some()
            && !ty.contains(&|part| matches!(part, Ty::Pointer { .. } | Ty::Closure(..)));
        let is_cast = self.module.casts && matches!(ty, Ty::Array(..));
        let declaration = [
            if is_cast { "alignas(16) " } else { "" },
            if is_const { "const " } else { "" },
            &self.module.declaration(ty, &name),
        ];
        let variable = Value::One(Code::atom(name));
        match initializer {
            Some(initializer) => self.emit(format!("{} = {initializer};", declaration.concat())),
            None => {
                self.emit(declaration.concat() + ";");
                self.store(&variable, value.unwrap_or(Value::Nothing), ty);
            }
        }
        variable
    }

    fn declare_slice(
        &mut self,
        name: String,
        ty: &Ty,
        value: Option<Value>,
        is_fixed: bool,
    ) -> Value {
        let len_name = self.length_name(&name, is_fixed);
        let (start, len, qualifier) = match value {
            Some(Value::Slice { start, len }) => (
                format!(" = {start}"),
                format!(" = {len}"),
                if is_fixed { "const " } else { "" },
            ),
            _ => Default::default(),
        };
        let pointer = self.module.pointer(ty, &name);
        self.emit(format!("{pointer}{start};"));
        if self.used.contains(&len_name) {
            self.emit(format!("{qualifier}size_t {len_name}{len};"));
        }
        Value::Slice {
            start: Code::atom(name),
            len: Code::atom(len_name),
        }
    }

    /// What can follow `=` in a declaration. An array can't be copied so.
    pub(super) fn initializer(&mut self, value: &Value, ty: &Ty) -> Option<String> {
        match (value, ty) {
            (Value::One(_), Ty::Array(..)) | (Value::Nothing, _) => None,
            (Value::One(code), _) => Some(code.text.clone()),
            (Value::Slice { start, len }, _) => Some(format!("{{{start}, {len}}}")),
            (Value::Repeat(element), _) => element.is_zero().then(|| "{}".to_owned()),
            (Value::Parts(parts), _) => {
                let order = match ty {
                    Ty::Struct(record) => in_memory_order(record),
                    _ => (0..parts.len()).collect(),
                };
                let part = |at: usize| match (&parts[at], part_type(ty, at)) {
                    // Braces allow no narrowing, even where the value fits.
                    (Value::One(code), ty) if code.loose && code.constant.is_none() => {
                        Some(exact(code.clone(), &ty).text)
                    }
                    (part, ty) => self.initializer(part, &ty),
                };
                let parts = list(order.into_iter().map(part).collect::<Option<Vec<_>>>()?);
                Some(match ty {
                    Ty::Struct(record) if record.is_vector => {
                        format!("make_{}({parts})", record.name)
                    }
                    _ => format!("{{{parts}}}"),
                })
            }
        }
    }

    /// Writes a value that doesn't depend on what the writing changes.
    pub(super) fn store(&mut self, place: &Value, value: Value, ty: &Ty) {
        match (place, value, ty) {
            (Value::Nothing, ..) | (_, Value::Nothing, _) => {}
            (
                Value::Slice { start, len },
                Value::Slice {
                    start: new_start,
                    len: new_len,
                },
                _,
            ) => {
                self.emit(format!("{start} = {new_start};"));
                if !len.is_name() || self.used.contains(&len.text) {
                    self.emit(format!("{len} = {new_len};"));
                }
            }
            (Value::Parts(places), value, _) => {
                for (at, place) in places.iter().enumerate() {
                    self.store(place, value.part(at, ty), &part_type(ty, at));
                }
            }
            (_, Value::Parts(parts), _) if !self.is_one_expression(&parts, ty) => {
                for (at, part) in parts.into_iter().enumerate() {
                    self.store(&place.part(at, ty), part, &part_type(ty, at));
                }
            }
            (Value::One(array), value, Ty::Array(element, len)) => {
                self.count_to(&array_length(len), |writer, index| {
                    let part = match value {
                        Value::Repeat(part) => *part,
                        source => Value::stored_in(source.code().index(index), element),
                    };
                    writer.store(
                        &Value::stored_in(array.index(index), element),
                        part,
                        element,
                    );
                })
            }
            (place, value, _) => {
                let value = self.packed(value, ty);
                self.emit(format!("{} = {value};", place.clone().code()));
            }
        }
    }

    fn is_one_expression(&mut self, parts: &[Value], ty: &Ty) -> bool {
        !matches!(ty, Ty::Array(..))
            && self
                .initializer(&Value::Parts(parts.to_vec()), ty)
                .is_some()
    }

    /// The value as one expression, of the type that it is passed as.
    pub(super) fn packed(&mut self, value: Value, ty: &Ty) -> Code {
        let name = self.module.passed_as(ty);
        match (self.initializer(&value, ty), value, ty) {
            (Some(braces), _, Ty::Array(..)) => Code::atom(format!("{name}{{{braces}}}")),
            (None, value, Ty::Array(..)) => {
                let array = Code::atom(self.fresh_name("array", false));
                self.emit(format!("{name} {array};"));
                self.store(&Value::One(array.member("data")), value, ty);
                array
            }
            (_, Value::One(code), _) => code,
            (_, Value::Nothing, _) => Code::atom("{}"),
            (Some(braces), ..) if braces.starts_with('{') => Code::atom(name + &braces),
            (Some(call), ..) => Code::atom(call),
            (None, value, _) => self.in_variable(value, ty).code(),
        }
    }

    /// The value that a call returns.
    pub(super) fn unpacked(&mut self, call: Code, ty: &Ty) -> Value {
        if ty.is_void() {
            self.emit(format!("{call};"));
            return Value::Nothing;
        }
        if !matches!(ty, Ty::Array(..)) && !ty.is_slice_pointer() {
            return Value::One(call);
        }
        let (passed, result) = (
            self.module.passed_as(ty),
            Code::atom(self.fresh_name("result", false)),
        );
        self.emit(format!("{passed} {result} = {call};"));
        match ty {
            Ty::Array(..) => Value::One(result.member("data")),
            _ => Value::stored_in(result, ty),
        }
    }
}
