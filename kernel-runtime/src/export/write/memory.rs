//! Places: indexing, borrowing, and the methods of slices.

use super::Writer;
use super::option::option;
use super::value::{Value, array_length, exact};
use crate::description::tree::{Call, Expr, Kind, Range};
use crate::export::code::Code;
use crate::export::ty::Ty;

/// Elements in a row.
#[derive(Clone)]
pub(super) struct Elements {
    pub start: Code,
    pub len: Code,
    pub element: Ty,
}

impl Elements {
    pub fn at(&self, index: &Code) -> Value {
        Value::stored_in(self.start.index(index), &self.element)
    }

    fn between(&self, from: &Code, to: &Code) -> Value {
        Value::Slice {
            start: self.start.plus(from),
            len: to.minus(from),
        }
    }
}

pub(super) fn is_place(expr: &Expr) -> bool {
    match &expr.2 {
        Kind::Field(base, _) => is_place(base),
        kind => matches!(kind, Kind::Variable(_) | Kind::Index(..) | Kind::Deref(_)),
    }
}

impl Writer<'_> {
    /// What a field or an index is taken of, with no effects left in it.
    pub(super) fn base(&mut self, expr: &'static Expr) -> Value {
        let (value, ty) = (self.value(expr), self.ty(expr));
        let is_settled =
            is_place(expr) || self.typed.effects(expr).is_pure() || ty.element().is_some();
        if is_settled {
            value
        } else {
            self.snapshot(value, ty, "result")
        }
        .deref(ty)
    }

    pub(super) fn elements(&mut self, expr: &'static Expr) -> Elements {
        let (value, ty) = (self.base(expr), self.ty(expr).target());
        self.elements_of(value, ty)
    }

    /// A lone value counts as one element.
    pub(super) fn elements_of(&mut self, value: Value, ty: &Ty) -> Elements {
        let element = ty.element().unwrap_or(ty).clone();
        match (self.assembled(value, ty), ty) {
            (Value::Slice { start, len }, _) => Elements {
                start,
                len,
                element,
            },
            (array, Ty::Array(_, len)) => Elements {
                start: array.code(),
                len: array_length(len),
                element,
            },
            (single, _) => Elements {
                start: single.code().address(),
                len: Code::number(1),
                element,
            },
        }
    }

    pub(super) fn index(&mut self, base: &'static Expr, index: &'static Expr) -> Value {
        let bounds: Vec<_> = match &index.2 {
            Kind::Range(range) => range.start.iter().chain(&range.end).copied().collect(),
            _ => vec![index],
        };
        let is_disturbed = bounds.iter().any(|bound| {
            self.typed
                .effects(base)
                .conflicts_with(self.typed.effects(bound))
        });
        let outer = self.freezes_indices;
        self.freezes_indices |= is_disturbed;
        let elements = self.elements(base);
        self.freezes_indices = outer;
        let mut codes = self.indices(&bounds);
        match &index.2 {
            Kind::Range(range) => self.sub_slice(&elements, range, codes, base),
            _ => {
                let index = self.checked_index(
                    codes.remove(0),
                    self.ty(index).target(),
                    &elements.len,
                    base,
                );
                elements.at(&index)
            }
        }
    }

    fn indices(&mut self, exprs: &[&'static Expr]) -> Vec<Code> {
        let operands: Vec<_> = exprs.iter().map(|expr| self.reading(expr)).collect();
        let values = self.operands(&operands);
        let keep = |(value, (expr, ty)): (Value, &(&Expr, Ty))| {
            let effects = self.typed.effects(expr);
            // A range's bounds are used again for its length, after its start may have been stored.
            let is_kept = !effects.is_pure()
                || (self.freezes_indices && !effects.is_fixed())
                || (exprs.len() > 1 && effects.reads_memory);
            if is_kept {
                self.snapshot(value, ty, "index")
            } else {
                value
            }
            .code()
        };
        values.into_iter().zip(&operands).map(keep).collect()
    }

    fn sub_slice(
        &mut self,
        elements: &Elements,
        range: &Range,
        bounds: Vec<Code>,
        base: &Expr,
    ) -> Value {
        let exprs = range.start.iter().chain(&range.end);
        let mut bounds: Vec<_> = bounds
            .into_iter()
            .zip(exprs)
            .map(|(code, expr)| self.bound(code, expr))
            .collect();
        let to = match range.end.and_then(|_| bounds.pop()) {
            Some(last) if range.inclusive => self.operate("+", &last, &Code::number(1), &Ty::USIZE),
            Some(end) => end,
            None => elements.len.clone(),
        };
        let from = bounds.pop().unwrap_or(Code::number(0));
        self.check_range(&from, &to, &elements.len, base);
        elements.between(&from, &to)
    }

    fn bound(&mut self, code: Code, expr: &Expr) -> Code {
        let ty = self.ty(expr).target();
        let code = if self.typed.effects(expr).reads_memory {
            self.snapshot(Value::One(code), ty, "bound").code()
        } else {
            code
        };
        super::arithmetic::convert(code, ty, &Ty::USIZE)
    }

    pub(super) fn borrow(&mut self, place: &'static Expr) -> Value {
        let (value, ty) = (self.value(place), self.ty(place));
        let is_stored = is_place(place)
            && !matches!(&value, Value::One(code) if code.loose || code.text.ends_with(')'));
        match ty {
            Ty::Pointer { .. } => value,
            _ if is_stored || ty.element().is_some() => self.address_of(value, ty),
            _ => {
                let variable = self.in_variable(value, ty);
                self.address_of(variable, ty)
            }
        }
    }

    pub(super) fn slice_method(&mut self, call: &'static Call, output: &Ty) -> Value {
        let (receiver, args) = (&call.args[0], &call.args[1..]);
        let outer = self.freezes_indices;
        self.freezes_indices |= matches!(call.name, "swap" | "fill" | "copy_from_slice");
        if matches!(call.name, "get" | "first" | "last" | "split_at") {
            self.promote(receiver);
        }
        let elements = self.elements(receiver);
        let indices = matches!(call.name, "swap" | "split_at" | "split_at_mut")
            .then(|| self.indices(&args.iter().collect::<Vec<_>>()));
        self.freezes_indices = outer;
        let Elements { len, element, .. } = &elements;
        match (call.name, indices.as_deref()) {
            ("len", _) => Value::One(len.clone()),
            ("is_empty", _) => Value::One(len.binary("==", &Code::number(0))),
            ("get" | "first" | "last", _) => {
                let index = match call.name {
                    "get" => self
                        .pure_operands(&[self.reading(&args[0])])
                        .remove(0)
                        .code(),
                    "first" => Code::number(0),
                    _ => exact(len.clone(), &Ty::USIZE).minus(&Code::number(1)),
                };
                let exists = match call.name {
                    "get" => index.binary("<", len),
                    _ => len.binary(">", &Code::number(0)),
                };
                option(exists, self.address_of(elements.at(&index), element))
            }
            ("cast", _) => self.cast(&elements, output),
            (_, Some([middle])) => {
                let middle = self.bound(middle.clone(), &args[0]);
                self.check_range(&Code::number(0), &middle, len, receiver);
                Value::Parts(vec![
                    elements.between(&Code::number(0), &middle),
                    elements.between(&middle, len),
                ])
            }
            (_, Some(pair)) => {
                let [one, other] = [0, 1].map(|at| {
                    elements.at(&self.checked_index(
                        pair[at].clone(),
                        self.ty(&args[at]).target(),
                        len,
                        receiver,
                    ))
                });
                self.exchange(&one, &other, element)
            }
            ("fill", _) => {
                let value = self.value_as(&args[0], element);
                let value = self.snapshot(value, element, "value");
                self.count_to(len, |writer, index| {
                    writer.store(&elements.at(index), value, element)
                });
                Value::Nothing
            }
            _ => {
                let source = self.elements(&args[0]);
                self.check_same_length(&source.len, len);
                self.count_to(len, |writer, index| {
                    writer.store(&elements.at(index), source.at(index), element)
                });
                Value::Nothing
            }
        }
    }

    fn cast(&mut self, elements: &Elements, output: &Ty) -> Value {
        let target = output.target().element().unwrap_or(&Ty::Never);
        let [from, to] = [&elements.element, target].map(|ty| self.module.type_name(ty));
        let bytes = elements.len.binary("*", &Code::call("sizeof", [from]));
        self.check_cast(&elements.start, &bytes, &to);
        let pointer = self.module.pointer(output, "");
        Value::Slice {
            start: Code::call(
                &format!("reinterpret_cast<{}>", pointer.trim_end()),
                [&elements.start],
            ),
            len: bytes.binary("/", &Code::call("sizeof", [to])),
        }
    }
}
