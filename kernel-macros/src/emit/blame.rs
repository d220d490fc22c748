//! Generated code whose errors point at the user's tokens.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

use crate::syntax::Extent;

impl Extent {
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
