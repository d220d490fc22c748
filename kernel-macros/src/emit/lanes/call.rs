//! Calls of functions and methods.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{Expr, ExprCall, ExprMethodCall, GenericArgument};

use super::argument::{Argument, Lending};
use super::expression::{Computed, has_effects};
use super::local::{Borrow, Place, Root};
use super::value::{Data, Pointer, Shape, Value};
use super::{Lowered, Lowering, refuse};
use crate::analysis::known::{self, Callee};
use crate::syntax::builtin::{Builtin, last_name};
use crate::syntax::{Extent, Role, mentions, root_name, spelling, unwrapped};

impl Lowering<'_> {
    pub(super) fn call(&mut self, call: &Expr, it: &ExprCall, wanted: bool) -> Lowered {
        let (Expr::Path(callee), func) = (unwrapped(&it.func), &it.func) else {
            return refuse(it, "it calls the value of an expression");
        };
        if self.binding(callee).is_some() {
            return refuse(it, "it calls a variable");
        }
        if let Some((builtin, name)) = Builtin::called(func) {
            return self.builtin(builtin, name, it, wanted);
        }
        let written = |arguments: &[TokenStream]| code!(#func(#(#arguments),*));
        let compares = callee
            .path
            .segments
            .iter()
            .rev()
            .nth(1)
            .is_some_and(|module| module.ident == "cmp");
        match (known::callee(func), last_name(func)) {
            (kind, Some(name))
                if kind == Callee::Numeric || compares && (name == "min" || name == "max") =>
            {
                let operands = self.operand_list(&it.args)?;
                let result = self.numeric(name, &operands, written);
                Ok(Value::Data(Data {
                    primitive: result.primitive || kind == Callee::Numeric,
                    ..result
                }))
            }
            (Callee::Swap, _) if it.args.len() == 2 => {
                let places = [self.swapped(&it.args[0])?, self.swapped(&it.args[1])?];
                self.exchange(places, func).map(|()| Value::Unit)
            }
            (Callee::Vector, _) => self.aggregate(&it.args, written),
            // A constructor as a rule, but a function might panic in an idle lane.
            (Callee::Plain, Some(name)) if name.to_string().starts_with(char::is_uppercase) => {
                self.built(&it.args, Computed::InActiveLanes, written)
            }
            _ => {
                let arguments = self.arguments(&it.args)?;
                self.invoke(call, arguments, wanted, &written)
            }
        }
    }

    fn swapped(&mut self, argument: &Expr) -> Lowered<Place> {
        match unwrapped(argument) {
            Expr::Reference(it) => self.place_for_update(&it.expr),
            other => refuse(
                other,
                "`mem::swap` is given a reference that was made earlier",
            ),
        }
    }

    pub(super) fn method_call(
        &mut self,
        call: &Expr,
        it: &ExprMethodCall,
        wanted: bool,
    ) -> Lowered {
        let (method, turbofish, numeric) = (
            &it.method,
            &it.turbofish,
            known::is_numeric_method(&it.method),
        );
        let written = |operands: &[TokenStream]| {
            let (receiver, arguments) = (&operands[0], &operands[1..]);
            code!(#receiver.#method #turbofish(#(#arguments),*))
        };
        let is_users = !numeric && method != "len";
        let borrow = if numeric {
            Borrow::Shared
        } else {
            Borrow::Mutable
        };
        let receiver = match self.base(&it.receiver, borrow)? {
            Place::Memory(pointer) if pointer.element_type().is_some() => {
                return self.buffer_method(pointer, it);
            }
            Place::Memory(pointer)
                if known::is_view_method(method)
                    || method == "cast"
                    || !numeric && pointer.writable && self.function.role == Role::Device =>
            {
                return refuse(
                    it,
                    format!("`{method}` is called on memory whose type the macro can't see"),
                );
            }
            place @ Place::Local(Root::Variable(_), _) if is_users => {
                let root = root_name(&it.receiver);
                let changes_it = |argument: &&Expr| {
                    has_effects(argument)
                        && mentions(argument.to_token_stream(), |word| Some(word) == root)
                };
                if let Some(argument) = it.args.iter().find(changes_it) {
                    return refuse(argument, "an argument may change the receiver of its call");
                }
                let mut arguments = self.arguments(&it.args)?;
                arguments.insert(0, Argument::Lent(place, Lending::Receiver));
                return self.invoke(call, arguments, wanted, &written);
            }
            place => self.read_place(place, &it.receiver)?,
        };
        let receiver = self.data(receiver, &it.receiver)?;
        let receiver = if it.args.iter().any(has_effects) {
            self.frozen(receiver)
        } else {
            receiver
        };
        if is_users {
            let mut arguments = self.arguments(&it.args)?;
            arguments.insert(0, Argument::Data(receiver));
            return self.invoke(call, arguments, wanted, &written);
        }
        // On another type a method of this name could be anything, a device function included.
        let slot =
            (!receiver.primitive).then(|| self.slot(if numeric { "PRIMITIVE" } else { "ARRAY" }));
        let (rt, operands) = (
            self.rt,
            [receiver]
                .into_iter()
                .chain(self.operand_list(&it.args)?)
                .collect::<Vec<_>>(),
        );
        Ok(Value::Data(self.numeric(method, &operands, |operands| {
            let Some(slot) = slot else { return written(operands) };
            let (receiver, mut operands) = (&operands[0], operands.to_vec());
            operands[0] = code!(#slot.copied(&#receiver));
            let call = written(&operands);
            code!((match #call { result => #rt::Probe::of(&result).__kind_of_call().value(result) }))
        })))
    }

    fn buffer_method(&mut self, pointer: Pointer, it: &ExprMethodCall) -> Lowered {
        let (name, arguments) = (it.method.to_string(), self.operand_list(&it.args)?);
        let spot = self.spots.at(Extent::of(it), &spelling(&it.receiver));
        match (
            name.as_str(),
            &arguments[..],
            it.turbofish
                .as_ref()
                .and_then(|turbofish| turbofish.args.first()),
        ) {
            ("len", [], _) => Ok(Value::Data(self.length(&pointer))),
            ("is_empty", [], _) => {
                let length = self.length(&pointer);
                Ok(Value::Data(self.binary(
                    syn::BinOp::Eq(Default::default()),
                    length,
                    Data::new(Shape::Block, code!(0)),
                )))
            }
            ("swap", [one, other], _) => {
                let places = [one, other].map(|index| {
                    let element = self.element(&pointer, index, &spot);
                    Place::Memory(self.frozen_pointer(element))
                });
                self.exchange(places, &it.receiver).map(|()| Value::Unit)
            }
            // On a real slice a bad index is a panic, not a fault.
            ("split_at" | "split_at_mut", [middle], _) if !pointer.real => {
                let halves = [[None, Some(middle.clone())], [Some(middle.clone()), None]];
                Ok(Value::Tuple(
                    halves
                        .map(|bounds| {
                            Value::Pointer(self.sub_slice(pointer.clone(), bounds, false, &spot))
                        })
                        .into(),
                ))
            }
            ("cast", [], Some(GenericArgument::Type(target))) => {
                Ok(Value::Pointer(self.cast_memory(pointer, target, &spot)))
            }
            _ => refuse(it, format!("`{name}` is called on a buffer")),
        }
    }
}
