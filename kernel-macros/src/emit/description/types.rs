//! Types, and the constants that rustc is asked for.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{
    Expr, ExprPath, Ident, PathArguments, ReturnType, Type, TypeParamBound, TypePath,
    WherePredicate,
};

use super::{Describer, Node, refuse};
use crate::analysis::known;
use crate::syntax::{mentions, unwrapped, unwrapped_type};

const USE_DEVICE_TYPES: &str =
    "use numbers, `bool`, arrays, tuples, slices, or a struct with `#[derive(DeviceCopy)]`";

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

    pub(super) fn named_type(&mut self, ty: &Type) -> TokenStream {
        let rt = self.rt;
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

    pub(super) fn bounded_types(&mut self) -> Vec<TokenStream> {
        let is_users = |bound: &&TypeParamBound| match bound {
            TypeParamBound::Trait(it) => it.path.segments.last().is_some_and(|last| {
                !STANDARD_TRAITS.iter().any(|name| last.ident == name)
                    && !matches!(last.arguments, PathArguments::Parenthesized(_))
            }),
            _ => false,
        };
        let mut types = Vec::new();
        for param in self.function.generics.type_params() {
            let name = &param.ident;
            if self.bounds_of(name).iter().any(is_users) {
                types.push(self.named_type(&syn::parse_quote!(#name)));
            }
        }
        types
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
            || params.any(|param| param.ident == *name)
    }

    /// The length of an array. The runtime can do arithmetic, and rustc does the rest.
    pub(super) fn length(&mut self, len: &Expr) -> Node {
        if is_arithmetic(len) {
            return self.expr(len);
        }
        if matches!(len, Expr::Infer(_)) {
            return refuse(len, "an inferred length", "write the length out");
        }
        self.constant_expression(len)
    }

    pub(super) fn constant_expression(&mut self, value: &Expr) -> Node {
        let is_local = |name: &Ident| self.scopes.get(name).is_some();
        if mentions(value.to_token_stream(), is_local) {
            return refuse(value, "this constant", "give it a name with `const`");
        }
        let rt = self.rt;
        let question = self.ask(&quote_spanned!(Span::mixed_site()=>
            #rt::Asked(::core::option::Option::Some(&(#value))).__answer()
        ));
        Ok(self.node(None, &quote!(K::Constant(#question, ""))))
    }

    pub(super) fn constant(&mut self, it: &ExprPath) -> Node {
        let mut segments = it.path.segments.iter().rev();
        let name = &segments.next().expect("a path has a segment").ident;
        if !is_upper_case(name) && name != "warpSize" {
            let construct = format!("`{name}`, which is not a variable or an upper-case constant,");
            return refuse(
                it,
                &construct,
                "use integer constants for an enum, a closure for a function, and upper case for a constant",
            );
        }
        let owner = segments.next();
        let is_settled = match (&it.qself, owner) {
            (Some(_), _) | (None, None) => true,
            (None, Some(owner)) => {
                owner.ident.to_string().starts_with(char::is_lowercase)
                    || !owner.arguments.is_none()
                    || self.is_whole_type(&owner.ident)
            }
        };
        if !is_settled || mentions(it.to_token_stream(), |word| word == "_") {
            return refuse(
                it,
                "a constant of a type that may be inferred",
                "put the whole type in angle brackets, as in `<Vec3>::ZERO`",
            );
        }
        // If the name is a typo, rustc must find the same fix here as in the body, or it reports both.
        let lower_case = name.to_string().to_lowercase();
        let namesakes = self.variables.iter().map(|it| &it.name).filter(|other| {
            let distance =
                strsim::damerau_levenshtein(&other.to_string().to_lowercase(), &lower_case);
            distance <= 1
                && !is_upper_case(other)
                && *other != "self"
                && self.scopes.get(other).is_some()
        });
        let rt = self.rt;
        let answer = quote_spanned!(Span::mixed_site()=> {
            #(#[allow(unused_variables, non_snake_case)] let #namesakes = ();)*
            #rt::Asked(::core::option::Option::Some(&#it)).__answer()
        });
        let question = self.ask(&answer);
        let name =
            match owner.filter(|owner| owner.ident != "Self" && self.is_whole_type(&owner.ident)) {
                Some(owner) => format!("{}_{name}", owner.ident.to_string().to_uppercase()),
                None => name.unraw().to_string(),
            };
        Ok(quote!(K::Constant(#question, #name)))
    }
}

/// Whether the path leaves nothing to inference and borrows nothing.
fn is_complete(ty: &TypePath) -> bool {
    let tokens = ty.to_token_stream();
    !tokens.to_string().contains('\'') && !mentions(tokens, |word| word == "_" || word == "impl")
}

fn is_arithmetic(expr: &Expr) -> bool {
    use syn::BinOp::{Add, Div, Mul, Sub};
    match unwrapped(expr) {
        Expr::Lit(_) => true,
        Expr::Path(it) => it.path.get_ident().is_some_and(is_upper_case),
        Expr::Binary(it) if matches!(it.op, Add(_) | Sub(_) | Mul(_) | Div(_)) => {
            is_arithmetic(&it.left) && is_arithmetic(&it.right)
        }
        _ => false,
    }
}
