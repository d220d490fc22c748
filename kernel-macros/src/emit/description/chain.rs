//! `let` in the condition of an `if` or a `while`, respelled with `match` and `let .. else`.

use quote::{ToTokens, quote};
use syn::{BinOp, Block, Expr, ExprIf, ExprWhile, Stmt, parse_quote};

use crate::syntax::unwrapped;

/// The operands of `&&` if any is a `let`.
fn links(condition: &Expr) -> Option<Vec<&Expr>> {
    match unwrapped(condition) {
        test @ Expr::Let(_) => Some(vec![test]),
        Expr::Binary(it) if matches!(it.op, BinOp::And(_)) => {
            let (left, right) = (links(&it.left), links(&it.right));
            left.as_ref().or(right.as_ref())?;
            let left = left.unwrap_or_else(|| vec![&it.left]);
            Some([left, right.unwrap_or_else(|| vec![&it.right])].concat())
        }
        _ => None,
    }
}

/// The same choice with no `let` in a condition of its own, if it has one.
pub(super) fn without_let(it: &ExprIf) -> Option<Expr> {
    let (links, then) = (links(&it.cond)?, &it.then_branch);
    let otherwise = it.else_branch.as_ref().map(|(_, branch)| branch);
    let nested = |innermost| {
        let enclose = |inner, link: &&Expr| quote!({ if #link #inner });
        links.iter().rev().fold(innermost, enclose)
    };
    Some(match (&links[..], otherwise) {
        ([Expr::Let(test)], _) => {
            let (pattern, value) = (&test.pat, &test.expr);
            let otherwise = otherwise.map_or_else(|| quote!({}), ToTokens::to_token_stream);
            parse_quote!(match #value { #pattern => #then, _ => #otherwise })
        }
        (_, None) => {
            let tests = nested(then.to_token_stream());
            parse_quote!(#tests)
        }
        (_, Some(otherwise)) => {
            let tests = nested(quote!({ break '__conditions (#then); }));
            parse_quote!('__conditions: { #tests; #otherwise })
        }
    })
}

/// The body of a `loop` that does what a `while let` does.
pub(super) fn body_of_loop(it: &ExprWhile) -> Option<Block> {
    let tests = links(&it.cond)?.into_iter().map(|link| match link {
        Expr::Let(test) => quote!(#test else { break };),
        test => quote!(if !(#test) { break; }),
    });
    let (body, statements) = (&it.body, &it.body.stmts);
    // An item would be seen by the tests above it.
    Some(if statements.iter().any(|it| matches!(it, Stmt::Item(_))) {
        parse_quote!({ #(#tests)* #body })
    } else {
        parse_quote!({ #(#tests)* #(#statements)* })
    })
}
