//! Searching tokens for a name.

use proc_macro2::{Ident, TokenStream, TokenTree};

/// Whether any identifier in `tokens`, at any depth, passes the test.
pub(crate) fn mentions(tokens: TokenStream, test: impl Fn(&Ident) -> bool + Copy) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(word) => test(&word),
        TokenTree::Group(group) => mentions(group.stream(), test),
        _ => false,
    })
}
