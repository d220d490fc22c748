//! The form of a function that is exported as CUDA C++: its syntax as static data, and a few
//! questions for rustc.
//!
//! The body is not compiled a second time. The runtime infers its types, and rustc is asked only
//! about callees, named types and constants. A question must never fail to compile where the body
//! does, so a function in which one might is refused instead, and fails only when it is exported.

mod call;
mod chain;
mod configuration;
mod constants;
mod control;
mod expression;
mod extensions;
mod macros;
mod namesakes;
mod pattern;
mod types;

use std::rc::Rc;

use proc_macro2::{Literal, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Block, Ident, ReceiverKind, ReturnType};

use self::configuration::{Configuration, USE_CFG_MACRO, configurations};
use self::extensions::Extensions;
use self::namesakes::Namesakes;
use super::spots::Spots;
use super::threads::Slots;
use crate::analysis::Scopes;
use crate::runtime_path::Runtime;
use crate::source_file;
use crate::syntax::{Extent, Function, ParamKind, doc_lines};

/// A construct with no CUDA form.
struct Refusal {
    at: Extent,
    construct: String,
    fix: &'static str,
}

/// An expression that builds a node of the runtime's `tree`.
type Node = Result<TokenStream, Refusal>;

fn refuse<T>(at: &impl ToTokens, construct: &str, fix: &'static str) -> Result<T, Refusal> {
    Err(Refusal {
        at: Extent::of(at),
        construct: construct.to_owned(),
        fix,
    })
}

struct Variable {
    name: Ident,
    mutable: bool,
    lent: bool,
}

/// A loop or a labelled block that is open.
struct Target {
    label: usize,
    name: Option<Ident>,
    is_loop: bool,
}

struct Describer<'a> {
    function: &'a Function,
    rt: &'a Runtime,
    spots: &'a mut Spots,
    slots: Slots,
    namesakes: Rc<Namesakes>,
    extensions: Rc<Extensions>,
    scopes: Scopes<usize>,
    variables: Vec<Variable>,
    targets: Vec<Target>,
    in_closure: bool,
    /// The last number given to an expression, a label or a question.
    numbered: usize,
    /// Statements that answer the questions so far.
    answers: TokenStream,
    /// The names that have stood alone as types, and so need no generic arguments.
    whole_types: Vec<Ident>,
    /// Questions about the types whose methods may be those of a trait of the user's.
    bounded: Vec<Literal>,
}

/// The variable that holds the runtime's `&mut Facts`.
pub(super) fn facts() -> Ident {
    Ident::new("facts", Span::mixed_site())
}

/// A block that fills in [`facts`]. It needs the threads form's preamble in scope.
pub(super) fn form(
    function: &Function,
    rt: &Runtime,
    spots: &mut Spots,
    slots: Slots,
) -> TokenStream {
    let configurations = configurations(&function.body).and_then(|all| {
        if all.len() > 1 && slots.has_repeats() {
            let construct = "`#[cfg]` beside calls that a macro repeats";
            return refuse(&function.name, construct, USE_CFG_MACRO);
        }
        Ok(all)
    });
    let configurations = match configurations {
        Ok(all) => all,
        Err(refusal) => return refusal.into_block(rt, spots),
    };
    let namesakes = Namesakes::around(&function.name, rt);
    let describe = |Configuration { condition, body }| {
        let describer = Describer {
            function,
            rt,
            spots,
            slots: slots.clone(),
            namesakes: Rc::clone(&namesakes),
            extensions: Extensions::around(function.name.span().local_file()),
            scopes: Scopes::new(),
            variables: Vec::new(),
            targets: Vec::new(),
            in_closure: false,
            numbered: 0,
            answers: TokenStream::new(),
            whole_types: Vec::new(),
            bounded: Vec::new(),
        };
        let block = describer.into_block(&body);
        quote!(#condition #block)
    };
    let blocks: TokenStream = configurations.into_iter().map(describe).collect();
    quote!({ #blocks })
}

impl Refusal {
    fn into_block(self, rt: &Runtime, spots: &mut Spots) -> TokenStream {
        let (facts, at, construct, fix) =
            (facts(), spots.at(self.at, ""), self.construct, self.fix);
        quote!({
            static REFUSAL: #rt::tree::Refusal = #rt::tree::Refusal { at: #at, construct: #construct, fix: #fix };
            #facts.refuse(&REFUSAL);
        })
    }
}

/// A part of a device function's summary, through which its callers reach `form`.
pub(super) fn summary(form: &TokenStream, rt: &Runtime) -> TokenStream {
    let facts = facts();
    // The type has a block to itself, so that nobody else can put a closure in it.
    quote_spanned! {Span::mixed_site()=>
        match move |#facts: &mut #rt::Facts| #form {
            closure => {
                struct __Closure<F>(F);
                unsafe impl<F: ::core::ops::Fn(&mut #rt::Facts) + ::core::marker::Copy> #rt::CapturesOnlySlots for __Closure<F> {
                    type Closure = F;
                }
                #rt::Described(__Closure(closure))
            }
        }
    }
}

fn number(value: usize) -> Literal {
    Literal::usize_unsuffixed(value)
}

fn optional(node: Option<TokenStream>) -> TokenStream {
    node.map_or_else(|| quote!(None), |node| quote!(Some(#node)))
}

impl Describer<'_> {
    fn into_block(mut self, body: &Block) -> TokenStream {
        let tree = match self.function(body) {
            Ok(tree) => tree,
            Err(refusal) => return refusal.into_block(self.rt, self.spots),
        };
        let (facts, rt, answers) = (facts(), self.rt, self.answers);
        quote!({
            #facts.tree({
                use #rt::tree::{Function, Expr as E, Kind as K, Pattern as P, Statement as S, Type as T};
                use #rt::tree as t;
                use ::core::option::Option::{None, Some};
                static TREE: Function = #tree;
                &TREE
            });
            #answers
        })
    }

    fn function(&mut self, body: &Block) -> Node {
        let function = self.function;
        let mut params = Vec::new();
        if let Some(receiver) = &function.receiver {
            let owner = self.named_type(&syn::parse_quote!(Self));
            let ty = match &receiver.kind {
                ReceiverKind::Value => owner,
                ReceiverKind::Reference(_, _, mutability) => {
                    let mutable = mutability.is_some();
                    quote!(T::Reference(#mutable, &#owner))
                }
                _ => {
                    return refuse(
                        receiver,
                        "this kind of `self`",
                        "take `self`, `&self` or `&mut self`",
                    );
                }
            };
            let variable = self.declare(&receiver.self_token.into(), receiver.mutability.is_some());
            params.push(quote!((P::Bind(#variable, &P::Wild), #ty)));
        }
        for (position, param) in function.params.iter().enumerate() {
            let target = self.ty(&param.ty)?;
            self.lay_out_tuple(position, &param.ty);
            let ty = match param.kind {
                ParamKind::Value => target,
                ParamKind::Read => quote!(T::Reference(false, &#target)),
                ParamKind::Write => quote!(T::Reference(true, &#target)),
            };
            let pattern = self.pattern(&param.pattern)?;
            params.push(quote!((#pattern, #ty)));
        }
        let output = match &function.output {
            ReturnType::Default => quote!(T::Tuple(&[])),
            ReturnType::Type(_, ty) => self.ty(ty)?,
        };
        self.note_bounded_parameters();
        let block = self.block(body, None)?;
        let bounded = std::mem::take(&mut self.bounded);
        // The table of spots has the text of the body alone.
        let (rt, span) = (self.rt, function.name.span());
        let at = source_file::location(span, span, &function.name.to_string(), rt);
        let body = self.node(
            Some(quote!(&#rt::Spot { location: *#at, name: "" })),
            &block,
        );
        let declares_shared = !function.shared.is_empty();
        let variables = self.variables.iter().map(
            |Variable {
                 name,
                 mutable,
                 lent,
             }| {
                let name = name.unraw().to_string();
                quote!(t::Variable { name: #name, mutable: #mutable, lent: #lent })
            },
        );
        let (name, docs) = (
            function.name.unraw().to_string(),
            doc_lines(&function.attrs),
        );
        Ok(quote!(Function {
            name: #name,
            docs: &[#(#docs),*],
            variables: &[#(#variables),*],
            params: &[#(#params),*],
            output: #output,
            bounded: &[#(#bounded),*],
            declares_shared: #declares_shared,
            body: #body,
        }))
    }

    fn next_number(&mut self) -> usize {
        self.numbered += 1;
        self.numbered
    }

    fn node(&mut self, at: Option<TokenStream>, kind: &TokenStream) -> TokenStream {
        let (id, at) = (number(self.next_number()), optional(at));
        quote!(E(#id, #at, #kind))
    }

    fn spot(&mut self, code: &impl ToTokens) -> TokenStream {
        self.spots.at(Extent::of(code), "")
    }

    fn declare(&mut self, name: &Ident, mutable: bool) -> Literal {
        self.scopes.declare(name, self.variables.len());
        self.variables.push(Variable {
            name: name.clone(),
            mutable,
            lent: false,
        });
        number(self.variables.len() - 1)
    }

    fn scoped<R>(&mut self, describe: impl FnOnce(&mut Self) -> R) -> R {
        let scope = self.scopes.open();
        let result = describe(self);
        self.scopes.close(scope);
        result
    }

    /// Has `answer`, an expression of the runtime's `Answer`, evaluated. Returns its question.
    fn ask(&mut self, answer: &TokenStream) -> Literal {
        let (facts, question) = (facts(), number(self.next_number()));
        self.answers
            .extend(quote!(#facts.answer(#question, #answer);));
        question
    }

    /// Puts the answers that `describe` asks for in a block, after these items.
    fn answering_after<R>(
        &mut self,
        items: TokenStream,
        describe: impl FnOnce(&mut Self) -> R,
    ) -> R {
        let outer = std::mem::take(&mut self.answers);
        let result = describe(self);
        let inner = std::mem::replace(&mut self.answers, outer);
        if !inner.is_empty() {
            self.answers.extend(quote!({ #items #inner }));
        }
        result
    }

    fn all<'t, T: 't>(
        &mut self,
        each: impl IntoIterator<Item = &'t T>,
        mut describe: impl FnMut(&mut Self, &'t T) -> Node,
    ) -> Node {
        let nodes = each.into_iter().map(|item| describe(self, item));
        let nodes = nodes.collect::<Result<Vec<_>, _>>()?;
        Ok(quote!(&[#(#nodes),*]))
    }
}
