//! Binding the names of a pattern, with the types that the user has written.

use quote::ToTokens;
use syn::{Pat, Type};

use super::facts::Key;
use super::value::{Data, Value};
use super::variable::Binding;
use super::{Lowered, Lowering, refuse};
use crate::analysis::known;
use crate::syntax::{mentions, unwrapped_type};

impl Lowering<'_> {
    pub(super) fn bind(&mut self, pattern: &Pat, value: Option<Value>) -> Lowered<()> {
        self.bind_typed(pattern, value, None)
    }

    fn bind_typed(
        &mut self,
        pattern: &Pat,
        value: Option<Value>,
        ty: Option<&Type>,
    ) -> Lowered<()> {
        match (pattern, value) {
            (Pat::Paren(inner), value) => self.bind_typed(&inner.pat, value, ty),
            (Pat::Type(typed), value) => {
                self.bind_typed(&typed.pat, value, Some(unwrapped_type(&typed.ty)))
            }
            (Pat::Wild(_), Some(value)) if ty.is_none() => self.give(None, value, pattern),
            (Pat::Ident(name), value) if name.by_ref.is_none() && name.subpat.is_none() => {
                let binding = match value {
                    Some(value) if name.mutability.is_none() && !holds_pointer(&value) => {
                        let value = self.frozen_value(value);
                        Binding::Fixed(self.annotated(value, ty, pattern)?)
                    }
                    value => Binding::Variable(self.declare(Key::of(name), value, ty, pattern)?),
                };
                self.scopes.declare(&name.ident, binding);
                Ok(())
            }
            (Pat::Tuple(tuple), Some(Value::Tuple(parts))) if tuple.elems.len() == parts.len() => {
                let types = part_types(ty, parts.len(), pattern)?;
                tuple
                    .elems
                    .iter()
                    .zip(parts)
                    .zip(types)
                    .try_for_each(|((pattern, part), ty)| self.bind_typed(pattern, Some(part), ty))
            }
            _ => refuse(
                pattern,
                "a pattern takes apart something other than a tuple that is written out",
            ),
        }
    }

    /// Gives the value the type that the user has written.
    pub(super) fn annotated(
        &mut self,
        value: Value,
        ty: Option<&Type>,
        source: &impl ToTokens,
    ) -> Lowered {
        let Some(ty) = ty else { return Ok(value) };
        match value {
            Value::Tuple(parts) => {
                let types = part_types(Some(ty), parts.len(), source)?;
                parts
                    .into_iter()
                    .zip(types)
                    .map(|(part, ty)| self.annotated(part, ty, source))
                    .collect::<Lowered<_>>()
                    .map(Value::Tuple)
            }
            Value::Pointer(pointer) => match unwrapped_type(ty) {
                Type::Reference(reference)
                    if matches!(unwrapped_type(&reference.elem), Type::Slice(_)) =>
                {
                    Ok(Value::Pointer(self.as_slice(pointer)))
                }
                _ => Ok(Value::Pointer(pointer)),
            },
            Value::Data(data) => {
                let text = ty.to_token_stream();
                if text.to_string().contains(['&', '*', '!'])
                    || mentions(text, |word| {
                        ["dyn", "fn", "impl"].iter().any(|it| word == it)
                    })
                {
                    return refuse(ty, "a value of this type may be coerced");
                }
                let one = data.in_lane(&code!(0));
                self.emit(data.shape, code!(if false { let _: #ty = #one; }));
                Ok(Value::Data(Data {
                    primitive: data.primitive || known::primitive(ty).is_some(),
                    ..data
                }))
            }
            other => Ok(other),
        }
    }
}

fn holds_pointer(value: &Value) -> bool {
    match value {
        Value::Pointer(_) => true,
        Value::Tuple(parts) => parts.iter().any(holds_pointer),
        _ => false,
    }
}

pub(super) fn part_types<'t>(
    ty: Option<&'t Type>,
    count: usize,
    source: &impl ToTokens,
) -> Lowered<Vec<Option<&'t Type>>> {
    match ty.map(unwrapped_type) {
        None | Some(Type::Infer(_)) => Ok(vec![None; count]),
        Some(Type::Tuple(tuple)) if tuple.elems.len() == count => {
            Ok(tuple.elems.iter().map(Some).collect())
        }
        _ => refuse(source, "a tuple's type is not written out"),
    }
}
