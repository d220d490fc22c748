//! The slots that the description reads: the callee of each call, and the types of some variables.

use std::collections::{HashMap, VecDeque};

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::Stmt;

use super::{Rewriter, verbatim};
use crate::syntax::constructed_name;

/// Slots by the token that they belong to. A `macro_rules!` may repeat one, so each has a queue.
#[derive(Default)]
pub(crate) struct Slots(HashMap<String, VecDeque<TokenStream>>);

impl Slots {
    pub(super) fn add(&mut self, token: Span, slot: TokenStream) {
        self.0
            .entry(format!("{token:?}"))
            .or_default()
            .push_back(slot);
    }

    /// The slot of a call, by its parentheses, or of a variable, by its name.
    pub(crate) fn take(&mut self, token: Span) -> Option<TokenStream> {
        self.0.get_mut(&format!("{token:?}"))?.pop_front()
    }
}

impl Rewriter<'_> {
    /// What follows `let name = Struct { .. };`, whose type can't be named if it is generic.
    pub(super) fn type_probe(&mut self, statement: &Stmt) -> Option<Stmt> {
        let Stmt::Local(local) = statement else {
            return None;
        };
        let (name, _) = constructed_name(local)?;
        if self.context.in_closure || self.context.in_unknown_macro || !self.conditions.is_empty() {
            return None;
        }
        let (rt, span) = (self.rt, Span::mixed_site());
        self.type_slots += 1;
        let slot = format_ident!("type_slot{}", self.type_slots, span = span);
        self.preamble
            .extend(quote!(let #slot = #rt::TypeSlot::OPEN;));
        self.slots.add(name.span(), quote!(#slot));
        let probe = quote_spanned!(span=>
            #[allow(unreachable_code)]
            if false {
                #rt::never();
                #slot.is(#rt::Asked(::core::option::Option::Some(&#name)).__stand_in());
            }
        );
        Some(Stmt::Expr(verbatim(probe), None))
    }
}
