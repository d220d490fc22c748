//! Working copies of the variables that decide when a divergent loop ends.
//!
//! A variable that is used after the loop must keep its value in the lanes that have left, so each
//! write waits for the mask, and the next mask for that write. The loop works on a copy that needs no
//! such care, and the variable follows it at leisure.

use quote::ToTokens;
use syn::{Block, Expr, Stmt};

use super::facts::{Choice, Key};
use super::output::words_in;
use super::value::{Data, Shape, Value};
use super::variable::{Binding, Variable};
use super::{Lowered, Lowering};

#[derive(Clone, Copy)]
pub(super) struct Mirror {
    copy: Variable,
    original: Variable,
}

/// The loop's own condition, and those of the `if`s that stand directly in it.
fn conditions<'e>(looping: &'e Expr, body: &'e Block) -> impl Iterator<Item = &'e Expr> {
    let statements = body.stmts.iter().filter_map(|statement| match statement {
        Stmt::Expr(expr @ Expr::If(_), _) => Some(expr),
        _ => None,
    });
    statements.chain([looping]).filter_map(|expr| match expr {
        Expr::If(it) => Some(&*it.cond),
        Expr::While(it) => Some(&*it.cond),
        _ => None,
    })
}

impl Lowering<'_> {
    /// Declares the copies, in a scope that must end with the loop; `frame` is the loop's.
    pub(super) fn mirror_variables(
        &mut self,
        looping: &Expr,
        body: &Block,
        frame: Key,
    ) -> Lowered<()> {
        let key = Key::of(looping);
        if self.facts.chosen(key, Choice::BlockLevel) {
            return Ok(());
        }
        let names = conditions(looping, body).flat_map(|it| words_in(&it.to_token_stream()));
        for (number, name) in names.enumerate() {
            // A copy outlives nothing, so a name that comes again is passed over.
            if let Some(&Binding::Variable(original)) = self.scopes.get(&name)
                && self.outlives(original, frame)
                && let Value::Data(
                    data @ Data {
                        shape: Shape::Lanes,
                        primitive: true,
                        ..
                    },
                ) = self.read(original)
            {
                let value = Some(Value::Data(data));
                let copy = self.declare(key.part(7).part(number), value, None, looping)?;
                self.scopes.declare(&name, Binding::Variable(copy));
                self.mirrors.push(Mirror { copy, original });
            }
        }
        Ok(())
    }

    /// Follows a write to `variable`, if that is a copy.
    pub(super) fn reflect(&mut self, variable: Variable, source: &impl ToTokens) -> Lowered<()> {
        match self.mirrors.iter().find(|mirror| mirror.copy == variable) {
            Some(&Mirror { copy, original }) => {
                let value = self.read(copy);
                self.assign(original, value, source)
            }
            None => Ok(()),
        }
    }
}
