//! Blocks, statements, branches and loops.

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::visit::{self, Visit};
use syn::{Attribute, Block, Expr, ExprIf, ExprMatch, Item, Label, Lifetime, Local, Pat, Stmt};

use super::{Describer, Node, Refusal, Target, number, optional, refuse};
use crate::syntax::shared::SharedDeclaration;
use crate::syntax::{constructed_name, mentions, take_attributes, unwrapped};

fn conditions(attrs: &[Attribute]) -> Vec<&Attribute> {
    attrs
        .iter()
        .filter(|attr| attr.path().is_ident("cfg"))
        .collect()
}

/// Refuses `#[cfg]` on anything but a statement, since a question about it could fail to compile.
pub(super) fn check_conditions(body: &Block) -> Result<(), Refusal> {
    /// The attributes of the statements that are open, and the first other one.
    struct Finder(Vec<String>, Option<Attribute>);
    fn place(attr: &Attribute) -> String {
        format!("{:?}", attr.pound_token.span)
    }
    impl Visit<'_> for Finder {
        fn visit_stmt(&mut self, statement: &Stmt) {
            let attrs = match statement {
                Stmt::Local(it) => it.attrs.clone(),
                Stmt::Macro(it) => it.attrs.clone(),
                Stmt::Expr(it, _) => take_attributes(&mut it.clone()),
                Stmt::Item(_) => return,
            };
            self.0.extend(attrs.iter().map(place));
            visit::visit_stmt(self, statement);
        }

        fn visit_attribute(&mut self, attr: &Attribute) {
            if attr.path().is_ident("cfg") && !self.0.contains(&place(attr)) {
                self.1.get_or_insert_with(|| attr.clone());
            }
        }
    }
    let mut finder = Finder(Vec::new(), None);
    if mentions(body.to_token_stream(), |word| word == "cfg") {
        finder.visit_block(body);
    }
    finder.1.map_or(Ok(()), |attr| {
        refuse(
            &attr,
            "`#[cfg]` inside a statement",
            "put it on the whole statement, or use `if cfg!(..)`",
        )
    })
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
        let number = label.map(|label| self.open(Some(label), false).into_token_stream());
        let content = self.answering_within(TokenStream::new(), items, |describer| {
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
                    statements.push(self.under(&local.attrs, |describer| describer.local(local))?);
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
            let attrs = if is_loop {
                take_attributes(&mut expr.clone())
            } else {
                take_attributes(&mut expr)
            };
            if has_value && position + 1 == all.len() && conditions(&attrs).is_empty() {
                let node = self.expr_at(&expr, at)?;
                tail = Some(quote!(&#node));
            } else {
                statements.push(self.under(&attrs, |describer| {
                    describer
                        .expr_at(&expr, at)
                        .map(|node| quote!(S::Expr(#node)))
                })?);
            }
        }
        let tail = optional(tail);
        Ok(quote!(&[#(#statements),*], #tail))
    }

    /// A statement that `#[cfg]` may remove, with its questions.
    fn under(&mut self, attrs: &[Attribute], describe: impl FnOnce(&mut Self) -> Node) -> Node {
        let conditions = conditions(attrs);
        if conditions.is_empty() {
            return describe(self);
        }
        let (rt, variables) = (self.rt, self.variables.len());
        let scope = self.scopes.open();
        let node =
            self.answering_within(quote!(#(#conditions)*), TokenStream::new(), |describer| {
                let (question, statement) = (
                    describer.ask(&quote!(#rt::Answer::Present)),
                    describe(describer)?,
                );
                Ok(quote!(S::Conditional(#question, &#statement)))
            });
        let declares = self.variables[variables..]
            .iter()
            .any(|it| self.scopes.get(&it.name) >= Some(&variables));
        self.scopes.close(scope);
        if declares {
            return refuse(
                &conditions[0],
                "a `let` under `#[cfg]`",
                "write `let x = if cfg!(..) { .. } else { .. };`",
            );
        }
        node
    }

    fn local(&mut self, local: &Local) -> Node {
        let at = self.spot(local);
        if let Some(Ok(SharedDeclaration { name, ty })) = SharedDeclaration::of(local) {
            let (ty, variable) = (self.ty(&ty)?, self.declare(&name, true));
            return Ok(quote!(S::Shared(#at, #variable, #ty)));
        }
        if let Some((otherwise, _)) = local.init.as_ref().and_then(|init| init.diverge.as_ref()) {
            return refuse(otherwise, "`let .. else`", "use `match` or `if`");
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
        if let Expr::Let(test) = unwrapped(&it.cond) {
            let (pattern, value, then) = (&test.pat, &test.expr, &it.then_branch);
            let otherwise = otherwise.map_or_else(|| quote!({}), ToTokens::to_token_stream);
            return self
                .matching(&syn::parse_quote!(match #value { #pattern => #then, _ => #otherwise }));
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
                    0 => describer.pattern(pattern)?,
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
        let (attrs, label, block) = match it {
            Expr::Loop(it) => (&it.attrs, &it.label, &it.body),
            Expr::While(it) => (&it.attrs, &it.label, &it.body),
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
            if let Expr::While(it) = it {
                let condition = describer.expr(&it.cond)?;
                header = quote!(t::Header::While(#condition));
            }
            let (body, unroll) = (describer.body(block)?, optional(unroll));
            describer.targets.pop();
            let name = label.as_ref().map_or("loop".to_owned(), |label| label.name.ident.unraw().to_string());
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
