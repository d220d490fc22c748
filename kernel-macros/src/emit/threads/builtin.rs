//! Calls of built-ins.

use quote::{format_ident, quote, quote_spanned};
use syn::{Expr, ExprCall, Ident};

use super::class::{Access, Class, Sort};
use super::{Rewriter, cx_at, glue, verbatim};
use crate::syntax::builtin::Builtin;
use crate::syntax::{Extent, unwrapped};

impl Rewriter<'_> {
    pub(super) fn builtin(
        &mut self,
        builtin: Builtin,
        name: &Ident,
        call: &mut ExprCall,
        discarded: bool,
    ) -> (Option<Expr>, Class) {
        let (parameters, count) = builtin.parameters();
        if !count.contains(&call.args.len()) {
            self.error(
                call,
                format!("wrong number of arguments; write `{name}({parameters})`"),
            );
            return (None, Class::UNKNOWN);
        }
        if self.context.in_closure {
            self.error(&call.func, format!("`{name}` can't be called in a closure; write a `for` loop, or make the closure a `#[device]` function"));
            return (None, Class::UNKNOWN);
        }
        if let Expr::Path(callee) = unwrapped(&call.func) {
            let mut path = callee.path.clone();
            path.segments
                .iter_mut()
                .for_each(|segment| segment.arguments = syn::PathArguments::None);
            self.mentioned.push(path);
        }
        let (spot, span) = (
            self.spots.unique(Extent::of(call), &name.to_string()),
            glue(name.span()),
        );
        let mut classes = Vec::new();
        for (at, argument) in call.args.iter_mut().enumerate() {
            classes.push(if at == 0 && builtin.takes_place() {
                self.atomic_place(builtin, name, argument)
            } else {
                self.value(argument)
            });
        }
        let args: Vec<_> = call.args.iter().collect();
        let (cx, rt) = (cx_at(span), self.rt.at(span));
        let named = |name: &str| format_ident!("{name}", span = span);
        let (method, arguments) = match builtin {
            Builtin::SyncThreads => ("syncthreads", quote!()),
            Builtin::CountingBarrier(method) => (method, quote!(#(#args,)*)),
            Builtin::GridSync => ("grid_sync", quote!()),
            Builtin::SyncWarp if args.is_empty() => ("syncwarp", quote!(!0,)),
            Builtin::SyncWarp => ("syncwarp", quote!(#(#args,)*)),
            Builtin::ActiveMask => ("activemask", quote!()),
            Builtin::Shuffle(kind) => {
                let (kind, width) = (named(kind), (args.len() == 3).then(|| quote!(32,)));
                let (mask, value, numbers) = (args[0], args[1], &args[2..]);
                let value = match classes[1] {
                    Class::Value(Sort::Primitive) => quote!(#value),
                    _ => quote_spanned!(glue(Extent::of(value).first)=> match (#value,) {
                        (value,) => #rt::Stored::of(&value).__checked().pass(value),
                    }),
                };
                (
                    "shuffle",
                    quote_spanned!(span=> #rt::Shuffle::#kind, #mask, #value, #(#rt::lane_number(#numbers),)* #width),
                )
            }
            Builtin::Ballot => ("ballot", quote!(#(#args,)*)),
            Builtin::Vote(kind) | Builtin::Match(kind) | Builtin::Reduce(kind) => {
                let (kind, method) = (
                    named(kind),
                    match builtin {
                        Builtin::Vote(_) => "vote",
                        Builtin::Match(_) => "matching",
                        _ => "reduce",
                    },
                );
                (method, quote!(#rt::Vote::#kind, #(#args,)*))
            }
            Builtin::Atomic(1) => {
                let (place, operand, operation) = (args[0], args[1], named(&name.to_string()));
                (
                    "atomic",
                    quote_spanned!(span=> #place, #rt::operations::#operation, #operand, #discarded,),
                )
            }
            Builtin::Atomic(_) => {
                let [expected, value] = [args[1], args[2]].map(|it| quote!(#it).to_string());
                self.swaps += usize::from(expected != value);
                ("atomic_cas", quote!(#(#args,)*))
            }
            Builtin::AtomicLoad => ("atomic_load", quote!(#(#args,)*)),
            Builtin::AtomicStore => ("atomic_store", quote!(#(#args,)*)),
            Builtin::FenceDevice => ("fence_device", quote!()),
            Builtin::FenceBlock => ("fence_block", quote!()),
            Builtin::Nanosleep => ("nanosleep", quote!(#(#args,)*)),
        };
        self.meetings += usize::from(builtin.suspends());
        self.summary.extend(match builtin {
            Builtin::SyncWarp => Some(quote!(#rt::UsesWarpSync)),
            Builtin::FenceBlock => Some(quote!(#rt::UsesBlockFence)),
            Builtin::FenceDevice => Some(quote!(#rt::UsesDeviceFence)),
            _ => None,
        });
        let (method, wait) = (
            named(method),
            builtin.suspends().then(|| quote_spanned!(span=> .await)),
        );
        let class = if matches!(builtin, Builtin::Shuffle(_)) {
            classes.swap_remove(1)
        } else {
            Class::PRIMITIVE
        };
        (
            Some(verbatim(
                quote_spanned!(span=> #cx.#method(#arguments #spot) #wait),
            )),
            class,
        )
    }

    fn atomic_place(&mut self, builtin: Builtin, name: &Ident, argument: &mut Expr) -> Class {
        let (original, errors) = (argument.clone(), self.errors.len());
        let reference = if builtin == Builtin::AtomicLoad {
            "&"
        } else {
            "&mut "
        };
        let class = self.expr(argument);
        let problem = match &class {
            _ if self.errors.len() > errors => return class,
            Class::Pointer(memory) | Class::Place(memory) if memory.element_type().is_some() => {
                format!("`{name}` works on one element, as in `{name}({reference}buffer[i], ..)`")
            }
            Class::Pointer(memory)
                if builtin == Builtin::AtomicLoad || memory.access == Access::Writable =>
            {
                let wanted = Class::Pointer(super::class::Memory {
                    access: Access::ReadOnly,
                    ..memory.clone()
                });
                if !memory.is_view() {
                    self.convert(argument, &class, &wanted);
                }
                return class;
            }
            Class::Pointer(_) => format!("`{name}` writes, so it needs `&mut` of writable memory"),
            Class::Place(_) => format!(
                "`{name}` takes a reference to the place; put `{}` in front",
                reference.trim()
            ),
            _ => format!(
                "`{name}` works on global or shared memory, as in `{name}({reference}buffer[i], ..)`; a local variable needs no atomic"
            ),
        };
        self.error(&original, problem);
        class
    }
}
