//! The slots that the description reads: the callee of each call, and the types of some variables.

use std::collections::{HashMap, VecDeque};

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{ExprCall, Ident, Stmt};

use super::{Rewriter, verbatim};
use crate::syntax::{as_name, constructed_name};

/// Slots by the token that they belong to. A `macro_rules!` may repeat one, so each has a queue.
#[derive(Clone, Default)]
pub(crate) struct Slots(HashMap<String, VecDeque<TokenStream>>);

impl Slots {
    pub(super) fn add(&mut self, token: Span, slot: TokenStream) {
        self.0
            .entry(format!("{token:?}"))
            .or_default()
            .push_back(slot);
    }

    /// Whether any slot is told from another only by the order in which they are taken.
    pub(crate) fn has_repeats(&self) -> bool {
        self.0.values().any(|queue| queue.len() > 1)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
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
        let (slot, rt, span) = (self.type_slot(name.span())?, self.rt, Span::mixed_site());
        let probe = quote_spanned!(span=>
            #[allow(unreachable_code)]
            if false {
                #rt::never();
                #slot.is(#rt::Asked(::core::option::Option::Some(&#name)).__stand_in());
            }
        );
        Some(Stmt::Expr(verbatim(probe), None))
    }

    /// Shows which function `erff` or `rsqrtf` is, since the user may have one of that name.
    pub(super) fn name_callee(&mut self, call: &mut ExprCall) {
        let is_math = as_name(&call.func).is_some_and(|name| name == "erff" || name == "rsqrtf");
        if let Some(slot) = is_math
            .then(|| self.type_slot(call.paren_token.span.join()))
            .flatten()
        {
            let callee = &call.func;
            *call.func = verbatim(quote!(#slot.see(#callee)));
        }
    }

    /// The slot of a field in memory. Code that can have none doesn't run on lanes anyway.
    pub(super) fn field_slot(&mut self, span: Span) -> TokenStream {
        if self.context.in_closure || self.context.in_unknown_macro {
            let rt = self.rt.at(span);
            return quote_spanned!(span=> #rt::FieldSlot::OPEN);
        }
        self.slot("FieldSlot", span)
    }

    /// The same for an index into a table, which the lanes form finds by its brackets.
    pub(super) fn key_slot(&mut self, brackets: Span) -> TokenStream {
        let rt = self.rt;
        let Some(slot) = self.unsummarized_slot("KeySlot") else {
            return quote!(#rt::KeySlot::OPEN);
        };
        self.for_lanes.keys.add(brackets, quote!(#slot));
        quote!(#slot)
    }

    fn type_slot(&mut self, token: Span) -> Option<Ident> {
        let slot = self.unsummarized_slot("TypeSlot")?;
        self.slots.add(token, quote!(#slot));
        Some(slot)
    }

    /// `None` where the slot would be captured, or might never get a type.
    fn unsummarized_slot(&mut self, kind: &str) -> Option<Ident> {
        if self.context.in_closure || self.context.in_unknown_macro || !self.conditions.is_empty() {
            return None;
        }
        self.type_slots += 1;
        let (rt, slot) = (
            self.rt,
            format_ident!("type_slot{}", self.type_slots, span = Span::mixed_site()),
        );
        let kind = format_ident!("{kind}");
        self.preamble.extend(quote!(let #slot = #rt::#kind::OPEN;));
        Some(slot)
    }
}
