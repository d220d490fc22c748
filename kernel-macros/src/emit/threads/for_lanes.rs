//! What the threads form has to tell the lanes form.

use std::borrow::Cow;

use proc_macro2::Span;
use quote::{ToTokens, quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprIndex, Item, Macro, Token};

use super::{Rewriter, Slots};
use crate::runtime_path::Runtime;
use crate::syntax::{Extent, Function};

#[derive(Default)]
pub(crate) struct ForLanes {
    /// The body has a construct that a lanes form would not compile with.
    refused: bool,
    /// The slot of each index into a constant or a by-value array, by its brackets.
    pub(super) keys: Slots,
}

impl ForLanes {
    /// The function that the lanes form is made from.
    pub(crate) fn source<'f>(self, function: &'f Function, rt: &Runtime) -> Cow<'f, Function> {
        let mut source = Cow::Borrowed(function);
        if self.refused {
            // Any body that lanes refuse will do, since the summary gives the real reason first.
            source.to_mut().body.stmts = syn::parse_quote!(|| (););
        } else if !self.keys.is_empty() {
            Keys(self.keys, rt).visit_block_mut(&mut source.to_mut().body);
        }
        source
    }
}

struct Keys<'a>(Slots, &'a Runtime);

impl VisitMut for Keys<'_> {
    fn visit_expr_index_mut(&mut self, it: &mut ExprIndex) {
        visit_mut::visit_expr_index_mut(self, it);
        if let Some(slot) = self.0.take(it.bracket_token.span.join()) {
            let (span, index) = (Extent::of(&it.index).first, &it.index);
            let rt = self.1.at(span);
            *it.index = syn::parse_quote_spanned!(span=> #rt::__key(#slot, #index));
        }
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        if let Ok(mut arguments) =
            call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)
        {
            arguments
                .iter_mut()
                .for_each(|argument| self.visit_expr_mut(argument));
            call.tokens = arguments.into_token_stream();
        }
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}
}

impl Rewriter<'_> {
    /// Rules the lanes engine out because of `construct`, a noun phrase.
    pub(super) fn keep_off_lanes(&mut self, at: &impl ToTokens, construct: &str) {
        if std::mem::replace(&mut self.for_lanes.refused, true) {
            return;
        }
        let (rt, spot) = (self.rt, self.spots.at(Extent::of(at), ""));
        let reason = format!("{construct} runs on threads");
        self.preamble.extend(quote_spanned! {Span::mixed_site()=>
            struct __Construct;
            impl #rt::Construct for __Construct {
                const WHY_NOT_LANES: #rt::WhyNot = #rt::WhyNot {
                    location: ::core::option::Option::Some(&(#spot).location),
                    reason: #reason,
                };
            }
        });
        self.summary.push(quote!(#rt::OnlyOnThreads(__Construct)));
    }
}
