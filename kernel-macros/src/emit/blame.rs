//! Generated code whose errors point at the user's tokens.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

/// The first and last token of some code. Stable Rust can't join spans, but rustc does when it
/// parses an expression that starts at the one and ends at the other.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub(crate) first: Span,
    pub(crate) last: Span,
}

impl Extent {
    pub(crate) fn of(code: &impl ToTokens) -> Self {
        let mut spans = code.to_token_stream().into_iter().map(|token| token.span());
        let first = spans.next().unwrap_or_else(Span::call_site);
        Self {
            first,
            last: spans.last().unwrap_or(first),
        }
    }

    /// `&code`, with this extent.
    pub(crate) fn borrow(self, code: &impl ToTokens) -> TokenStream {
        let and = quote_spanned!(Span::mixed_site().located_at(self.first)=> &);
        let code = quote_spanned!(Span::mixed_site().located_at(self.last)=> (#code));
        quote!(#and #code)
    }
}

/// An expression for a constant, which fails to evaluate if `refusal`, a `Message`, has any text.
pub(crate) fn panic_if_refused(refusal: TokenStream, blamed: Extent) -> TokenStream {
    let name = quote_spanned!(blamed.first=> ::core::panic!);
    let arguments = quote!("{}", __why);
    let arguments = quote_spanned!(blamed.last=> (#arguments));
    quote!(if let ::core::option::Option::Some(__why) = #refusal.get() { #name #arguments })
}
