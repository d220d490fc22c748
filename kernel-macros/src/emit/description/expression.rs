//! Dispatch on the kind of expression.

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{BinOp, Expr, ExprPath, ExprRange, ExprStruct, Ident, Lit, Member, RangeLimits, UnOp};

use super::{Describer, Node, number, optional, refuse};
use crate::syntax::builtin::Position;
use crate::syntax::{as_name, is_compound_assignment, root_name, unwrapped};

pub(super) fn member_name(member: &Member) -> String {
    match member {
        Member::Named(name) => name.unraw().to_string(),
        Member::Unnamed(position) => position.index.to_string(),
    }
}

impl Describer<'_> {
    pub(super) fn expr(&mut self, expr: &Expr) -> Node {
        let expr = unwrapped(expr);
        let may_fail = match expr {
            Expr::Index(_) | Expr::Call(_) | Expr::MethodCall(_) | Expr::Macro(_) => true,
            Expr::Binary(it) => matches!(it.op, BinOp::Div(_) | BinOp::Rem(_)),
            _ => false,
        };
        let at = may_fail.then(|| self.spot(expr));
        self.expr_at(expr, at)
    }

    pub(super) fn expr_at(&mut self, expr: &Expr, at: Option<TokenStream>) -> Node {
        if let Expr::Const(_) = unwrapped(expr) {
            return self.constant_expression(expr);
        }
        let kind = self.kind(unwrapped(expr))?;
        Ok(self.node(at, &kind))
    }

    /// An `Option<&Expr>`.
    pub(super) fn child(&mut self, expr: Option<&Expr>) -> Node {
        let node = expr.map(|expr| self.expr(expr)).transpose()?;
        Ok(optional(node.map(|node| quote!(&#node))))
    }

    pub(super) fn kind(&mut self, expr: &Expr) -> Node {
        Ok(match expr {
            Expr::Lit(it) => literal(&it.lit)?,
            Expr::Path(it) => self.path(it)?,
            Expr::Unary(it) => {
                let operand = self.expr(&it.expr)?;
                match it.op {
                    UnOp::Neg(_) => quote!(K::Negate(&#operand)),
                    UnOp::Not(_) => quote!(K::Not(&#operand)),
                    _ => quote!(K::Deref(&#operand)),
                }
            }
            Expr::Binary(it) if is_compound_assignment(it.op) => {
                let (value, place) = (self.expr(&it.right)?, self.expr(&it.left)?);
                let operator = it.op.to_token_stream().to_string().replace('=', "");
                quote!(K::Update(#operator, &#place, &#value))
            }
            Expr::Binary(it) => {
                let (left, right) = (self.expr(&it.left)?, self.expr(&it.right)?);
                let operator = it.op.to_token_stream().to_string();
                quote!(K::Binary(#operator, &#left, &#right))
            }
            Expr::Assign(it) => {
                self.note_assigned(&it.left);
                let (value, place) = (self.expr(&it.right)?, self.expr(&it.left)?);
                quote!(K::Assign(&#place, &#value))
            }
            Expr::Cast(it) => {
                let (value, ty) = (self.expr(&it.expr)?, self.ty(&it.ty)?);
                quote!(K::Cast(&#value, #ty))
            }
            Expr::Reference(it) => {
                let (mutable, place) = (it.mutability.is_some(), self.expr(&it.expr)?);
                self.note_lent(&it.expr);
                quote!(K::Borrow(#mutable, &#place))
            }
            Expr::Field(it) => {
                let (base, name) = (self.expr(&it.base)?, member_name(&it.member));
                quote!(K::Field(&#base, #name))
            }
            Expr::Index(it) => {
                let (base, index) = (self.expr(&it.expr)?, self.expr(&it.index)?);
                quote!(K::Index(&#base, &#index))
            }
            Expr::Range(it) => {
                let range = self.range(it)?;
                quote!(K::Range(#range))
            }
            Expr::Tuple(it) => {
                let parts = self.all(&it.elems, Self::expr)?;
                quote!(K::Tuple(#parts))
            }
            Expr::Array(it) => {
                let elements = self.all(&it.elems, Self::expr)?;
                quote!(K::Array(#elements))
            }
            Expr::Repeat(it) => {
                let (element, len) = (self.expr(&it.expr)?, self.length(&it.len)?);
                quote!(K::Repeat(&#element, &#len))
            }
            Expr::Struct(it) => self.struct_literal(it)?,
            Expr::Call(it) => self.call(it)?,
            Expr::MethodCall(it) => self.method_call(it)?,
            Expr::Closure(it) => self.closure(it)?,
            Expr::Macro(it) => self.macro_call(&it.mac)?,
            Expr::Block(it) => self.block(&it.block, it.label.as_ref())?,
            Expr::If(it) => self.conditional(it)?,
            Expr::Match(it) => self.matching(it)?,
            Expr::Loop(_) | Expr::While(_) | Expr::ForLoop(_) => self.looping(expr)?,
            Expr::Break(it) => {
                let label = self.target(it.label.as_ref(), expr)?;
                let value = self.child(it.expr.as_deref())?;
                quote!(K::Break(#label, #value))
            }
            Expr::Continue(it) => {
                let label = self.target(it.label.as_ref(), expr)?;
                quote!(K::Continue(#label))
            }
            Expr::Return(it) => {
                let value = self.child(it.expr.as_deref())?;
                quote!(K::Return(#value))
            }
            Expr::Unsafe(it) => {
                return refuse(
                    &it.unsafe_token,
                    "an `unsafe` block",
                    "write it in safe Rust",
                );
            }
            Expr::Try(it) => {
                let value = self.expr(&it.expr)?;
                quote!(K::Try(&#value))
            }
            _ => {
                return refuse(
                    expr,
                    "this expression",
                    "write it with plain variables, loops and `if`",
                );
            }
        })
    }

    pub(super) fn range(&mut self, it: &ExprRange) -> Node {
        let (start, end) = (
            self.child(it.start.as_deref())?,
            self.child(it.end.as_deref())?,
        );
        let inclusive = matches!(it.limits, RangeLimits::Closed(_));
        Ok(quote!(t::Range { start: #start, end: #end, inclusive: #inclusive }))
    }

    pub(super) fn path(&mut self, it: &ExprPath) -> Node {
        let name = it.path.get_ident().filter(|_| it.qself.is_none());
        if let Some(&variable) = name.and_then(|name| self.scopes.get(name)) {
            self.variables[variable].lent |= self.in_closure;
            let variable = number(variable);
            return Ok(quote!(K::Variable(#variable)));
        }
        match it
            .path
            .segments
            .last()
            .and_then(|last| Position::named(&last.ident))
        {
            Some(position) => {
                let name = position.name();
                Ok(quote!(K::Position(#name)))
            }
            None => self.named_value(it),
        }
    }

    fn struct_literal(&mut self, it: &ExprStruct) -> Node {
        let fields = self.all(&it.fields, |describer, field| {
            let (name, value) = (member_name(&field.member), describer.expr(&field.expr)?);
            Ok(quote!((#name, #value)))
        })?;
        let (base, ty) = (
            self.child(it.rest.as_deref())?,
            self.type_of_constructor(&it.path),
        );
        let name = it
            .path
            .segments
            .last()
            .map(|last| last.ident.unraw().to_string());
        Ok(quote!(K::Struct(#name, #ty, #fields, #base)))
    }

    /// The runtime finds any other type from where the value goes.
    pub(super) fn type_of_constructor(&mut self, path: &syn::Path) -> TokenStream {
        match path.get_ident().filter(|name| self.is_whole_type(name)) {
            Some(name) => self.named_type(&syn::parse_quote!(#name)),
            None => quote!(T::Infer),
        }
    }

    fn variable_mut(&mut self, name: Option<&Ident>) -> Option<&mut super::Variable> {
        self.variables.get_mut(*self.scopes.get(name?)?)
    }

    /// A view, or a variable with no first value, is assigned without being `mut`.
    pub(super) fn note_assigned(&mut self, place: &Expr) {
        if let Expr::Tuple(it) = unwrapped(place) {
            it.elems.iter().for_each(|part| self.note_assigned(part));
        } else if let Some(variable) = self.variable_mut(as_name(place)) {
            variable.mutable = true;
        }
    }

    pub(super) fn note_lent(&mut self, place: &Expr) {
        if let Some(variable) = self.variable_mut(root_name(place)) {
            variable.lent = true;
        }
    }
}

pub(super) fn literal(literal: &Lit) -> Node {
    let float = |digits: &str, suffix: &str| quote!(K::Float(#digits, #suffix));
    let integer = |value: u128, suffix: &str| {
        let value = Literal::u128_unsuffixed(value);
        quote!(K::Integer(#value, #suffix))
    };
    Ok(match literal {
        Lit::Bool(it) => {
            let value = it.value;
            quote!(K::Bool(#value))
        }
        Lit::Int(it) if it.suffix().starts_with('f') => float(it.base10_digits(), it.suffix()),
        Lit::Int(it) => match (it.base10_parse(), it.base10_parse::<i128>()) {
            (Ok(value), _) => integer(value, it.suffix()),
            (_, Ok(negative)) => integer(negative.cast_unsigned(), it.suffix()),
            _ => return refuse(literal, "this number", "make it smaller"),
        },
        Lit::Float(it) => float(it.base10_digits(), it.suffix()),
        Lit::Byte(it) => integer(it.value().into(), "u8"),
        _ => {
            return refuse(
                literal,
                "text outside a format string",
                "use numbers, or bytes such as `b'a'`",
            );
        }
    })
}
