//! Calls of functions and methods.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{Expr, ExprCall, ExprMethodCall, GenericArgument};

use super::local::{Place, Root};
use super::value::{Data, Pointer, Shape, Spread, Value};
use super::{Lowered, Lowering, refuse};
use crate::analysis::known::{self, Callee};
use crate::syntax::builtin::{Builtin, last_name};
use crate::syntax::{Extent, Role, spelling, unwrapped};

impl Lowering<'_> {
    pub(super) fn call(&mut self, it: &ExprCall, wanted: bool) -> Lowered {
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
            (Callee::Plain, Some(name)) if name.to_string().starts_with(char::is_uppercase) => {
                self.aggregate(&it.args, written)
            }
            _ => {
                let arguments = self.values(&it.args)?;
                self.unknown_call(arguments, wanted, it, written)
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

    pub(super) fn method_call(&mut self, it: &ExprMethodCall, wanted: bool) -> Lowered {
        let (method, turbofish, numeric) = (
            &it.method,
            &it.turbofish,
            known::is_numeric_method(&it.method),
        );
        let receiver = match self.base(&it.receiver)? {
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
            Place::Local(Root::Variable(_), _) if !numeric && method != "len" => {
                return refuse(
                    it,
                    format!("`{method}` may change the variable that it is called on"),
                );
            }
            place => self.read_place(place, &it.receiver)?,
        };
        let receiver = self.data(receiver, &it.receiver)?;
        let receiver = if it.args.iter().any(super::expression::has_effects) {
            self.frozen(receiver)
        } else {
            receiver
        };
        let written = |operands: &[TokenStream]| {
            let (receiver, arguments) = (&operands[0], &operands[1..]);
            code!(#receiver.#method #turbofish(#(#arguments),*))
        };
        if !numeric && method != "len" {
            let arguments = std::iter::once(Value::Data(receiver))
                .chain(self.values(&it.args)?)
                .collect();
            return self.unknown_call(arguments, wanted, it, written);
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
            ("cast", [], Some(GenericArgument::Type(target))) if pointer.spread <= Spread::Gang => {
                let (gang, view) = (self.gang(), self.view(&pointer));
                let code = code!(#gang.cast_view::<#target, _, _>(#view, #spot));
                Ok(Value::Pointer(Pointer {
                    code,
                    real: false,
                    ty: Some(syn::parse_quote!([#target])),
                    ..pointer
                }))
            }
            _ => refuse(it, format!("`{name}` is called on a buffer")),
        }
    }

    /// A call that may be of a device function, and so stands between phases.
    fn unknown_call(
        &mut self,
        arguments: Vec<Value>,
        wanted: bool,
        source: &impl ToTokens,
        written: impl FnOnce(&[TokenStream]) -> TokenStream,
    ) -> Lowered {
        self.lift_all();
        let (mut passed, mut varying) = (Vec::new(), Vec::new());
        for argument in arguments {
            let (code, store) = match argument {
                Value::Pointer(pointer) if pointer.spread == Spread::Block => {
                    (self.frozen_pointer(pointer).code, None)
                }
                Value::Pointer(_) => {
                    return refuse(
                        source,
                        "a function is given memory that differs between threads",
                    );
                }
                other => match self.data(other, source)? {
                    uniform if uniform.shape == Shape::Block => (uniform.code, None),
                    data => {
                        let store = self.keep(&data);
                        (code!(#store.at(seat)), Some(store))
                    }
                },
            };
            passed.push(code);
            varying.push(store.map_or_else(
                || code!(::core::option::Option::None),
                |store| code!(#store.varying()),
            ));
        }
        let (rt, masks, spot, call) = (self.rt, self.masks(), self.here(), written(&passed));
        let site = self.spots.unique(Extent::of(source), "");
        let kind = code!(#rt::Probe::of(&result).__kind_of_call());
        let output = wanted.then(|| (self.slot("LANES"), self.new_store()));
        let (results, typing) = match &output {
            Some((slot, store)) => (
                code!((#slot, &mut #store)),
                code!(if false { #rt::never(); #slot.is(#kind.value(result)); }),
            ),
            None => (code!(()), code!()),
        };
        self.between_phases(code!({
            let varying: &[_] = &[#(#varying),*];
            let mut call = context.call(&#masks, varying, #results);
            while let ::core::option::Option::Some(seat) = call.next_seat() {
                match call.guard(seat, #spot).pass(#call) {
                    result => {
                        #typing
                        #kind.deliver(result, &mut call, seat, #site);
                    }
                }
            }
        }));
        Ok(output.map_or(Value::Unit, |(_, store)| {
            Value::Data(self.temporary(Shape::Lanes, &code!(#store.get(gang))))
        }))
    }
}
