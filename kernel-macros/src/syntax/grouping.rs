//! Keeps the precedence of expressions that come from a `macro_rules!`.

use proc_macro2::Span;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprParen, token};

use super::unwrapped;

/// Writes out the invisible parentheses around an `$expr` with an operator. rustc ignores them in
/// the output of a procedural macro, where `$size * 2` would turn `1 + 2` into 5.
pub(crate) struct ShowGroups;

impl VisitMut for ShowGroups {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        let Expr::Group(group) = expr else { return };
        if matches!(
            unwrapped(&group.expr),
            Expr::Assign(_)
                | Expr::Binary(_)
                | Expr::Cast(_)
                | Expr::Closure(_)
                | Expr::Range(_)
                | Expr::RawAddr(_)
                | Expr::Reference(_)
                | Expr::Unary(_)
        ) {
            // The macro's own span keeps the lint on needless parentheses quiet.
            let span = Span::call_site().located_at(group.group_token.span);
            *expr = Expr::Paren(ExprParen {
                attrs: Vec::new(),
                paren_token: token::Paren(span),
                expr: group.expr.clone(),
            });
        }
    }
}
