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

    /// `None` where the slot would be captured, or might never get a type.
    fn type_slot(&mut self, token: Span) -> Option<Ident> {
        if self.context.in_closure || self.context.in_unknown_macro || !self.conditions.is_empty() {
            return None;
        }
        self.type_slots += 1;
        let (rt, slot) = (
            self.rt,
            format_ident!("type_slot{}", self.type_slots, span = Span::mixed_site()),
        );
        self.preamble
            .extend(quote!(let #slot = #rt::TypeSlot::OPEN;));
        self.slots.add(token, quote!(#slot));
        Some(slot)
    }
}
