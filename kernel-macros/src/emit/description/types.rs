//! Types, and their bounds.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{
    GenericArgument, Ident, Path, PathArguments, ReturnType, Type, TypeParamBound, TypePath,
    WherePredicate,
};

use super::{Describer, Node, facts, refuse};
use crate::analysis::known;
use crate::syntax::{Role, mentions, unwrapped_type};

const USE_DEVICE_TYPES: &str = "use numbers, `bool`, arrays, tuples, slices, `Option`, or a struct with `#[derive(DeviceCopy)]`";

/// Traits whose methods mean on a number what the export takes them to mean.
const STANDARD_TRAITS: &[&str] = &[
    "Add",
    "AddAssign",
    "BitAnd",
    "BitOr",
    "BitXor",
    "Clone",
    "Copy",
    "Debug",
    "Default",
    "DeviceCopy",
    "Display",
    "Div",
    "Eq",
    "From",
    "Into",
    "Mul",
    "MulAssign",
    "Neg",
    "Not",
    "Ord",
    "PartialEq",
    "PartialOrd",
    "Send",
    "Sized",
    "Sub",
    "SubAssign",
    "Sum",
    "Sync",
];

pub(super) fn is_upper_case(name: &Ident) -> bool {
    let name = name.unraw().to_string();
    name.contains(char::is_uppercase) && !name.contains(char::is_lowercase)
}

pub(super) fn is_camel_case(name: &Ident) -> bool {
    let name = name.unraw().to_string();
    name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase)
}

/// Whether it is `variant` or `Option::variant`. The runtime sees that the type is an `Option`.
pub(super) fn is_of_option(path: &Path, variant: &str) -> bool {
    let mut segments = path.segments.iter().rev();
    segments.next().is_some_and(|last| last.ident == variant)
        && segments.next().is_none_or(|owner| owner.ident == "Option")
}

/// The paths to the parts of a tuple that are no tuples themselves.
fn leaves(ty: &Type, path: &[syn::Index]) -> Vec<Vec<syn::Index>> {
    let Type::Tuple(tuple) = unwrapped_type(ty) else {
        return vec![path.to_vec()];
    };
    let of_part = |(at, part): (usize, _)| leaves(part, &[path, &[at.into()]].concat());
    tuple.elems.iter().enumerate().flat_map(of_part).collect()
}

impl<'a> Describer<'a> {
    pub(super) fn ty(&mut self, ty: &Type) -> Node {
        if let Some(name) = known::primitive(ty) {
            let name = name.to_string();
            return Ok(quote!(T::Primitive(#name)));
        }
        Ok(match unwrapped_type(ty) {
            Type::Infer(_) => quote!(T::Infer),
            Type::Reference(it) => {
                let (mutable, target) = (it.mutability.is_some(), self.ty(&it.elem)?);
                quote!(T::Reference(#mutable, &#target))
            }
            Type::Slice(it) => {
                let element = self.ty(&it.elem)?;
                quote!(T::Slice(&#element))
            }
            Type::Array(it) => {
                let (element, len) = (self.ty(&it.elem)?, self.length(&it.len)?);
                quote!(T::Array(&#element, &#len))
            }
            Type::Tuple(it) => {
                let parts = self.all(&it.elems, Self::ty)?;
                quote!(T::Tuple(#parts))
            }
            Type::ImplTrait(it) => match self.closure_type(it.bounds.iter()) {
                Some(closure) => closure?,
                None => {
                    return refuse(
                        ty,
                        "`impl Trait`",
                        "name the type, as in `fn f<T: Trait>(value: T)`",
                    );
                }
            },
            Type::Path(it) if let Some(value) = self.value_of_option(&it.path) => {
                let value = self.ty(value)?;
                quote!(T::Optional(&#value))
            }
            Type::Path(it) if is_complete(it) => {
                let name = it.path.get_ident().filter(|_| it.qself.is_none());
                let bounds = name.map(|name| self.bounds_of(name)).unwrap_or_default();
                self.whole_types.extend(name.cloned());
                match self.closure_type(bounds.into_iter()) {
                    Some(closure) => closure?,
                    None => self.named_type(ty),
                }
            }
            _ => return refuse(ty, "this type", USE_DEVICE_TYPES),
        })
    }

    /// `T`, if the path is `Option<T>`.
    fn value_of_option<'p>(&self, path: &'p Path) -> Option<&'p Type> {
        let last = path.segments.last().filter(|last| last.ident == "Option")?;
        match &last.arguments {
            PathArguments::AngleBracketed(list) if !self.may_be_users(path, 1) => {
                match list.args.first()? {
                    GenericArgument::Type(value) => Some(value),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// A launch passes a kernel's tuple part by part, from wherever rustc has put each.
    pub(super) fn lay_out_tuple(&mut self, position: usize, ty: &Type) {
        if self.function.role == Role::Kernel && matches!(unwrapped_type(ty), Type::Tuple(_)) {
            let (facts, paths) = (facts(), leaves(ty, &[]));
            let offsets =
                (paths.iter()).map(|path| quote!(::core::mem::offset_of!(#ty, #(#path).*)));
            self.answers
                .extend(quote!(#facts.lay_out_tuple(#position, &[#(#offsets),*]);));
        }
    }

    pub(super) fn named_type(&mut self, ty: &Type) -> TokenStream {
        let rt = self.rt;
        // `Self` in a trait and `T::Output` are numbers only once the function is instantiated.
        let is_parameter = |name: &Ident| {
            self.function
                .generics
                .type_params()
                .any(|it| it.ident == *name)
        };
        if !matches!(ty, Type::Path(it) if it.path.get_ident().is_some_and(is_parameter))
            && mentions(ty.to_token_stream(), |word| {
                word == "Self" || is_parameter(word)
            })
        {
            self.note_bounded(ty);
        }
        // In `::<..>`, a misspelled type would get another fix than in the body, and so a second error.
        let question = self.ask(&quote_spanned!(Span::mixed_site()=> #rt::Asked::pointee(|_: *const #ty| ()).__answer()));
        quote!(T::Named(#question))
    }

    fn closure_type<'b>(
        &mut self,
        mut bounds: impl Iterator<Item = &'b TypeParamBound>,
    ) -> Option<Node> {
        let signature = bounds.find_map(|bound| match bound {
            TypeParamBound::Trait(it) => match &it.path.segments.last()?.arguments {
                PathArguments::Parenthesized(signature) => Some(signature),
                _ => None,
            },
            _ => None,
        })?;
        let mut describe = || {
            let params = self.all(&signature.inputs, |describer, input| {
                describer.ty(&input.ty)
            })?;
            let output = match &signature.output {
                ReturnType::Default => quote!(T::Tuple(&[])),
                ReturnType::Type(_, ty) => self.ty(ty)?,
            };
            Ok(quote!(T::Closure(#params, &#output)))
        };
        Some(describe())
    }

    fn bounds_of(&self, name: &Ident) -> Vec<&'a TypeParamBound> {
        let generics = &self.function.generics;
        let declared = generics.type_params().filter(|param| param.ident == *name);
        let predicates = generics.where_clause.iter().flat_map(|it| &it.predicates);
        let added = predicates.filter_map(|predicate| match predicate {
            WherePredicate::Type(it) if matches!(&it.bounded_ty, Type::Path(ty) if ty.path.is_ident(name)) => Some(&it.bounds),
            _ => None,
        });
        declared
            .map(|param| &param.bounds)
            .chain(added)
            .flatten()
            .collect()
    }

    pub(super) fn note_bounded_parameters(&mut self) {
        for param in self.function.generics.type_params() {
            let name = &param.ident;
            if self
                .bounds_of(name)
                .iter()
                .any(|bound| self.is_users_trait(bound))
            {
                self.note_bounded(&syn::parse_quote!(#name));
            }
        }
    }

    fn is_users_trait(&self, bound: &TypeParamBound) -> bool {
        let TypeParamBound::Trait(it) = bound else {
            return false;
        };
        it.path.segments.last().is_some_and(|last| {
            let is_standard = STANDARD_TRAITS.iter().any(|name| last.ident == name)
                && !self.may_be_users(&it.path, 1);
            !is_standard && !matches!(last.arguments, PathArguments::Parenthesized(_))
        })
    }

    fn note_bounded(&mut self, ty: &Type) {
        let rt = self.rt;
        let question = self.ask(&quote_spanned!(Span::mixed_site()=> #rt::Asked::pointee(|_: *const #ty| ()).__if_abstract()));
        self.bounded.push(question);
    }

    /// Whether `Name::item` needs nothing inferred, as it does if `Name` is generic or a trait.
    pub(super) fn is_whole_type(&self, name: &Ident) -> bool {
        let mut params = self.function.generics.type_params();
        name == "Self"
            || name == "f16"
            || name == "bf16"
            || known::is_primitive_name(name)
            || known::is_vector(name)
            || self.whole_types.contains(name)
            || self.namesakes.has_plain_enum(name)
            || params.any(|param| param.ident == *name)
    }
}

/// Whether the path leaves nothing to inference and borrows nothing.
fn is_complete(ty: &TypePath) -> bool {
    let tokens = ty.to_token_stream();
    !tokens.to_string().contains('\'') && !mentions(tokens, |word| word == "_" || word == "impl")
}
