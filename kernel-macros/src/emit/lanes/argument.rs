//! The arguments of a call of the user's own function or method.

use proc_macro2::TokenStream;
use syn::Expr;

use super::expression::has_effects;
use super::local::{Borrow, Place};
use super::value::{Data, Pointer, Shape, Spread, Value};
use super::{Lowered, Lowering};
use crate::syntax::{as_name, unwrapped};

pub(super) enum Argument {
    Data(Data),
    Pointer(Pointer),
    /// `&value`.
    Borrowed(Data),
    /// A place of which each thread lends a copy, and then takes the copy back.
    Lent(Place, Lending),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lending {
    /// `&mut place`.
    Reference,
    /// `place.method()`, which may take `&mut self`.
    Receiver,
}

impl Argument {
    /// Whether a device function can't be run for a whole gang with one thread's.
    pub(super) fn is_each_threads_own(&self) -> bool {
        match self {
            Self::Borrowed(data) => !data.shape.is_uniform(),
            Self::Lent(_, lending) => *lending == Lending::Reference,
            Self::Data(_) | Self::Pointer(_) => false,
        }
    }

    pub(super) fn can_stand_between_phases(&self) -> bool {
        match self {
            Self::Data(_) => true,
            Self::Pointer(pointer) => pointer.spread == Spread::Block,
            Self::Borrowed(data) => data.shape == Shape::Block,
            Self::Lent(..) => false,
        }
    }

    /// One that all threads of a gang share, as it is written in the call.
    pub(super) fn into_uniform(self) -> TokenStream {
        match self {
            Self::Data(Data { code, .. }) | Self::Pointer(Pointer { code, .. }) => code,
            Self::Borrowed(data) => {
                let place = data.place.unwrap_or(data.code);
                code!(&#place)
            }
            Self::Lent(..) => unreachable!("what is lent differs between threads"),
        }
    }
}

impl Lowering<'_> {
    pub(super) fn arguments<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e Expr>,
    ) -> Lowered<Vec<Argument>> {
        let exprs: Vec<_> = exprs.into_iter().collect();
        let mut arguments = Vec::new();
        for (number, expr) in exprs.iter().enumerate() {
            let changes_later = exprs[number + 1..].iter().any(|later| has_effects(later));
            arguments.push(match self.argument(expr)? {
                Argument::Data(data) if changes_later => Argument::Data(self.frozen(data)),
                Argument::Pointer(pointer) => Argument::Pointer(self.frozen_pointer(pointer)),
                other => other,
            });
        }
        Ok(arguments)
    }

    fn argument(&mut self, expr: &Expr) -> Lowered<Argument> {
        let (borrowed, borrow) = match (unwrapped(expr), self.borrowed_self(expr)) {
            (_, Some(borrow)) => (expr, borrow),
            (Expr::Reference(it), _) if self.borrowed_self(&it.expr).is_none() => {
                (&*it.expr, Borrow::of(it))
            }
            _ => {
                return match self.expr(expr, true)? {
                    Value::Pointer(pointer) => Ok(Argument::Pointer(pointer)),
                    other => self.data(other, expr).map(Argument::Data),
                };
            }
        };
        match self.base(borrowed, borrow)? {
            // The name is a reference already.
            Place::Memory(pointer) if pointer.real && as_name(borrowed).is_some() => {
                let data = Data::new(pointer.level(), pointer.code);
                Ok(Argument::Borrowed(data))
            }
            Place::Memory(pointer) => Ok(Argument::Pointer(pointer)),
            place if borrow == Borrow::Mutable => Ok(Argument::Lent(place, Lending::Reference)),
            place => {
                let value = self.read_place(place, borrowed)?;
                self.data(value, expr).map(Argument::Borrowed)
            }
        }
    }
}
