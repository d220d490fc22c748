//! Grafts parts of the repository's kernels onto each other. Unlike damaged tokens, the results
//! parse, and so reach all three emitters.

use std::path::Path;

use fastrand::Rng;
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Expr, ImplItemFn, ItemFn, Pat, Stmt, Type};

use super::tokens::Mutator;
use super::{as_item, assert_all_expand, random};
use crate::emit;
use crate::runtime_path::Runtime;

/// Longer functions take longer to expand, and hold nothing new.
const LONGEST_FUNCTION: usize = 700;

#[derive(Default)]
struct Corpus {
    functions: Vec<ItemFn>,
    statements: Vec<Stmt>,
    expressions: Vec<Expr>,
    patterns: Vec<Pat>,
    types: Vec<Type>,
    is_in_function: bool,
}

fn is_ours(attribute: &Attribute) -> bool {
    attribute.path().is_ident("kernel") || attribute.path().is_ident("device")
}

impl Corpus {
    fn read(&mut self, path: &Path) {
        if let Ok(entries) = path.read_dir() {
            let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
            paths.sort();
            paths.iter().for_each(|path| self.read(path));
        } else if path.extension().is_some_and(|extension| extension == "rs")
            && let Ok(file) = syn::parse_file(&std::fs::read_to_string(path).unwrap())
        {
            self.visit_file(&file);
        }
    }
}

/// The hooks that collect each kind of node, and that replace one.
macro_rules! nodes {
    ($($list:ident: $node:ty, $visit:ident, $visit_mut:ident;)*) => {
        impl Visit<'_> for Corpus {
            fn visit_item_fn(&mut self, function: &ItemFn) {
                let outer = self.is_in_function;
                self.is_in_function = function.attrs.iter().any(is_ours);
                if self.is_in_function && quote!(#function).to_string().len() < LONGEST_FUNCTION {
                    self.functions.push(function.clone());
                }
                visit::visit_item_fn(self, function);
                self.is_in_function = outer;
            }

            fn visit_impl_item_fn(&mut self, method: &ImplItemFn) {
                self.visit_item_fn(&syn::parse_quote!(#method));
            }

            $(fn $visit(&mut self, node: &$node) {
                self.$list.extend(self.is_in_function.then(|| node.clone()));
                visit::$visit(self, node);
            })*
        }

        impl VisitMut for Grafter<'_> {
            $(fn $visit_mut(&mut self, node: &mut $node) {
                self.met += 1;
                if self.met == self.target {
                    *node = self.random.choice(&self.corpus.$list).unwrap().clone();
                } else {
                    visit_mut::$visit_mut(self, node);
                }
            })*
        }
    };
}

nodes! {
    statements: Stmt, visit_stmt, visit_stmt_mut;
    expressions: Expr, visit_expr, visit_expr_mut;
    patterns: Pat, visit_pat, visit_pat_mut;
    types: Type, visit_type, visit_type_mut;
}

/// Replaces the node whose number is `target`, counting from 1.
struct Grafter<'a> {
    corpus: &'a Corpus,
    random: Rng,
    met: usize,
    target: usize,
}

impl Grafter<'_> {
    fn function(&mut self) -> ItemFn {
        let mut function = self.random.choice(&self.corpus.functions).unwrap().clone();
        // The first walk only counts the nodes.
        self.target = 0;
        for _ in 0..self.random.usize(2..6) {
            self.met = 0;
            self.visit_item_fn_mut(&mut function);
            self.target = self.random.usize(..=self.met);
        }
        function
    }
}

/// Whether a `compile_error!` points at the attribute, and not at the user's code.
fn has_unlocated_error(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => has_unlocated_error(group.stream()),
        TokenTree::Ident(name) => {
            name == "compile_error" && name.span().byte_range() == Span::call_site().byte_range()
        }
        _ => false,
    })
}

fn expand(tokens: TokenStream, rt: &Runtime) -> Option<TokenStream> {
    // Read from text, as a user's file is, every token has a place of its own.
    let mut function: ItemFn = syn::parse2(as_item(tokens.to_string().parse().ok()?)?).ok()?;
    let attribute = function
        .attrs
        .remove(function.attrs.iter().position(is_ours)?);
    let options = attribute
        .meta
        .require_list()
        .map(|list| list.tokens.clone());
    let emit = if attribute.path().is_ident("kernel") {
        emit::kernel
    } else {
        emit::device
    };
    let output = emit(
        options.unwrap_or_default(),
        function.into_token_stream(),
        rt,
    );
    assert!(
        !has_unlocated_error(output.clone()),
        "an error has no place in `{output}`"
    );
    Some(output)
}

#[test]
fn grafted_functions() {
    let (rt, mut corpus) = (Runtime::find(), Corpus::default());
    for folder in ["../examples", "../tests"] {
        corpus.read(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder));
    }
    let (corpus, mut mutator) = (&corpus, Mutator::new());
    let mut grafter = Grafter {
        corpus,
        random: random(),
        met: 0,
        target: 0,
    };
    let next_input = || {
        let tokens = grafter.function().into_token_stream();
        if grafter.random.bool() {
            mutator.mutate(&tokens)
        } else {
            tokens
        }
    };
    assert_all_expand::<syn::File>(next_input, |tokens| expand(tokens, &rt));
}
