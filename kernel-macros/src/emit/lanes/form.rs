//! The closures that a function gets, and what its summary says of them.
//!
//! Only types tell whether a callee holds a meeting. So a function with calls is lowered twice, once
//! in the hope that they don't, and rustc compiles whichever closure the types allow.

use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::Ident;

use super::flags::{Effort, FLAGS};
use super::function::borrow_of_self;
use super::local::Borrow;
use super::{Closure, Lowered, Refusal, Slot, Strategy, lower, output};
use crate::emit::nested_pairs;
use crate::emit::spots::Spots;
use crate::runtime_path::Runtime;
use crate::syntax::builtin::Builtin;
use crate::syntax::{Function, Role, mentions};

/// What a function's expansion needs for the lanes engine.
pub(in crate::emit) struct LanesForm {
    /// Items and `let`s that go before everything else.
    pub(in crate::emit) preamble: TokenStream,
    /// The function's part in the survey.
    pub(in crate::emit) summary: TokenStream,
    /// At most two, the better first.
    closures: Vec<Closure>,
    role: Role,
}

fn closures(function: &Function, rt: &Runtime, spots: &mut Spots) -> Lowered<Vec<Closure>> {
    let mut lower = |strategy| lower(function, rt, spots, strategy);
    let hopeful = match function.role {
        Role::Kernel => lower(Strategy::CallsInPhases),
        Role::Device => lower(Strategy::OneGang).or_else(|_| lower(Strategy::CallsInPhases)),
    };
    match hopeful {
        Ok(hopeful) if hopeful.hopes && FLAGS.effort != Effort::Nothing => {
            Ok(std::iter::once(hopeful)
                .chain(lower(Strategy::CallsBetweenPhases).ok())
                .collect())
        }
        Ok(sure) => Ok(vec![sure]),
        Err(refusal) => Err(refusal),
    }
}

pub(in crate::emit) fn form(function: &Function, rt: &Runtime, spots: &mut Spots) -> LanesForm {
    let (mut closures, refusal) = match closures(function, rt, spots) {
        Ok(closures) => (closures, code!(::core::option::Option::None)),
        Err(Refusal { at, reason }) => {
            let spot = spots.at(at, "");
            let refusal = code!(::core::option::Option::Some((#spot, #reason)));
            (Vec::new(), refusal)
        }
    };
    let loop_on_call = match closures.first().and_then(|closure| closure.loop_on_call) {
        Some(looping) => {
            let spot = spots.at(looping, "");
            code!(::core::option::Option::Some(#spot))
        }
        None => code!(::core::option::Option::None),
    };
    let is_atomic = |word: &Ident| Builtin::named(word).is_some_and(Builtin::takes_place);
    let hides_atomics =
        function.role == Role::Device && mentions(function.body.to_token_stream(), is_atomic);
    if FLAGS.effort == Effort::Nothing {
        closures.clear();
    }
    let mut preamble = TokenStream::new();
    for closure in &mut closures {
        let used = output::names_in(&closure.code);
        closure
            .slots
            .retain(|slot| used.contains(&slot.name.to_string()));
        preamble.extend(closure.slots.iter().map(|slot| slot.declaration(rt)));
    }
    let explained = closures.last().map_or(&[][..], |closure| &closure.slots);
    let places = explained.iter().map(|slot| spots.at(slot.statement, ""));
    let (generated, every_level) = (!closures.is_empty(), FLAGS.effort == Effort::EveryLevel);
    let changes_self = borrow_of_self(function) == Some(Borrow::Mutable);
    preamble.extend(code! {
        struct __LanesNotes;
        impl #rt::lanes::Notes for __LanesNotes {
            const GENERATED: bool = #generated;
            const EVERY_LEVEL: bool = #every_level;
            const CHANGES_SELF: bool = #changes_self;
            const HIDES_ATOMICS: bool = #hides_atomics;
            const LOOP_ON_CALL: ::core::option::Option<&'static #rt::Spot> = #loop_on_call;
            const REFUSAL: ::core::option::Option<(&'static #rt::Spot, &'static str)> = #refusal;
            const SLOTS: &'static [&'static #rt::Spot] = &[#(#places),*];
        }
    });
    let needs = closures.iter().map(Closure::needs);
    let needs = needs
        .reduce(|first, second| code!(#rt::lanes::Either(#first, #second)))
        .unwrap_or_else(|| code!(()));
    LanesForm {
        preamble,
        summary: code!(#rt::lanes::Eligibility(__LanesNotes, #needs)),
        closures,
        role: function.role,
    }
}

impl LanesForm {
    /// Runs a kernel, given its plan, or makes a device function's form, given its arguments' type.
    pub(in crate::emit) fn given(&self, first: &TokenStream, rt: &Runtime) -> Option<TokenStream> {
        let lanes = match &self.closures[..] {
            [] => return None,
            [only] => only.passed(first, &only.needs(), rt),
            [better, .., other] => {
                let (needs, other_needs) = (better.needs(), other.needs());
                let unless = code!(#rt::lanes::Unless(#needs, #other_needs));
                let (better, other) = (
                    better.passed(first, &needs, rt),
                    other.passed(first, &unless, rt),
                );
                match self.role {
                    Role::Kernel => code!(#better.and(#other)),
                    Role::Device => code!((#better, #other)),
                }
            }
        };
        // They follow the closures, when their types have been inferred.
        let slots = self.closures.iter().flat_map(|closure| &closure.slots);
        let proofs = slots
            .filter(|slot| slot.need.is_some())
            .map(|slot| &slot.name);
        Some(code!({
            #[allow(unused, arithmetic_overflow, overflowing_literals, unconditional_panic, unconditional_recursion, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
            let lanes = #lanes;
            #(#proofs.settle(#proofs.prover().__proof());)*
            lanes
        }))
    }
}

impl Closure {
    fn needs(&self) -> TokenStream {
        let names = self.slots.iter().map(|slot| slot.name.to_token_stream());
        nested_pairs(&names.collect::<Vec<_>>())
    }

    /// The call of the runtime that takes it, once for each SIMD level.
    fn passed(&self, first: &TokenStream, needs: &TokenStream, rt: &Runtime) -> TokenStream {
        let Self {
            code,
            taker,
            asyncness,
            ..
        } = self;
        let (closure, unused) = (code!(#asyncness #code), code!(#asyncness |_, _| ()));
        if FLAGS.effort == Effort::EveryLevel {
            code!(#rt::lanes::for_each_level!(#rt::lanes::#taker, (#first, #needs), [#unused], #closure))
        } else {
            code!(#rt::lanes::#taker((#first, #needs), #[inline(always)] #closure, #unused))
        }
    }
}

impl Slot {
    fn declaration(&self, rt: &Runtime) -> TokenStream {
        let name = &self.name;
        match self.need.map(|need| Ident::new(need, Span::mixed_site())) {
            Some(need) => {
                code!(let #name = #rt::lanes::Slot::<_, _, { #rt::lanes::need::#need }>::OPEN;)
            }
            None => code!(let #name = #rt::CallSlot::OPEN;),
        }
    }
}
