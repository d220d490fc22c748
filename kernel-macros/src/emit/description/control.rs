//! Blocks, statements, branches and loops.

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Block, Expr, ExprIf, ExprMatch, Item, Label, Lifetime, Local, Pat, Stmt};

use super::{Describer, Node, Refusal, Target, chain, number, optional, refuse};
use crate::syntax::shared::SharedDeclaration;
use crate::syntax::{constructed_name, take_attributes};

/// What the labels in C++ are named after.
fn spelled(label: &Label) -> String {
    let name = label.name.ident.unraw().to_string();
    name.trim_start_matches('_').to_owned()
}

impl Describer<'_> {
    pub(super) fn block(&mut self, block: &Block, label: Option<&Label>) -> Node {
        let mut items = TokenStream::new();
        for statement in &block.stmts {
            match statement {
                Stmt::Item(item @ (Item::Const(_) | Item::Use(_) | Item::Type(_))) => {
                    items.extend(quote!(#[allow(dead_code, unused_imports)] #item));
                }
                Stmt::Item(Item::Macro(it)) => {
                    return refuse(
                        &it.mac.path,
                        "a custom macro",
                        "make it a `#[device]` function",
                    );
                }
                Stmt::Item(item) => {
                    return refuse(
                        item,
                        "an item in an inner block",
                        "move it to the top of the function, or outside",
                    );
                }
                _ => {}
            }
        }
        let number = label.map(|label| {
            let (number, name) = (self.open(Some(label), false), spelled(label));
            quote!((#number, #name))
        });
        let content = self.answering_after(items, |describer| {
            describer.scoped(|describer| describer.statements(&block.stmts))
        })?;
        if label.is_some() {
            self.targets.pop();
        }
        let label = optional(number);
        Ok(quote!(K::Block(#label, #content)))
    }

    /// The statements, a comma, and the tail.
    fn statements(&mut self, all: &[Stmt]) -> Node {
        let (mut statements, mut tail) = (Vec::new(), None);
        for (position, statement) in all.iter().enumerate() {
            let (mut expr, has_value) = match statement {
                Stmt::Item(_) => continue,
                Stmt::Local(local) => {
                    statements.push(self.local(local)?);
                    continue;
                }
                Stmt::Expr(expr, semicolon) => (expr.clone(), semicolon.is_none()),
                Stmt::Macro(it) => {
                    let (attrs, mac) = (it.attrs.clone(), it.mac.clone());
                    (
                        Expr::Macro(syn::ExprMacro { attrs, mac }),
                        it.semi_token.is_none(),
                    )
                }
            };
            let at = Some(self.spot(&expr));
            let is_loop = matches!(expr, Expr::Loop(_) | Expr::While(_) | Expr::ForLoop(_));
            // A loop keeps its attributes, for `#[unroll]`.
            if !is_loop {
                take_attributes(&mut expr);
            }
            let node = self.expr_at(&expr, at)?;
            if has_value && position + 1 == all.len() {
                tail = Some(quote!(&#node));
            } else {
                statements.push(quote!(S::Expr(#node)));
            }
        }
        let tail = optional(tail);
        Ok(quote!(&[#(#statements),*], #tail))
    }

    fn local(&mut self, local: &Local) -> Node {
        let at = self.spot(local);
        if let Some(Ok(SharedDeclaration { name, ty })) = SharedDeclaration::of(local) {
            let (ty, variable) = (self.ty(&ty)?, self.declare(&name, true));
            return Ok(quote!(S::Shared(#at, #variable, #ty)));
        }
        if let Some(init) = &local.init
            && let Some((_, otherwise)) = &init.diverge
        {
            let (value, otherwise) = (self.expr(&init.expr)?, self.expr(otherwise)?);
            let pattern = self.refutable_pattern(&local.pat, None)?;
            return Ok(quote!(S::LetElse(#at, #pattern, #value, #otherwise)));
        }
        let value = optional(
            local
                .init
                .as_ref()
                .map(|init| self.expr(&init.expr))
                .transpose()?,
        );
        let mut pattern = self.pattern(&local.pat)?;
        if let Some((variable, constructor)) = constructed_name(local)
            && let Some(slot) = self.slots.take(variable.span())
            && constructor != "Some"
        {
            let name = constructor.to_string();
            let question = self.ask(&quote!(#slot.type_named(#name)));
            pattern = quote!(P::Typed(&#pattern, T::Named(#question)));
        }
        Ok(quote!(S::Let(#at, #pattern, #value)))
    }

    fn body(&mut self, block: &Block) -> Node {
        let kind = self.block(block, None)?;
        Ok(self.node(None, &kind))
    }

    pub(super) fn conditional(&mut self, it: &ExprIf) -> Node {
        let otherwise = it.else_branch.as_ref().map(|(_, branch)| &**branch);
        if let Some(respelled) = chain::without_let(it) {
            return self.kind(&respelled);
        }
        let (condition, then) = (self.expr(&it.cond)?, self.body(&it.then_branch)?);
        let otherwise = self.child(otherwise)?;
        Ok(quote!(K::If(&#condition, &#then, #otherwise)))
    }

    pub(super) fn matching(&mut self, it: &ExprMatch) -> Node {
        let (value, mut left) = (self.expr(&it.expr)?, it.arms.len());
        let arms = self.all(&it.arms, |describer, arm| {
            left -= 1;
            let (pattern, guard) = match &arm.pat {
                Pat::Guard(guarded) => (&*guarded.pat, Some(&*guarded.guard)),
                pattern => (pattern, None),
            };
            describer.scoped(|describer| {
                let pattern = match left {
                    0 => describer.last_pattern(pattern)?,
                    _ => describer.refutable_pattern(pattern, guard)?,
                };
                let guard = optional(guard.map(|guard| describer.expr(guard)).transpose()?);
                let body = describer.expr(&arm.body)?;
                Ok(quote!(t::Arm { pattern: #pattern, guard: #guard, body: #body }))
            })
        })?;
        Ok(quote!(K::Match(&#value, #arms)))
    }

    pub(super) fn looping(&mut self, it: &Expr) -> Node {
        let respelled = match it {
            Expr::While(it) => chain::body_of_loop(it),
            _ => None,
        };
        let (attrs, label, block) = match it {
            Expr::Loop(it) => (&it.attrs, &it.label, &it.body),
            Expr::While(it) => (&it.attrs, &it.label, respelled.as_ref().unwrap_or(&it.body)),
            Expr::ForLoop(it) => (&it.attrs, &it.label, &it.body),
            _ => unreachable!("only loops are passed"),
        };
        let unroll = attrs
            .iter()
            .find(|attr| attr.path().is_ident("unroll"))
            .map(|attr| {
                let count = attr.parse_args::<syn::LitInt>();
                count
                    .as_ref()
                    .map_or("", syn::LitInt::base10_digits)
                    .to_token_stream()
            });
        self.scoped(|describer| {
            let mut header = quote!(t::Header::Forever);
            if let Expr::ForLoop(it) = it {
                let (values, pattern) = (describer.expr(&it.expr)?, describer.pattern(&it.pat)?);
                header = quote!(t::Header::For(#pattern, #values));
            }
            let number = describer.open(label.as_ref(), true);
            if let (Expr::While(it), None) = (it, &respelled) {
                let condition = describer.expr(&it.cond)?;
                header = quote!(t::Header::While(#condition));
            }
            let (body, unroll) = (describer.body(block)?, optional(unroll));
            describer.targets.pop();
            let name = label.as_ref().map_or("loop".to_owned(), spelled);
            Ok(quote!(K::Loop(&t::Loop { label: #number, name: #name, unroll: #unroll, header: #header, body: #body })))
        })
    }

    fn open(&mut self, label: Option<&Label>, is_loop: bool) -> Literal {
        let (name, label) = (
            label.map(|label| label.name.ident.clone()),
            self.next_number(),
        );
        self.targets.push(Target {
            label,
            name,
            is_loop,
        });
        number(label)
    }

    /// The label that `jump` goes to.
    pub(super) fn target(&self, name: Option<&Lifetime>, jump: &Expr) -> Result<Literal, Refusal> {
        let found = self.targets.iter().rev().find(|target| match name {
            Some(name) => target.name.as_ref() == Some(&name.ident),
            None => target.is_loop,
        });
        match found {
            Some(target) => Ok(number(target.label)),
            None => refuse(jump, "a jump out of no loop", "put it in a loop"),
        }
    }
}
