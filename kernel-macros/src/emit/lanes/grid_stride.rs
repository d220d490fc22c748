//! Grid-stride loops, which the whole block runs together.
//!
//! One gang alone would take a few bytes from each of many distant pages. A turn of all the gangs
//! takes a long run of neighbours.

use quote::ToTokens;
use syn::{BinOp, Block, Expr, Local, Stmt};

use super::facts::Choice;
use super::frames::Kind;
use super::value::{Data, Shape, Value};
use super::variable::Binding;
use super::{Lowering, Strategy};
use crate::analysis::bindings;
use crate::syntax::{as_name, mentions};

impl Lowering<'_> {
    /// Goes by names, since it only decides what is quicker.
    pub(super) fn spans_grid(&self, expr: &Expr) -> bool {
        mentions(expr.to_token_stream(), |word| {
            word == "gridDim" || self.grid_sizes.contains(word)
        })
    }

    pub(super) fn note_grid_sizes(&mut self, local: &Local) {
        if local
            .init
            .as_ref()
            .is_some_and(|init| self.spans_grid(&init.expr))
        {
            let names = bindings(&local.pat).into_iter().map(|it| it.ident.clone());
            self.grid_sizes.extend(names);
        }
    }

    /// Whether a statement of the body moves a ramp on by the size of the grid.
    pub(super) fn strides_grid(&mut self, body: &Block) -> bool {
        body.stmts.iter().any(|statement| {
            let Stmt::Expr(Expr::Binary(it), _) = statement else {
                return false;
            };
            let counter = as_name(&it.left).and_then(|name| self.scopes.get(name));
            let (BinOp::AddAssign(_), Some(&Binding::Variable(counter))) = (it.op, counter) else {
                return false;
            };
            self.spans_grid(&it.right)
                && matches!(
                    self.read(counter),
                    Value::Data(Data {
                        shape: Shape::Ramp { .. },
                        ..
                    })
                )
        })
    }

    /// Lifts the innermost construct, which is such a loop, unless a gang-level loop is around it.
    pub(super) fn lift_grid_stride(&mut self) {
        let open = || self.frames.iter().filter(|frame| !frame.block_level);
        let repeating = open().filter(|frame| matches!(frame.kind, Kind::Loop | Kind::Scalar));
        if self.strategy != Strategy::OneGang && repeating.count() == 1 {
            for frame in open() {
                self.facts.propose(frame.construct, Choice::BlockLevel);
            }
        }
    }
}
