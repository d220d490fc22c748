//! Keeps the precedence of expressions that come from a `macro_rules!`.

use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::quote_spanned;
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

/// Drops the invisible parentheses around a `$block` or a `$stmt` that stands as a statement, where
/// the parser would take it for the start of an expression.
pub(super) fn open_statements(tokens: TokenStream) -> TokenStream {
    let mut opened: Vec<TokenTree> = Vec::new();
    let mut tokens = tokens.into_iter().peekable();
    while let Some(token) = tokens.next() {
        let TokenTree::Group(group) = token else {
            opened.push(token);
            continue;
        };
        let inner = open_statements(group.stream());
        let starts_statement = opened
            .last()
            .is_none_or(|last| is_braced(last) || is_semicolon(last));
        if group.delimiter() == Delimiter::None && starts_statement && is_statement(inner.clone()) {
            let is_let = matches!(inner.clone().into_iter().next(), Some(TokenTree::Ident(word)) if word == "let");
            opened.extend(inner);
            if is_let
                && !opened
                    .last()
                    .into_iter()
                    .chain(tokens.peek())
                    .any(is_semicolon)
            {
                opened.extend(quote_spanned!(group.span()=> ;));
            }
        } else {
            let mut kept = Group::new(group.delimiter(), inner);
            kept.set_span(group.span());
            opened.push(kept.into());
        }
    }
    opened.into_iter().collect()
}

fn is_semicolon(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Punct(end) if end.as_char() == ';')
}

fn is_braced(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace)
}

fn is_statement(tokens: TokenStream) -> bool {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let ends_in_block = tokens.last().is_some_and(is_braced);
    match tokens.first() {
        Some(TokenTree::Ident(word)) if word == "let" => true,
        Some(TokenTree::Ident(word)) => {
            let keywords = ["if", "match", "loop", "while", "for", "unsafe"];
            ends_in_block && keywords.iter().any(|keyword| word == keyword)
        }
        Some(TokenTree::Punct(mark)) => matches!(mark.as_char(), '#' | '\''),
        Some(first) => ends_in_block && is_braced(first),
        None => false,
    }
}
