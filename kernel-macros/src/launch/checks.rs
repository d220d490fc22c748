//! Refuses at compile time the sizes that are known then.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Expr;

use super::known::{Size, When};
use super::parse::Launch;
use crate::emit::panic_if_refused;
use crate::syntax::Extent;

pub(super) fn emit(launch: &Launch, definition: &Ident, rt: &TokenStream) -> TokenStream {
    let checker = Checker { definition, rt };
    let mut checks = checker.grid(&launch.grid).unwrap_or_default();
    checks.extend(checker.block(&launch.block));
    checks.extend(
        launch
            .shared
            .as_ref()
            .and_then(|bytes| checker.shared(bytes)),
    );
    checks
}

struct Checker<'a> {
    definition: &'a Ident,
    rt: &'a TokenStream,
}

impl Checker<'_> {
    fn grid(&self, grid: &Expr) -> Option<TokenStream> {
        let rt = self.rt;
        let arguments = [
            quote!(__DIM.x),
            quote!(#rt::rules::bits(__DIM.x)),
            quote!(__DIM.z),
            quote!(#rt::rules::bits(__DIM.z)),
        ];
        self.shape(grid, "grid", &arguments)
    }

    fn block(&self, block: &Expr) -> Option<TokenStream> {
        let rt = self.rt;
        let threads = quote!(__DIM.volume());
        let digits = [
            quote!(#rt::rules::high(#threads)),
            quote!(#rt::rules::low(#threads)),
        ];
        let [high, low] = digits;
        self.shape(
            block,
            "block",
            &[
                threads,
                high,
                low,
                quote!(__DIM.x),
                quote!(__DIM.y),
                quote!(__DIM.z),
            ],
        )
    }

    /// Checks a grid or a block. `arguments` are those of its rule's `hold`.
    fn shape(&self, expr: &Expr, what: &str, arguments: &[TokenStream]) -> Option<TokenStream> {
        let Self { definition, rt } = *self;
        let Size { known, when } = Size::of(expr, rt)?;
        let extent = Extent::of(expr);
        let at = Span::mixed_site().located_at(extent.first);
        let [name, rule, hold] =
            ["", "for_", "hold_"].map(|prefix| Ident::new(&format!("{prefix}{what}"), at));
        let rule = quote!(#definition.rules().#rule());
        Some(match when {
            When::Checked => {
                let refuse = panic_if_refused(
                    quote!(#rt::refuse::#name(__SIZE, ::core::option::Option::None)),
                    extent,
                );
                let arguments = arguments
                    .iter()
                    .map(|argument| quote_spanned!(at=> { #argument }));
                quote!({
                    const __SIZE: #rt::Known = #known;
                    const __DIM: #rt::Dim3 = #rt::rules::#name(__SIZE);
                    const _: () = #refuse;
                    #rule.#hold::<#(#arguments),*>();
                })
            }
            When::Built => {
                let refuse = panic_if_refused(quote!(__verdict.1), extent);
                quote!(#rule.judged(const {
                    let __verdict = #rt::Held::judge(#known);
                    #refuse;
                    __verdict.0
                });)
            }
        })
    }

    fn shared(&self, bytes: &Expr) -> Option<TokenStream> {
        let rt = self.rt;
        let Size { known, when } = Size::of(bytes, rt)?;
        let refuse = panic_if_refused(
            quote!(#rt::refuse::dynamic_shared(#known)),
            Extent::of(bytes),
        );
        Some(match when {
            When::Checked => quote!(const _: () = #refuse;),
            When::Built => quote!(const { #refuse };),
        })
    }
}
