//! Calls and closures.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::ext::IdentExt;
use syn::{
    AngleBracketedGenericArguments, Expr, ExprCall, ExprClosure, ExprMethodCall, GenericArgument,
    Ident, PathArguments, ReturnType,
};

use super::namesakes::is_known_crate;
use super::{Describer, Node, optional};
use crate::analysis::known;
use crate::syntax::builtin::Builtin;
use crate::syntax::{as_name, unwrapped};

/// Standard functions whose names a module of the user's may well have too.
const COMMON_NAMES: &[&str] = &["erff", "rsqrtf", "swap", "replace", "take"];

impl Describer<'_> {
    pub(super) fn call(&mut self, it: &ExprCall) -> Node {
        let is_variable = as_name(&it.func).is_some_and(|name| self.scopes.get(name).is_some());
        let (Expr::Path(callee), false) = (unwrapped(&it.func), is_variable) else {
            let (closure, args) = (self.expr(&it.func)?, self.all(&it.args, Self::expr)?);
            return Ok(quote!(K::Invoke(&#closure, #args)));
        };
        let mut segments = callee.path.segments.iter().rev();
        let last = segments.next().expect("a path has a segment");
        let name = last.ident.unraw().to_string();
        let args = self.all(&it.args, Self::expr)?;
        if Builtin::named(&last.ident).is_some() {
            return Ok(quote!(K::Builtin(#name, #args)));
        }
        if ["swap", "replace", "take"].contains(&&*name) {
            for argument in &it.args {
                if let Expr::Reference(reference) = unwrapped(argument) {
                    self.note_assigned(&reference.expr);
                }
            }
        }
        let prefix = segments.next().map(|segment| &segment.ident);
        let is_foreign = self.may_be_users(&callee.path, 2);
        let owner = match (&callee.qself, prefix) {
            (Some(qself), None) => self.ty(&qself.ty)?,
            (None, None) if name.starts_with(char::is_uppercase) => {
                self.type_of_constructor(&callee.path)
            }
            (None, Some(prefix)) if is_foreign && !self.whole_types.contains(prefix) => {
                quote!(T::Infer)
            }
            (None, None) if is_foreign => quote!(T::Infer),
            // rustc isn't asked about these, since a module may have the name too.
            (None, Some(prefix)) if prefix == "f16" || prefix == "bf16" => {
                let name = prefix.to_string();
                quote!(T::Primitive(#name))
            }
            (None, Some(prefix)) if known::is_vector(prefix) => self.vector(prefix),
            (None, Some(prefix))
                if callee.path.segments.len() == 2 && self.is_whole_type(prefix) =>
            {
                self.ty(&syn::parse_quote!(#prefix))?
            }
            (None, None) => match name
                .strip_prefix("make_")
                .and_then(|vector| syn::parse_str(vector).ok())
            {
                Some(vector) if known::is_vector(&vector) => self.vector(&vector),
                _ => quote!(T::Infer),
            },
            _ => quote!(T::Infer),
        };
        let turbofish = match &last.arguments {
            PathArguments::AngleBracketed(list) if name == "size_of" || name == "align_of" => {
                self.turbofish(list)?
            }
            _ => quote!(&[]),
        };
        let is_common = prefix.is_none() && COMMON_NAMES.contains(&&*name);
        let origin = if prefix.is_some_and(known::is_primitive_name) {
            quote!(Standard)
        } else if is_foreign || (is_common && self.namesakes.has_unknown_glob) {
            quote!(Foreign)
        } else if prefix.is_some() && self.is_users_method(&last.ident) {
            quote!(Users)
        } else {
            quote!(Unknown)
        };
        let prefix = prefix.map(ToString::to_string).unwrap_or_default();
        let callee = optional(self.callee(it.paren_token.span.join()));
        Ok(quote!(K::Call(&t::Call {
            prefix: #prefix, owner: #owner, name: #name, callee: #callee, origin: t::Origin::#origin, turbofish: #turbofish, args: #args
        })))
    }

    pub(super) fn method_call(&mut self, it: &ExprMethodCall) -> Node {
        if !known::is_numeric_method(&it.method) {
            self.note_lent(&it.receiver);
        }
        let args = self.all(std::iter::once(&*it.receiver).chain(&it.args), Self::expr)?;
        let name = it.method.unraw().to_string();
        let turbofish = match &it.turbofish {
            Some(list) if ["cast", "sum", "product"].contains(&&*name) => self.turbofish(list)?,
            _ => quote!(&[]),
        };
        let callee = self.callee(it.paren_token.span.join());
        // The threads form gives no slot to a method of what it knows to be a number.
        let origin = if callee.is_none() && !self.in_closure && known::is_numeric_method(&it.method)
        {
            quote!(Standard)
        } else if self.is_users_method(&it.method) {
            quote!(Users)
        } else {
            quote!(Unknown)
        };
        let callee = optional(callee);
        Ok(quote!(K::Method(&t::Call {
            prefix: "", owner: T::Infer, name: #name, callee: #callee, origin: t::Origin::#origin, turbofish: #turbofish, args: #args
        })))
    }

    fn vector(&mut self, name: &Ident) -> TokenStream {
        let rt = self.rt;
        self.named_type(&syn::parse_quote!(#rt::vectors::#name))
    }

    /// A lone name among the arguments might be a constant, so only the first is taken for a type.
    fn turbofish(&mut self, list: &AngleBracketedGenericArguments) -> Node {
        match list.args.first() {
            Some(GenericArgument::Type(ty)) if list.args.len() == 1 => self.all([ty], Self::ty),
            _ => Ok(quote!(&[])),
        }
    }

    fn callee(&mut self, parentheses: Span) -> Option<TokenStream> {
        let slot = self.slots.take(parentheses)?;
        let question = self.ask(&quote!(#slot.answer()));
        Some(quote!(#question))
    }

    /// Whether a trait that may be in scope has a plain method of this name.
    fn is_users_method(&self, method: &Ident) -> bool {
        let (file, of_crate) = (
            &self.namesakes,
            self.extensions.with_method(method, self.rt),
        );
        let mut of_file = file.traits_with(&method.to_string()).iter();
        of_file.any(|owner| file.lets_hide(owner, method))
            || of_crate.iter().any(|owner| file.may_see(owner))
    }

    /// Whether the path may lead elsewhere than to the standard item of its name, which has at most
    /// `bare_len` segments unless it starts with its crate.
    pub(super) fn may_be_users(&self, path: &syn::Path, bare_len: usize) -> bool {
        let root = &path.segments[0].ident;
        !is_known_crate(&root.to_string(), self.rt)
            && (path.segments.len() > bare_len || self.namesakes.has_item(root))
    }

    pub(super) fn closure(&mut self, it: &ExprClosure) -> Node {
        let outer = std::mem::replace(&mut self.in_closure, true);
        let node = self.scoped(|describer| {
            let params = describer.all(&it.inputs, Self::pattern)?;
            let output = match &it.output {
                ReturnType::Default => quote!(T::Infer),
                ReturnType::Type(_, ty) => describer.ty(ty)?,
            };
            let (moves, body) = (it.capture.is_some(), describer.expr(&it.body)?);
            Ok(quote!(K::Closure(&t::Closure { moves: #moves, params: #params, output: #output, body: #body })))
        });
        self.in_closure = outer;
        node
    }
}
