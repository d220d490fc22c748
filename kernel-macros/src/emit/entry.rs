//! The closure that answers a launch's requests.

use proc_macro2::TokenStream;
use quote::quote;

use crate::runtime_path::Runtime;
use crate::syntax::Function;

pub(crate) fn entry(_function: &Function, rt: &Runtime, _fast_math: bool) -> TokenStream {
    quote!(|request| match request {
        #rt::Request::Survey(_) => ::core::result::Result::Ok(()),
        _ => ::core::unimplemented!("kernel bodies are not generated yet"),
    })
}
