//! Small questions about tokens and trees.

use proc_macro2::{Ident, TokenStream, TokenTree};
use syn::{Expr, Type};

/// Whether any identifier in `tokens`, at any depth, passes the test.
pub(crate) fn mentions(tokens: TokenStream, test: impl Fn(&Ident) -> bool + Copy) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(word) => test(&word),
        TokenTree::Group(group) => mentions(group.stream(), test),
        _ => false,
    })
}

/// The type without parentheses, or the invisible ones that `macro_rules!` adds.
pub(crate) fn unwrapped_type(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => unwrapped_type(&group.elem),
        Type::Paren(paren) => unwrapped_type(&paren.elem),
        _ => ty,
    }
}

/// The same for an expression.
pub(crate) fn unwrapped(expr: &Expr) -> &Expr {
    match expr {
        Expr::Group(group) => unwrapped(&group.expr),
        Expr::Paren(paren) => unwrapped(&paren.expr),
        _ => expr,
    }
}

/// The one identifier that `expr` is, if it is one.
pub(crate) fn as_name(expr: &Expr) -> Option<&Ident> {
    match unwrapped(expr) {
        Expr::Path(path) if path.qself.is_none() => path.path.get_ident(),
        _ => None,
    }
}
