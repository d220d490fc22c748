//! `#[derive(DeviceEnum)]`

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Error, Fields};

use crate::runtime_path::Runtime;
use crate::syntax::{doc_lines, mentions};

pub(crate) fn device_enum(item: TokenStream, rt: &Runtime) -> syn::Result<TokenStream> {
    let input: DeriveInput = syn::parse2(item)?;
    let Data::Enum(data) = &input.data else {
        let message = "`DeviceEnum` is for enums; give a struct `#[derive(DeviceCopy)]`";
        return Err(Error::new_spanned(&input.ident, message));
    };
    let mut fields = data.variants.iter().map(|variant| &variant.fields);
    if let Some(fields) = fields.find(|fields| !matches!(fields, Fields::Unit)) {
        let message = "a variant of a `DeviceEnum` can't have fields; pass them beside the enum";
        return Err(Error::new_spanned(fields, message));
    }
    let is_aligned = |attr: &&syn::Attribute| {
        attr.path().is_ident("repr") && mentions(quote!(#attr), |word| word == "align")
    };
    if let Some(attr) = input.attrs.iter().find(is_aligned) {
        let message = "a `DeviceEnum` is an integer, which has no padding; remove `align`";
        return Err(Error::new_spanned(&attr.meta, message));
    }
    let (name, count) = (&input.ident, data.variants.len());
    let names = data.variants.iter().map(|variant| &variant.ident);
    let variants = data.variants.iter().map(|variant| {
        let (name, docs) = (&variant.ident, doc_lines(&variant.attrs));
        let text = name.unraw().to_string();
        quote!(#rt::Variant { name: #text, docs: &[#(#docs),*], value: Self::#name as i128 })
    });
    let (text, docs) = (name.unraw().to_string(), doc_lines(&input.attrs));
    Ok(quote! {
        #[automatically_derived]
        #[allow(deprecated, unused_imports)]
        unsafe impl #rt::DeviceEnum for #name {
            const FORM: #rt::Form = #rt::Form::Enum(&#rt::Enumeration {
                name: #text,
                docs: &[#(#docs),*],
                size: ::core::mem::size_of::<Self>(),
                variants: &[#(#variants),*],
                compares_variants: || {
                    use #rt::body_methods::*;
                    #rt::Variants::<Self, #count>([#(Self::#names),*]).__equal_only_themselves()
                },
            });
        }
    })
}
