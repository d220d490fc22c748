//! Constants, variants and the lengths of arrays, whose values rustc is asked for.

use proc_macro2::Span;
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Expr, ExprPath, Ident};

use super::types::{is_camel_case, is_of_option, is_upper_case};
use super::{Describer, Node, refuse};
use crate::syntax::{mentions, unwrapped};

impl Describer<'_> {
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

    /// A constant, a variant of an enum, or a struct with no fields.
    pub(super) fn named_value(&mut self, it: &ExprPath) -> Node {
        let mut segments = it.path.segments.iter().rev().map(|segment| &segment.ident);
        let name = segments.next().expect("a path has a segment");
        if !is_camel_case(name) {
            return self.constant(it);
        }
        if is_of_option(&it.path, "None") {
            return Ok(quote!(K::Absent));
        }
        let owner = segments.next().unwrap_or(name);
        let ty = if it.path.segments.len() <= 2 && self.is_whole_type(owner) {
            self.named_type(&syn::parse_quote!(#owner))
        } else {
            quote!(T::Infer)
        };
        let (owner, name) = (owner.unraw().to_string(), name.unraw().to_string());
        Ok(quote!(K::Variant(#ty, #owner, #name)))
    }

    fn constant(&mut self, it: &ExprPath) -> Node {
        let mut segments = it.path.segments.iter().rev();
        let name = &segments.next().expect("a path has a segment").ident;
        if !is_upper_case(name) && name != "warpSize" {
            let construct = format!("`{name}`, which is not a variable or an upper-case constant,");
            return refuse(
                it,
                &construct,
                "use a closure for a function, and upper case for a constant",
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
