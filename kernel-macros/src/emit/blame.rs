//! Generated code whose errors point at the user's tokens.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

use crate::analysis::known;
use crate::runtime_path::Runtime;
use crate::syntax::Extent;
use crate::syntax::function::innermost_element;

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

/// `memory`, which holds `ty`. If that is not `DeviceCopy` it is one error there, and has no type.
pub(super) fn if_stored(ty: &syn::Type, memory: &TokenStream, rt: &Runtime) -> TokenStream {
    let element = innermost_element(ty);
    if known::primitive(element).is_some() {
        return memory.clone();
    }
    let span = Span::mixed_site().located_at(Extent::of(element).last);
    let rt = rt.at(span);
    quote_spanned!(span=> #rt::Stored::<#element>::NEW.__checked().pass(#memory))
}
