//! Borrowed temporaries. Rust keeps a constant one for ever, and one in a `let`'s value as long as
//! the variable, where a C++ variable ends with its block.

use super::Writer;
use super::value::Value;
use crate::description::tree::{Expr, Kind};
use crate::export::code::Code;
use crate::export::infer::Meaning;
use crate::export::text::identifiers;
use crate::export::ty::Ty;

impl Writer<'_> {
    /// The temporary that `place` is, or is a part of.
    fn temporary_under(&self, place: &'static Expr) -> Option<&'static Expr> {
        match &place.2 {
            _ if matches!(self.ty(place), Ty::Pointer { .. }) => None,
            Kind::Variable(_) | Kind::Deref(_) => None,
            Kind::Field(base, _) | Kind::Index(base, _) => self.temporary_under(base),
            _ => Some(place),
        }
    }

    /// What a tuple, an array, a struct or an `Option` is built from, if `expr` builds one.
    fn ingredients(&self, expr: &'static Expr) -> Option<Vec<&'static Expr>> {
        Some(match (&expr.2, self.typed.meaning(expr)) {
            (Kind::Tuple(parts) | Kind::Array(parts), _) => parts.iter().collect(),
            (Kind::Call(call), Some(Meaning::Construct | Meaning::Present)) => {
                call.args.iter().collect()
            }
            (Kind::Struct(_, _, fields, base), _) => {
                fields.iter().map(|(_, value)| value).chain(*base).collect()
            }
            (Kind::Repeat(part, _) | Kind::Block(None, [], Some(part)), _) => vec![part],
            _ => return None,
        })
    }

    fn is_constant(&self, expr: &'static Expr) -> bool {
        match &expr.2 {
            Kind::Integer(..) | Kind::Float(..) | Kind::Bool(_) => true,
            Kind::Constant(..) | Kind::Variant(..) | Kind::Absent => true,
            Kind::Negate(inner) | Kind::Not(inner) | Kind::Cast(inner, _) => {
                self.is_constant(inner)
            }
            Kind::Field(inner, _) | Kind::Borrow(false, inner) => self.is_constant(inner),
            Kind::Binary(_, one, other) | Kind::Index(one, other) => {
                self.is_constant(one) && self.is_constant(other)
            }
            Kind::Range(range) => range
                .start
                .iter()
                .chain(&range.end)
                .all(|it| self.is_constant(it)),
            _ => self
                .ingredients(expr)
                .is_some_and(|parts| parts.into_iter().all(|part| self.is_constant(part))),
        }
    }

    /// Gives static storage to the constant that `place` is in, if a reference could outlive the
    /// block. Returns whether it has done so.
    pub(super) fn promote(&mut self, place: &'static Expr) -> bool {
        let is_promoted = |it: &&'static Expr| self.typed.moves_references && self.is_constant(it);
        let Some(constant) = self.temporary_under(place).filter(is_promoted) else {
            return false;
        };
        let ty = self.ty(constant);
        if matches!(constant.2, Kind::Constant(..)) && ty.element().is_some() {
            return true;
        }
        let (value, name) = (self.value(constant), self.fresh_name("constant", true));
        let (declaration, variable) = (
            self.module.declaration(ty, &name),
            Value::One(Code::atom(name)),
        );
        let is_literal = |text: &String| {
            identifiers(text)
                .all(|word| word.starts_with(char::is_numeric) || word.parse::<bool>().is_ok())
        };
        let alignment = if self.module.casts && ty.element().is_some() {
            "alignas(16) "
        } else {
            ""
        };
        match self.initializer(&value, ty).filter(is_literal) {
            Some(literal) => self.emit(format!(
                "{alignment}static const {declaration} = {literal};"
            )),
            // A GPU has no initializers that run. Every thread writes the same value.
            None => {
                self.emit(format!("{alignment}static {declaration};"));
                self.store(&variable, value, ty);
            }
        }
        self.promoted.insert(constant.0, variable);
        true
    }

    /// Refuses the value of a branch or a block that borrows a temporary made in there.
    pub(super) fn refuse_escaping_temporary(&mut self, expr: &'static Expr) {
        match &expr.2 {
            Kind::Borrow(mutable, place) => {
                let temporary = self.temporary_under(place);
                if temporary.is_some_and(|it| *mutable || !self.is_constant(it)) {
                    self.refuse(
                        "a borrowed temporary as the value of a block",
                        "put the temporary in a variable before the block",
                    );
                }
            }
            _ => {
                let parts = self.ingredients(expr).unwrap_or_default();
                parts
                    .into_iter()
                    .for_each(|part| self.refuse_escaping_temporary(part));
            }
        }
    }
}
