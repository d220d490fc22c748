//! Calls of functions and methods, any of which may turn out to be a device function.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote_spanned};
use syn::{Expr, ExprCall, ExprMethodCall, GenericArgument, Type};

use super::class::{Access, Class, Memory, Sort};
use super::place::strip_parentheses;
use super::{Rewriter, cx_at, glue, verbatim};
use crate::analysis::known::{self, Callee};
use crate::syntax::builtin::{Builtin, Position, last_name, removed_from_cuda};
use crate::syntax::function::innermost_element;
use crate::syntax::{Extent, as_name, spelling, unwrapped};

impl Rewriter<'_> {
    pub(super) fn call(&mut self, it: &mut ExprCall) -> (Option<Expr>, Class) {
        let discarded = std::mem::take(&mut self.discards);
        let is_variable = as_name(&it.func).is_some_and(|name| self.scopes.get(name).is_some());
        if let Some(name) = last_name(&it.func).filter(|_| !is_variable).cloned() {
            if let Some(builtin) = Builtin::named(&name) {
                return self.builtin(builtin, &name, it, discarded);
            }
            let not_a_function = Position::named(&name)
                .map(|_| format!("`{name}` is not a function; write `{name}.x`"));
            if let Some(problem) = removed_from_cuda(&name).or(not_a_function) {
                self.error(&it.func, problem);
                return (None, Class::UNKNOWN);
            }
        }
        let (extent, callee) = (
            Extent::of(it),
            if is_variable {
                Callee::Unknown
            } else {
                known::callee(&it.func)
            },
        );
        let moves_variables =
            last_name(&it.func).is_some_and(|name| name == "swap" || name == "replace");
        self.value(&mut it.func);
        if callee == Callee::Numeric {
            self.name_callee(it);
        }
        let mut classes = Vec::new();
        for argument in &mut it.args {
            classes.push(if moves_variables && self.borrows_pointer(argument) {
                Class::UNKNOWN
            } else if callee == Callee::Swap {
                self.value(argument)
            } else {
                self.argument(argument, callee == Callee::Unknown)
            });
        }
        match callee {
            Callee::Swap if classes.iter().any(Class::is_memory) => {
                let (cx, spot, args, rt) = (
                    cx_at(extent.first),
                    self.spots.at(extent, ""),
                    it.args.iter(),
                    self.rt.at(glue(extent.first)),
                );
                (
                    Some(verbatim(
                        quote_spanned!(glue(extent.first)=> #rt::swap(#cx, #(#args,)* #spot)),
                    )),
                    Class::UNKNOWN,
                )
            }
            Callee::Numeric => (None, Class::PRIMITIVE),
            Callee::Unknown => {
                // Only a device function takes a view, so a macro around the call must let it run.
                let takes_view = classes.iter().any(Class::is_view);
                let offers = self.offer(&mut it.args, &classes, extent);
                let call = self.close_offers(it, offers, extent);
                let call = self.within(
                    |context| context.in_unknown_macro &= !takes_view,
                    |rewriter| rewriter.finished(call, extent),
                );
                (Some(verbatim(call)), Class::UNKNOWN)
            }
            _ => (None, Class::UNKNOWN),
        }
    }

    pub(super) fn argument(&mut self, argument: &mut Expr, may_be_device: bool) -> Class {
        let (extent, is_variable) = (Extent::of(argument), as_name(argument).is_some());
        let (class, span) = (self.value(argument), glue(extent.first));
        match &class {
            view if view.is_view() => {
                let rt = self.rt.at(span);
                *argument = verbatim(
                    quote_spanned!(span=> #rt::pass(::core::marker::PhantomData, #argument)),
                );
            }
            // A device function's parameter is generic, so Rust would move the reference into it.
            Class::Value(Sort::Exclusive) if is_variable && may_be_device => {
                *argument = verbatim(quote_spanned!(span=> &mut *#argument));
            }
            _ => {}
        }
        class
    }

    /// Whether it is `&mut variable`, where the variable holds a view.
    fn borrows_pointer(&self, argument: &Expr) -> bool {
        let Expr::Reference(reference) = unwrapped(argument) else {
            return false;
        };
        matches!(
            as_name(&reference.expr)
                .and_then(|name| self.scopes.get(name))
                .map(|it| &it.class),
            Some(Class::Pointer(_))
        )
    }

    /// Runs the callee's body if the call's result shows it to be a device function.
    fn finished(&mut self, call: TokenStream, extent: Extent) -> TokenStream {
        if self.context.in_unknown_macro {
            return call;
        }
        let (cx, span) = (cx_at(extent.first), glue(extent.first));
        let rt = self.rt.at(span);
        let kind = quote_spanned!(span=> #rt::Probe::of(&result).__kind_of_call());
        let finish = if self.context.in_closure {
            quote_spanned!(span=> #kind.in_closure(result))
        } else {
            self.meetings += 1;
            let (slot, spot) = (self.slot("CallSlot", span), self.spots.unique(extent, ""));
            self.slots.add(extent.last, slot.clone());
            quote_spanned!(span=> {
                if false {
                    #rt::never();
                    #slot.is(#kind);
                }
                #kind.finish(result, #cx, #spot).await
            })
        };
        quote_spanned!(span=> (match #call { #[allow(unreachable_code, unused_variables)] result => #finish }))
    }

    pub(super) fn method_call(&mut self, it: &mut ExprMethodCall) -> (Option<Expr>, Class) {
        self.respell_iteration(it);
        let (extent, receiver_extent, name) = (
            Extent::of(it),
            Extent::of(&it.receiver),
            spelling(&it.receiver),
        );
        let drained = self.is_drained(it);
        let joins = drained && (it.method == "zip" || it.method == "chain");
        self.will_drain(&it.receiver, drained);
        let receiver = self.expr(&mut it.receiver);
        let compares = [
            "cmp",
            "partial_cmp",
            "total_cmp",
            "eq",
            "ne",
            "lt",
            "le",
            "gt",
            "ge",
        ]
        .iter()
        .any(|name| it.method == name);
        let mut classes = Vec::new();
        for argument in &mut it.args {
            classes.push(match strip_parentheses(argument) {
                // A comparison gets a reference to a copy.
                Expr::Reference(reference) if compares => self.value(&mut reference.expr),
                _ if joins && receiver.is(Sort::Iterator) => self.joined(argument),
                _ => self.argument(argument, true),
            });
        }
        if it.method == "copy_from_slice"
            && !receiver.is_memory()
            && matches!(&classes[..], [source] if source.is_view())
        {
            let (local, span) = (&it.receiver, glue(extent.first));
            let rt = self.rt.at(span);
            *it.receiver = verbatim(
                quote_spanned!(span=> #rt::Lend::<[_], #rt::Writable>::lend(&mut #local[..])),
            );
            return self.view_method(it, &Memory::new(Access::Writable, None), extent, &name);
        }
        let receiver = match receiver {
            Class::Pointer(memory) | Class::Place(memory)
                if it.method == "cast"
                    && memory.ty.as_ref().is_none_or(|ty| {
                        known::primitive(ty).is_some() || memory.element_type().is_some()
                    }) =>
            {
                return self.cast(it, &memory, extent, &name);
            }
            Class::Pointer(memory) | Class::Place(memory)
                if memory.is_view() && known::is_view_method(&it.method) =>
            {
                return self.view_method(it, &memory, extent, &name);
            }
            Class::Pointer(memory) | Class::Place(memory)
                if memory.is_view()
                    && memory.element_type().is_some()
                    && known::needs_references(&it.method) =>
            {
                let problem = format!(
                    "`{}` would make references into `{name}`, which other threads may be writing; index it in a loop instead",
                    it.method,
                );
                self.error(&it.method, problem);
                return (None, Class::UNKNOWN);
            }
            Class::Pointer(memory) | Class::Place(memory)
                if memory.write_back
                    && memory.access == Access::Writable
                    && memory.element_type().is_none() =>
            {
                return (
                    Some(self.with_write_back(it, extent, receiver_extent)),
                    Class::UNKNOWN,
                );
            }
            Class::Pointer(memory) | Class::Place(memory)
                if !memory.is_view() && memory.element_type().is_some() =>
            {
                return self.slice_method(it, &memory, drained, extent);
            }
            Class::Pointer(memory) | Class::Place(memory) => {
                self.load(&mut it.receiver, &memory, receiver_extent)
            }
            other => other,
        };
        match receiver {
            Class::Value(Sort::Primitive) if known::is_numeric_method(&it.method) => {
                (None, Class::PRIMITIVE)
            }
            Class::Value(Sort::Iterator) if known::is_iterator_adapter(&it.method) => {
                (None, receiver)
            }
            Class::Value(Sort::Iterator) => (None, Class::UNKNOWN),
            Class::Array(_) if known::is_view_method(&it.method) => {
                (None, result_of_slice_method(&it.method, None))
            }
            _ => {
                let offers = self.offer(&mut it.args, &classes, extent);
                let call = self.close_offers(it, offers, extent);
                (Some(verbatim(self.finished(call, extent))), Class::UNKNOWN)
            }
        }
    }

    /// A method of a read-only parameter, which is a real slice.
    fn slice_method(
        &mut self,
        it: &mut ExprMethodCall,
        memory: &Memory,
        drained: bool,
        extent: Extent,
    ) -> (Option<Expr>, Class) {
        if known::is_view_method(&it.method) || known::needs_references(&it.method) {
            let observed = self.observe_method(it, drained, extent);
            (observed, result_of_slice_method(&it.method, Some(memory)))
        } else {
            (
                Some(verbatim(self.finished(it.to_token_stream(), extent))),
                Class::UNKNOWN,
            )
        }
    }

    fn view_method(
        &mut self,
        it: &mut ExprMethodCall,
        memory: &Memory,
        extent: Extent,
        name: &str,
    ) -> (Option<Expr>, Class) {
        if ["swap", "split_at_mut", "fill", "copy_from_slice"]
            .iter()
            .any(|writes| it.method == writes)
            && memory.access != Access::Writable
        {
            self.error(
                &it.method,
                format!(
                    "`{name}` is read-only, so it has no `{}`; declare it with `&mut`",
                    it.method
                ),
            );
        }
        let (cx, spot, view) = (
            cx_at(extent.first),
            self.spots.at(extent, name),
            &it.receiver,
        );
        *it.receiver =
            verbatim(quote_spanned!(glue(extent.first)=> #cx.receiver(#view, #spot).resolve()));
        if it.method == "into_iter" {
            it.method = syn::Ident::new("iter", it.method.span());
        }
        (None, result_of_slice_method(&it.method, Some(memory)))
    }

    fn cast(
        &mut self,
        it: &mut ExprMethodCall,
        memory: &Memory,
        extent: Extent,
        name: &str,
    ) -> (Option<Expr>, Class) {
        let target: Type = match it
            .turbofish
            .as_ref()
            .and_then(|turbofish| turbofish.args.first())
        {
            Some(GenericArgument::Type(ty)) => ty.clone(),
            _ => syn::parse_quote!(_),
        };
        if !it.args.is_empty() {
            self.error(
                &it.args,
                "`cast` takes no arguments; write `.cast::<float4>()`",
            );
        }
        self.check_castable(&target);
        if let Some(source) = &memory.ty {
            self.check_castable(innermost_element(source));
        }
        let access = if memory.is_view() {
            memory.access
        } else {
            Access::ReadOnly
        };
        self.convert(
            &mut it.receiver,
            &Class::Pointer(memory.clone()),
            &Class::Pointer(Memory {
                access,
                ..memory.clone()
            }),
        );
        let (cx, spot, view) = (
            cx_at(extent.first),
            self.spots.at(extent, name),
            &it.receiver,
        );
        let cast = quote_spanned!(glue(it.method.span())=> #cx.cast::<#target, _, _>(#view, #spot));
        (
            Some(verbatim(cast)),
            Class::Pointer(Memory::new(access, Some(syn::parse_quote!([#target])))),
        )
    }

    /// A device function's `&mut T` is often a local variable, so its `&mut self` methods work.
    fn with_write_back(
        &mut self,
        it: &mut ExprMethodCall,
        extent: Extent,
        receiver: Extent,
    ) -> Expr {
        let (cx, spot, span) = (
            cx_at(extent.first),
            self.spots.at(receiver, ""),
            glue(extent.first),
        );
        let view = std::mem::replace(
            &mut *it.receiver,
            verbatim(quote_spanned!(span=> (*receiver))),
        );
        let call = self.finished(it.to_token_stream(), extent);
        verbatim(
            quote_spanned!(span=> (match #cx.load_for_method(#view, #spot) {
                #[allow(unused_mut)]
                mut receiver => {
                    let result = #call;
                    receiver.finish();
                    result
                }
            })),
        )
    }
}

fn result_of_slice_method(method: &syn::Ident, memory: Option<&Memory>) -> Class {
    let halves = |half: Memory| Class::Tuple(vec![Class::Pointer(half); 2]);
    match (method.to_string().as_str(), memory) {
        ("len" | "is_empty", _) => Class::PRIMITIVE,
        ("iter" | "into_iter", _) => Class::Value(Sort::Iterator),
        ("split_at", Some(memory)) => halves(memory.slice().shared()),
        ("split_at_mut", Some(memory)) => halves(memory.slice()),
        _ => Class::UNKNOWN,
    }
}
