//! `#[cfg]` inside a body. A macro can't tell which conditions hold, so it describes the body once
//! for each way that they may turn out, and rustc keeps one of the descriptions.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::visit::Visit;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Block, Expr, Item, MetaList, PatStruct, Stmt};

use super::{Refusal, refuse};
use crate::syntax::mentions;

/// Each one doubles the descriptions.
const MOST_PREDICATES: usize = 6;

pub(super) const USE_CFG_MACRO: &str = "write it with `if cfg!(..)`";

/// The body as rustc sees it wherever `condition` holds.
pub(super) struct Configuration {
    /// A `#[cfg]`, or nothing.
    pub(super) condition: TokenStream,
    pub(super) body: Block,
}

pub(super) fn configurations(body: &Block) -> Result<Vec<Configuration>, Refusal> {
    let (mut predicates, mut spellings) = (Vec::new(), Vec::new());
    for attr in conditions_in(body) {
        let Some(Condition { predicate, .. }) = Condition::of(&attr) else {
            return refuse(&attr, "`cfg` inside `#[cfg_attr]`", USE_CFG_MACRO);
        };
        if !spellings.contains(&predicate.to_string()) {
            spellings.push(predicate.to_string());
            predicates.push(predicate);
        }
        if predicates.len() > MOST_PREDICATES {
            let construct = format!("a function with over {MOST_PREDICATES} different `#[cfg]`s");
            return refuse(&attr, &construct, USE_CFG_MACRO);
        }
    }
    let configuration = |choice: usize| {
        let holds = |at: &usize| choice >> at & 1 == 1;
        let holding = (0..spellings.len()).filter(holds);
        let mut stripper = Stripper(holding.map(|at| &*spellings[at]).collect());
        let mut body = body.clone();
        if predicates.is_empty() {
            let condition = TokenStream::new();
            return Ok(Configuration { condition, body });
        }
        stripper.visit_block_mut(&mut body);
        if let Some(left) = conditions_in(&body).iter().find(|it| stripper.fails(it)) {
            return refuse(left, "`#[cfg]` in this place", USE_CFG_MACRO);
        }
        let terms = predicates.iter().enumerate().map(|(at, predicate)| {
            if holds(&at) {
                quote!(all(#predicate))
            } else {
                quote!(not(#predicate))
            }
        });
        let condition = quote!(#[cfg(all(#(#terms),*))]);
        Ok(Configuration { condition, body })
    };
    (0..1 << predicates.len()).map(configuration).collect()
}

/// Whether the arguments of a macro have a `#[cfg]`, at any depth.
pub(super) fn has_condition(tokens: TokenStream) -> bool {
    let mut follows_pound = false;
    tokens.into_iter().any(|token| {
        let is_pound = matches!(&token, TokenTree::Punct(it) if it.as_char() == '#');
        match (token, std::mem::replace(&mut follows_pound, is_pound)) {
            (TokenTree::Group(attr), true) => mentions(attr.stream(), |word| word == "cfg"),
            (TokenTree::Group(group), false) => has_condition(group.stream()),
            _ => false,
        }
    })
}

/// A `#[cfg]` with its outermost `not` taken off, so that a pair of opposites counts once.
struct Condition {
    predicate: TokenStream,
    is_negated: bool,
}

impl Condition {
    fn of(attr: &Attribute) -> Option<Self> {
        let list = attr.meta.require_list().ok();
        let whole = list
            .filter(|list| list.path.is_ident("cfg"))?
            .tokens
            .clone();
        Some(match syn::parse2::<MetaList>(whole.clone()) {
            Ok(inner) if inner.path.is_ident("not") => Self {
                predicate: inner.tokens,
                is_negated: true,
            },
            _ => Self {
                predicate: whole,
                is_negated: false,
            },
        })
    }
}

/// The attributes that may remove code. Those of an item stay with it, for rustc to judge.
fn conditions_in(body: &Block) -> Vec<Attribute> {
    struct Finder(Vec<Attribute>);
    impl Visit<'_> for Finder {
        fn visit_attribute(&mut self, attr: &Attribute) {
            if mentions(attr.meta.to_token_stream(), |word| word == "cfg") {
                self.0.push(attr.clone());
            }
        }

        fn visit_item(&mut self, _: &Item) {}
    }
    let mut finder = Finder(Vec::new());
    finder.visit_block(body);
    finder.0
}

/// Removes what is left out when these predicates hold, and no others.
struct Stripper<'a>(Vec<&'a str>);

impl Stripper<'_> {
    fn fails(&self, attr: &Attribute) -> bool {
        Condition::of(attr)
            .is_some_and(|it| self.0.contains(&&*it.predicate.to_string()) == it.is_negated)
    }

    fn keeps(&self, node: &impl ToTokens) -> bool {
        let leading = |input: ParseStream<'_>| {
            let attrs = Attribute::parse_outer(input)?;
            input.parse::<TokenStream>().map(|_| attrs)
        };
        let attrs = leading.parse2(node.to_token_stream()).unwrap_or_default();
        !attrs.iter().any(|attr| self.fails(attr))
    }

    fn strip<T: ToTokens, P: Default>(&self, list: &mut Punctuated<T, P>) {
        let all = std::mem::take(list).into_pairs();
        list.extend(all.filter(|pair| self.keeps(pair.value())));
    }
}

impl VisitMut for Stripper<'_> {
    fn visit_block_mut(&mut self, block: &mut Block) {
        let stays = |statement: &Stmt| matches!(statement, Stmt::Item(_)) || self.keeps(statement);
        block.stmts.retain(stays);
        visit_mut::visit_block_mut(self, block);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Array(it) => self.strip(&mut it.elems),
            Expr::Tuple(it) => self.strip(&mut it.elems),
            Expr::Call(it) => self.strip(&mut it.args),
            Expr::MethodCall(it) => self.strip(&mut it.args),
            Expr::Struct(it) => self.strip(&mut it.fields),
            Expr::Closure(it) => self.strip(&mut it.inputs),
            Expr::Match(it) => it.arms.retain(|arm| self.keeps(arm)),
            _ => {}
        }
        visit_mut::visit_expr_mut(self, expr);
    }

    fn visit_pat_struct_mut(&mut self, pattern: &mut PatStruct) {
        self.strip(&mut pattern.fields);
        visit_mut::visit_pat_struct_mut(self, pattern);
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}
}
