//! `match`, as a chain of branches.

use syn::{Arm, BinOp, Expr, ExprMatch, Pat};

use super::expression::Computed;
use super::facts::Key;
use super::value::{Data, Shape, Value};
use super::variable::Binding;
use super::{Lowered, Lowering, refuse};
use crate::analysis::bindings;
use crate::syntax::Extent;

impl Lowering<'_> {
    pub(super) fn matching(&mut self, it: &ExprMatch, wanted: bool) -> Lowered {
        let [scrutinee] = self.operands([&*it.expr])?;
        let scrutinee = self.frozen(scrutinee);
        self.arms(&scrutinee, &it.arms, wanted, it)
    }

    /// A chain of branches; the last arm takes what is left.
    fn arms(
        &mut self,
        scrutinee: &Data,
        arms: &[Arm],
        wanted: bool,
        source: &ExprMatch,
    ) -> Lowered {
        let [arm, rest @ ..] = arms else {
            return refuse(source, "a `match` has no arms");
        };
        let (pattern, guard) = match &arm.pat {
            Pat::Guard(guarded) => (&*guarded.pat, Some(&*guarded.guard)),
            pattern => (pattern, None),
        };
        let is_variable =
            |name: &&syn::PatIdent| !name.ident.to_string().starts_with(char::is_uppercase);
        let (name, tested) = match pattern {
            Pat::Ident(name)
                if is_variable(&name) && name.by_ref.is_none() && name.mutability.is_none() =>
            {
                (
                    Some(&name.ident),
                    name.subpat.as_ref().map(|(_, tested)| &**tested),
                )
            }
            _ => (None, Some(pattern)),
        };
        // Before another arm, a name that takes every value makes sense only as a constant.
        if name.is_some() && tested.is_none() && guard.is_none() && !rest.is_empty() {
            return refuse(pattern, "a constant in a pattern has a lower-case name");
        }
        if tested.is_some_and(|tested| bindings(tested).iter().any(is_variable))
            || rest.is_empty() && guard.is_some()
        {
            return refuse(pattern, "a `match` arm takes its value apart");
        }
        let under_name = |lowering: &mut Self, expr: &Expr, wanted| {
            let scope = lowering.scopes.open();
            name.inspect(|name| {
                lowering
                    .scopes
                    .declare(name, Binding::Fixed(Value::Data(scrutinee.clone())))
            });
            let outer = std::mem::replace(&mut lowering.statement, Extent::of(expr));
            let value = lowering.expr(expr, wanted);
            lowering.statement = outer;
            lowering.scopes.close(scope);
            value
        };
        let mut test = self.matches(scrutinee, tested);
        if rest.is_empty() {
            // The pattern may be what gives the value its type.
            self.discard(Value::Data(test));
            return under_name(self, &arm.body, wanted);
        }
        if let Some(guard) = guard {
            test =
                self.short_circuit(Key::of(arm).part(3), &test, true, guard, &mut |lowering| {
                    under_name(lowering, guard, true)
                })?;
        }
        self.branch(
            Key::of(arm),
            &test,
            wanted,
            source,
            &mut |lowering| under_name(lowering, &arm.body, wanted),
            Some(&mut |lowering| lowering.arms(scrutinee, rest, wanted, source)),
        )
    }

    fn matches(&mut self, scrutinee: &Data, pattern: Option<&Pat>) -> Data {
        match pattern {
            None | Some(Pat::Wild(_)) => Data::new(Shape::Block, code!(true)),
            Some(Pat::Lit(literal)) if !scrutinee.shape.is_uniform() && scrutinee.primitive => self
                .binary(
                    BinOp::Eq(Default::default()),
                    scrutinee.clone(),
                    Data::new(Shape::Block, code!((#literal))),
                ),
            Some(pattern) => self.lane_by_lane(
                std::slice::from_ref(scrutinee),
                Computed::InEveryLane,
                |value| code!((match #(#value)* { #pattern => true, _ => false })),
            ),
        }
    }
}
