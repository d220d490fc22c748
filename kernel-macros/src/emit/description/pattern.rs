//! Patterns.

use quote::{ToTokens, quote};
use syn::{Expr, Ident, Pat, PatIdent};

use super::expression::member_name;
use super::types::{is_camel_case, is_of_option, is_upper_case};
use super::{Describer, Node, refuse};
use crate::syntax::mentions;

/// Where a pattern stands, which says whether a lone name in it can be a constant.
#[derive(Clone, Copy)]
enum Place<'g> {
    /// It matches whatever gets there, so a constant acts as a variable would.
    Certain,
    /// The same, but a variant is likelier than a variable in camel case.
    LastArm,
    /// In an arm with others after it, and this guard.
    Arm(Option<&'g Expr>),
}

impl Describer<'_> {
    pub(super) fn pattern(&mut self, pattern: &Pat) -> Node {
        self.pattern_in(pattern, Place::Certain)
    }

    pub(super) fn last_pattern(&mut self, pattern: &Pat) -> Node {
        self.pattern_in(pattern, Place::LastArm)
    }

    pub(super) fn refutable_pattern(&mut self, pattern: &Pat, guard: Option<&Expr>) -> Node {
        if let (Pat::Ident(it), None) = (pattern, guard)
            && it.subpat.is_none()
            && !self.is_value_name(&it.ident)
        {
            return refuse(
                it,
                "this pattern",
                "match on numbers and upper-case constants",
            );
        }
        self.pattern_in(pattern, Place::Arm(guard))
    }

    fn pattern_in(&mut self, pattern: &Pat, place: Place<'_>) -> Node {
        Ok(match pattern {
            Pat::Wild(_) => quote!(P::Wild),
            Pat::Paren(it) => self.pattern_in(&it.pat, place)?,
            Pat::Ident(it) => self.name_pattern(it, place)?,
            Pat::Type(it) => {
                let (ty, inner) = (self.ty(&it.ty)?, self.pattern_in(&it.pat, place)?);
                quote!(P::Typed(&#inner, #ty))
            }
            Pat::Reference(it) => {
                let inner = self.pattern_in(&it.pat, place)?;
                quote!(P::Deref(&#inner))
            }
            Pat::TupleStruct(it) if is_of_option(&it.path, "Some") && it.elems.len() == 1 => {
                let inner = self.pattern_in(&it.elems[0], place)?;
                quote!(P::Present(&#inner))
            }
            Pat::Path(it) if is_of_option(&it.path, "None") => quote!(P::Absent),
            Pat::Tuple(syn::PatTuple { elems, .. })
            | Pat::TupleStruct(syn::PatTupleStruct { elems, .. })
            | Pat::Slice(syn::PatSlice { elems, .. }) => {
                let named = elems
                    .iter()
                    .enumerate()
                    .map(|(at, part)| (at.to_string(), part));
                self.parts(named, place)?
            }
            Pat::Struct(it) => {
                let named = it
                    .fields
                    .iter()
                    .map(|field| (member_name(&field.member), &*field.pat));
                self.parts(named, place)?
            }
            Pat::Lit(it) => self.equals(&Expr::Lit(it.clone()))?,
            Pat::Path(it) => self.equals(&Expr::Path(it.clone()))?,
            Pat::Range(it) => {
                let range = self.range(it)?;
                quote!(P::Range(#range))
            }
            Pat::Or(it) => {
                let declared = self.variables.len();
                let cases = self.all(&it.cases, |describer, case| {
                    describer.pattern_in(case, place)
                })?;
                let names = &self.variables[declared..];
                if names.iter().any(|variable| !is_upper_case(&variable.name)) {
                    return refuse(
                        it,
                        "a variable in an `|` pattern",
                        "write an arm for each case",
                    );
                }
                quote!(P::Or(#cases))
            }
            _ => {
                return refuse(
                    pattern,
                    "this pattern",
                    "name every part, with `_` for those that aren't used",
                );
            }
        })
    }

    fn name_pattern(&mut self, it: &PatIdent, place: Place<'_>) -> Node {
        let name = &it.ident;
        if it.by_ref.is_some() {
            return refuse(it, "a `ref` pattern", "borrow the value with `&`");
        }
        let is_bare = it.mutability.is_none() && it.subpat.is_none();
        if name == "None" {
            return Ok(quote!(P::Absent));
        }
        if matches!(place, Place::LastArm) && is_bare && is_camel_case(name) {
            return self.equals(&syn::parse_quote!(#name));
        }
        if let Place::Arm(guard) = place
            && is_bare
            && self.is_value_name(name)
        {
            if mentions(guard.to_token_stream(), |word| word == name) {
                return refuse(
                    it,
                    "a name that may be a variable or a constant",
                    "write a variable in lower case",
                );
            }
            return self.equals(&syn::parse_quote!(#name));
        }
        let inner = match &it.subpat {
            Some((_, inner)) => self.pattern_in(inner, place)?,
            None => quote!(P::Wild),
        };
        let variable = self.declare(name, it.mutability.is_some());
        Ok(quote!(P::Bind(#variable, &#inner)))
    }

    /// Whether a lone name in a pattern that may fail is a constant or a variant.
    fn is_value_name(&self, name: &Ident) -> bool {
        is_upper_case(name)
            || is_camel_case(name)
            || name == "warpSize"
            || self.namesakes.has_constant(name)
    }

    fn equals(&mut self, value: &Expr) -> Node {
        let value = self.expr(value)?;
        Ok(quote!(P::Equals(&#value)))
    }

    fn parts<'p>(
        &mut self,
        named: impl Iterator<Item = (String, &'p Pat)>,
        place: Place<'_>,
    ) -> Node {
        let mut parts = Vec::new();
        for (name, part) in named {
            let part = self.pattern_in(part, place)?;
            parts.push(quote!((#name, #part)));
        }
        Ok(quote!(P::Parts(&[#(#parts),*])))
    }
}
