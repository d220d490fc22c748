//! Damages tokens at random.

use fastrand::Rng;
use proc_macro2::{Group, TokenStream, TokenTree};
use quote::quote;

pub(super) struct Mutator {
    random: Rng,
    spares: Vec<TokenTree>,
}

impl Mutator {
    pub(super) fn new() -> Self {
        let spares = quote!(< > , ; : . = & - # ! () [] {} (1, 2) 0 1.5 "text" _ N r#fn fn const mut self as
            999999999999999999999999999999999999999999 7weird);
        Self {
            random: super::random(),
            spares: spares.into_iter().collect(),
        }
    }

    fn below(&mut self, bound: usize) -> usize {
        self.random.usize(..bound)
    }

    pub(super) fn mutate(&mut self, tokens: &TokenStream) -> TokenStream {
        (0..=self.below(3)).fold(tokens.clone(), |tokens, _| self.edit(tokens))
    }

    fn edit(&mut self, tokens: TokenStream) -> TokenStream {
        let mut tokens: Vec<_> = tokens.into_iter().collect();
        let (at, spare) = (self.below(tokens.len() + 1), self.below(self.spares.len()));
        let spare = self.spares[spare].clone();
        match (tokens.get(at), self.below(5)) {
            (Some(TokenTree::Group(group)), 1..) => {
                tokens[at] = Group::new(group.delimiter(), self.edit(group.stream())).into();
            }
            (Some(_), 0 | 1) => drop(tokens.remove(at)),
            (Some(_), 2) => tokens[at] = spare,
            (Some(_), 3) => tokens.truncate(at),
            _ => tokens.insert(at, spare),
        }
        tokens.into_iter().collect()
    }
}
