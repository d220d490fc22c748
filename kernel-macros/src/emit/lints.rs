//! Lints whose advice is wrong for device code.

use proc_macro2::TokenStream;
use quote::quote;

/// Goes before the function's own attributes, so that those can turn a lint on again.
pub(super) fn allowed_in_bodies() -> TokenStream {
    // Loops over indices are how kernels are written, and the form that ports to CUDA.
    quote!(#[allow(clippy::needless_range_loop)])
}
