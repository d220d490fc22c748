//! Takes the tokens of a launch apart.

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::visit_mut::VisitMut;
use syn::{Error, Expr, ExprPath, PathArguments, Token, TypePath};

use crate::syntax::{ShowGroups, unwrapped};

const FORM: &str = "`launch!(kernel<<<grid, block>>>(arguments))`";

pub(super) struct Launch {
    pub(super) kernel: Expr,
    /// The first `<`.
    pub(super) opening: Span,
    pub(super) grid: Expr,
    pub(super) block: Expr,
    pub(super) shared: Option<Expr>,
    pub(super) stream: Option<Expr>,
    /// Those around the arguments.
    pub(super) parentheses: Span,
    pub(super) arguments: Vec<Expr>,
}

impl Launch {
    /// Works inward from both ends, so that `<` and `>` between the chevrons need no care.
    pub(super) fn parse(tokens: Vec<TokenTree>) -> syn::Result<Self> {
        let open = opening(&tokens)?;
        let (kernel, rest) = tokens.split_at(open);
        let mut kernel = parse_kernel(kernel, &rest[..3])?;
        ShowGroups.visit_expr_mut(&mut kernel);
        let rest = match rest {
            [rest @ .., last] if is(last, ';') || is(last, ',') => rest,
            _ => rest,
        };
        let (chevrons, parentheses) = match rest {
            [chevrons @ .., before, TokenTree::Group(group)]
                if is(before, '>') && group.delimiter() == Delimiter::Parenthesis =>
            {
                (&rest[..=chevrons.len()], group)
            }
            _ => return Err(bad_ending(rest)),
        };
        let mut sizes = parse_sizes(chevrons)?.into_iter();
        let (Some(grid), Some(block)) = (sizes.next(), sizes.next()) else {
            return Err(error(
                chevrons,
                "a launch needs a grid and a block, as in `<<<blocks, 256>>>`",
            ));
        };
        let (shared, stream) = (sizes.next(), sizes.next());
        if let Some(extra) = sizes.next() {
            let message = "the chevrons hold at most four values: `<<<grid, block, shared_bytes, &stream>>>`; \
                           write a size of several axes as a tuple, such as `(16, 16)`";
            return Err(Error::new_spanned(extra, message));
        }
        if let Some(literal @ Expr::Lit(_)) = stream.as_ref().map(unwrapped) {
            let message = "the fourth value is a `&Stream`; leave it out for the default stream";
            return Err(Error::new_spanned(literal, message));
        }
        Ok(Self {
            kernel,
            opening: chevrons[0].span(),
            grid,
            block,
            shared,
            stream,
            parentheses: parentheses.span(),
            arguments: expressions(parentheses.stream(), parentheses.span_close())?,
        })
    }
}

fn is(token: &TokenTree, symbol: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == symbol)
}

fn stream_of(tokens: &[TokenTree]) -> TokenStream {
    tokens.iter().cloned().collect()
}

fn error(tokens: &[TokenTree], message: impl std::fmt::Display) -> Error {
    Error::new_spanned(stream_of(tokens), message)
}

/// The index of the `<<<`.
fn opening(tokens: &[TokenTree]) -> syn::Result<usize> {
    let run_of = |count: usize| {
        (0..tokens.len()).find(|&start| {
            let in_turbofish = start > 0 && is(&tokens[start - 1], ':');
            let run = tokens[start..].iter().take_while(|token| is(token, '<'));
            !in_turbofish && run.take(count).count() == count
        })
    };
    run_of(3).ok_or_else(|| match run_of(2) {
        Some(start) => error(
            &tokens[start..start + 2],
            format!("a launch opens with three `<`: {FORM}"),
        ),
        None => error(
            tokens,
            format!("a launch needs its sizes between `<<<` and `>>>`: {FORM}"),
        ),
    })
}

fn bad_ending(rest: &[TokenTree]) -> Error {
    let closing = rest
        .windows(3)
        .rposition(|three| three.iter().all(|token| is(token, '>')));
    match closing.map(|start| rest[start..].split_at(3)) {
        Some((_, [TokenTree::Group(group), extra @ ..]))
            if group.delimiter() == Delimiter::Parenthesis =>
        {
            error(
                extra,
                "nothing follows the arguments; move this after the `)` that closes `launch!`",
            )
        }
        Some((closing, _)) => error(
            closing,
            "the arguments follow `>>>` in parentheses; write `()` if there are none",
        ),
        None => error(&rest[..3], format!("this `<<<` is never closed: {FORM}")),
    }
}

fn parse_kernel(tokens: &[TokenTree], opening: &[TokenTree]) -> syn::Result<Expr> {
    if tokens.is_empty() {
        return Err(error(
            opening,
            format!("the kernel's name comes before `<<<`: {FORM}"),
        ));
    }
    syn::parse2(stream_of(tokens)).or_else(|_| {
        // As C++ spells it: `reduce<f32, 256>`.
        let TypePath {
            attrs,
            qself,
            mut path,
        } = syn::parse2(stream_of(tokens)).map_err(|_| {
            error(
                tokens,
                format!("expected a kernel's path or a variable: {FORM}"),
            )
        })?;
        for segment in &mut path.segments {
            if let PathArguments::AngleBracketed(arguments) = &mut segment.arguments {
                arguments.colon2_token = Some(Token![::](arguments.lt_token.span));
            }
        }
        Ok(Expr::Path(ExprPath { attrs, qself, path }))
    })
}

/// What stands between the `<<<` and `>>>` of `chevrons`.
fn parse_sizes(chevrons: &[TokenTree]) -> syn::Result<Vec<Expr>> {
    let closers = chevrons
        .iter()
        .rev()
        .take_while(|token| is(token, '>'))
        .count();
    let miscounted = |count: usize, side: &[TokenTree], verb: &str, symbol: char| {
        error(
            side,
            format!("a launch {verb} with three `{symbol}`, not {count}: {FORM}"),
        )
    };
    let closing = &chevrons[chevrons.len() - closers..];
    if closers < 3 {
        return Err(miscounted(closers, closing, "closes", '>'));
    }
    let (inside, last_three) = chevrons[3..].split_at(chevrons.len() - 6);
    // A fourth `<` or `>` may belong to a type, so it is blamed only if the sizes don't parse.
    let openers = chevrons.iter().take_while(|token| is(token, '<')).count();
    expressions(stream_of(inside), last_three[0].span()).map_err(|cause| match (openers, closers) {
        (4.., _) => miscounted(openers, &chevrons[..openers], "opens", '<'),
        (_, 4..) => miscounted(closers, closing, "closes", '>'),
        _ => cause,
    })
}

/// A list with commas. `end` is blamed for one that stops short.
fn expressions(tokens: TokenStream, end: Span) -> syn::Result<Vec<Expr>> {
    let mut group = proc_macro2::Group::new(Delimiter::Parenthesis, tokens);
    group.set_span(end);
    let parser = |input: syn::parse::ParseStream| {
        let list;
        syn::parenthesized!(list in input);
        Punctuated::<Expr, Token![,]>::parse_terminated(&list)
    };
    let mut list = parser.parse2(TokenTree::Group(group).into())?;
    list.iter_mut()
        .for_each(|expr| ShowGroups.visit_expr_mut(expr));
    Ok(list.into_iter().collect())
}
