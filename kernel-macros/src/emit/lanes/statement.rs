//! Blocks and their statements.

use quote::ToTokens;
use syn::{Attribute, Block, Local, Pat, Stmt};

use super::value::{Pointer, Spread, Value};
use super::variable::Binding;
use super::{Lowered, Lowering, MOST_SLOTS, refuse};
use crate::syntax::shared::SharedDeclaration;
use crate::syntax::{Extent, Role};

impl Lowering<'_> {
    /// `wanted` says whether anything uses the block's value.
    pub(super) fn block(&mut self, block: &Block, wanted: bool) -> Lowered {
        let (scope, outer) = (self.scopes.open(), self.statement);
        let mut value = Value::Unit;
        for (number, statement) in block.stmts.iter().enumerate() {
            self.statement = self.facts.extent_of(statement);
            if self.slots.len() > MOST_SLOTS {
                return refuse(
                    statement,
                    "it is too long to compile in reasonable time; move parts into device functions",
                );
            }
            self.looked_ahead.clear();
            let is_tail =
                number + 1 == block.stmts.len() && matches!(statement, Stmt::Expr(_, None));
            let lowered = match statement {
                Stmt::Local(local) => self.local(local).map(|()| Value::Unit)?,
                Stmt::Expr(expr, _) => self.expr(expr, wanted && is_tail)?,
                Stmt::Macro(call) => self.macro_call(&call.mac)?,
                Stmt::Item(item) => {
                    return refuse(item, "an item or a macro is declared among the statements");
                }
            };
            match lowered {
                _ if matches!(value, Value::Never) => self.discard(lowered),
                Value::Never => value = lowered,
                _ if is_tail && wanted => value = lowered,
                _ => self.discard(lowered),
            }
        }
        self.scopes.close(scope);
        self.statement = outer;
        Ok(value)
    }

    fn local(&mut self, local: &Local) -> Lowered<()> {
        if let Some(Ok(declaration)) = SharedDeclaration::of(local) {
            self.needs_the_block(local)?;
            self.shared(declaration);
            return Ok(());
        }
        self.note_grid_sizes(local);
        match &local.init {
            Some(init) if init.diverge.is_some() => refuse(local, "it uses `let`-`else`"),
            Some(init) => {
                let pattern = match &local.pat {
                    Pat::Type(typed) => &typed.pat,
                    pattern => pattern,
                };
                if let Pat::Tuple(parts) = pattern
                    && !parts.elems.iter().any(|part| matches!(part, Pat::Rest(_)))
                {
                    self.expect_tuple(&init.expr, parts.elems.len());
                }
                let value = self.expr(&init.expr, !matches!(local.pat, Pat::Wild(_)))?;
                self.bind(&local.pat, Some(value))
            }
            None => self.bind(&local.pat, None),
        }
    }

    fn shared(&mut self, declaration: SharedDeclaration) {
        let (name, spot) = (
            self.fresh("shared"),
            self.spots
                .unique(Extent::of(&declaration.name), &declaration.name.to_string()),
        );
        let ty = &declaration.ty;
        let view = match (declaration.dynamic_element(), self.function.role) {
            (Some(element), _) => code!(block.dynamic_shared::<#element>(#spot)),
            (None, Role::Kernel) => code!(block.shared::<#ty>(#spot, "")),
            (None, Role::Device) => {
                code!(block.shared::<#ty>(#spot, ::core::any::type_name_of_val(&|| ())))
            }
        };
        self.out.setup.extend(code!(let #name = #view;));
        let pointer = Pointer {
            spread: Spread::Block,
            code: name.into_token_stream(),
            real: false,
            writable: true,
            ty: Some(declaration.ty),
        };
        self.scopes
            .declare(&declaration.name, Binding::Shared(pointer));
    }
}

/// The first `#[cfg]` in the body. rustc applies it only after the macro has run.
pub(super) fn conditional_code(body: &Block) -> Option<&Attribute> {
    struct Finder<'ast>(Option<&'ast Attribute>);
    impl<'ast> syn::visit::Visit<'ast> for Finder<'ast> {
        fn visit_attribute(&mut self, attribute: &'ast Attribute) {
            self.0 = self
                .0
                .or(Some(attribute).filter(|it| it.path().is_ident("cfg")));
        }
    }
    let mut finder = Finder(None);
    syn::visit::Visit::visit_block(&mut finder, body);
    finder.0
}
