//! `#[derive(DeviceCopy)]`

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DataStruct, DeriveInput, Error, Fields, parse_quote};

use crate::runtime_path::Runtime;
use crate::syntax::{doc_lines, mentions};

pub(crate) fn device_copy(item: TokenStream, rt: &Runtime) -> TokenStream {
    let input: DeriveInput = match syn::parse2(item) {
        Ok(input) => input,
        Err(error) => return error.into_compile_error(),
    };
    let name = &input.ident;
    let mut generics = input.generics.clone();
    let params: Vec<_> = generics
        .type_params()
        .map(|param| param.ident.clone())
        .collect();
    let predicates = &mut generics.make_where_clause().predicates;
    for param in &params {
        predicates.push(parse_quote!(#param: #rt::DeviceCopy));
    }
    let form = fields(&input).ok().map(|fields| form(&input, fields, rt));
    let layout = match fields(&input) {
        Ok(fields) => {
            let types: Vec<_> = fields.iter().map(|field| &field.ty).collect();
            for ty in types.iter().filter(|ty| {
                is_projection(ty) && mentions(quote!(#ty), |word| params.contains(word))
            }) {
                predicates.push(parse_quote!(#ty: #rt::DeviceCopy));
            }
            // Each field's `LAYOUT` is the proof that it is `DeviceCopy`.
            quote!(#rt::Layout::of_struct::<Self>(&[#(<#types as #rt::DeviceCopy>::LAYOUT),*]))
        }
        // The impl stays, so that the type's uses add no messages.
        Err(error) => error.into_compile_error(),
    };
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    quote! {
        #[automatically_derived]
        unsafe impl #impl_generics #rt::DeviceCopy for #name #type_generics #where_clause {
            const LAYOUT: #rt::Layout = #layout;
            #form
        }
    }
}

/// The constant that the export declares the struct from.
fn form(input: &DeriveInput, fields: &Fields, rt: &Runtime) -> TokenStream {
    let fields = fields.iter().zip(fields.members()).map(|(field, member)| {
        let name = quote!(#member).to_string().replace("r#", "");
        let (ty, docs) = (&field.ty, doc_lines(&field.attrs));
        quote!(#rt::Field {
            name: #name,
            docs: &[#(#docs),*],
            offset: ::core::mem::offset_of!(Self, #member),
            form: <#ty as #rt::DeviceCopy>::FORM,
        })
    });
    let (name, docs) = (
        syn::ext::IdentExt::unraw(&input.ident).to_string(),
        doc_lines(&input.attrs),
    );
    quote!(const FORM: #rt::Form = #rt::Form::Struct(&#rt::Record {
        name: #name,
        docs: &[#(#docs),*],
        is_vector: false,
        derefs: {
            #[allow(unused_imports)]
            use #rt::NoDeref as _;
            #rt::Derefs::<Self>::DEREFS
        },
        size: ::core::mem::size_of::<Self>(),
        align: ::core::mem::align_of::<Self>(),
        fields: &[#(#fields),*],
    });)
}

/// Whether `ty` may be an associated type, such as `T::Scalar`, which `T`'s bound says nothing of.
fn is_projection(ty: &syn::Type) -> bool {
    matches!(crate::syntax::function::innermost_element(ty), syn::Type::Path(path) if path.qself.is_some() || path.path.segments.len() > 1)
}

fn fields(input: &DeriveInput) -> syn::Result<&Fields> {
    let is_packed = |attr: &&syn::Attribute| {
        attr.path().is_ident("repr") && mentions(quote!(#attr), |word| word == "packed")
    };
    if let Some(attr) = input.attrs.iter().find(is_packed) {
        let message = "a packed struct can't be `DeviceCopy`, since a GPU can't access a misaligned field; remove `packed`";
        return Err(Error::new_spanned(&attr.meta, message));
    }
    match &input.data {
        Data::Struct(DataStruct { fields, .. }) => Ok(fields),
        Data::Enum(data) => Err(Error::new(
            data.enum_token.span,
            "an enum can't be `DeviceCopy`, since racing or uninitialized memory may hold none of its variants; store an integer and convert it",
        )),
        Data::Union(data) => Err(Error::new(
            data.union_token.span,
            "a union can't be `DeviceCopy`, since its bytes may be uninitialized; use a struct, or reinterpret a buffer with `cast`",
        )),
    }
}
