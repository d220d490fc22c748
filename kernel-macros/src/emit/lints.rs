//! Lints whose advice is wrong for device code.

use proc_macro2::TokenStream;
use quote::quote;

/// Goes before the function's own attributes, so that those can turn a lint on again.
pub(super) fn allowed_in_bodies() -> TokenStream {
    quote!(#[allow(
        // The generated signature names a lifetime that the user's may leave out.
        mismatched_lifetime_syntaxes,
        // The generated signature is not the user's to change.
        clippy::must_use_candidate,
        clippy::double_must_use,
        clippy::type_complexity,
        clippy::extra_unused_type_parameters,
        // Loops over indices and `t % 32 == 0` are how kernels are written, and what ports to CUDA.
        clippy::needless_range_loop,
        clippy::manual_is_multiple_of,
        // Any call may be a device function's, so each is matched on and awaited.
        clippy::diverging_sub_expression,
        clippy::await_holding_lock,
        clippy::await_holding_refcell_ref
    )])
}
